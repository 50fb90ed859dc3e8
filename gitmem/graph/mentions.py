"""Account for each line that holds a symbol's name, so that none is silently missing.

The call graph explains some of the lines that `git grep -w` finds. The rest are mentions: in a
template, a string, a config, generated code, or code whose meaning the graph did not work out.
The patterns here only decide which mentions are listed first. They never drop one.
"""

import enum
import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import cache, lru_cache
from typing import NamedTuple, Self

from callgraph import program as op
from callgraph.document import Version
from callgraph.languages import LANGUAGES, deep_language_of, family_of, language_of
from callgraph.languages.component import component_name
from callgraph.links import Links, Node
from callgraph.resolution import POSSIBLE
from callgraph.symbols import CALLABLE_KINDS
from gitmem.git.grep import Lines
from gitmem.git.snapshot import Snapshot
from gitmem.graph.report import NamedIn, Subject
from gitmem.history.alignment import is_comment
from gitmem.history.overlap import is_import
from gitmem.history.target import name_parts
from gitmem.index.roles import is_secondary, is_test
from gitmem.index.sections import is_doc

# A name of several words, or a private one, is seldom also that of something else.
DISTINCTIVE_NAME = re.compile(r"[a-z\d][A-Z]|[^\W_][_-][^\W_]|^_[^_]")
_PROSE = re.compile(r"`|:\w+:|\b[a-z]+ [a-z]+ [a-z]+ [a-z]+ [a-z]+\b")
_STRING = re.compile(r"""(?<!\\)"(?:[^"\\]|\\.)*"|(?<![&<\w\\])'(?:[^'\\]|\\.)*' """, re.VERBOSE)
_WORD = re.compile(r"\w+", re.ASCII)
_AFTER_RECEIVER = r"(?<=[.>:'\"])"
_AT_WORD_START = r"(?<![\w$])"
_UNQUOTED = r"(?<![\w$'\"])"
_CALL_BRACKET = r"\s*(?:!|<[^()]*>|::<.*>)?\("
_TEST_TITLE = re.compile(r"""\s*(?:describe|context|it|test)[ (]["'][^"']*["'][\s,()=>{do]*$""")
_DECORATOR_LINE = re.compile(r"\s*(?:@[\w.]+(?:\([^()]*\)?)?|#\[.*\])\s*")
_C_PROTOTYPE = re.compile(r"(?!return\b)\w[\w\s*]*[\s*]\w+\s*\(")
# Patterns are not tried on a longer line, which is data or minified code.
_MAX_LINE = 1000
_FEW_WORDS = 5

# A path and a line's number.
Position = tuple[str, int]


class Likelihood(enum.IntEnum):
    """How likely a line is to use the symbol that it names."""

    LIKELY = enum.auto()
    # An import, a comment, a doc, or what looks like a local variable or a library's method.
    UNLIKELY = enum.auto()
    # The graph knows that it defines or calls another symbol of this name.
    NAMESAKE = enum.auto()


class MentionLine(NamedTuple):
    path: str
    line: int
    text: str
    likelihood: Likelihood


class Sought(NamedTuple):
    """A symbol whose name is looked for."""

    qualified: str
    # What other code writes to use it.
    word: str
    path: str
    kind: str
    # The lines of the definition that gives it that word. Empty if it is gone.
    lines: range
    # None if the graph lacks it.
    node: Node | None = None

    @classmethod
    def of_node(cls, node: Node) -> Self:
        if node.kind == "file":
            return cls(node.path, _name_of_file(node.path), node.path, "file", range(0), node)
        word = node.name
        lines = range(node.start_line, node.end_line + 1)
        scope = node.qualified.removesuffix(word).rstrip(".").rpartition(".")[2]
        if node.flags & op.CONSTRUCTOR and scope not in ("", word):
            word, lines = scope, range(0)  # it is called by the name of its class
        return cls(node.qualified, word, node.path, node.kind, lines, node)

    @classmethod
    def of_subject(cls, subject: Subject) -> Self:
        lines = range(subject["start_line"], subject["end_line"] + 1)
        name = subject["name"]
        return cls(name, name_parts(name)[-1], subject["path"], subject["kind"], lines)

    @classmethod
    def of_removed(cls, path: str, version: Version) -> list[Self]:
        """Describe a symbol that is gone, and the members that went with it."""
        symbols = [version.symbol]
        if version.symbol.kind not in CALLABLE_KINDS:
            symbols += [each for each in version.document.symbols if each.parent == version.index]
        return [cls(each.qualified, each.name, path, each.kind, range(0)) for each in symbols]

    @classmethod
    def of_removed_file(cls, path: str, present: Snapshot) -> list[Self]:
        """Describe a file if it is gone, unless its name is a common word or another file's."""
        word = _name_of_file(path)
        if path in present.files or not (component_name(path) or DISTINCTIVE_NAME.search(word)):
            return []
        stem = posixpath.basename(path).partition(".")[0]
        if any(stem in other and _name_of_file(other) == word for other in present.files):
            return []
        return [cls(path, word, path, "file", range(0))]

    @property
    def is_gone(self) -> bool:
        return self.node is None and not self.lines

    @property
    def is_light(self) -> bool:
        family = self.node.family if self.node else family_of_path(self.path)
        return bool(family) and LANGUAGES[family].is_light

    def spans(self, path: str, line: int) -> bool:
        """Tell whether a line is part of the symbol itself, or of its doc."""
        node = self.node
        return node is not None and path == node.path and node.first_line <= line <= node.end_line

    @property
    def spellings(self) -> list[str]:
        """The words to look for. An operator has none, and nor has a test."""
        if self.kind == "test" or " " in self.word or not re.search(r"\w", self.word):
            return []
        if family_of_path(self.path) == "javascript" and re.search("[a-z][A-Z]", self.word):
            # A template writes `PriceTag` as `price-tag`, and `vFocus` as `v-focus`.
            is_for_markup = self.kind == "file" or re.match("v?[A-Z]", self.word)
            if is_for_markup:
                return [self.word, re.sub(r"(?<=[a-z\d])(?=[A-Z])", "-", self.word).lower()]
        return [self.word]


class _Context(NamedTuple):
    """All that the patterns need to know of a symbol, and of a file that names it."""

    word: str
    kind: str
    is_gone: bool
    is_light: bool
    # This file would write a receiver before it.
    is_member: bool
    # The file's family of languages.
    family: str
    # The graph would know of an ordinary call in this file.
    is_covered: bool
    # The file is code whose calls are followed, in a language that cannot call the symbol.
    is_foreign: bool

    @classmethod
    def of(cls, sought: Sought, path: str, links: Links | None) -> Self | None:
        """Returns None if no line of the file can be a use."""
        flags = sought.node.flags if sought.node else 0
        is_elsewhere = path != sought.path
        if is_doc(path) or (is_elsewhere and flags & (op.FILE_PRIVATE | op.LOCAL)):
            return None
        is_member = sought.kind == "method" or ("." in sought.qualified and is_elsewhere)
        return cls(
            word=sought.word,
            kind=sought.kind,
            is_gone=sought.is_gone,
            is_light=sought.is_light,
            is_member=is_member and not flags & op.LOCAL,
            family=family_of_path(path),
            is_covered=links is not None and _is_covered(links, sought, path),
            is_foreign=_is_foreign(sought, path),
        )


class Mentions:
    """Searches every file once for the names of some symbols, and tells what each line may be."""

    def __init__(self, snapshot: Snapshot, symbols: Iterable[Sought]) -> None:
        self._snapshot = snapshot
        self._lines_by_word = _search(
            snapshot, {word for each in symbols for word in each.spellings}
        )
        # A hundred methods called `Name` have the same namesakes.
        self._sure_uses = cache(_sure_uses)

    def lines_with(self, word: str) -> Lines:
        """Return the lines that hold a word. Only one that is no symbol's takes a new search."""
        if word not in self._lines_by_word:
            self._lines_by_word |= _search(self._snapshot, {word})
        return self._lines_by_word[word]

    def of(
        self, sought: Sought, links: Links | None, shown: Collection[Position] = ()
    ) -> list[MentionLine]:
        """List the lines that name a symbol, the likeliest first.

        Left out are its definition, and the lines that the answer has `shown` in another way.
        """
        hits = self._lines_holding(sought)
        definition = _first_hit(hits, sought.path, sought.lines)
        namesakes = self._namesake_lines(links, sought, hits) if links else Counter()
        is_light = sought.is_light

        def order(path: str) -> tuple[bool, bool, bool, str]:
            return is_doc(path), is_secondary(path), path != sought.path, path

        mentions = []
        for path in sorted(hits, key=order):
            if sought.kind == "file" and path == sought.path:
                continue
            context = _Context.of(sought, path, links)
            for line, text in hits[path]:
                if (path, line) in shown or (path, line) == definition:
                    continue
                explained = namesakes.get((path, line))
                if explained and len(_whole_word(sought.word).findall(text)) <= explained:
                    likelihood = Likelihood.NAMESAKE
                elif is_light and sought.kind != "file" and sought.spans(path, line):
                    likelihood = Likelihood.NAMESAKE  # a further clause, a signature or an example
                elif context and _looks_like_use(context, text):
                    likelihood = Likelihood.LIKELY
                else:
                    likelihood = Likelihood.UNLIKELY
                mentions.append(MentionLine(path, line, text, likelihood))
        return sorted(mentions, key=lambda mention: mention.likelihood)

    def _namesake_lines(self, links: Links, sought: Sought, hits: Lines) -> Counter[Position]:
        """Count, by line, the definitions and sure uses of other symbols of this name."""
        counts: Counter[Position] = Counter()
        for other in links.named(sought.word):
            if other == sought.node or other.kind in ("file", "test"):
                continue
            lines = range(other.start_line, other.end_line + 1)
            if definition := _first_hit(hits, other.path, lines):
                counts[definition] += 1
            if other.path == sought.path and sought.lines and sought.lines.start in lines:
                continue  # it may only wrap the symbol, as in `const f = memo(function f() {})`
            counts.update(self._sure_uses(links, other))
        return counts

    def _lines_holding(self, sought: Sought) -> Lines:
        """Find the lines that hold a symbol's name, and those of markup that hold its tag."""
        if not sought.spellings:
            return {}
        word, *tags = sought.spellings
        hits = dict(self._lines_by_word[word])
        for tag in tags:
            as_markup = re.compile(rf"(?:^|[<\s]){re.escape(tag)}(?![\w-])")
            for path, lines in self._lines_by_word[tag].items():
                tagged = {hit for hit in lines if as_markup.search(hit[1])}
                if tagged and (_is_markup(path) or not language_of(path)):
                    hits[path] = sorted(tagged.union(hits.get(path, ())))
        return hits


def counting_tests(mentions: Sequence[MentionLine]) -> list[MentionLine]:
    """Take each line of a test for a use, unless it is known to be a namesake's."""
    raised = []
    for mention in mentions:
        if mention.likelihood == Likelihood.UNLIKELY and is_test(mention.path):
            mention = mention._replace(likelihood=Likelihood.LIKELY)
        raised.append(mention)
    return sorted(raised, key=lambda mention: mention.likelihood)


def worth_listing(mentions: Sequence[MentionLine], *, has_callers: bool) -> list[MentionLine]:
    """Choose the mentions to list. The others are counted.

    If nothing else shows a symbol to be in use, any line may be the one that does.
    """
    likely = [mention for mention in mentions if mention.likelihood == Likelihood.LIKELY]
    if likely or has_callers:
        return likely
    return [mention for mention in mentions if mention.likelihood == Likelihood.UNLIKELY]


def describe_by_file(
    sought: Sought, mentions: Sequence[MentionLine], *, has_callers: bool
) -> list[NamedIn]:
    """Group a symbol's mentions by file, with those that are worth listing first."""
    listed = len(worth_listing(mentions, has_callers=has_callers))
    groups: dict[tuple[bool, str], list[int]] = {}
    for number, mention in enumerate(mentions):
        groups.setdefault((number < listed, mention.path), []).append(mention.line)
    return [
        NamedIn(symbol=sought.qualified, path=path, lines=sorted(lines), may_use=may_use)
        for (may_use, path), lines in groups.items()
    ]


@lru_cache(maxsize=1 << 15)
def family_of_path(path: str) -> str:
    return family_of(language_of(path) or "")


def _name_of_file(path: str) -> str:
    return component_name(path) or posixpath.basename(path).lstrip(".").partition(".")[0]


@lru_cache
def _whole_word(word: str) -> re.Pattern[str]:
    # The word comes first, since `re` skips quickly to the text that a pattern starts with.
    text = re.escape(word)
    return re.compile(rf"{text}(?<!\w{text})(?!\w)", re.ASCII)


def _search(snapshot: Snapshot, words: set[str]) -> dict[str, Lines]:
    """Find the lines that hold each word, in one pass over the files."""
    if not words:
        return {}
    found: dict[str, Lines] = {word: {} for word in words}
    plain = set()
    if len(words) > _FEW_WORDS:  # then splitting each line is quicker than a search for each word
        plain = {word for word in words if _WORD.fullmatch(word)}
    patterns = {word: _whole_word(word) for word in words - plain}
    for path, lines in snapshot.grep(sorted(words), every_file=True).items():
        for line, text in lines:
            held = [word for word, pattern in patterns.items() if pattern.search(text)]
            if plain:
                held += plain.intersection(_WORD.findall(text))
            for word in held:
                found[word].setdefault(path, []).append((line, text))
    return found


def _first_hit(hits: Lines, path: str, lines: range) -> Position | None:
    """Find the line of a definition that holds its name. Decorators may come before it."""
    inside = [(line, text) for line, text in hits.get(path, ()) if line in lines]
    for line, text in inside:
        if not _DECORATOR_LINE.fullmatch(text):
            return path, line
    return (path, inside[0][0]) if inside else None


def _sure_uses(links: Links, node: Node) -> list[Position]:
    callers = links.direct_callers(node)
    return [(link.caller.path, link.line) for link in callers if link.certainty != POSSIBLE]


def _is_covered(links: Links, sought: Sought, path: str) -> bool:
    """Tell whether the graph would know of an ordinary call of the symbol in this file."""
    own_family = sought.node.family if sought.node else family_of_path(sought.path)
    is_related = path == sought.path or family_of_path(path) in (own_family, "")
    return is_related and not _is_markup(path) and links.has_file(path)


def _is_markup(path: str) -> bool:
    language = language_of(path)
    return language is not None and LANGUAGES[language].calls == "component"


def _is_foreign(sought: Sought, path: str) -> bool:
    language = deep_language_of(path)  # Scala may call Java, and Objective-C may call C
    if not language or family_of(language) == family_of_path(sought.path):
        return False
    return bool(LANGUAGES[language].calls) and not _is_markup(path)


def _looks_like_use(context: _Context, text: str) -> bool:
    if len(text) > _MAX_LINE:
        return DISTINCTIVE_NAME.search(context.word) is not None
    return _matches_use(context, text)


@lru_cache(maxsize=1 << 15)  # a hundred methods called `Name` go through the same lines
def _matches_use(context: _Context, text: str) -> bool:
    is_distinctive = DISTINCTIVE_NAME.search(context.word) is not None
    if is_comment(text) or _TEST_TITLE.match(text):
        return False
    if _is_import(text):
        return context.is_gone and is_distinctive  # then it may be broken
    if context.is_covered and context.is_light:
        return True  # its query may have missed a call of any form
    if context.is_covered:
        return _looks_like_use_in_code(context, text, is_distinctive)
    if is_distinctive:
        return True
    # A common word must be written as code is: called, quoted, or after a receiver or a bracket.
    word = re.escape(context.word)
    if context.is_foreign:
        return re.search(rf"""["'`]{word}["'`]""", text) is not None
    in_template = rf"""(?:[.<'"`(|#@]|[{{=%]\s*){word}(?!\w)|(?<!\w){word}\("""
    in_config = rf":{word}(?!\w)|:\s+{word}\s*$"
    return re.search(f"{in_template}|{in_config}", text) is not None


def _looks_like_use_in_code(context: _Context, text: str, is_distinctive: bool) -> bool:
    """Judge a line of a file that the graph has read, and in which it found no such call."""
    family = context.family
    if _is_prose(text, family) or (family == "c" and _C_PROTOTYPE.match(text)):
        return False
    text = _without_sentences(text)
    word = re.escape(context.word)
    if is_distinctive and context.kind == "method":
        # With neither a receiver nor a bracket, it is a variable or a field.
        return (
            re.search(rf"{_AFTER_RECEIVER}{word}(?![\w$])|{word}{_CALL_BRACKET}", text) is not None
        )
    if is_distinctive:
        return re.search(rf"{_AT_WORD_START}{word}(?![\w$])", text) is not None
    if context.kind == "file":
        return False
    before = _AFTER_RECEIVER if context.is_member else _UNQUOTED
    return re.search(rf"{before}{word}(?![\w$]|{_CALL_BRACKET})", text) is not None


def _is_import(text: str) -> bool:
    """Tell an import. A name alone on its line may as well be an argument, so it is none."""
    return is_import(text) and len(text.split()) > 1


def _without_sentences(text: str) -> str:
    """Drop the strings that cannot name code: those with spaces, unless they are interpolated."""

    def keep_or_drop(string: re.Match[str]) -> str:
        if "{" in string[0] or " " not in string[0]:
            return string[0]
        return ""

    return _STRING.sub(keep_or_drop, text)


def _is_prose(text: str, family: str) -> bool:
    """Tell whether a line looks like part of a docstring."""
    if text.lstrip().startswith((">>> ", "... ")):
        return True
    return family == "python" and "=" not in text and _PROSE.search(text) is not None
