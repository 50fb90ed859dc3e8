"""Which definitions some lines lie in, by indentation alone: a hook has no time for a parser."""

import contextlib
import os
import re
import zlib
from collections.abc import Iterable, Sequence

from agent_hooks.events import Touch
from callgraph.notebook import is_notebook
from callgraph.text import source_text
from gitmem.git.objects import size_limit
from gitmem.log import tolerate

_KEYWORDS = "class|def|enum|fn|fun|func|function|impl|interface|module|object|struct|trait|type"
_NAMED = (
    # `pub async fn name`, `func (s *Server) name`, `class Name`.
    rf"(?:@?\w+(?:\(\w*\))? +)*?(?:{_KEYWORDS})\b[ *]*(?:\([^)]*\) *|<[^>]*> *)?(?:\w+\.)?([\w$]+)"
    # `const name = (…) => {`, and a header such as `public int name(int a) {`.
    r"|(?:export )?(?:const|let|var) ([\w$]+)[^=]*=.*(?:=>|function)"
    r"|(?:[\w<>\[\],*&:?]+ +[*&]*)+(?:\w+::)*([\w$]+) *\([^;=]*$"
    r"|([\w$]+) *\([^;]*\)[^;=]*\{$"
)
_STATEMENT = r"(?:assert|await|case|catch|elif|else|except|for|foreach|from|if|lock|match|new|raise|return|switch|throw|using|while|with|yield)\b"  # noqa: E501
# A line that starts so goes on with a header of several lines.
_HEADER_ENDS = (")", "]", "{")
# A line that starts so opens no definition, however little it is indented.
_ASIDES = (*_HEADER_ENDS, "}", "#", "//", "*", "/*", "@", '"', "'")
# Among the digests of an edit's lines: it also took some out.
REMOVAL = "-"
_MAX_LINE = 200
_MAX_MATCHES = 10


def read_file(root: str, path: str) -> bytes | None:
    """Read a plain file of the repository's own, if it is small enough to be indexed."""
    whole = os.path.join(os.path.realpath(root), *path.split("/"))
    # A ValueError is for a path with a null character, which names no file.
    with tolerate(f"reading {path}", OSError), contextlib.suppress(FileNotFoundError, ValueError):
        is_plain = os.path.realpath(whole) == whole and os.path.isfile(whole)
        if is_plain and os.path.getsize(whole) <= size_limit(path):
            with open(whole, "rb") as file:
                return file.read()
    return None


def lines_of(data: bytes | None) -> list[str]:
    if data and is_notebook(data):
        data = source_text(data)
    text = (data or b"").decode("utf-8-sig", "replace")
    return text.replace("\r\n", "\n").split("\n")


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip())


def hunk_spans(patch: str) -> list[tuple[int, int]]:
    """List the first and last new line of each hunk. A deletion counts as the line above it."""
    spans = []
    for start, count in re.findall(r"(?m)^@@ \S+ \+(\d+),?(\d*)", patch):
        length = max(int(count or 1), 1)
        spans.append((int(start), int(start) + length - 1))
    return spans


def defined_on(line: str) -> str:
    """Return the name that a line defines, or nothing."""
    text = line.strip()[:_MAX_LINE]
    if re.match(_STATEMENT, text):
        return ""
    if header := re.match(_NAMED, text):
        return header[header.lastindex or 0]
    return ""


def _dotted_name_at(lines: Sequence[str], at: int) -> str:
    """Join the names of the definitions that a line is in or starts, outermost first."""
    names = []
    # Going up, only a line that is indented less than this can enclose the one at hand.
    depth = _MAX_LINE
    for line in reversed(lines[: at + 1]):
        text = line.lstrip()
        indent = len(line) - len(text)
        if not text or indent >= depth:
            continue
        if depth < _MAX_LINE and text.startswith(_ASIDES):
            continue
        if name := defined_on(line):
            names.append(name)
        depth = indent
        if text.startswith(_HEADER_ENDS):  # the header's first line is indented as much
            depth += 1
        if depth == 0:
            break
    return ".".join(reversed(names))


def names_at(lines: Sequence[str], first: int, last: int) -> list[str]:
    """List the innermost dotted names for these lines, which count from 1."""
    span = range(max(first, 1) - 1, min(last, len(lines)))
    filled = [at for at in span if lines[at].strip()]
    names = []
    for at in filled:
        if at in (filled[0], filled[-1]) or defined_on(lines[at]):
            names.append(_dotted_name_at(lines, at))
    return [name for name in dict.fromkeys(names) if name]


def names_edited(lines: Sequence[str], touch: Touch) -> list[str]:
    """List the names that an edit has changed. It is empty where that is not known."""
    names = []
    for first, last in _spans_written(lines, touch):
        names += names_at(lines, first, last)
    return names


def digests_written(lines: Sequence[str], touch: Touch) -> str:
    """Digest each line that an edit has written. It is empty where that is not known."""
    digests: list[str] = []
    for first, last in _spans_written(lines, touch):
        digests += map(line_digest, lines[first - 1 : last])
    # A removal leaves no line of its own.
    if touch.text.count("\n") > touch.new_text.count("\n") or (touch.text and not touch.new_text):
        digests.append(REMOVAL)
    return " ".join(dict.fromkeys(digests))


def line_digest(line: str) -> str:
    """Digest a line's words, which a formatter leaves alone."""
    words = " ".join(re.findall(r"\w+", line))
    return f"{zlib.crc32(words.encode(errors='replace')) & 0xFFFFFF:x}"


def _spans_written(lines: Sequence[str], touch: Touch) -> list[tuple[int, int]]:
    if touch.replaces == "file":
        return []
    return _edited_spans(lines, touch.new_text, touch.text)


def _edited_spans(lines: Sequence[str], present: str, other: str) -> list[tuple[int, int]]:
    """Find the side of an edit that is `present` in the file.

    Lines that the `other` side has too are left out: the edit only quotes them to find its place.
    """
    if not present.strip():
        return []
    present_lines = present.split("\n")
    other_lines = other.split("\n")
    same_above = min(_count_same_start(present_lines, other_lines), len(present_lines) - 1)
    same_below = _count_same_start(
        reversed(present_lines[same_above + 1 :]), reversed(other_lines[same_above:])
    )
    text = "\n".join(lines)
    spans: list[tuple[int, int]] = []
    at = text.find(present)
    while at >= 0 and len(spans) < _MAX_MATCHES:
        first = text.count("\n", 0, at) + 1
        last = first + len(present_lines) - 1
        spans.append((first + same_above, last - same_below))
        at = text.find(present, at + 1)
    return spans


def _count_same_start(ours: Iterable[str], theirs: Iterable[str]) -> int:
    count = 0
    for our_line, their_line in zip(ours, theirs, strict=False):
        if our_line != their_line:
            break
        count += 1
    return count


def last_part(symbol: str) -> str:
    """Return a dotted name without its scope."""
    return symbol.rpartition(".")[2]


def is_within(name: str, symbol: str) -> bool:
    """Return whether a name from here is the parser's `symbol`, or inside it.

    Either may lack a scope.
    """
    return f".{symbol}." in f".{name}." or f".{symbol}".endswith(f".{name}")
