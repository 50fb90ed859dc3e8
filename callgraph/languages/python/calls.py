"""Python's names, attributes and calls.

They are most of any file, so these handlers inline `text`, `field` and `add` for speed.
"""

from tree_sitter import Node

from callgraph import conventions
from callgraph import program as op
from callgraph.extract.nodes import MissingPart, field, text
from callgraph.extract.walker import REFERENCE_OPERATIONS
from callgraph.languages.python.definitions import FIXTURE, DefinitionReader
from callgraph.program import UNKNOWN

# Built-ins whose result has the elements of their argument.
_KEEP_ELEMENTS = frozenset({"list", "tuple", "set", "frozenset", "sorted", "reversed", "iter"})
_MODELLED_BUILTINS = _KEEP_ELEMENTS | {"super", "type", "next", "enumerate", "zip", "min", "max"}
_ADD_ELEMENTS = ("append", "add", "insert", "extend")
_MODELLED_NAMES = _MODELLED_BUILTINS | {*_ADD_ELEMENTS, "cast", "copy", "deepcopy"}
_NEVER_REFERENCES = frozenset({"call", "integer", "string", "binary_operator", "float", "list"})
_NAMES_FIXTURES = conventions.pattern("python", conventions.NAMES_FIXTURES).fullmatch


class CallReader(DefinitionReader):
    """Reads names, attributes and calls."""

    reference_nodes = frozenset({"identifier", "attribute"})

    def on_identifier(self, node: Node) -> int:
        return self.lookup(self.source[node.start_byte : node.end_byte].decode("utf-8", "replace"))

    def on_attribute(self, node: Node) -> int:
        value, _, _ = self._read_attribute(node)
        return value

    def _read_attribute(self, node: Node) -> tuple[int, int, str]:
        """Return the expression for `a.b`, the offset of `b`, and its name."""
        left = node.child_by_field_name("object")
        right = node.child_by_field_name("attribute")
        if left is None or right is None:
            raise MissingPart
        owner = self.visit(left)
        start = right.start_byte
        name = self.source[start : right.end_byte].decode("utf-8", "replace")
        if name == "__class__":
            return self.class_of(owner), start, name
        row = op.MEMBER, name, owner
        return self.row_numbers.get(row) or self.add(*row), start, name

    def on_call(self, node: Node) -> int:
        function = node.child_by_field_name("function")
        argument_list = node.child_by_field_name("arguments")
        if function is None or argument_list is None:
            raise MissingPart
        form = function.type
        if form == "identifier":
            start = function.start_byte
            name = self.source[start : function.end_byte].decode("utf-8", "replace")
            callee = self.lookup(name)
        elif form == "attribute":
            callee, start, name = self._read_attribute(function)
        else:
            callee = self.visit(function)
        arguments, values = self._visit_arguments(argument_list, callee)
        if form == "subscript":  # `Box[int]()` calls `Box`; `handlers[0]()` is unknown
            function = field(function, "value")
            last_name = text(function).rpartition(".")[2]
            if not last_name[:1].isupper():
                return UNKNOWN
            form = function.type
            callee = self.visit(function)
            name_node = function.child_by_field_name("attribute") or function
            start = name_node.start_byte
            name = text(name_node)
        row = op.CALL, op.UNCOUNTED, callee
        result = self.row_numbers.get(row) or self.add(*row)
        if form not in self.reference_nodes:
            return self._maybe_wrapper(result, values)
        self.sites.append((start, result, name))
        if name[:1] == "_":
            self._note_private_call(function, name, arguments, values)
        elif name in _MODELLED_NAMES:
            return self._model_call(function, name, arguments, values, result)
        elif _NAMES_FIXTURES(name):
            self._request_named_fixtures(arguments)
        if self.frame.parent is None and not name[:1].isupper():
            return self._maybe_wrapper(result, values)
        return result

    def _maybe_wrapper(self, result: int, values: list[int]) -> int:
        """Note that a module's `cached = cache(f)` may run `f`. In functions, few results do."""
        if values and self.frame.parent is None:
            return self.wrapped(result, values[0])
        return result

    def _request_named_fixtures(self, arguments: list[Node]) -> None:
        for argument in arguments:
            name = text(argument)[1:-1]
            if argument.type == "string" and name.isidentifier():
                self.record_site(argument.start_byte, self.fixture_named(name), FIXTURE)

    def _visit_arguments(self, argument_list: Node, callee: int) -> tuple[list[Node], list[int]]:
        """Return the nodes of a call's arguments, and their values."""
        if argument_list.type == "generator_expression":
            return [argument_list], [self.visit_value(argument_list)]
        arguments: list[Node] = []
        values: list[int] = []
        for argument in argument_list.named_children:
            kind = argument.type
            if kind == "identifier":
                end = argument.end_byte
                name = self.source[argument.start_byte : end].decode("utf-8", "replace")
                value = self.lookup(name)
                operation = self.expressions[value][0]
                if operation in REFERENCE_OPERATIONS:
                    self.record_reference(value, end)
            elif kind in _NEVER_REFERENCES:
                value = self.handlers[kind](self, argument)
            elif kind == "keyword_argument":
                value = self.visit_value(argument.child_by_field_name("value"))
            elif kind == "lambda":
                expected = self.expected_argument(callee, position=len(values))
                value = self.visit_value(argument, expected)
            elif argument.is_extra:
                continue
            else:
                value = self.visit_value(argument)
            arguments.append(argument)
            values.append(value)
        return arguments, values

    def _note_private_call(
        self, function: Node, name: str, arguments: list[Node], values: list[int]
    ) -> None:
        passes_self = (  # `Base._method(self, x)`
            function.type == "attribute"
            and arguments
            and text(arguments[0]) == "self"
            and text(function)[:1].isupper()
        )
        if passes_self:
            self.inferred_parameters.add_call(name, arguments[1:], values[1:])
        else:
            self.inferred_parameters.add_call(name, arguments, values)

    def _model_call(
        self, function: Node, name: str, arguments: list[Node], values: list[int], result: int
    ) -> int:
        """Return the result of a well-known function, and note what it adds to a container."""
        is_method = function.type == "attribute"
        while values and arguments[len(values) - 1].type == "keyword_argument":
            values.pop()
        if name in _ADD_ELEMENTS and values and is_method:
            element = values[-1]
            if name == "extend":
                element = self.part(element, op.EACH)
            self.add_element(field(function, "object"), element)
        if name == "cast" and len(values) == 2:
            return self.first_known(self.type_of(arguments[0]), result)
        if name in ("copy", "deepcopy") and len(values) == 1:
            return self.first_known(result, values[0])
        if name in _MODELLED_BUILTINS and not is_method and not self._is_shadowed(name):
            return self._builtin_result(name, values, result)
        return result

    def _is_shadowed(self, builtin: str) -> bool:
        return builtin in self.module.members or self.lookup_local(builtin) is not None

    def _builtin_result(self, name: str, values: list[int], otherwise: int) -> int:
        if name == "super":
            return self._super_result(values)
        if not values:
            return otherwise
        if name == "type":
            if len(values) > 1:
                return UNKNOWN  # it makes a new class
            return self.class_of(values[0])
        elements = [self.part(value, op.EACH) for value in values]
        if name in _KEEP_ELEMENTS:
            return self.library("list", elements[0])
        if name == "enumerate":
            pair = self.library("tuple", self.library("int"), elements[0])
            return self.library("list", pair)
        if name == "zip":
            return self.library("list", self.library("tuple", *elements))
        if name == "next":
            default = values[1:]
            return self.union([elements[0], *default])
        # `min` and `max` take one iterable, or several values.
        if len(values) == 1:
            return elements[0]
        return self.union(values)

    def _super_result(self, values: list[int]) -> int:
        owner = None
        if values:
            owner = self.local_class(values[0])
        if owner is None:
            owner = self.enclosing_scope("class")
        return self.super_of(owner)
