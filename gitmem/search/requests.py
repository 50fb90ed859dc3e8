"""Search one repository, or all that the user has, with each brought up to date first."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from gitmem.errors import GitmemError
from gitmem.forge.store import readable_discussions
from gitmem.git.repository import Repository
from gitmem.memory.files import scopes
from gitmem.progress import Progress
from gitmem.search.aids import RepositoryAids
from gitmem.search.confidence import CONFIDENCES, WEAK
from gitmem.search.corpus import Corpus
from gitmem.search.pasted import cited_files, places_in
from gitmem.search.pipeline import search
from gitmem.search.query import MAX_QUERY
from gitmem.search.results import LeftOut, Result, SearchReport
from gitmem.search.scope import allowed_paths
from gitmem.store.keywords import Keywords
from gitmem.store.records import DISCUSSION, MEMORY_KINDS, RecordKind, label
from gitmem.store.repositories import (
    describe_missing,
    enlist,
    follow_move,
    known_repositories,
    project_name,
)
from gitmem.workspace import Workspace


class Request(NamedTuple):
    """A query with its filters, as the user gave them."""

    query: str
    kinds: Sequence[RecordKind]
    paths: Sequence[str]
    exclude: Sequence[str]
    labels: Sequence[str]
    limit: int
    explain: bool = False
    # A stand-in for the index has no vectors of its own.
    by_meaning: bool = True


def labels_of(tags: Sequence[str], agent: str | None, conversation: str | None) -> list[str]:
    """Turn the filters on memories into labels. One of `tags` may hold several, with commas."""
    labels = []
    if agent:
        labels.append(label("agent", agent))
    if conversation:
        labels.append(label("conversation", conversation))
    for tag in ",".join(tags).split(","):
        if name := tag.strip().lstrip("#"):
            labels.append(label("tag", name))
    return labels


def search_here(
    workspace: Workspace, keywords: Keywords, request: Request, progress: Progress
) -> SearchReport:
    """Search this keyword index, and the workspace's memories and discussions."""
    enlist(workspace.repository)
    if len(request.query) > MAX_QUERY:
        progress.say(f"only the first {MAX_QUERY:,} characters of the query are read")
    # Only memories have labels.
    kinds = [kind for kind in request.kinds if kind in MEMORY_KINDS or not request.labels]
    with contextlib.ExitStack() as stack:
        lookup = None
        memories = None
        if set(kinds) & set(MEMORY_KINDS) and scopes.are_recalled(workspace):
            from gitmem.memory.describing import Describer
            from gitmem.memory.store import MemoryStore
            from gitmem.search.memories import MemoryLookup

            store = stack.enter_context(MemoryStore(workspace, progress))
            store.warn()
            memories = store.keyword_index()
            lookup = MemoryLookup(store, stack.enter_context(Describer(store)))
        talk = None
        if DISCUSSION in kinds and (discussions := readable_discussions(workspace)):
            from gitmem.search.discussions import open_index

            talk = open_index(workspace, discussions, progress)
        corpus = Corpus(keywords, memories, discussions=talk)
        if talk is None and kinds == [DISCUSSION]:
            progress.say("no discussions are fetched; `gitmem forge sync` fetches them")
        indexes = (keywords, memories) if request.by_meaning else None
        allowed = allowed_paths(workspace, corpus, request.paths, request.exclude)
        for warning in _warnings(corpus, request.query[:MAX_QUERY], request.paths, allowed):
            progress.say(warning)
        report = search(
            corpus,
            request.query,
            kinds,
            allowed,
            request.limit,
            request.labels,
            aids=RepositoryAids(workspace, indexes, lookup, progress),
            explain=request.explain,
        )
        for result in report["results"]:
            if lookup and result["kind"] in MEMORY_KINDS:
                result["memory"] = lookup.report((result["id"], result["path"]))
            if result["memory"]:  # a turn is indexed by its question, and shown by its decision
                result["title"] = result["memory"]["title"]
        return report


def _warnings(
    corpus: Corpus, query: str, patterns: Sequence[str], allowed: Collection[str] | None
) -> Iterator[str]:
    """Say what a search cannot do as it was asked, though it still answers."""
    if patterns and not allowed:
        yield f"no indexed file matches --path {' '.join(patterns)[:200]}"
    # A pasted traceback may be of another version, so only a lone `path:line` is taken at its word.
    is_lone_place = len(query.split()) == 1 and query.strip().rpartition(":")[2].isdecimal()
    if not is_lone_place:
        return
    for path, citation in cited_files(places_in(query), corpus.anchors()).items():
        last = max((record.end_line or 0 for record in corpus.in_file(path)), default=0)
        if last and citation.lines and citation.lines[0] > last:
            yield f"nothing stands at line {citation.lines[0]} of {path}; it ends at line {last}"


def search_everywhere(
    here: Repository,
    request: Request,
    search_in: Callable[[Repository, Request], SearchReport],
    progress: Progress,
) -> SearchReport:
    """Search every known repository with `search_in`, and merge the results.

    Of several clones of one project, the first gives the code and all give their memories.
    """
    follow_move(here)
    known = known_repositories()
    left_out = [LeftOut(root=root, reason="moved or deleted") for root in known.missing]
    if known.missing:
        progress.say(describe_missing(known.missing))

    def leave_out(root: str, error: GitmemError) -> None:
        progress.say(f"{root} is left out: {error}")
        left_out.append(LeftOut(root=root, reason=str(error)))

    projects = set()
    reports = []
    for repository in _open_all(here, known.present, leave_out):
        project = project_name(repository)
        kinds = [kind for kind in request.kinds if kind in MEMORY_KINDS or project not in projects]
        try:
            report = search_in(repository, request._replace(kinds=kinds))
        except GitmemError as error:
            leave_out(repository.root, error)
            continue
        projects.add(project)
        reports.append(report)
        for result in report["results"]:
            memory = result["memory"]
            if memory is None or memory["scope"] != "user":  # the user's own are of no project
                result["project"] = project
                result["root"] = repository.root
    return _merge_reports(reports, request.limit, left_out)


def _merge_reports(
    reports: list[SearchReport], limit: int, left_out: list[LeftOut]
) -> SearchReport:
    with_phrase = [report for report in reports if not report["lacks_phrase"]]
    lacks_phrase = bool(reports) and not with_phrase
    reports = with_phrase or reports
    distinct: dict[tuple[str, str], Result] = {}
    for report in reports:
        for result in report["results"]:
            distinct.setdefault((result["project"] or "", result["id"]), result)
    results = sorted(distinct.values(), key=lambda result: -result["score"])
    confidences = [report["confidence"] for report in reports]
    is_hybrid = any(report["mode"] == "hybrid" for report in reports)
    return SearchReport(
        confidence=max(confidences, key=CONFIDENCES.index, default=WEAK),
        results=results[:limit],
        more=sum(report["more"] for report in reports) + len(results[limit:]),
        saved=None,
        mode="hybrid" if is_hybrid else "keywords",
        reading=reports[0]["reading"] if reports else None,
        left_out=left_out,
        lacks_phrase=lacks_phrase,
    )


def _open_all(
    here: Repository, roots: Sequence[str], leave_out: Callable[[str, GitmemError], None]
) -> Iterator[Repository]:
    """Yield this repository, and then each other one that opens."""
    yield here
    for root in roots:
        try:
            other = Repository(root)
        except GitmemError as error:
            leave_out(root, error)
            continue
        if other.common_dir != here.common_dir:
            yield other
