import pytest

from tests.mcp.support import FILES


@pytest.fixture
def project(repo):
    repo.commit("Weigh the items\n\nLight ones were overcharged.", FILES)
    return repo
