"""How long work reports on itself."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import TypeVar

Item = TypeVar("Item")

WAITING = "waiting for another indexer"


class Progress:
    """Reports nothing. The command line passes a subclass that draws on the terminal."""

    def say(self, message: str) -> None:
        """Tell the user something, though the work goes on."""

    def track(self, label: str, items: Iterable[Item], total: int | None = None) -> Iterable[Item]:
        """Return the items, showing how far the caller has come with them."""
        return items

    def working(self) -> AbstractContextManager[None]:
        """Mark the span of one request, during which someone is waiting."""
        return nullcontext()

    def paused(self) -> AbstractContextManager[None]:
        """Mark a span in which something else may use the terminal, as git does for a password."""
        return nullcontext()
