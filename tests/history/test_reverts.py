import pytest

from gitmem.api import Gitmem
from gitmem.history.messages import classify
from tests.support import function

STEPS = ["value = parse(items)", "check(value, strict=False)", "return value.normalised()"]
GUARD = "if items.is_custom and not has_capitals(items.key): return items.raw"


def to_value(*extra):
    return function("to_value", *extra, *STEPS)


def caller(*extra):
    return function("patch", *extra, "element.set(to_value(items))")


def reverts(repo):
    return [
        (pair["attempt"], pair["revert"], pair["declared"])
        for pair in Gitmem(repo.path).why("to_value")["reverts"]
    ]


@pytest.mark.parametrize(
    "after",
    [
        {"a.py": to_value() + caller(GUARD)},
        {"a.py": to_value() + caller(), "b.py": function("early", GUARD)},
    ],
    ids=["to its caller", "to another file"],
)
def test_code_that_moves_out_of_a_symbol_is_not_undone(repo, after):
    repo.commit("Convert items", {"a.py": to_value() + caller()})
    repo.commit("Support custom items", {"a.py": to_value(GUARD) + caller()})
    repo.commit("Decide on custom items sooner", after)
    assert reverts(repo) == []


def test_a_helper_that_is_inlined_again_undoes_nothing(repo):
    repo.commit("Convert items", {"a.py": to_value(GUARD) + caller()})
    repo.commit("Decide sooner", {"a.py": to_value() + caller(), "b.py": function("early", GUARD)})
    repo.commit("Gather the rules", {"a.py": to_value(GUARD) + caller(), "b.py": None})
    assert reverts(repo) == []


def test_a_revert_that_names_a_pull_request(repo):
    repo.commit("Convert items", {"a.py": to_value()})
    repo.git("switch", "-c", "custom")
    attempt = repo.commit("Support custom items", {"a.py": to_value(GUARD)})
    repo.commit("Count items", {"a.py": to_value(GUARD, "tally(items)")})
    repo.git("switch", "main")
    repo.merge("custom", "Merge pull request #1242 from someone/custom")
    revert = repo.commit(
        "Parse all items\n\nReverts #1242\n\nIt broke Docker.", {"a.py": to_value("tally(items)")}
    )
    assert reverts(repo) == [(attempt, revert, True)]


def test_a_message_that_only_speaks_of_a_revert_is_none(repo):
    repo.commit("Convert items", {"a.py": to_value()})
    attempt = repo.commit("Support custom items", {"a.py": to_value(GUARD)})
    message = f"Count items\n\nThis is better than reverting {attempt[:9]}."
    repo.commit(message, {"a.py": to_value(GUARD, "tally(items)")})
    assert reverts(repo) == []


@pytest.mark.parametrize(
    ("message", "numbers"),
    [
        ("Stop\n\nReverts owner/project#12", ["12"]),
        ("Revert the changes from PR #12 (#20)", ["12"]),
        ('Revert "Skip blanks (#12)" (#20)', ["12"]),
        ("Partially revert https://github.com/owner/project/pull/12", ["12"]),
        ("Revert the cache, fixes #12", []),
    ],
)
def test_the_pull_requests_that_a_message_reverts(message, numbers):
    assert classify(message).reverted_pulls == numbers
