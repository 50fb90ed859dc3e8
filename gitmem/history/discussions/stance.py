"""Tell what a sentence of a discussion does: ask, propose, agree, chat or explain.

Unlike a commit's message, a discussion also holds what was not done. The patterns are English.
"""

import re
from collections.abc import Callable, Sequence
from typing import Literal

from gitmem.history.messages import mentions_fix
from gitmem.history.passages import Passage
from gitmem.history.quotes import CARRIES_ON, gives_reason, quote
from gitmem.history.topic import Breadth, Topic
from gitmem.text import clip

# What a text is. A "comment" on a whole discussion also tells what its author thinks of or tried.
Form = Literal["opening", "review", "comment"]

_MAX_QUESTION = 200
# So many paragraphs of a text need share no word with the code.
_ON_SUBJECT = 3


def _any_of(*phrases: str, opening: Sequence[str] = ()) -> re.Pattern[str]:
    """Match one of `phrases` as whole words, or one of `opening` at the start of a sentence."""
    choices = [rf"\b(?:{'|'.join(phrases)})\b", *(rf"^(?:{start})" for start in opening)]
    return re.compile("|".join(choices), re.IGNORECASE)


# Not everybody ends one with a question mark.
_QUESTION = _any_of(
    r"I(?:'m| am| was)? (?:wonder\w*|curious)",
    opening=[
        r".*(?:\?(?![.\w=])|\uff1f)",
        r"(?:why|what|how)(?:'s| (?:is|are|does|do|did|not)\b)",
        r"(?:is|are|does|can|could|should)(?:n't)? (?:this|that|it|there|we|you)\b",
    ],
)
_PROPOSAL = _any_of(
    r"maybe|perhaps|(?:how|what) about|let's|please|alternatively|no need|would be to",
    r"(?:we|you|one) (?:\w+ )?(?:should|could|might|may want|ought)|you don't need",
    r"even better|(?:it|this) should",
    r"(?:we|you) can (?:just|also|simply|probably|drop|remove)",
    r"should(?:n't| not)? (?:\w+ly |just |also )?(?:be|have|use|go|say|get)",
    r"(?:can|could) (?:\w+ )?be (?:removed|dropped|simplified|moved|replaced|omitted)",
    r"(?:another|other|an) (?:\w+ )?(?:option|alternative|possibility|idea|approach|way)",
    r"the (?:right|best|correct|proper) (?:approach|way|thing|fix)",
    r"I(?:'d| would)|I (?:\w+ ){0,3}(?:prefer|suggest|propose|recommend)",
    r"my (?:suggestion|preference|proposal)|(?:better|best|simpler|cleaner) (?:to|fix|way)",
    r"(?:would|\w+'d|might|may|could|will) (?:\w+ ){0,2}?(?:be (?:\w+ ){0,2}?|make (?:more )?)"
    r"(?:better|nice|good|great|clea[rn]|simpler|easier|worth|prefer|useful|helpful|sense)\w*",
    # An objection to the change, which was merged all the same.
    r"(?:don't think|not) (?:\w+ ){0,3}(?:good|great) idea|reasons? (?:for not|not to|against)",
    r"(?:could|might|should|also) consider",
    opening=[
        r"(?:\w+: )?consider\b",
        r"(?:just )?(?:add|remove|drop|use|replace|move|rename|change|make|put|try) (?!of\b)",
    ],
)
# It is about the review, the people in it, or work that is yet to be done.
_SMALL_TALK = _any_of(
    r"rebas(?:e|ed|ing)|pushed|force[- ]push|squash(?:ed)?|cherry-pick\w*|merge conflicts?",
    r"re-?review\w*|reviewers?|(?:for|to|during|in|my) review|(?:be|get|gets|is) merged",
    r"(?:commit|PR|MR) (?:message|title|description)s?|(?-i:[a-z]*N?ACK(?:s|ed)?)",
    r"follow[- ]?ups?|out of scope|typos?|to-?do|will (?:do|fix|change|add)",
    r"(?:we|you) (?:could|can|might) also|would be nice if",
    r"(?:separate|another|future|later|different|new|open a) (?:PR|pull|MR|commit|issue)",
    r"looks? (?:\w+ )?(?:good|fine|great|correct|ok)|agreed? with|fine (?:by|with) me",
    r"thanks?|thx|sorry|my bad|ping|lol|hope|happy to|feel free|let me",
    r"never ?mind|changed my mind|(?:not |un)sure|no idea|good question",
    r"I (?:don't|do not|didn't|can't) (?:\w+ )?(?:know|understand|care|mind|remember|recall)",
    r"I (?:meant|wasn't (?:even )?aware)|makes sense to me|surprised",
    r"I(?:'ll| will| can| could| plan|'m going)(?! not|'t)",
    r"I(?:'ve| have)? (?:\w+ )?(?:reviewed|read|missed|forgot|misread|misunderstood|tested)",
    opening=[r"s/\S+/", r"cc\b", r"\([^()]*\)\.?$", r"(?:steps )?to (?:reproduce|test)\b"],
)
# Like `CARRIES_ON`, it cannot be understood without the sentence before it.
_LEANS = re.compile(r"(?i)(?:for (?:example|instance)|e\.g|or|and|then|(?:the )?same|I mean)\b")
_WORK_DONE = (
    r"(?i:(?:I(?:'ve| have)? )?(?:just |now |also )?(?:done|fixed|addressed|(?:re)?solved|added"
    r"|removed|dropped|changed|updated|renamed|moved|applied|taken|took|reverted|implemented"
    r"|switched|replaced|reworked|incorporated|made th\w+ changes?)\b)"
)
_AGREEMENT = _any_of(
    r"(?:good|nice|great) (?:catch|point|idea|find)|you(?:'re| are) right",
    r"will do|sounds good|as suggested",
    rf"(?<=[.,!] ){_WORK_DONE}",
    opening=[_WORK_DONE, r"(?:agreed?|indeed|w?h?oops|thanks)\b"],
)
_APPROVAL = _any_of(
    r"(?:is|it's|that's|seems) (?:good|correct|fine|okay|safe|right) (?:to|because|since|as|here)",
    r"(?:stick (?:to|with)|keep|leave) (?:the current|it as|this as)",
    opening=[r"(?:ah|oh|I see|never ?mind|answering my)\b"],
)
_TRIED_OUT = _any_of(
    r"I(?:'ve| have|'m| am| had| did| was|n't| not| just| also){0,4} "
    r"(?:ran|run|check|verif|confirm|measur|tri|try|test|review|read|see|saw|g[eo]t|look|bench)\w*",
    r"on my (?:machine|laptop|system|side)|(?:is|are) (?:currently|still|now) failing",
    opening=[_WORK_DONE, r"haven't\b"],
)
_OTHER_WORK = re.compile(r"\b(?:before|after|with|once|until|of|bring|on) #\d")
_SUPPOSITION = _any_of(r"(?:would|could|might)(?:n't)?", r"(?:we|you|it|that)'d")
# What would happen without the code is a reason for it.
_AVERTED = _any_of("otherwise|without|because|or else")
_WHY = _any_of(r"why|reasons?|purpose|point of|rationale|how come|need\w*|necessary|intentional\w*")
_STATED_REASON = _any_of(
    r"the (?:\w+ )?(?:reason|rationale|motivation|purpose|point|idea)\b.{0,80}? (?:is|was)",
    r"(?:this|that|it)(?:'s| is| was) (?:only |just )?(?:because|needed|necessary|intentional|why)",
    r"without (?:this|it)",
)
# Words for a cause that people use in talk, beyond those of commit messages.
_CAUSE = _any_of(
    r"intentional\w*|deliberate\w*|on purpose|that(?:'s| is) why|reason(?:ing)?|rationale",
    r"the (?:idea|point|purpose|goal|problem|issue|intent\w*) (?:\w+ ){0,4}?(?:is|was)",
    r"policy|convention|needed|required|necessary|ha(?:ve|s) to|without (?:this|it|that)",
    r"(?:so|as) (?:we|it|the|this|there|I)|in case",
    r"(?:avoid|prevent|allow|ensur|guarante|simplif|improv|reduc|sav)(?:e?s|ies|ing)",
    r"faster|slower|smaller|cheaper|simpler|safer|easier|harder|speeds? up",
    r"(?:more|less) \w+(?:able|ent|ust)",
    r"complain\w*|warn(?:s|ings?)|undefined|unsafe|incorrect\w*|wrong|impossible|overflows?",
    r"confusing|misleading|(?:does|do|wo|would)(?:n't| not) (?:work|support)",
)


def is_question(sentence: str) -> bool:
    return _QUESTION.search(_without_code(sentence)) is not None


def question_in(
    passages: Sequence[Passage], is_wanted: Callable[[str], bool] = lambda _: True
) -> str:
    """Return a text's first question, or the first that `is_wanted`, if it has one."""
    for passage in passages:
        for sentence in passage.sentences:
            if is_question(sentence) and is_wanted(sentence):
                return clip(sentence, _MAX_QUESTION)
    return ""


def proposes(passages: Sequence[Passage]) -> bool:
    return any(is_proposal(sentence) for passage in passages for sentence in passage.sentences)


def is_proposal(sentence: str) -> bool:
    return _PROPOSAL.search(_without_code(sentence)) is not None


def agrees(comment: str) -> bool:
    """Tell whether a reply says that a remark was acted on."""
    own_lines = [line for line in comment.splitlines() if not line.startswith(">")]
    return any(_AGREEMENT.search(line) for line in own_lines)


def approves(comment: str) -> bool:
    """Tell whether a reviewer finds the code right, at once or on second thought."""
    return _APPROVAL.search(comment.replace("\n", " ")) is not None


def asks_why(question: str) -> bool:
    return bool(_WHY.search(question)) and not _OTHER_WORK.search(question)


def states_reason(text: str) -> bool:
    """Tell whether a text says in so many words that it gives the reason."""
    return _STATED_REASON.search(text) is not None


def tells_why(text: str) -> bool:
    """Tell whether a text names a cause, a purpose or a fault. "Fixes #12" names none."""
    text = _without_code(text)
    if gives_reason(text) or _CAUSE.search(text):
        return True
    return mentions_fix(re.sub(r"(?i)\b(?:fix|do(?:n't| not)|handle)\w*", "", text))


def quote_reason(
    passages: Sequence[Passage],
    topic: Topic,
    breadth: Breadth = Breadth.FOCUSED,
    subject: str = "",
    *,
    form: Form = "review",
    was_taken: Callable[[str], bool] = lambda _: False,
    least: float = 0.0,
) -> str:
    """Quote a text as `quotes` would a commit's message, but nothing that is no reason.

    `was_taken` tells whether the code does as a sentence proposes.
    """
    barred = _no_reasons(passages, form, was_taken)
    if topic.is_known:  # a long text drifts
        later = [sentence for passage in passages[_ON_SUBJECT:] for sentence in passage.sentences]
        barred.update(sentence for sentence in later if topic.score(sentence) < 1)
    return quote(passages, topic, breadth, subject, barred=barred, least=least, is_cause=tells_why)


def _no_reasons(
    passages: Sequence[Passage], form: Form, was_taken: Callable[[str], bool]
) -> set[str]:
    """Return the sentences that must not be quoted.

    With a proposal that was not taken fall the rest of its paragraph and a list below it, which
    argue for it. In an opening they state the problem, which was dealt with.
    """
    barred: set[str] = set()
    is_argument = False
    previous = ""
    for passage in passages:
        is_argument = is_argument and passage.is_item
        for sentence in passage.sentences:
            is_idea = is_proposal(sentence) or (form == "comment" and _is_supposition(sentence))
            is_dropped = is_idea and not was_taken(sentence)
            leans = CARRIES_ON.match(sentence) or _LEANS.match(sentence)
            is_orphan = leans and previous in barred
            if is_argument or is_dropped or is_orphan or _is_other_talk(sentence, form):
                barred.add(sentence)
            if is_dropped and is_proposal(sentence) and form != "opening":
                is_argument = True
            previous = sentence
        # A new paragraph's "This" is more often the code than the last sentence.
        if not is_argument:
            previous = ""
    return barred


def _is_supposition(sentence: str) -> bool:
    text = _without_code(sentence)
    return bool(_SUPPOSITION.search(text)) and not _AVERTED.search(text)


def _is_other_talk(sentence: str, form: Form) -> bool:
    """Tell whether a sentence asks, chats, or only reports on work."""
    text = _without_code(sentence)
    if _QUESTION.search(text) or _SMALL_TALK.search(text):
        return True
    if form == "comment" and (_TRIED_OUT.search(text) or _OTHER_WORK.search(text)):
        return True
    return re.match(_WORK_DONE, text) is not None and not gives_reason(text)


def _without_code(sentence: str) -> str:
    return re.sub(r"`[^`]*`|https?://\S+[^\s?]", "it", sentence).replace("\u2019", "'")
