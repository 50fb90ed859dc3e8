"""Find which of a file's symbols a revert has changed, without tracing every one of them."""

from callgraph.document import Reader
from callgraph.languages import language_of
from callgraph.parser import ParseCrash
from gitmem.git.commits import read_commits
from gitmem.git.snapshot import Snapshot
from gitmem.history.changes import LINEAGE_VERSION, Change
from gitmem.history.file_lineage import trace_file
from gitmem.history.messages import classify
from gitmem.log import log_failure
from gitmem.store.memo import Memo
from gitmem.workspace import Workspace

_NAMES = Memo[list[str]]("reverted symbols")
_MAX_REVERTS = 30
# A revert of more of a file's symbols than this says little about any one of them.
_MAX_SYMBOLS = 6


def reverted_symbols(workspace: Workspace, snapshot: Snapshot, path: str) -> list[str]:
    """Name the symbols that the file's reverts changed, by the names of that time, latest first.

    These are only worth asking `why` about, which tells whether something was given up there.
    """
    names = _NAMES.get(workspace.facts, LINEAGE_VERSION, snapshot.commit, path)
    if names is not None:
        return names
    repository = workspace.repository
    lineage = trace_file(repository, snapshot.commit, path, ())
    changes = {change.commit: change for change in lineage.changes}
    commits = read_commits(repository, list(changes), renames=False, blobs=False)
    reverts = [commit.oid for commit in commits if _may_be_revert(commit.message)]
    is_whole = not lineage.gaps
    names = []
    for oid in reverts[:_MAX_REVERTS]:
        try:
            changed = _changed_symbols(workspace, changes[oid])
        except ParseCrash as crash:
            log_failure(f"reading a version of {path} failed", crash)
            is_whole = False
            continue
        if len(changed) <= _MAX_SYMBOLS:
            names += [name for name in changed if name not in names]
    names = workspace.redacted(names)  # a test's title may hold anything
    if is_whole:
        _NAMES.put(workspace.facts, LINEAGE_VERSION, snapshot.commit, path, value=names)
    return names


def _may_be_revert(message: str) -> bool:
    kind = classify(message)
    return kind.is_revert or bool(kind.reverted_commits or kind.reverted_pulls)


def _changed_symbols(workspace: Workspace, change: Change) -> list[str]:
    """List the innermost symbols that a commit kept in a file, and whose text it changed."""
    before = _symbol_texts(workspace, f"{change.commit}^", change.old_path or change.path)
    after = _symbol_texts(workspace, change.commit, change.path)
    changed = [name for name, text in after.items() if before.get(name, text) != text]
    differing = [name for name in {*before, *after} if before.get(name) != after.get(name)]
    return [name for name in changed if not any(each.startswith(f"{name}.") for each in differing)]


def _symbol_texts(workspace: Workspace, revision: str, path: str) -> dict[str, bytes]:
    source = workspace.repository.objects.text(f"{revision}:{path}") or b""
    language = language_of(path, source)
    if not (source and language):
        return {}
    document = Reader(workspace.parsers).read(language, source)
    return {version.symbol.qualified: version.text for version in document.versions()}
