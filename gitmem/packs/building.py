"""Build a pack of HEAD, whole or in shards, and merge shards."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gitmem.errors import GitmemError
from gitmem.packs import calls, commits, discussions, lineages, parses, validation
from gitmem.packs.container import Heading, Pack, Part, Refused, Rows, assemble
from gitmem.packs.files import last_pack
from gitmem.packs.reports import Work
from gitmem.packs.same_project import refuse_foreign
from gitmem.packs.source_commit import (
    CALLS,
    COMMITS,
    DISCUSSIONS,
    LINEAGE,
    PARSES,
    VECTORS,
    SourceCommit,
    open_source_commit,
    part_version,
)
from gitmem.progress import Progress
from gitmem.workspace import Workspace

_NAME = "the new pack"
_FULL_HISTORY = "fetch it all first (`git fetch --unshallow`, or a fetch depth of 0 in CI)"


class BuildOptions(NamedTuple):
    base: Pack | None = None
    lineage: bool = False
    vectors: bool = True
    # (I, N)
    shard: tuple[int, int] | None = None
    # The user has agreed to the estimated cost of a hosted model.
    agreed: bool = False
    discussions: bool = False


class Built(NamedTuple):
    pack: Pack
    work: Work
    # The commit of the pack that it was built on.
    base: str | None


class _Base:
    """The pack whose rows are reused: the one that was named, or else the last one loaded."""

    def __init__(
        self, clone: Workspace, source: SourceCommit, named: Pack | None, progress: Progress
    ) -> None:
        if named:
            refuse_foreign(named, clone.repository)
        self._pack = named or last_pack(clone.cache)
        self._progress = progress
        self.commit: str | None = None
        self._is_redacted_alike = True
        if self._pack:
            self.commit = self._pack.heading.commit
            self._is_redacted_alike = self._pack.heading.patterns == source.stamp
        if not self._is_redacted_alike:
            progress.say(
                "the earlier pack has other redaction patterns, so only vectors are reused"
            )

    def rows(self, part: str, version: str = "") -> Rows:
        """Return a part's rows if they can be reused. `version` defaults to the one we write."""
        if self._pack is None or part not in self._pack.versions:
            return {}
        if self._pack.versions[part] != (version or part_version(part)):
            self._progress.say(f"not reusing {part}: made by another version or model")
            return {}
        if not self._is_redacted_alike and part != VECTORS:
            return {}
        return dict(self._pack.rows(part))

    def suspected(self) -> contextlib.AbstractContextManager[None]:
        return _suspecting([self._pack] if self._pack else [])

    def assemble(self, heading: Heading, parts: dict[str, Part]) -> Pack:
        compressed = self._pack.compressed if self._pack else {}
        return Pack(assemble(heading, parts, compressed), _NAME)


@contextlib.contextmanager
def _suspecting(packs: Sequence[Pack]) -> Iterator[None]:
    """Turn an exception into the refusal of one of these packs, if one is malformed.

    Their rows are copied unchecked, so a bad one shows only where it is used.
    """
    try:
        yield
    except validation.MALFORMED:
        from gitmem.packs.loading import check_rows

        for pack in packs:
            check_rows(pack)
        raise


def build(clone: Workspace, options: BuildOptions, progress: Progress) -> Built:
    """Build the pack of HEAD, or one shard of it."""
    with open_source_commit(clone, clone.repository.head(), options.shard) as source:
        _warn_of_incomplete_clone(source, options, progress)
        model = _model(clone, progress) if options.vectors else None
        base = _Base(clone, source, options.base, progress)
        work = Work(parsed=0, commits=0, traced=0, embedded=0)
        with base.suspected():
            earlier_files = base.rows(PARSES)
            files, work["parsed"] = parses.build(source, earlier_files, progress)
            history = commits.build(source, base.rows(COMMITS), progress)
            work["commits"] = history.read
            rows = {PARSES: files, COMMITS: history.rows}
            if options.shard is None:  # a call can lead to any shard's file, so merging does this
                graph = calls.rows_from_clone(clone, source, files) or base.rows(CALLS)
                rows[CALLS] = calls.build(source, files, graph, earlier_files, progress)
            if options.lineage:
                rows[LINEAGE], work["traced"] = lineages.build(
                    source, files, base.rows(LINEAGE), base.commit, progress
                )
            if options.discussions:
                rows[DISCUSSIONS] = discussions.build(clone, source, progress)
            parts = {name: Part(part_version(name), rows[name]) for name in rows}
            if model:
                from gitmem.packs import vectors

                version = vectors.version_of(model)
                builder = vectors.Builder(clone, source, model, progress)
                vector_rows, work["embedded"] = builder.build(
                    files, history.rows, base.rows(VECTORS, version), agreed=options.agreed
                )
                parts[VECTORS] = Part(version, vector_rows)
        lacks_objects = bool(history.unread or source.missing)
        if lacks_objects:
            progress.say(
                f"this clone lacks objects, so the pack leaves out {len(source.missing):,} of the "
                f"files and {history.unread:,} of the commits; "
                "build in a clone made without --filter"
            )
        is_complete = not (source.is_shallow or lacks_objects)
        heading = Heading(source.commit, source.stamp, is_complete, options.shard)
        return Built(base.assemble(heading, parts), work, base.commit)


def _warn_of_incomplete_clone(
    source: SourceCommit, options: BuildOptions, progress: Progress
) -> None:
    if source.is_shallow:
        lacks = "older commits"
        if options.lineage:
            lacks += " and new lineage"
        progress.say(f"this is a shallow clone, so the pack may lack {lacks}; {_FULL_HISTORY}")
    elif source.is_partial and options.lineage:
        progress.say("this is a partial clone, so no lineage is traced; clone without --filter")


def _model(clone: Workspace, progress: Progress) -> str | None:
    """Return the identity of the embedding model, or None if there is none to use."""
    from gitmem.vectors.embedding import identity_to_embed_with

    return identity_to_embed_with(clone, progress)


def merge(clone: Workspace, shards: Sequence[Pack], progress: Progress) -> Built:
    """Join a full set of shards into one pack, and resolve its calls."""
    _check_shards(shards)
    first = shards[0]
    commit = first.heading.commit
    if not clone.repository.objects.describe(commit):
        raise Refused(f"the shards are of {commit[:12]}, which is not here; merge where it is")
    if first.versions.get(PARSES) != part_version(PARSES):
        raise Refused(f"{first.name} is from another version of gitmem; merge with that one")
    parts = {name: Part(version, {}) for name, version in first.versions.items()}
    for shard in shards:
        for name, part in parts.items():
            part.rows.update(shard.rows(name))
    with open_source_commit(clone, commit) as source:
        if source.stamp != first.heading.patterns:
            raise Refused("the shards have other redaction patterns; merge with the same settings")
        base = _Base(clone, source, None, progress)
        files = {key: row for key, row in parts[PARSES].rows.items() if key in source.own_files}
        with _suspecting(shards), base.suspected():
            rows = calls.build(source, files, base.rows(CALLS), base.rows(PARSES), progress)
    parts[CALLS] = Part(part_version(CALLS), rows)
    is_complete = all(shard.heading.complete for shard in shards)
    heading = Heading(commit, source.stamp, is_complete)
    work = Work(parsed=0, commits=0, traced=0, embedded=0)
    return Built(base.assemble(heading, parts), work, base.commit)


def _check_shards(shards: Sequence[Pack]) -> None:
    """Refuse them unless they are all the shards of one build, each given once."""
    first = shards[0]
    _, count = _shard_of(first)
    numbers = set()
    for pack in shards:
        number, _ = _shard_of(pack)
        if difference := _difference(pack, first):
            raise Refused(f"{pack.name} {difference} {first.name}; build all shards alike")
        if number in numbers:
            raise Refused(f"shard {number}/{count} is given twice; name each shard once")
        numbers.add(number)
    for number in range(1, count + 1):
        if number not in numbers:
            raise GitmemError(f"shard {number}/{count} is missing; name all {count}")


def _shard_of(pack: Pack) -> tuple[int, int]:
    if pack.heading.shard is None:
        raise Refused(f"{pack.name} is no shard; build each with --shard I/N")
    return pack.heading.shard


def _difference(pack: Pack, first: Pack) -> str | None:
    """Say how one shard was built unlike another, if it was."""
    _, count = _shard_of(pack)
    _, first_count = _shard_of(first)
    if pack.heading.commit != first.heading.commit:
        return "is of another commit than"
    if count != first_count:
        return "is from another number of shards than"
    if pack.heading.patterns != first.heading.patterns:
        return "has other redaction patterns than"
    if pack.versions != first.versions:
        return "has other parts or versions than"
    return None
