"""Turn a story and its evidence into the JSON of `report.py`. Nothing in history reads it back."""

from collections import Counter
from collections.abc import Mapping

from gitmem.git.commits import Commit
from gitmem.git.snapshot import Snapshot
from gitmem.history.answer import Subject
from gitmem.history.changes import Change
from gitmem.history.citations import Citation
from gitmem.history.cochange import change_sets_of, count_companions
from gitmem.history.comments import marked_comments
from gitmem.history.contributions import mere_movers, removed_for_good, sample_lines
from gitmem.history.discussions.remarks import Remark, date_of
from gitmem.history.evidence import Evidence
from gitmem.history.line_credit import explained_ranges, owned_ranges
from gitmem.history.pull_requests import MergedBy
from gitmem.history.reasons import Reasons
from gitmem.history.report import (
    Author,
    ChangeReport,
    Companion,
    Deletion,
    DiscussionQuote,
    HistoryReport,
    LineReport,
    Merge,
    Quote,
    Reference,
    RelatedReason,
    RevertReport,
    SourceLine,
    SymbolReport,
    TestReport,
)
from gitmem.history.story import Story

# How many authors and companions of a file are listed.
_MAX_LISTED = 5


def history_report(
    snapshot: Snapshot,
    story: Story,
    reasons: Reasons,
    line: LineReport | None,
    *,
    lines_asked: bool,
) -> HistoryReport:
    """`line` is the report on the lines that were asked for, if they still exist."""
    changes = _change_reports(story, reasons)
    history = []
    inherited = []
    for change in story.lineage.changes:
        if change.commit not in changes:
            continue
        if change.inherited:
            inherited.append(changes[change.commit])
        else:
            history.append(changes[change.commit])

    deleted = None
    if story.deletion:
        deleted = Deletion(
            change=changes.get(story.deletion.commit),
            successor=story.successor,
            lines_asked=lines_asked,
        )

    authors = []
    companions = []
    if story.subject.kind == "file":
        authors = _main_authors(story, reasons.commits)
        companions = _companions(snapshot, story, reasons.commits)

    return HistoryReport(
        symbol=_symbol_report(story.subject),
        history=history,
        complete=not story.lineage.gaps,
        at=snapshot.commit,
        gaps=list(story.lineage.gaps),
        uncommitted=story.uncommitted,
        inherited=inherited,
        reverts=[
            RevertReport(
                attempt=pair.attempt,
                revert=pair.revert,
                declared=pair.declared,
                is_back=_is_back(reasons.evidence[pair.attempt].change, story),
            )
            for pair in reasons.reverts
        ],
        line=line,
        deleted=deleted,
        comments=[
            SourceLine(line=comment.line, text=comment.text)
            for comment in marked_comments(story.lines, story.first_line)
        ],
        mentions=[_quote(mention) for mention in reasons.mentions],
        authors=authors,
        changed_with=companions,
        see_also=list(story.see_also),
    )


def _is_back(attempt: Change, story: Story) -> bool:
    added = {line.removeprefix("+ ") for line in attempt.excerpt if line.startswith("+")}
    return bool(added) and added <= {line.strip() for line in story.lines}


def _symbol_report(subject: Subject) -> SymbolReport:
    return SymbolReport(
        name=subject.name,
        path=subject.path,
        start_line=subject.start_line,
        end_line=subject.end_line,
        kind=subject.kind,
        signature=subject.signature,
        doc=subject.doc,
    )


def _change_reports(story: Story, reasons: Reasons) -> dict[str, ChangeReport]:
    owned = owned_ranges(story)
    explained = explained_ranges(story)
    movers = mere_movers(story)
    removed = removed_for_good(story)
    samples = {}
    if story.symbol:
        samples = sample_lines(story)
    reports = {}
    for oid, evidence in reasons.evidence.items():
        report = reports[oid] = change_report(evidence)
        report["lines"] = [list(span) for span in owned.get(oid, ())]
        report["explains"] = [list(span) for span in explained.get(oid, ())]
        if sample := samples.get(oid):
            report["sample"] = sample.text
            report["sample_line"] = sample.number
            report["wrote_sample"] = sample.is_whole
        report["removed"] = removed.get(oid)
        report["only_moved"] = oid in movers
    return reports


def change_report(evidence: Evidence) -> ChangeReport:
    """Report on a change, without its part in today's lines."""
    change = evidence.change
    commit = evidence.commit
    related = None
    if evidence.related:
        related = RelatedReason(commit=evidence.related.commit, text=evidence.related.text)
    return ChangeReport(
        commit=commit.oid,
        date=commit.date,
        subject=evidence.subject,
        path=change.path,
        name=change.name,
        cosmetic=change.cosmetic,
        changes=list(change.changes),
        author=commit.author,
        body=commit.body,
        reason=evidence.reason,
        files_changed=evidence.files_changed,
        is_root=not commit.parents,
        old_path=_if_different(change.old_path, change.path),
        old_name=_if_different(change.old_name, change.name),
        detail=change.detail or None,
        excerpt=list(change.excerpt),
        lines=[],
        explains=[],
        sample=None,
        sample_line=None,
        wrote_sample=False,
        removed=None,
        replaced_by=evidence.replaced_by,
        only_moved=False,
        rank=evidence.rank,
        merge=_merge_report(evidence.merge),
        references=[
            Reference(label=issue.label, url=issue.url, source=issue.source)
            for issue in evidence.references
        ],
        release=evidence.release,
        citations=[_quote(citation) for citation in evidence.citations],
        tests=[
            TestReport(name=test.name, path=test.path, line=test.line, commit=test.commit)
            for test in evidence.tests
        ],
        notes=[note.report() for note in evidence.notes],
        related=related,
        discussions=[_discussion_quote(remark) for remark in evidence.remarks],
    )


def _discussion_quote(remark: Remark) -> DiscussionQuote:
    post = remark.post
    return DiscussionQuote(
        label=post.label,
        tie=remark.tie,
        text=remark.text,
        question=remark.question or None,
        line=remark.line or None,
        author=post.author,
        role=post.role,
        date=date_of(post),
        url=post.url,
    )


def _if_different(old: str, new: str) -> str | None:
    if old in ("", new):
        return None
    return old


def _merge_report(merge: MergedBy | None) -> Merge | None:
    if merge is None:
        return None
    return Merge(
        commit=merge.commit,
        label=merge.label,
        url=merge.url,
        branch=merge.branch,
        title=merge.title,
    )


def _quote(citation: Citation) -> Quote:
    return Quote(
        path=citation.path,
        line=citation.line,
        kind=citation.kind,
        text=citation.text,
        via=list(citation.via),
    )


def _main_authors(story: Story, commits: Mapping[str, Commit]) -> list[Author]:
    """List those who wrote most of a file's lines, and then those who changed it most often."""
    commit_counts: Counter[str] = Counter()
    for change in story.lineage.changes:
        if not change.cosmetic and change.commit in commits:
            commit_counts[commits[change.commit].author] += 1
    line_counts: Counter[str] = Counter()
    for credits in story.credits:
        for oid, _ in credits[:1]:
            if oid in commits:
                line_counts[commits[oid].author] += 1
    names = sorted(commit_counts, key=lambda name: (-line_counts[name], -commit_counts[name], name))
    return [
        Author(name=name, commits=commit_counts[name], lines=line_counts[name])
        for name in names[:_MAX_LISTED]
    ]


def _companions(snapshot: Snapshot, story: Story, commits: Mapping[str, Commit]) -> list[Companion]:
    """List the files that most often changed with this one, and did so more than once."""
    own_paths = {change.path for change in story.lineage.changes}
    counts = count_companions(change_sets_of(commits.values(), snapshot.files, without=own_paths))
    paths = sorted(counts, key=lambda path: (-counts[path], path))[:_MAX_LISTED]
    return [Companion(path=path, commits=counts[path]) for path in paths if counts[path] > 1]
