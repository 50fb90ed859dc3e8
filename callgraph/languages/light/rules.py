"""Look a qualified name up in the other files of a light language."""

from __future__ import annotations

import posixpath
from functools import partial
from typing import TYPE_CHECKING

from callgraph.languages import LANGUAGES
from callgraph.languages.light.labels import label_of_module, label_of_symbol
from callgraph.program import Expression, Program
from callgraph.resolve.project import Project
from callgraph.resolve.rules import Rules, declared_in
from callgraph.resolve.values import UNSURE, Values, outside

if TYPE_CHECKING:
    from callgraph.resolve.evaluator import Evaluator

# One match by name stands for more files than this.
_MAX_FILES = 8


class LightRules(Rules):
    """Resolves what `extract` could not find in its own file."""

    implicit_receiver = True

    def module(self, ev: Evaluator, program: Program, name: str) -> Values:
        """Find what `MODULE NAME` means. Without a module, it may be any symbol of that name."""
        language = LANGUAGES[self.language]
        module, _, own_name = name.partition(" ")
        label = label_of_symbol(language, f"{module}.{own_name}" if module else own_name)
        paths = ev.project.providers(label)
        if language.reach == "folder":
            by_folder = ev.project.remember(("folders", label), partial(_group, ev.project, label))
            paths = by_folder.get(posixpath.dirname(program.path), [])
            return tuple(declared_in(ev, paths, label)) or outside(own_name)
        if len(paths) > _MAX_FILES:
            return UNSURE
        found = tuple(declared_in(ev, paths, label))
        if not module:
            return found + UNSURE
        if found:
            return found
        # A module of ours may have the name from a macro, or pass on another's.
        if ev.project.providers(label_of_module(language, module)):
            return UNSURE
        return outside(own_name)

    def via(self, caller: Program, callee: Program, name: Expression) -> str:
        if LANGUAGES[self.language].caseless_names:
            return "name"
        return "import"


def _group(project: Project, label: str) -> dict[str, list[str]]:
    """Group the files that provide a label by their folders."""
    by_folder: dict[str, list[str]] = {}
    for path in project.providers(label):
        by_folder.setdefault(posixpath.dirname(path), []).append(path)
    return by_folder


rules = LightRules
