import contextlib
import re
import textwrap

import pytest

from callgraph.parser import ParserPool
from callgraph.sources import Sources
from tests.calls.support import assert_lazy_equals_whole

_EXPECTATION = re.compile(r"(?:#|//|--) => (.*)$")
_MARKS = {"resolved": "", "possible": "?", "reference": "&"}


@pytest.fixture(scope="session")
def parser():
    with ParserPool() as parser:
        yield parser


@pytest.fixture
def sources(parser):
    with contextlib.closing(Sources(parser)) as sources:
        yield sources


@pytest.fixture
def check(sources):
    """Resolve files, and compare each line that ends in `=> targets` with where its calls lead.

    A target is a qualified name, or `path:name`. `?` before it means possible, and `&` passed on
    without a call. `=> none` means no edge at all. Returns the graph.
    """

    def run(files):
        files = {path: textwrap.dedent(text).lstrip("\n") for path, text in files.items()}
        sources.update({path: text.encode() for path, text in files.items()})
        links = sources.links()
        incoming = [link for node in links.everything() for link in links.callers(node)]
        expected, found = {}, {}
        for path, text in files.items():
            top = links.in_file(path)[:1]
            outgoing = [link for node in top for link in links.callees(node, with_inner=True)]
            for number, line in enumerate(text.split("\n"), 1):
                if marked := _EXPECTATION.search(line):
                    place = f"{path}:{number}: {line.strip()}"
                    expected[place] = sorted(set(marked[1].split()) - {"none"})
                    here = [link for link in outgoing if link.line == number]
                    found[place] = sorted({_label(link, ":" in marked[1]) for link in here})
                    assert set(here) <= set(incoming), f"{place}: callers and callees disagree"
        assert expected, "no line says what to expect"
        assert found == expected
        assert_lazy_equals_whole(sources)
        return links

    return run


def _label(link, with_path):
    return _MARKS[link.certainty] + f"{link.callee.path}:" * with_path + link.callee.qualified
