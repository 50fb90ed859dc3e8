"""Give up on work that takes too long. An agent waits for its hooks."""

import contextlib
import signal
import sys
import time
from collections.abc import Iterator


class Overdue(BaseException):
    """The hook is out of time. It is no `Exception`, so that no handler of errors swallows it."""


@contextlib.contextmanager
def deadline(seconds: float) -> Iterator[None]:
    """Raise `Overdue` in the block after so many seconds, or when an outer block's time is up.

    It holds only in the main thread.
    """

    def give_up(*_: object) -> None:
        raise Overdue(f"it took over {seconds:g} seconds")

    with contextlib.ExitStack() as stack:
        with contextlib.suppress(ValueError):  # not the main thread
            number = signal.SIGTERM if sys.platform == "win32" else signal.SIGALRM
            earlier_handler = signal.signal(number, give_up)
            stack.callback(signal.signal, number, earlier_handler)
            stack.enter_context(_alarm(seconds, number))
        yield


@contextlib.contextmanager
def _alarm(seconds: float, number: signal.Signals) -> Iterator[None]:
    if sys.platform == "win32":  # it has no alarm
        import _thread
        import threading

        timer = threading.Timer(seconds, _thread.interrupt_main, [number])
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
    else:
        began = time.monotonic()
        outer, _ = signal.getitimer(signal.ITIMER_REAL)
        signal.setitimer(signal.ITIMER_REAL, min(seconds, outer or seconds))
        try:
            yield
        finally:
            # What has found out so much is given a moment to say it.
            left = max(outer - (time.monotonic() - began), 0.3)
            signal.setitimer(signal.ITIMER_REAL, left if outer else 0)
