"""Work out a file's text before and after a tool's edits, from the text on disk."""

from collections.abc import Sequence

from agent_hooks.events import Touch


def texts_around(
    on_disk: str, touches: Sequence[Touch], *, is_done: bool
) -> tuple[str, str] | None:
    """Return the old text and the new. It is None where the call does not tell, or will fail."""
    if not all(touch.is_spelled_out for touch in touches):
        return None
    text: str | None = on_disk
    for touch in reversed(touches) if is_done else touches:
        if text is not None:
            text = _undo(text, touch) if is_done else _apply(text, touch)
    if text is None:
        return None
    return (text, on_disk) if is_done else (on_disk, text)


def _apply(text: str, touch: Touch) -> str | None:
    old, new = _sides(touch)
    if touch.replaces == "file":
        return new
    if not old:  # a patch that adds to the end of the file, or an edit that creates it
        return f"{text}{new}\n"
    # A patch names the line that its hunk comes after.
    start = max(text.find(touch.after), 0)
    at = text.find(old, start)
    if at < 0:
        return None
    if touch.replaces == "all":
        return text.replace(old, new)
    return text[:at] + new + text[at + len(old) :]


def _undo(text: str, touch: Touch) -> str | None:
    old, new = _sides(touch)
    if touch.replaces == "file" or not new or text.count(new) != 1:
        return None
    return text.replace(new, old)


def _sides(touch: Touch) -> tuple[str, str]:
    return touch.text.replace("\r\n", "\n"), touch.new_text.replace("\r\n", "\n")
