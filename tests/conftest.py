import os
import shutil
import subprocess
import sys

import pytest

from fixtures.forges.github_items import MadeUpGitHub
from fixtures.repos.builder import GitRepo


@pytest.fixture(autouse=True)
def scratch_environment(tmp_path_factory, monkeypatch):
    """No test sees this machine's home folder, git settings or surrounding repository."""
    home = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith(("GIT_", "GITMEM_", "XDG_")) or name.endswith("_COLOR"):
            monkeypatch.delenv(name)
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(name, raising=False)
    for name in list(os.environ):
        if name.startswith(("GH_", "GITHUB_", "GITLAB_", "GL_", "CI_SERVER_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("USERPROFILE", str(home))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GITMEM_EMBEDDER", "none")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path_factory.getbasetemp()))
    monkeypatch.chdir(home)
    return home


@pytest.fixture
def repo(tmp_path):
    return GitRepo(tmp_path / "repo")


@pytest.fixture
def token_programs(tmp_path, monkeypatch):
    """Hide this machine's `gh` and `glab`, which may keep a token outside the home folder."""
    folder = tmp_path / "token-programs"
    folder.mkdir()
    for name in ("gh", "glab"):
        (folder / name).write_text("#!/bin/sh\nexit 1\n")
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    return folder


@pytest.fixture
def github(token_programs, monkeypatch):
    """Serve acme/shop on loopback, and make that the only forge that gitmem asks."""
    with MadeUpGitHub("acme/shop") as server:
        monkeypatch.setenv("GITMEM_FORGE_API", server.url)
        yield server


@pytest.fixture
def cli():
    """Run the real command in a process of its own."""

    def run(where, *arguments, env=None):
        return subprocess.run(
            [sys.executable, "-P", "-m", "gitmem", *map(str, arguments)],
            cwd=getattr(where, "path", where),
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )

    return run


@pytest.fixture
def stub_git(tmp_path, monkeypatch):
    """Put a git on PATH that runs these lines of shell first."""

    def install(lines):
        stub = tmp_path / "bin" / "git"
        stub.parent.mkdir()
        stub.write_text(f'#!/bin/sh\n{lines}\nexec "{shutil.which("git")}" "$@"\n')
        stub.chmod(0o755)
        monkeypatch.setenv("PATH", f"{stub.parent}{os.pathsep}{os.environ['PATH']}")

    return install
