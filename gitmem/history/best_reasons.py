"""Put in order all that was said of a change, so that every surface quotes the same thing first."""

from collections.abc import Container, Iterator
from typing import NamedTuple

from gitmem.history.messages import repeats
from gitmem.history.report import ChangeReport, DiscussionQuote, NoteReport, Quote


class Reason(NamedTuple):
    """Something that was said of a change beyond its subject."""

    text: str
    # Where it is quoted from, unless that is a commit's message.
    citation: Quote | None = None
    label: str = ""
    discussion: DiscussionQuote | None = None

    @property
    def source(self) -> str:
        """Where it stands. Empty for the commit's own message."""
        if self.citation:
            return f"{self.citation['path']}:{self.citation['line']}"
        if self.discussion:
            return describe_speaker(self.discussion)
        return self.label


def describe_note(note: NoteReport) -> str:
    if note["kind"] == "prompt":
        return f"prompt to an agent, {note['source']}"
    return f"git note, {note['source']}"


def noted_reasons(change: ChangeReport) -> list[Reason]:
    return [Reason(note["text"], label=describe_note(note)) for note in change["notes"]]


def describe_speaker(quote: DiscussionQuote) -> str:
    """Say who wrote a quote and when, as in "ann (outsider), 2024-05-01"."""
    author = quote["author"]
    if quote["role"] == "outsider":
        author += " (outsider)"
    return f"{author}, {quote['date'][:10]}"


def reasons_of(change: ChangeReport, quoted: Container[str] = ()) -> Iterator[Reason]:
    """Yield a change's reasons, the best first, but none that repeats another or is in `quoted`."""
    reasons = [Reason(quote["text"], quote) for quote in change["citations"]]
    # Prose written for the commit says more than a changelog line; a list of steps says less.
    position = 1 if lists_steps(change) else 0
    reasons.insert(position, Reason(change["reason"]))
    reasons += noted_reasons(change)
    reasons = with_discussions(reasons, change)
    if related := change["related"]:
        label = f"{related['commit'][:8]}, in the same pull request"
        reasons.append(Reason(related["text"], label=label))
    # A merge's message is a copy of the description.
    if change["merge"] and all(quote["tie"] != "description" for quote in change["discussions"]):
        reasons.append(Reason(change["merge"]["title"], label="merge message"))
    said = change["subject"]
    for reason in reasons:
        if reason.text and reason.text not in quoted and not repeats(reason.text, said):
            said += f" {reason.text}"
            yield reason


def with_discussions(reasons: list[Reason], change: ChangeReport) -> list[Reason]:
    """Add the quotes from a change's discussions to its other reasons."""
    remarks = [Reason(quote["text"], discussion=quote) for quote in change["discussions"]]
    # A review of these very lines says more of them than what was written for the whole change.
    if remarks and change["discussions"][0]["tie"] == "line":
        return [remarks[0], *reasons, *remarks[1:]]
    return reasons + remarks


def lists_steps(change: ChangeReport) -> bool:
    """Tell whether a commit's body is the list of subjects that a squash leaves."""
    return change["body"].startswith("* ")
