"""A recalled turn comes with whatever undid it, and says so if its edit is not in this branch."""

import pytest

from tests.agents.support import Chat, saved
from tests.memory.support import REWEIGHED, SCALE

ORDER = "round the average weight to three decimals, the lab wants milligrams"
DONE = "I changed `weigh_items` to round to three decimals, so the lab gets its milligrams."
AGAIN = "the lab wants milligrams in the average weight"


def turn(project, prompt, answer, old, new, chat=None):
    """Play a turn that edits the scale. Returns its memory's id."""
    chat = chat or Chat(project)
    chat.ask(prompt)
    chat.edit("scale.py", old, new)
    chat.answer(answer)
    return saved(project)[-1].id


def round_to_three(project, chat=None):
    return turn(project, ORDER, DONE, "len(items), 2", "len(items), 3", chat)


def told_of(project, memory_id, prompt=AGAIN):
    """The line that introduces a memory."""
    lines = Chat(project).ask(prompt).split("\n")
    (line,) = [line for line in lines if line.startswith(f"- qa {memory_id}")]
    return line


def test_an_undoing_in_another_conversation_and_other_words_comes_first(project):
    first = round_to_three(project)
    project.commit("Be more exact")
    reason = "I put `weigh_items` back as it was. Invoices are in cents, so their totals drifted."
    second = turn(project, "billing is off since friday", reason, "items), 3", "items), 2")
    told = Chat(project).ask(AGAIN)
    assert told.index(reason) < told.index(DONE)
    assert f"; undoes {first}\n" in told
    assert f"; undone by {second}\n" in told


def test_undo_that_needs_no_word_in_common(project):
    chat = Chat(project)
    chat.talk("Should the nightly export be Parquet?", "Yes, we go with Parquet for the export.")
    chat.talk("hmm, scratch that, finance can only open spreadsheets", "Understood, it stays CSV.")
    told = Chat(project).ask("write the nightly export as Parquet")
    assert "it stays CSV" in told
    assert "we go with Parquet" in told


def test_a_decision_that_is_replaced_without_any_edit_brings_its_successor(project):
    Chat(project).talk(
        "Where should the login sessions live?",
        "We go with Redis for login sessions, because it expires keys by itself.",
    )
    Chat(project).talk(
        "people get signed out at random",
        "Redis evicts sessions under memory pressure, so we use Postgres instead of Redis.",
    )
    told = Chat(project).ask("where do the login sessions live and how do keys expire?")
    assert told.index("we use Postgres") < told.index("We go with Redis")


def test_a_turn_undoes_only_the_one_that_it_is_most_like(project):
    Chat(project).talk("Which port does the label printer use?", "The label printer uses 9100.")
    bystander = saved(project)[-1].id
    Chat(project).talk(
        "make the label printer use thermal paper rolls",
        "The label printer now takes thermal paper rolls.",
    )
    undone = saved(project)[-1].id
    Chat(project).talk(
        "revert the thermal paper rolls for the label printer", "Reverted, as the ink fades."
    )
    assert "undone" not in told_of(project, bystander, "Which port does the label printer use?")
    assert "undone by" in told_of(project, undone, "use thermal paper rolls in the label printer")


def test_an_edit_that_is_taken_back_before_any_commit_brings_the_reason(project):
    round_to_three(project)
    turn(project, "billing is off, undo", "Reverted: totals drifted.", "items), 3", "items), 2")
    told = Chat(project).ask(AGAIN)
    assert told.index("totals drifted") < told.index(DONE)


def test_a_turn_and_its_undoing_fit_together_or_not_at_all(project, monkeypatch):
    round_to_three(project)
    turn(project, "undo the three decimals", "Reverted: totals drifted.", "items), 3", "items), 2")
    outcomes = set()
    for budget in range(600, 1400, 50):
        monkeypatch.setattr("gitmem.agents.prompts.BUDGET", budget)
        told = Chat(project).ask(AGAIN)
        outcomes.add((DONE in told, "totals drifted" in told))
    assert outcomes == {(False, False), (True, True)}


def test_a_commit_that_undid_an_edit_is_quoted(project):
    memory_id = round_to_three(project)
    project.commit("Be more exact", {"scale.py": f"{REWEIGHED}\n\nLIMIT = 5\n"})
    project.commit("Raise the limit", {"scale.py": f"{REWEIGHED}\n\nLIMIT = 6\n"})
    undoing = project.commit("Stop invoices drifting", {"scale.py": f"{SCALE}\n\nLIMIT = 6\n"})
    told = Chat(project).ask(AGAIN)
    assert f"; undone by commit {undoing[:12]}\n" in told
    assert f"- commit {undoing[:12]}; undoes {memory_id}\n  > Stop invoices drifting\n" in told


def test_work_on_another_branch_says_so(project):
    project.git("switch", "--quiet", "--create", "exact")
    memory_id = round_to_three(project)
    project.commit("Be more exact")
    assert told_of(project, memory_id).endswith("current; on scale.py:weigh_items")
    project.git("switch", "--quiet", "-")
    assert "; not merged: its edit is on the branch exact," in told_of(project, memory_id)
    project.git("branch", "--delete", "--force", "exact")
    assert "; abandoned: " in told_of(project, memory_id)


def test_an_edit_that_was_discarded_says_so(project):
    memory_id = round_to_three(project)
    project.git("checkout", "--", "scale.py")
    assert "; not applied: " in told_of(project, memory_id)


@pytest.mark.parametrize("sequel", ["rewritten", "squashed", "renamed"])
def test_code_that_moved_on_is_not_called_undone_or_abandoned(project, sequel):
    project.git("switch", "--quiet", "--create", "exact")
    memory_id = round_to_three(project)
    project.commit("Be more exact")
    if sequel == "rewritten":
        project.commit("Be even more exact", {"scale.py": REWEIGHED.replace("), 3", "), 4")})
    elif sequel == "squashed":
        project.git("switch", "--quiet", "-")
        project.commit("Be more exact (#7)", {"scale.py": REWEIGHED.replace("0\n", "0.0\n")})
    else:
        project.git("mv", "scale.py", "weights.py")
        project.commit("Rename the scale")
    assert told_of(project, memory_id).endswith("scale.py:weigh_items")


def test_a_new_function_that_moved_to_another_file_is_not_called_undone(project):
    added = "def in_milligrams(grams):\n    return grams * 1000\n\n\n"
    answer = "I added `in_milligrams` for the lab, which wants the average weight so."
    memory_id = turn(project, ORDER, answer, "def parse_header", f"{added}def parse_header")
    project.commit("Add milligrams")
    project.commit("Gather the units", {"scale.py": SCALE, "units.py": added})
    assert "undone" not in told_of(project, memory_id)
