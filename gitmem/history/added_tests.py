"""The tests that came with a change, and where they stand today."""

import re
from bisect import bisect
from collections.abc import Collection, Sequence
from typing import NamedTuple

from gitmem.git.commits import FileChange
from gitmem.git.snapshot import Snapshot
from gitmem.history.messages import topic_words
from gitmem.index.roles import is_test
from gitmem.index.sections import is_doc

# Read by pattern: parsing every old test file would cost more than the lineage does.
_TEST = re.compile(
    r"""^[ \t]*(?:
        (?:async\ )?def\ (test[_A-Z]\w*) | func\ ((?:Test|Fuzz)\w+) | (?<=\ )func\ (test\w+)
        | (?:public\ )?(?:function|void)\ (test\w+)
        | (?:it|test|specify)(?:\.only|\.each\(.*?\))?[(\ ]\s*
          (?:'([^'\n]+)'|"([^"\n]+)"|`([^`\n]+)`)
        | (?:\#\[(?:\w+::)?test\b|@(?:Parameterized)?Test\b|\[(?:Fact|Theory|Test|TestMethod)\b)
          (?s:.{0,300}?)\b(?:fn|fun|func|void|Task)\ (?:(\w+)|`([^`\n]+)`)
        | TEST(?:_[FP])?\(\w+,\ *(\w+) | \w*test!\(\s*(\w+) | @test\ "([^"\n]+)"
    )""",
    re.VERBOSE | re.MULTILINE,
)
_MAX_FILES = 6
# A change with more tests than this is about more than one symbol.
_FEW = 6
_BODY_START = 120
_FOCUSED_FILES = 2
_FEW_FILES = 6
# Naming the symbol counts as much as this many words shared with the commit message.
_USES_IT = 3


class AddedTest(NamedTuple):
    name: str
    path: str
    line: int


def _tests_in(text: str) -> dict[str, tuple[int, int]]:
    """Each test's name, with where its name stands and where the next test starts."""
    quotes = [found.start() for found in re.finditer('"""', text)]
    # Tests of a test tool hold sample tests in strings.
    matches = [found for found in _TEST.finditer(text) if bisect(quotes, found.start()) % 2 == 0]
    ends = [*(match.start() for match in matches[1:]), len(text)]
    return {
        match[match.lastindex or 0]: (match.start(match.lastindex or 0), end)
        for match, end in zip(matches, ends, strict=False)
    }


def _body(text: str, name: str, span: tuple[int, int]) -> str:
    """Enough of a test to know it again under another name."""
    return "".join(text[span[0] + len(name) : span[1]].split())[:_BODY_START]


class TestFinder:
    def __init__(self, snapshot: Snapshot, names: Collection[str], path: str) -> None:
        """`names` are all that the symbol at `path` has been called."""
        self._snapshot = snapshot
        self._path = path
        self._names = re.compile("|".join(rf"\b{re.escape(name)}\b" for name in names) or "$^")
        self._today: dict[str, dict[str, int]] = {}

    def added_by(
        self, files: Sequence[FileChange], own_path: str, message: str
    ) -> list[tuple[str, str]]:
        """(name, path) for each test that these changes added. `own_path` is the symbol's then."""
        stem = own_path.rpartition("/")[2].partition(".")[0].strip("_")
        holders = [
            change
            for change in files
            # Rust keeps tests beside the code.
            if is_test(change.path) or (change.path == own_path and own_path.endswith(".rs"))
        ]
        holders = sorted(holders, key=lambda change: stem not in change.path)[:_MAX_FILES]
        olds = [self._text(change.old_blob) for change in holders]
        before = {
            name: _body(old, name, span) for old in olds for name, span in _tests_in(old).items()
        }
        news = {change.path: self._text(change.new_blob) for change in holders}
        renamed = {
            body for name, body in before.items() if not any(name in new for new in news.values())
        }
        topic = topic_words(message)
        added = []
        for change in holders:
            text = news[change.path]
            for name, (start, end) in _tests_in(text).items():
                if name not in before and _body(text, name, (start, end)) not in renamed:
                    uses_it = self._names.search(text, start, end) is not None
                    added.append(
                        (_USES_IT * uses_it + len(topic & topic_words(name)), name, change.path)
                    )
        added.sort(key=lambda test: -test[0])
        # The more that else changed, the more a test must show that it is about this symbol.
        others = sum(not (is_test(change.path) or is_doc(change.path)) for change in files)
        needed = (others > _FOCUSED_FILES or len(added) > _FEW) + (_USES_IT - 1) * (
            others > _FEW_FILES
        )
        return [(name, path) for bearing, name, path in added if bearing >= needed][:_FEW]

    def locate(self, tests: Collection[tuple[str, str]]) -> dict[tuple[str, str], AddedTest]:
        """Where each stands now. One that was since deleted or renamed is left out."""
        found = {}
        by_name = {path.rpartition("/")[2]: path for path in self._snapshot.files if is_test(path)}
        for name, path in tests:
            for candidate in (path, by_name.get(path.rpartition("/")[2], self._path)):
                if line := self._lines_today(candidate).get(name):
                    found[name, path] = AddedTest(name, candidate, line)
                    break
        if lost := [test for test in tests if test not in found]:
            hits = self._snapshot.grep(
                {name for name, _ in lost}, [":(icase)*test*", ":(icase)*spec*"]
            )
            for name, path in lost:
                homes = [
                    home
                    for home, lines in hits.items()
                    if is_test(home)
                    and any(name in line for _, line in lines)
                    and name in self._lines_today(home)
                ]
                if len(homes) == 1:
                    found[name, path] = AddedTest(name, homes[0], self._lines_today(homes[0])[name])
        return found

    def _lines_today(self, path: str) -> dict[str, int]:
        if path not in self._today:
            text = self._snapshot.text(path)
            line, position, self._today[path] = 1, 0, {}
            for name, (start, _) in sorted(_tests_in(text).items(), key=lambda test: test[1]):
                line, position = line + text.count("\n", position, start), start
                self._today[path][name] = line
        return self._today[path]

    def _text(self, blob: str) -> str:
        return (self._snapshot.repository.objects.text(blob) or b"").decode()
