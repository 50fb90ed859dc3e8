"""Title each module by its subject, in the words that the project's own docs use.

`httpx/_urls.py` is "URLs", and `modules/caddyhttp/reverseproxy/` is "Reverse proxy (caddyhttp)".
"""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby

from gitmem.store.terms import parts
from gitmem.views.wiki.code import folder_of
from gitmem.views.wiki.layout import Module, short_folder

# A first folder that only holds others says nothing of where a module belongs.
_CONTAINER = re.compile(r"^(?:packages|crates|modules|pkg|libs|com|org)/")
_MANIFEST = re.compile(r"package\.json|Cargo\.toml|pyproject\.toml|composer\.json|.*\.gemspec")
# Such a file is named after its place in a folder, or after nothing.
_UNTELLING = re.compile(r"_*(?:init|index|mod|lib|utils?|helpers?|common|types|base|compat)_*")
# A second file shares the title if it has this much of the first one's size.
_SECOND_SHARE = 0.6
# In letters. A shorter part of a name that no doc has may be an abbreviation, as in `jv_dtoa`.
_SURELY_A_WORD = 5
_MAX_WORDS_IN_A_NAME = 3
_NEARLY_ALL = 0.9
_CODE_IN_PROSE = re.compile(r"`+[^`]*`+|\S*\w[./_]\w\S*")


class Vocabulary:
    """How a project writes its words: "JSON" in capitals, and "reverse proxy" as two."""

    def __init__(self, docs: Iterable[str], symbol_names: Iterable[str]) -> None:
        self._spellings: dict[str, Counter[str]] = defaultdict(Counter)
        # Words that follow each other, by how they look when run together.
        self._phrases: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
        for doc in docs:
            words = re.findall(r"[^\W_]+", _CODE_IN_PROSE.sub(" ", doc))
            for word in words:
                # A capital at its start may only be that of a sentence.
                self._spellings[word.lower()][word.lower() if word.istitle() else word] += 1
            self._add_phrases([word.lower() for word in words])
        for name in symbol_names:
            self._add_phrases(parts(name))

    def _add_phrases(self, words: list[str]) -> None:
        for length in range(2, _MAX_WORDS_IN_A_NAME + 1):
            for phrase in zip(*(words[start:] for start in range(length)), strict=False):
                if all(len(word) > 2 for word in phrase):
                    self._phrases["".join(phrase)][phrase] += 1

    def in_words(self, name: str) -> str:
        """Write a file's or a folder's name as prose, or leave it if it is not made of words."""
        name = name.strip("_") or name
        words = [word for part in parts(name) for word in self._split(part)]
        spellings = [self._spell(word) for word in words]
        if len(words) == 1 and words[0].isalpha():
            return spellings[0] or name
        if not words or not all(spellings) or len(words[-1]) == 1:
            return name
        return " ".join(spellings)

    def _split(self, word: str) -> Sequence[str]:
        """Split a word that is written apart more often than not, and more than once."""
        phrases = self._phrases.get(word, Counter())
        if phrases.total() <= max(self._spellings.get(word, Counter()).total(), 1):
            return [word]
        return max(sorted(phrases), key=phrases.__getitem__)

    def _spell(self, word: str) -> str:
        """Return a word as it is mostly written, or an empty string if it may be no word."""
        if spellings := self._spellings.get(word):
            usual = max(sorted(spellings, reverse=True), key=spellings.__getitem__)
            # Capitals that were seen once may only be emphasis.
            return usual if spellings[usual] > 1 else word
        if word.endswith("s") and word[:-1] in self._spellings:
            return f"{self._spell(word[:-1])}s"
        return word if len(word) >= _SURELY_A_WORD else ""


def choose_titles(
    modules: Sequence[Module],
    sizes: Mapping[str, int],
    vocabulary: Vocabulary,
    paths: Iterable[str],
    project: str,
) -> list[str]:
    """Title each module. `paths` are all the repository's files, and `project` may be empty."""
    packages = {folder_of(path) for path in paths if _MANIFEST.fullmatch(posixpath.basename(path))}
    places = [_telling_folders(module.folder) for module in modules]
    root = _common_root(places, [sum(sizes[path] for path in module.files) for module in modules])
    titles = []
    for module, folders in zip(modules, places, strict=True):
        is_root = folders == root
        if folders[: len(root)] == root:
            folders = folders[len(root) :]
        if module.lead:
            subject = _part_subject(module, sizes, vocabulary, whole=[project, *root, *folders][-1])
        elif not folders:
            subject = root[-1] if root and is_root else project or "Top level"
        else:
            *folders, name = folders
            is_package = re.sub(r"/(?:src|lib)$", "", module.folder) in packages
            subject = name
            if not (is_package or name == project or "-" in name):
                subject = _capitalised(vocabulary.in_words(name))
        titles.append(f"{subject} ({'/'.join(folders)})" if folders else subject)
    return _made_unique(titles, modules)


def _telling_folders(folder: str) -> list[str]:
    names = _CONTAINER.sub("", short_folder(folder)).split("/")
    return [name for name, _ in groupby(name for name in names if name not in ("", "lib"))]


def _common_root(places: list[list[str]], sizes: list[int]) -> list[str]:
    """Find the folders that hold nearly all the code. No title needs to repeat them."""
    inside: Counter[tuple[str, ...]] = Counter()
    for folders, size in zip(places, sizes, strict=True):
        for depth in range(len(folders) + 1):
            inside[tuple(folders[:depth])] += size
    least = _NEARLY_ALL * sum(sizes)
    roots = [root for root, size in inside.items() if size >= least]
    deepest = max(roots, key=len, default=())
    return list(deepest)


def _part_subject(
    module: Module, sizes: Mapping[str, int], vocabulary: Vocabulary, whole: str
) -> str:
    """Name a part after its first file, and after its second too if that is as weighty.

    `whole` is the name of the folder or the project that it is a part of.
    """

    def stem(path: str) -> str:
        return posixpath.splitext(posixpath.basename(path))[0]

    def in_words(path: str) -> str:
        return "core" if stem(path) == whole else vocabulary.in_words(stem(path))

    telling = [path for path in module.files if not _UNTELLING.fullmatch(stem(path))]
    first, *others = telling or module.files[:1]
    subject = in_words(first)
    if others and sizes[others[0]] >= _SECOND_SHARE * sizes[first]:
        second = in_words(others[0])
        if subject.lower() not in second.lower() and second.lower() not in subject.lower():
            subject += f" and {second}"
    return _capitalised(subject)


def _capitalised(subject: str) -> str:
    """Start with a capital, unless the first word is a name in the code, as `jv_aux` or `io` is."""
    if re.match(r"[a-z]{3,}(?: |$)", subject):
        return subject[0].upper() + subject[1:]
    return subject


def _made_unique(titles: list[str], modules: Sequence[Module]) -> list[str]:
    """Where two modules would have one title, each takes its path."""
    counts = Counter(title.lower() for title in titles)
    return [
        title if counts[title.lower()] == 1 else module.key.strip("/") or "Top level"
        for title, module in zip(titles, modules, strict=True)
    ]
