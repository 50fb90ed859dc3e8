import pytest

from tests.discussions.support import Shop


@pytest.fixture
def shop(repo, github):
    return Shop(repo, github)
