"""Choose the lines, the function or the commit that a question in words is about, if it is sure."""

from callgraph.symbols import CALLABLE_KINDS
from gitmem.asking.line_ranking import (
    RECORDS,
    Message,
    RankedLine,
    Written,
    lines_written,
    match_message,
    rank_lines,
)
from gitmem.asking.quantities import take_quantities
from gitmem.asking.reading import Code, Commit, exactly
from gitmem.asking.report import Alternative, Chosen
from gitmem.asking.terms import Terms
from gitmem.errors import GitmemError, TargetError
from gitmem.git.snapshot import Snapshot
from gitmem.history.target import MAX_TARGET
from gitmem.progress import Progress
from gitmem.search.aids import RepositoryAids
from gitmem.search.blending import rank
from gitmem.search.corpus import Corpus
from gitmem.search.evidence import CODE, COMMIT
from gitmem.search.gathering import gather
from gitmem.search.query import analyse
from gitmem.store.keywords import Keywords, Scope
from gitmem.workspace import Workspace

_COMMITS = 8
# A line is sure if it holds so much of the question.
_SURE_COVERAGE = 0.6
_SURE_PRESENCE = 0.64
# Nearly half will do, with a part on the line itself, if its score leads those of all other
# files, or if it lacks only one word of several. That is often the asker's verb.
_CLEAR_LEAD = 0.28
_NEARLY_HALF = 0.42
_OWN_PART = 0.25
_ENOUGH_TERMS = 3
# A commit is sure if its message holds so much, and so much more than a sure line elsewhere.
_SURE_COMMIT = 0.8
_COMMIT_LEAD = 0.3
# A line that adds less to its function's name and docs is no better than the function's others.
_BEYOND_SYMBOL = 0.12
# Beside a sure line, another is listed only with this share of its score.
_RIVAL = 0.65
_LINE_WORTH_LISTING = 0.35
_COMMIT_WORTH_LISTING = 0.6
_OTHER_LINES = 3
_OTHER_COMMITS = 1


def choose(
    workspace: Workspace, snapshot: Snapshot, keywords: Keywords, question: str, progress: Progress
) -> Code | Commit:
    """Return what the question is about. Raises `TargetError` if nothing is sure."""
    if len(question) > MAX_TARGET:
        raise GitmemError(f"a question has at most {MAX_TARGET:,} characters; `search` takes more")
    words, quantities = take_quantities(question)
    query = analyse(" ".join([words, *(quantity.digits for quantity in quantities)]))
    corpus = Corpus(keywords)
    aids = RepositoryAids(workspace, (keywords, None), None, progress)
    evidence = gather(corpus, query, [Scope(CODE), Scope(COMMIT)], RECORDS, aids)
    terms = Terms(words, evidence, quantities)
    if not terms.have_subject:
        raise TargetError("found nothing sure: say what the question is about, or name a line")

    ranked = rank(evidence, without=["same file"])
    commits = [hit.record for hit in ranked if hit.record.kind == COMMIT][:_COMMITS]
    messages = [match_message(terms, commit) for commit in commits]
    written = lines_written(workspace, snapshot, messages)
    lines = rank_lines(terms, corpus, [hit for hit in ranked if hit.record.kind == CODE], written)
    return _decide(lines, messages, written, corpus)


def _decide(
    lines: list[RankedLine], messages: list[Message], written: Written, corpus: Corpus
) -> Code | Commit:
    line = _sure_line(lines)
    if messages and _is_better(messages[0], line, written):
        oid = messages[0].record.commit or ""
        others = _alternatives(lines, messages[1:])
        return Commit(oid, Chosen(form="question", target=oid[:8], note=None, alternatives=others))
    if line:
        target = _function_meant(line, corpus) or line.target
        note = None
        if line.match.missing:
            note = f"nothing near it says: {', '.join(line.match.missing)}"
        rivals = [other for other in lines[1:] if other.score >= _RIVAL * line.score]
        others = _alternatives(rivals, messages)
        chosen = Chosen(form="question", target=target, note=note, alternatives=others)
        return exactly(target, None, chosen)

    nearest = _alternatives(lines, messages)
    message = "found nothing sure for that question; `search` also reads docs and memories"
    if nearest:
        message += "; the nearest are"
    raise TargetError(
        message, [{"target": near["target"], "signature": near["text"]} for near in nearest]
    )


def _sure_line(lines: list[RankedLine]) -> RankedLine | None:
    """Return the best line if it holds most of the question, or stands out with half."""
    if not lines:
        return None
    best = lines[0]
    coverage = best.prior * best.match.coverage
    if coverage >= _SURE_COVERAGE and best.match.presence >= _SURE_PRESENCE:
        return best
    rivals = [line.score for line in lines if line.record.path != best.record.path]
    stands_out = best.score - max(rivals, default=0.0) >= _CLEAR_LEAD
    holds_half = min(coverage, best.match.presence) >= _NEARLY_HALF
    lacks_one = len(best.match.missing) <= 1 and best.match.present_count >= _ENOUGH_TERMS
    if (stands_out or lacks_one) and holds_half and best.match.own >= _OWN_PART:
        return best
    return None


def _is_better(message: Message, line: RankedLine | None, written: Written) -> bool:
    """Tell whether a commit is the answer, as it is when its code is gone."""
    if message.coverage < _SURE_COMMIT:
        return False
    if line is None:
        return True
    is_elsewhere = line.record.path not in written
    return is_elsewhere and message.coverage >= line.match.coverage + _COMMIT_LEAD


def _function_meant(line: RankedLine, corpus: Corpus) -> str | None:
    """Name the line's function, if it is that function's name and docs that match."""
    record, match = line.record, line.match
    if record.symbol_kind not in CALLABLE_KINDS or not record.defines or match.holds_number:
        return None
    is_head = match.passage.first == record.start_line
    if not is_head and match.coverage - match.by_symbol >= _BEYOND_SYMBOL:
        return None
    in_file = corpus.in_file(record.path or "")
    overloads = [other for other in in_file if other.symbol == record.symbol and other.defines]
    if len(overloads) > 1:
        return None
    return f"{record.path}:{record.symbol}"


def _alternatives(lines: list[RankedLine], messages: list[Message]) -> list[Alternative]:
    other_lines = [
        Alternative(target=line.target, text=line.match.text)
        for line in lines
        if line.match.coverage >= _LINE_WORTH_LISTING
    ]
    other_commits = [
        Alternative(target=(message.record.commit or "")[:8], text=message.record.title)
        for message in messages
        if message.coverage >= _COMMIT_WORTH_LISTING
    ]
    return other_lines[:_OTHER_LINES] + other_commits[:_OTHER_COMMITS]
