"""Split a commit message into passages and sentences, and leave out all that is not prose."""

import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from gitmem.forge.kinds import BOILERPLATE
from gitmem.history.messages import says_something
from gitmem.text import SENTENCE_END

# Whatever follows is a log or a list of files, and not worth the time.
_MAX_BODY = 60_000
# A longer example is left out of the sentence that leads up to it.
_MAX_EXAMPLE = 100
_MAX_HEADING_WORDS = 2

_TRAILER = re.compile(
    r"(?:[A-Za-z]+(?:-[A-Za-z]+)+|Bug|CQ|Cc|Refs?|Signed off by|Co-[Aa]uthored by|Reviewed By"
    r"|Reviewers?|Subscribers|Differential Revision): \S.*"
    r"|\(cherry picked from commit \w+\)|This reverts commit \w+(?:[.,]|, reversing)?"
    r"|changes made to \w+\.|--HG--|(?:branch|extra|rename) : .*"
    f"|{BOILERPLATE}"
    r"|[-=]{3,}|\* \* \*|\[\w+\]:? https?://\S+"
    r"|\[(?:ci skip|skip ci)\]|.{0,4}Generated with \[.*"
)
_REFERENCE = re.compile(
    r"#\d+|\bgh-\d+|https?://\S+|\b[A-Z]{2,}(?:-\d+)+|\b[0-9a-f]{7,}\b", re.IGNORECASE
)
_CITING_WORDS = re.compile(
    r"\b(?:fix(?:e[sd])?|close[sd]?|resolve[sd]?|refs?|see|also|pr|related|to|issues?|and|in"
    r"|bug|link|follow[- ]?up|part|of|from|for|commit|reported)\b",
    re.IGNORECASE,
)
_CONFLICT_LIST = re.compile(r"^#? ?Conflicts:\n\n?(?:#?[ \t]+\S+\n?)+", re.MULTILINE)
# With `merge.log`, git lists a branch's subjects under its name.
_SHORTLOG = re.compile(r"^\* (?:\S+|[^'\n]*+'.*):(?: \(\d+ commits\))?\n(?:  .*\n?)+", re.MULTILINE)
_TEMPLATE_HINT = re.compile(r"^<!--(?s:.{0,2000}?)-->", re.MULTILINE)
# With the lines that it is wrapped onto.
_CHECKLIST_ITEM = re.compile(r"^[ \t]*+[-*] \[[ xX]\] .*(?:\n(?![-*#]|[ \t]*+$).*)*+", re.MULTILINE)
_HTML_DETAILS = re.compile(r"^<details>(?s:.*?)(?:</details>|\Z)", re.MULTILINE)
_FENCED = re.compile(r"^[ \t]*+```.*\n((?s:.*?))(?:^[ \t]*+```.*|\Z)", re.MULTILINE)
# What `git merge --squash` and Bitbucket put above each message, which they indent.
_LOGGED_COMMIT = re.compile(
    r"^commit [0-9a-f]{7,64}.*\n(?:(?:Merge|Author|Date): .*\n)+", re.MULTILINE
)
_BULLET = r"(?:(?:[-*+•]|\d{1,2}[.)])\s+|-(?=[A-Z][a-z]+ ))"
# A blank line, or a colon above an example.
_PARAGRAPH_BREAK = re.compile(rf"\n(?:[ \t>]*+\n)+|(?<=:)\n(?=\$ |[ \t]++(?!{_BULLET}))")
_LINK = re.compile(r"\[([^][]+)\]\(https?://[^)\s]{0,500}+\)")


class Passage(NamedTuple):
    """A paragraph or a list item."""

    sentences: list[str]
    is_item: bool = False
    # In a squashed branch, the subject of the commit that this was part of, or that this is.
    step: str = ""

    @property
    def text(self) -> str:
        return " ".join(self.sentences)

    @property
    def is_step_title(self) -> bool:
        return self.text == self.step


def passages_of(body: str, subject: str = "") -> list[Passage]:
    """Return the prose of a message's body, without trailers, headings and pasted output."""
    body = body[:_MAX_BODY].replace("\r\n", "\n")
    is_squash = body.startswith("* ") or re.search(r"[#!]\d", subject) is not None
    if _LOGGED_COMMIT.search(body):
        is_squash = True
        body = _with_steps_as_bullets(body)
    passages: list[Passage] = []
    step = ""
    for block in _blocks(body):
        items = re.split(rf"\n(?=\s*+{_BULLET})", block)
        for item in items:
            bullet = re.match(rf"\s*+{_BULLET}", item)
            text = " ".join(item[bullet.end() if bullet else 0 :].split())
            # A forge sets each commit's subject apart. The items of a list stand together.
            if is_squash and item.startswith("* ") and len(items) == 1:
                step = text
            if says_something(text) and not _is_heading(text):
                passages.append(Passage(split_sentences(text), bullet is not None, step))
    return passages


def split_sentences(text: str) -> list[str]:
    """Split one line of prose after each full stop."""
    ends = [end.end() for end in re.finditer(SENTENCE_END, text)]
    spans = zip([0, *ends], [*ends, len(text)], strict=True)
    return [text[start:end].strip() for start, end in spans if start < end]


def _with_steps_as_bullets(body: str) -> str:
    """Rewrite the log that `git merge --squash` leaves in the form that GitHub gives a squash."""
    introduction, *messages = _LOGGED_COMMIT.split(body)
    parts = [introduction.replace("Squashed commit of the following:", "").strip()]
    for message in messages:
        parts.append("* " + textwrap.dedent(message).strip())
    return "\n\n".join(parts).strip("\n")


def _blocks(body: str) -> list[str]:
    """Return the runs of lines between blank lines. What a colon announces is joined to it."""
    for boilerplate in (_CONFLICT_LIST, _SHORTLOG, _TEMPLATE_HINT, _CHECKLIST_ITEM, _HTML_DETAILS):
        body = boilerplate.sub("", body)
    body = _FENCED.sub(_as_indented_block, body)
    blocks: list[str] = []
    follows_example = False
    for block in _paragraphs(body):
        is_open = bool(blocks) and _is_unfinished(blocks[-1])
        if _is_pasted(block):
            if is_open:
                blocks[-1] += f" {_shortened(block)}"
            follows_example = is_open
            continue
        is_announced = is_open and blocks[-1].endswith(":") and not _is_item(block)
        if is_announced or (follows_example and block[0].islower()):
            blocks[-1] += f" {block}"
        else:
            blocks.append(block)
        follows_example = False
    return blocks


def _is_unfinished(block: str) -> bool:
    if block.endswith(":"):
        return not _is_heading(block)
    return block[-1].isalpha() and not _is_item(block)


def _is_item(block: str) -> bool:
    return re.match(rf"\s*+{_BULLET}", block) is not None


def _as_indented_block(fenced: re.Match[str]) -> str:
    lines = [f"\t{line}" for line in fenced[1].splitlines() if line.strip()]
    return "\n".join(["", *lines, ""])


def _shortened(pasted: str) -> str:
    if "\n" in pasted or len(pasted) > _MAX_EXAMPLE:
        return "…"
    return pasted.strip()


def _paragraphs(body: str) -> Iterator[str]:
    for paragraph in _PARAGRAPH_BREAK.split(body):
        lines = [line.rstrip() for line in paragraph.splitlines()]
        prose = [line for line in lines if not _is_boilerplate(line.strip())]
        is_heading_of_references = len(prose) == 1 and len(lines) > 2 and prose[0] == lines[0]
        if is_heading_of_references and _only_cites(lines[1]) and not lines[0].endswith("."):
            continue
        if prose:
            yield _LINK.sub(r"\1", "\n".join(line.removeprefix("> ") for line in prose))


def _is_boilerplate(line: str) -> bool:
    """Tell whether a line is like `Signed-off-by: …`, `## Summary` or `Fixes #12`."""
    return bool(not line or _TRAILER.fullmatch(line) or re.match("#+ ", line) or _only_cites(line))


def _only_cites(line: str) -> bool:
    rest, references = _REFERENCE.subn("", line)
    return references > 0 and not re.search(r"\w", _CITING_WORDS.sub("", rest))


def _is_heading(text: str) -> bool:
    words = text.split(maxsplit=_MAX_HEADING_WORDS)
    return len(words) <= _MAX_HEADING_WORDS and text.rstrip("*").endswith(":")


def _is_pasted(block: str) -> bool:
    """Tell code, a log or a table from prose, which may be indented too."""
    if re.match(r"\s*+(?:\$ |>>> |\||diff --git |Traceback \()", block):
        return True
    lines = block.splitlines()
    rows_of_table = sum(re.search(r"\S(?: {3}|\t)", line) is not None for line in lines)
    if rows_of_table > len(lines) / 2:
        return True
    if not block.startswith((" ", "\t")) or _is_item(block):
        return False
    words = block.split()
    plain_words = [word for word in words if word.strip(".,\"'`").isalpha()]
    return not (block.endswith((".", '."')) and len(plain_words) > 0.7 * len(words))
