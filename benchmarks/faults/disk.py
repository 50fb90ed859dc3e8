"""A disk that fills up part-way: a small tmpfs of the trial's own, or else a limit on file size."""

import os
import resource
from pathlib import Path

from benchmarks.faults import checks
from benchmarks.faults.processes import LIBC, Fork
from benchmarks.faults.project import run_commands

_NEW_USERS_AND_MOUNTS = 0x10000000 | 0x20000
_PAGE = 4096
# No command here needs more room than this many pages.
_MOST_PAGES = 200
_SIGNS = ("space", "full", "too large")


def mount_small_disk(folder):
    """Whether the system allows it. Only this process and its children see the mount."""
    user, group = os.getuid(), os.getgid()
    if LIBC.unshare(_NEW_USERS_AND_MOUNTS):
        return False
    maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
    try:
        for name, text in maps.items():
            Path("/proc/self", name).write_text(text)
    except OSError:
        return False
    return not LIBC.mount(b"none", bytes(folder), b"tmpfs", 0, b"size=8m")


def _run_limited(commands, size):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    run_commands(commands)


def fill(trial, work, can_mount):
    if can_mount and not mount_small_disk(trial.folder):
        raise OSError("the tmpfs cannot be mounted")
    trial.start_from(work.state)
    # Most writes are small, so little room is tried more often than much.
    pages = int(_MOST_PAGES ** trial.random.random()) - 1
    commands, ballast = work.commands_of(trial.world), trial.folder / "ballast"
    if can_mount:
        ballast.write_bytes(bytes((os.statvfs(trial.folder).f_bavail - pages) * _PAGE))
        ended = Fork(run_commands, commands).wait()
        ballast.unlink()
    else:
        ended = Fork(_run_limited, commands, (pages + 1) * _PAGE).wait()
    trial.landed, trial.note = ended.status != 0, f"{work.name}, {pages} pages free"
    trial.report(checks.ANSWER, checks.unclear(ended, *_SIGNS))
    work.check(trial, commands, ended)
