"""Whether a call that suited a function's old parameters still suits its new ones."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from callgraph.document import Version
from callgraph.languages import family_of

_PIECE = re.compile(
    r'''"""(?s:.*?)"""|"(?:\\.|[^"\\\n])*"|(?<![&<\w])'(?:\\.|[^'\\\n])*'|'''
    r"(?P<comment>(?<!\S)(?:#\s|//)[^\n]*|/\*(?s:.*?)\*/)|[-=]>|\w+|\s+|."
)
_RECEIVER = re.compile(r"(?:&?\s*(?:'\w+ )?(?:mut )?self|cls|this)(?:\s*:.*)?$")
_MAX_LIST = 4000
# Here a parameter is known by its name. Elsewhere its type is part of what callers rely on.
_UNTYPED = ("python", "ruby", "php", family_of("typescript"))


class _Parameter(NamedTuple):
    name: str
    # None if only its name can pass it.
    position: int | None
    is_optional: bool


class Mismatch(NamedTuple):
    problem: str
    # A call that passes this name, or something in this position, is the one to suffer.
    name: str = ""
    position: int | None = None
    # Or else the call that passes neither.
    if_absent: bool = False

    def affects(self, arguments: list[str]) -> bool:
        if not self.name:
            return True
        if any(each.startswith(("*", "...")) for each in arguments):
            return False  # there is no telling
        plain = [each for each in arguments if not re.match(r"\w+\s*(?:=(?![=>])|: )", each)]
        is_named = any(re.match(rf"{re.escape(self.name)}\s*[=:]", each) for each in arguments)
        is_passed = is_named or (self.position is not None and len(plain) > self.position)
        return is_passed != self.if_absent


def bracketed(text: str, name: str, *, has_types: bool = False) -> list[str] | None:
    """The items in the round brackets that follow a name; None if there are none."""
    opening = re.search(rf"(?<![\w$]){re.escape(name)}\b[^(\n]*\(", text[:_MAX_LIST])
    openers, closers = ("([{<", ")]}>") if has_types else ("([{", ")]}")
    items, depth = [""], 0
    for piece in _PIECE.finditer(text[opening.end() : _MAX_LIST]) if opening else ():
        if depth == 0 and piece[0] == ")":
            return [" ".join(item.split()) for item in items if item.strip()]
        depth += (piece[0] in tuple(openers)) - (piece[0] in tuple(closers))
        if depth == 0 and piece[0] == ",":
            items.append("")
        elif not piece["comment"]:
            items[-1] += piece[0]
    return None


def mismatches(old: Version, new: Version) -> list[Mismatch]:
    """Nothing where every call still fits, as when a parameter with a default is added."""
    was, now = _parameters(old), _parameters(new)
    was_async, is_async = ("async" in side.header_tokens[:8] for side in (old, new))
    found = [Mismatch("is now async")] * (is_async > was_async)
    # JavaScript can await any value.
    if was_async > is_async and family_of(new.document.language) != family_of("typescript"):
        found.append(Mismatch("is no longer async"))
    if was is None or now is None:
        return found
    if family_of(new.document.language) in _UNTYPED:
        return [*found, *_by_name(was, now)]
    added = now[len(was) :]
    is_same = [each.name for each in was] == [each.name for each in now[: len(was)]]
    is_kept = is_same and all(each.is_optional for each in added)
    return found if is_kept else [*found, Mismatch("has other parameters")]


def _by_name(was: list[_Parameter], now: list[_Parameter]) -> Iterator[Mismatch]:
    olds, news = ({each.name: each for each in side} for side in (was, now))
    in_place = {each.position: each for each in now if each.name not in olds}
    takes_any = any(each.name.startswith(("*", "...")) for each in now)
    for old in was:
        new = news.get(old.name)
        if new is None and old.position is not None and old.position in in_place:
            heir = in_place[old.position]
            olds[heir.name] = old
            yield Mismatch(f"takes {heir.name} in place of {old.name}", old.name)
        elif new is None and not takes_any:
            yield Mismatch(f"no longer takes {old.name}", old.name, old.position)
        elif new and old.position is not None and new.position != old.position:
            yield Mismatch(f"takes {old.name} in another place", "\0", old.position)
    for new in now:
        if not new.is_optional and (new.name not in olds or olds[new.name].is_optional):
            yield Mismatch(f"now needs {new.name}", new.name, new.position, if_absent=True)


def _parameters(version: Version) -> list[_Parameter] | None:
    symbol, language = version.symbol, version.document.language
    lines = version.text.decode().split("\n")[symbol.start_line - symbol.first_line :]
    head = "\n".join(line for line in lines[:200] if not line.lstrip().startswith("@"))
    if (items := bracketed(head, symbol.name, has_types=True)) is None:
        return None
    found: list[_Parameter] = []
    by_position = True
    for item in (each for each in items if each != "/" and not _RECEIVER.match(each)):
        declared, *default = re.split(r"=(?!>)", item, maxsplit=1)
        is_rest = item.startswith("*") or "..." in declared
        by_position &= not (is_rest and language == "python")
        is_optional = bool(default or is_rest or re.match(r"\w+\?", item))
        if item != "*":
            position = len(found) if by_position else None
            found.append(_Parameter(_identity(declared.strip(), language), position, is_optional))
    return found


def _identity(declared: str, language: str) -> str:
    if family_of(language) in _UNTYPED:
        if declared.startswith(("{", "[")):
            return declared[0]
        return "".join(declared.partition(":")[0].split()[-1:]).rstrip("?")
    # Only the type: `name: Type`, `name Type` in Go, and otherwise `Type name`.
    if typed := re.match(r"[\w ]+:(?!:)(.*)", declared):
        return "".join(typed[1].split())
    return "".join(re.sub(r"^\w+ " if language == "go" else r"(?<=\W)\w+$", "", declared).split())
