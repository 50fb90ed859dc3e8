"""What is embedded for a record, and how soon.

Embedding costs by the token, and code is mostly punctuation. A name, its comments and its distinct
words rank as well as the code itself, in a third of the time.
"""

import re

from gitmem.index.roles import is_secondary
from gitmem.store.records import MEMORY_KINDS, Record
from gitmem.store.terms import parts, words

# Raise this when `text_of` or `urgency` changes.
TEXT_VERSION = 2
_LENGTH = {"code": 180, "doc": 240, "commit": 160}
_MEMORY_LENGTH = 900
_READ = 2000
_COMMENT_SHARE = 0.7
_MIN_COMMIT_WORDS = 3
_COMMENT = r'(?s)"""(.*?)(?:"""|\Z)|/\*(.*?)(?:\*/|\Z)|(?:^|\s)(?://[/!]?|#+(?=\s))([^\n]*)'
_MARKUP = r"\b\w++://\S+|[^\w\s.,'-]+|[-_]{2,}"
_TRAILER = r"(?im)^(?:[\w-]+-(?:by|id)|cc): .*$|\(#\d+\)"
_KEYWORDS = frozenset(
    """async await class code const def else err export false final fn for from func function if
    impl import in int is let link mut new nil none null param private pub public return self static
    str string this true type use var void""".split()  # noqa: SIM905
)


def text_of(record: Record) -> str | None:
    """None for a record that is not worth a vector."""
    if record.kind in MEMORY_KINDS:
        has_title = " ".join(record.text[:_READ].split()).startswith(record.title.rstrip("…"))
        text = record.text if has_title else f"{record.title}. {record.text}"
        return " ".join(text[:_READ].split())[:_MEMORY_LENGTH]
    if record.kind == "commit":
        text = _plain(re.sub(_TRAILER, "", record.text[:_READ]))
        if record.title.startswith("Merge ") or len(words(text)) < _MIN_COMMIT_WORDS:
            return None
    elif record.kind == "doc":
        outer = record.title.rpartition(" > ")[0]  # its own heading opens its text
        text = _plain(f"{outer} {record.text[:_READ]}")
    else:
        text = _gist_of_code(record)
    return text[: _LENGTH[record.kind]].strip() or None


def _plain(text: str) -> str:
    return " ".join(re.sub(_MARKUP, " ", text).split())


def _spelled_out(text: str) -> list[str]:
    return [part for word in words(text) for part in parts(word) or [word]]


def _gist_of_code(record: Record) -> str:
    text = record.text[:_READ]
    comments = _plain(" ".join("".join(groups) for groups in re.findall(_COMMENT, text)))
    name = " ".join(_spelled_out(record.symbol or (record.path or "").rpartition("/")[2]))
    opening = f"{name}: {comments[: int(_COMMENT_SHARE * _LENGTH['code'])]}"
    said = _KEYWORDS.union(_spelled_out(opening))
    rest = dict.fromkeys(_spelled_out(" ".join(dict.fromkeys(words(re.sub(_COMMENT, " ", text))))))
    return " ".join([opening, *(w for w in rest if w not in said and w[1:] and not w.isdigit())])


def urgency(record: Record) -> int:
    """Lower comes first. Among equals, the newer does."""
    if record.kind in MEMORY_KINDS:
        return 0
    if record.kind == "commit":
        return 3
    return 4 if is_secondary(record.path or "") else 1 if record.kind == "code" else 2
