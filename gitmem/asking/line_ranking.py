"""Rank the lines of code, and the commits, that a question may be about."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from callgraph.symbols import CALLABLE_KINDS
from gitmem.asking.line_matching import LineMatch, match_lines
from gitmem.asking.terms import Shares, Terms
from gitmem.git.commits import read_commits
from gitmem.git.snapshot import Snapshot
from gitmem.history.commit_diffs import read_diffs
from gitmem.history.renames import IndexedRenames
from gitmem.index.roles import is_secondary
from gitmem.search.corpus import Corpus
from gitmem.search.evidence import CODE, Ranked, is_side_code
from gitmem.store.keywords import Scope
from gitmem.store.records import Record
from gitmem.workspace import Workspace

# How many of the search's results are read.
RECORDS = 60
# And how many of the records that hold each of the heaviest terms, and each two of them.
_TERMS_LOOKED_UP = 3
_HOLDERS = 15
# A wider commit's message is about few of its lines.
_MAX_COMMIT_FILES = 12
_MAX_PARAGRAPHS = 50
# A shorter line may be in a commit and in a function by chance.
_TELLING_LENGTH = 13
# A line's score is its coverage, and these.
_BY_PRESENCE = 0.3
_BY_RANK = 0.2
_BY_NAME = 0.2
_BY_NUMBER = 0.15
_BY_QUOTE = 0.15
_BY_OWN_WORDS = 0.1
_BY_DECIDING = 0.05
# People ask about a condition or a value, and seldom about an import, a test or an example.
_DECIDES = re.compile(r"\b(?:if|elif|elsif|unless|while|case|when)\b|[=:]\s*[-\d\"'\[(]|\b\d\d")
_IMPORTS = re.compile(r"(?:import|use|require|from \S+ import|#include)\b")
_SELDOM_MEANT = 0.65

# By today's path, and then by a line's text: the shares of the best message that added it.
Written = dict[str, dict[str, Shares]]


class RankedLine(NamedTuple):
    score: float
    record: Record
    match: LineMatch
    # 1, or less for a kind of line that is seldom meant.
    prior: float

    @property
    def target(self) -> str:
        return f"{self.record.path}:{self.match.passage}"


class Message(NamedTuple):
    """A commit whose message matches."""

    record: Record
    shares: Shares
    coverage: float


def match_message(terms: Terms, record: Record) -> Message:
    """Take the subject with one paragraph. A long message holds most words somewhere."""
    paragraphs = re.split(r"\n\s*\n", record.text)[:_MAX_PARAGRAPHS]
    shares = max(
        (terms.shares_in(f"{record.title}\n{paragraph}") for paragraph in paragraphs),
        key=terms.coverage,
    )
    return Message(record, shares, terms.coverage(shares))


def lines_written(workspace: Workspace, snapshot: Snapshot, messages: Sequence[Message]) -> Written:
    """Collect the lines that the matching commits added."""
    by_oid = {message.record.commit or "": message for message in messages}
    renames = IndexedRenames(workspace.facts)
    written: Written = {}
    for commit in read_commits(workspace.repository, list(by_oid)):
        changes = [change for change in commit.files if not is_secondary(change.path)]
        if len(changes) > _MAX_COMMIT_FILES:
            continue
        for patch in read_diffs(snapshot, changes, workspace.settings.redact_patterns):
            path = renames.current_path(patch.change.path, commit.time, snapshot.files)
            for text in patch.added:
                written.setdefault(path, {}).setdefault(text.strip(), by_oid[commit.oid].shares)
    return written


def rank_lines(
    terms: Terms, corpus: Corpus, code: list[Ranked], written: Written
) -> list[RankedLine]:
    """Return the best line of each record, the best first. `code` is what `search` found."""
    standing = {hit.record.id: hit.score / code[0].score for hit in code}
    # `search` does not mark a test down if the question asks for one.
    not_marked_down = {hit.record.id for hit in code if "test or example" not in hit.factors}
    files_with = {stem: corpus.count_by_file(CODE, stem) for stem in terms.stems}
    records = {record.id: record for record in _records_to_read(terms, corpus, code, written)}

    best_lines = []
    for record in records.values():
        path = record.path or ""
        in_file = terms.shares_of_stems({stem for stem in files_with if path in files_with[stem]})
        is_aside = is_side_code(record) and record.id not in not_marked_down
        lines = []
        for match in match_lines(terms, record, in_file, written.get(path, {})):
            prior = _SELDOM_MEANT if is_aside or _IMPORTS.match(match.text) else 1.0
            score = _score(terms, record, match) + _BY_RANK * standing.get(record.id, 0.0)
            lines.append(RankedLine(prior * score, record, match, prior))
        if lines:
            best_lines.append(max(lines, key=lambda line: line.score))
    return sorted(best_lines, key=lambda line: -line.score)


def _records_to_read(
    terms: Terms, corpus: Corpus, code: list[Ranked], written: Written
) -> Iterator[Record]:
    """Yield the leading code, what matching commits wrote in, and what holds the heaviest terms.

    The last is needed because one line counts for little in the rank of a long function.
    """
    for hit in code[:RECORDS]:
        yield hit.record
    for path, texts in written.items():
        telling = {text for text in texts if len(text) >= _TELLING_LENGTH}
        for record in corpus.in_file(path):
            lines = map(str.strip, record.text.split("\n"))
            if record.kind == CODE and telling.intersection(lines):
                yield record
    heaviest = terms.heaviest_stems(_TERMS_LOOKED_UP)
    weights = dict.fromkeys([*terms.stems, *heaviest], 1.0)
    for stems in [*combinations(heaviest, 1), *combinations(heaviest, 2)]:
        yield from corpus.search(weights, Scope(CODE, stems=stems), _HOLDERS)


def _score(terms: Terms, record: Record, match: LineMatch) -> float:
    score = match.coverage + _BY_PRESENCE * match.presence + _BY_OWN_WORDS * match.own
    if record.symbol_kind in CALLABLE_KINDS and terms.names(record.symbol or ""):
        score += _BY_NAME
    if match.holds_number:
        score += _BY_NUMBER
    if terms.is_quoted(match.text):
        score += _BY_QUOTE
    if _DECIDES.search(match.text):
        score += _BY_DECIDING
    return score
