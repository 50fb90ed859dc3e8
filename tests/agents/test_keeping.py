"""All that the user says is kept, live and on import. Chores and rewound turns are not."""

import json

import pytest

from gitmem.memory.model import APPROVED_PLAN
from tests.agents.support import ANSWER, QUESTION, Chat, exchanges, saved
from tests.agents.transcripts import ClaudeChat, CodexChat
from tests.memory.support import gitmem, listed, on, recalled, shown
from tests.privacy.stored import stored_text

ORDER = "Make heavy parcels cost more"
REASON = "Make it 8, because the carrier bills by the started kilo"
DONE = "Parcels over a kilo now cost 8."
PLAN = "# Postage\n\nKeep the rates in code, because a table would need a migration."
REFUSED = "The user doesn't want to proceed with this tool use. The tool use was rejected. "
REDIS = ("Read the rates from Redis", "The rates now come from Redis.")


@pytest.fixture(params=[True, False], ids=["live", "imported"])
def live(request):
    return request.param


@pytest.fixture
def claude(project, tmp_path, live):
    return ClaudeChat(project, tmp_path / "talk.jsonl", live)


@pytest.fixture
def codex(project, tmp_path, live):
    return CodexChat(project, tmp_path / "rollout.jsonl", live)


def kept(chat):
    """What a conversation left. After the hooks, an import must find nothing to add."""
    report = gitmem(chat.repo).memory.import_conversations(chat.path)
    assert not (chat.live and report["imported"])
    return exchanges(chat.repo)


def queued(chat, words=REASON):
    attachment = {"type": "queued_command", "commandMode": "prompt", "prompt": words}
    chat.write("attachment", attachment=attachment)


def queued_by_an_older_version(chat):
    chat.append({"type": "queue-operation", "operation": "enqueue", "content": REASON})
    chat.append({"type": "queue-operation", "operation": "remove"})


def queued_and_heard_by_a_hook(chat):
    chat.send("UserPromptSubmit", prompt=REASON)
    queued(chat)


def refused(chat):
    chat.use("Edit", f"{REFUSED}To tell you how to proceed, the user said:\n{REASON}", failed=True)


@pytest.mark.parametrize(
    "say", [queued, queued_by_an_older_version, queued_and_heard_by_a_hook, refused]
)
def test_what_the_user_says_in_mid_turn_is_kept_and_gives_the_title(project, claude, say):
    claude.ask(ORDER)
    say(claude)
    claude.edit("scale.py", "> 0", "> 8")
    claude.answer(DONE)
    assert kept(claude) == [(f"{ORDER}\n\n{REASON}", DONE)]
    assert saved(project)[0].title == REASON


def test_an_answer_to_claudes_question_is_kept(claude):
    claude.ask(ORDER)
    claude.use("AskUserQuestion", "Answered.", details={"answers": {"How much?": "8"}})
    claude.answer(DONE)
    assert kept(claude) == [(f"{ORDER}\n\n“How much?”: 8", DONE)]


def test_an_answer_to_codexs_question_is_kept_and_so_is_steering(codex):
    codex.ask(ORDER)
    answers = {"answers": {"rate": {"answers": ["Other", "user_note: 8"]}}}
    codex.use("request_user_input", answers, questions=[{"id": "rate", "question": "How much?"}])
    codex.item("UserMessage", REASON)
    codex.answer(DONE)
    assert kept(codex) == [(f"{ORDER}\n\n“How much?”: Other; 8\n\n{REASON}", DONE)]


def test_no_tools_output_and_no_notice_passes_for_the_users_words(claude):
    claude.ask(ORDER)
    claude.use("Read", f"{REFUSED}the user said:\n{REASON}")
    claude.use("Bash", f"{REFUSED}STOP and wait for the user.", failed=True, command="make")
    queued(claude, "<task-notification>done</task-notification>")
    claude.answer(DONE)
    assert kept(claude) == [(ORDER, DONE)]


def test_words_in_mid_turn_are_redacted(project, claude):
    claude.ask(ORDER)
    queued(claude, "Use postgres://u:hunter2@db/x for <private>Zorblax</private>")
    claude.answer("I connected with hunter2.")
    claude.talk("Who was that for?", "For Zorblax.")
    assert len(kept(claude)) == 1
    text = stored_text(project.path / ".git/gitmem")
    assert "hunter2" not in text and "zorblax" not in text


def test_a_plan_is_kept_only_if_it_was_approved(claude):
    claude.ask(ORDER)
    claude.use("ExitPlanMode", REFUSED, failed=True, plan="Put the rates in a table.")
    claude.use("ExitPlanMode", "User has approved your plan.", plan=PLAN)
    claude.answer(DONE)
    assert kept(claude) == [(ORDER, f"{DONE}{APPROVED_PLAN}{PLAN}")]


def test_a_plan_that_follows_a_background_task_is_kept(claude):
    claude.talk(ORDER, "A helper is looking.")
    claude.ask("<task-notification>done</task-notification>")
    claude.use("ExitPlanMode", "User has approved your plan.", plan=PLAN)
    claude.answer(DONE)
    assert kept(claude) == [(ORDER, f"A helper is looking.\n\n{DONE}{APPROVED_PLAN}{PLAN}")]


def test_codexs_plan_is_kept_with_the_turn_that_carries_it_out(codex):
    codex.ask(ORDER)
    codex.event("item_completed", item={"type": "Plan", "text": PLAN})
    codex.answer("Here is a plan.")
    codex.talk("Implement the plan.", DONE)
    assert kept(codex)[1] == (
        f"{ORDER}\n\nThen: Implement the plan.",
        f"{DONE}{APPROVED_PLAN}{PLAN}",
    )


@pytest.mark.parametrize("has_hooks", [True, False])
def test_clearing_the_context_for_a_plan_takes_nothing_back(claude, has_hooks):
    claude.talk()
    claude.tip = None
    if has_hooks:
        claude.write("progress")
    claude.talk(f"Implement the following plan:\n\n{PLAN}", DONE)
    assert kept(claude) == [
        (QUESTION, ANSWER),
        ("Implement the plan: Postage", f"{DONE}{APPROVED_PLAN}{PLAN}"),
    ]


@pytest.mark.parametrize("earlier", [[], [(QUESTION, ANSWER)]], ids=["first", "later"])
def test_a_rewound_turn_goes_with_all_that_followed_it(claude, earlier):
    for exchange in earlier:
        claude.talk(*exchange)
    fork = claude.tip
    claude.talk(*REDIS)
    claude.talk("Which key holds them?", "The key is `rates`.")
    claude.tip = fork
    claude.talk(ORDER, DONE)
    assert kept(claude) == [*earlier, (ORDER, DONE)]


def test_a_compaction_and_a_resumption_rewind_nothing(claude):
    claude.talk()
    fork = claude.tip
    notice = "<local-command-stdout>Bye!</local-command-stdout>"
    claude.write("user", promptId=claude.turn, message={"content": notice})
    claude.tip = fork
    claude.talk(*REDIS)
    claude.write("system", subtype="compact_boundary", parentUuid=None)
    claude.talk(ORDER, DONE)
    assert kept(claude) == [(QUESTION, ANSWER), REDIS, (ORDER, DONE)]


def test_a_turn_that_codex_rolled_back_goes(codex):
    codex.talk()
    codex.talk(*REDIS)
    codex.event("thread_rolled_back", num_turns=1)
    codex.talk(ORDER, DONE)
    assert kept(codex) == [(QUESTION, ANSWER), (ORDER, DONE)]


def test_a_rewound_turn_can_be_restored_for_good(project, tmp_path):
    chat = ClaudeChat(project, tmp_path / "talk.jsonl", live=True)
    chat.talk(*REDIS)
    chat.tip = None
    chat.talk(ORDER, DONE)
    gitmem(project).memory.restore(*listed(project, archived=True))
    chat.talk()
    assert exchanges(project) == [REDIS, (ORDER, DONE), (QUESTION, ANSWER)]


def test_a_chore_is_kept_only_if_it_brings_something_to_light(claude):
    cause = "The upload test fails because the fixture's clock is frozen."
    claude.talk("run the tests", "All 1,417 tests pass.")
    claude.talk("commit and push", "Committed as 4f2a9c1 and pushed.")
    claude.talk("run the slow tests", "They are running.")
    claude.talk("<task-notification>done</task-notification>", cause)
    ((question, answer),) = kept(claude)
    assert question == "run the slow tests" and answer.endswith(cause)


def test_a_chore_that_was_stored_earlier_is_never_replayed(project):
    line = {"id": "chore1", "question": "Run the tests", "answer": "All 1,417 tests pass."}
    line |= {"source": "capture", "scope": "private"}
    line["anchors"] = [{"path": "scale.py", "symbol": "weigh_items", "mentioned": True}]
    memory = gitmem(project).memory
    memory.import_(json.dumps([line]).encode())
    chat = Chat(project)
    assert "1,417" not in chat.start() + chat.ask("Run the tests") + chat.ask("Do the tests pass?")
    assert listed(project) == recalled(project, "tests pass") == []
    assert on(project, "weigh_items") == {}
    assert listed(project, everything=True) == ["chore1"]
    assert shown(project, "chore1")["status"] == "chore"
    assert [each["id"] for each in memory.prune(dry_run=True)["memories"]] == ["chore1"]
    memory.pin("chore1")
    assert listed(project) == ["chore1"]


def test_a_title_says_what_was_decided_and_the_question_still_finds_it(project):
    chat = Chat(project)
    chat.ask("totals look off on big invoices, can you check")
    chat.edit("scale.py", "len(items), 2", "len(items), 3")
    chat.answer("I had a look.\n\nI set the rounding to three digits, because two lost a cent.")
    (result,) = gitmem(project).search("totals look off on big invoices", kinds=["qa"])["results"]
    assert result["title"] == "I set the rounding to three digits, because two lost a cent."
