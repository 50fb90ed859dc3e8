"""A turning point or a decision as an item of a list."""

import posixpath
import re
from collections.abc import Sequence

from gitmem.history.entries import strip_markup
from gitmem.history.messages import classify, repeats, topic_words
from gitmem.history.report import ChangeReport
from gitmem.memory.files.provenance import without_source_ids
from gitmem.memory.model import CHANGED, GONE
from gitmem.text import markdown_code, markdown_text, one_line
from gitmem.views.wiki.decisions import Decision
from gitmem.views.wiki.markup import excerpt, join_present, link, listing
from gitmem.views.wiki.milestones import Kind, Milestone
from gitmem.views.wiki.site import Site

# In characters.
_SUBJECT_LENGTH = 180
_REASON_LENGTH = 340
_DECISION_LENGTH = 600
_FORMER_DECISION_LENGTH = 200

_ROUTINE_WORDS = re.compile(
    r"(?i)\b(?:initial|previous|deprecat|remov|drop|refactor|restruct|revert|issue)\w*"
)
_POINTERS = re.compile(r"(?i)\b(?:closes?|fixe?s?|see|pull|reopens?) #\d+|/cc\b|@\w+")
_WARNINGS = {CHANGED: "Its code has changed since.", GONE: "Its code is gone."}


def _is_worth_telling(site: Site, milestone: Milestone) -> bool:
    """Tell whether a change has a reason, or else a subject that says more than "Restructuring"."""
    if _reason(site, milestone):
        return True
    if milestone.kind == Kind.LARGE and not milestone.added:
        return False
    return len(topic_words(_ROUTINE_WORDS.sub("", _subjects(milestone)))) > 1


def reverts_of(site: Site, key: str) -> list[Milestone]:
    """Return the reverts that a module's page tells of, newest first."""
    reverts = [each for each in site.milestones.get(key, ()) if each.kind == Kind.REVERT]
    return [revert for revert in reverts if _is_worth_telling(site, revert)]


def turning_point_entries(site: Site, milestones: Sequence[Milestone], folder: str) -> str:
    entries = []
    for milestone in milestones:
        if milestone.kind == Kind.REVERT or not _is_worth_telling(site, milestone):
            continue
        change = milestone.change
        entry = f"- **{change['date'][:10]} · {milestone.kind}:** {_subject(change)}"
        entry += f" ({_citation(site, change)}{_release(change)})"
        if milestone.added:
            paths = [site.redact(path).removeprefix(f"{folder}/") for path in milestone.added]
            entry += f". It added {listing([markdown_code(path) for path in paths], 3)}."
        entries.append(join_present("\n  > ", [entry, _reason(site, milestone)]))
    return "\n".join(entries)


def revert_entry(site: Site, revert: Milestone, pages: Sequence[str] = ()) -> str:
    """Say what was tried, when it was undone, and why. `pages` are links to its modules."""
    change, attempt = revert.change, revert.attempt
    undone = f"{change['date'][:10]} ({_citation(site, change)}{_release(change)})"
    if attempt:
        entry = f"- **{_subject(attempt)}** ({_citation(site, attempt)}) was reverted on {undone}"
        if not repeats(change["subject"], f"revert {attempt['subject']}"):
            entry += f": {_subject(change)}"
    elif tried := classify(change["subject"]).reverted_subject:
        entry = f"- **{excerpt(tried, _SUBJECT_LENGTH)}** was reverted on {undone}"
    else:
        entry = f"- **{_subject(change)}**, on {undone}"
    entry += "."
    if pages:
        entry += f" See {listing(pages, 3)}."
    return join_present("\n  > ", [entry, _reason(site, revert)])


def _release(change: ChangeReport) -> str:
    if change["release"] and "dev" not in change["release"]:
        return f", released in {markdown_text(change['release'])}"
    return ""


def _subject(change: ChangeReport) -> str:
    """Write the subject without the pull request's number, which the citation gives."""
    subject = change["subject"]
    if merge := change["merge"]:
        subject = subject.removesuffix(f"({merge['label']})")
    return excerpt(subject.lstrip("*- ").rstrip(". "), _SUBJECT_LENGTH) or "no message"


def _citation(site: Site, change: ChangeReport) -> str:
    """Link to the commit, and to its pull request."""
    oid = change["commit"]
    citation = link(markdown_code(oid[:8]), site.source.forge.commit_link(oid))
    merge = change["merge"]
    if merge and merge["label"]:
        label = markdown_text(merge["label"]).lstrip("\\")
        citation += f", {link(label, merge['url'])}"
    return citation


def _reason(site: Site, milestone: Milestone) -> str:
    """Quote the message, or else the changelog, or else the pull request's title."""
    change = milestone.change
    subjects = _subjects(milestone)

    def adds_something(text: str) -> bool:
        words = _POINTERS.sub("", text)
        return len(topic_words(words)) > 1 and not repeats(words, subjects)

    if adds_something(change["reason"]):
        return excerpt(strip_markup(change["reason"]), _REASON_LENGTH)
    for quote in change["citations"]:
        if quote["kind"] != "doc" and adds_something(quote["text"]):
            name = markdown_code(posixpath.basename(quote["path"]))
            source = site.file_link(quote["path"], name)
            return f"{excerpt(quote['text'], _REASON_LENGTH)} — {source}"
    merge = change["merge"]
    # A revert within a larger pull request is not explained by that one's title.
    if merge and milestone.kind != Kind.REVERT and adds_something(merge["title"]):
        return f"{excerpt(merge['title'], _REASON_LENGTH)} — its merge"
    return ""


def _subjects(milestone: Milestone) -> str:
    changes = (milestone.change, milestone.attempt)
    return " ".join(change["subject"] for change in changes if change)


def current_decisions(site: Site, decisions: Sequence[Decision], *, with_pages: bool) -> str:
    """List the decisions that are in force."""
    entries = []
    for decision in decisions:
        if not decision.ending:
            entries.append(_current_entry(site, decision, with_pages))
    return "\n".join(entries)


def former_decisions(site: Site, decisions: Sequence[Decision]) -> str:
    """List the decisions that are no longer in force."""
    return "\n".join(_former_entry(site, decision) for decision in decisions if decision.ending)


def _current_entry(site: Site, decision: Decision, with_pages: bool) -> str:
    entry = f"- {_decision_link(site, decision)}"
    if decision.targets:
        names = [re.sub(r"^[^:]*:", "", site.redact(target)) for target in decision.targets]
        entry += f", on {listing([markdown_code(name) for name in names], 3)}"
    if with_pages:
        keys = site.modules_about[decision.path]
        pages = [site.page_link(module) for module in site.modules if module.key in keys]
        if pages:
            entry += f" ({listing(pages, 3)})"
    entry += "."
    if decision.state in _WARNINGS:
        entry += f" **{_WARNINGS[decision.state]}**"
    return f"{entry}\n  > {_quote(decision, _DECISION_LENGTH)}"


def _former_entry(site: Site, decision: Decision) -> str:
    entry = f"- {_decision_link(site, decision)}, {decision.ending}"
    if successor := decision.successor:
        label = "a later one"
        if created := successor.stored.memory.created:
            label = f"that of {created[:10]}"
        entry += f" by {site.file_link(successor.path, label)}"
    return f"{entry}.\n  > {_quote(decision, _FORMER_DECISION_LENGTH)}"


def _decision_link(site: Site, decision: Decision) -> str:
    label = decision.memory.kind.capitalize()
    if created := decision.memory.created:
        label += f" of {created[:10]}"
    return site.file_link(decision.path, label)


def _quote(decision: Decision, limit: int) -> str:
    """Write the start of a decision on one line, with its title and headings as sentences."""
    memory = decision.memory
    text = re.sub(r"(?m)^#+ +(.*?)[.:]?$", r"\1.", without_source_ids(memory.prose))
    text = re.sub(r"(?m)^```\w*$", "", text)
    if title := one_line(memory.given_title).rstrip("."):
        text = f"{title}. {text}"
    return excerpt(strip_markup(text), limit)
