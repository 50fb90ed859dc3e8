"""Read pasted stack frames, and find the innermost one that is in this repository."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple
from urllib.parse import unquote

from callgraph.symbols import CALLABLE_KINDS
from callgraph.text import split_lines
from gitmem.errors import TargetError
from gitmem.git.remotes import repository_name
from gitmem.git.snapshot import Snapshot
from gitmem.history.finder import Finder
from gitmem.history.renames import index_by_name
from gitmem.index.outlines import Outlined
from gitmem.search.pasted import common_ending

_MAX_LINE = 1000
# A shell takes the quotes away.
_PYTHON = re.compile(
    r"""File ["']?(?P<path>[^"]+?)["']?, line (?P<line>\d{1,9})(?:, in (?P<function>\S+))?"""
)
# Before the class there may be a class loader and a module, each with a slash.
_JVM = re.compile(
    r"(?<![\w$.])(?P<owner>[\w$.]+)\.(?P<function>[\w$<>-]+) ?"
    r"\((?P<file>[\w$-]+\.(?:java|kt|scala|groovy)):(?P<line>\d{1,9})\)"
)
# JavaScript, Go, Ruby, Rust and compilers all write `path:line`. A path with spaces must start at
# a root and stand alone or in brackets.
_PATH_AND_LINE = re.compile(
    r"(?P<path>(?:^|(?<=\()|(?<=\bat )|(?<=\bfrom ))(?:/|[A-Za-z]:[\\/])[^:]*?\.\w+"
    r"""|(?<![^\s("'`])[^\s("'`][^\s"'`]*?\.\w+)(?:\?[^\s:]*)?:(?P<line>\d{1,9})(?!\d)"""
)
# Where each writes the function: Ruby after the place, node and Firefox before it.
_FUNCTION_AFTER = re.compile(r":\s?in [`']?(?:.* in )?(?P<function>[^\s']+)")
_FUNCTION_BEFORE = re.compile(r"at (?:async |new )?(?P<function>\S+)(?: \[as \S+\])? \(?$")
# Go and Rust write it on the line above.
_FUNCTION_ABOVE = re.compile(
    r"\d+: +(?:0x\w+ - )?(?P<rust>.+?)(?:::h[0-9a-f]{16})?|(?P<go>\S+)\([^()]*\)"
)
# What follows is an installed package, or the language's own library.
_INSTALLED = re.compile(
    r"(?i)(?:^|/)(?:(?:site|dist)-packages|node_modules(?:/@[^/]+)?|gems|registry/src/[^/]+"
    r"|lib/python[\d.]+|python[\d.]*/lib|lib/ruby/[\d.]+|rustc/\w+|(?:local|lib)/go[\d.-]*/src)(?=/)"
    r"|^node:"
)
_GO_MODULE = re.compile(r"(?:^|/)([^/@]+?)(?:/v\d+|\.v\d+)?@v\d")


class Frame(NamedTuple):
    # With forward slashes.
    path: str
    line: int
    function: str = ""
    # The line's text, which Python prints.
    code: str = ""
    # The path is the end of the file's own, as a JVM's package is.
    is_ending: bool = False


class Found(NamedTuple):
    """A frame's place here: its line, or else its function, if that is no longer at the line."""

    path: str
    line_or_name: str
    note: str | None = None


def frames_in(text: str) -> list[Frame]:
    """Return the frames of a trace, the innermost first."""
    lines = [line.strip()[:_MAX_LINE] for line in text.splitlines()]
    frames: list[Frame] = []
    for above, line, below in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        frames += _frames_on(line, above, below)
    if "most recent call last" in text or (frames and frames[0].path.endswith(".py")):
        frames.reverse()
    return frames


def _frames_on(line: str, above: str, below: str) -> Iterator[Frame]:
    """Yield the frames on one line. A log may have joined a whole trace into one."""
    if python := list(_PYTHON.finditer(line)):
        code = "" if len(python) > 1 or _PYTHON.search(below) else below
        for match in python:
            path = match["path"].replace("\\", "/")
            yield Frame(path, int(match["line"]), _own_name(match["function"] or ""), code)
    elif jvm := list(_JVM.finditer(line)):
        for match in jvm:
            path = "/".join([*match["owner"].split(".")[:-1], match["file"]])
            yield Frame(path, int(match["line"]), _own_name(match["function"]), is_ending=True)
    else:
        for match in _PATH_AND_LINE.finditer(line):
            function, path = _split_address(match["path"])
            beside = _FUNCTION_AFTER.match(line, match.end())
            if beside := beside or _FUNCTION_BEFORE.search(line[: match.start()]):
                function = beside["function"]
            elif path.endswith((".go", ".rs")) and (named := _FUNCTION_ABOVE.fullmatch(above)):
                function = named["rust"] or named["go"]
            yield Frame(path, int(match["line"]), _own_name(function))


def _split_address(address: str) -> tuple[str, str]:
    """Split a browser's `function@http://host/path`. Either may be all there is."""
    function = ""
    if url := re.fullmatch(r"(?:([^@:]*)@)?[a-z][a-z-]+://[^/]*(.*)", address):
        function, address = url[1] or "", unquote(url[2])
    return function, address.replace("\\", "/")


def _own_name(function: str) -> str:
    """Return the last part of a qualified name. A closure or a module's top level has none."""
    name = re.split(r"[.:#]", function)[-1]
    return name if re.fullmatch(r"\w+[?!]?", name) else ""


def locate(snapshot: Snapshot, finder: Finder, frames: list[Frame]) -> Found | None:
    """Find the first of the frames that is in one of the snapshot's files."""
    repository = snapshot.repository
    own_names = set(map(repository_name, [repository.root, *repository.remote_urls().values()]))
    by_name = index_by_name(snapshot.files)
    for frame in frames:
        namesakes = by_name.get(frame.path.rpartition("/")[2], [])
        paths = _best_paths(frame, namesakes, own_names)
        if len(paths) > 1 and frame.function:
            paths = [path for path in paths if frame.function in snapshot.text(path)] or paths
        if len(paths) > 1:
            raise TargetError(
                f"{len(paths)} files may be {frame.path}; pick one",
                [{"target": f"{path}:{frame.line}", "path": path} for path in paths],
            )
        if paths:
            return _place_in(finder.file(paths[0]), frame)
    return None


def _best_paths(frame: Frame, namesakes: list[str], own_names: Collection[str]) -> list[str]:
    """Return the files whose paths share the longest ending with the frame's."""
    parts = [part for part in frame.path.split("/") if part not in ("", ".", "..")]
    package = _package_of(frame.path)
    fits: dict[str, tuple[int, bool]] = {}
    for path in namesakes:
        own = path.split("/")
        # An installed package's folder has its version added.
        length = common_ending(own, [_without_version(part) for part in parts])
        length = max(length, common_ending(own, parts))
        is_whole = length == min(len(own), len(parts))
        if frame.is_ending and length < len(parts):
            continue
        if package and not _may_be_package(package, own, own_names):
            continue
        if length > 1 or is_whole:
            fits[path] = length, length == len(own)
    best = max(fits.values(), default=None)
    return [path for path, fit in fits.items() if fit == best]


def _package_of(path: str) -> str:
    """Name the installed package that a path lies in, if it lies in one."""
    if module := _GO_MODULE.search(path):
        return module[1].lower()
    markers = list(_INSTALLED.finditer(path))
    if not markers:
        return ""
    folder = path[markers[-1].end() :].lstrip("/").partition("/")[0]
    return _without_version(folder).lower()


def _without_version(folder: str) -> str:
    return re.sub(r"(?:-|@v)\d+\.\d.*", "", folder)


def _may_be_package(package: str, own_path: list[str], own_names: Collection[str]) -> bool:
    """Tell whether this repository, or a folder on the way to a file, goes by a package's name."""
    if package in own_names:
        return True
    folders = [part.lower() for part in own_path]
    return package in folders or package.rpartition("-")[2] in folders[1:-1]


def _place_in(file: Outlined, frame: Frame) -> Found:
    """Check a frame's line against what else it says: the trace may be of another version."""
    lines = [line.strip() for line in split_lines(file.source.decode())]
    functions = [
        symbol
        for symbol in file.facts.symbols
        if symbol.name == frame.function and symbol.kind in CALLABLE_KINDS
    ]

    def is_in_function(line: int) -> bool:
        return not functions or any(own.first_line <= line <= own.end_line for own in functions)

    same_text = [
        number
        for number, text in enumerate(lines, 1)
        if text and text == frame.code and is_in_function(number)
    ]
    drift = "the trace may be of another version, which --at can name"
    if same_text and frame.line not in same_text:
        line = min(same_text, key=lambda number: abs(number - frame.line))
        return Found(file.path, str(line), f"its code is not at line {frame.line} here; {drift}")
    if is_in_function(frame.line):
        return Found(file.path, str(frame.line))
    nearest = min(functions, key=lambda symbol: abs(symbol.start_line - frame.line))
    note = f"line {frame.line} is not in {frame.function} here; {drift}"
    return Found(file.path, nearest.qualified, note)
