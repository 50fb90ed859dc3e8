"""Decide what is embedded for a record, and how soon.

Embedding costs by the token, and numbers, punctuation and words such as "the" are tokens that say
little. So a record is embedded as a gist: its first few distinct words that say something. Keyword
search still sees all of it.
"""

import re
from collections.abc import Collection, Iterator

from gitmem.index.roles import is_secondary, is_test
from gitmem.memory.text.sentences import sentences
from gitmem.memory.text.words import STOP_WORDS
from gitmem.store.records import MEMORY_KINDS, Record
from gitmem.store.terms import is_cjk, parts, words

# Raise this when `text_of` or `urgency` changes.
TEXT_VERSION = 3
# The longest gist of each kind, in characters.
_CODE_LENGTH = 180
_TEST_LENGTH = 70
_DOC_LENGTH = 220
_COMMIT_LENGTH = 60
_MEMORY_LENGTH = 900
# Raise this when `sentences_of` changes.
SENTENCES_VERSION = 1
# A long answer has its point at its start or its end.
_SENTENCES_AT_EACH_END = 12
_SENTENCE_LENGTH = 300
_MIN_SENTENCE_WORDS = 4
_READ = 2000
_COMMENT_SHARE = 0.7
_MIN_COMMIT_WORDS = 3
_COMMENT = r'(?s)"""(.*?)(?:"""|\Z)|/\*(.*?)(?:\*/|\Z)|(?:^|\s)(?://[/!]?|#+(?=\s))([^\n]*)'
_MARKUP = r"\b\w++://\S+|[^\w\s.,'-]+|[-_]{2,}"
_URL_OR_HASH = r"\b\w++://\S+|\b[0-9a-f]{7,}\b"
_TRAILER = r"(?im)^(?:[\w-]+-(?:by|id)|cc): .*$"
_KEYWORDS = frozenset(
    """async await class code const def else err export false final fn for from func function if
    impl import in int is let link mut new nil none null param private pub public return self static
    str string this true type use var void""".split()  # noqa: SIM905
)
_SKIPPED_IN_TESTS = STOP_WORDS | {"test", "tests", "should"}
_SKIPPED_IN_COMMITS = STOP_WORDS.union(
    "chore close closes feat fix fixed fixes issue issues pr ref refs".split()  # noqa: SIM905
)


def text_of(record: Record) -> str | None:
    """Return the text to embed, or None for a record that is not worth a vector."""
    if record.kind in MEMORY_KINDS:
        return _gist_of_memory(record)
    if record.kind == "commit":
        text = _gist_of_commit(record)
    elif record.kind == "doc":
        text = _gist_of_doc(record)
    elif is_test(record.path or ""):
        text = _gist_of_test(record)
    else:
        text = _gist_of_code(record)
    return text or None


def sentences_of(memory: Record) -> list[str]:
    """Return the sentences of a memory that get a vector each, beside the one of its whole text.

    A turn is about several things, and a query about one of them is far from their mean.
    """
    telling = [
        sentence[:_SENTENCE_LENGTH]
        for sentence in dict.fromkeys(sentences(memory.text))
        if len(words(sentence)) >= _MIN_SENTENCE_WORDS
    ]
    del telling[_SENTENCES_AT_EACH_END:-_SENTENCES_AT_EACH_END]
    return telling


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _without_markup(text: str) -> str:
    return _one_line(re.sub(_MARKUP, " ", text))


def _split_identifiers(text: str) -> list[str]:
    """Return a text's words, with each identifier as its parts."""
    return [part for word in words(text) for part in parts(word) or [word]]


def _telling_words(text: str, skipped: Collection[str]) -> Iterator[str]:
    """Yield each word of a text once, in lower case, without numbers and single letters."""
    seen = set()
    for word in words(re.sub(_URL_OR_HASH, " ", text[:_READ])):
        for part in [word] if is_cjk(word) else parts(word):
            is_telling = (len(part) > 1 or is_cjk(part)) and not part.isdigit()
            if is_telling and part not in skipped and part not in seen:
                seen.add(part)
                yield part


def _gist(text: str, length: int, skipped: Collection[str]) -> str:
    """Join as many of a text's telling words as fit in `length` characters."""
    gist = ""
    for word in _telling_words(text, skipped):
        # In a script without spaces a "word" may be a whole sentence, so that one is cut instead.
        if gist and len(gist) + len(word) > length and word.isascii():
            break
        gist += f"{word} "
    return gist[:length].strip()


def _gist_of_memory(record: Record) -> str:
    text = _one_line(record.text[:_READ])
    if not text.startswith(record.title.rstrip("…")):
        text = _one_line(f"{record.title}. {record.text}"[:_READ])
    return text[:_MEMORY_LENGTH]


def _gist_of_commit(record: Record) -> str:
    """Return the gist of a commit's subject or, if that says too little, of its whole message."""
    message = re.sub(_TRAILER, "", record.text[:_READ])
    if record.title.startswith("Merge ") or len(words(message)) < _MIN_COMMIT_WORDS:
        return ""
    gist = _gist(record.title, _COMMIT_LENGTH, _SKIPPED_IN_COMMITS)
    if len(gist.split()) >= _MIN_COMMIT_WORDS:
        return gist
    return _gist(message, _COMMIT_LENGTH, _SKIPPED_IN_COMMITS)


def _gist_of_doc(record: Record) -> str:
    outer_headings = record.title.rpartition(" > ")[0]  # its own heading opens its text
    return _gist(f"{outer_headings} {record.text}", _DOC_LENGTH, STOP_WORDS)


def _gist_of_test(record: Record) -> str:
    """Return the words of a test's name. That says what it checks, and its body only how."""
    if record.symbol:
        return _gist(record.symbol, _TEST_LENGTH, _SKIPPED_IN_TESTS)
    return _gist(record.text, _TEST_LENGTH, _SKIPPED_IN_TESTS | _KEYWORDS)


def _gist_of_code(record: Record) -> str:
    """Join a symbol's name, its comments, and each other word of it that says something."""
    text = record.text[:_READ]
    file_name = (record.path or "").rpartition("/")[2]
    name = " ".join(_split_identifiers(record.symbol or file_name))
    comments = " ".join("".join(groups) for groups in re.findall(_COMMENT, text))
    room = int(_COMMENT_SHARE * _CODE_LENGTH)
    opening = f"{name}: {_without_markup(comments)[:room]}"

    code = re.sub(_COMMENT, " ", text)
    identifiers = " ".join(dict.fromkeys(words(code)))
    skipped = _KEYWORDS.union(_split_identifiers(opening))
    gist = [opening]
    for word in dict.fromkeys(_split_identifiers(identifiers)):
        if word not in skipped and len(word) > 1 and not word.isdigit():
            gist.append(word)
    return " ".join(gist)[:_CODE_LENGTH].strip()


def urgency(record: Record) -> int:
    """Return a record's place in the queue. Lower comes first; among equals, the newer does."""
    if record.kind in MEMORY_KINDS:
        return 0
    if record.kind == "commit":
        return 3
    if is_secondary(record.path or ""):
        return 4
    if record.kind == "code":
        return 1
    return 2
