"""Notice that a server's client has ended.

The end of its input does not always tell: a dead client's end of the pipe can stay open, in a
process that inherited it.
"""

import contextlib
import os
import sys
import threading
import time
from collections.abc import Callable

_CHECK_SECONDS = 1


def after_process_ends(pid: int, action: Callable[[], object]) -> None:
    """Run an action, in a thread, once a process has ended.

    One that cannot be seen now, as from inside a container, is not watched.
    """
    is_parent = pid == os.getppid()

    def watch() -> None:
        if _wait_for_end(pid, is_parent):
            action()

    threading.Thread(target=watch, daemon=True).start()


def _wait_for_end(pid: int, is_parent: bool) -> bool:
    """Wait until a process ends. Returns False at once if it cannot be watched."""
    if sys.platform == "win32":  # where a process keeps its parent's number for good
        import _winapi

        with contextlib.suppress(OSError):
            handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, pid)
            _winapi.WaitForSingleObject(handle, _winapi.INFINITE)
            return True
        return False
    if is_parent:  # its children are handed on even before it is reaped
        while os.getppid() == pid:
            time.sleep(_CHECK_SECONDS)
        return True
    if not _exists(pid):
        return False
    while _exists(pid):
        time.sleep(_CHECK_SECONDS)
    return True


def _exists(pid: int) -> bool:
    try:
        os.getpgid(pid)
    except (ProcessLookupError, OverflowError):
        return False
    except PermissionError:
        pass
    return True
