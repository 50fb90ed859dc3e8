"""Find the changes whose work a later one replaced, so that their reasons may no longer hold."""

from gitmem.history.alignment import is_prose
from gitmem.history.changes import Change
from gitmem.history.line_credit import lines_of
from gitmem.history.lines.trail import DECIDING
from gitmem.history.story import Story


def replaced_changes(story: Story) -> dict[str, str]:
    """Map each commit that leads for none of today's code to the one that took its place."""
    standing = set()
    replaced = {}
    for line in lines_of(story):
        if is_prose(line.text, story.docs):
            continue
        standing.add(line.leader)
        # The nearest later touch that took tokens out.
        remover = None
        for touch in line.touches:
            if touch.kind not in DECIDING:
                continue
            if remover:
                replaced[touch.commit] = remover
            else:
                standing.add(touch.commit)
            if touch.kind == "changed" and touch.gone:
                remover = touch.commit

    later: list[Change] = []
    for change in story.own_changes:
        if change.commit not in replaced and (remover := _remover_of(change, later, story)):
            replaced[change.commit] = remover
        later.append(change)
    return {oid: remover for oid, remover in replaced.items() if oid not in standing}


def _remover_of(change: Change, newest_first: list[Change], story: Story) -> str | None:
    """Find the later change that took out a line that this one added, and that is not back."""
    added = {line[2:] for line in change.excerpt if line.startswith("+")}
    if change.cosmetic or not added.isdisjoint(line.strip() for line in story.lines):
        return None
    for later in reversed(newest_first):
        removed = {line[2:] for line in later.excerpt if line.startswith("-")}
        if not later.cosmetic and added & removed:
            return later.commit
    return None
