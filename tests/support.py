"""Small helpers that several test modules share."""

import time
from pathlib import Path

from fixtures.repos.builder import GitRepo
from gitmem.api import Gitmem
from gitmem.cards.terminal import render
from gitmem.cards.why_asked import answer_card
from gitmem.git.repository import Repository
from gitmem.index.state import load_files
from gitmem.store.cache import Cache
from gitmem.store.keywords import Keywords

# 511 levels of indentation overflow a buffer in the Python grammar's scanner.
CRASHING_PYTHON = (
    "".join(f"{' ' * depth}if crashword:\n" for depth in range(600)) + " " * 600 + "'x'\n"
)


def function(name, *statements, parameters="items", doc=None):
    """Python source for a function that is long enough to be told from others by its body."""
    body = statements or (
        "total = 0",
        "for item in items:",
        "    if item.enabled and item.weight > 0:",
        "        total += item.weight * item.factor",
        "return round(total / len(items), 2)",
    )
    lines = [f'"""{doc}"""'] * bool(doc) + list(body)
    return f"def {name}({parameters}):\n" + "".join(f"    {line}\n" for line in lines)


def found(repo, query, **options):
    """The path, or for a commit the subject, of each result."""
    results = Gitmem(repo.path).search(query, **options)["results"]
    return [result["path"] or result["title"] for result in results]


def history(repo, target, **options):
    report = Gitmem(repo.path).why(target, **options)
    return [(change["commit"], change["changes"]) for change in report["history"]]


def screen(repo, target, everything=False, **options):
    report = Gitmem(repo.path).why(target, everything=everything, **options)
    return render(answer_card(report, everything=everything))


def cache_of(repo):
    return Cache(Repository(str(repo.path)))


def index_contents(repo):
    """All that the index holds, read without bringing it up to date."""
    keywords = Keywords(cache_of(repo).keywords)
    return sorted(keywords.records()), load_files(keywords)


def clone(repo, destination, *options):
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "--quiet", *options, Path(repo.path).as_uri(), destination)
    return GitRepo(destination, create=False)


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


def processes_in(folder):
    """The command line of each live process that works in this folder, by process id."""
    working = {}
    for entry in Path("/proc").glob("[0-9]*"):
        try:
            if (entry / "cwd").resolve().is_relative_to(Path(folder).resolve()):
                working[int(entry.name)] = (entry / "cmdline").read_text().replace("\0", " ")
        except OSError:
            continue
    return working


def running(project, words):
    """The ids of the processes in a project that have these words in their command line."""
    return [pid for pid, command in processes_in(project.path).items() if words in command]
