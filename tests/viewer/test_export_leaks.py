"""By default a static copy holds no code or docs that the exported commit does not hold."""

import json
import re

import pytest

from gitmem.api import Gitmem
from gitmem.cli import main
from gitmem.viewer.pages import code
from tests.support import function
from tests.viewer.support import text
from tests.viewer.test_export import contents, dead_links

# Every word that must stay out starts with one of these. No redaction rule knows any of them.
GONE, DRAFT, HIDDEN = "zqgone", "zqdraft", "zqhidden"


def connect(argument, name="connect"):
    body = f"    pool = open_pool(host, {argument})\n    pool.warm(host)\n    return pool\n"
    return f"def {name}(host):\n{body}\n\n{function('open_pool')}"


@pytest.fixture
def history(repo):
    repo.commit(
        "Start",
        {
            "db.py": connect("'zqgoneedited'", "zqgonename") + function("spare", "zqgonebody()"),
            "old.py": function("zqgonefile"),
            "settings.ini": "[db]\nuser = zqgonesetting\nport = 5432\n",
            "CHANGELOG.md": "# Changes\n\n- The pool is warmed by zqgonedoc when it opens (#7)\n",
            "tests/test_db.py": "def test_zqgonetest():\n    zqgonename(1)\n",
            "vault.py": "from db import *\n\n\ndef zqhiddencaller():\n    open_pool(1)\n",
        },
    )
    Gitmem(repo.path).remember("Keep the spare small.", about=["spare"], kind="decision")
    repo.commit("Rename", {"db.py": connect("'zqgoneedited'") + function("spare", "zqgonebody()")})
    repo.commit(
        "Read it from the environment (#7)",
        {
            "db.py": connect("env()"),
            "old.py": None,
            "settings.ini": "[db]\nport = 5432\n",
            "CHANGELOG.md": "# Changes\n\n- The pool is warmed by a thread when it opens (#7)\n",
            "tests/test_db.py": "def test_connect():\n    connect(1)\n",
        },
    )
    repo.commit("Try a shortcut", {"db.py": connect("zqgoneattempt")})
    repo.git("revert", "--no-edit", "HEAD")
    # More changes, so that some are shown by an excerpt instead of a diff.
    for number in range(7):
        repo.commit(f"Tune the pool, step {number}", {"db.py": connect(f"zqgonestep{number}")})
    repo.commit("Settle the pool", {"db.py": connect("env()")})
    return repo


def export(repo, capsys, *options):
    folder = repo.path.parent / "site"
    assert main(["-C", str(repo.path), "view", "--export", str(folder), *options]) == 0
    files = contents(folder)
    everything = " ".join(f"{file.name} {html} {text(html)}" for file, html in files.items())
    assert dead_links(folder) == []
    return everything, capsys.readouterr().out


def words(prefix, everything):
    return set(re.findall(rf"{prefix}[a-z]+", everything))


def test_removed_code_is_left_out_unless_it_is_asked_for(history, capsys):
    everything, said = export(history, capsys, "--removed-code")
    kinds = ("edited", "name", "body", "file", "setting", "doc", "test", "attempt", "step")
    assert words(GONE, everything) >= {GONE + kind for kind in kinds}
    assert "It holds removed code" in said

    # Into the same folder: the earlier pages go.
    everything, said = export(history, capsys)
    assert words(GONE, everything) == set()
    assert "no removed code; --removed-code adds them" in said
    for kept in ("Tried and reverted", "Tune the pool, step 3", "renamed from an earlier symbol"):
        assert kept in everything
    assert "pool = open_pool(host, env())" in everything


def test_uncommitted_work_is_left_out_unless_it_is_asked_for(history, capsys):
    gitmem = Gitmem(history.path)
    history.write({"staged.py": "from db import *\n\n\ndef zqdraftstaged():\n    connect(1)\n"})
    history.git("add", "staged.py")
    history.write(
        {
            "db.py": connect("zqdraftedit") + function("zqdraftcaller", "connect(2)"),
            "CHANGELOG.md": "# Changes\n\n- `connect` now uses zqdraftdoc to open the pool (#7)\n",
            "zqdraftfolder/notes.md": "# zqdraftheading\n\nSee `open_pool`.\n",
            "settings.ini": None,
            # Uncommitted, these two still hide what they name.
            ".gitmemignore": "vault.py\nzqdraftrule\n",
            ".gitmem/config.toml": "[privacy]\nredact_patterns = ['Settle']\n",
        }
    )
    gitmem.index()

    everything, said = export(history, capsys)

    assert words(DRAFT, everything) | words(HIDDEN, everything) | words(GONE, everything) == set()
    assert "port = 5432" in everything and "Settle" not in everything
    assert "None is stale" not in everything and "Keep the spare small." in everything
    assert "as they are in the last commit" in said
    # The index is the work tree's again at the next question.
    assert gitmem.search("zqdraftcaller")["results"][0]["symbol"] == "zqdraftcaller"

    everything, said = export(history, capsys, "--uncommitted", "--json")
    assert {"zqdraftedit", "zqdraftstaged", "zqdraftheading"} <= words(DRAFT, everything)
    assert words(GONE, everything) == set() and "db.py" in json.loads(said)["uncommitted"]


def test_a_commit_that_is_made_meanwhile_is_left_out(repo, capsys, monkeypatch):
    repo.commit("Add", {"a.py": function("total")})
    later = [{"a.py": function("total") + function("zqdraftcaller", "return total(1)")}]

    def interrupted(*arguments):
        if later:
            repo.commit("Try zqdraftmessage", later.pop())
        return symbol_page(*arguments)

    symbol_page = code.symbol_page
    monkeypatch.setattr(code, "symbol_page", interrupted)
    assert words(DRAFT, export(repo, capsys)[0]) == set() and not later


def test_a_shared_memory_that_git_ignores_is_private(repo, capsys):
    repo.commit("Add", {"lib/a.py": function("total")})
    gitmem = Gitmem(repo.path)
    gitmem.remember("Totals are rounded.", about=["total"])
    details = {"about": ["total"], "tags": ["zqhiddentag"], "agent": "zqhiddenagent"}
    path = gitmem.remember("The zqhiddennote stays here.", **details)["path"]
    repo.write({".git/info/exclude": f"{path}\n"})

    everything, _ = export(repo, capsys)
    assert words(HIDDEN, everything) == set() and "Totals are rounded." in everything
    assert "zqhiddennote" in export(repo, capsys, "--private")[0]


@pytest.mark.parametrize("scope", ["private", "user", "ignored"])
def test_an_unpublished_successor_has_no_say(repo, capsys, scope):
    repo.commit("Add", {"lib/a.py": function("total")})
    gitmem = Gitmem(repo.path)
    shared = gitmem.remember("Totals are rounded.", about=["total"])["id"]
    kept_in = "shared" if scope == "ignored" else scope
    newer = gitmem.remember("The zqhiddennote differs.", supersedes=[shared], scope=kept_in)
    repo.write({".git/info/exclude": "*zqhiddennote*\n"})

    everything, _ = export(repo, capsys)
    assert words(HIDDEN, everything) == set() and newer["id"] not in everything
    site = repo.path.parent / "site"
    for name in ("index", "memories", "pages/why-lib-a-py-total-*", "pages/why-lib-????????"):
        (page,) = site.glob(f"{name}.html")
        assert "Totals are rounded." in page.read_text("utf-8"), name
    assert "Superseded." not in everything
    assert [each["id"] for each in gitmem.memory.list()["memories"]] == [newer["id"]]

    gitmem.memory.forget(shared, purge=True)
    cached = [file for file in (repo.path / ".git/gitmem").rglob("*") if file.is_file()]
    assert [file for file in cached if b"Totals are rounded" in file.read_bytes()] == []


def test_mentions_in_files_that_are_left_out_are_only_counted(repo, capsys):
    use = "open_till()\n"
    files = {".gitmemignore": "*.job\n", "zqhiddenname.job": use, "shown.tpl": use}
    repo.commit("Add", {"till.py": function("open_till"), **files})
    everything, _ = export(repo, capsys)
    assert "shown.tpl:1" in everything and "And 1 more" in everything
    assert "zqhiddenname.job:1" not in everything
