"""Java's imports, types, classes and methods.

A field and a method may share a name, so here a method's ends in `()`.
"""

import re

from tree_sitter import Node

from callgraph import conventions
from callgraph import program as op
from callgraph.extract.nodes import child_of_type, children, field, field_text, first_child, text
from callgraph.extract.walker import Walker
from callgraph.program import UNKNOWN, Scope

CONSTRUCTOR = "<init>"
_TEST = re.compile(r"@(?:\w+\.)*(?:Parameterized|Repeated)?Test\b")
_PRIVATE = re.compile(r"\bprivate\b")
_GENERICS_OR_ANNOTATION = re.compile(r"<.*>|@\w+", re.DOTALL)


class DefinitionReader(Walker):
    """Reads imports, types, classes and methods."""

    sees_members = True
    # Other libraries have annotations of the same names, such as Spring's `@Value`.
    _uses_lombok = False

    def on_package_declaration(self, node: Node) -> int:
        self.program.package = _without_spaces(text(children(node)[-1]))
        return UNKNOWN

    def on_import_declaration(self, node: Node) -> int:
        path = _without_spaces(text(first_child(node)))
        owner_path, _, name = path.rpartition(".")
        if path.partition(".")[0] == "lombok":
            self._uses_lombok = True
        if child_of_type(node, "asterisk"):
            self.module.bases.append(self.import_of(path))
        elif child_of_type(node, "static"):
            owner = self.import_of(owner_path)
            for field_or_method in (name, f"{name}()"):
                self.add_member(self.module, field_or_method, self.member(owner, field_or_method))
        else:
            self.add_member(self.module, name, self.import_of(path))
        return UNKNOWN

    # Types

    def type_of(self, node: Node | None) -> int:
        """Return a value of the type that a node spells."""
        if node is None:
            return UNKNOWN
        match node.type:
            case "type_identifier" | "scoped_type_identifier":
                return self.instance(self.lookup_class(node))
            case "generic_type":
                generic = self.lookup_class(first_child(node))
                arguments = children(child_of_type(node, "type_arguments"))
                return self.instance(generic, *map(self.type_of, arguments))
            case "array_type":
                return self.library("[]", self.type_of(field(node, "element")))
            case "integral_type" | "floating_point_type" | "boolean_type" | "void_type":
                return self.library(text(node))
            case "annotated_type" | "superclass" | "wildcard" if node.named_child_count:
                return self.type_of(children(node)[-1])
            case "type_bound":
                return self.all_of(map(self.type_of, children(node)))
            case "catch_type":
                return self.union(map(self.type_of, children(node)))
        return UNKNOWN

    def lookup_class(self, node: Node) -> int:
        path = _without_spaces(_GENERICS_OR_ANNOTATION.sub("", text(node)))
        starts_with_package = "." in path and path[:1].islower()
        if starts_with_package:
            return self.import_of(path)
        return self.lookup_dotted(path)

    def _bind_type_parameters(self, node: Node, scope: Scope) -> None:
        parameters = children(node.child_by_field_name("type_parameters"))
        for position, parameter in enumerate(parameters):
            if name := child_of_type(parameter, "type_identifier"):
                bound = self.type_of(child_of_type(parameter, "type_bound"))
                self.bind(text(name), self.type_variable(scope, position, bound))

    # Classes

    def on_class_declaration(self, node: Node) -> int:
        scope = self.define_scope("class", field(node, "name"))
        if node.type == "interface_declaration":
            scope.flags |= op.INTERFACE
        self.bind(scope.name, self.definition(scope))
        if self.frame.parent is None:
            self.provide(f"{self.program.package}.{scope.name}")
        outer = self.enter_frame()
        self._bind_type_parameters(node, scope)
        if superclass := node.child_by_field_name("superclass"):
            scope.bases.append(self.type_of(superclass))
        if interfaces := child_of_type(node, "super_interfaces", "extends_interfaces"):
            scope.bases += map(self.type_of, children(first_child(interfaces)))
        with self.inside(scope):
            self.visit_all(children(field(node, "body")))
            self._add_generated_members(node, scope)
            if self._uses_lombok:
                self._add_accessors(node)
        self.frame = outer
        return UNKNOWN

    on_interface_declaration = on_enum_declaration = on_class_declaration
    on_record_declaration = on_annotation_type_declaration = on_class_declaration

    def _add_generated_members(self, node: Node, scope: Scope) -> None:
        """Add what the compiler writes for an enum or a record."""
        method_results = {}
        if node.type == "enum_declaration":
            method_results["values"] = self.library("[]", self.frame.this)
            method_results["valueOf"] = self.frame.this
        for component in children(node.child_by_field_name("parameters")):
            if name := component.child_by_field_name("name"):
                declared = self.type_of(component.child_by_field_name("type"))
                method_results[text(name)] = declared
                self.bind(text(name), declared)
        for method_name, result in method_results.items():
            if f"{method_name}()" not in scope.members:
                method = self.define_scope("function", None, method_name)
                method.value = result
                self.bind(f"{method_name}()", self.definition(method))

    def _add_accessors(self, node: Node) -> None:
        """Add the methods that annotations generate for a class's fields. Each is its field."""
        body = field(node, "body")
        members = children(child_of_type(body, "enum_body_declarations") or body)
        for member in members:
            if member.type != "field_declaration":
                continue
            annotations = _annotations_of(member) - {"Value"}  # on a field it is Spring's
            if not child_of_type(child_of_type(member, "modifiers"), "static"):
                annotations |= _annotations_of(node)
            declared = self.type_of(field(member, "type"))
            for declarator in member.children_by_field_name("declarator"):
                for annotation in sorted(annotations):
                    self._add_accessors_of(field(declarator, "name"), declared, annotation)

    def _add_accessors_of(self, name: Node, declared: int, annotation: str) -> None:
        stem = text(name)
        is_boolean = declared == self.library("boolean")
        if is_boolean:
            stem = conventions.renamed(stem, "is{Name}", "{name}") or stem
        for templates in conventions.meanings("java", conventions.GENERATES_GETTER, annotation):
            plain, for_booleans = templates.split()
            getter = conventions.renamed(stem, "{name}", for_booleans if is_boolean else plain)
            self._add_accessor(f"{getter}()", name, [], declared)
        for template in conventions.meanings("java", conventions.GENERATES_SETTER, annotation):
            setter = conventions.renamed(stem, "{name}", template)
            self._add_accessor(f"{setter}()", name, [declared], self.frame.this)

    def _add_accessor(self, label: str, name: Node, parameters: list[int], result: int) -> None:
        if label in self.frame.owner.members:
            return  # one that is written out is not generated
        method = self.define_scope("function", None, label.removesuffix("()"))
        method.unit = self.unit_of(name)
        method.parameters = parameters
        method.least = method.most = len(parameters)
        method.value = result
        self.flag_unit(method.unit, op.GENERATED_NAMES)
        self.bind(label, self.definition(method))

    def read_anonymous_class(self, body: Node, base: int) -> int:
        """Define a class without a name, and return its instance."""
        scope = self.define_scope("class", None)
        scope.bases.append(base)
        with self.inside(scope):
            self.visit_all(children(body))
        return self.instance(self.definition(scope))

    # Methods

    def on_method_declaration(self, node: Node) -> int:
        scope = self.define_scope("function", field(node, "name"))
        name = f"{scope.name}()"
        if "constructor" in node.type:
            name = CONSTRUCTOR
            self.flag_unit(scope.unit, op.CONSTRUCTOR)
        if modifiers := child_of_type(node, "modifiers"):
            if _PRIVATE.search(text(modifiers)):
                self.flag_unit(scope.unit, op.FILE_PRIVATE)
            if _TEST.search(text(modifiers)):
                self.flag_unit(scope.unit, op.TEST_CASE)
        body = node.child_by_field_name("body")

        def walk() -> int:
            self._bind_type_parameters(node, scope)
            if parameter_list := node.child_by_field_name("parameters"):
                self.bind_parameters(parameter_list, scope)
            self.visit(body)
            return self.type_of(node.child_by_field_name("type"))

        self.bind(name, self.walk_function(scope, walk))
        if self.frame.owner.flags & op.INTERFACE and body is None:
            self.bind("()", self.definition(scope))  # a lambda may stand for it
        return UNKNOWN

    on_constructor_declaration = on_compact_constructor_declaration = on_method_declaration
    on_annotation_type_element_declaration = on_method_declaration

    def bind_parameters(self, parameter_list: Node, scope: Scope) -> None:
        for parameter in children(parameter_list):
            if parameter.type == "formal_parameter":
                declared = self.declare_variable(parameter, parameter.child_by_field_name("type"))
                scope.parameters.append(declared)
            elif parameter.type == "spread_parameter":
                *_, type_node, name = children(parameter)
                declared = self.type_of(type_node)
                scope.least = len(scope.parameters)
                scope.parameters.append(declared)
                self.bind(text(name), self.library("[]", declared))
                return
        scope.least = scope.most = len(scope.parameters)

    def declare_variable(self, node: Node, type_node: Node | None, inferred: int = UNKNOWN) -> int:
        """Bind the name in a node to its type, and return that. `inferred` is what `var` means."""
        declared = inferred
        if type_node is None or text(type_node) != "var":
            declared = self.type_of(type_node)
        if node.child_by_field_name("dimensions"):
            declared = self.library("[]", declared)
        self.bind(field_text(node, "name"), declared)
        return declared


def _annotations_of(declaration: Node) -> set[str]:
    """Return the last names of a declaration's annotations."""
    return {
        field_text(modifier, "name").rpartition(".")[2]
        for modifier in children(child_of_type(declaration, "modifiers"))
        if modifier.type.endswith("annotation")
    }


def _without_spaces(path: str) -> str:
    return "".join(path.split())
