"""Ask ssh which host an alias in the user's `~/.ssh/config` stands for. It connects to nothing."""

import os
import re
import subprocess

from gitmem.log import log_failure

_SECONDS = 2
# ssh puts the name into the user's `Match exec` commands, so it must be no option and no shell.
_PLAIN_NAME = r"[a-z0-9][a-z0-9._-]*"


def _config_file() -> str:
    return os.path.join(os.path.expanduser("~"), ".ssh", "config")


def aliases_stamp() -> int:
    """Return a number that changes when the user edits the aliases. It is 0 if there are none."""
    try:
        return os.stat(_config_file()).st_mtime_ns
    except OSError:
        return 0


def real_host(alias: str) -> str:
    """Return the host that an alias stands for, or else the name itself."""
    if not (re.fullmatch(_PLAIN_NAME, alias) and aliases_stamp()):
        return alias
    # Making a name canonical would ask DNS.
    command = ["ssh", "-G", "-F", _config_file(), "-o", "CanonicalizeHostname=no", "--", alias]
    try:
        settings = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=os.path.dirname(_config_file()),
            timeout=_SECONDS,
            check=True,
            start_new_session=True,
        ).stdout
    except (OSError, subprocess.SubprocessError) as error:
        log_failure(f"asking ssh about {alias}", str(error))
        return alias
    host = re.search(r"(?m)^hostname (\S+)", settings.decode(errors="replace"))
    return host[1].lower() if host else alias
