"""Plans, records and repairs."""

import os
import shutil
import sys

import pytest

from fixtures.repos.builder import GitRepo
from githooks import HookError, files
from tests.githooks.support import EVENTS, Site, script, snapshot


def add_mixed_hooks(site):
    script(site.hooks / "post-commit", "#!/bin/sh\necho shell\n")
    script(site.hooks / "post-merge", "#!/usr/bin/perl\n")


def test_a_dry_run_writes_nothing_and_plans_what_the_real_run_does(site):
    add_mixed_hooks(site)
    assert site.states() == {"absent"}
    assert site.uninstall() == ([], [])
    for operation in (site.install, site.uninstall):
        before = snapshot(site.root)
        planned = operation(dry_run=True)
        assert snapshot(site.root) == before
        assert operation() == planned
        actions = {step.path.name: step.action for step in planned.steps}
        assert [actions[event] for event in EVENTS[:3]] in (
            ["update", "create", "update"],
            ["restore", "remove", "restore"],
        )
    assert site.states() == {"absent"}


def test_reinstall_records_the_new_interpreter(site):
    add_mixed_hooks(site)
    before = snapshot(site.root)
    site.tool = site.tool._replace(interpreter="/nowhere/python")
    site.install()
    site.tool = site.tool._replace(interpreter=sys.executable)
    assert [(step.action, step.path.name) for step in site.install().steps] == [
        ("update", event) for event in EVENTS
    ]
    assert site.states() == {"active"}
    site.uninstall()
    assert snapshot(site.root) == before


def test_a_bare_repository_without_a_hooks_folder(tmp_path):
    path = GitRepo(tmp_path / "bare.git", "--bare", "--template=").path
    site, before = Site(path, path), snapshot(path)
    site.install()
    assert site.states() == {"active"}
    site.uninstall()
    assert snapshot(path) == before


@pytest.mark.parametrize("damage", [None, "{", "[]", '{"format": 1, "events": 3}', '{"format": 9}'])
def test_markers_stand_in_for_a_lost_record(site, damage):
    add_mixed_hooks(site)
    site.state_dir.parent.mkdir()
    before = snapshot(site.root)
    site.install()
    if damage is None:
        shutil.rmtree(site.state_dir)
    else:
        (site.state_dir / "record.json").write_text(damage)
    assert site.states() == {"active"}
    site.uninstall()
    assert snapshot(site.root) == before


def test_dead_hooks_are_named_and_repaired(site):
    site.install()
    (site.hooks / "post-commit").unlink()
    (site.hooks / "post-merge").chmod(0o644)
    dead = {event: detail for event, state, detail in site.inspect().values() if state == "dead"}
    assert list(dead) == ["post-commit", "post-merge"]
    assert dead["post-commit"].endswith("was removed or replaced; run `stubtool init`")
    assert "is not executable" in dead["post-merge"]
    site.install()
    assert site.states() == {"active"}


def test_reinstall_does_not_enable_a_hook_the_user_disabled(site):
    add_mixed_hooks(site)
    site.install()
    for event in ("post-commit", "post-merge"):
        (site.hooks / event).chmod(0o644)
    steps, notes = site.install()
    assert steps == []
    assert ["chmod +x" in note for note in notes] == [True, True]


def test_an_interpreter_that_lost_the_tool_is_dead(site, monkeypatch):
    site.install()
    monkeypatch.delenv("PYTHONPATH")
    assert site.states() == {"dead"}
    assert "cannot import stubtool" in site.inspect()["post-commit"].detail


def test_a_copied_repository_works_and_uninstalls_on_its_own(site, tmp_path):
    add_mixed_hooks(site)
    before = snapshot(site.root)
    site.install()
    installed = snapshot(site.root)
    copy = Site(shutil.copytree(site.root, tmp_path / "copy"))
    copy.commit()
    assert copy.events() == ["post-commit"]
    copy.uninstall()
    assert (snapshot(copy.root), snapshot(site.root)) == (before, installed)


@pytest.mark.parametrize("failing_name", ["post-commit", "post-merge", "post-applypatch"])
def test_an_install_that_fails_part_way_can_be_undone(site, monkeypatch, failing_name):
    add_mixed_hooks(site)
    before, write = snapshot(site.root), files.write

    def write_until_full(path, text, mode):
        if path.name == failing_name:
            raise OSError(28, os.strerror(28), str(path))
        write(path, text, mode)

    with monkeypatch.context() as patch, pytest.raises(HookError, match="No space left"):
        patch.setattr(files, "write", write_until_full)
        site.install()
    site.uninstall()
    assert snapshot(site.root) == before


def test_inherited_git_variables_do_not_redirect_the_install(site, tmp_path, monkeypatch):
    other = GitRepo(tmp_path / "other").path
    before = snapshot(other)
    monkeypatch.setenv("GIT_DIR", str(other / ".git"))
    site.install()
    assert (site.hooks / "post-commit").exists()
    assert snapshot(other) == before


def test_outside_a_repository_the_error_is_one_line(tmp_path):
    with pytest.raises(HookError, match=r"\Anot a git repository.*; check that .*\Z"):
        Site(tmp_path).install()
