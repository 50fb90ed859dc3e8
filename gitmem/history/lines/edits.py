"""Compare a line with its source, token by token: what was kept, renamed, dropped or written."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz.distance import Indel

from callgraph.languages import deep_language_of
from callgraph.text import split_lines
from gitmem.history.alignment import indentation, is_comment
from gitmem.history.lines.diff import LineDiff
from gitmem.history.lines.patches import FilePatch
from gitmem.history.lines.sources import Source
from gitmem.history.lines.tokens import DECLARING, Token, defined_name, parts_of, tokens_of
from gitmem.history.lines.trail import FROM_NEIGHBOUR, WRITTEN, TouchKind
from gitmem.index.sections import is_doc

# A statement that is wrapped or joined spreads over so many lines on each side.
_WRAP_REACH = 6
# A line whose neighbours are this alike was moved as a part of a block.
_WITH_NEIGHBOURS = 0.7
_UNFINISHED = re.compile(r"(?:[(\\]|\s(?:[-+*/%|&=?]|&&|\|\||and|or))$")
_CONTINUING = re.compile(r"\??\.\w|(?:[+/%|&?:]|&&|\|\||and|or)\s")


class Edit(NamedTuple):
    kind: TouchKind
    # These are as in `Touch`.
    origins: list[int]
    gone: list[int]
    dropped: float


class _Matching(NamedTuple):
    # For each new token, the index of an equal old one, or `WRITTEN`.
    origins: list[int]
    # The indexes of a new token and an old one, in whose place it stands.
    replacements: list[tuple[int, int]]
    # The tokens that both lines have differ in order or in number.
    is_rearranged: bool


def compare_tokens(own: FilePatch, line: int, source: Source) -> Edit:
    """Tell what became of the source in a line that `own` added."""
    new_text = own.diff.new_lines[line]
    old_text = source.file.diff.old_lines[source.line]
    new = tokens_of(new_text)
    old = tokens_of(old_text)
    if _is_regrouped(own, line, source):
        return Edit("changed", [WRITTEN] * len(new), [], 0.0)
    origins, replacements, is_rearranged = _match(new, old)
    if source.as_value:
        origins = [FROM_NEIGHBOUR if origin == WRITTEN else origin for origin in origins]
        return Edit(source.as_value, origins, [], 0.0)

    old_hunk = source.file.diff.hunk_of_old(source.line).old
    joined = _tokens_around(source.file.diff.old_lines, source.line, old_hunk, new)
    wrapped = _tokens_around(own.diff.new_lines, line, own.diff.hunk_of_new(line).new, old)
    joined |= _merged_in(
        source, old_hunk, [new[at] for at, origin in enumerate(origins) if origin == WRITTEN]
    )
    is_renamed = False
    may_differ = is_rearranged and not (joined or wrapped)
    for new_at, old_at in replacements:
        is_defined = new[new_at] == defined_name(new_text) and old[old_at] == defined_name(old_text)
        if is_defined or _is_rename(new[new_at], old[old_at], own, source.file):
            origins[new_at] = old_at
            is_renamed = True
        elif old[old_at].is_odd_number and _looks_constant(new[new_at]):
            # It is likely the same value, under a name that is defined elsewhere.
            origins[new_at] = old_at
            may_differ = True
    for at, token in enumerate(new):
        if origins[at] == WRITTEN and (token.text in joined or token.text in DECLARING):
            origins[at] = FROM_NEIGHBOUR

    kept = wrapped.union(token.text for token in new)
    gone = [at for at, token in enumerate(old) if token.text not in kept]
    replaced = {old[old_at].text for _, old_at in replacements}
    dropped = [old[at].weight for at in gone if old[at].text not in replaced | DECLARING]
    if WRITTEN in origins or dropped or may_differ:
        return Edit("changed", origins, gone, max(dropped, default=0.0))
    return Edit("renamed" if is_renamed or gone else "reformatted", origins, gone, 0.0)


def _match(new: Sequence[Token], old: Sequence[Token]) -> _Matching:
    """Match equal tokens. Of two equal ones the first stands for both, since it may be older."""
    first_index: dict[str, int] = {}
    for index, token in enumerate(old):
        first_index.setdefault(token.text, index)
    origins = [first_index.get(token.text, WRITTEN) for token in new]
    new_texts = [token.text for token in new]
    old_texts = [token.text for token in old]

    replacements: list[tuple[int, int]] = []
    # Every line has operators. One that lost its place amid new tokens is a new one.
    is_reworded = WRITTEN in origins
    new_at = old_at = 0
    for block in Indel.opcodes(old_texts, new_texts).as_matching_blocks():
        written = [at for at in range(new_at, block.b) if origins[at] == WRITTEN]
        gone = [at for at in range(old_at, block.a) if old_texts[at] not in new_texts]
        # From the end, since `a.name` may have become `b.c.new_name`.
        replacements += zip(reversed(written), reversed(gone), strict=False)
        for at in range(new_at, block.b):
            if is_reworded and new[at].kind == "operator":
                origins[at] = WRITTEN
        new_at = block.b + block.size
        old_at = block.a + block.size

    new_order = [text for text in new_texts if text in first_index]
    old_order = [text for text in old_texts if text in new_texts]
    return _Matching(origins, replacements, new_order != old_order)


def _is_regrouped(own: FilePatch, line: int, source: Source) -> bool:
    """Tell whether a setting went to another section, as a dependency does to the optional ones.

    In a file of settings, the section is a part of what a line says.
    """
    if not source.is_moved or source.file is not own or source.context >= _WITH_NEIGHBOURS:
        return False
    if source.as_value or deep_language_of(own.old_path) or is_doc(own.old_path):
        return False
    new_section = _section_of(split_lines(own.diff.new_text.decode()), line)
    old_section = _section_of(split_lines(own.diff.old_text.decode()), source.line)
    return new_section != old_section


def _section_of(lines: list[str], line: int) -> str:
    """Return the nearest line above that is indented less, or is a `[heading]`."""
    indent = indentation(lines[line])
    for above in reversed(lines[:line]):
        text = above.strip()
        is_outer = indentation(above) < indent
        if text and not is_comment(text) and (is_outer or above.startswith("[")):
            return text
    return ""


def _is_rename(new: Token, old: Token, new_file: FilePatch, old_file: FilePatch) -> bool:
    """Tell whether a token only spells the old one anew, or is the new name of the old value."""
    if new.kind != "name":
        return False
    if old.is_literal:
        definitions = new_file.added.like(new.text)
        return any(_defines(new_file.diff.new_lines[line], new, old) for line in definitions)
    if old.kind != "name":
        return False
    if "".join(parts_of(new.text)) == "".join(parts_of(old.text)):
        return True
    # One replacement may be a choice between two things. Several in a file are a new name.
    lost = -_lines_gained(old.text, old_file.diff)
    return lost > 1 and _lines_gained(new.text, new_file.diff) > 1


def _looks_constant(token: Token) -> bool:
    return token.kind == "name" and token.text[0].isupper()


def _defines(line: str, name: Token, value: Token) -> bool:
    defined = defined_name(line)
    if defined is None or defined.text != name.text:
        return False
    return any(token.text == value.text for token in tokens_of(line))


@lru_cache(maxsize=64)
def _lines_gained(name: str, diff: LineDiff) -> int:
    """Tell how many more lines hold a name than did before."""
    word = re.escape(name.encode())
    # It starts with the name, which makes the search fast.
    pattern = re.compile(word + rb"(?<!\w" + word + rb")(?!\w).*")
    return len(pattern.findall(diff.new_middle)) - len(pattern.findall(diff.old_middle))


def _merged_in(source: Source, hunk: range, written: Sequence[Token]) -> set[str]:
    """Return the new tokens if they all left the lines nearby, as when an `if` becomes an `||`."""
    names = {token.text for token in written if token.weight >= 1 and token.kind != "operator"}
    nearby = [line for line in hunk if 0 < abs(line - source.line) <= _WRAP_REACH]
    lost = {token.text for line in nearby for token in tokens_of(source.file.diff.old_lines[line])}
    if len(names) > 1 and names <= lost:
        return {token.text for token in written}
    return set()


def _tokens_around(lines: list[str], line: int, hunk: range, other: Sequence[Token]) -> set[str]:
    """Return the tokens of the neighbours that, with this line, make up the line `other`."""
    wanted = {token.text for token in other}
    found: set[str] = set()
    above = range(line - 1, max(line - _WRAP_REACH, hunk.start) - 1, -1)
    below = range(line + 1, min(line + _WRAP_REACH + 1, hunk.stop))
    for side in (above, below):
        nearest = line
        for number in side:
            texts = {token.text for token in tokens_of(lines[number])}
            is_mostly_wanted = 2 * len(texts & wanted) >= len(texts)
            first, second = sorted((nearest, number))
            if not (is_mostly_wanted or _is_one_expression(lines[first], lines[second])):
                break
            found |= texts
            nearest = number
    return found


def _is_one_expression(line: str, next_line: str) -> bool:
    if next_line.startswith("- ") and not (line.startswith("- ") or line.endswith(":")):
        return True  # a subtraction, where it is not an item of a list
    return bool(_UNFINISHED.search(line) or _CONTINUING.match(next_line))
