"""The kinds of work that a kill or a full disk interrupts, and the checks that follow each."""

from collections.abc import Callable
from typing import NamedTuple

from benchmarks.faults import checks
from benchmarks.faults.processes import Fork
from benchmarks.faults.project import (
    INIT,
    INIT_FOR_USER,
    UNINSTALL,
    UNINSTALL_FOR_USER,
    fill_graph,
    keep_background_work,
    run_commands,
    take_for_large,
    tell_hook,
    work_for_hooks,
)

_SETTING_UP, _TAKING_DOWN = [INIT, INIT_FOR_USER], [UNINSTALL, UNINSTALL_FOR_USER]
_NEW_MEMORY = "New: "


class Work(NamedTuple):
    name: str
    state: str
    commands_of: Callable

    def check(self, trial, commands, ended):
        done = [commands[number] for number in ended.sent if number is not None]
        trial.acknowledged += [w for c in done for w in c if str(w).startswith(_NEW_MEMORY)]
        trial.may_be_archived = [c[2] for c in commands if c[:2] == ["memory", "forget"]]
        if commands in (_SETTING_UP, _TAKING_DOWN):
            _check_setup(trial, commands)
        trial.check_all()


def _memory_writes(world):
    def known(*words):
        return next(key for key, text in world.memories.items() if all(w in text for w in words))

    return [
        ["remember", f"{_NEW_MEMORY}the carrier rounds weights up."],
        ["remember", f"{_NEW_MEMORY}the carrier is paid monthly.", "--private"],
        ["qa", "add", "--question", "Who?", "--answer", f"{_NEW_MEMORY}one carrier.", "--captured"],
        ["remember", f"{_NEW_MEMORY}name the carrier in full.", "--user"],
        ["share", "--yes", known("customs", "private")],
        ["memory", "pin", known("customs", "user")],
        ["memory", "forget", known("customs", "shared")],
        ["memory", "restore", known("customs", "shared")],
    ]


def _captured_turns(_):
    turns = {
        "Why does price1 round each order's weight?": "price1 follows what the carrier charges.",
        "Why is zone2 dearer in shop/part2.py?": "the carrier flies there, so price2 doubles it.",
    }
    commands = [[keep_background_work]]
    for prompt, answer in turns.items():
        commands.append([tell_hook, "UserPromptSubmit", prompt])
        commands.append([tell_hook, "Stop", _NEW_MEMORY + answer])
    return [*commands, [work_for_hooks]]


def _check_setup(trial, commands):
    """Every file is old or new, and the same command finishes the job or uninstall undoes it."""
    plain, installed = (checks.settings(trial.world.folder / n) for n in ("warm", "installed"))
    trial.report(checks.SETTINGS, checks.torn_files(trial.folder, plain, installed))
    trial.report(checks.SETTINGS, checks.strays(trial.project))
    head, source = trial.project.head(), trial.project.path / "shop/part3.py"
    text = source.read_text()
    trial.report(checks.GIT, checks.git_trouble(trial.project))
    trial.check_processes()
    trial.project.git("reset", "--quiet", head)
    source.write_text(text)
    steps = [(_TAKING_DOWN, plain)]
    if commands == _SETTING_UP and trial.random.random() < 0.5:
        steps.insert(0, (_SETTING_UP, installed))
    for again, expected in steps:
        trial.report(checks.ANSWER, checks.unclear(Fork(run_commands, again).wait()))
        if left := checks.differences(checks.settings(trial.folder), expected):
            trial.report(checks.SETTINGS, f"after another {again[0][0]}: {left}")


SYNCS = [
    Work("first sync", "cold", lambda _: [["index"]]),
    Work("incremental sync", "behind", lambda _: [["index"]]),
    Work("`index --full`", "warm", lambda _: [["index", "--full"]]),
]
MEMORY_WRITES = Work("memory writes", "warm", _memory_writes)
PACK_LOAD = Work(
    "`pack load`", "cold", lambda world: [["pack", "load", world.folder / "shop.pack", "--index"]]
)
SETUPS = [
    Work("`init` with agents", "warm", lambda _: _SETTING_UP),
    Work("`uninstall`", "installed", lambda _: _TAKING_DOWN),
]
QUERIES = Work(
    "queries", "behind", lambda _: [["why", "price4"], ["search", "carrier"], ["callers", "price2"]]
)
_LAZILY = [[take_for_large], [keep_background_work]]
_LAZY_QUESTIONS = [["callers", "price2"], ["why", "Base3.check"], ["callees", "Rate4"]]
LAZY_GRAPH = [
    Work("lazy questions", "cold", lambda _: [*_LAZILY, *_LAZY_QUESTIONS, ["graph", "hubs"]]),
    Work("the graph's filler", "cold", lambda _: [*_LAZILY, ["index"], [fill_graph]]),
    Work("the graph's refilling", "behind", lambda _: [*_LAZILY, ["index"], [fill_graph]]),
]
CAPTURE = Work("agent capture", "warm", _captured_turns)
WRITING = [*SYNCS, MEMORY_WRITES, PACK_LOAD, *SETUPS, *LAZY_GRAPH, CAPTURE]
