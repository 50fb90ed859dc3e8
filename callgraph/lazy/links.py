"""`Links` over a graph that is filled as it is asked."""

import re
from collections.abc import Callable, Collection, Iterable
from functools import cache
from itertools import chain
from operator import methodcaller
from typing import Any

from callgraph import conventions
from callgraph import program as op
from callgraph.languages import family_of
from callgraph.languages.component import component_name, pascal_case
from callgraph.lazy.aliases import ITSELF, Aliases
from callgraph.lazy.partial import Files, PartialGraph
from callgraph.lazy.words import word_of
from callgraph.links import TYPE_KINDS, Link, Links, Node, Related, TooWide, Unclaimed
from callgraph.program import Site
from callgraph.resolve.hierarchy import may_be_type
from callgraph.resolve.rules import Rules, rules_for

# An import of a folder above, which names nothing.
_IMPORT_OF_FOLDER = r"""["']\.\.?(?:/\.\.)*/?["']"""


class LazyLinks(Links):
    """Answers as `Links` does from the whole graph, or else raises `TooWide`.

    It can still be used after that. Each method here only resolves what its namesake will read.
    """

    def __init__(self, files: Files) -> None:
        self._files = files
        self._graph = PartialGraph(files)
        super().__init__(self._graph.store)
        # The steps that have been taken, each with its arguments.
        self._done: set[tuple[object, ...]] = set()

    def close(self) -> None:
        self._store.close()

    def _once(self, step: Callable[..., None], *arguments: object) -> None:
        key = (step.__name__, *arguments)
        if key not in self._done:
            step(*arguments)
            self._done.add(key)

    # Nodes

    def node(self, unit: int) -> Node | None:
        if unit not in self._nodes:
            path = self._graph.path_of(unit)
            if path is None:
                return None
            self._graph.outline([path])
        return super().node(unit)

    def in_file(self, path: str) -> list[Node]:
        self._graph.outline([path])
        return super().in_file(path)

    def in_folder(self, folder: str) -> list[Node]:
        paths = self._graph.words.texts
        self._graph.outline(path for path in paths if path.startswith(f"{folder}/"))
        return super().in_folder(folder)

    def has_file(self, path: str) -> bool:
        return path in self._graph.words.texts and self._graph.program(path) is not None

    def everything(self) -> list[Node]:
        raise TooWide

    def resolved_pairs(self) -> list[Any]:
        raise TooWide

    def named(self, name: str) -> list[Node]:
        if name not in self._named:
            graph = self._graph
            paths = graph.words.defining(word_of(name))
            graph.prepare(paths)
            graph.outline(path for path in paths if self._defines(path, name))
        return super().named(name)

    def _defines(self, path: str, name: str) -> bool:
        program = self._graph.program(path)
        return program is not None and any(unit.name == name for unit in program.units)

    # Calls

    def callees(self, node: Node, *, with_inner: bool = False) -> list[Link]:
        if program := self._graph.program(node.path):
            lines = range(node.first_line, node.end_line + 1)
            self._add_sites(node.path, [site for site in program.sites if site[1] in lines])
        return super().callees(node, with_inner=with_inner)

    def callers(
        self, node: Node, *, by_name: bool = True, unclaimed: Unclaimed | None = None
    ) -> list[Link]:
        if by_name and node.kind != "file":  # which has no name to be called by
            for name in self._names_of(node):
                self._once(self._resolve_uses_of_name, name, node.family)
        return super().callers(node, by_name=by_name, unclaimed=unclaimed)

    def callers_by_name(self, name: str, family: str) -> list[tuple[Node, int]]:
        self._once(self._resolve_uses_of_name, name, family)
        return super().callers_by_name(name, family)

    def direct_callers(self, node: Node) -> list[Link]:
        self._once(self._resolve_uses, node)
        return super().direct_callers(node)

    def _resolve_uses(self, node: Node) -> None:
        """Resolve every site that may lead to a unit."""
        if node.kind == "file":
            self._resolve_uses_of_component(node)
        elif node.kind in TYPE_KINDS:
            heirs: Collection[int] = ()
            if any(constructor.owner == node.id for constructor in self._constructors(node)):
                heirs = self._with_descendants({node.id})  # they may call its constructor
            self._resolve_uses_of_classes(node, [node.name], heirs)
        elif node.flags & op.CONSTRUCTOR and node.owner:
            self._resolve_uses_through_class(node)
        else:
            for name in self._names_of(node):
                self._once(self._resolve_uses_of_name, name, node.family)
            if conventions.is_run_by_queue(node.family, node.name):
                self._resolve_uses_through_class(node)

    def _resolve_uses_of_name(self, name: str, family: str) -> None:
        rules = rules_for(family)
        aliases = Aliases([name], is_value=rules.functions_are_values)
        aliases.is_nameless = word_of(name) in ("", word_of(rules.call_member))
        self._resolve_found(aliases, self._follow(aliases, family), family)

    def _resolve_uses_of_component(self, node: Node) -> None:
        """Resolve the tags and imports of a file that is a component. No other file is called."""
        name = component_name(node.path)
        if not name:
            return
        # A template may write `shop/PriceTag.vue` as `price-tag`, or as `ShopPriceTag`.
        names = [re.sub(r"(?=[A-Z])", "-", name).lower(), name]
        *folders, _ = node.path.removesuffix("/index.vue").split("/")
        for folder in reversed(folders):
            names.append(pascal_case(folder) + names[-1])
        aliases = Aliases(names)
        aliases.add_nameless_export(node.path, ITSELF)
        self._resolve_found(aliases, self._follow(aliases, node.family), node.family)

    def _resolve_uses_through_class(self, method: Node) -> None:
        """Resolve the sites that run a method by naming its class, or one that inherits it."""
        heirs = self._with_descendants({method.owner})
        names = [heir.name for heir in map(self.node, heirs) if heir]
        self._resolve_uses_of_classes(method, names, heirs)

    def _resolve_uses_of_classes(self, node: Node, names: list[str], heirs: Iterable[int]) -> None:
        """Resolve what may make an object of these classes, in files that name or extend them."""
        named = Aliases(names)
        paths = {node.path, *self._follow(named, node.family), *self._paths_of(heirs)}
        paths |= self._using_syntax(node.family, lambda rules: rules.unnamed_construction)
        # In those files, `cls()` or an inherited `self.factory()` may do so too.
        rules = rules_for(node.family)
        words = [*rules.constructors, *rules.class_members, *names]
        aliases = Aliases(words, takes_any_class=True)
        aliases.words |= named.words
        aliases.modules |= named.modules
        type_id = node.id if node.kind in TYPE_KINDS else node.owner
        ancestors = self._paths_of(self._with_ancestors({type_id}))
        sites = self._read_until_settled(aliases, lambda: paths | ancestors)
        self._resolve_found(named, {path: sites[path] for path in paths}, node.family)

    def _paths_of(self, types: Iterable[int]) -> set[str]:
        return set(filter(None, map(self._graph.path_of, types)))

    def _follow(
        self, aliases: Aliases, family: str, *, only_deriving: bool = False
    ) -> dict[str, list[Site]]:
        """Read each file that holds an alias, and list its sites that may use one.

        With `only_deriving`, a file that merely uses it is left out.
        """
        words = self._graph.words

        @cache
        def naming(word: str) -> set[str]:
            self._files.count_name()
            if only_deriving:
                return words.deriving(word)
            unspelled = self._using_syntax(family, methodcaller("unspelled_call", word))
            return words.holding(word) | unspelled

        @cache
        def importing(word: str) -> set[str]:
            if word == "index":
                return words.holding(word).union(
                    words.searching(_IMPORT_OF_FOLDER, words.languages)
                )
            return words.holding(word)

        def holders() -> set[str]:
            groups = [*map(naming, aliases.words), *map(importing, aliases.modules)]
            return self._in_family(chain.from_iterable(groups), family)

        return self._read_until_settled(aliases, holders)

    def _read_until_settled(
        self, aliases: Aliases, find_paths: Callable[[], set[str]]
    ) -> dict[str, list[Site]]:
        """Read files, and do so again for as long as they bring new aliases."""
        while True:
            before = aliases.state()
            paths = sorted(find_paths())
            self._graph.prepare(paths)
            sites = {}
            for path in paths:
                program = self._graph.program(path)
                sites[path] = aliases.read(program) if program else []
            if aliases.state() == before:
                return sites

    def _using_syntax(self, family: str, pattern_of: Callable[[Rules], str]) -> set[str]:
        """Find the files that match a pattern which the rules of their language give."""
        words = self._graph.words
        paths = set()
        for language in words.languages:
            if family_of(language) == family and (pattern := pattern_of(rules_for(language))):
                paths.update(words.searching(pattern, [language]))
        return paths

    def _in_family(self, paths: Iterable[str], family: str) -> set[str]:
        texts = self._graph.words.texts
        return {path for path in paths if family_of(texts[path].language) == family}

    def _resolve_found(self, aliases: Aliases, sites: dict[str, list[Site]], family: str) -> None:
        if aliases.is_nameless:
            self._once(self._resolve_family, family)
            return
        for path in sorted(sites):
            self._add_sites(path, sites[path])

    def _resolve_family(self, family: str) -> None:
        paths = sorted(self._in_family(self._graph.words.texts, family))
        self._graph.prepare(paths)
        for path in paths:
            if program := self._graph.program(path):
                self._add_sites(path, program.sites)

    def _add_sites(self, path: str, sites: list[Site]) -> None:
        self._graph.add_sites(path, sites)
        self._constructions.clear()

    # Types

    def bases(self, node: Node) -> list[Related]:
        self._once(self._relate, node)
        return super().bases(node)

    def replacements(self, node: Node) -> list[Related]:
        self._once(self._relate, node)
        if _may_be_base(node):
            self._once(self._relate_subtypes, node.id)
        return super().replacements(node)

    def _supertypes(self, type_id: int) -> list[int]:
        self._once(self._relate_supertypes, type_id)
        return super()._supertypes(type_id)

    def _subtypes(self, type_id: int) -> list[int]:
        self._once(self._relate_subtypes, type_id)
        return super()._subtypes(type_id)

    def _is_in_adopted_trait(self, node: Node) -> bool:
        if node.flags & op.INTERFACE:
            self._once(self._relate_subtypes, node.owner)
        return super()._is_in_adopted_trait(node)

    def _relate(self, node: Node) -> None:
        """Relate the files that can say what a unit inherits from or replaces."""
        if _may_be_base(node):
            self._once(self._relate_supertypes, node.id)
        elif node.flags & op.CONSTRUCTOR:
            self._graph.relate([node.path])
        elif node.flags & op.MEMBER_OF_TYPE:
            self._relate_overriders(node)
        elif self._is_named_in_type(node):  # it has no owner whose subtypes could be sought
            self._graph.relate(other.path for other in [node, *self._namesakes(node)])

    def _namesakes(self, node: Node) -> list[Node]:
        named = self.named(node.name)
        return [other for other in named if other != node and other.family == node.family]

    def _is_named_in_type(self, node: Node) -> bool:
        """Tell whether a function may be used as a class, or be assigned to one as a method."""
        program = self._graph.program(node.path)
        types = filter(may_be_type, program.scopes if program else ())
        return any(node.name == scope.name or node.name in scope.members for scope in types)

    def _relate_supertypes(self, type_id: int) -> None:
        """Relate the files that can give a type a base: its own, and those that extend it."""
        self._graph.relate(self._paths_of([type_id]))
        node = self.node(type_id)
        if node and node.kind in TYPE_KINDS and rules_for(node.family).extends_own_types:
            self._graph.relate(self._graph.providers(op.EXTENSION + node.name))

    def _relate_subtypes(self, type_id: int) -> None:
        """Relate the files in which a type may derive from this one."""
        node = self.node(type_id)
        if node is None:
            return
        self._graph.relate([node.path])
        self._graph.relate(self._follow(Aliases([node.name]), node.family, only_deriving=True))
        if rules_for(node.family).parts_share_bases:
            for subtype in super()._subtypes(type_id):
                self._once(self._relate_supertypes, subtype)
        for method in self._required_methods(node):  # it is enough for a type to have these
            for namesake in self.named(method):
                if rules_for(node.family).embeds and namesake.owner != type_id:
                    self._relate_embedders(namesake.owner)
            self._graph.relate(self._in_family(self._graph.words.defining(method), node.family))

    def _relate_embedders(self, type_id: int) -> None:
        owner = self.node(type_id)
        if owner and not self._required_methods(owner):
            self._with_descendants({type_id})

    def _required_methods(self, node: Node) -> list[str]:
        """Name the methods by which types find an interface that they need not declare."""
        program = self._graph.program(node.path)
        if program is None:
            return []
        own = {member.name for member in self.inside(node)}
        return [name for name in sorted(own) if op.REQUIRED + name in program.provides]

    def _relate_overriders(self, node: Node) -> None:
        """Relate the files that can say that a method replaces another, or is replaced.

        Any subtype can, by taking the two from different bases.
        """
        namesakes = self._namesakes(node)
        if namesakes:
            self._graph.relate([node.path])
        if any(other.flags & op.MEMBER_OF_TYPE for other in namesakes):
            self._with_descendants({node.owner})


def _may_be_base(node: Node) -> bool:
    if node.flags & op.MEMBER_OF_TYPE:
        return False
    return node.kind not in ("function", "method", "file", "test")
