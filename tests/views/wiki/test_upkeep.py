import json
import os

import pytest

from gitmem.api import Gitmem, GitmemError
from tests.support import clone, function
from tests.views.wiki.support import CART, pages, problems, remember, states, wiki


def stamps(repo):
    return {file.name: file.stat().st_mtime_ns for file in (repo.path / "docs/wiki").iterdir()}


def test_no_later_run_changes_a_byte_here_or_in_another_clone(shop, tmp_path, cli):
    remember(shop, "Rates come from a ledger; see #12.", about=["shop/billing/"])
    shop.commit("Record a decision")
    fresh = clone(shop, tmp_path / "fresh")
    shop.git("remote", "add", "origin", "https://gitlab.com/a-fork/shop")
    Gitmem(shop.path).index()
    wiki(shop)
    first, times = pages(shop), stamps(shop)

    assert cli(fresh, "wiki", env={"PYTHONHASHSEED": "7"}).returncode == 0
    assert pages(fresh) == first
    assert set(states(wiki(shop)).values()) == {"unchanged"}
    shop.commit("Rewrite everything as a wiki (#12)")
    assert set(states(wiki(shop)).values()) == {"unchanged"}
    assert (pages(shop), stamps(shop)) == (first, times)

    shallow = clone(shop, tmp_path / "shallow", "--depth=1", "--config", "core.autocrlf=true")
    assert "\r\n" in pages(shallow)["README.md"]
    assert wiki(shallow, check=True)["ok"]


def test_uncommitted_code_is_left_out(shop):
    wiki(shop)
    shop.write({"shop/store/cart.py": function("draft"), "shop/scratch/a.py": function("a") * 9})
    assert set(states(wiki(shop)).values()) == {"unchanged"}
    assert Gitmem(shop.path).callers("draft")["symbol"]["name"] == "draft"


def test_check_reports_and_changes_nothing(shop, cli):
    assert {kind for kind, _ in problems(wiki(shop, check=True))} == {"missing"}
    assert not (shop.path / "docs").exists()
    wiki(shop)
    report = wiki(shop, check=True)
    assert report["ok"]
    assert [(p["kind"], p["fails"]) for p in report["problems"]] == [("undocumented", False)]

    with open(shop.path / "docs/wiki/README.md", "a") as file:
        file.write("See [the plan](plan.md), [us](../../README.md) and [x](https://example.com).\n")
    moved = {"shop/store/cart.py": None, "shop/till/cart.py": CART}
    shop.commit("Move the cart", moved)
    before = pages(shop)
    result = cli(shop, "wiki", "--check", "--json")
    assert result.returncode == 1
    assert problems(json.loads(result.stdout)) == [
        ("broken-link", "README.md"),
        ("broken-link", "shop-store.md"),
        ("missing", "shop-till.md"),
        ("obsolete", "shop-store.md"),
        ("stale", "README.md"),
        ("stale", "shop-billing.md"),
    ]
    assert pages(shop) == before

    assert cli(shop, "wiki").stdout == (
        "Wiki pages: 1 created, 2 updated, 1 removed. Start at docs/wiki/README.md\n"
    )
    assert pages(shop)["README.md"].endswith("[x](https://example.com).\n")
    assert problems(wiki(shop, check=True)) == [("broken-link", "README.md")]


def test_other_peoples_files_are_left_alone_and_named(shop, tmp_path):
    outside = tmp_path / "outside.md"
    outside.write_text("outside\n")
    shop.write({"docs/wiki/readme.md": "mine\n", "docs/wiki/plan.md": "mine too\n"})
    os.symlink(outside, shop.path / "docs/wiki/shop-store.md")
    report = wiki(shop)
    assert report["ok"] and report["index"] == "docs/wiki/index.md"
    assert problems(report) == [("foreign", "readme.md"), ("foreign", "shop-store.md")]
    written = pages(shop)
    assert "(shop-store-2.md)" in written["index.md"]

    shop.write({"docs/wiki/my-copy.md": written["shop-billing.md"]})
    wiki(shop, force=True)
    assert pages(shop) == {**written, "my-copy.md": written["shop-billing.md"]}
    assert (written["readme.md"], outside.read_text()) == ("mine\n", "outside\n")


def test_no_word_of_a_hand_edit_is_lost(shop):
    wiki(shop)
    original = pages(shop)
    edited = original["shop-billing.md"].replace("## Files", "## Files\n\nMy own words.")
    noted = original["shop-store.md"] + "\nMy note.\n"
    conflicted = f"<<<<<<< ours\n{original['README.md']}=======\n{original['README.md']}>>>>>>> x\n"
    mine = {"shop-billing.md": edited, "shop-store.md": noted, "README.md": conflicted}
    shop.write({f"docs/wiki/{name}": text for name, text in mine.items()})
    shop.commit("Drop the cart", {"shop/store/cart.py": None})
    report = wiki(shop)
    assert not report["ok"] and set(states(report).values()) == {"left"}
    assert pages(shop) == mine

    assert wiki(shop, force=True)["ok"]
    after = pages(shop)
    assert {name: after.pop(name.replace(".md", ".edited.md")) for name in mine} == mine
    assert sorted(after) == ["README.md", "shop-billing.md"]
    assert "My own" not in after["shop-billing.md"] and "=======" not in after["README.md"]
    assert set(states(wiki(shop)).values()) == {"unchanged"}


def test_the_folder_is_taken_from_where_the_user_stands_and_found_again(shop, tmp_path):
    assert Gitmem(shop.path / "shop").wiki(output="../notes/code")["folder"] == "notes/code"
    shop.commit("Add the wiki")
    report = wiki(shop, check=True)
    assert report["ok"] and report["folder"] == "notes/code"

    wiki(shop, output=tmp_path / "vault")
    page = (tmp_path / "vault/shop-store.md").read_text()
    assert "(https://github.com/example/shop/blob/HEAD/shop/store/cart.py)" in page
    assert "../" not in page


def test_a_folder_that_cannot_hold_a_wiki_is_refused(shop, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    os.symlink(tmp_path / "elsewhere", shop.path / "docs")
    for output, words in {
        None: "symbolic link",
        ".git/wiki": "cannot go in",
        ".gitmem/notes": "cannot go in",
        "README.md": "not a folder",
        "README.md/below": "not a folder",
        "": "names no folder",
    }.items():
        with pytest.raises(GitmemError, match=words):
            wiki(shop, output=output)
    assert not list((tmp_path / "elsewhere").iterdir())

    shop.write({"next/README.md": "# Wiki\n\n<!-- gitmem-wiki format=2 -->\n"})
    with pytest.raises(GitmemError, match="format 2; upgrade gitmem"):
        wiki(shop, output="next")
    assert list(pages(shop, "next")) == ["README.md"]
