"""`memory import` of what Claude Code and Codex keep."""

import json
import re

import pytest

from gitmem.agents.hook import respond
from gitmem.errors import GitmemError
from tests.agents.support import RETRY, Chat, exchanges, payloads, sample, saved
from tests.memory.support import gitmem, listed, shown


def claude_folder(home, path):
    folder = home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(path))
    (folder / "memory").mkdir(parents=True, exist_ok=True)
    return folder


@pytest.fixture
def transcript(project, scratch_environment):
    path = claude_folder(scratch_environment, project.path) / "one.jsonl"
    path.write_text(sample("claude-transcript", project))
    return path


@pytest.fixture
def rollouts(project, scratch_environment):
    (folder := scratch_environment / ".codex/sessions/2026/12/25").mkdir(parents=True)
    for name in ("codex-rollout", "codex-subagent-rollout"):
        (folder / f"{name}.jsonl").write_text(sample(name, project))
    return folder


def bring(project, *arguments, **options):
    return gitmem(project).memory.import_conversations(*arguments, **options)


def test_both_agents_are_imported_privately_and_once(project, transcript, rollouts, cli):
    assert len(bring(project, dry_run=True)["imported"]) == 5
    assert saved(project) == []
    assert "Imported 5 memories; 3 here already." in cli(project, "memory", "import").stdout
    assert exchanges(project) == [
        ("How do retries work?", "Retries use exponential backoff."),
        ("Ask a helper who calls it.", "A helper is looking.\n\nNobody calls it."),
        ("And the limit?", "The limit is five."),
        ("Who calls it?", "Nobody calls it."),
    ]
    first = saved(project)[0]
    assert (first.created, first.anchors[0].path) == ("2026-12-25T02:50:23.586Z", "retry.py")
    assert project.git("status", "--porcelain") == ""
    assert bring(project)["imported"] == []
    assert "exponential" in Chat(project).ask("How do retries work?")


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_what_the_hooks_saved_is_not_imported(project, transcript, rollouts, host, no_worker):
    for payload in payloads(f"{host}-hooks", project):
        if "last_assistant_message" in payload:  # so only its id can tell that it is the same
            payload["last_assistant_message"] += " Truly."
        respond(host, json.dumps(payload).encode())
    report = bring(project, agents=[host])
    assert [each["kind"] for each in report["imported"] if each["kind"] == "qa"] == []
    assert len(exchanges(project)) == 3


def test_a_forgotten_turn_stays_forgotten(project, transcript):
    first, second, *_ = (each["id"] for each in bring(project)["imported"])
    gitmem(project).memory.forget(first)
    gitmem(project).memory.forget(second, purge=True)
    report = bring(project)
    assert (report["imported"], report["forgotten"]) == ([], 2)


def test_other_repositories_and_running_turns_are_left_out(project, rollouts, scratch_environment):
    neighbour = f"{project.path}-two"
    for name, folder in (
        ("claude-transcript", claude_folder(scratch_environment, neighbour)),
        ("codex-rollout", rollouts),
    ):
        text = sample(name, project).replace(str(project.path), neighbour)
        (folder / "other.jsonl").write_text(text.replace("Nobody", "The neighbour"))
    whole = (own := rollouts / "codex-rollout.jsonl").read_text()
    own.write_text(whole[: whole.rindex("task_complete")])
    bring(project)
    assert [answer for _, answer in exchanges(project)] == [
        "Retries use exponential backoff.",
        "Nobody calls it.",
    ]


def test_a_named_transcript_may_be_damaged_and_is_redacted(project, tmp_path, cli):
    text = sample("claude-transcript", project).replace("is five.", "is postgres://u:hunter2@db/x")
    (file := tmp_path / "t.jsonl").write_bytes(
        text.encode().replace(b"\n", b'\n\xff{"user"\n[]\n', 4)
    )
    assert cli(project, "memory", "import", file, "--since", "2026-12-25T02:50:38").returncode == 0
    ((question, answer),) = exchanges(project)
    assert (question, "hunter2" in answer) == ("And the limit?", False)
    with pytest.raises(GitmemError, match="is not a transcript"):
        bring(project, project.path / "retry.py")


def test_a_transcript_may_open_with_many_summaries(project, transcript):
    summary = json.dumps({"type": "summary", "summary": "Retries", "leafUuid": "1"})
    transcript.write_text(f"{summary}\n" * 30 + transcript.read_text())
    bring(project, transcript)
    assert len(exchanges(project)) == 3


def test_an_imported_turn_is_current_once_its_change_is_committed(project, transcript):
    transcript.write_text(transcript.read_text().replace("2026-12-25T02", "2020-01-03T02"))
    project.commit("Retry five times", {"retry.py": RETRY.replace("3", "5")})
    first = bring(project)["imported"][0]["id"]
    assert shown(project, first)["state"] == "current"
    project.commit("Retry more", {"retry.py": RETRY.replace("3", "9")})
    assert shown(project, first)["state"] == "changed"


def test_claude_codes_memory_files_become_notes(project, scratch_environment):
    folder = claude_folder(scratch_environment, project.path) / "memory"
    (folder / "MEMORY.md").write_text("# Memory\n\n- [Tests](tests.md) - real databases\n")
    front = "---\nname: tests\ndescription: Tests use a real database\ntype: feedback\n---\n"
    (folder / "tests.md").write_text(f"{front}Mocks hid a broken migration.\n")
    (note,) = bring(project)["imported"]
    assert (note["kind"], note["title"], note["scope"]) == (
        "lesson",
        "Tests use a real database",
        "private",
    )
    assert bring(project)["existing"] == 1
    (folder / "tests.md").write_text(f"{front}Mocks hid two broken migrations.\n")
    (newer,) = bring(project)["imported"]
    assert listed(project) == [newer["id"]]
    assert bring(project)["imported"] == []


def test_private_words_are_not_imported_through_an_answer_or_a_summary(project, transcript):
    secret = "How do retries work? <private>backoff</private>"
    transcript.write_text(transcript.read_text().replace("How do retries work?", secret))
    bring(project)
    assert [memory.title for memory in saved(project)] == [
        "Ask a helper who calls it.",
        "And the limit?",
    ]


def test_of_the_memory_index_only_what_it_says_itself_is_imported(project, scratch_environment):
    folder = claude_folder(scratch_environment, project.path) / "memory"
    (folder / "MEMORY.md").write_text("- [db](db.md) - db access\n- Use tabs in Makefiles\n")
    bring(project)
    assert [memory.text for memory in saved(project)] == ["- Use tabs in Makefiles"]
