"""Read a changelog or a doc as entries: list items and paragraphs, without their markup."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from callgraph.text import split_lines

# Of a line, and of a paragraph. The patterns here would take too long over an endless one.
MAX_ENTRY_LENGTH = 4000
_MAX_PARAGRAPH_LINES = 12
_MAX_ITEM_LINES = 40

# A bullet, a number, an entry of Maven's changes.xml, or a tracker's key at the head of a row.
_ITEM_START = re.compile(r"\s*+(?:(?:[-*+o]|\d+[.)])\s|<action\b|[A-Z]{2,}-\d++:?\s++[A-Z])")
_HEADING = re.compile(r"#{1,6} |([=\-~^*+])\1{2,}\s*$|\s*+</?release\b")
_LINK_TARGET = re.compile(r"\s*+(?:\[[^\]]+\]:|\.\. _[^:]+:)")
_ROLE = r"(?::\w++){1,5}:`[~.!]{0,3}([^`<]++)(?:<[^`>]++>)?`"
_FRONT_MATTER = re.compile(r"---\n(?:.*\n){0,50}?---$", re.MULTILINE)
# The other values of a release note in YAML are its kind, its time and the like.
_MIN_NOTE_WORDS = 4


class Entry(NamedTuple):
    """A list item, with the paragraphs that are indented under it, or a paragraph."""

    line: int
    # Its paragraphs as they are written.
    markup: list[str]

    @property
    def paragraphs(self) -> list[str]:
        return [strip_markup(paragraph) for paragraph in self.markup]


def prose_lines(path: str, text: str) -> list[str]:
    """Split a file into lines. Those that hold only data about its prose are left blank."""
    lines = [line[:MAX_ENTRY_LENGTH] for line in split_lines(text)]
    if path.endswith((".yaml", ".yml")):
        return _notes_in_yaml("\n".join(lines), len(lines))
    if front_matter := _FRONT_MATTER.match("\n".join(lines[:52])):
        count = front_matter[0].count("\n") + 1
        lines[:count] = [""] * count
    return lines


def _notes_in_yaml(text: str, line_count: int) -> list[str]:
    """Turn the notes of reno or changie into list items, each on the line where it starts."""
    import yaml

    lines = [""] * line_count
    try:
        tokens: list[Any] = list(yaml.scan(text, yaml.SafeLoader))
    except yaml.YAMLError:
        return lines  # its own tool cannot read it either
    for token in tokens:
        if isinstance(token, yaml.ScalarToken) and len(token.value.split()) >= _MIN_NOTE_WORDS:
            note = " ".join(token.value.split())
            lines[token.start_mark.line] = f"- {note}"[:MAX_ENTRY_LENGTH]
    return lines


def is_text(lines: Sequence[str], index: int) -> bool:
    """Return False for a blank line, a heading and the target of a link."""
    line = lines[index]
    if not line.strip() or _HEADING.match(line) or _LINK_TARGET.match(line):
        return False
    is_underlined = index + 1 < len(lines) and re.match(r"([=\-~^])\1{2,}\s*$", lines[index + 1])
    return not is_underlined or _ITEM_START.match(line) is not None


def entry_at(lines: Sequence[str], index: int) -> Entry:
    """Return the list item or paragraph around a line."""
    first = _paragraph_start(lines, index)
    item = _item_above(lines, first)
    if item is None:
        return Entry(first + 1, [_paragraph(lines, first)])
    return Entry(item + 1, [_paragraph(lines, start) for start in _paragraph_starts(lines, item)])


def _paragraph_start(lines: Sequence[str], index: int) -> int:
    first = index
    while first and index - first < _MAX_PARAGRAPH_LINES and not _starts_paragraph(lines, first):
        first -= 1
    return first


def _starts_paragraph(lines: Sequence[str], index: int) -> bool:
    return _ITEM_START.match(lines[index]) is not None or not is_text(lines, index - 1)


def _paragraph(lines: Sequence[str], first: int) -> str:
    end = first + 1
    limit = min(len(lines), first + 2 * _MAX_PARAGRAPH_LINES)
    while end < limit and is_text(lines, end) and not _ITEM_START.match(lines[end]):
        end += 1
    return " ".join(line.strip() for line in lines[first:end])[:MAX_ENTRY_LENGTH]


def _item_above(lines: Sequence[str], first: int) -> int | None:
    """Find the list item that the paragraph at `first` opens, or is indented under."""
    for index in range(first, max(first - _MAX_ITEM_LINES, -1), -1):
        if _ITEM_START.match(lines[index]):
            if index == first or _indent(lines[index]) < _indent(lines[first]):
                return index
        elif lines[index].strip() and not _indent(lines[index]):
            break
    return None


def _paragraph_starts(lines: Sequence[str], item: int) -> Iterator[int]:
    """Yield the first line of an item, and of each paragraph under it.

    The items under it are entries of their own, unless it only announces them.
    """
    yield item
    is_announcement = _paragraph(lines, item).endswith(":")
    in_fence = False
    for index in range(item + 1, min(len(lines), item + _MAX_ITEM_LINES)):
        line = lines[index]
        is_fence = line.lstrip().startswith("```")
        if is_fence:
            in_fence = not in_fence
        if is_fence or in_fence:
            continue
        if is_announcement and _ITEM_START.match(line) and _indent(line) > _indent(lines[item]):
            yield index
            continue
        if _ITEM_START.match(line) or _HEADING.match(line):
            break
        if not line.strip() or lines[index - 1].strip():
            continue
        depth = _indent(line) - _indent(lines[item])
        if depth <= 0:
            break
        # What is indented further is an example, and what starts with dots is a directive.
        if depth <= 4 and is_text(lines, index) and not line.lstrip().startswith(".."):
            yield index


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def strip_markup(markup: str) -> str:
    """Return the words of some Markdown, reStructuredText or XML, with code still in backticks."""
    # The bullet or heading mark, and the tags of Maven's changes.xml.
    text = re.sub(r"^(?:[-*+o]|\d+[.)]|#+)\s+|</?action\b[^<>]*>", "", markup[:MAX_ENTRY_LENGTH])
    # Markdown's links.
    text = re.sub(r"\[([^][]+)\](?:\([^)]*\)|\[[^\]]*\])", r"\1", text)
    text = re.sub(r"\[(#\d+)\]", r"\1", text)
    # The issue roles, links and other roles of reStructuredText.
    text = re.sub(r":(?:issue|pr|pull|gh|bug)\w*:`#?(\d+)`", r"#\1", text)
    text = re.sub(r"`([^`<]++)<[^`>]++>`_+", lambda link: link[1].rstrip(), text)
    text = re.sub(r"`([^`]++)`_+(?!\w)", r"\1", text)
    text = re.sub(_ROLE, lambda role: f"`{role[1].rstrip()}`", text)
    return " ".join(text.replace("``", "`").replace("**", "").split())
