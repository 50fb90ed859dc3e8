"""What a turn or a note decided, and why. Recall, warnings, titles and `curate` all ask here.

A decision is a verdict (a choice, a refusal, a rule, a cause, or a change that was made) with the
sentences that give its reason. They are quoted, never reworded. `Memory.decision` is the short way
to ask. Hooks use this module, so it imports nothing but word lists.
"""

import re
from collections.abc import Callable
from typing import Final, Literal, NamedTuple

from gitmem.memory.text import phrases
from gitmem.memory.text.sentences import numbered_items, paragraphs
from gitmem.memory.text.words import SMALL_TALK, STOP_WORDS

Kind = Literal["decision", "lesson"]
DECISION: Final = "decision"
LESSON: Final = "lesson"

MAX_QUOTE = 600
_MAX_REASONS = 3
_OPENING_SENTENCES = 2
# Only this much of each end of a message is read. What lies between is mostly pasted, or detail.
_PROMPT_ENDS = 1500
_ANSWER_ENDS = 4000
# A sentence with fewer words of substance does not say what it is about.
_MIN_WORDS = 2
# A reason stands within so many sentences of its verdict.
_REACH = 5
# An order is short. A longer sentence with a "because" describes something, as a review does.
_MAX_ORDER_WORDS = 14
# So are a request for a chore, and a report that has nothing to add.
_MAX_ERRAND = 200
_MAX_REPORT = 250

# The user's own word counts most, a cause outlasts a choice, and a bare change says least.
_ORDERED = 4
_LEARNT = 3
_CHOSEN = 2
_CHANGED = 1
# How well a sentence must serve as a reason to be quoted, and to make a choice worth keeping.
_FAIR_REASON = 1
_GOOD_REASON = 2


class Decision(NamedTuple):
    kind: Kind
    # What was decided or learnt, in a sentence or two.
    statement: str
    # The statement with its reasons, in the order in which they were said. At most MAX_QUOTE.
    text: str
    # From 1, for a change that the agent reports, to 4, for the user's own order.
    weight: int
    # It is a rule, a cause or a trap, or it has a good reason. If not, it only says what was done.
    is_lasting: bool
    # The agent recommends it, and the user has yet to agree.
    is_advice: bool = False
    # It is what the turn was about, and not one detail among many. It can serve as a title.
    is_main_point: bool = True

    @property
    def is_choice(self) -> bool:
        """Whether somebody chose it, unlike a cause that was found or a change that is reported."""
        return self.kind == DECISION and self.weight > _CHANGED

    @property
    def is_users_rule(self) -> bool:
        """Whether the user laid down in a prompt what to do, or not to do, from now on."""
        return self.kind == LESSON and self.weight == _ORDERED


class _Sentence(NamedTuple):
    text: str
    # What the phrases are looked for in.
    plain: str
    # The number of its paragraph, if that is an item of a list.
    item: int | None = None

    def has(self, phrase: str) -> bool:
        return re.search(phrase, self.plain) is not None

    @property
    def before_reason(self) -> str:
        return re.split(f"{phrases.REASON}|{phrases.CONSEQUENCE}", self.plain, maxsplit=1)[0]

    @property
    def is_firm(self) -> bool:
        """Whether it states something, and for longer than today."""
        if self.plain.endswith(("?", ":")) or re.match(phrases.QUESTION, self.plain):
            return False
        if self.has(phrases.PASSING) or self.has(phrases.STATUS):
            return False
        return not re.search(phrases.UNSURE, self.before_reason)


class _Verdict(NamedTuple):
    position: int
    kind: Kind
    weight: int
    # The score that its reasons must reach for it to last.
    needs: int = _GOOD_REASON
    is_for_team: bool = False
    is_advice: bool = False


def decision_in(prompt: str, answer: str, *, has_edits: bool = False) -> Decision | None:
    """Find the main thing that a turn decided. `has_edits` says that it changed a file."""
    asked = _read(prompt, _PROMPT_ENDS)
    answered = _with_options(_read(answer, _ANSWER_ENDS), answer)
    orders = [_users_verdict(asked, at, has_edits) for at in range(len(asked))]
    verdicts = [_agents_verdict(answered, at, has_edits) for at in range(len(answered))]
    by_user = _decide(asked, [order for order in orders if order], _reason_score)
    if by_user and by_user.is_lasting:
        return by_user
    by_agent = _decide(answered, [verdict for verdict in verdicts if verdict], _reason_score)
    return by_agent and _with_subject(by_agent, asked)


def decision_in_note(text: str) -> Decision | None:
    """Find what a note decided. It was written on purpose, so its opening counts in any words."""
    said = _read(text, _ANSWER_ENDS)
    if not said:
        return None
    return _decide(said, [_Verdict(0, DECISION, _ORDERED, needs=0)], _plain_reason)


def is_rule(text: str) -> bool:
    """Tell whether a note lays down what to do from now on, rather than describe the code."""
    opening = _read(text, _PROMPT_ENDS)[:1]
    return any(said.has(f"{phrases.STANDING}|{phrases.FORBIDS}") for said in opening)


def undoings(prompt: str, answer: str) -> list[str]:
    """List the sentences in which a turn gives up, or takes back, something earlier."""
    asked = [said.text for said in _read(prompt, _PROMPT_ENDS) if said.has(phrases.UNDOES)]
    opening = _read(answer, _ANSWER_ENDS)[:3]
    return asked + [said.text for said in opening if said.has(phrases.RECANTS)]


def undoes(prompt: str, answer: str) -> bool:
    return bool(undoings(prompt, answer))


def assents(prompt: str) -> bool:
    """Tell whether a prompt takes the advice that it answers, with no reservation."""
    opening = phrases.plain(prompt[:200])
    return bool(re.match(phrases.ASSENT, opening)) and not re.search(phrases.DOUBT, opening)


def objects(prompt: str) -> bool:
    """Tell whether a prompt contradicts the agent, or forbids something."""
    asked = _read(prompt, _PROMPT_ENDS)
    is_no = any(re.match(phrases.OBJECTS, said.plain) for said in asked[:1])
    return is_no or any(said.has(phrases.FORBIDS) for said in asked)


def asks_for_chore(prompt: str, *, has_edits: bool = False) -> bool:
    """Tell whether a prompt asks only for routine, such as "run the tests, then commit"."""
    if len(prompt) > _MAX_ERRAND:
        return False
    politeness = r"\b(?:please|pls|(?:can|could) you|go ahead|let'?s|now|just|also|ok|okay|again)\b"
    request = re.sub(politeness, "", phrases.plain(prompt))
    clauses = [
        " ".join(clause.split())
        for clause in re.split(r"[,;!?&\n]|\.(?!\w)|\b(?:and|then)\b", request)
    ]
    chores = [text for text in clauses if re.fullmatch(f"{phrases.ERRAND}|{phrases.TIDYING}", text)]
    others = " ".join(text for text in clauses if text not in chores)
    if not chores or not SMALL_TALK.issuperset(re.findall(r"\w+", others)):
        return False
    # Running the tests changes no file, so a turn that did has done more than it was asked.
    return not has_edits or any(re.fullmatch(phrases.TIDYING, text) for text in chores)


def is_chore(prompt: str, answer: str, *, has_edits: bool = False) -> bool:
    """Tell whether a turn did routine work, and gave neither a decision nor a reason."""
    is_errand = not has_edits and _reports_errand(prompt, answer)
    if not (is_errand or asks_for_chore(prompt, has_edits=has_edits)):
        return False
    if any(said.is_firm and said.has(phrases.REASON) for said in _read(answer, len(answer))):
        return False
    decision = decision_in(prompt, answer, has_edits=has_edits)
    return not (decision and (decision.is_lasting or decision.weight > _CHANGED))


def _reports_errand(prompt: str, answer: str) -> bool:
    """Tell a chore by its answer, in whatever words it was asked for: "Ran `make`. All is well"."""
    if len(prompt) > _MAX_ERRAND or len(answer) > _MAX_REPORT:
        return False
    is_question = re.search(phrases.ASKS, phrases.plain(prompt))
    return not is_question and re.match(phrases.REPORT, phrases.plain(answer)) is not None


def _read(message: str, ends: int) -> list[_Sentence]:
    if len(message) > 2 * ends:
        head = message[:ends].rpartition("\n")[0] or message[:ends]
        tail = message[-ends:].partition("\n\n")[2]
        parts = paragraphs(head) + paragraphs(tail)
    else:
        parts = paragraphs(message)
    return [
        _Sentence(text, phrases.plain(text), number if part.is_item else None)
        for number, part in enumerate(parts)
        for text in part.sentences
        if len(text) <= MAX_QUOTE
    ]


def _users_verdict(said: list[_Sentence], position: int, has_edits: bool) -> _Verdict | None:
    sentence = said[position]
    if not sentence.is_firm:
        return None
    is_reply = sentence.text.startswith("“") and sentence.plain.startswith("_: ")
    if is_reply and sentence.has(phrases.REASON):  # to a question of the agent's
        return _Verdict(position, DECISION, _ORDERED)
    if sentence.has(phrases.STANDING):
        return _Verdict(position, LESSON, _ORDERED, needs=0)
    if sentence.has(phrases.FORBIDS):
        return _Verdict(position, LESSON, _ORDERED, needs=_FAIR_REASON)
    if sentence.has(phrases.CHOICE) or sentence.has(phrases.RESOLVE):
        return _Verdict(position, DECISION, _ORDERED, is_for_team=sentence.plain.startswith("we"))
    # Any other order is a step of the task, unless it comes with a reason.
    is_heeded = has_edits or re.match(phrases.OBJECTS, said[0].plain)
    is_order = 0 < len(sentence.before_reason.split()) <= _MAX_ORDER_WORDS
    is_order = is_order and not re.match(phrases.DESCRIBES, sentence.plain)
    if (
        is_heeded
        and is_order
        and sentence.has(phrases.BECAUSE)
        and not sentence.has(phrases.UNDOES)
    ):
        return _Verdict(position, DECISION, _ORDERED)
    return None


def _agents_verdict(said: list[_Sentence], position: int, has_edits: bool) -> _Verdict | None:
    sentence = said[position]
    if not sentence.is_firm:
        return None
    is_announced = position > 0 and re.fullmatch(phrases.FOUND, said[position - 1].plain)
    if re.fullmatch(phrases.FOUND, sentence.plain):
        return None
    if is_announced or sentence.has(phrases.CAUSE):
        return _Verdict(position, LESSON, _LEARNT, needs=0)
    # Where nothing was changed, a list holds options or findings, and nobody's choice.
    if sentence.item is not None and not (has_edits or sentence.has(r"\b(?:i|we)\b")):
        return None
    if sentence.has(phrases.TRAP):
        return _Verdict(position, LESSON, _CHOSEN, needs=0)
    # What was turned down or undone leaves no trace in the code, so a slighter reason will do.
    if sentence.has(f"{phrases.REFUSAL}|{phrases.PURPOSE}|{phrases.RECANTS}"):
        return _Verdict(position, DECISION, _CHOSEN, needs=_FAIR_REASON)
    if sentence.has(phrases.ADVICE):
        return _Verdict(position, DECISION, _CHOSEN, is_advice=True)
    is_explained = sentence.has(f"{phrases.REASON}|{phrases.CONSEQUENCE}")
    if has_edits and is_explained and sentence.has(phrases.CONSTRAINT):
        return _Verdict(position, DECISION, _CHOSEN, needs=_FAIR_REASON)
    is_own_work = has_edits or sentence.has(r"\b(?:i|we|now)\b")
    # In "…, so it throws instead of returning", the contrast is an effect and nobody's choice.
    is_contrast = is_own_work and re.search(phrases.CONTRAST, sentence.before_reason)
    if is_contrast or sentence.has(phrases.CHOICE):
        return _Verdict(position, DECISION, _CHOSEN)
    if re.match(phrases.AGENTS_RULE, sentence.plain):
        return _Verdict(position, DECISION, _CHOSEN)
    if position < _OPENING_SENTENCES and sentence.has(phrases.OUTCOME):
        return _Verdict(position, DECISION, _CHANGED)
    if has_edits and sentence.has(phrases.CHANGE):
        return _Verdict(position, DECISION, _CHANGED)
    return None


def _reason_score(sentence: _Sentence, distance: int) -> int:
    """Score a sentence as the reason for a verdict that stands `distance` sentences before it."""
    if not sentence.is_firm:
        return 0
    score = 0
    if sentence.has(phrases.REASON):
        score += _GOOD_REASON
    if sentence.has(phrases.CONSEQUENCE):
        score += _FAIR_REASON
    if sentence.has(phrases.STAKES):
        score += _FAIR_REASON
        if abs(distance) == 1:
            score += _FAIR_REASON
    return score


def _plain_reason(sentence: _Sentence, distance: int) -> int:
    """Score a sentence as a reason where the next one explains, as after an order or a cause."""
    if distance == 1 and sentence.is_firm and _stands_alone(sentence.text):
        return _GOOD_REASON + _reason_score(sentence, distance)
    return _reason_score(sentence, distance)


def _decide(
    said: list[_Sentence], verdicts: list[_Verdict], score_reason: Callable[[_Sentence, int], int]
) -> Decision | None:
    """Take the weightiest verdict, and quote it with its best reasons."""
    if not verdicts:
        return None

    def scores_for(verdict: _Verdict) -> dict[int, int]:
        score = _plain_reason if verdict.kind == LESSON or verdict.is_for_team else score_reason
        first = max(verdict.position - _REACH, 0)
        nearby = enumerate(said[first : verdict.position + _REACH + 1], first)
        # An item of a list gives its own reason. The next is about something else.
        item = said[verdict.position].item
        return {
            at: score(sentence, at - verdict.position)
            for at, sentence in nearby
            if item is None or sentence.item == item
        }

    def rank(verdict: _Verdict) -> tuple[int, bool]:
        return verdict.weight, _is_lasting(said, verdict, scores_for(verdict))

    main = max(verdicts, key=rank)
    others = [each for each in verdicts if abs(each.position - main.position) <= _REACH]
    # An answer opens with what it did. A choice further down is a detail of that.
    lead = next((each for each in others if _stands_alone(said[each.position].text)), main)
    if LESSON in (lead.kind, main.kind) or lead.position > main.position:
        lead = main
    scores = scores_for(main)
    reasons = [at for at in scores if scores[at] >= _FAIR_REASON]
    reasons.sort(key=lambda at: (-scores[at], abs(at - main.position)))
    wanted = [lead.position, main.position, *reasons[:_MAX_REASONS]]
    # What was done about a cause, or the rule that an answer ends with.
    wanted += [verdict.position for verdict in others if verdict.kind != main.kind][:1]
    wanted += [verdict.position for verdict in others if verdict.weight > _CHANGED][-1:]
    is_lasting = _is_lasting(said, main, scores)
    is_opening = lead.position < _OPENING_SENTENCES
    return Decision(
        kind=main.kind,
        statement=_quote(said, [lead.position]),
        text=_quote(said, wanted),
        weight=main.weight,
        is_lasting=is_lasting,
        is_advice=main.is_advice,
        is_main_point=said[lead.position].item is None and (is_opening or is_lasting),
    )


def _is_lasting(said: list[_Sentence], verdict: _Verdict, scores: dict[int, int]) -> bool:
    if verdict.weight > _CHANGED:
        return sum(scores.values()) >= verdict.needs
    change = said[verdict.position]
    if change.item is not None or re.search(phrases.UPKEEP, change.before_reason):
        return False
    # Any change has consequences. One that was weighed has a good reason right beside it.
    beside = range(verdict.position - 1, verdict.position + 3)
    return any(scores.get(at, 0) >= _GOOD_REASON for at in beside)


def _quote(said: list[_Sentence], wanted: list[int]) -> str:
    """Join as many of the wanted sentences as fit, each with the one that it leans on."""
    chosen = {wanted[0]}
    for position in wanted:
        more = {position}
        if position and re.match(phrases.LEANS_BACK, said[position].plain):
            more.add(position - 1)
        if sum(len(said[at].text) + 2 for at in chosen | more) <= MAX_QUOTE:
            chosen |= more
    first, *rest = (said[at].text for at in sorted(chosen))
    text = _capitalise(re.sub(phrases.OPENING, "", first))
    for sentence in rest:
        # An item of a list may have no full stop.
        text += " " if re.search(r"[.!?:][\"')\]]*$", text) else ". "
        text += sentence
    return text


def _with_options(said: list[_Sentence], answer: str) -> list[_Sentence]:
    """Complete "I recommend 2" with the item of the list that it refers to."""
    completed = []
    for sentence in said:
        number = re.search(phrases.PICKS_OPTION, sentence.plain)
        if number and (option := numbered_items(answer).get(number[1] or number[2])):
            text = f"{sentence.text.rstrip('.')}: {option}"
            completed.append(sentence._replace(text=_cut(text)))
        else:
            completed.append(sentence)
    return completed


def _with_subject(decision: Decision, asked: list[_Sentence]) -> Decision:
    """Put the request before a verdict that means nothing alone, such as "I'd say no"."""
    requests = [sentence for sentence in asked if _stands_alone(sentence.text)]
    if _stands_alone(decision.statement):
        return decision
    if not requests:
        return decision._replace(is_main_point=False)
    questions = [sentence for sentence in requests if sentence.text.endswith("?")]
    opening = _quote(questions or requests, [0])
    if not opening.endswith(("?", ".", "!")):
        opening += "?" if re.match(phrases.QUESTION, opening.lower()) else ":"
    opening += " "
    return decision._replace(
        statement=_cut(opening + decision.statement), text=_cut(opening + decision.text)
    )


def _stands_alone(sentence: str) -> bool:
    """Tell whether a sentence says what it is about, unlike "Reverted." or "I tried it"."""
    claim = re.sub(f"{phrases.REFUSAL}|{phrases.ADVICE}", "", sentence.lower())
    if re.match(r"(?:i )?\w+ed (?:it|that|them)\b", claim):
        return False
    return len(set(re.findall(r"\w+", claim)) - STOP_WORDS - SMALL_TALK) >= _MIN_WORDS


def _cut(text: str) -> str:
    if len(text) <= MAX_QUOTE:
        return text
    return text[: MAX_QUOTE - 1].rpartition(" ")[0] + "…"


def _capitalise(text: str) -> str:
    if re.match(r"[a-z']+,? ", text):  # a name in the code keeps its case
        return text[0].upper() + text[1:]
    return text
