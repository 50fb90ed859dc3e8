"""The notes and turns that `why --diff` warns of."""

from gitmem.api import Gitmem
from gitmem.cards.why_diff import review_markdown
from tests.review.changes import FIXED, REWRITTEN, reviewed, screen

LIMITS = "RETRIES = 3\nPOOL = 20\n"


def warned_of(report):
    return [decided["memory"]["id"] for decided in report["decisions"]]


def test_a_broken_rule_is_a_warning_and_no_memory_to_confirm(repo):
    repo.commit("Start", {"limits.py": LIMITS})
    gitmem = Gitmem(repo.path)
    rule = gitmem.remember("Never retry more than three times.", about=["RETRIES"])
    choice = gitmem.remember("We chose 20 for the gateway.", kind="decision", about=["POOL"])
    shown = screen(reviewed(repo, {"limits.py": LIMITS.replace("3", "9")}))
    assert shown == (
        "DECIDED ON THESE LINES\n"
        f"  {rule['kind']} {rule['id']}  Never retry more than three times.\n"
        "    is about line 1 of limits.py in RETRIES\n"
        "    - RETRIES = 3\n"
    )
    report = reviewed(repo, {"limits.py": LIMITS.replace("20", "50")})
    assert warned_of(report) == [memory["id"] for memory in report["memories"]] == [choice["id"]]
    assert screen(report).count(choice["id"]) == 1 and "confirm" not in screen(report)


def test_a_description_is_still_a_memory_to_confirm(repo):
    repo.commit("Start", {"net.py": FIXED})
    note = Gitmem(repo.path).remember("This passes a timeout.", about=["fetch"])
    shown = screen(reviewed(repo, {"net.py": REWRITTEN}))
    assert f"gitmem memory confirm {note['id']}" in shown and "DECIDED" not in shown


def test_questions_and_answers_warn_and_only_shared_ones_are_published(repo):
    repo.commit("Start", {"limits.py": LIMITS})
    gitmem = Gitmem(repo.path)
    shared = gitmem.add_qa("Why three?", "The gateway bans the fourth try.", about=["RETRIES"])
    private = gitmem.add_qa("Why twenty?", "Zorblax told us to.", about=["POOL"], scope="private")
    report = reviewed(repo, {"limits.py": "RETRIES = 9\nPOOL = 50\n"})
    assert set(warned_of(report)) == {shared["id"], private["id"]}
    assert "bans the fourth try" in screen(report) and "Zorblax" in screen(report)
    assert "bans the fourth try" in review_markdown(report)
    assert "Zorblax" not in review_markdown(report) and "twenty" not in review_markdown(report)


def test_a_note_that_was_written_for_the_change_is_no_warning_against_it(repo):
    base = repo.commit("Start", {"limits.py": LIMITS})
    repo.write({"limits.py": LIMITS.replace("3", "9")})
    Gitmem(repo.path).remember("Never retry fewer than nine times.", about=["RETRIES"])
    assert warned_of(reviewed(repo)) == []
    repo.commit("Retry more")
    assert warned_of(reviewed(repo, revisions=f"{base}..HEAD")) == []


def test_code_that_only_moves_to_another_file_breaks_no_rule(repo):
    repo.commit("Start", {"net.py": f"{LIMITS}\n\n{FIXED}", "web.py": "PORT = 80\n"})
    Gitmem(repo.path).remember("Never send cookies.", about=["fetch"])
    assert warned_of(reviewed(repo, {"net.py": LIMITS, "web.py": f"PORT = 80\n\n\n{FIXED}"})) == []
    assert warned_of(reviewed(repo, {"web.py": f"PORT = 80\n\n\n{REWRITTEN}"}))


def test_a_rule_on_a_doc_or_a_generated_file_warns_without_quoting_it(repo):
    repo.commit("Start", {"NOTICE.md": "Zorblax owns it.\n", "api_pb2.py": LIMITS})
    gitmem = Gitmem(repo.path)
    notes = [
        gitmem.remember(f"Never edit {path} by hand.", about=[path])
        for path in ("NOTICE.md", "api_pb2.py")
    ]
    report = reviewed(repo, {"NOTICE.md": "We own it.\n", "api_pb2.py": "RETRIES = 4\n"})
    assert set(warned_of(report)) == {note["id"] for note in notes}
    assert "Zorblax" not in str(report)
