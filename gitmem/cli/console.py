"""Make a process fit for any path and text where the platform's defaults are not."""

import contextlib
import io
import os
import sys

_ESCAPE_SEQUENCES = 0x0004


def adapt() -> None:
    if sys.platform == "win32":
        _adapt_streams()
    elif "utf8" not in sys._xoptions:
        _restart_in_utf8_mode()


def _restart_in_utf8_mode() -> None:
    """Under an ASCII or legacy locale, Python could name few of the files that git lists."""

    def recoded(word: str) -> bytes:
        """Words are typed in the locale's encoding, but a path is the bytes that it is."""
        is_path = os.path.lexists(word.partition(":")[0])
        return os.fsencode(word) if is_path else word.encode(errors="surrogateescape")

    encoding = sys.getfilesystemencoding()
    printing = {} if encoding == "ascii" else {"PYTHONIOENCODING": encoding}
    python = map(os.fsencode, [sys.executable, "-P", "-X", "utf8", "-m", "gitmem"])
    command = [*python, *map(recoded, sys.argv[1:])]
    with contextlib.suppress(OSError):
        os.execve(sys.executable, command, {**printing, **os.environ, "PYTHONUTF8": "1"})


def _adapt_streams() -> None:
    """A pipe gets UTF-8, as it does from git, and an old console is told to heed colours."""
    if sys.platform == "win32":
        import ctypes
        import msvcrt

        for stream in (sys.stdout, sys.stderr):
            if not isinstance(stream, io.TextIOWrapper):
                continue
            if stream.isatty():
                handle = ctypes.c_void_p(msvcrt.get_osfhandle(stream.fileno()))
                kernel, mode = ctypes.windll.kernel32, ctypes.c_ulong()
                if kernel.GetConsoleMode(handle, ctypes.byref(mode)):
                    kernel.SetConsoleMode(handle, mode.value | _ESCAPE_SEQUENCES)
            elif "PYTHONIOENCODING" not in os.environ:
                stream.reconfigure(encoding="utf-8", errors="replace")
