"""The shortcuts that a large repository takes give what the long way gives."""

import pytest

from callgraph.syntax import Syntax
from gitmem.api import Gitmem
from gitmem.git.repository import Repository
from gitmem.git.snapshot import Snapshot
from gitmem.index import narrowing
from gitmem.workspace import Workspace
from tests.calls.support import graph_contents
from tests.support import clone, function, index_contents

FILES = {
    "app/scale.py": function("weigh"),
    "app/shop.py": "from app.scale import weigh\n\ndef sell():\n    weigh()\n",
    "app/made/.gitattributes": "*.py linguist-generated\n",
    "notes": "a file, for now\n",
    "README.md": "# Shop\n\nIt sells.\n",
}


@pytest.fixture
def indexed(repo):
    repo.commit("Add the shop", FILES)
    Gitmem(repo.path).index()
    return repo


def assert_equals_fresh(repo, tmp_path):
    fresh = clone(repo, tmp_path / "fresh")
    Gitmem(fresh.path).index()
    assert index_contents(repo) == index_contents(fresh)
    assert graph_contents(repo) == graph_contents(fresh)


def test_an_update_does_not_list_the_tree(indexed, tmp_path, monkeypatch):
    monkeypatch.setattr("gitmem.index.sync._MAX_CHURN", 1e9)
    indexed.write({"notes": None})
    changes = {
        "notes/today.md": "# Today\n",
        "app/made/stub.py": function("stub"),
        "app/scale.py": function("weigh") + function("tare"),
    }
    indexed.commit("Turn a file into a folder", changes)
    log = tmp_path / "commands"
    monkeypatch.setenv("GIT_TRACE", str(log))
    assert Gitmem(indexed.path).index()["parsed"] == 2
    assert " ls-tree " in log.read_text() and "--full-tree -r" not in log.read_text()
    assert index_contents(indexed)[1]["app/made/stub.py"].skipped == "generated"
    assert_equals_fresh(indexed, tmp_path)


def test_a_change_of_attributes_reaches_files_that_did_not_change(indexed, monkeypatch):
    monkeypatch.setattr("gitmem.index.sync._MAX_CHURN", 1e9)
    indexed.commit("Mark it", {".gitattributes": "app/shop.py linguist-generated\n"})
    assert Gitmem(indexed.path).callers("weigh")["callers"] == []
    Gitmem(indexed.path).index()
    assert index_contents(indexed)[1]["app/shop.py"].skipped == "generated"


def test_the_index_narrows_a_search_and_loses_no_file(indexed):
    indexed.commit("Add a generated user", {"app/made/stub.py": "weigh()\n"})
    indexed.commit("Add a dump", {"dump.sql": "select 1;\n" * 150_000 + "weigh\n"})
    indexed.commit("Add a login", {"db.txt": "postgres://bob:Xy9-weigh-77Qz@db/shop\n"})
    Gitmem(indexed.path).index()
    indexed.commit("Add one that the index lacks", {"late.py": "weigh()\n"})
    indexed.write({"edited.py": "weigh()\n"})
    with Workspace(Repository(str(indexed.path))) as workspace:
        plain = Snapshot(workspace.repository, workspace.repository.head(), live=True)
        narrowed = workspace.present()
        narrowing.narrow_searches(workspace, narrowed)
        assert "README.md" not in narrowed.may_hold(["weigh"])
        assert len(narrowed.grep(["weigh"])) == 7
        assert "README.md" not in narrowed.may_hold(["def weigh"])
        for words in (["weigh"], ["sells", "sell"], ["absent"], ["weigh()"], ["def weigh"], ["_"]):
            assert narrowed.grep(words) == plain.grep(words)


def test_an_outline_that_searches_no_expression_finds_the_same_symbols():
    source = b"""
try:
    LIMIT = 1
except ImportError:
    with lock:
        def fallback(): pass

def plain(a: int = 0):
    "Its doc."
    local = [lambda: 1]
    # At the end of one, and above the next.
def outer():
    for each in ():
        match each:
            case 1:
                @decorated
                class Inner:
                    field: int
    type Alias = int

def only_an_alias():
    type Short[T] = list[T]
"""
    whole, outlined = (Syntax("python", source, shaped=shaped) for shaped in (True, False))
    assert not whole.tree.root_node.has_error and len(whole.symbols) == 9
    assert outlined.symbols == whole.symbols
    assert len(outlined.marks["annotation"]) < len(whole.marks["annotation"])
