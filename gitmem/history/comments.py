"""Comments in which an author explains the code."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from callgraph.text import without_comment_marks
from gitmem.history.alignment import is_comment

_MARKED = re.compile(
    r"(?:#|//|/\*|^\s*\*|--|<!--)[\s/*!]{0,80}+"
    r"((?:WHY|NOTE|HACK|XXX|FIXME|SAFETY|WORKAROUND)\b|(?:Why|Note|Hack):)"
)
_MAX_LINES = 8


class Comment(NamedTuple):
    line: int
    text: str


def marked_comments(lines: Sequence[str], first_line: int) -> list[Comment]:
    found = []
    for index, line in enumerate(lines):
        if marked := _MARKED.search(line):
            parts = [without_comment_marks(line[marked.start(1) :])]
            for following in lines[index + 1 : index + _MAX_LINES] if is_comment(line) else ():
                words = without_comment_marks(following)
                if not (is_comment(following) and words) or _MARKED.search(following):
                    break
                parts.append(words)
            found.append(Comment(first_line + index, " ".join(parts).replace("**", "")))
    return found
