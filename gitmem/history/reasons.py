"""Gather the evidence on each change of a story, and rank the changes by it.

Making a `Reasons` does what is cheap: messages, pull requests, releases, reverts and one search
of the docs. `look_further` does what costs a look-up for each change, so only some get it.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from gitmem.forge.marks import merge_description
from gitmem.forge.store import Discussions
from gitmem.git.commits import Commit, FileChange, changed_by, list_commits, read_commits
from gitmem.git.snapshot import MEMORY_PATHS, Snapshot
from gitmem.history import ranking
from gitmem.history.added_tests import TestFinder
from gitmem.history.changes import Change, relocates
from gitmem.history.citations import SHORT_ID, Citation, CitationFinder
from gitmem.history.contributions import replaced_changes
from gitmem.history.entry_choice import choose_entries, shortened, without_copies
from gitmem.history.evidence import Evidence, related_quote
from gitmem.history.line_credit import Line, asked_lines, line_shares, lines_of
from gitmem.history.messages import classify
from gitmem.history.notes.choosing import quote_notes
from gitmem.history.notes.reading import Note, notes_of
from gitmem.history.pull_requests import SMALL_PULL, IssueReference, PullRequests
from gitmem.history.quotes import reason_in
from gitmem.history.releases import Releases
from gitmem.history.reverts import Revert, find_reverts
from gitmem.history.shipping import Shipping, homes_by_commit
from gitmem.history.story import Story
from gitmem.history.topic import Breadth, Topic, Topics
from gitmem.privacy.redact import redactions

# So many leading changes, and so many reverts, are looked further into.
FEATURED = 8
_FEATURED_REVERTS = 2
_MAX_LABELS = 6
_WRITES_CODE = frozenset({"introduced", "body", "signature"})


class Reasons:
    """The evidence on a story's changes. `patterns` are the user's own for secrets."""

    def __init__(
        self,
        snapshot: Snapshot,
        story: Story,
        releases: Releases,
        patterns: Sequence[str],
        discussions: Discussions | None = None,
    ) -> None:
        self._snapshot = snapshot
        self._story = story
        self._patterns = patterns
        self._changes = list(story.lineage.changes)
        if story.deletion:
            self._changes.insert(0, story.deletion)

        self.commits = self._read([change.commit for change in self._changes if change.commit])
        self._topics = Topics(story.subject.name, list(lines_of(story)), asked_lines(story))
        self._homes = homes_by_commit(self._changes)
        self._citations = CitationFinder(snapshot, releases.forge)

        # This may wait for the survey of history, so what needs none of it comes first.
        self._landings = releases.of(self.commits.keys())
        merges = {oid for landing in self._landings.values() for oid, _ in landing.merges}
        self._merges = self._read(sorted(merges))
        self._pull_requests = PullRequests(snapshot.repository, releases, self._merges)
        self._shipping = Shipping(snapshot.repository, releases)

        # The commits that need no look at the discussions, or no second one.
        self._discussed: set[str] = set()
        self._remarks = None
        if discussions:
            from gitmem.history.discussions.finder import RemarkFinder

            self._remarks = RemarkFinder(discussions, snapshot.repository.objects, releases.forge)

        # The commits whose merge has a message worth quoting.
        self._has_telling_merge: set[str] = set()
        # By commit.
        self._citing: dict[str, list[Citation]] = {}
        self._written: dict[str, list[Citation]] = {}
        self._notes: dict[str, list[Note]] = {}
        self.evidence: dict[str, Evidence] = {}
        for change in self._changes:
            if change.commit in self.commits:
                self.evidence[change.commit] = self.gather(change)
        # The entries that name the symbol, and are not quoted for any one change.
        self.mentions = self._attach_citations()
        self.reverts = self._find_reverts()

    def _read(self, oids: Sequence[str]) -> dict[str, Commit]:
        """Read commits, and redact each message before it is cut into quotes."""
        commits = list(read_commits(self._snapshot.repository, oids, renames=False, mailmap=True))
        redacted = redactions([commit.message for commit in commits], self._patterns)
        by_oid = {}
        for commit in commits:
            # Memories do not make a commit a large one.
            files = [file for file in commit.files if not file.path.startswith(MEMORY_PATHS)]
            message = redacted.get(commit.message, commit.message)
            by_oid[commit.oid] = commit._replace(message=message, files=files)
        return by_oid

    def about(self, oid: str, topic: Topic, lines: Sequence[Line]) -> Evidence:
        """Gather all that was said of some of the lines that a commit wrote."""
        evidence = replace(self.evidence[oid], topic=topic)
        self._quote_messages(evidence)
        self._cite(evidence)
        self._drop_older_citations(evidence)
        self._add_entries_written(evidence)
        self._add_notes(evidence)
        if self._remarks:
            evidence.remarks = self._remarks.on_lines(evidence, lines)
        return evidence

    def gather(self, change: Change) -> Evidence:
        """Read what a change's commit, and the merges that brought it in, say about it."""
        commit = self.commits[change.commit]
        merge = self._pull_requests.merged_by(commit, self._landings[change.commit])
        closed: list[IssueReference] = []
        if self._remarks:
            merge, closed = self._remarks.recorded_merge(commit, merge)
        cited = self._pull_requests.issues_cited(commit, merge)
        labels = {issue.label for issue in cited}
        if merge and merge.commit and merge.title:
            self._has_telling_merge.add(commit.oid)
        evidence = Evidence(
            change=change,
            commit=commit,
            subject=commit.subject,
            reason="",
            topic=self._topics.of(change),
            files_changed=len(commit.files),
            merge=merge,
            references=cited + [issue for issue in closed if issue.label not in labels],
            release=self._shipping.release_of(commit, self._homes.get(change.commit)),
            pull_size=self._pull_size(commit.oid, merge and merge.commit),
        )
        self._quote_messages(evidence)
        return evidence

    def _quote_messages(self, evidence: Evidence) -> None:
        """Choose the sentences about the code, from the commit's message and from its merge's."""
        commit = evidence.commit
        breadth = Breadth.of(commit.files)
        evidence.reason = reason_in(commit.body, commit.subject, evidence.topic, breadth)
        merge = evidence.merge
        if merge and merge.commit and commit.oid in self._has_telling_merge:
            # What is said of a pull request may be about any of its commits.
            if self._pull_size(commit.oid, merge.commit) > 1:
                breadth = Breadth.SWEEPING
            body = merge_description(self._merges[merge.commit].message)
            title = reason_in(body, commit.subject, evidence.topic, breadth)
            evidence.merge = merge._replace(title=title)

    def _pull_size(self, oid: str, merge: str | None) -> int:
        """Count the commits that a merge brought in with this one."""
        return dict(self._landings[oid].merges).get(merge or "", 0)

    def _is_large_pull(self, oid: str, merge: str | None) -> bool:
        return self._pull_size(oid, merge) > SMALL_PULL

    def _attach_citations(self) -> list[Citation]:
        """Attach the entries that cite each change. Returns those that only name the symbol."""
        labels = {oid: _labels_of(evidence) for oid, evidence in self.evidence.items()}
        all_labels = {label for own in labels.values() for label in own}
        names = {change.name for change in self._changes}
        oids = [oid for oid, evidence in self.evidence.items() if not evidence.change.cosmetic]
        story = self._story
        citations = self._citations.search(
            all_labels, oids, story.symbol, story.subject.path, names
        )
        attached: set[tuple[str, int]] = set()
        for oid, evidence in self.evidence.items():
            ties = {*labels[oid], oid[:SHORT_ID]}
            citing = [citation for citation in citations if ties.intersection(citation.via)]
            self._citing[oid] = [
                each for each in citing if not self._is_of_other_release(each, evidence)
            ]
            self._cite(evidence)
            attached.update(citation.place for citation in evidence.citations)
        topic = Topic(name=self._story.subject.name)
        return [
            shortened(citation, topic, Breadth.SWEEPING)
            for citation in citations
            if citation.names_symbol and citation.place not in attached
        ]

    def _cite(self, evidence: Evidence) -> None:
        """Of the entries that cite a change, attach those about the code that it is shown for."""
        oid = evidence.commit.oid
        pull_size = self._pull_size(oid, evidence.merge_commit)
        own = choose_entries(self._citing[oid], evidence, pull_size)
        evidence.citations = [shortened(citation, evidence.topic) for citation in own]

    def _is_of_other_release(self, citation: Citation, evidence: Evidence) -> bool:
        """Tell whether an entry only shares an issue with a change of another release."""
        if {evidence.pull_label, evidence.commit.oid[:SHORT_ID]}.intersection(citation.via):
            return False
        noted = self._citations.version_above(citation)
        return noted is not None and self._shipping.is_other_release(evidence.release, noted)

    def _find_reverts(self) -> list[Revert]:
        merges = {oid: evidence.merge_commit or "" for oid, evidence in self.evidence.items()}
        carriers = {oid: self._merges[merge] for oid, merge in merges.items() if merge}
        repository = self._snapshot.repository
        reverts = []
        for pair in find_reverts(repository, self._story.own_changes, self.commits, carriers):
            # Going back and forth inside one pull request is drafting, not a lesson.
            is_drafting = merges[pair.attempt] and merges[pair.attempt] == merges[pair.revert]
            if not is_drafting:
                reverts.append(pair)
        return reverts

    def commits_behind(self, lines: Sequence[Line]) -> list[str]:
        """List the commits that touched some lines, with those that explain them first."""
        if len(lines) == 1:
            return lines[0].commits
        shares: dict[str, float] = defaultdict(float)
        for line in lines:
            for oid, share in line.credits:
                shares[oid] += share
        leaders = {line.leader for line in lines}

        def order(oid: str) -> tuple[bool, float]:
            return oid in leaders, ranking.score(self.evidence[oid], shares[oid], places_it=False)

        commits = dict.fromkeys(oid for line in lines for oid in line.commits)
        return sorted(filter(self.evidence.__contains__, commits), key=order, reverse=True)

    def rank(self, *, everything: bool, pinned: Sequence[str]) -> None:
        """Look further into the leading changes and the `pinned` ones, then give each its rank."""
        self._discuss_asked_lines(everything=everything)
        shares = line_shares(self._story)
        ranked = [evidence for evidence in self.evidence.values() if not evidence.change.cosmetic]
        for oid, later in replaced_changes(self._story).items():
            if oid in self.evidence:
                self.evidence[oid].replaced_by = later
        last_move = _last_move(ranked)

        def score(evidence: Evidence) -> float:
            lines = shares[evidence.commit.oid]
            return ranking.score(evidence, lines, places_it=evidence is last_move)

        ranked.sort(key=score, reverse=True)
        featured = list(pinned)
        for position, evidence in enumerate(ranked):
            if everything or position < FEATURED or evidence.change.is_origin:
                featured.append(evidence.commit.oid)
        for pair in self.reverts[:_FEATURED_REVERTS]:
            featured += [pair.attempt, pair.revert]
        self.look_further(featured)

        ranked.sort(key=score, reverse=True)
        for rank, evidence in enumerate(ranked, 1):
            evidence.rank = rank

    def look_further(self, oids: Iterable[str], *, with_tests: bool = True) -> None:
        """Look up the changelog entries that these commits wrote, and the tests that they added."""
        chosen = [self.evidence[oid] for oid in dict.fromkeys(oids) if oid in self.evidence]
        quoted: list[Citation] = []
        for evidence in chosen:
            self._drop_older_citations(evidence)
            self._add_entries_written(evidence)
            self._add_notes(evidence)
            self._add_remarks(evidence)
            quoted += evidence.citations
        places = {citation.place for citation in quoted}
        mentions = [mention for mention in self.mentions if mention.place not in places]
        self.mentions = without_copies(mentions, of=quoted)
        if with_tests:
            siblings = self._siblings(chosen)
            for evidence in chosen:
                others = [c for c in siblings[evidence.commit.oid] if c.oid not in self.evidence]
                evidence.related = related_quote(evidence, others)
            self._attach_tests(chosen, siblings)

    def _add_notes(self, evidence: Evidence) -> None:
        commit = evidence.commit
        if commit.oid not in self._notes:
            self._notes[commit.oid] = notes_of(self._snapshot.repository, commit, self._patterns)
        path = evidence.change.path
        evidence.notes = quote_notes(self._notes[commit.oid], commit, path, evidence.topic)

    def _add_remarks(self, evidence: Evidence) -> None:
        """Add what was said on the forge. A review of one line says little of a whole file."""
        if self._remarks is None or evidence.commit.oid in self._discussed:
            return
        if not self._story.lines:
            evidence.remarks = self._remarks.on_overwritten(evidence)
            return
        lines = []
        if self._story.subject.is_symbol:
            lines = [line for line in lines_of(self._story) if evidence.commit.oid in line.commits]
        evidence.remarks = self._remarks.on_change(evidence, lines)

    def _discuss_asked_lines(self, *, everything: bool) -> None:
        """Add what was said of the lines that were asked for, also when they were only moved."""
        lines = asked_lines(self._story)
        if self._remarks is None or not lines:
            return
        # A symbol's first line also stands for the symbol. Otherwise no other change is shown.
        if not (everything or lines[0].number == self._story.subject.start_line):
            self._discussed.update(self.evidence)
        touching = dict.fromkeys(touch.commit for line in lines for touch in line.touches)
        for oid in list(dict.fromkeys([*self.commits_behind(lines), *touching]))[:FEATURED]:
            if evidence := self.evidence.get(oid):
                self._discussed.add(oid)
                evidence.remarks = self._remarks.on_lines(evidence, lines)

    def _siblings(self, chosen: Sequence[Evidence]) -> dict[str, list[Commit]]:
        """Read, for each change, the other commits of its small pull request, oldest first."""
        branches = {}
        for evidence in chosen:
            merge = evidence.merge_commit or ""
            if 1 < self._pull_size(evidence.commit.oid, merge) <= SMALL_PULL:
                before = self._merges[merge].parents[0]
                branches[evidence.commit.oid] = f"{before}..{merge}"
        repository = self._snapshot.repository
        members = {
            branch: list_commits(repository, "--no-merges", "--reverse", branch)
            for branch in set(branches.values())
        }
        commits = self._read(sorted({oid for oids in members.values() for oid in oids}))
        siblings = defaultdict(list)
        for own, branch in branches.items():
            siblings[own] = [
                commits[oid] for oid in members[branch] if oid != own and oid in commits
            ]
        return siblings

    def _add_entries_written(self, evidence: Evidence) -> None:
        """Add the entries about this code that landed with a change, as they stand today."""
        by_place = {}
        oid = evidence.commit.oid
        if oid not in self._written:
            self._written[oid] = self._citations.written_by(self._files_landed_with(evidence))
        pull_size = self._pull_size(oid, evidence.merge_commit)
        own_size = 1 if pull_size > SMALL_PULL else pull_size  # then the commit itself wrote them
        for written in choose_entries(self._written[oid], evidence, own_size):
            if today := self._citations.find_today(written, self._story.subject.path):
                by_place[today.place] = shortened(today, evidence.topic)
        citing = {citation.place: citation for citation in evidence.citations}
        entries = list((by_place | citing).values())
        # An entry that only cites the change's number may now turn out to be about another part.
        if by_place.keys() - citing.keys() and any(
            entry.kind != "doc" for entry in citing.values()
        ):
            entries = choose_entries(entries, evidence, pull_size)
        evidence.citations = entries

    def _attach_tests(self, chosen: Sequence[Evidence], siblings: dict[str, list[Commit]]) -> None:
        names = {change.name.rpartition(".")[2] for change in self._changes}
        finder = TestFinder(self._snapshot, names, self._story.subject.path)
        reverts = {pair.revert for pair in self.reverts}
        added = {}
        for evidence in chosen:
            oid = evidence.commit.oid
            if oid not in reverts and _WRITES_CODE.intersection(evidence.change.changes):
                commits = [evidence.commit, *siblings[oid]]
                changed = self._files_landed_with(evidence)
                added[oid] = finder.added_by(commits, changed, evidence.change.path, evidence.topic)
        today = finder.locate({test for tests in added.values() for test in tests})
        for oid, tests in added.items():
            self.evidence[oid].tests = [today[test] for test in tests if test in today]

    def _drop_older_citations(self, evidence: Evidence) -> None:
        """Drop the entries that were there before the change: they cite its issue for another."""
        landed = evidence.commit
        if evidence.merge_commit:
            landed = self._merges[evidence.merge_commit]
        if landed.parents:
            evidence.citations = [
                citation
                for citation in evidence.citations
                if not self._citations.existed_at(landed.parents[0], citation)
            ]

    def _files_landed_with(self, evidence: Evidence) -> list[FileChange]:
        """Return a commit's files, or its pull request's when that is small enough."""
        merge = evidence.merge_commit
        if not merge or self._is_large_pull(evidence.commit.oid, merge):
            return evidence.commit.files
        return changed_by(self._snapshot.repository, merge, self._merges[merge].parents[0]) or []


def _last_move(newest_first: Collection[Evidence]) -> Evidence | None:
    """Find the change that gave the symbol today's name or home."""
    for evidence in newest_first:
        if relocates(evidence.change.changes, evidence.change.detail):
            return evidence
    return None


def _labels_of(evidence: Evidence) -> set[str]:
    """Return the numbers, such as "#12", by which a changelog would cite this change."""
    labels = [issue.label for issue in evidence.references if not issue.is_ambiguous]
    # The numbers in `Revert "... (#12)"` are those of the change that it undoes.
    reverted = classify(evidence.subject).reverted_subject
    labels = [label for label in labels if not re.search(rf"{label}\b", reverted)]
    if evidence.commit.body.startswith("* "):
        # A squashed branch's steps mention others' work in passing.
        closing = re.findall(r"(?i)\b(?:fix|clos|resolv)\w*:? (?:issue )?\S+", evidence.commit.body)
        own_words = " ".join([evidence.subject, *closing])
        labels = [label for label in labels if re.search(rf"{label.lstrip('#!')}\b", own_words)]
    if len(labels) > _MAX_LABELS:
        # It is a release or a batch, and none of them is its reason.
        labels = []
    if evidence.merge and evidence.merge.label and not evidence.merge.is_ambiguous:
        labels.append(evidence.merge.label)
    return set(labels)
