"""What is asked, and the git command that a user would run instead."""

import enum
import shlex
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import quote

from benchmarks.wide.surfaces import editor, hook, mcp, terminal, viewer


class State(enum.Flag):
    """How a case's start differs from an indexed clone."""

    INDEXED = 0
    EDITED = enum.auto()  # one line is
    COLD = enum.auto()  # there is no cache at all


INDEXED, EDITED, COLD = State.INDEXED, State.EDITED, State.COLD


class Case(NamedTuple):
    surface: Callable
    label: str
    request: tuple
    git: list[str]
    state: State = INDEXED
    # False if a second run would fail, or would be another job.
    repeats: bool = True

    @property
    def name(self):
        return f"{self.surface.__name__}: {self.label}"


def edited_text(scratch, subject):
    """Return the subject's file, with another value in one assignment."""
    lines = scratch.git("show", f"HEAD:{subject.path}").splitlines(keepends=True)
    lines[subject.line - 1] = lines[subject.line - 1].replace("= ", "= other + ", 1)
    return "".join(lines)


def all_cases(scratch, subject, note):
    """`note` is the id of a private memory."""
    git = _git_commands(subject)
    return [
        *_terminal_cases(scratch, subject, note, git),
        *_mcp_cases(subject, note, git),
        *_hook_cases(scratch, subject, git),
        Case(editor, "hover", ("hover", subject.line), git["blame a line"]),
        Case(editor, "whole hover", ("story", subject.line), git["line"]),
        Case(editor, "lenses", ("lenses",), git["blame"]),
        Case(editor, "warnings", ("diagnostics_of", edited_text(scratch, subject)), git["blame"]),
        *_viewer_cases(subject, git),
    ]


def _git_commands(subject):
    path, line = subject.path, subject.line
    return {
        "function": ["log", f"-L{subject.first},{subject.last}:{path}"],
        "line": ["log", f"-L{line},{line}:{path}"],
        "huge": ["log", f"-L{subject.huge_first},{subject.huge_last}:{subject.huge_path}"],
        "file": ["log", "--follow", "--", path],
        "folder": ["log", "--", path.rpartition("/")[0]],
        "mistyped": ["log", f"-S{subject.mistyped}"],
        "deleted": ["log", f"-S{subject.deleted}"],
        "commit": ["show", subject.commit],
        "number": ["log", f"--grep={subject.number}"],
        "words": ["log", "-i", "--all-match", *(f"--grep={w}" for w in subject.words.split())],
        "blame": ["blame", "-w", "-M", "-C", path],
        "blame a line": ["blame", f"-L{line},{line}", path],
        "wide diff": ["log", "--patch", subject.wide_range],
        "grep": ["grep", "-nw", subject.name],
        "grep huge": ["grep", "-nw", subject.huge.rpartition(".")[2]],
        "grep mistyped": ["grep", "-nw", subject.mistyped],
        "status": ["status"],
        "history": ["log", "--name-only", "--no-renames"],
    }


def _terminal_cases(scratch, subject, note, git):
    function = shlex.quote(f"{subject.path}:{subject.function}")
    huge = shlex.quote(f"{subject.huge_path}:{subject.huge}")
    other = shlex.quote(f"{subject.path}:{subject.functions[-1]}")
    site = scratch.home / "site"
    pack = scratch.path.parent / "built.pack"
    rows = [
        ("why, a function", f"why {function}", "function"),
        ("why, a function, no index", f"why {function}", "function", COLD),
        ("why, a line", f"why {subject.path}:{subject.line}", "line"),
        ("why, a file", f"why {subject.path}", "file"),
        ("why, a huge class", f"why {huge}", "huge"),
        ("why, a mistyped name", f"! why {subject.mistyped}", "mistyped"),
        ("why, a deleted name", f"why {subject.deleted}", "deleted"),
        ("why, a commit", f"why {subject.commit}", "commit"),
        ("why, a number", f"why {subject.number}", "number"),
        ("why, a question", f"why did we {subject.words}", "words"),
        ("why, mere words", f"why {subject.words}", "words"),
        ("why --diff, one file", "why --diff", "line", EDITED),
        ("why --diff, one file, no index", "why --diff", "line", EDITED | COLD),
        ("why --diff, 200 files", f"why --diff {subject.wide_range}", "wide diff"),
        ("blame", f"blame {subject.path}", "blame"),
        ("search", f"search {subject.words}", "words"),
        ("show", f"show {subject.commit}", "commit"),
        ("callers", f"callers {function}", "grep"),
        ("callers, a huge class", f"callers {huge}", "grep huge"),
        ("callers, a mistyped name", f"! callers {subject.mistyped}", "grep mistyped"),
        ("callees", f"callees {function}", "grep"),
        ("graph path", f"graph path {function} {other}", "grep"),
        ("graph around", f"graph around {function}", "grep"),
        ("graph hubs", "graph hubs", "grep"),
        ("graph impact", f"graph impact {function}", "grep"),
        ("graph impact, 200 files", f"graph impact --diff {subject.wide_range}", "wide diff"),
        ("remember", f"remember Keep the order of these steps. --about {function}", "status"),
        ("qa add", f"qa add --question Why? --answer Speed. --about {function}", "status"),
        ("share", "share --all --dry-run", "status"),
        ("memory list", "memory list", "status"),
        ("memory grep", "memory grep callers", "grep"),
        ("memory stats", "memory stats", "status"),
        ("memory check", "memory check --fail-on never", "status", EDITED),
        ("memory confirm", f"memory confirm {note}", "status", EDITED),
        ("memory pin", f"memory pin {note}", "status"),
        ("memory retract", f"memory retract {note}", "status", INDEXED, False),
        ("memory forget", f"memory forget {note}", "status", INDEXED, False),
        ("memory prune", "memory prune", "status"),
        ("memory export", "memory export", "status"),
        ("memory import", f"memory import {scratch.path.parent / 'notes.jsonl'}", "status", COLD),
        ("memory curate", "memory curate", "status"),
        ("next", "next", "status", EDITED),
        ("status", "status", "status"),
        ("doctor", "doctor", "status"),
        ("init", "init", "status"),
        ("uninstall", "uninstall", "status"),
        ("repos list", "repos list", "status"),
        ("index, one edit", "index", "status", EDITED),
        ("index, cold", "index", "history", COLD),
        ("wiki", "wiki", "history"),
        ("view --export, 10 s", f"view --export {site} --time-limit 10", "history", INDEXED, False),
        ("pack build", f"pack build --no-vectors -o {pack}", "history"),
        ("pack info", f"pack info {pack}", "status"),
        ("pack load", f"pack load --index {pack}", "history", COLD),
    ]
    for label, command, plain, *more in rows:
        yield Case(terminal, label, tuple(shlex.split(command)), git[plain], *more)


def _mcp_cases(subject, note, git):
    function = {"target": f"{subject.path}:{subject.function}"}
    rows = [
        ("why, a function", "why", function, "function"),
        ("why, a deleted name", "why", {"target": subject.deleted}, "deleted"),
        ("why --diff, one file", "why", {"diff": "HEAD"}, "line", EDITED),
        ("search", "search", {"query": subject.words}, "words"),
        ("show", "show", {"ids": [subject.commit]}, "commit"),
        ("callers", "callers", function, "grep"),
        ("impact", "callers", {**function, "mode": "impact"}, "grep"),
        ("remember", "remember", {"text": "Keep it.", "about": [function["target"]]}, "status"),
        ("forget", "forget", {"id": note}, "status", INDEXED, False),
    ]
    for label, tool, given, plain, *more in rows:
        yield Case(mcp, label, (tool, given), git[plain], *more)


def _hook_cases(scratch, subject, git):
    file = {"file_path": str(scratch.path / subject.path)}
    old_text = scratch.git("show", f"HEAD:{subject.path}")
    edit = {**file, "old_string": old_text, "new_string": edited_text(scratch, subject)}
    prompt = "UserPromptSubmit", {"prompt": f"Why {subject.words}?"}
    stop = "Stop", {"last_assistant_message": f"Because callers rely on {subject.function}."}
    rows = [
        ("start", [("SessionStart", {"source": "startup"})], "status"),
        ("prompt", [prompt], "words"),
        ("read", [("PreToolUse", {"tool_name": "Read", "tool_input": file})], "file"),
        ("edit", [("PreToolUse", {"tool_name": "Edit", "tool_input": edit})], "blame a line"),
        ("prompt and capture", [prompt, stop], "status"),
    ]
    for label, events, plain in rows:
        yield Case(hook, label, tuple(events), git[plain])


def _viewer_cases(subject, git):
    rows = [
        ("overview", "/", "history"),
        ("search", f"/search?q={quote(subject.words)}", "words"),
        ("folder", f"/why/{subject.path.rpartition('/')[0]}", "folder"),
        ("commit", f"/show/{subject.commit}", "commit"),
        ("function", f"/why/{subject.path}:{quote(subject.function)}", "function"),
        ("file", f"/why/{subject.path}", "blame"),
        ("memories", "/memories", "status"),
    ]
    for label, address, plain in rows:
        yield Case(viewer, label, (address,), git[plain])
