"""What reaches the model, with everything set up by the real `gitmem init --agent`."""

import json
import sys

import pytest

from tests.real_clients.clients import SYSTEM_PATH
from tests.real_clients.model import Call
from tests.real_clients.project import REASON
from tests.support import processes_in, wait_until

QUESTION = "Why does retry_charge sleep longer after each failed attempt?"
ANSWER = (
    "The acquirer's rate limiter forgives a client only after a quiet spell, so retry_charge in "
    "billing/retry.py doubles its pause each time. We decided to keep the doubling."
)
PHRASE = "forgives a client only after a quiet spell"
LESSON = "Raising the attempts once locked the whole shop out of payments"
WHY = Call("why", {"target": "retry_charge"}, server="gitmem")
ALLOW_TOOLS = {
    "claude": ["--allowedTools", "mcp__gitmem"],
    "codex": [],
    "gemini": ["--allowed-mcp-server-names", "gitmem", "--approval-mode", "yolo"],
}


@pytest.fixture
def connect(request, project, cli):
    def connect(name, *options):
        client = request.getfixturevalue(name)
        result = cli(project, "init", "--agent", name, *options)
        assert result.returncode == 0, result.stderr
        if name != "claude":
            client.trust(project.path)
        if name == "codex":
            client.approve_hooks(project.path)
        return client

    return connect


@pytest.fixture
def memories(project, cli):
    return lambda: json.loads(cli(project, "memory", "list", "--json").stdout)["memories"]


@pytest.mark.parametrize(
    ("first", "second"),
    [("claude", "codex"), ("codex", "claude"), ("gemini", "claude"), ("codex", "gemini")],
)
def test_a_turn_in_one_client_is_recalled_in_another(project, connect, memories, first, second):
    speaker, listener = connect(first), connect(second)
    (asked,) = speaker.ask(project.path, QUESTION, ANSWER)
    assert PHRASE not in asked.text
    (saved,) = wait_until(memories, 20)
    assert (saved["kind"], saved["scope"], saved["agent"]) == ("qa", "private", first)
    reworded = "What makes retry_charge sleep longer on each attempt?"
    (recalled,) = listener.ask(project.path, reworded, "As before.")
    assert PHRASE in recalled.text


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_an_order_recalls_a_decision_with_its_undoing(project, connect, memories, name):
    client = connect(name)
    choice = "We go with Parquet for the nightly export, because it is a tenth of the size."
    reason = "Reverted the nightly export from Parquet to CSV: finance can only open spreadsheets."
    client.ask(project.path, "the nightly export is huge, pick a better format", choice)
    wait_until(memories, 20)
    client.ask(project.path, "undo the Parquet export, people are complaining", reason)
    wait_until(lambda: len(memories()) == 2, 20)
    (asked,) = client.ask(project.path, "write the nightly export as Parquet", "I had better not.")
    assert asked.text.index(reason) < asked.text.index(choice)
    assert "; undone by " in asked.text


@pytest.mark.parametrize("scope", [(), ("--user",)], ids=["project", "user"])
@pytest.mark.parametrize("name", ["claude", "codex", "gemini"])
def test_why_is_offered_at_once_and_answers_in_prose(project, connect, name, scope):
    client = connect(name, *scope)
    first, second = client.ask(project.path, "Look it up.", WHY, "Done.", options=ALLOW_TOOLS[name])
    assert any(tool.endswith("why") for tool in first.tools)
    assert "gitmem-why" in first.text and "gitmem-remember" in first.text
    assert REASON not in first.text
    assert REASON in second.tool_results
    assert '"history"' not in second.tool_results


def test_codex_calls_why_from_the_scripts_that_its_own_models_write(project, connect):
    script = Call("exec", 'text(await tools.mcp__gitmem__why({target: "retry_charge"}))')
    model = ["--model", "gpt-6.3-astra"]
    _, second = connect("codex").ask(project.path, "Look it up.", script, "Done.", options=model)
    assert REASON in second.tool_results


def test_codex_waits_for_a_slow_server(project, connect, tmp_path):
    codex, slow = connect("codex"), tmp_path / "gitmem"
    slow.write_text(
        f'#!/bin/sh\n[ "$1" = mcp ] && sleep 3\nexec {sys.executable} -P -m gitmem "$@"'
    )
    slow.chmod(0o755)
    codex.environment["PATH"] = f"{tmp_path}:{SYSTEM_PATH}"
    assert "why" in codex.ask(project.path, "Hello.", "Hi.")[0].tools


def test_the_commands_answer_inside_codexs_sandbox(project, connect):
    commands = "mkdir .git/x; gitmem why retry_charge; gitmem search sleep; echo finished $?"
    shell = Call("exec_command", {"cmd": commands, "login": False, "yield_time_ms": 30_000})
    sandbox = ["--sandbox", "workspace-write"]
    _, second = connect("codex").ask(project.path, "Look it up.", shell, "Done.", options=sandbox)
    assert "Read-only file system" in second.tool_results
    assert REASON in second.tool_results and "finished 0" in second.tool_results


def test_codex_remembers_over_mcp_without_being_granted_anything(project, connect, memories):
    call = Call("remember", {"text": LESSON, "kind": "lesson"}, server="gitmem")
    connect("codex").ask(project.path, "Note that.", call, "Noted.")
    assert "lesson" in [memory["kind"] for memory in memories()]


def test_claude_is_not_allowed_a_tool_behind_the_users_back(project, connect):
    options = ["--permission-mode", "default"]
    _, second = connect("claude").ask(project.path, "Look it up.", WHY, "No.", options=options)
    assert "permission" in second.tool_results and REASON not in second.tool_results


def edit_attempts(client, project, old, new, answer="Ok.", prompt="Go on."):
    """Have a client change the number of attempts. Returns its requests; the last follows that."""
    path = project.path / "billing/retry.py"
    old, new = (f"def retry_charge(send, attempts={number}):" for number in (old, new))
    if client.name == "claude":
        edit = Call("Edit", {"file_path": str(path), "old_string": old, "new_string": new})
        calls, options = [Call("Read", {"file_path": str(path)}), edit], ["--allowedTools", "Edit"]
    else:
        patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch\n"
        calls = [Call("exec_command", {"cmd": f"apply_patch <<'END'\n{patch}END\n"})]
        options = ["--sandbox", "workspace-write"]
    requests = client.ask(project.path, prompt, *calls, answer, options=options)
    assert new in path.read_text()
    return requests


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_lesson_comes_up_before_an_edit(project, connect, cli, name):
    cli(project, "remember", LESSON, "--kind", "lesson", "--about", "retry_charge")
    first, *later = edit_attempts(connect(name), project, 3, 8)
    assert LESSON not in first.text
    assert {request.text.count(LESSON) for request in later} == {1}


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_the_commit_behind_a_line_comes_up_with_its_edit(project, connect, name):
    *earlier, last = edit_attempts(connect(name), project, 3, 8)
    assert not [request for request in earlier if REASON in request.text]
    assert last.text.count(REASON) == 1 and "has a recorded reason" in last.text


@pytest.mark.parametrize(("first", "second"), [("claude", "codex"), ("codex", "claude")])
def test_the_turn_that_wrote_a_line_warns_another_client(project, connect, memories, first, second):
    reason = "Two attempts, because a third made the acquirer charge some customers twice."
    edit_attempts(connect(first), project, 3, 2, reason, prompt="Customers pay double, mend it.")
    wait_until(lambda: "retry.py:retry_charge" in str(memories()), 30)
    *_, last = edit_attempts(connect(second), project, 2, 6)
    assert "wrote billing/retry.py:4" in last.text and reason in last.text


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_an_edit_by_a_shell_command_is_warned_of_with_its_result(project, connect, name):
    command = "sed -i s/attempts=3/attempts=8/ billing/retry.py"
    if name == "claude":
        call, options = Call("Bash", {"command": command}), ["--allowedTools", "Bash"]
    else:
        call, options = Call("exec_command", {"cmd": command}), ["--sandbox", "workspace-write"]
    first, second = connect(name).ask(project.path, "Go on.", call, "Ok.", options=options)
    assert REASON not in first.text and REASON in second.text


def test_claude_is_told_what_to_keep_and_its_summary_is_saved(project, connect, memories, cli):
    claude, summary = connect("claude"), "We settled the pauses between payment attempts for good."
    claude.ask(project.path, QUESTION, ANSWER)
    reply = f"<summary>{summary}</summary>"
    (compacting,) = claude.ask(project.path, "/compact", reply, options=["--continue"])
    assert "keep each decision with its reason" in compacting.text
    (saved,) = wait_until(lambda: [it for it in memories() if it["kind"] == "summary"], 20)
    assert summary in cli(project, "show", saved["id"]).stdout
    (after,) = claude.ask(project.path, "Go on.", "Ok.", options=["--continue"])
    assert summary in after.text and "keep the doubling" in after.text


def test_codex_hears_again_what_was_decided_after_it_compacts(project, connect, model):
    codex = connect("codex")
    model.tokens_used = 90_000
    codex.ask(project.path, QUESTION, ANSWER)
    model.tokens_used = 100
    resume = ["resume", "--last"]
    compacting, after = codex.ask(project.path, "Go on.", "A brief summary.", "Ok.", options=resume)
    assert ANSWER in compacting.text
    assert "A brief summary." in after.text
    assert not [item for item in after["input"] if item.get("role") == "assistant"]
    assert "keep the doubling" in after.text


@pytest.mark.parametrize("name", ["claude", "codex"])
@pytest.mark.parametrize("place", ["subfolder", "committed worktree", "worktree with its own init"])
def test_it_works_away_from_the_root(project, connect, cli, tmp_path, name, place):
    client, folder = connect(name), project.path / "billing"
    cli(project, "qa", "add", "--question", QUESTION, "--answer", ANSWER, "--private")
    if place == "committed worktree":
        project.commit("Connect the agent")
    if place != "subfolder":
        project.git("worktree", "add", folder := tmp_path / "linked")
    if place == "worktree with its own init":
        cli(folder, "init", "--agent", name)
    first, second = client.ask(folder, QUESTION, WHY, "Done.", options=ALLOW_TOOLS[name])
    assert PHRASE in first.text
    assert REASON in second.tool_results


def test_one_variable_turns_the_hooks_off(project, connect, memories):
    for client in (connect("claude"), connect("codex")):
        client.environment["GITMEM_HOOKS"] = "off"
        client.ask(project.path, QUESTION, ANSWER)
    assert memories() == []


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_the_user_and_not_the_model_hears_of_a_private_reason(project, connect, memories, name):
    client = connect(name)
    advice = "I recommend two attempts in `retry_charge`, because a third would outlast the lock."
    client.ask(project.path, "How often should we retry?", advice)
    wait_until(lambda: memories() and not processes_in(project.path), 60)
    source = (project.path / "billing/retry.py").read_text()
    project.commit("Retry even less", {"billing/retry.py": source.replace("=3", "=2")})
    wait_until(lambda: list(project.path.glob(".git/gitmem/run/reminders-*/*")), 60)
    client.model.requests = []
    if name == "codex":
        shown = client.hook_messages(project.path, "Say hello.", "Hello.")
    else:
        options = ["--output-format", "stream-json", "--verbose"]
        client.ask(project.path, "Say hello.", "Hello.", options=options)
        shown = client.output
    assert "is still private" in shown
    assert not any("still private" in request.text for request in client.model.requests)


def test_claude_keeps_an_aside_an_answer_and_an_approved_plan(project, connect, cli):
    options = [{"label": label, "description": label} for label in ("Two", "Three")]
    asked = {"question": "How many?", "header": "Tries", "options": options, "multiSelect": False}
    connect("claude").attend(
        project.path,
        "Plan a change to the retries.",
        Call("AskUserQuestion", {"questions": [asked]}),
        Call("ExitPlanMode", {}),
        ANSWER,
        aside=LESSON,
        answers={"How many?": "Two, because the lock expires"},
        plan=f"# Retry less\n\n{REASON}.",
    )
    (turn,) = map(json.loads, cli(project, "memory", "export").stdout.splitlines())
    assert LESSON in turn["question"]
    assert "“How many?”: Two, because the lock expires" in turn["question"]
    assert turn["answer"].startswith(ANSWER) and REASON in turn["answer"]
