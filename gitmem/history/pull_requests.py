"""Find the pull request or branch that brought a commit in, and the issues that it cites."""

import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

from gitmem.git.commits import Commit
from gitmem.history import references
from gitmem.history.quotes import reason_in
from gitmem.history.references import Forge
from gitmem.history.releases import Landing

_TRUNK = re.compile(
    r"(?:^|/)(?:main|master|trunk|develop|stable|next|features|maint\w*|release\S*|"
    r"v?\d+(?:\.[\dx]+)+\S*|v\d+)$"
)
# These three count the commits on a branch.
# A longer branch is a line of development, and its pull request is no one commit's reason.
_MAX_PULL_COMMITS = 250
# The title of a longer one is not about any one commit.
_SHORT_BRANCH = 30
# A pull request this small is one change.
SMALL_PULL = 8

_Source = Literal["message", "merge", "branch"]


class MergedBy(NamedTuple):
    """A pull request, or a named branch."""

    # The merge commit. None if the pull request was squashed.
    commit: str | None
    # As in "#12". None for a branch that had no pull request.
    label: str | None
    url: str | None
    branch: str | None
    title: str


class IssueReference(NamedTuple):
    label: str
    url: str | None
    source: _Source


class PullRequests:
    """Reads pull requests from commit messages alone. `merges` holds the merge commits by id."""

    def __init__(self, forge: Forge, merges: Mapping[str, Commit]) -> None:
        self._forge = forge
        self._merges = merges

    def merged_by(self, commit: Commit, landing: Landing) -> MergedBy | None:
        """Return the pull request, or else the named branch, that brought a commit in."""
        candidates = []
        if not self._cites_older_issue(commit, landing):
            candidates.append(self._describe(commit, is_merge=False, title=""))
        for oid, size in landing.merges:
            merge = self._merges[oid]
            if _is_one_change(merge, size):
                title = ""
                if size <= _SHORT_BRANCH:
                    title = reason_in(merge.body, commit.subject)
                candidates.append(self._describe(merge, is_merge=True, title=title))

        named_branch = None
        for candidate in candidates:
            if candidate.label:
                return candidate
            if candidate.branch and _TRUNK.search(candidate.branch):
                break  # it was on a trunk already; outer merges only passed it along
            if candidate.branch and named_branch is None:
                named_branch = candidate
        return named_branch

    def _cites_older_issue(self, commit: Commit, landing: Landing) -> bool:
        """Tell whether a "(#12)" in the subject would be an issue, and not the mark of a squash.

        It is, on a commit of a small pull request that has a later number.
        """
        if not landing.merges:
            return False
        oid, size = landing.merges[0]
        own_number = int(references.pull_number(commit) or 0)
        merge_number = int(references.pull_number(self._merges[oid]) or 0)
        return size <= SMALL_PULL and merge_number > own_number

    def _describe(self, commit: Commit, *, is_merge: bool, title: str) -> MergedBy:
        label = url = None
        if number := references.pull_number(commit):
            label = self._forge.pull_label(number)
            url = self._forge.link(label, is_pull=True)
        oid = commit.oid if is_merge else None
        return MergedBy(oid, label, url, references.merged_branch(commit), title)

    def issues_cited(self, commit: Commit, merge: MergedBy | None) -> list[IssueReference]:
        """List what the message, the merge's message and the branch's name cite."""
        sources: dict[str, _Source] = {}
        for label in references.in_message(commit.message, self._forge):
            sources[label] = "message"
        if merge and merge.commit:
            for label in references.in_message(self._merges[merge.commit].body, self._forge):
                sources.setdefault(label, "merge")
            pull_number = merge.label and merge.label[1:]
            for label in references.in_branch(merge.branch or "", pull_number):
                sources.setdefault(label, "branch")
        if merge and merge.label:
            sources.pop(merge.label, None)
        return [
            IssueReference(label, self._forge.link(label), source)
            for label, source in sources.items()
        ]


def _is_one_change(merge: Commit, size: int) -> bool:
    if references.pull_number(merge) is None:
        return True
    if _TRUNK.search(references.merged_branch(merge) or ""):
        return size <= _SHORT_BRANCH
    return size <= _MAX_PULL_COMMITS
