"""A small project, and ways to look inside a pack and to forge one."""

import shutil
from pathlib import Path

from fixtures.repos.builder import GitRepo
from gitmem.api import Gitmem, Progress
from gitmem.packs.container import Pack, Part, assemble
from tests.support import function

CORE = function("weigh") + "\n\nclass Scale:\n    def read(self):\n        return weigh([])\n"
APP = "from core import Scale, weigh\n\n\ndef main():\n    return Scale().read() + weigh([1])\n"


class Words(Progress):
    def __init__(self):
        self.said = ""

    def say(self, message):
        self.said += message + "\n"


def project(path, *init_options):
    repo = GitRepo(path, *init_options)
    repo.commit("Start", {"lib.py": CORE, "README.md": "# Scales\n\nThey weigh things.\n"})
    repo.commit("Rename the library", {"lib.py": None, "core.py": CORE, "app.py": APP})
    repo.commit("Round more finely", {"core.py": CORE.replace(", 2)", ", 3)")})
    return repo


def copied(repo, path):
    shutil.copytree(repo.path, path, ignore=shutil.ignore_patterns("gitmem", "hooks"))
    twin = GitRepo(path, create=False)
    twin.day = repo.day
    return twin


def packs(repo, words=None):
    return Gitmem(repo.path, progress=words).pack


def built(repo, name="built.pack", **options):
    path = repo.path.parent / name
    packs(repo).build(path, **options)
    return path


def opened(path):
    return Pack(Path(path).read_bytes(), "pack")


def parts_of(path):
    pack = opened(path)
    return {name: Part(version, dict(pack.rows(name))) for name, version in pack.versions.items()}


def text_in(path):
    rows = (row for part in parts_of(path).values() for row in part.rows.items())
    return b"\n".join(cell for key, fields in rows for cell in (key, *fields)).decode("latin-1")


def forged(path, like, parts, **heading):
    """A pack with a true checksum, whatever its rows."""
    path.write_bytes(assemble(opened(like).heading._replace(**heading), parts, {}))
    return path


def files_under(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}
