"""Lines of code that hold a unit's name but no call of it, such as the read of a property."""

import re
from collections.abc import Collection

from callgraph import program as op
from callgraph.languages import family_of, language_of
from callgraph.links import Links, Node
from gitmem.git.snapshot import Snapshot
from gitmem.history.alignment import is_comment
from gitmem.index.roles import is_secondary

# An import, or one line of a list of imported names.
_IMPORT = re.compile(
    r"""\s*(?:import|from|export\s+(?:type\s+)?\{|(?:pub(?:\(\w+\))? )?use|using|#\s*include)\b"""
    r"""|\s*["']?\w+["']?(?: as \w+)?,\s*$"""
)
_PROSE = re.compile(r"`|:\w+:|\b[a-z]+ [a-z]+ [a-z]+ [a-z]+ [a-z]+\b")
_STRING = re.compile(r"""(?<!\\)"(?:[^"\\]|\\.)*"|(?<![&<\w\\])'(?:[^'\\]|\\.)*' """, re.VERBOSE)
_NAMES_AT_ONCE = 3  # up to here git searches for plain words, which is far quicker


def mentions(
    snapshot: Snapshot, links: Links, nodes: Collection[Node]
) -> dict[Node, list[tuple[str, int]]]:
    by_name: dict[str, list[Node]] = {}
    for node in nodes:
        if re.fullmatch(r"[\w$]+", node.name):
            by_name.setdefault(node.name, []).append(node)
    names = sorted(by_name)
    found: dict[Node, list[tuple[str, int]]] = {node: [] for node in nodes}
    for start in range(0, len(names), _NAMES_AT_ONCE):
        wanted = set(names[start : start + _NAMES_AT_ONCE])
        for path, lines in snapshot.grep(wanted).items():
            family = family_of(language_of(path) or "")
            for line, text in lines if links.has_file(path) else ():
                for name in wanted.intersection(re.findall(r"[\w$]+", text)):
                    for node in by_name[name]:
                        if node.family == family and _names(links, node, path, line, text):
                            found[node].append((path, line))
    for node, places in found.items():
        places.sort(key=lambda place: (is_secondary(place[0]), place[0] != node.path, place))
    return found


def is_import(line: str) -> bool:
    return _IMPORT.match(line) is not None


def _is_path(string: str, is_member: bool) -> bool:
    is_interpolated = "{" in string
    return is_interpolated or (" " not in string and (is_member or "." in string or ":" in string))


def _names(links: Links, node: Node, path: str, line: int, text: str) -> bool:
    if node.flags & (op.FILE_PRIVATE | op.LOCAL) and path != node.path:
        return False
    is_member = node.kind == "method" or (node.qualified != node.name and path != node.path)
    lead = r"(?<=[.>:'\"])" if is_member and not node.flags & op.LOCAL else r"(?<![\w$])"
    # A string names code only if it is a path to it, or could be given to `getattr`.
    text = _STRING.sub(lambda s: s[0] if _is_path(s[0][1:-1], is_member) else "", text)
    call = r"\s*(?:!|<[^()]*>|::<.*>)?\("
    if not re.search(rf"{lead}{re.escape(node.name)}(?![\w$]|{call})", text):
        return False
    is_definition = any((n.path, n.start_line) == (path, line) for n in links.named(node.name))
    is_prose = node.family == "python" and _PROSE.search(text) and "=" not in text
    is_prose = is_prose or text.lstrip().startswith((">>> ", "... "))
    return not (is_definition or is_comment(text) or is_import(text) or is_prose)
