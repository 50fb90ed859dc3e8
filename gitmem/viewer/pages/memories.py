"""`/memories`: browse them by kind, tag, agent, state, scope and repository."""

from collections import Counter
from typing import NamedTuple

from gitmem.api import GitmemError
from gitmem.api.browse.memories import (
    COUNTED_FIELDS,
    EVERYTHING,
    STATE_FILTERS,
    MemoryCollection,
    MemoryFilter,
    PageMemory,
)
from gitmem.api.browse.project import Project
from gitmem.viewer.addresses import ALL_REPOSITORIES, Address, Links
from gitmem.viewer.context import Page, PageContext
from gitmem.viewer.pages.paging import make_pager, page_slice

_MEMORIES_A_PAGE = 25
_MAX_OPTIONS = 20
# By field and value. Any other value is its own label.
_LABELS = {
    ("state", "changed"): "code changed",
    ("state", "gone"): "code gone",
    ("state", EVERYTHING): "with superseded",
    ("kind", "qa"): "Q&A",
    ("scope", "user"): "user-wide",
}


class Option(NamedTuple):
    """One value of a filter, as a link."""

    label: str
    url: str
    is_chosen: bool
    number: int | None = None
    hint: str = ""


class _Row(NamedTuple):
    memory: PageMemory
    links: Links
    # Empty unless all repositories are listed.
    project_name: str


class _Listing:
    """Gathers the matching memories of one or more repositories, and the counts for each filter."""

    def __init__(self, chosen: MemoryFilter, counted_beside: MemoryFilter, wanted: slice) -> None:
        self._chosen = chosen
        self._counted_beside = counted_beside
        self._wanted = wanted
        self.rows: list[_Row] = []
        self.total = 0
        self.counts: dict[str, Counter[str]] = {field: Counter() for field in COUNTED_FIELDS}

    def add(self, collection: MemoryCollection, links: Links, project_name: str) -> None:
        matches = collection.list(self._chosen, self._wanted, self._counted_beside)
        for field, counts in matches.counts.items():
            self.counts[field].update(counts)
        self.total += matches.total
        self.rows += [_Row(memory, links, project_name) for memory in matches.memories]


def page(context: PageContext, address: Address, home: Project) -> Page:
    progress = context.reader.progress
    chosen = MemoryFilter(*(address.query.get(field, "") for field in MemoryFilter._fields))
    repo = address.query.get("repo", "")
    query = {**chosen._asdict(), "repo": repo}
    if context.edition.is_static:
        # It cannot hold a page for every combination, so its filters replace each other.
        others, kept, kept_repo = {}, MemoryFilter(), ""
    else:
        others, kept, kept_repo = home.others(progress), chosen, repo

    wanted = page_slice(address.page, _MEMORIES_A_PAGE)
    is_merged = repo == ALL_REPOSITORIES and bool(others)
    # A page of a merged list may come from the start of any repository's own.
    listing = _Listing(chosen, kept, slice(0, wanted.stop) if is_merged else wanted)
    own_name = context.reader.name if repo == ALL_REPOSITORIES else ""
    listing.add(MemoryCollection.of_reader(context.reader), context.links, own_name)
    if is_merged:
        for key, other in others.items():
            try:
                listing.add(MemoryCollection.of_other(other, progress), Links(key), other.name)
            except GitmemError as error:
                progress.say(f"{other.name} is left out: {error}")
    rows = sorted(listing.rows, key=lambda row: row.memory["created"] or "", reverse=True)

    facets = _facets(context, query, {**kept._asdict(), "repo": kept_repo}, listing.counts)
    if others:
        facets["Repository"] = _repository_options(query, {"": home, **others})
    values = {
        "rows": rows[wanted] if is_merged else rows,
        "total": listing.total,
        "is_filtered": any(chosen),
        "unfiltered": context.links.memories(repo=repo),
        "facets": facets,
        "pager": make_pager(
            address.page,
            _MEMORIES_A_PAGE,
            listing.total,
            lambda number: context.links.memories(**query, page=number),
        ),
    }
    return Page("memories", values)


def _facets(
    context: PageContext,
    chosen: dict[str, str],
    kept: dict[str, str],
    counts: dict[str, Counter[str]],
) -> dict[str, list[Option]]:
    """List each filter's options. Following one keeps the filters in `kept`."""

    def option(field: str, value: str, count: int | None = None) -> Option:
        is_chosen = chosen[field] == value
        # Following the chosen one turns it off.
        url = context.links.memories(**{**kept, field: "" if is_chosen else value})
        return Option(_LABELS.get((field, value), value), url, is_chosen, count)

    def options(field: str) -> list[Option]:
        commonest = dict(counts[field].most_common(_MAX_OPTIONS))
        if value := chosen[field]:
            commonest.setdefault(value, counts[field][value])
        return [option(field, value, count) for value, count in commonest.items()]

    facets = {"Kind": options("kind")}
    if counts["kind"] or chosen["state"]:
        facets["State"] = [option("state", state) for state in STATE_FILTERS]
    facets["Tag"] = options("tag")
    facets["Agent"] = options("agent")
    if context.edition.is_private:
        facets["Scope"] = options("scope")
    return facets


def _repository_options(chosen: dict[str, str], projects: dict[str, Project]) -> list[Option]:
    def option(key: str, label: str, hint: str = "") -> Option:
        url = Links().memories(**{**chosen, "repo": key})
        return Option(label, url, is_chosen=chosen["repo"] == key, hint=hint)

    options = [option(key, project.name, project.root) for key, project in projects.items()]
    return [*options, option(ALL_REPOSITORIES, "all repositories")]
