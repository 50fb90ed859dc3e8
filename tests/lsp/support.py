"""The real server, driven by pygls's client."""

import contextlib
import os
import re
import sys
from pathlib import Path

from anyio.from_thread import start_blocking_portal
from lsprotocol import types
from pygls.lsp.client import LanguageClient
from pygls.protocol import default_converter

from tests.support import wait_until

SERVER = [sys.executable, "-P", "-m", "gitmem", "lsp"]
ASK_AGAIN = "Hover again"

NET = """import time


def fetch(url, session):
    timeout = 5
    response = session.get(url, timeout=timeout)
    if response.status == 429:
        raise TooManyRequests(url)
    return response.body


def parse(body):
    header, _, rest = body.partition("|")
    fields = [field.strip() for field in rest.split(",")]
    return header, fields
"""
RETRY = """        time.sleep(response.retry_after)
        return fetch(url, session)
"""
SETTLED = NET.replace("timeout = 5", "timeout = 37")
TRIED = SETTLED.replace("        raise TooManyRequests(url)\n", RETRY)
WHY_37 = "The gateway drops idle connections after 40 seconds, so 5 failed on slow reports."
WHY_NO_RETRY = "Retrying made the outage worse, because every client came back at once."


def build_history(repo):
    """A timeout that was raised for a reason, and a retry that was tried and reverted."""
    repo.commit("Fetch and parse reports", {"net.py": NET, ".gitignore": "build/\n"})
    repo.fix = repo.commit(f"Fix timeouts on slow reports (#12)\n\n{WHY_37}", {"net.py": SETTLED})
    repo.attempt = repo.commit("Retry when rate limited", {"net.py": TRIED})
    message = f'Revert "Retry when rate limited"\n\nThis reverts commit {repo.attempt}.'
    repo.revert = repo.commit(f"{message}\n\n{WHY_NO_RETRY}", {"net.py": SETTLED})
    repo.git("remote", "add", "origin", "https://github.com/acme/reports.git")
    repo.git("update-ref", "refs/remotes/origin/main", "HEAD")
    return repo


def capabilities(*, formats=("markdown",), encodings=None, opens_documents=True):
    hover = types.HoverClientCapabilities(content_format=[*map(types.MarkupKind, formats)])
    return types.ClientCapabilities(
        general=types.GeneralClientCapabilities(position_encodings=encodings),
        text_document=types.TextDocumentClientCapabilities(hover=hover),
        window=types.WindowClientCapabilities(
            show_document=types.ShowDocumentClientCapabilities(opens_documents)
        ),
        workspace=types.WorkspaceClientCapabilities(
            code_lens=types.CodeLensWorkspaceClientCapabilities(refresh_support=True)
        ),
    )


def _converter():
    """lsprotocol would take a code action that has a command for a bare command."""
    converter = default_converter()

    def structure(value, _):
        is_bare = isinstance(value["command"], str)
        return converter.structure(value, types.Command if is_bare else types.CodeAction)

    converter.register_structure_hook(types.Command | types.CodeAction, structure)
    return converter


class Editor:
    """Calls the asynchronous client from a test. Lines count from 1."""

    def __init__(self, portal):
        self.portal = portal
        self.client = LanguageClient("test", "1", converter_factory=_converter)
        self.published = {}
        self.messages = []
        self.opened = []
        self.lens_refreshes = 0

        @self.client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def published(params):
            self.published[params.uri] = params

        @self.client.feature(types.WINDOW_SHOW_MESSAGE)
        def shown(params):
            self.messages.append(params.message)

        @self.client.feature(types.WINDOW_SHOW_DOCUMENT)
        def opened(params):
            self.opened.append(params)
            return types.ShowDocumentResult(success=True)

        @self.client.feature(types.WORKSPACE_CODE_LENS_REFRESH)
        def refresh(_):
            self.lens_refreshes += 1

    def notify(self, method, params):
        self.portal.call(self.client.protocol.notify, method, params)

    def send(self, method, params, request_id=None):
        """Start a request, and return its future."""
        return self.portal.call(self._send, method, params, request_id)[0]

    def _send(self, method, params, request_id):
        return [self.client.protocol.send_request(method, params, msg_id=request_id)]

    def request(self, method, params):
        return self.send(method, params).result(timeout=90)

    def run(self, command):
        params = types.ExecuteCommandParams(command.command, command.arguments)
        return self.request(types.WORKSPACE_EXECUTE_COMMAND, params)

    def open(self, path, text=None, uri=None):
        if text is None:
            text = Path(path).read_bytes().decode()
        return Buffer(self, uri or Path(path).as_uri(), text)


class Buffer:
    def __init__(self, editor, uri, text):
        self.editor, self.uri, self.version = editor, uri, 1
        self.id = types.TextDocumentIdentifier(uri)
        item = types.TextDocumentItem(uri, "python", self.version, text)
        editor.notify(types.TEXT_DOCUMENT_DID_OPEN, types.DidOpenTextDocumentParams(item))

    def type(self, text):
        self.version += 1
        params = types.DidChangeTextDocumentParams(
            types.VersionedTextDocumentIdentifier(self.version, self.uri),
            [types.TextDocumentContentChangeWholeDocument(text)],
        )
        self.editor.notify(types.TEXT_DOCUMENT_DID_CHANGE, params)

    def saved(self):
        self.editor.notify(types.TEXT_DOCUMENT_DID_SAVE, types.DidSaveTextDocumentParams(self.id))

    def close(self):
        self.editor.notify(types.TEXT_DOCUMENT_DID_CLOSE, types.DidCloseTextDocumentParams(self.id))

    def start_hover(self, line, request_id=None):
        params = types.HoverParams(self.id, types.Position(line - 1, 0))
        return self.editor.send(types.TEXT_DOCUMENT_HOVER, params, request_id)

    def hover(self, line):
        """The first answer, which may be the short one."""
        hover = self.start_hover(line).result(timeout=90)
        return hover.contents.value if hover else ""

    def story(self, line):
        wait_until(lambda: ASK_AGAIN not in self.hover(line))
        return self.hover(line)

    def latest_diagnostics(self):
        params = self.editor.published.get(self.uri)
        return params if params and params.version == self.version else None

    def diagnostics(self):
        """Wait for those of the present text."""
        return list(wait_until(self.latest_diagnostics).diagnostics)

    def lenses(self):
        return list(
            self.editor.request(types.TEXT_DOCUMENT_CODE_LENS, types.CodeLensParams(self.id))
        )

    def wait_for_gists(self):
        self.lenses()  # these queue behind them

    def actions(self, start, end, diagnostics=(), trigger=None):
        """`start` and `end` are each a line and a column. The actions come by command."""
        positions = [types.Position(line - 1, column) for line, column in (start, end)]
        context = types.CodeActionContext(list(diagnostics), trigger_kind=trigger)
        params = types.CodeActionParams(self.id, types.Range(*positions), context)
        actions = self.editor.request(types.TEXT_DOCUMENT_CODE_ACTION, params)
        commands = [each if isinstance(each, types.Command) else each.command for each in actions]
        return {command.command: command for command in commands}


@contextlib.contextmanager
def editing(folder, environment=None, **abilities):
    with start_blocking_portal() as portal:
        editor = Editor(portal)
        options = {"cwd": getattr(folder, "path", folder), "env": environment or dict(os.environ)}
        portal.call(lambda: editor.client.start_io(*SERVER, **options))
        try:
            editor.request(types.INITIALIZE, types.InitializeParams(capabilities(**abilities)))
            editor.notify(types.INITIALIZED, types.InitializedParams())
            yield editor
        finally:
            editor.request(types.SHUTDOWN, None)
            editor.notify(types.EXIT, None)
            portal.call(editor.client.stop)


def first_commit(hover):
    return re.search(r"\b[0-9a-f]{8}\b", hover)[0]
