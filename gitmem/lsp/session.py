"""Keep what is known of the open documents in step with their texts and their worktrees."""

import asyncio
from typing import Any

from gitmem.api import GitmemError
from gitmem.api.editor.worktree import Worktree, locate
from gitmem.lsp.documents import Document, Known, Text, filename_of
from gitmem.lsp.editor import Editor
from gitmem.lsp.lanes import Lane
from gitmem.lsp.messages import Call
from gitmem.lsp.tasks import LatestTasks

# An edit is checked once no key has come for so long.
_PAUSE_SECONDS = 0.3
# An editor may save every second, and a rebase commits faster still. Gists wait for a rest.
_REST_SECONDS = 2.0
# How long cancelled work may hold up the next. A history that is read for the first time takes
# seconds, and would never be finished if every key began it anew.
_HOVER_PATIENCE = 1.0
_BACKGROUND_PATIENCE = 10.0
# This much of a text shows a worker that it is too large to read.
_MAX_CHARACTERS = 2_000_000


class Session:
    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._documents: dict[str, Document] = {}
        # The state of each worktree that has an open document, by its root.
        self._states: dict[str, object] = {}
        self._last_used: Document | None = None
        self._tasks = LatestTasks()
        # Each kind of work has a lane of its own, so that none waits for a slower kind.
        self._hover_lane = Lane(_HOVER_PATIENCE)
        self._diagnostics_lane = Lane(_BACKGROUND_PATIENCE)
        self._whole_file_lane = Lane(_BACKGROUND_PATIENCE, gives_way=True)
        self._lens_turn = asyncio.Lock()

    def open(self, uri: str, text: Text) -> None:
        document = self._documents[uri] = Document(uri, text)
        self._tasks.start(("locate", uri), lambda: self._locate(document))

    def change(self, uri: str, text: Text) -> None:
        if document := self._documents.get(uri):
            document.text = text
            document.known = Known()
            self._last_used = document
            self._tasks.cancel("story")
            self._check_soon(document)
            self._check_warned_neighbours(document)

    def save(self, uri: str) -> None:
        document = self._documents.get(uri)
        if document and document.root:
            self._last_used = document
            self._start_over(document.root)
        elif document:  # it may have been new, or its folder may have become a repository
            self._tasks.start(("locate", uri), lambda: self._locate(document))

    def close(self, uri: str) -> None:
        document = self._documents.pop(uri, None)
        if document is None:
            return
        self._tasks.cancel(("locate", uri))
        self._tasks.cancel(("check", uri))
        document.is_located.set()
        if document.has_diagnostics:
            self._editor.publish(document, [])
        if document is self._last_used:
            self._last_used = None
            self._tasks.cancel("gists")
        self._check_warned_neighbours(document)

    def end(self) -> None:
        self._tasks.cancel_all()
        self._documents.clear()
        for lane in (self._hover_lane, self._diagnostics_lane, self._whole_file_lane):
            lane.end_worker()

    async def document(self, uri: str) -> Document | None:
        """Return an open document, if it is in a repository."""
        document = self._documents.get(uri)
        if document is None:
            return None
        await document.is_located.wait()
        return document if document.location else None

    def call(self, document: Document, function: str, *arguments: object) -> Call:
        """Make a call about a document as it stands now."""
        assert document.location is not None
        texts = {}
        # Through a link, a file may be open twice. Then this document's text counts.
        for each in [*self._in_worktree(document.root), document]:
            assert each.location is not None
            texts[each.location.path] = each.text.content[:_MAX_CHARACTERS]
        worktree, path = document.location
        return Call(function, list(arguments), worktree.root, path, texts)

    async def hover(self, document: Document, line: int) -> str:
        """Return a line's story. If only its gist is at hand, return that and look up the story."""
        known = self._known_now(document)
        if line in known.stories:
            return known.stories[line]
        if gist := known.gists.get(line):
            self._tasks.start("story", lambda: self._look_up_story(document, line), (known, line))
            return gist
        self._tasks.cancel("story")
        self._prepare_gists(document)
        text = document.text
        await self._look_up_story(document, line)
        if text is not document.text:  # other code may stand on that line now
            return ""
        return known.stories.get(line, "")

    async def lenses(self, document: Document) -> list[Any]:
        """Neovim asks after every edit and cancels nothing, so those that wait share one answer."""
        async with self._lens_turn:
            known = self._known_now(document)
            if known.lenses is None:
                known.lenses = await self._ask(self._whole_file_lane, self.call(document, "lenses"))
            return known.lenses or []

    async def look_for_changes(self) -> None:
        """Notice the commits, memories and settings that have come from outside the editor."""
        locations = [each.location for each in self._documents.values() if each.location]
        for worktree in {worktree.root: worktree for worktree, _ in locations}.values():
            self._notice(worktree, await asyncio.to_thread(worktree.state))

    def _known_now(self, document: Document) -> Known:
        """Return what is known of a document, but nothing that a commit has just outdated."""
        assert document.location is not None
        worktree = document.location.worktree
        self._notice(worktree, worktree.state())
        # A long sync would keep the workers busy, so this starts none until an answer is wanted.
        discussions = worktree.discussions_state()
        if document.discussions_state != discussions:
            document.discussions_state = discussions
            document.known = Known()
        return document.known

    def _notice(self, worktree: Worktree, state: object) -> None:
        if self._states.setdefault(worktree.root, state) != state:
            self._states[worktree.root] = state
            self._start_over(worktree.root)

    def _start_over(self, root: str) -> None:
        for document in self._in_worktree(root):
            document.known = Known()
            self._check_soon(document)
        if self._last_used and self._last_used.root == root:
            self._prepare_gists(self._last_used, _REST_SECONDS)
        self._editor.refresh_lenses()

    def _in_worktree(self, root: str | None) -> list[Document]:
        return [each for each in self._documents.values() if root and each.root == root]

    async def _locate(self, document: Document) -> None:
        try:
            filename = filename_of(document.uri)
            if filename and (location := await asyncio.to_thread(locate, filename)):
                self._notice(location.worktree, location.worktree.state())
                document.location = location
                document.discussions_state = location.worktree.discussions_state()
                self._check_soon(document, pause=0)
                self._prepare_gists(document)
        except GitmemError as error:
            self._editor.warn_once(str(error))
        finally:
            document.is_located.set()

    def _check_soon(self, document: Document, pause: float = _PAUSE_SECONDS) -> None:
        async def check() -> None:
            await asyncio.sleep(pause)
            findings = await self._ask(self._diagnostics_lane, self.call(document, "findings"))
            # After a failure, the earlier ones may be about a text that is gone.
            self._editor.publish(document, findings or [])

        if document.location:
            self._tasks.start(("check", document.uri), check)

    def _check_warned_neighbours(self, document: Document) -> None:
        """What was cut from another file may just have been pasted into this one."""
        for other in self._in_worktree(document.root):
            if other.has_diagnostics and other is not document:
                self._check_soon(other)

    def _prepare_gists(self, document: Document, delay: float = 0) -> None:
        """Only the document that was used last gets them: an editor may open dozens at once."""
        known = document.known

        async def prepare() -> None:
            if delay:
                await asyncio.sleep(delay)
            if known is not document.known:
                return
            call = self.call(document, "gists", self._editor.reads_markdown)
            for lines, text in await self._ask(self._whole_file_lane, call) or []:
                known.gists.update(dict.fromkeys(lines, text))
            known.has_gists = True

        self._last_used = document
        if not known.has_gists:
            self._tasks.start("gists", prepare, known)

    async def _look_up_story(self, document: Document, line: int) -> None:
        known = document.known
        call = self.call(document, "hover", line, self._editor.reads_markdown)
        story = await self._ask(self._hover_lane, call)
        if story is not None:
            known.stories[line] = story

    async def _ask(self, lane: Lane, call: Call) -> Any:
        """Return a call's answer, or None if it failed."""
        reply = await lane.ask(call)
        for note in reply.notes:
            self._editor.log_once(note)
        if reply.error:
            self._editor.warn_once(reply.error)
        return reply.value
