"""What a template calls, and the component that a file stands for."""

import contextlib
import re

from tree_sitter import Node

from callgraph import program as op
from callgraph.embedded import Use
from callgraph.extract.nodes import MissingPart, children, field, first_child, text
from callgraph.extract.variables import Frame
from callgraph.languages.component import pascal_case
from callgraph.languages.ecmascript import extract as ecmascript
from callgraph.program import UNKNOWN, Program, Scope
from callgraph.queries import grammar
from callgraph.syntax import Syntax

# What a piece of a template is put between, to be parsed as an expression or else as statements.
_WRAPPINGS = ((b"[", b"\n]"), (b"{", b"\n}"))
_AS_PARAMETERS = ((b"(", b"\n)=>0"),)
# The options of a Vue component whose entries become members of the component.
_MEMBER_OPTIONS = ("methods", "computed", "components", "filters")
# Vue takes any other lower-case tag for a component of that name, if there is one.
_NATIVE_TAG = re.compile(
    "a|abbr|address|area|article|aside|audio|b|base|blockquote|body|br|button|canvas|caption|circle"
    "|cite|code|col|data|dd|details|dialog|div|dl|dt|em|embed|fieldset|figure|filter|footer|form|g"
    "|h[1-6]|head|header|hr|html|i|iframe|image|img|input|kbd|label|legend|li|line|link|main|map"
    "|mark|marker|mask|menu|meta|meter|nav|object|ol|option|output|p|path|pattern|picture|polygon"
    "|pre|progress|rect|script|search|section|select|slot|small|source|span|stop|strong|style|sub"
    "|summary|svg|switch|symbol|table|td|template|text|textarea|th|time|title|tr|track|ul|use"
    "|video|view"
)


class Extractor(ecmascript.Extractor):
    """Extracts the program of a component or a page: its scripts, and then its template."""

    def __init__(self, syntax: Syntax) -> None:
        super().__init__(syntax)
        self._top = self.frame
        self._is_vue = syntax.language.name == "vue"
        # What `this` is in a Vue component that is written as an object of options.
        self._options: Scope | None = None
        self._computed: set[str] = set()
        # The file itself is its default export, and a tag calls it.
        component = self.new_scope("function", "", self.module)
        component.unit = ""
        self.export("default", self.definition(component))

    # A Vue component's options

    def on_export_statement(self, node: Node) -> int:
        exported = node.child_by_field_name("value")
        if not (self._is_vue and exported):
            return super().on_export_statement(node)
        options = exported
        if exported.type == "call_expression":  # as of `defineComponent`
            options = next(iter(children(field(exported, "arguments"))), exported)
        if options.type != "object":
            return self.visit(exported)
        if options != exported:
            callee = field(exported, "function")
            self.record_call(self.visit(callee), callee.child_by_field_name("property") or callee)
        self._read_options(options)
        return UNKNOWN

    def _read_options(self, options: Node) -> None:
        """Make one object of a component's methods and hooks, as Vue does."""
        scope = self._options = self.define_scope("object", None)
        with self.inside(scope):
            for entry in children(options):
                option = _key_of(entry)
                value = entry.child_by_field_name("value")
                if option in _MEMBER_OPTIONS and value and value.type == "object":
                    for member in children(value):
                        self._read_option(member)
                        if option == "computed":
                            self._computed.add(_key_of(member))
                else:
                    self._read_option(entry)
        for option in ("setup", "data"):
            scope.bases += [self.result_of(function) for function in scope.members.get(option, ())]

    def _read_option(self, entry: Node) -> None:
        key = entry.child_by_field_name("key") or entry.child_by_field_name("name")
        if key:
            self._read_object_entry(entry, key, UNKNOWN, self.frame.this)
        elif entry.type == "spread_element":
            self.visit(entry)
        else:
            self.bind(text(entry), self.visit_value(entry))

    def on_identifier(self, node: Node) -> int:
        return self._run_if_computed(super().on_identifier(node), node)

    def on_member_expression(self, node: Node) -> int:
        return self._run_if_computed(super().on_member_expression(node), field(node, "property"))

    def _run_if_computed(self, value: int, name: Node) -> int:
        """Record the reading of a computed property as the call that it is."""
        if self._options and text(name) in self._computed:
            own = (op.MEMBER, text(name), self.self_of(self._options))
            if self.expressions[value] == own:
                return self.record_call(value, name)
        return value

    # The template

    def finish(self) -> Program:
        """Walk the template, now that all names of the scripts are known."""
        self.frame = template = Frame(self._top, self.module, self._top.lexical)
        template.is_deferred = True
        if self._options:
            template.this = self.self_of(self._options)
        for use in self.syntax.code.uses:
            frame = self.frame
            if use.kind == "open":
                self.enter_frame()
            elif use.kind == "close":
                if frame is not template and frame.parent:
                    self.frame = frame.parent
            elif use.kind == "tag":
                self._read_tag(use)
            elif use.text.strip():
                with contextlib.suppress(MissingPart, RecursionError):  # it is not valid code
                    self._read_code(use)
                self.frame = frame
                self.offset_shift = 0
        return super().finish()

    def lookup(self, name: str) -> int:
        """Look a name up. In a template, it may be a member of the component."""
        if self._options and self.offset_shift and self.lookup_local(name) is None:
            return self._template_name(name)
        return super().lookup(name)

    def _template_name(self, name: str) -> int:
        scope = self._options
        if scope is None:
            return self.free_name(name)
        member = self.member(self.self_of(scope), name)
        if name in scope.members:
            return member
        return self.first_known(member, self.free_name(name))

    def _read_tag(self, use: Use) -> None:
        """Record the use of a component as a call."""
        written, *members = use.text.decode(errors="replace").split(".")
        name = self._component_named(written) if self._is_vue else written
        if not name.isidentifier() or not (self._is_vue or members or name[0].isupper()):
            return
        callee = self.lookup_local(name)
        if callee is None:
            callee = self._template_name(name)
        for member in members:
            callee = self.member(callee, member)
        self.record_site(use.start, self.result_of(callee), [name, *members][-1])

    def _component_named(self, tag: str) -> str:
        """Return the name that a Vue tag stands for, as `PriceTag` for `price-tag`, or else ""."""
        if _NATIVE_TAG.fullmatch(tag):
            return ""
        pascal = pascal_case(tag)
        camel = tag[:1] + pascal[1:]
        known = (self._options or self.module).members
        if camel in known and pascal not in known:
            return camel
        return pascal

    def _read_code(self, use: Use) -> None:
        if use.kind == "names":
            function = self._parse(use, _AS_PARAMETERS)
            for parameter in children(function.child_by_field_name("parameters")):
                self._bind_parameter(parameter, UNKNOWN)
            return
        code = self._parse(use, _WRAPPINGS)
        if code.type != "array":
            self.visit(code)
            return
        for expression in children(code):
            if use.kind == "handler" and expression.type in self.reference_nodes:
                name = expression.child_by_field_name("property") or expression
                self.record_call(self.visit(expression), name)
            else:
                self.visit_value(expression)

    def _parse(self, use: Use, wrappings: tuple[tuple[bytes, bytes], ...]) -> Node:
        """Parse a piece in the first wrapping that suits it, and set `offset_shift` for it."""
        parser, _ = grammar(self.syntax.code.language)
        for opening, closing in wrappings:
            if len(opening) == use.start:  # a shift of 0 would mean the scripts' own tree
                opening += b" "
            self.offset_shift = use.start - len(opening)
            root = parser.parse(opening + use.text + closing).root_node
            if not root.has_error:
                break
        statement = first_child(root)
        if statement.type == "expression_statement":
            return first_child(statement)
        return statement


def _key_of(entry: Node) -> str:
    return text(entry.child_by_field_name("key") or entry.child_by_field_name("name") or entry)
