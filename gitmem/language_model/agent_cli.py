"""The user's own agent, run once as a plain model: no tools, no hooks and no saved conversation.

tests/real_clients holds each agent to that.
"""

import contextlib
import json
import os
import shutil
import tomllib

from gitmem.language_model.asking import ModelFailed
from gitmem.language_model.scratch import Scratch, scratch_for

# Even with no tools, a client attaches the file or skill that `@path` or `$name` mentions.
_MENTIONS, _LOOK_ALIKES = "@$", "\uff20\uff04"
_CODEX_FEATURES = (
    *("hooks", "plugins", "apps", "memories", "goals", "multi_agent", "tool_suggest"),
    *("shell_tool", "shell_snapshot", "sleep_tool", "view_image", "image_generation"),
    *("browser_use", "computer_use"),
)
_CODEX_SETTINGS = (
    'web_search="disabled"',
    "notify=[]",
    "agents.enabled=false",
    "tools.experimental_request_user_input.enabled=false",
    "skills.include_instructions=false",
    "include_permissions_instructions=false",
    "include_environment_context=false",
    "project_doc_max_bytes=0",
)
_GEMINI_SETTINGS = {
    "tools": {"core": []},
    "hooksConfig": {"enabled": False},
    "skills": {"enabled": False},
    "context": {"includeDirectoryTree": False},
}
_GEMINI_POLICY = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n'


class AgentCli:
    def __init__(self, agent: str, model: str) -> None:
        self._agent = agent
        self._choice = [f"--model={model}"] if model else []

    def complete(self, system: str, message: str) -> str:
        ask = {"claude": self._claude, "codex": self._codex, "gemini": self._gemini}[self._agent]
        prompt = message.translate(str.maketrans(_MENTIONS, _LOOK_ALIKES))
        with scratch_for(self._agent) as scratch:
            reply = ask(scratch, scratch.write("system.md", system), prompt)
        return reply.translate(str.maketrans(_LOOK_ALIKES, _MENTIONS))

    def _claude(self, scratch: Scratch, system_file: str, prompt: str) -> str:
        """Not `--bare`, which would leave the login out too."""
        arguments = ["--print", "--safe-mode", "--tools=", "--strict-mcp-config"]
        arguments += ["--disable-slash-commands", "--no-session-persistence"]
        arguments += ["--system-prompt-file", system_file, *self._choice]
        return scratch.run(arguments, prompt)

    def _codex(self, scratch: Scratch, system_file: str, prompt: str) -> str:
        """Not `--ignore-user-config`, which would leave the user's model and provider out too."""
        catalogue = scratch.write("models.json", _without_tools(scratch.run(["debug", "models"])))
        servers = ",".join(f"{_toml(name)}={{enabled=false}}" for name in _codex_servers())
        settings = [
            *_CODEX_SETTINGS,
            *(f"features.{name}=false" for name in _CODEX_FEATURES),
            f"mcp_servers={{{servers}}}",
            f"model_catalog_json={_toml(catalogue)}",
            f"model_instructions_file={_toml(system_file)}",
        ]
        arguments = ["exec", "--ephemeral", "--skip-git-repo-check", "--sandbox=read-only"]
        arguments += [*(f"--config={setting}" for setting in settings), *self._choice]
        return scratch.run(arguments, prompt)

    def _gemini(self, scratch: Scratch, system_file: str, prompt: str) -> str:
        settings = os.path.join(scratch.name, ".gemini", "settings.json")
        scratch.write(settings, json.dumps(_GEMINI_SETTINGS))
        arguments = ["--prompt=", "--policy", scratch.write("policy.toml", _GEMINI_POLICY)]
        # An empty list would allow every server, so it names one that does not exist.
        arguments += ["--extensions=none", f"--allowed-mcp-server-names={scratch.name}"]
        variables = {"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_SYSTEM_MD": system_file}
        try:
            return scratch.run([*arguments, *self._choice], prompt, variables)
        finally:  # it cannot be told not to save the conversation, under its folder's name
            home = os.environ.get("GEMINI_CLI_HOME") or os.path.expanduser("~")
            for kind in ("tmp", "history"):
                shutil.rmtree(os.path.join(home, ".gemini", kind, scratch.name), ignore_errors=True)


def _toml(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _without_tools(catalogue: str) -> str:
    """Codex takes some tools from its catalogue of models, and no setting turns those off."""
    try:
        models = json.loads(catalogue)["models"]
        for model in models:
            for name in ("tool_mode", "multi_agent_version", "apply_patch_tool_type"):
                model.pop(name, None)
            model.update(experimental_supported_tools=[], supports_search_tool=False)
    except (ValueError, LookupError, TypeError, AttributeError):
        raise ModelFailed(
            "this version of codex cannot be run without tools; "
            "update it, or change language_model.provider"
        ) from None
    return json.dumps({"models": models})


def _codex_servers() -> set[str]:
    """They can be turned off only by name."""
    home = os.environ.get("CODEX_HOME") or os.path.expanduser(os.path.join("~", ".codex"))
    names: set[str] = set()
    for path in ("/etc/codex/config.toml", os.path.join(home, "config.toml")):
        try:
            with contextlib.suppress(FileNotFoundError), open(path, "rb") as file:
                names.update(tomllib.load(file).get("mcp_servers", ()))
        except (ValueError, TypeError) as error:
            raise ModelFailed(f"{path} cannot be read ({error}); mend it") from None
    return names
