"""Ask a lazy call graph and the whole one about the same symbols, and compare the answers.

Each question goes to a lazy graph that has been asked nothing else. A symbol *differs* if any
answer about it does. *Read* is the share of the code whose programs its callers took. A name is
*unfound* if a file provides it, though the lazy graph would not look for it there.
"""

import contextlib
import random
import subprocess
from statistics import quantiles

from benchmarks.harness import arguments, print_table
from callgraph.languages import language_of
from callgraph.lazy.links import LazyLinks
from callgraph.lazy.partial import possible_providers, words_of_providers
from callgraph.links import Links
from callgraph.parser import ParserPool
from callgraph.program import Program
from callgraph.sources import Sources
from gitmem.git.repository import Repository
from gitmem.git.snapshot import Snapshot
from gitmem.index.roles import is_secondary
from gitmem.index.skips import Skipped, indexable_text
from tests.calls.support import QUESTIONS, answer


class WatchedFiles:
    """The files of a `Sources`, which note whose programs are asked for."""

    def __init__(self, sources, texts):
        self.versions, self.text, self.prepare = sources.versions, sources.text, sources.prepare
        self.count_name = sources.count_name
        self.texts = lambda: texts
        self._sources = sources
        self.read = set()

    def packed(self, path):
        self.read.add(path)
        return self._sources.packed(path)


def files_of(folder):
    """The code of a clone's HEAD, without what an index skips."""
    head = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=folder, text=True).strip()
    repository = Repository(str(folder))
    snapshot = Snapshot(repository, head)
    files = {}
    for path in snapshot.files:
        if language_of(path) or path.endswith((".json", ".mod", ".toml")):
            with contextlib.suppress(Skipped):
                files[path] = indexable_text(snapshot, path, snapshot.read(path), lenient=False)
    repository.close()
    return files


def unfound_names(sources, texts):
    for path, text in texts.items():
        _, provides = Program.heading(sources.packed(path))
        words = words_of_providers({path: text})
        for name in provides:
            if not possible_providers(words, name):
                yield path, name


def compare(sources, count, show):
    texts = sources.texts()
    size = sum(len(text.source) for text in texts.values())
    whole = Links(sources.store)
    nodes = sorted(node for node in whole.everything() if node.kind != "test")
    nodes = [node for node in nodes if not is_secondary(node.path)]
    nodes = random.Random(0).sample(nodes, min(count, len(nodes)))
    differing = set()
    shares = []
    for node in nodes:
        for question in QUESTIONS:
            files = WatchedFiles(sources, texts)
            with contextlib.closing(LazyLinks(files)) as lazy:
                found = answer(lazy, question, node.path, node.id)
            if question == "callers":
                shares.append(sum(len(sources.text(path)) for path in files.read) / size)
            expected = answer(whole, question, node.path, node.id)
            if found != expected:
                differing.add(node)
                if show:
                    rows = [row for row in expected if row not in found]
                    rows += [row for row in found if row not in expected]
                    print(f"{question} of {node.path}:{node.qualified}: {len(rows)}, {rows[:1]}")
    unfound = list(unfound_names(sources, texts))
    if show and unfound:
        print("unfound:", unfound[:10])
    deciles = quantiles(shares, n=10)
    return [len(texts), len(nodes), len(differing), len(unfound), deciles[4], deciles[8]]


def main():
    parser = arguments(__doc__)
    parser.add_argument("names", nargs="+", metavar="OWNER/NAME")
    parser.add_argument("--symbols", type=int, default=100, help="how many to draw from each")
    parser.add_argument("--show", action="store_true", help="print each difference")
    options = parser.parse_args()
    rows = []
    for name in options.names:
        with ParserPool() as parsers, contextlib.closing(Sources(parsers)) as sources:
            sources.update(files_of(options.repos / name))
            rows.append([name, *compare(sources, options.symbols, options.show)])
    header = ["Files", "Symbols", "Differ", "Unfound names", "Read, median", "90th percentile"]
    print_table(["Repository", *header], rows)


if __name__ == "__main__":
    main()
