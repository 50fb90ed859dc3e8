"""Split Markdown and reStructuredText at their headings."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

_MARKDOWN = (".md", ".markdown", ".mdx")
_DOC_EXTENSIONS = (*_MARKDOWN, ".rst", ".rest", ".adoc", ".asciidoc", ".org", ".rdoc")
_DOC_NAME = re.compile(
    r"(?:^|/)(?:readme|change(?:s|log)|history|news|release[-_]?notes|contributing|authors|"
    r"licen[cs]e|copying|todo|faq|notes?)(?:[-_][^/.]*)?(?:\.txt)?$|(?:^|/)docs?/.*\.txt$",
    re.IGNORECASE,
)
_HASH_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_PICTURE = r"\[!\[[^]]*]\([^)]*\)]\([^)]*\)|!\[[^]]*]\([^)]*\)|</?(?:img|a)\b[^<>]*>"
_MAX_HEADING = 2000
_FENCE = re.compile(r"\s*(`{3,}|~{3,})")
_MARKS = frozenset("=-~^\"'`*+#_.:")
_UNDERLINE = re.compile(rf"([{re.escape(''.join(sorted(_MARKS)))}])\1+\s*$")
_MARKDOWN_LEVELS = {"=": 1, "-": 2}


class Section(NamedTuple):
    # The headings that lead to it, outermost first. Empty for the text before any heading.
    headings: tuple[str, ...]
    start_line: int
    end_line: int


class _Heading(NamedTuple):
    # The index of its first line.
    start: int
    level: int
    title: str


@lru_cache(maxsize=1 << 15)
def is_doc(path: str) -> bool:
    return path.lower().endswith(_DOC_EXTENSIONS) or _DOC_NAME.search(path) is not None


def split_sections(path: str, lines: Sequence[str]) -> list[Section]:
    """Split a document at each heading. Every line is in one section."""
    if path.lower().endswith(_MARKDOWN):
        headings = _markdown_headings(lines)
    else:
        headings = _underlined_headings(lines)
    sections = []
    trail: list[_Heading] = []
    start = 0
    for heading in headings:
        sections.append(Section(_titles(trail), start + 1, heading.start))
        trail = [outer for outer in trail if outer.level < heading.level]
        trail.append(heading)
        start = heading.start
    sections.append(Section(_titles(trail), start + 1, len(lines)))
    return [section for section in sections if section.end_line >= section.start_line]


def _titles(headings: list[_Heading]) -> tuple[str, ...]:
    return tuple(heading.title for heading in headings)


def _markdown_headings(lines: Sequence[str]) -> Iterator[_Heading]:
    """Yield the headings that are outside the front matter and fenced code."""
    first = 0
    if lines[:1] == ["---"] and "---" in lines[1:]:
        first = lines.index("---", 1) + 1
    open_fence = ""
    for index in range(first, len(lines)):
        line = lines[index]
        fence = _FENCE.match(line)
        if open_fence:
            if fence and line.strip() == fence[1] and fence[1].startswith(open_fence):
                open_fence = ""
        elif fence and "`" not in line[fence.end() :]:
            open_fence = fence[1]
        elif heading := _HASH_HEADING.match(line):
            hashes, text = heading.groups()
            yield _Heading(index, len(hashes), _clean_title(text))
        elif not line.startswith(("- ", "* ")):
            mark = _underline_of(lines, index)
            if mark in _MARKDOWN_LEVELS:
                yield _Heading(index, _MARKDOWN_LEVELS[mark], line.strip())


def _clean_title(text: str) -> str:
    """Drop a heading's closing hashes, and its badges and pictures unless it has nothing else."""
    title = re.sub(r"\s#+$", "", text.strip()[:_MAX_HEADING]).strip()
    words = re.sub(_PICTURE, " ", title).split()
    return " ".join(words) or title


def _underlined_headings(lines: Sequence[str]) -> Iterator[_Heading]:
    """Yield headings as reStructuredText has them: each new style of underline is a level lower."""
    levels: dict[tuple[str, bool], int] = {}
    for index, next_line in enumerate(lines[1:]):
        if next_line[:1] not in _MARKS:
            continue
        mark = _underline_of(lines, index)
        if not mark:
            continue
        line = lines[index]
        is_overlined = index > 0 and lines[index - 1] == next_line
        if line[0].isspace() and not is_overlined:
            continue
        level = levels.setdefault((mark, is_overlined), len(levels))
        if is_overlined:
            yield _Heading(index - 1, level, line.strip())
        else:
            yield _Heading(index, level, line.strip())


def _underline_of(lines: Sequence[str], index: int) -> str:
    """Return the character that underlines this line, or "" if it is no title."""
    if index + 1 >= len(lines):
        return ""
    next_line = lines[index + 1]
    underline = _UNDERLINE.match(next_line)
    title = lines[index].strip()
    if not underline or not title or _UNDERLINE.match(title):
        return ""
    starts_block = index == 0 or lines[index - 1].strip() in ("", next_line.strip())
    is_long_enough = len(next_line.strip()) >= min(len(title), 3)
    if starts_block and is_long_enough:
        return underline[1]
    return ""
