import json
import math

import pytest

from gitmem.api import Gitmem
from tests.support import found, function

RATES = function("rate_for", "table = load()", "return table[country]", parameters="country")


def results(repo, query, **options):
    return Gitmem(repo.path).search(query, **options)["results"]


def test_a_commit_message_speaks_for_the_code_that_it_changed_even_after_a_rename(repo):
    first, second = (function("flush", f"return drain({n}, buffer)") for n in (1, 2))
    repo.commit("Start", {"a/one.py": first, "a/two.py": second, "a/zed.py": second + "\n"})
    repo.commit("Cure the deadlock on shutdown", {"a/two.py": f"import time\n{second}"})
    repo.commit("Move", {"a/two.py": None, "b/three.py": f"import time\n{second}"})
    best = results(repo, "flush deadlock on shutdown", kinds=["code"], explain=True)[0]
    assert best["path"] == "b/three.py"
    assert "history" in best["matched_by"]
    cure = results(repo, "deadlock", kinds=["commit"])[0]
    assert best["explanation"]["commits"] == [cure["id"]]


@pytest.mark.parametrize(("used", "unused"), [("left", "right"), ("right", "left")])
def test_of_two_definitions_the_one_that_is_called_comes_first(repo, used, unused):
    callers = "".join(function(f"job_{n}", "return parse(items)") for n in range(4))
    files = {f"{name}.py": function("parse") for name in (used, unused)}
    repo.commit("Start", {**files, "jobs.py": f"from {used} import parse\n{callers}"})
    Gitmem(repo.path).index()
    assert found(repo, "parse")[:2] == [f"{used}.py", f"{unused}.py"]


def test_a_type_comes_before_a_member_of_its_name(repo):
    member = "package a\n\nfunc (v *Checker) Engine() any {\n\treturn v.engine // the Engine\n}\n"
    repo.commit(
        "Start", {"a.go": member, "z.go": "package a\n\ntype Engine struct {\n\tn int\n}\n"}
    )
    assert results(repo, "Engine")[0]["symbol"] == "Engine"


def test_a_pasted_traceback_leads_to_its_innermost_line(repo):
    talk = function("explain", '"""KeyError for a country: rate_for has no such table."""')
    repo.commit("Start", {"src/shop/rates.py": RATES, "src/shop/help.py": talk})
    pasted = (
        'Traceback (most recent call last):\n  File "/srv/run.py", line 1, in <module>\n'
        '  File "/srv/env/site-packages/shop/rates.py", line 2, in rate_for\nKeyError: country'
    )
    report = Gitmem(repo.path).search(pasted)
    best = report["results"][0]
    assert (best["symbol"], best["line"], report["confidence"]) == ("rate_for", 2, "strong")
    assert "citation" in best["matched_by"]
    assert "src/shop/rates.py" not in found(repo, pasted, exclude=["rates.py"])


def test_a_path_finds_its_file_and_line(repo):
    mention = function("note", "return 'see shop/rates.py, shop rates py'")
    repo.commit("Start", {"shop/rates.py": function("other") + RATES, "shop/notes.py": mention})
    assert found(repo, "shop/rates.py")[0] == "shop/rates.py"
    last_line = (function("other") + RATES).rstrip().count("\n") + 1
    assert results(repo, f"rates.py:{last_line}")[0]["symbol"] == "rate_for"


@pytest.mark.parametrize("query", ["README.md", "./README.md:1", "LICENSE", "package.json"])
def test_a_file_at_the_root_comes_before_its_namesakes_and_mentions(repo, query):
    names = ("README.md", "LICENSE", "package.json")
    files = {
        f"{folder}{name}": "text\n"
        for name in names
        for folder in ("", *["a/", "b/", "c/", "d/", "e/"])
    }
    repo.commit("Start", {**files, "list.py": function("license", f"return {names}", "readme.md")})
    wanted = query.removeprefix("./").removesuffix(":1")
    assert wanted in found(repo, query, limit=1 + (query == "LICENSE"))


def test_a_quoted_message_beats_code_that_is_named_like_it(repo):
    raising = function("run", "x = go(items)", "fail('Context is not finalized, return one')")
    named = function("finalized", "return not context", parameters="context")
    repo.commit("Start", {"base.py": raising, "context.py": named})
    assert found(repo, "Context is not finalized, return one")[0] == "base.py"


def test_error_text_finds_where_it_is_raised_and_not_its_words_apart(repo):
    raising = function("check", "for item in items:", "    raise ValueError('rate is not known')")
    scattered = function("known", "known = ValueError", "return rate, rate, not items")
    repo.commit("Start", {"a.py": scattered, "b.py": raising})
    assert found(repo, "ValueError: rate is not known")[0] == "b.py"


def test_tests_come_last_unless_asked_for_wherever_they_are_kept(repo):
    source = "fn shrink(n: u8) -> u8 {\n    let half = n / 2;\n    half + margin()\n}\n"
    inline = (
        "mod tests {\n    #[test]\n    fn shrink_margin() {\n        shrink(margin());\n    }\n}\n"
    )
    repo.commit("Start", {"src/a.rs": source, "src/b.rs": inline, "examples/c.rs": source})
    sources = [each["source"] for each in results(repo, "shrink by a margin")]
    assert (sources[0], set(sources[1:])) == ("code", {"test", "side code"})
    assert results(repo, "test of shrink by a margin")[0]["source"] == "test"


def test_one_file_does_not_fill_the_page(repo):
    many = "".join(function(f"step_{n}", "return throttle(uploads)") for n in range(12))
    repo.commit("Start", {"a.py": many, "b.py": function("other", "x = 1", "throttle(uploads)")})
    assert "b.py" in found(repo, "throttle the uploads", limit=4)


def test_asking_why_brings_the_commit_first(repo):
    code = function("round_down", '"""Taxes are rounded down."""', "return int(items)")
    repo.commit("Round taxes down\n\nThe auditors demand it.", {"tax.py": code})
    assert results(repo, "where are taxes rounded down")[0]["kind"] == "code"
    assert results(repo, "why are taxes rounded down")[0]["kind"] == "commit"


def test_a_trailer_is_found_by_its_name_and_not_by_its_label(repo):
    repo.commit("Start\n\nSigned-off-by: Releaser <releaser@example.invalid>", {"a.txt": "x\n"})
    assert (found(repo, "signed"), found(repo, "releaser")) == ([], ["Start"])


def test_two_words_find_the_one_that_code_makes_of_them(repo):
    repo.commit("Start", {"a.py": function("wait", "return socket(timeout=5)")})
    assert found(repo, "when does it time out") == ["a.py"]


def test_an_explanation_adds_up_to_the_score(repo, cli):
    repo.commit("Add the rate table", {"shop/rates.py": RATES, "tests/test_rates.py": RATES})
    query = "rate table for atlantis"
    report = json.loads(cli(repo, "search", "--json", "--explain", query).stdout)
    assert (report["mode"], report["reading"]["absent"]) == ("keywords", ["atlanti"])
    assert {each["source"] for each in report["results"]} == {"code", "test", "commit"}
    for each in report["results"]:
        points, factors = each["explanation"]["points"], each["explanation"]["factors"]
        product = sum(points.values()) * math.prod(factors.values())
        assert product == pytest.approx(each["score"], abs=0.005)
    screen = cli(repo, "search", "--explain", query).stdout
    assert "Found nowhere: atlanti" in screen
    assert "test or example 0.50" in " ".join(screen.split())
    plain = Gitmem(repo.path).search(query)
    assert (plain["reading"], plain["results"][0]["explanation"]) == (None, None)
