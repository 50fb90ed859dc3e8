"""Read the conversations that the authors of entireio/cli publish on a branch of it.

Their prompts are unrelated to any other project's memories. Their turns make a store as real use
leaves it: long answers, much routine, and one vocabulary throughout.
"""

import json
import random
import subprocess
import tempfile
from pathlib import Path

from agent_hooks import claude
from benchmarks.recall.crowd import Row, save
from gitmem.memory import capture
from gitmem.memory.files.cleaning import Cleaning

REPOSITORY = "entireio/cli"
# On the branch entire/checkpoints/v1.
CHECKPOINTS = "394f81fab87f71aa8938d91ff7a067c524ff344b"
KEY = json.loads((Path(__file__).parents[1] / "keys/real-turns-entire.json").read_text("utf-8"))
# The client wrote these.
_NOT_TYPED = ("This session is being continued", "[Request interrupted", "Base directory for this")
_MAX_TRANSCRIPT = 3_000_000


def _files_named(repos, name, max_size=_MAX_TRANSCRIPT):
    git = ["git", "-C", str(repos / REPOSITORY)]
    listing = subprocess.check_output([*git, "ls-tree", "-r", "-l", CHECKPOINTS], text=True)
    entries = [line.split()[2:4] for line in listing.splitlines() if line.endswith(f"/{name}")]
    for blob, size in dict(entries).items():
        if size.isdigit() and int(size) <= max_size:  # a clone may lack the largest
            yield subprocess.check_output([*git, "cat-file", "blob", blob])


def real_prompts(repos, half):
    """Return the distinct prompts of half 0 or 1, shuffled. The threshold is tuned on half 0."""
    prompts = set()
    for data in _files_named(repos, "prompt.txt"):
        parts = data.decode(errors="replace").split("\n\n---\n\n")
        prompts.update(capture.own_words(prompt).strip() for prompt in parts)
    typed = sorted(prompt for prompt in prompts if prompt and not prompt.startswith(_NOT_TYPED))
    random.Random(0).shuffle(typed)
    return typed[half::2]


def _turns(repos):
    """Return the turns between the key's first and last, the oldest first."""
    turns = {}
    with tempfile.NamedTemporaryFile() as file:
        for data in _files_named(repos, "full.jsonl"):
            Path(file.name).write_bytes(data)
            for turn in claude.turns(file.name):
                if KEY["first"] <= turn.time <= KEY["last"] and turn.answer and not turn.is_summary:
                    turns[turn.time] = turn
    return [turns[time] for time in sorted(turns)]


def plant(repos, scratch):
    """Save the turns as the hooks would have, without their anchors. Returns the key's rows."""
    cleaning = Cleaning(str(scratch.path), ())
    questions = {}
    ids = {}
    for turn in _turns(repos):
        prompt = capture.own_words(turn.question).strip()
        earlier = questions.get(turn.conversation, "")
        if capture.is_junk(prompt, turn.answer, [], earlier):
            continue
        question = questions[turn.conversation] = capture.question_for(prompt, earlier)
        memory = capture.memory_of(turn._replace(question=question), [], cleaning)
        save(scratch, memory)
        ids[turn.time] = memory.id
    rows = []
    for probe in KEY["prompts"]:
        wanted = [ids[time] for time in probe["want"] if time in ids]
        rows.append(Row("related" if probe["want"] else "unrelated", probe["prompt"], wanted))
    return rows
