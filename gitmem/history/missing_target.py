"""Answer for a target that names no indexed symbol: with its line, its story or an error."""

import contextlib
import re

from callgraph.document import Reader
from callgraph.languages import language_of
from gitmem.errors import TargetError
from gitmem.git.commits import list_commits
from gitmem.git.snapshot import Snapshot
from gitmem.git.spelling import spellings
from gitmem.history.definitions import Definitions
from gitmem.history.deleted import DeletedSymbols
from gitmem.history.file_story import story_of_deleted_file
from gitmem.history.finder import Finder, refuse_other_repositories, refuse_skipped
from gitmem.history.keys import key_format, missing_key_error
from gitmem.history.lineage import Tracer, ignored_commits
from gitmem.history.story import Story
from gitmem.history.target import Place, Question, parse_target, refuse_folder
from gitmem.progress import Progress
from gitmem.workspace import Workspace

# How long to search history for a deleted symbol: in one file, in all, or if it looks like a typo.
_FILE_SECONDS = 120
_SEARCH_SECONDS = 6
_TYPO_SECONDS = 1.5


def find_missing_target(
    snapshot: Snapshot,
    finder: Finder,
    reader: Reader,
    tracer: Tracer,
    target: str,
    question: Question,
) -> Place | Story:
    """Find the line that defines a name, or trace a deleted file or symbol.

    If there is neither, raise an error with what may have been meant.
    """
    path = question.path or snapshot.repository.from_root(target.strip())
    refuse_other_repositories(snapshot, path)
    if question.name and question.path in snapshot.files and key_format(path):
        if story := DeletedSymbols(snapshot, reader, question).search(tracer, _FILE_SECONDS):
            return story
        raise missing_key_error(finder, path, question.name)
    may_be_file = question.name is None or question.path is None
    if may_be_file:
        refuse_folder(snapshot, path)
        for spelling in spellings(path):
            if story := story_of_deleted_file(snapshot, spelling, tracer.ignored):
                return story
    if question.name is None or (may_be_file and language_of(path)):
        message = f"no file {path}, now or in the past{_note_on_hidden_history(snapshot)}"
        raise TargetError(message, finder.suggestions(Question(path)))
    return _find_missing_symbol(snapshot, finder, reader, tracer, question)


def is_worth_looking_for(workspace: Workspace, snapshot: Snapshot, words: str) -> bool:
    """Tell whether some words are a path, or were the description of a test that is gone."""
    question = parse_target(snapshot, words)
    if question.path or re.search(r"\.\w+$|/", words):
        path = question.path or snapshot.repository.from_root(words)
        is_inside = not path.startswith("..")
        if is_inside and list_commits(snapshot.repository, "-1", snapshot.commit, paths=[path]):
            return True
    deleted = DeletedSymbols(snapshot, Reader(workspace.parsers), question)
    with contextlib.closing(Tracer(workspace, ignored_commits(snapshot), Progress())) as tracer:
        return bool(question.name and deleted.search(tracer, _TYPO_SECONDS))


def _find_missing_symbol(
    snapshot: Snapshot, finder: Finder, reader: Reader, tracer: Tracer, question: Question
) -> Place | Story:
    if unparsed := finder.unparsed_mentions(question):
        message = f"{question.name} stands in code that does not parse; ask for a line"
        raise TargetError(message, unparsed)

    definitions = Definitions(snapshot, finder, question)
    if place := definitions.declared():
        return place

    suggestions = finder.suggestions(question)
    seconds: float = _SEARCH_SECONDS
    if question.path:
        seconds = _FILE_SECONDS
    elif suggestions:
        seconds = _TYPO_SECONDS
    deleted = DeletedSymbols(snapshot, reader, question)
    if story := deleted.search(tracer, seconds):
        return story

    if place := definitions.bound():
        return place

    refuse_skipped(snapshot, finder, question)
    note = ""
    if not question.path and re.fullmatch("[0-9a-f]{7,64}", question.name or ""):
        note = ", and no such commit in this clone; try `git fetch`"
    if hidden := _note_on_hidden_history(snapshot):
        note += hidden
    elif deleted.unread:
        note += f" (but a version of {min(deleted.unread)} that names it could not be parsed)"
    elif not deleted.searched_everything:
        note += " (for one deleted long ago, ask for path:name)"
    raise definitions.not_found_error(suggestions, note)


def _note_on_hidden_history(snapshot: Snapshot) -> str:
    repository = snapshot.repository
    if repository.shallow_commits():
        return " (as far as this shallow clone can tell)"
    if repository.partial_packs():
        return " (as far as this partial clone can tell)"
    if repository.replacements().fingerprint:
        roots = list_commits(repository, "--max-parents=0", snapshot.commit)
        if any(map(repository.is_boundary, roots)):
            return " (but a graft hides the older commits)"
    return ""
