import json
import os
import random
import signal
import subprocess
import sys
import time

import pytest
import yaml

from gitmem.api import GitmemError, TargetError
from tests.memory.support import (
    REWEIGHED,
    Heard,
    file_of,
    gitmem,
    listed,
    on,
    recalled,
    remember,
    shown,
)
from tests.support import cache_of, clone


def test_a_note_is_one_markdown_file_that_search_and_why_report(project):
    saved = gitmem(project).remember(
        "Round once, at the end.", kind="decision", about="weigh_items", tags=["Money", "#maths"]
    )
    _, front, body = (project.path / saved["path"]).read_text().split("---\n")
    values = yaml.safe_load(front)
    assert saved["path"].startswith(".gitmem/notes/") and "round-once-at-the-end" in saved["path"]
    assert body == "\nRound once, at the end.\n"
    assert (values["format"], values["id"], values["kind"]) == (1, saved["id"], "decision")
    assert values["tags"] == ["money", "maths"]
    assert [(a["path"], a["symbol"], a["commit"]) for a in values["anchors"]] == [
        ("scale.py", "weigh_items", project.head())
    ]
    assert on(project, "weigh_items")[saved["id"]]["state"] == "current"
    assert on(project, "parse_header") == {}
    project.commit("Add a note")
    results = gitmem(project).search("round once")["results"]
    assert [(r["id"], r["kind"]) for r in results if "gitmem" in (r["path"] or "")] == [
        (saved["id"], "note")
    ]


def test_a_log_is_filed_by_its_date_and_keeps_question_and_answer_apart(project):
    question = "What does\n## Answer\nmean?"
    saved = gitmem(project).add_qa(question, "A heading.", date="2024-03-05T23:30:00-02:00")
    assert saved["path"].startswith(".gitmem/qa/2024/03/2024-03-06-")
    (line,) = gitmem(project).memory.export()["memories"]
    assert (line["question"], line["answer"]) == (question, "A heading.")


def test_repeating_returns_the_existing_memory(project):
    first = remember(project, about="weigh_items")
    again = gitmem(project).remember("Round once,\n  at the end. ", about="scale.py:weigh_items")
    assert (again["id"], again["existing"]) == (first, True)
    assert remember(project, scope="private") == first
    others = remember(project, about="parse_header"), remember(project, kind="lesson")
    assert len({first, *others}) == len(listed(project)) == 3


def test_repeating_a_private_memory_in_public_shares_it(project):
    private = remember(project, scope="private")
    assert remember(project) == private
    assert listed(project, scopes="shared") == listed(project) == [private]


def test_private_memories_outlast_clean_uninstall_and_the_cache(project, tmp_path):
    gitmem(project).init()
    project.git("worktree", "add", "--quiet", tmp_path / "side")
    side = type(project)(tmp_path / "side", create=False)
    private = remember(side, scope="private")
    assert project.git("status", "--porcelain") == side.git("status", "--porcelain") == ""
    assert file_of(project, private).stat().st_mode & 0o077 == 0
    project.git("worktree", "remove", "--force", side.path)
    project.git("clean", "-qxdff")
    gitmem(project).index(full=True)
    assert "private memories stay" in gitmem(project).uninstall()["notes"][-1]
    assert not os.path.exists(cache_of(project).root)
    assert recalled(project, "round once") == [private]


def test_a_users_memory_is_recalled_in_every_repository(project, tmp_path):
    other = clone(project, tmp_path / "other")
    preference = remember(project, "Prefer tabs near weigh_items.", scope="user")
    assert recalled(other, "tabs") == [preference]
    assert shown(other, preference)["anchors"] == []
    with pytest.raises(GitmemError, match="all repositories"):
        remember(project, scope="user", about="weigh_items")


def test_captured_turns_are_private_until_init_says_share(project):
    def capture(question):
        return gitmem(project).add_qa(question, "Yes.", captured=True)["scope"]

    project.write({".gitmem/config.toml": "[memory]\nshare = true\n"})
    assert capture("One?") == "private"
    gitmem(project).init(share=True)
    assert capture("Two?") == "shared"
    gitmem(project).uninstall()
    assert capture("Three?") == "private"


def test_agent_conversation_and_tag_filter_lists_and_searches(project):
    ours = remember(project, "Round up.", agent="Claude", conversation="c1", tags=["money"])
    theirs = remember(project, "Round down.", agent="codex", conversation="c2")
    for only, expected in [({"agent": "claude"}, ours), ({"conversation": "c2"}, theirs)]:
        results = gitmem(project).search("round", **only)["results"]
        assert listed(project, **only) == [r["id"] for r in results] == [expected]
    assert listed(project, tags="money") == recalled(project, "round", tags="Money") == [ours]


def test_a_huge_paste_is_cut_and_marked(project):
    saved = gitmem(project).add_qa("What is this?\n" + "lorem ipsum\n" * 4_000_000, "A log.")
    text = (project.path / saved["path"]).read_text()
    assert len(text) < 20_000 and "more characters]" in text and text.endswith("A log.\n")


def test_text_that_quotes_a_conflict_is_not_malformed(project):
    remember(project, "Git prints:\n<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n")
    assert gitmem(project).memory.check()["ok"]


@pytest.mark.parametrize(
    ("text", "details", "cause"),
    [
        (" ", {}, "the text is empty"),
        ("<private>all</private>", {}, "all <private>"),
        ("x", {"kind": "rumour"}, "unknown kind"),
        ("x", {"date": "01/02/2024"}, "could be 2024-01-02 or 2024-02-01"),
        ("x", {"expires": "soon"}, "not a date"),
        ("x", {"supersedes": "abcdef"}, "no memory has the id"),
        ("x", {"about": "../outside.py"}, "no file"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(project, text, details, cause):
    with pytest.raises(GitmemError, match=cause):
        remember(project, text, **details)
    assert not (project.path / ".gitmem").exists()


def test_a_misspelt_target_gets_suggestions(project):
    with pytest.raises(TargetError) as failure:
        remember(project, about="weigh_itmes")
    assert failure.value.candidates[0]["target"] == "scale.py:weigh_items"


def test_a_note_can_precede_the_first_commit(repo):
    assert listed(repo) == []
    assert [remember(repo, "Start with weigh_items.")] == listed(repo)


def test_saved_answers_are_repeatable_and_never_pass_for_evidence(project):
    project.commit("Keep three digits\n\nTwo lost cents.", {"scale.py": REWEIGHED})
    saved = gitmem(project).why("weigh_items", save="shared")["saved"]
    assert "Two lost cents." in (project.path / saved["path"]).read_text()
    assert gitmem(project).why("weigh_items", save="shared")["saved"]["id"] == saved["id"]
    assert on(project, "weigh_items")[saved["id"]]["produced"] is None
    query = "empty header zebra giraffe"
    first = gitmem(project).search(query, save="private")
    second = gitmem(project).search(query, save="private")
    assert second["saved"]["id"] == first["saved"]["id"]
    assert second["confidence"] == first["confidence"] == "weak"
    assert "These are weak matches" in (project.path / first["saved"]["path"]).read_text()
    assert [r["id"] for r in second["results"]] == [
        *(r["id"] for r in first["results"]),
        first["saved"]["id"],
    ]


def test_two_clones_write_at_once_and_merge_without_conflict(project, tmp_path):
    base = remember(project)
    project.commit("Add a note")
    other = clone(project, tmp_path / "other")
    writers = [
        subprocess.Popen(
            [sys.executable, "-P", "-m", "gitmem", "remember", "--json", *words],
            cwd=repo.path,
            stdout=subprocess.PIPE,
        )
        for repo in (project, other)
        for words in (["Same words."], ["Same words."], [f"{repo.path.name}", "--supersedes", base])
    ]
    ids = [json.loads(writer.communicate()[0])["id"] for writer in writers]
    assert ids[0] == ids[1] and ids[3] == ids[4]
    project.commit("Ours")
    other.commit("Theirs")
    project.git("pull", "--quiet", "--no-rebase", other.path, "main")
    assert set(listed(project)) == set(ids)
    report = gitmem(project).memory.check()
    assert report["ok"] and [notice["problem"] for notice in report["notices"]] == ["fork"]


WRITER = """
import itertools, sys
from gitmem.api import Gitmem
for n in itertools.count():
    scope = ("shared", "private")[n % 2]
    print(Gitmem().remember(f"burst {sys.argv[1]} {n}", scope=scope)["id"], flush=True)
"""


def test_killed_writers_lose_no_acknowledged_memory(project):
    chance, acknowledged = random.Random(5), set()
    for burst in range(6):
        commands = ([sys.executable, "-P", "-c", WRITER, f"{burst}{side}"] for side in "ab")
        writers = [subprocess.Popen(c, cwd=project.path, stdout=subprocess.PIPE) for c in commands]
        for writer in writers:
            acknowledged.add(writer.stdout.readline().decode().strip())
            time.sleep(chance.uniform(0, 0.1))
            writer.send_signal(signal.SIGKILL)
            with writer:
                acknowledged.update(writer.stdout.read().decode().split())
    assert len(acknowledged) >= 12
    assert acknowledged <= set(recalled(project, "burst", limit=5000)) == set(listed(project))
    assert gitmem(project).memory.check()["ok"]
    assert all(path.suffix == ".md" for path in (project.path / ".gitmem/notes").iterdir())


def test_a_shared_correction_of_a_private_memory_is_warned_of(project):
    private, heard = remember(project, scope="private"), Heard()
    gitmem(project, heard).remember("Round twice.", supersedes=private, scope="shared")
    assert heard.messages == [
        f"{private} is not shared, so other clones will not see what this supersedes"
    ]


def test_a_shared_memory_that_git_ignores_is_warned_of(project):
    project.write({".gitignore": ".gitmem/\n"})
    gitmem(project, heard := Heard()).remember("Round once.")
    assert heard.messages[0].startswith("git ignores this file")
