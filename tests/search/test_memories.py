from datetime import UTC, datetime, timedelta

import pytest

from gitmem.api import Gitmem
from tests.support import function


def ago(days, seconds=0):
    return (datetime.now(UTC) - timedelta(days=days, seconds=seconds)).isoformat()


@pytest.fixture
def gitmem(repo):
    files = {f"queue_{n}.py": function(f"drain_{n}", "return retry(jobs)") for n in range(5)}
    repo.commit("Start", {**files, "mail.py": function("send", "return smtp(items)")})
    return Gitmem(repo.path)


def ids(gitmem, query, **options):
    return [each["id"] for each in gitmem.search(query, **options)["results"]]


def test_a_newer_answer_on_the_topic_comes_first_though_it_matches_less(gitmem):
    old = gitmem.add_qa(
        "which broker carries our invoices", "RabbitMQ, on the billing exchange.", date=ago(90)
    )
    new = gitmem.add_qa(
        "the move to Kafka", "Invoices left the RabbitMQ billing exchange.", date=ago(2)
    )
    assert ids(gitmem, "which broker carries our invoices")[:2] == [new["id"], old["id"]]


def test_a_fresh_answer_on_a_nearby_topic_stays_below_an_old_exact_one(gitmem):
    exact = gitmem.add_qa("which broker carries our invoices", "RabbitMQ.", date=ago(900))
    near = gitmem.add_qa("how our invoices are numbered", "By year, then in order.", date=ago(0))
    assert ids(gitmem, "which broker carries our invoices")[:2] == [exact["id"], near["id"]]


def test_memories_fade_and_go_stale_but_a_pinned_one_and_a_commit_do_not_age(gitmem, repo):
    def factors(result_id):
        results = gitmem.search("postage start", explain=True)["results"]
        return next(each for each in results if each["id"] == result_id)["explanation"]["factors"]

    old = gitmem.remember("Postage is paid monthly", date=ago(400))["id"]
    pinned = gitmem.remember("Postage needs a stamp", date=ago(500), pinned=True)["id"]
    anchored = gitmem.remember("Postage goes by weight", about=["send"])["id"]
    assert 0.85 < factors(old)["age"] < 0.9
    assert "age" not in {**factors(pinned), **factors(ids(gitmem, "start", kinds=["commit"])[0])}
    assert "stale" not in factors(anchored)
    repo.commit("Drop it", {"mail.py": None})
    assert factors(anchored)["stale"] == 0.7


def test_memories_leave_the_code_its_place_unless_they_were_asked_for(gitmem):
    for n in range(8):
        gitmem.add_qa(f"Incident {n} on shift {n * 7}", f"We had to retry jobs, retry jobs {n}.")

    def kinds(query):
        return [each["kind"] for each in gitmem.search(query, limit=8)["results"]]

    assert kinds("retry of jobs")[:3] == ["code"] * 3
    assert 1 <= kinds("retry of jobs").count("qa") <= 3
    assert kinds("what did we say about retry of jobs")[0] == "qa"


def test_a_turn_borrows_its_subject_from_the_one_before(gitmem):
    def turn(question, answer, seconds, conversation):
        return gitmem.add_qa(question, answer, date=ago(1, seconds), conversation=conversation)[
            "id"
        ]

    asked = turn("Is the nightly export slow?", "The nightly export takes an hour.", 60, "a")
    follows = turn("Can it be less slow?", "Yes, with an index on the date column.", 30, "a")
    turn("Is lint slow?", "Slow enough.", 45, "b")
    assert ids(gitmem, "nightly export slow")[:2] == [asked, follows]


def test_a_period_in_the_query_picks_among_alike_memories(gitmem):
    may = gitmem.remember("Outage of the payment gateway", date="2023-05-10")["id"]
    august = gitmem.remember("Outage of the search cluster", date="2023-08-10")["id"]
    assert ids(gitmem, "the outage in May 2023")[0] == may
    assert ids(gitmem, "the outage in August 2023")[0] == august


def test_a_period_alone_lists_what_was_said_and_done_in_it(gitmem, repo):
    recent = gitmem.remember("Drop the old runtime", date=ago(5))["id"]
    gitmem.remember("The last week of a month is frozen", date=ago(200))
    report = gitmem.search("what did we decide last week")
    assert ([each["id"] for each in report["results"]], report["confidence"]) == (
        [recent],
        "strong",
    )
    (start,) = gitmem.search("start", kinds=["commit"])["results"]
    assert ids(gitmem, f"what changed in {start['date'][:7]}") == [start["id"]]
    assert ids(gitmem, "what changed in 1999-01") == []


def test_a_later_answer_does_not_displace_that_of_the_period_asked_about(gitmem):
    then = gitmem.add_qa("Which session store?", "Redis, on one host.", date="2023-05-10")["id"]
    now = gitmem.add_qa("Which session store?", "No more Redis on a host.", date=ago(8))["id"]
    assert ids(gitmem, "which session store")[0] == now
    assert ids(gitmem, "what did we decide about the session store in May 2023")[0] == then


def test_a_memory_says_whose_it_is(gitmem):
    gitmem.remember("Postage is paid monthly")
    gitmem.remember("Postage needs a stamp", scope="private")
    sources = {each["source"] for each in gitmem.search("postage")["results"]}
    assert sources == {"shared memory", "private memory"}
