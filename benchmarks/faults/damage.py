"""Cache files cut, garbled or deleted. Their kinds are found by walking a cache."""

import re
import shutil

from benchmarks.faults import checks, embedder
from gitmem.api import Gitmem

_BLOCK = 4096


def cut(path, chance):
    path.write_bytes(path.read_bytes()[: chance.randrange(path.stat().st_size)])


def emptied(path, _):
    path.write_bytes(b"")


def deleted(path, _):
    path.unlink()


def _overwrite(path, start, make, length):
    data = bytearray(path.read_bytes())
    data[start : start + length] = make(len(data[start : start + length]))
    path.write_bytes(data)


def block_zeroed(path, chance):
    _overwrite(path, chance.randrange(0, path.stat().st_size, _BLOCK), bytes, _BLOCK)


def block_garbled(path, chance):
    _overwrite(path, chance.randrange(0, path.stat().st_size, _BLOCK), chance.randbytes, _BLOCK)


def bytes_garbled(path, chance):
    """Where there is data: most of a small database is empty."""
    used = [at for at, byte in enumerate(path.read_bytes()) if byte] or [0]
    _overwrite(path, chance.choice(used), chance.randbytes, chance.choice([1, 8, 64]))


DAMAGES = [cut, emptied, deleted, block_zeroed, block_garbled, bytes_garbled]


def files_by_kind(cache):
    """Names that differ only in a hash or a number are of one kind."""
    kinds = {}
    for path in sorted(cache.rglob("*")):
        if path.is_file() and path.stat().st_size:
            name = path.relative_to(cache).as_posix().partition("/")[2]
            kinds.setdefault(re.sub(r"[0-9a-f]{8,}|(?<=\.)\d+(?=\.)", "*", name), []).append(path)
    return kinds


def survey(trial, url):
    """Keeps a state that has vectors too, and notes the kinds of file in its cache."""
    project = trial.start_from("warm")
    embedder.choose(project, url)
    Gitmem().index(embed=True)
    Gitmem().search(embedder.QUESTION)
    shutil.rmtree(project.folder / "home/.local/share/gitmem/repositories")
    project.keep_as(trial.world.folder / "embedded")
    trial.note = sorted(files_by_kind(project.cache)), embedder.by_meaning(project)


def spoil(trial, kind, damage, url, expected):
    project = trial.start_from("embedded")
    path = trial.random.choice(files_by_kind(project.cache)[kind])
    before = path.read_bytes()
    damage(path, trial.random)
    trial.landed = not path.exists() or path.read_bytes() != before
    trial.note = f"{kind} {damage.__name__}"

    def examine_vectors():
        embedder.choose(project, url)
        Gitmem().search(embedder.QUESTION)
        Gitmem().index(embed=True)
        yield checks.INDEX, checks.differences(embedder.by_meaning(project), expected)

    if "vectors" in kind:
        trial.run_checks(examine_vectors)
    trial.check_all()
