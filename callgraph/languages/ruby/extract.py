"""Ruby's expressions. A bare word is a call unless a variable of that name has been assigned."""

import re

from tree_sitter import Node

from callgraph import program as op
from callgraph.extract.nodes import children, field, text
from callgraph.languages.ruby.definitions import DefinitionReader, Place, symbol_name
from callgraph.program import NOTHING, UNKNOWN, Scope
from callgraph.resolve.rules import words

# They call the method that their first argument names.
_SENDERS = words("send __send__ public_send try")
# Their blocks run with another `self`.
_CHANGE_SELF = words(
    """instance_eval instance_exec class_eval class_exec module_eval module_exec define_method
    define_singleton_method new define"""
)
# Their blocks run as methods of the class around them.
_TEST_BLOCKS = words("it test specify before after setup teardown")
# They make methods that are no symbols, but that hide others of their names.
_METHOD_GENERATORS = words("let let! subject delegate def_delegator def_delegators")
_ATTRIBUTE_GENERATORS = words("attr attr_reader attr_writer attr_accessor")
_CALLBACK_PREFIXES = ("before_", "after_", "around_", "validate")
_RETURN_RECEIVER = words("freeze dup clone tap")
_LOADERS = words("require require_relative load autoload")
_TARGET_LISTS = words("left_assignment_list destructured_left_assignment rest_assignment")
_PATTERNS = words(
    """array_pattern find_pattern hash_pattern keyword_pattern as_pattern alternative_pattern
    parenthesized_pattern splat_parameter hash_splat_parameter"""
)
_REQUIRED_PATH = re.compile(r"""['"](?P<stem>[\w./-]+?)(?:\.rb)?['"]""")


class Extractor(DefinitionReader):
    """Extracts the program of a Ruby file. Its `package` lists the files that it requires."""

    null_nodes = "nil"
    transparent_nodes = "parenthesized_statements body_statement begin"
    literal_nodes = {"integer": "Integer", "float": "Float", "simple_symbol": "Symbol"}  # noqa: RUF012

    def on_string(self, node: Node) -> int:
        self.visit_all(node.named_children)
        return self.library(node.type.capitalize())

    on_array = on_hash = on_string

    # Variables

    def on_identifier(self, node: Node) -> int:
        name = text(node)
        variable = self.lookup_local(name)
        if variable is not None:
            return variable
        if name == "module_function":
            self.after_module_function.add(self.place.target)
        return self.record_call(self._method_of_self(name), node)

    def on_pair(self, node: Node) -> int:
        key = field(node, "key")
        value = node.child_by_field_name("value")
        if value is None:  # `{name:}` is short for `{name: name}`
            return self.on_identifier(key)
        self.visit(key)
        return self.visit(value)

    def on_instance_variable(self, node: Node) -> int:
        return self.member(self.on_self(), text(node))

    def on_assignment(self, node: Node) -> int:
        target = field(node, "left")
        if target.type == "identifier":  # it is a variable already on the right side
            self.add_possible_value(text(target), NOTHING)
        value = self.visit(node.child_by_field_name("right"))
        self._store(target, value)
        return value

    def on_operator_assignment(self, node: Node) -> int:
        target = field(node, "left")
        value = self.visit(node.child_by_field_name("right"))
        if field(node, "operator").type != "||=":
            value = UNKNOWN
        self._store(target, value)
        return self.visit(target)

    def _store(self, target: Node, value: int) -> None:
        """Assign a value to any kind of target. Some of them call a method."""
        if target.type == "identifier":
            self.add_possible_value(text(target), value)
        elif target.type == "instance_variable":
            self.add_member(self.place.this, text(target), value, is_declaration=False)
        elif target.type in ("constant", "scope_resolution"):
            self.declare_constant(target, value)
        elif target.type in _TARGET_LISTS:
            for inner in children(target):
                self._store(inner, UNKNOWN)
        elif target.type == "call":
            name = field(target, "method")
            receiver = self.visit(field(target, "receiver"))
            self._call_method(receiver, f"{text(name)}=", name)
        elif target.type == "element_reference":
            self._call_operator(target, "[]=")

    def on_for(self, node: Node) -> int:
        self._store(field(node, "pattern"), UNKNOWN)
        self.visit_all(children(node)[1:])
        return UNKNOWN

    def on_exception_variable(self, node: Node) -> int:
        for target in children(node):
            self._store(target, UNKNOWN)
        return UNKNOWN

    def on_in_clause(self, node: Node) -> int:
        pattern = field(node, "pattern")
        self._bind_pattern(pattern)
        for child in children(node):
            if child != pattern:
                self.visit(child)
        return UNKNOWN

    on_match_pattern = on_test_pattern = on_in_clause

    def _bind_pattern(self, pattern: Node) -> None:
        is_bare_key = pattern.type == "hash_key_symbol" and not pattern.next_named_sibling
        if pattern.type == "identifier" or is_bare_key:
            self.add_possible_value(text(pattern), UNKNOWN)
        elif pattern.type in _PATTERNS:
            for inner in children(pattern):
                self._bind_pattern(inner)
        else:
            self.visit(pattern)

    def on_return(self, node: Node) -> int:
        values: list[int] = []
        for argument_list in children(node):
            values += map(self.visit, children(argument_list))
        if len(values) > 1:
            self.record_return(UNKNOWN)
        else:
            self.record_return(self.union(values))
        return NOTHING

    # Calls

    def _method_of_self(self, name: str) -> int:
        return self.add(op.NAME, name, self.definition(self.place.this))

    def _call_method(self, receiver: int, name: str, site: Node) -> int:
        return self.record_call(self.member(receiver, name), site, spelled=name)

    def on_super(self, node: Node) -> int:
        method = self.place.method
        owner = self.place.this
        if method is None or not method.name or owner is self.module:
            return UNKNOWN
        return self._call_method(self.super_of(owner), method.name, node)

    def on_call(self, node: Node) -> int:
        receiver_node = node.child_by_field_name("receiver")
        method = node.child_by_field_name("method")
        name = text(method) if method else "call"
        arguments = children(node.child_by_field_name("arguments"))
        block = node.child_by_field_name("block")
        receiver = self.visit(receiver_node) if receiver_node else self.on_self()
        may_declare = receiver_node is None and self.place.method is None
        if receiver_node is None and name in _LOADERS and arguments:
            self._record_required_file(name, arguments[-1])
        elif may_declare and arguments and self._read_declaration(name, arguments, block):
            return UNKNOWN

        self.visit_all(arguments)
        if block and may_declare and name in _TEST_BLOCKS:
            self._visit_block_as_method(block, self.new_scope("function", "", self.place.target))
        elif block:
            self._visit_call_block(block, changes_self=name in _CHANGE_SELF)
        if arguments and arguments[0].type == "simple_symbol":
            self._record_method_named_by(arguments[0], name, receiver)

        if method and method.type == "super":
            return self.on_super(method)
        if receiver_node is None:
            return self.record_call(self._method_of_self(name), method or node)
        if name == "class":
            return self.member(receiver, name)
        result = self._call_method(receiver, name, method or node)
        if name in _RETURN_RECEIVER:
            return receiver
        return result

    def _record_method_named_by(self, symbol: Node, callee_name: str, receiver: int) -> None:
        """Record the method that `send(:x)`, `method(:x)` or `before_save :x` names."""
        if callee_name in _SENDERS:
            self._call_method(receiver, symbol_name(symbol), symbol)
        elif callee_name == "method":
            self.record_site(symbol.start_byte, self.member(receiver, symbol_name(symbol)))
        elif callee_name.startswith(_CALLBACK_PREFIXES) and not self.place.method:
            callback = self.member(self.self_of(self.place.target), symbol_name(symbol))
            self.record_site(symbol.start_byte, callback)

    def _record_required_file(self, loader: str, argument: Node) -> None:
        if match := _REQUIRED_PATH.fullmatch(text(argument)):
            path = match["stem"] + ".rb"
            if loader == "require_relative":
                path = f"./{path}"
            self.program.package += f"{path}\n"

    def _read_declaration(self, name: str, arguments: list[Node], block: Node | None) -> bool:
        """Read a call in a class body that declares. Returns True if it needs no further visit."""
        target = self.place.target
        symbols = [node for node in arguments if node.type in ("simple_symbol", "string")]
        has_only_symbols = len(symbols) == len(arguments)
        if name in ("include", "prepend", "extend"):
            self.mix_in(name, arguments)
        elif name in _ATTRIBUTE_GENERATORS and has_only_symbols:
            self.add_attributes(name, symbols)
        elif name == "alias_method" and len(symbols) == 2:
            self.add_alias(*symbols)
        elif name == "define_method" and block and has_only_symbols:
            method = self.add_method(target, symbol_name(symbols[0]), symbols[0])
            self._visit_block_as_method(block, method)
        elif name == "scope" and symbols and arguments[-1].type == "lambda":
            self._add_query_scope(symbols[0], arguments[-1])
        elif name == "module_function":
            self._add_module_functions(arguments)
        elif name in _METHOD_GENERATORS:
            for symbol in symbols:
                self.add_method(target, symbol_name(symbol), symbol)
                self.add_member(target, symbol_name(symbol), UNKNOWN)
            return False
        else:
            return False
        return True

    def _add_query_scope(self, name: Node, body: Node) -> None:
        """Add the class method that `scope :name, -> { ... }` generates."""
        singleton = self.singleton_of(self.place.target)
        method = self.add_method(singleton, symbol_name(name), name)
        with self.at(self.place._replace(this=singleton, method=method), sees_variables=True):
            self.visit(body)

    def _add_module_functions(self, arguments: list[Node]) -> None:
        target = self.place.target
        for argument in arguments:  # a symbol, or a whole `def`
            self.visit(argument)
            name = symbol_name(argument.child_by_field_name("name") or argument)
            for method in target.members.get(name, ()):
                self.add_member(self.singleton_of(target), name, method)

    # Blocks

    def _visit_block_as_method(self, block: Node, method: Scope) -> None:
        place = self.place._replace(this=self.place.target, method=method)
        with self.at(place, sees_variables=True):
            self._visit_call_block(block)

    def _visit_call_block(self, block: Node, *, changes_self: bool = False) -> None:
        """Walk a block. Outside a method, a library most often runs it with a `self` of its own."""
        place = self.place
        if changes_self or not place.method:
            # A block inside such a block sees its methods, as nested `describe`s do.
            is_in_unnamed_class = not place.this.name and place.this is place.target
            if is_in_unnamed_class and not changes_self:
                this = self.new_unknown_class(place.this)
            else:
                this = self.new_unknown_class()
            place = Place(place.nesting, this=this, target=this)
        with self.at(place, sees_variables=True):
            self.bind_parameters(block.child_by_field_name("parameters"))
            self.visit(block.child_by_field_name("body"))

    def on_lambda(self, node: Node) -> int:
        with self.at(self.place, sees_variables=True):
            self.bind_parameters(node.child_by_field_name("parameters"))
            self._visit_call_block(field(node, "body"))
        return self.library("Proc")

    def on_block_argument(self, node: Node) -> int:
        for child in children(node):
            if child.type == "simple_symbol":  # `map(&:name)`
                self._call_method(UNKNOWN, symbol_name(child), child)
            self.visit(child)
        return UNKNOWN

    # Operators

    def _call_operator(self, node: Node, name: str) -> int:
        operands = [self.visit(operand) for operand in children(node)]
        receiver = operands[0] if operands else UNKNOWN
        return self._call_method(receiver, name, node.child_by_field_name("operator") or node)

    def on_element_reference(self, node: Node) -> int:
        return self._call_operator(node, "[]")

    def on_binary(self, node: Node) -> int:
        operator = field(node, "operator").type
        if operator in ("||", "or"):
            return self.union([self.visit(operand) for operand in children(node)])
        if operator in ("&&", "and"):
            self.visit_all(children(node))
            return UNKNOWN
        return self._call_operator(node, operator)
