"""Put in order all that was said of a change, so that every surface quotes the same thing first."""

from collections.abc import Container, Iterator
from typing import NamedTuple

from gitmem.history.messages import repeats
from gitmem.history.report import ChangeReport, NoteReport, Quote


class Reason(NamedTuple):
    """Something that was said of a change beyond its subject."""

    text: str
    # Where it is quoted from, unless that is a commit's message.
    citation: Quote | None = None
    label: str = ""

    @property
    def source(self) -> str:
        """Where it stands. Empty for the commit's own message."""
        if self.citation:
            return f"{self.citation['path']}:{self.citation['line']}"
        return self.label


def describe_note(note: NoteReport) -> str:
    if note["kind"] == "prompt":
        return f"prompt to an agent, {note['source']}"
    return f"git note, {note['source']}"


def noted_reasons(change: ChangeReport) -> list[Reason]:
    return [Reason(note["text"], label=describe_note(note)) for note in change["notes"]]


def reasons_of(change: ChangeReport, quoted: Container[str] = ()) -> Iterator[Reason]:
    """Yield a change's reasons, the best first, but none that repeats another or is in `quoted`."""
    reasons = [Reason(quote["text"], quote) for quote in change["citations"]]
    # Prose written for the commit says more than a changelog line; a list of steps says less.
    position = 1 if lists_steps(change) else 0
    reasons.insert(position, Reason(change["reason"]))
    reasons += noted_reasons(change)
    if related := change["related"]:
        label = f"{related['commit'][:8]}, in the same pull request"
        reasons.append(Reason(related["text"], label=label))
    if change["merge"]:
        reasons.append(Reason(change["merge"]["title"], label="merge message"))
    said = change["subject"]
    for reason in reasons:
        if reason.text and reason.text not in quoted and not repeats(reason.text, said):
            said += f" {reason.text}"
            yield reason


def lists_steps(change: ChangeReport) -> bool:
    """Tell whether a commit's body is the list of subjects that a squash leaves."""
    return change["body"].startswith("* ")
