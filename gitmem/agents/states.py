"""Tell a memory's state with neither git nor a parser. The worker finds out the rest."""

import hashlib
import os
import re
from collections.abc import Iterator
from typing import Final, Literal, NamedTuple

from gitmem.agents.journal import Journal
from gitmem.agents.outline import indent_of, last_part, lines_of, read_file
from gitmem.memory.model import CURRENT, Anchor, CodeState, StoredMemory
from gitmem.store.digest import digest
from gitmem.store.memo import Memo

# A hook cannot always tell how the code stands.
HookState = CodeState | Literal["unchecked"]
UNCHECKED: Final = "unchecked"
_DIGITS = 12
# How far above its name a symbol may start, with its comment and decorators.
_MAX_PREAMBLE = 40
_MAX_HASHED_LINES = 6000
# How a decorator, an attribute or a comment above a definition starts.
_ABOVE = ("@", "#", "/", "*", "[", ")", "-", "template", '"', "'")


class Judgement(NamedTuple):
    """A memory's state as the worker found it. It holds while `key` does."""

    key: str
    state: CodeState
    targets: list[str]
    # Where its code was found to be.
    paths: list[str]


class Saved(NamedTuple):
    """In which worktree a hook saved a memory, and when."""

    root: str
    time: float


# These are kept by the memory's id.
JUDGEMENT = Memo("state", Judgement._make)
SAVED = Memo("saved", Saved._make)


class States:
    """Compares memories with a worktree's files, each of which it reads once."""

    def __init__(self, root: str, journal: Journal) -> None:
        self._root = root
        self._journal = journal
        self._files: dict[str, bytes | None] = {}

    def _file(self, path: str) -> bytes | None:
        if path not in self._files:
            self._files[path] = read_file(self._root, path)
        return self._files[path]

    def of(self, stored: StoredMemory) -> tuple[HookState, list[str]]:
        """Return a memory's state, and the targets that it is about."""
        anchors = _deciding_anchors(stored)
        targets = [anchor.target for anchor in anchors if anchor.path]
        if all(map(self._is_verbatim, anchors)):
            return CURRENT, targets
        judged = JUDGEMENT.get(self._journal, stored.memory.id)
        if judged and judged.key == self.key(stored, judged.paths):
            return judged.state, judged.targets
        if self._is_untouched(stored.memory.id, anchors):
            return CURRENT, targets
        return UNCHECKED, targets

    def _is_untouched(self, memory_id: str, anchors: list[Anchor]) -> bool:
        """Return whether a hook saved it in this worktree, and its files are older than that.

        A new turn has no fingerprints yet.
        """
        saved = SAVED.get(self._journal, memory_id)
        if not saved or saved.root != self._root:
            return False
        for anchor in anchors:
            if not anchor.path:
                return False
            try:
                status = os.stat(os.path.join(self._root, anchor.path))
            except (OSError, ValueError):
                return False
            if max(status.st_mtime, status.st_ctime) >= saved.time:
                return False
        return True

    def key(self, stored: StoredMemory, paths: list[str]) -> str:
        """Digest all that a state depends on. `paths` are where its code was found to be."""
        all_paths = {anchor.path for anchor in _deciding_anchors(stored)}.union(paths)
        sums = [hashlib.sha256(self._file(path) or b"").hexdigest() for path in sorted(all_paths)]
        return digest(stored.memory.anchors, sums)

    def _is_verbatim(self, anchor: Anchor) -> bool:
        """Return whether an anchor's code is still there, letter for letter."""
        if anchor.path.endswith("/"):
            return os.path.isdir(os.path.join(self._root, anchor.path))
        data = self._file(anchor.path) if anchor.hash else None
        return data is not None and has_verbatim(data, anchor)


def has_verbatim(data: bytes, anchor: Anchor) -> bool:
    """Return whether a version of an anchor's file has its code, letter for letter."""
    # Each fingerprint is written `scheme:digits`.
    wanted = {fingerprint.partition(":")[2] for fingerprint in anchor.hash.split()}
    if anchor.symbol:
        return not wanted.isdisjoint(text_fingerprints(lines_of(data), last_part(anchor.symbol)))
    blob = b"blob %d\0%b" % (len(data), data)
    blob_ids = [hashlib.sha1(blob, usedforsecurity=False), hashlib.sha256(blob)]
    return any(blob_id.hexdigest()[:_DIGITS] in wanted for blob_id in blob_ids)


def _deciding_anchors(stored: StoredMemory) -> list[Anchor]:
    """Pick the anchors that decide a state, as `deciding_verdicts` does once they are followed."""
    anchors = stored.memory.anchors
    if subjects := [anchor for anchor in anchors if not anchor.mentioned]:
        return subjects
    if symbols := [anchor for anchor in anchors if anchor.symbol and anchor.path]:
        return symbols
    return list(anchors)


def text_fingerprints(lines: list[str], name: str) -> Iterator[str]:
    """Yield the `text1` fingerprint of each run of whole lines that could be this symbol."""
    budget = _MAX_HASHED_LINES
    for header in _possible_headers(lines, name):
        depth = indent_of(lines[header])
        for start in _possible_starts(lines, header):
            running = hashlib.sha256(lines[start].strip().encode())
            # `running` has hashed the lines before `end`.
            for end in range(start + 1, len(lines) + 1):
                has_header = end > header
                if has_header and lines[end - 1].strip():
                    yield running.hexdigest()[:_DIGITS]
                budget -= 1
                if budget < 0:
                    return
                if end == len(lines) or (has_header and _is_past_definition(lines[end], depth)):
                    break
                running.update(f"\n{lines[end].rstrip()}".encode())


def _possible_headers(lines: list[str], name: str) -> list[int]:
    """List the lines that may define a name, the likeliest first.

    A definition is indented less than most uses, and its name follows a word.
    """
    pattern = rf"(?:\w |^\s*|\) |[*&:]){re.escape(name)}\b"
    headers = [at for at, line in enumerate(lines) if name in line and re.search(pattern, line)]
    return sorted(headers, key=lambda at: indent_of(lines[at]))


def _possible_starts(lines: list[str], header: int) -> list[int]:
    """List the comments and decorators above a header, from the top, and then the header."""
    starts = [header]
    for at in reversed(range(max(header - _MAX_PREAMBLE, 0), header)):
        text = lines[at].lstrip()
        if not text:
            break
        if indent_of(lines[at]) == indent_of(lines[header]) and text.startswith(_ABOVE):
            starts.insert(0, at)
    return starts


def _is_past_definition(line: str, depth: int) -> bool:
    text = line.lstrip()
    if not text or text.startswith((")", "]", "{", "}", "end", "#", "where")):
        return False
    return indent_of(line) <= depth
