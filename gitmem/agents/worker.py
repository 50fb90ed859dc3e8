"""Do the slow work that hooks leave behind. It serves the agents' lane in `jobs`."""

import contextlib
import os
from functools import partial

from gitmem import jobs
from gitmem.agents import reverts
from gitmem.agents.context import ANCHOR, CATCH_UP, DROP, JUDGE, NEXT, TIDY, TRACE
from gitmem.agents.journal import Journal
from gitmem.agents.states import JUDGEMENT, Judgement, States
from gitmem.api.memory import with_store
from gitmem.clone_log import log_to
from gitmem.git.repository import Repository
from gitmem.jobs import Job
from gitmem.log import tolerate
from gitmem.memory.capture import Work
from gitmem.memory.describing import Describer
from gitmem.memory.files import markdown, scopes
from gitmem.memory.indexing import index_memories
from gitmem.memory.lifecycle.unshared import leave_reminders
from gitmem.memory.model import PRIVATE, StoredMemory
from gitmem.memory.store import MemoryStore
from gitmem.progress import Progress
from gitmem.runner import Runner
from gitmem.store.cache import Cache
from gitmem.store.repositories import enlist
from gitmem.vectors.models.prepared import ready_local_embedder
from gitmem.workspace import Workspace

_BUSY_SECONDS = 30


def work(repository: Repository) -> None:
    log_to(repository)
    cache = Cache(repository)
    with (
        tolerate("using the hooks' journal", OSError),
        contextlib.closing(Journal(cache, _BUSY_SECONDS)) as journal,
    ):
        jobs.serve(cache, jobs.AGENTS, partial(_run_job, cache, journal))
        journal.drop_old()


def _run_job(cache: Cache, journal: Journal, job: Job) -> None:
    runner = Runner(Repository(job.root), Progress())
    if job.kind != NEXT:
        runner.run(lambda workspace: index_memories(workspace, runner.progress, full=False))
    if job.kind == TIDY:
        runner.run(reverts.survey)
        runner.run(leave_reminders)  # with no git hooks, nothing else sees a commit
    elif job.kind == JUDGE and runner.repository.find_commit("HEAD"):
        with_store(runner, partial(_judge, journal, job.key))
    elif job.kind == ANCHOR:
        with_store(runner, partial(_anchor, journal, job))
        runner.run(leave_reminders)  # the turn may have ended with a commit
        # Any turn may be the last before the next conversation starts.
        jobs.Queue(cache, jobs.AGENTS).add(NEXT, job.root)
    elif job.kind == DROP:
        with_store(runner, partial(_drop, job.key))
    elif job.kind == TRACE:
        from gitmem.agents.edits import read_history

        read_history(runner.repository, job.details, job.key)
    elif job.kind == NEXT:
        runner.run(_suggest)
    if job.kind in (ANCHOR, CATCH_UP, TIDY):
        runner.run(_ask_for_vectors)


def _ask_for_vectors(workspace: Workspace) -> None:
    """Have new memories embedded, so that the next prompt finds them by meaning."""
    if ready_local_embedder(workspace.settings):
        from gitmem.vectors.filling import after_index

        after_index(workspace, Progress(), wait=False, agreed=False)


def _suggest(workspace: Workspace) -> None:
    from gitmem.views.next.prepared import prepare

    if workspace.settings.next_at_session_start:
        prepare(workspace)


def _judge(journal: Journal, memory_id: str, store: MemoryStore) -> None:
    """Find out a memory's state with git and the parser, and leave it for the hooks."""
    from gitmem.memory.anchors.states import deciding_verdicts, overall_state

    states = States(store.workspace.repository.root, journal)
    with Describer(store) as describer:
        for stored in store.with_id(memory_id)[:1]:
            states.key(stored, [])  # read before they are judged, so a later edit spoils the key
            verdicts = describer.verdicts(stored)
            report = describer.report(stored, deciding_verdicts(verdicts))
            paths = [verdict.place.file.path for verdict in verdicts if verdict.place]
            targets = [anchor["now"] or anchor["target"] for anchor in report["anchors"]]
            state, _ = overall_state(verdicts, ())
            judged = Judgement(states.key(stored, paths), state, targets, paths)
            JUDGEMENT.put(journal, memory_id, value=judged)


def _drop(memory_id: str, store: MemoryStore) -> None:
    """Archive a turn that was rewound, unless the user has pinned or committed it."""
    from gitmem.git.staging import git_holds
    from gitmem.memory.lifecycle.archive import move_to_archive

    with store.locked():
        for stored in store.with_id(memory_id):
            path = store.path_of(stored)
            is_kept = stored.scope != PRIVATE and git_holds(store.workspace.repository, path)
            if store.is_on_disk(stored) and not (is_kept or stored.memory.pinned):
                move_to_archive(store, [stored])
        store.catch_up()


def _anchor(journal: Journal, job: Job, store: MemoryStore) -> None:
    """Add the anchors to a turn that a hook saved, and share it if the settings say so."""
    from gitmem.agents.anchors import anchors_of
    from gitmem.memory.lifecycle.pruning import prune_automatically
    from gitmem.memory.lifecycle.sharing import move_to_shared

    workspace = store.workspace
    name = store.folders[PRIVATE].name_of(job.key)
    path = store.folders[PRIVATE].path(name)

    def read_file() -> bytes:
        if not os.path.isfile(path):
            return b""
        return scopes.read_file(path, markdown.MAX_FILE_BYTES + 1)

    store.require_patterns()
    data = read_file()
    memory, problems = markdown.read(data, name, store.clean)
    if problems:  # it was forgotten meanwhile, or edited by hand
        return
    if workspace.repository.find_commit("HEAD"):
        with Describer(store) as describer:
            work = [Work(*fields) for fields in job.details["work"]]
            anchors = anchors_of(describer.judge.code, memory, work, job.details["began"])
        # The user's patterns may match a path or a name.
        anchors = [anchor for anchor in anchors if store.clean(anchor.target) == anchor.target]
        memory = memory._replace(anchors=tuple(anchors))
    with store.locked():
        with journal.transaction():
            if read_file() != data:  # a later answer has a job of its own
                return
            store.write(PRIVATE, name, markdown.render(memory))
            if workspace.settings.share_captured and memory.kind != "summary":
                move_to_shared(store, StoredMemory(memory, PRIVATE, name))
        store.catch_up()
        enlist(workspace.repository)
        prune_automatically(store)


if __name__ == "__main__":
    jobs.lower_priority(jobs.AGENTS)
    work(Repository("."))
