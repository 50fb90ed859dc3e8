import pytest

from fixtures.repos import hostile


@pytest.fixture(scope="session")
def built():
    """Filled by the first test that asks, for only a test has the scratch environment."""
    return []


@pytest.fixture
def trap(built, tmp_path_factory):
    """The hostile repository. It is shared, so a test leaves its files as they are."""
    if not built:
        built.append(hostile.build(tmp_path_factory.mktemp("hostile")))
    yield built[0]
    top = tmp_path_factory.getbasetemp()
    homes = [*top.glob("home*"), built[0].path.parent, built[0].path, built[0].path / ".git"]
    assert not [path for home in homes for path in home.glob(f"{hostile.MARK}*")]
