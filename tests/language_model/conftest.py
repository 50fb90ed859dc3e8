import pytest

from fixtures.model_server import ModelServer


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server.choose()
