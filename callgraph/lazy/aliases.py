"""Follow a symbol to the other names that it goes by, without evaluating anything.

After `from shop import charge as bill`, `handlers = [charge]` or `def pick(): return charge`, a
file can call `charge` without spelling it. This goes by words alone, so it finds more than it must.
That costs only time, since the resolver still decides where each site leads.
"""

import posixpath
import re
from collections.abc import Iterable

from callgraph import conventions
from callgraph import program as op
from callgraph.lazy.words import is_caseless, word_of
from callgraph.program import Expression, Program, Scope, Site
from callgraph.resolve.rules import rules_for

# How a value may carry the symbol, as bits. Each shift to the left wraps it once more, in a
# container or in a function that returns it.
ITSELF = 0b1
_WRAPPINGS = 0b111
# It is an object of the class. That is not followed into other files.
_OBJECT = 0b1000

# The names under which a module exports what has no name.
_NAMELESS_EXPORTS = ("default", "=")
# A file of such a name is imported by the name of a folder above it.
_FOLDER_FILES = ("index", "main")
_PASSING_ON = (op.UNION, op.FIRST, op.WRAPPED)


class Aliases:
    """The words that may stand for a symbol. They grow with each program that is read."""

    def __init__(
        self, names: Iterable[str], *, is_value: bool = True, takes_any_class: bool = False
    ) -> None:
        # Code can pass it on. If not, it has no aliases.
        self.is_value = is_value
        # The class of any object may be the symbol, as `cls` may be.
        self.takes_any_class = takes_any_class
        # How each word may carry the symbol.
        self.words = {word: ITSELF for word in map(word_of, names) if word}
        # The same for the nameless exports of a module, by a word of the path that imports it.
        self.modules: dict[str, int] = {}
        # It is what runs when an object is called, so no word need stand at its calls.
        self.is_nameless = False

    def state(self) -> int:
        """Return a number that grows whenever an alias is found."""
        return sum(self.words.values()) + sum(self.modules.values())

    def add_nameless_export(self, path: str, bits: int) -> None:
        folder, name = posixpath.split(path)
        stem = name.partition(".")[0]
        names = [stem]
        if stem in _FOLDER_FILES:
            names += folder.split("/")
        for word in filter(None, map(word_of, names)):
            self.modules[word] = self.modules.get(word, 0) | bits

    def read(self, program: Program) -> list[Site]:
        """Add the aliases that a program defines. Returns its sites that may use the symbol."""
        return _Reading(self, program).sites()


class _Reading:
    """Works out which expressions of one program carry the symbol."""

    def __init__(self, aliases: Aliases, program: Program) -> None:
        self._aliases = aliases
        self._program = program
        self._rules = rules_for(program.language)
        self._takes_any_class = aliases.takes_any_class
        self._is_caseless = is_caseless(program.language)
        # The aliases that all files see, and those of this file alone.
        self._words = dict(aliases.words)
        if self._is_caseless:
            self._words = {word.lower(): bits for word, bits in aliases.words.items()}
        # The bits of each row that has any.
        self._carried: dict[int, int] = {}

    def sites(self) -> list[Site]:
        while self._mark_rows() and self._aliases.is_value:
            self._add_aliases()
        return [site for site in self._program.sites if self._may_use(site)]

    def _fold(self, word: str) -> str:
        return word.lower() if self._is_caseless else word

    def _bits_of_name(self, name: str) -> int:
        return self._words.get(self._fold(word_of(name)), 0)

    def _may_use(self, site: Site) -> bool:
        expression, _line, _unit, spelled = site
        rows = self._program.expressions
        if rows[expression][0] == op.CALL:
            expression = rows[expression][2]
        if self._carried.get(expression, 0) & ITSELF or self._bits_of_name(spelled) & ITSELF:
            return True
        callee = self._rules.written(self._program, rows[expression])
        if self._takes_any_class and callee[0] not in (op.NAME, op.MEMBER):
            return True  # such as `base(1)`, which has no name to go by
        return conventions.applies(self._program.language, conventions.QUEUES, spelled) and (
            self._takes_any_class or not self._carried.keys().isdisjoint(self._below(expression))
        )

    def _below(self, expression: int) -> list[int]:
        """List the rows of a chain such as `task.using(queue).delay`."""
        rows = self._program.expressions
        chain = []
        while rows[expression][0] in (op.MEMBER, op.CALL):
            expression = rows[expression][2]
            chain.append(expression)
        return chain

    # Rows

    def _mark_rows(self) -> bool:
        """Go through all rows once. Returns True if any has gained a bit."""
        carried = self._carried
        has_grown = False
        for number, row in enumerate(self._program.expressions):
            bits = self._bits_of_row(row)
            if bits and bits & ~carried.get(number, 0):
                carried[number] = carried.get(number, 0) | bits
                has_grown = True
        return has_grown

    def _bits_of_row(self, row: Expression) -> int:
        operation = row[0]
        if operation == op.NAME:
            return self._bits_of_name(row[1])
        if operation == op.MEMBER:
            return self._bits_of_name(row[1]) | self._bits_from_owner(row[1], row[2])
        if operation == op.IMPORT:  # in some languages this is a constant or a class
            return self._bits_of_name(row[1].partition(" ")[0])
        if operation == op.DEFINITION:
            scope = self._program.scopes[row[1]]
            own_bits = self._bits_of_name(scope.name) | self._bits_of_name(scope.unit or "")
            return own_bits | self._bits_of_value(scope)
        if operation == op.VARIABLE:
            return self._bits_of_name(row[1]) | self._carried.get(row[2], 0)
        if operation == op.CLASS_OF and self._takes_any_class:
            return ITSELF
        if self._carried.keys().isdisjoint(row[2:]):
            return 0
        return self._bits_from_operands(row)

    def _bits_from_operands(self, row: Expression) -> int:
        operation = row[0]
        first, *others = (self._carried.get(operand, 0) for operand in row[2:])
        rest = 0
        for bits in others:
            rest |= bits
        if operation in _PASSING_ON:
            return first | rest
        if operation == op.CALL:
            written = self._rules.written(self._program, row)
            if written is not row:
                return self._bits_of_row(written)
            # A function may return its argument, and a container be made of it.
            return _unwrapped(first) | _made_by(first) | rest | _wrapped(rest)
        if operation == op.PART:
            return first | _unwrapped(first)
        if operation == op.LIBRARY:
            return _wrapped(first | rest)
        if operation == op.INSTANCE:
            return _made_by(first) | _wrapped(rest)
        if operation == op.CLASS_OF and first & (_OBJECT | ITSELF):
            return ITSELF
        return 0

    def _bits_from_owner(self, name: str, owner: int) -> int:
        """Tell what a member carries for being a module's export, or a container's method."""
        row = self._program.expressions[owner]
        if row[0] == op.IMPORT and name in _NAMELESS_EXPORTS:
            return self._bits_of_module(row[1])
        if owner in self._carried and word_of(name) in self._rules.container_effects:
            contents = self._carried[owner] & _WRAPPINGS & ~ITSELF
            return contents | _wrapped(contents)
        return 0

    def _bits_of_module(self, imported: str) -> int:
        words = re.findall(r"\w+", imported)
        bits = 0
        for word, exported in self._aliases.modules.items():
            if word in words or not words:  # with no word, it is a folder such as `..`
                bits |= exported
        return bits

    def _bits_of_value(self, scope: Scope) -> int:
        """Tell what a scope carries by its result, or by the type that it stands for."""
        bits = self._carried.get(scope.value, 0)
        if scope.kind == "alias" and bits & _OBJECT:
            return ITSELF
        return _wrapped(bits)

    # Names

    def _add_aliases(self) -> None:
        """Add the name of each member that holds a marked row."""
        carried = self._carried
        for scope in self._program.scopes:
            for name, values in scope.members.items():
                for value in values:
                    if bits := carried.get(value, 0) & _WRAPPINGS:
                        self._add_alias(scope, name, bits)

    def _add_alias(self, scope: Scope, name: str, bits: int) -> None:
        aliases = self._aliases
        if name.startswith(op.EXPORT) and name.removeprefix(op.EXPORT) in _NAMELESS_EXPORTS:
            aliases.add_nameless_export(self._program.path, bits)
            return
        if name == self._rules.call_member and bits & ITSELF:
            aliases.is_nameless = True
        word = word_of(name)
        if not word:
            return
        self._words[self._fold(word)] = self._bits_of_name(word) | bits
        if self._is_seen_by_other_files(scope, name):
            aliases.words[word] = aliases.words.get(word, 0) | bits

    def _is_seen_by_other_files(self, scope: Scope, name: str) -> bool:
        if name.startswith(op.ARGUMENT) or name in self._rules.class_members:
            return False
        if scope.parent is None and self._rules.exports_explicitly:
            return name.startswith(op.EXPORT)
        return True


def _wrapped(bits: int) -> int:
    return (bits << 1) & _WRAPPINGS


def _unwrapped(bits: int) -> int:
    return (bits & _WRAPPINGS) >> 1


def _made_by(bits: int) -> int:
    return _OBJECT if bits & ITSELF else 0
