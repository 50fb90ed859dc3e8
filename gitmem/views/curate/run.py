"""One run of `memory curate`. The memories' lock is held only while a result is written."""

from __future__ import annotations

import contextlib
import math
import time
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from gitmem.errors import GitmemError
from gitmem.language_model import ModelFailed, chosen_model
from gitmem.memory.describing import Describer, brief_report
from gitmem.memory.files.provenance import RULES, sources_of
from gitmem.memory.lifecycle.forgotten import forgotten_ids
from gitmem.memory.lifecycle.proposals import (
    PROPOSED,
    Proposals,
    curation_folder,
    is_merge,
    statement,
)
from gitmem.memory.model import (
    CAPTURE,
    CURATE,
    LIVE,
    QA,
    RETRACTION,
    Memory,
    StoredMemory,
)
from gitmem.memory.query import Query
from gitmem.memory.reports import CurateReport, Disagreement, Failure, ProposalReport
from gitmem.memory.store import MemoryStore
from gitmem.memory.text.similarity import Known
from gitmem.store.digest import digest
from gitmem.views.curate import by_model, by_rules, clusters
from gitmem.views.curate.checkpoints import Checkpoint, Checkpoints
from gitmem.views.curate.composing import Composer
from gitmem.views.curate.conversations import (
    Conversation,
    Finding,
    conversation_of,
    load_conversations,
    version_mark,
)
from gitmem.views.curate.reviewing import accept, describe_proposal, supersedes_shared, why_outdated

MAX_PER_CONVERSATION = 3
IDLE_MINUTES = 30
# Each question to a model costs its user time or money.
MODEL_QUESTIONS = 20


class Choices(NamedTuple):
    """The options of `memory curate`."""

    conversation: str | None = None
    # If None, as the settings have it.
    accept: bool | None = None
    rules: bool = False
    now: bool = False
    again: bool = False
    limit: int | None = None
    dry_run: bool = False


def curate(store: MemoryStore, choices: Choices) -> CurateReport:
    if choices.limit is not None and choices.limit < 1:
        raise GitmemError("the limit must be at least 1")
    store.require_patterns()
    with _as_only_run(store, choices.dry_run), Describer(store) as describer:
        return _Run(store, describer, choices).run()


@contextlib.contextmanager
def _as_only_run(store: MemoryStore, dry_run: bool) -> Iterator[None]:
    """Refuse to start beside another run, which would put the same questions to the model."""
    if dry_run:
        yield
        return
    with store.workspace.cache.try_lock("curate") as is_ours:
        if not is_ours:
            raise GitmemError("another `gitmem memory curate` is running; let it end")
        yield


class _Run:
    """Distils the conversations that have new turns, and then merges old memories."""

    def __init__(self, store: MemoryStore, describer: Describer, choices: Choices) -> None:
        self._store = store
        self._choices = choices
        self._model = None if choices.rules else chosen_model(store.workspace.settings)
        curator = RULES
        default_budget = math.inf
        if self._model:
            curator = self._model.name
            default_budget = MODEL_QUESTIONS
        self._budget = choices.limit or default_budget
        self._composer = Composer(store, describer, curator)
        self._proposals = Proposals(store)
        # Those of earlier runs, pending or rejected.
        self._old_proposals = {proposal.memory.id: proposal for proposal in self._proposals.all()}
        self._new_proposals: list[Memory] = []
        self._checkpoints = Checkpoints(curation_folder(store))
        self._forgotten = forgotten_ids(store.workspace.repository)
        self._report = CurateReport(
            dry_run=choices.dry_run,
            curated_by=curator,
            conversations=0,
            in_progress=0,
            remaining=0,
            proposals=[],
            withdrawn=[],
            conflicts=[],
            failures=[],
            pending=0,
        )

    def run(self) -> CurateReport:
        self._distil_conversations()
        if not self._choices.conversation:
            self._merge_old_memories()
        reports = {
            memory.id: describe_proposal(self._store, self._proposals.planned(memory))
            for memory in self._new_proposals
        }
        for accepted in self._accept_if_asked():
            reports[accepted["id"]] = accepted
        self._report["proposals"] = list(reports.values())
        self._report["pending"] = len(self._proposals.pending())
        return self._report

    # Conversations

    def _distil_conversations(self) -> None:
        choices = self._choices
        only = choices.conversation
        conversations = load_conversations(self._store, only)
        if only and not conversations:
            raise GitmemError(f"no captured turn is of {only!r}; `gitmem show ID` names a turn's")
        due = [conversation for conversation in conversations if self._new_turns(conversation)]
        if choices.again and not choices.dry_run:
            # What this run fails at, or has no room for, must be due at a plain next run.
            for conversation in due:
                checkpoint = self._checkpoints[conversation.key]
                if checkpoint.seen:
                    self._checkpoints.record(conversation.key, proposed=checkpoint.proposed)

        for conversation in self._store.progress.track("conversations", due, len(due)):
            is_active = 0 <= time.time() - conversation.ended < IDLE_MINUTES * 60
            if is_active and not choices.now and not only:
                self._report["in_progress"] += 1
            elif self._spend_budget():
                with self._reporting_failure(conversation.label):
                    self._distil(conversation)

    def _new_turns(self, conversation: Conversation) -> set[str]:
        """Return the ids of the turns that no run has read in their present form."""
        turns = [stored.memory for stored in conversation.turns]
        if self._choices.again:
            return {turn.id for turn in turns}
        seen = self._checkpoints[conversation.key].seen
        return {turn.id for turn in turns if version_mark(turn) not in seen}

    def _distil(self, conversation: Conversation) -> None:
        """Propose what a conversation's new turns hold, and withdraw what they overrule."""
        stored_turns = {stored.memory.id: stored for stored in conversation.turns}
        turns = [stored.memory for stored in conversation.turns]
        new_turns = self._new_turns(conversation)
        earlier = self._earlier_results(conversation)
        proposed = self._checkpoints[conversation.key].proposed | earlier.keys()
        overruled = _overruled(earlier.values(), turns, new_turns)
        overruled |= self._undone_by(turn for turn in turns if turn.id in new_turns)
        withdrawn = {memory_id for memory_id in overruled if self._is_pending(memory_id)}

        room = MAX_PER_CONVERSATION - len(proposed - withdrawn)
        findings, dropped = self._find(turns, new_turns, earlier, room)
        withdrawn.update(memory_id for memory_id in dropped if self._is_pending(memory_id))
        standing = proposed - withdrawn

        made: list[Memory] = []
        rejected_turns = self._turns_behind_rejected(earlier)
        for finding in findings:
            if len(standing) + len(made) >= MAX_PER_CONVERSATION:
                break
            if self._known.holds(finding.text) or rejected_turns.issuperset(finding.sources):
                continue
            sources = [stored_turns[turn_id] for turn_id in finding.sources]
            memory = self._composer.from_finding(finding, sources)
            if memory.id in proposed or not self._is_new(memory):
                continue
            if self._undoings.of(finding.text, memory.created):
                continue
            supersedes = tuple(
                memory_id
                for memory_id, turn_id in overruled.items()
                if turn_id in finding.sources and self._is_live(memory_id)
            )
            made.append(memory._replace(supersedes=supersedes))
            self._known.add(memory.id, finding.text)

        checkpoint = Checkpoint(
            seen=frozenset(version_mark(turn) for turn in turns),
            proposed=standing | {memory.id for memory in made},
        )
        if self._save(made, withdrawn, conversation.turns, {conversation.key: checkpoint}):
            self._report["conversations"] += 1

    def _find(
        self, turns: list[Memory], new_turns: set[str], earlier: dict[str, Memory], room: int
    ) -> by_model.Advice:
        """Ask the model, or else the rules, what the new turns hold."""
        if not self._model:
            findings = by_rules.findings(turns)
            return by_model.Advice([new for new in findings if new_turns.intersection(new.sources)])
        if room <= 0:
            return by_model.Advice([])
        recorded = {memory.id: statement(memory) for memory in earlier.values()}
        return by_model.distil(self._model, turns, new_turns, recorded, room)

    @cached_property
    def _undoings(self) -> by_rules.Undoings:
        conversations = load_conversations(self._store)
        return by_rules.Undoings(turn.memory for each in conversations for turn in each.turns)

    def _undone_by(self, turns: Iterable[Memory]) -> dict[str, str]:
        """Map each result of any conversation that one of these turns undoes to that turn's id."""
        undoings = by_rules.Undoings(turns)
        undone = {
            memory.id: undoings.of(statement(memory), memory.created) for memory in self._results
        }
        return {memory_id: turn_id for memory_id, turn_id in undone.items() if turn_id}

    @cached_property
    def _results(self) -> list[Memory]:
        """What earlier runs made of conversations: the proposals, and those that were accepted."""
        memories = [proposal.memory for proposal in self._old_proposals.values()]
        accepted = self._store.select(Query(status=LIVE, sources=[CURATE]))
        memories += [stored.memory for stored in accepted]
        return [memory for memory in memories if not is_merge(memory)]

    @cached_property
    def _known(self) -> Known:
        """All that is written. What was retracted, superseded or rejected is no news either."""
        query = Query(none_of=[Query(kinds=[QA, RETRACTION, "summary"]), Query(sources=[CAPTURE])])
        memories = [stored.memory for stored in self._store.select(query)]
        memories += [proposal.memory for proposal in self._old_proposals.values()]
        return Known((memory.id, statement(memory)) for memory in memories)

    def _earlier_results(self, conversation: Conversation) -> dict[str, Memory]:
        """Return, by id, what came of a conversation before: pending, rejected or accepted."""
        results = {}
        for turn in conversation.turns:
            for memory in self._proposals_by_turn.get(turn.memory.id, ()):
                results[memory.id] = memory
        for memory_id in self._checkpoints[conversation.key].proposed:
            if accepted := self._store.with_id(memory_id):
                results[memory_id] = accepted[0].memory
        return results

    @cached_property
    def _proposals_by_turn(self) -> dict[str, list[Memory]]:
        """The proposals that cite each turn. A crash may have kept one out of the checkpoints."""
        by_turn: dict[str, list[Memory]] = {}
        for proposal in self._old_proposals.values():
            if not is_merge(proposal.memory):
                for turn_id in sources_of(proposal.memory):
                    by_turn.setdefault(turn_id, []).append(proposal.memory)
        return by_turn

    def _turns_behind_rejected(self, earlier: dict[str, Memory]) -> set[str]:
        """Return the sources of rejected proposals. A model could find other words for them."""
        turn_ids: set[str] = set()
        for memory_id, memory in earlier.items():
            if memory_id in self._old_proposals and not self._is_pending(memory_id):
                turn_ids.update(sources_of(memory))
        return turn_ids

    # Merges

    def _merge_old_memories(self) -> None:
        pending = []
        rejected_merges = []
        for proposal in self._old_proposals.values():
            if proposal.status == PROPOSED:
                pending.append(proposal.memory)
            else:
                rejected_merges.append(set(proposal.memory.supersedes))
        outdated = {memory.id for memory in pending if self._is_outdated_merge(memory)}
        self._save(made=[], withdrawn=outdated, sources=[], checkpoints={})

        # A memory that a waiting proposal cites is left alone.
        cited: set[str] = set()
        for memory in pending + self._new_proposals:
            if memory.id not in outdated:
                cited.update(sources_of(memory))
        candidates = [
            stored
            for stored in clusters.old_memories(self._store)
            if stored.memory.id not in cited and self._is_ready_to_merge(stored.memory)
        ]
        groups, conflicts = clusters.find_clusters(candidates, strict=self._model is None)
        for conflict in conflicts:
            self._report_conflict(conflict)
        for members in groups:
            ids = [stored.memory.id for stored in members]
            # A rejected cluster must not come back with one member more.
            if any(len(rejected.intersection(ids)) > 1 for rejected in rejected_merges):
                continue
            if self._is_due(_checkpoint_key("merge", members)) and self._spend_budget():
                with self._reporting_failure(", ".join(ids)):
                    self._propose_merge(members)

    def _is_ready_to_merge(self, memory: Memory) -> bool:
        """Hold a turn back until it is distilled, since a merged turn is no longer read."""
        if memory.kind != QA or self._choices.dry_run:
            return True
        return version_mark(memory) in self._checkpoints[digest(conversation_of(memory))].seen

    def _is_due(self, key: str) -> bool:
        if key not in self._checkpoints:
            return True
        return self._choices.again and not self._checkpoints[key].proposed

    def _report_conflict(self, conflict: clusters.Conflict) -> None:
        """Report a conflict, unless an earlier run has."""
        pair = [conflict.newer, conflict.older]
        key = _checkpoint_key("conflict", pair)
        if not self._is_due(key):
            return
        memories = [brief_report(self._store, stored) for stored in pair]
        self._report["conflicts"].append(Disagreement(memories=memories, reason=conflict.reason))
        if not self._choices.dry_run:
            self._checkpoints.record(key)

    def _propose_merge(self, members: list[StoredMemory]) -> None:
        memories = [stored.memory for stored in members]
        if self._model:
            text = by_model.merged_text(self._model, memories)
        else:
            text = clusters.join_texts(memories)
        made = []
        if text:
            merge = self._composer.from_cluster(text, members)
            if self._is_new(merge):
                made.append(merge)
        checkpoint = Checkpoint(proposed=frozenset(memory.id for memory in made))
        self._save(made, set(), members, {_checkpoint_key("merge", members): checkpoint})

    # Shared by both

    def _spend_budget(self) -> bool:
        """Pay for one piece of work. If nothing is left, count the work as remaining."""
        if self._budget < 1:
            self._report["remaining"] += 1
            return False
        self._budget -= 1
        return True

    @contextlib.contextmanager
    def _reporting_failure(self, subject: str) -> Iterator[None]:
        """Report a model's failure and go on. It leaves no checkpoint, so the next run retries."""
        try:
            yield
        except ModelFailed as error:
            self._report["failures"].append(Failure(subject=subject, cause=str(error)))

    def _is_pending(self, memory_id: str) -> bool:
        proposal = self._old_proposals.get(memory_id)
        return proposal is not None and proposal.status == PROPOSED

    def _is_live(self, memory_id: str) -> bool:
        return any(stored.status == LIVE for stored in self._store.with_id(memory_id))

    def _is_new(self, memory: Memory) -> bool:
        if memory.id in self._old_proposals or memory.id in self._forgotten:
            return False
        return not self._store.with_id(memory.id)

    def _is_outdated_merge(self, memory: Memory) -> bool:
        return is_merge(memory) and bool(why_outdated(self._store, memory))

    def _save(
        self,
        made: Sequence[Memory],
        withdrawn: set[str],
        sources: Sequence[StoredMemory],
        checkpoints: dict[str, Checkpoint],
    ) -> bool:
        """Write proposals, remove withdrawn ones, and record the checkpoints.

        Returns False if a source was forgotten or purged meanwhile: its words must not be written.
        """
        to_remove = [self._old_proposals[memory_id] for memory_id in sorted(withdrawn)]
        if not self._choices.dry_run:
            with self._store.locked() if made or to_remove else contextlib.nullcontext():
                if not all(self._store.is_on_disk(stored) for stored in sources):
                    self._report["remaining"] += 1
                    return False
                for memory in made:
                    self._proposals.add(memory)
                self._proposals.remove(to_remove)
                for key, checkpoint in checkpoints.items():
                    self._checkpoints.record(key, checkpoint.seen, checkpoint.proposed)
        self._new_proposals += made
        for proposal in to_remove:
            self._report["withdrawn"].append(describe_proposal(self._store, proposal))
        return True

    def _accept_if_asked(self) -> list[ProposalReport]:
        """Accept this run's proposals, if the options or else the settings say so."""
        is_asked = self._choices.accept
        if is_asked is None:
            is_asked = self._store.workspace.settings.accept_proposals
        if not is_asked or not self._new_proposals or self._choices.dry_run:
            return []
        with self._store.locked():
            self._store.refresh()
            pending = {proposal.memory.id for proposal in self._proposals.pending()}
            ids = [
                memory.id
                for memory in self._new_proposals
                if memory.id in pending and not self._needs_review(memory)
            ]
            if not ids:
                return []
            return accept(self._store, ids, everything=False, share=False)["proposals"]

    def _needs_review(self, memory: Memory) -> bool:
        # To put a private memory in the place of the team's is for a person to decide.
        return supersedes_shared(self._store, memory) or self._is_outdated_merge(memory)


def _overruled(
    memories: Iterable[Memory], turns: list[Memory], new_turns: set[str]
) -> dict[str, str]:
    """Map the id of each memory that a new turn overrules to that turn's id."""
    overruled = {}
    for memory in memories:
        finding = Finding(memory.kind, statement(memory), tuple(sources_of(memory)))
        turn_id = by_rules.overruling_turn(finding, turns)
        if turn_id in new_turns:
            overruled[memory.id] = turn_id
    return overruled


def _checkpoint_key(purpose: Literal["merge", "conflict"], members: Sequence[StoredMemory]) -> str:
    return digest(purpose, sorted(version_mark(stored.memory) for stored in members))
