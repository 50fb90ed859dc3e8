"""Run the real clients headless, each with nothing but a scratch home and the scripted model."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import tomlkit

# scripts/test-clients installs them here.
PACKAGES = Path(os.environ.get("AGENT_CLIENTS", ""), "node_modules")
SYSTEM_PATH = "/usr/bin:/bin"


class Client:
    def __init__(self, home, model):
        self.home, self.model = home, model
        self.environment = {
            "HOME": str(home),
            "PATH": f"{Path(sys.executable).parent}:{SYSTEM_PATH}",
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        self.output = ""

    def run(self, folder, *arguments):
        result = subprocess.run(
            [*self.program, *map(str, arguments)],
            cwd=folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=180,
        )
        self.output = result.stdout + result.stderr
        assert result.returncode == 0, self.output
        return self.output

    def ask(self, folder, prompt, *replies, options=()):
        """One turn, in which the model gives these replies. Returns what it was sent."""
        self.model.requests = []
        self.model.replies.extend(replies)
        self.run(folder, *self.arguments_for(prompt, options))
        assert not self.model.replies, f"the model was asked too few times\n{self.output}"
        return self.model.requests


class Claude(Client):
    name = "claude"

    def __init__(self, home, model):
        super().__init__(home, model)
        self.program = [next(PACKAGES.glob("@anthropic-ai/claude-code-linux-*/claude"))]
        self.environment |= {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": "dummy"}
        quiet = ["TELEMETRY", "ERROR_REPORTING", "AUTOUPDATER"]
        self.environment |= {f"DISABLE_{name}": "1" for name in quiet}
        self.environment["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"

    def arguments_for(self, prompt, options):
        return ["-p", prompt, *options]

    def attend(self, folder, prompt, *replies, aside, answers, plan):
        """One turn in plan mode. The user permits each tool, and types `aside` during the first."""
        self.model.replies.extend(replies)
        streams = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
        permissions = ["--permission-prompt-tool", "stdio", "--permission-mode", "plan"]
        with subprocess.Popen(
            [*self.program, "-p", *streams, *permissions],
            cwd=folder,
            env=self.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as client:

            def send(**message):
                print(json.dumps(message), file=client.stdin, flush=True)

            send(type="user", message={"role": "user", "content": prompt})
            for message in map(json.loads, client.stdout):
                if message["type"] == "result":
                    break
                if message["type"] != "control_request":
                    continue
                if aside:
                    send(type="user", message={"role": "user", "content": aside})
                    aside = ""
                    self._write_plan(plan)
                given = message["request"]["input"]
                if "questions" in given:
                    given["answers"] = answers
                response = {"subtype": "success", "request_id": message["request_id"]}
                response["response"] = {"behavior": "allow", "updatedInput": given}
                send(type="control_response", response=response)
            client.communicate(timeout=60)
        assert not self.model.replies

    def _write_plan(self, plan):
        """What a model does before it asks for approval. The client tells it the file's name."""
        path = Path(re.search(r"/\S+/plans/[\w-]+\.md", self.model.requests[-1].text)[0])
        path.parent.mkdir(exist_ok=True)
        path.write_text(plan)


class Codex(Client):
    name = "codex"

    def __init__(self, home, model):
        super().__init__(home, model)
        self.program = [next(PACKAGES.glob("@openai/codex-linux-*/vendor/*/bin/codex"))]
        self.environment["MOCK_KEY"] = "dummy"
        self.settings = home / ".codex/config.toml"
        self.settings.parent.mkdir(exist_ok=True)
        provider = {"name": "mock", "base_url": f"{model.url}/v1", "env_key": "MOCK_KEY"}
        settings = {
            "model": "mock-model",
            "model_provider": "mock",
            "check_for_update_on_startup": False,
            "model_auto_compact_token_limit": 50_000,
            "analytics": {"enabled": False},
            "feedback": {"enabled": False},
            "features": {"plugins": False, "apps": False},
            "model_providers": {"mock": {**provider, "wire_api": "responses"}},
        }
        self.settings.write_text(tomlkit.dumps(settings))

    def arguments_for(self, prompt, options):
        return ["exec", *options, prompt]

    def trust(self, project):
        """What the user does when Codex first opens a project."""
        self._add_table(f"projects.{json.dumps(str(project))}", trust_level="trusted")

    def approve_hooks(self, folder):
        """What the user does in /hooks, with the keys and hashes that Codex itself lists."""
        for hook in self.list_hooks(folder)["hooks"]:
            table = f"hooks.state.{json.dumps(hook['key'])}"
            if table not in self.settings.read_text():
                self._add_table(table, trusted_hash=hook["currentHash"])

    def list_hooks(self, folder):
        with self._app_server(folder) as (send, messages):
            send(id=2, method="hooks/list", params={"cwds": [str(folder)]})
            return next(each for each in messages if each.get("id") == 2)["result"]["data"][0]

    def hook_messages(self, folder, prompt, reply):
        """What its screen would show from the hooks of one turn. `codex exec` shows none."""
        self.model.replies.append(reply)
        shown = []
        with self._app_server(folder) as (send, messages):
            send(id=2, method="thread/start", params={"cwd": str(folder)})
            thread = next(each for each in messages if each.get("id") == 2)["result"]["thread"]
            turn = {"threadId": thread["id"], "input": [{"type": "text", "text": prompt}]}
            send(id=3, method="turn/start", params=turn)
            for message in messages:
                if message.get("method") == "hook/completed":
                    shown += [entry["text"] for entry in message["params"]["run"]["entries"]]
                elif message.get("method") == "turn/completed":
                    break
        assert not self.model.replies
        return "\n".join(shown)

    @contextlib.contextmanager
    def _app_server(self, folder):
        with subprocess.Popen(
            [*self.program, "app-server"],
            cwd=folder,
            env=self.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        ) as server:

            def send(**message):
                print(json.dumps(message), file=server.stdin, flush=True)

            try:
                client = {"clientInfo": {"name": "tests", "version": "1"}}
                send(id=1, method="initialize", params=client)
                send(method="initialized")
                yield send, map(json.loads, server.stdout)
            finally:
                server.kill()

    def _add_table(self, name, **values):
        with self.settings.open("a") as file:
            file.write(f"\n[{name}]\n{tomlkit.dumps(values)}")


class Gemini(Client):
    name = "gemini"

    def __init__(self, home, model):
        super().__init__(home, model)
        self.program = [shutil.which("node"), PACKAGES / "@google/gemini-cli/bundle/gemini.js"]
        self.environment |= {"GOOGLE_GEMINI_BASE_URL": model.url, "GEMINI_API_KEY": "dummy"}
        settings = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"name": "gemini-2.5-pro"},
        }
        (home / ".gemini").mkdir(exist_ok=True)
        (home / ".gemini/settings.json").write_text(json.dumps(settings, indent=2))

    def arguments_for(self, prompt, options):
        return ["-p", prompt, *options]

    def trust(self, project):
        trusted = json.dumps({str(project): "TRUST_FOLDER"})
        (self.home / ".gemini/trustedFolders.json").write_text(trusted)
