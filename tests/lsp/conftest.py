import pytest

from tests.lsp.support import build_history, editing


@pytest.fixture
def project(repo):
    return build_history(repo)


@pytest.fixture
def editor(project):
    with editing(project) as editor:
        yield editor


@pytest.fixture
def buffer(project, editor):
    return editor.open(project.path / "net.py")
