"""Conversations that run the hooks and write the host's transcript as they go."""

import json
from pathlib import Path

from tests.agents.support import Chat


class _Recorded(Chat):
    """With `live` off no hook runs, so the transcript is all that there is."""

    def __init__(self, repo, host, path, live):
        super().__init__(repo, host)
        self.path = Path(path)
        self.live = live
        self.lines = 0

    def send(self, name, **fields):
        if not self.live:
            return ""
        return super().send(name, transcript_path=str(self.path), **fields)

    def append(self, entry):
        self.lines += 1
        entry = {"timestamp": f"2026-01-01T10:{self.lines:02}:00Z"} | entry
        with self.path.open("a") as file:
            file.write(f"{json.dumps(entry)}\n")


class ClaudeChat(_Recorded):
    def __init__(self, repo, path, live):
        super().__init__(repo, "claude", path, live)
        # The id of the entry that the next one follows. Setting it back is a rewind.
        self.tip = None

    def write(self, kind, **fields):
        entry = {"type": kind, "sessionId": self.id, "cwd": str(self.folder)}
        entry |= {"uuid": f"entry-{self.lines}", "parentUuid": self.tip}
        self.append(entry | fields)
        self.tip = entry["uuid"]

    def ask(self, prompt):
        super().ask(prompt)
        self.write("user", promptId=self.turn, message={"content": prompt})

    def use(self, tool, output, *, failed=False, details=None, **given):
        call = {"type": "tool_use", "id": f"call-{self.lines}", "name": tool, "input": given}
        self.write("assistant", message={"content": [call], "stop_reason": "tool_use"})
        result = {"type": "tool_result", "tool_use_id": call["id"], "content": output}
        message = {"content": [result | {"is_error": failed}]}
        self.write("user", promptId=self.turn, message=message, toolUseResult=details)

    def edit(self, path, old, new):
        super().edit(path, old, new)
        self.use("Edit", "Updated.", file_path=str(self.folder / path))

    def answer(self, text):
        super().answer(text)  # when Stop fires, the transcript often lacks the answer
        content = [{"type": "text", "text": text}]
        self.write("assistant", message={"content": content, "stop_reason": "end_turn"})


class CodexChat(_Recorded):
    def __init__(self, repo, path, live):
        super().__init__(repo, "codex", path, live)
        self.append({"type": "session_meta", "payload": {"id": self.id, "cwd": str(self.folder)}})

    def event(self, kind, **fields):
        payload = {"type": kind, "turn_id": self.turn} | fields
        self.append({"type": "event_msg", "payload": payload})

    def item(self, kind, text):
        content = [{"type": "text", "text": text}]
        self.event("item_completed", item={"type": kind, "content": content})

    def ask(self, prompt):
        super().ask(prompt)
        self.event("task_started")
        self.item("UserMessage", prompt)

    def use(self, tool, output, **given):
        call = {"type": "function_call", "name": tool, "arguments": json.dumps(given)}
        result = {"type": "function_call_output", "output": json.dumps(output)}
        call_id = f"call-{self.lines}"
        for payload in (call, result):
            self.append({"type": "response_item", "payload": payload | {"call_id": call_id}})

    def answer(self, text):
        self.item("AgentMessage", text)
        super().answer(text)
        self.event("task_complete")
