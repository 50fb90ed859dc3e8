"""The process that runs the grammars. It serves one parent and ends when its input closes.

A request is a marshalled tuple: the name of one of `_COMMANDS`, then its arguments.
"""

import faulthandler
import gc
import marshal
import os
import signal
import sys
from collections import deque
from collections.abc import Callable
from typing import Any

from callgraph.languages import LANGUAGES
from callgraph.pipes import receive, send
from callgraph.shape import shape_of
from callgraph.symbols import KnownSymbols, Symbol
from callgraph.syntax import Syntax

_DEADLINE_SECONDS = 30
_LIGHT_SECONDS = 5
_LIGHT_BYTES_A_SECOND = 20_000
_MIN_REUSE_BYTES = 3000
_MAX_RECURSION = 4000  # a chain of a thousand calls is a tree of that depth

# Shapes are asked for just after the symbols, for the versions on both sides of a change.
_recent: deque[Syntax] = deque(maxlen=4)


def _parse_and_keep(language: str, source: bytes, in_series: bool) -> Syntax:
    """Parse a file, reusing a recent tree of the same text or, `in_series`, of a similar one."""
    same_language = [syntax for syntax in _recent if syntax.language.name == language]
    for syntax in same_language:
        if syntax.source == source:
            return syntax
    similar = None
    if in_series and same_language and len(source) > _MIN_REUSE_BYTES:
        similar = min(same_language, key=lambda other: abs(len(other.source) - len(source)))
    syntax = Syntax(language, source, similar)
    _recent.appendleft(syntax)
    return syntax


def _outline(
    language: str, source: bytes, in_series: bool, with_program: bool, once: bool
) -> object:
    """Return the fields of an `Outline`."""
    if once:  # no shapes will be asked for
        syntax = Syntax(language, source, shaped=False)
    else:
        syntax = _parse_and_keep(language, source, in_series)
    program, failure = b"", ""
    if with_program and syntax.language.calls:
        program, failure = _extract(syntax)
    symbols = [tuple(symbol) for symbol in syntax.symbols]
    return symbols, syntax.has_errors, program, failure, syntax.name_starts


def _program(language: str, source: bytes, rows: list[Any], name_starts: list[int]) -> object:
    known = KnownSymbols(list(map(Symbol._make, rows)), name_starts)
    return _extract(Syntax(language, source, shaped=False, known=known))


def _extract(syntax: Syntax) -> tuple[bytes, str]:
    """Return a file's program, or else the traceback of its failure."""
    try:
        from callgraph.extract import extract

        return extract(syntax).to_bytes(), ""
    except Exception:  # the file keeps its symbols, and the parent hears of the rest
        return b"", _format_traceback()


def _shapes(language: str, source: bytes, indexes: list[int]) -> object:
    syntax = _parse_and_keep(language, source, in_series=False)
    return [tuple(shape_of(syntax, index)) for index in indexes]


_COMMANDS: dict[str, Callable[..., Any]] = {
    "outline": _outline,
    "program": _program,
    "shapes": _shapes,
}


def _format_traceback() -> str:
    import traceback

    return traceback.format_exc()


def _deadline(language: str, size: int) -> float:
    """Give a light language less time for a small file: its grammar is likelier to hang."""
    if language in LANGUAGES and LANGUAGES[language].is_light:
        return min(_LIGHT_SECONDS + size / _LIGHT_BYTES_A_SECOND, _DEADLINE_SECONDS)
    return _DEADLINE_SECONDS


def serve() -> None:
    """Answer requests from standard input until it closes."""
    gc.freeze()
    gc.set_threshold(300_000)
    sys.setrecursionlimit(_MAX_RECURSION)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    requests = sys.stdin.buffer
    replies = sys.stdout.buffer
    send(replies, b"")  # ready: a death from here on is the input's fault
    with open(os.devnull, "w") as nowhere:
        while (request := receive(requests)) is not None:
            command, *arguments = marshal.loads(request)
            seconds = _deadline(arguments[0], len(request))
            # This timer is a C thread, so it also ends a grammar that spins.
            faulthandler.dump_traceback_later(seconds, exit=True, file=nowhere)
            try:
                reply = _COMMANDS[command](*arguments)
            except Exception:
                reply = _format_traceback()  # the only reply that is text
            faulthandler.cancel_dump_traceback_later()
            send(replies, marshal.dumps(reply))


if __name__ == "__main__":
    serve()
    os._exit(0)  # freeing the trees one by one would only keep the parent waiting
