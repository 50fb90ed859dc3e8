"""Kotlin's names, calls and lambdas."""

from collections.abc import Sequence

from tree_sitter import Node

from callgraph import program as op
from callgraph.extract.nodes import child_of_type, children, first_child, required_child, text
from callgraph.languages.kotlin import OPERATOR_METHODS
from callgraph.languages.kotlin.flow import FlowReader
from callgraph.languages.kotlin.types import TYPES
from callgraph.overloads import questions as ask
from callgraph.overloads.walker import Argument, name_of
from callgraph.program import UNKNOWN

# The endings of the node types that the grammar may take for a callee, though they are operations.
_MISREAD_CALLEES = (
    "additive_expression",
    "multiplicative_expression",
    "comparison_expression",
    "elvis_expression",
    "junction_expression",
    "prefix_expression",
    "spread_expression",
)
# The standard library's scope functions. Their lambdas get the subject as `this` or as `it`.
_SUBJECT_IS_THIS = frozenset({"apply", "run", "with"})
_SCOPE_FUNCTIONS = _SUBJECT_IS_THIS | {"let", "use", "also", "takeIf", "takeUnless"}
_RETURN_SUBJECT = frozenset({"apply", "also", "takeIf", "takeUnless"})
_BUILDERS = {"buildString": "StringBuilder", "buildList": "List", "buildMap": "Map"}
_COLLECTION_MAKERS = {
    **dict.fromkeys(("listOf", "mutableListOf", "arrayListOf", "emptyList"), "List"),
    **dict.fromkeys(("setOf", "mutableSetOf"), "Set"),
    **dict.fromkeys(("mapOf", "mutableMapOf", "hashMapOf"), "Map"),
    "arrayOf": "[]",
}
# These take no lambda that has a `this`, whatever they are called on.
_TAKE_PLAIN_LAMBDAS = frozenset(
    """all any associate associateBy count filter filterNot find first firstOrNull flatMap forEach
    forEachIndexed getOrElse getOrPut groupBy joinToString map mapIndexed mapNotNull none onEach
    sortedBy sumOf withLock""".split()  # noqa: SIM905
)
_TOP_PACKAGES = ("com", "org", "java", "javax", "kotlin", "kotlinx", "android")
_MAX_PATH_BYTES = 100


class Extractor(FlowReader):
    """Extracts the program of a Kotlin file."""

    literal_nodes = {  # noqa: RUF012
        "character_literal": "char",
        "boolean_literal": "boolean",
        "long_literal": "long",
        "integer_literal": "int",
        "hex_literal": "int",
        "bin_literal": "int",
    }
    null_nodes = "null_literal"
    ignored_nodes = (
        "line_comment multiline_comment annotation file_annotation getter setter user_type"
    )
    transparent_nodes = "parenthesized_expression statements function_body"
    block_nodes = "control_structure_body anonymous_initializer finally_block"

    def on_string_literal(self, node: Node) -> int:
        self.visit_all(children(node))
        return self.library("String")

    def on_real_literal(self, node: Node) -> int:
        if text(node).endswith(("f", "F")):
            return self.library("float")
        return self.library("double")

    # Names

    def on_simple_identifier(self, node: Node) -> int:
        name = name_of(node)
        variable = self.lookup_local(name)
        if variable is not None:
            return variable
        return self._ask_value_of(self.lookup(name))

    def _ask_value_of(self, name_or_member: int) -> int:
        """Leave it to the rules what a name holds. It may be any implicit receiver's."""
        return self.question(ask.READ, name_or_member, self.receivers())

    def on_this_expression(self, node: Node) -> int:
        label = text(node).partition("@")[2]
        if not label:
            return self.frame.this
        receiver = self.lookup_local(f"this@{label}")
        if receiver is not None:
            return receiver
        scope = self.enclosing_scope("class")
        while scope and scope.name != label:
            scope = scope.parent
        if scope and scope.kind == "class":
            return self.self_of(scope)
        return UNKNOWN

    def on_super_expression(self, node: Node) -> int:
        if child_of_type(node, *TYPES):  # `super<Base>`
            return self.type_in(node)
        if "@" in text(node):
            return UNKNOWN
        return self.super_of(self.enclosing_scope("class"))

    def on_navigation_expression(self, node: Node) -> int:
        owner = self.visit(first_child(node))
        suffix = children(node)[-1]
        name = child_of_type(suffix, "simple_identifier")
        if name is None:  # `X::class`
            return self.library("KClass")
        if child_of_type(suffix, "::"):
            self.passed(self.member(owner, f"{name_of(name)}()"), name)
            return UNKNOWN
        if text(name) == "java":
            return self.library("Class")
        self._call_java_accessor(owner, "get", name, [])
        return self._ask_value_of(self.member(owner, name_of(name)))

    def _call_java_accessor(
        self, owner: int, verb: str, name_node: Node, arguments: Sequence[Argument]
    ) -> None:
        """Record the getter or setter that runs if a property is a Java class's."""
        name = name_of(name_node)
        if not name[:1].islower():
            return
        is_predicate = name.startswith("is") and name[2:3].isupper()
        if not is_predicate:
            method = verb + name[0].upper() + name[1:]
        elif verb == "get":
            method = name
        else:
            method = verb + name.removeprefix("is")
        self.implied(owner, method, name_node, arguments)

    def on_callable_reference(self, node: Node) -> int:
        name = node.children[-1]
        if name.type != "simple_identifier":  # `X::class`
            return self.library("KClass")
        function_name = f"{name_of(name)}()"
        owner = child_of_type(node, "type_identifier")
        if owner is None:
            function = self.lookup(function_name)
        elif text(owner) == "this" and self.frame.this != UNKNOWN:
            function = self.member(self.frame.this, function_name)
        else:
            function = self.member(self.lookup(name_of(owner)), function_name)
        self.passed(function, name)
        return self.library(ask.LAMBDA)

    # Calls

    def on_call_expression(self, node: Node) -> int:
        callee = first_child(node)
        suffix = required_child(node, "call_suffix")
        trailing_lambda = child_of_type(suffix, "annotated_lambda")
        if callee.type == "call_expression" and not child_of_type(suffix, "value_arguments"):
            inner_suffix = required_child(callee, "call_suffix")
            if not child_of_type(inner_suffix, "annotated_lambda"):  # the grammar split `f(a) { }`
                callee = first_child(callee)
                suffix = inner_suffix
        arguments = self.read_arguments(child_of_type(suffix, "value_arguments"))
        if trailing_lambda:
            literal = required_child(trailing_lambda, "lambda_literal")
            arguments.append(Argument(ask.TRAILING, literal))
        generics = self.type_arguments(child_of_type(suffix, "type_arguments"))
        return self._visit_call(callee, suffix, arguments, generics)

    def _visit_call(
        self, callee: Node, suffix: Node, arguments: list[Argument], generics: list[int]
    ) -> int:
        if callee.type.endswith(_MISREAD_CALLEES):
            # The grammar took `a + f<T>()` for a call of `a + f`.
            *operands, last_operand = children(callee)
            self.visit_all(operands)
            self._visit_call(last_operand, suffix, arguments, generics)
            return UNKNOWN
        receiver = None
        if callee.type == "simple_identifier":
            name_node = callee
            function = self.bare(name_of(callee))
        elif callee.type == "navigation_expression":
            name_node = required_child(children(callee)[-1], "simple_identifier")
            receiver = self._visit_receiver(first_child(callee))
            function = self.member(receiver, f"{name_of(name_node)}()")
        else:
            return self.implied(self.visit(callee), "invoke", suffix, arguments)

        name = name_of(name_node)
        if name in _SCOPE_FUNCTIONS and (body := _scope_function_lambda(name, arguments)):
            return self._visit_scope_function(name_node, function, receiver, arguments, body)
        result = self.choose(function, name_node, arguments, generics)
        if receiver is None and name in _COLLECTION_MAKERS:
            elements = generics or [UNKNOWN]
            return self.first_known(result, self.library(_COLLECTION_MAKERS[name], *elements))
        return result

    def _visit_receiver(self, node: Node) -> int:
        """Visit what stands before a call's dot. It may be a full name, such as `java.io.File`."""
        if node.end_byte - node.start_byte < _MAX_PATH_BYTES:
            path = text(node)
            first, dot, _ = path.partition(".")
            is_plain_path = dot and path.replace(".", "").isalnum()
            if is_plain_path and self.lookup_local(first) is None and first in _TOP_PACKAGES:
                return self.import_of(path)
        return self.visit(node)

    def _visit_scope_function(
        self,
        name_node: Node,
        function: int,
        subject: int | None,
        arguments: list[Argument],
        body: Node,
    ) -> int:
        """Visit `x.let { }` or its like, giving the lambda its subject."""
        name = name_of(name_node)
        placeholders = []
        if name == "with":
            subject = self.visit(arguments[0].node)
            placeholders.append(Argument(ask.UNLABELLED, None))
        elif subject is None and name != "run":
            subject = self.frame.this
        placeholders.append(Argument(ask.TRAILING, None, self.library(ask.LAMBDA)))
        self.choose(function, name_node, placeholders)  # it may be ours after all
        if name in _SUBJECT_IS_THIS:
            result = self._visit_lambda(body, [], subject, name, is_certain=True)
        else:
            result = self._visit_lambda(body, [subject or UNKNOWN], None, name)
        if name in _RETURN_SUBJECT:
            return subject or UNKNOWN
        return result

    # Operators

    def on_infix_expression(self, node: Node) -> int:
        parts = children(node)
        left, name, right = parts[0], parts[1], parts[-1]
        function = self.member(self.visit(left), f"{name_of(name)}()")
        return self.choose(function, name, [Argument(ask.UNLABELLED, right)])

    def on_additive_expression(self, node: Node) -> int:
        left = self.visit(first_child(node))
        operator = required_child(node, *OPERATOR_METHODS)
        right = self.visit(children(node)[-1])
        if left == self.library("String"):
            return left
        arguments = [Argument(ask.UNLABELLED, None, right)]
        return self.implied(left, OPERATOR_METHODS[operator.type], operator, arguments)

    on_multiplicative_expression = on_range_expression = on_additive_expression

    def on_indexing_expression(self, node: Node) -> int:
        container = self.visit(first_child(node))
        suffix = children(node)[-1]
        result = self.implied(container, "get", suffix, _indexes_in(suffix))
        return self.first_known(result, self.part(container, op.ITEM))

    def on_assignment(self, node: Node) -> int:
        """Visit an assignment. `a[i] = x` and `a.b = x` may call a method."""
        target_parts = children(first_child(node))
        value_node = children(node)[-1]
        if len(target_parts) != 2 or not child_of_type(node, "="):
            self.visit_all(target_parts)
            self.visit(value_node)
            return UNKNOWN
        owner_node, suffix = target_parts
        owner = self.visit(owner_node)
        if suffix.type == "indexing_suffix":
            arguments = [*_indexes_in(suffix), Argument(ask.UNLABELLED, value_node)]
            self.implied(owner, "set", suffix, arguments)
        else:
            value = Argument(ask.UNLABELLED, None, self.visit(value_node))
            name = required_child(suffix, "simple_identifier")
            self._call_java_accessor(owner, "set", name, [value])
        return UNKNOWN

    # Lambdas

    def stand_in(self, node: Node) -> int | None:
        if node.type != "lambda_literal":
            return None
        parameter_list = child_of_type(node, "lambda_parameters")
        if parameter_list is None:  # it takes nothing, or `it`
            return self.library(ask.LAMBDA + "0,1")
        return self.library(ask.LAMBDA + str(len(children(parameter_list))))

    def argument(self, node: Node, expected: int, callee: str) -> None:
        receiver: int | None = self.question(ask.RECEIVER_OF, expected)
        if callee in _BUILDERS:
            receiver = self.library(_BUILDERS[callee])
        elif callee in _TAKE_PLAIN_LAMBDAS:
            receiver = None
        parameter_count = len(children(child_of_type(node, "lambda_parameters"))) or 1
        values = [
            self.question(ask.TAKES, expected, self.library(str(position)))
            for position in range(parameter_count)
        ]
        self._visit_lambda(node, values, receiver, callee)

    def on_lambda_literal(self, node: Node) -> int:
        expected = self.take_expected()
        if expected == UNKNOWN:
            self._visit_lambda(node, [], None, "")
        else:
            self.argument(node, expected, "")
        return self.function_type([], UNKNOWN)

    def _visit_lambda(
        self,
        node: Node,
        values: Sequence[int],
        receiver: int | None,
        label: str,
        *,
        is_certain: bool = False,
    ) -> int:
        """Walk a lambda whose parameters have these values, and return its result.

        A `receiver` that is not certain may turn out to be none.
        """
        with self.scoped():
            parameters = children(child_of_type(node, "lambda_parameters"))
            for position, parameter in enumerate(parameters):
                value = values[position] if position < len(values) else UNKNOWN
                self.bind_pattern(parameter, value)
            if values and not parameters:
                self._bind_it(values[0])
            if receiver is not None:
                outer_this = self.frame.this
                self.bind_this(receiver, label)
                if not is_certain:
                    self.frame.this = self.question(ask.ELSE, receiver, outer_this)
            body = [child for child in children(node) if child.type != "lambda_parameters"]
            return self.visit_all(body)

    def _bind_it(self, value: int) -> None:
        """Bind `it`. If the lambda turns out to take nothing, it is that of the one around it."""
        outer = self.lookup_local("it")
        if outer is not None:
            value = self.question(ask.ELSE, value, outer)
        self.bind("it", value)


def _scope_function_lambda(name: str, arguments: list[Argument]) -> Node | None:
    """Return the lambda of a call, if its arguments are those of the scope function."""
    expected_count = 2 if name == "with" else 1
    if len(arguments) != expected_count:
        return None
    last = arguments[-1].node
    if last is None or last.type != "lambda_literal":
        return None
    return last


def _indexes_in(suffix: Node) -> list[Argument]:
    return [Argument(ask.UNLABELLED, index) for index in children(suffix)]
