"""Find the commits that a pull request, an issue or a merge stands for."""

from gitmem.asking.report import Tie
from gitmem.errors import TargetError
from gitmem.forge.finding import find_forge
from gitmem.forge.marks import merged_branch, pull_in
from gitmem.forge.store import Discussions
from gitmem.git.commits import Commit, list_commits, newest_first, read_commits
from gitmem.git.holding import is_ancestor
from gitmem.git.notes import commits_noted_with
from gitmem.git.repository import Repository
from gitmem.git.snapshot import Snapshot
from gitmem.history import references
from gitmem.history.pull_requests import REVIEW_NOTES, PullRequests
from gitmem.history.releases import Releases

_ORDER: tuple[Tie, ...] = ("merged", "cites")


def commits_of_number(
    snapshot: Snapshot, releases: Releases, label: str, discussions: Discussions | None
) -> dict[str, Tie]:
    """Map the commits of a label such as "#12" to their ties: the closest, then oldest, first.

    The ties are those that `why` shows on each commit.
    """
    repository = snapshot.repository
    commits = _read(repository, _candidates(snapshot, label))
    landings = releases.of(commits.keys())
    merges = {oid for landing in landings.values() for oid, _ in landing.merges}
    pull_requests = PullRequests(repository, releases, _read(repository, sorted(merges)))
    ties: dict[str, Tie] = {}
    # Those of the project that this one is a fork of, or that it was before a renaming.
    merged_elsewhere: dict[str, Tie] = {}
    for oid, commit in commits.items():
        merge = pull_requests.merged_by(commit, landings[oid])
        issues = pull_requests.issues_cited(commit, merge)
        if merge and merge.label == label and not merge.is_ambiguous:
            ties[oid] = "merged"
        elif any(issue.label == label and not issue.is_ambiguous for issue in issues):
            ties[oid] = "cites"
        elif merge and merge.label == label and merge.url:
            merged_elsewhere[oid] = "merged"
    if discussions:
        recorded = _recorded_ties(snapshot, discussions, label)
        commits |= _read(repository, [oid for oid in recorded if oid not in commits])
        ties = {oid: recorded[oid] for oid in commits if oid in recorded} | {
            oid: tie for oid, tie in ties.items() if oid not in recorded
        }
    ties = ties or merged_elsewhere
    # A merge stands for itself only where its commits do not, as when it joins two trunks.
    ties = {oid: tie for oid, tie in ties.items() if len(commits[oid].parents) < 2} or ties
    if not ties:
        where = "this shallow clone" if repository.shallow_commits() else "this branch's history"
        problem = f"no commit in {where} cites {label}, or was merged as it"
        if discussions and discussions.get(label):
            problem += f"; `gitmem show '{label}'` prints its discussion"
        raise TargetError(problem)
    return dict(sorted(ties.items(), key=lambda item: _ORDER.index(item[1])))


def _recorded_ties(snapshot: Snapshot, discussions: Discussions, label: str) -> dict[str, Tie]:
    """Map the commits that the forge has on record for a pull request, or for an issue's fixes."""
    discussion = discussions.get(label)
    if discussion is None:
        return {}
    tie: Tie = "merged"
    pulls = [discussion]
    if discussion.kind == "issue":
        tie, pulls = "cites", discussions.closing(label)
    oids = [
        oid
        for pull in pulls
        if pull.state == "merged"
        for oid in pull.commits or pull.merge_commits
    ]
    repository = snapshot.repository
    present = [oid for oid in oids if repository.objects.describe(oid)]
    if not present:
        return {}
    elsewhere = set(list_commits(repository, *present, f"^{snapshot.commit}"))
    return {oid: tie for oid in reversed(newest_first(repository, present)) if oid not in elsewhere}


def _candidates(snapshot: Snapshot, label: str) -> list[str]:
    """List the commits whose messages have the label, and those that such a merge brought in."""
    repository = snapshot.repository
    forge = find_forge(repository)
    holds_number = f"--grep=(^|[^0-9]){label.lstrip('#!')}([^0-9]|$)"
    oids = list_commits(repository, "--reverse", "-E", holds_number, snapshot.commit)
    candidates = []
    for commit in _read(repository, oids).values():
        labels = [cited.label for cited in references.cited_in(commit.message, forge)]
        labels += references.in_branch(merged_branch(commit.message) or "", None)
        if pull := pull_in(commit.message, forge):
            labels.append(pull.label)
        if label in labels:
            candidates += [*_brought_by(repository, commit), commit.oid]
    if label.startswith("!"):
        reviewed = commits_noted_with(repository, REVIEW_NOTES, f"^Reviewed-on: .*/{label[1:]}/?$")
        for oid in filter(repository.find_commit, reviewed):
            if is_ancestor(repository, oid, snapshot.commit):
                candidates.append(oid)
    return list(dict.fromkeys(candidates))


def commits_of_revision(repository: Repository, oid: str) -> dict[str, Tie]:
    """Return a commit and, if it is a merge, the commits that it brought in."""
    ties: dict[str, Tie] = {oid: "named"}
    for brought in _brought_by(repository, _read(repository, [oid])[oid]):
        ties[brought] = "merged"
    return ties


def _read(repository: Repository, oids: list[str]) -> dict[str, Commit]:
    commits = read_commits(repository, oids, renames=False, blobs=False)
    return {commit.oid: commit for commit in commits}


def _brought_by(repository: Repository, commit: Commit) -> list[str]:
    """Return the commits that a merge brought in, oldest first."""
    if len(commit.parents) < 2:
        return []
    branch = f"{commit.parents[0]}..{commit.oid}"
    return list_commits(repository, "--reverse", "--topo-order", "--no-merges", branch)
