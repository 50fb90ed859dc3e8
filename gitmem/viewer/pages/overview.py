"""`/`: the index's health, hubs, most-changed code and stale memories."""

from gitmem.api.browse.activity import Activity
from gitmem.api.browse.memories import MemoryCollection, MemoryFilter, with_excerpts
from gitmem.viewer.context import Page, PageContext

_LISTED = 8
_MEMORIES = 4


def page(context: PageContext) -> Page:
    api = context.api
    # This comes first: `status` reports on the index without bringing it up to date.
    activity = Activity(context.reader)
    hubs = None
    if graph := context.reader.hubs(_LISTED):
        nodes = {node["id"]: node for node in graph["nodes"]}
        hubs = [(nodes[hub["id"]], hub) for hub in graph["hubs"]]
    checked = api.memory.check()
    stale = checked["stale"][::-1]
    recent = MemoryCollection.of_reader(context.reader).list(MemoryFilter(), slice(0, _MEMORIES))
    values = {
        "status": api.status(),
        "hubs": hubs,
        "changed": activity.most_changed(_LISTED),
        "counted": activity.recent_count,
        "commits": activity.latest_commits(_LISTED),
        "activity": activity.periods(),
        "stale": with_excerpts(api, stale[:_MEMORIES]),
        "stale_count": len(stale),
        "malformed": len(checked["malformed"]),
        "recent": recent,
    }
    return Page("overview", values)
