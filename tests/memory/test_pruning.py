"""Pruning takes nothing that is still needed, whatever the clock says."""

import json
import time
from datetime import UTC, datetime

import pytest

from gitmem.memory.files import dates
from tests.memory.support import PARSE, REWEIGHED, SCALE, file_of, gitmem, listed, remember

DAY = dates.DAY_SECONDS
YEARS = 20 * 365
RELEASE = "A production release needs sign-off from the payments lead and the legal team{}."


@pytest.fixture
def set_clock(monkeypatch):
    """Set the system's clock to so many days from today."""
    real = time.time

    def set_to(days):
        monkeypatch.setattr(time, "time", lambda: real() + days * DAY)

    monkeypatch.setattr(dates, "now", lambda: dates.spell(datetime.fromtimestamp(time.time(), UTC)))
    return set_to


def pruned(repo, **options):
    return {memory["id"] for memory in gitmem(repo).memory.prune(**options)["memories"]}


def turn(repo, question, answer="Yes.", **details):
    return gitmem(repo).add_qa(question, answer, captured=True, **details)["id"]


def test_memories_that_differ_in_meaning_are_no_duplicates(project):
    endings = [
        *("", " on Fridays", " too", " now", " here"),
        *(" with -f", " with -F", " at 1.5", " at 1,5", " for `user_id`", " for `userId`"),
        *(" for the replica", " for the replicas", " as it is", " as it was"),
    ]
    lines = [
        {"kind": "decision", "text": RELEASE.format(ending), "created": f"2025-01-{day:02}"}
        for day, ending in enumerate(endings, 1)
    ]
    gitmem(project).memory.import_(json.dumps(lines).encode())
    assert len(listed(project)) == len(endings) and pruned(project) == set()


@pytest.mark.parametrize(
    ("old", "new", "is_dropped"),
    [
        ({}, {}, True),
        ({"scope": "private"}, {}, True),
        ({}, {"scope": "private"}, False),
        ({}, {"expires": "30d"}, False),
        ({"tags": ["legal"]}, {}, False),
    ],
)
def test_of_two_duplicates_only_the_older_can_go(project, old, new, is_dropped):
    newer = remember(project, RELEASE.format(""), **new)
    older = remember(project, RELEASE.format(", really"), date="2020-01-01", **old)
    assert pruned(project) == ({older} if is_dropped else set())
    assert newer in listed(project)


def backdate(repo, memory_id):
    path = file_of(repo, memory_id)
    today = dates.now()[:10]
    path.write_text(path.read_text().replace(today, "2020-01-01"))


def test_a_turn_stays_while_a_line_that_it_wrote_stands(project):
    project.write({"scale.py": REWEIGHED})
    author = turn(project, "Be exact", "Pharmacies need three digits.", about="weigh_items")
    project.commit("Three digits")
    backdate(project, author)
    remember(project, "It never logs.", kind="decision", about="weigh_items")
    assert pruned(project) == set()
    project.commit("Edit another line", {"scale.py": REWEIGHED.replace("total = 0", "total = 1")})
    project.git("mv", "scale.py", "weights.py")
    project.commit("Move")
    assert pruned(project) == set()
    project.git("switch", "--quiet", "-c", "work")
    project.commit("Truncate", {"weights.py": SCALE.replace("len(items), 2", "len(items), 0")})
    assert pruned(project) == set()
    project.git("branch", "--force", "main")
    assert pruned(project) == {author}


def test_a_turn_about_standing_code_stays_unless_another_memory_covers_it(project):
    old = {"date": "2020-01-01"}
    chatter = turn(project, "Is the build green?", **old)
    weighing = turn(project, "Why does weigh_items round?", "Invoices are in cents.", **old)
    parsing = turn(project, "Why does parse_header raise?", "Proxies send empty values.", **old)
    turn(project, "What are the tests of weigh_items?")
    assert pruned(project, dry_run=True) == {chatter}
    (project.path / ".git/gitmem/config.toml").write_text("prune.max_turns = 1\n")
    remember(project, "Empty values come from proxies.", kind="lesson", about="parse_header")
    assert pruned(project, dry_run=True) == {chatter, parsing}
    project.write({"scale.py": PARSE})
    assert weighing not in pruned(project, dry_run=True)
    project.commit("Drop it")
    assert pruned(project) == {chatter, parsing, weighing}


def test_a_turn_on_the_code_of_another_branch_stays(project):
    project.git("switch", "--quiet", "-c", "work")
    project.commit("Add a tare", {"tare.py": "def tare_box():\n    return 7\n"})
    why = turn(project, "Why is tare_box 7?", "The box weighs that.", date="2020-01-01")
    project.git("switch", "--quiet", "main")
    assert pruned(project) == set()
    project.git("branch", "-D", "work")
    assert pruned(project) == {why}


def test_automatic_pruning_spares_imported_turns_on_files_that_stand(project, set_clock):
    anchors = {
        "wrote": {"path": "scale.py"},
        "wrote-too": {"path": "scale.py"},
        "read": {"path": "scale.py", "mentioned": True},
        "removed": {"path": "gone.py"},
    }
    lines = [
        {"id": name, "question": f"Task {name}", "answer": "Done.", "anchors": [anchor]}
        | {"source": "capture", "scope": "private", "created": "2020-01-02"}
        for name, anchor in anchors.items()
    ]
    gitmem(project).memory.import_(json.dumps(lines).encode())
    for day in (0, 4, 8):
        assert listed(project, archived=True) == []
        set_clock(day)
        turn(project, f"Day {day}?")
    assert set(listed(project, archived=True)) == {"read", "removed"}


@pytest.mark.parametrize("wrong_days", [[YEARS], [-YEARS], [40, 41, 41.1, 400], [YEARS, -YEARS]])
def test_a_wrong_clock_destroys_nothing_and_leaves_no_mark(project, set_clock, wrong_days):
    memory = gitmem(project).memory
    archived = [remember(project, "Forgotten before.")]
    memory.forget(*archived)
    live = [turn(project, "Before?"), remember(project, "For a month.", expires="30d")]
    for day in wrong_days:
        set_clock(day)
        live.append(turn(project, f"On day {day}?"))
        archived.append(remember(project, f"Forgotten on day {day}."))
        memory.forget(archived[-1])
        report = memory.prune()
        assert report["memories"] == [] and "The clock has jumped" in report["notes"][0]
        assert pruned(project, older_than=10) == set()
    for day in (0, 7, 14):
        set_clock(day)
        live.append(turn(project, f"On day {day}?"))
        report = memory.prune()
        assert report["memories"] == report["notes"] == []
        assert set(listed(project)) == set(live)
        assert set(listed(project, archived=True)) == set(archived)
    assert memory.stats()["pruning_starts"] is None


@pytest.mark.parametrize("wrong_day", [YEARS, -YEARS])
def test_what_a_wrong_clock_archived_is_kept_for_thirty_right_days(project, set_clock, wrong_day):
    note = remember(project)
    set_clock(wrong_day)
    gitmem(project).memory.forget(note)
    for day in (0, 7, 14, 21, 28, 32):
        assert listed(project, archived=True) == [note]
        set_clock(day)
        pruned(project)
    assert listed(project, archived=True) == []


def test_a_long_pause_is_believed_on_the_fourth_day_of_use(project, set_clock):
    note, old = remember(project), turn(project, "Before the pause?")
    gitmem(project).memory.forget(note)
    for day in (300, 302, 304, 306):
        assert (listed(project), listed(project, archived=True)) == ([old], [note])
        set_clock(day)
        pruned(project)
    assert listed(project, archived=True) == [old]
