"""One page of a long list."""

from collections.abc import Callable
from typing import NamedTuple


class Pager(NamedTuple):
    page: int
    # None where the list's length is not known.
    last: int | None
    previous: str | None
    next: str | None


def pager(page: int, size: int, total: int, url: Callable[[int], str]) -> Pager:
    last = max(-(-total // size), 1)
    before = url(min(page - 1, last)) if page > 1 else None
    return Pager(page, last, before, url(page + 1) if page < last else None)


def part(page: int, size: int) -> slice:
    return slice((page - 1) * size, page * size)
