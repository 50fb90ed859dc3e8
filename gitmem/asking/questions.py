"""Choose the line, or else the commit, that a question in words is about.

`search` ranks the code and the commits. The line is then chosen inside its best results.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gitmem.asking.line_matching import LineMatch, Shares, Terms, match_lines
from gitmem.asking.quantities import take_quantities
from gitmem.asking.reading import Code, Commit, exactly
from gitmem.asking.report import Alternative, Chosen
from gitmem.errors import GitmemError, TargetError
from gitmem.git.commits import read_commits
from gitmem.git.snapshot import Snapshot
from gitmem.history.patches import read_patches
from gitmem.history.renames import IndexedRenames
from gitmem.history.target import MAX_TARGET
from gitmem.index.roles import is_secondary
from gitmem.progress import Progress
from gitmem.search.aids import RepositoryAids
from gitmem.search.blending import rank
from gitmem.search.corpus import Corpus
from gitmem.search.evidence import CODE, COMMIT, Ranked
from gitmem.search.gathering import gather
from gitmem.search.query import analyse
from gitmem.store.keywords import Keywords, Scope
from gitmem.store.records import Record
from gitmem.workspace import Workspace

# How many of the search's results are read.
_RECORDS = 60
_COMMITS = 8
# A wider commit's message is about few of its lines.
_MAX_COMMIT_FILES = 12
# A line's score is its coverage, and these.
_BY_RANK = 0.25
_BY_OWN_WORDS = 0.1
_BY_DECIDING = 0.05
_SIDE_CODE = 0.7
# A line or a commit that holds less of the question is no sure answer.
_SURE_LINE = 0.5
_SURE_COMMIT = 0.8
# A commit is the answer only if no line comes near it, as when its code is gone.
_COMMIT_LEAD = 0.3
_WORTH_LISTING = 0.35
_OTHER_LINES = 3
_OTHER_COMMITS = 1
# People ask about a condition or a value, and seldom about an import or a log message.
_DECIDES = re.compile(r"\b(?:if|elif|elsif|unless|while|case|when)\b|[=:]\s*[-\d\"'\[(]|\b\d\d")
_IMPORTS = re.compile(r"(?:import|use|require|from \S+ import|#include)\b")


class _Line(NamedTuple):
    score: float
    record: Record
    match: LineMatch

    @property
    def target(self) -> str:
        return f"{self.record.path}:{self.match.line}"


class _Message(NamedTuple):
    record: Record
    shares: Shares
    coverage: float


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
    evidence = gather(corpus, query, [Scope(CODE), Scope(COMMIT)], _RECORDS, aids)
    ranked = rank(evidence, without=["same file"])
    terms = Terms(evidence, quantities)

    messages = []
    for hit in [hit for hit in ranked if hit.record.kind == COMMIT][:_COMMITS]:
        shares = terms.shares_in(hit.record.text)
        messages.append(
            _Message(hit.record, shares, min(terms.coverage(shares), hit.candidate.coverage))
        )
    written = _lines_written(workspace, snapshot, messages)
    code = [hit for hit in ranked if hit.record.kind == CODE]
    lines = sorted(_best_lines(terms, corpus, code, written), key=lambda line: -line.score)
    return _decide(lines, messages)


def _lines_written(
    workspace: Workspace, snapshot: Snapshot, messages: Sequence[_Message]
) -> dict[str, dict[str, Shares]]:
    """Map today's paths, and then the texts of lines, to the best message that added them."""
    by_oid = {message.record.commit or "": message for message in messages}
    renames = IndexedRenames(workspace.facts)
    written: dict[str, dict[str, Shares]] = {}
    for commit in read_commits(workspace.repository, list(by_oid)):
        changes = [change for change in commit.files if not is_secondary(change.path)]
        if len(changes) > _MAX_COMMIT_FILES:
            continue
        for patch in read_patches(snapshot, changes, workspace.settings.redact_patterns):
            path = renames.current_path(patch.change.path, commit.time, snapshot.files)
            for text in patch.added:
                written.setdefault(path, {}).setdefault(text.strip(), by_oid[commit.oid].shares)
    return written


def _best_lines(
    terms: Terms, corpus: Corpus, code: list[Ranked], written: dict[str, dict[str, Shares]]
) -> Iterator[_Line]:
    """Yield the best line of each leading record, and of those that matching commits wrote in."""
    standing = {hit.record.id: hit.score / code[0].score for hit in code}
    records = {hit.record.id: hit.record for hit in code[:_RECORDS]}
    for path, texts in written.items():
        for record in corpus.in_file(path):
            lines = map(str.strip, record.text.split("\n"))
            if record.kind == CODE and any(len(line) > 12 and line in texts for line in lines):
                records.setdefault(record.id, record)
    marked_down = {hit.record.id for hit in code if "test or example" in hit.factors}

    for record in records.values():
        scored = []
        for match in match_lines(terms, record, written.get(record.path or "", {})):
            if _IMPORTS.match(match.text):
                continue
            score = match.coverage + _BY_OWN_WORDS * match.own
            score += _BY_RANK * standing.get(record.id, 0.0)
            if _DECIDES.search(match.text):
                score += _BY_DECIDING
            if record.id in marked_down:
                score *= _SIDE_CODE
            scored.append(_Line(score, record, match))
        if scored:
            yield max(scored, key=lambda line: line.score)


def _decide(lines: list[_Line], messages: list[_Message]) -> Code | Commit:
    other_lines = [
        Alternative(target=line.target, text=line.match.text)
        for line in lines
        if line.match.coverage >= _WORTH_LISTING
    ]
    other_commits = [
        Alternative(target=(message.record.commit or "")[:8], text=message.record.title)
        for message in messages
        if message.coverage >= _SURE_LINE
    ]

    def chosen(target: str) -> Chosen:
        alternatives = [other for other in other_lines if other["target"] != target][:_OTHER_LINES]
        alternatives += [other for other in other_commits if other["target"] != target][
            :_OTHER_COMMITS
        ]
        return Chosen(form="question", target=target, note=None, alternatives=alternatives)

    by_line = lines[0].match.coverage if lines else 0.0
    if messages and messages[0].coverage >= max(_SURE_COMMIT, by_line + _COMMIT_LEAD):
        oid = messages[0].record.commit or ""
        return Commit(oid, chosen(oid[:8]))
    if by_line >= _SURE_LINE:
        return exactly(lines[0].target, None, chosen(lines[0].target))
    nearest = chosen("")["alternatives"]
    message = "found nothing sure for that question; `search` also reads docs and memories"
    if nearest:
        message += "; the nearest are"
    raise TargetError(
        message, [{"target": near["target"], "signature": near["text"]} for near in nearest]
    )
