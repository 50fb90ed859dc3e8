import pytest

from tests.promises.support import add_memories, sample_repository


@pytest.fixture
def repo(tmp_path):
    return sample_repository(tmp_path / "repo")


@pytest.fixture
def project(repo):
    return add_memories(repo)
