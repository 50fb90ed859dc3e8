"""Read the history behind one change, each thing once. It is that of the change's base."""

import contextlib
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from gitmem.git.commits import Commit, read_commits
from gitmem.git.snapshot import MEMORY_FOLDERS, Snapshot
from gitmem.history.overlap import Effect
from gitmem.index.roles import is_secondary
from gitmem.index.sections import is_doc
from gitmem.progress import Progress
from gitmem.review.warnings.edits import FileEdit
from gitmem.review.warnings.past import FilePast
from gitmem.workspace import Workspace

if TYPE_CHECKING:
    from gitmem.history.discussions.finder import RemarkFinder
    from gitmem.history.lineage import Tracer
    from gitmem.history.releases import Releases


class History:
    """Close it after use. What is slow to import is imported only once a warning is likely."""

    def __init__(self, workspace: Workspace, base: Snapshot) -> None:
        self.workspace = workspace
        self.repository = workspace.repository
        self.base = base
        # When to stop reading files' pasts, by the monotonic clock.
        self.until: float | None = None
        # Whether the fetched discussions are read too, which a hook has no time for.
        self.reads_discussions = False
        self._stack = contextlib.ExitStack()
        self._pasts: dict[str, FilePast] = {}
        self._commits: dict[str, Commit] = {}
        self._net_effects: dict[FileEdit, Effect] = {}
        self._effects: dict[tuple[str, str], Effect] = {}

    def close(self) -> None:
        self._stack.close()

    @cached_property
    def tracer(self) -> "Tracer":
        from gitmem.history.lineage import Tracer, ignored_commits

        tracer = Tracer(self.workspace, ignored_commits(self.base), Progress())
        return self._stack.enter_context(contextlib.closing(tracer))

    @cached_property
    def releases(self) -> "Releases":
        from gitmem.history.releases import Releases

        releases = Releases(self.workspace.facts, self.base.repository, self.base.commit)
        return self._stack.enter_context(contextlib.closing(releases))

    @cached_property
    def _remarks(self) -> "RemarkFinder | None":
        from gitmem.forge.store import readable_discussions

        discussions = readable_discussions(self.workspace)
        if discussions is None:
            return None
        from gitmem.forge.finding import find_forge
        from gitmem.history.discussions.finder import RemarkFinder

        return RemarkFinder(discussions, self.repository.objects, find_forge(self.repository))

    def is_explained_in_review(self, commit: Commit, path: str, code: Sequence[str]) -> bool:
        """Tell whether a review on the forge says why a commit wrote one of these lines."""
        if not (self.reads_discussions and self._remarks):
            return False
        return self._remarks.explains_in_review(commit.oid, path, code)

    def past(self, edit: FileEdit) -> FilePast:
        path = edit.old_path or edit.path
        if path not in self._pasts:
            self._pasts[path] = FilePast(self.workspace, self.base.commit, path, self.until)
        return self._pasts[path]

    @property
    def is_cut_short(self) -> bool:
        return any(past.log.is_cut_short for past in self._pasts.values())

    def commits(self, oids: Iterable[str]) -> list[Commit]:
        """Read commits with the names of their files. Memories do not count among those."""
        wanted = list(dict.fromkeys(oids))
        unread = [oid for oid in wanted if oid not in self._commits]
        for commit in read_commits(self.repository, unread, renames=False, blobs=False):
            files = [file for file in commit.files if not file.path.startswith(MEMORY_FOLDERS)]
            self._commits[commit.oid] = commit._replace(files=files)
        return [self._commits[oid] for oid in wanted if oid in self._commits]

    def effect(self, oid: str, path: str, *, is_code: bool, old_path: str = "") -> Effect:
        """Work out what a commit did to a file."""
        if (oid, path) not in self._effects:
            old = self.repository.objects.text(f"{oid}^:{old_path or path}") or b""
            new = self.repository.objects.text(f"{oid}:{path}") or b""
            self._effects[oid, path] = Effect.of(old.decode(), new.decode(), is_code=is_code)
        return self._effects[oid, path]

    def committed(self, edit: FileEdit) -> bytes:
        """Return an edited file as the base has it. The edit may start from a later text."""
        return self.repository.objects.text(f"{self.base.commit}:{edit.old_path}") or b""

    def net_effect(self, edit: FileEdit) -> Effect:
        """Return an edit's effect, less what only completes a move that an earlier edit began."""
        if edit not in self._net_effects:
            effect = edit.effect
            committed = self.committed(edit).decode() if edit.old_path else ""
            if committed and committed != edit.old_text:
                total = Effect.of(committed, edit.new_text, is_code=bool(edit.language))
                effect = Effect(effect.gained & total.gained, effect.lost & total.lost)
            self._net_effects[edit] = effect
        return self._net_effects[edit]

    def quote(self, commit: Commit, code: Sequence[str]) -> str:
        """Quote what a message says about some lines. It is redacted before it is cut."""
        from gitmem.history.quotes import reason_in
        from gitmem.history.topic import Breadth, Topic

        clean = commit._replace(message=self.workspace.redacted(commit.message))
        topic = Topic("\n".join(code))
        return reason_in(clean.body, clean.subject, topic, Breadth.of(commit.files))


def breadth_of(commit: Commit) -> int:
    """Count the product's own files that a commit changed."""
    return sum(not (is_secondary(file.path) or is_doc(file.path)) for file in commit.files)
