"""Work out what a TARGET names: `name`, `Class.method`, `path:name`, `path:60-70` or `path`.

Lines may also follow a path as they do in a link: `path#L60-L70`.
"""

import posixpath
import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from callgraph.languages import LANGUAGES, language_of
from callgraph.match import family
from callgraph.symbols import Symbol
from callgraph.text import split_lines
from gitmem.errors import GitmemError, TargetError
from gitmem.git.snapshot import Snapshot
from gitmem.git.spelling import respell_path, to_nfc
from gitmem.history.alignment import is_comment
from gitmem.history.line_ranges import LineRange, innermost_holder, members_within, parse_lines
from gitmem.index.outlines import Outlined
from gitmem.index.roles import is_secondary

MAX_TARGET = 2000
# As in a git pathspec, a path that starts so is from the root, wherever the user stands.
_FROM_ROOT = ":/"


class Question(NamedTuple):
    """A target taken apart. Its path is from the repository's root."""

    path: str | None = None
    name: str | None = None
    lines: LineRange | None = None


class Place(NamedTuple):
    """A symbol, lines that no one symbol holds, or a whole file."""

    file: Outlined
    # The symbol's index among the file's symbols.
    number: int | None = None
    lines: LineRange | None = None
    # Other symbols with this name, in tests or vendored code.
    see_also: Sequence[str] = ()

    @property
    def symbol(self) -> Symbol:
        assert self.number is not None
        return self.file.facts.symbols[self.number]


def parse_target(snapshot: Snapshot, target: str) -> Question:
    """Take a target apart. A path may hold colons too, so the files that exist decide."""
    target = target.strip()
    if not target or "\0" in target or "\n" in target:
        raise GitmemError("name a symbol, a path, path:name or path:line")
    if len(target) > MAX_TARGET:
        raise GitmemError(f"a target has at most {MAX_TARGET:,} characters; `search` takes more")
    if path := _existing_path(snapshot, target):
        return Question(path)
    splits = []
    for colons in re.finditer(r"(?<=.):+|#(?=L\d)", target):
        head = target[: colons.start()]
        tail = target[colons.end() :]
        if path := _existing_path(snapshot, head):
            return _question_within(path, tail)
        splits.append((head, tail))
    # It may name a file that has been deleted.
    for head, tail in [*splits[:1], (target, "")]:
        has_folder = head.startswith(_FROM_ROOT) or ("/" in head and " " not in head)
        if has_folder or (tail and language_of(head)):
            return _question_within(_from_root(snapshot, head), tail)
    return Question(name=target)


def parse_path(snapshot: Snapshot, typed: str) -> str:
    """Return the path from the root that was meant, whether or not there is such a file."""
    if not typed or "\0" in typed or len(typed) > MAX_TARGET:
        raise GitmemError("name a file")
    return _existing_path(snapshot, typed) or _from_root(snapshot, typed)


def _question_within(path: str, name_or_lines: str) -> Question:
    if lines := parse_lines(name_or_lines):
        return Question(path, lines=lines)
    return Question(path, name_or_lines or None)


def _from_root(snapshot: Snapshot, typed: str) -> str:
    if typed.startswith(_FROM_ROOT):
        return posixpath.normpath(typed.removeprefix(_FROM_ROOT))
    return snapshot.repository.from_root(typed)


def _existing_path(snapshot: Snapshot, typed: str) -> str | None:
    """Look for a file from where the user stands, else from the root, else by its path's end."""
    for path in (_from_root(snapshot, typed), posixpath.normpath(typed)):
        respelled = respell_path(path, snapshot.files)
        if respelled in snapshot.files:
            return respelled
    if "." not in typed.rpartition("/")[2]:
        return None
    ending = to_nfc(f"/{typed.removeprefix('./')}")
    matches = [path for path in snapshot.files if to_nfc(path).endswith(ending)]
    if not matches:
        return None
    if len(matches) > 1:
        message = f"{len(matches)} files are named {typed}; give the path"
        raise TargetError(message, describe_paths(matches))
    return matches[0]


def refuse_folder(snapshot: Snapshot, path: str) -> None:
    inside = [file for file in snapshot.files if path == "." or file.startswith(f"{path}/")]
    if inside:
        raise folder_error(path, inside)


def folder_error(folder: str, inside: Iterable[str]) -> TargetError:
    message = f"{folder} is a folder; name a file or a symbol in it"
    return TargetError(message, describe_paths(inside))


def name_parts(name: str) -> list[str]:
    """Split a name as any language writes it: `a.b`, `a::b`, `a->b`, `a#b` or Go's `(*a).b`."""
    bare = re.sub(r"^\(\*?(\w+)\)", r"\1", name).removesuffix("()")
    parts = re.split(r"::|->|\.|(?<=[\w\u0300-\u036f])#", bare)
    return [part for part in parts if part] or [name]


def is_named(symbol: Symbol, path: str, name: str) -> bool:
    """Tell whether a typed name may mean this symbol.

    Leading parts may name its folders and file, as in `httpx._utils.peek`.
    """
    if not name.isascii():
        name = to_nfc(name)
        path = to_nfc(path)
        symbol = symbol._replace(name=to_nfc(symbol.name), qualified=to_nfc(symbol.qualified))
    if name in (symbol.name, symbol.qualified):
        return True
    if symbol.name not in name:
        return False
    *typed_scopes, last = name_parts(name)
    if last != symbol.name:
        return False
    own_scopes = symbol.scope.split(".") if symbol.scope else []
    while typed_scopes and own_scopes:
        if typed_scopes.pop() != own_scopes.pop():
            return False
    # What is left must stand in the path, in order. `in` uses up the iterator as it searches.
    path_parts = iter(posixpath.splitext(path)[0].split("/"))
    return all(scope in path_parts for scope in typed_scopes)


def trim_range(file: Outlined, lines: LineRange, is_filler: Callable[[str], bool]) -> LineRange:
    """Drop filler from both ends of the range, unless that is all there is."""
    texts = split_lines(file.source.decode())
    kept = [number for number in lines.numbers() if not is_filler(texts[number - 1].strip())]
    if not kept:
        return lines
    return LineRange(kept[0], kept[-1])


def symbols_at(place: Place) -> list[Place]:
    """Return the symbols that a range of lines stands for. Any other place stands for itself."""
    if place.lines is None or place.number is not None:
        return [place]
    symbols = place.file.facts.symbols
    code = trim_range(place.file, place.lines, lambda text: not text or is_comment(text))
    number = innermost_holder(symbols, code)
    if number is not None:
        holder = symbols[number]
        is_whole = code.first <= holder.start_line and code.last == holder.end_line
        if is_whole or family(holder) == "callable":
            return [place._replace(number=number)]
    if members := members_within(symbols, number, code):
        return [place._replace(number=member) for member in members]
    return [place._replace(number=number)]


def distinct_places(places: list[Place]) -> list[Place]:
    """Drop what only repeats a listed symbol: an `impl`, a constructor, an overload stub."""
    types = {place.symbol.name for place in places if family(place.symbol) == "type"}
    largest: dict[tuple[str, str, int], Place] = {}
    for place in places:
        symbol = place.symbol
        is_constructor = symbol.scope.rpartition(".")[2] == symbol.name
        if symbol.name in types and (symbol.kind == "impl" or is_constructor):
            continue
        # Where a language has real overloads, each is a symbol of its own.
        overload = 0
        if LANGUAGES[place.file.language].overloads:
            overload = symbol.start
        key = (place.file.path, symbol.qualified, overload)
        if key not in largest or body_size(symbol) > body_size(largest[key].symbol):
            largest[key] = place
    return list(largest.values())


def leading_places(places: list[Place]) -> list[Place]:
    """Drop the symbols that give way to the others: in tests, vendored code, or build files."""
    primary = [place for place in places if not is_secondary(place.file.path)] or places
    in_programs = [place for place in primary if not LANGUAGES[place.file.language].is_auxiliary]
    return in_programs or primary


def body_size(symbol: Symbol) -> int:
    """Estimate the size of a body. An overload stub has a long signature and little else."""
    return symbol.end - symbol.start - len(symbol.overload) - len(symbol.doc)


def target_of(place: Place) -> str:
    """Return what to type to ask for this symbol and no other."""
    name = place.symbol.qualified
    namesakes = sum(symbol.qualified == name for symbol in place.file.facts.symbols)
    if namesakes == 1 and " " not in name:
        return f"{place.file.path}:{name}"
    return f"{place.file.path}:{place.symbol.start_line}"


def describe_candidates(places: list[Place]) -> list[dict[str, object]]:
    """Describe symbols for a `TargetError` to offer."""
    return [
        {
            "target": target_of(place),
            "name": place.symbol.qualified,
            "path": place.file.path,
            "line": place.symbol.start_line,
            "signature": place.symbol.signature,
        }
        for place in places
    ]


def describe_paths(paths: Iterable[str]) -> list[dict[str, object]]:
    """Describe files for a `TargetError` to offer."""
    return [{"target": path, "path": path} for path in paths]
