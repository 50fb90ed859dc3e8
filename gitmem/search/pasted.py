"""Read pasted tracebacks and bug reports: find the files that they cite, and drop their noise."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from gitmem.store.records import Record

_NOISE = (
    r"(?s:<!--.*?-->)"  # an issue template's instructions
    r"|(?m:^[\w.-]+(?:==|[ \t]+v?)\d+\.\d[\w.+-]*[ \t\r]*$)"  # a list of installed versions
    r"|\b0x[0-9a-fA-F]+\b|\b\w{2,8}://\S+"
    r"|\b[\w-]+\.(?:com|org|io|net|in)/[\w.-]+/"  # a Go module's host and owner
    r"|Traceback \(most recent call last\)|goroutine \d+ \[.*|\[signal SIG.*"
    r"|(?<![\w/\\.-])(?:[A-Za-z]:)?(?:[/\\][\w.@+~-]+)+(?=(?:[/\\][\w.-]+){2})"  # a path's start
)
_PLACE = (
    r"(?<![\w.@-])((?:[\w.@-]+[/\\])*[\w.@-]*\w\.[A-Za-z]\w{0,5})\b"
    r"(?:(?:\", line | line |:|#L|\()(\d{1,7}))?"
)
_DOTTED = r"(?<![\w./\\-])[A-Za-z_]\w*(?:(?:\.|::)[A-Za-z_]\w*)+"
_PACKAGE_FILES = ("__init__", "index", "mod")
_OUTER_FRAME = 0.75
_MODULE = 0.4
_MAX_NAMESAKES = 4


class Place(NamedTuple):
    """A file as the query spells it, which may be by another machine's path."""

    path: str
    line: int | None
    weight: float
    # It was written as `package.module`, so it has no extension.
    is_module: bool = False


class Citation(NamedTuple):
    """How strongly the query points at one of the repository's files, and at which lines."""

    weight: float
    lines: tuple[int, ...]

    def points_into(self, record: Record) -> bool:
        return any(record.index_of(line) is not None for line in self.lines)


def without_noise(text: str) -> str:
    return re.sub(_NOISE, " ", text)


def places_in(text: str) -> list[Place]:
    """Find what looks like a file or a module. The innermost frame of a traceback comes first."""
    if "." not in text and "::" not in text:
        return []
    places = []
    for path, digits in re.findall(_PLACE, text):
        line = int(digits) if digits else None
        places.append(Place(path.replace("\\", "/"), line, 1.0))
    if "most recent call last" in text or 'File "' in text:
        places.reverse()
    modules = [re.sub(r"\.|::", "/", name) for name in re.findall(_DOTTED, text)]
    for module in dict.fromkeys(modules):
        places.append(Place(module, None, _MODULE, is_module=True))
    return places


class _Spelling(NamedTuple):
    """One way to write a file's path, split at its slashes. A module's last part ends in one."""

    parts: list[str]
    path: str


def cited_files(places: list[Place], paths: Collection[str]) -> dict[str, Citation]:
    """Match places to the repository's files.

    A traceback's paths are another machine's, so the longest common ending decides.
    """
    if not places:
        return {}
    by_last_part: dict[str, list[_Spelling]] = {}
    for path in paths:
        for spelling in _spellings(path):
            by_last_part.setdefault(spelling.parts[-1], []).append(spelling)
    cited: dict[str, Citation] = {}
    inner_frames = 0
    for place in places:
        matches = _best_matches(place, by_last_part)
        weight = place.weight
        if place.line:
            weight *= _OUTER_FRAME**inner_frames
            if any(path not in cited for path in matches):
                inner_frames += 1
        for path in matches:
            before = cited.get(path, Citation(0.0, ()))
            lines = before.lines
            if place.line:
                lines += (place.line,)
            cited[path] = Citation(max(before.weight, weight / len(matches)), lines)
    return cited


def _spellings(path: str) -> Iterator[_Spelling]:
    """Spell a file as a path, and as a module."""
    parts = path.split("/")
    yield _Spelling(parts, path)
    module = parts[:-1]
    name = parts[-1].rpartition(".")[0]
    if name not in _PACKAGE_FILES:
        module.append(name)
    if module:
        yield _Spelling(_as_module(module), path)


def _as_module(parts: list[str]) -> list[str]:
    return [*parts[:-1], f"{parts[-1]}/"]


def _best_matches(place: Place, by_last_part: dict[str, list[_Spelling]]) -> list[str]:
    """Return the files whose paths end most like the place's. None, if too many do."""
    parts = [part for part in place.path.split("/") if part not in (".", "..")] or [""]
    readings = [parts]
    if place.is_module:
        # A dotted name may go on past its module, to a class and a method.
        readings = [_as_module(parts[:end]) for end in range(len(parts), 1, -1)]
    for wanted in readings:
        lengths: dict[str, int] = {}
        for spelling in by_last_part.get(wanted[-1], ()):
            length = common_ending(spelling.parts, wanted)
            is_whole = length == min(len(spelling.parts), len(wanted))
            if length > 1 or (is_whole and not place.is_module):
                lengths[spelling.path] = length
        if not lengths:
            continue
        longest = max(lengths.values())
        best = [path for path, length in lengths.items() if length == longest]
        exact = "/".join(parts)
        if exact in best:  # the root's own README, among all the others
            return [exact]
        if len(best) > _MAX_NAMESAKES:
            return []
        return best
    return []


def common_ending(first: list[str], second: list[str]) -> int:
    """Count the last parts that two paths share."""
    length = 0
    for own, other in zip(reversed(first), reversed(second), strict=False):
        if own != other:
            break
        length += 1
    return length
