"""The line of a record that shows best why it matched."""

from bisect import bisect_right

from gitmem.search.evidence import Evidence
from gitmem.search.matching import text_of, worth_of
from gitmem.search.query import NAME
from gitmem.store.records import Record
from gitmem.store.terms import stems, words

_WIDTH = 160
_SLACK = 20


def snippet(evidence: Evidence, record: Record) -> tuple[str, int | None]:
    """The text, and its line in the file."""
    query = evidence.query
    weights = worth_of(query, evidence.rarity)
    wanted = list(query.names if query.form == NAME else record.defines[:1])
    lines = text_of(record).split("\n")
    # A commit's subject, a section's heading and a log's question are already the title.
    has_title = record.kind != "code" and record.title != record.path
    title = set(words(record.title)) if has_title else set()
    candidates = [at for at, line in enumerate(lines) if not title.issuperset(words(line))] or [0]

    def matched(text: str) -> float:
        return sum(weights.get(stem, 0.0) for stem in dict.fromkeys(stems(text[:2000])))

    def is_definition(at: int) -> bool:
        return any(name in wanted and name in words(lines[at]) for name in record.defines)

    best = max(candidates, key=lambda at: (matched(lines[at]), is_definition(at), -at))
    if record.kind == "commit" and not matched(lines[best]):
        best = 0  # the rest is likelier a trailer than a summary
    if query.form == NAME and record.defines:
        best = next(filter(is_definition, candidates), best)
    if citation := evidence.files.cited.get(record.path or ""):
        best = next((at for at in map(record.index_of, citation.lines) if at is not None), best)
    text = " ".join(lines[best].split())
    if len(text) > _WIDTH:
        first = next((text.find(word) for word in words(text) if matched(word)), 0)
        start = max(0, min(first - _WIDTH // 4, len(text) - _WIDTH))
        text = _cut(text, start)
    if not record.runs:
        return text, None
    run_start, first_line = record.runs[bisect_right(record.runs, best, key=lambda run: run[0]) - 1]
    return text, first_line + best - run_start


def _cut(text: str, start: int) -> str:
    """At spaces, where there are any near enough."""
    end = start + _WIDTH
    if start and (space := text.find(" ", start - 1, start + _SLACK)) >= 0:
        start = space + 1
    if end < len(text) and (space := text.rfind(" ", end - _SLACK, end + 1)) >= 0:
        end = space
    return "…" * bool(start) + text[start:end] + "…" * (end < len(text))
