import pytest

from tests.support import function, processes_in, wait_until


@pytest.fixture
def project(repo, tmp_path):
    repo.commit("Weigh the items", {"scale.py": function("weigh_items")})
    yield repo
    wait_until(lambda: not processes_in(tmp_path))
