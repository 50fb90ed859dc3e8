"""How often the hook speaks before an edit, whether it speaks when it should, and how fast.

`replay` makes a repository's latest commits again, each in a conversation of its own and each hunk
as one Edit. They were all merged, so whatever the hook says is at best a useful aside. `undo` takes
back earlier fixes and reverts in the same way, where they still apply, and each should be named.
`times` runs the real command. With `--as-turns`, each replayed commit is also captured as a turn,
whose prompt is its subject and whose answer is its body. `benchmarks.recall` scores real turns.
"""

import difflib
import json
import os
import re
import statistics
import sys
from collections import defaultdict
from typing import NamedTuple

from benchmarks.harness import arguments, describe_machine, print_table, scratch_clone
from benchmarks.recall.agent import FLOOR, NO_MODEL, Agent, new_turn
from gitmem.agents import edits as edit_hook
from gitmem.agents import hook
from gitmem.git.repository import Repository
from gitmem.index.roles import is_secondary
from gitmem.index.sections import is_doc
from gitmem.jobs import AGENTS, last_failure

MAX_EDITS = 40
CONTEXT = 3
# Chosen by the subject alone, with none of gitmem's rules.
FIX_OR_REVERT = r"(?i)(?!.*(?:chore|docs?\b|lint|typo|comment|warning))(?:\S+: )?(?:fix|revert)"
CODE = (".py", ".go", ".rs", ".ts", ".js", ".rb", ".c", ".h", ".java")

# The hook gives up after a time, which on a busy machine would hide warnings and costs.
PATIENCE = 600
PATIENT_HOOK = f"""
import runpy
from gitmem.agents import edits, hook
edits.HISTORY_SECONDS = hook.TOOL_SECONDS = {PATIENCE}
runpy.run_module("gitmem", run_name="__main__")
"""


class Edit(NamedTuple):
    path: str
    old: str
    new: str


def hunks_between(path, old_text, new_text):
    old, new = old_text.splitlines(keepends=True), new_text.splitlines(keepends=True)
    for group in difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(CONTEXT):
        _, old_start, _, new_start, _ = group[0]
        _, _, old_stop, _, new_stop = group[-1]
        yield Edit(path, "".join(old[old_start:old_stop]), "".join(new[new_start:new_stop]))


def edits_between(clone, old, new):
    """List the hunks of the files that both commits have."""
    edits = []
    for path in clone.git("diff", "--name-only", "-z", "--diff-filter=M", old, new).split("\0")[
        :-1
    ]:
        if len(edits) < MAX_EDITS and (clone.path / path).is_file():
            texts = [clone.git("show", f"{commit}:{path}") for commit in (old, new)]
            if "\0" not in texts[0] and max(map(len, texts)) < 500_000:
                edits += hunks_between(path, *texts)
    return edits[:MAX_EDITS]


def call_for(clone, edit):
    given = {
        "file_path": str(clone.path / edit.path),
        "old_string": edit.old,
        "new_string": edit.new,
    }
    return {"tool_name": "Edit", "tool_input": given}


def applies(clone, edit):
    return (clone.path / edit.path).read_text("utf-8", "replace").count(edit.old) == 1


def make_edits(clone, edits, ids):
    """Make edits in one conversation. Returns what the hook said before each that applies."""
    said = []
    for edit in edits:
        if applies(clone, edit):
            said.append((edit, send(clone, ids, "PreToolUse", **call_for(clone, edit))))
            file = clone.path / edit.path
            file.write_text(file.read_text("utf-8", "replace").replace(edit.old, edit.new), "utf-8")
            send(clone, ids, "PostToolUse", **call_for(clone, edit))
    if failure := last_failure(Repository(str(clone.path)), AGENTS):
        raise RuntimeError(failure)
    return said


def send(clone, ids, event, **fields):
    payload = json.dumps({**ids, "cwd": str(clone.path), "hook_event_name": event, **fields})
    output = hook.respond("claude", payload.encode())
    return output and json.loads(output)["hookSpecificOutput"]["additionalContext"]


def show(clone, commit, said):
    print("===", clone.git("log", "-1", "--format=%h %s", commit), end="")
    for edit, text in said:
        lines = difflib.unified_diff(edit.old.splitlines(), edit.new.splitlines(), n=0, lineterm="")
        print(*list(lines)[2:14], *text.splitlines()[3:-1], sep="\n", flush=True)


def replay(clone, options):
    commits = clone.git("rev-list", "--no-merges", f"-{options.commits}", "HEAD").split()
    said_by_commit = []
    for commit in reversed(commits):
        clone.git("checkout", "--quiet", "--force", "--detach", f"{commit}^")
        ids = new_turn()
        subject, _, body = clone.git("log", "-1", "--format=%s%n%b", commit).partition("\n")
        if options.as_turns:
            send(clone, ids, "UserPromptSubmit", prompt=subject)
        said = make_edits(clone, edits_between(clone, f"{commit}^", commit), ids)
        if options.as_turns:
            send(clone, ids, "Stop", last_assistant_message=body.strip() or f"Done: {subject}")
            Agent(clone, NO_MODEL).wait_for_background()
        said_by_commit.append([text for _, text in said])
        if options.show and any(text for _, text in said):
            show(clone, commit, [each for each in said if each[1]])
    texts = [text for said in said_by_commit for text in said]
    spoken = [len(text) for text in texts if text]
    return {
        "Commits": len(commits),
        "With a warning": sum(map(any, said_by_commit)),
        "Edits": len(texts),
        "Warned": f"{len(spoken)} ({len(spoken) / len(texts):.1%})",
        "Characters, median": round(statistics.median(spoken or [0])),
    }


def undo(clone, options):
    head = clone.git("rev-parse", "HEAD").strip()
    named = defaultdict(list)
    for entry in clone.git("log", "--no-merges", "-3000", "--format=%H %s").splitlines():
        commit, _, subject = entry.partition(" ")
        kind = "Reverts" if "revert" in subject.lower() else "Fixes"
        if len(named[kind]) == options.fixes or not re.match(FIX_OR_REVERT, subject):
            continue
        edits = [
            edit
            for edit in edits_between(clone, commit, f"{commit}^")
            if edit.path.endswith(CODE) and not (is_secondary(edit.path) or is_doc(edit.path))
        ]
        if edits and all(applies(clone, edit) for edit in edits):
            said = make_edits(clone, edits, new_turn())
            named[kind].append(any(commit[:12] in text for _, text in said))
            if options.show and not named[kind][-1]:
                show(clone, commit, said[:2])
            clone.git("checkout", "--quiet", "--force", "--detach", head)
    return {f"{kind} named": f"{sum(named[kind])} of {len(named[kind])}" for kind in sorted(named)}


def times(clone, options):
    """Time the first edit of a file in a clone with no cache of it, and then another edit."""
    clone.environment["PYTHONPYCACHEPREFIX"] = str(clone.home / "bytecode")
    command = [sys.executable, "-P", "-c", PATIENT_HOOK, "hook", "claude"]
    by_path = defaultdict(list)
    for commit in clone.git("rev-list", "--no-merges", "-200", "HEAD").split():
        if sum(len(edits) > 1 for edits in by_path.values()) > options.files:
            break
        for edit in edits_between(clone, commit, f"{commit}^"):
            if edit.path.endswith(CODE) and not is_secondary(edit.path) and applies(clone, edit):
                by_path[edit.path].append(edit)
    costs = defaultdict(list)
    for number, edits in enumerate(edits for edits in by_path.values() if len(edits) > 1):
        for label, edit in zip(("Cold", "Warm"), edits, strict=False):
            floor = clone.run(FLOOR)
            payload = {**new_turn(), "hook_event_name": "PreToolUse", **call_for(clone, edit)}
            reply = clone.run(command, stdin=json.dumps(payload))
            if number:  # the first file's runs compile the bytecode
                costs[label].append(reply.cpu)
                costs["Floor"].append(floor.cpu)
    if failure := last_failure(Repository(str(clone.path)), AGENTS):
        raise RuntimeError(failure)
    return {
        f"{label}, CPU s: median, most": f"{statistics.median(cpu):.2f}, {max(cpu):.2f}"
        for label, cpu in sorted(costs.items())
    }


def main():
    measures = {measure.__name__: measure for measure in (replay, undo, times)}
    parser = arguments(__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("names", metavar="OWNER/NAME", nargs="+")
    parser.add_argument("--commits", type=int, default=200, help="how many to replay")
    parser.add_argument("--as-turns", action="store_true", help="capture what is replayed")
    parser.add_argument("--fixes", type=int, default=40, help="how many of each kind to undo")
    parser.add_argument("--files", type=int, default=20, help="how many files to time")
    parser.add_argument("--show", action="store_true", help="print each warning, or each miss")
    options = parser.parse_args()
    options.repos = options.repos.resolve()
    edit_hook.HISTORY_SECONDS = hook.TOOL_SECONDS = PATIENCE
    rows = []
    for name in options.names:
        with scratch_clone(options.repos, name, "HEAD") as clone:
            os.environ.clear()
            os.environ.update(clone.environment)
            head = clone.git("rev-parse", "--short=8", "HEAD").strip()
            rows.append(
                {"Repository": f"{name} at {head}"} | measures[options.measure](clone, options)
            )
    print(f"{describe_machine()}\n")
    print_table(list(rows[0]), [list(row.values()) for row in rows])


if __name__ == "__main__":
    main()
