"""Files under a clean filter, such as Git LFS or git-crypt. gitmem never lets git run one."""

import os
import re
from collections.abc import Sequence

from gitmem.git.process import decode, literal
from gitmem.git.repository import Repository

_MAX_PATHSPECS = 100
_INDEX_ENTRY = re.compile(rb"\d+ (\w+) 0\t([^\0]+)\0[^\0]*?size: (\d+)\tflags: \w+\n")


def only_touched(repository: Repository, paths: Sequence[str]) -> set[str]:
    """Of the files that `git status` calls modified, those that a missing filter would explain.

    Git compares a file whose time has changed with its blob, which a filter has made different.
    Taking that for an edit would, for one thing, index the plain text of an encrypted file.
    """
    git = repository.git
    if not (paths and git.filters):
        return set()
    drivers = repository.attribute("filter", paths).items()
    if not (filtered := {path for path, driver in drivers if driver in git.filters}):
        return set()
    pathspecs = map(literal, filtered) if len(filtered) <= _MAX_PATHSPECS else ()
    index = git.run("ls-files", "-z", "--stage", "--debug", "--", *pathspecs)
    touched = set()
    for blob, path, recorded in _INDEX_ENTRY.findall(index):
        if decode(path) in filtered:
            size = _size(os.path.join(repository.root, os.fsdecode(path)))
            # The index holds 32 bits of a size, or 0 for a file that changed as it was written.
            if size is not None and int(recorded) in (0, size % 2**32):
                stored = repository.objects.describe(blob.decode())
                if stored is None or stored.size != size:
                    touched.add(decode(path))
    return touched


def _size(path: str) -> int | None:
    try:
        return os.lstat(path).st_size
    except OSError:
        return None
