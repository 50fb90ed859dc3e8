import json
import os
import stat

import pytest

from gitmem.api import GitmemError
from gitmem.memory.files import dates, markdown
from tests.memory.support import (
    REWEIGHED,
    files_holding,
    gitmem,
    listed,
    on,
    recalled,
    remember,
    shown,
)
from tests.views.curate.support import (
    HEADERS,
    LOGGING,
    QUEUE,
    ROUNDING,
    curate,
    pending,
    talk,
    texts,
)


def proposed(repo, *turns):
    talk(repo, "chat", *turns)
    return [each["id"] for each in curate(repo)["proposals"]]


def test_a_proposal_is_no_memory_until_it_is_accepted(project):
    saved = gitmem(project).add_qa(*ROUNDING, captured=True, conversation="chat")["id"]
    assert (curate(project)["in_progress"], pending(project)) == (1, [])
    assert texts(curate(project, now=True, dry_run=True)["proposals"]) == [ROUNDING[1]]
    assert not (project.path / ".git/gitmem/curation").exists()
    (proposal,) = curate(project, now=True)["proposals"]
    assert proposal["about"] == ["scale.py:weigh_items"]
    assert recalled(project, "rounding drifts cent") == listed(project) == [saved]
    for path in (project.path / ".git/gitmem/curation").rglob("*"):
        assert os.name == "nt" or not stat.S_IMODE(path.stat().st_mode) & 0o077

    project.commit("Be more exact", {"scale.py": REWEIGHED})
    gitmem(project).memory.accept(proposal["id"][:6])
    memory = shown(project, proposal["id"])
    assert (memory["kind"], memory["scope"], memory["curated_by"]) == (
        "decision",
        "private",
        "rules",
    )
    assert [source["id"] for source in memory["sources"]] == [saved]
    assert on(project, "weigh_items")[proposal["id"]]["state"] == "changed"
    assert (pending(project), project.git("status", "--porcelain")) == ([], "")
    assert curate(project, now=True)["conversations"] == 0
    assert curate(project, now=True, again=True)["proposals"] == []


def test_a_cause_keeps_its_symptom_and_the_wiki_leaves_out_private_ids(project):
    cause = "This happens because `weigh_items` rounds each item before it sums them."
    symptom = "Totals are a cent short on long invoices"
    gitmem(project).add_qa(symptom, cause, captured=True, conversation="chat")
    proposal = curate(project, now=True)["proposals"][0]["id"]
    gitmem(project).memory.accept(proposal, share=True)
    (source,) = shown(project, proposal)["sources"]
    gitmem(project).wiki()
    page = (project.path / "docs/wiki/decisions.md").read_text(encoding="utf-8")
    assert f"{cause} In answer to “{symptom}”." in page
    assert source["id"] not in page


def test_a_conversation_that_grows_never_passes_three(project):
    first, _ = proposed(project, ROUNDING, HEADERS)
    gitmem(project).memory.reject(first)
    talk(project, "chat", QUEUE, LOGGING, first=2)
    assert texts(curate(project)["proposals"]) == [LOGGING[0]]
    assert curate(project, again=True)["proposals"] == []


def test_a_later_turn_withdraws_a_proposal_or_supersedes_its_memory(project):
    (dropped,) = proposed(project, QUEUE)
    talk(project, "chat", ("Scratch that.", "Done."), ROUNDING, first=1)
    report = curate(project, accept=True)
    assert [each["id"] for each in report["withdrawn"]] == [dropped]
    (accepted,) = report["proposals"]
    change = "No, never round in `weigh_items`, because the ledger needs exact fractions."
    talk(project, "chat", (change, "Removed."), first=3)
    assert curate(project)["proposals"][0]["supersedes"] == [accepted["id"]]


def test_what_is_remembered_or_was_rejected_is_not_proposed(project):
    remember(project, "Round once in weigh_items: rounding each item drifts by a cent.")
    (only,) = proposed(project, ROUNDING, QUEUE)
    gitmem(project).memory.reject(everything=True)
    talk(project, "other", QUEUE)
    report = curate(project)
    assert (report["conversations"], report["proposals"]) == (1, [])
    gitmem(project).memory.accept(only)  # a change of mind
    assert only in listed(project) and pending(project, rejected=True) == []


def test_the_setting_accepts_unasked_and_the_flag_overrides_it(project):
    talk(project, "chat", QUEUE)
    (project.path / ".git/gitmem/config.toml").write_text("curate.auto_accept = true\n")
    assert [(p["status"], p["scope"]) for p in curate(project)["proposals"]] == [
        ("live", "private")
    ]
    talk(project, "other", LOGGING)
    assert curate(project, accept=False)["pending"] == 1


def test_sharing_leaves_the_sources_private_in_a_file_of_format_one(project):
    (memory_id,) = proposed(project, QUEUE)
    report = gitmem(project).memory.accept(everything=True, share=True)
    assert report["notes"] == [f"{memory_id} cites chat-0, which stays private"]
    data = (project.path / report["proposals"][0]["path"]).read_bytes()
    memory, problems = markdown.read(data, "notes/x.md", str)
    assert (memory.format, problems) == (1, [])
    assert memory.extra == "sources: [chat-0]\ncurated_by: rules\n"
    assert listed(project, scopes=["private"]) == ["chat-0"]


def test_a_purge_reaches_proposals_and_names_the_memories_that_quote_it(project):
    waiting, rejected, accepted = proposed(project, LOGGING, HEADERS, ROUNDING)
    memory = gitmem(project).memory
    memory.reject(rejected), memory.accept(accepted)
    report = memory.forget("chat-0", "chat-1", "chat-2", purge=True)
    assert {waiting, rejected} < {each["id"] for each in report["memories"]}
    assert [accepted in note for note in report["notes"]] == [True]
    assert (
        files_holding("support staff", project.path) == files_holding("proxies", project.path) == []
    )
    assert shown(project, accepted)["sources"] == [{"id": "chat-2", "title": None, "scope": None}]


def test_a_purged_proposal_does_not_come_back(project):
    (memory_id,) = proposed(project, QUEUE)
    gitmem(project).memory.forget(memory_id, purge=True)
    assert files_holding("RabbitMQ", project.path / ".git/gitmem/curation") == []
    assert curate(project, again=True)["proposals"] == []


def test_the_settings_limits_spare_a_turn_that_is_cited(project):
    talk(project, "chat", QUEUE, ("Tidy the docs", "Done."), day="2020-01-01")
    curate(project)
    assert [each["id"] for each in gitmem(project).memory.prune()["memories"]] == ["chat-1"]
    assert len(gitmem(project).memory.prune(older_than=30)["memories"]) == 1


def test_a_torn_ledger_is_read_and_a_newer_one_is_refused(project):
    proposed(project, QUEUE)
    ledger = project.path / ".git/gitmem/curation/ledger.jsonl"
    ledger.write_text(ledger.read_text()[:-9])
    assert (curate(project)["proposals"], curate(project)["conversations"]) == ([], 0)
    ledger.write_text(json.dumps({"format": 2}))
    with pytest.raises(GitmemError, match="format 2; upgrade gitmem"):
        curate(project)


def old_notes(repo, *sayings, **details):
    lines = [
        {"id": f"note-{day}", "kind": "lesson", "text": text, "created": f"2025-01-0{day}"}
        | {"scope": "private", **details}
        for day, text in enumerate(sayings, 1)
    ]
    gitmem(repo).memory.import_(json.dumps(lines).encode())


RETRIES = (
    "Never retry the upload request: the stream is half consumed.",
    "Do not retry the upload request, because the stream may be consumed by the proxy.",
)


def test_a_merge_keeps_every_reason_and_can_be_undone(project):
    old_notes(project, *RETRIES, "Parse all dates in UTC, as the servers differ.")
    (merge,) = curate(project)["proposals"]
    assert all(text in merge["text"] for text in RETRIES)
    assert curate(project)["proposals"] == []
    gitmem(project).memory.accept(merge["id"])
    assert set(listed(project)) == {merge["id"], "note-3"}
    assert shown(project, "note-1")["status"] == "superseded"
    gitmem(project).memory.forget(merge["id"])
    assert len(listed(project)) == 3 and curate(project, again=True)["proposals"] == []


def test_neither_side_of_a_dispute_is_merged(project):
    old_notes(project, *RETRIES, "Always retry the upload request when the stream is consumed.")
    report = curate(project, accept=True)
    assert report["proposals"] == []
    assert {each["reason"] for each in report["conflicts"]} == {"one denies what the other says"}
    assert curate(project)["conflicts"] == []


SIGN_OFF = "A production release needs sign-off from the payments lead and the legal team"


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        (SIGN_OFF.replace("lead", "lead, the security lead") + ".", f"{SIGN_OFF}."),
        (f"{SIGN_OFF} on weekends.", f"{SIGN_OFF}, because the auditors ask."),
        (f"{SIGN_OFF} only.", f"{SIGN_OFF}."),
        (f"{SIGN_OFF}; hotfixes go straight out.", f"{SIGN_OFF}."),
        (f"{SIGN_OFF}. Security reviews the tag.", f"{SIGN_OFF}, since auditors ask."),
        ("Release approvers: payments, security, legal.", "Release approvers: payments, legal."),
    ],
)
def test_a_merge_never_puts_back_what_the_newer_memory_dropped(project, older, newer):
    old_notes(project, older, newer)
    report = curate(project, accept=True)
    assert report["proposals"] == []
    assert "leaves out" in report["conflicts"][0]["reason"]


def test_a_merge_leads_with_the_newer_memory(project):
    older = f"{SIGN_OFF}, because the auditors ask for it every year."
    old_notes(project, older, f"{SIGN_OFF}.")
    assert texts(curate(project)["proposals"]) == [f"{SIGN_OFF}.\n\n{older}"]


@pytest.mark.parametrize("details", [{"pinned": True}, {"created": dates.now()}])
def test_pinned_and_recent_memories_stay_apart(project, details):
    old_notes(project, *RETRIES, **details)
    assert curate(project)["proposals"] == []


def test_a_merge_of_the_teams_memories_waits_and_lapses_when_one_is_retracted(project):
    old_notes(project, *RETRIES, scope="shared")
    (merge,) = curate(project, accept=True)["proposals"]
    assert merge["status"] == "proposed"
    gitmem(project).memory.retract("note-1")
    with pytest.raises(GitmemError, match="note-1 is retracted"):
        gitmem(project).memory.accept(merge["id"])
    assert [each["id"] for each in curate(project)["withdrawn"]] == [merge["id"]]


def test_a_question_that_was_answered_alike_twice_becomes_one_log(project):
    question = "Which port does the preview server listen on?"
    talk(project, "one", (question, "The preview server listens on port 8123."))
    talk(project, "two", (question, "The preview server listens on port 8123, on loopback."))
    (merge,) = curate(project)["proposals"]
    assert (merge["kind"], merge["title"], merge["text"].count("8123")) == ("qa", question, 1)


def test_the_commands(project, cli):
    talk(project, "chat", (QUEUE[0], QUEUE[1].replace("jobs", "jobs \x1b[2J")))
    printed = cli(project, "memory", "curate").stdout
    assert "We chose RabbitMQ" in printed and "from chat-0" in printed and "\x1b" not in printed
    assert cli(project, "memory", "accept").returncode == 2
    assert cli(project, "memory", "accept", "--all").stdout.startswith("accepted ")


RAISED = ("Exports time out", "I chose 30 s for `READ_TIMEOUT`, because an export takes that long.")
LOWERED = (
    "Probes hang",
    "Reverted: `READ_TIMEOUT` is back to 5 s, because dead nodes blocked them.",
)


def test_a_decision_that_another_conversation_undid_is_not_proposed(project):
    talk(project, "first", RAISED)
    talk(project, "second", LOWERED, day="2026-01-09")
    assert texts(curate(project)["proposals"]) == [LOWERED[1]]


@pytest.mark.parametrize("is_accepted", [False, True])
def test_and_if_it_was_it_is_withdrawn_or_superseded(project, is_accepted):
    talk(project, "first", RAISED)
    (raised,) = curate(project, accept=is_accepted)["proposals"]
    talk(project, "second", LOWERED, day="2026-01-09")
    report = curate(project)
    (lowered,) = report["proposals"]
    if is_accepted:
        assert lowered["supersedes"] == [raised["id"]]
    else:
        assert texts(report["withdrawn"]) == [RAISED[1]]
