"""What an agent left failing or undone, in the captured turns of recent conversations."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gitmem.git.commits import Commit
from gitmem.history.messages import topic_words
from gitmem.memory.files import dates
from gitmem.memory.model import CAPTURE, FAILED_COMMANDS, FOLLOW_UP, LIVE, PRIVATE, QA, Memory
from gitmem.memory.query import Order, Query
from gitmem.memory.store import MemoryStore
from gitmem.memory.text.words import STOP_WORDS
from gitmem.views.next.candidates import Candidate, describe_age, freshness, make_candidate
from gitmem.views.next.report import FAILURE, LOOSE_END, Evidence, Kind
from gitmem.views.next.work import Work

_MAX_TURNS = 200
_MAX_PER_TURN = 4
_MAX_SENTENCE = 400
_NOT = r"(?:n['\u2019]t| not)"
_FAILING = re.compile(
    r"(?i)\bstill (?:fail|broken|crash|red\b|hang|time[sd]? out|error)"
    rf"|\bstill (?:do|does){_NOT} (?:pass|work|build|compile)"
    rf"|\b(?:I|we) (?:could{_NOT}|can{_NOT}|cannot|was{_NOT} able to|was unable to)"
    r" (?:get|fix|make|run|finish|reproduce|verify)\b"
)
_UNDONE = re.compile(
    rf"(?i)\b(?:I|we) (?:have{_NOT}|did{_NOT}) (?:yet )?"
    r"(?:updat|add|run|ran|test|writ|implement|fix|finish|migrat|document|verif|get to|got to)"
    rf"|\b(?:is|are|has|have){_NOT} (?:been )?(?:\w+ed|done|written|run) yet\b"
    r"|\bnot yet (?:\w+ed|done|written|run)\b"
    r"|\bstill (?:needs? (?:to be|an?|\w+ing)\b|missing\b|to do\b|(?:have|need) to\b)"
    r"|\bremains? to be\b|\bleft (?:to do|for (?:later|a follow))"
    r"|^(?:the )?next step (?:is|would be)\b"
)
# What follows it, on its line or as a list, is what is left.
_HEADING = re.compile(
    r"(?i)(?:next steps?|to ?do|still to do|left to do|remaining(?: work| steps| tasks)?"
    r"|not done(?: yet)?|follow[- ]ups?|what(?:'s| is) left)\s*(?::\s*(.*))?$"
)
_NOTHING = re.compile(r"(?i)(?:none|nothing|n/a|no)\b")
# A sentence that describes the code, or gives a reason to leave something, is no loose end.
_NO_TASK = re.compile(
    r"(?i)^(?:if|when|whenever|unless|without|before|otherwise)\b|\b(?:would|will|should) still\b"
    r"|\b(?:nothing|no longer|no need|not needed|unnecessary|as you asked|as expected|on purpose)\b"
    r"|\bno \w+(?: \w+)? (?:(?:is|are) )?still\b|\?$"
)
# "I didn't, since only docs changed" is a choice. "…, since Deno isn't installed" is an obstacle.
_EXCUSE = re.compile(r"(?i)\b(?:because|since|as)\b(.*)")
_OBSTACLE = re.compile(
    rf"(?i){_NOT} (?:installed|available|running|set up|allowed|have)\b|\b(?:could|can){_NOT}"
    r"|\b(?:can['\u2019]t|cannot|unable|unavailable|missing|needs?|requires?|sandbox|offline)\b"
    r"|\bno (?:access|network|permission|credentials)|\b(?:timed|ran) out\b"
)
_PASSING = re.compile(
    r"(?i)\b(?:pass(?:es|ed|ing)?|green|succeed(?:s|ed)|fixed|works|resolved|clean(?:ly)?)\b"
)
_CHECK = re.compile(
    r"\b(?:pytest|tox|nox|unittest|jest|vitest|mocha|tsc|mypy|pyright|ruff|eslint|rspec|make"
    r"|mvn|gradlew?)\b"
    r"|\b(?:npm|pnpm|yarn|bun|deno|cargo|go|dotnet) (?:run )?(?:test|build|check|lint)"
)
_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+(?:\[ \] )?")
_TITLES = {FAILURE: "Look into a failure", LOOSE_END: "Finish what was left"}
_CUE_WORDS = topic_words("still need needs next step left done remains haven't didn't couldn't")


class _Turn(NamedTuple):
    memory: Memory
    question: str
    answer: str
    time: float
    changed_paths: set[str]


class _Statement(NamedTuple):
    kind: Kind
    # Empty for a check that failed, and of which the agent said nothing.
    sentence: str


def loose_ends(work: Work, store: MemoryStore) -> Iterator[Candidate]:
    recent = Query(status=LIVE, kinds=[QA], sources=[CAPTURE], scopes=[PRIVATE], after=work.since)
    later: list[_Turn] = []
    for stored in store.select(recent, Order.NEWEST_FIRST, limit=_MAX_TURNS):
        memory = stored.memory
        if not memory.exchange:
            continue
        question, answer = memory.exchange
        changed = {anchor.path for anchor in memory.anchors if anchor.path and not anchor.mentioned}
        turn = _Turn(memory, question, answer, dates.seconds(memory.created), changed)
        yield from _left_by(work, turn, later)[:_MAX_PER_TURN]
        later.append(turn)


def _left_by(work: Work, turn: _Turn, later: Sequence[_Turn]) -> list[Candidate]:
    """Return what a turn left open and nothing has taken up. `later` comes newest first."""
    answer, _, failures = turn.answer.partition(FAILED_COMMANDS)
    failed_check = ""
    for command in re.findall(r"`(.+)`", failures):
        if _CHECK.search(command):
            failed_check = command
    statements = list(_statements(answer))
    admits_failure = any(statement.kind == FAILURE for statement in statements)
    if failed_check and not admits_failure and not _PASSING.search(answer):
        statements.insert(0, _Statement(FAILURE, ""))
    return [
        _candidate(work, turn, statement, failed_check)
        for statement in statements
        if not _is_taken_up(work, turn, statement, later)
    ]


def _candidate(work: Work, turn: _Turn, statement: _Statement, failed_check: str) -> Candidate:
    kind, sentence = statement
    age = work.now - turn.time
    agent = turn.memory.agent.capitalize() or "The agent"
    worth = 0.65
    if sentence:
        title = f"{_TITLES[kind]}: {sentence}"
        reason = f"{agent} said so {describe_age(age)}, and no later turn or commit takes it up."
        if kind == FAILURE:
            worth = 0.85
            if failed_check:
                reason += f" `{failed_check}` had failed."
    else:
        title = f"Run `{failed_check}` again"
        reason = f"It failed {describe_age(age)}. {agent} did not say that it went on to pass."
    worth *= freshness(age)
    if not turn.changed_paths:
        worth *= 0.6  # an agent that changed nothing was more likely describing the code
    return make_candidate(
        kind,
        [turn.memory.id, sentence],
        worth,
        title=title,
        reason=reason,
        evidence=[Evidence(source="memory", id=turn.memory.id, text=turn.memory.topic)],
        paths=work.visible(sorted(turn.changed_paths)),
    )


def _statements(answer: str) -> Iterator[_Statement]:
    """Yield what an answer says is failing or undone, in its prose or under "Next steps"."""
    is_in_task_list = False
    without_code = re.sub(r"(?s)```.*?(?:```|\Z)", "", answer)
    for line in without_code.splitlines():
        bullet = _ITEM.match(line)
        if bullet:
            line = line[bullet.end() :]
        text = line.replace("**", "").strip("# ")
        if not text or text.startswith((">", "[x]")):
            continue
        if heading := _HEADING.match(text):
            if task := heading[1]:
                yield from _listed_task(task)
            else:
                is_in_task_list = True
        elif is_in_task_list and bullet:
            yield from _listed_task(text)
        else:
            is_in_task_list = False
            yield from _statements_in_prose(text)


def _listed_task(text: str) -> Iterator[_Statement]:
    if len(text) <= _MAX_SENTENCE and not _NOTHING.match(text):
        yield _Statement(LOOSE_END, text[0].upper() + text[1:])


def _statements_in_prose(text: str) -> Iterator[_Statement]:
    for sentence in re.split(r"(?<=[.!?])\s+(?=[A-Z`])", text):
        if len(sentence) > _MAX_SENTENCE or _NO_TASK.search(sentence):
            continue
        if _FAILING.search(sentence):
            yield _Statement(FAILURE, sentence)
        elif _is_undone(sentence):
            yield _Statement(LOOSE_END, sentence)


def _is_undone(sentence: str) -> bool:
    undone = _UNDONE.search(sentence)
    if not undone:
        return False
    is_past = re.match(rf"(?i)(?:I|we) did{_NOT}", undone[0])
    if is_past and (excuse := _EXCUSE.search(sentence)):
        return bool(_OBSTACLE.search(excuse[1]))
    return True


def _is_taken_up(work: Work, turn: _Turn, statement: _Statement, later: Sequence[_Turn]) -> bool:
    """Tell whether later work dealt with it. A turn that left it undone too says so itself."""
    conversation = turn.memory.conversation
    sequels = [other for other in later if other.memory.conversation == conversation]
    if sequels and FOLLOW_UP in sequels[-1].question:  # the next prompt was "go on", or "no"
        return True

    commits = [commit for commit in work.recent if commit.time > turn.time]
    if statement.kind == FAILURE:
        retries = sequels + [other for other in later if other.changed_paths & turn.changed_paths]
        if any(_PASSING.search(retry.answer) for retry in retries):
            return True
        # Nobody can tell from a failed command that it matters still, once its work is committed.
        committed = (change.path for commit in commits for change in commit.files)
        if not statement.sentence and not turn.changed_paths.isdisjoint(committed):
            return True

    words = _subject_words(statement.sentence)
    if not words:
        return False
    for text in _describe_later_work(later, commits):
        if 3 * len(words & topic_words(text)) >= 2 * len(words):
            return True
    return False


def _describe_later_work(turns: Sequence[_Turn], commits: list[Commit]) -> Iterator[str]:
    for turn in turns:
        if turn.changed_paths:
            yield " ".join([turn.memory.prose[:2000], *turn.changed_paths])
    for commit in commits:
        paths = [change.path for change in commit.files[:20]]
        yield " ".join([commit.subject, *paths])


def _subject_words(sentence: str) -> set[str]:
    plain = " ".join(word for word in sentence.split() if word.lower() not in STOP_WORDS)
    return topic_words(plain) - _CUE_WORDS
