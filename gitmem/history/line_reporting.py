"""Report on the lines that a question named: what was done to each, and the comment on them."""

import math
from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Postfix, Prefix

from callgraph.match import family
from callgraph.text import split_lines
from gitmem.git.snapshot import Snapshot
from gitmem.history.alignment import is_prose
from gitmem.history.comments import comment_on
from gitmem.history.line_credit import Line, asked_lines, lines_of
from gitmem.history.lines.tokens import DECLARING, Token, tokens_of
from gitmem.history.lines.trail import DECIDING, FROM_NEIGHBOUR, Touch
from gitmem.history.report import CreditedLine, LineReport, SourceLine, TouchReport
from gitmem.history.story import Story
from gitmem.index.skips import CREDENTIAL, IGNORE_FILE, skipped_by_path
from gitmem.privacy.source import redact_source

# The lines of code on each side that count as beside a line, and how far away they may be.
_NEARBY_LINES = 4
_NEARBY_REACH = 8
# So many lines on each side are read to tell whether an old line is part of a secret.
_SECRET_REACH = 60
# Reading the old text of a touch takes a blob, so a long range gets it for its first lines only.
_MAX_COMPARED_LINES = 60
_MAX_TEXT = 200


def line_report(
    snapshot: Snapshot,
    story: Story,
    source: bytes,
    commits: list[str],
    times: Mapping[str, int],
    patterns: Sequence[str],
) -> LineReport | None:
    """`source` is the whole file, and `commits` are those behind the lines, the best first.

    `times` tell when each of the story's commits was made.
    """
    lines = asked_lines(story)
    if not lines:
        return None
    old_lines = _OldLines(snapshot, patterns)
    # The parser can tell a new type annotation from new code, which tokens alone cannot.
    only_typed = {change.commit for change in story.own_changes if change.detail == "annotations"}
    credited = []
    for position, line in enumerate(lines):
        texts = old_lines if position < _MAX_COMPARED_LINES else None
        touches = [_touch_report(line, touch, texts, only_typed) for touch in line.touches]
        credited.append(
            CreditedLine(
                line=line.number,
                text=line.text.rstrip(),
                commits=line.commits,
                uncommitted=line.is_uncommitted,
                touches=touches,
            )
        )
    first = lines[0]
    header = story.symbol.start_line if story.symbol else 0
    comment = comment_on(split_lines(redact_source(source, patterns)), first.number, header)
    report = LineReport(
        line=first.number,
        text=first.text.strip(),
        commits=commits,
        uncommitted=any(line.is_uncommitted for line in lines),
        touches=credited[0]["touches"],
        comment=SourceLine(line=comment.line, text=comment.text) if comment else None,
        nearby=[],
    )
    if len(lines) == 1:
        report["nearby"] = _changed_nearby(story, first, times)
        return report
    report["end_line"] = lines[-1].number
    report["text"] = "\n".join(line["text"] for line in credited)
    report["touches"] = []
    report["lines"] = credited
    return report


class _OldLines:
    """Reads single lines of old versions, unless they may hold a secret."""

    def __init__(self, snapshot: Snapshot, patterns: Sequence[str]) -> None:
        self._snapshot = snapshot
        self._patterns = patterns
        self._withheld: dict[str, bool] = {}
        self._files: dict[tuple[str, str], list[str]] = {}

    def _is_withheld(self, path: str) -> bool:
        """Asking starts git, and the answer is the same for every version of the file."""
        if path not in self._withheld:
            reason = skipped_by_path(self._snapshot, [path]).get(path)
            self._withheld[path] = reason in (CREDENTIAL, IGNORE_FILE)
        return self._withheld[path]

    def read(self, commit: str, path: str, number: int) -> str | None:
        if (commit, path) not in self._files:
            text = None
            if not self._is_withheld(path):
                text = self._snapshot.repository.objects.text(f"{commit}:{path}")
            self._files[commit, path] = split_lines((text or b"").decode())
        lines = self._files[commit, path]
        if not 0 < number <= len(lines):
            return None
        start = max(number - _SECRET_REACH, 0)
        around = "\n".join(lines[start : number + _SECRET_REACH])
        line = lines[number - 1]
        if line not in redact_source(around.encode(), self._patterns).split("\n"):
            return None
        return line.strip()


class _Difference(NamedTuple):
    """The tokens that a touch took out of a line, and those that it put in."""

    gone: list[Token]
    came: list[Token]
    before: str = ""
    after: str = ""


def _touch_report(
    line: Line, touch: Touch, old_lines: _OldLines | None, only_typed: Container[str]
) -> TouchReport:
    text = None
    difference = None
    if old_lines and touch.kind == "created":
        text = old_lines.read(touch.commit, touch.path, touch.line)
        if touch.old_line and (
            old := old_lines.read(touch.old_commit, touch.old_path, touch.old_line)
        ):
            difference = _Difference([], [], before=old)
    elif old_lines and touch.kind in ("changed", "renamed"):
        text = old_lines.read(touch.old_commit, touch.old_path, touch.old_line)
        new = old_lines.read(touch.commit, touch.path, touch.line)
        if text is not None and new is not None:
            difference = _difference(touch, text, new)
    return TouchReport(
        commit=touch.commit,
        kind=touch.kind,
        path=touch.path,
        old_path=touch.old_path if touch.old_path not in ("", touch.path) else None,
        moved=touch.is_moved,
        replaced=touch.kind == "created" and bool(touch.old_commit),
        minor=touch.commit in only_typed or _is_minor(touch, difference),
        share=dict(line.credits).get(touch.commit, 0.0),
        text=(text or "")[:_MAX_TEXT],
        before=difference.before[:_MAX_TEXT] if difference else "",
        after=difference.after[:_MAX_TEXT] if difference else "",
    )


def _is_minor(touch: Touch, difference: _Difference | None) -> bool:
    if touch.kind != "changed" or difference is None:
        return touch.kind not in DECIDING
    kinds = {token.kind for token in difference.gone + difference.came}
    if touch.focus < 1:
        return bool(kinds) and kinds <= {"name", "keyword"}
    return kinds == {"keyword"}


def _difference(touch: Touch, old: str, new: str) -> _Difference:
    """Cut off what two versions of a line start and end with, if what is left tells all."""
    old_tokens = tokens_of(old)
    new_tokens = tokens_of(new)
    old_texts = [token.text for token in old_tokens]
    new_texts = [token.text for token in new_tokens]
    start = Prefix.similarity(old_texts, new_texts)
    end = Postfix.similarity(old_texts[start:], new_texts[start:])
    old_part = range(start, len(old_tokens) - end)
    new_part = range(start, len(new_tokens) - end)
    if old_part and new_part:
        # The 6 of `2.0.0-rc.6` means nothing without the rest.
        while old_part.start and _is_glued(old, old_tokens, old_part.start):
            old_part = range(old_part.start - 1, old_part.stop)
            new_part = range(new_part.start - 1, new_part.stop)
    gone = [old_tokens[index] for index in old_part]
    came = [new_tokens[index] for index in new_part]

    # Where lines were joined or split, some of those tokens only changed lines.
    is_joined = any(
        origin == FROM_NEIGHBOUR and token.text not in DECLARING
        for token, origin in zip(new_tokens, touch.origins, strict=False)
    )
    is_split = any(at not in touch.gone and old_texts[at] not in new_texts for at in old_part)
    before = _spanned(old, gone)
    after = _spanned(new, came)
    is_small = len(before) + len(after) < 0.8 * (len(old) + len(new))
    if is_joined or is_split or not is_small or _is_ragged(old, gone) or _is_ragged(new, came):
        return _Difference(gone, came)
    return _Difference(gone, came, before, after)


def _is_glued(line: str, tokens: Sequence[Token], index: int) -> bool:
    """Tell whether a literal follows another with only a dot or a dash between them."""
    before, token = tokens[index - 1], tokens[index]
    return before.is_literal and token.is_literal and line[before.end : token.start] in (".", "-")


def _is_ragged(line: str, tokens: Sequence[Token]) -> bool:
    """Tell whether a part of a line would not read well alone, as one that spans two strings."""
    if not tokens:
        return False
    start = tokens[0].start
    leaves_string = any(
        line.count(quote, 0, start) % 2 and line.count(quote, start, tokens[-1].end) > 1
        for quote in "\"'"
    )
    return leaves_string or tokens[-1].text == "-" or " = " in line[start : tokens[-1].end]


def _spanned(line: str, tokens: Sequence[Token]) -> str:
    """Return the text from the first token to the last, with the brackets and quotes it opens."""
    if not tokens:
        return ""
    start = min(token.start for token in tokens)
    end = tokens[-1].end
    for quote in "\"'":
        if line.count(quote, start, end) % 2 and line.count(quote, 0, start) % 2:
            start = line.rfind(quote, 0, start)
        if line.count(quote, start, end) % 2:
            end = max(end, line.find(quote, end) + 1)
    while line[end : end + 1] in (")", "]") and _is_open(line[start:end]):
        end += 1
    return line[start:end]


def _is_open(text: str) -> bool:
    return text.count("(") + text.count("[") > text.count(")") + text.count("]")


def _changed_nearby(story: Story, asked: Line, times: Mapping[str, int]) -> list[str]:
    """List the commits that changed the code beside a line of a function, since it was chosen.

    A new condition around a line changes what it does, though the line itself stays as it was.
    """
    if story.symbol is None or family(story.symbol) != "callable":
        return []
    near = [line for line in lines_of(story) if abs(line.number - asked.number) <= _NEARBY_REACH]
    code = [line for line in near if line.credits and not is_prose(line.text, story.docs)]
    above = [line for line in code if line.number < asked.number][-_NEARBY_LINES:]
    below = [line for line in code if line.number > asked.number][:_NEARBY_LINES]
    editors = {
        touch.commit for line in above + below for touch in line.touches if touch.kind in DECIDING
    }
    own = {touch.commit for touch in asked.touches}
    changes = [change for change in story.own_changes if not change.cosmetic]
    since = times.get(asked.leader or "", math.inf)
    return [
        change.commit
        for change in changes
        if change.commit in editors - own and times.get(change.commit, 0) > since
    ]
