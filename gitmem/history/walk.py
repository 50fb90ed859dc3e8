"""Walk back through the commits that changed a symbol's file, and find the symbol in each.

The result is a graph of `Step`s, which `lineage.build_lineage` reads.
"""

from collections import deque
from collections.abc import Callable, Collection
from itertools import islice
from typing import NamedTuple

from callgraph.document import Version
from callgraph.languages import language_of
from callgraph.match import earlier_self, is_twin, namesake
from callgraph.parser import ParseCrash
from gitmem.git.log import FileLog
from gitmem.history.changes import (
    GRAFT_GAP,
    MISSING_GAP,
    SHALLOW_GAP,
    UNPARSED_GAP,
    Change,
    Detail,
    Gap,
    Lineage,
)
from gitmem.history.messages import classify
from gitmem.history.moves import MoveSearch, copied_from
from gitmem.history.reader import HistoryReader, gap_if_unread
from gitmem.history.steps import (
    EDITS,
    Occurrence,
    Step,
    code_digest,
    compare,
    has_own_code,
    identity,
)

# How many versions of the file to look back for a symbol that was removed and put back:
# usually, and if the message speaks of undoing.
_RESTORE_REACH = 10
_REVERT_REACH = 200


class _Removal(NamedTuple):
    """A commit that removed a symbol which later came back."""

    commit: str
    # The change to the file before that one, and the symbol as it left it.
    earlier_commit: str
    version: Version


class Walk:
    """Call `start`, and then `advance` until it returns False.

    `recall` gives the lineage at a commit and path if it is known already; the walk stops there.
    """

    def __init__(
        self,
        history: HistoryReader,
        ignored: Collection[str],
        recall: Callable[[str, str, Version], Lineage | None],
    ) -> None:
        self._history = history
        self._objects = history.objects
        self._ignored = ignored
        self._recall = recall
        self._shallow = history.repository.shallow_commits()
        self._steps: dict[tuple[str, str, str], Step] = {}
        self._pending: deque[tuple[Step, Occurrence, FileLog]] = deque()
        self.gaps: set[Gap] = set()

    def start(self, commit: str, occurrence: Occurrence) -> Step | None:
        """Return the step for the last change to the file at or before this commit."""
        log = self._history.log(commit, occurrence.path)
        if newest := log.newest():
            return self._step(newest, occurrence, log)
        self.gaps.add(MISSING_GAP)
        return None

    def advance(self) -> bool:
        """Visit one more commit. Returns False when none is left."""
        if not self._pending:
            return False
        # Level by level, so that few versions of the file are in memory at once.
        step, occurrence, log = self._pending.popleft()
        step.known = self._recall(step.commit, occurrence.path, occurrence.version)
        if step.known is None and not self._pass_over(step, occurrence, log):
            self._visit(step, occurrence, log)
        return True

    def _step(self, commit: str, occurrence: Occurrence, log: FileLog) -> Step:
        """Return the step for an occurrence, and queue it for a visit if it is new."""
        key = commit, occurrence.path, identity(occurrence.version)
        if key not in self._steps:
            self._steps[key] = Step(commit, log.time(commit))
            self._pending.append((self._steps[key], occurrence, log))
        return self._steps[key]

    def _pass_over(self, step: Step, here: Occurrence, log: FileLog) -> bool:
        """Skip, without parsing, a commit that changed another part of the file, as most do."""
        earlier = log.earlier(step.commit) or []
        if len(earlier) != 1:
            return False
        source = self._objects.text(f"{earlier[0]}:{here.path}")
        if not source or not here.focus.stands_unchanged_in(source):
            return False
        same = Occurrence(here.path, here.focus.assumed_in(source))
        step.earlier.append(self._step(earlier[0], same, log))
        return True

    def _visit(self, step: Step, here: Occurrence, log: FileLog) -> None:
        """Look for the symbol in each parent: in the same file, and failing that in others."""
        parents, message = self._objects.commit(step.commit)
        if step.commit in self._shallow and parents:
            self.gaps.add(SHALLOW_GAP)
            return
        is_merge = len(parents) > 1
        in_same_file = {}
        for parent in parents:
            old = self._find_in_same_file(here, parent)
            if old and old.version.text == here.version.text:
                # If this is a merge, it took that side as it was and nothing from the others.
                self._link(step, here, {parent: old}, log, is_merge=is_merge)
                return
            in_same_file[parent] = old

        olds = {}
        searches = {}
        for parent, old in in_same_file.items():
            if old is None:
                search = searches[parent] = self._move_search(here, parent, step.commit)
                if search:
                    old = search.predecessor()
            if old:
                olds[parent] = old

        if olds:
            self._link(step, here, olds, log, is_merge=is_merge)
        elif self._is_cut_off(here, step.commit):
            self.gaps.add(GRAFT_GAP)
        elif not all(searches.values()):
            return  # the gap is noted; this may not be the origin
        elif removal := self._find_removal(step.commit, here, log, message):
            self._link_across_removal(step, here, removal, log)
        else:
            self._mark_origin(step, here, searches)

    def _find_in_same_file(self, here: Occurrence, parent: str) -> Occurrence | None:
        source = self._objects.text(f"{parent}:{here.path}")
        if source is None:
            return None
        symbol = here.version.symbol
        try:
            if focus := here.focus.find_in(source):
                return Occurrence(here.path, focus)
            document = here.focus.read(source)
            old = namesake(here.version, document)
            if old is None or old.symbol.overload != symbol.overload:
                # Telling a rename or a new overload takes the neighbours as they then stood.
                old = earlier_self(here.exact(), document)
            if old:
                return Occurrence.of(here.path, old)
            is_hidden_by_error = document.has_errors and symbol.signature.encode() in source
        except ParseCrash:
            is_hidden_by_error = symbol.name.encode() in source
        if is_hidden_by_error:
            # A version that does not parse is stepped over, rather than taken for the origin.
            return Occurrence(here.path, here.focus.assumed_in(source))
        return None

    def _move_search(self, here: Occurrence, parent: str, commit: str) -> MoveSearch | None:
        """Prepare a search of the commit's other files, or note the gap that prevents one."""
        changes = self._history.changes(parent, commit)
        if changes is None:
            self.gaps.add(MISSING_GAP)
            return None
        language = language_of(here.path)
        own_blob = ""
        deleted_blobs = []
        for change in changes:
            if change.path == here.path:
                own_blob = change.old_blob
            if not change.new_blob and language_of(change.path) == language:
                deleted_blobs.append(change.old_blob)
        # A clone that lacks one old version most likely lacks them all.
        sample = own_blob
        if not sample and deleted_blobs:
            sample = deleted_blobs[0]
        if sample:
            blob = self._objects.describe(sample)
            if blob is None:
                self.gaps.add(MISSING_GAP)
                return None
            if own_blob and (gap := gap_if_unread(self._objects, blob, here.path)):
                self.gaps.add(gap)
                return None
        return MoveSearch(here.exact(), here.path, changes, self._objects.text)

    def _link(
        self,
        step: Step,
        here: Occurrence,
        olds: dict[str, Occurrence],
        log: FileLog,
        *,
        is_merge: bool,
    ) -> None:
        """Link a step to the symbol in each of these parents, and note what it changed."""
        changes = []
        for parent, old in olds.items():
            is_ignored = step.commit in self._ignored
            changes.append(compare(step.commit, here, old, ignored=is_ignored))
            candidates = []
            if old.path == here.path:
                candidates = log.earlier(step.commit) or []
            if is_merge:
                candidates = self._with_same_file(candidates, parent, old.path)
            if candidates:
                step.earlier.append(self._step(candidates[0], old, log))
            elif earlier := self.start(parent, old):
                step.earlier.append(earlier)

        change = changes[0]
        if not is_merge:
            step.change = change
        elif change and has_own_code(here.version, [old.version for old in olds.values()]):
            edits = [kind for kind in change.changes if kind in EDITS]
            if edits:
                step.change = change._replace(changes=edits, detail="")

    def _with_same_file(self, commits: list[str], parent: str, path: str) -> list[str]:
        """Tell by content which commits stand for a parent: a file's log drops and joins them."""
        blob = self._objects.describe(f"{parent}:{path}")
        return [commit for commit in commits if self._objects.describe(f"{commit}:{path}") == blob]

    def _is_cut_off(self, here: Occurrence, commit: str) -> bool:
        """Tell whether the symbol only seems new, because a graft hides the parent that had it."""
        for parent in self._objects.hidden_parents(commit):
            if not self._objects.describe(parent) or self._find_in_same_file(here, parent):
                return True
            search = self._move_search(here, parent, commit)
            if search is None or search.predecessor():
                return True
        return False

    def _find_removal(
        self, commit: str, here: Occurrence, log: FileLog, message: str
    ) -> _Removal | None:
        """Find the recent commit that removed what this one brings back, if there is one."""
        steps = islice(log.steps_back(commit), _RESTORE_REACH)
        if classify(message).mentions_undoing:
            steps = islice(log.steps_back(commit, however_old=True), _REVERT_REACH)
        for later, earlier in steps:
            if old := self._namesake_at(earlier, here):
                if later == commit or not is_twin(here.version, old):
                    return None
                return _Removal(later, earlier, old)
        return None

    def _namesake_at(self, commit: str, here: Occurrence) -> Version | None:
        source = self._objects.text(f"{commit}:{here.path}") or b""
        if here.version.symbol.name.encode() not in source:
            return None
        try:
            return namesake(here.version, here.focus.read(source))
        except ParseCrash:
            return None

    def _link_across_removal(
        self, step: Step, here: Occurrence, removal: _Removal, log: FileLog
    ) -> None:
        """Link the step that restored a symbol to the one that removed it, and that to the past."""
        name = here.version.symbol.qualified
        old = removal.version
        edit = Change(step.commit, here.path, name, ["body"], old_path=here.path, old_name=name)
        step.change = edit._replace(detail="restored", after=code_digest(old))

        removed = Step(removal.commit, log.time(removal.commit))
        removed.change = edit._replace(
            commit=removal.commit, detail="removed", before=code_digest(old)
        )
        step.earlier.append(removed)
        before_removal = self._step(removal.earlier_commit, Occurrence.of(here.path, old), log)
        removed.earlier.append(before_removal)

    def _mark_origin(
        self, step: Step, here: Occurrence, searches: dict[str, MoveSearch | None]
    ) -> None:
        """`searches` has one for each parent, and none of them found the symbol."""
        step.change = Change(step.commit, here.path, here.version.symbol.qualified, ["introduced"])
        if any(search and search.has_crashed for search in searches.values()):
            self.gaps.add(UNPARSED_GAP)
        if len(searches) == 1:
            ((parent, search),) = searches.items()
            if search:
                self._note_donor(step, here, parent, search)

    def _note_donor(self, step: Step, here: Occurrence, parent: str, search: MoveSearch) -> None:
        """Note the symbol that a new one was split off or copied from, if there is one."""
        detail: Detail = "extracted"
        old = search.donor()
        if old is None and search.in_new_file:
            detail = "copied"
            old = copied_from(self._history.repository, parent, here.exact())
        if old and step.change:
            old_name = old.version.symbol.qualified
            step.change = step.change._replace(detail=detail, old_path=old.path, old_name=old_name)
