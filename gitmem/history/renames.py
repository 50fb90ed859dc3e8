"""Follow whole files back through their renames."""

from collections.abc import Iterable, Iterator

from gitmem.git.commits import Commit, FileChange


def through_renames(
    newest_first: Iterable[Commit], paths: Iterable[str]
) -> Iterator[tuple[Commit, list[tuple[str, FileChange]]]]:
    """The commits that changed the files now at `paths`, each change with its present path."""
    # A path that was renamed and then used again is the past of both files, as after a split.
    today = {path: [path] for path in paths}
    for commit in newest_first:
        own = [(path, change) for change in commit.files for path in today.get(change.path, ())]
        for path, change in own:
            if change.status == "R" and path not in today.setdefault(change.old_path, []):
                today[change.old_path].append(path)
        if own:
            yield commit, own
