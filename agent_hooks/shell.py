"""The files that a shell command plainly reads, searches or changes. It is never run."""

import os
import re
import shlex
from collections.abc import Iterator
from itertools import pairwise

from agent_hooks.events import CHANGE, READ, SEARCH, Touch
from agent_hooks.patches import BEGIN, touches_of_patch

_MAX_COMMAND = 4000
_HERE_DOCUMENT = r"""(?s)<<-?\s*+(['"]?)(\w++)\1([^\n]*+)(\n.*?(?:\n[ \t]*+\2\b|\Z))?"""
_READERS = frozenset({"cat", "bat", "head", "tail", "less", "more", "nl", "sed"})
_SEARCHERS = frozenset({"grep", "egrep", "fgrep", "rg", "ag", "ack"})
# The options of those whose value is the next word.
_SEARCH_VALUES = frozenset({"-A", "-B", "-C", "-m", "-g", "-t", "-T", "-f", "--glob", "--type"})
_LAUNCHERS = frozenset({"sudo", "env", "time", "command", "git"})


def touches_of_command(command: str, folder: str = "") -> Iterator[Touch]:
    if BEGIN in command:
        yield from touches_of_patch(command, folder)
        return
    for pipeline in _pipelines(command):
        span = next(filter(None, map(_printed_lines, pipeline)), None)
        for position, words in enumerate(pipeline):
            if words[0] == "cd" and words[1:]:
                folder = os.path.join(folder, words[1])
            for touch in _touches(words, span):
                # Further down a pipe, a search filters some other command's output.
                if not (position and touch.action == SEARCH):
                    yield touch._replace(path=os.path.join(folder, touch.path))


def is_a_look(command: str) -> bool:
    """For these, a status other than 0 is an answer and no failure."""
    looks = _READERS | _SEARCHERS | {"cd", "ls", "find", "test", "[", "diff", "which", "wc", "echo"}
    return all(words[0] in looks for pipeline in _pipelines(command) for words in pipeline)


def _pipelines(command: str) -> list[list[list[str]]]:
    # A here-document is data.
    command = re.sub(_HERE_DOCUMENT, lambda found: found[3] if found[4] else found[0], command)
    lexer = shlex.shlex(command[:_MAX_COMMAND].replace("\\\n", " "), None, True, "();<>|&\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    pipelines: list[list[list[str]]] = [[[]]]
    try:
        for word in lexer:
            if word == "|":
                pipelines[-1].append([])
            elif word and not word.strip("();&|\n"):
                pipelines.append([[]])
            elif pipelines[-1][-1] or not (word in _LAUNCHERS or re.match(r"\w+=", word)):
                pipelines[-1][-1].append(word)
    except ValueError:  # a quote that is never closed: what came before it stands
        pass
    return [[words for words in pipeline if words] for pipeline in pipelines]


def _printed_lines(words: list[str]) -> tuple[int, int] | None:
    if words[0] == "sed" and (span := re.search(r" (\d{1,9}),(\d{1,9})p\b", " ".join(words))):
        return int(span[1]), int(span[2])
    if words[0] == "head":
        count = re.search(r" -n? ?(\d{1,9})\b", " ".join(words))
        return 1, int(count[1]) if count else 10
    return None


def _touches(words: list[str], span: tuple[int, int] | None) -> Iterator[Touch]:
    program, operands = os.path.basename(words[0]), []
    for before, word in pairwise(words):
        if before in (">", ">>") and not word.startswith("/dev/"):
            yield Touch(CHANGE, word)
        skip = before in (">", ">>", ">&") or (program in _SEARCHERS and before in _SEARCH_VALUES)
        if not (skip or word.startswith(("-", ">", "<")) or word.isdigit()):
            operands.append(word)
    is_in_place = any(re.match(r"-[a-zA-Z]*i|--in-place", word) for word in words[1:])
    if program in _SEARCHERS and operands:
        yield from (Touch(SEARCH, path, text=operands[0]) for path in operands[1:] or [""])
    elif program in ("sed", "perl") and is_in_place:
        yield from (Touch(CHANGE, path) for path in operands[1:])
    elif program in _READERS:
        yield from (Touch(READ, path, span) for path in operands[program == "sed" :])
    elif program in ("tee", "mv", "cp"):
        yield from (Touch(CHANGE, path) for path in operands[-1:])
