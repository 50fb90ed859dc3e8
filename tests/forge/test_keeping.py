"""Discussions outlive a rebuild of the cache, and go when the user says so."""

from pathlib import Path

import pytest

from gitmem.api import Gitmem, GitmemError
from gitmem.cli import main
from gitmem.forge import copies, store
from gitmem.store import cache
from tests.forge.support import (
    Notices,
    is_on_disk,
    labels_of,
    set_own_settings,
    squashed_fix,
    sync,
    texts,
)


@pytest.fixture
def synced(repo, github):
    squashed_fix(repo, github)
    sync(repo)
    return Gitmem(repo.path)


def is_whole(repo):
    report = sync(repo)
    counts = (report["requests"], report["changed"], report["comments"])
    return counts == (3, 0, 4) and labels_of(repo, repo.head()) == ["#2"]


def test_a_new_version_of_the_cache_takes_them_over(repo, synced, monkeypatch):
    monkeypatch.setattr(cache, "CACHE_VERSION", cache.CACHE_VERSION + 1)
    synced.index()
    assert len(list(Path(synced.status()["cache_path"]).glob("v*"))) == 1
    assert is_whole(repo)


def test_taking_them_over_goes_on_after_an_interruption(repo, synced, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(cache, "CACHE_VERSION", cache.CACHE_VERSION + 1)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(copies, "take_records", interrupt)
        synced.index()
    assert is_whole(repo)


def test_those_of_another_form_are_fetched_again(repo, synced, monkeypatch):
    monkeypatch.setattr(cache, "CACHE_VERSION", cache.CACHE_VERSION + 1)
    monkeypatch.setattr(store, "FORM_VERSION", store.FORM_VERSION + 1)
    assert synced.status()["discussions"]["project"] is None


def test_a_new_pattern_redacts_them_and_loses_none(repo, synced):
    synced.index()
    set_own_settings("[privacy]\nredact_patterns = ['drops calls']\n")
    synced.index()
    assert texts(repo, "#1") == ["The bank [redacted: custom]."]
    assert not is_on_disk(repo, "drops calls")
    assert sync(repo)["requests"] == 3


def test_they_outlive_a_damaged_index(repo, synced):
    synced.index()
    for meta in (repo.path / ".git" / "gitmem").rglob("meta.json"):
        meta.write_text("garbage")
    synced.index(full=True)
    assert is_whole(repo)


def test_damaged_facts_are_fetched_again(repo, synced):
    (facts,) = (repo.path / ".git" / "gitmem").rglob("facts.sqlite")
    facts.write_bytes(b"garbage" * 1000)
    assert sync(repo)["comments"] == 4


def test_only_a_remote_that_is_another_project_drops_them(repo, github, synced):
    repo.git("remote", "set-url", "origin", "https://github.com/acme/store")
    with pytest.raises(GitmemError, match="404"):
        sync(repo)
    github.project = "acme/store"
    report = sync(repo)
    assert (report["project"], report["changed"]) == ("https://github.com/acme/store", 0)

    github.project = "acme/other"
    github.issues[1]["created_at"] = "2001-01-01T00:00:00Z"
    repo.git("remote", "set-url", "origin", "https://github.com/acme/other")
    notices = Notices()
    assert Gitmem(repo.path, progress=notices).forge.sync()["changed"] == 2
    assert "the discussions of https://github.com/acme/store are dropped" in notices.said


def test_status_and_doctor_tell_of_them_without_asking(repo, github, synced, capsys):
    def check():
        return next(each for each in synced.doctor()["checks"] if each["name"] == "discussions")

    main(["-C", str(repo.path), "status"])
    assert "1 pull request, 1 issue and 4 comments; all, as of" in capsys.readouterr().out
    assert check()["ok"]
    github.allowance = 0
    sync(repo)
    github.requests.clear()
    assert (check()["ok"], check()["optional"]) == (False, True)
    repo.git("remote", "set-url", "origin", "https://github.com/acme/other")
    assert "fetches those of https://github.com/acme/other" in check()["detail"]
    assert github.requests == []


def test_clear_erases_every_copy(repo, synced, tmp_path):
    assert "drops calls" in str(synced.search("bank drops calls"))
    synced.why("pay.py:1")
    synced.pack.build(tmp_path / "pack", discussions=True)
    synced.pack.load(tmp_path / "pack")
    assert synced.forge.clear()["comments"] == 4
    assert not is_on_disk(repo, "drops calls")
    assert not is_on_disk(repo, "gitmempk")
    assert synced.forge.clear()["project"] is None
    assert sync(repo)["comments"] == 4


def test_uninstall_names_them_and_erases_them(repo, synced):
    assert "the cache, with the fetched discussions" in str(synced.uninstall()["steps"])
    assert not (repo.path / ".git" / "gitmem").exists()
