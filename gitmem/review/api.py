"""`why --diff`, from top to bottom: find the two sides, compare them, and ask each source."""

from gitmem.errors import GitmemError
from gitmem.git.comparison import Staged, merge_base, sides
from gitmem.git.repository import FETCH_HISTORY, Repository
from gitmem.git.snapshot import Snapshot
from gitmem.graph.opening import graph_at_hand
from gitmem.graph.unread import describe_unread
from gitmem.graph.uses import UseFinder
from gitmem.index.narrowing import narrow_searches
from gitmem.memory.files.scopes import are_recalled
from gitmem.progress import Progress
from gitmem.review.affected import find_affected
from gitmem.review.diff import Diff, Edit
from gitmem.review.effort import QUICK, THOROUGH, Effort
from gitmem.review.missing_files import find_missing_files
from gitmem.review.reasons import add_commits, open_finder
from gitmem.review.report import DiffReport, LeftOut, Touched
from gitmem.runner import Runner
from gitmem.workspace import Workspace

_SHALLOW = f"this clone is shallow, so older reasons and reverts are missed; {FETCH_HISTORY}"
_PARTIAL = "this clone lacks some old files, so their reasons are missed; clone with no --filter"
_DIVERGED = (
    "the first side has commits that the second lacks, and they count as undone; "
    "use A...B to see only what B adds"
)


def review(runner: Runner, revisions: str | None, *, staged: bool, thorough: bool) -> DiffReport:
    """Review a range, what is staged, or else the uncommitted changes."""
    if staged and revisions:
        raise GitmemError("give a range or ask for what is staged, not both")
    effort = THOROUGH if thorough else QUICK
    report = runner.run(
        lambda workspace: _review(workspace, revisions, staged, effort, runner.progress),
        needs_cache=False,
    )
    for warning in report["warnings"]:
        runner.progress.say(warning)
    return report


def _review(
    workspace: Workspace, revisions: str | None, staged: bool, effort: Effort, progress: Progress
) -> DiffReport:
    repository = workspace.repository
    before, after, head = _sides(repository, revisions, staged)
    base = repository.find_commit(before.commit)
    diff = Diff(workspace, before, after, effort.files)
    report = DiffReport(
        base=base,
        head=head,
        staged=staged,
        files=diff.count,
        symbols=[_describe_edit(edit) for edit in diff.edits],
        reversals=[],
        overwritten=[],
        decisions=[],
        memories=[],
        broken=[],
        still_named_in=[],
        callers=[],
        named_in=[],
        tests=[],
        missing=[],
        left_out=LeftOut(files=diff.left_out, histories=0, callers=0),
        warnings=[],
    )
    if diff.lacks_blobs:
        report["warnings"].append(_PARTIAL)
    if not (base and diff.count):
        return report
    if repository.shallow_commits():
        report["warnings"].append(_SHALLOW)
    if base != after.commit and merge_base(repository, base, after.commit) not in ("", base):
        report["warnings"].append(_DIVERGED)
    _add_warnings(report, workspace, diff, effort, progress)
    if diff.files:
        report["missing"] = find_missing_files(workspace, diff)
        _add_callers(report, workspace, diff, effort)
    if diff.unparsed:
        names = ", ".join(sorted(diff.unparsed))
        report["warnings"].append(f"parsing {names} failed, so changes there may be missed")
    return report


def _sides(
    repository: Repository, revisions: str | None, staged: bool
) -> tuple[Snapshot, Snapshot, str | None]:
    """Return the snapshots before and after, and the commit of the second if it is one."""
    tip = repository.find_commit("HEAD") or repository.empty_tree()
    present = Staged(repository, tip) if staged else Snapshot(repository, tip, live=True)
    if not revisions:
        if not repository.has_worktree:
            raise GitmemError(
                "a bare repository has no uncommitted changes; give a range such as A..B"
            )
        return Snapshot(repository, tip), present, None
    before, after = sides(present, revisions)
    if after is present:
        return before, after, None
    return before, after, after.commit


def _add_warnings(
    report: DiffReport, workspace: Workspace, diff: Diff, effort: Effort, progress: Progress
) -> None:
    with open_finder(workspace, diff) as finder:
        add_commits(report, diff, finder, effort.histories, progress)
        if are_recalled(workspace):
            from gitmem.review.memories import add_memories

            add_memories(report, diff, finder, progress)
    report["left_out"]["histories"] = finder.left_out
    if finder.lacks_objects and _PARTIAL not in report["warnings"]:
        report["warnings"].append(_PARTIAL)


def _add_callers(report: DiffReport, workspace: Workspace, diff: Diff, effort: Effort) -> None:
    narrow_searches(workspace, diff.after)
    with graph_at_hand(workspace, diff.after, effort.graph_limits, Progress()) as graph:
        finder = UseFinder(graph)
        affected = find_affected(diff, finder, effort.symbols)
    if finder.unread:
        report["warnings"].append(f"{describe_unread(sorted(finder.unread))}, so they are left out")
    report["broken"] = affected.broken
    report["callers"] = affected.callers
    report["still_named_in"] = affected.named.lost
    report["named_in"] = affected.named.changed
    report["tests"] = affected.tests
    report["left_out"]["callers"] = affected.left_out


def _describe_edit(edit: Edit) -> Touched:
    file, version = edit.latest
    touched = Touched(
        symbol=version.symbol.qualified,
        path=file.path,
        line=version.symbol.start_line,
        changes=list(edit.changes),
        old_symbol=None,
        old_path=None,
    )
    if edit.old:
        if edit.old.version.symbol.qualified != version.symbol.qualified:
            touched["old_symbol"] = edit.old.version.symbol.qualified
        if edit.old.file.old.path != file.path:
            touched["old_path"] = edit.old.file.old.path
    return touched
