"""Work out which of the clone's commits each merged pull request brought.

The forge names the merge commit and the branch's last commit. For a true merge, the commit graph
tells the rest. For a rebase the forge names only the last of the new commits, so those before it
are compared with the pull request's own.
"""

import contextlib
from collections.abc import Collection, Sequence

from gitmem.errors import GitmemError
from gitmem.forge.model import Discussion
from gitmem.forge.source import CommitSign
from gitmem.git.commit_graph import Parents, branches_of
from gitmem.git.commits import read_messages
from gitmem.git.log import CommitGraph
from gitmem.git.repository import Repository

_CLOCKS_DIFFER_SECONDS = 120


def history_of_head(repository: Repository) -> Parents:
    """Map HEAD and each commit before it to its parents, with children listed first."""
    if not (head := repository.find_commit("HEAD")):
        return {}
    with contextlib.closing(CommitGraph(repository, "--date-order", head)) as graph:
        parents = graph.parents()
    if parents is None:
        raise GitmemError("git could not list the commits; `git fsck` may say why")
    return parents


def with_merged_branches(
    repository: Repository, pulls: Sequence[Discussion], parents: Parents
) -> list[Discussion]:
    """Return those pull requests to which the graph adds a merge commit or its branch's commits."""
    if not (pulls and parents):
        return []
    merge_of = {
        commit: branch.merge
        for branch in branches_of(parents, next(iter(parents)))
        for commit in branch.commits
    }
    pull_of_merge: dict[str, Discussion] = {}
    by_hand: dict[str, Discussion] = {}
    for pull in sorted(pulls, key=lambda pull: pull.closed):
        merge_of_head = merge_of.get(pull.head)
        if merge := _true_merge(pull, parents):
            pull_of_merge.setdefault(merge, pull)
        elif merge_of_head and pull.head in parents[merge_of_head][1:]:
            by_hand.setdefault(merge_of_head, pull)
    # For a merge that was made by hand and pushed, the forge may name the head or a trial merge.
    # One that was made later is not the pull request's: it only followed a fast-forward.
    for message in read_messages(repository, by_hand):
        if message.time <= by_hand[message.oid].closed + _CLOCKS_DIFFER_SECONDS:
            pull_of_merge.setdefault(message.oid, by_hand[message.oid])

    # The merge of the pull request that brought each commit. A merge comes before its branch.
    carrier: dict[str, str] = {}
    brought: dict[str, list[str]] = {merge: [] for merge in pull_of_merge}
    for commit in parents:
        merge = merge_of.get(commit, "")
        if merge not in pull_of_merge:
            merge = carrier.get(merge, "")
        if merge:
            carrier[commit] = merge
            brought[merge].append(commit)

    changed = []
    for merge, pull in pull_of_merge.items():
        commits = tuple(dict.fromkeys([*pull.commits, *reversed(brought[merge])]))
        merges = tuple(dict.fromkeys([*pull.merge_commits, merge]))
        if (commits, merges) != (pull.commits, pull.merge_commits):
            changed.append(pull._replace(commits=commits, merge_commits=merges))
    return changed


def _true_merge(pull: Discussion, parents: Parents) -> str:
    """Return the merge commit that has two parents, or ""."""
    for commit in pull.merge_commits:
        if len(parents.get(commit, ())) > 1:
            return commit
    return ""


def last_plain_commit(pull: Discussion, parents: Parents) -> str:
    """Return the commit in which a squash, a rebase or a fast-forward ended, or ""."""
    if _true_merge(pull, parents):
        return ""
    # GitLab names no commit for a fast-forward.
    for commit in pull.merge_commits or (pull.head,):
        if commit in parents:
            return commit
    return ""


def is_squashed(repository: Repository, pull: Discussion, commit: str) -> bool:
    """Tell whether a commit is known to be a whole pull request, which saves asking."""
    subject = repository.objects.commit(commit).message.partition("\n")[0]
    return subject.rstrip().endswith(f"({pull.label})")


def rebased_commits(repository: Repository, last: str, signs: Collection[CommitSign]) -> list[str]:
    """Return `last`, and before it the commits that are copies of those with these signs."""
    options = ["-z", "--first-parent", f"--max-count={max(len(signs), 1)}", "--format=%H %at %B"]
    commits: list[str] = []
    for record in repository.git.fields("log", *options, last, "--"):
        commit, authored, message = record.split(" ", 2)
        if CommitSign(int(authored or 0), message.partition("\n")[0].strip()) not in signs:
            break
        commits.insert(0, commit)
    return commits or [last]
