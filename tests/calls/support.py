import contextlib

from callgraph.lazy.links import LazyLinks
from callgraph.links import Links
from gitmem.store.call_graph import open_graph
from tests.support import cache_of


def graph_contents(repo):
    """Read without bringing it up to date."""
    with open_graph(cache_of(repo)) as store:
        return contents(store)


def contents(store):
    """Every row of a stored graph, in terms that do not depend on the order of its making."""
    paths = dict(store.rows("SELECT id, path FROM files"))
    tables = {"files": sorted(store.rows("SELECT path, version, language FROM files"), key=repr)}
    for table, column in (("units", 1), ("calls", 0), ("relations", 0), ("provides", 1)):
        rows = store.rows(f"SELECT * FROM {table}")
        named = [(*row[:column], paths[row[column]], *row[column + 1 :]) for row in rows]
        tables[table] = sorted(named, key=repr)
    return tables


# All that is asked about one unit.
QUESTIONS = {
    "callers": lambda links, node: links.callers(node),
    "sure callers": lambda links, node: links.callers(node, by_name=False),
    "callees": lambda links, node: links.callees(node, with_inner=True),
    "bases": lambda links, node: links.bases(node),
    "replacements": lambda links, node: links.replacements(node),
    "library bases": lambda links, node: [links.library_bases(node), links.has_unknown_base(node)],
}


def answer(links, question, path, unit):
    """Ask about a unit. The files' numbers are left out: they follow the order of reading."""
    (node,) = [node for node in links.in_file(path) if node.id == unit]
    return _comparable(QUESTIONS[question](links, node))


def _comparable(value):
    if hasattr(value, "qualified"):
        return value._replace(file=0)
    if isinstance(value, (list, tuple)):
        return [_comparable(part) for part in value]
    return value


def assert_lazy_equals_whole(sources, nodes=None):
    """Put each question to a lazy graph that has been asked nothing else."""
    whole = Links(sources.store)
    for node in nodes or whole.everything():
        for question in QUESTIONS:
            with contextlib.closing(LazyLinks(sources)) as lazy:
                found = answer(lazy, question, node.path, node.id)
            assert found == answer(whole, question, node.path, node.id), (question, node)
