"""What the search benchmarks share: indexed clones, and answers with the evidence behind them."""

import contextlib
import copy
import json
import os
import tempfile
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from benchmarks.harness import Scratch
from gitmem.api import Gitmem
from gitmem.search import pipeline
from gitmem.search.blending import rank
from gitmem.search.evidence import Evidence
from gitmem.search.results import location_of

KEYWORDS, HYBRID = MODES = ("keywords", "hybrid")
OWN_KEYS = Path(__file__).parent.parent / "keys"


def rows_of(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def grouped(rows, *fields):
    groups = {}
    for row in rows:
        groups.setdefault(tuple(row[field] for field in fields), []).append(row)
    return groups


class Answer(NamedTuple):
    row: dict
    confidence: str
    results: list
    evidence: Evidence

    def without(self, *rules):
        """The same page, ranked again with these rules left out."""
        page = rank(self.evidence, rules)[: len(self.results)]
        return self._replace(results=[location_of(each.record) for each in page])


class Bench:
    """A clone with a HOME of its own, asked in this process."""

    def __init__(self, scratch, options):
        self.scratch, self.options = scratch, options

    @contextlib.contextmanager
    def gitmem(self, mode=KEYWORDS):
        environment = {
            **self.scratch.environment,
            "GITMEM_EMBEDDER": str(self.options.model) if mode == HYBRID else "none",
        }
        with mock.patch.dict(os.environ, environment, clear=True):
            yield Gitmem(self.scratch.path)

    def check_out(self, commit):
        self.scratch.git("checkout", "--quiet", "--force", "-B", "benchmark", commit)

    def worktree_at(self, commit):
        """It has an index of its own, and shares the clone's parses and vectors."""
        scratch = copy.copy(self.scratch)
        scratch.path = self.scratch.path.with_name(commit)
        if not scratch.path.exists():
            self.scratch.git("worktree", "add", "--quiet", "--detach", str(scratch.path), commit)
        return Bench(scratch, self.options)

    def index(self):
        has_vectors = HYBRID in self.options.modes
        with self.gitmem(HYBRID if has_vectors else KEYWORDS) as gitmem:
            gitmem.index(embed=True)  # it waits for the call graph too

    def forget_all(self):
        self.scratch.git("clean", "--quiet", "--force", "-d", ".gitmem")

    def ask(self, row, mode, query=None, **filters):
        seen, gather = [], pipeline.gather

        def watched(*arguments):
            seen.append(gather(*arguments))
            return seen[-1]

        with self.gitmem(mode) as gitmem, mock.patch.object(pipeline, "gather", watched):
            report = gitmem.search(query or row["query"], **filters)
        is_as_asked = report["mode"] == mode or seen[-1].query.is_literal
        assert is_as_asked, f"{row['id']} was answered in mode {report['mode']}"
        return Answer(row, report["confidence"], report["results"], seen[-1])


@contextlib.contextmanager
def bench(options, repository, name=None):
    """Of an empty repository if `repository` is None. With --keep, its vectors outlast the run."""
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(options.keep or temporary, name or repository)
        folder.mkdir(parents=True, exist_ok=True)
        scratch = Scratch(folder, options.repos / repository if repository else None)
        if options.reranker:
            settings = scratch.home / ".config/gitmem/config.toml"
            settings.parent.mkdir(parents=True, exist_ok=True)
            model = json.dumps(str(options.reranker))
            settings.write_text(f'[rerank]\nprovider = "local"\nmodel = {model}\n')
        try:
            yield Bench(scratch, options)
        finally:
            (scratch.home / ".config/gitmem/config.toml").unlink(missing_ok=True)
