"""The English phrases that tell what a sentence does.

Each is a pattern for what `plain` returns. None is compiled before it is used, for the hooks' sake.
"""

import re


def plain(sentence: str) -> str:
    """Lower a sentence, and blank out code and quotations: a phrase there is not the speaker's."""
    own_words = re.sub(r'`[^`]*`|"[^"]*"|“[^“”]*”', "_", sentence)
    return own_words.lower().replace("\u2019", "'")


def _any_phrase(*alternatives: str) -> str:
    return rf"(?<![\w'-])(?:{'|'.join(alternatives)})(?!\w)"


# Why

_A_TIME = r"(?:then|v?\d|last|\w+day|the (?:last|deploy|upgrade|release)|this (?:morning|week))"
BECAUSE = _any_phrase(
    rf"because|since(?! {_A_TIME})|so that|otherwise|in order to",
    r"to (?:avoid|prevent)|the reason|or else|due to|(?:that|this) way",
)
REASON = _any_phrase(
    BECAUSE,
    r"(?<=, )as(?! (?:well|before|you|requested|expected|usual))",
    r"(?:which|this|that|it) (?:avoids|prevents)",
    # What the other way would have cost, or did.
    r"(?<!\bi )would(?:n't)?(?! (?:you|like))|tried\b.{1,120}\b(?:but|which|and it)",
)
# It may be a reason, or only what follows from a change.
CONSEQUENCE = _any_phrase(
    r"(?<=, )so|so (?:the|it|we|they|nobody|users)|(?:which|this|that|it) (?:keeps|lets|means)"
)
# What goes wrong, or what the world demands. Beside a choice it is the reason, with no "because".
STAKES = _any_phrase(
    r"br(?:eak|oke)\w*|fail\w*|crash\w*|leak\w*|hang(?:s|ing)?|hung|deadlock\w*|corrupt\w*|races?",
    r"los(?:e|es|t|ing)|exceed\w*|overflow\w*|blocked|stall\w*|starv\w*|time[sd] out|conflicts?",
    r"outage|incident|regress\w*|unsafe|insecure|slower|too \w+|twice|silently|rejects|refuses",
    r"rel(?:y|ies) on|depends? on|requires?|can't|cannot|(?:does|do)(?:n't| not) support|caps",
    # A measurement.
    r"\d[\d.]* ?(?:[mµn]?s|sec\w*|min\w*|hours?|[kmg]i?b|%|million)|\d+,\d{3}",
)

# What was decided

CHOICE = _any_phrase(
    r"decided|decision|chose|chosen|opted|picked|went with|(?<!to )go(?:ing)? with|settled on",
    r"agreed (?:to|on)|(?:stay|stick)\w* with|we stay|switched (?:to|from)|we keep",
    r"(?:^|(?<=\bi )|(?<=\bwe ))(?:kept|left)",
    # "Leaving it as it is" only acknowledges what was settled before.
    r"^(?:keeping|leaving)(?!.* as (?:it is|is|they are))",
)
PURPOSE = _any_phrase(r"(?<!which )(?:deliberately|intentionally)|on purpose|by design")
# The number of an item in a list of options is in either group.
PICKS_OPTION = r"option #?(\d)\b|(?:recommend|go with|pick|prefer) #?(\d)(?:[.,](?!\d)|$)"
# In the opening of an answer. Further down it describes what code does.
OUTCOME = _any_phrase(r"stays?|remains?")
# The agent advises to leave things as they are. That needs nobody's assent.
REFUSAL = _any_phrase(
    r"i(?:'d| would) (?:rather )?(?:say no|not|hold off|stay|stick|keep|leave|avoid)|i wouldn't",
    r"(?:recommend|advise) against|i don't (?:think|recommend)|not worth|we shouldn't",
    r"bad idea|(?:threw|thrown) (?:it|that) away|ruled (?:it |that )?out|(?:i|we|and|but) rejected",
    r"decided (?:against|not to)|(?:and|but) (?:dropped|abandoned) it|gave (?:it )?up on",
)
ADVICE = _any_phrase(
    r"i(?:'d| would)? (?:recommend|suggest|propose|advise)|i(?:'d| would) (?:go with|use|lean)",
    r"my recommendation",
)
# It is a choice only if somebody made it: "Flask does A instead of B" merely describes.
CONTRAST = _any_phrase(r"instead of|rather than|in favou?r of")
# The agent tells what it did.
CHANGE = _any_phrase(
    r"(?:^|(?<=\bi )|(?<=\bwe )|(?<=\bi've )|(?<=: ))"
    r"(?!un|look|check|test|search|profil|measur|tried|consider|verif|review|trac|notic|confirm|need)"
    r"(?:\w{2,}ed|set|made|put|split|wrote|rewrote|built|took|gave|cut)(?= \S+ \S)",
    r"now|no longer|(?<!fall )(?<!falls )back (?:to|at)",
)
# A change to these follows from another, and seldom has a reason of its own.
UPKEEP = _any_phrase(r"tests?|comments?|docs?|docstrings?|documentation|readme|lint\w*")
RESOLVE = _any_phrase(
    r"(?:let's|lets|we'll|we will|we're going to|we are going to|we should) "
    r"(?:use|keep|drop|store|move|pin|require|make|leave|switch|not)",
    r"(?:^|(?<=no, )|(?<=ok, )|(?<=ok ))(?:use|keep|leave|pin|store)",
)

# What was learnt

_NO_CAUSE = (
    r"(?:fixed|gone|resolved|solved|closed|clear|confirmed|valid|real|well|more \w+|simple)\b"
)
CAUSE = _any_phrase(
    rf"root cause(?::| of| (?:is|was)(?! {_NO_CAUSE}))|caused by",
    r"turn(?:s|ed) out|comes? down to|the (?:proper|real|right) fix is",
    r"which is why (?:\S+ ){1,5}(?:never|only|fail|crash|break|broke|hang|leak|wasn't|didn't)\w*",
    r"the (?:real |actual |underlying )?(?:problem|issue|bug|cause|culprit) (?:here )?"
    rf"(?:is|was)(?! (?:now |already )?{_NO_CAUSE})",
    r"(?:crash|fail|hang|leak|happen|occur|break|deadlock)\w* (?:\w+ ){0,3}(?:because|due to)",
    r"(?:broke|hung|threw|throws) because",
)
# The whole of a sentence that announces a cause in the next.
FOUND = (
    r"(?:now )?(?:i )?(?:found|see) (?:it|the (?:root )?(?:bug|cause|problem|issue|culprit))\W*"
    r"|root cause(?: found)?\W*|(?:so )?here's what(?:'s| is| was) (?:going on|happening)\W*"
)
TRAP = _any_phrase(
    r"(?:gotcha|pitfall|footgun|trap|caveat)(?::|,| is| here)|be careful|watch out|beware",
    r"easy to miss|the catch is|counter-?intuitive\w*",
    # What goes wrong unseen today, and not what did before it was mended.
    r"(?:is|are|will|gets?) silently|silently (?:drop|ignore|swallow|skip|fail|discard|truncate)s",
)
CONSTRAINT = _any_phrase(
    r"must|mustn't|(?<!not )(?<!n't )(?<!longer )ha(?:s|ve) to|can only|cannot be|can't be"
)

# Orders

_COMMANDING = r"(?:^|(?<=[,;:] )|(?<=but )|(?<=and )|(?<=please )|(?<=no )|(?<=also ))"
# An order that outlasts the task at hand.
STANDING = _any_phrase(
    rf"{_COMMANDING}(?:never(?! mind)|always)(?! \w+(?:ed|[^s]s)\b)|from now on|going forward",
    rf"{_COMMANDING}in (?:the )?future",
    r"we (?:never|always|only|don't use|do not use)(?! \w+ed\b)",
    r"(?:our|the) (?:convention|rule|policy)(?::| is)|(?:should|must) (?:never|always)",
)
FORBIDS = _any_phrase(
    rf"{_COMMANDING}(?:don't|dont|do not|stop \w+ing|avoid)(?! worry| forget)|must|not allowed"
)
# At the start of the agent's sentence. Further in, these words tell what its code does.
AGENTS_RULE = _any_phrase(
    r"(?:please )?(?:don't|do not|never|always)(?! worry| forget| \w+(?:ed|[^s]s)\b)",
    r"from now on|going forward|the rule(?::| is)",
)
# At the start of a sentence that is no order.
DESCRIBES = _any_phrase(r"the|this|that|these|a|an|it|there|when|while|if|in|any|i|well|things|_")
OBJECTS = _any_phrase(r"no|nope|wrong|wait|actually|that's (?:not|wrong)|that is (?:not|wrong)")
ASSENT = _any_phrase(
    r"y|yes|yeah|yep|ok|okay|sure|agreed|approved|lgtm|go ahead|go for it|do (?:it|that)|proceed",
    r"sounds good|makes sense|please do",
)

DOUBT = r"\b(?:but|not|no|later|instead)\b|n't\b|\?"

# What came before is given up, or was wrong: in the user's words, and in the agent's.
UNDOES = _any_phrase(
    rf"{_COMMANDING}(?:(?:just|let's|lets|can you|can we|ok|so) )?"
    r"(?:revert|undo|roll ?back|forget(?! to)|abandon|back (?:it|that|this) out|go back to"
    r"|(?:put|change|set|switch|roll|turn|move) (?:\S+ ){1,4}back)",
    r"scratch that|never ?mind|changed my mind|on second thoughts?|drop (?:that|it|the idea)",
    r"(?:did|does)(?:n't| not) (?:help|fix)|still the same|that's not (?:it|the cause)",
)
RECANTS = _any_phrase(
    r"(?:^|(?<=\bi )|(?<=\bi've )|(?<=: )|(?<=, ))(?:reverted|rolled back|undid|restored|backed)",
    r"(?:put|set|changed|switched) \S+ back",
    r"(?:is|are|went|it's) back (?:to|at|on|off)|i was (?:wrong|mistaken)|red herring",
    r"(?:diagnosis|theory|guess) was wrong",
    r"(?:^|(?<=\bi )|(?<=\bi've ))(?:put|set|changed|switched|turned|moved) (?:\S+ ){1,4}back",
)

# What decides nothing

# At the start of a sentence, since people leave the question mark out.
QUESTION = r"(?:why|what|how|can|is|does|should (?:we|i)) "
UNSURE = _any_phrase(
    r"might|may be|could(?! not)|maybe|perhaps|probably|possibly|likely|guess|suspect|i think",
    r"seems?|looks like|appears? to|if (?:we|you)|whether|one option|alternatively",
    r"consider|let me|i'll|i will|next i|not sure|haven't decided",
)
# About today's session, and not about the project.
PASSING = _any_phrase(
    r"for now|yet|this time|today|temporar\w+|right now|at the moment|for the moment",
    r"you (?:asked|didn't ask|wanted|said|requested|mentioned)|as requested|i'm on|i want to",
    r"typos?|lint(?:er)? (?:job|error|step)|trailing comma|unused imports?|whitespace|formatting",
    r"(?:was|were) (?:quicker|easier|slow)|re-?ran|flaky runner|not installed|isn't installed",
    r"virtualenv|venv|had expired|sandbox|i (?:forgot|missed|mistyped)",
    r"(?:don't|do not) (?:commit|push)|still (?:fail\w*|red|broken)",
    r"(?:didn't|haven't|couldn't|did not|have not) run|my (?:mistake|earlier|previous|last)",
)
# A report on the work, or a courtesy.
STATUS = _any_phrase(
    r"(?:tests?|checks?|suite) (?:\w+ )?(?:pass\w*|green)|\d+ passed|let me know|want me to|i ran",
    r"shall i|should i|thanks|thank you|committed|pushed|working tree",
    r"nothing (?:to|has been) change\w*",
)
# At the start of a sentence that cannot stand without the one before it.
LEANS_BACK = _any_phrase(
    r"it(?! turn)|they|that|those|these|the same|so|therefore|the latter|the former|otherwise",
    r"this(?! (?:happen|occur|fail)\w*)",
)
# Politeness and stage directions that open a sentence.
OPENING = (
    r"(?i)^(?:(?:no|nope|ok|okay|oh|yes|right|wait|actually|also|so|looks good|good|lgtm|please"
    r"|done|found it)\b[,.!:]+\s+(?=\S)|(?:ok|okay|but|and|also|please|so)\s+)+"
)

# Chores. Each pattern is for the whole of a clause.

_CHECK = (
    r"(?:tests?|specs?|suite|lint\w*|checks?|build|ci|pipeline|formatter|type ?check\w*|benchmarks?"
    r"|(?:py|vi|unit|c|nex)test|jest|mocha|rspec|phpunit|tox|nox"
    r"|mypy|ruff|eslint|prettier|tsc|clippy|\w*fmt|rubocop|pre-commit)"
)
_GIT = r"(?:commit|(?:force.)?push|pull|fetch|stage|stash|rebase|amend|squash|merge|check ?out|tag)"
# All that may follow the verb, so that "push notifications are late" is no chore.
_GIT_OBJECT = (
    r"(?:it|this|that|these|them|all|everything|the|my|our|your|a|new|latest|current|staged|up|in"
    r"|to|on|onto|from|into|with|as|of|for|me|changes?|work|files?|fix(?:es)?|code|commits?|message"
    r"|so far|we have|merge"
    r"|branch|main|master|develop|origin|upstream|remote|pr|_|#?\d+|\S+/\S+)"
)
_PAPERWORK = r"(?:pr|mr|(?:pull|merge) request|commit|branch|changelog|release notes)"
# These change files, and still decide nothing.
TIDYING = (
    r"(?:fix|clean up|address|resolve) (?:\S+ ){0,3}"
    r"(?:lint\w*|ruff|eslint|clippy|rubocop|formatting|typos?|whitespace|imports|spelling)"
    r"(?: \S+){0,4}"
    rf"|(?:re)?format(?: {_GIT_OBJECT})*|(?:sort|remove) (?:the )?(?:unused )?imports|lint"
    r"|run (?:\S+ ){0,2}(?:formatter|linter|lint|prettier|black|\w*fmt)"
    r"|bump (?:the )?version(?: to \S+)?|update (?:the )?(?:changelog|lock ?file)"
)
ERRAND = (
    rf"(?:re-?)?run (?:\S+ ){{0,3}}(?:{_CHECK}|_|it|them)(?: \S+){{0,3}}"
    r"|(?:re)?(?:build|test)(?: it)?"
    rf"|{_GIT}(?: {_GIT_OBJECT})*|(?:what(?:'s| does| is) )?(?:the )?git \w+(?: \S+){{0,2}}"
    rf"|(?:write|draft|open|create|make|update) (?:up )?(?:the |an? )?(?:new |draft )?{_PAPERWORK}"
    rf"(?: description| title| body| entry)?(?: {_GIT_OBJECT})*"
    rf"|(?:is|are|do|does|did|check|make sure) (?:\S+ ){{0,3}}{_CHECK}"
    r"(?: still| is| are)*(?: pass\w*| green| done| ok| clean| status)?"
    r"|(?:show|check) (?:me )?(?:the )?(?:git )?(?:diff|status|log)|status"
    r"|wh(?:at|ich) (?:branch|files?) (?:am i on|are we on|(?:did you |have )?changed?)"
    r"|install (?:the )?(?:deps|dependencies)|(?:re)?start (?:the )?(?:dev )?server"
    r"|(?:summari[sz]e|recap|list) what (?:we|you|i)(?:'ve)? (?:changed|did|done)(?: \S+){0,4}"
)
# The opening of an answer that tells only of a command which was run.
REPORT = (
    r"(?:done\W+)?(?:(?:i )?(?:re-?)?ran _|(?:i )?(?:pushed|committed|rebased|pulled|stashed)\b"
    rf"|(?:all )?(?:[\d,]+ )?(?:the )?(?:{_CHECK}|_) (?:is |are |still )*"
    r"(?:pass(?:es|ed)?|clean|green|succeed\w+)(?: and\b| in\b| now\b| ?[.,:;!(]|$))"
)
# A prompt that wants to understand something.
ASKS = _any_phrase(r"why|how|whether|explain|what (?:if|happens)")
