"""Split a line of any language into the tokens that carry its meaning."""

import re
import zlib
from functools import lru_cache
from typing import Literal, NamedTuple

from gitmem.history.alignment import has_tokens, is_comment

Kind = Literal["number", "text", "constant", "operator", "name", "keyword"]

_MAX_LINE = 1000
_WORD = r"\d+(?:\.\d+)+(?:[a-z]+\d*)?|\w+"
# In Python `//` divides. So it starts a comment only after a statement's end, or before two words.
_SLASHES = (
    r"(?<=[;{},]\s)//|(?<=[;{},])//"
    r"|(?<=\s)//(?=\s*+$|\s*+[^\s/]*\w\S*\s+(?!(?:if|else|for|in|and|or)\b)[\w'`(\"])"
)
_PIECE = re.compile(
    r"""(?P<comment>(?<=\s)(?:\#|--)(?:\s|$)|/\*(?=[\s*])|SLASHES)
    |(?<![\w&<])[A-Za-z]{0,2}(?P<quote>["'`])(?P<string>(?:\\.|(?!(?P=quote)).)*+)(?P=quote)
    |(?P<word>WORD)
    |->|=>|<-
    |(?P<operator>//|[=!]==?|[<>~+*/%|&^-]=|&&|\|\||\?\?|<<|>>|(?<!\w)!|[+%^~]
        |(?<=\s)[<>*/&|](?=\s)|(?<!\w)-|(?<=\w)[-<>*/](?=\d))
    """.replace("WORD", _WORD).replace("SLASHES", _SLASHES),
    re.VERBOSE,
)
_IN_STRING = re.compile(rf"{_WORD}|[<>=!~]=|~>?|[<>^]")
# What else a string holds is one token, so that a change to a pattern or a format is seen.
_NO_SIGN = re.compile(r"""[\w\s"'`\\./<>=!~^,-]+""")
_WORD_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_]+|\d+")
_ASSIGNMENT = re.compile(r"""["']?\s*(?::(?!:)|=(?![=>~]))""")
_TYPE_SUFFIX = re.compile(r"(?<=\d)(?:[ul]{1,3}|[iuf](?:8|16|32|64|size)|\.0)$")

_OPERATOR_WORDS = {"and": "&&", "or": "||", "not": "!"}
_CONSTANTS = {"true": "true", "false": "false", "none": "null", "nil": "null", "null": "null"}
_KEYWORDS = frozenset(
    """as auto bool boolean case char class const crate def define do double elif else elsif end
    export final float fn for from fun func function i32 i64 if import in int is let long mut new
    private protected pub public readonly return self static str string struct the then this u8
    u16 u32 u64 unsigned use usize val var void""".split()  # noqa: SIM905
)
# These say that something is declared, and little about what it does.
DECLARING = frozenset(
    {"const", "def", "final", "fn", "fun", "func", "function", "let", "val", "var"}
)
_TRIVIAL_NUMBERS = ("0", "1")
# These mostly turn one unit into another.
_UNIT_NUMBERS = ("60", "1000", "1024", "1000000")
# What all the words of one string weigh together.
_STRING_WEIGHT = 4.0
_OPTION_WEIGHT = 3.0


class Token(NamedTuple):
    # The same for each spelling, as of `and` and `&&`, or of `1_000` and `1000L`.
    text: str
    kind: Kind
    # How surely whoever wrote it made a choice: most for an odd number, least for a keyword.
    weight: float
    start: int
    end: int

    @property
    def is_literal(self) -> bool:
        return self.kind in ("number", "text", "constant")

    @property
    def is_odd_number(self) -> bool:
        return self.kind == "number" and self.text not in _TRIVIAL_NUMBERS + _UNIT_NUMBERS


@lru_cache(maxsize=50_000)
def tokens_of(line: str) -> tuple[Token, ...]:
    """Return a line's tokens. Brackets, quotes and a comment after code are not among them."""
    if is_comment(line):
        tokens = [_word(match) for match in re.finditer(_WORD, line[:_MAX_LINE])]
    else:
        tokens = _code_tokens(line[:_MAX_LINE])
    # A rest that is too long to read, or a line of mere signs, is one token.
    rest = line[_MAX_LINE:]
    if not tokens and has_tokens(line):
        rest = line
    if rest:
        tokens.append(Token(str(zlib.crc32(rest.encode())), "keyword", 1.0, 0, len(line)))
    return tuple(tokens)


def _code_tokens(line: str) -> list[Token]:
    tokens = []
    for piece in _PIECE.finditer(line):
        if piece["comment"]:
            break
        if piece["word"]:
            tokens.append(_word(piece))
        elif piece["operator"]:
            tokens.append(_operator(piece[0], *piece.span()))
        elif piece["quote"]:
            tokens += _string_tokens(piece)
    return tokens


def _operator(text: str, start: int, end: int) -> Token:
    is_condition = text[0] in "=!<>" or text in ("&&", "||")
    return Token(text, "operator", 2.0 if is_condition else 1.0, start, end)


def _word(match: re.Match[str]) -> Token:
    text = match[0]
    lower = text.lower()
    if text[0].isdigit():
        number = _in_decimal(_TYPE_SUFFIX.sub("", lower.replace("_", "")))
        weight = 3.0 if number in _TRIVIAL_NUMBERS + _UNIT_NUMBERS else 8.0
        return Token(number, "number", weight, *match.span())
    if lower in _CONSTANTS:
        constant = _CONSTANTS[lower]
        return Token(constant, "constant", 1.0 if constant == "null" else 4.0, *match.span())
    if text in _OPERATOR_WORDS:
        return _operator(_OPERATOR_WORDS[text], *match.span())
    if text in _KEYWORDS:
        return Token(text, "keyword", 0.2, *match.span())
    if match.string.endswith((" -", " --"), 0, match.start()):  # a command's option, like -O2
        return Token(text, "text", _OPTION_WEIGHT, *match.span())
    # In `conn.state.retries` the last name tells what is meant, and the others where it is kept.
    if len(text) < 3 or match.string.startswith((".", "->", "::"), match.end()):
        return Token(text, "name", 0.5, *match.span())
    return Token(text, "name", 1.5 if len(parts_of(text)) > 1 else 1.0, *match.span())


def _in_decimal(number: str) -> str:
    """Spell 0x1ED, 0o755 and 0755 alike."""
    if re.fullmatch(r"0[0-7]{3}", number):
        return str(int(number, 8))
    if re.fullmatch(r"0x[0-9a-f]{1,32}|0o[0-7]{1,32}|0b[01]{1,64}", number):
        return str(int(number, 0))
    return number


def _string_tokens(string: re.Match[str]) -> list[Token]:
    """Split a string into its words, so that a message or a version range can be edited."""
    words = list(_IN_STRING.finditer(string.string, *string.span("string")))
    if not words:
        weight = _STRING_WEIGHT if string["string"] else 1.0
        return [Token(f'"{string["string"]}"', "text", weight, *string.span())]
    tokens = []
    for word in words:
        token = _word(word)
        if token.kind != "number":
            token = token._replace(kind="text", weight=_STRING_WEIGHT / len(words) ** 0.5)
        tokens.append(token)
    if signs := _NO_SIGN.sub("", string["string"]):
        tokens.append(Token(f'"{signs}"', "text", 1.0, *string.span()))
    return tokens


@lru_cache(maxsize=50_000)
def parts_of(name: str) -> tuple[str, ...]:
    """Split `maxIdleTime` or `MAX_IDLE_TIME` into the same three words."""
    return tuple(part.lower() for part in _WORD_PART.findall(name))


@lru_cache(maxsize=50_000)
def defined_name(line: str) -> Token | None:
    """Return the name that a line gives a value to: NAME in `NAME = 5` or `#define NAME 5`."""
    for token in tokens_of(line):
        if token.kind not in ("name", "keyword", "text"):
            return None
        is_assigned = _ASSIGNMENT.match(line, token.end)
        is_defined = line[: token.start].rstrip().endswith("define")
        if token.kind != "keyword" and (is_assigned or is_defined):
            return token
    return None
