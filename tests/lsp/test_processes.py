import json
import os
import signal
import subprocess
import sys

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcRequestCancelled

from tests.lsp.support import NET, SERVER, SETTLED, WHY_37, editing
from tests.support import processes_in, running, wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

WORKER = "gitmem.lsp.worker"


@pytest.fixture
def stall(tmp_path, stub_git):
    """A git that starts while this file exists never answers `rev-list`, and adds to the file."""
    flag = tmp_path / "stall"
    flag.touch()
    stub_git(f'case "$*" in *rev-list*) [ -e {flag} ] && echo >>{flag} && exec sleep 600;; esac')
    return flag


def test_stuck_work_holds_up_nothing_and_can_be_cancelled(project, stall):
    with editing(project) as editor:
        buffer = editor.open(project.path / "net.py")
        stuck = buffer.start_hover(5, request_id="stuck")
        # Typing, diagnostics and actions go on, while the hover and the gists wait for git.
        buffer.type(SETTLED)
        assert buffer.diagnostics() == []
        assert "gitmem.view" in buffer.actions((5, 0), (5, 0))
        wait_until(lambda: len(running(project, WORKER)) == 3 and len(stall.read_text()) >= 2)
        assert not stuck.done()
        editor.notify(types.CANCEL_REQUEST, types.CancelParams("stuck"))
        with pytest.raises(JsonRpcRequestCancelled):
            stuck.result(timeout=60)

        stall.unlink()
        assert WHY_37 in buffer.hover(5)
        assert editor.messages == []
    wait_until(lambda: not processes_in(project.path))


def test_a_warm_hover_starts_no_process(project, tmp_path, stub_git):
    calls = tmp_path / "calls"
    stub_git(f"echo >>{calls}")
    with editing(project) as editor:
        buffer = editor.open(project.path / "net.py")
        story = buffer.story(5)
        buffer.wait_for_gists(), buffer.diagnostics()
        calls.unlink()
        assert [buffer.hover(5) for _ in range(3)] == [story] * 3
        assert not calls.exists()


def test_a_failure_is_told_once_and_is_not_kept_as_an_answer(project, tmp_path, stub_git):
    broken = tmp_path / "broken"
    broken.touch()
    stub_git(f'case "$*" in *status*) [ -e {broken} ] && echo "fatal: no" >&2 && exit 128;; esac')
    with editing(project) as editor:
        buffer = editor.open(project.path / "net.py")
        assert [buffer.hover(5), buffer.hover(5)] == ["", ""]
        (message,) = editor.messages
        assert "git status" in message
        broken.unlink()
        assert WHY_37 in buffer.hover(5)

        buffer.wait_for_gists(), buffer.diagnostics()
        for worker in running(project, WORKER):
            os.kill(worker, signal.SIGKILL)
        wait_until(lambda: not running(project, WORKER))
        buffer.type(NET)
        assert WHY_37 in buffer.diagnostics()[0].message


def frame(method, params, **number):
    body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **number})
    return f"Content-Length: {len(body)}\r\n\r\n{body}".encode()


@pytest.mark.parametrize("ending", ["input", "exit", "parent", "named client", "server"])
def test_nothing_outlives_the_client(project, stall, ending):
    """But for the first, the input stays open, as when another process has inherited it."""
    command = SERVER
    if ending == "parent":
        command = ["sh", "-c", '"$@"; :', "sh", *SERVER]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
    with (
        subprocess.Popen(["sleep", "600"]) as client,
        subprocess.Popen([*command, "--stdio"], cwd=project.path, **pipes) as started,
    ):
        try:
            uri = (project.path / "net.py").as_uri()
            item = {"uri": uri, "languageId": "python", "version": 1, "text": SETTLED}
            hello = {"capabilities": {}, "processId": client.pid}
            started.stdin.write(frame("initialize", hello, id=1))
            started.stdin.write(b"Content-Length: 5\r\n\r\n{oops")
            started.stdin.write(frame("textDocument/didOpen", {"textDocument": item}))
            started.stdin.flush()
            wait_until(stall.read_text)

            if ending == "input":
                started.stdin.close()
            elif ending == "exit":
                started.stdin.write(frame("exit", None))
                started.stdin.flush()
                assert started.wait(60) == 1  # the protocol's code for one with no shutdown
            elif ending == "named client":
                client.kill()
                client.wait()
            else:
                started.kill()
            wait_until(lambda: not processes_in(project.path))
        finally:
            client.kill()
            started.kill()
