import pytest

from tests.packs.support import built, copied, project

_made = {}


@pytest.fixture
def original(tmp_path_factory):
    """The project and its pack, made once. Only to be read."""
    if not _made:
        repo = project(tmp_path_factory.mktemp("original") / "repo")
        _made.update(repo=repo, pack=built(repo, lineage=True))
    return _made


@pytest.fixture
def repo(original, tmp_path):
    return copied(original["repo"], tmp_path / "repo")


@pytest.fixture
def pack(original):
    return original["pack"]
