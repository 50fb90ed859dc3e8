"""`why COMMIT`, `why '#123'`, and the diff in `show`."""

import pytest

from gitmem.api import Gitmem, TargetError
from gitmem.cards.show import show_card
from gitmem.cards.terminal import render
from tests.support import function, screen


def ties(repo, target):
    return [(fate["commit"], fate["tie"]) for fate in Gitmem(repo.path).why(target)["commits"]]


def test_a_commit_is_told_with_its_reasons_and_its_lines_today(shop):
    oid = shop.commits["retry"]
    text = screen(shop, oid[:7])
    for expected in (
        "A resized terminal killed the download.",
        "Downloads survive signals.",
        "https://github.com/acme/shop/pull/12",
        "in v1.1",
        "src/shop/net.py (+2 -0)",
        "src/shop/net.py:21-22  Reader.read_all",
    ):
        assert expected in text
    assert "reverted" not in text
    assert screen(shop, f"https://github.com/acme/shop/commit/{oid}#diff-1") == text


def test_a_reverted_commit_says_so(shop):
    report = Gitmem(shop.path).why(shop.commits["loud"])
    assert [pair["revert"] for pair in report["reverts"]] == [shop.commits["quiet"]]
    assert report["commits"][0]["today"] == []
    assert "It filled the disks." in screen(shop, "#120")


def test_a_number_finds_its_commits_and_no_others(shop):
    retry, timeout, merge = (shop.commits[name] for name in ("retry", "timeout", "merge"))
    for target in ("#12", "PR 12", "12", "https://github.com/acme/shop/pull/12/files"):
        assert ties(shop, target) == [(retry, "merged")]
    assert ties(shop, "#40") == [(timeout, "merged")]
    assert ties(shop, "https://github.com/acme/shop/issues/31") == [(timeout, "cites")]
    assert ties(shop, merge) == [(merge, "named"), (timeout, "merged")]
    with pytest.raises(TargetError, match=r"no commit .* cites #1,"):
        Gitmem(shop.path).why("#1")
    with pytest.raises(TargetError, match="no such commit in this clone"):
        Gitmem(shop.path).why("0123abcd")


def test_lines_are_followed_to_other_files(repo):
    weigh = function("weigh")
    rest = "".join(f"SETTING_{number} = {number}\n" for number in range(30))
    repo.commit("Start", {"a.py": rest})
    oid = repo.commit("Weigh, fixes #77", {"a.py": rest + weigh})
    repo.commit("Split", {"a.py": rest, "b.py": "import os\n" + weigh})
    (fate,) = Gitmem(repo.path).why("#77")["commits"]
    assert (fate["commit"], fate["tie"]) == (oid, "cites")
    assert fate["today"] == [{"path": "b.py", "start_line": 2, "end_line": 7, "symbol": "weigh"}]
    assert "it is not in the history of" in screen(repo, oid, at="HEAD~2")
    assert Gitmem(repo.path).why(oid, save="private")["saved"]["id"]


def test_a_symbol_wins_over_a_revision(repo):
    repo.commit("Start", {"verbs.py": 'HEAD = "head"\n'})
    assert Gitmem(repo.path).why("HEAD")["symbol"]["path"] == "verbs.py"
    assert ties(repo, "HEAD~0") == [(repo.head(), "named")]


def test_show_has_the_diff_of_what_gitmem_reads_redacted_and_within_a_budget(repo):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    repo.commit("Start", {"pay.py": "fee = 1\nrate = 2\n", ".gitmemignore": "private/\n"})
    files = {
        "pay.py": f'fee = 5\nrate = 2\ntoken = "{token}"\n',
        ".env": "COLOUR=teal\n",
        "private/plan.txt": "teal\n",
        "table.py": "".join(f"ROW_{number} = {number}\n" for number in range(5000)),
        "usage.txt": "Pay.\n",
    }
    (shown,) = Gitmem(repo.path).show(repo.commit("Raise the fee", files))
    text = render(show_card([shown]))
    assert "@@ -1,2 +1,3 @@\n-fee = 1\n+fee = 5\n rate = 2\n+token = " in text
    assert token not in text
    assert "teal" not in text
    assert ".env  not read: credential" in text
    assert "no room for" in text
    assert "+Pay." in text
    assert len(text) < 21_000
