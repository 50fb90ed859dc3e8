"""Import what agents keep of their own: transcripts, and Claude Code's memory files."""

import os
import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from functools import cache
from typing import NamedTuple

from agent_hooks import claude, codex
from agent_hooks.events import Turn
from agent_hooks.transcripts import MAX_LINE_BYTES, count_long_lines, host_of
from gitmem.errors import GitmemError
from gitmem.git.process import literal
from gitmem.git.repository import Repository
from gitmem.memory import capture
from gitmem.memory.confidential import Confided
from gitmem.memory.describing import brief_report
from gitmem.memory.files import dates, front_matter, markdown
from gitmem.memory.files.cleaning import MAX_QUESTION, Cleaning
from gitmem.memory.files.fields import MAX_ANCHORS
from gitmem.memory.lifecycle.forgotten import forgotten_ids
from gitmem.memory.lifecycle.transfer import finish_import
from gitmem.memory.model import (
    DEFAULT_KIND,
    IMPORT,
    LIVE,
    PRIVATE,
    QA,
    Anchor,
    Memory,
    StoredMemory,
)
from gitmem.memory.query import Order, Query
from gitmem.memory.reports import ImportReport
from gitmem.memory.store import MemoryStore
from gitmem.memory.text.mentions import loose_anchors
from gitmem.store.digest import digest
from gitmem.views.importers.items import date_or_nothing

HOSTS = {"claude": claude, "codex": codex}
_KINDS = {"user": "preference", "feedback": "lesson", "reference": "reference"}
# A line of MEMORY.md that only leads to another file.
_INDEX_LINE = r"(?m)^[ \t]*(?:[-*] *)?\[[^\]\n]*\]\([^)\n]*\.md\).*\n?"
_HEADING = r"(?m)^[ \t]*+#.*$"
# A commit this soon after a turn is taken to hold its changes.
_COMMITTED_SECONDS = 86_400


class _File(NamedTuple):
    path: str
    # The agent whose transcript it is. None for one of Claude Code's memory files.
    host: str | None


class _PendingTurn(NamedTuple):
    memory: Memory
    cleaning: Cleaning


def import_transcripts(
    store: MemoryStore,
    path: str | None,
    agents: Sequence[str],
    since: str | None,
    *,
    dry_run: bool,
) -> ImportReport:
    """Import one transcript, or with no `path` all of this repository's. It is all private."""
    for agent in agents:
        if agent not in HOSTS:
            raise GitmemError(f"cannot import from {agent!r}; choose from {', '.join(HOSTS)}")
    store.require_patterns()
    if not store.workspace.settings.capture:
        raise GitmemError("capture is off; set memory.capture in the settings to import turns")
    start = dates.seconds(dates.read_moment(since, "since")) if since else 0
    importer = _Importer(store, start, is_named=path is not None, dry_run=dry_run)

    agents = agents or list(HOSTS)
    if not path:
        files = _find_files(agents, importer.roots)
    elif host := host_of(path):
        files = [_File(path, host)]
    else:
        raise GitmemError(f"{path} is not a transcript of Claude Code or Codex")
    if not files:
        store.progress.say(f"no transcript of {' or '.join(agents)} is of this repository")
    for file in store.progress.track("transcripts", files, len(files)):
        importer.read_file(file)
    importer.add_pending_turns()
    return finish_import(store, importer.report, importer.changes)


def _find_files(agents: Sequence[str], roots: list[str]) -> list[_File]:
    files = []
    for agent in agents:
        files += [_File(path, agent) for path in HOSTS[agent].transcripts(roots)]
    if "claude" in agents:
        files += [_File(path, host=None) for path in claude.memory_files(roots)]
    return files


def _worktree_roots(repository: Repository) -> list[str]:
    """Return the longest first, since one worktree may lie inside another."""
    roots = {repository.root}
    for row in repository.git.run("worktree", "list", "--porcelain").split(b"\n"):
        if row.startswith(b"worktree "):
            roots.add(os.path.normpath(os.fsdecode(row.removeprefix(b"worktree "))))
    return sorted(roots, key=len, reverse=True)


class _Importer:
    """Imports what is dated `start` or later.

    If the user named the transcript (`is_named`), its turns count wherever they took place.
    """

    def __init__(self, store: MemoryStore, start: float, *, is_named: bool, dry_run: bool) -> None:
        self._store = store
        self._start = start
        self._is_named = is_named
        self._repository = store.workspace.repository
        self.roots = _worktree_roots(self._repository)
        self.report = ImportReport(
            dry_run=dry_run, imported=[], existing=0, forgotten=0, problems=[]
        )
        self.changes: Counter[str] = Counter()
        entries = store.entries(Query())
        self._ids = {entry.id for entry in entries}
        self._wordings = {entry.wording for entry in entries}
        self._forgotten = forgotten_ids(self._repository)
        self._commits_to = cache(self._list_commits_to)
        self._pending: list[_PendingTurn] = []
        # Those of all the transcripts, since the agent's memory files repeat them.
        self._secrets: dict[str, str] = {}

    def read_file(self, file: _File) -> None:
        try:
            if not file.host:
                self._add_memory_file(file.path)
                return
            self._read_transcript(HOSTS[file.host].turns(file.path))
            if count := count_long_lines(file.path):
                problem = f"lines over {MAX_LINE_BYTES // 10**6} MB are skipped ({count})"
                self._store.progress.say(f"{file.path}: {problem}")
        except OSError as error:
            if error.filename != file.path:
                raise
            self.report["problems"].append(f"cannot read {file.path}: {error.strerror}")

    def _read_transcript(self, turns: Iterable[Turn]) -> None:
        """Queue a transcript's turns, and its last summary, which takes in all earlier ones."""
        subject = ""
        first_question = ""
        last_summary = None
        confided = Confided()
        secrets: dict[str, str] = {}
        for turn in _join_continuations(turns):
            # A turn that was rewound, or in another repository, is not imported. Its secrets may
            # come up again all the same.
            confided = confided.hearing("\n\n".join([turn.question, *turn.asides]))
            local_cleaning = self._cleaning_in(turn.folder)
            texts = [turn.question, turn.answer, turn.plan, *turn.asides]
            texts += capture.commands_in(turn.touches)
            cleaning = (local_cleaning or self._store.cleaning).for_memory(*texts)
            secrets.update(cleaning.secrets)
            cleaning.secrets = secrets
            if not local_cleaning or turn.is_rewound:
                continue

            turn = turn._replace(time=date_or_nothing(turn.time))
            if turn.is_summary:
                last_summary = turn, cleaning
                continue
            prompt = cleaning.fit(turn.question, MAX_QUESTION)
            answer = cleaning.fit(capture.with_plan(turn.answer, turn.plan))
            work = capture.work_of(turn.touches, turn.folder, cleaning)
            work = capture.without_confided(work, confided)
            question = capture.question_for(prompt, subject)
            question = capture.with_asides(question, turn.asides, cleaning)
            said = capture.with_asides(prompt, turn.asides, cleaning)
            if not capture.is_junk(said, answer, work, subject) and not confided.is_in(answer):
                turn = turn._replace(question=question, answer=answer)
                memory = capture.memory_of(turn, work, cleaning)
                self._pending.append(_PendingTurn(memory, cleaning))
                first_question = first_question or question
            if not capture.is_command(prompt):
                subject = question

        self._secrets.update(secrets)
        if last_summary:
            turn, cleaning = last_summary
            self._queue_summary(turn._replace(question=first_question), cleaning, confided)

    def _queue_summary(self, turn: Turn, cleaning: Cleaning, confided: Confided) -> None:
        text = cleaning.fit(turn.answer)
        if text and not confided.is_in(text):
            memory = capture.memory_of(turn, [], cleaning)
            memory = self._reconcile(memory, keep_newer=True)
            self._pending.append(_PendingTurn(memory, cleaning))

    def add_pending_turns(self) -> None:
        """Add the turns in order of time, which tells a repeat from a return to an answer."""
        if not self._pending:
            return
        by_question: dict[str, list[Memory]] = {}
        for stored in self._store.select(Query(kinds=[QA])):
            by_question.setdefault(_question_of(stored.memory), []).append(stored.memory)
        for memory, cleaning in sorted(self._pending, key=lambda turn: _time_of(turn.memory)):
            answers = by_question.setdefault(_question_of(memory), [])
            may_repeat = memory.kind == QA and _differs_from_neighbours(memory, answers)
            if self._add(memory, cleaning, may_repeat=may_repeat):
                answers.append(memory)

    def _add_memory_file(self, path: str) -> None:
        # `a/b` and `a-b` share a folder, and only a transcript can tell whose it is.
        folders = claude.launch_folders(os.path.dirname(os.path.dirname(path)))
        if folders and not any(self._cleaning_in(folder) for folder in folders):
            return
        with open(path, "rb") as file:
            content = markdown.decode(file.read(markdown.MAX_FILE_BYTES)) or ""
        blocks, body, _ = front_matter.split(content)
        properties, _ = front_matter.load(blocks)
        cleaning = self._store.cleaning.for_memory(content)
        cleaning.secrets.update(self._secrets)
        text = cleaning.fit(body)
        name = cleaning.clean(os.path.basename(path))
        if name == "MEMORY.md":
            text = re.sub(_INDEX_LINE, "", text).strip()
        if not re.sub(_HEADING, "", text).strip():
            return

        modified = datetime.fromtimestamp(int(os.path.getmtime(path)), UTC)
        description = cleaning.clean(str(properties.get("description", "")))
        memory = Memory(
            id=markdown.derived_id(f"{name}\n{text}"),
            kind=_kind_of_memory_file(properties),
            text=text,
            created=dates.spell(modified),
            agent="claude",
            conversation=capture.conversation_label(f"memory:{name}"),
            source=IMPORT,
            given_title=" ".join(description.split())[:200],
        )
        self._add(self._reconcile(memory), cleaning)

    def _cleaning_in(self, folder: str) -> Cleaning | None:
        """Return the cleaning for a folder's worktree, or None if it is another repository's."""
        if os.path.isabs(folder):
            for root in self.roots:
                if capture.path_in(root, folder, "file") is not None:
                    return Cleaning(root, self._store.cleaning.patterns)
        if self._is_named:
            return self._store.cleaning
        return None

    def _reconcile(self, memory: Memory, *, keep_newer: bool = False) -> Memory:
        """Return the stored version of a summary or memory file, or this one as its successor."""
        query = Query(
            status=LIVE,
            conversation=memory.conversation,
            sources=[memory.source],
            none_of=[Query(kinds=[QA])],
        )
        versions = self._store.select(query, Order.OLDEST_FIRST)
        if not versions:
            return memory
        stored = versions[0].memory
        # A hook saves a summary a moment after the transcript has it.
        is_newer = keep_newer and _time_of(stored) >= _time_of(memory)
        if is_newer or stored.wording == memory.wording:
            return stored
        return capture.as_successor(memory, stored)

    def _add(self, memory: Memory, cleaning: Cleaning, *, may_repeat: bool = False) -> bool:
        """Import a memory. Returns False if it is here already, or is left out."""
        wording = digest(memory.wording)
        is_repeat = wording in self._wordings and not memory.supersedes and not may_repeat
        if memory.id in self._ids or is_repeat:
            self.report["existing"] += 1
            return False
        if memory.id in self._forgotten:
            self.report["forgotten"] += 1
            return False
        if _time_of(memory) < self._start:
            return False

        self._ids.add(memory.id)
        self._wordings.add(wording)
        memory = memory._replace(anchors=self._anchors(memory))
        stored = StoredMemory(memory, PRIVATE, markdown.file_name(memory))
        if not self.report["dry_run"]:
            self._store.write(PRIVATE, stored.name, markdown.render(memory))
        self.report["imported"].append(brief_report(self._store, stored))
        self.changes.update(cleaning.changes)
        return True

    def _anchors(self, memory: Memory) -> tuple[Anchor, ...]:
        """Return the files that a turn touched, and then the code that its text names."""
        anchors = [
            anchor._replace(commit=self._commit_with_change(anchor, _time_of(memory)))
            for anchor in memory.anchors
        ]
        touched = {anchor.path for anchor in anchors}
        anchors += [anchor for anchor in loose_anchors(memory.prose) if anchor.path not in touched]
        return tuple(anchors[:MAX_ANCHORS])

    def _commit_with_change(self, anchor: Anchor, turn_time: float) -> str:
        """Return the commit that took in a turn's own change, which must not make it stale."""
        if anchor.mentioned:
            return ""
        for commit_time, oid in self._commits_to(anchor.path):
            if 0 <= commit_time - int(turn_time) < _COMMITTED_SECONDS:
                return oid
        return ""

    def _list_commits_to(self, path: str) -> list[tuple[int, str]]:
        """Return the time and id of the latest commits to a file, oldest first."""
        arguments = ["rev-list", "--timestamp", "-300", "HEAD", "--", literal(path)]
        output = self._repository.git.run(*arguments, accept=(0, 128)).decode()
        rows = [line.split() for line in output.splitlines()]
        return sorted((int(timestamp), oid) for timestamp, oid in rows)


def _kind_of_memory_file(properties: dict[str, object]) -> str:
    category = properties.get("type")
    metadata = properties.get("metadata")
    if not category and isinstance(metadata, dict):
        category = metadata.get("type")
    return _KINDS.get(str(category), DEFAULT_KIND)


def _time_of(memory: Memory) -> float:
    return dates.seconds(memory.created)


def _question_of(memory: Memory) -> str:
    question, _ = memory.exchange or ("", "")
    return " ".join(question.lower().split())


def _differs_from_neighbours(turn: Memory, answers: list[Memory]) -> bool:
    """Tell whether the answers just before and after this one in time both have other words."""
    by_time = sorted(answers, key=_time_of)
    position = bisect(by_time, _time_of(turn), key=_time_of)
    neighbours = by_time[max(position - 1, 0) : position + 1]
    return bool(neighbours) and all(other.wording != turn.wording for other in neighbours)


def _join_continuations(turns: Iterable[Turn]) -> Iterator[Turn]:
    """Join an answer to the host's own message onto the turn before it, as the hooks do."""
    current: Turn | None = None
    for turn in map(capture.as_spoken, turns):
        if turn.is_summary or turn.is_rewound:
            yield turn
        elif current is None:
            current = turn
        elif turn.key == current.key or not turn.question:
            current = current._replace(
                question=f"{current.question}\n\n{turn.question}".strip(),
                answer=f"{current.answer}\n\n{turn.answer}".strip(),
                touches=(*current.touches, *turn.touches),
                asides=tuple(dict.fromkeys([*current.asides, *turn.asides])),
                plan=turn.plan or current.plan,
            )
        else:
            yield current
            if not current.answer:
                # What an interrupted turn did counts towards the next.
                turn = turn._replace(touches=(*current.touches, *turn.touches))
            current = turn
    if current:
        yield current
