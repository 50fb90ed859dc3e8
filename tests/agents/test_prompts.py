"""Which prompts recall a memory, by words and by meaning, and which part of it they get."""

import json
from pathlib import Path

import pytest

from fixtures.models import minilm  # noqa: F401
from gitmem.vectors.filler_control import stop_filler
from tests.agents.support import ANSWER, QUESTION, Chat, context_in, start_hook, wait_for_workers
from tests.memory.support import gitmem, remember
from tests.support import cache_of
from tests.vectors.services import Service

RULE = "Never retry on status codes in the transport"
SLOW_LOGIN = (
    "Logging in takes over a second, why?",
    "Each login runs bcrypt at cost 14. We keep that cost, because the auditor requires it.",
)
IN_OTHER_WORDS = "password hashing makes login slow, speed it up"
DETAILS = " ".join(
    f"Module {name} loads its own table of rates, and hands the result to the next stage."
    for name in ("alpha", "bravo", "charlie", "delta", "echo", "foxtrot", "golf", "hotel", "india")
)


@pytest.mark.parametrize(
    "prompt",
    [
        "make the transport retry on status codes",
        "the transport gives up on a bad status code and never retries, that's annoying",
        "add retires on stauts codes to the trasnport",
        "Finance wants the quarterly numbers by Friday. Oh, and make the transport retry on "
        "status codes. The intern starts on Monday and needs a laptop.",
    ],
)
def test_an_order_or_a_complaint_recalls_the_rule(project, prompt):
    remember(project, RULE, kind="decision")
    assert f"  > {RULE}\n" in Chat(project).ask(prompt)


@pytest.mark.parametrize("typed", ["pagniation", "paggination", "pagnation"])
def test_a_slip_of_the_fingers_is_mended(project, typed):
    note = remember(project, "Cursor pagination stays, because offsets skip rows.")
    assert note in Chat(project).ask(f"drop cursor {typed}")
    assert Chat(project).ask("drop cursor blinking") == ""


def test_the_same_question_is_recalled_however_plain_its_words(project):
    Chat(project).talk("What is a unit?", "One gram, everywhere in the scale.")
    for number in range(40):
        remember(project, f"Unit {number} is stored in warehouse {number * 7}.")
    assert "One gram" in Chat(project).ask("what is a unit")


def test_routine_recalls_a_note_but_no_turn(project):
    Chat(project).talk("run the tests", "Three fail, because the scale's fixture is out of date.")
    assert Chat(project).ask("run the tests") == ""
    assert Chat(project).ask("review the PR comments") == ""
    note = remember(project, "Run the linter with `just lint`, never with plain ruff.")
    assert note in Chat(project).ask("run the linter")


def test_a_long_answer_is_recalled_and_cut_to_its_decision_and_reason(project):
    decision = "I decided against caching the exchange rates, because stale rates misprice orders."
    aside = "The rates come from the central bank each noon."
    answer = f"{DETAILS}\n\n{DETAILS.replace('Module', 'Class')}\n\n{decision}\n\n{aside}"
    Chat(project).talk("checkout is slow, can you look into it?", answer)
    told = Chat(project).ask("cache the exchange rates from the central bank")
    assert decision in told
    assert aside in told
    assert len(told) < len(answer)


def test_a_conversations_own_turns_do_not_crowd_out_anothers(project):
    chat = Chat(project)
    for number in range(10):
        chat.talk(f"{QUESTION} Case {number}.", f"The average weight has {number} decimals there.")
    Chat(project).talk("who asked for the rounded average weight in two decimals?", ANSWER)
    told = chat.ask(QUESTION)
    assert ANSWER in told
    assert "decimals there" not in told


def ask_for_real(project, prompt):
    """Run the real command. Returns what it injects, and whether it loaded the model."""
    payload = Chat(project).payload("UserPromptSubmit", prompt=prompt)
    process = start_hook(project, "claude", PYTHONPROFILEIMPORTTIME="1")
    output, imports = process.communicate(json.dumps(payload).encode(), 120)
    wait_for_workers(project)
    return context_in(output.decode()), b"onnxruntime" in imports


@pytest.fixture
def with_model(project, minilm, monkeypatch):  # noqa: F811
    monkeypatch.setenv("GITMEM_EMBEDDER", minilm)
    yield
    stop_filler(cache_of(project))
    wait_for_workers(project)


def test_meaning_settles_only_what_words_leave_in_doubt(project, with_model, monkeypatch):
    gitmem(project).index(embed=True)
    Chat(project).talk(*SLOW_LOGIN)
    wait_for_workers(project)  # nobody asked for its vectors, and they are made

    told, is_loaded = ask_for_real(project, IN_OTHER_WORDS)
    assert ("the auditor" in told, is_loaded) == (True, True)
    told, is_loaded = ask_for_real(project, "why does logging in run bcrypt at cost 14?")
    assert ("the auditor" in told, is_loaded) == (True, False)
    assert ask_for_real(project, "add a second column to the shipping export")[0] == ""
    assert ask_for_real(project, "write a haiku about autumn") == ("", False)
    monkeypatch.setenv("GITMEM_EMBEDDER", "none")
    assert ask_for_real(project, IN_OTHER_WORDS) == ("", False)


def test_a_hook_never_prepares_a_model(project, with_model):
    Chat(project).talk(*SLOW_LOGIN)
    assert ask_for_real(project, IN_OTHER_WORDS) == ("", False)


def test_damaged_vectors_leave_recall_to_words(project, with_model):
    Chat(project).talk(*SLOW_LOGIN)
    gitmem(project).index(embed=True)
    databases = list(Path(cache_of(project).keywords, "memories").glob("*/**/*.sqlite"))
    assert databases
    for path in databases:
        path.write_bytes(b"junk" * 500)
    told, _ = ask_for_real(project, "lower the bcrypt cost")
    assert "the auditor" in told


def test_no_prompt_goes_to_a_hosted_model(project, monkeypatch):
    monkeypatch.delenv("GITMEM_EMBEDDER")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with Service() as service:
        service.choose(project)
        Chat(project).talk(*SLOW_LOGIN)
        gitmem(project).index(embed=True)
        sent = len(service.requests)
        assert sent
        assert ask_for_real(project, IN_OTHER_WORDS) == ("", False)
        assert len(service.requests) == sent
