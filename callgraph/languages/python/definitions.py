"""Python's functions, classes and imports."""

import re

from tree_sitter import Node

from callgraph import program as op
from callgraph.extract.nodes import children, children_of_type, field, field_text, first_child, text
from callgraph.languages.python.arguments import InferredParameters, is_private
from callgraph.languages.python.types import TypeReader
from callgraph.program import UNKNOWN, Program, Scope
from callgraph.syntax import Syntax

# Prefixes of the names of pytest's fixtures. One that asks for its own name gets an outer one.
FIXTURE = "fixture:"
OUTER_FIXTURE = "outer fixture:"
# The hidden variable that collects what a function yields.
YIELDS = "<yields>"

_PROPERTY = re.compile(r"@[\w.]*(?:property|Property|reify|memoized_attribute)\b")
_ACCESSOR = re.compile(r"@[\w.]+\.(?:setter|deleter)\b")
_FIXTURE = re.compile(r"@(?:\w+\.)?fixture\b(?:\(.*?\bname\s*=\s*['\"](?P<name>\w+))?", re.DOTALL)
_PARAMETRIZED = re.compile(r"parametrize\(\s*(\[.*?\]|\(.*?\)|'.*?'|\".*?\")", re.DOTALL)
_GENERATES_INIT = re.compile(
    r"@[\w.]*(?:dataclass|attr\.s|attrs|define|frozen)\b(?!\(.*init=False)"
)
_IMPLICIT_CLASS_METHODS = ("__new__", "__init_subclass__", "__class_getitem__")
# Base classes that give no members.
_MARKER_BASES = ("object", "Generic", "Protocol", "ABC")


class DefinitionReader(TypeReader):
    """Reads imports, functions and classes."""

    def __init__(self, syntax: Syntax) -> None:
        super().__init__(syntax)
        self.inferred_parameters = InferredParameters(self)

    def finish(self) -> Program:
        self.inferred_parameters.finish()
        return super().finish()

    def bind(self, name: str, value: int, *, is_declaration: bool = True) -> None:
        super().bind(name, value, is_declaration=is_declaration)
        if self.frame.holds_members and self.frame.parent:  # a class body sees its own names
            self.set_local(self.frame, name, value)

    # Imports

    def on_import_statement(self, node: Node) -> int:
        for name in node.children_by_field_name("name"):
            if name.type == "aliased_import":
                module = field_text(name, "name")
                self.bind(field_text(name, "alias"), self.import_of(module))
            else:
                package = text(name).partition(".")[0]
                self.bind(package, self.import_of(package))
        return UNKNOWN

    def on_import_from_statement(self, node: Node) -> int:
        module_name = "".join(field_text(node, "module_name").split())
        module = self.import_of(module_name)
        names = node.children_by_field_name("name")
        if not names:
            self.module.bases.insert(0, module)  # of star imports, the last one wins
        for name in names:
            if name.type == "aliased_import":
                original = field_text(name, "name")
                local = field_text(name, "alias")
            else:
                original = local = text(name)
            self.bind(local, self.member(module, original))
        return UNKNOWN

    # Functions

    def on_decorated_definition(self, node: Node) -> int:
        decorators = children_of_type(node, "decorator")
        for decorator in decorators:
            applied = first_child(decorator)
            callee = self.visit(applied)
            if applied.type in self.reference_nodes:
                name = applied.child_by_field_name("attribute") or applied
                self.record_call(callee, name, count=1)
        definition = field(node, "definition")
        if definition.type == "class_definition":
            return self.on_class_definition(definition, "".join(map(text, decorators)))
        return self.on_function_definition(definition, "\n".join(map(text, decorators)))

    def on_function_definition(self, node: Node, decorators: str = "") -> int:
        scope = self.define_scope("function", field(node, "name"))
        owner = self.frame.owner
        is_method = owner.kind == "class"
        receiver = None
        if is_method and "@staticmethod" not in decorators:
            receiver = self.self_of(owner)
            if "@classmethod" in decorators or scope.name in _IMPLICIT_CLASS_METHODS:
                receiver = self.class_of(receiver)
        fixture_name = None
        if decorators and (fixture := _FIXTURE.search(decorators)):
            fixture_name = fixture["name"] or scope.name
        value = self.walk_function(
            scope, lambda: self._read_function(node, receiver, decorators, fixture_name)
        )
        if fixture_name:
            self.add_member(owner, FIXTURE + fixture_name, value)
            self.provide(FIXTURE + fixture_name)
        if is_method:
            if scope.name in ("__init__", "__new__"):
                self.flag_unit(scope.unit, op.CONSTRUCTOR)
            if scope.name.startswith("__") and not scope.name.endswith("__"):
                self.flag_unit(scope.unit, op.FILE_PRIVATE)
            if decorators and _PROPERTY.search(decorators):
                self.flag_unit(scope.unit, op.PROPERTY)
                value = self.result_of(value, argument_count=0)
        is_setter_or_deleter = decorators and _ACCESSOR.search(decorators)
        if not is_setter_or_deleter:
            self.bind(scope.name, value)
        return UNKNOWN

    def _read_function(
        self, node: Node, receiver: int | None, decorators: str, fixture_name: str | None
    ) -> int | None:
        """Walk a function's parameters and body. Returns its result, as `walk_function` asks."""
        frame = self.frame
        self._bind_type_parameters(node, frame.owner)
        parameters = children(field(node, "parameters"))
        return_type = node.child_by_field_name("return_type")
        result = self.type_of(return_type) if return_type else None
        if receiver is not None and parameters and "splat" not in parameters[0].type:
            first = parameters.pop(0)
            name = first.named_children[0] if first.child_count else first
            self.bind(text(name), receiver)
            annotation = first.child_by_field_name("type")
            if annotation and return_type and text(return_type) in text(annotation):
                result = frame.this  # `def copy(self: T) -> T`
        self._bind_parameters(parameters, decorators, fixture_name)
        self.visit(node.child_by_field_name("body"))
        if result is not None:
            return result
        if YIELDS in frame.all_values:
            return self.library("Generator", self.union(frame.all_values[YIELDS]))
        if not frame.returned:
            return UNKNOWN  # a function that returns nothing is often a stub for subclasses to fill
        return None

    def _bind_parameters(
        self, parameters: list[Node], decorators: str, fixture_name: str | None
    ) -> None:
        function = self.frame.owner
        takes_fixtures = fixture_name is not None or function.name.startswith("test")
        parametrized = ""
        if takes_fixtures:
            parametrized = " ".join(_PARAMETRIZED.findall(decorators))
        can_infer = is_private(function.name) and not decorators
        for position, parameter in enumerate(parameters):
            if can_infer and text(parameter).startswith(("*", "/")):
                can_infer = False  # from here on, positions no longer match those of a call
            passed = UNKNOWN
            if can_infer and parameter.type == "identifier":
                passed = self.inferred_parameters.add_parameter(function, position, text(parameter))
            required = self._bind_parameter(parameter, passed)
            if (
                required
                and takes_fixtures
                and not re.search(rf"\b{text(required)}\b", parametrized)
            ):
                self._request_fixture(required, fixture_name)

    def _bind_parameter(self, node: Node, expected: int) -> Node | None:
        """Bind one parameter. Returns its name if a caller must pass it."""
        name = node.child_by_field_name("name")
        if name is None:
            name = node.named_children[0] if node.named_child_count else node
        if name.type.endswith("separator"):
            return None
        annotation = node.child_by_field_name("type")
        value = self.type_of(annotation) if annotation else expected
        self.frame.owner.parameters.append(value)
        default = node.child_by_field_name("value")
        self.visit_value(default)
        stars = text(node)[:2].count("*")
        if stars == 1:
            value = self.library("list", value)
        elif stars == 2:
            value = self.library("dict", UNKNOWN, value)
        elif annotation:
            self.frame.declared_types[text(name)] = value
        self.bind(text(name).lstrip("*"), value)
        if stars or default:
            return None
        return name

    def _request_fixture(self, parameter: Node, own_fixture_name: str | None) -> None:
        """Record that pytest passes a parameter the result of the fixture of that name."""
        name = text(parameter)
        if name == own_fixture_name:
            fixture = self.free_name(OUTER_FIXTURE + name)
        else:
            fixture = self.fixture_named(name)
        self.record_site(parameter.start_byte, fixture, FIXTURE)
        if name not in self.frame.declared_types:
            self.frame.all_values[name].clear()
            self.bind(name, self.part(self.result_of(fixture), op.YIELDED))

    def fixture_named(self, name: str) -> int:
        """Return the fixture that a name means here: that of the class, or one further out."""
        fixture = self.free_name(FIXTURE + name)
        if self.frame.this == UNKNOWN:
            return fixture
        return self.first_known(self.member(self.frame.this, FIXTURE + name), fixture)

    def on_lambda(self, node: Node, name: Node | None = None) -> int:
        expected = self.take_expected()

        def walk() -> None:
            parameters = children(node.child_by_field_name("parameters"))
            for position, parameter in enumerate(parameters):
                self._bind_parameter(parameter, self.parameter_of(expected, position))
            self.record_return(self.visit(field(node, "body")))

        return self.walk_function(self.define_scope("function", name), walk)

    # Classes and type parameters

    def on_class_definition(self, node: Node, decorators: str = "") -> int:
        scope = self.define_scope("class", field(node, "name"))
        bases = children(node.child_by_field_name("superclasses"))
        outer = self.enter_frame()
        self._bind_type_parameters(node, scope)
        self._bind_type_variables(bases, scope)
        for base in bases:
            self._add_base(scope, base)
        with self.inside(scope):
            self.visit(node.child_by_field_name("body"))
        if "__init__" not in scope.members and _GENERATES_INIT.search(decorators):
            generated = self.new_scope("function", "", scope)
            self.add_member(scope, "__init__", self.definition(generated))
        if scope.flags & op.INTERFACE:
            self._require_first_method(scope)
        if any(text(base).endswith(("Enum", "Flag")) for base in bases):
            self._make_variables_instances(scope)
        self.frame = outer
        self.bind(scope.name, self.definition(scope))
        return UNKNOWN

    def _add_base(self, scope: Scope, base: Node) -> None:
        self.visit(base)
        path = text(base).partition("[")[0]
        name = path.rpartition(".")[2]
        if name == "Protocol":
            scope.flags |= op.INTERFACE
        if base.type != "keyword_argument" and name not in _MARKER_BASES:
            scope.bases.append(self.type_of(base))

    def _require_first_method(self, protocol: Scope) -> None:
        for name, values in protocol.members.items():
            if self.operation_of(values[0]) == op.DEFINITION:
                self.require_method(protocol, name)
                return

    def _make_variables_instances(self, enum: Scope) -> None:
        """Make each variable of an enum an instance of it, whatever it was assigned."""
        for values in enum.members.values():
            if self.operation_of(values[0]) == op.VARIABLE:
                values[:] = [self.self_of(enum)]

    def _bind_type_parameters(self, node: Node, scope: Scope) -> None:
        """Bind the `T` of `def f[T: Bound]` or `class Box[T]`."""
        parameters = children(node.child_by_field_name("type_parameters"))
        for position, parameter in enumerate(parameters):
            written = first_child(parameter)
            bound = UNKNOWN
            if written.type == "constrained_type":
                bound = self.type_of(children(written)[-1])
            name = text(written).partition(":")[0]
            self.bind(name, self.type_variable(scope, position, bound))

    def _bind_type_variables(self, bases: list[Node], scope: Scope) -> None:
        """Make the module's `T` a parameter of the class, as `class Box(Generic[T])` does."""
        names: list[str] = []
        for base in bases:
            arguments = [text(argument) for argument in base.children_by_field_name("subscript")]
            path = text(base).partition("[")[0]
            if path.endswith(("Generic", "Protocol")):
                names = arguments
                break
            names += filter(self._is_type_variable, arguments)
        for position, name in enumerate(dict.fromkeys(names)):
            self.bind(name, self.type_variable(scope, position, self.lookup(name)))

    def _is_type_variable(self, name: str) -> bool:
        for value in self.module.members.get(name, ()):
            match self.expressions[value]:
                case (op.VARIABLE, _, held) if self.operation_of(held) == op.TYPE_VARIABLE:
                    return True
        return False

    def on_type_alias_statement(self, node: Node) -> int:
        name = field_text(node, "left").partition("[")[0]
        self.bind(name, self.type_of(field(node, "right")))
        return UNKNOWN
