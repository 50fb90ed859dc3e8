"""Find the file or symbol that a question names."""

import re
import shlex
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from operator import itemgetter

from callgraph.languages import LANGUAGES, language_of
from callgraph.languages.component import component_name
from callgraph.match import family
from callgraph.parser import ParserPool
from callgraph.symbols import Symbol
from callgraph.text import split_lines
from gitmem.errors import GitmemError, TargetError
from gitmem.git.grep import FileHits
from gitmem.git.snapshot import Snapshot
from gitmem.git.spelling import spellings, to_nfc
from gitmem.history.alignment import is_comment
from gitmem.history.line_ranges import LineRange, innermost_holder, members_within
from gitmem.history.target import (
    Place,
    Question,
    describe_candidates,
    describe_paths,
    distinct_places,
    is_named,
    leading_places,
    name_parts,
    symbols_at,
    target_of,
    trim_range,
)
from gitmem.index.outlines import Outlined, outline_files
from gitmem.index.roles import is_secondary
from gitmem.index.skips import CREDENTIAL, IGNORE_FILE, skipped_by_path, withheld_by_path
from gitmem.store.facts import Facts

_SUGGESTION_SECONDS = 2.0
_SUGGESTIONS = 5
# Out of 100.
_MIN_LIKENESS = 70


class Finder:
    """Looks names up with `git grep` and parses only the hits, so it needs no index."""

    def __init__(self, snapshot: Snapshot, facts: Facts, parsers: ParserPool) -> None:
        self.parsers = parsers
        self._snapshot = snapshot
        self._facts = facts

    def find(self, question: Question) -> Place | None:
        """Return the one symbol or file that is meant, or None if nothing has that name now.

        Raises `TargetError` if several things do, or if a range of lines spans several symbols.
        """
        place = self.locate(question)
        if place is None:
            return None
        places = symbols_at(place)
        if len(places) > 1:
            message = f"{place.file.path}:{place.lines} spans {len(places)} symbols; pick one"
            raise TargetError(message, describe_candidates(places))
        return places[0]

    def locate(self, question: Question) -> Place | None:
        """Do as `find` does, but take lines that run across symbols for a place too."""
        if question.path is None:
            if not question.name:
                return None
            name = question.name
            return choose_symbol(name, self._files_defining(name)) or self._component(name)
        if question.path not in self._snapshot.files:
            return None
        file = self.file(question.path)
        if question.name:
            return choose_symbol(question.name, [file], exact_wins=True)
        if question.lines:
            return _place_at_lines(file, question.lines)
        return Place(file)

    def _component(self, name: str) -> Place | None:
        """Find the component that a name stands for. It is a whole file, and no symbol."""
        if not name[:1].isupper():
            return None
        paths = [path for path in self._snapshot.files if component_name(path) == name]
        paths = [path for path in paths if not is_secondary(path)] or paths
        if len(paths) > 1:
            message = f"{len(paths)} components are named {name}; pick one"
            raise TargetError(message, describe_paths(paths))
        return Place(self.file(paths[0])) if paths else None

    def file(self, path: str) -> Outlined:
        """Outline a file that was asked for by name, even one that indexing would skip."""
        reason = withheld_by_path(self._snapshot, [path]).get(path)
        (file,) = outline_files(
            self._snapshot, self._facts, [path], parsers=self.parsers, lenient=True
        )
        if reason == IGNORE_FILE:
            return Outlined(path, skipped=f"{IGNORE_FILE} names it")
        if reason == CREDENTIAL or file.skipped in (CREDENTIAL, IGNORE_FILE):
            return Outlined(path, skipped="it may hold credentials")
        return file

    def outlines(self, paths: list[str]) -> Iterator[Outlined]:
        """Outline those of the files that indexing would read."""
        skipped = skipped_by_path(self._snapshot, paths)
        readable = [path for path in paths if path not in skipped]
        return outline_files(self._snapshot, self._facts, readable, parsers=self.parsers)

    def namesakes(self, names: Sequence[str]) -> dict[str, list[Place]]:
        """Map each name to all the symbols that it may mean, from one search of the files."""
        if not names:
            return {}
        words = {word for name in names for word in spellings(name_parts(name)[-1])}
        paths = []
        for path, hits in self._snapshot.grep(sorted(words)).items():
            language = language_of(path)
            if language and path in self._snapshot.files and may_define(language, words, hits):
                paths.append(path)
        files = list(self.outlines(paths))
        return {name: distinct_places(_symbols_named(name, files)) for name in names}

    def _files_defining(self, name: str) -> Iterator[Outlined]:
        """Outline the files with a line that looks like a definition of the name."""
        # A name with a space is a test's description, and its dots mean nothing.
        parts = [name] if " " in name else name_parts(name)
        own_name = parts[-1]
        paths = []
        for path, hits in self._snapshot.grep(spellings(own_name)).items():
            if path not in self._snapshot.files or not _file_may_define(path, own_name, hits):
                continue
            if len(parts) == 1 or self._file_has_scope(path, parts[-2], hits):
                paths.append(path)
        return self.outlines(paths)

    def _file_has_scope(self, path: str, scope: str, hits: FileHits) -> bool:
        """Tell whether the scope stands in the path or beside a hit, or is defined in the file."""
        scope = to_nfc(scope)
        if scope in to_nfc(path) or any(scope in to_nfc(line) for _, line in hits):
            return True
        return _file_may_define(path, scope, self._snapshot.grep_file(path, spellings(scope)) or [])

    def paths_defining(self, question: Question) -> set[str]:
        """Return the files with a line that looks like a definition of the name, in any scope."""
        own_name = name_parts(question.name or "")[-1]
        return {file.path for file in self._files_defining(own_name)}

    def unparsed_mentions(self, question: Question) -> list[dict[str, object]]:
        """List the lines that may define the name, where a syntax error could be hiding it."""
        word = to_nfc(name_parts(question.name or "")[-1])
        mentions: list[dict[str, object]] = []
        for file in self._files_defining(word):
            is_broken = file.facts.has_errors or file.facts.crashed
            if not is_broken or question.path not in (None, file.path):
                continue
            lines = split_lines(to_nfc(file.source.decode()))
            for number, text in enumerate(lines, 1):
                if word not in text or is_comment(text):
                    continue
                if line_may_define(file.language, word, text):
                    target = f"{file.path}:{number}"
                    mentions.append(
                        {"target": target, "path": file.path, "signature": text.strip()}
                    )
        return mentions

    def suggestions(self, question: Question) -> list[dict[str, object]]:
        """List the files or symbols that may have been meant, the likeliest first."""
        if question.name is None or (question.path and question.path not in self._snapshot.files):
            return describe_paths(self._similar_paths(question.path or ""))
        wanted = ".".join(name_parts(question.name)).lower()
        files: Iterable[Outlined]
        if question.path:
            files = [self.file(question.path)]
        else:
            files = self._likely_files(wanted)
        return describe_candidates(distinct_places(_similar_symbols(wanted, files))[:_SUGGESTIONS])

    def _similar_paths(self, path: str) -> list[str]:
        from rapidfuzz import fuzz, process

        matches = process.extract(
            path,
            list(self._snapshot.files),
            scorer=fuzz.ratio,
            limit=_SUGGESTIONS,
            score_cutoff=_MIN_LIKENESS,
        )
        return [similar for similar, _, _ in matches]

    def _likely_files(self, wanted: str) -> Iterator[Outlined]:
        """Yield the files that may have such a symbol: of those not indexed, as time allows."""
        stems = [word[:4] for word in re.findall(r"[a-z]{3,}", wanted)]
        likeness = _likeness_to(wanted)

        def order(path: str) -> tuple[bool, bool]:
            return is_secondary(path), not any(stem in path.lower() for stem in stems)

        def is_worth_reading(path: str) -> bool:
            language = language_of(path)
            if not language:
                return False
            stored = self._facts.blob(self._snapshot.files[path].blob, language)
            return stored is None or any(likeness(each) >= _MIN_LIKENESS for each in stored.symbols)

        paths = sorted(filter(is_worth_reading, self._snapshot.files), key=order)
        deadline = time.monotonic() + _SUGGESTION_SECONDS
        for file in self.outlines(paths):
            yield file
            if file.is_new and time.monotonic() > deadline:
                return


def line_may_define(language: str, word: str, line: str) -> bool:
    return _matches_definition(language, word, line[:500])


@lru_cache(maxsize=1 << 14)  # a server is asked about the same names again
def _matches_definition(language: str, word: str, line: str) -> bool:
    pattern = LANGUAGES[language].definition_line.replace("NAME", rf"{re.escape(word)}(?!\w)")
    return re.search(pattern, line) is not None


def may_define(language: str, words: Collection[str], hits: FileHits) -> bool:
    for _, line in hits:
        for word in words:
            if word in line and line_may_define(language, word, line):
                return True
    return False


def _file_may_define(path: str, word: str, hits: FileHits) -> bool:
    if language := language_of(path):
        return may_define(language, spellings(word), hits)
    return "." not in path.rpartition("/")[2]  # a script, perhaps


def _likeness_to(wanted: str) -> Callable[[Symbol], float]:
    """Make a function that scores a symbol's name against this one, which is in lower case."""
    from rapidfuzz import fuzz

    own_name = wanted.rpartition(".")[2]

    def likeness(symbol: Symbol) -> float:
        name = symbol.name.lower()
        by_own_name = fuzz.ratio(own_name, name)
        if "." in wanted:
            by_own_name -= 10
        best = max(by_own_name, fuzz.ratio(wanted, symbol.qualified.lower()))
        if len(wanted) > 3 and wanted in name:
            return max(best, _MIN_LIKENESS + 2)
        return best

    return likeness


def _similar_symbols(wanted: str, files: Iterable[Outlined]) -> list[Place]:
    """List the symbols with a name like this one, which is in lower case. The best come first."""
    likeness = _likeness_to(wanted)
    scored = []
    for file in files:
        for number, symbol in enumerate(file.facts.symbols):
            score = likeness(symbol)
            if score < _MIN_LIKENESS or symbol.kind == "impl":
                continue
            if is_secondary(file.path):
                score -= 5
            scored.append((score, Place(file, number)))
    scored.sort(key=itemgetter(0), reverse=True)
    return [place for _, place in scored]


def _place_at_lines(file: Outlined, asked: LineRange) -> Place:
    if file.skipped:
        raise GitmemError(f"gitmem does not read {file.path}: {file.skipped}")
    count = len(split_lines(file.source.decode()))
    if not 1 <= asked.first <= count:
        raise GitmemError(f"{file.path} has no line {asked.first}; it has {count} lines")
    # As in `git blame -L`, a range may run past the end.
    lines = LineRange(asked.first, min(asked.last, count))
    symbols = file.facts.symbols
    code = trim_range(file, lines, lambda text: not text)
    number = innermost_holder(symbols, code)
    is_class = number is not None and family(symbols[number]) != "callable"
    if is_class and lines.first < lines.last and members_within(symbols, number, code):
        number = None  # the range is about the members, and not the class
    return Place(file, number, lines)


def _symbols_named(name: str, files: Iterable[Outlined]) -> list[Place]:
    places = []
    for file in files:
        for number, symbol in enumerate(file.facts.symbols):
            if is_named(symbol, file.path, name):
                places.append(Place(file, number))
    return places


def choose_symbol(
    name: str, files: Iterable[Outlined], *, exact_wins: bool = False
) -> Place | None:
    """Choose the one symbol with this name. Those in tests and the like give way."""
    places = distinct_places(_symbols_named(name, files))
    if not places:
        return None
    best = leading_places(places)
    if exact_wins:  # or `path:save` could never be told from `path:Model.save`
        best = [place for place in best if place.symbol.qualified == name] or best

    def order(place: Place) -> tuple[bool, bool, str]:
        return place not in best, place.symbol.qualified != name, place.file.path

    if len(best) > 1:
        message = f"{len(places)} symbols are named {name}; pick one"
        raise TargetError(message, describe_candidates(sorted(places, key=order)))
    (chosen,) = best
    return chosen._replace(see_also=[target_of(place) for place in places if place is not chosen])


def refuse_other_repositories(snapshot: Snapshot, path: str) -> None:
    """Raise an error if the path lies in a submodule or a nested repository."""
    folder = path
    while folder := folder.rpartition("/")[0]:
        entry = snapshot.files.get(folder)
        if entry and entry.unreadable in ("submodule", "nested repository"):
            raise GitmemError(
                f"{path} lies in the {entry.unreadable} {folder}; "
                f"ask there, with -C {shlex.quote(folder)}"
            )


def refuse_skipped(snapshot: Snapshot, finder: Finder, question: Question) -> None:
    """Raise an error if gitmem does not read the file: "no such symbol" would be a guess."""
    path = question.path or ""
    if path in snapshot.files and (cause := finder.file(path).skipped):
        raise GitmemError(f"gitmem does not read {path}: {cause}")
