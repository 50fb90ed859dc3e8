"""The edits in a patch as Codex writes it."""

import os
import re
from collections.abc import Iterator

from agent_hooks.events import CHANGE, Touch

BEGIN = "*** Begin Patch"
_FILE_HEADER = r"(?m)^\*\*\* (Add|Update|Delete) File: (.+)\n"
_MOVE = r"\*\*\* Move to: (.+)\n"
_HUNK_HEADER = r"(?m)^@@(.*)\n"


def touches_of_patch(patch: str, folder: str = "") -> Iterator[Touch]:
    """Yield a change for each hunk, or for each file that has none."""
    # After the preamble come three pieces for each file.
    pieces = re.split(_FILE_HEADER, patch)
    for at in range(1, len(pieces), 3):
        verb, name, body = pieces[at : at + 3]
        if moved := re.match(_MOVE, body):
            yield Touch(CHANGE, os.path.join(folder, moved[1].strip()))
        path = os.path.join(folder, name.strip())
        if verb == "Update" and (edits := _edits_in(body, path)):
            yield from edits
        elif verb == "Update":
            yield Touch(CHANGE, path)
        else:
            yield Touch(CHANGE, path, new_text=_side_of(body, "+"), replaces="file")


def _edits_in(body: str, path: str) -> list[Touch]:
    edits = []
    # Each hunk follows the text of its header. The first needs none.
    pieces = ["", *re.split(_HUNK_HEADER, body)]
    for header, hunk in zip(pieces[::2], pieces[1::2], strict=True):
        old_text = _side_of(hunk, "-")
        new_text = _side_of(hunk, "+")
        if old_text or new_text:
            edit = Touch(CHANGE, path, text=old_text, new_text=new_text, after=header.strip())
            edits.append(edit)
    return edits


def _side_of(hunk: str, sign: str) -> str:
    """Return a hunk's text before the edit for `-`, or after it for `+`."""
    lines = [line[1:] for line in hunk.split("\n") if not line or line.startswith((" ", sign))]
    return "\n".join(lines).rstrip()
