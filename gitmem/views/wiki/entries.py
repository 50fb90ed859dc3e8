"""A turning point or a decision as an item of a list."""

import posixpath
import re
from collections.abc import Sequence

from gitmem.history.entries import strip_markup
from gitmem.history.messages import repeats
from gitmem.history.report import ChangeReport
from gitmem.memory.files.provenance import without_source_ids
from gitmem.memory.model import CHANGED, GONE
from gitmem.text import markdown_code, markdown_text, one_line
from gitmem.views.wiki.decisions import Decision
from gitmem.views.wiki.markup import excerpt, link, listing
from gitmem.views.wiki.milestones import Kind, Milestone
from gitmem.views.wiki.site import Site

# In characters.
_SUBJECT_LENGTH = 180
_REASON_LENGTH = 340
_DECISION_LENGTH = 600
_FORMER_DECISION_LENGTH = 200

_WARNINGS = {CHANGED: "Its code has changed since.", GONE: "Its code is gone."}


def milestone_entry(site: Site, milestone: Milestone, folder: str) -> str:
    change = milestone.change
    facts = _citation(site, change)
    if change["release"] and "dev" not in change["release"]:
        facts += f", released in {markdown_text(change['release'])}"
    entry = f"- **{change['date'][:10]} · {milestone.kind}:** {_subject(change)} ({facts})"

    if milestone.added and milestone.kind != Kind.REVERT:
        paths = [site.redact(path).removeprefix(f"{folder}/") for path in milestone.added]
        entry += f". It added {listing([markdown_code(path) for path in paths], 3)}."
    if attempt := milestone.attempt:
        entry += f". It undid {_citation(site, attempt)} of {attempt['date'][:10]}"
        if repeats(attempt["subject"], change["subject"]):
            entry += "."
        else:
            entry += f": {_subject(attempt)}"

    if reason := _reason(site, change):
        return f"{entry}\n  > {reason}"
    if re.fullmatch(r'Revert ".*"(?: \(#\d+\))?', change["subject"]):
        return f"{entry.removesuffix('.')}. The repository records no reason."
    return entry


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


def _reason(site: Site, change: ChangeReport) -> str:
    """Quote the message, or else the changelog, or else the pull request's title."""
    if reason := change["reason"]:
        return excerpt(strip_markup(reason), _REASON_LENGTH)
    for quote in change["citations"]:
        if quote["kind"] != "doc" and not repeats(quote["text"], change["subject"]):
            name = markdown_code(posixpath.basename(quote["path"]))
            source = site.file_link(quote["path"], name)
            return f"{excerpt(quote['text'], _REASON_LENGTH)} — {source}"
    merge = change["merge"]
    # One word, such as "Next", only names a branch.
    if merge and len(merge["title"].split()) > 1:
        return f"{excerpt(merge['title'], _REASON_LENGTH)} — its merge"
    return ""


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
