import pytest

from gitmem.api import Gitmem
from tests.vectors.support import embed

pytestmark = pytest.mark.usefixtures("local", "started")


def test_a_question_in_other_words_is_answered_once_there_are_vectors(project):
    gitmem, question = Gitmem(project.path), "bill the customer's visa"
    before = gitmem.search(question)
    assert (before["mode"], before["results"]) == ("keywords", [])
    embed(project)
    after = gitmem.search(question)
    best = after["results"][0]
    assert (after["mode"], best["symbol"]) == ("hybrid", "charge_card")
    assert best["matched_by"] == ["meaning"]
    assert after["confidence"] != "strong"
    assert gitmem.search(question, exclude=["pay.py"], kinds=["code"])["results"] == []


def test_the_nearest_vector_is_no_answer_to_a_foreign_question(project):
    embed(project)
    report = Gitmem(project.path).search("kubernetes ingress controller")
    assert (report["mode"], report["confidence"], report["results"]) == ("hybrid", "weak", [])


def test_a_name_that_is_found_as_spelled_loads_no_model(project):
    embed(project)
    gitmem = Gitmem(project.path)
    assert gitmem.search("charge_card")["mode"] == "keywords"
    guessed = gitmem.search("resizePhotograph")
    assert (guessed["mode"], guessed["results"][0]["symbol"]) == ("hybrid", "shrink_image")


def test_a_memory_is_found_by_meaning_as_soon_as_it_is_written(project):
    embed(project)
    gitmem = Gitmem(project.path)
    note = gitmem.remember("Deployments are frozen on Fridays")
    assert gitmem.search("may I release before the weekend")["results"][0]["id"] == note["id"]
