"""All that the pages tell, gathered once, and the links from a page to anything else."""

import posixpath
from functools import cached_property

from callgraph.links import Node
from gitmem.history.citations import kind_of
from gitmem.index.skips import skipped_by_path
from gitmem.progress import Progress
from gitmem.text import markdown_code, markdown_text
from gitmem.views.wiki import markup
from gitmem.views.wiki.churn import touches
from gitmem.views.wiki.code import Code
from gitmem.views.wiki.decisions import shared_decisions
from gitmem.views.wiki.diagrams import Diagrams
from gitmem.views.wiki.folder import Folder
from gitmem.views.wiki.grouping import Grouping
from gitmem.views.wiki.layout import Module, modules_of, name_pages
from gitmem.views.wiki.milestones import turning_points
from gitmem.views.wiki.purpose import Docs, Purpose
from gitmem.views.wiki.source import Source
from gitmem.views.wiki.structure import Structure
from gitmem.views.wiki.titles import Vocabulary, choose_titles
from gitmem.workspace import Workspace


class Site:
    """What is known of each module. The dictionaries are by module key unless they say so."""

    def __init__(
        self, workspace: Workspace, source: Source, folder: Folder, progress: Progress
    ) -> None:
        snapshot = source.snapshot
        self.source = source
        self._folder = folder
        self.redact = workspace.redacted
        self.code = Code(workspace, snapshot, progress)
        self.docs = Docs(snapshot, self.code, workspace.settings.redact_patterns)

        claims = {name: page.claim for name, page in folder.pages.items()}
        grouping = Grouping(self.code.sizes, self.code.uses_between_files)
        self.modules = self._with_titles(modules_of(grouping, claims.values()))
        self.by_key = {module.key: module for module in self.modules}
        self.page_names, self.in_the_way = name_pages(
            self.modules, claims, folder.names, self.redact
        )

        self.structure = Structure(self.code, self.modules)
        self.diagrams = Diagrams(self.code, self.structure)
        self.key_symbols: dict[str, list[Node]] = {}
        self.main_symbols: dict[str, Node | None] = {}
        self.purposes: dict[str, Purpose | None] = {}
        for module in self.modules:
            key_symbols = self.structure.key_symbols(module.files)
            self.key_symbols[module.key] = key_symbols
            self.main_symbols[module.key] = self.structure.main_symbol(module, key_symbols)
            self.purposes[module.key] = self._find_purpose(module)

        past = touches(workspace, snapshot, self.structure.module_of)
        self.milestones = self.redact(turning_points(workspace, snapshot, self.by_key, past))

        self.decisions = shared_decisions(workspace, snapshot, progress)
        # The keys of the modules that each decision is about, by the decision's path.
        self.modules_about: dict[str, set[str]] = {}
        for decision in self.decisions:
            keys = self.modules_about[decision.path] = set()
            for target in decision.all_targets:
                keys.update(self._modules_at(target))

    def _with_titles(self, modules: list[Module]) -> list[Module]:
        symbols = [symbol for file in self.code.outlines.values() for symbol in file.facts.symbols]
        docs = [self.docs.main_readme(), *(symbol.doc for symbol in symbols)]
        vocabulary = Vocabulary(docs, (symbol.name for symbol in symbols))
        # A pattern may know a name in either spelling, so it is redacted in both.
        titles = choose_titles(
            self.redact(modules),
            {self.redact(path): size for path, size in self.code.sizes.items()},
            vocabulary,
            self.source.snapshot.files,
            self.source.project_name,
        )
        titles = self.redact(titles)
        return [module._replace(title=title) for module, title in zip(modules, titles, strict=True)]

    def _find_purpose(self, module: Module) -> Purpose | None:
        if module.lead:
            return self.docs.of_file(module.lead)
        if purpose := self.docs.of_folder(module.folder):
            return purpose
        # Its only file may speak for a folder, and so may the file that has the folder's name.
        namesake = module.key + posixpath.basename(module.folder)
        for path in module.files:
            may_speak = len(module.files) == 1 or posixpath.splitext(path)[0] == namesake
            if may_speak and (purpose := self.docs.of_file(path)):
                return purpose
        return None

    def _modules_at(self, target: str) -> set[str]:
        """Return the keys of the modules that hold a `folder/`, a `path` or a `path:symbol`."""
        module_of = self.structure.module_of
        if target.endswith("/"):
            return {module.key for path, module in module_of.items() if path.startswith(target)}
        if target in module_of:
            return {module_of[target].key}
        path = target.partition(":")[0]
        if path in module_of:
            return {module_of[path].key}
        folder_key = f"{posixpath.dirname(path)}/"
        is_deleted = path not in self.source.snapshot.files
        if is_deleted and folder_key in self.by_key:
            return {folder_key}
        return set()

    @cached_property
    def design_documents(self) -> list[str]:
        """The paths of the repository's own design documents and decision records."""
        snapshot = self.source.snapshot
        paths = [path for path in sorted(snapshot.files) if kind_of(path) == "decision"]
        skipped = skipped_by_path(snapshot, paths)
        return [path for path in paths if path not in skipped]

    def page_link(self, module: Module) -> str:
        return markup.link(markdown_text(module.title), self.page_names[module.key])

    def file_link(self, path: str, label: str | None = None) -> str:
        """Link to a file. With a line number, the page would go stale with every edit above it."""
        label = label or markdown_code(self.redact(path))
        if self.redact(path) != path:
            return label
        if not self._folder.is_inside:
            return markup.link(label, self.source.forge.file_link(path))
        return markup.link(label, posixpath.relpath(f"/{path}", f"/{self._folder.shown}"))

    def symbol_link(self, node: Node) -> str:
        return self.file_link(node.path, markdown_code(node.qualified))
