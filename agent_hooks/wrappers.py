"""Take out of a message what the host put in, and leave what a person or the model wrote."""

import re

_HOSTS_OWN = (
    "system-reminder|(?:task|agent|bash)-notification|ide_[a-z_]+|local-command-[a-z]+"
    "|command-message|bash-(?:input|stdout|stderr)|user-prompt-submit-hook|persisted-output"
    "|environment_context|user_instructions|subagent_notification|turn_aborted|hook_context|hook_prompt"
    "|attached_files|additional_data|oai-mem-citation"
)
INJECTED_TAG = "gitmem-memory"
# Gemini CLI turns < and > into entities, so it gets the tag in square brackets. A conversation
# that is resumed may still hold the entities.
_OTHER_BRACKETS = (("[", "]"), ("&lt;", "&gt;"))
_NOTIFICATION = r"\s*<\w+-notification>"
_AFTER_NOTIFICATION = r"(?m)^(?:Read the output file to retrieve|Full transcript available at).*"
_IDE_REQUEST = "## My request for Codex:"
# How each host starts a fresh conversation with a plan that was approved in the last.
_BEFORE_PLAN = r"Implement the following plan:|A previous agent produced the plan below[^\n]*"
_AFTER_PLAN = "If you need specific details from before exiting plan mode"
# A compaction's summary, the text of a skill or of a command, and the host's own notices.
_BY_HOST = (
    r"This session is being continued|Base directory for this skill|# |Caveat: The messages below"
    r"|Operation stopped by hook|<\w+-notification>"
)


def is_written_by_host(prompt: str) -> bool:
    """Tell by its opening whether nobody typed a prompt, where no transcript says so."""
    return re.match(_BY_HOST, prompt) is not None


def split_plan(prompt: str) -> tuple[str, str]:
    """Take an approved plan out of a prompt. Returns a request that names it, and the plan."""
    opening = re.match(_BEFORE_PLAN, prompt)
    if not opening:
        return prompt, ""
    plan = prompt[opening.end() :].partition(_AFTER_PLAN)[0].strip()
    heading = plan.partition("\n")[0].lstrip("# ").removeprefix("Plan: ")
    return f"Implement the plan: {heading}", plan


def without_tags(text: str, names: str, brackets: tuple[str, str] = ("<", ">")) -> str:
    """Drop each element that `names` matches. One that is never closed is only being spoken of."""
    left, right = brackets
    if f"{left}/" not in text:
        return text
    attributes = ""
    if left == "<":
        attributes = "(?: [^<>]{0,200})?"
    opening = f"{re.escape(left)}({names}){attributes}{re.escape(right)}"
    kept = []
    done = 0
    unclosed = set()
    for tag in re.finditer(opening, text):
        name = tag[1]
        if tag.start() < done or name in unclosed:
            continue
        closing = f"{left}/{name}{right}"
        end = text.find(closing, tag.end())
        if end < 0:
            unclosed.add(name)
        else:
            kept.append(text[done : tag.start()])
            done = end + len(closing)
    kept.append(text[done:])
    return "".join(kept)


def strip_wrappers(text: str) -> str:
    """Return a message without the host's own tags and notices."""
    for brackets in _OTHER_BRACKETS:
        text = without_tags(text, INJECTED_TAG, brackets)
    if re.match(_NOTIFICATION, text):
        text = re.sub(_AFTER_NOTIFICATION, "", text)
    text = without_tags(text, _HOSTS_OWN).strip()
    if text.startswith("# Context from my IDE"):
        _, _, request = text.partition(_IDE_REQUEST)
        text = request or text
    if text.startswith(("<command-name>", "<user_query>")):
        text = re.sub(r"(?:</?(?:command-name|command-args|user_query)>\s*)+", " ", text)
    if text.startswith("[Request interrupted by user"):
        return ""
    return text.strip()
