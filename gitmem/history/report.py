"""The answer to `why`, as JSON has it. docs/reference/api.md describes each field."""

from typing import Any, NotRequired, TypedDict


class SymbolReport(TypedDict):
    """The symbol, file or lines that the answer is about."""

    name: str
    path: str
    start_line: int
    end_line: int
    kind: str
    signature: str
    doc: str


class Reference(TypedDict):
    """An issue that a change cites."""

    label: str
    url: str | None
    source: str


class Merge(TypedDict):
    """The pull request or branch that brought a change in."""

    commit: str | None
    label: str | None
    url: str | None
    branch: str | None
    title: str


class Quote(TypedDict):
    """An entry of a changelog, or a paragraph of a doc."""

    path: str
    line: int
    kind: str
    text: str
    via: list[str]


class RelatedReason(TypedDict):
    """What another commit of the same pull request says about the code."""

    commit: str
    text: str


class NoteReport(TypedDict):
    """A git note on a commit, or a prompt to the agent that wrote it."""

    # "note" or "prompt".
    kind: str
    # The ref that holds it, or Entire's checkpoint.
    source: str
    text: str


class DiscussionQuote(TypedDict):
    """Some sentences of a pull request, an issue or a comment on either."""

    label: str
    # "line", "draft", "linked", "description", "issue", "answer" or "comment".
    tie: str
    text: str
    # The question that it answers.
    question: str | None
    # Today's number of the line that it is on.
    line: int | None
    author: str
    role: str
    date: str
    url: str


class TestReport(TypedDict):
    name: str
    path: str
    line: int
    # The commit that added it, which may be another of the same pull request.
    commit: str


class ChangeReport(TypedDict):
    """One commit's effect on the target, with all that was recorded about it."""

    commit: str
    date: str
    subject: str
    path: str
    name: str
    cosmetic: bool
    changes: list[str]
    author: str
    body: str
    reason: str
    files_changed: int
    # It has no parent, so the code may be older than the repository.
    is_root: bool
    old_path: str | None
    old_name: str | None
    detail: str | None
    excerpt: list[str]
    lines: list[list[int]]
    explains: list[list[int]]
    sample: str | None
    sample_line: int | None
    # It wrote all of that line, not just a part.
    wrote_sample: bool
    # If it only took code out: a line of that, which is still gone.
    removed: str | None
    replaced_by: str | None
    only_moved: bool
    rank: int | None
    merge: Merge | None
    references: list[Reference]
    release: str | None
    citations: list[Quote]
    notes: list[NoteReport]
    tests: list[TestReport]
    related: RelatedReason | None
    discussions: list[DiscussionQuote]


class RevertReport(TypedDict):
    attempt: str
    revert: str
    declared: bool
    # What the attempt added is in the code again today.
    is_back: bool


class SourceLine(TypedDict):
    line: int
    text: str


class TouchReport(TypedDict):
    """What one commit did to a line."""

    commit: str
    kind: str
    path: str
    # Where the line was before, if that is another file.
    old_path: str | None
    moved: bool
    # It created the line where other code had stood. If that was one line, `before` holds it.
    replaced: bool
    # It left what the line does as it was, or changed only names in passing.
    minor: bool
    # Its share in what the line says today, from 0 to 1.
    share: float
    # The line as the commit found it or, if it created the line, as it left it.
    text: str
    # The part that differs, as it was and as it became. Both are empty unless it is one part.
    before: str
    after: str


class CreditedLine(SourceLine):
    commits: list[str]
    uncommitted: bool
    touches: list[TouchReport]


class LineReport(CreditedLine):
    """The line, or range of lines, that was asked for."""

    comment: SourceLine | None
    # The commits that changed the code beside it since it was chosen, newest first.
    nearby: list[str]
    # Only for a range. The other fields then tell of all its lines together.
    end_line: NotRequired[int]
    lines: NotRequired[list[CreditedLine]]


class Deletion(TypedDict):
    change: ChangeReport | None
    successor: str | None
    # Whether lines of the file were asked for. The answer is for all of it.
    lines_asked: bool


class Author(TypedDict):
    name: str
    commits: int
    lines: int


class Companion(TypedDict):
    """A file that often changed with this one."""

    path: str
    commits: int


class Claim(TypedDict):
    """One sentence of a model's explanation, with its sources."""

    text: str
    commits: list[str]
    memories: list[str]


class Explanation(TypedDict):
    model: str
    claims: list[Claim]
    # How many more the model made, that cited nothing or something that is not in the evidence.
    dropped: int


class HistoryReport(TypedDict):
    """The part of the answer that comes from git."""

    symbol: SymbolReport
    history: list[ChangeReport]
    complete: bool
    at: str
    gaps: list[str]
    uncommitted: bool
    inherited: list[ChangeReport]
    reverts: list[RevertReport]
    line: LineReport | None
    deleted: Deletion | None
    comments: list[SourceLine]
    mentions: list[Quote]
    authors: list[Author]
    changed_with: list[Companion]
    see_also: list[str]


class WhyReport(HistoryReport):
    """The whole answer. The layers above history define these fields' types."""

    called_by: list[Any] | None
    references: list[Any]
    named_in: list[Any]
    memories: list[Any]
    more_memories: int
    saved: Any
    # Only if it was asked for.
    explanation: NotRequired[Explanation | None]


class BlameRun(TypedDict):
    """Consecutive lines that one commit explains."""

    start_line: int
    end_line: int
    # None for new lines that are not committed yet, and for those older than the clone shows.
    commit: str | None
    subject: str
    # What was said of these lines beyond the subject, if anything was.
    reason: str
    # Where that stands, unless it is the commit's message.
    reason_from: str | None
    # Its address, if it is from a discussion.
    reason_url: str | None
    author: str
    date: str
    release: str | None
    merge: Merge | None
    # They were edited since the last commit.
    uncommitted: bool
    lines: list[str]


class BlameReport(TypedDict):
    path: str
    at: str
    runs: list[BlameRun]
    gaps: list[str]


def why_report(
    history: HistoryReport,
    *,
    called_by: list[Any] | None,
    memories: list[Any],
    more_memories: int,
) -> WhyReport:
    """Put the parts of an answer together, with its fields in their released order."""
    return WhyReport(
        symbol=history["symbol"],
        history=history["history"],
        complete=history["complete"],
        called_by=called_by,
        memories=memories,
        more_memories=more_memories,
        saved=None,
        at=history["at"],
        gaps=history["gaps"],
        uncommitted=history["uncommitted"],
        inherited=history["inherited"],
        reverts=history["reverts"],
        line=history["line"],
        deleted=history["deleted"],
        comments=history["comments"],
        mentions=history["mentions"],
        authors=history["authors"],
        changed_with=history["changed_with"],
        see_also=history["see_also"],
        references=[],
        named_in=[],
    )
