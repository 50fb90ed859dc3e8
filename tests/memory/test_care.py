"""Slips that would publish, lose or misjudge a memory."""

import pytest

from tests.memory.support import (
    Heard,
    gitmem,
    remember,
    shown,
    verdict,
)
from tests.privacy.stored import stored_text
from tests.support import cache_of


@pytest.mark.parametrize("scope", ["private", "user"])
def test_a_correction_stays_where_the_corrected_memory_is(project, cli, scope):
    old = remember(project, "The customer is Globex.", scope=scope)
    assert cli(project, "remember", "The customer is Initech.", "--supersedes", old).returncode == 0
    assert project.git("status", "--porcelain") == ""
    assert shown(project, old)["status"] == "superseded"


def test_a_repeat_says_what_it_did_and_did_not_do(project):
    heard = Heard()
    remember(project, "Say it again.", scope="private")
    gitmem(project, heard).remember("Say it again.", pinned=True, tags=["new"])
    assert "without the new tags and pin" in heard.messages[0]
    assert "is now shared" in heard.messages[1]


def test_a_sign_keeps_two_memories_apart(project):
    for number in ("-1", "1"):
        remember(project, f"The offset is {number} here for the parser.", kind="decision")
    assert gitmem(project).memory.prune(dry_run=True)["memories"] == []


def test_exporting_private_memories_into_the_work_tree_warns(project, tmp_path):
    heard = Heard()
    remember(project, scope="private")
    gitmem(project, heard).memory.export(tmp_path / "outside.jsonl")
    assert heard.messages == []
    gitmem(project, heard).memory.export(project.path / "backup.jsonl")
    assert "backup.jsonl holds private memories" in heard.messages[0]


def test_a_purge_leaves_no_word_of_a_committed_memorys_name_in_the_cache(project):
    memory = remember(project, "The acquirer is Globexcorp.")
    project.commit("Add a note")
    gitmem(project).index()
    gitmem(project).memory.forget(memory, purge=True)
    assert "globexcorp" not in stored_text(cache_of(project).home)


def test_a_folder_is_followed_through_a_rename(project):
    project.commit("Add", {"src/a.py": "a = 1\n", "src/deep/b.py": "b = 2\n"})
    memory = remember(project, "All of it is generated.", about="src")
    project.git("mv", "src", "lib")
    for _ in ("uncommitted", "committed"):
        assert [(a["state"], a["now"]) for a in shown(project, memory)["anchors"]] == [
            ("current", "lib/")
        ]
        project.commit("Rename")
    project.commit("Remove", {"lib/a.py": None, "lib/deep/b.py": None})
    assert verdict(project, memory)[0] == "gone"


@pytest.mark.parametrize(
    ("path", "before", "after", "state"),
    [
        ("run.py", "print((1 + 2) * 3)\n", "print(1 + (2 * 3))\n", "changed"),
        ("run.py", "if a:\n    b()\n    c()\n", "if a:\n    b()\nc()\n", "changed"),
        ("run.sh", 'rm -rf "$A"/b\n', "rm -rf '$A' /b\n", "changed"),
        ("run.py", "from a import b, c\n", "from a import (\n    b,\n    c,\n)\n", "current"),
        (
            "run.py",
            "if a:\n  print('x', 1)\n",
            'if a:\n    print(\n        "x", 1\n    )\n',
            "current",
        ),
    ],
)
def test_a_scripts_top_level_counts_as_code(project, path, before, after, state):
    project.commit("Add", {path: before})
    memory = remember(project, "It runs nightly.", about=path)
    project.commit("Edit", {path: after})
    assert verdict(project, memory)[0] == state


def test_the_user_flag_of_remember_is_not_that_of_init(project, cli):
    assert cli(project, "remember", "I prefer tabs.", "--user").returncode == 0
    assert [each["scope"] for each in gitmem(project).memory.list()["memories"]] == ["user"]
