"""A read-only HTTP server that only this machine's browsers can use."""

import errno
import os
import re
import socketserver
import sys
from collections.abc import Mapping
from http.server import BaseHTTPRequestHandler
from typing import Any

from gitmem.api import GitmemError, Progress
from gitmem.git.repository import Repository
from gitmem.viewer.jobs import Jobs
from gitmem.viewer.rendering import assets
from gitmem.viewer.routes import Site

DEFAULT_PORT = 7744
_PORTS_TRIED = 20
_PATIENCE_SECONDS = 3.0
_LOOPBACK = "127.0.0.1"
# Any other name may be a stranger's, pointed at this machine. A tunnel may change the port.
_OWN_HOST = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::\d{1,5})?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    # Private memories must not linger in the browser's cache.
    "Cache-Control": "no-store",
}


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    # On Windows this option would let two servers share a port.
    allow_reuse_address = os.name != "nt"
    request_queue_size = 64

    def __init__(self, port: int, jobs: Jobs) -> None:
        self.jobs = jobs
        super().__init__((_LOOPBACK, port), _Handler)

    @property
    def url(self) -> str:
        return f"http://{_LOOPBACK}:{self.server_address[1]}"

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), OSError):  # a browser may leave at any time
            super().handle_error(request, client_address)


def open_server(
    repository: Repository,
    port: int | None,
    progress: Progress,
    *,
    patience: float = _PATIENCE_SECONDS,
) -> Server:
    """With no `port`, the usual one or the next that is free. With 0, any."""
    repository.head()
    jobs = Jobs(Site(repository), progress, patience)
    ports = [port] if port is not None else [*range(DEFAULT_PORT, DEFAULT_PORT + _PORTS_TRIED), 0]
    cause = ""
    for each in ports:
        try:
            return Server(each, jobs)
        except OSError as error:
            is_taken = error.errno == errno.EADDRINUSE
            cause = "is taken" if is_taken else f"cannot be used ({error.strerror})"
    raise GitmemError(f"port {ports[0]} {cause}; choose another with --port, or 0 for any")


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 30

    def parse_request(self) -> bool:
        if not super().parse_request():
            return False
        hosts = self.headers.get_all("Host") or []
        is_foreign = self.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
        if len(hosts) != 1 or not _OWN_HOST.fullmatch(hosts[0].strip()):
            self._refuse(403, f"The viewer answers only at {self.server.url}")
        elif self.command not in ("GET", "HEAD"):
            self._refuse(405, "The viewer is read-only.")
        elif is_foreign and self.headers.get("Sec-Fetch-Dest") != "document":
            self._refuse(403, "Other sites may link to the viewer, but not load from it.")
        else:
            return True
        return False

    def do_GET(self) -> None:
        path = self.path.partition("?")[0]
        if path.startswith("/static/") and (asset := assets().get(path.removeprefix("/static/"))):
            self._send(200, *asset)
            return
        status, html, location = self.server.jobs.answer(self.path)
        headers = {"Location": location} if location else {}
        self._send(status, html.encode(), "text/html; charset=utf-8", headers)

    do_HEAD = do_GET

    def _refuse(self, status: int, reason: str) -> None:
        self._send(status, f"{reason}\n".encode(), "text/plain", {"Allow": "GET, HEAD"})

    def _send(
        self, status: int, body: bytes, kind: str, headers: Mapping[str, str] | None = None
    ) -> None:
        self.send_response(status)
        own = {"Content-Type": kind, "Content-Length": str(len(body))}
        for name, value in {**_HEADERS, **own, **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def version_string(self) -> str:
        return "gitmem"

    def log_message(self, format: str, *arguments: Any) -> None:
        """Addresses hold what the user searched for, and are not logged."""
