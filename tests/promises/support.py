"""The repository that the samples belong to."""

import json
import os
import shutil
from pathlib import Path

from fixtures.repos.builder import GitRepo

SAMPLES = Path(__file__).with_name("samples")
DECISION, LESSON, ARCHIVED = "e23a9124430c", "c31795ad1b6f", "dc51b0840a5d"


def sample_repository(path):
    repo = GitRepo(path)
    repo.git("fast-import", "--quiet", stdin=(SAMPLES / "history.fi").read_text(encoding="utf-8"))
    repo.git("reset", "--quiet", "--hard")
    repo.day = 100
    return repo


def add_memories(repo):
    shutil.copytree(SAMPLES / "shared", repo.path / ".gitmem")
    shutil.copytree(SAMPLES / "clone", repo.path / ".git/gitmem")
    shutil.copytree(SAMPLES / "user", user_memories())
    return repo


def user_memories():
    return Path(os.environ["HOME"], ".local/share/gitmem/memories")


def lines_of(name):
    return [json.loads(line) for line in (SAMPLES / name).read_text(encoding="utf-8").splitlines()]


def memory_files(repo):
    """The bytes of each memory, by its path within its scope."""
    tops = repo.path / ".gitmem", repo.path / ".git/gitmem/private", user_memories()
    return {
        (top.name, path.relative_to(top).as_posix()): path.read_bytes()
        for top in tops
        for path in top.rglob("*.md")
    }


def narrowed(value, like):
    """Without the fields that were added since `like` was written."""
    if isinstance(value, dict) and isinstance(like, dict):
        return {key: narrowed(value[key], like[key]) for key in like if key in value}
    if isinstance(value, list) and isinstance(like, list) and len(value) == len(like):
        return list(map(narrowed, value, like))
    return value
