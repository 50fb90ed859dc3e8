"""Make a small index of the files and commits that `git grep` finds likeliest for a query.

It takes a second or two, and stands in while the real one is being built. Its records are those of
the real one, ids too.
"""

import math
import os
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from gitmem.git.commits import list_commits, read_commits
from gitmem.git.process import decode
from gitmem.git.snapshot import Snapshot
from gitmem.index.chunks import commit_record
from gitmem.index.outlines import outline_files
from gitmem.index.roles import is_secondary
from gitmem.index.sections import is_doc
from gitmem.index.skips import skipped_by_path
from gitmem.index.sync import records_of
from gitmem.search.query import analyse
from gitmem.search.requests import Request
from gitmem.search.scope import path_filter
from gitmem.store.keyword_writer import KeywordWriter
from gitmem.store.keywords import Keywords
from gitmem.store.terms import stems, words
from gitmem.workspace import Workspace

_MAX_WORDS = 6
_MAX_FILES = 30
_MAX_BYTES = 1_000_000
_RECENT_COMMITS = 20_000
_MAX_COMMITS = 40
DEFINING = "def|class|func|fn|fun|function|struct|interface|trait|enum|type|module|const"


class Sample(NamedTuple):
    """A partial index, and how many files and commits it holds."""

    keywords: Keywords
    files: int
    commits: int


def sample_for(workspace: Workspace, request: Request) -> Sample:
    """Index the files and commits that are likeliest to answer a request."""
    snapshot = workspace.present()
    wanted = _words_to_find(request.query)
    commit_words = wanted if "commit" in request.kinds else []
    paths = []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        commit_search = pool.submit(_find_commits, snapshot, commit_words)
        if "code" in request.kinds or "doc" in request.kinds:
            scores = _score_files(snapshot, request.query, wanted, pool)
            paths = _choose_files(snapshot, request, scores)
        oids = commit_search.result()
    return Sample(index_of(workspace, paths, oids), len(paths), len(oids))


def index_of(workspace: Workspace, paths: Sequence[str], oids: Sequence[str] = ()) -> Keywords:
    """Index just these files and commits, in memory."""
    snapshot = workspace.last_seen()
    patterns = workspace.settings.redact_patterns
    present = [path for path in paths if path in snapshot.files]
    skipped = skipped_by_path(snapshot, present)
    wanted = [path for path in present if path not in skipped]
    writer = KeywordWriter(None)
    for file in outline_files(
        snapshot, workspace.facts, wanted, parsers=workspace.parsers, patterns=patterns
    ):
        for record in records_of(file, patterns):
            writer.add(record)
    for commit in read_commits(snapshot.repository, oids, renames=False, blobs=False):
        writer.add(commit_record(commit._replace(message=workspace.redacted(commit.message))))
    return writer.finish_in_memory()


def _words_to_find(text: str) -> list[str]:
    """Choose what to grep for: the longest words of the query, which are likeliest to be rare."""
    meaningful = {concept.stem for concept in analyse(text).concepts}
    wanted = []
    for word in words(text[:2000]):
        word_stems = stems(word)
        if meaningful.intersection(word_stems):
            wanted.append(_common_start(word, word_stems[0]))
    return sorted(dict.fromkeys(wanted), key=len, reverse=True)[:_MAX_WORDS]


def _common_start(word: str, stem: str) -> str:
    """Return as much of a word as its other forms share, or all of it if that is too little."""
    shared = stem
    while not word.lower().startswith(shared):
        shared = shared[:-1]
    if word.isalpha() and len(shared) > 3:
        return shared
    return word.lower()


class _Grep(NamedTuple):
    options: tuple[str, ...]
    pattern: str
    weight: int


def _count_lines(snapshot: Snapshot, grep: _Grep) -> dict[str, int]:
    """Count each file's matching lines."""
    where = "--untracked" if snapshot.live else snapshot.commit
    arguments = ["grep", "-z", "-c", "-I", "--full-name", *grep.options]
    arguments += ["-e", grep.pattern, where, "--"]
    output = decode(snapshot.repository.git.run(*arguments, accept=(0, 1, 128)))
    counts = {}
    for line in output.split("\n"):
        path, _, count = line.rpartition("\0")
        if path:
            counts[path.removeprefix(f"{snapshot.commit}:")] = int(count)
    return counts


def _score_files(
    snapshot: Snapshot, query: str, wanted: list[str], pool: ThreadPoolExecutor
) -> dict[str, float]:
    """Score files roughly, by the words that they hold and the names that they define."""
    greps = [_Grep(("-i", "-F"), word, weight=1) for word in wanted]
    names = [name for name in analyse(query).names if name.isidentifier()]
    if names:
        definition = rf"({DEFINING}) +(\(.*\) +)?({'|'.join(names)})"
        greps.append(_Grep(("-w", "-E"), definition, weight=3))
    results = pool.map(lambda grep: _count_lines(snapshot, grep), greps)
    scores: defaultdict[str, float] = defaultdict(float)
    for grep, counts in zip(greps, results, strict=True):
        rarity = math.log(1 + len(snapshot.files) / (1 + len(counts)))
        for path, count in counts.items():
            strength = count / (count + 2)
            if grep.pattern in path.lower():
                strength += 0.6
            score = rarity * (strength * grep.weight)
            if is_secondary(path):
                score *= 0.55
            scores[path] += score
    return scores


def _choose_files(snapshot: Snapshot, request: Request, scores: dict[str, float]) -> list[str]:
    """Take the best files that the request allows, as far as they can be indexed quickly."""
    is_allowed = path_filter(snapshot.repository, request.paths, request.exclude)
    chosen: list[str] = []
    room = _MAX_BYTES
    for path in sorted(scores, key=lambda path: -scores[path]):
        if len(chosen) == _MAX_FILES or room <= 0:
            break
        kind = "doc" if is_doc(path) else "code"
        if path in snapshot.files and kind in request.kinds and is_allowed(path):
            chosen.append(path)
            room -= len(snapshot.text(path))
    return chosen


def _find_commits(snapshot: Snapshot, wanted: list[str]) -> list[str]:
    """Return the newest commits that hold the two longest words."""
    if not wanted:
        return []
    recent = list_commits(snapshot.repository, f"-{_RECENT_COMMITS}", snapshot.commit)
    arguments = ["rev-list", "--no-walk=unsorted", "--stdin", "-i", "-F", "--all-match"]
    arguments += [f"--grep={word}" for word in wanted[:2]]
    listing = "".join(f"{oid}\n" for oid in recent).encode()
    return snapshot.repository.git.run(*arguments, stdin=listing).decode().split()[:_MAX_COMMITS]
