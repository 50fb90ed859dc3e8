import pytest

from gitmem.memory.decisions import (
    MAX_QUOTE,
    decision_in,
    decision_in_note,
    is_chore,
    is_rule,
    undoes,
)
from gitmem.memory.model import Anchor, Memory, log_text


def test_a_change_is_quoted_with_its_reason_and_without_the_report_on_the_work():
    answer = (
        "I looked at the exporter and measured it.\n\n"
        "I set `BATCH` to 500 rows. The table has 12 columns. "
        "A batch of 5,000 would hold the lock for a minute. All 90 tests pass."
    )
    decision = decision_in("the export is slow", answer, has_edits=True)
    assert decision.statement == "I set `BATCH` to 500 rows."
    assert decision.text == (
        "I set `BATCH` to 500 rows. A batch of 5,000 would hold the lock for a minute."
    )
    assert decision.is_lasting


def test_a_change_with_no_reason_is_told_but_does_not_last():
    decision = decision_in("rename it", "Renamed `str` to `text` in `decode`.", has_edits=True)
    assert (decision.text, decision.is_lasting) == ("Renamed `str` to `text` in `decode`.", False)


def test_a_bare_refusal_takes_its_subject_from_the_question():
    answer = "I'd say no.\n\nA cached price would outlive a sale."
    decision = decision_in("hi. should we cache prices?", answer)
    assert decision.statement == "Should we cache prices? I'd say no."
    assert decision.text.endswith("A cached price would outlive a sale.")
    assert not decision.is_advice


def test_advice_names_the_option_that_it_picks():
    answer = "1. Shard the table. That would take a week.\n2. Add an index.\n\nI recommend 2."
    decision = decision_in("orders are slow", answer)
    assert (decision.statement, decision.is_advice) == ("I recommend 2: Add an index.", True)


def test_the_users_own_reason_comes_before_the_agents_report():
    prompt = "Raise the postage\n\nMake it 8, because the carrier bills by the started kilo"
    decision = decision_in(prompt, "Parcels now cost 8 instead of 5.", has_edits=True)
    assert decision.text == "Make it 8, because the carrier bills by the started kilo"


@pytest.mark.parametrize(
    ("prompt", "answer"),
    [
        ("how are keys read?", "It loops over them in order, because a dict is sorted first."),
        ("thoughts on argparse?", "We could switch to it because it would drop a dependency."),
        ("why the crash?", "It might be caused by the teardown handler."),
        ("show it", "```\n# We chose X because it is fast\n```"),
    ],
)
def test_an_explanation_or_a_guess_decides_nothing(prompt, answer):
    assert decision_in(prompt, answer) is None


def test_a_note_is_its_own_decision():
    note = "Prices are integers of cents. Floats lost a cent on refunds.\n\nSee the wiki."
    decision = decision_in_note(note)
    assert decision.statement == "Prices are integers of cents."
    assert decision.text == "Prices are integers of cents. Floats lost a cent on refunds."
    assert is_rule("Never retry here: the stream is half consumed.") and not is_rule(note)


def test_a_quote_is_bounded_however_long_the_turn():
    answer = "We chose tabs, because " + "it is so " * 50 + "wide. "
    assert len(decision_in("x " * 50_000, answer * 2000).text) <= MAX_QUOTE


@pytest.mark.parametrize(
    "prompt",
    [
        "run the tests",
        "run vitest",
        "can you re-run the auth tests again please?",
        "great, commit this and push to origin/main",
        "git status",
        "is CI green?",
        "rebase onto main, then open a PR",
        "draft a commit message",
        "fix the lint errors",
    ],
)
def test_routine_is_a_chore_unless_a_reason_comes_of_it(prompt):
    assert is_chore(prompt, "Done: 212 passed, and the branch is up to date.")
    assert not is_chore(prompt, "One fails because `parse` reads the clock twice.")
    assert not is_chore(prompt, "I kept the old flag on purpose.")


@pytest.mark.parametrize(
    "prompt",
    [
        "push notifications are late",
        "how do I run the tests?",
        "merge the two parsers",
        "run the tests and make the cache optional",
        "always run the tests with -x",
        "build a login page",
    ],
)
def test_real_work_is_no_chore(prompt):
    assert not is_chore(prompt, "Here it is.")


def test_an_errand_that_changed_code_is_no_chore_but_tidying_is():
    assert not is_chore("run the tests", "One was red, now green.", has_edits=True)
    assert is_chore("fix the typos", "Fixed three.", has_edits=True)


def test_only_a_captured_turn_is_ever_a_chore():
    turn = Memory("a1", "qa", log_text("run the tests", "All pass."), source="capture")
    assert turn.is_chore
    assert not turn._replace(source="").is_chore
    assert not turn._replace(pinned=True).is_chore
    assert not turn._replace(anchors=(Anchor("a.py"),)).is_chore


@pytest.mark.parametrize(
    ("prompt", "answer", "expected"),
    [
        ("that broke prod, undo it", "Done.", True),
        ("put the old limit back", "Done.", True),
        ("logins fail since Monday", "I reverted the cookie change.", True),
        ("too slow", "The pool size is back to 10.", True),
        ("add an undo button", "Added it.", False),
        ("how does revert detection work?", "It looks for commits that were reverted.", False),
    ],
)
def test_undoing_is_told_from_talk_of_it(prompt, answer, expected):
    assert undoes(prompt, answer) is expected


@pytest.mark.parametrize(
    ("prompt", "answer"),
    [
        ("drop the cap", "I left the cap in. Listing everything took 40 s in my test."),
        ("try an ORM", "I tried it and dropped it. The reports would have to be rewritten."),
        ("it is slower", "I put `LEVEL` back to 5. The extra nodes cost more, so leave it."),
        ("stop mocking the clock. Every refactor breaks those tests.", "Understood."),
    ],
)
def test_what_was_refused_undone_or_forbidden_lasts(prompt, answer):
    assert decision_in(prompt, answer).is_lasting


@pytest.mark.parametrize(
    ("prompt", "answer"),
    [
        ("orders doubled since monday, look into the queue", "Looked. Nothing stands out."),
        ("The error is swallowed because the handler returns early.", "Mended."),
        ("tidy up", "- Updated the tests, because the helper moved\n- Fixed a crash on failure"),
        ("review it", "The fix addresses the root cause well."),
    ],
)
def test_a_symptom_a_pasted_review_or_a_list_of_work_does_not(prompt, answer):
    decision = decision_in(prompt, answer, has_edits=True)
    assert not (decision and decision.is_lasting)


def test_a_list_of_options_is_nobodys_choice():
    answer = "Two ways:\n\n1. Always overwrite, because it is simpler.\n2. Compare the dates."
    assert decision_in("what about stale rows?", answer) is None


def test_a_detail_in_a_list_is_no_title():
    answer = "All done.\n\n- Renamed `str` to `text`\n- `load` now uses a set instead of a list"
    turn = Memory("a", "qa", log_text("Tidy the loader", answer), anchors=(Anchor("a.py"),))
    assert turn._replace(source="capture").title == "Tidy the loader"


def test_a_chore_is_known_by_its_answer_too():
    assert is_chore("vet and test pls", "`go vet ./...` is clean and 41 packages pass.")
    assert is_chore("tidy the modules", "Ran `go mod tidy`. Nothing changed.")
    assert not is_chore("check whether the pool leaks", "Ran `leakcheck`. It does not.")
    assert not is_chore("vet it", "Ran `go vet`. It fails because `Pool` copies a lock.")
