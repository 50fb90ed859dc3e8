"""Packs travel through a real bare remote, and over HTTPS."""

import contextlib
import json
import os
import shutil
import ssl
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from fixtures.repos.builder import GitRepo
from gitmem.api import Gitmem, GitmemError
from gitmem.git.repository import Repository
from gitmem.git.transfer import Remote
from gitmem.packs import container, download
from gitmem.packs.remote import REF
from gitmem.progress import Progress
from tests.packs.support import Words, built, files_under, packs
from tests.support import clone


@pytest.fixture
def remote(repo, tmp_path):
    bare = GitRepo(tmp_path / "remote.git", "--bare")
    bare.git("config", "receive.fsckObjects", "true")
    repo.git("remote", "add", "origin", bare.path.as_uri())
    repo.git("push", "--quiet", "origin", "main")
    return bare


def git_files(repo):
    own = repo.path / ".git" / "gitmem"
    return {p: data for p, data in files_under(repo.path / ".git").items() if own not in p.parents}


def advance(repo, number=0):
    repo.commit("Take notes", {"notes.txt": f"Note {number}\n"})
    repo.git("push", "--quiet", "origin", "main")


@pytest.mark.parametrize("options", [[], ["--depth=1"], ["--filter=blob:none"], ["--mirror"]])
def test_push_and_pull_leave_the_clones_as_they_were(repo, remote, pack, tmp_path, options):
    other = clone(remote, tmp_path / "other", *options)
    folder = other.path if "--mirror" in options else other.path / ".git"
    for hook in ("pre-push", "reference-transaction"):
        other.write({folder / "hooks" / hook: '#!/bin/sh\ntouch "$0.ran"; exit 1\n'})
        (folder / "hooks" / hook).chmod(0o755)
    before = files_under(folder)

    assert packs(other).push(pack)["outcome"] == "pushed"
    assert packs(other).pull()["pack"]["loaded"]["files"] == 3

    shutil.rmtree(folder / "gitmem")
    assert files_under(folder) == before


def test_a_build_after_a_pull_reuses_it_all(repo, remote, tmp_path):
    assert packs(repo).pull(if_present=True)["pack"] is None
    with pytest.raises(GitmemError, match="origin has no pack"):
        packs(repo).pull()
    packs(repo).push(lineage=True)
    assert packs(repo).push(lineage=True)["outcome"] == "unchanged"
    advance(repo)
    other = clone(remote, tmp_path / "other")

    # An ordinary clone does not carry it.
    assert other.run("cat-file", "-e", remote.git("rev-parse", REF)).returncode
    packs(other).pull()
    report = packs(other).build(tmp_path / "next.pack", lineage=True)

    assert (report["parsed"], report["commits"], report["traced"]) == (1, 1, 0)


def test_only_changed_pieces_travel_and_none_pile_up(repo, remote, tmp_path, monkeypatch):
    monkeypatch.setattr(container, "_USUAL_BLOCK_BYTES", 1)  # a piece for each row
    first = packs(repo).push()
    other = clone(remote, tmp_path / "other")
    packs(other).pull()
    advance(repo)

    def objects_sent(action):
        monkeypatch.setenv("GIT_TRACE2_EVENT", str(trace := tmp_path / "trace"))
        trace.unlink(missing_ok=True)
        action()
        events = map(json.loads, trace.read_text().splitlines())
        return [int(e["value"]) for e in events if e.get("key") == "write_pack_file/wrote"]

    # The heading and three rows, each with a tree and a commit, and then the merge.
    assert objects_sent(lambda: packs(repo).push()) == [4 * 3 + 2]
    assert objects_sent(lambda: packs(other).pull()) == [4 * 3 + 2]
    assert int(remote.git("rev-list", "--count", REF)) == first["pieces"] + 3 + 1
    assert remote.git("for-each-ref", "--format=%(refname)", "refs/gitmem") == REF
    remote.git("fsck", "--strict")


@pytest.mark.parametrize("rival_is_later", [True, False])
def test_of_racing_pushes_the_later_commit_wins(repo, remote, pack, monkeypatch, rival_is_later):
    advance(repo)
    later, replace = built(repo, base=pack), Remote.replace
    ours, rival = (pack, later) if rival_is_later else (later, pack)

    def overtaken(*arguments):
        monkeypatch.setattr(Remote, "replace", replace)
        packs(repo).push(rival)
        return replace(*arguments)

    monkeypatch.setattr(Remote, "replace", overtaken)

    assert packs(repo).push(ours)["outcome"] == ("superseded" if rival_is_later else "pushed")
    assert packs(repo).pull()["pack"]["commit"] == repo.head()


def test_failures_name_their_cause(repo, remote, pack, tmp_path):
    for name in ("nowhere", f"--upload-pack=touch {tmp_path}/ran"):
        with pytest.raises(GitmemError, match=r"has no remote .*name one of: origin"):
            packs(repo).pull(name)
    with pytest.raises(GitmemError, match="only shard 1/2"):
        packs(repo).push(built(repo, shard=(1, 2), base=pack))

    remote.git("update-ref", REF, "main")
    with pytest.raises(GitmemError, match="the pack on origin is not a gitmem pack"):
        packs(repo).pull()
    remote.write({"hooks/pre-receive": "#!/bin/sh\necho 'Only branches here' >&2; exit 1\n"})
    (remote.path / "hooks/pre-receive").chmod(0o755)
    with pytest.raises(GitmemError, match="cannot push to origin: remote: Only branches here"):
        packs(repo).push(pack)

    shutil.rmtree(remote.path)
    with pytest.raises(GitmemError, match=r"cannot read origin: .* not appear to be a git repo"):
        packs(repo).pull(if_present=True)


@pytest.mark.parametrize("pushes", [True, False])
def test_the_status_line_comes_back_while_a_transfer_runs(repo, remote, pack, tmp_path, pushes):
    """The remote's program lingers until the terminal is given back, or else fails."""
    resumed = tmp_path / "resumed"

    class Terminal(Progress):
        @contextlib.contextmanager
        def paused(self):
            yield
            resumed.touch()

    packs(repo).push(pack)
    tip = remote.git("rev-parse", REF).strip()
    linger = f"for _ in $(seq 100); do [ -e '{resumed}' ] && exit; sleep 0.1; done; exit 1"
    for program in ("upload-pack", "receive-pack"):
        command = f'serve() {{ git {program} "$1"; {linger}; }}; serve'
        repo.git("config", f"remote.origin.{program.replace('-', '')}", command)
    with contextlib.closing(Repository(str(repo.path))) as repository:
        origin = Remote(repository, "origin", Terminal(), may_prompt=True, pushes=pushes)
        with origin.scratch_objects():
            if pushes:
                assert origin.replace(REF, tip, origin.store([memoryview(b"piece")]))
            else:
                assert origin.fetch(REF, tip, []) == tip


def test_the_pack_of_an_unpushed_commit_is_refused(repo, remote, pack, cli, tmp_path):
    def is_refused(*arguments, **options):
        with pytest.raises(GitmemError, match=r"is on no branch or tag of .* --allow-unpushed"):
            packs(repo).push(*arguments, **options)
        return not remote.git("for-each-ref", REF)

    repo.commit("Keep this to myself")
    assert is_refused() and is_refused(built(repo, base=pack))

    # The remote-tracking branch still has what a forced push took back.
    repo.git("push", "--quiet", "origin", "main")
    remote.git("update-ref", "refs/heads/main", "main~")
    assert is_refused()

    # Fetches come from a remote that has it, and pushes go to one that does not.
    empty = GitRepo(tmp_path / "empty.git", "--bare")
    repo.git("config", "remote.origin.pushurl", empty.path)
    assert is_refused(pack) and not empty.git("for-each-ref")
    assert cli(repo, "pack", "push", str(pack), "--allow-unpushed").returncode == 0
    assert empty.git("for-each-ref", "--format=%(refname)") == REF


@pytest.mark.parametrize("ref", ["refs/heads/main", "refs/heads/release", "refs/tags/v1"])
@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none"])
def test_a_ci_checkout_pushes_though_its_branch_has_moved_on(
    repo, remote, pack, tmp_path, ref, option
):
    remote.git("config", "uploadpack.allowFilter", "true")
    job = clone(remote, tmp_path / "job", option)
    job.git("checkout", "--quiet", "--detach")
    for name in ("refs/remotes/origin/HEAD", "refs/remotes/origin/main", "refs/heads/main"):
        job.git("update-ref", "--no-deref", "-d", name)
    remote.git("update-ref", "refs/heads/main", "main~")
    repo.commit("Move on", {"notes.txt": "Notes\n"})
    repo.git("tag", "-a", "-m", "A release", "v1")
    repo.git("push", "--quiet", "origin", f"{'v1' if 'tags' in ref else 'main'}:{ref}")
    before = git_files(job)

    assert packs(job).push(pack)["outcome"] == "pushed"
    assert git_files(job) == before


def test_a_pack_whose_lineage_quotes_code_is_not_pushed(repo, remote):
    with pytest.raises(GitmemError, match="quotes code that was removed"):
        packs(repo).push(Path(__file__).with_name("format-1.pack"))


def test_a_remote_is_named_to_git_by_no_argument(repo, remote, pack):
    repo.git("config", "remote.--mirror.url", remote.path)

    assert packs(repo).push(pack, remote="--mirror")["outcome"] == "pushed"
    assert len(remote.git("for-each-ref").split("\n")) == 2


def test_init_uses_a_pack_only_when_asked(repo, remote, pack, cli, tmp_path):
    packs(repo).push(pack)
    trace = {"GIT_TRACE_PACKET": str(tmp_path / "packets")}

    assert cli(repo, "init", "--pack", "--dry-run", env=trace).returncode == 0
    assert json.loads(cli(repo, "init", "--json", env=trace).stdout)["index"]["parsed"] == 3
    assert not (tmp_path / "packets").exists()

    Gitmem(repo.path).uninstall()
    asked = cli(repo, "init", "--json", "--pack", env=trace)
    assert json.loads(asked.stdout)["index"]["parsed"] == 0 and "Loaded the pack" in asked.stderr
    assert (tmp_path / "packets").exists()

    shutil.rmtree(remote.path)
    failed = cli(repo, "init", "--pack")
    assert failed.returncode == 0 and "going on without a pack" in failed.stderr


@pytest.mark.skipif(os.name == "nt", reason="it needs a pseudo-terminal")
@pytest.mark.parametrize(("answer", "parsed"), [(b"\n", 0), (b"n\n", 3)])
def test_init_asks_on_a_terminal(repo, remote, pack, monkeypatch, answer, parsed):
    packs(repo).push(pack)
    monkeypatch.delenv("CI", raising=False)
    keyboard, terminal = os.openpty()
    os.write(keyboard, answer)

    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    command = [sys.executable, "-P", "-m", "gitmem", "init"]
    subprocess.run(command, cwd=repo.path, check=True, timeout=120, **streams)

    shown = b""
    while b"parsed" not in shown:
        shown += os.read(keyboard, 65536)
    assert b"origin has a pack" in shown and b"%d files parsed" % parsed in shown
    os.close(keyboard), os.close(terminal)


def test_the_commands_take_paths_from_where_dash_c_leads(repo, pack, cli, tmp_path):
    shutil.copy(pack, repo.path / "old.pack")

    build = cli(tmp_path, "-C", "repo", "pack", "build", "-o", "new.pack", "--base", "old.pack")
    info = cli(repo, "pack", "info", "new.pack")

    assert f"built on the pack of {repo.head()[:10]}" in build.stdout
    assert "commits" in info.stdout and "lineage" not in info.stdout
    assert cli(repo, "pack", "build", "-o", "x", "--shard", "0/2").returncode == 2


@pytest.fixture
def server(pack, tmp_path):
    """A loopback HTTPS server, with a certificate made for it."""
    if not shutil.which("openssl"):
        pytest.skip("it needs openssl")
    key, certificate, data = tmp_path / "key.pem", tmp_path / "cert.pem", pack.read_bytes()
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2"
    names = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    files = ["-keyout", key, "-out", certificate]
    subprocess.run([*request.split(), *names, *files], check=True, capture_output=True)
    finished = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, body = {
                "/pack": (200, {"Content-Length": len(data)}, data),
                "/moved": (302, {"Location": "/pack"}, b""),
                "/downgrade": (302, {"Location": f"http://127.0.0.1:{port}/pack"}, b""),
                "/cut": (200, {"Content-Length": len(data)}, data[:100]),
                "/huge": (200, {"Content-Length": 1 << 40}, b""),
                "/unmeasured": (200, {}, data * 3),
                "/silent": (200, {"Content-Length": len(data)}, b""),
            }.get(self.path, (404, {}, b""))
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)
            if self.path == "/silent":
                finished.wait(60)

        def log_message(self, *_):
            pass

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        port, httpd.socket = httpd.server_port, context.wrap_socket(httpd.socket, server_side=True)
        threading.Thread(target=httpd.serve_forever, args=(0.02,), daemon=True).start()
        yield f"https://127.0.0.1:{port}", certificate
        finished.set()
        httpd.shutdown()


def test_a_pack_is_downloaded_only_over_https(repo, pack, server, monkeypatch):
    address, certificate = server
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with pytest.raises(GitmemError, match="cannot trust"):
        packs(repo).load(f"{address}/pack")
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))

    assert packs(repo).load(f"{address}/moved")["loaded"]["files"] == 3

    monkeypatch.setattr(container, "MAX_BYTES", 2 * pack.stat().st_size)
    for url, cause in {
        f"{address.replace('https', 'http')}/pack": "not an HTTPS address",
        f"{address}/downgrade": "redirects to an address that is not HTTPS",
        f"{address}/absent?token=hushed": "/absent: the server answered 404",
        f"{address}/cut": "cut short",
        f"{address}/huge": "oversized",
        f"{address}/unmeasured": "oversized",
    }.items():
        with pytest.raises(GitmemError, match=cause):
            packs(repo).load(url)
    monkeypatch.setattr(download, "SILENCE_SECONDS", 0.3)
    with pytest.raises(GitmemError, match="timed out"):
        packs(repo).load(f"{address}/silent")


def test_a_shallow_clone_does_not_replace_a_pack_with_more_history(repo, remote, pack, tmp_path):
    packs(repo).push(pack)
    advance(repo)
    shallow, tip = clone(remote, tmp_path / "shallow", "--depth=1"), remote.git("rev-parse", REF)
    assert packs(shallow).push()["outcome"] == "incomplete"
    assert remote.git("rev-parse", REF) == tip

    packs(shallow).pull()
    assert packs(shallow, words := Words()).push()["outcome"] == "pushed"
    assert "the pack that this replaces also had lineage" in words.said
