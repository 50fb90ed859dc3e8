"""The answers about one file of an editor's. They count its unsaved text as uncommitted edits."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import NamedTuple, TypeVar

from gitmem.api import Gitmem
from gitmem.api.editor.addresses import Addresses
from gitmem.api.why import history_and_memories
from gitmem.git.repository import Repository
from gitmem.git.snapshot import Snapshot
from gitmem.history.answer_cache import cached_answer, cached_blame
from gitmem.history.finder import Finder
from gitmem.history.report import BlameReport, HistoryReport, WhyReport, why_report
from gitmem.history.reverted_symbols import reverted_symbols
from gitmem.history.target import Place, target_of
from gitmem.index.outlines import Outlined
from gitmem.memory.anchors.in_file import notes_in_file
from gitmem.memory.describing import Describer
from gitmem.memory.files.scopes import are_recalled
from gitmem.memory.reports import MemoryReport, PlacedMemory
from gitmem.memory.store import MemoryStore
from gitmem.progress import Progress
from gitmem.review.one_file import warnings_in_file
from gitmem.review.report import FileWarnings
from gitmem.workspace import Workspace

_Answer = TypeVar("_Answer")
# Each takes a `why`, once.
_MAX_REVERTED_SYMBOLS = 8


class Problems(NamedTuple):
    warnings: FileWarnings
    notes: list[PlacedMemory]


class Marks(NamedTuple):
    notes: list[PlacedMemory]
    # The history of each symbol that a revert has changed, with the line on which it starts now.
    reverted: list[tuple[int, HistoryReport]]


class Overview(NamedTuple):
    blame: BlameReport
    notes: list[PlacedMemory]


class _View(NamedTuple):
    """The file as one request sees it."""

    workspace: Workspace
    snapshot: Snapshot
    file: Outlined


class OpenFile:
    """Each answer is None for a file that gitmem does not read, and before the first commit."""

    def __init__(self, root: str, path: str, texts: Mapping[str, str], progress: Progress) -> None:
        """`texts` are those of all the worktree's open files, by path."""
        self._repository = Repository(root)
        self._repository.buffers = {
            name: text.encode(errors="replace") for name, text in texts.items()
        }
        self._progress = progress
        # Only for memories, which get anchored to the unsaved text. No index may be built from it.
        self.gitmem = Gitmem._of(self._repository, progress)
        self.root = root
        self.path = path

    def why(self, line: int) -> WhyReport | None:
        """Answer as `why PATH:LINE` does, but with no callers."""

        def answer(view: _View) -> WhyReport:
            history, memories, left_out = history_and_memories(
                view.workspace, view.snapshot, f":/{self.path}:{line}", False, self._progress
            )
            return why_report(
                history.report, called_by=[], memories=memories, more_memories=left_out
            )

        return self._ask(answer)

    def overview(self) -> Overview | None:
        """Tell the gist of every line at once."""

        def answer(view: _View) -> Overview:
            blame = cached_blame(
                view.workspace, view.snapshot, f":/{self.path}", (), self._progress
            )
            return Overview(blame, self._notes(view))

        return self._ask(answer)

    def problems(self) -> Problems | None:
        """Find what the file's edits overwrite, and the notes that may have gone stale."""

        def answer(view: _View) -> Problems:
            warnings = warnings_in_file(view.workspace, view.snapshot, self.path, self._progress)
            return Problems(view.workspace.redacted(warnings), self._notes(view))

        return self._ask(answer)

    def marks(self) -> Marks | None:
        return self._ask(lambda view: Marks(self._notes(view), self._reverted(view)))

    def addresses(self, commits: Collection[str], memories: Iterable[MemoryReport]) -> Addresses:
        return Addresses(self._repository, commits, memories)

    def _ask(self, answer: Callable[[_View], _Answer]) -> _Answer | None:
        """Each part of the answer must come redacted, as cached ones already are."""

        def run(workspace: Workspace) -> _Answer | None:
            snapshot = workspace.last_seen()
            if snapshot.is_unborn or self.path not in snapshot.files:
                return None
            file = Finder(snapshot, workspace.facts, workspace.parsers).file(self.path)
            if file.skipped:
                return None
            return answer(_View(workspace, snapshot, file))

        return self.gitmem._queries.run(run, needs_cache=False, is_redacted=True, reads_edits=True)

    def _notes(self, view: _View) -> list[PlacedMemory]:
        if not are_recalled(view.workspace):
            return []
        with (
            MemoryStore(view.workspace, self._progress) as store,
            Describer(store, view.snapshot) as describer,
        ):
            return view.workspace.redacted(notes_in_file(store, describer, view.file))

    def _reverted(self, view: _View) -> list[tuple[int, HistoryReport]]:
        """Ask about the symbols as they are committed, so that typing outdates no answer."""
        workspace = view.workspace
        if self.path not in view.snapshot.committed or not view.file.language:
            return []
        head = Snapshot(workspace.repository, view.snapshot.commit)
        head.committed = view.snapshot.committed
        committed = Finder(head, workspace.facts, workspace.parsers).file(self.path)
        numbers = {symbol.qualified: at for at, symbol in enumerate(committed.facts.symbols)}
        lines = {symbol.qualified: symbol.start_line for symbol in view.file.facts.symbols}
        names = reverted_symbols(workspace, head, self.path)
        names = [name for name in names if name in numbers and name in lines]
        reverted = []
        for name in names[:_MAX_REVERTED_SYMBOLS]:
            target = f":/{target_of(Place(committed, numbers[name]))}"
            answer = cached_answer(workspace, head, target, self._progress, everything=False)
            reverted.append((lines[name], answer.report))
        return reverted
