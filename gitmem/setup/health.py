"""Report the state of the index and the hooks (`status`), and what is wrong (`doctor`)."""

import contextlib
import os
from collections.abc import Callable, Iterator
from typing import Literal, NotRequired, TypedDict

from callgraph.parser import ParseCrash, Parser, WorkerError
from gitmem.errors import CacheDamaged, GitmemError
from gitmem.forge.finding import find_forge
from gitmem.forge.report import DiscussionsReport, stored_discussions
from gitmem.git.snapshot import Snapshot
from gitmem.graph.unread import describe_unread
from gitmem.index import graph, state
from gitmem.jobs import AGENTS, SYNC, last_failure
from gitmem.log import recent_failures
from gitmem.memory.files.scopes import list_files, scope_folders
from gitmem.memory.lifecycle.unshared import Unshared, unshared_reasons
from gitmem.memory.lifecycle.vanishing import vanished_memories
from gitmem.memory.model import SCOPES
from gitmem.memory.reports import Named
from gitmem.progress import Progress
from gitmem.setup.git_hooks import HookReport, inspect_hooks
from gitmem.setup.hook_states import AgentHookReport, inspect_agent_hooks
from gitmem.store.call_graph import open_graph
from gitmem.store.keywords import Keywords
from gitmem.store.memo import Memo
from gitmem.store.records import KINDS
from gitmem.vectors.status import VectorStatus, check_vectors, vector_status
from gitmem.workspace import Workspace

_REBUILD = "`gitmem index --full` rebuilds it"
_LOG_DAYS = 7
_WARNED = Memo[bool]("warned")


class SkippedFile(TypedDict):
    path: str
    reason: str


# How an index stands, compared with the worktree.
Freshness = Literal["absent", "behind", "current"]


class GraphStatus(TypedDict):
    state: Freshness
    resolved: int
    # The files whose calls could not be read.
    unread: list[str]


class StatusReport(TypedDict):
    graph: GraphStatus
    root: str
    head: str | None
    state: Freshness
    indexed_head: str | None
    files: int
    records: dict[str, int]
    memories: dict[str, int]
    # Shared memories whose file went before any commit held it.
    vanished: list[Named]
    # The user's last commits whose reason is only in a private turn.
    unshared: list[Unshared]
    vectors: VectorStatus
    discussions: DiscussionsReport
    skipped: list[SkippedFile]
    indexed_as_text: list[str]
    cache_path: str
    cache_bytes: int
    hooks: list[HookReport]
    agent_hooks: list[AgentHookReport]
    last_error: str | None


class Check(TypedDict):
    name: str
    ok: bool
    detail: str
    # Something is missing that gitmem works without, so it does not fail the whole.
    optional: NotRequired[bool]


class DoctorReport(TypedDict):
    ok: bool
    checks: list[Check]


def status(workspace: Workspace) -> StatusReport:
    snapshot = workspace.present()
    keywords = Keywords(workspace.cache.keywords)
    summary = state.load_summary(keywords)
    files = sorted(state.load_files(keywords).items())
    if not summary.head:
        freshness: Freshness = "absent"
    elif state.is_current(summary, snapshot):
        freshness = "current"
    else:
        freshness = "behind"
    return StatusReport(
        root=workspace.repository.root,
        head=None if snapshot.is_unborn else snapshot.commit,
        state=freshness,
        indexed_head=summary.head if keywords.count("commit") else None,
        files=summary.files,
        records={kind: keywords.count(kind) for kind in KINDS},
        graph=_graph_status(workspace, snapshot),
        memories=_memory_counts(workspace),
        vanished=vanished_memories(workspace),
        unshared=unshared_reasons(workspace),
        vectors=vector_status(workspace),
        discussions=stored_discussions(workspace),
        skipped=[
            SkippedFile(path=path, reason=file.skipped) for path, file in files if file.skipped
        ],
        indexed_as_text=[path for path, file in files if file.crashed],
        cache_path=workspace.cache.root,
        cache_bytes=workspace.cache.size(),
        hooks=inspect_hooks(workspace),
        agent_hooks=inspect_agent_hooks(workspace.repository),
        last_error=last_failure(workspace.repository, SYNC),
    )


def doctor(workspace: Workspace) -> DoctorReport:
    from gitmem.setup.checks import check_agents

    checks = list(_check_hooks(inspect_hooks(workspace)))
    checks.append(_check("cache", lambda: _examine_cache(workspace)))
    checks.append(_check("parser", _examine_parser))
    checks += _check_unread_files(workspace)
    for problem in workspace.settings.problems:
        checks.append(Check(name="settings", ok=False, detail=problem))
    checks += _check_memories(workspace)
    checks += _check_vanished(workspace)
    for name, ok, detail in (*check_vectors(workspace), *check_agents(workspace)):
        checks.append(Check(name=name, ok=ok, detail=detail))
    checks += _check_discussions(workspace)
    checks.append(_check_background(workspace))
    checks.append(_check("log", lambda: _examine_log(workspace)))
    checks.append(_check_agent_failures(workspace))
    is_sound = all(check["ok"] or check.get("optional") for check in checks)
    return DoctorReport(ok=is_sound, checks=checks)


def first_warning(workspace: Workspace) -> str | None:
    """Return why a query had to catch up with HEAD, if something is amiss and that is news."""
    if last_failure(workspace.repository, SYNC):
        warning = "the last background sync failed; `gitmem doctor` says why"
    elif any(hook["state"] in ("absent", "dead") for hook in inspect_hooks(workspace)):
        warning = "no git hook had refreshed the index, so this query did; `gitmem init` adds them"
    else:
        return None
    if _WARNED.get(workspace.facts, warning):
        return None
    _WARNED.put(workspace.facts, warning, value=True)
    return warning


def _check_hooks(hooks: list[HookReport]) -> Iterator[Check]:
    """Yield one check for each set of git events that are in the same state."""
    if all(hook["state"] == "absent" for hook in hooks):
        detail = "not installed, so each query catches up by itself; `gitmem init` installs them"
        yield Check(name="hooks", ok=False, detail=detail, optional=True)
        return
    events_by_state: dict[tuple[str, str], list[str]] = {}
    for hook in hooks:
        detail = hook["detail"]
        if hook["state"] == "active":
            detail = ""  # it names the event's own file
        events_by_state.setdefault((hook["state"], detail), []).append(hook["event"])
    for (hook_state, detail), events in events_by_state.items():
        summary = f"{', '.join(events)}: {hook_state}"
        if detail:
            summary += f"; {detail}"
        yield Check(name="hooks", ok=hook_state in ("active", "manual"), detail=summary)


def _check_discussions(workspace: Workspace) -> Iterator[Check]:
    """Judge what has been fetched, if anything has. The forge is not asked."""
    try:
        stored = stored_discussions(workspace)
    except (CacheDamaged, OSError):  # the cache's own check tells of these
        return
    project = stored["project"]
    if not project:
        return
    followed = find_forge(workspace.repository).url
    if followed and followed != project:
        detail = f"they are those of {project}; `gitmem forge sync` fetches those of {followed}"
        yield Check(name="discussions", ok=False, detail=detail)
    elif stored["complete"]:
        yield Check(name="discussions", ok=True, detail=f"all of them, as of {stored['synced']}")
    else:
        detail = "only some are fetched; `gitmem forge sync` goes on"
        yield Check(name="discussions", ok=False, detail=detail, optional=True)


def _check_background(workspace: Workspace) -> Check:
    if failure := last_failure(workspace.repository, SYNC):
        detail = f"the last sync failed at {failure}; run `gitmem index`"
        return Check(name="background", ok=False, detail=detail)
    return Check(name="background", ok=True, detail="no error")


def _check_agent_failures(workspace: Workspace) -> Check:
    if failure := last_failure(workspace.repository, AGENTS):
        return Check(name="agent hooks", ok=False, detail=f"an agent's hook failed at {failure}")
    return Check(name="agent hooks", ok=True, detail="no hook has failed")


def _graph_status(workspace: Workspace, snapshot: Snapshot) -> GraphStatus:
    if os.path.exists(workspace.cache.graph):
        with open_graph(workspace.cache) as store:
            if store.note():
                is_current = graph.is_current(workspace, store, snapshot)
                return GraphStatus(
                    state="current" if is_current else "behind",
                    resolved=store.count_resolved(),
                    unread=graph.unread_files(store),
                )
    return GraphStatus(state="absent", resolved=0, unread=[])


def _check_unread_files(workspace: Workspace) -> Iterator[Check]:
    cache = workspace.cache
    unread: list[str] = []
    failed: list[str] = []
    with contextlib.suppress(CacheDamaged, OSError):  # the cache's own check tells of these
        files = state.load_files(Keywords(cache.keywords))
        failed += [path for path, file in files.items() if file.failed]
        if os.path.exists(cache.graph):
            with open_graph(cache) as store:
                unread += graph.unread_files(store)
                failed += graph.failed_files(store)
    if failed:
        cause = f"an error in gitmem, whose traceback is in {cache.log}"
        detail = f"{describe_unread(sorted(set(failed)))} because of {cause}"
        yield Check(name="calls", ok=False, detail=detail)
    if crashed := sorted(set(unread) - set(failed)):
        remedy = "`gitmem index --full` tries again, and .gitmemignore leaves a file out"
        detail = f"{describe_unread(crashed)} because the grammar crashed; {remedy}"
        yield Check(name="calls", ok=False, detail=detail)


def _examine_log(workspace: Workspace) -> str:
    """Describe the log. Its entries are no problem: what needs mending has a check of its own."""
    path = workspace.cache.log
    failures = recent_failures(path, _LOG_DAYS)
    if not failures:
        return f"no failure in {_LOG_DAYS} days; any would be in {path}"
    count = "1 failure" if len(failures) == 1 else f"{len(failures):,} failures"
    return f"{count} in {_LOG_DAYS} days, with tracebacks in {path}; the last:\n{failures[-1]}"


def _memory_counts(workspace: Workspace) -> dict[str, int]:
    """Count the memory files of each scope, whatever they say."""
    counts: dict[str, int] = dict.fromkeys(SCOPES, 0)
    repository = workspace.repository
    for folder, files in list_files(repository, scope_folders(repository)).items():
        scope, _, _ = folder.partition("/")
        counts[scope] += len(files)
    return counts


def _check_memories(workspace: Workspace) -> Iterator[Check]:
    count = sum(_memory_counts(workspace).values())
    if not count:
        return
    from gitmem.memory.query import Query
    from gitmem.memory.store import MemoryStore

    with MemoryStore(workspace, Progress()) as store:
        broken = store.count(Query(has_problems=True))
    detail = "all readable"
    if broken:
        detail = f"{broken:,} of {count:,} cannot be read in full; `gitmem memory check` says why"
    yield Check(name="memories", ok=not broken, detail=detail)


def _check_vanished(workspace: Workspace) -> Iterator[Check]:
    try:
        vanished = vanished_memories(workspace)
    except GitmemError as error:
        yield Check(name="memories", ok=False, detail=str(error))
        return
    if vanished:
        detail = f"{len(vanished):,} vanished before a commit held them; `gitmem status` names them"
        yield Check(name="memories", ok=False, detail=detail)


def _check(name: str, examine: Callable[[], str]) -> Check:
    """Run `examine`, which describes what is sound and raises for what is not."""
    try:
        return Check(name=name, ok=True, detail=examine())
    except CacheDamaged as error:
        return Check(name=name, ok=False, detail=f"damaged ({error}); {_REBUILD}")
    except (OSError, ParseCrash, WorkerError) as error:
        return Check(name=name, ok=False, detail=str(error))


def _examine_cache(workspace: Workspace) -> str:
    cache = workspace.cache
    if not os.path.lexists(cache.root):
        return "not built yet; the first search builds it"
    for path in (cache.root, cache.facts):
        if os.path.exists(path) and not os.access(path, os.W_OK):
            raise OSError(f"{cache.root} is read-only; make it writable or delete it")
    workspace.facts.verify()
    keywords = Keywords(cache.keywords)
    keywords.verify()
    if os.path.exists(cache.graph):
        with open_graph(cache) as store:
            store.verify()
    if state.is_current(state.load_summary(keywords), workspace.present()):
        return "sound and up to date"
    return "sound; the next search brings it up to date"


def _examine_parser() -> str:
    with Parser() as parser:
        parser.outline("python", b"def probe(): pass")
    return "starts and parses"
