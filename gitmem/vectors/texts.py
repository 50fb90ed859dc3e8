"""What is embedded for a record, and how soon."""

from gitmem.index.roles import is_secondary
from gitmem.store.records import MEMORY_KINDS, Record

# Raise this when `text_of` or `urgency` changes.
TEXT_VERSION = 1


def text_of(record: Record) -> str | None:
    """None for a record that is not worth a vector."""
    if record.kind == "commit":
        return None if record.title.startswith("Merge ") else record.title
    return " ".join(f"{record.title}\n{record.text[:2000]}".split())[:400]


def urgency(record: Record) -> int:
    """Lower comes first. Among equals, the newer does."""
    if record.kind in MEMORY_KINDS:
        return 0
    if record.kind == "commit":
        return 3
    return 4 if is_secondary(record.path or "") else 1 if record.kind == "code" else 2
