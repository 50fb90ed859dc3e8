"""Turn the text of a definition's head into its name and its signature."""

import re

_GENERICS = re.compile(r"<[^<>]*>|\[[^\[\]]*\]")
_ONE_WORD = re.compile(r"""`[^`]*`|"[^"]*"|'[^']*'|\[[^\[\]]*\]""")
_NOT_A_SCOPE = frozenset({"", "prototype", "this", "module", "exports"})
_QUOTES = "'\"`"
_STRING_OR_COMMENT = re.compile(
    r"""("[^"\n]*"|'[^'\n]*')|(?<=\s)(?:#|//+)\ [^\n]*|/\*.*?(?:\*/|\Z)""", re.DOTALL
)
_MAX_SIGNATURE = 240


def name_parts(kind: str, written: str, owner: str = "") -> list[str]:
    """The scopes that a name spells out, then the name, the same under any layout."""
    if not owner and written.isidentifier():
        return [written]
    name = " ".join(written.split())
    if kind == "element":
        return [name]
    if kind == "rule":
        name = re.sub(r" ?([>+~])(?!=) ?", r" \1 ", name.replace("'", '"'))
        return [re.sub(r" ?, ?", ", ", name).strip()]
    scopes = _path(owner) if owner else []
    if kind == "test":
        return [*scopes, re.sub(r"\\(['\"])", r"\1", name[1:-1]) if name[0] in _QUOTES else name]
    *spelled, last = _path(name)
    if kind == "impl":
        return [last]
    return [scope for scope in scopes + spelled if scope not in _NOT_A_SCOPE] + [last]


def _path(name: str) -> list[str]:
    if _ONE_WORD.fullmatch(name):
        return [name.strip(_QUOTES)]
    if operator := re.search(r"(?:^|::)(operator\b) ?(\(\)|[^(]*)", name):
        space = " " if operator[2][:1].isalpha() else ""
        return [*_path(name[: operator.start()]), f"operator{space}{operator[2].strip()}"]
    if re.match(r"[*&(']*\w", name):
        while (shorter := _GENERICS.sub("", name)) != name:
            name = shorter
        name = re.sub(r"^(?:[*&(]|'\w+ |mut |dyn )+|\)", "", name) or name
    return [part.strip(_QUOTES + ":") for part in re.split(r"::|\.", name)]


def one_line(header: bytes) -> str:
    """A definition's head without its comments, its wrapping and what opens its body."""
    text = header[: _MAX_SIGNATURE * 4].decode(errors="replace")
    if "#" in text or "/" in text:
        text = _STRING_OR_COMMENT.sub(r"\1", text)
    text = " ".join(text.split())
    if "( " in text or " )" in text:
        text = re.sub(r"(?<=\() |,? (?=\))", "", text)
    text = text.rstrip(" :{;\\")
    return text.removesuffix(" =>").removesuffix(" =")[:_MAX_SIGNATURE]
