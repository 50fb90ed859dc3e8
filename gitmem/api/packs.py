"""`Gitmem.pack`: one method for each `gitmem pack` command."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from gitmem.errors import GitmemError
from gitmem.packs import files
from gitmem.packs.container import Pack, Refused
from gitmem.packs.reports import (
    BuildReport,
    LoadReport,
    PackReport,
    PullReport,
    PushReport,
    describe_pack,
)
from gitmem.runner import Runner
from gitmem.workspace import Workspace

if TYPE_CHECKING:
    from gitmem.index.report import IndexReport
    from gitmem.packs.building import Built

_Path = str | os.PathLike[str]


class Packs:
    """The `pack` commands. Where a pack is read, an HTTPS URL may stand for its path."""

    def __init__(self, runner: Runner, index: Callable[[], IndexReport]) -> None:
        self._runner = runner
        self._progress = runner.progress
        self._index = index

    def build(
        self,
        output: _Path,
        *,
        base: _Path | None = None,
        lineage: bool = False,
        vectors: bool = True,
        discussions: bool = False,
        shard: tuple[int, int] | None = None,
        yes: bool = False,
    ) -> BuildReport:
        """Write the pack of HEAD, building on `base` or else on the pack that was last loaded.

        `shard` is (I, N), counting from 1. `yes` agrees to the cost of a hosted model. With
        `discussions` it holds those that `forge sync` has fetched, but for confidential ones.
        """
        from gitmem.packs.building import BuildOptions, build

        if shard:
            number, total = shard
            if not 1 <= number <= total:
                raise GitmemError(f"there is no shard {number}/{total}; they count from 1 to N")
        files.check_destination(os.fspath(output))
        base_pack = None if base is None else self._open(base)
        options = BuildOptions(base_pack, lineage, vectors, shard, yes, discussions)
        return self._runner.run(
            lambda workspace: _write_pack(build(workspace, options, self._progress), output)
        )

    def merge(self, output: _Path, shards: Sequence[_Path]) -> BuildReport:
        """Write the pack that all these shards make up. The clone must have their commit."""
        from gitmem.packs.building import merge

        if not shards or isinstance(shards, str):
            raise GitmemError("merge needs a list of shards")
        files.check_destination(os.fspath(output))
        opened = [self._open(shard) for shard in shards]
        return self._runner.run(
            lambda workspace: _write_pack(merge(workspace, opened, self._progress), output)
        )

    def info(self, source: _Path) -> PackReport:
        """Report what a pack holds. Only its checksum and its heading are checked."""
        return describe_pack(self._open(source))

    def load(self, source: _Path, *, index: bool = False) -> LoadReport:
        """Add a pack's facts to the cache. With `index`, also bring the index up to date."""
        return self._load(self._open(source), index)

    def pull(
        self, remote: str | None = None, *, if_present: bool = False, index: bool = False
    ) -> PullReport:
        """Fetch and load the remote's pack. Unless `if_present`, having none is a failure."""
        from gitmem.packs import remote as sharing

        source = sharing.open_remote(self._runner.repository, remote, self._progress)
        pack = self._runner.run(
            lambda workspace: sharing.fetch(workspace, source), is_redacted=True
        )
        if pack is None and not if_present:
            raise GitmemError(f"{source.name} has no pack; `gitmem pack push` puts one there")
        loaded = self._load(pack, index) if pack else None
        return PullReport(remote=source.name, ref=sharing.REF, pack=loaded)

    def push(
        self,
        source: _Path | None = None,
        *,
        remote: str | None = None,
        lineage: bool = False,
        vectors: bool = True,
        discussions: bool = False,
        yes: bool = False,
        allow_unpushed: bool = False,
    ) -> PushReport:
        """Replace the remote's pack, unless it is of a later commit or has history that ours lacks.

        With no `source` it builds one, and the other options are those of `build`. Unless
        `allow_unpushed`, the remote must have the pack's commit.
        """
        from gitmem.packs import remote as sharing
        from gitmem.packs.building import BuildOptions, build

        target = sharing.open_remote(self._runner.repository, remote, self._progress, pushes=True)
        given = None if source is None else self._open(source)

        def check_remote(commit: str) -> None:
            if allow_unpushed:
                target.tip(sharing.REF)  # only whether it can be reached
            else:
                sharing.refuse_unpushed(target, commit)

        def run(workspace: Workspace) -> PushReport:
            if given:
                _refuse_unfit(given, workspace)
                check_remote(given.heading.commit)
                return sharing.push(workspace, target, given, self._progress)
            head = workspace.repository.head()
            check_remote(head)  # fail now, rather than after the build
            options = BuildOptions(
                lineage=lineage, vectors=vectors, agreed=yes, discussions=discussions
            )
            pack = build(workspace, options, self._progress).pack
            if pack.heading.commit != head:
                check_remote(pack.heading.commit)
            report = sharing.push(workspace, target, pack, self._progress)
            with workspace.cache.lock("index"):
                files.save_last_pack(pack, workspace.cache)
            return report

        return self._runner.run(run)

    def _open(self, source: _Path) -> Pack:
        return files.open_pack(os.fspath(source), self._progress)

    def _load(self, pack: Pack, index: bool) -> LoadReport:
        from gitmem.packs.loading import load

        report = self._runner.run(lambda workspace: load(workspace, pack, self._progress))
        report["index"] = self._index() if index else None
        return report


def _write_pack(built: Built, output: _Path) -> BuildReport:
    path = os.fspath(output)
    files.write_pack(built.pack, path)
    return {**describe_pack(built.pack), **built.work, "path": path, "base": built.base}


def _refuse_unfit(pack: Pack, workspace: Workspace) -> None:
    """Refuse a pack that must not become the remote's."""
    from gitmem.packs.loading import check_rows
    from gitmem.packs.same_project import refuse_foreign
    from gitmem.packs.source_commit import LINEAGE, QUOTES_NO_CODE

    if pack.heading.shard:
        number, total = pack.heading.shard
        raise Refused(f"{pack.name} is only shard {number}/{total}; `gitmem pack merge` first")
    if QUOTES_NO_CODE not in pack.versions.get(LINEAGE, QUOTES_NO_CODE):
        raise Refused(f"the lineage in {pack.name} quotes code that was removed; build it again")
    refuse_foreign(pack, workspace.repository)
    check_rows(pack)
