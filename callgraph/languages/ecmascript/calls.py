"""JavaScript's and TypeScript's names, members and calls, with `new`, decorators and JSX."""

import re

from tree_sitter import Node

from callgraph import conventions
from callgraph import program as op
from callgraph.extract.nodes import child_of_type, children, field, field_text, first_child, text
from callgraph.languages.ecmascript import WHOLE_MODULE
from callgraph.languages.ecmascript.definitions import FUNCTION_LITERALS, DefinitionReader
from callgraph.program import UNKNOWN, Scope

# Arguments that take their type from the parameter that they are passed for.
_TYPED_BY_CONTEXT = FUNCTION_LITERALS | {"object"}
_CALLEE_WRAPPERS = frozenset(
    {"non_null_expression", "parenthesized_expression", "instantiation_expression"}
    | {"as_expression", "sequence_expression"}
)
_MAX_HOPS = 8
_LOADER = re.compile(r"(?:[\s({]|return\b|await\b|default:)*import\(")
_MAX_LOADER = 400
# No function that `conventions` knows has a longer path.
_MAX_KNOWN_PATH = 40
_SELECTOR = re.compile(
    r"\(?\s*(?P<state>\w+)(?::[^)]*)?\)?\s*=>\s*(?P=state)(?:\??\.\w+)*?\??\.(?P<name>\w+)"
)


class CallReader(DefinitionReader):
    """Reads names, members and calls."""

    reference_nodes = frozenset(
        {"identifier", "member_expression", "shorthand_property_identifier"}
    )

    def on_identifier(self, node: Node) -> int:
        return self.lookup(text(node))

    on_shorthand_property_identifier = on_identifier

    def on_this(self, _: Node) -> int:
        return self.frame.this

    def on_super(self, _: Node) -> int:
        return self.super_of(self.enclosing_scope("class"))

    def on_member_expression(self, node: Node) -> int:
        owner = self.visit(field(node, "object"))
        name = field_text(node, "property")
        if name == "prototype":
            return self.instance(owner)
        if name == "constructor":
            return self.class_of(owner)
        return self.add(op.MEMBER, name, owner)

    def on_subscript_expression(self, node: Node) -> int:
        whole = self.visit(field(node, "object"))
        index = field(node, "index")
        self.visit(index)
        key = text(index)
        if index.type == "string" and key[1:-1].isidentifier():
            return self.member(whole, key[1:-1])
        if len(key) == 1 and key.isdecimal():
            return self.part(whole, int(key))
        return self.part(whole, op.ITEM)

    def on_call_expression(self, node: Node) -> int:
        self.expected = UNKNOWN
        function = field(node, "function")
        argument_list = field(node, "arguments")
        # The grammar reads `await f<T>()` as `(await f)<T>()`, and `!f<T>()` likewise.
        is_awaited = function.type == "await_expression"
        if is_awaited or function.type == "unary_expression":
            function = children(function)[-1]
        while function.type in _CALLEE_WRAPPERS:
            if function.type == "sequence_expression":  # `(0, a.f)()`
                function = children(function)[-1]
            else:
                function = first_child(function)
        if argument_list.type == "arguments":
            arguments = children(argument_list)
        else:
            arguments = [argument_list]  # a tagged template
        if module := self._module_loaded_by(function, arguments):
            return module

        callee = self.visit(function)
        form = function.type
        name_node = function.child_by_field_name("property") or function
        name = ""
        if form in self.reference_nodes:
            name = text(name_node)
        elif form == "subscript_expression" and self.operation_of(callee) == op.MEMBER:
            name_node = field(function, "index")
            name = self.label_of(callee)
        elif form == "super":
            name = "constructor"
            callee = self.member(callee, name)
        values = self._visit_arguments(callee, arguments)
        count = len(arguments)
        if child_of_type(argument_list, "spread_element"):
            count = op.UNCOUNTED

        if not name:  # such as `connect(options)(View)`
            return self._maybe_wrapper(self.result_of(callee, count), arguments, values)
        if name in ("call", "apply", "bind") and form == "member_expression":
            return self._indirect_call(field(function, "object"), callee, name_node)
        result = self.record_call(callee, name_node, count, spelled=name)
        if values:
            result = self._model_call(function, callee, arguments, values, result)
        if is_awaited:
            return self.part(result, op.AWAITED)
        return result

    def _visit_arguments(self, callee: int, arguments: list[Node]) -> list[int]:
        values = []
        for position, argument in enumerate(arguments):
            expected = UNKNOWN
            if argument.type in _TYPED_BY_CONTEXT:
                expected = self.expected_argument(callee, position)
            values.append(self.visit_value(argument, expected))
        return values

    def _module_loaded_by(self, function: Node, arguments: list[Node]) -> int | None:
        """Return the result of `require("x")` or `import("x")`, or None for another call."""
        if not arguments or arguments[0].type != "string":
            return None
        if function.type == "import":
            module = self.module_named_by(arguments[0])
            holder = function.parent and function.parent.parent
            if holder and holder.type == "arrow_function":  # `() => import("./Page")`, for a router
                self.record_reference(self.member(module, "default"), function.end_byte)
            return self.library("Promise", module)
        if function.type == "identifier" and text(function) == "require":
            return self.member(self.module_named_by(arguments[0]), WHOLE_MODULE)
        return None

    def _model_call(
        self, function: Node, callee: int, arguments: list[Node], values: list[int], result: int
    ) -> int:
        """Return the result of a call, as far as its form tells, and note what it does."""
        first = values[0]
        match self.expressions[callee]:
            case (op.MEMBER, "push", _) if function.type == "member_expression":
                self.add_element(field(function, "object"), self.union(values))
            case (op.MEMBER, "then", promise) if self._is_dynamic_import(promise):
                return self.library("Promise", self.part(self.result_of(first), op.AWAITED))
        path = text(function) if function.end_byte - function.start_byte < _MAX_KNOWN_PATH else ""
        if path.endswith("inherits") and len(values) == 2:
            child, parent = values
            if child_scope := self.local_scope(child):
                child_scope.bases.append(self.instance(parent))
        if path == "Object.assign" and _adds_literals(arguments):
            return self._assign_properties(first, values[1:])
        if self.follows(conventions.RETURNS_ARGUMENT, path):
            return first
        if self.operation_of(first) == op.DEFINITION:
            if self.follows(conventions.WRAPS_FUNCTION, path):
                return first
            # `useStore((state) => state.name)` gives that member of something.
            if function.type == "identifier" and (found := _SELECTOR.fullmatch(text(arguments[0]))):
                return self.first_known(result, self.member(UNKNOWN, found["name"]))
        return self._maybe_wrapper(result, arguments, values)

    def _assign_properties(self, target: int, literals: list[int]) -> int:
        """Return the result of `Object.assign(target, {...})`."""
        scope = self.local_scope(target)
        if scope is None:
            return self.all_of([target, *literals])
        for source in filter(None, map(self.local_scope, literals)):
            for name, values in source.members.items():
                self.add_member(scope, name, self.union(values), is_declaration=False)
        return target

    def _is_dynamic_import(self, value: int) -> bool:
        match self.expressions[value]:
            case (op.LIBRARY, "Promise", awaited):
                return self.operation_of(awaited) == op.IMPORT
        return False

    def _maybe_wrapper(self, result: int, arguments: list[Node], values: list[int]) -> int:
        """Note that a result may run the function that the call was given, or that it loads.

        Inside a function, far more such results are something else, as that of `subscribe` is.
        """
        if not values:
            return result
        given = values[0]
        loader = arguments[0]
        if loader.type in FUNCTION_LITERALS and _loads_module(loader):
            loaded = self.part(self.result_of(given), op.AWAITED)
            return self.wrapped(result, self.first_known(self.member(loaded, "default"), loaded))
        if self.frame.holds_members:
            return self.wrapped(result, given)
        return result

    def _indirect_call(self, function: Node, callee: int, method_name: Node) -> int:
        """Record `f.call(x)`, which calls `f`, or `f.bind(x)`, which passes it on.

        `call` may also be an ordinary method, so that call is recorded too.
        """
        (function_value,) = self.operands_of(callee)
        result = self.record_call(callee, method_name)
        if function.type not in self.reference_nodes:
            return result
        if text(method_name) == "bind":
            self.record_site(function.end_byte - 1 + self.offset_shift, function_value)
            return self.first_known(result, function_value)
        return self.record_call(function_value, _last_name(function))

    def on_new_expression(self, node: Node) -> int:
        self.expected = UNKNOWN
        constructor = field(node, "constructor")
        callee = self.visit(constructor)
        arguments = children(node.child_by_field_name("arguments"))
        self._visit_arguments(callee, arguments)
        if constructor.type in self.reference_nodes or constructor.type == "this":
            self.record_call(callee, _last_name(constructor), len(arguments))
        return self.instance(callee, *self.type_arguments(node))

    def on_decorator(self, node: Node) -> int:
        applied = first_child(node)
        callee = self.visit(applied)
        if applied.type in self.reference_nodes:
            self.record_call(callee, _last_name(applied))
        return UNKNOWN

    def on_jsx_opening_element(self, node: Node) -> int:
        name = node.child_by_field_name("name")
        if name and name.type in self.reference_nodes:
            is_html_tag = not name.child_count and text(name).islower()
            if not is_html_tag:
                self.record_call(self.visit(name), _last_name(name))
        self.visit_all(node.children_by_field_name("attribute"))
        return UNKNOWN

    on_jsx_self_closing_element = on_jsx_opening_element

    def on_jsx_expression(self, node: Node) -> int:
        for child in children(node):
            self.visit_value(child)
        return UNKNOWN

    def local_scope(self, expression: int) -> Scope | None:
        """Return the class, function or object of this file that an expression plainly is."""
        for _ in range(_MAX_HOPS):
            operation = self.operation_of(expression)
            if operation == op.DEFINITION:
                return self.scope_at(expression)
            if operation == op.NAME:
                values = self.module.members.get(self.label_of(expression), [])
                if len(values) != 1:
                    return None
                expression = values[0]
            elif operation in (op.SELF, op.CLASS_OF, op.INSTANCE, op.VARIABLE, op.WRAPPED):
                expression = self.operands_of(expression)[0]
                is_local_object = operation == op.INSTANCE and self.frame.parent is not None
                if is_local_object and self.operation_of(expression) == op.NAME:
                    return None  # one object's own property says nothing of its class
            else:
                return None
        return None


def _adds_literals(arguments: list[Node]) -> bool:
    """Return whether `Object.assign` only gives properties to something, as to a function."""
    target, *sources = arguments
    return target.type != "object" and all(source.type == "object" for source in sources)


def _loads_module(function: Node) -> bool:
    """Return whether a function is of the form `() => import("x")`, whatever follows."""
    body = field(function, "body")
    return body.end_byte - body.start_byte < _MAX_LOADER and _LOADER.match(text(body)) is not None


def _last_name(reference: Node) -> Node:
    """Return the `c` of `a.b.c`."""
    return reference.child_by_field_name("property") or reference
