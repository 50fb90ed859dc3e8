"""What the pack commands return."""

from typing import Literal, TypedDict

from gitmem.index.report import IndexReport
from gitmem.packs.container import Pack

PushOutcome = Literal["pushed", "unchanged", "superseded", "incomplete"]


class PartReport(TypedDict):
    name: str
    version: str
    rows: int
    bytes: int


class PackReport(TypedDict):
    commit: str
    bytes: int
    # False if it was built in a shallow clone, or in one that lacked objects.
    complete: bool
    shard: list[int] | None
    parts: list[PartReport]


class Work(TypedDict):
    """What a build had to do, its base aside."""

    parsed: int
    commits: int
    traced: int
    embedded: int


class BuildReport(PackReport, Work):
    path: str | None
    # The commit of the pack that it built on.
    base: str | None


class Counts(TypedDict):
    files: int
    commits: int
    # Files in the call graph.
    calls: int
    # Symbols with their lineage.
    lineages: int
    vectors: int
    discussions: int


class SkippedPart(TypedDict):
    part: str
    reason: str


class LoadReport(PackReport):
    loaded: Counts
    skipped: list[SkippedPart]
    index: IndexReport | None


class PullReport(TypedDict):
    remote: str
    ref: str
    # None if the remote has no pack.
    pack: LoadReport | None


class PushReport(TypedDict):
    remote: str
    ref: str
    outcome: PushOutcome
    pieces: int
    # Those that the remote did not have, and their size.
    sent_pieces: int
    sent_bytes: int
    pack: PackReport


def describe_pack(pack: Pack) -> PackReport:
    heading = pack.heading
    parts = [
        PartReport(name=name, version=version, rows=pack.count(name), bytes=pack.size(name))
        for name, version in pack.versions.items()
    ]
    return PackReport(
        commit=heading.commit,
        bytes=len(pack.data),
        complete=heading.complete,
        shard=list(heading.shard) if heading.shard else None,
        parts=parts,
    )
