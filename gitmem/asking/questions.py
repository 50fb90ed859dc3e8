"""Choose the line, or else the commit, that a question in words is about.

`search` ranks the code and the commits. The line is then chosen inside its best results.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from callgraph.symbols import CALLABLE_KINDS
from gitmem.asking.line_matching import LineMatch, match_lines
from gitmem.asking.quantities import take_quantities
from gitmem.asking.reading import Code, Commit, exactly
from gitmem.asking.report import Alternative, Chosen
from gitmem.asking.terms import Shares, Terms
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
from gitmem.search.evidence import CODE, COMMIT, Evidence, Ranked, is_side_code
from gitmem.search.gathering import gather
from gitmem.search.query import analyse
from gitmem.store.keywords import Keywords, Scope
from gitmem.store.records import Record
from gitmem.workspace import Workspace

# How many of the search's results are read.
_RECORDS = 60
_COMMITS = 8
# And how many of the records that hold each of the heaviest terms, and each two of them.
_TERMS_LOOKED_UP = 3
_HOLDERS = 15
# A wider commit's message is about few of its lines.
_MAX_COMMIT_FILES = 12
_MAX_PARAGRAPHS = 50
# A line's score is its coverage, and these.
_BY_RANK = 0.2
_BY_OWN_WORDS = 0.1
_BY_NUMBER = 0.15
_BY_NAME = 0.2
_BY_PRESENCE = 0.3
_BY_DECIDING = 0.05
_SIDE_CODE = 0.65
# A line or a commit that holds less of the question is no sure answer.
_SURE_LINE = 0.6
_SURE_PRESENCE = 0.64
_SURE_COMMIT = 0.8
_COMMIT_LEAD = 0.3
_WORTH_LISTING = 0.35
_OTHER_LINES = 3
_OTHER_COMMITS = 1
# People ask about a condition or a value, and seldom about an import or a log message.
_DECIDES = re.compile(r"\b(?:if|elif|elsif|unless|while|case|when)\b|[=:]\s*[-\d\"'\[(]|\b\d\d")
_IMPORTS = re.compile(r"(?:import|use|require|from \S+ import|#include)\b")

# By today's path, and then by a line's text: the shares of the best message that added it.
_Written = dict[str, dict[str, Shares]]


class _Line(NamedTuple):
    score: float
    record: Record
    match: LineMatch
    # It is in a test or an example, and the question asks for neither.
    is_aside: bool

    @property
    def is_sure(self) -> bool:
        coverage = self.match.coverage
        if self.is_aside:
            coverage *= _SIDE_CODE
        return coverage >= _SURE_LINE and self.match.presence >= _SURE_PRESENCE

    @property
    def target(self) -> str:
        return f"{self.record.path}:{self.match.passage}"

    @property
    def is_function(self) -> bool:
        """Whether only a function's name or docs match, so that all of it is meant."""
        is_head = self.match.passage.first == self.record.start_line and not self.match.holds_number
        return is_head and self.record.symbol_kind in CALLABLE_KINDS and bool(self.record.defines)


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
    terms = Terms(words, evidence, quantities)
    if not terms.have_subject:
        raise TargetError("found nothing sure: say what the question is about, or name a line")

    commits = [hit for hit in ranked if hit.record.kind == COMMIT][:_COMMITS]
    messages = [_match_message(terms, hit.record) for hit in commits]
    written = _lines_written(workspace, snapshot, messages)
    code = [hit for hit in ranked if hit.record.kind == CODE]
    records = _records_to_read(terms, corpus, evidence, code, written)
    lines = list(_best_lines(terms, corpus, records, code, written))
    lines.sort(key=lambda line: -line.score)
    return _decide(lines, messages, written, corpus)


def _match_message(terms: Terms, record: Record) -> _Message:
    """Take the subject with one paragraph. A long message holds most words somewhere."""
    paragraphs = re.split(r"\n\s*\n", record.text)[:_MAX_PARAGRAPHS]
    shares = max(
        (terms.shares_in(f"{record.title}\n{paragraph}") for paragraph in paragraphs),
        key=terms.coverage,
    )
    return _Message(record, shares, terms.coverage(shares))


def _lines_written(
    workspace: Workspace, snapshot: Snapshot, messages: Sequence[_Message]
) -> _Written:
    """Collect the lines that the matching commits added."""
    by_oid = {message.record.commit or "": message for message in messages}
    renames = IndexedRenames(workspace.facts)
    written: _Written = {}
    for commit in read_commits(workspace.repository, list(by_oid)):
        changes = [change for change in commit.files if not is_secondary(change.path)]
        if len(changes) > _MAX_COMMIT_FILES:
            continue
        for patch in read_patches(snapshot, changes, workspace.settings.redact_patterns):
            path = renames.current_path(patch.change.path, commit.time, snapshot.files)
            for text in patch.added:
                written.setdefault(path, {}).setdefault(text.strip(), by_oid[commit.oid].shares)
    return written


def _records_to_read(
    terms: Terms,
    corpus: Corpus,
    evidence: Evidence,
    code: list[Ranked],
    written: _Written,
) -> list[Record]:
    """List the leading code, what matching commits wrote in, and what holds the heaviest terms.

    One line counts for little in the rank of a long function.
    """
    records = [hit.record for hit in code[:_RECORDS]]
    for path, texts in written.items():
        for record in corpus.in_file(path):
            lines = map(str.strip, record.text.split("\n"))
            if record.kind == CODE and any(len(line) > 12 and line in texts for line in lines):
                records.append(record)
    weights = dict.fromkeys(evidence.rarity, 1.0)
    heaviest = terms.heaviest_stems(_TERMS_LOOKED_UP)
    for stems in [*combinations(heaviest, 1), *combinations(heaviest, 2)]:
        records += corpus.search(weights, Scope(CODE, stems=stems), _HOLDERS)
    return list({record.id: record for record in records}.values())


def _best_lines(
    terms: Terms,
    corpus: Corpus,
    records: list[Record],
    code: list[Ranked],
    written: _Written,
) -> Iterator[_Line]:
    """Yield the best line of each record."""
    standing = {hit.record.id: hit.score / code[0].score for hit in code}
    # A test that the question asks for is not marked down.
    not_marked_down = {hit.record.id for hit in code if "test or example" not in hit.factors}
    files_with = {stem: corpus.count_by_file(CODE, stem) for stem in terms.stems}

    for record in records:
        path = record.path or ""
        in_file = terms.shares_of_stems({stem for stem in files_with if path in files_with[stem]})
        is_aside = is_side_code(record) and record.id not in not_marked_down
        scored = []
        for match in match_lines(terms, record, in_file, written.get(path, {})):
            if _IMPORTS.match(match.text):
                continue
            score = match.coverage + _BY_PRESENCE * match.presence + _BY_OWN_WORDS * match.own
            score += _BY_RANK * standing.get(record.id, 0.0)
            if _DECIDES.search(match.text):
                score += _BY_DECIDING
            if record.symbol_kind in CALLABLE_KINDS and terms.names(record.symbol or ""):
                score += _BY_NAME
            if match.holds_number:
                score += _BY_NUMBER
            if is_aside:
                score *= _SIDE_CODE
            scored.append(_Line(score, record, match, is_aside))
        if scored:
            yield max(scored, key=lambda line: line.score)


def _decide(
    lines: list[_Line], messages: list[_Message], written: _Written, corpus: Corpus
) -> Code | Commit:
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

    best = lines[0] if lines and lines[0].is_sure else None
    if messages and _is_better(messages[0], best, written):
        oid = messages[0].record.commit or ""
        return Commit(oid, chosen(oid[:8]))
    if best:
        choice = chosen(best.target)
        if best.is_function and _is_named_once(corpus, best.record):
            choice["target"] = f"{best.record.path}:{best.record.symbol}"
        return exactly(choice["target"], None, choice)
    nearest = chosen("")["alternatives"]
    message = "found nothing sure for that question; `search` also reads docs and memories"
    if nearest:
        message += "; the nearest are"
    raise TargetError(
        message, [{"target": near["target"], "signature": near["text"]} for near in nearest]
    )


def _is_better(message: _Message, line: _Line | None, written: _Written) -> bool:
    """Tell whether a commit is the answer, as it is when its code is gone."""
    if message.coverage < _SURE_COMMIT:
        return False
    if line is None:
        return True
    is_elsewhere = line.record.path not in written
    return is_elsewhere and message.coverage >= line.match.coverage + _COMMIT_LEAD


def _is_named_once(corpus: Corpus, record: Record) -> bool:
    """Tell whether `path:name` is unambiguous, as it is not for an overload."""
    in_file = corpus.in_file(record.path or "")
    return sum(other.symbol == record.symbol and bool(other.defines) for other in in_file) == 1
