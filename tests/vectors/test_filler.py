"""The real background process. A loopback service that can hang holds it at a known point."""

import json
import os
import shutil
import signal
import sys

import pytest

from gitmem.api import Gitmem
from gitmem.api.command_line import sync_after_git_event
from gitmem.jobs import UNATTENDED
from gitmem.vectors.texts import text_of, urgency
from tests.support import processes_in, wait_until
from tests.vectors.support import (
    Listener,
    ask,
    check,
    embed,
    functions,
    nearest,
    records,
    state,
)

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="finds processes in /proc")


def fillers(repo):
    return [pid for pid, line in processes_in(repo.path).items() if "vectors.filler" in line]


def settled(repo):
    wait_until(lambda: not fillers(repo))
    return state(repo)


@pytest.fixture
def held(project, service):
    """The process id of a filler that has stored one batch, and hangs on the next."""
    project.commit("Add steps", {"examples/steps.py": functions(150), "a.py": functions(60, "a")})
    service.choose(project)
    service.free = 3  # two requests measure the model's scale
    service.gate.clear()
    Gitmem(project.path).index()
    wait_until(lambda: len(service.requests) == 4)
    (pid,) = fillers(project)
    return pid


def test_the_first_download_is_announced_and_done_in_the_background(project, cli, tmp_path):
    variables = {"GITMEM_EMBEDDER": "local", "HF_HUB_CACHE": str(tmp_path / "hub")}
    first = cli(project, "index", "--json", env=variables)
    assert json.loads(first.stdout)["embedded"] == 0
    for fact in ("Xenova/all-MiniLM-L6-v2", "24 MB", str(tmp_path / "hub"), '"none"'):
        assert fact in first.stderr
    wait_until(lambda: not fillers(project), 300)
    second = cli(project, "status", "--json", env=variables)
    assert json.loads(second.stdout)["vectors"]["state"] == "complete"


def test_a_git_hook_starts_no_download_that_nobody_heard_of(project, started, monkeypatch, caplog):
    monkeypatch.setenv("GITMEM_EMBEDDER", "local")
    monkeypatch.setenv("HF_HUB_CACHE", str(project.path.parent / "hub"))
    monkeypatch.setattr("gitmem.jobs.lower_priority", lambda lane: None)
    sync_after_git_event(Gitmem(project.path))
    assert state(project)["coverage"] == {} and records(project)
    assert not started and not UNATTENDED.get()
    for _ in range(2):
        Gitmem(project.path).index()
    assert started and caplog.text.count("downloading") == 1


def test_with_no_network_keywords_work_and_it_is_said_once(project, cli, monkeypatch, tmp_path):
    monkeypatch.setenv("GITMEM_EMBEDDER", "local")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    listener = Listener()
    Gitmem(project.path, progress=listener).index()
    assert settled(project)["state"] == "failed"
    for _ in range(2):
        assert ask(project, "card", listener)[0] is None
        assert not fillers(project)
    assert len(listener.heard) == 2 and "keywords" in listener.heard[1]
    assert "cannot download" in check(project)["detail"]
    failed = cli(project, "index", "--embed")
    assert failed.returncode == 1 and "cannot download" in failed.stderr


def test_one_quiet_filler_resumes_after_a_kill(project, service, held):
    assert os.getpriority(os.PRIO_PROCESS, held) == 19 and os.getsid(held) == held
    assert {os.readlink(f"/proc/{held}/fd/{number}") for number in range(3)} == {os.devnull}
    Gitmem(project.path).index()
    assert fillers(project) == [held] and state(project)["state"] == "filling"
    by_text = {text_of(record): urgency(record) for record in records(project)}
    first = set(service.requests[2]["input"])
    assert max(by_text[t] for t in first) <= min(by_text[t] for t in by_text.keys() - first if t)

    os.kill(held, signal.SIGKILL)
    wait_until(lambda: not fillers(project))
    service.gate.set()
    Gitmem(project.path).remember("Refunds take a week")
    assert 0.2 < ask(project, "card")[0].coverage("code") < 0.8
    assert settled(project)["state"] == "complete"
    assert len(service.accepted) == len(set(service.accepted))
    assert nearest(project, "refunds", "note") == ["Refunds take a week"]


def test_waiting_takes_over_from_the_filler(project, service, held):
    service.free = 999
    texts = {text_of(record) for record in records(project)} - {None}
    assert embed(project) == len(texts) - len(service.requests[2]["input"])
    assert settled(project)["state"] == "complete"


def test_uninstall_stops_the_filler(project, held):
    Gitmem(project.path).uninstall()
    wait_until(lambda: not fillers(project))
    assert os.listdir(project.path / ".git/gitmem") == ["config.toml"]


def test_deleting_the_cache_stops_the_filler(project, service, held):
    shutil.rmtree(project.path / ".git/gitmem")
    service.gate.set()
    wait_until(lambda: not fillers(project))
    assert not (project.path / ".git/gitmem").exists()
