"""What a later version wrote is refused with the remedy, and stays as it is.

tests/packs/ tries a newer pack, and tests/memory/ reading and editing a newer file.
"""

import json

import pytest

from gitmem.api import GitmemError
from tests.memory.support import Heard, gitmem, listed
from tests.promises.support import DECISION, memory_files

NEWER = """\
---
format: 2
id: 0123456789ab
kind: qa
created: 2020-01-01
source: capture
pinned: until-release
anchors: {weigh: [body, signature]}
---

Ask in /home/someone/notes about the weights.
"""
UPGRADE = "format 2.*upgrade gitmem"


def test_a_newer_memory_is_never_written_back_in_part(repo, tmp_path):
    repo.write({".git/gitmem/private/qa/newer.md": NEWER})
    api, before = gitmem(repo), memory_files(repo)

    with pytest.raises(GitmemError, match=UPGRADE):
        api.share("0123")
    with pytest.raises(GitmemError, match=UPGRADE):
        api.memory.export(tmp_path / "backup.jsonl")
    assert api.memory.prune(older_than=1)["memories"] == []
    api.memory.forget("0123")
    api.memory.restore("0123")

    assert memory_files(repo) == before and not (tmp_path / "backup.jsonl").exists()


def test_a_newer_export_is_not_written_over(project, tmp_path):
    backup = tmp_path / "backup.jsonl"
    backup.write_text(held := json.dumps({"format": 2, "id": DECISION, "parts": ["New."]}) + "\n")
    for action in (gitmem(project).memory.export, gitmem(project).memory.import_):
        with pytest.raises(GitmemError, match=UPGRADE):
            action(backup)
    assert backup.read_text() == held


def test_newer_settings_stop_all_storing_and_new_keys_do_not(repo):
    rest = "[memory]\ncapture = false\nretention = 'short'\n"
    repo.write({".gitmem/config.toml": f"format = 2\n{rest}"})
    heard = Heard()
    for action in (gitmem(repo, heard).index, lambda: gitmem(repo).remember("Weigh twice.")):
        with pytest.raises(GitmemError, match=r"\.gitmem/config\.toml"):
            action()
    assert "has format 2, so it is not read; upgrade gitmem" in heard.messages[0]
    assert gitmem(repo).why("weigh")["complete"]

    repo.write({".gitmem/config.toml": f"format = 1\n{rest}"})
    heard = Heard()
    saved = gitmem(repo, heard).remember("Weigh twice.")
    assert heard.messages == [".gitmem/config.toml: memory.retention is no setting"]
    assert listed(repo) == [saved["id"]]
