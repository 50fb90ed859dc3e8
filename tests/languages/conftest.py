import pytest

from callgraph.document import Reader
from callgraph.parser import Parser


@pytest.fixture(scope="module")
def read():
    """Parses text as gitmem does, in one worker for a whole module."""
    with Parser() as parser:
        yield lambda language, text: Reader(parser).read(language, text.encode())
