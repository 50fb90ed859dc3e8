"""Find what changelogs, decision records and docs say about a change or a symbol."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Literal, NamedTuple

from callgraph.languages import language_of
from callgraph.symbols import Symbol
from gitmem.forge.home import Forge
from gitmem.git.commits import FileChange
from gitmem.git.objects import MAX_FILE_BYTES
from gitmem.git.process import literal
from gitmem.git.remotes import repository_name
from gitmem.git.snapshot import Snapshot
from gitmem.history.entries import Entry, entry_at, is_text, prose_lines
from gitmem.history.finder import may_define
from gitmem.history.references import NUMBERED_PAGE, label_of_page
from gitmem.history.versions import version_numbers
from gitmem.index.roles import is_secondary, is_test, is_wiki_page
from gitmem.index.sections import is_doc
from gitmem.index.skips import skipped_by_path

_CHANGELOG = re.compile(
    r"(?:^|/)(?:change(?:s|logs?|set)|\.changeset|history|news(?:fragments)?|release[-_ ]?notes?|"
    r"releases?|what-?s-?new|upgrad(?:e|ing)|migrat(?:ion|ing))(?:[-_./]|$)",
    re.IGNORECASE,
)
_DECISION = re.compile(r"(?:^|/)(?:adrs?|decisions?|rfcs?|design|proposals?)(?:[-_./]|$)", re.I)
# Where towncrier, reno and changie keep one note a file, which need not be named like a doc.
_NOTE_FILE = re.compile(
    r"(?:^|/)(?:newsfragments|news|changes|changelog(?:\.d|s)?)/[\d+][\w-]*\.[a-z]{3,}(?:\.\d+)?$"
    r"|(?:^|/)(?:release-?notes/notes|\.changes|changelogs?/(?:fragments|unreleased))/.*\.ya?ml$",
    re.IGNORECASE,
)
_CODE_LINE = re.compile(r"\s++(?:>>> |\S[^=(]*+[=(].*[){:;,]$)")
# A changelog entry in a file of its own, named after its issue: `changes/123.bugfix.rst`.
_FRAGMENT = re.compile(r"(?:^|/)(\d+)\.[\w.-]+$")
_CITED_NUMBER = (
    r"(?i)(?:(?<![\w&])#|\bgh-|:(?:issue|pr|pull|gh|bug)\w*:`"
    r"|\b(?:issue|pr|bug) ?)(\d+)\b"
)
_VERSION_HEADING = re.compile(r"(?i)(?:[#=]+ *)?\[?(?:version |release |v)?(\d+(?:\.\d+)+)\b")
_HEX_WORD = r"(?<![\w#-])[0-9a-f]{7,40}(?![\w-])"
# Release tools write so many digits of a commit's id, or all of them.
SHORT_ID = 7
_PROSE_ENDINGS = ("md", "mdx", "down", "st", "txt", "doc", "xml")
# A change that adds more is importing or reformatting a changelog.
_MAX_ADDED_ENTRIES = 30
_SAME_ENTRY = 0.8
# A shorter line may stand in several entries.
_MIN_DISTINCT_LINE = 40
_MAX_PATHSPECS = 200
_MAX_LINK = 300

DocKind = Literal["decision", "changelog", "doc"]
_KIND_ORDER = ("decision", "changelog", "doc")


class Citation(NamedTuple):
    """An entry of a changelog, or a paragraph of a doc, as it stands today."""

    path: str
    line: int
    kind: DocKind
    paragraphs: tuple[str, ...]
    # What ties it to the change: numbers, the start of its id, "name", or "commit" if the change
    # itself wrote it.
    via: tuple[str, ...]
    # The commits that it names, by the start of their ids.
    commits: frozenset[str] = frozenset()

    @classmethod
    def of(cls, path: str, entry: Entry, via: tuple[str, ...]) -> "Citation":
        words = re.findall(_HEX_WORD, " ".join(entry.markup))
        # Digits alone may be a date, and letters alone a word.
        ids = [word for word in words if not (word.isdecimal() or word.isalpha())]
        commits = frozenset(oid[:SHORT_ID] for oid in ids)
        return cls(path, entry.line, kind_of(path) or "doc", tuple(entry.paragraphs), via, commits)

    @property
    def text(self) -> str:
        return " ".join(self.paragraphs)

    @property
    def numbers(self) -> set[str]:
        """The issues and pull requests that it cites, as labels."""
        return {f"#{number}" for number in re.findall(_CITED_NUMBER, self.text)}

    @property
    def place(self) -> tuple[str, int]:
        return self.path, self.line

    @property
    def names_symbol(self) -> bool:
        return "name" in self.via

    def nearness_to(self, path: str) -> int:
        """Measure the folder that its file shares with a path, as a package's changelog does."""
        return len(posixpath.commonpath([self.path, path]))


@lru_cache(maxsize=1 << 14)
def kind_of(path: str) -> DocKind | None:
    """Tell what kind of prose a file holds, or return None if it holds none."""
    if _NOTE_FILE.search(path):
        return "changelog"
    if not (is_doc(path) or path.endswith(("changes.xml", ".txt"))):
        return None
    if _CHANGELOG.search(path):
        return "changelog"
    if not is_doc(path):
        return None
    if _DECISION.search(path):
        return "decision"
    return "doc"


class CitationFinder:
    """Searches a snapshot's prose. It is today's, so it includes what was written afterwards."""

    def __init__(self, snapshot: Snapshot, forge: Forge) -> None:
        self._snapshot = snapshot
        self._forge = forge
        paths = [path for path in snapshot.files if _may_be_prose(path) and kind_of(path)]
        skipped = skipped_by_path(snapshot, paths)
        self._paths = {path for path in paths if path not in skipped}
        self._texts: dict[str, str] = {}
        self._lines: dict[str, list[str]] = {}
        # For each line of a file, the number of code fences above it.
        self._fences: dict[str, list[int]] = {}

    def search(
        self,
        labels: Collection[str],
        oids: Collection[str],
        symbol: Symbol | None,
        path: str,
        former_names: Collection[str],
    ) -> list[Citation]:
        """List the entries that cite these numbers or commits, or name the symbol at `path`."""
        short_ids = {oid[:SHORT_ID] for oid in oids}
        words = {label.lstrip("#!") for label in labels} | short_ids | set(oids)
        naming = None
        if symbol and (naming := _naming_pattern(symbol, path, former_names)):
            words.add(symbol.name)
        if not (words and self._paths):
            return []

        by_place: dict[tuple[str, int], Citation] = {}
        for citation in self._grep(words, {*labels, *short_ids}, naming):
            via = citation.via
            if earlier := by_place.get(citation.place):
                via = earlier.via + via
            by_place[citation.place] = citation._replace(via=tuple(dict.fromkeys(via)))
        for citation in self._fragments(labels):
            by_place[citation.place] = citation

        def order(citation: Citation) -> tuple[int, int, tuple[str, int]]:
            return _KIND_ORDER.index(citation.kind), citation.path.count("/"), citation.place

        citations = sorted(by_place.values(), key=order)
        if symbol:
            return self._without_namesakes(citations, symbol, path, former_names)
        return citations

    def _grep(
        self, words: set[str], labels: Collection[str], naming: re.Pattern[str] | None
    ) -> Iterator[Citation]:
        """Yield a citation for each matching line, so perhaps several for one entry."""
        for path, index in self._lines_with(words):
            line = self._lines_of(path)[index]
            cited = self._labels_in(line)
            cited += [word[:SHORT_ID] for word in re.findall(_HEX_WORD, line)]
            via = [label for label in cited if label in labels]
            if naming and naming.search(line):
                via.append("name")
            if via:
                yield self._cite(path, index, tuple(via))

    def _lines_with(self, words: Collection[str]) -> Iterator[tuple[str, int]]:
        """Yield the path and the index of each line of prose that has one of the words."""
        hits = self._snapshot.grep(sorted(words), self._pathspecs(), among=self._paths)
        for path in sorted(self._paths.intersection(hits)):
            for number, _ in hits[path]:
                if self._is_quotable(path, number - 1):
                    yield path, number - 1

    def _is_quotable(self, path: str, index: int) -> bool:
        # A generated page only repeats the history that it would be quoted for.
        if is_wiki_page(path, self._text_of(path)):
            return False
        lines = self._lines_of(path)
        return index < len(lines) and is_text(lines, index)

    def _cite(self, path: str, index: int, via: tuple[str, ...]) -> Citation:
        lines = self._lines_of(path)
        if via == ("name",) and self._is_code(path, index):
            # Code makes no sense run together with its neighbours.
            return Citation(path, index + 1, kind_of(path) or "doc", (lines[index].strip(),), via)
        return Citation.of(path, entry_at(lines, index), via)

    def _fragments(self, labels: Collection[str]) -> Iterator[Citation]:
        for path in self._paths:
            fragment = _FRAGMENT.search(path)
            if not (fragment and f"#{fragment[1]}" in labels and kind_of(path) == "changelog"):
                continue
            if entry := _whole_note(self._lines_of(path)):
                yield Citation.of(path, entry, (f"#{fragment[1]}",))

    def _without_namesakes(
        self, citations: list[Citation], symbol: Symbol, path: str, former_names: Collection[str]
    ) -> list[Citation]:
        """Where other classes have a method of this name, an entry must say which it means."""
        owners = _owners_pattern(symbol, former_names)
        if not (symbol.scope and any(citation.names_symbol for citation in citations)):
            return citations
        owner = symbol.qualified.split(".")[-2]
        definers = self._count_files_defining({symbol.name, owner})
        if definers[symbol.name] < 2:
            return citations
        qualifiers = [owners]
        if definers[owner] > 1:
            file_name = path.rpartition("/")[2].partition(".")[0]
            qualifiers.append(rf"(?i)\b{re.escape(file_name).replace('_', '_?')}\b")
        kept = []
        for citation in citations:
            via = citation.via
            if not all(re.search(qualifier, citation.text) for qualifier in qualifiers):
                via = tuple(tie for tie in via if tie != "name")
            if via:
                kept.append(citation._replace(via=via))
        return kept

    def _count_files_defining(self, names: Collection[str]) -> Counter[str]:
        counts: Counter[str] = Counter()
        for path, hits in self._snapshot.grep(names).items():
            language = language_of(path)
            if language and not is_secondary(path):
                counts.update(name for name in names if may_define(language, [name], hits))
        return counts

    def _pathspecs(self) -> list[str]:
        """Name the prose files to git: one by one, or if they are many, by their endings."""
        if len(self._paths) <= _MAX_PATHSPECS:
            return sorted(map(literal, self._paths))
        endings = set()
        for path in self._paths:
            _, dot, ending = path.rpartition("/")[2].rpartition(".")
            endings.add(dot + ending)
        return sorted(":(glob)**/*" + re.sub(r"[*?[\\]", r"\\\g<0>", ending) for ending in endings)

    def _labels_in(self, line: str) -> list[str]:
        """List the labels, such as #12, !3 and LANG-45, that a line of prose cites."""
        labels = [f"#{number}" for number in re.findall(_CITED_NUMBER, line)]
        labels += re.findall(r"!\d+\b", line)
        # A link names its project, and it may be another one.
        own_project = repository_name(self._forge.project)
        foreign = set()
        for link in re.finditer(NUMBERED_PAGE, line, re.IGNORECASE):
            labels.append(label_of_page(link))
            before = line[max(0, link.start() - _MAX_LINK) : link.start()]
            project = re.search(r"https?://\S+/([^/\s]+)$", before)
            if own_project and project and project[1].lower() != own_project:
                foreign.add(label_of_page(link))
        labels = [label for label in labels if label not in foreign]
        return labels + re.findall(r"\b[A-Z][A-Z0-9]+(?:-\d+)+\b", line)

    def version_above(self, citation: Citation) -> tuple[int, ...] | None:
        """Return the number of the release that a changelog entry is listed under."""
        if citation.kind != "changelog":
            return None
        lines = self._lines_of(citation.path)
        for index in range(citation.line - 2, -1, -1):
            if heading := _VERSION_HEADING.match(lines[index]):
                return version_numbers(heading[1])
        if named := re.search(r"\d+(?:\.\d+)+", citation.path):  # as in whatsnew-4.0.rst
            return version_numbers(named[0])
        return None

    def existed_at(self, commit: str, citation: Citation) -> bool:
        """Tell whether a changelog had this entry at a commit. Designs do come before the code."""
        first_line = self._lines_of(citation.path)[citation.line - 1].strip()
        if kind_of(citation.path) != "changelog" or len(first_line) < _MIN_DISTINCT_LINE:
            return False
        old_text = self._snapshot.repository.objects.text(f"{commit}:{citation.path}") or b""
        return first_line.encode() in old_text

    def written_by(self, files: Sequence[FileChange]) -> list[Citation]:
        """List the entries that these changes added to changelogs and decision records, as then."""
        citations = []
        for change in files:
            if kind_of(change.path) in ("changelog", "decision") and not is_test(change.path):
                entries = self._added_entries(change)
                citations += [Citation.of(change.path, entry, ("commit",)) for entry in entries]
        return citations

    def _added_entries(self, change: FileChange) -> list[Entry]:
        lines = self._blob_lines(change.path, change.new_blob)
        if is_wiki_page(change.path, "\n".join(lines)):
            return []
        old_lines = set(self._blob_lines(change.path, change.old_blob))
        entries: dict[int, Entry] = {}
        for index, line in enumerate(lines):
            if line in old_lines or not is_text(lines, index):
                continue
            entry = entry_at(lines, index)
            entries[entry.line] = entry
            if len(entries) > _MAX_ADDED_ENTRIES:
                break
        if len(entries) > _MAX_ADDED_ENTRIES and kind_of(change.path) == "changelog":
            return []
        return list(entries.values())

    def find_today(self, written: Citation, code_path: str) -> Citation | None:
        """Find an entry in its own file, or in the changelog that a release moved it to.

        It may have been reworded a little.
        """
        words = _words(written.paragraphs[0])
        if len(words) < 3:
            return None
        for places in self._possible_places(written.path, words):
            candidates = [
                Citation.of(path, entry_at(self._lines_of(path), index), written.via)
                for path, index in places
            ]
            candidates.sort(key=lambda today: -today.nearness_to(code_path))
            # A later fix of the same code is often worded much like it.
            best = max(candidates, key=lambda today: _likeness(written, today), default=None)
            if best and _likeness(written, best) >= _SAME_ENTRY:
                return best._replace(kind=written.kind)
        return None

    def _possible_places(self, old_path: str, words: list[str]) -> Iterator[list[tuple[str, int]]]:
        """Yield the lines of its own file that may be in an entry, and then those of the others."""
        rarest = sorted(set(words[:12]), key=lambda word: (-len(word), word))[:3]
        if old_path in self._paths:
            lines = self._lines_of(old_path)
            yield [(old_path, index) for index, line in enumerate(lines) if rarest[0] in line]
        kind = kind_of(old_path)
        yield [
            (path, index)
            for path in sorted(self._paths)
            if kind_of(path) == kind and all(word in self._text_of(path) for word in rarest)
            for index, line in enumerate(self._lines_of(path))
            if rarest[0] in line and self._is_quotable(path, index)
        ]

    def _text_of(self, path: str) -> str:
        if path not in self._texts:
            self._texts[path] = self._snapshot.text(path)
        return self._texts[path]

    def _lines_of(self, path: str) -> list[str]:
        if path not in self._lines:
            self._lines[path] = prose_lines(path, self._text_of(path))
        return self._lines[path]

    def _blob_lines(self, path: str, blob: str) -> list[str]:
        if not blob:
            return []
        objects = self._snapshot.repository.objects
        description = objects.describe(blob)
        if description is None or description.size > MAX_FILE_BYTES:
            return []
        return prose_lines(path, (objects.text(blob) or b"").decode())

    def _is_code(self, path: str, index: int) -> bool:
        lines = self._lines_of(path)
        if path not in self._fences:
            # Outside Markdown, a row of tildes underlines a heading.
            marks = ("```", "~~~") if path.endswith((".md", ".mdx")) else ("```",)
            is_fence = (line.lstrip().startswith(marks) for line in lines)
            self._fences[path] = list(accumulate(is_fence, initial=0))
        is_fenced = self._fences[path][index] % 2 == 1
        return is_fenced or _CODE_LINE.match(lines[index]) is not None


def _whole_note(lines: Sequence[str]) -> Entry | None:
    """Read a file that holds one note as one entry."""
    entries = {}
    for index in range(min(len(lines), _MAX_ADDED_ENTRIES)):
        if is_text(lines, index):
            entry = entry_at(lines, index)
            entries[entry.line] = entry.markup
    if not entries:
        return None
    return Entry(min(entries), [paragraph for markup in entries.values() for paragraph in markup])


def _words(text: str) -> list[str]:
    return re.findall(r"\b[^\W\d]{3,}\b", text)


def _likeness(old: Citation, today: Citation) -> float:
    """Return the share of words in common. Today's may have gained a few, such as thanks."""
    old_words = set(_words(old.paragraphs[0]))
    words = set(_words(today.paragraphs[0]))
    return len(old_words & words) / max(len(old_words), len(words) - 4)


def _may_be_prose(path: str) -> bool:
    """Sieve the files of a large repository quickly, before `kind_of` is asked."""
    name = path.rpartition("/")[2]
    if "." not in name or name.lower().endswith(_PROSE_ENDINGS):
        return True
    return name[0] in "+0123456789" or name.endswith((".yaml", ".yml"))


def _owners_pattern(symbol: Symbol, former_names: Collection[str]) -> str:
    """Make a pattern for the name of any class that the symbol has been in."""
    owners = set()
    for qualified in (symbol.qualified, *former_names):
        if scope := qualified.rpartition(".")[0]:
            owners.add(re.escape(scope.rpartition(".")[2]))
    return "|".join(sorted(owners))


def _naming_pattern(
    symbol: Symbol, path: str, former_names: Collection[str]
) -> re.Pattern[str] | None:
    """Make a pattern for prose that surely names the symbol. Very short names have none."""
    if not re.fullmatch(r"\w{3,}", symbol.name):
        return None
    name = re.escape(symbol.name)
    owner = _owners_pattern(symbol, former_names)

    has_several_words = re.search(r"[a-z\d][A-Z]|[^\W_]_[^\W_]", symbol.name)
    if has_several_words and not symbol.name.startswith("__"):
        # `Other.name` is another class's; `module.name` and `instance.name` may be ours.
        qualifier = rf"(?:\b(?:{owner or name}|[a-z_]\w*)|\W)(?:\.|::|#)"
        return re.compile(rf"(?:(?<![\w.#:])|{qualifier}){name}\b")
    # An ordinary word counts only where it is plainly this piece of code.
    if symbol.scope:
        return re.compile(rf"\b(?:{owner})(?:\.|::|#){name}\b")
    # `close()` and `agent.close()` need not be the `close` of util.js, but `util.close()` is.
    module = "|".join(map(re.escape, posixpath.splitext(path)[0].split("/")))
    return re.compile(rf"`~?(?:\w+\.)*(?:{module})\.{name}(?:\(\))?`")
