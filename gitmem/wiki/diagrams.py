"""Mermaid pictures that are small enough to read: a module's main calls, and the modules' own."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TypeVar

import networkx as nx

from callgraph.links import Node
from gitmem.wiki.code import Code, place
from gitmem.wiki.layout import Module
from gitmem.wiki.markup import mermaid_label, one_line
from gitmem.wiki.structure import Structure

_Box = TypeVar("_Box", bound=Hashable)

_MAX_SYMBOLS, _MAX_NEIGHBOURS, _MAX_MODULES = 10, 2, 16
_MAX_ARROWS_OUT = 3
_LABEL_LENGTH = 36


class Diagrams:
    def __init__(self, code: Code, structure: Structure) -> None:
        self._code, self._structure = code, structure
        self._bases = set(code.bases)
        self._touching: dict[str, list[tuple[Node, Node]]] = {}
        for pair in code.uses:
            if code.is_product(pair[0]):
                for key in {structure.module_of[node.path].key for node in pair}:
                    self._touching.setdefault(key, []).append(pair)

    def of_module(self, module: Module, ranked: Sequence[Node]) -> str:
        """Its main symbols, the modules that call them most, and those that they call most."""
        own, pairs = set(module.files), self._touching.get(module.key, [])
        wholes = Counter((self._code.top(a), self._code.top(b)) for a, b in pairs)
        inner = Counter({p: n for p, n in wholes.items() if own >= {p[0].path, p[1].path}})
        shown = _connected(ranked, _without_loops(inner))
        labels: dict[Node | str, str] = {node: node.qualified for node in shown}
        arrows: dict[tuple[Node | str, Node | str], int] = {}
        among = {pair: n for pair, n in _without_loops(inner).items() if labels.keys() >= {*pair}}
        arrows.update(_thinned(shown, among).items())
        for side in (0, 1):
            outer: dict[str, Counter[Node]] = {}
            for pair, count in wholes.items():
                near, far = pair[1 - side], pair[side]
                if near in shown and far.path not in own:
                    outer.setdefault(self._structure.module_of[far.path].title, Counter())[
                        near
                    ] += count
            for title in sorted(outer, key=lambda t: (-outer[t].total(), t))[:_MAX_NEIGHBOURS]:
                near = min(outer[title], key=lambda node: (-outer[title][node], place(node)))
                labels[title] = title
                arrows[(near, title) if side else (title, near)] = 1
        rounded = [box for box in labels if isinstance(box, str)]
        inherits = [pair for pair in arrows if pair in self._bases]
        return _flowchart("LR", labels, arrows, rounded, inherits)

    def of_project(self, modules: Sequence[Module]) -> tuple[str, int]:
        """The picture, and how many modules it shows."""
        counts = {pair: used.total() for pair, used in self._structure.between.items()}
        # Of two that call each other, the one that leans more on the other is drawn above it.
        weights = {(a, b): n for (a, b), n in counts.items() if (n, b) > (counts.get((b, a), 0), a)}
        traffic: Counter[str] = Counter()
        for (caller, callee), count in counts.items():
            traffic.update({caller: count, callee: count})
        busiest = sorted(traffic, key=lambda key: (-traffic[key], key))[:_MAX_MODULES]
        labels = {module.key: module.title for module in modules if module.key in busiest}
        among = {pair: n for pair, n in weights.items() if labels.keys() >= {*pair}}
        arrows = _thinned(list(labels), among)
        return _flowchart("TD", labels, arrows, labels), len({k for pair in arrows for k in pair})


def _without_loops(pairs: Mapping[tuple[Node, Node], int]) -> dict[tuple[Node, Node], int]:
    return {pair: count for pair, count in pairs.items() if pair[0] != pair[1]}


def _connected(ranked: Sequence[Node], pairs: Mapping[tuple[Node, Node], int]) -> list[Node]:
    """The leading symbols, each with the best one that it calls or is called by."""
    position = {node: number for number, node in enumerate(ranked)}
    near: dict[Node, list[Node]] = {}
    for pair in pairs:
        if position.keys() >= {*pair}:
            near.setdefault(pair[0], []).append(pair[1])
            near.setdefault(pair[1], []).append(pair[0])
    shown: dict[Node, None] = {}
    for number, node in enumerate(ranked):
        others = near.get(node, [])
        is_joined = not others or any(each in shown for each in others)
        added = [node] if is_joined else [node, min(others, key=position.__getitem__)]
        if (others or number < _MAX_SYMBOLS // 2) and len({*shown, *added}) <= _MAX_SYMBOLS:
            shown.update(dict.fromkeys(added))
    return list(shown)


def _thinned(
    boxes: Sequence[_Box], weights: Mapping[tuple[_Box, _Box], int]
) -> dict[tuple[_Box, _Box], int]:
    """The strongest arrows: none that closes a cycle, and few that a longer way already implies."""
    number = {box: at for at, box in enumerate(boxes)}
    graph: nx.DiGraph[_Box] = nx.DiGraph()
    graph.add_nodes_from(boxes)
    for a, b in sorted(weights, key=lambda p: (-weights[p], number[p[0]], number[p[1]])):
        is_lonely = not graph.degree[b]
        if (is_lonely or graph.out_degree[a] < _MAX_ARROWS_OUT) and not nx.has_path(graph, b, a):
            graph.add_edge(a, b)
    if graph.number_of_edges() > len(boxes):
        graph = nx.transitive_reduction(graph)
    return {pair: weights[pair] for pair in graph.edges}


def _flowchart(
    direction: str,
    labels: Mapping[_Box, str],
    arrows: Iterable[tuple[_Box, _Box]],
    rounded: Iterable[_Box],
    inherits: Iterable[tuple[_Box, _Box]] = (),
) -> str:
    """Empty if there is no arrow. A box that has none is left out."""
    arrows, rounded, inherits = list(arrows), set(rounded), set(inherits)
    used = {box for pair in arrows for box in pair}
    number = {box: at for at, box in enumerate(box for box in labels if box in used)}
    lines = []
    for box, at in number.items():
        label = f'"{_label(labels[box])}"'
        lines.append(f"n{at}([{label}])" if box in rounded else f"n{at}[{label}]")
    for a, b in sorted(arrows, key=lambda pair: (number[pair[0]], number[pair[1]])):
        lines.append(
            f"n{number[a]} {'-. extends .->' if (a, b) in inherits else '-->'} n{number[b]}"
        )
    body = "".join(f"  {line}\n" for line in lines)
    return f"```mermaid\nflowchart {direction}\n{body}```" if arrows else ""


def _label(name: str) -> str:
    line = one_line(name)
    line = line if len(line) <= _LABEL_LENGTH else f"…{line[1 - _LABEL_LENGTH :]}"
    # Mermaid reads markdown, maths and icons in a label, and a site generator reads braces.
    marks = {ord(mark): f"#{ord(mark)};" for mark in "*$[]{}~"}
    return mermaid_label(line).translate(marks).replace("__", "#95;#95;").replace("fa-", "fa#45;")
