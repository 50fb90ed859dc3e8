"""Decide which turns of a conversation are worth keeping, and make a memory of each.

Hooks and `memory import` share these rules, so they agree on each turn's id.
"""

import os
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from agent_hooks.events import CHANGE, FAILURE, READ, Action, Touch, Turn
from agent_hooks.wrappers import split_plan, strip_wrappers, without_tags
from gitmem.memory import decisions
from gitmem.memory.confidential import Confided
from gitmem.memory.files.cleaning import MAX_QUESTION, Cleaning
from gitmem.memory.model import (
    APPROVED_PLAN,
    CAPTURE,
    FAILED_COMMANDS,
    FOLLOW_UP,
    QA,
    Anchor,
    Memory,
    log_text,
)
from gitmem.memory.text.words import SMALL_TALK, STOP_WORDS
from gitmem.store.digest import digest

# All that gitmem injects stands in an element of this name.
INJECTED_TAG = "gitmem-memory"
# How many files a turn is anchored to.
MAX_CHANGED = 24
MAX_READ = 8
_MAX_FAILURES = 5
_COMMAND_LENGTH = 200
# An answer to "go on" that is shorter than this, and changed nothing, is small talk.
_SUBSTANTIAL_LENGTH = 300
# The words of small talk that answer an agent's question.
_CHOOSING = r"(?i)\b(?:agreed|ahead|apply|approved|both|do|first|go|n|no|nope|ok|okay|one|option|proceed|second|sure|y|yeah|yep|yes|\d+)\b"  # noqa: E501
_COURTESY = r"(?i)[^.!?]*\b(?:let me know|anything else|welcome|glad|happy to)\b[^.!?]*"
# The answer to such a choice needs only this many words of its own.
_DECIDING_WORDS = 2
_CORRECTING = r"(?i)(?:no|nope|wait|wrong)[,.!:;]|(?:no,? )?(?:actually|instead|don't|do not|not that|scratch that|that(?:'s| is) (?:wrong|not))\b|no use\b"  # noqa: E501
_CLEANED = r"(?m)^cleaned: \[([a-z, ]+)\]\n?"
_NO_ANSWER = (
    r"(?i)API Error|No response requested|\[no response text\]|Credit balance is too low"
    r"|You(?:.ve| have) (?:hit|reached) your (?:[\w-]+ ){0,2}limit|You.re out of (?:extra )?usage"
    r"|(?:Claude (?:AI )?)?(?:usage|session|weekly|\d+-hour) limit reached"
)


class Work(NamedTuple):
    """One thing that a turn did, fit to be stored."""

    action: Action
    # A path from the root, or a command that failed.
    subject: str
    # For a change, the name of the definition that it lies in, where that is known.
    name: str = ""
    # For a change, the digests of the lines that it wrote, where that is known.
    lines: str = ""


def without_confided(work: Iterable[Work], confided: Confided) -> list[Work]:
    """Leave out the failed commands that hold a private word."""
    return [step for step in work if step.action != FAILURE or not confided.is_in(step.subject)]


def commands_in(touches: Iterable[Touch]) -> list[str]:
    """Return the commands that failed, as they were typed."""
    return [touch.text for touch in touches if touch.action == FAILURE]


def own_words(message: str) -> str:
    """Strip a message of what the host or gitmem put into it."""
    return strip_wrappers(without_tags(message, f"{INJECTED_TAG}|gitmem-data"))


def as_spoken(turn: Turn) -> Turn:
    """Leave of a transcript's turn only what the user and the model said, each part once."""
    question, plan = split_plan(own_words(turn.question))
    asides = dict.fromkeys(map(own_words, turn.asides))
    return turn._replace(
        question=question,
        answer=own_words(turn.answer),
        asides=tuple(aside for aside in asides if aside and not is_command(aside)),
        plan=own_words(turn.plan) or plan,
    )


def with_asides(question: str, asides: Iterable[str], cleaning: Cleaning) -> str:
    """Add to a question what the user said in mid-turn. If it is too long, its own end is cut."""
    cleaned = (cleaning.fit(aside, MAX_QUESTION // 4) for aside in asides)
    paragraphs = f"\n\n{question}\n\n"
    added = "\n\n".join(
        aside for aside in cleaned if aside and f"\n\n{aside}\n\n" not in paragraphs
    )
    if not added:
        return question
    room = max(MAX_QUESTION - len(added), MAX_QUESTION // 4)
    return f"{cleaning.fit(question, room)}\n\n{added}".strip()


def with_plan(answer: str, plan: str) -> str:
    if not (answer and plan):
        return answer
    return f"{answer}{APPROVED_PLAN}{plan}"


def is_command(prompt: str) -> bool:
    """Return whether a prompt is a command of the host or of gitmem.

    A user's own command, such as `/review 12`, is a request like any other.
    """
    hosts = "clear|compact|config|context|cost|exit|help|hooks|init|login|mcp|model|resume|status"
    return re.match(rf"(?:/(?:{hosts})|[/$](?:mcp__)?gitmem[\w:-]*)(?:\s|$)", prompt) is not None


def is_small_talk(prompt: str) -> bool:
    """Return whether a prompt has no subject of its own, like "yes, option 2"."""
    if len(prompt) >= 200:
        return False
    words = re.findall(r"\w+", prompt.lower())
    return all(word in SMALL_TALK or (word.isdigit() and len(word) <= 2) for word in words)


def question_for(prompt: str, earlier: str) -> str:
    """Word the question to save. "Yes, do it" needs `earlier`, the conversation's last one."""
    if earlier and is_small_talk(prompt):
        return earlier.partition(FOLLOW_UP)[0] + FOLLOW_UP + prompt
    return prompt


def is_sequel(question: str) -> bool:
    """Return whether a saved turn settles or corrects the one before it."""
    return FOLLOW_UP in question or re.match(_CORRECTING, question) is not None


def is_junk(prompt: str, answer: str, work: Sequence[Work], earlier: str) -> bool:
    """Return whether a turn is not worth keeping. `earlier` is the conversation's last question."""
    if not prompt or not re.search(r"\w", answer) or is_command(prompt):
        return True
    if is_chore(prompt, answer, work):
        return True
    if len(answer) >= _SUBSTANTIAL_LENGTH or APPROVED_PLAN in answer:
        return False
    if re.match(_NO_ANSWER, answer):
        return True
    if any(step.action == CHANGE for step in work) or not is_small_talk(prompt):
        return False
    return not (earlier and _settles_a_choice(prompt, answer))


def is_chore(prompt: str, answer: str, work: Sequence[Work]) -> bool:
    has_edits = any(step.action == CHANGE for step in work)
    return APPROVED_PLAN not in answer and decisions.is_chore(prompt, answer, has_edits=has_edits)


def _settles_a_choice(prompt: str, answer: str) -> bool:
    """Return whether the prompt picks an option, and the answer says something about it."""
    if not re.search(_CHOOSING, prompt):
        return False
    said = set(re.findall(r"\w+", re.sub(_COURTESY, "", answer).lower()))
    return len(said - SMALL_TALK - STOP_WORDS) >= _DECIDING_WORDS


def path_in(root: str, folder: str, path: str) -> str | None:
    """Convert a path that was typed in `folder` to one from the root.

    Returns None for what lies outside the root, in `.git` or `.gitmem`, or in a nested checkout.
    """
    if "\0" in path or len(path) > 1000:
        return None
    absolute = os.path.realpath(os.path.join(folder, os.path.expanduser(path)))
    top = os.path.join(os.path.realpath(root), "")
    if not os.path.join(absolute, "").startswith(top):
        return None
    parts = absolute[len(top) :].split(os.sep)
    if ".git" in parts or parts[0] == ".gitmem":
        return None
    for depth in range(1, len(parts)):
        if os.path.lexists(os.path.join(top, *parts[:depth], ".git")):
            return None
    return "/".join(parts)


def work_of(touches: Iterable[Touch], folder: str, cleaning: Cleaning) -> list[Work]:
    """List what a turn's tools read, changed and failed at, fit to be stored."""
    work = []
    for touch in touches:
        if touch.action == FAILURE:
            work += _failure(touch, folder, cleaning)
        elif touch.action in (READ, CHANGE):
            path = _stored_path(touch.path, folder, cleaning)
            if path:
                work.append(Work(touch.action, path))
    return list(dict.fromkeys(work))


def _stored_path(typed: str, folder: str, cleaning: Cleaning) -> str | None:
    """Return a path from the root, if it is a file of this repository and holds no secret."""
    path = path_in(cleaning.root, folder, typed)
    if path and os.path.isfile(os.path.join(cleaning.root, path)) and cleaning.leaves(path):
        return path
    return None


def _failure(touch: Touch, folder: str, cleaning: Cleaning) -> list[Work]:
    """List a command that failed, and then the files that it names."""
    from agent_hooks.shell import only_inspects

    if only_inspects(touch.text):
        return []
    command = cleaning.fit(touch.text, 10 * _COMMAND_LENGTH).partition("\n")[0]
    command = command.removeprefix("cd . && ")
    if not command:
        return []
    work = [Work(FAILURE, command[:_COMMAND_LENGTH].replace("`", "'"))]
    for typed in re.findall(r"[\w./-]+\.\w+", command)[:10]:
        if path := _stored_path(typed, os.path.join(folder, touch.path), cleaning):
            work.append(Work(READ, path))
    return work


def paths_of(work: Sequence[Work]) -> tuple[list[str], list[str]]:
    """Return the files that were changed, and the last of those that were only read."""
    changed = dict.fromkeys(step.subject for step in work if step.action == CHANGE)
    read = [step.subject for step in work if step.action == READ and step.subject not in changed]
    return list(changed)[:MAX_CHANGED], read[-MAX_READ:]


def turn_id(turn: Turn) -> str:
    key = turn.key or [turn.question, turn.answer]
    return "a" + digest(turn.conversation, key, turn.is_summary)[:11]


def memory_of(turn: Turn, work: Sequence[Work], cleaning: Cleaning) -> Memory:
    """Make a memory of a turn. Its anchors are files, with no fingerprints yet."""
    answer = cleaning.fit(turn.answer)
    if failures := [step.subject for step in work if step.action == FAILURE]:
        lines = [f"- `{cleaning.clean(command)}`" for command in failures[-_MAX_FAILURES:]]
        answer += FAILED_COMMANDS + "\n".join(lines)
    question = cleaning.fit(turn.question, MAX_QUESTION + 100)  # a cut is marked only once
    changed, read = paths_of(work)
    anchors = [Anchor(path) for path in changed] + [Anchor(path, mentioned=True) for path in read]
    memory = Memory(
        id=turn_id(turn),
        kind=QA,
        text=log_text(question, answer),
        created=turn.time,
        anchors=tuple(anchors),
        agent=turn.host,
        conversation=conversation_label(turn.conversation),
        source=CAPTURE,
        extra=noting_changes("", cleaning.changes),
    )
    if turn.is_summary:
        return memory._replace(kind="summary", text=answer, given_title=_summary_title(question))
    return memory


def noting_changes(extra: str, changes: Iterable[str]) -> str:
    """Add to a turn's front matter what saving changed in it, since nobody is there to be told."""
    every_change = set(changes)
    if noted := re.search(_CLEANED, extra):
        every_change.update(noted[1].split(", "))
    if not every_change:
        return extra
    return re.sub(_CLEANED, "", extra) + f"cleaned: [{', '.join(sorted(every_change))}]\n"


def as_successor(memory: Memory, earlier: Memory) -> Memory:
    """Give a memory an id of its own, and make it supersede an earlier one."""
    memory_id = "a" + digest(earlier.id, memory.text)[:11]
    return memory._replace(id=memory_id, supersedes=(earlier.id,))


def conversation_label(conversation: str) -> str:
    """Return a host's id for a conversation, or its digest if it is not plainly an id."""
    if re.fullmatch(r"[\w.:-]{0,100}", conversation):
        return conversation
    return digest(conversation)


def _summary_title(question: str) -> str:
    if not question:
        return "Summary of a conversation"
    topic = Memory(id="", kind="", text=question).title
    return f"Summary of a conversation: {topic}"
