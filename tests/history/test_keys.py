"""Keys of JSON, YAML and TOML files as targets."""

import pytest

from gitmem.api import Gitmem, GitmemError, TargetError

FILES = {
    "package.json": """{
  "dependencies": {
    "pino": "8.1.0",
    "socket.io": "4.0.0"
  },
  "devDependencies": {
    "pino": "9.0.0"
  }
}
""",
    "pyproject.toml": """[tool.ruff]
line-length = 100
lint.select = [
  "E",
]

# About mypy.
[tool."mypy"]
strict = true
""",
    "ci.yml": """jobs:
  test:
    "timeout-minutes": 5
    steps:
      - run: a
      - run: b
""",
    "secrets.yml": "db:\n  password: hunter2\n",
}


@pytest.fixture
def shop(repo):
    repo.commit("Start", FILES)
    return repo


def test_a_key_stands_for_its_lines(shop):
    gitmem = Gitmem(shop.path)
    for target, place in {
        "package.json:dependencies.pino": ("package.json", 3, 3),
        "package.json:dependencies": ("package.json", 2, 5),
        'package.json:dependencies."socket.io"': ("package.json", 4, 4),
        "devDependencies.pino": ("package.json", 7, 7),
        "pyproject.toml:tool.ruff.line-length": ("pyproject.toml", 2, 2),
        "pyproject.toml:tool.ruff": ("pyproject.toml", 1, 5),
        "pyproject.toml:strict": ("pyproject.toml", 9, 9),
        "ruff.lint.select": ("pyproject.toml", 3, 5),
        "jobs.test.timeout-minutes": ("ci.yml", 3, 3),
    }.items():
        symbol = gitmem.why(target)["symbol"]
        assert (symbol["path"], symbol["start_line"], symbol["end_line"]) == place, target


def test_the_history_is_that_of_the_key_alone(shop):
    text = FILES["package.json"].replace("8.1.0", "8.0.5")
    pin = shop.commit("Pin pino\n\nThe newer one drops lines.", {"package.json": text})
    shop.commit("Raise socket.io", {"package.json": text.replace("4.0.0", "4.1.0")})
    report = Gitmem(shop.path).why("package.json:dependencies.pino")
    assert [change["subject"] for change in report["history"]] == ["Pin pino", "Start"]
    assert report["history"][0]["commit"] == pin


@pytest.mark.parametrize(
    ("path", "key", "line"),
    [
        ("package.json", "dependencies.pino", '    "pino": "8.1.0",\n'),
        ("pyproject.toml", "tool.ruff.line-length", "line-length = 100\n"),
        ("ci.yml", "jobs.test.timeout-minutes", '    "timeout-minutes": 5\n'),
    ],
)
def test_a_key_that_is_gone_has_the_commit_that_removed_it(shop, path, key, line):
    removal = shop.commit("Drop it", {path: FILES[path].replace(line, "")})
    report = Gitmem(shop.path).why(f"{path}:{key}")
    assert report["deleted"]["change"]["commit"] == removal
    assert [change["subject"] for change in report["history"]][-1] == "Start"


def test_a_memory_can_be_about_a_key(shop):
    Gitmem(shop.path).remember("8.2 drops lines.", about=["package.json:dependencies.pino"])
    assert len(Gitmem(shop.path).why("package.json:3")["memories"]) == 1


@pytest.mark.parametrize(
    ("target", "message", "first"),
    [
        ("package.json:pino", "2 keys are named pino", "package.json:3"),
        ("ci.yml:jobs.test.steps.run", "2 keys", "ci.yml:5"),
        ("package.json:dependencies.pinot", "no key dependencies.pinot", "package.json:3"),
        ("pyproject.toml:tool", "no lines of its own", "pyproject.toml:1-5"),
    ],
)
def test_an_unclear_key_gets_candidates(shop, target, message, first):
    with pytest.raises(TargetError, match=message) as error:
        Gitmem(shop.path).why(target)
    assert error.value.candidates[0]["target"] == first


def test_a_file_of_credentials_has_no_keys(shop):
    with pytest.raises(GitmemError, match="may hold credentials"):
        Gitmem(shop.path).why("secrets.yml:db.password")
    with pytest.raises(TargetError, match=r"no definition .* it may hold credentials"):
        Gitmem(shop.path).why("db.password")


def test_keys_are_in_no_index(shop):
    results = Gitmem(shop.path).search("pino")["results"]
    assert [(hit["path"], hit["symbol"]) for hit in results] == [("package.json", None)]


def test_a_file_that_crashes_its_grammar_costs_only_its_own_keys(shop):
    nested = "".join(f"{' ' * depth}jobs:\n" for depth in range(600))
    shop.commit("Add", {"deep.yml": f"{nested}{' ' * 600}test: timeout-minutes\n"})
    assert Gitmem(shop.path).why("jobs.test.timeout-minutes")["symbol"]["path"] == "ci.yml"
