import contextlib
import os
import pty
import select
import sys
import time

import pytest

from gitmem.api import Gitmem, GitmemError
from gitmem.cards.card import Row
from gitmem.cli import output, status_line
from gitmem.git.repository import Repository
from gitmem.runner import Runner
from tests.support import wait_until

ERASE = "\x1b[2K"


class Screen:
    def __init__(self, descriptor):
        self._descriptor = descriptor
        self.text = ""

    def read(self):
        while select.select([self._descriptor], [], [], 0.05)[0]:
            self.text += os.read(self._descriptor, 65536).decode()
        return self.text

    def wait_for(self, words):
        wait_until(lambda: words in self.read())


@pytest.fixture(autouse=True)
def impatient_line(monkeypatch):
    monkeypatch.setattr(status_line, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(output, "_status_line", status_line.StatusLine())
    monkeypatch.setenv("TERM", "xterm")


@contextlib.contextmanager
def stderr_on_a_terminal():
    ours, theirs = pty.openpty()
    with open(theirs, "w") as terminal, contextlib.redirect_stderr(terminal):
        yield Screen(ours)
    os.close(ours)


def test_a_request_that_counts_nothing_still_shows_that_it_works(repo):
    repo.commit("Begin", {"a.py": "x = 1\n"})
    runner = Runner(Repository(str(repo.path)), output.TerminalProgress())
    with stderr_on_a_terminal() as screen:
        runner.run(lambda _: screen.wait_for("working"))
        assert screen.read().endswith(ERASE)


def test_a_step_shows_its_count_even_while_one_item_takes_long():
    with stderr_on_a_terminal() as screen:
        for number in output.TerminalProgress().track("files", range(5), 5):
            if number == 3:
                screen.wait_for("3/5")
        assert "files" in screen.text and screen.read().endswith(ERASE)


def test_a_notice_gets_a_line_of_its_own_and_a_failure_leaves_nothing_behind():
    progress = output.TerminalProgress()
    with stderr_on_a_terminal() as screen:
        with pytest.raises(ZeroDivisionError), progress.working():
            items = iter(progress.track("files", range(5), 5))
            next(items)
            screen.wait_for("0/5")
            progress.say("a notice")
            screen.wait_for(f"{ERASE}gitmem: a notice\r\n")
            wait_until(lambda: "0/5" in screen.read().partition("a notice")[2])
            raise ZeroDivisionError
        assert screen.read().endswith(ERASE)


def test_nothing_is_drawn_while_git_may_ask_for_a_password(repo, tmp_path, monkeypatch):
    repo.commit("Begin", {"a.py": "x = 1\n"})
    repo.git("remote", "add", "origin", "ssh://127.0.0.1/shop.git")
    ssh = tmp_path / "ssh"
    with stderr_on_a_terminal() as screen:
        terminal = os.ttyname(sys.stderr.fileno())
        ssh.write_text(f"#!/bin/sh\n(printf Password:; sleep 0.5; echo typed) >{terminal}\nexit 1")
        ssh.chmod(0o755)
        monkeypatch.setenv("GIT_SSH_COMMAND", str(ssh))
        with pytest.raises(GitmemError, match="origin"):
            Gitmem(repo.path, progress=output.TerminalProgress()).pack.pull()
        assert "Password:typed" in screen.read()


def test_nothing_is_drawn_once_a_pager_may_have_the_screen(capsys):
    with stderr_on_a_terminal() as screen, output.TerminalProgress().working():
        screen.wait_for("working")
        output.print_rows([Row("the first half")])
        before = screen.read()
        time.sleep(0.5)
        assert screen.read() == before and before.endswith(ERASE)


def test_a_pipe_gets_no_status_line(capsys):
    progress = output.TerminalProgress()
    with progress.working():
        items = range(5)
        assert progress.track("files", items, 5) is items
        time.sleep(0.1)
    assert capsys.readouterr().err == ""
