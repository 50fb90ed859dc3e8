"""Cut the product into modules: by folder, and inside a large one by who calls whom."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import networkx as nx

from gitmem.views.wiki.code import folder_of

# A folder with less than this share of the code, up to a limit in lines, joins its parent.
_TINY_SHARE = 1 / 120
_TINY_LINES = 1500
# A folder is split if it has this many files and lines, or very many files.
_LARGE_FILES = 10
_LARGE_LINES = 4000
_MANY_FILES = 24
# A smaller community, as a share of its folder or in lines, is not worth a page.
_PART_SHARE = 1 / 12
_PART_LINES = 800
# A file belongs in a community if this many pairs of functions tie it to the others.
_MIN_TIES = 3
# A file that so many of its folder's others use, and that uses at most one, belongs to no part.
_SHARED_BY = 5
# Above 1, for a folder's files all share a few helpers and would fall into two or three heaps.
_RESOLUTION = 1.4
_SEED = 0
# What is named after a subfolder must lie mostly in it.
_MOSTLY = 0.8


class Group(NamedTuple):
    # A folder with a slash at its end, or for a part of one, the file that leads that part.
    key: str
    files: list[str]


class Grouping:
    """Groups files by their `sizes` in lines, and the `calls` from one file to another."""

    def __init__(self, sizes: Mapping[str, int], calls: Mapping[tuple[str, str], int]) -> None:
        self._sizes = sizes
        self._calls = calls
        self._callers: dict[str, set[str]] = defaultdict(set)
        for caller, callee in calls:
            self._callers[callee].add(caller)
        self.tiny = min(self.size(sizes) * _TINY_SHARE, _TINY_LINES)

    def size(self, files: Iterable[str]) -> int:
        return sum(self._sizes[path] for path in files)

    def is_large(self, files: list[str], times: int = 1) -> bool:
        """Tell whether these files pass the threshold for a split, so many `times` over."""
        is_long = len(files) >= times * _LARGE_FILES and self.size(files) >= times * _LARGE_LINES
        return is_long or len(files) >= times * _MANY_FILES

    def groups(self) -> list[Group]:
        groups = []
        for folder, files in self._files_by_folder().items():
            groups += self._split(folder, files)
        return groups

    def _files_by_folder(self) -> dict[str, list[str]]:
        """Group the files by folder. Tiny folders join their parents, the deepest first."""
        by_folder: dict[str, list[str]] = defaultdict(list)
        for path in sorted(self._sizes):
            by_folder[folder_of(path)].append(path)
        deepest = max((folder.count("/") for folder in by_folder), default=0)
        for depth in range(deepest, -1, -1):
            for folder in list(by_folder):
                is_at_depth = folder and folder.count("/") == depth
                if is_at_depth and self.size(by_folder[folder]) < self.tiny:
                    by_folder[folder_of(folder)] += by_folder.pop(folder)

        renamed = {}
        for folder, files in sorted(by_folder.items()):
            name = self._main_subfolder(folder, files)
            if name in by_folder:
                name = folder
            renamed[name] = sorted(files)
        return renamed

    def _main_subfolder(self, folder: str, files: list[str]) -> str:
        """Return the deepest folder that holds nearly all of these files' lines."""
        sizes: Counter[str] = Counter()
        for path in files:
            subfolder = folder_of(path)
            while subfolder != folder:
                sizes[subfolder] += self._sizes[path]
                subfolder = folder_of(subfolder)
        least = _MOSTLY * self.size(files)
        subfolders = [subfolder for subfolder, size in sizes.items() if size >= least]
        return max(subfolders, key=len, default=folder)

    def _split(self, folder: str, files: list[str]) -> list[Group]:
        """Return the parts of a folder that are worth a page, and one group for the rest."""
        parts = self._parts([path for path in files if folder_of(path) == folder])
        if len(parts) < 2:
            parts = []
        groups = [Group(self._lead_file(part), part) for part in parts]
        if rest := sorted(set(files).difference(*parts)):
            groups.append(Group(f"{folder}/", rest))
        return groups

    def _parts(self, files: list[str]) -> list[list[str]]:
        if not self.is_large(files):
            return []
        least = min(self.size(files) * _PART_SHARE, _PART_LINES)
        shared = self._shared_helpers(files)
        parts = [[path] for path in shared if self._sizes[path] >= _PART_LINES]
        clustered = [path for path in files if path not in shared]
        for community in self._communities(clustered):
            community += [path for path in shared if self._only_serves(path, community)]
            ties = self._ties(community)
            # A file that hangs on by a call or two stands alone, unless it only serves the others.
            core = [
                path
                for path in community
                if ties[path] >= _MIN_TIES or self._only_serves(path, community)
            ]
            loose = [[path] for path in community if path not in core]
            for part in (core, *loose):
                needed = least if len(part) > 1 else _PART_LINES
                if self.size(part) >= needed:
                    parts.append(part)
        return parts

    def _shared_helpers(self, files: list[str]) -> list[str]:
        """Pick the files that serve the whole folder, as its exceptions and utilities do."""
        inside = set(files)
        calls = [pair for pair in self._calls if inside.issuperset(pair)]
        callee_counts = Counter(caller for caller, _ in calls)
        caller_counts = Counter(callee for _, callee in calls)
        return [
            path for path in files if caller_counts[path] >= _SHARED_BY and callee_counts[path] <= 1
        ]

    def _only_serves(self, path: str, files: list[str]) -> bool:
        """Tell whether a file is too small for a page, and only these files use it."""
        callers = self._callers.get(path)
        return self._sizes[path] < _PART_LINES and bool(callers and callers.issubset(files))

    def _ties(self, files: list[str]) -> Counter[str]:
        """Count each file's calls to and from the others."""
        inside = set(files)
        ties: Counter[str] = Counter()
        for (caller, callee), count in self._calls.items():
            if caller in inside and callee in inside:
                ties[caller] += count
                ties[callee] += count
        return ties

    def _communities(self, files: list[str]) -> Iterator[list[str]]:
        """Yield sets of files that mostly call each other. A large one is divided again."""
        communities = nx.community.louvain_communities(
            self._graph_of(files), resolution=_RESOLUTION, seed=_SEED
        )
        parts = [[files[number] for number in sorted(community)] for community in communities]
        for part in sorted(parts):
            if len(part) < len(files) and self.is_large(part):
                yield from self._communities(part)
            else:
                yield part

    def _graph_of(self, files: list[str]) -> "nx.Graph[int]":
        # The nodes are numbers, because the order of a set of strings differs from run to run.
        numbers = {path: number for number, path in enumerate(files)}
        weights: dict[tuple[int, int], float] = defaultdict(float)
        for (caller, callee), count in sorted(self._calls.items()):
            if caller in numbers and callee in numbers:
                low, high = sorted((numbers[caller], numbers[callee]))
                # A call of what everyone calls says little about where the caller belongs.
                weights[low, high] += count / math.sqrt(len(self._callers[callee]))
        graph: nx.Graph[int] = nx.Graph()
        graph.add_nodes_from(numbers.values())
        for (low, high), weight in sorted(weights.items()):
            graph.add_edge(low, high, weight=weight)
        return graph

    def _lead_file(self, files: list[str]) -> str:
        """Pick the longest file. One that calls or is called by the others counts for more."""
        ties = self._ties(files)
        return max(files, key=lambda path: self._sizes[path] * math.log(2 + ties[path]))
