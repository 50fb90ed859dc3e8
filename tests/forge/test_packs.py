"""A pack carries discussions when asked, so that one fetch serves a team."""

import json

import pytest

from gitmem.api import Gitmem, GitmemError
from gitmem.packs.container import Part
from tests.forge.support import (
    add_many,
    get,
    labels_of,
    set_own_settings,
    squashed_fix,
    sync,
    texts,
)
from tests.packs.support import built, copied, forged, parts_of, text_in


def load(repo, pack):
    return Gitmem(repo.path).pack.load(pack)


def test_a_teammate_gets_them_and_goes_on_from_there(repo, github, tmp_path):
    commit = squashed_fix(repo, github)
    add_many(github, 120)
    sync(repo)
    assert "drops calls" not in text_in(built(repo))
    pack = built(repo, discussions=True)
    mate = copied(repo, tmp_path / "mate")
    github.requests.clear()
    assert load(mate, pack)["loaded"]["discussions"] == 122
    assert (labels_of(mate, commit), texts(mate, "#1")) == (["#2"], ["The bank drops calls."])
    assert github.requests == []
    report = sync(mate)
    assert report["changed"] == 0
    assert report["requests"] <= 5
    assert "drops calls" not in text_in(built(mate))


def test_a_later_pack_brings_deletions_and_an_earlier_one_undoes_none(repo, github, tmp_path):
    add_many(github, 2)
    repo.commit("Start")
    sync(repo)
    first = built(repo, "first.pack", discussions=True)
    mate = copied(repo, tmp_path / "mate")
    load(mate, first)
    github.delete_issue(1)
    github.comments[2].clear()
    sync(repo)
    load(mate, built(repo, "second.pack", discussions=True))
    for clone in (mate, repo):
        assert load(clone, first)["skipped"][0]["reason"] == "this clone has newer ones"
        assert (get(clone, "#1"), texts(clone, "#2")) == (None, [])


def test_confidential_and_internal_text_is_never_packed(repo, gitlab):
    repo.commit("Start")
    gitlab.add_note(gitlab.add("#", "Secret title", confidential=True), "Secret comment.")
    public = gitlab.add("#", "Public title")
    gitlab.add_note(public, "Secret note.", internal=True)
    gitlab.add_note(public, "Secret old note.", confidential=True)
    gitlab.add_note(public, "Public note.")
    assert sync(repo)["comments"] == 4
    pack = built(repo, discussions=True)
    assert "Public note." in text_in(pack)
    assert "Secret" not in text_in(pack)
    assert load(repo, pack)["loaded"]["discussions"] == 1
    assert Gitmem(repo.path).status()["discussions"]["comments"] == 4


def test_issues_that_only_members_can_read_are_never_packed(repo, gitlab):
    repo.commit("Start")
    gitlab.settings["issues_access_level"] = "private"
    gitlab.add("#", "Secret title")
    gitlab.add("!", "Public title")
    sync(repo)
    text = text_in(built(repo, discussions=True))
    assert "Public title" in text
    assert "Secret" not in text


def test_patterns_and_withheld_paths_hold_on_both_sides(repo, github, tmp_path):
    squashed_fix(repo, github)
    sync(repo)
    set_own_settings("[privacy]\nredact_patterns = ['drops']\n[embeddings]\nnever = ['pay.py']\n")
    pack = built(repo, discussions=True)
    assert "drops" not in text_in(pack)
    assert "Why three?" not in text_in(pack)
    set_own_settings("[privacy]\nredact_patterns = ['bank']\n")
    mate = copied(repo, tmp_path / "mate")
    load(mate, pack)
    assert texts(mate, "#1") == ["The [redacted: custom] [redacted: custom] calls."]


def test_another_projects_numbers_are_skipped(repo, github, tmp_path):
    squashed_fix(repo, github)
    sync(repo)
    fork = copied(repo, tmp_path / "fork")
    fork.git("remote", "set-url", "origin", "https://github.com/bob/shop")
    (skipped,) = load(fork, built(repo, discussions=True))["skipped"]
    assert "this clone follows https://github.com/bob/shop" in skipped["reason"]
    assert get(fork, "#1") is None


def test_shards_hold_them_once(repo, github, tmp_path):
    squashed_fix(repo, github)
    sync(repo)
    shards = [built(repo, f"{each}.pack", discussions=True, shard=(each, 2)) for each in (1, 2)]
    Gitmem(repo.path).pack.merge(tmp_path / "whole.pack", shards)
    assert (
        load(copied(repo, tmp_path / "mate"), tmp_path / "whole.pack")["loaded"]["discussions"] == 2
    )


def test_a_malformed_row_refuses_the_pack(repo, github, tmp_path):
    squashed_fix(repo, github)
    sync(repo)
    pack = built(repo, discussions=True)
    parts = parts_of(pack)
    version, rows = parts["discussions"]
    mate = copied(repo, tmp_path / "mate")
    changes = [
        (b"#2", '"#2"', '"#3"'),
        (b"#2", '"#1"', '"--help"'),
        (b"#2", '"merged"', '"odd"'),
        (b"#2", repo.head(), "--output=file"),
        (b"#2", "https://", "javascript:"),
        (b"#2", "false", "true"),
        (b"#2", str(get(repo, "#2").created), "9" * 15),
        (b"#2", "Retry", "\\ud800"),
        (b"origin", json.dumps(json.loads(rows[b"origin"][0])[1][0]), "9999999999"),
    ]
    for key, old, new in changes:
        (row,) = rows[key]
        assert old.encode() in row
        changed = Part(version, rows | {key: (row.replace(old.encode(), new.encode(), 1),)})
        with pytest.raises(GitmemError, match="a row of its discussions is malformed"):
            load(mate, forged(tmp_path / "bad.pack", pack, parts | {"discussions": changed}))
    assert get(mate, "#1") is None
