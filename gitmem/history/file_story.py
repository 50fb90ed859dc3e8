"""The story of a whole file, or of lines that belong to no symbol."""

from collections import Counter
from collections.abc import Collection, Mapping

from callgraph.text import split_lines
from gitmem.git.commits import Commit, changed_files, list_commits, read_commits
from gitmem.git.log import blame, line_log
from gitmem.git.process import GitFailed
from gitmem.git.repository import Repository
from gitmem.git.snapshot import Snapshot
from gitmem.history.alignment import Alignment, has_tokens
from gitmem.history.changes import MISSING_GAP, SHALLOW_GAP, UNCOMMITTED, Change, Credits, Lineage
from gitmem.history.report import Author, Companion, SymbolReport
from gitmem.history.story import Story
from gitmem.history.target import Place
from gitmem.index.sections import is_doc

_PARAGRAPH_REACH = 10
# A commit that touches more files than this says nothing about which belong together.
_MAX_COMPANION_FILES = 25
_LISTED = 5


def living(snapshot: Snapshot, place: Place, ignored: Collection[str]) -> Story:
    path, repository = place.file.path, snapshot.repository
    lines = split_lines(place.file.source.decode())
    old_path = _committed_path(snapshot, path)
    lineage = (
        _lineage(repository, snapshot.commit, old_path, ignored)
        if old_path
        else Lineage([], [], [])
    )
    committed = (
        repository.objects.text(snapshot.committed[old_path].blob) if old_path and lines else b""
    )
    numbers = _committed_numbers(place.file.source, committed or b"")
    owners = blame(repository, snapshot.commit, old_path, ignored) if old_path and committed else {}
    first, last = _region(path, lines, place.line) if place.line else (1, len(lines))
    listed = {change.commit for change in lineage.changes}

    def credit(line: int) -> Credits:
        owner = (owners or {}).get(numbers[line]) if line in numbers else UNCOMMITTED
        known = owner == UNCOMMITTED or owner in listed
        return [(owner or UNCOMMITTED, 1.0)] if known and has_tokens(lines[line - 1]) else []

    lineage = lineage._replace(credits=[credit(line) for line in range(first, last + 1)])
    if owners is None:
        lineage = lineage._replace(gaps=sorted({*lineage.gaps, MISSING_GAP}))
    if place.line:
        span = [numbers[line] for line in range(first, last + 1) if line in numbers]
        touched = (
            line_log(repository, snapshot.commit, old_path, min(span), max(span)) if span else []
        )
        lineage = _narrowed(lineage, touched or [])
    name = f"{path}:{first}{f'-{last}' * (last > first)}" if place.line else path
    subject = _subject(name, path, first, last, "lines" if place.line else "file")
    uncommitted = path in snapshot.edits
    return Story(subject, lines[first - 1 : last], first, lineage, None, place.line, uncommitted)


def deleted(snapshot: Snapshot, path: str, ignored: Collection[str]) -> Story | None:
    repository = snapshot.repository
    if path in snapshot.committed:
        commit, parent, changes = UNCOMMITTED, snapshot.commit, snapshot.uncommitted_changes()
    else:
        if path.startswith("../"):
            return None
        commit = next(iter(list_commits(repository, "-1", snapshot.commit, paths=[path])), "")
        parents = repository.objects.commit(commit).parents if commit else []
        holders = (
            p
            for p in parents
            if (f := repository.objects.describe(f"{p}:{path}")) and f.kind == "blob"
        )
        if not (parent := next(holders, "")):
            return None
        changes = changed_files(repository, parent, commit, renames=True) or []
    length = len(split_lines((repository.objects.text(f"{parent}:{path}") or b"").decode()))
    return Story(
        _subject(path, path, 1, length, "file"),
        [],
        1,
        _lineage(repository, parent, path, ignored),
        uncommitted=commit == UNCOMMITTED,
        deletion=Change(commit, path, path, ["body"], detail="deleted"),
        successor=next((c.path for c in changes if c.old_path == path and c.status == "R"), None),
    )


def _subject(name: str, path: str, first: int, last: int, kind: str) -> SymbolReport:
    return SymbolReport(
        name=name,
        path=path,
        start_line=first,
        end_line=max(last, 1),
        kind=kind,
        signature="",
        doc="",
    )


def _committed_path(snapshot: Snapshot, path: str) -> str:
    """Its path at the commit, which an uncommitted `git mv` has changed. Empty for a new file."""
    if path in snapshot.committed:
        return path
    gone = (
        old for old, entry in snapshot.edits.items() if entry is None and old in snapshot.committed
    )
    return next((old for old in gone if snapshot.committed[old] == snapshot.files[path]), "")


def _committed_numbers(source: bytes, committed: bytes) -> dict[int, int]:
    """For each line that is not an uncommitted edit, its number in the committed file."""
    count = len(split_lines(source.decode()))
    if source == committed:
        return {line: line for line in range(1, count + 1)}
    alignment = Alignment(source, committed)
    sources = (alignment.sources(index) for index in range(count))
    return {
        line: found[0][0] + 1 for line, found in enumerate(sources, 1) if found and found[0][1] == 1
    }


def _region(path: str, lines: list[str], line: int) -> tuple[int, int]:
    """In prose a line's paragraph; in code, where each import or setting stands alone, itself."""
    if not is_doc(path):
        return line, line
    first = last = line
    while first > 1 and lines[first - 2].strip() and line - first < _PARAGRAPH_REACH:
        first -= 1
    while last < len(lines) and lines[last].strip() and last - line < _PARAGRAPH_REACH:
        last += 1
    return first, last


def _narrowed(lineage: Lineage, touched: list[str]) -> Lineage:
    wanted = {*touched, *(commit for line in lineage.credits for commit, _ in line)}
    changes = [change for change in lineage.changes if change.commit in wanted]
    if changes and not lineage.gaps:
        changes[-1] = changes[-1]._replace(changes=["introduced"], old_path="")
    return lineage._replace(changes=changes)


def _lineage(repository: Repository, start: str, path: str, ignored: Collection[str]) -> Lineage:
    changes: dict[str, Change] = {}
    gaps = set()
    shallow = repository.shallow_commits()
    lives = [(start, path)]
    for tip, name in lives:
        try:
            oids = list_commits(repository, "--no-merges", "--date-order", tip, paths=[name])
        except GitFailed:
            oids = []
            gaps.add(MISSING_GAP)
        for commit in read_commits(repository, oids, renames=False):
            if commit.oid in shallow and repository.objects.commit(commit.oid).parents:
                gaps.add(SHALLOW_GAP)
            elif commit.oid not in changes:
                change = changes[commit.oid] = _change(repository, commit, name, ignored)
                if "moved" in change.changes:
                    lives.append((commit.parents[0], change.old_path))
                    break  # before this, the path was some other file's
    return Lineage(list(changes.values()), [], sorted(gaps))


def _change(repository: Repository, commit: Commit, path: str, ignored: Collection[str]) -> Change:
    own = next((change for change in commit.files if change.path == path), None)
    if own and own.status == "A":
        parent = commit.parents[0] if commit.parents else ""
        may_be_renamed = any(change.status == "D" for change in commit.files)
        renamed = (
            changed_files(repository, parent, commit.oid, renames=True) if may_be_renamed else []
        )
        for change in renamed or ():
            if change.path == path and change.status == "R":
                kinds = ["moved"] + ["body"] * (change.old_blob != change.new_blob)
                return Change(commit.oid, path, path, kinds, change.old_path, detail="file")
        return Change(commit.oid, path, path, ["introduced"])
    if commit.oid in ignored:
        return Change(commit.oid, path, path, ["format"], detail="ignored")
    return Change(commit.oid, path, path, ["body"])


def main_authors(story: Story, commits: Mapping[str, Commit]) -> list[Author]:
    changes = (change for change in story.lineage.changes if not change.cosmetic)
    made = Counter(commits[change.commit].author for change in changes if change.commit in commits)
    owners = (commit for line in story.lineage.credits for commit, _ in line)
    lines = Counter(commits[commit].author for commit in owners if commit in commits)
    names = sorted(made, key=lambda name: (-lines[name], -made[name], name))
    return [Author(name=name, commits=made[name], lines=lines[name]) for name in names[:_LISTED]]


def companions(snapshot: Snapshot, story: Story, commits: Mapping[str, Commit]) -> list[Companion]:
    """The files that most often changed in the same commit, by their present paths."""
    own = {change.path for change in story.lineage.changes}
    namesakes: dict[str, list[str]] = {}
    for path in snapshot.files:
        namesakes.setdefault(path.rpartition("/")[2], []).append(path)
    counts: Counter[str] = Counter()
    for commit in commits.values():
        for change in commit.files if len(commit.files) <= _MAX_COMPANION_FILES else ():
            today = namesakes.get(change.path.rpartition("/")[2], [])
            if change.path not in own and (change.path in today or len(today) == 1):
                counts[change.path if change.path in today else today[0]] += 1
    ranked = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
    return [Companion(path=path, commits=count) for path, count in ranked[:_LISTED] if count > 1]
