"""The hosts, and the events of each that are worth a hook."""

from typing import NamedTuple


class Subscription(NamedTuple):
    """One of a host's events that `init` sets a hook for."""

    event: str
    # A regular expression for the tool's name, or None for every firing.
    matcher: str | None = None
    timeout_seconds: int = 10

    @property
    def is_start(self) -> bool:
        return self.event.lower() == "sessionstart"

    @property
    def is_for_tool(self) -> bool:
        return "Tool" in self.event


_CLAUDE_TOOLS = "Read|Edit|MultiEdit|Write|NotebookEdit|Grep|Bash"
_CODEX_TOOLS = "Bash|apply_patch"
_GEMINI_TOOLS = "read_file|replace|write_file|grep_search|search_file_content|run_shell_command"

# These take context before a tool runs. The others take it only with its result.
WARNED_BEFORE = ("claude", "codex")

# Codex asks the user to approve a hook again whenever its entry changes, so change these rarely.
SUBSCRIPTIONS: dict[str, tuple[Subscription, ...]] = {
    "claude": (
        Subscription("SessionStart"),
        Subscription("UserPromptSubmit"),
        Subscription("PreToolUse", _CLAUDE_TOOLS, 5),
        Subscription("PostToolUse", _CLAUDE_TOOLS, 5),
        Subscription("PostToolUseFailure", "Bash", 5),
        Subscription("Stop"),
        Subscription("PreCompact"),
        Subscription("PostCompact"),
    ),
    "codex": (
        Subscription("SessionStart"),
        Subscription("UserPromptSubmit"),
        Subscription("PreToolUse", _CODEX_TOOLS, 5),
        Subscription("PostToolUse", _CODEX_TOOLS, 5),
        Subscription("Stop"),
    ),
    # Neither of these takes context before a tool runs, so theirs comes with its result.
    "gemini": (
        Subscription("SessionStart"),
        Subscription("BeforeAgent"),
        Subscription("AfterTool", _GEMINI_TOOLS, 5),
        Subscription("AfterAgent"),
    ),
    "cursor": (
        Subscription("sessionStart"),
        Subscription("beforeSubmitPrompt"),
        Subscription("postToolUse", None, 5),
        Subscription("postToolUseFailure", None, 5),
        Subscription("afterAgentResponse"),
    ),
}
