"""Find the tests that came with a change, and where they stand today."""

import re
from bisect import bisect
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from gitmem.git.commits import FileChange
from gitmem.git.snapshot import Snapshot
from gitmem.history.messages import topic_words
from gitmem.history.topic import NAME_WORTH, Breadth, Topic
from gitmem.index.roles import is_test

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
_MAX_TEST_FILES = 6
_MAX_TESTS = 6
# A focused change with no more tests than this added them all for the same purpose.
_FEW_TESTS = 3
# A new test that shares this much of its words with one that is gone is that one, renamed.
_SAME_BODY = 0.75
_RELEVANCE_NEEDED = {Breadth.FOCUSED: 1.5, Breadth.BROAD: 2.0, Breadth.SWEEPING: NAME_WORTH}


class NewTest(NamedTuple):
    """A test as the commit that added it had it."""

    name: str
    path: str


class AddedTest(NamedTuple):
    """The same test as it stands today."""

    name: str
    path: str
    line: int


class _Span(NamedTuple):
    """The offsets of a test's name, and of the next test."""

    start: int
    end: int


def _tests_in(text: str) -> dict[str, _Span]:
    # Tests of a test tool hold sample tests in strings.
    quotes = [quote.start() for quote in re.finditer('"""', text)]
    matches = [match for match in _TEST.finditer(text) if bisect(quotes, match.start()) % 2 == 0]
    ends = [match.start() for match in matches[1:]] + [len(text)]
    tests = {}
    for match, end in zip(matches, ends, strict=False):
        name_group = match.lastindex or 0
        tests[match[name_group]] = _Span(match.start(name_group), end)
    return tests


def _words_of_body(text: str, name: str, span: _Span) -> set[str]:
    return set(re.findall(r"\w+", text[span.start + len(name) : span.end]))


def _is_same_body(words: set[str], old_words: set[str]) -> bool:
    return len(words & old_words) >= _SAME_BODY * len(words | old_words)


def _file_name(path: str) -> str:
    return path.rpartition("/")[2]


class TestFinder:
    """Finds the tests of one symbol. `names` are all that the symbol at `path` has been called."""

    def __init__(self, snapshot: Snapshot, names: Collection[str], path: str) -> None:
        self._snapshot = snapshot
        self._path = path
        self._names = re.compile("|".join(rf"\b{re.escape(name)}\b" for name in names) or "$^")
        self._lines_by_path: dict[str, dict[str, int]] = {}

    def added_by(
        self, files: Sequence[FileChange], own_path: str, topic: Topic, subject: str
    ) -> list[NewTest]:
        """List the tests of this code that these changes added, the most relevant first.

        `own_path` is where the symbol stood then, and `subject` is the commit's.
        """
        breadth = Breadth.of(files)
        relevance = {}
        for test, code in self._new_tests(_test_files(files, own_path)):
            relevance[test] = topic.score(test.name)
            if self._names.search(code):
                relevance[test] += NAME_WORTH
            if breadth == Breadth.FOCUSED:
                relevance[test] += len(topic_words(subject) & topic_words(test.name))
        tests = [test for test in relevance if relevance[test] >= _RELEVANCE_NEEDED[breadth]]
        if not tests and breadth == Breadth.FOCUSED and len(relevance) <= _FEW_TESTS:
            tests = list(relevance)
        tests.sort(key=lambda test: -relevance[test])
        return tests[:_MAX_TESTS]

    def _new_tests(self, files: list[FileChange]) -> Iterator[tuple[NewTest, str]]:
        """Yield each test that is neither old nor an old one renamed, with its code."""
        old_texts = [self._text(change.old_blob) for change in files]
        new_texts = {change.path: self._text(change.new_blob) for change in files}
        # However a test was declared before, its name was a word or a string.
        old_names: set[str] = set()
        for text in old_texts:
            old_names.update(_tests_in(text), re.findall(r"\w+", text))
            old_names.update(match[2] for match in re.finditer(r"""(['"`])(.{1,200}?)\1""", text))
        new_names = {name for text in new_texts.values() for name in _tests_in(text)}
        gone_bodies = []
        for text in old_texts:
            for name, span in _tests_in(text).items():
                if name not in new_names:
                    gone_bodies.append(_words_of_body(text, name, span))

        for path, text in new_texts.items():
            for name, span in _tests_in(text).items():
                if name in old_names:
                    continue
                body = _words_of_body(text, name, span)
                if not any(_is_same_body(body, gone) for gone in gone_bodies):
                    yield NewTest(name, path), text[span.start : span.end]

    def locate(self, tests: Collection[NewTest]) -> dict[NewTest, AddedTest]:
        """Find where each stands now. One that was since deleted or renamed is left out."""
        by_file_name = {_file_name(path): path for path in self._snapshot.files if is_test(path)}
        located = {}
        for test in tests:
            for path in (test.path, by_file_name.get(_file_name(test.path), self._path)):
                if line := self._test_lines(path).get(test.name):
                    located[test] = AddedTest(test.name, path, line)
                    break
        if moved := [test for test in tests if test not in located]:
            located.update(self._search_for(moved))
        return located

    def _search_for(self, tests: list[NewTest]) -> dict[NewTest, AddedTest]:
        """Search all test files. A test counts only if exactly one of them has it."""
        names = {test.name for test in tests}
        hits = self._snapshot.grep(names, [":(icase)*test*", ":(icase)*spec*"])
        located = {}
        for test in tests:
            homes = []
            for path, lines in hits.items():
                is_mentioned = is_test(path) and any(test.name in text for _, text in lines)
                if is_mentioned and test.name in self._test_lines(path):
                    homes.append(path)
            if len(homes) == 1:
                path = homes[0]
                located[test] = AddedTest(test.name, path, self._test_lines(path)[test.name])
        return located

    def _test_lines(self, path: str) -> dict[str, int]:
        """Map the tests in today's version of a file to their lines."""
        if path not in self._lines_by_path:
            text = self._snapshot.text(path)
            tests = _tests_in(text)
            lines = {}
            line = 1
            position = 0
            for name in sorted(tests, key=tests.__getitem__):
                line += text.count("\n", position, tests[name].start)
                position = tests[name].start
                lines[name] = line
            self._lines_by_path[path] = lines
        return self._lines_by_path[path]

    def _text(self, blob: str) -> str:
        return (self._snapshot.repository.objects.text(blob) or b"").decode()


def _test_files(files: Sequence[FileChange], own_path: str) -> list[FileChange]:
    """Choose the changed files that may hold tests. Those named after the symbol's come first."""
    stem = _file_name(own_path).partition(".")[0].strip("_")
    chosen = []
    for change in files:
        # Rust keeps tests beside the code.
        if is_test(change.path) or (change.path == own_path and own_path.endswith(".rs")):
            chosen.append(change)
    chosen.sort(key=lambda change: stem not in change.path)
    # A test may have come from a file that is gone.
    deleted = [change for change in chosen[_MAX_TEST_FILES:] if not change.new_blob]
    return chosen[:_MAX_TEST_FILES] + deleted[:_MAX_TEST_FILES]
