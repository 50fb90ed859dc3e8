"""Turn the text of a definition's head into its name, its signature and its doc."""

import re
import textwrap

_GENERICS = re.compile(r"<[^<>]*>|\[[^\[\]]*\]")
_ONE_WORD = re.compile(r"""`[^`]*`|"[^"]*"|'[^']*'|\[[^\[\]]*\]""")
_NOT_A_SCOPE = frozenset({"", "prototype", "this", "module", "exports"})
_QUOTES = "'\"`"
# Group 1 is a string, which is matched only so that no comment is seen inside it.
_STRING_OR_COMMENT = re.compile(
    r"""("[^"\n]*"|'[^'\n]*')|(?<=\s)(?:#|//+)\ [^\n]*|/\*.*?(?:\*/|\Z)""", re.DOTALL
)
_MAX_SIGNATURE = 240
_LIGHT_MARKS = (
    r"""(?m)\A(?:@\w*doc\s+(?:~[sS])?"*|"+|\(\*+|\{-\|?|<#|#=|--\[\[|-- ?[|^]|#')"""
    r"""|^[ \t]*(?:;+|%+|![>!]?)|(?:"{3}|\*\)|-\}|#>|=#|\]\])\Z"""
)


def name_parts(kind: str, written: str, owner: str = "") -> list[str]:
    """Split a name into the scopes that it spells out and then itself, whatever its layout."""
    if not owner and written.isidentifier():
        return [written]
    name = " ".join(written.split())
    if kind == "element":
        return [name]
    if kind == "rule":
        return [_normalise_selector(name)]
    scopes = []
    if owner:
        scopes = _split_qualified(owner)
    if kind == "test":
        return [*scopes, _unquote_title(name)]
    *spelled_scopes, last = _split_qualified(name)
    if kind == "impl":
        return [last]
    scopes = [scope for scope in scopes + spelled_scopes if scope not in _NOT_A_SCOPE]
    return [*scopes, last]


def split_name(written: str, separators: str) -> list[str]:
    """Split a light language's name at these separators alone: its names hold any other mark."""
    if written.isidentifier():
        return [written]
    written = " ".join(written.split())
    written = re.sub(r"(?<=\w)\{.*\}$", "", written)  # Julia's type parameters
    pieces = [written]
    if separators and re.search(r"\w", written):  # an operator is one name
        separator = "|".join(map(re.escape, separators.split()))
        pieces = re.findall(rf"""(?:"[^"]*"|'[^']*')|(?:(?!{separator}).)+""", written)
    return [_unquote(piece.strip().lstrip(":") or piece) for piece in pieces] or [written]


def _unquote(name: str) -> str:
    if len(name) > 1 and name[0] == name[-1] and name[0] in _QUOTES:
        return name[1:-1]
    return name


def _normalise_selector(selector: str) -> str:
    """Give a CSS selector one kind of quotes, and one spacing of its combinators and commas."""
    selector = selector.replace("'", '"')
    selector = re.sub(r" ?([>+~])(?!=) ?", r" \1 ", selector)
    return re.sub(r" ?, ?", ", ", selector).strip()


def _unquote_title(title: str) -> str:
    if title[0] not in _QUOTES:
        return title
    return re.sub(r"\\(['\"])", r"\1", title[1:-1])


def _split_qualified(name: str) -> list[str]:
    """Split a name at `.` and `::`, dropping its quotes, type arguments and pointer marks."""
    if _ONE_WORD.fullmatch(name):
        return [name.strip(_QUOTES)]
    if operator := re.search(r"(?:^|::)operator\b ?(\(\)|[^(]*)", name):
        scopes = _split_qualified(name[: operator.start()])
        symbol = operator[1]
        if symbol[:1].isalpha():
            return [*scopes, f"operator {symbol.strip()}"]
        return [*scopes, f"operator{symbol.strip()}"]
    if re.match(r"[*&(']*\w", name):
        while (shorter := _GENERICS.sub("", name)) != name:
            name = shorter
        name = re.sub(r"^(?:[*&(]|'\w+ |mut |dyn )+|\)", "", name) or name
    return [part.strip(_QUOTES + ":") for part in re.split(r"::|\.", name)]


def one_line(header: bytes) -> str:
    """Put a definition's head on one line, without its comments and what opens its body."""
    text = header[: _MAX_SIGNATURE * 4].decode(errors="replace")
    if "#" in text or "/" in text:
        text = _STRING_OR_COMMENT.sub(r"\1", text)
    text = " ".join(text.split())
    if "( " in text or " )" in text:
        text = re.sub(r"(?<=\() |,? (?=\))", "", text)
    text = text.rstrip(" :{;\\")
    text = text.removesuffix(" =>").removesuffix(" =")
    return text[:_MAX_SIGNATURE]


def without_light_marks(comment: str) -> str:
    """Strip the comment marks of light languages, such as `;;`, `(* *)` and `@doc "..."`."""
    text = re.sub(_LIGHT_MARKS, "", comment)
    is_quoted = comment.startswith(("@", '"')) and text.count('"') % 2 == 1
    if is_quoted:
        text = text.removesuffix('"')
    return textwrap.dedent(text)
