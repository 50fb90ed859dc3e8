"""C#'s classes and their members."""

import re

from tree_sitter import Node

from callgraph import program as op
from callgraph.extract.nodes import (
    child_of_type,
    children,
    children_except,
    children_of_type,
    error_children,
    field,
    text,
)
from callgraph.languages.csharp.types import TypeReader, last_identifier, type_parameter_names
from callgraph.overloads import questions as ask
from callgraph.overloads.walker import Argument, Parameter, modifiers, name_of
from callgraph.program import UNKNOWN, Scope

_TEST = re.compile(r"[\[,]\s*(?:\w+\.)*(?:\w*Fact|\w*Theory|Test|TestCase|\w*TestMethod)\s*[\](,]")
_VISIBLE = frozenset({"public", "protected", "internal"})


class DefinitionReader(TypeReader):
    """Reads classes, methods, properties and variables."""

    # Classes

    def _declare_type(self, node: Node, kind: str) -> Scope:
        scope = self.define_scope(kind, field(node, "name"))
        definition = self.definition(scope)
        generic_count = len(type_parameter_names(node))
        names = [f"{scope.name}`{generic_count}"]
        if generic_count == 0:
            names.append(scope.name)
        if self.frame.owner.kind == "module":
            for name in names:
                self.add_member(self.module, self.qualify(name), definition)
            self.provide(self.qualify(scope.name))
        else:
            for name in names:
                self.bind(name, definition)
        self.provide(f"type {scope.name}")
        if "partial" in modifiers(node):
            scope.flags |= ask.PARTIAL
            scope.members[ask.SHAPE] = [self.library(str(generic_count))]
            self.provide(op.EXTENSION + scope.name)
            self.add_member(self.module, op.EXTENSION + scope.name, definition)
        return scope

    def on_class_declaration(self, node: Node) -> int:
        scope = self._declare_type(node, "class")
        if node.type == "interface_declaration":
            scope.flags |= op.INTERFACE
        with self.scoped():
            self.bind_type_parameters(node, scope)
            bases = children(child_of_type(node, "base_list"))
            scope.bases = [
                self.type_of(base_type)
                for base_type in map(_type_of_base, bases)
                if base_type and base_type.type != "argument_list"
            ]
            parameter_list = child_of_type(node, "parameter_list")
            parameters = self._read_parameters(parameter_list)
            with self.members_of(scope):
                self.visit_all(error_children(node))
                self.visit_all(children(node.child_by_field_name("body")))
                for parameter in parameters:
                    if parameter.name not in scope.members:
                        self.bind_parameters([parameter])
            if parameter_list:
                self.primary_constructor(scope, parameters)
                self.bind_parameters(parameters)
            self._call_base_constructor(scope, bases)
        return UNKNOWN

    on_struct_declaration = on_record_declaration = on_class_declaration
    on_interface_declaration = on_enum_declaration = on_class_declaration

    def _call_base_constructor(self, scope: Scope, bases: list[Node]) -> None:
        """Record the call in `class A(int x) : Base(x)`."""
        for base in bases:
            is_list = base.type == "argument_list"
            argument_list = base if is_list else child_of_type(base, "argument_list")
            if argument_list and (base_type := _type_of_base(bases[0])):
                arguments = self.read_arguments(argument_list)
                self.construct(scope.bases[0], last_identifier(base_type), arguments)

    def on_enum_member_declaration(self, node: Node) -> int:
        self.bind(name_of(field(node, "name")), self.frame.this)
        return UNKNOWN

    def on_delegate_declaration(self, node: Node) -> int:
        scope = self._declare_type(node, "alias")
        with self.scoped():
            self.bind_type_parameters(node, scope)
            parameters = self._read_parameters(field(node, "parameters"))
            scope.value = self.function_type(parameters, self.type_of(field(node, "type")))
        return UNKNOWN

    # Methods

    def _read_parameters(self, parameter_list: Node | None) -> list[Parameter]:
        if parameter_list is None:
            return []
        parameters = []
        for node in children_of_type(parameter_list, "parameter"):
            name = name_of(field(node, "name"))
            label = name
            if "this" in modifiers(node):
                label = ask.RECEIVER
            elif child_of_type(node, "="):
                label += ask.OPTIONAL
            declared = self.type_of(node.child_by_field_name("type"))
            parameters.append(Parameter(name, declared, label))
        # The grammar makes the parts of a `params` parameter fields of the list itself.
        if variadic := parameter_list.child_by_field_name("name"):
            name = name_of(variadic)
            array = self.type_of(parameter_list.child_by_field_name("type"))
            parameters.append(Parameter(name, self.part(array, op.EACH), name + ask.VARIADIC))
        return parameters

    def read_arguments(self, argument_list: Node | None) -> list[Argument]:
        arguments = []
        for node in children(argument_list):
            label = ask.UNLABELLED
            if name := node.child_by_field_name("name"):
                label = name_of(name)
            value = children(node)[-1] if node.named_child_count else None
            arguments.append(Argument(label, value))
        return arguments

    def on_method_declaration(self, node: Node) -> int:
        keywords = modifiers(node)
        name = node.child_by_field_name("name") or node.child_by_field_name("operator")
        scope = self.define_scope("function", name or child_of_type(node, "this", "operator"))
        self._flag_method(node, scope, keywords)
        is_constructor = bool(scope.flags & op.CONSTRUCTOR)
        parameter_list = node.child_by_field_name("parameters")
        block = _extension_block_of(node)

        def walk() -> int:
            parameters = []
            if block:
                parameters = self._read_extension_receiver(block, scope)
            generic_count = self.bind_type_parameters(node, scope)
            parameters += self._read_parameters(parameter_list)
            self.describe(scope, parameters, generic_count)
            self.bind_parameters(parameters)
            return_type = node.child_by_field_name("returns") or node.child_by_field_name("type")
            result = self.type_of(return_type)
            self.frame.declared_result = result
            if "async" in keywords:
                self.frame.declared_result = self.part(result, op.AWAITED)
            self.visit_all(children_except(node, name, parameter_list, return_type))
            return self.frame.this if is_constructor else result

        function = self.walk_function(scope, walk)
        if is_constructor:
            self.bind(ask.INITIALISER, function)
        elif node.type == "conversion_operator_declaration":
            self.bind(ask.CONVERSION, function)
        elif node.type not in ("constructor_declaration", "destructor_declaration"):
            self.bind_function(f"{scope.name}()", function)
        parameter_nodes = children(parameter_list)
        if block or (parameter_nodes and "this" in modifiers(parameter_nodes[0])):
            self._export_extension_method(scope.name, function)
        return UNKNOWN

    def _read_extension_receiver(self, block: Node, method: Scope) -> list[Parameter]:
        """Read the head of `extension(Type name) { ... }` as a method's first parameter."""
        self.bind_type_parameters(block, method)
        receiver = child_of_type(block, "receiver_parameter")
        if receiver is None:
            return []
        name = text(receiver.child_by_field_name("name") or receiver)
        return [Parameter(name, self.type_of(receiver.child_by_field_name("type")), ask.RECEIVER)]

    on_constructor_declaration = on_destructor_declaration = on_method_declaration
    on_operator_declaration = on_conversion_operator_declaration = on_method_declaration
    on_local_function_statement = on_indexer_declaration = on_method_declaration

    def _flag_method(self, node: Node, scope: Scope, keywords: set[str]) -> None:
        if node.type == "constructor_declaration" and "static" not in keywords:
            self.mark(scope, op.CONSTRUCTOR)
        attributes = "".join(map(text, children_of_type(node, "attribute_list")))
        if _TEST.search(attributes):
            self.mark(scope, op.TEST_CASE)
        if child_of_type(node, "explicit_interface_specifier"):
            scope.flags |= ask.UNNAMEABLE
        elif not keywords & _VISIBLE and not self.frame.owner.flags & (op.INTERFACE | ask.PARTIAL):
            self.mark(scope, op.FILE_PRIVATE)

    def _export_extension_method(self, name: str, function: int) -> None:
        """File an extension method in its namespace, and for the files that have not opened it."""
        self.provide(self.qualify(name))
        self.provide(f"extension {name}")
        self.add_member(self.module, self.qualify(f"{name}()"), function)
        self.add_member(self.module, f"{op.EXTENSION}{name}()", function)

    def on_constructor_initializer(self, node: Node) -> int:
        """Visit a constructor's `: this(...)` or `: base(...)`."""
        owner = self.enclosing_scope("class")
        keyword = child_of_type(node, "this", "base") or node
        instance = UNKNOWN
        if owner and keyword.type == "this":
            instance = self.instance(self.definition(owner))
        elif owner and owner.bases:
            instance = owner.bases[0]
        arguments = self.read_arguments(child_of_type(node, "argument_list"))
        return self.construct(instance, keyword, arguments)

    # Properties and variables

    def on_property_declaration(self, node: Node) -> int:
        declared = self.type_of(field(node, "type"))
        if not child_of_type(node, "explicit_interface_specifier"):
            self.bind(name_of(field(node, "name")), declared)
        with self.scoped():
            self.frame.declared_result = declared
            self.in_block(node.child_by_field_name("accessors"), value=declared)
            self.typed(node.child_by_field_name("value"), declared)
        return UNKNOWN

    on_event_declaration = on_property_declaration

    def on_variable_declaration(self, node: Node) -> int:
        type_node = field(node, "type")
        declared = self.type_of(type_node)
        for declarator in children_except(node, type_node):
            pattern, *rest = children(declarator)
            initializer = rest.pop() if rest else None
            self.visit_all(rest)
            value = self.typed(initializer, declared)
            if type_node.type != "implicit_type":  # that is `var`
                value = declared
            self.bind_pattern(pattern, value)
        return UNKNOWN

    def bind_pattern(self, pattern: Node, value: int) -> None:
        """Bind a name, or the names in `(a, b)`."""
        if pattern.type == "identifier":
            self.bind(name_of(pattern), value)
        for inner in children(pattern):
            self.bind_pattern(inner, UNKNOWN)


def _type_of_base(base: Node) -> Node | None:
    """Return the `Base` of a record's `Base(x)`. Any other entry of a base list is returned."""
    if "primary" in base.type:
        return base.child_by_field_name("type")
    return base


def _extension_block_of(method: Node) -> Node | None:
    body = method.parent
    if body is None or body.type != "extension_body":
        return None
    return body.parent
