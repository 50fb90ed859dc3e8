"""Symbol names for shell completion, from the index as it stands: a shell cannot wait."""

from gitmem.store.keywords import Keywords
from gitmem.store.terms import whole
from gitmem.workspace import Workspace

_MAX_RECORDS = 500


def names_starting_with(workspace: Workspace, prefix: str) -> list[str]:
    start = whole(prefix.rpartition(".")[2])
    records = Keywords(workspace.cache.keywords).defining(start, _MAX_RECORDS) if start else []
    names = {name for record in records for name in (*record.defines, record.symbol or "")}
    return sorted(name for name in names if name.startswith(prefix))
