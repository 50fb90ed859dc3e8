"""Send events to the real `gitmem hook claude`, as Claude Code does."""

import json
import subprocess
import sys
import tempfile
import time
import uuid
from typing import NamedTuple

from benchmarks.harness import GITMEM, Scratch
from gitmem import jobs
from gitmem.git.repository import Repository
from gitmem.store.cache import Cache

NO_MODEL = "none"
FLOOR = [sys.executable, "-c", "import json, sqlite3, subprocess, tantivy"]
HOOK = [*GITMEM, "hook", "claude"]
_PATIENCE_SECONDS = 3600


class Reply(NamedTuple):
    # What the agent would be given.
    text: str
    wall: float
    cpu: float


def new_id():
    return str(uuid.uuid4())


def new_turn(session=None):
    return {"session_id": session or new_id(), "prompt_id": new_id()}


class Agent:
    """An agent in a scratch clone. `model` is a model's folder, or NO_MODEL."""

    def __init__(self, scratch, model):
        self.scratch = scratch
        self.model = model

    def send(self, ids, event, **fields):
        payload = {**ids, "cwd": str(self.scratch.path), "hook_event_name": event, **fields}
        cost = self.scratch.run(HOOK, stdin=json.dumps(payload), GITMEM_EMBEDDER=self.model)
        text = cost.output.strip()
        if text.startswith("{"):
            reply = json.loads(text).get("hookSpecificOutput", {})
            text = reply.get("additionalContext", "") + reply.get("permissionDecisionReason", "")
        return Reply(text, cost.wall, cost.cpu)

    def prompt(self, text):
        """Send a prompt in a conversation of its own."""
        return self.send(new_turn(), "UserPromptSubmit", prompt=text)

    def loads_model(self, text):
        """Tell whether the hook imports the model's runtime for this prompt."""
        payload = {**new_turn(), "hook_event_name": "UserPromptSubmit", "prompt": text}
        variables = {"GITMEM_EMBEDDER": self.model, "PYTHONPROFILEIMPORTTIME": "1"}
        imports = subprocess.run(
            HOOK,
            input=json.dumps(payload),
            cwd=self.scratch.path,
            env=self.scratch.environment | variables,
            capture_output=True,
            text=True,
            check=True,
        ).stderr
        return "onnxruntime" in imports

    def prepare_model(self):
        """Make the model ready in this HOME, as a user's first search does. A hook never does."""
        with tempfile.TemporaryDirectory() as folder:
            empty = Scratch(folder, None)
            empty.git("commit", "--quiet", "--allow-empty", "--message", "Start an empty project")
            home = str(self.scratch.home)
            empty.run([*GITMEM, "index", "--embed"], GITMEM_EMBEDDER=self.model, HOME=home)

    def wait_for_background(self):
        """Wait until the worker and the filler have nothing left to do, and fail if a hook did."""
        repository = Repository(str(self.scratch.path))
        cache = Cache(repository)
        deadline = time.monotonic() + _PATIENCE_SECONDS
        for lane in (jobs.AGENTS, jobs.VECTORS):
            while jobs.Queue(cache, lane).jobs() or cache.is_locked(lane.name):
                if failure := jobs.last_failure(repository, jobs.AGENTS):
                    raise RuntimeError(failure)
                if time.monotonic() > deadline:
                    raise TimeoutError(f"the jobs in {cache.run} are not done")
                time.sleep(0.1)
        if failure := jobs.last_failure(repository, jobs.AGENTS):
            raise RuntimeError(failure)
