"""Find the recorded reasons behind the lines that a change removes or alters."""

import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from gitmem.history.changes import Change
from gitmem.history.messages import classify, explains, mentions_fix, says_something
from gitmem.history.overlap import Effect, Phrase, words_of
from gitmem.history.report import ChangeReport
from gitmem.index.roles import is_secondary
from gitmem.review.diff import Diff
from gitmem.review.histories import Histories, Traced
from gitmem.review.report import Overwritten

_MAX_CHECKED = 60
_MAX_CANDIDATES = 12
# A commit that wrote less of a line than this may have had nothing to do with the part that goes.
_MIN_CREDIT = 0.1
_MAX_FILES = 25
_FOCUSED_FILES = 6
_TELLING_SHARE = 0.25
_MIN_WORTH = 1.0
# A line no longer than this, such as `return None`, makes a poor quotation.
_SHORT_LINE = 12


class Claim(NamedTuple):
    """One commit's part in the lost lines of one symbol."""

    traced: Traced
    change: Change
    lines: dict[int, float]
    # The phrases that it brought and that now go, and their share of all that it brought.
    phrases: frozenset[Phrase] = frozenset()
    share: float = 0
    # It only moved or repeated the lines.
    placed: bool = False

    @property
    def weight(self) -> float:
        return sum(self.lines.values())


def names_fault(subject: str) -> bool:
    """Tell whether a subject names something that went wrong: it is a fix's, or a revert's."""
    kind = classify(subject)
    return (kind.is_fix or kind.is_revert) and not (kind.is_routine or kind.is_vague)


def find_claims(histories: Histories) -> list[Claim]:
    """List the largest claim of each commit that may have a reason to give, the likeliest first."""

    def likelihood(claim: Claim) -> tuple[bool, float]:
        score = math.sqrt(claim.weight)
        if names_fault(histories.message(claim.change.commit).subject):
            score *= 3
        return not is_secondary(claim.change.path), score

    claims: list[Claim] = []
    for traced in histories.traced:
        claims += _claims_in(traced)
    claims.sort(key=likelihood, reverse=True)
    by_commit: dict[str, Claim] = {}
    for claim in claims[:_MAX_CHECKED]:
        if len(by_commit) == _MAX_CANDIDATES:
            break
        commit = claim.change.commit
        if commit in by_commit or classify(histories.message(commit).subject).is_routine:
            continue
        narrowed = _narrow_to_own_words(histories, claim)
        if narrowed.lines:
            by_commit[commit] = narrowed
    return list(by_commit.values())


def _claims_in(traced: Traced) -> Iterator[Claim]:
    lines_by_commit: dict[str, dict[int, float]] = {}
    for line, lost in traced.loss.lines.items():
        for commit, share in traced.credits.get(line, ()):
            if share >= _MIN_CREDIT:
                lines_by_commit.setdefault(commit, {})[line] = math.sqrt(lost * share)
    for change in traced.changes:
        wrote_code = not {"introduced", "body", "signature"}.isdisjoint(change.changes)
        if change.commit in lines_by_commit and wrote_code:
            yield Claim(traced, change, lines_by_commit[change.commit])
        elif "body" in change.changes and not change.excerpt and traced.loss.only_removes:
            # It moved or repeated lines and is credited with none, yet their place may be its fix.
            yield Claim(traced, change, traced.loss.lines, placed=True)


def _narrow_to_own_words(histories: Histories, claim: Claim) -> Claim:
    """Keep only the lines that lose phrases which this very commit brought."""
    file = claim.traced.loss.file
    old, new = histories.texts(claim.change.commit, claim.change.path, claim.change.old_path)
    brought = Effect.of(old, new, is_code=file.is_code).gained
    brought_and_lost = brought & file.effect.lost
    lines = {}
    phrases: set[Phrase] = set()
    for line, weight in claim.lines.items():
        own = brought_and_lost & _phrases_at(file.old_lines, line, with_previous=claim.placed)
        if own:
            lines[line] = weight
            phrases |= own
    share = len(brought_and_lost) / max(len(brought), 1)
    return claim._replace(lines=lines, phrases=frozenset(phrases), share=share)


def _phrases_at(lines: list[str], number: int, *, with_previous: bool) -> set[Phrase]:
    """Return a line's phrases, with those that join it to the next word and maybe the previous."""
    index = number - 1
    words = words_of(lines[index])
    words += words_of(" ".join(lines[index + 1 : index + 3]))[:1]
    if with_previous:
        words = words_of(" ".join(lines[max(index - 2, 0) : index]))[-1:] + words
    return set(pairwise(words))


def report_overwritten(
    diff: Diff, claims: Iterable[Claim], reports: Mapping[str, ChangeReport]
) -> list[Overwritten]:
    """Report the claims worth reading, the best first: one for each pull request and each loss."""
    described = [claim for claim in claims if claim.change.commit in reports]
    described.sort(key=lambda claim: -_worth(claim, reports[claim.change.commit]))
    by_pull_request: dict[str, Overwritten] = {}
    covered: set[Phrase] = set()
    for claim in described:
        report = reports[claim.change.commit]
        if _worth(claim, report) < _MIN_WORTH:
            break
        pull_request = report["commit"]
        if report["merge"] and report["merge"]["label"]:
            pull_request = report["merge"]["label"]
        if pull_request not in by_pull_request and not claim.phrases <= covered:
            covered |= claim.phrases
            by_pull_request[pull_request] = _report(diff, claim, report)
    return list(by_pull_request.values())


def _worth(claim: Claim, report: ChangeReport) -> float:
    """Score how much a reviewer would gain from reading this commit's reason."""
    if report["files_changed"] > _MAX_FILES:
        return 0
    score = _reason_score(claim, report)
    # Whoever writes a whole function had no one line of it in mind.
    if "introduced" in report["changes"] and claim.weight < claim.traced.size / 4:
        score *= 0.6
    if is_secondary(claim.change.path):
        if not names_fault(report["subject"]):
            return 0
        score *= 0.6
    # The more of a commit's work goes, the likelier that its message is about that.
    score *= math.pow(min(claim.share / _TELLING_SHARE, 2), 0.35)
    score *= math.pow(min(claim.weight, 4), 0.3)
    spread = max(report["files_changed"], _FOCUSED_FILES) / _FOCUSED_FILES
    return score / math.sqrt(spread)


def _reason_score(claim: Claim, report: ChangeReport) -> float:
    """Score how well a commit says what went wrong without its lines. "Add X" mostly does not."""
    subject = report["subject"]
    kind = classify(subject)
    quotes = [citation["text"] for citation in report["citations"][:2]]
    reason = " ".join([report["reason"], *quotes])
    if kind.is_chore or not (reason.strip() or says_something(subject)):
        return 0
    score = 0.3
    if names_fault(subject):
        score += 1
    if reason.strip():
        score += 0.15
    if report["references"]:
        score += 0.15
    if mentions_fix(reason) and not kind.is_feature:
        score += 0.3
    if explains(f"{subject} {reason}"):
        score += 0.7
    # Where code is simply dropped, what it was for is the reason.
    if claim.traced.loss.only_removes:
        score += 0.8
    if claim.placed:
        score += 0.4
    return score


def _report(diff: Diff, claim: Claim, report: ChangeReport) -> Overwritten:
    loss = claim.traced.loss

    def quotability(line: int) -> tuple[bool, float]:
        text = loss.file.old_lines[line - 1].strip()
        return len(text) > _SHORT_LINE, round(claim.lines[line], 1)

    symbol = None
    if loss.edit and loss.edit.old:
        symbol = loss.edit.old.version.symbol.qualified
    return Overwritten(
        symbol=symbol,
        path=loss.file.old.path,
        lines=_ranges(claim.lines),
        placed=claim.placed,
        code=diff.quote(diff.before, loss.file.old.path, max(claim.lines, key=quotability)),
        change=report,
    )


def _ranges(lines: Iterable[int]) -> list[list[int]]:
    """Turn line numbers into the first and last of each run."""
    runs: list[list[int]] = []
    for line in sorted(lines):
        if runs and runs[-1][-1] == line - 1:
            runs[-1].append(line)
        else:
            runs.append([line])
    return [[run[0], run[-1]] for run in runs]
