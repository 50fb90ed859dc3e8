"""Bring the folder to what the pages should be, or with `check` only tell how it differs."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from gitmem.errors import GitmemError
from gitmem.language_model import LanguageModel, ModelFailed, chosen_model, how_to_choose
from gitmem.progress import Progress
from gitmem.runner import Runner
from gitmem.views.wiki import index_page, module_page, prose
from gitmem.views.wiki.folder import Folder
from gitmem.views.wiki.layout import DECISIONS, INDEX
from gitmem.views.wiki.marker import Claim, tag, with_marker
from gitmem.views.wiki.markup import section
from gitmem.views.wiki.report import (
    PageReport,
    PageState,
    Problem,
    ProblemKind,
    WikiOptions,
    WikiReport,
)
from gitmem.views.wiki.site import Site
from gitmem.views.wiki.source import Source
from gitmem.workspace import Workspace

# A model that fails so often in a row is down, and each further try could take minutes.
_MAX_FAILURES = 3


def update_wiki(runner: Runner, options: WikiOptions) -> WikiReport:
    """Validate the options of `Gitmem.wiki`, then write or check the pages."""
    if unknown := options.keys() - WikiOptions.__annotations__.keys():
        raise TypeError(f"wiki() got an unexpected keyword argument {min(unknown)!r}")
    if options.get("check") and (options.get("prose") or options.get("force")):
        raise GitmemError("--check changes nothing; leave out --prose and --force")
    if output := options.get("output"):
        options = {**options, "output": os.fspath(output)}
    # Every clone must give the same pages, so a private memory may not even supersede another.
    published = Runner(runner.repository.as_published(), runner.progress)
    return published.run(lambda workspace: _Update(workspace, runner.progress, options).run())


class _Page(NamedTuple):
    """A page as it should be, but for its overview."""

    key: str
    title: str
    files: list[str]
    claim: Claim
    heading: str
    sections: list[str]


class _Update:
    """One run of `gitmem wiki`."""

    def __init__(self, workspace: Workspace, progress: Progress, options: WikiOptions) -> None:
        if broken := workspace.settings.lost_patterns_in:
            raise GitmemError(
                f"no wiki is made until the redaction patterns in {broken} are mended"
            )
        self._progress = progress
        self._check = options.get("check", False)
        self._force = options.get("force", False)
        self._model = _require_model(workspace) if options.get("prose") else None
        self._model_failures = 0
        self._source = Source(workspace)
        self._folder = Folder(workspace, options.get("output"), self._source.wiki_pages)
        self._site = Site(workspace, self._source, self._folder, progress)
        self._problems: list[Problem] = []

    def run(self) -> WikiReport:
        names = self._site.page_names
        if self._source.lacks_history:
            self._progress.say(
                "this clone lacks part of its history, so pages keep the turning points they have"
            )
        pages = list(self._render_pages())
        reports = []
        for page in self._progress.track("pages", pages, len(pages)):
            path = self._folder.shown_path(names[page.key])
            state = self._update_page(page)
            reports.append(PageReport(path=path, title=page.title, files=page.files, state=state))

        wanted = {names[page.key] for page in pages}
        for name in self._folder.pages:
            if name not in wanted:
                reports.append(self._remove_page(name))

        self._report_foreign_files(pages)
        if self._check:
            self._report_broken_links()
        self._report_undocumented_modules()
        return WikiReport(
            folder=self._folder.shown,
            index=self._folder.shown_path(names[INDEX]),
            checked=self._check,
            ok=not any(problem["fails"] for problem in self._problems),
            pages=reports,
            problems=self._problems,
        )

    def _render_pages(self) -> Iterator[_Page]:
        """Yield every page. The index is last, so that a run cut short leaves it no dead links."""
        site = self._site
        for module in site.modules:
            yield _Page(
                key=module.key,
                title=module.title,
                files=sorted(module.files),
                claim=module.claim,
                heading=module_page.heading(site, module),
                sections=self._finish(module.key, module_page.sections(site, module)),
            )
        if site.decisions:
            heading = index_page.decisions_heading(site)
            sections = self._finish(DECISIONS, index_page.decisions_sections(site))
            yield _Page(DECISIONS, "Decisions", [], Claim(tag(DECISIONS)), heading, sections)
        heading = index_page.index_heading(site)
        sections = self._finish(INDEX, index_page.index_sections(site))
        yield _Page(INDEX, "Index", [], Claim(tag(INDEX)), heading, sections)

    def _finish(self, key: str, texts: dict[str, str]) -> list[str]:
        """Put each text under its title, and leave out the empty ones.

        What comes from history stays as the page has it, if this clone cannot work it out anew.
        """
        sections = {title: section(title, text) for title, text in texts.items()}
        old = self._folder.pages.get(self._site.page_names[key])
        if self._source.lacks_history and old and old.claim.key == tag(key):
            old_sections = _sections_by_title(old.body)
            for title in sections.keys() & {module_page.REVERTS, module_page.TURNING_POINTS}:
                sections[title] = old_sections.get(title, "")
        return [text for text in sections.values() if text]

    def _update_page(self, page: _Page) -> PageState:
        """Write one page, or with `check` report how it differs."""
        name = self._site.page_names[page.key]
        old = self._folder.pages.get(name)
        old_body = ""
        if old and not old.is_edited:
            old_body = old.body
        elif old and not self._set_aside(name, "edited by hand"):
            return "left"

        parts = [page.heading, self._overview(name, page, old_body), *page.sections]
        body = "".join(f"{part}\n\n" for part in parts if part)
        content = with_marker(name, body, page.claim)
        if not old:
            if self._check:
                self._report("missing", name, "not written yet")
            else:
                self._folder.write(name, content)
            return "created"

        if body == old_body and page.claim == old.claim:
            return "unchanged"
        if self._check:
            self._report("stale", name, f"out of date in: {_describe_difference(old.body, body)}")
        else:
            self._folder.write(name, content + old.notes)
        return "updated"

    def _set_aside(self, name: str, why: str) -> bool:
        """Keep a copy of a page that holds someone's words. Returns False without `force`."""
        if not self._force:
            detail = f"{why}, so left alone; --force keeps a copy and goes ahead"
            self._report("edited", name, detail)
            return False
        copy = self._folder.keep_copy(name)
        self._report("edited", name, f"{why}; that version is now {copy}", fails=False)
        return True

    def _remove_page(self, name: str) -> PageReport:
        old = self._folder.pages[name]
        state: PageState = "removed"
        why = "no longer needed, but it holds someone's words"
        if (old.is_edited or old.notes.strip()) and not self._set_aside(name, why):
            state = "left"
        elif self._check:
            self._report("obsolete", name, "no longer needed")
        else:
            self._folder.remove(name)
        title = old.body.partition("\n")[0].removeprefix("# ")
        path = self._folder.shown_path(name)
        return PageReport(path=path, title=title, files=[], state=state)

    def _overview(self, name: str, page: _Page, old_body: str) -> str:
        """Return the page's overview if it still holds, or else a new one, or else nothing."""
        evidence = prose.evidence_of(page.heading, page.sections)
        if kept := prose.overview_to_keep(old_body, evidence):
            return kept
        if page.key == DECISIONS:
            return ""
        if self._model is None:
            if prose.has_overview(old_body) and not self._check:
                detail = "its overview no longer held and was dropped; --prose writes another"
                self._report("prose", name, detail, fails=False)
            return ""
        if self._model_failures >= _MAX_FAILURES:
            self._report("prose", name, "no overview: the model was not asked again")
            return ""
        try:
            overview = prose.new_overview(self._model, evidence)
        except ModelFailed as error:
            self._model_failures += 1
            self._report("prose", name, f"no overview: {error}")
            return ""
        self._model_failures = 0
        return overview

    def _report_foreign_files(self, pages: list[_Page]) -> None:
        for page in pages:
            if users_file := self._site.in_the_way.get(page.key):
                name = self._site.page_names[page.key]
                detail = f"not gitmem's, so left alone; the page is {name}"
                self._report("foreign", users_file, detail, fails=False)

    def _report_broken_links(self) -> None:
        for name, target in self._folder.broken_links(self._source.snapshot.files):
            self._report("broken-link", name, f"nothing is at {target}")

    def _report_undocumented_modules(self) -> None:
        site = self._site
        for module in site.modules:
            if site.purposes[module.key] is None:
                lack = "doc comment" if module.lead else "README or package doc"
                detail = f"{module.key.lstrip('/') or 'the top folder'} has no {lack}"
                self._report("undocumented", site.page_names[module.key], detail, fails=False)

    def _report(self, kind: ProblemKind, name: str, detail: str, *, fails: bool = True) -> None:
        path = self._folder.shown_path(name)
        self._problems.append(Problem(kind=kind, path=path, detail=detail, fails=fails))


def _require_model(workspace: Workspace) -> LanguageModel:
    if model := chosen_model(workspace.settings):
        return model
    raise GitmemError(f"--prose needs a language model; {how_to_choose()}")


def _describe_difference(old_body: str, new_body: str) -> str:
    old = _sections_by_title(old_body)
    new = _sections_by_title(new_body)
    titles = [title for title in new | old if old.get(title) != new.get(title)]
    return ", ".join(titles) or "its heading"


def _sections_by_title(body: str) -> dict[str, str]:
    sections = {}
    for text in re.split(r"(?m)^(?=## )", body)[1:]:
        title = text.removeprefix("## ").partition("\n")[0]
        sections[title] = text.strip()
    return sections
