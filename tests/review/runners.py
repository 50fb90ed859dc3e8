"""Run the commands of the real CI files, with as little of a runner around them as will do."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
ACTION = "OWNER/gitmem@REF"


def load(name):
    return yaml.safe_load((ROOT / name).read_text(encoding="utf-8"))


def bash(script, folder, variables):
    """This checkout's gitmem stands in for the one that a job installs."""
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    return subprocess.run(
        ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script],
        cwd=folder,
        env={**os.environ, "PATH": path, **variables},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=120,
    )


def fresh_clone(remote, folder, ref, depth):
    """As a runner does it: no local branch, and with a depth only the one commit."""
    branches = [] if depth else ["+refs/heads/*:refs/remotes/origin/*"]
    folder.mkdir(parents=True)
    for command in (
        ["init", "--quiet"],
        ["remote", "add", "origin", remote.as_uri()],
        ["fetch", "--quiet", *[f"--depth={depth}"] * bool(depth), "origin", ref, *branches],
        ["checkout", "--quiet", "--detach", "FETCH_HEAD"],
    ):
        subprocess.run(["git", *command], cwd=folder, check=True)


class GitHubJob:
    def __init__(self, remote, folder, ref="main", context=None, base=""):
        self.log, self.ok = "", True
        self.checkout, self._temp = folder / "checkout", folder / "temp"
        self._temp.mkdir(parents=True)
        self._remote, self._ref, self._base = remote, ref, base
        self._artifacts = remote.parent / "artifacts"
        self._context = {"runner.temp": str(self._temp), **(context or {})}

    @property
    def summary(self):
        return (self._temp / "summary").read_text(encoding="utf-8")

    def run(self, steps):
        for step in steps:
            if self.ok and self._holds(step.get("if", "")):
                given = {k: self._filled(v) for k, v in step.get("with", {}).items()}
                if "uses" in step:
                    self._use(step["uses"], given)
                elif step.get("id") != "install":
                    self._run(step)
        return self

    def _use(self, action, given):
        if action == ACTION:
            definition = load("action.yml")
            inputs = {name: each["default"] for name, each in definition["inputs"].items()}
            self._context |= {f"inputs.{name}": value for name, value in (inputs | given).items()}
            self.run(definition["runs"]["steps"])
        elif action.startswith("actions/checkout@"):
            fresh_clone(self._remote, self.checkout, self._ref, int(given.get("fetch-depth", 1)))
        elif action.startswith("actions/upload-artifact@"):
            self._artifacts.mkdir(exist_ok=True)
            shutil.copy(given["path"], self._artifacts)
        elif action.startswith("actions/download-artifact@"):
            shutil.copytree(self._artifacts, given["path"])

    def _run(self, step):
        outputs = self._temp / "outputs"
        outputs.write_text("")
        variables = {
            "RUNNER_TEMP": str(self._temp),
            "GITHUB_OUTPUT": str(outputs),
            "GITHUB_STEP_SUMMARY": str(self._temp / "summary"),
            "GITHUB_BASE_REF": self._base,
            **{name: self._filled(value) for name, value in step.get("env", {}).items()},
        }
        result = bash(step["run"], self.checkout, variables)
        self.log += result.stdout
        for name, value in re.findall(r"(\w+)=(.*)", outputs.read_text()):
            self._context[f"steps.{step['id']}.outputs.{name}"] = value
        may_fail = step.get("continue-on-error", False)
        self.ok = not result.returncode or (
            may_fail is True or (may_fail and self._holds(may_fail))
        )

    def _filled(self, value):
        text = str(value).lower() if isinstance(value, bool) else str(value)
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda name: self._context.get(name[1], ""), text)

    def _holds(self, condition):
        """Only comparisons with a string, joined by &&."""
        tests = re.findall(r"([\w.-]+) ([=!])= '(.*?)'", condition)
        assert len(tests) == bool(condition) + condition.count("&&")
        return all((self._context.get(n, "") == value) == (op == "=") for n, op, value in tests)
