"""A worker keeps some of its work for the next call. No answer may be the older for that."""

import os

import pytest

from tests.mcp.support import FILES, serving

LONG_AGO = (1_600_000_000, 1_600_000_000)


def shop(argument):
    return {"shop.py": FILES["shop.py"].replace("charge(items)", f"charge({argument})")}


def backdate(project):
    """Give the files one old time, so that what is read of them is kept and no time moves."""
    for path in project.path.glob("*.*"):
        if path.is_file():
            os.utime(path, LONG_AGO)


@pytest.fixture
def server(project):
    project.commit("Describe the till", {"till.html": "<p>{{ charge(first) }}</p>\n"})
    backdate(project)
    project.git("status")
    with serving(project) as session:
        yield session


def test_an_edit_a_commit_and_a_checkout_show_in_the_next_answer(project, server):
    def shows(word):
        callers = server.ask("callers", target="charge")
        assert f"return charge({word})" in callers
        assert f"{{{{ charge({word}) }}}}" in callers
        assert "shop.py" in server.ask("search", query=word, kinds=["code"])

    def write(word):
        project.write({**shop(word), "till.html": f"<p>{{{{ charge({word}) }}}}</p>\n"})
        backdate(project)

    write("apples")
    shows("apples")
    write("lemons")  # the same size, time and inode
    shows("lemons")
    project.commit("Charge for lemons\n\nApples were free.", {})
    shows("lemons")
    assert "Apples were free" in server.ask("why", target="checkout")
    project.git("switch", "--quiet", "--detach", "HEAD~")
    backdate(project)
    assert "lemons" not in server.ask("callers", target="charge")
    assert "Apples were free" not in server.ask("why", target="checkout")
    assert "shop.py" not in server.ask("search", query="lemons", kinds=["code"])


def test_a_new_caller_counts_at_once(project, server):
    assert "refund" not in server.ask("callers", target="charge")
    project.write({"back.py": "from scale import charge\n\n\ndef refund():\n    charge([])\n"})
    assert "refund" in server.ask("callers", target="charge")
    assert "refund" in server.ask("why", target="charge")


def test_a_new_setting_and_a_new_memory_show_in_the_next_answer(project, server, cli):
    assert "charge(first)" in server.ask("callers", target="charge")
    project.write({".gitmemignore": "till.html\n"})
    assert "charge(first)" not in server.ask("callers", target="charge")

    assert "charge(items)" in server.ask("callers", target="charge")
    project.write({".gitmem/config.toml": "[privacy]\nredact_patterns = ['items']\n"})
    assert "charge(items)" not in server.ask("callers", target="charge")

    assert "by the gram" not in server.ask("search", query="gram")
    assert "by the gram" not in server.ask("why", target="charge")
    cli(project, "remember", "We charge by the gram.", "--about", "charge")
    assert "by the gram" in server.ask("search", query="gram")
    assert "by the gram" in server.ask("why", target="charge")


def test_a_secret_is_not_quoted_whether_or_not_the_index_has_seen_it(project, server):
    password = "Xy9kq77Qz4mP"
    server.ask("search", query="charge")
    # Only the line above shows that the argument is a secret.
    source = f'from scale import charge\n\nURL = "postgres://bob:{password}-long@db/shop"\n'
    project.commit("Add a login", {"login.py": f'{source}charge("{password}-long")\n'})
    for _ in range(2):
        callers = server.ask("callers", target="charge")
        assert 'charge("[redacted' in callers
        assert password not in callers
        server.ask("search", query="charge")  # which indexes it
