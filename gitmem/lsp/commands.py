"""The code actions, and the commands that they and the code lenses run."""

import asyncio
from pathlib import Path

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from gitmem.lsp.drafts import Draft
from gitmem.lsp.editor import SOURCE, Editor
from gitmem.lsp.lanes import Lane
from gitmem.lsp.messages import Call, Reply
from gitmem.lsp.session import Session

REMEMBER = "gitmem.remember"
CONFIRM = "gitmem.confirm"
VIEW = "gitmem.view"


def code_actions(request: types.CodeActionParams) -> list[types.Command | types.CodeAction]:
    uri = request.text_document.uri
    actions: list[types.Command | types.CodeAction] = []
    for diagnostic in request.context.diagnostics:
        if diagnostic.source == SOURCE and diagnostic.data == {"stale": True}:
            title = f"gitmem: confirm that {diagnostic.code} still holds"
            command = types.Command(title, CONFIRM, arguments=[uri, diagnostic.code])
            kind = types.CodeActionKind.QuickFix
            actions.append(types.CodeAction(title, kind, [diagnostic], command=command))

    start, end = request.range.start, request.range.end
    # An editor asks wherever the cursor rests, and would light a bulb on every line.
    is_idle = start == end and request.context.trigger_kind == types.CodeActionTriggerKind.Automatic
    if is_idle or request.context.only:
        return actions
    first, last = start.line + 1, end.line + 1
    if end.character == 0 and last > first:  # a selection of whole lines ends on the next
        last -= 1
    return [
        *actions,
        types.Command(
            "gitmem: remember a note on this code", REMEMBER, arguments=[uri, first, last]
        ),
        types.Command("gitmem: open in the viewer", VIEW, arguments=[uri, str(first)]),
    ]


class Commands:
    def __init__(self, editor: Editor, session: Session) -> None:
        self._editor = editor
        self._session = session
        # Its worker writes memories and holds the viewers, so it is never cut short.
        self._lane = Lane(patience=None)
        self._drafts: list[Draft] = []
        self._saving_drafts = asyncio.Lock()

    async def remember(self, uri: str, first: int, last: int, text: str | None) -> None:
        """Save a note on some lines. Without a text, have the user write one."""
        call = await self._call(uri, "remember", first, last)
        if text is not None:
            await self._save(call, text, replaces=None)
            return
        draft = Draft(call)
        self._drafts.append(draft)
        if not await self._editor.open(Path(draft.filename).as_uri()):
            self._editor.show(f"write the note in {draft.filename}, and save it")

    async def confirm(self, uri: str, memory_id: str) -> None:
        reply = await self._run(await self._call(uri, "confirm", memory_id))
        if not reply.error:
            self._editor.show(f"confirmed {memory_id}")

    async def view(self, uri: str, name_or_line: str) -> None:
        # The address that a browser is started with works only once, so it is not the one to show.
        if self._editor.opens_documents:
            reply = await self._run(await self._call(uri, "view", name_or_line, True))
            if reply.error or await self._editor.open(reply.value, in_browser=True):
                return
        reply = await self._run(await self._call(uri, "view", name_or_line, False))
        if not reply.error:
            self._editor.show(f"the viewer is at {reply.value}")

    async def save_drafts(self) -> None:
        """Remember each draft that has been saved since the last look."""
        async with self._saving_drafts:
            for draft in self._drafts:
                if text := draft.take_new_text():
                    memory_id = await self._save(draft.call, text, replaces=draft.memory_id)
                    draft.has_failed = memory_id is None
                    draft.memory_id = memory_id or draft.memory_id
                    if draft.has_failed:
                        self._editor.show(f"the note's text stays in {draft.filename}")

    async def end(self) -> None:
        """Finish what is being written. An editor may save a draft and quit in one go."""
        await self.save_drafts()
        await self._lane.finish()
        self._lane.end_worker()
        for draft in self._drafts:
            draft.discard()

    async def _save(self, call: Call, text: str, replaces: str | None) -> str | None:
        """Save a note, and return its id."""
        reply = await self._run(call._replace(arguments=[*call.arguments, text, replaces]))
        if reply.error:
            return None
        memory_id, path = reply.value
        self._editor.show(f"remembered in {path}")
        return str(memory_id)

    async def _call(self, uri: str, function: str, *arguments: object) -> Call:
        document = await self._session.document(uri)
        if document is None:
            raise JsonRpcInvalidParams("gitmem: that is no open file of a git repository")
        return self._session.call(document, function, *arguments)

    async def _run(self, call: Call) -> Reply:
        reply = await self._lane.ask(call)
        for note in reply.notes:
            self._editor.show(note)
        if reply.error:
            self._editor.show(reply.error, types.MessageType.Error)
        await self._session.look_for_changes()
        return reply
