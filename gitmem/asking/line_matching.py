"""Measure how much of a question one line of code answers to, with what stands around it."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from gitmem.asking.terms import Shares, Terms, best_of
from gitmem.history.alignment import has_tokens, is_comment
from gitmem.history.line_ranges import LineRange
from gitmem.store.records import Record

# What a word of the question counts for, by where it is found. On the line itself it counts 1.
_IN_ITS_COMMENT = 0.8
_IN_ITS_SYMBOL_NAME = 0.8
_IN_ITS_COMMIT = 0.7
_ABOVE_ITS_PARAGRAPH = 0.7
_NEXT_LINE = 0.65
_IN_ITS_SYMBOL_DOC = 0.6
_IN_ITS_PATH = 0.6
_ELSEWHERE_IN_RECORD = 0.35
_ELSEWHERE_IN_FILE = 0.25
_FADING = 0.85
_NEARBY_LINES = 6
# A line this near joins the answer if it holds so much more of the question.
_JOINING_LINES = 2
_WORTH_JOINING = 0.15
_MAX_LINE = 400
# The space tells it from a glob such as `src/*`.
_BLOCK_START = re.compile(r"(?:^|\s)/\*+(?:\s|$)")
_DOCSTRING_MARK = re.compile(r"\"\"\"|'''")


class LineMatch(NamedTuple):
    line: int
    text: str
    # The line, with those beside it that hold another part of the question.
    passage: LineRange
    # The share of the question, by weight, that it and its surroundings hold.
    coverage: float
    # The same, with each term counted whole or not at all, and the words that are not there.
    presence: float
    present_count: int
    missing: list[str]
    # The share that the line holds alone, and that its symbol's name, docs and path do.
    own: float
    by_symbol: float
    holds_number: bool


class _Statement(NamedTuple):
    """A line of code."""

    line: int
    text: str
    # The comment right above it, and the last one since a blank line.
    comment: str
    heading: str


def match_lines(
    terms: Terms, record: Record, in_file: Shares, messages: Mapping[str, Shares]
) -> Iterator[LineMatch]:
    """Measure each line of a record's code.

    `messages` has, by a line's text, the shares of the matching commit that wrote it.
    """
    statements, doc = _read(record)
    own = [terms.shares_in(statement.text) for statement in statements]
    comments = [terms.shares_in(statement.comment) for statement in statements]
    said = [best_of((1.0, code), (1.0, note)) for code, note in zip(own, comments, strict=True)]
    of_symbol = best_of(
        (_IN_ITS_SYMBOL_NAME, terms.shares_in(record.symbol or "")),
        (_IN_ITS_SYMBOL_DOC, terms.shares_in(doc)),
        (_IN_ITS_PATH, terms.shares_in(record.path or "")),
    )
    background = best_of(
        (1.0, of_symbol),
        (_ELSEWHERE_IN_FILE, in_file),
        *((_ELSEWHERE_IN_RECORD, shares) for shares in said),
    )
    for index, statement in enumerate(statements):
        if not any(said[index]) and statement.text not in messages:
            continue
        sources = [
            (1.0, own[index]),
            (_IN_ITS_COMMENT, comments[index]),
            (_ABOVE_ITS_PARAGRAPH, terms.shares_in(statement.heading)),
            (1.0, background),
        ]
        if statement.text in messages:
            sources.append((_IN_ITS_COMMIT, messages[statement.text]))
        passage = [statement.line]
        for other in range(max(index - _NEARBY_LINES, 0), index + _NEARBY_LINES + 1):
            if other == index or other >= len(statements):
                continue
            sources.append((_NEXT_LINE * _FADING ** (abs(other - index) - 1), said[other]))
            is_beside = abs(statements[other].line - statement.line) <= _JOINING_LINES
            if is_beside and _gain(terms, own[index], own[other]) >= _WORTH_JOINING:
                passage.append(statements[other].line)
        shares = best_of(*sources)
        yield LineMatch(
            line=statement.line,
            text=statement.text,
            passage=LineRange(min(passage), max(passage)),
            coverage=terms.coverage(shares),
            presence=terms.presence(shares),
            present_count=terms.count_present(shares),
            missing=terms.missing(shares),
            own=terms.coverage(own[index]),
            by_symbol=terms.coverage(of_symbol),
            holds_number=terms.holds_number(own[index]),
        )


def _gain(terms: Terms, held: Shares, more: Shares) -> float:
    return terms.coverage(best_of((1.0, held), (1.0, more))) - terms.coverage(held)


def _read(record: Record) -> tuple[list[_Statement], str]:
    """Split a record into its lines of code, and the docs of its symbol."""
    statements: list[_Statement] = []
    doc: list[str] = []
    comment: list[str] = []
    heading = ""
    in_docstring = in_block = False
    for index, raw in enumerate(record.text.split("\n")):
        text = raw.strip()[:_MAX_LINE]
        if in_docstring or _DOCSTRING_MARK.match(text.removeprefix("r")):
            doc.append(text)
            if len(_DOCSTRING_MARK.findall(text)) == 1:
                in_docstring = not in_docstring
        elif in_block or is_comment(text):
            comment.append(text)
        elif not text:
            heading = ""
        elif has_tokens(text):
            if record.symbol and not statements:
                doc += comment
            heading = " ".join(comment) or heading
            statements.append(_Statement(record.line_at(index), text, " ".join(comment), heading))
            comment = []
        if not in_docstring and _BLOCK_START.search(text):
            in_block = True
        if "*/" in text.rpartition("/*")[2]:
            in_block = False
    return statements, " ".join(doc)
