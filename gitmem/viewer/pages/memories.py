"""`/memories`: browse them by kind, tag, agent, state, scope and repository."""

from collections import Counter
from typing import Any, NamedTuple

from gitmem.api import Gitmem, GitmemError
from gitmem.git.repository import Repository
from gitmem.memory.api import Filters
from gitmem.memory.model import PRIVATE, SHARED, STATES
from gitmem.memory.reports import MemoryReport
from gitmem.viewer.addresses import ALL_REPOSITORIES, Address, Links
from gitmem.viewer.pages.paging import pager, part
from gitmem.viewer.visit import Page, Visit, name_of, other_repositories

_MEMORIES_A_PAGE = 25
_MAX_OPTIONS = 20
_COUNTED = ("kind", "tag", "agent", "scope")
# Also the memories that are no longer recalled.
_EVERYTHING = "all"
_STATE_LABELS = {"stale": "stale", _EVERYTHING: "with superseded"}


class Option(NamedTuple):
    label: str
    url: str
    is_chosen: bool
    number: int | None = None
    hint: str = ""


class _Shelf(NamedTuple):
    api: Gitmem
    to: Links
    name: str
    scopes: list[str]


def page(visit: Visit, address: Address, home: Repository) -> Page:
    chosen = {key: address.query.get(key, "") for key in (*_COUNTED, "state", "repo")}
    others = {} if visit.edition.is_static else other_repositories(home)
    shelves = [_Shelf(visit.api, visit.to, visit.name, [*visit.edition.scopes])]
    if is_everywhere := chosen["repo"] == ALL_REPOSITORIES:
        # The user's own are seen from every repository, and are listed with the first.
        shelves += [
            _Shelf(Gitmem(other.root), Links(key), name_of(other), [SHARED, PRIVATE])
            for key, other in others.items()
        ]
    total, rows = 0, []
    counts: dict[str, Counter[str]] = {key: Counter() for key in _COUNTED}
    wanted = part(address.page, _MEMORIES_A_PAGE)
    for shelf in shelves:
        try:
            count, memories = _listed(shelf, chosen, slice(0, wanted.stop) if others else wanted)
            _count(shelf, counts, is_whole=visit.edition.is_private)
        except GitmemError as error:
            if shelf is shelves[0]:
                raise
            visit.progress.say(f"{shelf.name} is left out: {error}")
            continue
        total += count
        rows += [(memory, shelf.to, shelf.name * is_everywhere) for memory in memories]
    rows.sort(key=lambda row: row[0]["created"] or "", reverse=True)
    values = {
        "rows": rows[wanted] if others else rows,
        "total": total,
        "is_filtered": any(value for key, value in chosen.items() if key != "repo"),
        "unfiltered": visit.to.memories(repo=chosen["repo"]),
        "facets": _facets(visit, chosen, counts) | _repositories(chosen, home, others),
        "pager": pager(
            address.page, _MEMORIES_A_PAGE, total, lambda n: visit.to.memories(**chosen, page=n)
        ),
    }
    return Page("memories", values)


def _listed(shelf: _Shelf, chosen: dict[str, str], wanted: slice) -> tuple[int, list[MemoryReport]]:
    scopes = [scope for scope in shelf.scopes if chosen["scope"] in ("", scope)]
    if not scopes:
        return 0, []
    filters = Filters(scopes=scopes, agent=chosen["agent"] or None)
    filters["kinds"], filters["tags"] = ([*filter(None, [chosen[key]])] for key in ("kind", "tag"))
    everything = chosen["state"] == _EVERYTHING
    report = shelf.api.memory.list(
        state=None if everything else chosen["state"] or None,
        everything=everything,
        limit=wanted.stop - wanted.start,
        offset=wanted.start,
        **filters,
    )
    return report["total"], report["memories"]


def _count(shelf: _Shelf, counts: dict[str, Counter[str]], *, is_whole: bool) -> None:
    """`stats` counts every scope, and so would give away the tags of private memories."""
    if is_whole and len(shelf.scopes) > 2:
        stats: Any = shelf.api.memory.stats()
        for key in _COUNTED:
            counts[key].update(stats[f"{key}s"])
        return
    memory: Any
    for memory in shelf.api.memory.list(scopes=shelf.scopes)["memories"]:
        counts["tag"].update(memory["tags"])
        for key in ("kind", "agent", "scope"):
            counts[key].update([memory[key].lower()] if memory[key] else [])


def _facets(
    visit: Visit, chosen: dict[str, str], counts: dict[str, Counter[str]]
) -> dict[str, list[Option]]:
    # A static copy cannot hold a page for every combination.
    kept = {} if visit.edition.is_static else chosen

    def option(key: str, value: str, count: int | None = None) -> Option:
        is_chosen = chosen[key] == value
        url = visit.to.memories(**{**kept, key: "" if is_chosen else value})
        label = _STATE_LABELS.get(value, value) if key == "state" else value
        return Option(label, url, is_chosen, count)

    def options(key: str) -> list[Option]:
        common = dict(counts[key].most_common(_MAX_OPTIONS))
        if chosen[key]:
            common.setdefault(chosen[key], counts[key][chosen[key]])
        return [option(key, value, count) for value, count in common.items()]

    states = [STATES[0], "stale", *STATES[1:], _EVERYTHING] if counts["kind"] else []
    return {
        "Kind": options("kind"),
        "State": [option("state", state) for state in states],
        "Tag": options("tag"),
        "Agent": options("agent"),
        "Scope": options("scope") if visit.edition.is_private else [],
    }


def _repositories(
    chosen: dict[str, str], home: Repository, others: dict[str, Repository]
) -> dict[str, list[Option]]:
    if not others:
        return {}
    named = [(key, name_of(each), each.root) for key, each in {"": home, **others}.items()]
    options = [
        Option(name, Links().memories(**{**chosen, "repo": key}), chosen["repo"] == key, hint=root)
        for key, name, root in [*named, (ALL_REPOSITORIES, "all repositories", "")]
    ]
    return {"Repository": options}
