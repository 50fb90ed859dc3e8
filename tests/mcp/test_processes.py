import json
import os
import signal
import subprocess
import sys

import pytest

from gitmem.api import Gitmem
from tests.mcp.support import GITMEM, first_id, serving
from tests.support import cache_of, function, processes_in, running, wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "test", "version": "1"},
}


def send(server, method, parameters=None, **number):
    message = {"jsonrpc": "2.0", "method": method, "params": parameters or {}, **number}
    print(json.dumps(message), file=server.stdin, flush=True)


def start(project, command):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    server = subprocess.Popen(command, cwd=project.path, text=True, **pipes)
    send(server, "initialize", HELLO, id=1)
    assert json.loads(server.stdout.readline())["result"]["serverInfo"]["name"] == "gitmem"
    send(server, "notifications/initialized")
    return server


@pytest.fixture
def stall(tmp_path, stub_git):
    """While this file exists, the indexer is stuck reading commits, as in a large repository."""
    flag = tmp_path / "stall"
    flag.touch()
    stub_git(f'case "$*" in *-l1000*) while [ -e "{flag}" ]; do sleep 0.2; done;; esac')
    yield flag
    flag.unlink(missing_ok=True)


def test_a_first_call_is_answered_in_part_and_its_work_is_kept(project, stall):
    project.commit("Add a decoy", {".env": "weigh_items=1", "other.py": function("unrelated", "1")})
    note = Gitmem(project.path).remember("We weigh nothing twice.")["id"]
    with serving(project) as server:
        found = server.now("search", query="weighing")
        assert found.startswith("PARTIAL: ") and "1 commit that looked likeliest" in found
        assert all(each in found for each in ("scale.py:1-6", "Weigh the items", note))
        assert ".env" not in found
        wait_until(lambda: running(project, "-l1000"))
        record = first_id(server.now("search", query="weigh_items", kinds=["code"]))
        assert "total = 0" in server.now("show", ids=[record])
        wait_until(lambda: len(running(project, "gitmem.mcp.worker")) == 1)
        stall.unlink()
        wait_until(lambda: not running(project, "gitmem.mcp.worker"))
        status = Gitmem(project.path).status()
        assert status["state"] == status["graph"]["state"] == "current"
        assert first_id(server.ask("search", query="weigh_items", kinds=["code"])) == record


def test_a_worker_stays_for_the_next_call_and_sees_what_has_changed(project):
    Gitmem(project.path).index()
    with serving(project) as server:

        def stays():
            assert "scale.py" in server.ask("search", query="weigh_items")
            return running(project, "gitmem.mcp.worker")

        # A call that was slow, as on a busy machine, ends its worker.
        (worker,) = wait_until(lambda: (first := stays()) == stays() and first)
        project.write({"later.py": function("tare_pan", "1")})
        assert "later.py" in server.ask("search", query="tare_pan")
        for each in {worker} & set(running(project, "gitmem.mcp.worker")):
            os.kill(each, signal.SIGKILL)
        wait_until(lambda: not os.path.exists(f"/proc/{worker}"))
        assert "later.py" in server.ask("search", query="tare_pan")
    wait_until(lambda: not processes_in(project.path))


def test_no_call_waits_for_another_indexer(project):
    Gitmem(project.path).index()
    uses = "from scale import charge\ncharge([])\n"
    project.commit("Use it widely", {f"use{n}.py": uses for n in range(70)})
    cache = cache_of(project)
    with serving(project) as server, cache.lock("index"), cache.taking_over("graph"):
        found = server.now("search", query="checkout")
        assert found.startswith("PARTIAL") and "last index" in found and "shop.py" in found
        assert "weigh_items" in server.ask("callers", target="charge", mode="callees")
        # These need the whole graph.
        callers = server.now("callers", target="weigh_items", mode="impact")
        assert callers.startswith("PARTIAL: ") and "charge  scale.py:10" in callers
        callers = server.now("callers", target="charge", mode="impact")
        assert "name alone" in callers and "in 71 files)" in callers
        assert "Remembered as" in server.now("remember", text="Nothing waits.")


def test_a_slow_why_gives_the_latest_commits_and_goes_on(project, tmp_path, stub_git):
    flag = tmp_path / "stall"
    flag.touch()
    stub_git(f'case "$*" in *--parents*) while [ -e "{flag}" ]; do sleep 0.2; done;; esac')
    with serving(project) as server:
        first = server.now("why", target="weigh_items")
        assert first.startswith("PARTIAL: the history") and "Weigh the items" in first
        flag.unlink()
        assert "Light ones were overcharged" in server.ask("why", target="weigh_items")


@pytest.mark.parametrize("ending", ["input closes", "server is killed", "client is killed"])
def test_nothing_outlives_the_client(project, stall, ending):
    # This client's end of the pipe stays open, here, after it has died.
    client = ["sh", "-c", '"$@"; true', "sh"] * (ending == "client is killed")
    with start(project, [*client, *GITMEM, "mcp"]) as process:
        send(process, "tools/call", {"name": "search", "arguments": {"query": "weigh"}}, id=2)
        wait_until(lambda: running(project, "-l1000"))
        process.stdin.close() if ending == "input closes" else process.kill()
        wait_until(lambda: not processes_in(project.path))
    assert process.returncode == (0 if ending == "input closes" else -signal.SIGKILL)
    stall.unlink()
    assert Gitmem(project.path).index()["parsed"] == 0


def test_a_worker_that_dies_costs_one_call(project, stall):
    with start(project, [*GITMEM, "mcp"]) as server:
        send(server, "tools/call", {"name": "search", "arguments": {"query": "weigh"}}, id=3)
        (stuck, *_) = wait_until(lambda: running(project, "-l1000"))
        os.kill(os.getpgid(stuck), signal.SIGKILL)
        answer = server.stdout.readline()
        assert "worker ended with code -9" in answer or "PARTIAL" in answer
        wait_until(lambda: not running(project, "-l1000"))
        stall.unlink()
        send(server, "tools/call", {"name": "show", "arguments": {"ids": "HEAD"}}, id=4)
        assert "Weigh the items" in server.stdout.readline()


def test_children_get_no_input_and_stdout_is_all_protocol(project, stub_git):
    stub_git(
        'case "$*" in *--stdin*|*--batch*|*"-f -"*) ;; *) cat >/dev/null;; esac; echo noise >&2'
    )
    with start(project, [*GITMEM, "mcp"]) as server:
        for number in (2, 3):
            send(
                server, "tools/call", {"name": "why", "arguments": {"target": "charge"}}, id=number
            )
        replies = [json.loads(server.stdout.readline()) for _ in range(2)]
        server.stdin.close()
        assert server.stdout.read() == ""
    assert sorted(reply["id"] for reply in replies) == [2, 3]
    assert all("Weigh the items" in reply["result"]["content"][0]["text"] for reply in replies)


def test_the_handshake_loads_none_of_gitmems_features(project):
    command = [sys.executable, "-v", *GITMEM[1:], "mcp"]
    hello = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": HELLO})
    log = subprocess.run(command, input=f"{hello}\n", capture_output=True, text=True).stderr
    assert "import 'mcp.server.stdio'" in log
    for module in ("gitmem.api", "gitmem.git"):
        assert f"import '{module}'" not in log
