"""List a commit's notes and prompts, redacted."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from gitmem.git.commits import Commit
from gitmem.git.notes import NOTES, read_note
from gitmem.git.repository import Repository
from gitmem.history.notes.prompts import GIT_AI_NOTES, sessions_of
from gitmem.history.pull_requests import REVIEW_NOTES
from gitmem.history.report import NoteReport
from gitmem.privacy.private import strip_private
from gitmem.privacy.redact import redactions

# Where `git notes add` writes. Other refs mostly belong to tools.
USUAL_NOTES = f"{NOTES}commits"

# A release tool may make a ref for each release.
_MAX_REFS = 12
_MAX_PROMPTS = 30
_SHOWN_PROMPTS = 5
_SHOWN_CHARACTERS = 1000
# So many commits back, a checkpoint shows which prompts a conversation already had.
_EARLIER_COMMITS = 3
# JSON, or a single word such as another system's id for the commit.
_DATA = re.compile(r'\s*+(?:\{|\[\s*+["{\[]|\S*+\s*+\Z)')


class Note(NamedTuple):
    kind: Literal["note", "prompt"]
    # The ref, or the checkpoint.
    source: str
    text: str
    # Of a prompt: the files that its conversation changed, if that was recorded.
    paths: frozenset[str] = frozenset()
    # Of a prompt: it was there at an earlier commit of the same conversation.
    is_earlier: bool = False

    def report(self) -> NoteReport:
        return NoteReport(kind=self.kind, source=self.source, text=self.text)


def notes_of(repository: Repository, commit: Commit, patterns: Sequence[str]) -> list[Note]:
    """List a commit's notes, and then its prompts, oldest first."""
    if not repository.note_refs():
        return []
    notes = [*_git_notes(repository, commit), *_prompts(repository, commit)]
    # Whole texts are redacted, since a secret can be hard to tell once it is cut into sentences.
    texts = [strip_private(note.text).strip() for note in notes]
    redacted = redactions(texts, patterns)
    return [
        note._replace(text=redacted.get(text, text))
        for note, text in zip(notes, texts, strict=True)
        if text
    ]


def notes_to_show(
    repository: Repository, commit: Commit, patterns: Sequence[str]
) -> list[NoteReport]:
    """Report a commit's notes, and the last prompts that no earlier commit has."""
    notes = notes_of(repository, commit, patterns)
    prompts = [note for note in notes if note.kind == "prompt" and not note.is_earlier]
    shown = [note for note in notes if note.kind == "note"] + prompts[-_SHOWN_PROMPTS:]
    return [note._replace(text=_shortened(note.text)).report() for note in shown]


def _shortened(text: str) -> str:
    if len(text) <= _SHOWN_CHARACTERS:
        return text
    return f"{text[:_SHOWN_CHARACTERS]}…"


def _git_notes(repository: Repository, commit: Commit) -> list[Note]:
    refs = {ref for ref in repository.note_refs() if ref.startswith(NOTES)}
    refs -= {GIT_AI_NOTES, REVIEW_NOTES}
    notes = []
    for ref in sorted(refs, key=lambda ref: (ref != USUAL_NOTES, len(ref), ref))[:_MAX_REFS]:
        text = read_note(repository, ref, commit.oid)
        if not _DATA.match(text):
            notes.append(Note("note", ref, text))
    return notes


def _prompts(repository: Repository, commit: Commit) -> list[Note]:
    sessions = sessions_of(repository, commit.oid, commit.message)
    if not sessions:
        return []
    earlier = _earlier_prompts(repository, commit)
    return [
        Note("prompt", session.source, prompt, session.paths, prompt in earlier)
        for session in sessions
        for prompt in session.prompts[-_MAX_PROMPTS:]
    ]


def _earlier_prompts(repository: Repository, commit: Commit) -> set[str]:
    """Return the prompts of the commits just before. A record may hold its whole conversation."""
    prompts: set[str] = set()
    parents: Sequence[str] = commit.parents
    for _ in range(_EARLIER_COMMITS):
        if not parents:
            break
        oid = parents[0]
        parents, message = repository.objects.commit(oid)
        for session in sessions_of(repository, oid, message):
            prompts.update(session.prompts)
    return prompts
