import json
import os
import signal
import subprocess
import sys
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest

from gitmem.api import GitmemError, Progress
from gitmem.git.repository import Repository
from gitmem.viewer import server as server_module
from gitmem.viewer.pages import overview
from gitmem.viewer.server import open_server
from tests.support import function, wait_until
from tests.viewer.support import request, serving


def test_it_answers_only_reads_from_this_machine(server):
    def status(method="GET", **headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        return request(server, "/search", method, headers).status

    assert server.server_address[0] == "127.0.0.1"
    assert status(Host="localhost:9000") == 200
    assert {status(Host=host) for host in ("other.invalid", "localhost.other.invalid", "")} == {403}
    assert {status(method) for method in ("POST", "PUT", "DELETE", "OPTIONS")} == {405}
    assert status(Sec_Fetch_Site="cross-site", Sec_Fetch_Dest="script") == 403
    assert status(Sec_Fetch_Site="cross-site", Sec_Fetch_Dest="document") == 200
    head = request(server, "/search", "HEAD")
    assert int(head.headers["Content-Length"]) == len(request(server, "/search").html.encode())
    assert head.headers["Content-Security-Policy"].startswith("default-src 'none'")


def test_requests_side_by_side_on_a_cold_cache(repo):
    repo.commit("Add", {"a.py": function("total") + function("user", "return total(items)")})
    urls = ["/", "/search?q=total", "/why/a.py:total", "/why/a.py", "/memories"] * 2
    with serving(repo) as server, ThreadPoolExecutor(len(urls)) as threads:
        pages = list(threads.map(lambda url: request(server, url), urls))
    assert [page.status for page in pages] == [200] * len(urls)
    assert repo.git("status", "--porcelain", "--ignored") == ""


def test_a_fault_spoils_only_its_own_page(server, monkeypatch, capsys):
    monkeypatch.setattr(overview, "page", lambda visit: 1 / 0)
    assert request(server, "/").status == 500
    assert "ZeroDivisionError" in capsys.readouterr().err
    assert request(server, "/search").status == 200


def test_a_taken_port(project, server, monkeypatch):
    repository, port = Repository(str(project.repo.path)), server.server_address[1]
    with pytest.raises(GitmemError, match=f"port {port} is taken"):
        open_server(repository, port, Progress())
    monkeypatch.setattr(server_module, "DEFAULT_PORT", port)
    with open_server(repository, None, Progress()) as second:
        assert second.server_address[1] != port


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal and signals")
@pytest.mark.parametrize("on_terminal", [False, True])
def test_the_command_serves_until_interrupted(project, tmp_path, on_terminal):
    browser, opened = tmp_path / "browser", tmp_path / "opened"
    browser.write_text(f'#!/bin/sh\necho "$1" > {opened}\n')
    browser.chmod(0o755)
    ours, theirs = os.openpty()
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "gitmem", "view", "pool.py:acquire", "--port", "0", "--json"],
        cwd=project.repo.path / "shop",
        env={**os.environ, "BROWSER": str(browser)},
        stdin=theirs,
        stdout=theirs if on_terminal else subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            if on_terminal:
                url = wait_until(lambda: opened.exists() and opened.read_text().strip())
            else:
                url = json.loads(process.stdout.readline())["url"]
            assert url.endswith("/why/shop/pool.py:acquire")
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with direct.open(url.partition("/why/")[0] + "/static/frame.css") as reply:
                assert reply.status == 200
        finally:
            process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
        assert b"Traceback" not in process.stderr.read()
    assert opened.exists() == on_terminal
    os.close(ours)
    os.close(theirs)
