"""A note that is being written in a file, as a commit message is.

The protocol has no way to ask the user for a text, but it can have a file opened.
"""

import contextlib
import os
import shutil
import tempfile

from gitmem.lsp.messages import Call
from gitmem.text import one_line

_MARKER = "<!-- gitmem:"


class Draft:
    def __init__(self, call: Call) -> None:
        """`call` has the lines that the note is about, and the texts that they were chosen in."""
        self.call = call
        # Only its user can read the folder.
        self._folder = tempfile.mkdtemp(prefix="gitmem-")
        self.filename = os.path.join(self._folder, "note.md")
        self._taken = ""
        # The memory that it has become. A later save corrects that one.
        self.memory_id: str | None = None
        self.has_failed = False
        first, last = call.arguments
        with open(self.filename, "w", encoding="utf-8") as file:
            file.write(
                f"\n\n{_MARKER} write your note above this line, and save to remember it.\n"
                f"It is about {one_line(call.path)}:{first}-{last}. -->\n"
            )

    def take_new_text(self) -> str:
        """Return the note if it has been saved with a new text, and else nothing."""
        try:
            with open(self.filename, encoding="utf-8-sig", errors="replace") as file:
                text = file.read().partition(_MARKER)[0].strip()
        except OSError:  # an editor may save by moving it away first
            return ""
        if not text or text == self._taken:
            return ""
        self._taken = text
        return text

    def discard(self) -> None:
        """Delete the file, unless it holds a text that could not be remembered."""
        if not self.has_failed:
            with contextlib.suppress(OSError):
                shutil.rmtree(self._folder)
