"""The protocol's messages, and who handles each."""

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from gitmem.lsp.commands import CONFIRM, REMEMBER, VIEW, Commands, code_actions
from gitmem.lsp.documents import Text
from gitmem.lsp.editor import Editor
from gitmem.lsp.session import Session


def follow_documents(server: LanguageServer, session: Session) -> None:
    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def did_open(params: types.DidOpenTextDocumentParams) -> None:
        document = params.text_document
        session.open(document.uri, Text(document.text, document.version))

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def did_change(params: types.DidChangeTextDocumentParams) -> None:
        document = params.text_document
        content = server.workspace.get_text_document(document.uri).source
        session.change(document.uri, Text(content, document.version))

    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    def did_save(params: types.DidSaveTextDocumentParams) -> None:
        session.save(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def did_close(params: types.DidCloseTextDocumentParams) -> None:
        session.close(params.text_document.uri)


def answer_requests(server: LanguageServer, editor: Editor, session: Session) -> None:
    @server.feature(types.TEXT_DOCUMENT_HOVER)
    async def hover(params: types.HoverParams) -> types.Hover | None:
        document = await session.document(params.text_document.uri)
        line = params.position.line + 1
        if document is None or not document.text.has_words_on(line):
            return None
        text = await session.hover(document, line)
        if not text:
            return None
        kind = types.MarkupKind.Markdown if editor.reads_markdown else types.MarkupKind.PlainText
        # With no range of ours, the editor marks only the word that its other servers speak of.
        return types.Hover(types.MarkupContent(kind, text))

    @server.feature(types.TEXT_DOCUMENT_CODE_LENS)
    async def code_lens(params: types.CodeLensParams) -> list[types.CodeLens]:
        document = await session.document(params.text_document.uri)
        if document is None:
            return []
        text = document.text
        return [
            types.CodeLens(
                text.range_of(line, line, editor.codec),
                types.Command(title, VIEW, arguments=[document.uri, symbol]),
            )
            for line, title, symbol in await session.lenses(document)
        ]

    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION)
    async def code_action(params: types.CodeActionParams) -> list[types.Command | types.CodeAction]:
        if await session.document(params.text_document.uri) is None:
            return []
        return code_actions(params)


def run_commands(server: LanguageServer, commands: Commands) -> None:
    @server.command(REMEMBER)
    async def remember(uri: str, first: int, last: int, *text: str) -> None:
        """A client that can ask for the note's text adds it to the arguments."""
        await commands.remember(uri, first, last, str(text[0]) if text else None)

    @server.command(CONFIRM)
    async def confirm(uri: str, memory_id: str) -> None:
        await commands.confirm(uri, memory_id)

    @server.command(VIEW)
    async def view(uri: str, name_or_line: str) -> None:
        await commands.view(uri, name_or_line)
