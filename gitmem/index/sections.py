"""Split Markdown and reStructuredText at their headings."""

import re
from collections.abc import Iterator, Sequence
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


class Section(NamedTuple):
    # The headings that lead to it, outermost first. Empty for the text before any heading.
    headings: tuple[str, ...]
    start_line: int
    end_line: int


def is_doc(path: str) -> bool:
    return path.lower().endswith(_DOC_EXTENSIONS) or _DOC_NAME.search(path) is not None


def split_sections(path: str, lines: Sequence[str]) -> list[Section]:
    markdown = path.lower().endswith(_MARKDOWN)
    starts: list[tuple[int, tuple[str, ...]]] = [(0, ())]
    open_headings: list[tuple[int, str]] = []
    for index, level, title in (_markdown_headings if markdown else _underlined_headings)(lines):
        open_headings = [*(each for each in open_headings if each[0] < level), (level, title)]
        starts.append((index, tuple(heading for _, heading in open_headings)))
    ends = [index for index, _ in starts[1:]] + [len(lines)]
    return [
        Section(headings, start + 1, end)
        for (start, headings), end in zip(starts, ends, strict=True)
        if end > start
    ]


def _markdown_headings(lines: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    has_front_matter = lines[:1] == ["---"] and "---" in lines[1:]
    first = lines.index("---", 1) + 1 if has_front_matter else 0
    fence = ""
    for index in range(first, len(lines)):
        line = lines[index]
        marker = _FENCE.match(line)
        if fence:
            if marker and line.strip() == marker[1] and marker[1].startswith(fence):
                fence = ""
        elif marker and "`" not in line[marker.end() :]:
            fence = marker[1]
        elif heading := _HASH_HEADING.match(line):
            title = re.sub(r"\s#+$", "", heading[2].strip()[:_MAX_HEADING]).strip()
            yield index, len(heading[1]), " ".join(re.sub(_PICTURE, " ", title).split()) or title
        elif (mark := _underline_of(lines, index)) in ("=", "-") and line[:2] not in ("- ", "* "):
            yield index, 1 if mark == "=" else 2, line.strip()


def _underlined_headings(lines: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    # reStructuredText gives each style of underline the next level when it first appears.
    styles: list[tuple[str, bool]] = []
    for index in [at - 1 for at, line in enumerate(lines) if at and line[:1] in _MARKS]:
        if mark := _underline_of(lines, index):
            line = lines[index]
            overlined = index > 0 and lines[index - 1] == lines[index + 1]
            if line[0].isspace() and not overlined:
                continue
            if (mark, overlined) not in styles:
                styles.append((mark, overlined))
            yield index - overlined, styles.index((mark, overlined)), line.strip()


def _underline_of(lines: Sequence[str], index: int) -> str:
    """The character that underlines this line, if it is a title."""
    underline = _UNDERLINE.match(lines[index + 1]) if index + 1 < len(lines) else None
    title = lines[index].strip()
    if not underline or not title or _UNDERLINE.match(title):
        return ""
    starts_block = index == 0 or lines[index - 1].strip() in ("", lines[index + 1].strip())
    long_enough = len(underline[0].strip()) >= min(len(title), 3)
    return underline[1] if starts_block and long_enough else ""
