"""Harm done on purpose. The check that it is meant for must report it, or proves nothing."""

import subprocess

from benchmarks.faults import checks
from benchmarks.faults.processes import Fork
from gitmem.store.keyword_writer import KeywordWriter
from tests.support import cache_of


def lose_a_memory(trial):
    min(trial.project.path.glob(".git/gitmem/private/notes/*.md")).unlink()
    trial.run_checks(lambda: [(checks.MEMORIES, checks.lost_memories(trial.acknowledged))])


def tear_a_settings_file(trial):
    path, whole = trial.project.path / ".mcp.json", checks.settings(trial.folder)
    path.write_bytes(path.read_bytes()[:10])
    trial.report(checks.SETTINGS, checks.torn_files(trial.folder, whole))


def hold_gits_lock(trial):
    (trial.project.path / ".git/index.lock").touch()
    trial.report(checks.GIT, checks.git_trouble(trial.project))


def make_git_wait(trial):
    with (trial.project.path / ".git/hooks/post-commit").open("a") as hook:
        hook.write("sleep 0.3\n")
    trial.report(checks.GIT, checks.git_trouble(trial.project, seconds=0.2))


def leave_a_process(trial):
    Fork(lambda: subprocess.Popen(["sleep", "30"], start_new_session=True).pid).wait()
    trial.check_processes(seconds=0.1)


def drop_a_files_records(trial):
    def drop():
        writer = KeywordWriter(cache_of(trial.project).keywords)
        writer.remove_file("shop/part7.py")
        writer.commit()

    Fork(drop).wait()
    trial.check_all()


def crash(trial):
    trial.run_checks(lambda: [1 / 0])


CONTROLS = {
    lose_a_memory: checks.MEMORIES,
    tear_a_settings_file: checks.SETTINGS,
    hold_gits_lock: checks.GIT,
    make_git_wait: checks.GIT,
    leave_a_process: checks.PROCESSES,
    drop_a_files_records: checks.INDEX,
    crash: checks.ANSWER,
}


def control(trial, harm):
    trial.start_from("warm")
    harm(trial)
    trial.landed, trial.note = True, harm.__name__
    found, trial.failures = trial.failures, {}
    if list(found) != [CONTROLS[harm]]:
        trial.report(CONTROLS[harm], f"it was to find just this harm, and found {found}")
