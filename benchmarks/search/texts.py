"""What it costs, in tokens and in quality, to embed other texts than those that gitmem chooses.

The projects add a file with a changelog entry in each commit. The entry tells of the change in
other words, so it serves as a question about that commit, and about the tests and docs it added.
"""

import contextlib
import re
from statistics import fmean
from typing import NamedTuple
from unittest import mock

from benchmarks.performance.subjects import PYTEST
from gitmem.git.repository import Repository
from gitmem.index.roles import is_test
from gitmem.store.cache import Cache
from gitmem.store.keywords import Keywords
from gitmem.vectors.models.local import load_tokenizer
from gitmem.vectors.storage import collection, record_map
from gitmem.vectors.texts import text_of

_MODEL_TOKENS = 256
_PLAIN_LENGTH = 200
_QUESTIONS = 300
_MIN_QUESTION_WORDS = 4
# A shorter line of a doc is likely to stand in other sections too.
_MIN_DOC_LINE = 50
_ENTRY_KINDS = ("bugfix", "feature", "improvement", "doc")


class Project(NamedTuple):
    name: str
    commit: str
    # Folders. Those of the docs leave out the changelog, which holds the questions themselves.
    entries: str
    tests: tuple
    docs: tuple


# The gists were chosen on the first alone.
PROJECTS = (
    Project(
        PYTEST.name,
        PYTEST.commit,
        "changelog/",
        ("testing/",),
        ("doc/en/how-to/", "doc/en/reference/", "doc/en/explanation/", "doc/en/example/"),
    ),
    Project("aio-libs/aiohttp", "495e7783", "CHANGES/", ("tests/",), ("docs/",)),
)


def _as_it_stands(record):
    if record.kind == "code" and not is_test(record.path):
        return text_of(record)
    return " ".join(record.text.split())[:_PLAIN_LENGTH]


CHOICES = {"as they stand": _as_it_stands, "gists": text_of}


@contextlib.contextmanager
def embedding(choice):
    with (
        mock.patch.object(record_map, "text_of", CHOICES[choice]),
        mock.patch.object(collection, "TEXT_VERSION", choice),
    ):
        yield


def _records(clone):
    with clone.gitmem() as gitmem:
        gitmem.index()
        return Keywords(Cache(Repository(str(clone.scratch.path))).keywords).records()


def tokens(clone, choice):
    """Count the tokens of a clone's distinct texts."""
    tokenizer = load_tokenizer(str(clone.options.model / "tokenizer.json"), _MODEL_TOKENS)
    texts = set(filter(None, map(CHOICES[choice], _records(clone))))
    return sum(len(tokenizer.encode(text).ids) for text in texts)


def _entries(scratch, folder):
    """Yield each commit that added one changelog entry, with that entry's first sentence."""
    log = ["log", "--no-merges", "--no-renames", "--diff-filter=A", "--format=%x00%H"]
    patterns = [f"{folder}*.{kind}*" for kind in _ENTRY_KINDS]
    listed = scratch.git(*log, "--name-only", "--full-diff", "--", *patterns).split("\0")[1:]
    for commit, *paths in map(str.split, listed):
        entries = [path for path in paths if path.startswith(folder)]
        if len(entries) == 1:
            text = re.sub(r":\w+:|[`~]", "", scratch.git("show", f"{commit}:{entries[0]}"))
            words = re.split(r"\.\s|-- by", text)[0].split()
            if len(words) >= _MIN_QUESTION_WORDS:
                yield commit, " ".join(words)


def questions(clone, project):
    """Return rows of questions by what they ask for. Each lists the ids of its right records."""
    records = [record for record in _records(clone) if record.path]
    docs = [r for r in records if r.kind == "doc" and r.path.startswith(project.docs)]
    tests = {}
    for record in records:
        if record.symbol and record.path.startswith(project.tests):
            tests.setdefault(record.symbol.rpartition(".")[2], []).append(record.id)

    rows = {"commit": [], "test": [], "doc": []}

    def add(sought, query, right, kind, folders=()):
        if right:
            filters = {"kinds": [kind], "paths": [f"/{folder}" for folder in folders]}
            rows[sought].append({"id": query, "query": query, "right": right, "filters": filters})

    for commit, query in _entries(clone.scratch, project.entries):
        patch = clone.scratch.git("show", "-U0", "--format=", commit, "--", "*.py", *project.docs)
        names = re.findall(r"(?m)^\+\s*(?:async )?def (test\w+)", patch)
        lines = re.findall(rf"(?m)^\+ *(\S.{{{_MIN_DOC_LINE},}})", patch)
        own_tests = [tests[name][0] for name in names if len(tests.get(name, ())) == 1]
        own_docs = [r.id for r in docs if r.path in patch and any(s in r.text for s in lines)]
        add("commit", query, [commit], "commit")
        add("test", query, own_tests, "code", project.tests)
        add("doc", query, own_docs, "doc", project.docs)
    return {name: own[:: max(len(own) // _QUESTIONS, 1)][:_QUESTIONS] for name, own in rows.items()}


def found(clone, questions, mode):
    """For each kind of question, return how often a right record is among the first five."""

    def is_found(row):
        results = clone.ask(row, mode, limit=5, **row["filters"]).results
        return any((result["commit"] or result["id"]) in row["right"] for result in results)

    return [fmean(map(is_found, rows)) for rows in questions.values()]
