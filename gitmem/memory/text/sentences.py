"""Split the prose of a message into sentences. Code, tables and quotations are not prose."""

import re
from typing import NamedTuple

_FENCED = r"(?ms)^[ \t]*(```|~~~).*?(?:^[ \t]*\1[^\n]*|\Z)"
_NOT_PROSE = r"[ \t]*(?:[>|#<]|\$ |File \"|at \S+ \(|\[cut: |[-=*_]{3,}\s*$)"
_ITEM = r"[ \t]*(?:[-*+•]|\d{1,2}[.)])[ \t]+(?:\[[ x]\] )?"
# A piece of inline code is passed over whole, so that no sentence ends inside one.
_END = r"""`[^`\n]*`|\b(?:e\.g|i\.e|vs|etc|cf)\.|(?<![.!?])(?P<stop>[.!?]++["')\]]*+)\s+"""
_EMPHASIS = r"(?P<code>`[^`\n]*`)|\*\*(?=\S)(?P<bold>[^*\n]+)\*\*"


class Paragraph(NamedTuple):
    sentences: list[str]
    # It is an item of a list.
    is_item: bool


def paragraphs(message: str) -> list[Paragraph]:
    """Split a message into paragraphs of sentences. An item of a list is a paragraph."""
    blocks: list[list[str]] = [[]]
    items = set()
    for line in re.sub(_FENCED, "\n", message).split("\n"):
        item = re.match(_ITEM, line)
        is_code = not item and not blocks[-1] and line.startswith(("    ", "\t"))
        if not line.strip() or is_code or re.match(_NOT_PROSE, line):
            blocks.append([])
        elif item:
            items.add(len(blocks))
            blocks.append([line[item.end() :]])
        else:
            blocks[-1].append(line)
    return [
        Paragraph(_split(" ".join(" ".join(block).split())), number in items)
        for number, block in enumerate(blocks)
        if block
    ]


def sentences(message: str) -> list[str]:
    return [sentence for paragraph in paragraphs(message) for sentence in paragraph.sentences]


def numbered_items(message: str) -> dict[str, str]:
    """Map each number of a list to the first sentence of its item."""
    items = re.findall(r"(?m)^[ \t]*(\d)[.)][ \t]+(\S.*)", message)
    return {number: _split(item)[0] for number, item in items}


def _split(paragraph: str) -> list[str]:
    paragraph = re.sub(_EMPHASIS, lambda match: match["code"] or match["bold"], paragraph)
    pieces = []
    start = 0
    for match in re.finditer(_END, paragraph):
        if match["stop"]:
            pieces.append(paragraph[start : match.end()].strip())
            start = match.end()
    pieces.append(paragraph[start:].strip())
    return list(filter(None, pieces))
