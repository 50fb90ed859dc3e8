"""Find whole words with `git grep`, and name the files whose text git cannot read."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from callgraph.languages import language_of
from callgraph.notebook import has_notebook_name
from gitmem.git.commits import raw_diff
from gitmem.git.process import decode, encode, escape_pattern, literal
from gitmem.git.repository import Repository

# The matching lines of one file, each with its number.
FileHits = list[tuple[int, str]]
# Those of each file, by path.
Lines = dict[str, FileHits]

_FEW_WORDS = 3
# Windows allows a command 32,767 characters.
_BLOBS_AT_ONCE = 450
_MAX_PATHSPECS = 100
# No UTF-8 holds this byte, and every UTF-16 or UTF-32 file starts with it, or with a neighbour.
_WIDE_MARK = b"\xff"
_PROSE = (".md", ".markdown", ".rst", ".txt", ".adoc")
_WORD_CHARACTER = re.compile(r"\w")
_HIT = re.compile(rb"Binary file ([^\0]*?) matches\n|([^\0]*)\0(\d+)\0([^\n]*)\n")


class Hits(NamedTuple):
    lines: Lines
    # These may hold a word too, and must be decoded before anyone can be sure where.
    undecoded: set[str]


def search(
    repository: Repository,
    commit: str,
    words: Collection[str],
    pathspecs: Sequence[str],
    *,
    live: bool,
    require_all: bool,
    every_file: bool = False,
) -> Hits:
    """Find the lines that hold any of the words. With `require_all`, a file must hold them all.

    If `live`, the result for an edited file may be that of either version. Of the files that git
    takes for binary, only code and prose are looked at, unless `every_file` is set.
    """

    def run(grep: _Grep, pathspecs: Sequence[str]) -> Iterator[_Match]:
        if live and _disk_will_do(repository):
            return grep.run("--", *pathspecs)
        if repository.partial_packs() and repository.objects.lacking(commit):
            # Git would stop at the first file that it lacks.
            return grep.in_blobs(_present_blobs(repository, commit, pathspecs))
        return grep.in_commit(commit, pathspecs)

    lines: Lines = {}
    undecoded = set()
    binary = set()
    for path, number, text in run(_Grep(repository, words, require_all), pathspecs):
        if not number:  # binary to git: it is in UTF-16, or an attribute says so
            if language_of(path) or path.lower().endswith(_PROSE):
                undecoded.add(path)
            else:
                binary.add(path)
            continue
        if has_notebook_name(path):  # the word may stand in an output, and the line is JSON
            undecoded.add(path)
            continue
        line = text.decode(errors="replace").removeprefix("\ufeff").removesuffix("\r")
        if "\ufffd" in line or "\r" in line:
            undecoded.add(path)
        lines.setdefault(path, []).append((int(number), line))
    if every_file and binary:
        # Most are images, which only the mark of UTF-16 has matched.
        grep = _Grep(repository, words, require_all, with_wide_mark=False)
        undecoded.update(path for path, _, _ in run(grep, _by_extension(binary)) if path in binary)
    return Hits(lines, undecoded)


def _by_extension(paths: Collection[str]) -> list[str]:
    """Make a few pathspecs that match these files, and others of their kinds."""
    pathspecs = set()
    for path in paths:
        extension = path.rpartition(".")[2]
        pathspecs.add(f"*{extension}" if extension.isalnum() else literal(path))
    return sorted(pathspecs) if len(pathspecs) <= _MAX_PATHSPECS else []


# A path, a line's number and its text. The last two are empty for a binary file.
_Match = tuple[str, bytes, bytes]


class _Grep:
    """One search, which can be run over files on disk, a commit or blobs."""

    def __init__(
        self,
        repository: Repository,
        words: Collection[str],
        require_all: bool,
        *,
        with_wide_mark: bool = True,
    ) -> None:
        self._repository = repository
        self._options, self._patterns = _patterns(words, require_all, with_wide_mark)

    def run(self, *where: str) -> Iterator[_Match]:
        accept = [0, 1]
        if self._repository.partial_packs():
            # It dies at an object that the clone lacks, and the answer then says what is missing.
            accept.append(128)
        # The lines must be those of the real blobs.
        git = self._repository.git.with_replace_refs(False)
        arguments = ["grep", "-z", "-n", "-w", "--full-name", "--no-color", "--no-textconv"]
        arguments += [*self._options, "-f", "-", *where]
        output = git.run(*arguments, stdin=self._patterns, accept=accept)
        for binary_path, path, number, text in _HIT.findall(output):
            yield decode(binary_path or path), number, text

    def in_commit(self, commit: str, pathspecs: Sequence[str]) -> Iterator[_Match]:
        tree = commit
        if commit in self._repository.replacements().replaced:
            # Search the tree that the commit is shown with.
            tree = self._repository.git.run("rev-parse", f"{commit}^{{tree}}").decode().strip()
        for name, number, text in self.run(tree, "--", *pathspecs):
            yield name.removeprefix(f"{tree}:"), number, text

    def in_blobs(self, paths_by_blob: dict[str, list[str]]) -> Iterator[_Match]:
        blobs = list(paths_by_blob)
        for start in range(0, len(blobs), _BLOBS_AT_ONCE):
            for blob, number, text in self.run(*blobs[start : start + _BLOBS_AT_ONCE], "--"):
                for path in paths_by_blob[blob]:
                    yield path, number, text


def _patterns(
    words: Collection[str], require_all: bool, with_wide_mark: bool
) -> tuple[list[str], bytes]:
    """Return git's options and the patterns for its input.

    They are no arguments, as those are limited in length, and on Windows must be Unicode.
    """
    spellings = [encode(word) for word in words]
    if require_all:
        return ["-F", "--all-match"], b"\n".join(spellings)
    for word in words:
        legacy = word.encode("cp1252", "ignore")
        if not legacy.isascii():
            spellings.append(legacy)
    if with_wide_mark:
        spellings.append(_WIDE_MARK)
    if len(words) <= _FEW_WORDS:
        return ["-F"], b"\n".join(spellings)
    # Slower than one plain search, but git would make one for each word.
    return ["-E"], b"|".join(map(escape_pattern, spellings))


def _disk_will_do(repository: Repository) -> bool:
    """Tell whether all files are on disk, and not recoded. They are quicker to search there."""
    if repository.is_sparse:
        return False
    attributes = os.path.join(repository.root, ".gitattributes")
    if not os.path.isfile(attributes) or not os.access(attributes, os.R_OK):
        return True
    with open(attributes, "rb") as file:
        return b"working-tree-encoding" not in file.read(100_000)


def _present_blobs(
    repository: Repository, commit: str, pathspecs: Sequence[str]
) -> dict[str, list[str]]:
    """Map the blobs at hand to their paths. Unlike `ls-tree`, a diff takes any pathspec."""
    lacking = repository.objects.lacking(commit)
    empty = repository.empty_tree()
    paths: dict[str, list[str]] = {}
    for change in raw_diff(repository.git, "diff-tree", "-r", empty, commit, "--", *pathspecs):
        if change.is_regular_file and change.new_blob not in lacking:
            paths.setdefault(change.new_blob, []).append(change.path)
    return paths


def search_text(text: str, words: Collection[str], require_all: bool) -> FileHits:
    """Search a text as `git grep -w` would."""
    if require_all and not all(word in text for word in words):
        return []
    starts = {start for word in words for start in _starts_of_lines_with(word, text)}
    lines = []
    number = 1
    counted = 0
    for start in sorted(starts):
        number += text.count("\n", counted, start)
        counted = start
        end = text.find("\n", start)
        if end < 0:
            lines.append((number, text[start:]))
        else:
            lines.append((number, text[start:end].removesuffix("\r")))
    return lines


def _starts_of_lines_with(word: str, text: str) -> Iterator[int]:
    """Yield the offset of each line with a whole word. `find` is far quicker than a pattern."""
    position = text.find(word)
    while position >= 0:
        end = position + len(word)
        follows_word = position > 0 and _WORD_CHARACTER.match(text, position - 1)
        if follows_word or _WORD_CHARACTER.match(text, end):
            position = text.find(word, position + 1)
            continue
        yield text.rfind("\n", 0, position) + 1
        line_end = text.find("\n", end)
        if line_end < 0:
            return
        position = text.find(word, line_end + 1)
