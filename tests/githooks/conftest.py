import pytest

from tests.githooks.support import STUB, Site, script


@pytest.fixture(autouse=True)
def stub_tool(scratch_environment, tmp_path, monkeypatch):
    script(tmp_path / "modules" / "stubtool.py", STUB)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "modules"))
    monkeypatch.setenv("STUB_LOG", str(tmp_path / "stub.log"))
    monkeypatch.setenv("USER_LOG", str(tmp_path / "user.log"))


@pytest.fixture
def site(repo):
    repo.commit("Start", {"README": "hello\n"})
    return Site(repo.path)
