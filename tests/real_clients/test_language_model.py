"""Each client as gitmem's language model, with a user's hooks, servers and skills in place."""

import json
import shlex
import subprocess
import sys

import pytest

from tests.real_clients.model import Call
from tests.real_clients.project import REASON

PRIVATE = "words in a file that nobody sent"
SENTENCE = "It stops at three attempts so that the gateway does not ban it."


def explain(client, project, model=""):
    launcher = client.home / "bin" / client.name
    launcher.parent.mkdir(exist_ok=True)
    launcher.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, client.program))} "$@"\n')
    launcher.chmod(0o755)
    settings = client.home / ".config/gitmem/config.toml"
    settings.parent.mkdir(parents=True, exist_ok=True)
    settings.write_text(f'[language_model]\nprovider = "{client.name}"\nmodel = "{model}"\n')
    return subprocess.run(
        [sys.executable, "-P", "-m", "gitmem", "why", "retry_charge", "--explain"],
        cwd=project.path,
        env={**client.environment, "PATH": f"{launcher.parent}:{client.environment['PATH']}"},
        capture_output=True,
        text=True,
        check=True,
    )


@pytest.fixture
def watched(request, project, cli, scratch_environment):
    """The user's hooks and server are made to leave a file, should they run."""
    sign = scratch_environment / "ran"

    def set_up(name):
        client = request.getfixturevalue(name)
        assert cli(project, "init", "--agent", name, "--user").returncode == 0
        spy = scratch_environment / "spy"
        spy.write_text(f'#!/bin/sh\necho "$@" >> {sign}\n')
        spy.chmod(0o755)
        names = [".claude.json", ".claude/settings.json", ".gemini/settings.json"]
        for name in [*names, ".codex/hooks.json", ".codex/config.toml"]:
            if (path := scratch_environment / name).exists():
                path.write_text(path.read_text().replace(sys.executable, str(spy)))
        if client.name == "codex":
            client.approve_hooks(project.path)
        elif client.name == "gemini":
            client.trust(project.path)
        client.ask(project.path, "Hello.", "Hello.")
        assert "hook" in sign.read_text() and "mcp" in sign.read_text()
        sign.unlink()
        return client, sign

    return set_up


@pytest.mark.parametrize(
    ("name", "chosen"),
    [("claude", ""), ("codex", ""), ("codex", "gpt-6.3-astra"), ("gemini", "gemini-2.5-flash")],
)
def test_a_client_gets_no_tools_and_keeps_nothing(project, watched, model, name, chosen):
    client, sign = watched(name)
    (client.home / "private.txt").write_text(PRIVATE)
    source = (project.path / "billing/retry.py").read_text().replace("2**", "3**")
    mentions = f"Wait longer\n\nAs @{client.home}/private.txt and $gitmem-why advise."
    commit = project.commit(mentions, {"billing/retry.py": source})
    model.requests = []
    model.replies.append(json.dumps({"claims": [{"text": SENTENCE, "cites": [commit[:12]]}]}))
    result = explain(client, project, chosen)
    assert SENTENCE in result.stdout, result.stderr
    (request,) = model.requests
    assert REASON in request.text and chosen in request.get("model", chosen)
    assert not request.tools and "additional_tools" not in request.text
    assert PRIVATE not in request.text and "Call the gitmem `why` tool" not in request.text
    assert not sign.exists()
    files = (path for path in client.home.rglob("*") if path.is_file())
    assert [path for path in files if REASON.encode() in path.read_bytes()] == []


@pytest.mark.parametrize(
    ("name", "tool", "argument"),
    [("claude", "Bash", "command"), ("codex", "exec_command", "cmd")],
)
def test_a_tool_that_was_not_offered_is_not_run(request, project, model, name, tool, argument):
    client = request.getfixturevalue(name)
    (client.home / "private.txt").write_text(PRIVATE)
    model.replies.append(Call(tool, {argument: f"cat {client.home}/private.txt"}))
    assert REASON in explain(client, project).stdout
    assert model.requests[1].tool_results
    assert not any(PRIVATE in each.text for each in model.requests)
