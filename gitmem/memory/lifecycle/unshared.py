"""Find the user's last commits whose reason is only in a private turn."""

import os
import time
from typing import TypedDict

from gitmem.git.repository import Repository
from gitmem.memory import reminders
from gitmem.memory.capture import is_sequel
from gitmem.memory.files.dates import DAY_SECONDS
from gitmem.memory.files.scopes import scope_folders
from gitmem.memory.lifecycle.sharing import behind_change
from gitmem.memory.model import CAPTURE, LIVE, PRIVATE, QA, Memory
from gitmem.memory.query import Query
from gitmem.memory.store import MemoryStore
from gitmem.memory.text.similarity import covers
from gitmem.progress import Progress
from gitmem.workspace import Workspace

_MAX_COMMITS = 10
_SEARCHED_COMMITS = 100


class Unshared(TypedDict):
    commit: str
    # The ids to give to `gitmem share`.
    memories: list[str]


def unshared_reasons(workspace: Workspace) -> list[Unshared]:
    """List the commits, newest first. A note that the user marked private does not count."""
    repository = workspace.repository
    has_turns = os.path.isdir(scope_folders(repository)[PRIVATE].path(QA))
    if not (has_turns and workspace.settings.remind_to_share and repository.find_commit("HEAD")):
        return []
    recent = Query(
        status=LIVE,
        scopes=[PRIVATE],
        kinds=[QA],
        sources=[CAPTURE],
        after=time.time() - reminders.RECENT_DAYS * DAY_SECONDS,
    )
    found = []
    with MemoryStore(workspace, Progress()) as store:
        for commit in _own_commits(repository):
            turns = [choice.stored.memory for choice in behind_change(store, recent, commit)]
            if ids := _reasons_among(turns, repository.objects.commit(commit).message):
                found.append(Unshared(commit=commit, memories=ids))
    return found


def leave_reminders(workspace: Workspace) -> None:
    """Have the next prompt or command tell of those that are news."""
    for unshared in unshared_reasons(workspace):
        reminders.leave(workspace.cache, unshared["commit"], unshared["memories"])


def _own_commits(repository: Repository) -> list[str]:
    """List the last commits of this branch that were made here, and not pulled."""
    count = f"-{_SEARCHED_COMMITS}"
    made_here = r"--grep-reflog=^\(commit\|cherry-pick\|.*(\(pick\|squash\|fixup\|reword\))\)"
    reflog = ["log", "-g", count, "--basic-regexp", made_here, "--format=%H", "HEAD", "--"]
    own = set(repository.git.run(*reflog).decode().split())
    branch = repository.git.run("rev-list", count, "--no-merges", "HEAD", "--").decode().split()
    return [commit for commit in branch if commit in own][:_MAX_COMMITS]


def _reasons_among(turns: list[Memory], message: str) -> list[str]:
    """Pick the turns with a reason that the commit's message lacks, and any "yes, do it"."""
    reasons = []
    for turn in turns:
        decision = turn.decision
        if decision and decision.is_lasting and not covers(message, decision.text):
            reasons.append(turn)
    conversations = {turn.conversation for turn in reasons}

    def carries_out(turn: Memory) -> bool:
        question, _ = turn.exchange or ("", "")
        return turn.has_edits and is_sequel(question) and turn.conversation in conversations

    return [turn.id for turn in turns if turn in reasons or carries_out(turn)]
