"""The command line: `gitmem`, which is also `git mem`.

Hooks and a bare `gitmem mcp` are started from here, before typer is imported. app.py lists all
other commands.
"""

import atexit
import contextlib
import gc
import os
import sys
from collections.abc import Sequence


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit code. Wrong usage raises `SystemExit(2)`.

    Without `arguments`, the command line is read and gitmem takes the process as its own.
    """
    owns_process = arguments is None
    if arguments is None:
        _prepare_process()
        arguments = sys.argv[1:]
    folder, words = _folder_and_words(arguments)
    if words[:2] == ["hook", "git"]:
        return _git_hook(folder)
    if words[:1] == ["hook"]:
        return _agent_hook(folder, words[1:], owns_process)
    exit_codes: list[int] = []
    if owns_process:
        atexit.register(_skip_teardown, exit_codes)  # the first to be registered runs last
    try:
        code = _run_command(list(arguments))
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader has all that it wants. Without this, Python complains as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    exit_codes.append(code)
    return code


def _prepare_process() -> None:
    if os.name == "nt" or sys.getfilesystemencoding() != "utf-8":
        from gitmem.cli.console import adapt_to_platform

        adapt_to_platform()
    if os.name != "nt" and os.geteuid() == 0:
        # Not through gitmem.api: an agent's hook must not wait for that to load.
        from gitmem.store.users.identity import claim_process

        claim_process()


def _run_command(arguments: list[str]) -> int:
    if arguments == ["mcp"]:  # its client is counting the milliseconds
        from gitmem.mcp.start import serve

        serve(None)
    # Nothing here makes cycles worth collecting, and the collector slows big tables by a third.
    gc.set_threshold(1_000_000, 50, 50)
    # The main thread trades many short messages; it must not queue for long behind another.
    sys.setswitchinterval(0.0002)
    from gitmem.cli.app import run

    return run(arguments)


def _skip_teardown(exit_codes: list[int]) -> None:
    """End the process at once. Freeing every module and table would keep the caller waiting."""
    with contextlib.suppress(OSError, ValueError, AttributeError):  # Python will report it
        sys.stdout.flush()
        sys.stderr.flush()
        if exit_codes:
            os._exit(exit_codes[0])


def _folder_and_words(arguments: Sequence[str]) -> tuple[str, list[str]]:
    """Return the folder that `-C` leads to, and the arguments that are not options."""
    folder = "."
    words = []
    rest = iter(arguments)
    for argument in rest:
        if argument.startswith("-C"):
            attached = argument.removeprefix("-C").removeprefix("=")
            folder = os.path.join(folder, attached or next(rest, ""))
        elif not argument.startswith("-"):
            words.append(argument)
    return folder, words


def _git_hook(folder: str) -> int:
    """Refresh the index after a git event. Returns 0 always: git must never fail by a hook."""
    try:
        from gitmem.api import Gitmem
        from gitmem.api.command_line import sync_after_git_event

        sync_after_git_event(Gitmem(folder))
    except Exception as error:
        _log_hook_failure(error)
    return 0


def _agent_hook(folder: str, arguments: Sequence[str], owns_process: bool) -> int:
    """Answer an agent's event. The agent is waiting, so no time goes on collecting garbage."""
    if owns_process:
        gc.disable()
    try:
        from gitmem.agents.hook import run
    except ImportError:  # half an install: the hook's command then tries PATH, or warns
        return 1
    try:
        run(arguments, folder)
    except (Exception, KeyboardInterrupt) as error:
        _log_hook_failure(error)
    if owns_process:
        os._exit(0)
    return 0


def _log_hook_failure(error: BaseException) -> None:
    from gitmem.log import log_failure

    log_failure("a hook failed", error)
