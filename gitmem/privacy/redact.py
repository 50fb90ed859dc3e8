"""Replace secrets by markers. `patterns` are the user's own regular expressions.

The cache holds redacted text, so raise `CACHE_VERSION` when the rules come to find more.
"""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any, TypeVar, cast

from gitmem.privacy.assignments import find_assigned
from gitmem.privacy.contexts import find_in_context
from gitmem.privacy.homes import relative_paths
from gitmem.privacy.patience import patience
from gitmem.privacy.private import strip_private
from gitmem.privacy.prose import find_in_prose
from gitmem.privacy.spans import Span, replace
from gitmem.privacy.tokens import find_tokens

_Value = TypeVar("_Value")
# A marker changes what stands beside its neighbours, which can bring another secret to light.
_MAX_PASSES = 8
_BETWEEN = "\n\0\n"


def redact(text: str, patterns: Sequence[str] = ()) -> str:
    """Idempotent, and every line keeps its number."""
    for _ in range(_MAX_PASSES):
        spans = list(find_secrets(text, patterns))
        if not spans or (redacted := replace(text, spans)) == text:
            break
        text = redacted
    return text


def redact_value(value: _Value, patterns: Sequence[str] = ()) -> _Value:
    """Redact each string in nested dicts, lists and tuples. The original is not changed."""
    strings: set[str] = set()
    _collect(value, strings)
    changed = redactions(list(strings), patterns)
    return cast(_Value, _replaced(value, changed)) if changed else value


def redactions(texts: Sequence[str], patterns: Sequence[str] = ()) -> dict[str, str]:
    """What each text that holds a secret becomes. One look at all costs far less than one each."""
    suspects: set[str] = set()
    for pattern in patterns:
        with patience(pattern, sum(map(len, texts))):
            suspects.update(filter(_compiled(pattern).search, texts))
    if spans := list(find_secrets(_BETWEEN.join(texts))):
        ends = list(accumulate(len(text) + len(_BETWEEN) for text in texts))
        for start, end, _ in spans:
            suspects.update(texts[bisect(ends, start) : bisect(ends, end) + 1])
    return {text: clean for text in suspects if (clean := redact(text, patterns)) != text}


def clean_for_storage(text: str, *, root: str, patterns: Sequence[str] = ()) -> str:
    """Also drop `<private>` spans, and make paths relative to `root` or to the home folder."""
    text = redact(strip_private(text), patterns)
    return relative_paths(replace(text, list(find_in_prose(text))), root)


def find_secrets(text: str, patterns: Sequence[str] = ()) -> Iterator[Span]:
    plain = text.encode("ascii", "replace")  # one byte a character, so positions carry over
    lowered = plain.lower()
    yield from find_tokens(text, plain)
    yield from find_in_context(text, lowered)
    yield from find_assigned(text, lowered)
    for pattern in patterns:
        yield from find_custom(text, pattern)


def find_custom(text: str, pattern: str) -> list[Span]:
    with patience(pattern, len(text)):
        return [Span(*it.span(), "custom") for it in _compiled(pattern).finditer(text) if it[0]]


def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.MULTILINE)


def _collect(value: object, strings: set[str]) -> None:
    if isinstance(value, str):
        strings.add(value)
    elif isinstance(value, (dict, list, tuple)):
        for item in value.values() if isinstance(value, dict) else value:
            _collect(item, strings)


def _replaced(value: Any, changed: dict[str, str]) -> Any:
    if isinstance(value, str):
        return changed.get(value, value)
    if isinstance(value, dict):
        return {key: _replaced(item, changed) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        rebuild = getattr(value, "_make", type(value))  # a named tuple stays one
        return rebuild(_replaced(item, changed) for item in value)
    return value
