"""Find the changes whose work a later one replaced, so that their reasons may no longer hold."""

from gitmem.history.alignment import is_prose
from gitmem.history.line_credit import lines_of, sample_lines
from gitmem.history.story import Story


def replaced_changes(story: Story) -> dict[str, str]:
    """Map each commit whose work on a line is gone to the later one that chose what it says today.

    One that still has a real part in any line is not replaced.
    """
    if story.is_partly_followed:
        return {}
    standing = set(sample_lines(story))
    replaced: dict[str, str] = {}
    for line in lines_of(story):
        if line.leader is None or is_prose(line.text, story.docs):
            continue
        standing.add(line.leader)
        deciding = [touch for touch in line.touches if touch.kind in ("created", "changed")]
        for position, touch in enumerate(deciding):
            if touch.commit == line.leader and touch.gone:
                replaced |= {older.commit: line.leader for older in deciding[position + 1 :]}
    return {oid: later for oid, later in replaced.items() if oid not in standing}
