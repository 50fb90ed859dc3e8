"""Find a key of a JSON, YAML or TOML file, such as `package.json:dependencies.pino`.

Keys are not symbols, so no index holds them. A file is parsed when one of its keys is asked for,
and the key then stands for its lines.
"""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from callgraph.parser import ParseCrash
from callgraph.symbols import Symbol
from callgraph.text import split_lines
from gitmem.errors import GitmemError, TargetError
from gitmem.git.snapshot import Snapshot
from gitmem.history.alignment import is_comment
from gitmem.history.finder import Finder
from gitmem.history.line_ranges import LineRange
from gitmem.history.target import Place, Question
from gitmem.index.outlines import Outlined
from gitmem.index.roles import is_secondary
from gitmem.log import log_failure

_FORMATS = {".json": "json", ".jsonc": "json", ".yaml": "yaml", ".yml": "yaml", ".toml": "toml"}
# Beyond this, a key without a path is too common to be looked for.
_MAX_FILES = 200
_SUGGESTIONS = 5
# Out of 100.
_MIN_LIKENESS = 70


class _Key(NamedTuple):
    file: Outlined
    # With the keys around it, joined by dots.
    name: str
    lines: LineRange


def key_format(path: str) -> str | None:
    """Name the grammar that reads a file's keys, if it has any."""
    return _FORMATS.get(posixpath.splitext(path)[1].lower())


def find_key(snapshot: Snapshot, finder: Finder, question: Question) -> Place | None:
    """Find the lines of the one key that a question names. Without a path, it must have a dot.

    Raises `TargetError` if several keys fit.
    """
    if question.name is None:
        return None
    name = re.sub(r"""["']""", "", question.name)
    if question.path is None:
        if "." not in name.strip("."):
            return None
        return _choose(name, _keys_anywhere(snapshot, finder, name))
    if question.path not in snapshot.files or not key_format(question.path):
        return None
    keys = _keys_in(finder, question.path)
    if place := _choose(name, keys):
        return place
    # TOML's `tool` is only a part of `[tool.ruff]`.
    if inside := [key for key in keys if key.name.startswith(f"{name}.")]:
        raise TargetError(f"{name} has no lines of its own; pick one", _describe(inside))
    return None


def _keys_in(finder: Finder, path: str) -> list[_Key]:
    """List the keys of a file that was asked for by name, or say why they cannot be read."""
    file = finder.file(path)
    if file.skipped:
        raise GitmemError(f"gitmem does not read {path}: {file.skipped}")
    try:
        return list(_keys_of(finder, file))
    except ParseCrash as crash:
        raise GitmemError(f"{path} could not be parsed ({crash}); ask for a line") from crash


def _keys_anywhere(snapshot: Snapshot, finder: Finder, name: str) -> list[_Key]:
    """List the keys of the files that hold every part of a name."""
    parts = [part for part in name.split(".") if part]
    paths = []
    for path in snapshot.grep([parts[-1]]):
        if path in snapshot.files and key_format(path):
            text = snapshot.text(path)
            if all(part in text for part in parts):
                paths.append(path)
    if len(paths) > _MAX_FILES:
        raise GitmemError(f"{len(paths):,} files may have the key {name}; ask for PATH:{name}")
    keys: list[_Key] = []
    for file in finder.outlines(sorted(paths)):
        try:
            keys += _keys_of(finder, file)
        except ParseCrash as crash:
            log_failure(f"looking for a key in {file.path}", crash)
    return keys


def _keys_of(finder: Finder, file: Outlined) -> Iterator[_Key]:
    outline = finder.parsers.outline(key_format(file.path) or "", file.source)
    texts = split_lines(file.source.decode())
    for symbol in outline.symbols:
        yield _Key(file, symbol.qualified, _lines_of(symbol, texts))


def _lines_of(key: Symbol, texts: list[str]) -> LineRange:
    """Return a key's lines, without the comments after them, which are about the next key."""
    last = min(key.end_line, len(texts))
    while last > key.start_line and (is_comment(texts[last - 1]) or not texts[last - 1].strip()):
        last -= 1
    return LineRange(key.start_line, last)


def _choose(name: str, keys: list[_Key]) -> Place | None:
    """Choose the key of just this name, or else the one whose name ends so."""
    fitting = [key for key in keys if key.name == name or key.name.endswith(f".{name}")]
    fitting = [key for key in fitting if not is_secondary(key.file.path)] or fitting
    fitting = [key for key in fitting if key.name == name] or fitting
    if not fitting:
        return None
    if len(fitting) > 1:
        raise TargetError(f"{len(fitting)} keys are named {name}; pick one", _describe(fitting))
    (key,) = fitting
    return Place(key.file, lines=key.lines)


def missing_key_error(finder: Finder, path: str, name: str) -> TargetError:
    """Say that a file has no such key, and offer those like it."""
    from rapidfuzz import fuzz, process

    keys = _keys_in(finder, path)
    names = [key.name for key in keys]
    matches = process.extract(
        name, names, scorer=fuzz.ratio, limit=_SUGGESTIONS, score_cutoff=_MIN_LIKENESS
    )
    message = f"no key {name} in {path}"
    if matches:
        message += "; did you mean one of these?"
    return TargetError(message, _describe([keys[index] for _, _, index in matches]))


def _describe(keys: list[_Key]) -> list[dict[str, object]]:
    return [
        {
            "target": f"{key.file.path}:{key.lines}",
            "name": key.name,
            "path": key.file.path,
            "line": key.lines.first,
            "signature": key.name,
        }
        for key in keys
    ]
