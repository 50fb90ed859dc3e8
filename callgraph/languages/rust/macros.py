"""Rust's macros. The grammar leaves their bodies and arguments as bare tokens."""

from tree_sitter import Node

from callgraph import program as op
from callgraph.extract.nodes import child_of_type, children, field, first_child, text
from callgraph.languages.rust.items import ItemReader
from callgraph.program import UNKNOWN, Program
from callgraph.queries import grammar

# What a macro's arguments are put between, to be parsed as expressions or else as statements.
_WRAPPINGS = ((b"const _:_=[", b"];"), (b"fn f(){", b"}"))
_MAX_MACRO_DEPTH = 8


class MacroReader(ItemReader):
    """Reads the definitions and uses of macros."""

    _macro_depth = 0

    def finish(self) -> Program:
        # The macros around items are hidden from the grammar, but they are called all the same.
        for use in self.syntax.code.uses:
            *prefix, name = use.text.decode(errors="replace").split("::")
            callee = self.add(op.NAME, f"{name}!", self.definition(self.module))
            if prefix and prefix[0] != "crate":
                callee = self.member(self.import_of(f"extern {prefix[0]}"), f"{name}!")
            self.record_site(use.start, self.result_of(callee), name)
        return super().finish()

    def on_macro_definition(self, node: Node) -> int:
        scope = self.define_scope("function", field(node, "name"))
        name = f"{scope.name}!"
        self.bind(name, self.definition(scope))
        self.add_member(self.module, name, self.definition(scope))
        self.provide(name)
        for rule in children(node):
            if body := rule.child_by_field_name("right"):
                self._guess_calls_in_tokens(body)
        return UNKNOWN

    def on_macro_invocation(self, node: Node) -> int:
        path = field(node, "macro")
        name_node = path.child_by_field_name("name") or path
        name = f"{text(name_node)}!"
        if prefix := path.child_by_field_name("path"):
            callee = self.member(self.lookup_path(prefix, is_prefix=True), name)
        else:
            callee = self.lookup(name)
        self.record_call(callee, name_node)
        tokens = child_of_type(node, "token_tree")
        value = UNKNOWN
        if tokens and (name == "vec!" or _may_hold_call(tokens)):
            value = self._visit_arguments_as_code(tokens)
        if name == "vec!":
            return self.first_known(value, self.library("Vec"))
        if name == "format!":
            return self.library("String")
        return UNKNOWN

    def _visit_arguments_as_code(self, tokens: Node) -> int:
        """Parse a macro's arguments, most of which are ordinary code, and visit them."""
        if self._macro_depth < _MAX_MACRO_DEPTH:
            parser, _ = grammar("rust")
            arguments = (tokens.text or b"")[1:-1]
            arguments_start = tokens.start_byte + 1
            for opening, closing in _WRAPPINGS:
                root = parser.parse(opening + arguments + closing).root_node
                if not root.has_error:
                    return self._visit_wrapped(first_child(root), arguments_start - len(opening))
        self._guess_calls_in_tokens(tokens)
        return UNKNOWN

    def _visit_wrapped(self, item: Node, shift: int) -> int:
        self.offset_shift += shift
        self._macro_depth += 1
        try:
            return self.visit(item.child_by_field_name("value") or field(item, "body"))
        finally:
            self.offset_shift -= shift
            self._macro_depth -= 1

    def _guess_calls_in_tokens(self, tree: Node) -> None:
        """Record each `name(` and `name!` as a call that is known by its name alone."""
        tokens = tree.children
        for position, token in enumerate(tokens):
            if token.child_count:
                self._guess_calls_in_tokens(token)
            if token.type != "identifier" or position + 1 == len(tokens):
                continue
            following = tokens[position + 1]
            is_applied = following.type == "!" or text(following).startswith("(")
            is_definition = position > 0 and tokens[position - 1].type == "fn"
            if is_applied and not is_definition:
                self.record_call(self.member(UNKNOWN, text(token)), token)


def _may_hold_call(tokens: Node) -> bool:
    return b"(" in (tokens.text or b"")[1:]
