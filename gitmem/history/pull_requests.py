"""Find the pull request or branch that brought a commit in, and the issues that it cites."""

import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

from gitmem.forge.marks import Pull, is_from_own_branch, merge_description, merged_branch, pull_in
from gitmem.git.commits import Commit
from gitmem.git.notes import NOTES, read_note
from gitmem.git.repository import Repository
from gitmem.history import references
from gitmem.history.numbering import FIRST_SQUASHES
from gitmem.history.quotes import reason_in
from gitmem.history.references import Cited
from gitmem.history.releases import Landing, Releases

# Where Gerrit notes the address of the change that a commit was reviewed as.
REVIEW_NOTES = f"{NOTES}review"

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
# A pull request within one of so many times its number was made in the contributor's fork.
_FORK_RATIO = 4

_Source = Literal["message", "merge", "branch", "forge"]


class MergedBy(NamedTuple):
    """A pull request, or a named branch."""

    # The merge commit. None if the pull request was squashed.
    commit: str | None
    # As in "#12". None for a branch that had no pull request.
    label: str | None
    url: str | None
    branch: str | None
    title: str
    # Its number may be an issue's too, or is another repository's, so it identifies nothing here.
    is_ambiguous: bool = False


class IssueReference(NamedTuple):
    label: str
    url: str | None
    source: _Source
    # It is another tracker's number, and the forge has one like it. So it identifies nothing.
    is_ambiguous: bool = False


class PullRequests:
    """Reads pull requests from messages and notes alone. `merges` holds the merge commits by id."""

    def __init__(
        self, repository: Repository, releases: Releases, merges: Mapping[str, Commit]
    ) -> None:
        self._repository = repository
        self._releases = releases
        self._merges = merges
        self.forge = releases.forge

    def merged_by(self, commit: Commit, landing: Landing) -> MergedBy | None:
        """Return the pull request, or else the named branch, that brought a commit in."""
        candidates = []
        if not self._cites_issue(commit, landing):
            candidates.append((commit, ""))
        for oid, size in landing.merges:
            merge = self._merges[oid]
            if self._is_one_change(merge, size):
                title = ""
                if size <= _SHORT_BRANCH:
                    title = reason_in(merge_description(merge.message), commit.subject)
                candidates.append((merge, title))

        highest = max((self._number(candidate) for candidate, _ in candidates), default=0)
        named_branch = None
        for candidate, title in candidates:
            if 0 < _FORK_RATIO * self._number(candidate) < highest:
                continue
            merged = self._describe(candidate, title, is_merge=candidate is not commit)
            if merged.label:
                return merged
            if merged.branch and _TRUNK.search(merged.branch):
                break  # it was on a trunk already; outer merges only passed it along
            if merged.branch and named_branch is None:
                named_branch = merged
        return named_branch

    def _pull(self, commit: Commit) -> Pull | None:
        pull = pull_in(commit.message, self.forge)
        if pull is None and len(commit.parents) < 2:
            return pull_in(read_note(self._repository, REVIEW_NOTES, commit.oid), self.forge)
        return pull

    def _number(self, commit: Commit) -> int:
        pull = self._pull(commit)
        return int(pull.number) if pull else 0

    def _is_one_change(self, merge: Commit, size: int) -> bool:
        if self._pull(merge) is None:
            return True
        if _TRUNK.search(merged_branch(merge.message) or ""):
            return size <= _SHORT_BRANCH and not is_from_own_branch(merge.message, self.forge)
        return size <= _MAX_PULL_COMMITS and not self._took_in_pulls(merge, size)

    def _took_in_pulls(self, merge: Commit, size: int) -> bool:
        """Tell whether the project's pull requests were merged into a merge's branch.

        Then it was a trunk, even if a merge that was made the other way round hides that.
        """
        oid = merge.parents[1]
        for _ in range(size):
            parents, message = self._repository.objects.commit(oid)
            pull = len(parents) > 1 and pull_in(message, self.forge)
            if pull and _FORK_RATIO * int(pull.number) >= self._number(merge):
                return True
            if not parents:
                break
            oid = parents[0]
        return False

    def _cites_issue(self, commit: Commit, landing: Landing) -> bool:
        """Tell whether a "(#12)" in the subject may be an issue, and not the mark of a squash."""
        pull = self._pull(commit)
        if not (pull and pull.is_squash):
            return False
        if landing.merges:
            oid, size = landing.merges[0]
            if size <= SMALL_PULL and self._number(self._merges[oid]) > int(pull.number):
                return True
        if commit.time < FIRST_SQUASHES:
            return True
        author, committer = self._repository.objects.addresses(commit.oid)
        if self.forge.commits_as(committer):
            return False
        # A squash is committed by GitHub or by whoever merged it, where GitHub does the squashing.
        if committer == author and self._releases.numbering.has_squashes:
            return True
        return not self._releases.numbering.is_forges(int(pull.number), commit.time)

    def _describe(self, commit: Commit, title: str, *, is_merge: bool) -> MergedBy:
        oid = commit.oid if is_merge else None
        branch = merged_branch(commit.message)
        if branch and _letters(title) and _letters(branch).endswith(_letters(title)):
            title = ""  # a forge's default title only spells out the branch
        pull = self._pull(commit)
        if pull is None:
            return MergedBy(oid, None, None, branch, title)
        if pull.is_ours and self._was_made_here(commit):
            url = pull.url or self.forge.link(pull.label, is_pull=True)
            # Bitbucket counts issues and pull requests apart, and writes both as "#12".
            may_be_issue = (
                pull.is_numbered_apart and pull.sign == "#" and bool(self.forge.shapes.issue)
            )
            return MergedBy(oid, pull.label, url, branch, title, may_be_issue)
        # With no forge known, there is no other number to mistake it for.
        return MergedBy(oid, pull.label, pull.url, branch, title, bool(self.forge.url))

    def _was_made_here(self, commit: Commit) -> bool:
        """Tell whether a commit is not from a repository that this one took in, or followed."""
        landing = self._releases.of([commit.oid])[commit.oid]
        return not landing.is_imported and commit.time >= self._releases.numbering.start

    def issues_cited(self, commit: Commit, merge: MergedBy | None) -> list[IssueReference]:
        """List what the message, the merge's message and the branch's name cite."""
        found: list[tuple[Cited, _Source]] = []
        found += [(cited, "message") for cited in references.cited_in(commit.message, self.forge)]
        if merge and merge.commit:
            body = merge_description(self._merges[merge.commit].message)
            found += [(cited, "merge") for cited in references.cited_in(body, self.forge)]
            pull_number = merge.label and merge.label[1:]
            for label in references.in_branch(merge.branch or "", pull_number):
                found.append((Cited(label, "unsaid"), "branch"))
        issues: dict[str, IssueReference] = {}
        for cited, source in found:
            if not (merge and cited.label == merge.label):
                issues.setdefault(cited.label, self._resolve(cited, source, commit))
        return list(issues.values())

    def _resolve(self, cited: Cited, source: _Source, commit: Commit) -> IssueReference:
        label = cited.label
        if cited.tracker == "forge":
            return IssueReference(label, cited.url or self.forge.link(label), source)
        if not label.startswith("#"):
            return IssueReference(label, cited.url, source, label.startswith("!"))
        number = int(label[1:])
        is_ours = cited.tracker == "unsaid" and self._was_made_here(commit)
        if is_ours and self._releases.numbering.is_forges(number, commit.time):
            return IssueReference(label, self.forge.link(label), source)
        return IssueReference(
            label, cited.url, source, self._releases.numbering.has_reached(number)
        )


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))
