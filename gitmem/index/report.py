"""What one sync did, as JSON has it."""

from typing import TypedDict


class IndexReport(TypedDict):
    # Blobs parsed, files whose facts were already known, and commits read from git.
    parsed: int
    reused: int
    commits: int
    embedded: int
