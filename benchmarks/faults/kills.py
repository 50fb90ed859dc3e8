"""`kill -9` inside a command. Only the command is killed: its children must end by themselves.

Half the kills come by the clock, and so also land inside SQLite and tantivy. The others come
around a random change to a file, where the moments that matter are too short for a clock to hit.
"""

import os
import signal
import sys
import time

from benchmarks.faults import checks
from benchmarks.faults.processes import Fork
from benchmarks.faults.project import run_commands, take_for_large

_CHANGES = ("os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.chmod", "os.link")
# A kill may come this many calls and returns after the change.
_MAX_DELAY = 12
_LARGE_SHARE = 0.3


def _as_if(is_large, run, *arguments):
    if is_large:
        take_for_large()
    return run(*arguments)


def _run_watched(commands, fatal_change=None, delay=0):
    """Returns how many changes it made to files, if it lives."""
    changes = 0

    def count_down(*_):
        nonlocal delay
        if (delay := delay - 1) < 0:
            os.kill(os.getpid(), signal.SIGKILL)

    def watch(event, details):
        nonlocal changes
        is_write = event == "open" and isinstance(details[0], str | os.PathLike) and details[2] & 3
        if is_write or event in _CHANGES or event == "sqlite3.connect":
            changes += 1
            if changes == fatal_change:
                count_down()
                sys.setprofile(count_down)

    sys.addaudithook(watch)
    run_commands(commands)
    return changes


def rehearse(trial, work):
    """The seconds and the changes that the work takes when it is left alone."""
    trial.start_from(work.state)
    started = time.monotonic()
    ended = Fork(_run_watched, work.commands_of(trial.world)).wait()
    trial.report(checks.ANSWER, checks.unclear(ended))
    trial.note = time.monotonic() - started, ended.sent[-1]


def kill(trial, work, seconds, changes):
    trial.start_from(work.state)
    commands, chance = work.commands_of(trial.world), trial.random
    is_large = chance.random() < _LARGE_SHARE
    if chance.random() < 0.5:
        victim = Fork(_as_if, is_large, run_commands, commands)
        if not victim.ends_within(chance.uniform(0, seconds)):
            victim.kill()
    else:
        fatal = chance.randint(1, changes), chance.randint(0, _MAX_DELAY)
        victim = Fork(_as_if, is_large, _run_watched, commands, *fatal)
    ended = victim.wait()
    trial.landed = ended.status == -signal.SIGKILL and len(ended.sent) < len(commands)
    if trial.landed:
        work.check(trial, commands, ended)
    elif ended.status != -signal.SIGKILL:
        trial.report(checks.ANSWER, checks.unclear(ended))
