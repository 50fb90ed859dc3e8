"""The reports on memories, as JSON has them. docs/reference/api.md describes each field."""

from typing import Literal, NotRequired, TypedDict

from gitmem.memory.model import CodeState, MemoryScope, Status
from gitmem.memory.recall_stats import RecallStats


class Named(TypedDict):
    """What every report says of a memory."""

    id: str
    kind: str
    title: str
    # The title, except that a captured turn has the opening of its question here.
    topic: str
    created: str | None
    scope: MemoryScope
    path: str
    status: Status
    # Who shared it, by their name in git.
    author: str | None


class AnchorReport(TypedDict):
    # What was anchored, and what it is called today; null once it is gone.
    target: str
    now: str | None
    state: CodeState
    mentioned: bool
    commit: str | None
    subject: str | None
    uncommitted: bool
    # Nobody knows how the code stood when it was written. Its state is then `changed`.
    unverified: NotRequired[bool]
    # The numbers of the lines that it is about, of those that are still there.
    lines: NotRequired[list[int]]


class Source(TypedDict):
    id: str
    # Null where it is not here: pruned, forgotten, or private to another clone.
    title: str | None
    scope: MemoryScope | None


class Provenance(TypedDict, total=False):
    # Only of a curated memory.
    sources: list[Source]
    curated_by: str
    # Only of one that was imported from notes or from another tool.
    origin: str


class MemoryReport(Named, Provenance):
    state: CodeState
    # The anchor that makes it stale, if one does.
    stale: AnchorReport | None
    anchors: list[AnchorReport]
    tags: list[str]
    agent: str | None
    conversation: str | None
    source: str | None
    expires: str | None
    pinned: bool
    confirmed: str | None
    supersedes: list[str]


class RelevantMemory(MemoryReport):
    # What it says beyond its title.
    excerpt: str
    # The commit that came of it.
    produced: str | None


class PlacedMemory(TypedDict):
    """A note, with one place in a file that it is about."""

    memory: RelevantMemory
    # The symbol, or "" for the whole file.
    symbol: str
    # Where that starts or, if it is large, the first line of it that the note is about.
    line: int
    # The lines of that place which no symbol inside it holds.
    own_lines: list[int]
    # The code here is what makes the note stale.
    has_changed: bool


class MemoryDetail(MemoryReport):
    # Its chain of corrections, each way, nearest first.
    predecessors: list[Named]
    successors: list[Named]
    # Its neighbours in its conversation, or else in time.
    before: list[Named]
    after: list[Named]


class Saved(Named):
    # It was there already, so nothing was written.
    existing: bool
    about: list[str]
    # What saving changed in its text: secret, private, home, root or conflict.
    cleaned: list[str]


class ListReport(TypedDict):
    total: int
    memories: list[MemoryReport]


class Match(Named):
    lines: list[str]


class GrepReport(TypedDict):
    matches: list[Match]


class StatsReport(TypedDict):
    live: int
    scopes: dict[str, int]
    kinds: dict[str, int]
    agents: dict[str, int]
    tags: dict[str, int]
    statuses: dict[str, int]
    conversations: int
    anchored: int
    pinned: int
    malformed: int
    archived: int
    oldest: str | None
    newest: str | None
    # The day on which automatic pruning starts, while it is still only a dry run.
    pruning_starts: str | None
    recall: RecallStats


class Finding(Named):
    # One of: malformed, cycle, duplicate-id, dangling, fork, newer-format.
    problem: str
    detail: str


class CheckReport(TypedDict):
    ok: bool
    checked: int
    stale: list[MemoryReport]
    # Captured turns and saved answers whose code has changed. They fail no check.
    outdated: list[MemoryReport]
    malformed: list[Finding]
    notices: list[Finding]


class Affected(Named):
    reason: str | None


class ChangeReport(TypedDict):
    action: Literal["confirm", "pin", "unpin", "forget", "purge", "restore", "prune", "share"]
    dry_run: bool
    memories: list[Affected]
    notes: list[str]


class Preview(Affected):
    text: str


class ShareReport(TypedDict):
    dry_run: bool
    memories: list[Preview]
    notes: list[str]


class ExportReport(TypedDict):
    dry_run: bool
    added: int
    updated: int
    unchanged: int
    # The lines themselves, if they went to no file.
    memories: list[dict[str, object]]


class Skipped(TypedDict):
    source: str
    reason: str


class ImportReport(TypedDict):
    dry_run: bool
    imported: list[Named]
    existing: int
    forgotten: int
    problems: list[str]
    # Only for notes and other tools' records. The updated are among the imported.
    updated: NotRequired[int]
    skipped: NotRequired[list[Skipped]]


class ProposalReport(Named):
    # All that the memory will say, and that without the line that cites its sources.
    text: str
    statement: str
    about: list[str]
    sources: list[Source]
    supersedes: list[str]
    # `rules`, or a model's name.
    curated_by: str
    conversation: str | None


class ProposalsReport(TypedDict):
    proposals: list[ProposalReport]
    notes: list[str]


class Disagreement(TypedDict):
    memories: list[Named]
    reason: str


class Failure(TypedDict):
    # A conversation, or the ids of a cluster.
    subject: str
    cause: str


class CurateReport(TypedDict):
    dry_run: bool
    curated_by: str
    # How many were read, wait until they end, and are beyond this run's limit.
    conversations: int
    in_progress: int
    remaining: int
    proposals: list[ProposalReport]
    withdrawn: list[ProposalReport]
    conflicts: list[Disagreement]
    failures: list[Failure]
    # All that wait for acceptance, from this run and earlier ones.
    pending: int
