"""Find the calls that a change leaves behind: of a name that is gone, or with old arguments."""

import re
from collections.abc import Iterator

from callgraph.languages import LANGUAGES, family_of
from callgraph.links import THROUGH, Links, Node
from callgraph.resolution import RESOLVED
from callgraph.text import split_lines
from gitmem.graph.impact import calls_left_behind
from gitmem.graph.mentions import DISTINCTIVE_NAME, Mentions, family_of_path
from gitmem.graph.sites import rank_links
from gitmem.graph.targets import TOP_LEVEL, called_as, name_of, node_at
from gitmem.history.alignment import is_comment
from gitmem.history.overlap import is_import
from gitmem.review.diff import Diff, FileSymbol, file_name
from gitmem.review.report import Breakage, Use
from gitmem.review.signatures import find_mismatches, list_after
from gitmem.review.tested import sure_calls

_MAX_CALL_LINES = 40
_LAYOUT = re.compile(r"[\s,]")


def broken_by_lost_name(
    diff: Diff, links: Links, search: Mentions, old: FileSymbol, new: FileSymbol | None
) -> Breakage | None:
    """Find the calls and imports that still use a symbol that is removed, renamed or moved."""
    if _is_imported_instead(old):
        return None
    symbol = old.version.symbol
    language = old.version.document.language
    has_namesake = any(node.family == language for node in links.named(symbol.name))
    if LANGUAGES[language].is_light and has_namesake:
        return None  # a call by name may be of that other one
    # The name of the caller, by path and line.
    users: dict[tuple[str, int], str] = {}
    if not symbol.scope:
        users = dict.fromkeys(_imports_of(diff, search, old), TOP_LEVEL)
    for caller, line in calls_left_behind(links, old.file.path, old.version):
        if _may_call(diff, old, caller.path, line):
            users[caller.path, line] = name_of(caller)
    if not users:
        return None
    if new is None:
        problem = "is removed"
    elif new.version.symbol.name != symbol.name:
        problem = f"is renamed to {new.version.symbol.name}"
    else:
        problem = f"is moved to {new.file.path}"
    uses = [_use(diff, name, path, line) for (path, line), name in users.items()]
    return Breakage(symbol=symbol.qualified, path=old.file.path, problem=problem, uses=uses)


def broken_by_signature(
    diff: Diff, links: Links, old: FileSymbol, new: FileSymbol
) -> Breakage | None:
    """Find the calls that the change left as they were, and that no longer fit a function."""
    symbol = new.version.symbol
    node = node_at(links, new.file.path, symbol.qualified, symbol.start_line)
    if node is None or LANGUAGES[new.version.document.language].is_light:
        return None
    if sum(other.qualified == symbol.qualified for other in new.file.new.facts.symbols) > 1:
        return None  # another overload may take the call
    mismatches = find_mismatches(old.version, new.version)
    if not mismatches:
        return None
    problems = []
    uses = []
    for caller, line in dict.fromkeys(_call_sites(diff, links, node, old, new)):
        arguments = _untouched_arguments(diff, caller.path, line, symbol.qualified)
        if arguments is None:
            continue
        here = [mismatch.problem for mismatch in mismatches if mismatch.affects(arguments)]
        if here:
            problems += here
            uses.append(_use(diff, name_of(caller), caller.path, line))
    if not uses:
        return None
    problem = ", ".join(dict.fromkeys(problems))
    return Breakage(symbol=symbol.qualified, path=new.file.path, problem=problem, uses=uses)


def _call_sites(
    diff: Diff, links: Links, node: Node, old: FileSymbol, new: FileSymbol
) -> list[tuple[Node, int]]:
    """List the caller and line of each call that is meant for a function."""
    calls = rank_links(sure_calls(links, node))
    if not LANGUAGES[new.version.document.language].overloads:
        return [(link.caller, link.line) for link in calls if link.certainty == RESOLVED]
    # In a language with overloads, a call that no longer fits is no longer resolved.
    sites = [(link.caller, link.line) for link in calls if not link.via.startswith(THROUGH)]
    for caller, line in calls_left_behind(links, new.file.path, new.version):
        if _may_call(diff, old, caller.path, line):
            sites.append((caller, line))
    return sites


def _is_imported_instead(old: FileSymbol) -> bool:
    """Tell whether the file that had a symbol now imports its name, and so still offers it."""
    name = re.compile(rf"\b{re.escape(old.version.symbol.name)}\b")
    return any(name.search(line) and is_import(line) for line in old.file.new_lines)


def _may_call(diff: Diff, old: FileSymbol, path: str, line: int) -> bool:
    """Tell whether an unresolved call is likely of this symbol, and not of some library's."""
    symbol = old.version.symbol
    text = diff.after.text(path)
    call = rf"(?:([\w$]*)\W?(\.|::|->))?(?<![\w$]){re.escape(symbol.name)}\b"
    calls = re.findall(call, "".join(split_lines(text)[line - 1 : line]))
    receivers = {receiver for receiver, dot in calls if dot}
    has_bare_call = any(not dot for _, dot in calls)
    if not symbol.scope:
        *modules, _extension = re.split(r"[/.]", old.file.old.path)
        return has_bare_call or not receivers.isdisjoint(modules)
    # The languages with overloads are those in which a method needs no receiver.
    if has_bare_call and path == old.file.path and LANGUAGES[old.file.old.language].overloads:
        return True
    if receivers and DISTINCTIVE_NAME.search(symbol.name):
        return True
    owner = symbol.scope.rpartition(".")[2]
    return not receivers.isdisjoint(_names_of_instances(owner, text))


def _names_of_instances(class_name: str, text: str) -> set[str]:
    """Find the names that may stand for a class or one of its instances in a file."""
    escaped = re.escape(class_name)
    names = {class_name}
    names.update(re.findall(rf"(\w+)\s*[:=]+\s*(?:new )?{escaped}\b", text))
    names.update(re.findall(rf"\b{escaped} (\w+)\s*[,)=;]", text))
    if class_name in text:
        names.update(("self", "this", "cls"))
    return names


def _imports_of(diff: Diff, search: Mentions, old: FileSymbol) -> Iterator[tuple[str, int]]:
    """Yield the lines that still import a name from its file. A constant has no calls to go by."""
    name = old.version.symbol.name
    family = family_of(old.version.document.language)
    module = re.escape(file_name(old.file.old.path).partition(".")[0])
    source = rf"(?<![\w-]){module}(?:\.\w+)?"
    python_import = rf"^\s*from [\w.]*{source} import (?:\([^)]*|[^\n]*)\b({re.escape(name)})\b"
    script_import = rf"""\b({re.escape(name)})\b[^{{}}]*\}} from ["'][^"'\n]*{source}["']"""
    statement = re.compile(f"{python_import}|{script_import}", re.MULTILINE)
    for path, lines in search.lines_with(name).items():
        if family_of_path(path) != family:
            continue
        if any(is_import(line) and not is_comment(line) for _, line in lines):
            text = diff.after.text(path)
            for match in statement.finditer(text):
                name_start = match.start(match.lastindex or 0)
                yield path, text.count("\n", 0, name_start) + 1


def _untouched_arguments(diff: Diff, path: str, line: int, callee: str) -> list[str] | None:
    """Return a call's arguments. None if the diff wrote the call, or they cannot be read."""
    lines = split_lines(diff.after.text(path))[line - 1 : line - 1 + _MAX_CALL_LINES]
    if not lines:
        return None
    for name in (callee.rpartition(".")[2], called_as(callee)):
        if name not in lines[0]:
            continue
        arguments = list_after("\n".join(lines), name)
        if arguments is None:
            continue
        if path in diff.paths and not _was_written_before(diff, path, name, arguments):
            return None
        return arguments
    return None


def _was_written_before(diff: Diff, path: str, name: str, arguments: list[str]) -> bool:
    old_paths = {file.path: file.old.path for file in diff.files}
    old_text = diff.before.text(old_paths.get(path, path))
    call = f"{name}({''.join(arguments)})"
    return _LAYOUT.sub("", call) in _LAYOUT.sub("", old_text)


def _use(diff: Diff, caller: str, path: str, line: int) -> Use:
    return Use(symbol=caller, path=path, line=line, text=diff.quote(diff.after, path, line))
