"""An open document: its text, where it lies, and what is known of it."""

import asyncio
import os
from functools import cached_property
from typing import Any
from urllib.parse import unquote_to_bytes, urlsplit

from lsprotocol import types
from pygls.uris import to_fs_path
from pygls.workspace import PositionCodec

from gitmem.api.editor.worktree import Location


def filename_of(uri: str) -> str | None:
    """Return the file that a URI names, or None if it names none on this machine."""
    if not uri.startswith("file:"):
        return None
    if os.name == "nt":
        return to_fs_path(uri)
    # pygls would lose a name that is not UTF-8, and take `localhost` for a folder.
    parts = urlsplit(uri)
    name = os.fsdecode(unquote_to_bytes(parts.path))
    if parts.netloc not in ("", "localhost") or "\0" in name:
        return None
    return name


class Text:
    """One version of a document."""

    def __init__(self, content: str, version: int) -> None:
        self.content = content
        self.version = version

    @cached_property
    def lines(self) -> list[str]:
        # pygls's own would also break at a form feed.
        return self.content.replace("\r\n", "\n").split("\n")

    def has_words_on(self, line: int) -> bool:
        """A blank line or a lone bracket has no story, and is not worth a worker's time."""
        return line <= len(self.lines) and any(map(str.isalnum, self.lines[line - 1]))

    def range_of(self, first: int, last: int, codec: PositionCodec) -> types.Range:
        """Cover the code on some lines, which count from 1, in the client's units."""
        first, last = min(first, len(self.lines)), min(last, len(self.lines))
        opening, closing = self.lines[first - 1], self.lines[last - 1]
        indent = opening.removesuffix(opening.lstrip())
        return types.Range(
            start=types.Position(first - 1, codec.client_num_units(indent)),
            end=types.Position(last - 1, codec.client_num_units(closing)),
        )


class Known:
    """The answers for one text in one state of its worktree. A change to either replaces it."""

    def __init__(self) -> None:
        # By line. An empty one says that there is nothing to tell.
        self.stories: dict[int, str] = {}
        self.gists: dict[int, str] = {}
        self.has_gists = False
        # Each as its line, its title and its symbol.
        self.lenses: list[Any] | None = None


class Document:
    def __init__(self, uri: str, text: Text) -> None:
        self.uri = uri
        self.text = text
        # It stays None outside any repository.
        self.location: Location | None = None
        self.is_located = asyncio.Event()
        self.known = Known()
        self.discussions_state: object = None
        self.has_diagnostics = False

    @property
    def root(self) -> str | None:
        return self.location.worktree.root if self.location else None
