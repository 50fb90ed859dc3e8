"""The client: what it can do, and how to tell its user something."""

import contextlib
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.workspace import PositionCodec

from gitmem.lsp.documents import Document
from gitmem.lsp.messages import Finding
from gitmem.text import one_line

SOURCE = "gitmem"
_SEVERITIES = {
    "warning": types.DiagnosticSeverity.Warning,
    "notice": types.DiagnosticSeverity.Information,
    "hint": types.DiagnosticSeverity.Hint,
}


class Editor:
    def __init__(self, server: LanguageServer) -> None:
        self._server = server
        self._told: set[str] = set()
        self.name = ""
        # Once it is gone, nothing more is sent.
        self.is_connected = True

    @property
    def codec(self) -> PositionCodec:
        return self._server.workspace.position_codec

    @property
    def reads_markdown(self) -> bool:
        formats = self._capability("text_document", "hover", "content_format")
        return formats is None or types.MarkupKind.Markdown in formats

    @property
    def opens_documents(self) -> bool:
        # Helix does so without saying it.
        return self.name == "helix" or bool(self._capability("window", "show_document", "support"))

    def _capability(self, *names: str) -> Any:
        """Look up what it has said that it supports. Any level may be missing."""
        value: Any = self._server.client_capabilities
        for name in names:
            value = getattr(value, name, None)
        return value

    def show(self, message: str, kind: types.MessageType = types.MessageType.Info) -> None:
        if self.is_connected:
            # VS Code makes a link of `[text](address)`, even one that runs a command.
            text = one_line(message).replace("](", "] (")
            self._server.window_show_message(types.ShowMessageParams(kind, f"gitmem: {text}"))

    def warn_once(self, message: str) -> None:
        """Tell of a failure that the user did not cause, and that every key may repeat."""
        if message not in self._told:
            self._told.add(message)
            self.show(message, types.MessageType.Warning)

    def log_once(self, message: str) -> None:
        if self.is_connected and message not in self._told:
            self._told.add(message)
            note = types.LogMessageParams(types.MessageType.Info, one_line(message))
            self._server.window_log_message(note)

    async def open(self, uri: str, *, in_browser: bool = False) -> bool:
        """Ask it to open something. Returns False if it cannot."""
        if self.opens_documents:
            request = types.ShowDocumentParams(uri, external=in_browser, take_focus=True)
            with contextlib.suppress(JsonRpcException):
                return (await self._server.window_show_document_async(request)).success
        return False

    def refresh_lenses(self) -> None:
        if self.is_connected and self._capability("workspace", "code_lens", "refresh_support"):
            self._server.workspace_code_lens_refresh(None)

    def publish(self, document: Document, findings: list[Finding]) -> None:
        diagnostics = [self._diagnostic(document, finding) for finding in findings]
        document.has_diagnostics = bool(diagnostics)
        self._server.text_document_publish_diagnostics(
            types.PublishDiagnosticsParams(document.uri, diagnostics, document.text.version)
        )

    def _diagnostic(self, document: Document, finding: Finding) -> types.Diagnostic:
        """Mark the first run of a finding's lines, and point from there to the others."""
        runs = finding["lines"] or [[1, 1]]
        ranges = [document.text.range_of(first, last, self.codec) for first, last in runs]
        others = [
            types.DiagnosticRelatedInformation(types.Location(document.uri, other), "and here")
            for other in ranges[1:]
        ]
        address = finding["address"]
        return types.Diagnostic(
            range=ranges[0],
            message=finding["message"],
            severity=_SEVERITIES[finding["urgency"]],
            source=SOURCE,
            code=finding["id"],
            code_description=types.CodeDescription(address) if address else None,
            related_information=others or None,
            data={"stale": finding["is_stale"]},
        )
