"""Find lines of code that hold a symbol's name but do not call it, as in reading a property."""

import re
from collections.abc import Collection, Iterator

from callgraph import program as op
from callgraph.languages import LANGUAGES, family_of, language_of
from callgraph.links import Links, Node
from gitmem.git.snapshot import Snapshot
from gitmem.history.alignment import is_comment
from gitmem.history.overlap import is_import
from gitmem.index.roles import is_secondary

_PROSE = re.compile(r"`|:\w+:|\b[a-z]+ [a-z]+ [a-z]+ [a-z]+ [a-z]+\b")
_STRING = re.compile(r"""(?<!\\)"(?:[^"\\]|\\.)*"|(?<![&<\w\\])'(?:[^'\\]|\\.)*' """, re.VERBOSE)
_NAMES_AT_ONCE = 3  # up to here git searches for plain words, which is far quicker
_IDENTIFIER = re.compile(r"[\w$]+")
_AFTER_RECEIVER = r"(?<=[.>:'\"])"
_AT_WORD_START = r"(?<![\w$])"
_CALL_BRACKET = r"\s*(?:!|<[^()]*>|::<.*>)?\("


def find_mentions(
    snapshot: Snapshot, links: Links, nodes: Collection[Node]
) -> dict[Node, list[tuple[str, int]]]:
    """List the paths and lines that mention each node: product code first, and its own file."""
    by_name: dict[str, list[Node]] = {}
    for node in nodes:
        if _IDENTIFIER.fullmatch(node.name) or (node.name and LANGUAGES[node.family].is_light):
            by_name.setdefault(node.name, []).append(node)
    mentions: dict[Node, list[tuple[str, int]]] = {node: [] for node in nodes}
    for name, path, line, text in _lines_holding(snapshot, links, sorted(by_name)):
        for node in by_name[name]:
            if _is_mention(links, node, path, line, text):
                mentions[node].append((path, line))
    for node, places in mentions.items():
        _sort_places(places, node.path)
    return mentions


def family_of_path(path: str) -> str:
    return family_of(language_of(path) or "")


def _lines_holding(
    snapshot: Snapshot, links: Links, names: list[str]
) -> Iterator[tuple[str, str, int, str]]:
    """Yield the name, path, line number and text wherever a file of the graph holds a name."""
    for start in range(0, len(names), _NAMES_AT_ONCE):
        batch = set(names[start : start + _NAMES_AT_ONCE])
        for path, lines in snapshot.grep(batch).items():
            if not links.has_file(path):
                continue
            for line, text in lines:
                for name in batch:
                    if re.search(rf"{_AT_WORD_START}{re.escape(name)}(?![\w$])", text):
                        yield name, path, line, text


def _sort_places(places: list[tuple[str, int]], own_path: str) -> None:
    def order(place: tuple[str, int]) -> tuple[bool, bool, str, int]:
        path, line = place
        return is_secondary(path), path != own_path, path, line

    places.sort(key=order)


def _is_mention(links: Links, node: Node, path: str, line: int, text: str) -> bool:
    """Tell whether a line that holds a node's name may use that node other than by a call."""
    if node.family != family_of_path(path):
        return False
    if node.flags & (op.FILE_PRIVATE | op.LOCAL) and path != node.path:
        return False
    if LANGUAGES[node.family].is_light:  # its query may have missed a call of any form
        return not (is_comment(text) or (path == node.path and line == node.start_line))
    is_member = node.kind == "method" or (node.qualified != node.name and path != node.path)
    text = _without_plain_strings(text, is_member)
    before = _AT_WORD_START
    if is_member and not node.flags & op.LOCAL:
        before = _AFTER_RECEIVER
    if not re.search(rf"{before}{re.escape(node.name)}(?![\w$]|{_CALL_BRACKET})", text):
        return False
    for definition in links.named(node.name):
        if definition.path == path and definition.start_line == line:
            return False
    return not (is_comment(text) or is_import(text) or _is_prose(text, node.family))


def _without_plain_strings(text: str, is_member: bool) -> str:
    """Drop the strings that cannot name code.

    One can if it is interpolated, is a dotted path, or could be given to `getattr`.
    """

    def keep_or_drop(string: re.Match[str]) -> str:
        content = string[0][1:-1]
        if "{" in content:
            return string[0]
        if " " not in content and (is_member or "." in content or ":" in content):
            return string[0]
        return ""

    return _STRING.sub(keep_or_drop, text)


def _is_prose(text: str, family: str) -> bool:
    """Tell whether a line looks like part of a docstring."""
    if text.lstrip().startswith((">>> ", "... ")):
        return True
    return family == "python" and "=" not in text and _PROSE.search(text) is not None
