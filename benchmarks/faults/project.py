"""A small generated repository and its user's home, in the states that trials start from."""

import json
import os
import shutil
import sys
import threading
from pathlib import Path

from benchmarks.faults.processes import Fork
from fixtures.repos.builder import GitRepo
from gitmem import cli, jobs
from gitmem.agents import hook, worker
from gitmem.api import Gitmem
from gitmem.git.repository import Repository
from gitmem.graph import questions
from gitmem.index import graph, graph_filler, refresh, resolver, sync
from gitmem.store.cache import Cache

MODULES = 12
AGENTS = ["--agent", "claude", "--agent", "codex", "--note"]
INIT, INIT_FOR_USER = ["init", "--no-pack", *AGENTS], ["init", "--user", *AGENTS]
UNINSTALL, UNINSTALL_FOR_USER = ["uninstall"], ["uninstall", "--user"]
_THEIR_HOOKS = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}
_THEIR_SERVERS = {"mcpServers": {"theirs": {"command": "true"}}}
# One hook takes gitmem's lines, and the other must be moved aside and wrapped.
_USERS_HOOKS = {
    "post-commit": "#!/bin/sh\necho ran >>.git/hook-runs\n",
    "post-checkout": "#!/usr/bin/env true\n",
}
_USERS_FILES = {
    "repo/.mcp.json": json.dumps(_THEIR_SERVERS),
    "repo/CLAUDE.md": "# Rules\n\nRun the tests.\n",
    "home/.claude/settings.json": json.dumps(_THEIR_HOOKS, indent=4),
    "home/.claude.json": json.dumps(_THEIR_SERVERS),
    "home/.codex/config.toml": '# Mine.\nmodel = "any"\n',
}


def module(number, version):
    """It calls and derives from the next one, so that a wrong row shows in the call graph."""
    other = (number + 1) % MODULES
    return f'''from shop import part{other}


class Rate{number}(part{other}.Base{other}):
    def apply(self, order):
        return self.check(order) + price{number}(order) * {version}


class Base{number}:
    def check(self, order):
        return len(order.items) > {number}


def price{number}(order):
    """The cost of an order in zone{number}, as of tariff{version}."""
    total = sum(item.weight for item in order.items)
    return part{other}.price{other}(order) + total * {version}
'''


class Project(GitRepo):
    """`repo/` and `home/` in one folder. Making one moves this process into it."""

    def __init__(self, folder, like=None):
        self.folder = Path(folder)
        if like:
            shutil.copytree(like, folder, symlinks=True, dirs_exist_ok=True)
        os.environ["HOME"] = str(self.folder / "home")
        super().__init__(self.folder / "repo", create=not like)
        self.day = 400 if like else 0
        self.cache = self.path / ".git/gitmem/cache"
        os.chdir(self.path)

    def keep_as(self, folder):
        shutil.copytree(self.folder, folder, symlinks=True)

    def commit_more(self):
        """The same commit, to its hash, in every trial."""
        self.write({"shop/part3.py": module(3, 99)})
        return self.run("commit", "--quiet", "-m", "Raise the tariff again", "shop/part3.py")


def take_for_large():
    """From now on the call graph is lazy, is stored in many batches, and has helper processes."""
    refresh.FEW_FILES = sync.FEW_FILES = 0
    questions._LIMITS = questions._LIMITS._replace(changed_files=0)
    graph._BATCH_FILES = resolver._FILES_AT_ONCE = resolver._FILES_FOR_A_HELPER = 2


def keep_background_work():
    """From now on a later step does the work that is left behind, so that a kill can land in it."""
    jobs.start_server = lambda *_: None
    jobs.GRAPH = jobs.GRAPH._replace(quiet_seconds=0)


def fill_graph():
    graph_filler.serve(Cache(Repository()), threading.Event())


def tell_hook(event, text):
    """Send what Claude Code does when it is asked something, or when it has answered."""
    field = "prompt" if event == "UserPromptSubmit" else "last_assistant_message"
    payload = {"hook_event_name": event, "session_id": "one", "cwd": os.getcwd(), field: text}
    reply = hook.respond("claude", json.dumps(payload).encode())
    if "the disk is full" in reply:  # a hook always succeeds, and this is how it says otherwise
        print(reply, file=sys.stderr)
        raise SystemExit(1)


def work_for_hooks():
    worker.work(Repository())


def run_commands(commands):
    """As the command line runs them, but for one that starts with a function of this module.

    The parent is told of each one that has succeeded.
    """
    for number, command in enumerate(commands):
        if callable(command[0]):
            command[0](*command[1:])
        elif status := cli.main([*map(str, command)]):
            raise SystemExit(status)
        Fork.send(number)


def build(folder):
    """Writes the states into `folder`, all at one HEAD. Returns each memory's text by its id."""
    project = Project(folder / "work")
    for name, text in _USERS_FILES.items():
        (project.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (project.folder / name).write_text(text)
    files = {f"shop/part{number}.py": module(number, 0) for number in range(MODULES)}
    project.commit("Open the shop", {**files, "README.md": "# Tariffs\n\nEach zone has one.\n"})
    gitmem, memories = Gitmem(), {}
    for scope in ("shared", "private", "user"):
        for word in ("freight", "customs"):
            text = f"The {word} rule that is {scope} was agreed with the carrier."
            about = ["price1"] * (scope != "user" and word == "freight")
            memories[gitmem.remember(text, scope=scope, about=about)["id"]] = text
    for version in range(1, 16):
        if version == 13:
            gitmem.index(), gitmem.why("price1")
            shutil.copytree(project.cache, folder / "old cache")
        number = version % MODULES
        message = f"Move zone{number} to tariff{version}\n\nThe carrier charges more there."
        project.commit(message, {f"shop/part{number}.py": module(number, version)})
    project.write({"shop/part5.py": module(5, 50), "NOTES.md": "# Not committed\n"})
    project.write({".claude/settings.local.json": json.dumps(_THEIR_HOOKS, indent=2)})
    for name, text in _USERS_HOOKS.items():
        (project.path / ".git/hooks" / name).write_text(text)
        (project.path / ".git/hooks" / name).chmod(0o750)
    for sample in project.path.glob(".git/hooks/*.sample"):
        sample.unlink()
    project.git("gc", "--quiet")  # fewer files to copy
    gitmem.pack.build(folder / "shop.pack", lineage=True)
    shutil.rmtree(project.folder / "home/.local/share/gitmem/repositories")
    shutil.rmtree(project.cache)
    project.keep_as(folder / "cold")
    shutil.move(folder / "old cache", project.cache)
    project.keep_as(folder / "behind")
    gitmem.pack.load(folder / "shop.pack", index=True), gitmem.why("price1")
    shutil.rmtree(project.folder / "home/.local/share/gitmem/repositories")
    project.keep_as(folder / "warm")
    run_commands([INIT, INIT_FOR_USER])
    project.keep_as(folder / "installed")
    return memories
