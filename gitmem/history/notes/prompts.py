"""Read the prompts that Entire and git-ai tie to a commit. Entire's transcripts are never read."""

import json
import re
from typing import Any, NamedTuple

from agent_hooks.wrappers import is_written_by_host, strip_wrappers
from gitmem.git.notes import NOTES, read_note, read_small_file
from gitmem.git.repository import ENTIRE_BRANCHES, ENTIRE_REFS, Repository

GIT_AI_NOTES = f"{NOTES}ai"

_CHECKPOINT = re.compile(r"^Entire-Checkpoint: ([0-9a-f]{12}|[0-9A-Z]{26})\s*$", re.MULTILINE)
# Entire joins prompts with a rule. One before a subheading is inside a prompt, such as a plan.
_BETWEEN_PROMPTS = re.compile(r"\n\n---\n\n(?!##)")
# A squash has a trailer for each of its steps.
_MAX_CHECKPOINTS = 4
_MAX_SESSIONS = 6


class Session(NamedTuple):
    """One conversation with an agent, as far as it had come at a commit."""

    # As in "Entire checkpoint a3b2c4d5e6f7".
    source: str
    # The files that it changed. Empty if that was not recorded.
    paths: frozenset[str]
    # Oldest first.
    prompts: list[str]


def sessions_of(repository: Repository, commit: str, message: str) -> list[Session]:
    sessions = _git_ai_sessions(read_note(repository, GIT_AI_NOTES, commit))
    for checkpoint in list(dict.fromkeys(_CHECKPOINT.findall(message)))[-_MAX_CHECKPOINTS:]:
        sessions += _entire_sessions(repository, checkpoint)
    return [session for session in sessions if session.prompts]


def _entire_sessions(repository: Repository, checkpoint: str) -> list[Session]:
    """Read a checkpoint from a ref of its own, or from its folder on the one branch of all."""
    refs = repository.note_refs()
    places = {f"{ENTIRE_REFS}/{checkpoint[-2:]}/{checkpoint}": ""}
    places.update(dict.fromkeys(ENTIRE_BRANCHES, f"{checkpoint[:2]}/{checkpoint[2:]}"))
    objects = repository.objects
    trees = (objects.describe(f"{refs[ref]}:{path}") for ref, path in places.items() if ref in refs)
    tree = next(filter(None, trees), None)
    if tree is None:
        return []

    sessions = []
    for number in range(_MAX_SESSIONS):
        if text := read_small_file(objects, f"{tree.oid}:{number}/prompt.txt"):
            metadata = _parse(read_small_file(objects, f"{tree.oid}:{number}/metadata.json"))
            paths = frozenset(map(str, _field(metadata, "files_touched", list)))
            prompts = _typed(_BETWEEN_PROMPTS.split(text))
            sessions.append(Session(f"Entire checkpoint {checkpoint}", paths, prompts))
    return sessions


def _git_ai_sessions(note: str) -> list[Session]:
    """Read a note that lists each file's sessions and lines, and then has `---` and JSON.

    From version 1.3.4 it holds no messages, and so gives nothing to quote.
    """
    listing, _, metadata = f"\n{note}".partition("\n---\n")
    paths: dict[str, set[str]] = {}
    path = ""
    for line in listing.split("\n"):
        if line.startswith("  "):
            paths.setdefault(line[2:].partition(" ")[0], set()).add(path)
        else:
            path = line.strip('"')

    sessions = []
    for session_id, record in _field(_parse(metadata), "prompts", dict).items():
        if session_id in paths:  # or else none of its lines was committed
            messages = _field(record, "messages", list)
            asked = [each for each in messages if _field(each, "type", str) == "user"]
            prompts = _typed([_field(each, "text", str) for each in asked])
            sessions.append(Session(GIT_AI_NOTES, frozenset(paths[session_id]), prompts))
    return sessions


def _typed(prompts: list[str]) -> list[str]:
    """Keep what a person wrote or approved, without what the agent's host added."""
    stripped = dict.fromkeys(map(strip_wrappers, prompts))
    return [prompt for prompt in stripped if prompt and not is_written_by_host(prompt)]


def _parse(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):  # it is another tool's, and only ever adds to an answer
        return None


def _field(record: object, name: str, kind: type) -> Any:
    """Return a field of a JSON object. One that is absent or of another type is empty."""
    if isinstance(record, dict) and isinstance(record.get(name), kind):
        return record[name]
    return kind()
