"""In a worker: do what the user has asked for."""

import threading
from typing import TYPE_CHECKING

from gitmem.api import Gitmem, Progress
from gitmem.api.editor.open_file import OpenFile

if TYPE_CHECKING:
    from gitmem.viewer.server import Server

# By worktree. They serve until this worker ends, as it does with the server.
_VIEWERS: dict[str, "Server"] = {}


def remember(file: OpenFile, first: int, last: int, text: str, replaces: str | None) -> list[str]:
    """Save a note on some lines. Returns its id and its file's path."""
    saved = file.gitmem.remember(
        text, about=[f":/{file.path}:{first}-{last}"], supersedes=[replaces] if replaces else []
    )
    return [saved["id"], saved["path"]]


def confirm(file: OpenFile, memory_id: str) -> None:
    file.gitmem.memory.confirm(memory_id)


def view(file: OpenFile, name_or_line: str, for_browser: bool) -> str:
    """Return the address of the viewer's page for a place, and start the viewer if need be."""
    from gitmem.viewer.addresses import Links
    from gitmem.viewer.server import open_server

    if file.root not in _VIEWERS:
        # Not `file.gitmem`, whose unsaved texts are those of this moment.
        _VIEWERS[file.root] = open_server(Gitmem(file.root), None, Progress())
        threading.Thread(target=_VIEWERS[file.root].serve_forever, daemon=True).start()
    address = Links().why(file.path, name_or_line)
    if for_browser:
        return _VIEWERS[file.root].url_for_browser(address)
    return _VIEWERS[file.root].url_with_token(address)
