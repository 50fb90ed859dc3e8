"""Code for the tests of lines, and ways to ask about one."""

from gitmem.api import Gitmem

POOL = """\
def open_pool(settings):
    pool = Pool(settings.address)
    pool.name = settings.label
{}
    pool.start(settings.workers)
    return pool
"""


CLOSE = "def close_pool(pool):\n    pool.drain()\n    pool.stop()\n"


def pool(*lines):
    return POOL.format("\n".join(f"    {line}" for line in lines))


def line_of(repo, path, text):
    """Return the target of the last line that holds a text."""
    lines = (repo.path / path).read_text().splitlines()
    return f"{path}:{max(number for number, line in enumerate(lines, 1) if text in line)}"


def asked(repo, path, text):
    return Gitmem(repo.path).why(line_of(repo, path, text))["line"]


def kinds(line):
    return [touch["kind"] for touch in line["touches"]]
