"""Callers, tests and memories."""

import pytest

from gitmem.api import Gitmem
from gitmem.cards.why_diff import review_markdown
from tests.review.changes import FIXED, REWRITTEN, reviewed, screen, with_a_fix

PROJECT = {
    "net.py": f"LIMIT = 3\n\n\n{FIXED}",
    "shop.py": (
        "from net import LIMIT, fetch\n\n\n"
        "def prices(url):\n    return fetch(url, LIMIT)\n\n\n"
        "def stock(url, queue):\n    queue.fetch()\n"
        "    return fetch(\n        url, retries=1\n    )\n"
    ),
    "tests/test_shop.py": "from shop import prices\ndef test_prices():\n    assert prices('a')\n",
}


def left_behind(report):
    return {
        f"{each['symbol']} {each['problem']}": [use["line"] for use in each["uses"]]
        for each in report["broken"]
    }


def edited(old, new):
    return {"net.py": PROJECT["net.py"].replace(old, new)}


@pytest.mark.parametrize("is_indexed", [False, True])
def test_callers_that_the_change_leaves_behind_come_first(repo, is_indexed):
    repo.commit("Start", PROJECT)
    if is_indexed:
        Gitmem(repo.path).index()
    shop = PROJECT["shop.py"].replace("retries=1", "retries=1, agent='x'")
    report = reviewed(repo, edited("url, retries)", "url, retries, agent)") | {"shop.py": shop})
    assert screen(report) == (
        "LEFT BEHIND\n"
        "  fetch in net.py now needs agent\n"
        "    still used at shop.py:5  return fetch(url, LIMIT)\n\n"
        "CALLERS NOT IN THE DIFF\n"
        "  fetch  ← prices\n\n"
        "TESTS THAT REACH IT\n"
        "  tests/test_shop.py  test_prices\n\n"
        "Named on 2 other lines, such as imports, comments and namesakes (--all).\n"
    )


def test_only_calls_that_no_longer_fit_are_left_behind(repo):
    repo.commit("Start", PROJECT)
    expected = {
        ("url, retries)", "url, retries, agent=dict(a=1, b=2))"): {},
        ("retries", "tries"): {"fetch takes tries in place of retries": [10]},
        ("url, retries)", "url, *, retries)"): {"fetch takes retries in another place": [5]},
        ("url, retries)", "url)"): {"fetch no longer takes retries": [5, 10]},
        ("def fetch", "async def fetch"): {"fetch is now async": [5, 10]},
        ("def fetch", "def download"): {"fetch is renamed to download": [1, 5, 10]},
        ("LIMIT = 3", ""): {"LIMIT is removed": [1]},
        (FIXED, "from library import fetch\n"): {},
    }
    assert {edit: left_behind(reviewed(repo, edited(*edit))) for edit in expected} == expected


@pytest.mark.parametrize(
    ("path", "source", "harmless", "breaking"),
    [
        (
            "a.ts",
            "function area(side: Map<string, number>) { return 1 }\nfunction f() { area(m) }\n",
            ("number>)", "number>, unit?: string)"),
            ("number>)", "number>, unit: string)"),
        ),
        (
            "a.go",
            "package a\nfunc (s S) area(side int) {}\nfunc f(s S) { s.area(1) }\ntype S struct{}\n",
            ("side int", "length int"),
            ("side int", "side string"),
        ),
        (
            "A.java",
            "class A {\n void area(int side) {}\n void f() { area(1); }\n}\n",
            ("int side", "int length"),
            ("int side", "String side"),
        ),
    ],
)
def test_signatures_in_other_languages(repo, path, source, harmless, breaking):
    repo.commit("Start", {path: source})
    assert reviewed(repo, {path: source.replace(*harmless)})["broken"] == []
    (found,) = reviewed(repo, {path: source.replace(*breaking)})["broken"]
    assert [use["symbol"].rpartition(".")[2] for use in found["uses"]] == ["f"]


def test_a_removed_method_is_missed_only_on_objects_of_its_class(repo):
    jar = "class Jar:\n    size = 0\n"
    user = "from jar import Jar\ndef f(box):\n    jar = Jar()\n    box.get()\n    jar.get()\n"
    repo.commit("Start", {"jar.py": f"{jar}    def get(self):\n        pass\n", "user.py": user})
    assert left_behind(reviewed(repo, {"jar.py": jar})) == {"Jar.get is removed": [5]}


def test_a_half_written_file_removes_nothing(repo):
    repo.commit("Start", PROJECT)
    assert reviewed(repo, edited("def fetch(url, retries):", "def (url, retries"))["broken"] == []


def test_callers_are_those_of_the_range_and_not_of_the_checkout(repo):
    repo.commit("Start", PROJECT)
    repo.commit("Rename", edited("def fetch", "def download"))
    repo.commit("Drop the shop", {"shop.py": None})
    Gitmem(repo.path).index()
    report = reviewed(repo, revisions="HEAD~2..HEAD~1")
    assert left_behind(report) == {"fetch is renamed to download": [1, 5, 10]}


def test_only_the_memories_that_this_change_makes_stale_are_told(repo):
    with_a_fix(repo)
    repo.commit("Add more", {"other.py": "def old():\n    return 1\n"})
    gitmem = Gitmem(repo.path)
    shared = gitmem.remember("Mirrors get no cookies", about=["fetch"])
    private = gitmem.remember("I doubt the retry count", about=["fetch"], scope="private")
    gitmem.remember("This is one", about=["old"])
    base = repo.commit("Make it two", {"other.py": "def old():\n    return 2\n"})
    assert reviewed(repo, {"net.py": f"# Talks to mirrors.\n{FIXED}"})["memories"] == []

    report = reviewed(repo, {"net.py": REWRITTEN, "other.py": "def old():\n    return 3\n"})
    assert {memory["id"] for memory in report["memories"]} == {shared["id"], private["id"]}
    assert "I doubt" in screen(report)
    assert "Mirrors get no cookies" in review_markdown(report)
    assert "doubt" not in review_markdown(report) and "more" not in review_markdown(report)

    repo.git("add", "net.py")
    repo.write({"net.py": FIXED})
    assert len(reviewed(repo, staged=True)["memories"]) == 2
    repo.commit("Drop the client", {"net.py": None})
    assert {m["state"] for m in reviewed(repo, revisions=f"{base}..HEAD")["memories"]} == {"gone"}


def reached(report):
    callers = {e["symbol"]: [each["symbol"] for each in e["callers"]] for e in report["callers"]}
    return callers, [(test["symbol"], test["distance"]) for test in report["tests"]]


@pytest.mark.parametrize("is_indexed", [False, True])
def test_constants_closures_and_helpers_are_reached_through_what_uses_them(repo, is_indexed):
    source = (
        "RATE = 3\n\n\ndef tax(price):\n    return price * RATE\n\n\n"
        "def taxed():\n    def each(price):\n        return price + tax(price)\n\n"
        "    return each\n\n\n"
        "def bill(prices):\n    return map(taxed(), prices)\n"
    )
    test = "from till import bill\ndef test_bill():\n    assert bill([1])\n"
    repo.commit("Start", {"till.py": source, "tests/test_till.py": test})
    if is_indexed:
        Gitmem(repo.path).index()
    expected = {
        ("= 3", "= 4"): ({"RATE": ["tax"]}, [("test_bill", 4)]),
        ("* RATE", "/ RATE"): ({"tax": ["taxed.each"]}, [("test_bill", 3)]),
        ("price + tax", "price - tax"): ({"taxed": ["bill"]}, [("test_bill", 2)]),
    }
    found = {edit: reached(reviewed(repo, {"till.py": source.replace(*edit)})) for edit in expected}
    assert found == expected


def test_overloads_are_one_entry(repo):
    source = (
        "class A {\n int f(int a) { return 1; }\n int f(String a) { return 1; }\n"
        ' void g() { f(1); }\n void h() { f("a"); }\n}\n'
    )
    repo.commit("Start", {"A.java": source})
    report = reviewed(repo, {"A.java": source.replace("return 1", "return 2")})
    assert len(report["callers"]) == 1 and reached(report)[0] == {"A.f": ["A.g", "A.h"]}


def test_a_file_whose_set_up_calls_it_counts_as_its_test(repo):
    source = "export const guard = () => 1\n"
    test = (
        "import { guard } from './guard'\n"
        "describe('guard', () => {\n  const made = guard()\n  it('works', () => check(made))\n})\n"
    )
    repo.commit("Start", {"guard.ts": source, "guard.test.ts": test})
    report = reviewed(repo, {"guard.ts": source.replace("1", "2")})
    assert screen(report).startswith(
        "TESTS THAT REACH IT\n  guard.test.ts\n\nNamed on 2 other lines"
    )


SHAPES = {
    "shapes.py": (
        "class Shape:\n    def area(self):\n        return 0\n\n\n"
        "class Square(Shape):\n    def area(self):\n        return self.side ** 2\n\n\n"
        "def paint(shape: Shape):\n    return shape.area()\n\n\n"
        "def tile(square: Square):\n    return square.area()\n"
    ),
    "tests/test_shapes.py": (
        "from shapes import paint, tile\n"
        "def test_paint():\n    assert paint(None)\ndef test_tile():\n    assert tile(None)\n"
    ),
}


def test_a_possible_caller_and_the_tests_behind_it_keep_their_mark(repo):
    repo.commit("Start", SHAPES)
    report = reviewed(repo, {"shapes.py": SHAPES["shapes.py"].replace("** 2", "* self.side")})
    assert {test["symbol"]: test["certainty"] for test in report["tests"]} == {
        "test_tile": "resolved",
        "test_paint": "possible",
    }
    assert screen(report) == (
        "CALLERS NOT IN THE DIFF\n  Square.area  ← tile and possibly paint\n\n"
        "TESTS THAT REACH IT\n  tests/test_shapes.py  1 test and possibly 1 test\n\n"
        "Named on 1 other line, such as imports, comments and namesakes (--all).\n"
    )
    assert " and possibly `paint`" in review_markdown(report)
    assert "test_tile and possibly test_paint" in screen(report, everything=True)
