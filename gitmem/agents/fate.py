"""Ask git what became of a turn's edit that is no longer in the work tree.

It may lie on a branch that was never merged, it may never have been committed, or a commit may
have undone it. Where the code has merely moved on, there is nothing to tell.
"""

import contextlib
import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from gitmem.agents.outline import last_part, lines_of, read_file
from gitmem.agents.states import has_verbatim, text_fingerprints
from gitmem.git.process import GitFailed, decode, literal
from gitmem.git.repository import Repository
from gitmem.log import tolerate
from gitmem.memory.anchors.lines import Lines
from gitmem.memory.model import Anchor

_MAX_ANCHORS = 3
_MAX_VERSIONS = 20
# In `git log --raw`: a commit, the ref that it was reached from, and the file's new blob.
_LOG_ENTRY = r"\0(\w+) (.*)\n\n:\d+ \d+ \w+ (\w+) "
_OTHER_BRANCHES = ("--branches", "--remotes", "--reflog", "^HEAD")


class Fate(NamedTuple):
    remark: str
    # The commit that undid the edit, if one did.
    commit: str = ""
    message: str = ""


class _Version(NamedTuple):
    commit: str
    # The branch that the commit was reached from.
    source: str
    blob: str


class _Hunk(NamedTuple):
    # The old lines, with one more on each side.
    old_text: str
    added: frozenset[str]


def fate_of(repository: Repository, edits: Sequence[Anchor]) -> Fate | None:
    """Tell the fate of a turn's edits, if none of them survives. A failure of git's is logged."""
    with (
        tolerate("finding what became of a turn's edit", GitFailed),
        contextlib.closing(repository.reopened()) as opened,
    ):
        fates = []
        for anchor in edits[:_MAX_ANCHORS]:
            fate = _Edit(opened, anchor).fate()
            if fate is None:
                return None
            fates.append(fate)
        return fates[0]
    return None


class _Edit:
    """What a turn did to one symbol or file."""

    def __init__(self, repository: Repository, anchor: Anchor) -> None:
        self._repository = repository
        self._anchor = anchor
        self._now = read_file(repository.root, anchor.path) or b""
        self._before = b""

    def fate(self) -> Fate | None:
        anchor = self._anchor
        if not anchor.commit or not self._repository.objects.describe(anchor.commit):
            return None  # it was made in another clone, on commits that this one lacks
        self._before = self._read(f"{anchor.commit}:{anchor.path}")
        if self._is_in(self._now):
            return None
        history = self._versions("HEAD")
        for number, version in enumerate(history[:_MAX_VERSIONS]):
            if hunks := self._hunks_in(version):
                return self._undoing(hunks, history[number + 1 :])
        for version in self._versions(*_OTHER_BRANCHES)[:_MAX_VERSIONS]:
            if hunks := self._hunks_in(version):
                return self._unmerged(hunks, version)
        if self._is_untouched():
            return Fate("not applied: this code is as it was before that turn")
        return None

    def _read(self, name: str) -> bytes:
        blob = self._repository.objects.read(name)
        return blob.data if blob else b""

    def _versions(self, *revisions: str) -> list[_Version]:
        """List the file's versions since the turn began, the oldest first."""
        options = ["--reverse", "--raw", "--no-abbrev", "--no-renames", "--format=%x00%H %S"]
        since = f"^{self._anchor.commit}"
        log = self._repository.git.run(
            "log", *options, *revisions, since, "--", literal(self._anchor.path)
        )
        return list(map(_Version._make, re.findall(_LOG_ENTRY, decode(log))))

    def _is_in(self, data: bytes) -> bool:
        """Tell whether a version of the file has the code as the turn left it."""
        if has_verbatim(data, self._anchor):
            return True
        prints = self._anchor.lines
        # After a deletion they are of the line above it, which was always there.
        return bool(prints) and Lines(data).holds(prints) and not Lines(self._before).holds(prints)

    def _is_untouched(self) -> bool:
        """Tell whether the code was there before the turn, and is still just the same."""
        if not self._anchor.symbol:
            return bool(self._now) and self._now == self._before
        name = last_part(self._anchor.symbol)
        before = set(text_fingerprints(lines_of(self._before), name))
        if not before:  # a new symbol may have been renamed or moved before its first commit
            return bool(self._now) and self._now == self._before
        return before == set(text_fingerprints(lines_of(self._now), name))

    def _hunks_in(self, version: _Version) -> list[_Hunk]:
        """List what the turn changed, if this version has it. Its commit may have changed more."""
        data = self._read(version.blob)
        if not self._is_in(data):
            return []
        old, new = _stripped(self._before), _stripped(data)
        own = Lines(data).find(self._anchor.lines)
        hunks = []
        for tag, start, stop, new_start, new_stop in SequenceMatcher(None, old, new).get_opcodes():
            is_own = not own or any(new_start <= number <= new_stop for number in own)
            if tag != "equal" and is_own:
                old_text = _joined(old[max(start - 1, 0) : stop + 1])
                hunks.append(_Hunk(old_text, frozenset(new[new_start:new_stop]).difference(old)))
        return hunks

    def _undoing(self, hunks: list[_Hunk], later: list[_Version]) -> Fate | None:
        """Find the commit that put the code back as it was, if that is how it stands."""
        if not _is_undone(hunks, self._now):
            return None
        for version in later[:_MAX_VERSIONS]:
            if _is_undone(hunks, self._read(version.blob)):
                if self._moves(version.commit, _added_by(hunks)):
                    return None
                message = self._repository.objects.commit(version.commit).message
                return Fate(f"undone by commit {version.commit[:12]}", version.commit, message)
        return None

    def _moves(self, commit: str, lines: set[str]) -> bool:
        """Tell whether a commit that took these lines out put most of them somewhere else."""
        options = ["-p", "-U0", "--no-renames", "--no-ext-diff", "--no-textconv"]
        patch = self._repository.git.run("diff-tree", *options, commit)
        written = {line[1:].strip() for line in lines_of(patch) if line.startswith("+")}
        return 2 * len(lines & written) > len(lines)

    def _unmerged(self, hunks: list[_Hunk], version: _Version) -> Fate | None:
        added = _added_by(hunks)
        # It may have been squashed or picked, and changed on the way.
        is_absent = _is_undone(hunks, self._now) or (
            added and added.isdisjoint(_stripped(self._now))
        )
        if not is_absent:
            return None
        branch = re.sub(r"^refs/(?:heads|remotes)/", "", version.source)
        if branch and not re.fullmatch("[0-9a-f]{40,}", branch):
            return Fate(f"not merged: its edit is on the branch {branch[:100]}, not on this one")
        return Fate("abandoned: its edit is in a commit that no branch holds")


def _stripped(data: bytes) -> list[str]:
    return [line.strip() for line in lines_of(data)]


def _joined(lines: Sequence[str]) -> str:
    return "".join(f"\n{line}" for line in lines if line) + "\n"


def _added_by(hunks: Sequence[_Hunk]) -> set[str]:
    return {line for hunk in hunks for line in hunk.added if line}


def _is_undone(hunks: Sequence[_Hunk], data: bytes) -> bool:
    """Tell whether a version of the file has all of the old lines, and none of the new."""
    lines = _stripped(data)
    text = _joined(lines)
    return all(hunk.old_text in text for hunk in hunks) and _added_by(hunks).isdisjoint(lines)
