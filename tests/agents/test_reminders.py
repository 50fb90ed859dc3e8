"""The user hears once that a commit's reason is still private."""

import json
import os
import re
import time

import pytest

from gitmem.agents.hook import respond
from gitmem.api.command_line import sync_after_git_event
from tests.agents.support import Chat, saved
from tests.memory.support import REWEIGHED, gitmem, on, remember
from tests.support import cache_of, clone, processes_in, wait_until

REASON = "I set the rounding to three digits, because two lost a cent on long invoices."


def change(project, answer=REASON, prompt="totals look off"):
    chat = Chat(project)
    chat.ask(prompt)
    chat.edit("scale.py", "len(items), 2", "len(items), 3")
    chat.answer(answer)


def commit(project, message="Round better"):
    oid = project.commit(message)
    sync_after_git_event(gitmem(project))
    return oid


def reply_to(project, host="claude", event="UserPromptSubmit", **fields):
    payload = Chat(project, host).payload(event, prompt="ok", **fields)
    return json.loads(respond(host, json.dumps(payload).encode()) or "{}")


def told(project, **options):
    return reply_to(project, **options).get("systemMessage")


@pytest.mark.parametrize(
    ("host", "event"),
    [("claude", "UserPromptSubmit"), ("codex", "SessionStart"), ("gemini", "BeforeAgent")],
)
def test_the_user_is_told_once_and_the_model_never(project, host, event):
    change(project)
    assert told(project) is None
    oid = commit(project)
    reply = reply_to(project, host, event)
    assert reply.pop("systemMessage") == (
        f"gitmem: the reason for commit {oid[:8]} is still private: “{REASON}”\n"
        f"gitmem: to share with your team, run: gitmem share {saved(project)[0].id}"
    )
    assert "gitmem share" not in json.dumps(reply)
    project.git("commit", "--amend", "--quiet", "--message", "Round to three digits")
    sync_after_git_event(gitmem(project))
    assert told(project) is None


def test_after_a_real_commit_the_next_command_gives_one_that_shares_it(project, cli, tmp_path):
    gitmem(project).init()
    change(project)
    oid = project.commit("Round better")
    wait_until(lambda: os.path.exists(cache_of(project).reminders))
    wait_until(lambda: not processes_in(project.path))
    assert cli(project, "why", "weigh_items", "--json").stderr == ""
    command = re.search(r"run: gitmem (.*)", cli(project, "why", "weigh_items").stderr)[1]
    assert cli(project, "why", "weigh_items").stderr == ""
    assert f"the reason for {oid[:8]}; `gitmem {command}`" in cli(project, "status").stdout
    assert cli(project, *command.split()).returncode == 0
    assert gitmem(project).status()["unshared"] == []
    project.commit("Share the reason")
    wait_until(lambda: not processes_in(project.path))
    (memory,) = on(clone(project, tmp_path / "teammate"), "weigh_items").values()
    assert (memory["title"], memory["produced"]) == (REASON, oid)


def test_a_turn_that_commits_by_itself_needs_no_git_hook(project):
    chat = Chat(project)
    chat.ask("totals look off, fix and commit")
    chat.edit("scale.py", "len(items), 2", "len(items), 3")
    date = f"{int(time.time()) + 5} +0000"
    project.git("commit", "--all", "--message", "Round better", env={"GIT_COMMITTER_DATE": date})
    chat.answer(REASON)
    assert project.head()[:8] in told(project)


def test_advice_is_shared_with_the_turn_that_took_it(project):
    chat = Chat(project)
    chat.talk(
        "totals look off", "I recommend three digits in `weigh_items`, because two lose a cent."
    )
    chat.ask("ok do it")
    chat.edit("scale.py", "len(items), 2", "len(items), 3")
    chat.answer("Done.")
    commit(project)
    assert told(project).endswith(f"gitmem share {' '.join(turn.id for turn in saved(project))}")


def test_it_waits_for_a_reply_that_the_user_sees_in_the_same_worktree(project, tmp_path):
    change(project)
    commit(project)
    project.git("worktree", "add", "--quiet", tmp_path / "other")
    assert told(project, cwd=str(tmp_path / "other")) is None
    assert told(project, host="codex", agent_id="helper") is None
    assert told(project, host="cursor", event="sessionStart") is None
    assert told(project, event="Stop") is None
    assert told(project)


def without_a_reason(project):
    change(project, "Changed the rounding to three digits.")
    commit(project)


def with_the_reason_in_the_message(project):
    change(project)
    commit(project, f"Round better\n\n{REASON}")


def on_other_code(project):
    change(project)
    project.write({"notes.txt": "x\n"})
    project.git("add", "notes.txt")
    project.git("commit", "--quiet", "--message", "Take notes")
    sync_after_git_event(gitmem(project))


def marked_private(project):
    project.write({"scale.py": REWEIGHED})
    remember(project, REASON, about="weigh_items", scope="private")
    commit(project)


def shared_meanwhile(project):
    change(project)
    commit(project)
    gitmem(project).share(everything=True)


def forgotten_meanwhile(project):
    change(project)
    commit(project)
    gitmem(project).memory.forget(saved(project)[0].id, purge=True)


def turned_off(project):
    change(project)
    (project.path / ".git/gitmem/config.toml").write_text("memory.remind = false\n")
    commit(project)


def pulled(project):
    Chat(project).talk(
        "round more?", "I'd keep `weigh_items` as it is, because cents have two digits."
    )
    teammate = clone(project, project.path.parent / "teammate")
    teammate.commit("Round better", {"scale.py": REWEIGHED})
    project.git("pull", "--quiet", teammate.path)
    sync_after_git_event(gitmem(project))


@pytest.mark.parametrize(
    "work",
    [
        without_a_reason,
        with_the_reason_in_the_message,
        on_other_code,
        marked_private,
        shared_meanwhile,
        forgotten_meanwhile,
        turned_off,
        pulled,
    ],
)
def test_nothing_is_said_of_a_commit_that_hides_no_reason(project, work):
    work(project)
    assert told(project) is None
    assert gitmem(project).status()["unshared"] == []
