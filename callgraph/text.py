"""Turn a file's bytes, however they were saved, into UTF-8."""

import codecs
import re
from collections.abc import Iterator

_WIDE_ENCODINGS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CONFLICT_MARKER = re.compile(rb"^(?:<{7}|\|{7}|={7}|>{7})(?: .*|\r)?$", re.MULTILINE)
_DECLARED_ENCODING = re.compile(rb"coding[:=]\s*([-\w.]+)")
_COMMENT_MARKS = re.compile(r"^\s*(?:/\*+!?|\*+(?!/)|//[/!]*|#+:?|--+|<!--)? ?|\s*(?:\*+/|-->)\s*$")


def to_utf8(data: bytes) -> bytes | None:
    """The same lines in UTF-8, or None for a binary file."""
    for mark, encoding in _WIDE_ENCODINGS:
        if data.startswith(mark):
            data = data.decode(encoding, "replace").encode()
            break
    if b"\0" in data[:8000]:
        return None
    data = data.removeprefix(codecs.BOM_UTF8)
    # The line ends of old Macs, perhaps with a last one that another editor added.
    if data.find(b"\n") in (-1, len(data) - 1) and b"\r" in data[:-2]:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if not data.isascii():
        try:
            data.decode()
        except UnicodeDecodeError:
            return _decode_legacy(data).encode(errors="replace")
    return data


def decode_leniently(data: bytes) -> str:
    """UTF-8, with each stray byte read as Windows-1252, as git reads a message that it is given."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return re.sub(
            "[\udc80-\udcff]+",
            lambda run: run[0].encode(errors="surrogateescape").decode("cp1252", "replace"),
            data.decode(errors="surrogateescape"),
        )


def _decode_legacy(data: bytes) -> str:
    if declared := _DECLARED_ENCODING.search(data[:200]):
        try:
            return data.decode(declared[1].decode())
        except (LookupError, ValueError):
            pass
    return data.decode("cp1252", "replace")


def conflict_spans(source: bytes) -> Iterator[tuple[int, int]]:
    """What must be blanked for a file with merge conflicts to read as our side of them."""
    start = theirs = None
    for marker in _CONFLICT_MARKER.finditer(source) if b"<<<<<<<" in source else ():
        if marker[0][:1] == b"<":
            start, theirs = marker.span(), None
        elif marker[0][:1] != b">":
            theirs = theirs or marker.start()
        elif start and theirs:
            yield from (start, (theirs, marker.end()))
            start = None


def split_lines(text: str) -> list[str]:
    """Lines as git and the parsers count them: `str.splitlines` also breaks at form feeds."""
    lines = text.replace("\r\n", "\n").split("\n")
    return lines if lines[-1] else lines[:-1]


def without_comment_marks(comment: str) -> str:
    return "\n".join(_COMMENT_MARKS.sub("", line) for line in split_lines(comment)).strip()
