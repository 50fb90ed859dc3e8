"""Find the comments in which an author explains the code."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from callgraph.text import without_comment_marks
from gitmem.history.alignment import indentation, is_comment

_MARKED = re.compile(
    r"(?:#|//|/\*|^\s*\*|--|<!--)[\s/*!]{0,80}+"
    r"((?:WHY|NOTE|HACK|XXX|FIXME|SAFETY|WORKAROUND)\b|(?:Why|Note|Hack):)"
)
_MAX_LINES = 8
_MAX_COMMENT_LINES = 30
_MAX_STATEMENT_LINES = 8
_MAX_HEADS = 2
_CONTINUED = re.compile(r"(?:[(=\\+?]|&&|\|\||\b(?:and|or))$")
_CONTINUES = re.compile(r"[.)?]|&&|\|\||(?:and|or)\b")
_ATTRIBUTE = re.compile(r"@[\w.]+(?:\(|$)|#\[")
_ORDER = re.compile(
    r"(?i)!/|(?:eslint|istanbul|[cv]8 ignore|prettier|pylint|rubocop|nolint|noqa"
    r"|type:|fmt:|@ts-|go:)"
)
_LICENCE = re.compile(r"(?i)\bcopyright\b|SPDX-")


class Comment(NamedTuple):
    line: int
    text: str


def marked_comments(lines: Sequence[str], first_line: int) -> list[Comment]:
    """List the comments that start with a mark such as WHY, NOTE or HACK."""
    comments = []
    for index, line in enumerate(lines):
        mark = _MARKED.search(line)
        if mark is None:
            continue
        parts = [without_comment_marks(line[mark.start(1) :])]
        # One that follows code on its line ends with that line.
        if is_comment(line):
            parts += _continuation(lines[index + 1 : index + _MAX_LINES])
        comments.append(Comment(first_line + index, " ".join(parts).replace("**", "")))
    return comments


def _continuation(lines: Sequence[str]) -> list[str]:
    """Return the words of the lines that carry a comment on."""
    parts = []
    for line in lines:
        words = without_comment_marks(line)
        if not (is_comment(line) and words) or _MARKED.search(line):
            break
        parts.append(words)
    return parts


def comment_on(lines: Sequence[str], number: int, header: int = 0) -> Comment | None:
    """Find the comment that is about a line.

    It stands above the line or its statement, or first in the block that the line opens, or else
    above the head of a block that the line is the first of. `header` is the line that opens its
    symbol: the comment above that is about the whole symbol.
    """
    index = number - 1
    if is_comment(lines[index]) or not lines[index].strip():
        return None
    start = _start_of_statement(lines, index)
    if comment := _comment_ending_at(lines, start - 1):
        # One in the middle of a statement is about the line under it alone.
        is_inside = comment.line > 1 and _CONTINUED.search(lines[comment.line - 2].strip()[-10:])
        return None if is_inside and start < index else comment
    below = index + 1
    if below < len(lines) and indentation(lines[below]) > indentation(lines[start]):
        last = below
        while last + 1 < len(lines) and is_comment(lines[last]) and is_comment(lines[last + 1]):
            last += 1
        if comment := _comment_ending_at(lines, last):
            return comment
    for _ in range(_MAX_HEADS):
        if start == 0 or not lines[start - 1].strip():
            break
        if indentation(lines[start - 1]) >= indentation(lines[start]):
            break
        start = _start_of_statement(lines, start - 1)
        if start < header:
            break
        if comment := _comment_ending_at(lines, start - 1):
            return comment
    return None


def _start_of_statement(lines: Sequence[str], index: int) -> int:
    """Go up over the lines that this one continues, and over attributes and decorators."""
    start = index
    while start > 0 and index - start < _MAX_STATEMENT_LINES:
        above = lines[start - 1].strip()
        is_continued = _CONTINUED.search(above[-10:]) or _CONTINUES.match(lines[start].strip())
        if not above or is_comment(above) or not (is_continued or _ATTRIBUTE.match(above)):
            break
        start -= 1
    return start


def _comment_ending_at(lines: Sequence[str], last: int) -> Comment | None:
    first = last + 1
    while first > 0 and last - first < _MAX_COMMENT_LINES:
        above = _start_of_comment(lines, first - 1)
        if above is None:
            break
        first = above
    # A line of dashes, or an order to a linter, says nothing of the code.
    parts = [without_comment_marks(line) for line in lines[first : last + 1]]
    text = " ".join(part for part in parts if re.search(r"\w", part) and not _ORDER.match(part))
    if not text or _LICENCE.search(text):
        return None
    return Comment(first + 1, text)


def _start_of_comment(lines: Sequence[str], last: int) -> int | None:
    """Return where the comment that ends on a line starts. In a block, only two lines show it."""
    if lines[last].rstrip().endswith(('"""', "'''")):
        return None  # a docstring is about all that follows it
    if is_comment(lines[last]):
        return last
    for opening, closing in (("/*", "*/"), ("<!--", "-->")):
        if lines[last].rstrip().endswith(closing):
            for first in range(last, max(last - _MAX_COMMENT_LINES, -1), -1):
                if opening in lines[first]:
                    return first if lines[first].lstrip().startswith(opening) else None
    return None
