"""JavaScript's and TypeScript's statements and expressions."""

import re

from tree_sitter import Node

from callgraph import program as op
from callgraph.extract.nodes import (
    child_of_type,
    children,
    children_of_type,
    field,
    field_text,
    first_child,
    text,
)
from callgraph.languages.ecmascript import WHOLE_MODULE
from callgraph.languages.ecmascript.calls import CallReader
from callgraph.languages.ecmascript.definitions import FUNCTION_LITERALS
from callgraph.program import UNKNOWN


class Extractor(CallReader):
    """Extracts the program of a JavaScript or TypeScript file."""

    literal_nodes = {  # noqa: RUF012
        "string": "string",
        "number": "number",
        "true": "boolean",
        "false": "boolean",
        "regex": "RegExp",
    }
    null_nodes = "null undefined"
    ignored_nodes = "comment jsx_text jsx_closing_element type_arguments type_annotation"
    transparent_nodes = (
        "parenthesized_expression expression_statement non_null_expression sequence_expression"
    )
    block_nodes = "statement_block switch_body"
    exit_nodes = frozenset({"return_statement", "throw_statement"})

    # Expressions

    def on_template_string(self, node: Node) -> int:
        self.visit_all(children_of_type(node, "template_substitution"))
        return self.library("string")

    def on_await_expression(self, node: Node) -> int:
        return self.part(self.visit(first_child(node)), op.AWAITED)

    def on_as_expression(self, node: Node) -> int:
        operand, *types = children(node)  # `as const` has no type
        if node.type == "type_assertion":  # `<T>value` has them the other way round
            operand, types = types[-1], children(operand)
        declared = self.type_of(types[0]) if types else UNKNOWN
        value = self.visit_value(operand, declared)
        if node.type == "satisfies_expression":
            return value
        return self.first_known(declared, value)

    on_satisfies_expression = on_type_assertion = on_as_expression

    def on_ternary_expression(self, node: Node) -> int:
        expected = self.take_expected()
        condition = field(node, "condition")
        self.visit(condition)
        proved = self._types_proved_by(condition)
        consequence = self.visit_narrowed(proved, field(node, "consequence"), expected)
        alternative = self.visit_value(field(node, "alternative"), expected)
        return self.union([consequence, alternative])

    def on_binary_expression(self, node: Node) -> int:
        expected = self.take_expected()
        operator = field(node, "operator").type
        left = field(node, "left")
        left_value = self.visit(left)
        if operator == "&&":
            return self.visit_narrowed(self._types_proved_by(left), field(node, "right"), expected)
        right_value = self.visit_value(field(node, "right"), expected)
        if operator in ("||", "??"):
            return self.union([left_value, right_value])
        return self.library("string")  # some primitive; which one doesn't matter

    def on_array(self, node: Node) -> int:
        expected_element = self.part(self.take_expected(), op.EACH)
        values = []
        for element in children(node):
            if element.type == "spread_element":
                values.append(self.part(self.visit(first_child(element)), op.EACH))
            else:
                values.append(self.visit_value(element, expected_element))
        if not values:
            return self.library("Array", UNKNOWN)
        return self.library("Array", self.union(values))

    # Variables and assignments

    def on_variable_declarator(self, node: Node) -> int:
        pattern = field(node, "name")
        annotation = node.child_by_field_name("type")
        initializer = node.child_by_field_name("value")
        declared = self.type_of(annotation)
        if pattern.type == "identifier":
            value = self.visit_initializer(pattern, initializer, declared)
        else:
            value = self.first_known(declared, self.visit_value(initializer))
        self.bind_pattern(pattern, value, has_type=annotation is not None)
        return UNKNOWN

    def on_variable_declaration(self, node: Node) -> int:
        """Visit a `var`, and copy its names to the function or module, as they outlive a block."""
        block = self.frame
        earlier_names = set(block.names)
        self.visit_all(node.named_children)
        home = block
        while home.parent and not (home.is_deferred or home.holds_members):
            home = home.parent
        if home is block:
            return UNKNOWN
        for name, value in block.names.items():
            if name in earlier_names:
                continue
            if home.holds_members:
                self.add_member(home.owner, name, value)
            else:
                self.set_local(home, name, value)
        return UNKNOWN

    def on_assignment_expression(self, node: Node) -> int:
        left = field(node, "left")
        right = field(node, "right")
        if left.type == "identifier":
            name = text(left)
            value = self.visit_value(right, self.frame.declared_types.get(name, UNKNOWN))
            if node.type == "augmented_assignment_expression":
                value = self.union([self.lookup(name), value])
            self.assign(name, value)
            return value
        if left.type == "member_expression":
            return self._assign_member(left, right)
        if left.type.endswith("_pattern"):
            self._forget_variables_in(left)
        self.visit(left)
        return self.visit_value(right)

    on_augmented_assignment_expression = on_assignment_expression

    def _forget_variables_in(self, pattern: Node) -> None:
        words = re.findall(r"[\w$]+", text(pattern))
        variables = [word for word in words if self.lookup_local(word) is not None]
        for variable in variables:
            self.assign(variable, UNKNOWN)

    def _assign_member(self, left: Node, right: Node) -> int:
        """Visit `a.b = c`, which may export a value, set a prototype or add a member."""
        owner_node = field(left, "object")
        name = field_text(left, "property")
        owner = self.visit(owner_node)
        if right.type in FUNCTION_LITERALS:
            value = self.read_function(right, left, expected=self.member(owner, name), this=owner)
        else:
            value = self.visit_value(right)
            if right.type == "call_expression":
                value = self.hold_result(left, value)
        if text(left) == "module.exports":
            self.export(WHOLE_MODULE, value)
        elif text(owner_node) in ("exports", "module.exports"):
            self.export(name, value)
        elif scope := self.local_scope(owner):
            if name == "prototype":
                scope.bases.append(value)
            else:
                self.add_member(scope, name, value, is_declaration=False)
        return value

    # Control flow

    def on_return_statement(self, node: Node) -> int:
        for child in children(node):
            self.record_return(self.visit_value(child, self.frame.declared_result))
        return UNKNOWN

    def on_if_statement(self, node: Node) -> int:
        condition = field(node, "condition")
        consequence = field(node, "consequence")
        alternative = node.child_by_field_name("alternative")
        self.visit(condition)
        branches = [(consequence, self._types_proved_by(condition)), (alternative, {})]
        self.visit_branches(branches, exhaustive=True)
        # After `if (!(x instanceof T)) return`, x is a T.
        test = first_child(condition)
        if test.type == "unary_expression" and self.ends_in_exit(consequence):
            self.narrow(self._types_proved_by(field(test, "argument")))
        return UNKNOWN

    def _types_proved_by(self, condition: Node) -> dict[str, int]:
        """Return the types that `instanceof` gives to variables where a condition holds."""
        if condition.type == "parenthesized_expression":
            return self._types_proved_by(first_child(condition))
        if condition.type != "binary_expression":
            return {}
        left = field(condition, "left")
        operator = field(condition, "operator").type
        right = field(condition, "right")
        if operator == "&&":
            return self._types_proved_by(left) | self._types_proved_by(right)
        is_type_test = operator == "instanceof" and right.type in self.reference_nodes
        if is_type_test and left.type == "identifier":
            tested_type = self.instance(self.visit(right))
            return {text(left): self.first_known(tested_type, self.visit(left))}
        return {}

    def on_for_in_statement(self, node: Node) -> int:
        outer = self.enter_frame()
        element = self.part(self.visit(field(node, "right")), op.EACH)
        pattern = field(node, "left")
        if child_of_type(node, "of"):
            self.bind_pattern(pattern, element)
        else:
            self.bind_pattern(pattern, self.library("string"))
        self.visit_loop(node.child_by_field_name("body"))
        self.frame = outer
        return UNKNOWN

    def on_while_statement(self, node: Node) -> int:
        outer = self.enter_frame()
        body = node.child_by_field_name("body")
        for child in children(node):
            if child != body:
                self.visit(child)
        self.visit_loop(body)
        self.frame = outer
        return UNKNOWN

    on_for_statement = on_do_statement = on_while_statement

    def on_try_statement(self, node: Node) -> int:
        body, *clauses = children(node)
        self.visit_optional(body)
        return self.visit_all(clauses)

    def on_catch_clause(self, node: Node) -> int:
        outer = self.enter_frame()
        if caught := node.child_by_field_name("parameter"):
            self.bind_pattern(caught, UNKNOWN)
        self.visit_optional(node.child_by_field_name("body"))
        self.frame = outer
        return UNKNOWN

    def on_switch_case(self, node: Node) -> int:
        self.visit(node.child_by_field_name("value"))
        for statement in node.children_by_field_name("body"):
            self.visit_optional(statement)
        return UNKNOWN

    on_switch_default = on_switch_case
