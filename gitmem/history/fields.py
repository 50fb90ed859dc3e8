"""Find the line that declares a field. In most languages a field is no symbol of its own."""

import re
from collections.abc import Iterable, Iterator

from callgraph.languages import language_of
from callgraph.match import family
from callgraph.symbols import NO_PARENT, enclosing
from callgraph.text import split_lines
from gitmem.errors import TargetError
from gitmem.git.snapshot import Snapshot
from gitmem.history.alignment import is_comment
from gitmem.history.finder import Finder
from gitmem.history.line_ranges import LineRange
from gitmem.history.target import Place, Question, is_named, name_parts
from gitmem.index.outlines import Outlined
from gitmem.index.roles import is_secondary

_TYPED = (
    r"(?:^|[{(,;])\s*(?:(?:pub(?:\([\w: ]+\))?|public|private|protected|readonly|va[lr])\s+)*"
    r"NAME[?!]?\s*:(?!:)"
)
_AFTER_ITS_TYPE = r"(?:\w[\s*&]+|[*>\],]\s*|\b[A-Z]+\(|\(\*)NAME\s*(?:[;,\[:)]|$)"
# What declares NAME among a type's own lines, by language.
_DECLARATIONS = {
    "go": r"(?:^|[{;])\s*(?:(?:\w+,\s*)*NAME(?:,\s*\w+)*\s+[^\s=(]|\*?(?:\w+\.)?NAME\s*(?:$|`|//))",
    "rust": _TYPED,
    "typescript": _TYPED,
    "tsx": _TYPED,
    "kotlin": _TYPED,
    "c": _AFTER_ITS_TYPE,
    "cpp": _AFTER_ITS_TYPE,
    "java": _AFTER_ITS_TYPE,
    "csharp": _AFTER_ITS_TYPE,
}
# A constructor makes a field by assigning it, or in TypeScript by marking a parameter.
_IN_CONSTRUCTOR = (
    r"^\s*(?:self\.|this\.|@)NAME\s*(?::[^=]+)?=(?!=)"
    r"|\b(?:public|private|protected|readonly)\s+NAME\b"
)
_CONSTRUCTORS = ("__init__", "__post_init__", "constructor", "initialize")
_MAX_LINE = 500


def locate_or_field(snapshot: Snapshot, finder: Finder, question: Question) -> Place | None:
    """Do as `Finder.locate` does, but take a field's name for the line that declares it."""
    place = finder.locate(question)
    if question.name is None:
        return place
    if place is None:
        return _find_field(snapshot, finder, question.path, question.name)
    if place.number is None:  # a component
        return place
    symbol = place.symbol
    is_field = symbol.kind == "variable" and symbol.parent != NO_PARENT
    if is_field and symbol.start_line == symbol.end_line:
        return place._replace(lines=LineRange(symbol.start_line, symbol.start_line))
    return place


def _find_field(snapshot: Snapshot, finder: Finder, path: str | None, name: str) -> Place | None:
    *scopes, field = name_parts(name)
    if not field.isidentifier():
        return None
    owner = ".".join(scopes)
    paths = []
    for other, hits in snapshot.grep([field], [path] if path else []).items():
        language = language_of(other)
        if language and other in snapshot.files and path in (None, other):
            patterns = [_DECLARATIONS.get(language), _IN_CONSTRUCTOR]
            may_declare = any(_declares(form, field, text) for form in patterns for _, text in hits)
            if may_declare and (not scopes or scopes[-1] in snapshot.text(other)):
                paths.append(other)
    places = [place for file in finder.outlines(paths) for place in _fields(file, owner, field)]
    best = [place for place in places if not is_secondary(place.file.path)] or places
    if len(best) > 1:
        raise TargetError(f"{len(best)} fields are named {name}; pick one", _describe(best, field))
    return best[0] if best else None


def _declares(pattern: str | None, field: str, line: str) -> bool:
    if pattern is None or is_comment(line):
        return False
    code = re.split(r"\s(?://|/\*|#\s)", line[:_MAX_LINE])[0]
    return re.search(pattern.replace("NAME", re.escape(field)), code) is not None


def _fields(file: Outlined, owner: str, field: str) -> Iterator[Place]:
    """Yield the first declaration of the field in each of the file's types that may be `owner`."""
    symbols = file.facts.symbols
    types_done = set()
    for line, text in enumerate(split_lines(file.source.decode()), 1):
        if field not in text or (number := enclosing(symbols, line)) is None:
            continue
        holder = symbols[number]
        if holder.name in _CONSTRUCTORS and holder.parent != NO_PARENT:
            pattern: str | None = _IN_CONSTRUCTOR
            type_ = symbols[holder.parent]
        elif family(holder) == "type" and holder.kind != "module":
            pattern = _DECLARATIONS.get(file.language)
            type_ = holder
        else:
            continue
        is_wanted = type_ not in types_done and (not owner or is_named(type_, file.path, owner))
        if is_wanted and _declares(pattern, field, text):
            types_done.add(type_)
            yield Place(file, number, LineRange(line, line))


def _describe(places: Iterable[Place], field: str) -> list[dict[str, object]]:
    candidates: list[dict[str, object]] = []
    for place in places:
        assert place.lines
        owner = place.symbol.scope if place.symbol.name in _CONSTRUCTORS else place.symbol.qualified
        candidates.append(
            {
                "target": f"{place.file.path}:{place.lines}",
                "name": f"{owner}.{field}",
                "path": place.file.path,
                "line": place.lines.first,
                "signature": f"{owner}.{field}",
            }
        )
    return candidates
