"""Choose what to ask about in a repository, by rules that never look at a time."""

import re
from collections import Counter
from typing import NamedTuple

from callgraph.languages import deep_language_of
from callgraph.parser import Parser
from callgraph.symbols import CALLABLE_KINDS
from gitmem.index.roles import is_secondary

WIDE_DIFF_FILES = 200
_RECENT_COMMITS = 1000
_LARGEST_FILES = 20
_DELETED_COMMITS_AGO = 200


class Subject(NamedTuple):
    # The source file that recent commits changed most often, and its functions.
    path: str
    functions: list[str]
    # Its longest function, and the assignment nearest to the middle of that.
    function: str
    first: int
    last: int
    line: int
    # The function's name, with two letters swapped.
    mistyped: str
    # The longest definition in the largest source files: a class, in a language that has them.
    huge_path: str
    huge: str
    huge_first: int
    huge_last: int
    # A function of a file that was deleted a while ago, whose name is now nowhere.
    deleted: str
    # The file's last commit, and its subject, which serves as a question.
    commit: str
    words: str
    # The latest number that a subject cites.
    number: str
    # The shortest range up to HEAD in which WIDE_DIFF_FILES files differ.
    wide_range: str

    @property
    def name(self):
        return self.function.rpartition(".")[2]


def choose_subject(scratch):
    sources = set(filter(_is_source, scratch.git("ls-files").splitlines()))
    changed = scratch.git("log", f"-{_RECENT_COMMITS}", "--format=", "--name-only").splitlines()
    path = Counter(filter(sources.__contains__, changed)).most_common(1)[0][0]
    by_size = sorted(sources, key=lambda each: (-(scratch.path / each).stat().st_size, each))
    with Parser() as parser:
        functions = _functions(parser, path, (scratch.path / path).read_text())
        definitions = [
            (each, symbol)
            for each in by_size[:_LARGEST_FILES]
            for symbol in _symbols(parser, each, (scratch.path / each).read_text())
            if symbol.kind != "module"
        ]
        deleted = next(_deleted_functions(scratch, parser))
    function = max(functions, key=_length)
    huge_path, huge = max(definitions, key=lambda pair: _length(pair[1]))
    lines = (scratch.path / path).read_text().splitlines()
    middle = (function.start_line + function.end_line) // 2
    assignments = [number for number, text in enumerate(lines, 1) if re.search(r" :?= ", text)]
    last_change = scratch.git("log", "-1", "--no-merges", "--format=%H %s", "--", path)
    commit, _, words = last_change.partition(" ")
    subjects = scratch.git("log", f"-{_RECENT_COMMITS}", "--format=%s")
    return Subject(
        path=path,
        functions=[each.qualified for each in functions],
        function=function.qualified,
        first=function.start_line,
        last=function.end_line,
        line=min(assignments, key=lambda number: abs(number - middle)),
        mistyped=_swap_middle_letters(function.name),
        huge_path=huge_path,
        huge=huge.qualified,
        huge_first=huge.start_line,
        huge_last=huge.end_line,
        deleted=deleted,
        commit=commit,
        words=" ".join(re.findall(r"[A-Za-z]+", words)),
        number=re.search(r"#\d+", subjects)[0],
        wide_range=_wide_range(scratch),
    )


def _is_source(path):
    return deep_language_of(path) and not is_secondary(path)


def _length(symbol):
    return symbol.end_line - symbol.start_line


def _symbols(parser, path, text):
    return parser.outline(deep_language_of(path), text.encode()).symbols


def _functions(parser, path, text):
    """List a file's functions, but for overloads, which a name alone cannot ask for."""
    symbols = _symbols(parser, path, text)
    counts = Counter(symbol.qualified for symbol in symbols)
    return [each for each in symbols if each.kind in CALLABLE_KINDS and counts[each.qualified] == 1]


def _swap_middle_letters(name):
    at = next(at for at in range(len(name) // 2, len(name)) if name[at - 1] != name[at])
    return name[: at - 1] + name[at] + name[at - 1] + name[at + 1 :]


def _deleted_functions(scratch, parser):
    start = scratch.git("rev-list", "-1", f"--skip={_DELETED_COMMITS_AGO}", "HEAD").strip()
    layout = ["--raw", "--no-abbrev", "--no-renames", "--format="]
    log = scratch.git("log", "-100", "--diff-filter=D", *layout, start)
    for blob, path in re.findall(r"(?m)^:\d+ \d+ (\w+) \w+ D\t(.*)", log):
        if _is_source(path):
            for symbol in _functions(parser, path, scratch.git("cat-file", "blob", blob)):
                if not scratch.run(["git", "grep", "-lFw", symbol.name], check=False).output:
                    yield symbol.name


def _wide_range(scratch):
    """In a repository with too few files, the range is all of its main line."""
    for base in scratch.git("rev-list", "--first-parent", "HEAD").split():
        changed = scratch.git("diff", "--name-only", "--no-renames", base, "HEAD")
        if len(changed.splitlines()) >= WIDE_DIFF_FILES:
            break
    return f"{base[:12]}..HEAD"
