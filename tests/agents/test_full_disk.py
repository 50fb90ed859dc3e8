"""A full disk loses a turn only with a word to the user, and no job."""

import errno
import json

import pytest

from gitmem import jobs
from gitmem.agents import hook
from gitmem.git.repository import Repository
from gitmem.store.cache import Cache


def failing_with(number):
    def fail(*_):
        raise OSError(number, "it cannot be written")

    return fail


@pytest.mark.parametrize(("number", "is_told"), [(errno.ENOSPC, True), (errno.EACCES, False)])
def test_the_user_is_told_when_a_turn_finds_no_room(repo, monkeypatch, number, is_told):
    monkeypatch.setattr(hook, "_handle", failing_with(number))
    payload = {"hook_event_name": "Stop", "session_id": "one", "cwd": str(repo.path)}
    reply = json.loads(hook.respond("claude", json.dumps(payload).encode()) or "{}")
    assert ("the disk is full" in reply.get("systemMessage", "")) == is_told


def test_a_server_that_cannot_take_a_job_leaves_it_for_the_next(repo, monkeypatch):
    cache = Cache(Repository(str(repo.path)))
    jobs.Queue(cache, jobs.AGENTS).add("tidy", str(repo.path))
    done = []
    with monkeypatch.context() as patch:
        patch.setattr(jobs, "write_atomically", failing_with(errno.ENOSPC))
        jobs.serve(cache, jobs.AGENTS, done.append)
    assert done == []
    jobs.serve(cache, jobs.AGENTS, done.append)
    assert [job.kind for job in done] == ["tidy"]
