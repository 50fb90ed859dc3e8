"""Find the tests that came with a change, and where they stand today."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from gitmem.git.commits import Commit, FileChange
from gitmem.git.snapshot import Snapshot
from gitmem.history.alignment import has_tokens
from gitmem.history.lines.diff import LineDiff
from gitmem.history.messages import topic_words
from gitmem.history.topic import NAME_WORTH, Breadth, Topic, source_files
from gitmem.index.roles import is_test
from gitmem.store.terms import parts

# Read by pattern: parsing every old test file would cost more than the lineage does.
_TEST = re.compile(
    r"""^[ \t]*(?:
        (?:async\ )?def\ (test[_A-Z]\w*) | func\ ((?:Test|Fuzz)\w+) | (?<=\ )func\ (test\w+)
        | (?:public\ )?(?:function|void)\ (test\w+)
        | (?:it|test|specify)(?:\.only|\.each\(.*?\))?[(\ ]\s*
          (?:'((?:\\.|[^'\\\n])++)'|"((?:\\.|[^"\\\n])++)"|`([^`\n]+)`)
        | (?:\#\[(?:\w+::)?test\b|@(?:Parameterized)?Test\b|\[(?:Fact|Theory|Test|TestMethod)\b)
          (?s:.{0,300}?)\b(?:fn|fun|func|void|Task)\ (?:(\w+)|`([^`\n]+)`)
        | TEST(?:_[FP])?\(\w+,\ *(\w+) | \w*test!\(\s*(\w+) | @test\ "([^"\n]+)"
    )""",
    re.VERBOSE | re.MULTILINE,
)
_MAX_TEST_FILES = 6
_MAX_OLD_TEST_FILES = 30
_MAX_TESTS = 6
# A focused change with no more tests than this added them all for the same purpose.
_FEW_TESTS = 3
# A new test with this share of its words in one that is gone is that one, renamed or split.
_SAME_BODY = 0.6
_RELEVANCE_NEEDED = {Breadth.FOCUSED: 1.5, Breadth.BROAD: 2.0, Breadth.SWEEPING: NAME_WORTH}


class NewTest(NamedTuple):
    """A test as the commit that added it had it."""

    name: str
    path: str
    commit: str


class AddedTest(NamedTuple):
    """The same test as it stands today."""

    name: str
    path: str
    line: int
    commit: str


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


def _is_declared(name: str, text: str) -> bool:
    """Tell whether a text has a test of this name, even in a form that `_TEST` does not know."""
    declaration = rf"""(?:['"`]|\b(?:fn|def|func|void) ){re.escape(name)}['"`(]"""
    return name in text and re.search(declaration, text) is not None


class _Words(NamedTuple):
    """The words of a test's name, and of its body."""

    name: set[str]
    body: set[str]

    @classmethod
    def of(cls, text: str, name: str, span: _Span) -> "_Words":
        body = text[span.start + len(name) : span.end]
        return cls(topic_words(name), set(re.findall(r"\w+", body)))

    def is_made_from(self, old: "_Words") -> bool:
        if len(old.name) > 1 and old.name <= self.name:
            return True
        return len(self.body & old.body) >= _SAME_BODY * len(self.body)


def _is_mostly_new(diff: LineDiff, text: str, span: _Span) -> bool:
    """Tell whether the lines that follow a test's name were written along with it."""
    first = text.count("\n", 0, span.start) + 1
    last = first + text.count("\n", span.start, span.end) - 1
    lines = [line for line in range(first, last) if has_tokens(diff.new_lines[line])]
    return 2 * sum(diff.unchanged(line) is not None for line in lines) <= len(lines)


def _naming_worth(name: str, code: str) -> float:
    """Score a test's use of a symbol's name. An ordinary word, such as `run`, may be another's."""
    if not (name and re.search(rf"\b{re.escape(name)}\b", code)):
        return 0
    if len(parts(name)) > 1:
        return NAME_WORTH
    return NAME_WORTH / 2


def _file_name(path: str) -> str:
    return path.rpartition("/")[2]


class TestFinder:
    """Finds the tests of one symbol. `names` are all that the symbol at `path` has been called."""

    def __init__(self, snapshot: Snapshot, names: Collection[str], path: str) -> None:
        self._snapshot = snapshot
        self._path = path
        self._names = names
        self._tests_by_blob: dict[str, dict[str, _Span]] = {}
        self._lines_by_path: dict[str, dict[str, int]] = {}

    def added_by(
        self, commits: Sequence[Commit], files: Sequence[FileChange], own_path: str, topic: Topic
    ) -> list[NewTest]:
        """List the tests of this code that came with a commit, the most relevant first.

        `commits` are that commit and the others of its pull request, `files` is what they changed
        together, and `own_path` is where the symbol stood then.
        """
        breadth = Breadth.of(files)
        # Where no other code changed, what the subject says is about this code.
        is_alone = all(file.path == own_path for file in source_files(files))
        subject = commits[0].subject
        subject_words = set()
        if is_alone or (breadth == Breadth.FOCUSED and topic.score(subject) >= 1):
            subject_words = topic_words(subject)

        # Another commit that changed code brought tests for its own change.
        own, *others = commits
        commits = [own, *(other for other in others if not source_files(other.files))]
        relevance = {}
        for name, path, code in self._new_tests(_test_files(files, own_path)):
            author = self._commit_that_added(name, path, commits)
            if author is None:
                continue
            score = topic.score(name) + len(subject_words & topic_words(name))
            score += max((_naming_worth(symbol, code) for symbol in self._names), default=0)
            relevance[NewTest(name, path, author)] = score
        best = min(max(relevance.values(), default=0), 2 * NAME_WORTH)
        needed = max(_RELEVANCE_NEEDED[breadth], best / 2)
        tests = [test for test in relevance if relevance[test] >= needed]
        if not tests and is_alone and len(relevance) <= _FEW_TESTS:
            tests = list(relevance)
        tests.sort(key=lambda test: -relevance[test])
        return tests[:_MAX_TESTS]

    def _commit_that_added(self, name: str, path: str, commits: Sequence[Commit]) -> str | None:
        for commit in commits:
            for change in commit.files:
                if change.path != path or name in self._tests_of(change.old_blob):
                    continue
                if name in self._tests_of(change.new_blob):
                    return commit.oid
        return None

    def _tests_of(self, blob: str) -> dict[str, _Span]:
        if blob not in self._tests_by_blob:
            self._tests_by_blob[blob] = _tests_in(self._text(blob))
        return self._tests_by_blob[blob]

    def _new_tests(self, files: list[FileChange]) -> Iterator[tuple[str, str, str]]:
        """Yield the name, path and code of each test that is neither old nor an old one renamed."""
        names = {name for change in files for name in self._tests_of(change.new_blob)}
        old_texts = []
        gone = []
        for change in files:
            text = self._text(change.old_blob)
            old_texts.append(text)
            for name, span in self._tests_of(change.old_blob).items():
                if name not in names:
                    gone.append(_Words.of(text, name, span))
        old_names = {name for change in files for name in self._tests_of(change.old_blob)}
        old_text = "\n".join(old_texts)

        for change in files:
            text = self._text(change.new_blob)
            diff = LineDiff(text.encode(), self._text(change.old_blob).encode())
            for name, span in self._tests_of(change.new_blob).items():
                if name in old_names or _is_declared(name, old_text):
                    continue
                is_renamed = any(map(_Words.of(text, name, span).is_made_from, gone))
                if not is_renamed and _is_mostly_new(diff, text, span):
                    yield name, change.path, text[span.start : span.end]

    def locate(self, tests: Collection[NewTest]) -> dict[NewTest, AddedTest]:
        """Find where each stands now. One that was since deleted or renamed is left out."""
        names = {_file_name(test.path) for test in tests}
        namesakes = [path for path in self._snapshot.files if _file_name(path) in names]
        by_file_name = {_file_name(path): path for path in namesakes if is_test(path)}
        located = {}
        for test in tests:
            for path in (test.path, by_file_name.get(_file_name(test.path), self._path)):
                line = self._test_lines(path).get(test.name)
                if line and not self._had_namesake(test, path):
                    located[test] = AddedTest(test.name, path, line, test.commit)
                    break
        if moved := [test for test in tests if test not in located]:
            located.update(self._search_for(moved))
        return located

    def _had_namesake(self, test: NewTest, path: str) -> bool:
        """Tell whether another file had a test of this name already, so that it is not this one."""
        return path != test.path and test.name in self._text(f"{test.commit}:{path}")

    def _search_for(self, tests: list[NewTest]) -> dict[NewTest, AddedTest]:
        """Search all test files. A test counts only if exactly one of them has it."""
        names = {test.name for test in tests}
        hits = self._snapshot.grep(names, [":(icase)*test*", ":(icase)*spec*"])
        located = {}
        for test in tests:
            homes = []
            for path, lines in hits.items():
                is_mentioned = is_test(path) and any(test.name in text for _, text in lines)
                if (
                    is_mentioned
                    and test.name in self._test_lines(path)
                    and not self._had_namesake(test, path)
                ):
                    homes.append(path)
            if len(homes) == 1:
                path = homes[0]
                line = self._test_lines(path)[test.name]
                located[test] = AddedTest(test.name, path, line, test.commit)
        return located

    def _test_lines(self, path: str) -> dict[str, int]:
        """Map the tests in today's version of a file to their lines."""
        if path not in self._lines_by_path:
            text = self._snapshot.text(path)
            tests = _tests_in(text)
            lines = {}
            line = 1
            position = 0
            # Of two tests with one title, either may be the one that was added.
            titles = Counter(match[match.lastindex or 0] for match in _TEST.finditer(text))
            unique = [name for name in tests if titles[name] == 1]
            for name in sorted(unique, key=tests.__getitem__):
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
    # Of the others only the old text is read, since a test may have come from any of them.
    sources = [
        change._replace(new_blob="") for change in chosen[_MAX_TEST_FILES:] if change.old_blob
    ]
    return chosen[:_MAX_TEST_FILES] + sources[:_MAX_OLD_TEST_FILES]
