"""Tell whether a call that suited a function's old parameters still suits its new ones."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from callgraph.document import Version
from callgraph.languages import family_of

_TOKEN = re.compile(
    r'''"""(?s:.*?)"""|"(?:\\.|[^"\\\n])*"|(?<![&<\w])'(?:\\.|[^'\\\n])*'|'''
    r"(?P<comment>(?<!\S)(?:#\s|//)[^\n]*|/\*(?s:.*?)\*/)|[-=]>|\w+|\s+|."
)
_RECEIVER = re.compile(r"(?:&?\s*(?:'\w+ )?(?:mut )?self|cls|this)(?:\s*:.*)?$")
_NAMED_ARGUMENT = re.compile(r"\w+\s*(?:=(?![=>])|: )")
_SPREAD = ("*", "...")
_MAX_LIST = 4000
_MAX_HEADER_LINES = 200
_MAX_MODIFIERS = 8
# Here a parameter is known by its name. Elsewhere its type is part of what callers rely on.
_UNTYPED = ("python", "ruby", "php", family_of("typescript"))


class _Parameter(NamedTuple):
    name: str
    # None if only its name can pass it.
    position: int | None
    is_optional: bool


class Mismatch(NamedTuple):
    """A change of signature that breaks some calls. With no name or position, it breaks all."""

    problem: str
    # It breaks a call that passes this name, or something in this position.
    name: str = ""
    position: int | None = None
    # Or else it breaks a call that passes neither.
    if_absent: bool = False

    def affects(self, arguments: list[str]) -> bool:
        if not self.name and self.position is None:
            return True
        if any(argument.startswith(_SPREAD) for argument in arguments):
            return False  # there is no telling
        return self._is_passed(arguments) != self.if_absent

    def _is_passed(self, arguments: list[str]) -> bool:
        if self.name:
            by_name = re.compile(rf"{re.escape(self.name)}\s*[=:]")
            if any(map(by_name.match, arguments)):
                return True
        positional = [argument for argument in arguments if not _NAMED_ARGUMENT.match(argument)]
        return self.position is not None and len(positional) > self.position


def list_after(text: str, name: str, *, has_types: bool = False) -> list[str] | None:
    """Split the round brackets that follow a name at their commas. None if there are none.

    With `has_types`, angle brackets nest too.
    """
    opening = re.search(rf"(?<![\w$]){re.escape(name)}\b[^(\n]*\(", text[:_MAX_LIST])
    if opening is None:
        return None
    openers = {"(", "[", "{"}
    closers = {")", "]", "}"}
    if has_types:
        openers.add("<")
        closers.add(">")
    items = [""]
    depth = 0
    for match in _TOKEN.finditer(text[opening.end() : _MAX_LIST]):
        token = match[0]
        if depth == 0 and token == ")":
            return [" ".join(item.split()) for item in items if item.strip()]
        if token in openers:
            depth += 1
        elif token in closers:
            depth -= 1
        if depth == 0 and token == ",":
            items.append("")
        elif not match["comment"]:
            items[-1] += token
    return None


def find_mismatches(old: Version, new: Version) -> list[Mismatch]:
    """List how a new signature breaks old calls. An added parameter with a default breaks none."""
    family = family_of(new.document.language)
    mismatches = []
    if _is_async(new) and not _is_async(old):
        mismatches.append(Mismatch("is now async"))
    # JavaScript can await any value.
    if _is_async(old) and not _is_async(new) and family != family_of("typescript"):
        mismatches.append(Mismatch("is no longer async"))
    before = _parameters(old)
    after = _parameters(new)
    if before is None or after is None:
        return mismatches
    if family in _UNTYPED:
        mismatches += _mismatches_by_name(before, after)
    elif not _only_adds_optional(before, after):
        mismatches.append(Mismatch("has other parameters"))
    return mismatches


def _is_async(version: Version) -> bool:
    return "async" in version.header_tokens[:_MAX_MODIFIERS]


def _only_adds_optional(before: list[_Parameter], after: list[_Parameter]) -> bool:
    kept = after[: len(before)]
    added = after[len(before) :]
    if [old.name for old in before] != [new.name for new in kept]:
        return False
    return all(parameter.is_optional for parameter in added)


def _mismatches_by_name(before: list[_Parameter], after: list[_Parameter]) -> Iterator[Mismatch]:
    old_by_name = {old.name: old for old in before}
    new_by_name = {new.name: new for new in after}
    added_by_position = {new.position: new for new in after if new.name not in old_by_name}
    takes_any = any(new.name.startswith(_SPREAD) for new in after)
    for old in before:
        if old.name in new_by_name:
            if old.position is not None and new_by_name[old.name].position != old.position:
                yield Mismatch(f"takes {old.name} in another place", position=old.position)
        elif old.position is not None and old.position in added_by_position:
            new_name = added_by_position[old.position].name
            old_by_name[new_name] = old
            yield Mismatch(f"takes {new_name} in place of {old.name}", old.name)
        elif not takes_any:
            yield Mismatch(f"no longer takes {old.name}", old.name, old.position)
    for new in after:
        was_required = new.name in old_by_name and not old_by_name[new.name].is_optional
        if not new.is_optional and not was_required:
            yield Mismatch(f"now needs {new.name}", new.name, new.position, if_absent=True)


def _parameters(version: Version) -> list[_Parameter] | None:
    """Read a function's parameters, without its receiver. None if they cannot be found."""
    symbol = version.symbol
    language = version.document.language
    start = symbol.start_line - symbol.first_line
    lines = version.text.decode().split("\n")[start : start + _MAX_HEADER_LINES]
    header = "\n".join(line for line in lines if not line.lstrip().startswith("@"))
    items = list_after(header, symbol.name, has_types=True)
    if items is None:
        return None
    parameters: list[_Parameter] = []
    is_keyword_only = False
    for item in items:
        if item == "/" or _RECEIVER.match(item):
            continue
        declaration, *default = re.split(r"=(?!>)", item, maxsplit=1)
        is_rest = item.startswith("*") or "..." in declaration
        if is_rest and family_of(language) == "python":
            is_keyword_only = True
        if item == "*":
            continue
        position = None if is_keyword_only else len(parameters)
        is_optional = bool(default or is_rest or re.match(r"\w+\?", item))
        parameters.append(
            _Parameter(_identify(declaration.strip(), language), position, is_optional)
        )
    return parameters


def _identify(declaration: str, language: str) -> str:
    """Return what callers know a parameter by: its name in `_UNTYPED` languages, else its type."""
    if family_of(language) in _UNTYPED:
        if declaration.startswith(("{", "[")):  # it is destructured, and has no name
            return declaration[0]
        words = declaration.partition(":")[0].split() or [""]
        return words[-1].rstrip("?")
    if name_first := re.match(r"[\w ]+:(?!:)(.*)", declaration):  # name: Type
        type_name = name_first[1]
    elif language == "go":  # name Type
        type_name = re.sub(r"^\w+ ", "", declaration)
    else:  # Type name
        type_name = re.sub(r"(?<=\W)\w+$", "", declaration)
    return "".join(type_name.split())
