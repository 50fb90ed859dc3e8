"""Start the server, and end it with its client."""

import gc
import os
import signal
from typing import NoReturn

from gitmem.workers.client import after_process_ends


def serve(directory: str | None) -> NoReturn:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    after_process_ends(os.getppid(), lambda: os._exit(0))
    # Loading the SDK makes many objects and no garbage, and a client waits for it.
    gc.disable()
    from gitmem.mcp.server import run

    gc.freeze()
    gc.enable()
    run(directory)
