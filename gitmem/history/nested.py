"""A submodule or a nested checkout has a history and an index of its own."""

import shlex

from gitmem.errors import GitmemError
from gitmem.git.snapshot import Entry, Snapshot


def refuse_other_repositories(snapshot: Snapshot, path: str) -> None:
    folder = path
    while folder := folder.rpartition("/")[0]:
        kind = snapshot.files.get(folder, Entry("")).unreadable
        if kind in ("submodule", "nested repository"):
            raise GitmemError(
                f"{path} lies in the {kind} {folder}; ask there, with -C {shlex.quote(folder)}"
            )
