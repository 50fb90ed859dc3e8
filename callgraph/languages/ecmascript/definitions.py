"""JavaScript's and TypeScript's functions, classes, objects, imports and exports."""

from tree_sitter import Node

from callgraph import program as op
from callgraph.extract.nodes import child_of_type, children, field, field_text, first_child, text
from callgraph.extract.variables import Frame
from callgraph.languages.ecmascript import WHOLE_MODULE
from callgraph.languages.ecmascript.types import TypeReader
from callgraph.program import NOTHING, UNKNOWN, Scope
from callgraph.symbols import VALUE_KINDS

FUNCTION_LITERALS = frozenset({"arrow_function", "function_expression", "generator_function"})
_HOISTED = frozenset(
    {"function_declaration", "generator_function_declaration", "function_signature"}
    | {"interface_declaration", "type_alias_declaration"}
)


class DefinitionReader(TypeReader):
    """Reads functions, classes, object literals, imports and exports."""

    # The frame whose new names are exported, while an `export` is walked.
    _exporting: Frame | None = None

    def ordered_statements(self, block: Node) -> list[Node]:
        if self.frame.parent is None:
            return block.named_children
        return sorted(block.named_children, key=lambda child: child.type not in _HOISTED)

    def bind(self, name: str, value: int, *, is_declaration: bool = True) -> None:
        super().bind(name, value, is_declaration=is_declaration)
        if self.frame is self._exporting:
            self.export(name, self.lookup(name))

    def visit_initializer(
        self, name: Node, node: Node | None, declared: int, this: int = UNKNOWN
    ) -> int:
        """Return what a variable or field holds. A function or class takes its name from it."""
        if node is None:
            value = NOTHING
        elif node.type in FUNCTION_LITERALS:
            return self.read_function(node, name, declared, this)
        elif node.type == "class":
            return self._read_class(node, name)
        else:
            value = self.visit_value(node, declared)
            if node.type == "call_expression":
                value = self.name_result(name, value)
                if self.operation_of(value) == op.DEFINITION:
                    return value
        return self.first_known(declared, value)

    def name_result(self, name: Node, result: int) -> int:
        """Return the result of a call, as held under a name that may be a symbol.

        A nameless function that a wrapper was given, as in `f = wrap(() => {})`, is that symbol.
        """
        if self.operation_of(result) == op.NAME:  # `memo(View)` is `View`, but no mere alias
            return self.wrapped(result, result)
        function = result
        while self.operation_of(function) == op.WRAPPED:
            _, function = self.operands_of(function)
        if self.operation_of(function) != op.DEFINITION or name.start_byte not in self.symbol_at:
            return result
        scope = self.scope_at(function)
        is_returned = function == result
        if scope.unit is None and scope.kind == "function":
            symbol = self.syntax.symbols[self.symbol_at[name.start_byte]]
            if is_returned or symbol.kind not in VALUE_KINDS:
                scope.unit = self.unit_of(name)
                return self.first_known(result, function)
        if is_returned:  # it is a symbol of its own, and this is another, even if a namesake
            if self.frame.units.get(text(name)) == scope.unit:
                self.frame.units.pop(text(name), None)
            return self.wrapped(result, function)
        return result

    def hold_result(self, name: Node, result: int) -> int:
        """Return the result of a call as the value of a property, which may be a symbol."""
        value = self.name_result(name, result)
        unit = self.unit_of(name)
        if unit is None or self.operation_of(value) == op.DEFINITION:
            return value
        return self.add(op.VARIABLE, unit, value)

    def bind_pattern(self, pattern: Node, value: int, *, has_type: bool = False) -> None:
        """Bind a name, or the names in a destructuring pattern."""
        match pattern.type:
            case "identifier" | "shorthand_property_identifier_pattern":
                self.bind_variable(pattern, value, is_declaration=has_type)
                if has_type:
                    self.frame.declared_types[text(pattern)] = value
            case "assignment_pattern" | "object_assignment_pattern":
                self.visit_value(field(pattern, "right"))
                self.bind_pattern(field(pattern, "left"), value)
            case "object_pattern":
                for entry in children(pattern):
                    self._bind_object_entry(entry, value)
            case "array_pattern":
                position = 0
                for element in pattern.children:
                    if element.type == ",":
                        position += 1
                    self.bind_pattern(element, self.part(value, position))
            case "rest_pattern":
                self.bind_pattern(first_child(pattern), UNKNOWN)

    def _bind_object_entry(self, entry: Node, whole: int) -> None:
        """Bind one of `{a, b: c, d = 1}`."""
        key = text(entry.child_by_field_name("key") or entry.child_by_field_name("left") or entry)
        value = UNKNOWN
        if key.isidentifier():
            value = self.member(whole, key)
        self.bind_pattern(entry.child_by_field_name("value") or entry, value)

    # Functions

    def on_function_declaration(self, node: Node) -> int:
        name = field(node, "name")
        function = self.read_function(node, name)
        self.bind(text(name), function)
        return function

    on_generator_function_declaration = on_function_signature = on_function_declaration

    def on_arrow_function(self, node: Node) -> int:
        return self.read_function(node, node.child_by_field_name("name"), self.take_expected())

    on_function_expression = on_generator_function = on_arrow_function

    def read_function(
        self, node: Node, name: Node | None, expected: int = UNKNOWN, this: int = UNKNOWN
    ) -> int:
        """Define a function of any form. `expected` is the type that its place calls for."""
        last_name = None
        if name:
            last_name = text(name).rpartition(".")[2]
        scope = self.define_scope("function", name, last_name)
        if this == UNKNOWN and scope.name[:1].isupper():
            this = self.self_of(scope)  # it may be a constructor

        def walk() -> int:
            if node.type != "arrow_function":
                self.frame.this = this
            if node.type == "function_expression" and (own := node.child_by_field_name("name")):
                self.bind(text(own), self.definition(scope))
            self.bind_type_parameters(node, scope)
            for position, parameter in enumerate(self.count_parameters(node, scope)):
                self._bind_parameter(parameter, self.parameter_of(expected, position))
            return self._read_body(node, expected)

        return self.walk_function(scope, walk)

    def _read_body(self, function: Node, expected: int) -> int:
        """Walk a function's body, and return its result."""
        return_type = function.child_by_field_name("return_type")
        declared = self.type_of(return_type)
        if not return_type and expected != UNKNOWN:
            declared = self.result_of(expected)
        self.frame.declared_result = declared
        body = function.child_by_field_name("body")
        if body and body.type == "statement_block":
            self.visit_all(self.ordered_statements(body))
        else:
            self.record_return(self.visit_value(body, declared))
        if return_type or child_of_type(function, "*"):
            return declared
        result = UNKNOWN
        if self.frame.returned:
            result = self.union(self.frame.returned)
        if child_of_type(function, "async"):
            return self.library("Promise", result)
        return result

    def _bind_parameter(self, node: Node, expected: int) -> None:
        self.visit_all(node.children_by_field_name("decorator"))
        pattern = node.child_by_field_name("pattern") or node
        annotation = node.child_by_field_name("type")
        value = self.type_of(annotation) if annotation else expected
        if default := node.child_by_field_name("value"):
            default_value = self.visit_value(default, value)
            if not annotation:
                value = self.first_known(value, default_value)
        parameters = self.frame.owner.parameters
        if pattern.type == "rest_pattern":
            parameters.append(self.part(value, op.EACH))
            pattern = first_child(pattern)
            if not annotation:
                value = self.library("Array")
        else:
            parameters.append(value)
        self.bind_pattern(pattern, value, has_type=annotation is not None)
        # `constructor(private x: T)` also declares a field.
        if node.child_count > 1 and child_of_type(node, "accessibility_modifier", "readonly"):
            owner = self.enclosing_scope("class")
            if owner:
                self.add_member(owner, text(pattern), value)

    # Classes

    def on_class_declaration(self, node: Node) -> int:
        name = field(node, "name")
        definition = self._read_class(node, name)
        self.bind(text(name), definition)
        return definition

    on_abstract_class_declaration = on_class_declaration

    def on_class(self, node: Node) -> int:
        return self._read_class(node, node.child_by_field_name("name"))

    def _read_class(self, node: Node, name: Node | None) -> int:
        scope = self.define_scope("class", name)
        self.visit_all(node.children_by_field_name("decorator"))
        outer = self.enter_frame()
        self.bind_type_parameters(node, scope)
        if own_name := node.child_by_field_name("name"):
            self.bind(text(own_name), self.definition(scope))
        for clause in children(child_of_type(node, "class_heritage")):
            if clause.type == "implements_clause":
                scope.bases += map(self.type_of, children(clause))
            else:
                base = self.visit(clause.child_by_field_name("value") or clause)
                scope.bases.append(self.instance(base, *self.type_arguments(clause)))
        with self.inside(scope):
            for member in children(field(node, "body")):
                self._read_class_member(member)
        self.frame = outer
        return self.definition(scope)

    def _read_class_member(self, node: Node) -> None:
        name_node = node.child_by_field_name("name") or node.child_by_field_name("property")
        if name_node is None:
            self.visit(node)
            return
        name = text(name_node)
        self.visit_all(node.children_by_field_name("decorator"))
        this = self.frame.this
        if child_of_type(node, "static"):
            this = self.class_of(this)
        if node.type.endswith("field_definition"):
            declared = self.type_of(node.child_by_field_name("type"))
            initializer = node.child_by_field_name("value")
            value = self.visit_initializer(name_node, initializer, declared, this)
            self.bind_variable(name_node, value, is_declaration=declared != UNKNOWN)
        else:
            function = self.read_function(node, name_node, this=this)
            self.bind(name, self.method_value(node, function))
        if name == "constructor":
            self.flag_unit(self.frame.units.get(name), op.CONSTRUCTOR)
        elif name.startswith("#"):
            self.flag_unit(self.frame.units.get(name), op.FILE_PRIVATE)

    # Object literals, namespaces and enums

    def on_object(self, node: Node) -> int:
        expected = self.take_expected()
        outer_this = self.frame.this
        scope = self.define_scope("object", None)
        with self.inside(scope):
            # `this` is the object only inside its methods.
            own_this = self.frame.this
            self.frame.this = outer_this
            for entry in children(node):
                key = entry.child_by_field_name("key") or entry.child_by_field_name("name")
                if entry.type == "spread_element":
                    self._spread_into(scope, self.visit(first_child(entry)))
                elif key is None:
                    self._bind_property(text(entry), self.visit_value(entry))
                else:
                    self._read_object_entry(entry, key, expected, own_this)
        return self.instance(self.definition(scope))

    def _spread_into(self, scope: Scope, source: int) -> None:
        scope.bases.insert(0, source)
        for name, values in scope.members.items():  # it may replace what came before
            values.append(self.member(source, name))

    def _read_object_entry(self, entry: Node, key: Node, object_type: int, this: int) -> None:
        """Read `key: value`, or a method."""
        name = text(key).strip("'\"")
        value_node = entry.child_by_field_name("value")
        is_function = value_node is None or value_node.type in FUNCTION_LITERALS
        is_object = value_node is not None and value_node.type == "object"
        expected = UNKNOWN
        if object_type != UNKNOWN and (is_function or is_object):
            expected = self.member(object_type, name)
        if key.type == "computed_property_name":
            self.visit(key)
        if value_node is None:
            value = self.method_value(entry, self.read_function(entry, key, expected, this))
        elif is_function:
            value = self.read_function(value_node, key, expected, this)
        else:
            value = self.visit_value(value_node, expected)
            if value_node.type == "call_expression":
                value = self.hold_result(key, value)
        if key.type == "property_identifier" or (is_function and name.isidentifier()):
            self._bind_property(name, value, is_declaration=is_function)

    def _bind_property(self, name: str, value: int, *, is_declaration: bool = True) -> None:
        """Bind a property. A local function that is put there can be called from other files."""
        self.bind(name, value, is_declaration=is_declaration)
        if self.operation_of(value) == op.DEFINITION:
            function = self.scope_at(value)
            if function.unit and function.unit.rpartition(".")[2] == name:
                self.flag_unit(function.unit, op.ESCAPES)
        elif self.operation_of(value) == op.VARIABLE:
            self.flag_unit(self.label_of(value), op.ESCAPES)

    def on_internal_module(self, node: Node) -> int:
        name = field(node, "name")
        first_name = text(name).partition(".")[0].strip("'\"")
        scope = self.define_scope("module", name, first_name)
        if name.type != "string":
            self.bind(scope.name, self.definition(scope))
        with self.inside(scope):
            self.visit_all(children(node.child_by_field_name("body")))
        return UNKNOWN

    on_module = on_internal_module

    def on_enum_declaration(self, node: Node) -> int:
        self.bind(field_text(node, "name"), self.library("string"))
        return self.visit(node.child_by_field_name("body"))

    # Imports and exports

    def module_named_by(self, string: Node) -> int:
        return self.import_of(text(string)[1:-1])

    def export(self, name: str, value: int) -> None:
        module = self.enclosing_scope("module") or self.module
        self.add_member(module, op.EXPORT + name, value)

    def on_import_statement(self, node: Node) -> int:
        if require := child_of_type(node, "import_require_clause"):
            module = self.module_named_by(field(require, "source"))
            self.bind(text(first_child(require)), self.member(module, WHOLE_MODULE))
            return UNKNOWN
        module = self.module_named_by(field(node, "source"))
        for part in children(child_of_type(node, "import_clause")):
            if part.type == "identifier":
                self.bind(text(part), self.member(module, "default"))
            elif part.type == "namespace_import":
                self.bind(text(first_child(part)), module)
            else:
                for specifier in children(part):
                    name, alias = _name_and_alias(specifier)
                    self.bind(alias, self.member(module, name))
        return UNKNOWN

    def on_export_statement(self, node: Node) -> int:
        self.visit_all(node.children_by_field_name("decorator"))
        default = child_of_type(node, "default")
        module = None
        if source := node.child_by_field_name("source"):
            module = self.module_named_by(source)
        if declaration := node.child_by_field_name("declaration"):
            self._exporting = None if default else self.frame
            value = self.visit(declaration)
            self._exporting = None
            if default:
                self.export("default", value)
        elif default:
            self.export("default", self.visit_initializer(default, field(node, "value"), UNKNOWN))
        elif clause := child_of_type(node, "export_clause"):
            self._export_names(clause, module)
        elif module and (namespace := child_of_type(node, "namespace_export")):
            self.export(text(first_child(namespace)), module)
        elif module:  # `export * from "x"`
            self.module.bases.append(module)
        elif child_of_type(node, "="):
            self.export(WHOLE_MODULE, self.visit(first_child(node)))
        return UNKNOWN

    def _export_names(self, clause: Node, from_module: int | None) -> None:
        for specifier in children(clause):
            name, alias = _name_and_alias(specifier)
            if from_module:
                self.export(alias, self.member(from_module, name))
            else:
                self.export(alias, self.lookup(name))


def _name_and_alias(specifier: Node) -> tuple[str, str]:
    """Return both names of `a as b`. A lone name is its own alias."""
    name = field(specifier, "name")
    alias = specifier.child_by_field_name("alias") or name
    return text(name), text(alias)
