"""A question in words, and a phrase in `search`."""

import pytest

from gitmem.api import Gitmem, GitmemError, TargetError
from gitmem.asking.quantities import numbers_in, take_quantities
from tests.support import found


@pytest.mark.parametrize(
    ("question", "target"),
    [
        ("why do we retry on EINTR", "src/shop/net.py:21"),
        ("Why is the timeout only 3s?", "dial/dial.go:12"),
        ("why read 64KB at a time", "src/shop/net.py:19"),
        ("Why is SOURCE_DATE_EPOCH 1?", "Dockerfile:2"),
        # Only the commit's message has these words.
        ("why give up on a dead peer so soon", "dial/dial.go:12"),
    ],
)
def test_a_question_is_answered_as_the_line_that_it_is_about(shop, question, target):
    gitmem = Gitmem(shop.path / "web")
    report = gitmem.why(question)
    assert report.pop("chosen")["target"] == target
    assert report == gitmem.why(target)


POOL = """/* Workers are started lazily.
   A stubborn zombie is reaped here. */
int reap(struct pool *pool) {
  pool->dead++;
  return wait_for(pool);
}

void tune(struct pool *pool) {
  pool->backlog = 511;
  pool->spare = 0;
  if (pool->kind == PIPE)
    flush_quietly(pool);
}
"""
CONFIG = '''def load(source):
    """Nested keys are separated by a double underscore."""
    for key in source:
        store(key)
    return keys


def scrub(headers):
    headers.pop("Cookie")
'''


@pytest.fixture
def pool(repo):
    files = {"pool.c": POOL, "config.py": CONFIG, "jar.py": 'jar = headers["Cookie"]\n'}
    files["deps.txt"] = "left!=1.0.1\nleft-pad!=1.0.2\n"
    files["tests/test_pool.py"] = "def test_it():\n    assert pool.backlog == 511\n"
    repo.commit("Start", files)
    return Gitmem(repo.path)


@pytest.mark.parametrize(
    ("question", "target"),
    [
        ("why on earth is the backlog still 511", "pool.c:9"),
        ("why do we drop the Cookie header", "config.py:9"),
        ("why is left 1.0.2 excluded", "deps.txt:2"),
        ("why flush a pipe", "pool.c:11-12"),
        # Only the function's docs say so. The second line of that comment is no code.
        ("why is a stubborn zombie reaped", "pool.c:reap"),
        ("why do nested keys need a double underscore", "config.py:load"),
    ],
)
def test_the_choice_is_a_line_some_lines_or_a_function(pool, question, target):
    assert pool.why(question)["chosen"]["target"] == target


def test_a_directive_is_not_quoted_as_a_comment(repo):
    repo.commit("Start", {"a.h": "#ifdef A\nint a;\n#endif\nint limit = 30;\n"})
    assert Gitmem(repo.path).why("why is the limit 30")["line"]["comment"] is None


def test_a_question_about_nothing_is_not_matched_by_its_own_words(repo):
    repo.commit("Start", {"a.py": "# This is why it is so.\nLIMIT = 3\n"})
    with pytest.raises(TargetError, match="say what the question is about"):
        Gitmem(repo.path).why("why is this so")


def test_a_number_or_an_identifier_must_be_there(pool):
    for question in ("why is the pool's backlog 4096", "why is the pool's backlog SOMAXCONN"):
        with pytest.raises(TargetError, match="nothing sure"):
            pool.why(question)


def test_the_answer_names_the_words_that_its_line_lacks(pool):
    chosen = pool.why("why is the pool backlog 511 on solaris")["chosen"]
    assert (chosen["target"], chosen["note"]) == ("pool.c:9", "nothing near it says: solaris")


def test_a_question_needs_no_quotes(shop, cli):
    result = cli(shop, "why", "do", "we", "retry", "on", "EINTR")
    assert result.stdout.startswith("Best match: src/shop/net.py:21\n")
    assert "A resized terminal killed the download." in result.stdout


def test_a_question_about_code_that_is_gone_is_answered_by_its_commit(shop):
    report = Gitmem(shop.path).why("why were we chatty from the outset")
    assert report["commits"][0]["commit"] == shop.commits["loud"]


@pytest.mark.parametrize(
    "question",
    [
        "why do we retry declined card payments",
        "why is the sky blue",
        "why do we need it",
        "why is this",
    ],
)
def test_what_the_repository_does_not_know_is_not_answered(shop, question):
    with pytest.raises(TargetError, match="nothing sure"):
        Gitmem(shop.path).why(question)


def test_names_are_not_taken_for_questions(shop, repo):
    assert Gitmem(shop.path).why("is free when empty")["symbol"]["kind"] == "test"
    with pytest.raises(TargetError, match="did you mean"):
        Gitmem(shop.path).why("read_al")
    with pytest.raises(GitmemError, match="drop --at"):
        Gitmem(shop.path).why("why do we retry on EINTR", at="HEAD~1")
    test = 'test("rounds half up", () => {\n  expect(round(1.5)).toBe(2);\n});\n'
    repo.commit("Start", {"a.test.js": test, "old notes.txt": "One.\n"})
    repo.commit("Clear out", {"a.test.js": "\n", "old notes.txt": None})
    for gone in ("rounds half up", "old notes.txt"):
        assert Gitmem(repo.path).why(gone)["deleted"]["change"]["subject"] == "Clear out"


@pytest.mark.parametrize(
    ("asked", "code"),
    [
        ("3s", "3000"),
        ("5 minutes", "300"),
        ("1MB", "1 << 20"),
        ("64 KB", "65_536"),
        ("2 MiB", "2 * 1024 * 1024"),
        ("60%", "x * .6"),
        ("255", "0xFF"),
        ("three", "n > 3"),
        ("-1", "size == -1"),
        ("10,000", "1e4"),
        ("a million", "1_000_000"),
        ("1", "${EPOCH:-1}"),
    ],
)
def test_a_quantity_is_found_as_code_writes_it(asked, code):
    _, (quantity,) = take_quantities(f"why {asked}?")
    assert quantity.values & numbers_in(code)
    assert not quantity.values & numbers_in("sha256(utf8, 17)")


def test_quoted_text_is_a_phrase(repo, cli):
    files = {
        f"noise{number}.py": "# reset the connection, then reset it\n" for number in range(120)
    }
    files["wrapped.py"] = "# We saw, among much else that went on, a Connection\n# reset by peer.\n"
    files["plural.py"] = "# connection resets\n"
    repo.commit("Start", files)
    assert found(repo, '"connection reset"') == ["wrapped.py"]
    assert found(repo, "peer \u201cconnection reset\u201d") == ["wrapped.py"]
    assert "noise" not in cli(repo, "search", "saw", "connection reset").stdout
    assert len(found(repo, 'OSError: "connection reset"')) == 10
    report = Gitmem(repo.path).search('"peer connection"')
    assert (report["lacks_phrase"], report["confidence"]) == (True, "weak")
