"""PHP's classes and functions are found by their full names, as an autoloader finds them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from callgraph.program import Program
from callgraph.resolve.rules import Rules, declared_in
from callgraph.resolve.values import Values, outside

if TYPE_CHECKING:
    from callgraph.resolve.evaluator import Evaluator


class PhpRules(Rules):
    """Resolves PHP's names."""

    constructors = ("__construct",)
    call_member = "__invoke"
    called_by_syntax = {"__construct": r"\bnew\s+class\b"}  # noqa: RUF012
    opaque = frozenset({"Closure", "stdClass", "MockObject"})

    def module(self, ev: Evaluator, program: Program, name: str) -> Values:
        """Find a full name. A function has two: in its namespace, and the global fallback."""
        for full_name in name.split():
            paths = ev.project.providers(full_name)
            if program.path in paths:
                paths = [program.path]
            if definitions := declared_in(ev, paths, full_name):
                return tuple(definitions)
        return outside(name.rpartition("\\")[2])


rules = PhpRules
