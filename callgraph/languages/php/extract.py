"""PHP's functions, variables and expressions."""

import re

from tree_sitter import Node

from callgraph import conventions
from callgraph import program as op
from callgraph.extract.nodes import child_of_type, children, field, first_child, text
from callgraph.languages.php.definitions import NAME_NODES, DefinitionReader
from callgraph.program import UNKNOWN, Scope

CONSTRUCTOR = "__construct"
_TEST_MARK = re.compile(r"#\[(?:[\w\\]*\\)?Test\b|@test\b")


class Extractor(DefinitionReader):
    """Extracts the program of a PHP file."""

    null_nodes = "null"
    ignored_nodes = "comment text string integer nowdoc"

    # Functions

    def on_function_definition(self, node: Node) -> int:
        scope = self.define_scope("function", field(node, "name"))
        self.add_to_namespace(f"{scope.name}()", scope)
        self._read_function(node, scope)
        return UNKNOWN

    def on_method_declaration(self, node: Node) -> int:
        owner = self.frame.owner
        scope = self.define_scope("function", field(node, "name"))
        self.add_member(owner, scope.name, self.definition(scope))
        for other_name in conventions.called_names("php", scope.name):
            self.add_member(owner, other_name, self.definition(scope), is_declaration=False)
            scope.flags |= op.GENERATED_NAMES
            # A library's query builder passes such calls on.
            self.flag_unit(scope.unit, op.GENERATED_NAMES | op.FOREIGN)
        if scope.name == CONSTRUCTOR:
            self.flag_unit(scope.unit, op.CONSTRUCTOR)
        leading_words = map(text, children(node)[:3])
        if "private" in leading_words and owner not in self.traits:
            self.flag_unit(scope.unit, op.FILE_PRIVATE)
        has_test_name = owner.name.endswith("Test") and scope.name.startswith("test")
        if has_test_name or self._is_marked_as_test(node):
            self.flag_unit(scope.unit, op.TEST_CASE)
        self._read_function(node, scope)
        return UNKNOWN

    def _is_marked_as_test(self, method: Node) -> bool:
        """Return whether a method has a `#[Test]` attribute, or `@test` in the comment above."""
        name_start = field(method, "name").start_byte
        marks = self.source[method.start_byte : name_start].decode(errors="replace")
        above = method.prev_named_sibling
        if above and above.is_extra:
            marks += text(above)
        return _TEST_MARK.search(marks) is not None

    def on_anonymous_function(self, node: Node) -> int:
        return self._read_function(node, self.define_scope("function", None))

    on_arrow_function = on_anonymous_function

    def _read_function(self, node: Node, scope: Scope) -> int:
        def walk() -> int | None:
            self._capture_variables(node)
            for parameter in children(node.child_by_field_name("parameters")):
                self._bind_parameter(parameter)
            self.visit(child_of_type(node, "attribute_list"))
            body = node.child_by_field_name("body")
            self.visit(body)
            if return_type := node.child_by_field_name("return_type"):
                return self.type_of(return_type)
            if body is None or node.type == "arrow_function":
                return UNKNOWN
            return None

        return self.walk_function(scope, walk, now=True)

    def _capture_variables(self, function: Node) -> None:
        """Let a function see only the variables in its `use`. An arrow function sees them all."""
        variables = children(child_of_type(function, "anonymous_function_use_clause"))
        captured = {text(variable): self.visit(variable) for variable in variables}
        for variable in variables:
            if variable.type == "by_ref":
                self._store(variable, UNKNOWN)
        if function.type != "arrow_function":
            self.hide_outer_variables()
        for name, value in captured.items():
            self.bind(name, value)

    def _bind_parameter(self, node: Node) -> None:
        self.visit_all(children(node))
        name = node.child_by_field_name("name")
        if name is None:
            return
        declared = self.type_of(node.child_by_field_name("type"))
        if node.type == "variadic_parameter":
            declared = UNKNOWN
        self.bind(text(name), declared)
        if node.type == "property_promotion_parameter":
            owner = self.enclosing_scope("class")
            if owner:
                self.add_member(owner, text(name), declared)

    def on_return_statement(self, node: Node) -> int:
        self.record_return(self.visit_all(children(node)))
        return UNKNOWN

    # Variables

    def on_variable_name(self, node: Node) -> int:
        name = text(node)
        if name == "$this":
            return self.frame.this
        return self.lookup_local(name) or UNKNOWN

    def on_assignment_expression(self, node: Node) -> int:
        value = self.visit(node.child_by_field_name("right"))
        self._store(field(node, "left"), value)
        return value

    on_reference_assignment_expression = on_assignment_expression
    on_augmented_assignment_expression = on_assignment_expression

    def _store(self, target: Node, value: int) -> None:
        """Assign a value to a variable, a list of them, or a property of this class."""
        if target.type == "variable_name":
            self.add_possible_value(text(target), value)
            return
        if target.type in ("list_literal", "pair", "by_ref", "global_declaration"):
            for inner in children(target):
                self._store(inner, UNKNOWN)
            return
        match self.expressions[self.visit(target)]:
            case (op.MEMBER, name, receiver):
                owner = self.enclosing_scope("class")
                is_static = target.type.startswith("scoped")
                if owner and (receiver == self.frame.this or is_static):
                    self.add_member(owner, name, value, is_declaration=False)

    def on_global_declaration(self, node: Node) -> int:
        self._store(node, UNKNOWN)
        return UNKNOWN

    def on_foreach_statement(self, node: Node) -> int:
        for position, part in enumerate(children(node)):
            if position == 1:  # what follows `as`
                self._store(part, UNKNOWN)
            else:
                self.visit(part)
        return UNKNOWN

    def on_catch_clause(self, node: Node) -> int:
        if name := node.child_by_field_name("name"):
            self.add_possible_value(text(name), self.type_of(node.child_by_field_name("type")))
        return self.visit(node.child_by_field_name("body"))

    # Expressions

    def on_binary_expression(self, node: Node) -> int:
        left = field(node, "left")
        right = field(node, "right")
        left_value = self.visit(left)
        right_value = self.visit(right)
        operator = field(node, "operator").type
        if operator == "??":
            return self.union([left_value, right_value])
        if operator == "instanceof" and left.type == "variable_name" and text(left) != "$this":
            tested_type = self.instance(self.lookup_class(right))
            self.add_possible_value(text(left), self.union([left_value, tested_type]))
        return UNKNOWN

    def on_clone_expression(self, node: Node) -> int:
        return self.visit(first_child(node))

    def _visit_member(self, node: Node, prefix: str = "") -> int:
        """Visit `$object->name` or `Class::name`. A name that is computed is unknown."""
        class_name = node.child_by_field_name("scope")
        name = field(node, "name")
        if class_name is None:
            owner = self.visit(field(node, "object"))
        else:
            owner = self.lookup_class(class_name)
            if text(class_name) == "parent":
                this_class = self.enclosing_scope("class")
                if this_class and this_class not in self.trait_users:
                    owner = self.super_of(this_class)
        if name.type == "name" or node.type == "scoped_property_access_expression":
            return self.member(owner, prefix + text(name))
        self.visit(name)
        return UNKNOWN

    def on_member_access_expression(self, node: Node) -> int:
        return self._visit_member(node, prefix="$")

    on_nullsafe_member_access_expression = on_member_access_expression

    def on_scoped_property_access_expression(self, node: Node) -> int:
        return self._visit_member(node)

    def on_class_constant_access_expression(self, node: Node) -> int:
        owner = self.lookup_class(first_child(node))
        name = text(children(node)[-1])
        if name == "class":
            return owner
        return self.member(owner, f"::{name}")

    # Calls

    def _visit_call(self, callee: int, name: Node, arguments: Node | None) -> int:
        if child_of_type(arguments, "variadic_placeholder"):  # `f(...)` makes a closure
            self.record_site(name.start_byte, callee)
            return UNKNOWN
        self.visit(arguments)
        return self.record_call(callee, name, spelled=text(name).rpartition("\\")[2])

    def on_member_call_expression(self, node: Node) -> int:
        callee = self._visit_member(node)
        return self._visit_call(callee, field(node, "name"), field(node, "arguments"))

    on_nullsafe_member_call_expression = on_scoped_call_expression = on_member_call_expression

    def on_function_call_expression(self, node: Node) -> int:
        function = field(node, "function")
        if function.type in NAME_NODES:
            callee = self.lookup_function(text(function))
        else:
            callee = self.visit(function)
        return self._visit_call(callee, function, field(node, "arguments"))

    def on_object_creation_expression(self, node: Node) -> int:
        class_node = first_child(node)
        if class_node.type == "anonymous_class":
            self.visit(child_of_type(class_node, "arguments"))
            definition = self.on_class_declaration(class_node)
            self.record_call(self.member(definition, CONSTRUCTOR), class_node, spelled=CONSTRUCTOR)
            return self.instance(definition)
        callee = self.lookup_class(class_node)
        if class_node.type not in NAME_NODES:  # `new $x` takes a class or an instance of it
            callee = self.class_of(self.instance(callee))
        return self._visit_call(callee, class_node, child_of_type(node, "arguments"))

    on_attribute = on_object_creation_expression

    def on_array_creation_expression(self, node: Node) -> int:
        """Visit an array. `[$object, 'method']` passes the method on."""
        elements = [element.named_children for element in children(node)]
        values = [self.visit_all(key_and_value) for key_and_value in elements]
        match elements:
            case [[_], [name]] if name.type in ("string", "encapsed_string"):
                receiver = values[0]
                if receiver != UNKNOWN:
                    self.record_site(name.start_byte, self.member(receiver, text(name)[1:-1]))
        return UNKNOWN
