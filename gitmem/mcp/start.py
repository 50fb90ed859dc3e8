"""Start the server as quickly as the SDK can be loaded, and end it with its client."""

import contextlib
import gc
import importlib.util
import os
import signal
import sys
import threading
import time
from typing import NoReturn

_PARENT_CHECK_SECONDS = 1


def serve(directory: str | None) -> NoReturn:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_end_with, args=[os.getppid()], daemon=True).start()
    gc.disable()
    _load_sdk()
    from gitmem.mcp.server import run

    gc.freeze()
    gc.enable()
    run(directory)


def _end_with(parent: int) -> None:
    """A dead client's end of the pipe can stay open, in a process that inherited it."""
    if sys.platform == "win32":  # where a process keeps its parent's number for good
        import _winapi

        with contextlib.suppress(OSError):
            handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, parent)
            _winapi.WaitForSingleObject(handle, _winapi.INFINITE)
            os._exit(0)
    while os.getppid() == parent:
        time.sleep(_PARENT_CHECK_SECONDS)
    os._exit(0)


def _load_sdk() -> None:
    """In half the time of `import mcp`: Codex goes on without a server that takes a second."""
    from pydantic import BaseModel

    # Of the protocol's several hundred models, only those in use get their validators built.
    BaseModel.model_config["defer_build"] = True
    try:
        # These two packages only gather names: the client's, and the high-level server's.
        for name in ("mcp", "mcp.server"):
            if spec := importlib.util.find_spec(name):
                sys.modules[name] = importlib.util.module_from_spec(spec)
        for name in ("mcp.server.lowlevel", "mcp.server.stdio"):
            importlib.import_module(name)
    except (ImportError, AttributeError):  # a release that needs them gets them, and is slower
        for name in [each for each in sys.modules if each.partition(".")[0] == "mcp"]:
            del sys.modules[name]
