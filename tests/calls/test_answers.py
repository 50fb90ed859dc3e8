"""The commands, on real repositories."""

import json

import pytest

from gitmem.api import Gitmem, GitmemError, TargetError
from gitmem.cards.callers import BUDGET
from tests.privacy.stored import stored_text
from tests.support import cache_of, clone

SHOP = {
    "shop/__init__.py": "",
    "shop/store.py": (
        "LIMIT = 3\n\n"
        "class Store:\n"
        "    def save(self, order): ...\n\n"
        "class Disk(Store):\n"
        "    def save(self, order):\n"
        "        write(order)\n\n"
        "def write(order):\n"
        "    return order\n"
    ),
    "shop/orders.py": (
        "from shop.store import LIMIT, Store, write\n\n"
        "def rarely(order):\n"
        "    write(order)\n\n"
        "def place(order, store: Store):\n"
        "    write(\n"
        "        order)\n"
        "    write(order * LIMIT)\n"
        "    store.save(order)\n\n"
        "def checkout(orders):\n"
        "    place(orders[0], Store())\n"
        "    return map(write, orders)\n\n"
        "def unknown(thing):\n"
        "    thing.write(1)\n"
    ),
    "tests/test_orders.py": (
        "from shop import orders, store\n\n"
        "def test_checkout():\n"
        "    orders.checkout([1])\n\n"
        "def test_write():\n"
        "    store.write(1)\n\n"
        "def test_nothing():\n"
        "    pass\n"
    ),
    "README.md": "write(order) is how orders are kept.\n",
}


@pytest.fixture
def shop(repo):
    repo.commit("Add the shop", SHOP)
    return repo


def sites(report, field="callers"):
    return [(s["symbol"], s["line"], s["certainty"], s["via"]) for s in report[field]]


def test_callers_lists_every_site_the_surest_and_busiest_first(shop, cli):
    report = json.loads(cli(shop, "callers", "write", "--json").stdout)
    assert report["symbol"] | {"kind": ""} == {
        "name": "write",
        "path": "shop/store.py",
        "start_line": 10,
        "end_line": 11,
        "kind": "",
    }
    assert sites(report) == [
        ("place", 7, "resolved", "import"),
        ("place", 9, "resolved", "import"),
        ("rarely", 4, "resolved", "import"),
        ("Disk.save", 8, "resolved", "scope"),
        ("test_write", 7, "resolved", "import"),
        ("unknown", 17, "possible", "name"),
    ]
    assert sites(report, "references") == [("checkout", 14, "reference", "passed")]


def test_the_callers_card(shop, cli):
    assert cli(shop, "callers", "write").stdout == (
        "write  shop/store.py:10-11\n\n"
        "CALLED BY (4 calls in 3 functions)\n"
        "  place  shop/orders.py:7  import\n"
        "    write(\n"
        "    9: write(order * LIMIT)\n"
        "  rarely  shop/orders.py:4  import\n"
        "    write(order)\n"
        "  Disk.save  shop/store.py:8  scope\n"
        "    write(order)\n\n"
        "POSSIBLY CALLED BY (1 call)\n"
        "  unknown  shop/orders.py:17  by name alone\n"
        "    thing.write(1)\n\n"
        "PASSED ON BY (1 use)\n"
        "  checkout  shop/orders.py:14\n"
        "    return map(write, orders)\n\n"
        "TESTS (1 call)\n"
        "  test_write  tests/test_orders.py:7  import\n"
        "    store.write(1)\n\n"
        "Named on 2 other lines, such as imports, comments and namesakes (--all).\n"
    )


def test_an_override_is_possibly_called_through_its_base(shop):
    report = Gitmem(shop.path).callers("Disk.save")
    assert sites(report) == [("place", 10, "possible", "through Store.save")]
    assert [(r["relation"], r["symbol"]) for r in report["related"]] == [
        ("overrides", "Store.save")
    ]


def test_a_name_shared_only_with_overrides_needs_no_choice_until_one_is_called(shop):
    report = Gitmem(shop.path).callers("save")
    assert (report["symbol"]["name"], len(report["callers"])) == ("Store.save", 1)
    shop.write({"more.py": "from shop.store import Disk\nDisk().save(1)\n"})
    with pytest.raises(TargetError) as raised:
        Gitmem(shop.path).callers("save")
    assert {each["name"] for each in raised.value.candidates} == {"Store.save", "Disk.save"}


def test_no_callers_is_not_a_claim_that_none_exist(shop, cli):
    assert "No callers were found. It may still be called" in cli(shop, "callers", "rarely").stdout


def test_a_constant_is_found_where_it_is_named(shop):
    mentions = Gitmem(shop.path).callers("LIMIT")["mentions"]
    assert mentions == [{"path": "shop/orders.py", "line": 9, "text": "write(order * LIMIT)"}]


def test_a_file_is_called_from_other_files(shop):
    callers = Gitmem(shop.path).callers("shop/orders.py")["callers"]
    assert [(each["symbol"], each["path"]) for each in callers] == [
        ("test_checkout", "tests/test_orders.py")
    ]


def test_callees(shop, cli):
    report = Gitmem(shop.path).callees("place")
    assert sites(report, "callees") == [
        ("write", 7, "resolved", "import"),
        ("write", 9, "resolved", "import"),
        ("Store.save", 10, "resolved", "annotation"),
        ("Disk.save", 10, "possible", "through Store.save"),
    ]
    assert report["callees"][0]["definition"] == {
        "symbol": "write",
        "path": "shop/store.py",
        "line": 10,
    }
    assert (
        "  write  shop/store.py:10  import\n    7,9: write(\n"
        in cli(shop, "callees", "place").stdout
    )


def test_two_thousand_callers_fit_the_budget_and_are_counted(repo, cli):
    callers = "".join(f"def caller_{n}():\n    log({n})\n" for n in range(2000))
    repo.commit("Add", {"m.py": f"def log(n): ...\n{callers}"})
    text = cli(repo, "callers", "log").stdout
    shown = text.count("  caller_")
    assert 10 < shown < 100 and len(text) <= BUDGET
    assert f"{2000 - shown:,} more calls (--all)" in text
    assert cli(repo, "callers", "log", "--all").stdout.count("  caller_") == 2000
    assert len(Gitmem(repo.path).callers("log")["callers"]) == 2000
    why = cli(repo, "why", "log").stdout
    assert "CALLED BY (2,000 functions)" in why and len(why) < 2600


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("wrte", "no symbol wrte; did you mean"),
        ("shop/nowhere.py", "no file shop/nowhere.py"),
        ("shop/store.py:place", "no symbol place in shop/store.py"),
        ("shop", "shop is a folder"),
        ("README.md", "README.md is in no language whose calls gitmem follows"),
    ],
)
def test_a_bad_target_names_its_cause(shop, cli, target, cause):
    result = cli(shop, "callers", target)
    assert result.returncode == 1 and cause in result.stderr


def test_an_edge_survives_an_edit_of_either_side_and_follows_a_move(repo):
    def callers():
        return [
            (c["path"], c["line"], c["certainty"])
            for c in Gitmem(repo.path).callers("f")["callers"]
        ]

    repo.commit("Add", {"a.py": "from b import f\nf()\n", "b.py": "def f(): ...\n"})
    assert callers() == [("a.py", 2, "resolved")]
    repo.commit("Edit the caller", {"a.py": "from b import f\n\nf()\n"})
    assert callers() == [("a.py", 3, "resolved")]
    repo.commit("Edit the callee", {"b.py": "\n\ndef f(): return 1\n"})
    assert callers() == [("a.py", 3, "resolved")]
    repo.write({"b.py": "from c import f\n", "c.py": "def f(): return 1\n"})
    assert callers() == [("a.py", 3, "resolved")]
    assert Gitmem(repo.path).callers("f")["symbol"]["path"] == "c.py"


def test_a_damaged_graph_is_rebuilt(shop):
    before = Gitmem(shop.path).callers("write")
    with open(cache_of(shop).graph, "r+b") as file:
        file.write(b"not a database" * 100)
    assert Gitmem(shop.path).callers("write") == before


def test_secrets_reach_neither_the_card_nor_the_graph(repo, cli):
    token = "gh" + "p_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    source = f"import x from 'https://me:{token}@host.invalid/x'\nfunction f() {{}}\n"
    repo.commit("Add", {"a.test.js": f"{source}it('{token}', () => f('{token}'))\n"})
    text = cli(repo, "callers", "f").stdout
    assert "f('[redacted" in text and token not in text
    assert token.lower() not in stored_text(cache_of(repo).home)


def test_path(shop, cli):
    assert cli(shop, "graph", "path", "test_checkout", "Disk.save").stdout == (
        "test_checkout  tests/test_orders.py:3\n"
        "  ↓ line 4  import\n"
        "checkout  shop/orders.py:12\n"
        "  ↓ line 13  scope\n"
        "place  shop/orders.py:6\n"
        "  ↓ line 10  possibly, through Store.save\n"
        "Disk.save  shop/store.py:7\n"
    )


def test_a_sure_path_beats_a_shorter_unsure_one(shop):
    report = Gitmem(shop.path).graph.path("checkout", "write")
    assert [node["symbol"] for node in report["nodes"]] == ["checkout", "place", "write"]


def test_no_path_tells_of_one_the_other_way(shop, cli):
    text = cli(shop, "graph", "path", "write", "checkout").stdout
    assert "No chain of calls" in text and "the other way" in text


def test_around_goes_as_deep_as_asked(shop):
    def names(depth):
        return {n["symbol"] for n in Gitmem(shop.path).graph.around("place", depth=depth)["nodes"]}

    assert names(1) == {"place", "checkout", "write", "Store.save", "Disk.save"}
    assert names(2) == names(1) | {"test_checkout"}
    with pytest.raises(GitmemError, match="depth must be at least 1"):
        names(0)


def test_hubs_count_callers_apart_from_tests(shop):
    hubs = Gitmem(shop.path).graph.hubs(limit=1)["hubs"]
    assert hubs == [{"id": "shop/store.py:write", "callers": 3, "files": 2, "tests": 1}]


def test_impact_of_a_symbol(shop):
    report = Gitmem(shop.path).graph.impact("place")
    assert [(n["symbol"], n["distance"]) for n in report["nodes"]] == [
        ("place", 0),
        ("checkout", 1),
        ("test_checkout", 2),
    ]
    assert report["tests"] == ["tests/test_orders.py:test_checkout"]
    assert Gitmem(shop.path).graph.impact("place", depth=1)["tests"] == []


def test_impact_of_a_constant_follows_the_lines_that_name_it(shop):
    report = Gitmem(shop.path).graph.impact("LIMIT")
    assert report["tests"] == ["tests/test_orders.py:test_checkout"]
    assert report["nodes"][-1]["certainty"] == "possible"


def test_impact_of_a_diff_ignores_comments_and_tells_of_removals(shop, cli):
    graph = Gitmem(shop.path).graph
    assert cli(shop, "graph", "impact").stdout == "No code has changed.\n"
    orders = SHOP["shop/orders.py"].replace("def rarely(order):", "def rarely(order):  # seldom")
    shop.write({"shop/orders.py": orders.replace("orders[0]", "orders[1]"), "README.md": "New.\n"})
    report = graph.impact()
    assert (report["roots"], report["other_files"]) == (["shop/orders.py:checkout"], ["README.md"])
    shop.commit("Take the second")
    assert graph.impact()["roots"] == []
    for revisions in ("HEAD^", "HEAD^..HEAD", "HEAD^...", "HEAD^!"):
        assert graph.impact(diff=revisions) == report
    shop.write({"shop/orders.py": orders.replace("def checkout(", "def pay(")})
    (gone,) = graph.impact()["removed"]
    assert (gone["symbol"], gone["still_named_by"]) == (
        "checkout",
        [{"symbol": "test_checkout", "path": "tests/test_orders.py", "line": 4}],
    )
    assert graph.impact()["tests"] == ["tests/test_orders.py:test_checkout"]
    assert "unknown revision 'nope'" in cli(shop, "graph", "impact", "--diff", "nope").stderr


@pytest.mark.parametrize(
    "question", [["path", "checkout", "write"], ["around", "place"], ["hubs"], ["impact", "write"]]
)
def test_each_graph_comes_in_every_format(shop, cli, question):
    def printed(form):
        result = cli(shop, "graph", *question, "--format", form)
        assert result.returncode == 0, result.stderr
        return result.stdout

    report = json.loads(printed("json"))
    assert {edge[end] for edge in report["edges"] for end in ("caller", "callee")} <= {
        node["id"] for node in report["nodes"]
    }
    assert printed("mermaid").count("->") == printed("dot").count("->") == len(report["edges"]) > 0
    assert "place" in printed("text")


def test_diagrams_quote_what_the_repository_wrote(repo, cli):
    repo.commit("Add", {"a.test.js": "function f() {}\nit('a \"b\"] <i> \\\\ #1', () => f())\n"})
    assert '(["a #34;b#34;] #60;i#62; #92;#92; #35;1<br>a.test.js:2"])' in (
        cli(repo, "graph", "around", "f", "--format", "mermaid").stdout
    )
    assert r'[label="a \"b\"] <i> \\\\ #1\na.test.js:2"' in (
        cli(repo, "graph", "around", "f", "--format", "dot").stdout
    )


def test_why_names_the_same_callers_with_or_without_an_index(shop, tmp_path, cli):
    unindexed = Gitmem(clone(shop, tmp_path / "fresh").path)
    Gitmem(shop.path).index()
    for target in ("write", "Disk.save", "Store", "place"):
        expected = Gitmem(shop.path).callers(target)["callers"]
        for site in expected:
            del site["text"]
        assert expected
        assert Gitmem(shop.path).why(target)["called_by"] == expected
        assert unindexed.why(target)["called_by"] == expected
    assert unindexed.status()["state"] == "absent"
    assert (
        "CALLED BY (3 functions, possibly 2 more, 1 in tests)\n  place  shop/orders.py:7,9\n"
    ) in cli(shop, "why", "write").stdout


def test_why_finds_calls_by_convention_without_an_index(repo):
    repo.commit(
        "Add",
        {
            "tasks.py": "def ship(): ...\n",
            "view.py": "from tasks import ship\nship.delay()\n",
            "job.rb": "class MailJob\n  def perform; end\nend\n",
            "order.rb": "MailJob.perform_later\n",
            "Order.php": "<?php\nclass Order { function scopeLate() {} }\n",
            "list.php": "<?php\nOrder::late();\n",
            "Chart.jsx": "export default function Chart() {}\n",
            "page.jsx": 'const Late = lazy(() => import("./Chart"));\n<Late />;\n',
        },
    )
    callers = {
        "ship": "view.py",
        "MailJob.perform": "order.rb",
        "scopeLate": "list.php",
        "Chart.jsx:Chart": "page.jsx",
    }
    for target, path in callers.items():
        assert [site["path"] for site in Gitmem(repo.path).why(target)["called_by"]] == [path]


def test_why_sees_uncommitted_callers_and_those_of_the_past(shop):
    gitmem, first = Gitmem(shop.path), shop.head()
    gitmem.index()
    assert gitmem.why("rarely")["called_by"] == []
    shop.write({"new.py": "from shop.orders import rarely\nrarely(1)\n"})
    assert [each["path"] for each in gitmem.why("rarely")["called_by"]] == ["new.py"]
    shop.commit("Call it")
    assert gitmem.why("rarely", at=first)["called_by"] == []


def test_why_points_to_callers_when_it_would_have_to_parse_too_much(repo, cli):
    files = {f"m{n}.py": f"from lib import f\nf({n})\n" for n in range(70)}
    repo.commit("Add", {"lib.py": "def f(): ...\n", **files})
    assert (
        "not looked up here: gitmem callers f\n  named in m0.py:2" in cli(repo, "why", "f").stdout
    )
    cli(repo, "index")
    assert "CALLED BY (70 functions)" in cli(repo, "why", "f").stdout


@pytest.mark.parametrize(
    "query",
    ["who calls place", "Where is `place()` used?", "callers of place", "what uses orders.place"],
)
def test_a_search_for_callers_carries_the_card_with_its_top_hit(shop, cli, query):
    first, *rest = Gitmem(shop.path).search(query)["results"]
    assert first["symbol"] == "place"
    assert first["callers"] == Gitmem(shop.path).callers("place")
    assert all(result["callers"] is None for result in rest)
    assert "CALLED BY (1 call)\n  checkout  shop/orders.py:13" in cli(shop, "search", query).stdout


def test_other_searches_carry_no_card(shop):
    for query in ("place an order", "who calls nothing_by_this_name"):
        assert not any(result["callers"] for result in Gitmem(shop.path).search(query)["results"])


def test_a_search_for_an_ambiguous_name_tells_of_the_others(shop, cli):
    shop.write({"shop/post.py": "def place(parcel): ...\n"})
    assert "Same name: shop/" in cli(shop, "search", "who calls place").stdout


def test_impact_reaches_a_special_method_from_where_its_class_is_made(repo):
    repo.commit(
        "Add",
        {
            "m.py": "class Door:\n    def __exit__(self): ...\n",
            "test_m.py": "from m import Door\ndef test_it():\n    with Door(): pass\n",
        },
    )
    report = Gitmem(repo.path).graph.impact("Door.__exit__")
    assert (report["tests"], report["edges"][0]["via"]) == (["test_m.py:test_it"], "implicit")


def test_a_renamed_method_breaks_its_callers_though_it_has_a_namesake(repo):
    source = "class A:\n    def name(self): ...\n    def run(self):\n        self.name()\n"
    repo.commit("Add", {"a.py": source, "b.py": "class B:\n    def name(self): ...\n"})
    repo.write({"a.py": source.replace("def name", "def title")})
    (gone,) = Gitmem(repo.path).graph.impact()["removed"]
    assert gone["still_named_by"] == [{"symbol": "A.run", "path": "a.py", "line": 4}]
