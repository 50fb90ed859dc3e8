"""Read git notes, and other small files that tools keep on refs beside the history."""

import re

from callgraph.text import decode_leniently
from gitmem.git.objects import MAX_FILE_BYTES, Objects
from gitmem.git.repository import Repository

NOTES = "refs/notes/"
# A note's name is its commit's id. As notes grow in number, git cuts folders off its start.
_MAX_FANOUT = 3


def read_small_file(objects: Objects, name: str) -> str:
    """Return a text that is named as `revision:path`. It is empty if absent, large or binary."""
    described = objects.describe(name)
    if described is None or described.kind != "blob" or described.size > MAX_FILE_BYTES:
        return ""
    blob = objects.read(described.oid)
    if blob is None or b"\0" in blob.data:
        return ""
    return decode_leniently(blob.data).replace("\r\n", "\n")


def read_note(repository: Repository, ref: str, commit: str) -> str:
    """Return a commit's note on one ref, or an empty string."""
    tip = repository.note_refs().get(ref)
    if tip is None:
        return ""
    for cut in range(0, 2 * _MAX_FANOUT + 1, 2):
        path = "/".join([*re.findall("..", commit[:cut]), commit[cut:]])
        if note := read_small_file(repository.objects, f"{tip}:{path}"):
            return note
    return ""


def commits_noted_with(repository: Repository, ref: str, pattern: str) -> list[str]:
    """List the ids whose note on a ref matches an extended pattern. The clone may lack them."""
    tip = repository.note_refs().get(ref)
    if tip is None:
        return []
    names = repository.git.fields("grep", "-z", "-l", "-E", "-e", pattern, tip, accept=(0, 1))
    ids = [name.partition(":")[2].replace("/", "") for name in names]
    return [oid for oid in ids if re.fullmatch(r"[0-9a-f]{40,64}", oid)]
