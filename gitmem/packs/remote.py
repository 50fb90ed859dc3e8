"""Keep one pack on a ref of a git remote."""

import sys
from collections.abc import Collection

from gitmem.errors import GitmemError
from gitmem.git.repository import Repository
from gitmem.git.transfer import Remote
from gitmem.log import tolerate
from gitmem.packs import files
from gitmem.packs.container import NewerFormat, Pack, Refused, check_size
from gitmem.packs.reports import PushOutcome, PushReport, describe_pack
from gitmem.packs.source_commit import COMMITS
from gitmem.progress import Progress
from gitmem.workspace import Workspace

REF = "refs/gitmem/pack"
_TRIES = 5
_QUICK_LOOK_SECONDS = 5


def default_remote(repository: Repository) -> str | None:
    names = list(repository.remote_urls())
    if "origin" in names:
        return "origin"
    if len(names) == 1:
        return names[0]
    return None


def open_remote(
    repository: Repository, name: str | None, progress: Progress, *, pushes: bool = False
) -> Remote:
    if name is None:
        name = default_remote(repository) or "origin"
    has_terminal = all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr))
    return Remote(repository, name, progress, may_prompt=has_terminal, pushes=pushes)


def refuse_unpushed(remote: Remote, commit: str) -> None:
    """Raise unless the remote has the commit, since its pack tells of its messages and names."""
    if not remote.has_commit(commit):
        raise GitmemError(
            f"{commit[:12]} is on no branch or tag of {remote.name}, and its pack would publish "
            "its messages and names; `git push` it first, or add --allow-unpushed"
        )


def remote_with_pack(repository: Repository) -> str | None:
    """Name the default remote if it has a pack. This never prompts, and gives up soon."""
    name = default_remote(repository)
    if not name:
        return None
    with tolerate("looking for a pack on the remote", GitmemError):
        remote = Remote(repository, name, Progress(), may_prompt=False, pushes=False)
        if remote.tip(REF, _QUICK_LOOK_SECONDS):
            return name
    return None


def fetch(workspace: Workspace, remote: Remote) -> Pack | None:
    """Fetch the remote's pack, if it has one. Only the pieces that are new here are sent."""
    tip = remote.tip(REF)
    if not tip:
        return None
    with remote.scratch_objects():
        commit = remote.fetch(REF, tip, _store_last_pack(workspace, remote))
        if not commit:
            return None
        return _read(remote, commit)


def push(workspace: Workspace, remote: Remote, pack: Pack, progress: Progress) -> PushReport:
    """Replace the remote's pack unless that is better.

    If another push comes first, this looks at that pack and decides again.
    """
    with remote.scratch_objects():
        ours = remote.store(pack.pieces())
        known = [ours, *_store_last_pack(workspace, remote)]
        pieces = remote.listing(ours)

        def report(outcome: PushOutcome, sent: Collection[tuple[str, int]] = ()) -> PushReport:
            return PushReport(
                remote=remote.name,
                ref=REF,
                outcome=outcome,
                pieces=len(pieces),
                sent_pieces=len(sent),
                sent_bytes=sum(size for _, size in sent),
                pack=describe_pack(pack),
            )

        for _ in range(_TRIES):
            theirs = None
            if tip := remote.tip(REF):
                theirs = remote.fetch(REF, tip, known)
            if theirs == ours:
                return report("unchanged")
            old_pack = _read_if_sound(remote, theirs) if theirs else None
            if old_pack and (outcome := _reason_to_keep(old_pack, pack)):
                return report(outcome)
            if not remote.replace(REF, theirs, ours):
                continue
            if old_pack and (lost := sorted(old_pack.versions.keys() - pack.versions.keys())):
                progress.say(f"the pack that this replaces also had {' and '.join(lost)}")
            sent = set(pieces)
            if theirs:
                sent.difference_update(remote.listing(theirs))
            return report("pushed", sent)
    raise GitmemError(f"{REF} on {remote.name} keeps changing; try again later")


def _store_last_pack(workspace: Workspace, remote: Remote) -> list[str]:
    """Make a commit of the last pack, if there is one, so that git need not fetch its pieces."""
    last = files.last_pack(workspace.cache)
    if last is None:
        return []
    return [remote.store(last.pieces())]


def _read(remote: Remote, commit: str) -> Pack:
    name = f"the pack on {remote.name}"
    listing = remote.listing(commit)
    check_size(sum(size for _, size in listing), name)
    return Pack(remote.read(listing), name)


def _read_if_sound(remote: Remote, commit: str) -> Pack | None:
    try:
        pack = _read(remote, commit)
        for _ in pack.rows(COMMITS):  # reading them checks their blocks
            pass
    except NewerFormat:
        raise
    except Refused:
        return None  # a broken one is best replaced
    return pack


def _reason_to_keep(theirs: Pack, ours: Pack) -> PushOutcome | None:
    """Say why the remote's pack is better than ours, if it is.

    It may be of a descendant of our commit that this clone lacks, so its own rows decide.
    """
    from gitmem.packs.same_project import commits_of

    if theirs.heading.commit != ours.heading.commit and ours.heading.commit in commits_of(theirs):
        return "superseded"
    is_usable = theirs.versions.get(COMMITS) == ours.versions.get(COMMITS)
    if is_usable and not ours.heading.complete and theirs.count(COMMITS) > ours.count(COMMITS):
        return "incomplete"
    return None
