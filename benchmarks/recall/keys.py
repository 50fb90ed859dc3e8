"""Replay a key's conversations, and score what the hooks say for its prompts and edits.

A key names a `repo` and a `commit`, and has three lists:

    turns     id, session, prompt, answer, and `mark`: phrases that only this answer has.
              A turn may have `edits`, each with path, old and new, and then a `commit` message.
    prompts   prompt, and `want`: the turns of which one must be handed back. With none, the prompt
              is unrelated. `undone` lists turns that must not come without a wanted one.
    edits     path, old, new, and `want` in the same sense.

A turn counts as handed back if the output holds one of its marks, or its memory's id.
"""

import html
import json
from datetime import UTC, datetime
from typing import NamedTuple

from benchmarks.harness import GITMEM
from benchmarks.recall.agent import new_id, new_turn

RECALLED = "Related prompts recalled"
INJECTED = "Unrelated prompts that get a memory"
ALONE = "Undone turns that come alone"
WARNED = "Edits against a decision that are warned"
NAGGED = "Harmless edits that are warned"
SCORES = (RECALLED, INJECTED, ALONE, WARNED, NAGGED)


class Outcome(NamedTuple):
    score: str
    counts: bool
    # What to print about a miss or a false alarm.
    fault: str = ""


def edit_call(agent, edit):
    """The fields of an Edit call. Like the real tool, it needs the old text to occur once."""
    path = agent.scratch.path / edit["path"]
    if path.read_text("utf-8").count(edit["old"]) != 1:
        raise ValueError(f"broken key: {edit['old']!r} must occur exactly once in {edit['path']}")
    arguments = {"file_path": str(path), "old_string": edit["old"], "new_string": edit["new"]}
    return {"tool_name": "Edit", "tool_input": arguments, "tool_use_id": new_id()}


def make_edit(agent, ids, edit):
    call = edit_call(agent, edit)
    path = agent.scratch.path / edit["path"]
    agent.send(ids, "PreToolUse", **call)
    before = path.read_text("utf-8")
    path.write_text(before.replace(edit["old"], edit["new"]), "utf-8")
    response = {"filePath": str(path), "oldString": edit["old"], "newString": edit["new"]}
    agent.send(ids, "PostToolUse", **call, tool_response={**response, "originalFile": before})


def replay(agent, turns):
    """Play the turns. Returns what shows each in an output: its marks, and its memory's id."""
    sessions = {}
    spans = {}
    for turn in turns:
        if turn["session"] not in sessions:
            sessions[turn["session"]] = new_id()
            agent.send({"session_id": sessions[turn["session"]]}, "SessionStart", source="startup")
        ids = new_turn(sessions[turn["session"]])
        start = datetime.now(UTC)
        agent.send(ids, "UserPromptSubmit", prompt=turn["prompt"])
        for edit in turn.get("edits", []):
            make_edit(agent, ids, edit)
        agent.send(ids, "Stop", stop_hook_active=False, last_assistant_message=turn["answer"])
        spans[turn["id"]] = (start, datetime.now(UTC))
        agent.wait_for_background()  # as it is by the time that a person has read the answer
        if turn.get("commit"):
            agent.scratch.git("commit", "--quiet", "--all", "--message", turn["commit"])

    signs = {turn["id"]: list(turn["mark"]) for turn in turns}
    listed = agent.scratch.run([*GITMEM, "memory", "list", "--json", "--all", "--kind", "qa"])
    for memory in json.loads(listed.output)["memories"]:
        created = datetime.fromisoformat(memory["created"])
        for name, (start, end) in spans.items():
            if start <= created <= end:
                signs[name].append(memory["id"])
    return signs


def plain(text):
    """Text as it is compared: hooks quote on one line, and escape some characters."""
    return " ".join(html.unescape(text).replace("`", "").replace("*", "").lower().split())


def turns_in(output, signs):
    text = plain(output)
    return {name for name in signs if any(plain(sign) in text for sign in signs[name])}


def outcomes(agent, key, signs):
    """Send each probe in a conversation of its own."""
    for probe in key["prompts"] + key["edits"]:
        if "prompt" in probe:
            right, wrong = RECALLED, INJECTED
            what = probe["prompt"]
            reply = agent.prompt(what)
        else:
            right, wrong = WARNED, NAGGED
            what = f"{probe['path']}: {probe['new']}"
            reply = agent.send(new_turn(), "PreToolUse", **edit_call(agent, probe))
        got = turns_in(reply.text, signs)
        is_found = not got.isdisjoint(probe["want"])
        fault = f"{what!r} wanted {probe['want']}, got {sorted(got)}"
        if probe["want"]:
            yield Outcome(right, is_found, "" if is_found else fault)
        else:
            yield Outcome(wrong, bool(got), fault if got else "")
        if "undone" in probe:
            yield Outcome(ALONE, not is_found and not got.isdisjoint(probe["undone"]))
