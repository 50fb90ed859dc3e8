"""Redact a source file, and what its symbols quote from it."""

import hashlib
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from callgraph.symbols import Symbol
from gitmem.privacy.redact import find_secrets, redact, redact_value
from gitmem.privacy.spans import Span, replace

# Shorter pieces of a secret give little away, and would be found in other words.
_MIN_PIECE = 6
_MAX_SEARCHED = 20_000


class _SecretLine(NamedTuple):
    number: int
    text: str
    kind: str


# By a text's hash and the patterns. A file is asked about before it is parsed and after, and a
# server quotes the same files again and again.
_searched: dict[tuple[bytes, tuple[str, ...]], list[_SecretLine]] = {}


def holds_secrets(source: bytes, patterns: Sequence[str] = ()) -> bool:
    return bool(_secret_lines(source, tuple(patterns)))


def redact_source(source: bytes, patterns: Sequence[str] = ()) -> str:
    text = source.decode(errors="replace")
    return redact(text, patterns) if holds_secrets(source, patterns) else text


def redact_symbols(
    symbols: list[Symbol], source: bytes, patterns: Sequence[str] = ()
) -> list[Symbol]:
    """Offsets and lines still refer to `source`.

    A signature may be cut short and an overload has no spaces, so the rules alone could miss in
    them what they find in the file.
    """
    secrets = _secret_lines(source, tuple(patterns))
    if not secrets:
        return symbols
    cleaned = []
    for symbol in symbols:
        first = bisect_left(secrets, (symbol.first_line,))
        if inside := secrets[first : bisect_left(secrets, (symbol.end_line + 1,))]:
            symbol = symbol._replace(
                signature=_without(symbol.signature, inside),
                doc=_without(symbol.doc, inside),
                overload=_without(symbol.overload, inside),
            )
        cleaned.append(symbol)
    return redact_value(cleaned, patterns)


def _secret_lines(source: bytes, patterns: tuple[str, ...]) -> list[_SecretLine]:
    key = hashlib.sha256(source).digest(), patterns
    found = _searched.get(key)
    if found is None:
        if len(_searched) >= _MAX_SEARCHED:
            _searched.clear()
        found = _searched[key] = _find_secret_lines(source, patterns)
    return found


def _find_secret_lines(source: bytes, patterns: tuple[str, ...]) -> list[_SecretLine]:
    text = source.decode(errors="replace")
    found = []
    line, counted = 1, 0
    for start, end, kind in sorted(find_secrets(text, patterns)):
        line += text.count("\n", counted, start)
        counted = start
        pieces = enumerate(text[start:end].split("\n"), line)
        found += [_SecretLine(number, piece.strip(), kind) for number, piece in pieces]
    return sorted(found)


def _without(quoted: str, secrets: list[_SecretLine]) -> str:
    spans = [
        Span(start, end, kind)
        for _, secret, kind in (secrets if quoted else ())
        for spelling in {secret, "".join(secret.split()), "".join(secret.lower().split())}
        for start, end in _places(quoted, spelling)
    ]
    return replace(quoted, spans)


def _places(quoted: str, secret: str) -> Iterator[tuple[int, int]]:
    """Where the secret stands, whole or cut short by the end, and not as part of a longer name."""
    start = quoted.find(secret[:_MIN_PIECE]) if len(secret) >= _MIN_PIECE else -1
    while start >= 0:
        end = min(start + len(secret), len(quoted))
        in_name = secret.isalpha() and "_" in quoted[max(start - 1, 0) : end + 1]
        if secret.startswith(quoted[start:end]) and not in_name:
            yield start, end
        start = quoted.find(secret[:_MIN_PIECE], start + 1)
