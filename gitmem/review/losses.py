"""The lines of code that a change really removes or alters."""

import contextlib
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from callgraph.document import Version
from callgraph.parser import ParseCrash
from callgraph.symbols import NO_PARENT, descendants, tokens
from gitmem.graph.mentions import is_import
from gitmem.history.alignment import Alignment, has_tokens, is_comment, is_prose
from gitmem.index.outlines import Outlined
from gitmem.review.diff import Diff, Edit, File, Sighted
from gitmem.review.likeness import words_of

_CONDITION = re.compile(r"\s*(?:\}? ?else if|if|elif|while|unless|except|and|or|&&|\|\|)\W")
# A condition that only gains a clause still says what it said, for fewer or more cases.
_NARROWED = 0.4
# A shorter line may turn up elsewhere by chance.
_MIN_MOVED = 15


class Loss(NamedTuple):
    file: File
    # None for the lines outside any symbol.
    edit: Edit | None
    # By line number in the old file: how much of it goes, from 0 to 1.
    lines: dict[int, float]


class Losses:
    def __init__(self, diff: Diff) -> None:
        self._diff = diff
        self._new_names = {
            edit.old.version.symbol.name: edit.new.version.symbol.name
            for edit in diff.edits
            if edit.old and edit.new and "renamed" in edit.changes
        }
        self._arrived: set[str] = set()
        for file in diff.files:
            gained = Counter(map(_squeezed, file.new_lines)) - Counter(
                map(_squeezed, file.old_lines)
            )
            self._arrived.update(gained)

    def __iter__(self) -> Iterator[Loss]:
        """One for each symbol whose code changes, even if it only gains lines."""
        for edit in self._diff.edits:
            if edit.old and edit.alters_code:
                with contextlib.suppress(ParseCrash):
                    yield Loss(edit.old.file, edit, self._in_symbol(edit.old, edit.new))
        for file in self._diff.files:
            if file.new.path and not file.is_half_written and (lines := self._at_top_level(file)):
                yield Loss(file, None, lines)

    def _renamed(self, text: str) -> str:
        """Following a rename overwrites nothing."""
        if not self._new_names:
            return text
        return re.sub(r"\w+", lambda word: self._new_names.get(word[0], word[0]), text)

    def _in_symbol(self, old: Sighted, new: Sighted | None) -> dict[int, float]:
        docs = old.version.docs
        lines = _own_lines(old.file.old_lines, old.version)
        if new is None:
            symbol = old.version.symbol
            lines = dict(enumerate(old.file.old_lines, 1))
            inside = range(symbol.first_line, min(symbol.end_line, len(lines)) + 1)
            code = {at: lines[at] for at in inside if not is_prose(lines[at], docs)}
            return self._compared(code, [], None)
        code = {at: text for at, text in lines.items() if not is_prose(text, docs)}
        heirs = _own_lines(new.file.new_lines, new.version).values()
        # The parser knows which words are code, and which are comments or annotations.
        ours, theirs = words_of(self._renamed(_code(old.version))), words_of(_code(new.version))
        kept = [text for text in heirs if not is_prose(text, new.version.docs)]
        return self._compared(code, kept, _deleted(ours, theirs))

    def _at_top_level(self, file: File) -> dict[int, float]:
        old, new = _top_level(file.old_lines, file.old), _top_level(file.new_lines, file.new)
        deleted = _deleted(
            *(words_of("\n".join(map(_uncommented, side.values()))) for side in (old, new))
        )
        return self._compared(old, list(new.values()), deleted) if deleted else {}

    def _compared(
        self, old: dict[int, str], new: list[str], deleted: set[str] | None
    ) -> dict[int, float]:
        texts = [self._renamed(text) for text in old.values()]
        # Run backwards, an alignment tells where each old line went.
        alignment = Alignment("\n".join(texts).encode(), "\n".join(new).encode())
        staying = set(map(_squeezed, new))
        lost = {}
        for index, (number, text) in enumerate(zip(old, texts, strict=True)):
            share = 1 - sum(share for _, share in alignment.sources(index))
            squeezed = _squeezed(text)
            has_moved = len(squeezed) > _MIN_MOVED and squeezed in self._arrived
            if share < 0.01 or has_moved or not has_tokens(text):
                continue
            if deleted is None or deleted.intersection(words_of(_uncommented(text))):
                lost[number] = share
            elif _CONDITION.match(text) and squeezed not in staying:
                lost[number] = _NARROWED * share
        return lost


def _squeezed(line: str) -> str:
    return " ".join(words_of(line))


def _uncommented(line: str) -> str:
    return re.split(r"\s(?:#|//)\s", line, maxsplit=1)[0]


def _code(version: Version) -> str:
    (shape,) = version.document.shapes([version.index])
    return " ".join([*tokens(shape.header_code), *tokens(shape.body_code)])


def _deleted(old: list[str], new: list[str]) -> set[str]:
    from rapidfuzz.distance import Indel

    return {old[edit.src_pos] for edit in Indel.editops(old, new) if edit.tag == "delete"}


def _own_lines(lines: list[str], version: Version) -> dict[int, str]:
    """Without those of the symbols inside it."""
    symbol, symbols = version.symbol, version.document.symbols
    numbers = set(range(symbol.first_line, min(symbol.end_line, len(lines)) + 1))
    for inner in (symbols[index] for index in descendants(symbols, version.index)):
        numbers.difference_update(range(inner.first_line, inner.end_line + 1))
    return {number: lines[number - 1] for number in sorted({*numbers, symbol.start_line})}


def _top_level(lines: list[str], file: Outlined) -> dict[int, str]:
    """The code outside any symbol, less imports and the file's doc comment."""
    numbered = dict(enumerate(lines, 1))
    for symbol in (each for each in file.facts.symbols if each.parent == NO_PARENT):
        for number in range(symbol.first_line, symbol.end_line + 1):
            numbered.pop(number, None)
    code, in_prose = {}, False
    for number, text in numbered.items():
        was_in_prose, in_prose = in_prose, in_prose ^ (text.count('"""') % 2 == 1)
        if not (was_in_prose or is_comment(text) or (file.language and is_import(text))):
            code[number] = text
    return code
