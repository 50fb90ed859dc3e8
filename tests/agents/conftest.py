import pytest

from gitmem.agents import context, edits, worker
from tests.agents.support import RETRY
from tests.memory.support import SCALE


@pytest.fixture
def project(repo, monkeypatch):
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.delenv(name, raising=False)
    repo.commit("Add the scale", {"scale.py": SCALE, "retry.py": RETRY})
    return repo


@pytest.fixture(autouse=True)
def worker_in_this_process(monkeypatch):
    """For hooks that run in this process. The real command starts the real worker."""
    monkeypatch.setattr(context, "start_worker", worker.work)


@pytest.fixture(autouse=True)
def time_for_history(monkeypatch):
    """A busy machine must not decide which warnings come at once."""
    monkeypatch.setattr(edits, "HISTORY_SECONDS", 60)


@pytest.fixture
def no_worker(monkeypatch, worker_in_this_process):
    """As if each were killed at birth."""
    monkeypatch.setattr(context, "start_worker", lambda repository: None)
