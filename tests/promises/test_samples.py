"""What 0.1.0 wrote is still read whole."""

import json
import shutil
import tomllib
from pathlib import Path

from fixtures.models import minilm  # noqa: F401
from gitmem.git.repository import Repository
from gitmem.packs.source_commit import part_version
from gitmem.settings import Settings, load_settings
from gitmem.store import cache
from tests.memory.support import Heard, gitmem, listed, on, recalled
from tests.promises.support import (
    ARCHIVED,
    DECISION,
    SAMPLES,
    lines_of,
    memory_files,
    narrowed,
    sample_repository,
)
from tests.support import cache_of, index_contents

EVERY_SCOPE = ("shared", "private", "user")


def test_memories_keep_their_fields_and_states(project):
    expected, heard, before = lines_of("shown.jsonl"), Heard(), memory_files(project)
    ids = [each["memory"]["id"] for each in expected]
    for each in expected:
        if each["memory"]["source"] == "capture":
            each["memory"]["topic"] = each["memory"].pop("title")  # the title is now its decision

    assert sorted(listed(project, everything=True)) == sorted(ids)
    assert narrowed(gitmem(project, heard).show(*ids), expected) == expected
    exported = gitmem(project).memory.export(scopes=EVERY_SCOPE)["memories"]
    assert narrowed(exported, lines_of("export.jsonl")) == lines_of("export.jsonl")
    assert recalled(project, "pharmacies milligrams", kinds=["note"]) == [DECISION]
    assert on(project, "tare")["a83fa36f925b"]["produced"] == project.git("rev-parse", "HEAD~")
    assert (heard.messages, memory_files(project)) == ([], before)


def test_the_archive_the_proposals_and_the_verdicts_are_kept(project):
    api = gitmem(project)
    (waiting,) = api.memory.proposals()["proposals"]
    assert waiting["statement"].startswith("We decided to cap `tare`")
    assert api.memory.curate(now=True, dry_run=True)["conversations"] == 0
    suggestions = api.next.suggest(everything=True)["suggestions"]
    assert [each["title"] for each in suggestions if each["verdict"]] == ["Support ounces."]
    api.memory.restore(ARCHIVED)
    assert api.show(ARCHIVED)[0]["title"] == "Is the printer on?"


def test_an_export_brings_every_memory_back(repo):
    expected = lines_of("export.jsonl")

    report = gitmem(repo).memory.import_(SAMPLES / "export.jsonl")

    assert (len(report["imported"]), report["problems"]) == (len(expected), [])
    exported = gitmem(repo).memory.export(scopes=EVERY_SCOPE)["memories"]
    assert narrowed(exported, expected) == expected


def test_every_setting_keeps_its_value(repo):
    places = {"team": ".gitmem/config.toml", "personal": ".git/gitmem/config.toml"}
    for name, place in places.items():
        text = (SAMPLES / f"settings/{name}.toml").read_text()
        written = [value for table in tomllib.loads(text).values() for value in table.values()]
        repo.write({place: text})
        read = zip(load_settings(Repository(str(repo.path))), Settings(), strict=True)
        # Each value in a sample differs from its default.
        taken = [list(it) if isinstance(it, tuple) else it for it, usual in read if it != usual]
        assert sorted(taken, key=repr) == sorted(written, key=repr)
        repo.write({place: None})


def test_a_pack_gives_what_still_fits_and_the_same_answers(repo, tmp_path, minilm, monkeypatch):  # noqa: F811
    with monkeypatch.context() as patch:
        patch.setenv("GITMEM_EMBEDDER", minilm)
        report = gitmem(repo).pack.load(SAMPLES / "format-1.pack")

    versions = {part["name"]: part["version"] for part in report["parts"]}
    assert set(versions) == {"parses", "calls", "commits", "lineage", "vectors"}
    # Commits and vectors outlast every version. Its lineage quotes removed code.
    loaded = {"commits": 7, "vectors": 19, "lineages": 0, "files": 7, "calls": 5}
    skipped = ["lineage"]
    if versions["parses"] != part_version("parses"):  # another parser's facts are made again
        loaded |= {"files": 0, "calls": 0}
        skipped = ["parses", "calls", "lineage"]
    assert narrowed(report["loaded"], loaded) == loaded
    assert [each["part"] for each in report["skipped"]] == skipped

    def answers(where):
        api = gitmem(where)
        api.index()
        return index_contents(where), api.callers("weigh"), api.why("weigh", everything=True)

    assert answers(repo) == answers(sample_repository(tmp_path / "plain"))


def test_an_older_wiki_is_updated_and_an_older_init_undone(repo):
    repo.write(json.loads((SAMPLES / "written.json").read_text(encoding="utf-8")))
    assert load_settings(Repository(str(repo.path))).share_captured

    assert gitmem(repo).wiki()["ok"]
    shutil.rmtree(repo.path / "docs")
    assert gitmem(repo).uninstall()["problems"] == []

    assert repo.git("status", "--porcelain", "--ignored") == ""
    hooks = repo.path.glob(".git/hooks/post-*")
    left = {path.name: path.read_text() for path in hooks if path.suffix != ".sample"}
    assert left == {"post-commit": "#!/bin/sh\necho mine >>.git/ran\n"}
    assert (repo.path / ".git/info/exclude").read_text() == ".gitmem\n"


def test_an_older_wiki_keeps_its_names_notes_and_edits(repo):
    written = json.loads((SAMPLES / "written.json").read_text(encoding="utf-8"))
    written["docs/wiki/scales.md"] += "Our note.\n"
    edited = written["docs/wiki/top-level.md"].replace("## Files", "Our words.\n\n## Files")
    repo.write({**written, "docs/wiki/top-level.md": edited})

    states = {page["path"]: page["state"] for page in gitmem(repo).wiki()["pages"]}

    assert states == {
        "docs/wiki/README.md": "updated",
        "docs/wiki/scales.md": "updated",
        "docs/wiki/top-level.md": "left",
    }
    scales = (repo.path / "docs/wiki/scales.md").read_text(encoding="utf-8")
    assert "**Never round**" in scales and scales.endswith("-->\nOur note.\n")
    assert (repo.path / "docs/wiki/top-level.md").read_text(encoding="utf-8") == edited


def test_the_cache_of_another_version_is_replaced(project, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(cache, "CACHE_VERSION", cache.CACHE_VERSION - 1)
        work, older = gitmem(project).index(), Path(cache_of(project).current)
        contents = index_contents(project)
    before = memory_files(project)

    assert gitmem(project).index() == work and work["parsed"]
    assert not older.exists() and index_contents(project) == contents
    assert recalled(project, "drift reset") == ["f51d33b84ec8"]
    assert memory_files(project) == before
