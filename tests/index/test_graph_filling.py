"""A large call graph fills in behind, and only a question about all of it waits."""

import os

import pytest

from callgraph.counts import count_callers
from gitmem.api import Gitmem
from gitmem.index import graph, resolver
from gitmem.index.programs import FEW_FILES
from gitmem.progress import Progress
from gitmem.store.facts import Facts
from tests.calls.support import graph_contents
from tests.support import cache_of, clone, processes_in, wait_until
from tests.viewer.support import request, serving

FILES = {
    "pay.py": "def charge(): ...\ndef refund(): ...\n",
    "bills.py": "from pay import charge as bill\n",
    "shop.py": "from bills import bill\ndef sell(): bill()\n",
    **{f"many/m{n}.py": f"import pay\ndef undo{n}(): pay.refund()\n" for n in range(FEW_FILES)},
}


@pytest.fixture
def large(repo):
    repo.commit("Add the shop", FILES)
    return repo


@pytest.fixture
def no_filler(monkeypatch):
    monkeypatch.setattr("gitmem.jobs.start_server", lambda *_: None)


def graph_state(repo):
    return Gitmem(repo.path).status()["graph"]["state"]


def program_count(repo):
    facts = Facts(cache_of(repo).facts)
    (count,) = facts.column("SELECT count(*) FROM programs")
    facts.close()
    return count


def fresh_contents(repo, tmp_path):
    fresh = clone(repo, tmp_path / "fresh")
    Gitmem(fresh.path).index(full=True)
    return graph_contents(fresh)


def test_a_question_reads_what_it_needs_and_the_answer_stays_the_same(large, no_filler):
    gitmem = Gitmem(large.path)
    gitmem.index()
    assert program_count(large) == 0

    def ask():
        return gitmem.callers("charge"), gitmem.callees("sell"), gitmem.graph.around("charge")

    early = ask()
    assert [call["symbol"] for call in early[0]["callers"]] == ["sell"]
    assert [call["symbol"] for call in gitmem.why("charge")["called_by"]] == ["sell"]
    assert program_count(large) == 3
    assert gitmem.graph.hubs()["hubs"][0]["callers"] == FEW_FILES
    assert graph_state(large) == "current"
    assert ask() == early


def test_the_filler_finishes_what_index_leaves(large, tmp_path):
    Gitmem(large.path).index()
    wait_until(lambda: not processes_in(large.path))
    assert graph_state(large) == "current"
    assert graph_contents(large) == fresh_contents(large, tmp_path)


def test_the_overview_comes_at_once_and_gets_its_hubs_from_the_filler(large):
    with serving(large) as server:
        assert "The call graph is being built" in request(server, "/").text
        wait_until(lambda: not processes_in(large.path))
        assert "refund pay.py" in request(server, "/").text


def test_uninstalling_stops_the_filler(large):
    gitmem = Gitmem(large.path)
    gitmem.index()
    cache = cache_of(large)
    wait_until(lambda: cache.is_locked("graph"))
    gitmem.uninstall()
    wait_until(lambda: not processes_in(large.path))
    assert not os.path.exists(cache.home)


def test_no_reader_waits_for_whoever_builds_the_graph(large, cli):
    with cache_of(large).taking_over("graph"):
        assert cli(large, "index").returncode == 0
        large.commit("Sell more", {"more.py": "import pay\ndef sell_more(): pay.charge()\n"})
        for question in (["search", "sell more"], ["callers", "charge"], ["why", "charge"]):
            assert "sell_more" in cli(large, *question).stdout


def test_an_interrupted_filling_is_not_read_and_is_taken_up_again(large, tmp_path, no_filler):
    resolved = []

    class Interrupting(Progress):
        def track(self, label, items, total=None):
            for item in items:
                if label == "calls":
                    resolved.append(item)
                    if len(resolved) == graph._BATCH_FILES + 10:
                        raise KeyboardInterrupt
                yield item

    with pytest.raises(KeyboardInterrupt):
        Gitmem(large.path, progress=Interrupting()).graph.hubs()
    assert graph_state(large) == "behind"
    assert count_callers(cache_of(large).graph, [("pay.py", "refund")]) == [0]
    with cache_of(large).lock("graph"):
        assert len(Gitmem(large.path).callers("refund")["callers"]) == FEW_FILES

    large.commit("Drop an alias", {"bills.py": "from pay import refund as bill\n"})
    before = len(resolved)
    Gitmem(large.path, progress=Interrupting()).graph.hubs()
    assert len(resolved) - before == len(FILES) - graph._BATCH_FILES + 1
    assert graph_contents(large) == fresh_contents(large, tmp_path)


@pytest.mark.parametrize("is_killed", [False, True])
def test_helpers_resolve_the_calls_or_leave_them(large, tmp_path, monkeypatch, is_killed):
    reply = resolver._Helper.reply
    by_helpers = []

    def watched_reply(helper):
        if is_killed:
            helper._process.kill()
        resolutions = reply(helper)
        by_helpers.extend(resolutions)
        return resolutions

    with monkeypatch.context() as patch:
        patch.setattr(resolver, "_FILES_FOR_A_HELPER", 1)
        patch.setattr(resolver._Helper, "reply", watched_reply)
        patch.setattr(os, "cpu_count", lambda: 2)
        Gitmem(large.path).graph.hubs()
    assert (len(by_helpers) == len(FILES)) != is_killed
    assert graph_contents(large) == fresh_contents(large, tmp_path)


def test_programs_that_are_made_later_hold_no_secret(large, no_filler):
    token = "ghp_" + "x7Kq2mZp9Rt4" * 3
    test = "test('signs in with {}', () => {{ signIn() }})\n"
    large.commit("Test", {"a.test.js": test.format(token), "b.test.js": test.format("ACME-4711")})
    Gitmem(large.path).index()
    settings = '[privacy]\nredact_patterns = ["ACME-[0-9]+"]\n'
    large.commit("Hide ours", {".gitmem/config.toml": settings})
    Gitmem(large.path).graph.hubs()
    units = str(graph_contents(large)["units"])
    assert units.count("signs in with") == 4
    assert token not in units
    assert "ACME-4711" not in units
