"""The turning points of each module: its origin, and the changes that a newcomer should know of."""

import contextlib
import dataclasses
import enum
import math
import posixpath
import re
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from gitmem.git.commits import Commit
from gitmem.git.repository import Repository
from gitmem.git.snapshot import Snapshot
from gitmem.history import ranking
from gitmem.history.changes import Change
from gitmem.history.evidence import Evidence
from gitmem.history.lineage import ignored_commits
from gitmem.history.messages import classify, says_something, topic_words
from gitmem.history.reasons import Reasons
from gitmem.history.releases import Releases
from gitmem.history.report import ChangeReport
from gitmem.history.reporting import change_report
from gitmem.history.reverts import find_reverts
from gitmem.history.story import Story
from gitmem.views.wiki.churn import Touch, count_real_lines, still_stands
from gitmem.views.wiki.layout import Module
from gitmem.workspace import Workspace


class Kind(enum.StrEnum):
    """What makes a change a turning point, in the words that a page uses."""

    ORIGIN = "Origin"
    REVERT = "Revert"
    BREAKING = "Breaking change"
    SECURITY = "Security"
    REDESIGN = "Redesign"
    ADDITION = "Addition"
    LARGE = "Large change"


# What each kind is worth in lines, whatever its size.
_BONUS_LINES = {
    Kind.REVERT: 40,
    Kind.BREAKING: 80,
    Kind.SECURITY: 120,
    Kind.REDESIGN: 80,
    Kind.ADDITION: 20,
}
_MAX_SHOWN_OF_KIND = {
    Kind.REVERT: 5,
    Kind.BREAKING: 2,
    Kind.SECURITY: 2,
    Kind.REDESIGN: 4,
    Kind.ADDITION: 3,
    Kind.LARGE: 2,
}
# Reverts are small, so they are listed apart, and do not compete for these places.
_MAX_SHOWN = 7
_MAX_LOOKED_UP = 16
# The lines that make a change large, and those that do if its message says that it matters.
_LARGE = 60
_SIZEABLE = 15
# A smaller refactoring is only tidying.
_RESHAPED = 150
# Beyond this, more lines are mostly tables, types or pasted code.
_MAX_LINES = 350
_MAX_SUBJECT = 500
# Each further turning point in one file counts for less.
_REPEAT_FACTOR = 0.85
# A commit that changed more of the product's files, and this module only in passing, is a sweep.
_SWEEP_FILES = 8
_OWN_SHARE = 0.34

_BREAKING_SUBJECT = re.compile(
    r"^\w+(?:\([^)]*\))?!:|\bbreaking(?: change|[])!:])|\bbackwards?[- ]incompatib"
    r"|\b(?:remov|drop|delet)\w* .*\bdeprecated\b|\b(?:drop|remov)\w* .*\bsupport\b",
    re.IGNORECASE,
)
_BREAKING_BODY = re.compile(r"BREAKING[ -]CHANGE|(?i:\bthis is a (?:\w+ )?breaking change)")
_SECURITY = re.compile(r"\bCVE-\d{4}-\d+|\bGHSA-|(?i:\bvulnerab|\bsecurity (?:issue|fix|problem))")
_OLD_PLATFORM = re.compile(
    r"(?i)\b(?:drop|remov).*\b(?:py|python|go|node|java|ruby|php) ?v?\d|\bEOL\b"
)
_REDESIGN = re.compile(
    r"\b(?:re-?(?:writ|wrote|design|work|implement|structur|architect|born)|overhaul|revamp|unif[yi]"
    r"|decoupl|migrat\w+ (?:\S+ )*to\b|switch\w* (?:to|from)\b|merg\w+ .* (?:and|into|with)\b)",
    re.IGNORECASE,
)
_RESHAPES = re.compile(r"(?i)\b(?:refactor|reorgani[sz]|split|replac|instead of|simplif)")
_MOVES = re.compile(r"(?i)\b(?:mov(?:e|ed|es|ing)|extract\w*|renam\w+|inline|reorder\w*|sort)\b")
_ADDS = re.compile(r"(?i)\b(?:feat|add(?:s|ed|ing)?|implement\w*|introduc\w+|support|new)\b")
_LANDED_AGAIN = re.compile(
    r'(?i)\(#\d+\)|^revert "revert\b|\bre-?(?:land|apply|commit)\b|\b(?:take|try|attempt) \d\b'
)
_AFTERTHOUGHT = re.compile(r"(?i)\W*(?:forgot|oops|add\w* (?:\w+ )?(?:forgotten|missing file))")


class Milestone(NamedTuple):
    kind: Kind
    change: ChangeReport
    # The files that it added, by their present paths.
    added: list[str]
    # For a revert, what it undid, if that is known.
    attempt: ChangeReport | None


class _Candidate(NamedTuple):
    kind: Kind
    touch: Touch
    # For a revert, the id of the commit that it undid.
    attempt: str = ""

    @property
    def oid(self) -> str:
        return self.touch.commit.oid

    @property
    def worth(self) -> float:
        """Its worth in lines. Code that only changed places, or was due to go, tells little."""
        subject = self.touch.commit.subject
        lines = min(self.touch.lines, _MAX_LINES) + _BONUS_LINES.get(self.kind, 0)
        is_routine = _MOVES.search(subject) or ("deprecated" in subject and lines < 3 * _LARGE)
        if is_routine and self.kind != Kind.REVERT:
            return lines / 5
        return lines


def turning_points(
    workspace: Workspace,
    snapshot: Snapshot,
    modules: Mapping[str, Module],
    touches: Mapping[str, list[Touch]],
) -> dict[str, list[Milestone]]:
    """Return each module's turning points by its key, newest first.

    Candidates are picked by their messages and sizes, and then ranked by their recorded reasons.
    """
    ignored = ignored_commits(snapshot)
    candidates = {}
    oids = set()
    for key, history in touches.items():
        history = [_measure_if_rework(snapshot, touch) for touch in _added_only_once(history)]
        candidates[key] = _candidates(snapshot, modules[key], history, ignored)
        for candidate in candidates[key]:
            oids.add(candidate.oid)
            if candidate.attempt:
                oids.add(candidate.attempt)

    story = Story.of_changes([Change(oid, "", "", ["body"]) for oid in sorted(oids)])
    releases = Releases(workspace.facts, snapshot.repository, snapshot.commit)
    with contextlib.closing(releases):
        reasons = Reasons(snapshot, story, releases, workspace.settings.redact_patterns)
    chosen = {key: _choose(candidates[key], reasons.evidence) for key in candidates}
    shown = [candidate.oid for key in chosen for candidate in chosen[key]]
    reasons.look_further(shown, with_tests=False)

    reports = {oid: change_report(evidence) for oid, evidence in reasons.evidence.items()}
    milestones = {}
    for key in chosen:
        milestones[key] = [
            Milestone(kind, reports[touch.commit.oid], touch.added, reports.get(attempt))
            for kind, touch, attempt in chosen[key]
        ]
    return milestones


def _added_only_once(history: list[Touch]) -> list[Touch]:
    """Credit each file to its oldest touch. One that is split or put back is added again."""
    seen: set[str] = set()
    oldest_first = []
    for touch in reversed(history):
        oldest_first.append(
            touch._replace(added=[path for path in touch.added if path not in seen])
        )
        seen.update(touch.files)
    return oldest_first[::-1]


def _measure_if_rework(snapshot: Snapshot, touch: Touch) -> Touch:
    subject = touch.commit.subject
    if _REDESIGN.search(subject) or _RESHAPES.search(subject):
        return count_real_lines(snapshot.repository, touch)
    return touch


def _candidates(
    snapshot: Snapshot, module: Module, history: list[Touch], ignored: frozenset[str]
) -> list[_Candidate]:
    """Return the origin, and the changes that are worth a look-up of their reasons."""
    origin = _find_origin(module, history)
    history = [
        touch for touch in history if touch is not origin and touch.commit.oid not in ignored
    ]
    attempts = _attempts_by_revert(snapshot.repository, history)
    undone = set(attempts.values())
    commits = {touch.commit.oid: touch.commit for touch in history}
    candidates = []
    later_subjects: set[str] = set()
    for touch in history:
        # An attempt is told with its revert, and a revert that was itself undone is no lesson.
        if touch.commit.oid in undone:
            continue
        attempt = commits.get(attempts.get(touch.commit.oid, ""))
        kind = _kind_of(touch, attempt)
        is_landed_again = attempt and _gist(attempt.subject) in later_subjects
        later_subjects.add(_gist(touch.commit.subject))
        # To list what has since come back would warn against today's code.
        if kind == Kind.REVERT and (is_landed_again or not still_stands(snapshot, touch)):
            continue
        if kind:
            candidates.append(_Candidate(kind, touch, attempt.oid if attempt else ""))

    def promise(candidate: _Candidate) -> tuple[float, str]:
        if candidate.touch.commit.body:  # it may give a reason
            return -2 * candidate.worth, candidate.oid
        return -candidate.worth, candidate.oid

    best = _first_of_each_kind(sorted(candidates, key=promise), _MAX_LOOKED_UP, slack=2)
    if origin:
        best.insert(0, _Candidate(Kind.ORIGIN, origin))
    return best


def _gist(subject: str) -> str:
    """Reduce a subject to what stays the same when its change is landed a second time."""
    return " ".join(re.findall(r"\w+", _LANDED_AGAIN.sub("", subject).lower()))


def _find_origin(module: Module, history: list[Touch]) -> Touch | None:
    """Return the oldest touch that added the module's lead file, or any file if it has none."""
    for touch in reversed(history):
        if touch.added and (module.lead is None or module.lead in touch.added):
            return touch
    return None


def _attempts_by_revert(repository: Repository, history: list[Touch]) -> dict[str, str]:
    """Map the id of each commit that says it is a revert to the id of the one that it undid."""
    changes = []
    for touch in history:
        before = " ".join(pair.old for pair in touch.blobs)
        after = " ".join(pair.new for pair in touch.blobs)
        changes.append(Change(touch.commit.oid, "", "", ["body"], before=before, after=after))
    commits = {touch.commit.oid: touch.commit for touch in history}
    reverts = find_reverts(repository, changes, commits, {})
    return {pair.revert: pair.attempt for pair in reverts if pair.declared}


def _kind_of(touch: Touch, attempt: Commit | None) -> Kind | None:
    """Tell what kind of turning point a touch is, if any. The first rule that fits decides."""
    commit = touch.commit
    subject = commit.subject[:_MAX_SUBJECT]
    only_moved_files = all(pair.old == pair.new for pair in touch.blobs)
    if only_moved_files or _is_sweep(touch):
        return None
    message = classify(commit.message)
    if attempt or message.is_revert:
        undone_subject = attempt.subject if attempt else message.reverted_subject
        undone = classify(undone_subject)
        if undone.is_revert or undone.mentions_upkeep or message.mentions_upkeep:
            return None
        return Kind.REVERT if says_something(f"{subject} {undone_subject}") else None
    if "!:" in subject and _BREAKING_SUBJECT.match(subject):
        return Kind.BREAKING
    if message.mentions_upkeep and not (touch.added and touch.lines >= _LARGE):
        return None
    if _SECURITY.search(commit.message):
        return Kind.SECURITY
    if _OLD_PLATFORM.search(subject) or _AFTERTHOUGHT.match(subject):
        return None
    if _BREAKING_SUBJECT.search(subject) or _BREAKING_BODY.search(commit.body):
        return Kind.BREAKING

    if touch.lines < _SIZEABLE or (len(topic_words(commit.message)) < 2 and not touch.added):
        return None
    if not message.opens_with_fix:
        if _REDESIGN.search(subject):
            return Kind.REDESIGN
        if _RESHAPES.search(subject):
            return Kind.REDESIGN if touch.lines >= _RESHAPED else None
        if touch.gained > 2 * touch.lost and _ADDS.search(subject):
            return Kind.ADDITION
    return Kind.LARGE if touch.lines >= _LARGE else None


def _is_sweep(touch: Touch) -> bool:
    is_in_passing = touch.breadth > _SWEEP_FILES and len(touch.files) < _OWN_SHARE * touch.breadth
    return is_in_passing and not touch.added and touch.lines < 2 * _LARGE


def _first_of_each_kind(ranked: list[_Candidate], limit: int, slack: int = 1) -> list[_Candidate]:
    """Take reverts and `limit` others, but of each kind only `slack` times what a page shows."""
    reverts = []
    others = []
    counts: Counter[Kind] = Counter()
    for candidate in ranked:
        counts[candidate.kind] += 1
        if counts[candidate.kind] > slack * _MAX_SHOWN_OF_KIND[candidate.kind]:
            continue
        if candidate.kind == Kind.REVERT:
            reverts.append(candidate)
        else:
            others.append(candidate)
    return reverts + others[:limit]


def _choose(candidates: list[_Candidate], evidence: Mapping[str, Evidence]) -> list[_Candidate]:
    """Pick the candidates that a page shows, newest first."""

    def pull_request(oid: str) -> str:
        if oid not in evidence:
            return oid
        return evidence[oid].pull_label or evidence[oid].merge_commit or oid

    known = [candidate for candidate in candidates if candidate.oid in evidence]
    origin = [candidate for candidate in known if candidate.kind == Kind.ORIGIN]
    later = [candidate for candidate in known if candidate.kind != Kind.ORIGIN]
    seen = {pull_request(candidate.oid) for candidate in origin}
    distinct = []
    for candidate in _rank(later, evidence):
        # One pull request is one turning point, and so is a commit with its backport.
        identities = {pull_request(candidate.oid), candidate.touch.commit.subject}
        # To try something and revert it within one pull request is only drafting.
        is_drafting = candidate.attempt and pull_request(candidate.attempt) in identities
        if seen.isdisjoint(identities) and not is_drafting:
            seen.update(identities)
            distinct.append(candidate)
    shown = origin + _first_of_each_kind(distinct, _MAX_SHOWN)
    return sorted(shown, key=lambda candidate: candidate.touch.commit.time, reverse=True)


def _rank(candidates: list[_Candidate], evidence: Mapping[str, Evidence]) -> list[_Candidate]:
    """Sort by score, the best first. Each further change to one file counts for less."""
    scores = {candidate.oid: _score(candidate, evidence[candidate.oid]) for candidate in candidates}
    ranked = sorted(candidates, key=lambda candidate: -scores[candidate.oid])
    repeats: Counter[str] = Counter()
    for candidate in ranked:
        scores[candidate.oid] *= _REPEAT_FACTOR ** repeats[candidate.touch.main_file]
        repeats[candidate.touch.main_file] += 1
    return sorted(ranked, key=lambda candidate: -scores[candidate.oid])


def _score(candidate: _Candidate, evidence: Evidence) -> float:
    """Score a change as `why` would, with the name of its main file for the symbol's."""
    touch = candidate.touch
    name = posixpath.basename(touch.main_file).partition(".")[0]
    evidence = dataclasses.replace(
        evidence,
        change=evidence.change._replace(name=name),
        # A redesign changes many files by nature; what counts is how much of it lies elsewhere.
        files_changed=math.ceil(touch.breadth / len(touch.files)),
    )
    if candidate.kind == Kind.REDESIGN:  # to `why`, a refactoring is a chore
        evidence.subject = re.sub(r"(?i)refactor", "", evidence.subject)
    return ranking.score(evidence, candidate.worth, places_it=False)
