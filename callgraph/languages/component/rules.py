"""The components that a Vue template may use without importing them."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from callgraph import program as op
from callgraph.languages.ecmascript.rules import EcmascriptRules
from callgraph.program import Expression, Program
from callgraph.resolve.project import Project, closest
from callgraph.resolve.rules import top_level
from callgraph.resolve.values import UNSURE, Lazy

if TYPE_CHECKING:
    from callgraph.resolve.evaluator import Evaluator


class ComponentRules(EcmascriptRules):
    """Resolves the names of a component or a page."""

    def __init__(self, language: str) -> None:
        super().__init__(language)
        self.fields_are_outside = False  # its scripts may have no types

    def free_name(self, ev: Evaluator, program: Program, name: str) -> list[Lazy]:
        may_be_tag = program.language == "vue" and name[:1].isupper()
        if may_be_tag and (paths := closest(_files_named_after(ev.project, name), program.path)):
            # It is registered for the whole application, or by a build step. Neither is read.
            return [*top_level(ev, paths, op.EXPORT + "default"), UNSURE]
        return super().free_name(ev, program, name)

    def via(self, caller: Program, callee: Program, name: Expression) -> str:
        is_imported = name[0] != op.NAME or name[1] in caller.scopes[0].members
        return "import" if is_imported else "file name"


def _files_named_after(project: Project, name: str) -> list[str]:
    """Find `BaseButton.vue`, `base-button.vue`, `base/Button.vue` or `BaseButton/index.vue`."""
    words = re.findall(r"[A-Z][^A-Z]*", name)
    paths = []
    for first in range(len(words)):
        for stem in dict.fromkeys(["".join(words[first:]), "-".join(words[first:]).lower()]):
            for path in [*project.named(f"{stem}.vue"), *project.named(f"{stem}/index.vue")]:
                letters = re.sub(r"(?:/index)?\.vue$|[-/]", "", path).lower()
                if letters.endswith(name.lower()):
                    paths.append(path)
    return paths


rules = ComponentRules
