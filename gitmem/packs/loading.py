"""Load a pack. Every row is checked before the cache is so much as opened."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from gitmem.errors import GitmemError
from gitmem.git.objects import Objects
from gitmem.index import state
from gitmem.index.graph import note_of_loaded
from gitmem.index.sync import LOADED_UNDER, discard_if_redacted_otherwise
from gitmem.packs import calls, commits, discussions, files, lineages, parses, validation
from gitmem.packs.container import Fields, Pack
from gitmem.packs.reports import Counts, LoadReport, SkippedPart, describe_pack
from gitmem.packs.same_project import refuse_foreign
from gitmem.packs.source_commit import (
    CALLS,
    COMMITS,
    DISCUSSIONS,
    LINEAGE,
    PARSES,
    VECTORS,
    are_older_commits,
    part_version,
    patterns_stamp,
    refuse_lost_patterns,
)
from gitmem.progress import WAITING, Progress
from gitmem.store.call_graph import open_graph
from gitmem.store.facts import Delivery
from gitmem.store.keywords import Keywords
from gitmem.workspace import Workspace

if TYPE_CHECKING:
    from gitmem.packs.vectors import LoadedVectors

# A longer message is not one of our checks', and may quote the pack.
_MAX_DETAIL = 60


class _Contents:
    """Gathers what a pack gives this clone, checked and ready to store.

    `patterns` are this clone's redaction patterns, and the pack's too if it `is_redacted_alike`.
    """

    def __init__(
        self, pack: Pack, patterns: Sequence[str], progress: Progress, *, is_redacted_alike: bool
    ) -> None:
        self._pack = pack
        self._patterns = patterns
        self._other_patterns = None if is_redacted_alike else patterns
        self._progress = progress
        self.delivery = Delivery()
        self.graph: dict[str, calls.LoadedFile] = {}
        self.vectors: LoadedVectors | None = None
        self.discussions: discussions.LoadedDiscussions | None = None
        self.counts = Counts(files=0, commits=0, calls=0, lineages=0, vectors=0, discussions=0)
        self.skipped: list[SkippedPart] = []
        for name in pack.versions:
            if name not in (PARSES, CALLS, COMMITS, LINEAGE, VECTORS, DISCUSSIONS):
                self.skip(name, "this gitmem does not know it")

    def skip(self, part: str, reason: str) -> None:
        if part in self._pack.versions:
            self.skipped.append(SkippedPart(part=part, reason=reason))

    def read_parses_and_calls(self, objects: Objects | None) -> None:
        parsed = None
        if self._can_use(PARSES, part_version(PARSES)):
            with self._reading(PARSES) as rows:
                parsed = parses.load(rows, self.delivery, objects, self._other_patterns)
            self.counts["files"] = parsed.files
        if parsed is None or parsed.left_out:
            self.skip(CALLS, "it rests on parses that were not loaded")
        elif self._can_use(CALLS, part_version(CALLS)):
            with self._reading(CALLS) as rows:
                self.graph = calls.load(rows, parsed.programs)

    def read_history(self) -> None:
        if _has_older_commits(self._pack):
            with self._reading(COMMITS) as rows:
                self.counts["commits"] = commits.load_older(rows, self.delivery, self._patterns)
        elif self._can_use(COMMITS, part_version(COMMITS)):
            with self._reading(COMMITS) as rows:
                self.counts["commits"] = commits.load(rows, self.delivery, self._other_patterns)
        if self._can_use(LINEAGE, part_version(LINEAGE)):
            with self._reading(LINEAGE) as rows:
                self.counts["lineages"] = lineages.load(rows, self.delivery, self._other_patterns)

    def read_discussions(self) -> None:
        if self._can_use(DISCUSSIONS, part_version(DISCUSSIONS)):
            with self._reading(DISCUSSIONS) as rows:
                self.discussions = discussions.load(rows)

    def read_vectors(self, version: str, stamp: str = "") -> None:
        from gitmem.packs import vectors

        if self._can_use(VECTORS, version):
            with self._reading(VECTORS) as rows:
                self.vectors = vectors.load(rows, stamp)
            self.counts["vectors"] = len(self.vectors.vectors)

    def _can_use(self, part: str, our_version: str) -> bool:
        """Tell whether the pack has a part in our version. Another version is noted as skipped."""
        version = self._pack.versions.get(part)
        if version != our_version:
            self.skip(part, f"made with {version}; here it is {our_version}")
        return version == our_version

    @contextlib.contextmanager
    def _reading(self, part: str) -> Iterator[Iterable[tuple[bytes, Fields]]]:
        """Give a part's rows, and refuse the pack if checking them raises."""
        pack = self._pack
        try:
            yield self._progress.track(part, pack.rows(part), pack.count(part))
        except validation.MALFORMED as error:
            cause = f"a row of its {part} is malformed"
            if type(error) is ValueError and len(str(error)) < _MAX_DETAIL:
                cause += f" ({error})"
            raise pack.corrupt(cause) from error


def check_rows(pack: Pack) -> None:
    """Refuse a pack if a load by this version of gitmem would."""
    contents = _Contents(pack, (), Progress(), is_redacted_alike=True)
    contents.read_parses_and_calls(None)
    contents.read_history()
    contents.read_discussions()
    if VECTORS in pack.versions:
        contents.read_vectors(pack.versions[VECTORS])


def load(workspace: Workspace, pack: Pack, progress: Progress) -> LoadReport:
    """Check a pack, and add what this clone can use of it to the cache."""
    refuse_lost_patterns(workspace.settings)
    refuse_foreign(pack, workspace.repository)
    patterns = workspace.settings.redact_patterns
    stamp = patterns_stamp(patterns)
    is_redacted_alike = pack.heading.patterns == stamp
    is_older = _has_older_commits(pack)

    contents = _Contents(pack, patterns, progress, is_redacted_alike=is_redacted_alike)
    contents.read_parses_and_calls(workspace.repository.objects)
    if workspace.repository.is_history_replaced():
        for part in (COMMITS, LINEAGE):
            contents.skip(part, "grafts or replace refs give this clone another history")
    else:
        contents.read_history()
    identity = _read_vectors(workspace, pack, contents, stamp, progress)
    contents.read_discussions()
    if contents.discussions:
        if reason := discussions.reason_to_skip(workspace, contents.discussions.origin):
            contents.skip(DISCUSSIONS, reason)
            contents.discussions = None
        else:
            contents.counts["discussions"] = len(contents.discussions.records)

    for skipped in contents.skipped:
        progress.say(f"skipped the pack's {skipped['part']}: {skipped['reason']}")
    if is_older:
        progress.say(
            "an older gitmem made this pack, so its commits were redacted again; "
            "`gitmem pack push` replaces it with one that saves more work"
        )
    if not is_redacted_alike:
        progress.say("the pack has other redaction patterns; what they affect is left to do here")
    elif contents.vectors and contents.vectors.listing is None:
        progress.say(
            "another version of gitmem made the pack's vectors; "
            "those of texts that it chose otherwise are left to do here"
        )

    with workspace.cache.lock("index", on_wait=lambda: progress.say(WAITING)):
        summary = state.load_summary(Keywords(workspace.cache.keywords))
        discard_if_redacted_otherwise(workspace, summary)
        if identity and contents.vectors and contents.vectors.vectors:
            from gitmem.packs import vectors

            vectors.put(contents.vectors, pack.heading, workspace, identity)
        _put_facts(workspace, contents, progress)
        if contents.discussions:
            discussions.put(workspace, contents.discussions, progress)
        # It may hold text that this clone's own patterns, or today's rules, keep out of the cache.
        is_safe_to_keep = (is_redacted_alike or not patterns) and not is_older
        if is_safe_to_keep and pack.heading.shard is None:
            files.save_last_pack(pack, workspace.cache)
    return {
        **describe_pack(pack),
        "loaded": contents.counts,
        "skipped": contents.skipped,
        "index": None,
    }


def _has_older_commits(pack: Pack) -> bool:
    return are_older_commits(pack.versions.get(COMMITS, ""))


def _read_vectors(
    workspace: Workspace, pack: Pack, contents: _Contents, stamp: str, progress: Progress
) -> str | None:
    """Read the vectors if they are of this clone's model. Returns that model's identity."""
    if VECTORS not in pack.versions:
        return None
    from gitmem.packs.vectors import version_of
    from gitmem.vectors.embedding import model_identity

    identity = None
    reason = "embeddings are off here"
    try:
        identity = model_identity(workspace, progress)
    except GitmemError as error:
        reason = str(error)
    if identity:
        contents.read_vectors(version_of(identity), stamp)
    else:
        contents.skip(VECTORS, reason)
    return identity


def _put_facts(workspace: Workspace, contents: _Contents, progress: Progress) -> None:
    patterns = state.patterns_digest(workspace.settings.redact_patterns)
    contents.delivery.add_memo(LOADED_UNDER, value=validation.dump(patterns))
    workspace.facts.take(contents.delivery, replace=False)
    if graph := contents.graph:
        with workspace.cache.taking_over("graph"), open_graph(workspace.cache) as store:
            if calls.is_nearer(graph, store, workspace.present().files):
                tracked = progress.track("call graph", graph.items(), len(graph))
                calls.put(tracked, store, note_of_loaded(workspace))
                contents.counts["calls"] = sum(bool(file.program) for file in graph.values())
