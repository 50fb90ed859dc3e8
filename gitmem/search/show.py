"""One record in full."""

import re

from callgraph.text import split_lines
from gitmem.errors import GitmemError
from gitmem.git.commits import read_commits
from gitmem.index.chunks import commit_record
from gitmem.search.results import FileAnchor, Shown, located
from gitmem.store.keywords import Keywords
from gitmem.workspace import Workspace


def show(workspace: Workspace, keywords: Keywords, record_id: str) -> Shown:
    """`record_id` comes from a search, or is a commit's hash as `why` prints it."""
    is_hash = re.fullmatch("[0-9a-f]{4,64}", record_id) is not None
    record = keywords.with_id(record_id) if is_hash else None
    if record and record.path:
        # The record of a class holds only the lines that are not its methods'.
        first = record.runs[0][1]
        lines = split_lines(workspace.present().text(record.path))[first - 1 : record.end_line]
        return Shown(**located(record), text="\n".join(lines), text_line=first, files=[])
    oid = record.commit if record else workspace.repository.find_commit(record_id)
    for commit in read_commits(workspace.repository, [oid] if oid else []):
        files = [
            FileAnchor(status=status, path=path, old_path=old if old != path else None)
            for status, path, old, _, _ in commit.files
        ]
        text = commit.message.strip()
        return Shown(**located(commit_record(commit)), text=text, text_line=None, files=files)
    raise GitmemError(
        f"no result or commit has the id {record_id!r}; take one from `gitmem search`"
    )
