"""The rows that present one change: what it was, what it did to the code, and what was said."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gitmem.cards.card import ALWAYS, Row, Span, and_more, short_id, tag
from gitmem.history.best_reasons import Reason, describe_speaker, reasons_of
from gitmem.history.messages import repeats, says_something
from gitmem.history.passages import passages_of
from gitmem.history.report import ChangeReport, DiscussionQuote, Merge, Reference
from gitmem.text import clip

_DETAILS = {
    "annotations": "annotations only",
    "ignored": "listed in .git-blame-ignore-revs",
    "removed": "removed it",
    "restored": "put it back",
}
_ORIGINS = {"copied": "copied from", "extracted": "split out of"}
_LINKED_BY = {
    "branch": "in the branch name",
    "merge": "in the merge message",
    "forge": "in the pull request",
}
_REMARK_PLACES = {
    "line": "in review",
    "draft": "on a draft",
    "linked": "in a linked comment",
    "description": "opening the pull request",
    "issue": "opening the issue",
    "answer": "on {label}",
    "comment": "on {label}",
}
_MAX_QUOTES = 2
_MAX_RANGES = 4
_FEW_REFERENCES = 3


class Limits(NamedTuple):
    """Characters for each kind of text, and the number of references."""

    subject: int | None
    quote: int | None
    doc: int | None
    code: int | None
    references: int | None


BRIEF = Limits(subject=160, quote=280, doc=170, code=70, references=3)
ROOMY = Limits(subject=300, quote=800, doc=500, code=100, references=6)
WHOLE = Limits(None, None, None, None, None)


def _with_whole_message(change: ChangeReport, reasons: list[Reason]) -> list[Reason]:
    """Where only a part of the commit's message is quoted, or none, put all its prose instead."""
    whole = " ".join(passage.text for passage in passages_of(change["body"], change["subject"]))
    if repeats(whole, f"{change['subject']} {change['reason']}"):
        return reasons
    others = [reason for reason in reasons if reason.text != change["reason"]]
    return [Reason(whole, label="the whole message"), *others]


def headline(change: ChangeReport, limits: Limits, priority: float, lead: str = "") -> Row:
    """Name a change: its commit, day, subject, author and release. `lead` precedes the subject."""
    author = clip(change["author"], 30)
    if change["release"]:
        author += f", in {change['release']}"
    return Row(
        Span(short_id(change["commit"]), "commit"),
        f" {change['date'][:10]}  ",
        Span(lead, "warning"),
        Span(clip(change["subject"], limits.subject), "bold"),
        tag(author),
        indent=2,
        priority=priority,
    )


class Entry:
    """The rows of one change, under its headline.

    `quoted` is shared by a card's entries, so that nothing is quoted twice.
    """

    def __init__(self, change: ChangeReport, head: Row, limits: Limits, quoted: set[str]) -> None:
        self._change = change
        self._head = head
        self._limits = limits
        self._quoted = quoted

    def rows(
        self,
        effect: str,
        *,
        priority: float,
        with_diff: bool = False,
        is_explained: bool = False,
    ) -> list[Row]:
        """Return the headline and its rows. `priority` is its best quote's; the rest follow.

        With `is_explained`, a memory gives its reason, so it is not said to have none.
        """
        change = self._change
        effect_rows = []
        if effect:
            effect_rows.append(self._row(priority + 0.2, Span(effect, "path")))
        quote_rows = self._quote_rows(priority)
        rows = [self._head, *effect_rows]
        if with_diff:
            rows += self._diff_rows(priority)
        elif self._head.priority != ALWAYS:
            self._head.companions = effect_rows + quote_rows[:1]
        rows += quote_rows
        if links := self._link_spans():
            rows.append(self._row(priority + 1.8, *links))
        has_reason = is_explained or quote_rows or change["citations"]
        is_silent = not (says_something(change["subject"]) or passages_of(change["body"]))
        if is_silent and not has_reason:
            rows.append(self._row(priority, Span("its message gives no reason", "dim")))
        return rows

    def _row(self, priority: float, *spans: Span | str) -> Row:
        return Row(*spans, indent=4, priority=priority, parent=self._head)

    def _diff_rows(self, priority: float) -> Iterator[Row]:
        for line in self._change["excerpt"]:
            text = clip(line, self._limits.code)
            if line.startswith("+"):
                yield self._row(priority + 0.5, Span(text, "added"))
            else:
                yield self._row(priority + 2.5, Span(text, "removed"))

    def _quote_rows(self, priority: float) -> list[Row]:
        reasons = list(reasons_of(self._change, self._quoted))
        remarks = [reason.discussion for reason in reasons if reason.discussion]
        reasons = [reason for reason in reasons if not reason.discussion]
        if self._limits == WHOLE:
            reasons = _with_whole_message(self._change, reasons)
        else:
            reasons = reasons[:_MAX_QUOTES]
            remarks = remarks[:_MAX_QUOTES]
        rows = []
        # Each was cut to its telling sentences when it was chosen, so none is clipped here.
        for number, reason in enumerate(reasons):
            self._quoted.add(reason.text)
            quote = f'"{reason.text}"'
            rows.append(self._row(priority + 3 * number, quote, *self._source_spans(reason)))
        for number, remark in enumerate(remarks):
            self._quoted.add(remark["text"])
            rows.append(self._row(priority + 0.1 + 2.5 * number, *remark_spans(remark)))
        return rows

    def _source_spans(self, reason: Reason) -> list[Span]:
        """Say where a quote is from, and what ties it to the change if its message does not."""
        citation = reason.citation
        if citation is None:
            return [tag(reason.label)]
        place = tag(f"{citation['path']}:{citation['line']}", "path")
        for reference in self._change["references"]:
            if reference["label"] in citation["via"] and reference["source"] in _LINKED_BY:
                tie = f", by {reference['label']} {_LINKED_BY[reference['source']]}"
                return [place, Span(tie, "dim")]
        return [place]

    def _references(self) -> list[Reference]:
        """List what the change cites. Of many, as in a squash, most belong to its other steps."""
        change = self._change
        references = change["references"]
        if self._limits == WHOLE:
            return references
        # With no address, one in the subject has nothing to add, and may be no ticket at all.
        references = [
            each for each in references if each["url"] or each["label"] not in change["subject"]
        ]
        if len(references) <= _FEW_REFERENCES:
            return references
        said = f"{change['subject']} {change['reason']}"
        named = [each for each in references if re.search(rf"{re.escape(each['label'])}\b", said)]
        return named[: self._limits.references]

    def _link_spans(self) -> list[Span]:
        """List the change's pull request, what it cites, and a note on it that was not quoted."""
        change = self._change
        merge = change["merge"]
        groups = []
        if merge:
            groups.append(_merge_spans(merge))
        # One address is enough to show where the others are.
        has_address = bool(merge and merge["url"])
        for number, reference in enumerate(self._references()):
            text = reference["label"]
            if self._limits == WHOLE or (number == 0 and not has_address):
                text = reference["url"] or text
            group = [Span(text, "dim", reference["url"])]
            if number == 0:
                group.insert(0, Span("cites ", "dim"))
            groups.append(group)
        for citation in change["citations"]:
            # One that is tied by an issue alone may be about another of its fixes.
            is_own = not {each["label"] for each in change["references"]} >= set(citation["via"])
            if is_own and citation["text"] not in self._quoted:
                groups.append([Span(f"noted in {citation['path']}:{citation['line']}", "dim")])
                break

        spans: list[Span] = []
        for group in groups:
            if spans:
                spans.append(Span(", ", "dim"))
            spans += group
        return spans


def remark_spans(remark: DiscussionQuote) -> list[Span]:
    """Quote a discussion, with the question that it answers and with where it was said."""
    spans = []
    if remark["question"]:
        spans.append(Span(f'asked "{remark["question"]}" and answered ', "dim"))
    place = _REMARK_PLACES[remark["tie"]].format(label=remark["label"])
    if remark["line"]:
        place += f" of line {remark['line']}"
    return [
        *spans,
        Span(f'"{remark["text"]}"'),
        tag(f"{describe_speaker(remark)}, {place}: "),
        Span(remark["url"], "dim", remark["url"]),
    ]


def _merge_spans(merge: Merge) -> list[Span]:
    facts = []
    if merge["commit"]:
        facts.append(f"merge {short_id(merge['commit'])}")
    if merge["branch"]:
        facts.append(f"branch {clip(merge['branch'], 40)}")
    if not merge["label"]:
        return [Span(", ".join(facts), "dim")]
    spans = [Span("PR ", "dim"), Span(merge["url"] or merge["label"], "dim", merge["url"])]
    if facts:
        spans.append(Span(f" ({', '.join(facts)})", "dim"))
    return spans


def describe(change: ChangeReport, limits: Limits = WHOLE, *, is_file: bool = False) -> str:
    """Say what a change did, and which of today's lines are its own."""
    parts = [*_describe_detail(change), *_describe_move(change)]
    if change["replaced_by"] and limits != WHOLE:
        parts.append("since rewritten")  # perhaps in several steps
    elif change["replaced_by"]:
        parts.append(f"since replaced by {short_id(change['replaced_by'])}")
    elif change["sample"] and limits != WHOLE:
        parts.append(_describe_sample(change, limits))
    elif change["changes"] == ["format"] or (limits != WHOLE and not is_file):
        pass
    elif change["explains"]:
        parts.append(line_ranges(change["explains"]))
    elif change["lines"]:
        parts.append(f"part of {line_ranges(change['lines'])}")
    if not (parts or is_file or "introduced" in change["changes"]):
        parts.append(_describe_superseded(change, limits))
    return "; ".join(parts)


def _describe_sample(change: ChangeReport, limits: Limits) -> str:
    place = f"line {change['sample_line']}"
    if not change["wrote_sample"]:
        place = f"part of {place}"
    elif sum(last - first + 1 for first, last in change["explains"]) > 1:
        place += " and others"
    return f"{place}: {clip(change['sample'] or '', limits.code)}"


def _describe_detail(change: ChangeReport) -> Iterator[str]:
    detail = change["detail"] or ""
    if detail in _DETAILS:
        yield _DETAILS[detail]
    elif detail in _ORIGINS:
        origin = change["old_name"] or change["name"]
        if change["old_path"]:
            origin += f" in {change['old_path']}"
        yield f"{_ORIGINS[detail]} {origin}"


def _describe_move(change: ChangeReport) -> Iterator[str]:
    kinds = change["changes"]
    if "moved" in kinds and not change["old_path"]:  # to another class or scope in its file
        yield f"was {change['old_name']}"
        return
    if "renamed" in kinds:
        yield f"renamed from {(change['old_name'] or '').rpartition('.')[2]}"
    if "moved" in kinds:
        yield f"moved from {change['old_path']}"


def _describe_superseded(change: ChangeReport, limits: Limits) -> str:
    """Say what a change did that wrote none of today's lines."""
    kinds = change["changes"]
    if change["cosmetic"]:
        return "edited the docs" if "docs" in kinds else "reformatted"
    if change["removed"]:
        return f"took out: {clip(change['removed'], limits.code)}"
    return "changed the body" if "body" in kinds else "changed the signature"


def line_ranges(ranges: Sequence[Sequence[int]]) -> str:
    """Write, for instance, "line 3" or "lines 3-5, 9 and 2 more"."""
    texts = [str(first) if first == last else f"{first}-{last}" for first, last in ranges]
    listing = ", ".join(texts[:_MAX_RANGES]) + and_more(len(texts) - _MAX_RANGES)
    if listing.isdecimal():
        return f"line {listing}"
    return f"lines {listing}"
