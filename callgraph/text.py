"""Read source text: its encoding, its lines, its merge conflicts and its comment marks."""

import codecs
import re
from collections.abc import Iterator

from callgraph import notebook

_WIDE_ENCODINGS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_BINARY_PROBE_BYTES = 8000  # git looks as far for a zero byte
_CONFLICT_MARKER = rb"(?m)^(?:<{7}|\|{7}|={7}|>{7})(?: .*|\r)?$"
_DECLARED_ENCODING = rb"coding[:=]\s*([-\w.]+)"
_COMMENT_OPENING = r"(?m)^[^\S\n]*(?:/\*+!?|\*+(?!/)|//[/!]*|#+:?|--+|<!--)? ?"
_COMMENT_CLOSING = r"(?m)[^\S\n]*(?:\*+/|-->)[^\S\n]*$"


def to_utf8(data: bytes) -> bytes | None:
    """Convert a file to UTF-8, however it was saved. Returns None for a binary file."""
    for mark, encoding in _WIDE_ENCODINGS:
        if data.startswith(mark):
            data = data.decode(encoding, "replace").encode()
            break
    if b"\0" in data[:_BINARY_PROBE_BYTES]:
        return None
    data = data.removeprefix(codecs.BOM_UTF8)
    if _has_old_mac_line_ends(data):
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if not data.isascii():
        try:
            data.decode()
        except UnicodeDecodeError:
            return _decode_legacy(data).encode(errors="replace")
    return data


def source_text(data: bytes) -> bytes | None:
    """Return what is read of a repository's file: its text, or for a notebook its cells.

    Returns None for a binary file, and for a notebook that is broken.
    """
    text = to_utf8(data)
    if text is None or not notebook.is_notebook(text):
        return text
    our_side = []
    position = 0
    for start, end in conflict_spans(text):
        our_side += [text[position:start], b"\n" * text.count(b"\n", start, end)]
        position = end
    return notebook.as_script(b"".join([*our_side, text[position:]]))


def _has_old_mac_line_ends(data: bytes) -> bool:
    """Tell whether lines end in CR alone, but for a last line end that another editor added."""
    first_line_feed = data.find(b"\n")
    return first_line_feed in (-1, len(data) - 1) and b"\r" in data[:-2]


def decode_leniently(data: bytes) -> str:
    """Decode UTF-8, reading each stray byte as Windows-1252, as git does with a message."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        escaped = data.decode(errors="surrogateescape")
        return re.sub("[\udc80-\udcff]+", _decode_stray_bytes, escaped)


def _decode_stray_bytes(run: re.Match[str]) -> str:
    return run[0].encode(errors="surrogateescape").decode("cp1252", "replace")


def _decode_legacy(data: bytes) -> str:
    """Decode by the file's `coding:` line, or else as Windows-1252."""
    if declared := re.search(_DECLARED_ENCODING, data[:200]):
        try:
            return data.decode(declared[1].decode())
        except (LookupError, ValueError):
            pass
    return data.decode("cp1252", "replace")


def conflict_spans(source: bytes) -> Iterator[tuple[int, int]]:
    """Yield what must be blanked for a file with merge conflicts to read as our side of them."""
    if b"<<<<<<<" not in source:
        return
    opening = None
    our_side_end = None
    for marker in re.finditer(_CONFLICT_MARKER, source):
        if marker[0].startswith(b"<"):
            opening = marker.span()
            our_side_end = None
        elif not marker[0].startswith(b">"):
            our_side_end = our_side_end or marker.start()
        elif opening and our_side_end:
            yield opening
            yield our_side_end, marker.end()
            opening = None


def split_lines(text: str) -> list[str]:
    """Split lines as git and the parsers do. `str.splitlines` also breaks at form feeds."""
    if "\r" in text:  # looking for one character is far quicker than replacing two
        text = text.replace("\r\n", "\n")
    lines = text.split("\n")
    if not lines[-1]:
        lines.pop()
    return lines


def without_comment_marks(comment: str) -> str:
    """Strip `#`, `//`, `/* */` and their like from each line of a comment."""
    text = re.sub(_COMMENT_OPENING, "", comment.replace("\r\n", "\n"))
    if "*/" in text or "-->" in text:
        text = re.sub(_COMMENT_CLOSING, "", text)
    return text.strip()
