"""gitmem's public Python API, and the one facade that every surface calls.

Each method returns what the command of the same name prints with `--json`. Feature modules are
imported where they are used, because start-up time is most of a cached answer's cost.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Unpack

from gitmem.errors import GitmemError, TargetError
from gitmem.git.repository import NO_COMMITS, Repository
from gitmem.progress import Progress
from gitmem.runner import Runner, as_sequence
from gitmem.workspace import Workspace

if TYPE_CHECKING:
    from gitmem.api.forge import ForgeCommands
    from gitmem.api.graph import Graph
    from gitmem.api.memory import Memories
    from gitmem.api.next import NextSteps
    from gitmem.api.packs import Packs
    from gitmem.asking.report import AskedReport
    from gitmem.graph.report import CalleesReport, CallersReport
    from gitmem.history.report import BlameReport
    from gitmem.index.report import IndexReport
    from gitmem.memory.reports import Saved, ShareReport
    from gitmem.memory.writing import Details, Draft
    from gitmem.review.report import DiffReport
    from gitmem.search.requests import Request
    from gitmem.search.results import SearchReport, Shown
    from gitmem.setup.context_cost import ContextReport
    from gitmem.setup.git_hooks import SetupReport
    from gitmem.setup.health import DoctorReport, StatusReport
    from gitmem.store.keywords import Keywords
    from gitmem.store.records import RecordKind
    from gitmem.views.wiki.report import WikiOptions, WikiReport

__all__ = ["Gitmem", "GitmemError", "Progress", "TargetError"]

SEARCH_KINDS: tuple[RecordKind, ...] = ("code", "doc", "commit", "discussion", "qa", "note")


class Gitmem:
    """The repository that holds `directory`. It keeps nothing open between calls."""

    def __init__(
        self, directory: str | os.PathLike[str] | None = None, *, progress: Progress | None = None
    ) -> None:
        if directory is not None:
            directory = os.fspath(directory)
        self._attach(Repository(directory), progress or Progress())

    @classmethod
    def _of(cls, repository: Repository, progress: Progress) -> Gitmem:
        """Make the facade of a repository that is already open."""
        gitmem = cls.__new__(cls)
        gitmem._attach(repository, progress)
        return gitmem

    def _attach(self, repository: Repository, progress: Progress) -> None:
        self._repository = repository
        self._progress = progress
        self._runner = Runner(repository, progress)
        self._run = self._runner.run
        # A query also works where the clone's own cache is read-only.
        self._queries = Runner(repository, progress, for_queries=True)

    def init(
        self,
        *,
        share: bool = False,
        agents: Sequence[str] = (),
        user: bool = False,
        note: bool = False,
        dry_run: bool = False,
    ) -> SetupReport:
        """Install the git hooks, connect these `agents` and build the index.

        With `user`, only connect them, for all repositories. With `note`, tell them of gitmem in
        their instruction files. With `share`, captured turns are shared.
        """
        from gitmem.setup.init import Choices, set_up

        choices = Choices(as_sequence(agents), note, dry_run)
        if user:
            return set_up(None, choices, share=share)
        report = self._run(lambda workspace: set_up(workspace, choices, share=share))
        report["index"] = None if dry_run else self.index()
        return report

    def uninstall(
        self,
        *,
        agents: Sequence[str] = (),
        user: bool = False,
        note: bool = False,
        dry_run: bool = False,
    ) -> SetupReport:
        """Undo `init` and delete the cache, or undo only what is named. Memories stay."""
        from gitmem.setup.init import Choices, take_down

        choices = Choices(as_sequence(agents), note, dry_run)
        if user:
            return take_down(None, choices)
        return self._run(lambda workspace: take_down(workspace, choices))

    def index(self, *, full: bool = False, embed: bool = False, yes: bool = False) -> IndexReport:
        """Bring the index up to date. With `full`, parse and read everything again.

        Vectors and a large call graph follow in the background, unless `embed` waits for them.
        `yes` agrees to the estimated cost of a large run with a hosted model.
        """
        from gitmem.index.refresh import refresh
        from gitmem.jobs import SYNC, clear_failure
        from gitmem.memory.indexing import index_memories
        from gitmem.scrubbing import scrub_if_needed
        from gitmem.store.repositories import enlist
        from gitmem.vectors.filling import after_index

        def run(workspace: Workspace) -> IndexReport:
            scrub_if_needed(workspace.repository, workspace.cache, wait=True)
            if full:
                workspace.facts.verify()
            work = refresh(workspace, self._progress, full=full, wait=full or embed)
            index_memories(workspace, self._progress, full=full)
            clear_failure(workspace.repository, SYNC)
            enlist(workspace.repository)
            work["embedded"] = after_index(workspace, self._progress, wait=embed, agreed=yes)
            return work

        return self._run(run)

    def search(
        self,
        query: str,
        *,
        kinds: Sequence[str] = (),
        paths: Sequence[str] = (),
        exclude: Sequence[str] = (),
        limit: int = 10,
        tags: Sequence[str] = (),
        agent: str | None = None,
        conversation: str | None = None,
        all_repos: bool = False,
        save: str | None = None,
        explain: bool = False,
    ) -> SearchReport:
        """Search code, docs, commits, discussions and memories.

        `paths` and `exclude` are as in .gitignore. `tags`, `agent` and `conversation` leave only
        memories. `save` is a scope to keep the answer in. With `explain`, each result says why it
        ranks where it does.
        """
        from gitmem.search.requests import Request, labels_of, search_everywhere

        wanted = [_require_kind(kind) for kind in as_sequence(kinds)] or SEARCH_KINDS
        if limit < 1:
            raise GitmemError("the limit must be at least 1")
        if save and all_repos:
            raise GitmemError("an answer from other repositories cannot be saved in this one")
        labels = labels_of(as_sequence(tags), agent, conversation)
        request = Request(
            query, wanted, as_sequence(paths), as_sequence(exclude), labels, limit, explain
        )
        if all_repos:
            return search_everywhere(self._repository, request, self._search_in, self._progress)
        report = self._search_for_callers(request) or self._search_in(self._repository, request)
        if save:
            from gitmem.search.saved_answers import draft_of_search

            draft = draft_of_search(query, report, self._repository.root, save)
            report["saved"] = self._save(draft)
        return report

    def show(self, *ids: str, neighbours: bool = False, have: Sequence[str] = ()) -> list[Shown]:
        """Return results, memories, commits or discussions in full, or else their `neighbours`.

        One whose `hash` is among those that you `have` comes back `unchanged`, with no text.
        """
        from gitmem.search.show import show

        def run(workspace: Workspace) -> list[Shown]:
            return show(
                workspace,
                ids,
                lambda: self._synced_index(workspace),
                self._progress,
                neighbours=neighbours,
                have=as_sequence(have),
            )

        return self._queries.run(run, needs_cache=False)

    def why(
        self,
        target: str,
        *,
        at: str | None = None,
        everything: bool = False,
        save: str | None = None,
        explain: bool = False,
        before_callers: Callable[[AskedReport], bool] | None = None,
    ) -> AskedReport:
        """Return a target's history, reasons and memories, as of the revision `at` if given.

        The target may also be a link, a stack trace, a commit, "#123" or a question in words.
        With `everything`, tests and changelog lines are looked up for all changes and not only
        for the leading ones. `save` is a scope to keep the answer in. With `explain`, the user's
        language model adds a cited summary. `before_callers` is given the answer as soon as it
        lacks only the callers. If it returns False, they are not looked up.
        """
        from gitmem.api.why import WhyParts, gather_why

        def run(workspace: Workspace) -> WhyParts:
            def keywords() -> Keywords:
                return self._synced_index(workspace)

            return gather_why(
                workspace, target, at, everything, self._progress, keywords, before_callers
            )

        report, is_present = self._queries.run(
            run, needs_cache=False, is_redacted=True, reads_edits=at is None
        )
        if save:
            from gitmem.memory.saved_answers import draft_of_why

            root = self._repository.root
            report["saved"] = self._save(draft_of_why(report, root, save, is_present=is_present))
        if explain:
            from gitmem.history.model_summary import add_explanation

            explained = self._queries.run(
                lambda workspace: add_explanation(workspace, report, self._progress)
            )
            report["explanation"] = explained["explanation"]
        return report

    def blame(self, path: str, *, lines: Sequence[str] = (), at: str | None = None) -> BlameReport:
        """Return each run of a file's lines, with the commit that explains it and its reason.

        `lines` are ranges such as "60,70", "60,+11" or ":name". Without any, it is the whole file.
        """
        from gitmem.history.answer_cache import cached_blame

        def run(workspace: Workspace) -> BlameReport:
            snapshot = workspace.at(at)
            if snapshot.is_unborn:
                raise GitmemError(NO_COMMITS)
            return cached_blame(workspace, snapshot, path, as_sequence(lines), self._progress)

        return self._queries.run(run, needs_cache=False, is_redacted=True)

    def why_diff(
        self, revisions: str | None = None, *, staged: bool = False, thorough: bool = False
    ) -> DiffReport:
        """Report what a reviewer should know of a change: by default, of the uncommitted one.

        `thorough` looks at more of a large change, which may take minutes.
        """
        from gitmem.review.api import review

        return review(self._queries, revisions, staged=staged, thorough=thorough)

    def callers(self, target: str) -> CallersReport:
        """List every call of a function, class or file, each `resolved` or `possible`."""
        from gitmem.api.graph import ask

        return ask(self._queries, lambda graph: graph.callers(target))

    def callees(self, target: str) -> CalleesReport:
        """List the calls that a target makes of the repository's own code."""
        from gitmem.api.graph import ask

        return ask(self._queries, lambda graph: graph.callees(target))

    @property
    def graph(self) -> Graph:
        """The `gitmem graph` commands: path, around, hubs and impact."""
        from gitmem.api.graph import Graph

        return Graph(self._queries)

    def remember(self, text: str, *, kind: str | None = None, **details: Unpack[Details]) -> Saved:
        """Save a note: a decision, lesson, preference, goal, reference, context or summary."""
        from gitmem.memory.writing import draft_note

        return self._save(draft_note(text, kind, details))

    def add_qa(
        self, question: str, answer: str, *, captured: bool = False, **details: Unpack[Details]
    ) -> Saved:
        """Save a question and its answer. A `captured` one is private unless `init --share`."""
        from gitmem.memory.writing import draft_log

        return self._save(draft_log(question, answer, details, captured=captured))

    def share(
        self,
        *ids: str,
        staged: bool = False,
        commit: str | None = None,
        everything: bool = False,
        dry_run: bool = False,
    ) -> ShareReport:
        """Move private memories into `.gitmem/`: these, those behind a change, or all."""
        from gitmem.api.memory import with_store
        from gitmem.memory.lifecycle.sharing import share

        return with_store(
            self._runner,
            lambda store: share(
                store, ids, staged=staged, commit=commit, everything=everything, dry_run=dry_run
            ),
            writing=not dry_run,
        )

    @property
    def memory(self) -> Memories:
        """The `gitmem memory` commands: list, check, forget, export and the rest."""
        from gitmem.api.memory import Memories

        return Memories(self._runner)

    @property
    def forge(self) -> ForgeCommands:
        """The `gitmem forge` commands: sync and clear."""
        from gitmem.api.forge import ForgeCommands

        return ForgeCommands(self._runner)

    @property
    def pack(self) -> Packs:
        """The `gitmem pack` commands: build, load, merge, push and pull."""
        from gitmem.api.packs import Packs

        return Packs(self._runner, self.index)

    @property
    def next(self) -> NextSteps:
        """The `gitmem next` commands: suggest, accept and dismiss."""
        from gitmem.api.next import NextSteps

        return NextSteps(self._runner)

    def wiki(self, **options: Unpack[WikiOptions]) -> WikiReport:
        """Write the wiki's pages, or `check` them."""
        from gitmem.views.wiki.update import update_wiki

        return update_wiki(self._queries, options)

    def context_cost(self) -> ContextReport:
        """Estimate the tokens that instruction files, skills and gitmem cost each agent."""
        from gitmem.setup.context_cost import context_cost

        return self._run(context_cost, needs_cache=False)

    def status(self) -> StatusReport:
        """Report what is indexed, and what was skipped and why, without updating the index."""
        from gitmem.setup.health import status

        return self._run(status)

    def doctor(self) -> DoctorReport:
        """Check the hooks, the agents, the cache, the parser and the last background sync."""
        from gitmem.setup.health import doctor

        return self._run(doctor)

    def _save(self, draft: Draft) -> Saved:
        from gitmem.api.memory import with_store
        from gitmem.memory.writing import save
        from gitmem.store.folders import clone_folder

        if draft.scope == "private":
            home = clone_folder(self._repository)
            folder = home if os.path.isdir(home) else self._repository.common_dir
            if not os.access(folder, os.W_OK):
                raise GitmemError(
                    f"nothing was saved: private memories live in {folder}, which is read-only "
                    "here; check its permissions, save it from outside the sandbox, or share it"
                )
        return with_store(self._runner, lambda store: save(store, draft), writing=True, warn=False)

    def _search_in(self, repository: Repository, request: Request) -> SearchReport:
        from gitmem.search.requests import search_here

        runner = self._queries
        if repository is not self._repository:
            runner = Runner(repository, self._progress, for_queries=True)
        return runner.run(
            lambda workspace: search_here(
                workspace, self._synced_index(workspace), request, self._progress
            ),
            needs_cache=False,
            reads_edits=True,
        )

    def _search_for_callers(self, request: Request) -> SearchReport | None:
        """Answer a query such as "who calls parse". Returns None for any other."""
        from gitmem.graph.who_calls import name_asked_about, with_callers

        name = name_asked_about(request.query)
        if not name:
            return None
        report = self._search_in(self._repository, request._replace(query=name))
        return with_callers(report, name, self.callers)

    def _synced_index(self, workspace: Workspace) -> Keywords:
        """Bring the index up to date. If the git hooks should have done so, say what is wrong."""
        from gitmem.index.sync import sync

        outcome = sync(workspace, self._progress)
        if outcome.head_moved:
            from gitmem.setup.health import first_warning

            if warning := first_warning(workspace):
                self._progress.say(warning)
        return outcome.keywords


def _require_kind(kind: str) -> RecordKind:
    if kind not in SEARCH_KINDS:
        raise GitmemError(f"unknown kind {kind!r}; choose from {', '.join(SEARCH_KINDS)}")
    return kind
