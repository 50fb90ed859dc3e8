"""One pool serves a whole request with as few workers as will do."""

import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from callgraph import parser as parser_module
from callgraph.document import Reader
from callgraph.parser import Job, ParseCrash, ParserPool


@pytest.fixture
def workers(monkeypatch):
    """The processes that were started, none of which may outlive the test."""
    started = []
    popen = subprocess.Popen

    def record(*arguments, **keywords):
        process = popen(*arguments, **keywords)
        started.append(process)
        return process

    monkeypatch.setattr(subprocess, "Popen", record)
    yield started
    assert all(process.poll() is not None for process in started)


def source(name):
    return f"def {name}():\n    return 1\n".encode()


def names(outline):
    return [symbol.name for symbol in outline.symbols]


def test_an_unused_pool_starts_nothing(workers):
    with ParserPool() as pool:
        assert [key for key, _ in pool.outline_all([Job("notes", None, b"text")])] == ["notes"]
    assert workers == []


def test_one_worker_serves_work_that_comes_in_turn(workers):
    with ParserPool() as pool:
        pool.start()
        assert Reader(pool).read("python", source("a")).version(0).digests
        assert list(pool.outline_all([Job(1, "python", source("b"))], few=True))
        with ThreadPoolExecutor(1) as thread:
            assert names(thread.submit(pool.outline, "python", source("c")).result()) == ["c"]
        with pytest.raises(ParseCrash):
            pool.shapes("python", source("d"), [7])
        assert names(pool.outline("python", source("e"))) == ["e"]
    assert len(workers) == 1


def test_threads_get_their_own_answers_and_batches_share_workers(workers, monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    jobs = [Job(f"f{number}", "python", source(f"f{number}")) for number in range(40)]
    with ParserPool() as pool:
        for _ in range(3):
            answers = [(key, names(outline)) for key, outline in pool.outline_all(jobs)]
            assert answers == [(job.key, [job.key]) for job in jobs]
    assert len(workers) <= 2


def test_an_interrupted_request_leaves_no_reply_for_the_next(workers, monkeypatch):
    def interrupt(stream):
        raise KeyboardInterrupt

    with ParserPool() as pool:
        pool.outline("python", source("first"))
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(parser_module, "receive", interrupt)
            pool.outline("python", source("second"))
        assert names(pool.outline("python", source("third"))) == ["third"]


def test_a_worker_that_is_busy_at_closing_ends_once_it_has_answered(workers, monkeypatch):
    is_sending, is_closed = threading.Event(), threading.Event()
    send = parser_module.send

    def send_after_closing(stream, message):
        is_sending.set()
        is_closed.wait(30)
        send(stream, message)

    monkeypatch.setattr(parser_module, "send", send_after_closing)
    with ThreadPoolExecutor(1) as thread:
        with ParserPool() as pool:
            answer = thread.submit(pool.outline, "python", source("late"))
            assert is_sending.wait(30)
        is_closed.set()
        assert names(answer.result()) == ["late"]
