"""The wiki's folder on disk. Links are never followed: a pulled one could lead anywhere."""

import os
import posixpath
import stat
from collections.abc import Collection, Iterator
from urllib.parse import unquote, urlsplit

from gitmem.errors import GitmemError
from gitmem.git.process import decode, encode
from gitmem.git.repository import Repository
from gitmem.git.snapshot import MEMORY_FOLDERS
from gitmem.index.roles import WIKI_FOLDER
from gitmem.memory.files.scopes import read_file
from gitmem.store.files import write_durably
from gitmem.views.wiki import marker
from gitmem.views.wiki.marker import StoredPage
from gitmem.workspace import Workspace

_MAX_PAGE_BYTES = 8_000_000


class Folder:
    """Reads and writes the pages. `committed` are the paths of those in the last commit."""

    def __init__(
        self, workspace: Workspace, output: str | None, committed: Collection[str]
    ) -> None:
        repository = workspace.repository
        self._drafts = workspace.cache.run
        # Its path from the repository's root, or an absolute one if it lies outside.
        if output is None:
            self.shown = _default_folder(repository, committed)
        else:
            self.shown = _resolve_output(repository, output)
        self.is_inside = not os.path.isabs(self.shown)
        self.path = os.path.normpath(os.path.join(repository.root, self.shown))
        self._refuse_reserved_place(repository)
        self._refuse_symlinks()
        self._refuse_file_in_the_way()

        self.names: list[str] = []
        if os.path.isdir(self.path):
            self.names = sorted(os.listdir(self.path))
        self.pages: dict[str, StoredPage] = {}
        for name in self.names:
            if page := self._read(name):
                self.pages[name] = page

    def _refuse_reserved_place(self, repository: Repository) -> None:
        """Keep the wiki out of git's folders and the memories'."""
        git_folders = tuple(
            os.path.normpath(folder) + os.sep
            for folder in (repository.git_dir, repository.common_dir)
        )
        lower = self.shown.lower()
        if (
            f"{self.path}{os.sep}".startswith(git_folders)
            or (self.is_inside and ".git" in lower.split("/"))
            or f"{lower}/".startswith(MEMORY_FOLDERS)
        ):
            raise GitmemError(f"the wiki cannot go in {self.shown}; name another folder with -o")

    def _refuse_symlinks(self) -> None:
        if not self.is_inside:
            return
        path = self.path
        for _ in self.shown.split("/"):
            if os.path.islink(path):
                raise GitmemError(
                    f"{path} is a symbolic link, and gitmem writes through none; "
                    "name another folder with -o"
                )
            path = os.path.dirname(path)

    def _refuse_file_in_the_way(self) -> None:
        path = self.path
        while not os.path.lexists(path) and path != os.path.dirname(path):
            path = os.path.dirname(path)
        if not os.path.isdir(path):
            raise GitmemError(f"{path} is not a folder; name another with -o")

    def shown_path(self, name: str) -> str:
        return posixpath.normpath(f"{self.shown}/{name}")

    def _read(self, name: str) -> StoredPage | None:
        path = os.path.join(self.path, name)
        try:
            status = os.lstat(path)
        except FileNotFoundError:
            return None
        is_candidate = name.endswith(".md") and stat.S_ISREG(status.st_mode)
        if not is_candidate or status.st_size > _MAX_PAGE_BYTES:
            return None
        # Git may check a page out with Windows line ends.
        return marker.read_page(name, decode(read_file(path)).replace("\r\n", "\n"))

    def write(self, name: str, content: str) -> None:
        self._require_untouched(name)
        path = os.path.join(self.path, name)
        write_durably(path, encode(content), private=False, drafts=self._drafts)

    def remove(self, name: str) -> None:
        self._require_untouched(name)
        os.remove(os.path.join(self.path, name))

    def keep_copy(self, name: str) -> str:
        """Copy a page, and return the copy's name. Under that it is its editor's, and no page."""
        stem = name.removesuffix(".md")
        taken = {entry.lower() for entry in os.listdir(self.path)}
        copy = f"{stem}.edited.md"
        number = 1
        while copy.lower() in taken:
            number += 1
            copy = f"{stem}.edited{number}.md"
        data = read_file(os.path.join(self.path, name))
        write_durably(os.path.join(self.path, copy), data, private=False, drafts=self._drafts)
        return copy

    def _require_untouched(self, name: str) -> None:
        """Refuse a file that changed since it was read: a model may have taken minutes."""
        is_new = name not in self.pages and os.path.lexists(os.path.join(self.path, name))
        if is_new or self._read(name) != self.pages.get(name):
            raise GitmemError(f"{self.shown_path(name)} changed meanwhile; run this again")

    def broken_links(self, tracked: Collection[str]) -> Iterator[tuple[str, str]]:
        """Yield the page and the target of each link that leads nowhere.

        A sparse checkout lacks `tracked` files that the forge has, so those count as present.
        """
        from markdown_it import MarkdownIt  # only `--check` needs it

        parser = MarkdownIt().enable("table")
        known = set(tracked) | {posixpath.dirname(path) for path in tracked}
        for name, page in self.pages.items():
            targets = []
            for block in parser.parse(f"{page.body}\n{page.notes}"):
                for token in block.children or ():
                    targets.append(str(token.attrGet("href") or token.attrGet("src") or ""))
            for target in dict.fromkeys(targets):
                path = _relative_path_in(target)
                if not path or self.shown_path(path) in known:
                    continue
                if not os.path.lexists(os.path.join(self.path, path)):
                    yield name, path


def _relative_path_in(link_target: str) -> str:
    try:
        url = urlsplit(link_target)
    except ValueError:
        return ""
    if url.scheme or url.netloc or url.path.startswith("/"):
        return ""
    return unquote(url.path, errors="surrogateescape")


def _default_folder(repository: Repository, committed: Collection[str]) -> str:
    """Return the folder in which pages are committed, or else the usual one."""
    if not repository.has_worktree:
        raise GitmemError("a bare repository has no folder for a wiki; name one with -o")
    folders = sorted({posixpath.dirname(path) or "." for path in committed})
    if len(folders) == 1:
        return folders[0]
    if folders and WIKI_FOLDER not in folders:
        raise GitmemError(f"there are wikis in {' and '.join(folders)}; choose one with -o")
    return WIKI_FOLDER


def _resolve_output(repository: Repository, output: str) -> str:
    """Turn the value of `-o` into a path from the root, or an absolute one if it lies outside."""
    if not output.strip() or "\0" in output:
        raise GitmemError(f"{output!r} names no folder; give -o one, such as {WIKI_FOLDER}")
    path = os.path.normpath(os.path.join(repository.root, repository.prefix, output))
    # The user's own links may lead to the repository, but none inside it is followed.
    ancestor = path
    below = ""
    while ancestor != os.path.dirname(ancestor):
        if os.path.realpath(ancestor) == repository.root:
            return posixpath.normpath(below)
        below = posixpath.join(os.path.basename(ancestor), below)
        ancestor = os.path.dirname(ancestor)
    real = os.path.realpath(path)
    if real.startswith(repository.root + os.sep):
        real = os.path.relpath(real, repository.root)
    return real.replace(os.sep, "/")
