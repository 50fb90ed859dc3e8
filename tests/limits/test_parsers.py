"""The fuzzer's oracles, over seeded mutations and over each input that once broke a parser."""

import random
import re

import pytest

from benchmarks.fuzz import samples
from benchmarks.fuzz.growth import pumped, within
from benchmarks.fuzz.oracles import NAMES, Oracles
from gitmem.api import Gitmem
from gitmem.history.entries import strip_markup
from tests.support import function, screen

# It only turns a hang into a failure. Each of these inputs once took minutes, or had no end.
HANG_SECONDS = 30


@pytest.fixture(scope="session")
def made():
    found = []
    yield found
    for each in found:
        each.close()


@pytest.fixture
def oracles(made, tmp_path_factory):
    if not made:
        made.append(Oracles(tmp_path_factory.mktemp("oracles")))
    return made[0]


def mutated(chance, data, words):
    for _ in range(chance.randint(1, 4)):
        start = chance.randint(0, len(data))
        end = start + chance.choice([0, 0, 1, 3, 20])
        new = [b"", chance.randbytes(1), chance.choice(words).encode(), data[start:end] * 3]
        data = data[:start] + chance.choice(new) + data[end:]
    return data


@pytest.mark.parametrize("name", NAMES)
def test_a_mutated_input_keeps_its_parsers_promises(oracles, name):
    chance, starts = random.Random(name), samples.samples(oracles, name)
    with within(HANG_SECONDS):
        for _ in range(200):
            getattr(oracles, name)(mutated(chance, chance.choice(starts), samples.words(name)))


@pytest.mark.parametrize(
    ("name", "template", "unit", "size"),
    [
        ("front_matter", "---\na: 1\n@@---\n", "#\n", 400_000),
        ("front_matter", "---\n@@---\n", "a: [\n", 200_000),
        ("front_matter", "---\na@@\n---\n", " ", 200_000),
        ("front_matter", "---\nsupersedes: @@\n---\n", "a ! ", 300_000),
        ("front_matter", "@@", "<<<<<<<\n", 400_000),
        ("front_matter", "## Question\n@@x", "\n", 200_000),
        ("notes", "x@@", "<!--", 300_000),
        ("notes", "---\ntimestamp: 1\nquery_id: a@@b\n---\n# Q:", " ", 200_000),
        ("imports", "@@", "a\n", 2_000_000),
        ("payloads", samples.templates("payloads")[0].decode(), "<<a ", 400_000),
        ("changelogs", "- @@", "[", 500_000),
        ("changelogs", "- @@", ":a", 500_000),
        ("changelogs", "# @@", "![", 900_000),
        ("messages", "a\n\n    b@@c", "\n", 200_000),
        ("messages", "git@github.com:@@\n", "/", 100_000),
        ("targets", "a.py:@@", "1", 5000),
        ("targets", "@@", "a.a:", 500_000),
        ("queries", "`@@", "é", 40_000),
        ("settings", "a = @@", "1", 5000),
        ("settings", "@@a = 1", "a.", 90_000),
        ("settings", "@@", "a=[\n", 20_000),
    ],
)
def test_a_long_run_is_got_through(oracles, name, template, unit, size):
    with within(HANG_SECONDS):
        getattr(oracles, name)(pumped(name, template.encode(), 0, unit, size))


def test_a_file_that_opens_with_a_banner_can_be_remembered(repo):
    banner = "#" * 79 + "\n# Scales\n" + "#" * 79 + "\n"
    repo.commit("Start", {"scale.py": banner + function("weigh")})
    with within(HANG_SECONDS):
        Gitmem(repo.path).remember("It weighs.", about=["scale.py"])
    repo.write({"scale.py": banner + '"""Scales."""\n' + function("weigh")})
    assert [each["state"] for each in Gitmem(repo.path).why("scale.py")["memories"]] == ["current"]


def test_long_runs_in_code_and_messages_do_not_hold_why_up(repo):
    text = function("weigh", "x = 1 " + "/" * 60_000, "return x", doc="A" + "\n" * 60_000 + "b")
    repo.commit("Start weighing\n\n" + "http://" * 10_000, {"scale.py": text})
    with within(HANG_SECONDS):
        assert re.search("ORIGIN.*Start weighing", screen(repo, "weigh"), re.DOTALL)


def test_a_changelogs_markup_still_reads_as_its_words():
    entry = "- :py:func:`~a.b` and :ref:`this <x>`, `docs <https://a.invalid>`_ [c](d) :pr:`3`"
    assert strip_markup(entry) == "`a.b` and `this`, docs c #3"
