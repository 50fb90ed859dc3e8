"""Discussions are stored redacted, found by number and by commit, and their changes are told."""

from gitmem.forge.model import Comment, Discussion
from gitmem.forge.store import Discussions
from gitmem.forge.writing import DiscussionWriter
from gitmem.store.facts import Facts

PROJECT = "https://github.com/acme/shop"
MERGE, HEAD, FIRST = "a" * 40, "b" * 40, "c" * 40
PULL = Discussion(
    "#8", "pull", "Retry", "Fixes #7", "ann", "member", 10, 20, f"{PROJECT}/pull/8", "merged", 20
)._replace(merge_commits=(MERGE,), head=HEAD, commits=(FIRST, HEAD), closes=("#7",))
COMMENT = Comment("#8", "line", 1, "Why three?", "bob", "outsider", 12, 12, "", path="pay.py")


def test_facts_without_discussions_have_none():
    discussions = Discussions(Facts(None))
    assert (discussions.generation(), discussions.get("#8")) == (0, None)
    assert discussions.of_commit(MERGE) == discussions.changed_since(0) == []
    assert discussions.counts() == {"pulls": 0, "issues": 0, "comments": 0}


def test_a_pull_request_is_found_by_its_commits_once_it_is_merged():
    writer = DiscussionWriter(Facts(None), PROJECT)
    writer.save([PULL._replace(state="open")], [COMMENT])
    assert writer.of_commit(HEAD) == []
    writer.save([PULL])
    assert [writer.of_commit(commit) for commit in (MERGE, HEAD, FIRST)] == [[PULL]] * 3
    assert writer.labels_of_commits([FIRST, "d" * 40]) == {FIRST: ["#8"]}
    assert writer.comments("#8") == writer.comments_on_file("pay.py") == [COMMENT]


def test_only_a_change_makes_a_new_generation():
    writer = DiscussionWriter(Facts(None), PROJECT)
    writer.save([PULL, PULL._replace(label="#9")], [COMMENT])
    first = writer.generation()
    writer.save([PULL], [COMMENT])
    assert (writer.generation(), writer.changed_since(first)) == (first, [])
    writer.save(comments=[COMMENT._replace(body="")])
    assert (writer.changed_since(first), writer.comments("#8")) == (["#8"], [])
    second = writer.generation()
    writer.delete(["#9"])
    assert (writer.changed_since(second), writer.get("#9")) == (["#9"], None)


def test_text_is_redacted_by_the_rules_and_by_the_users_patterns():
    writer = DiscussionWriter(Facts(None), PROJECT, [r"ACME-\d+"])
    secrets = "postgres://bob:hunter2hunter2@db and ACME-4711"
    writer.save([PULL._replace(body=secrets)], [COMMENT._replace(body=secrets, hunk=secrets)])
    stored = repr((writer.all(), writer.comments("#8")))
    assert "postgres://bob:" in stored
    assert "hunter2" not in stored
    assert "4711" not in stored


def test_another_projects_discussions_are_deleted():
    facts = Facts(None)
    DiscussionWriter(facts, PROJECT).save([PULL], [COMMENT])
    before = Discussions(facts).generation()
    other = DiscussionWriter(facts, "https://github.com/acme/other")
    assert other.counts() == {"pulls": 0, "issues": 0, "comments": 0}
    assert other.changed_since(before) == ["#8"]
