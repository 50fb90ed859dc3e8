"""What people paste: tracebacks and bug reports, with the files that they cite and their noise."""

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
    path: str
    line: int | None
    weight: float
    # It was written as `package.module`, so it has no extension.
    is_module: bool = False


class Citation(NamedTuple):
    weight: float
    lines: tuple[int, ...]

    def points_into(self, record: Record) -> bool:
        return any(record.index_of(line) is not None for line in self.lines)


def without_noise(text: str) -> str:
    return re.sub(_NOISE, " ", text)


def places_in(text: str) -> list[Place]:
    """The innermost frame comes first."""
    if "." not in text and "::" not in text:
        return []
    found = re.findall(_PLACE, text)
    if "most recent call last" in text or 'File "' in text:
        found.reverse()
    files = [Place(path.replace("\\", "/"), int(n) if n else None, 1.0) for path, n in found]
    modules = dict.fromkeys(re.sub(r"\.|::", "/", name) for name in re.findall(_DOTTED, text))
    return files + [Place(name, None, _MODULE, is_module=True) for name in modules]


def cited_files(places: list[Place], paths: Collection[str]) -> dict[str, Citation]:
    """A traceback's paths are another machine's, so the longest common ending decides."""
    by_name: dict[str, list[tuple[list[str], str]]] = {}
    for path in paths if places else ():
        for parts in _spellings(path):
            by_name.setdefault(parts[-1], []).append((parts, path))
    cited: dict[str, Citation] = {}
    frames = 0
    for place in places:
        found = _best_matches(place, by_name)
        weight = place.weight * (_OUTER_FRAME**frames if place.line else 1) / (len(found) or 1)
        frames += bool(place.line) and any(path not in cited for path in found)
        for path in found:
            before = cited.get(path, Citation(0.0, ()))
            lines = (*before.lines, place.line) if place.line else before.lines
            cited[path] = Citation(max(before.weight, weight), lines)
    return cited


def _spellings(path: str) -> Iterator[list[str]]:
    parts = path.split("/")
    yield parts
    name = parts[-1].rpartition(".")[0]
    if module := parts[:-1] if name in _PACKAGE_FILES else [*parts[:-1], name]:
        yield [*module[:-1], f"{module[-1]}/"]


def _best_matches(place: Place, by_name: dict[str, list[tuple[list[str], str]]]) -> list[str]:
    parts = [part for part in place.path.split("/") if part not in (".", "..")] or [""]
    # A dotted name may go on past its module, to a class and a method.
    endings = [[*parts[: end - 1], f"{parts[end - 1]}/"] for end in range(len(parts), 1, -1)]
    for wanted in endings if place.is_module else [parts]:
        shared: dict[str, int] = {}
        for own, path in by_name.get(wanted[-1], ()):
            pairs = list(zip(reversed(own), reversed(wanted), strict=False))
            length = next((at for at, (a, b) in enumerate(pairs) if a != b), len(pairs))
            if length > 1 or (length == len(pairs) and not place.is_module):
                shared[path] = length
        if shared:
            best = [path for path, length in shared.items() if length == max(shared.values())]
            if "/".join(parts) in best:  # the root's own README, among all the others
                return ["/".join(parts)]
            return best if len(best) <= _MAX_NAMESAKES else []
    return []
