"""Quoted text in a query is a phrase: a result must hold its words side by side, in that order."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from gitmem.store.records import Record
from gitmem.store.terms import is_cjk, stems, words

# A single quote is an apostrophe too, so it counts only around the whole query.
_QUOTED = r"(?<!\w)\"([^\"]+)\"(?!\w)|\u201c([^\u201c\u201d]+)\u201d|\A'([^']+)'\Z"
_MAX_PHRASES = 8


class Phrase(NamedTuple):
    """Case does not count, nor what stands between the words: a comment may wrap anywhere."""

    text: str

    @property
    def stems(self) -> list[str]:
        """What the index has of every record that holds it, in whatever case."""
        return [own[0] for word in words(self.text) if (own := stems(word))]

    def is_in(self, record: Record) -> bool:
        held = f" {_plain(record.title)} | {_plain(record.text)} "
        wanted = _plain(self.text)
        # Chinese and Japanese have no spaces to mark where a word ends.
        before = "" if is_cjk(wanted) else " "
        after = "" if is_cjk(wanted[-1]) else " "
        return before + wanted + after in held


def phrases_in(text: str) -> list[Phrase]:
    if not any(mark in text for mark in "\"\u201c'"):  # a hook is spared compiling the pattern
        return []
    quoted = ("".join(groups) for groups in re.findall(_QUOTED, text))
    return [Phrase(inside) for inside in quoted if stems(inside)][:_MAX_PHRASES]


def holds_all(record: Record, phrases: Sequence[Phrase]) -> bool:
    return all(phrase.is_in(record) for phrase in phrases)


def _plain(text: str) -> str:
    return " ".join(words(text.encode(errors="replace").decode())).lower()
