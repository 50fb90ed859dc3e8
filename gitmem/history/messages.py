"""What a commit message says, apart from its boilerplate."""

import re

_TRAILER = re.compile(
    r"(?:[A-Za-z]+(?:-[A-Za-z]+)+|Bug|CQ|Cc|Refs?|Signed off by|Reviewers?|Subscribers): \S.*"
    r"|\(cherry picked from commit \w+\)|This reverts commit \w+(?:[.,]|, reversing)?"
    r"|changes made to \w+\.|See merge request \S+|--HG--|(?:branch|extra|rename) : .*"
    r"|-{3,}|\* \* \*"
)
_REFERENCE = re.compile(r"#\d+|\bgh-\d+|https?://\S{1,300}/\d+\b", re.IGNORECASE)
_CITING_WORDS = re.compile(
    r"\b(?:fix(?:e[sd])?|close[sd]?|resolve[sd]?|refs?|see|pr|related|to|issues?|and)\b",
    re.IGNORECASE,
)
# An indented block follows a blank line; a wrapped list item does not.
_PASTED = re.compile(r"^```(?s:.*?)^```|(?<=\n\n)(?:(?: {4}|\t).*\n*)+", re.MULTILINE)
_CLOSING = re.compile(r"^[ \t]*+(?i:fix|close|resolve)\w*:? #\d+.*", re.MULTILINE)
_CONFLICT_LIST = re.compile(r"^#? ?Conflicts:\n\n?(?:#?[ \t]+\S+\n?)+", re.MULTILINE)
_FILLER = frozenset(
    """a add added address addressed again all amend an and apply bit bug bugs build change changed
    changes changelog checkpoint chore ci clean cleanup code comment comments commit correct doc
    docs done edit edits error errors feat feedback few file files fix fixed fixes fixing fixup
    flake8 for format formatting from import improve improvements in init initial issue issues lint
    linter linting little make merge minor misc more mypy nit nits of oops pep8 pr progress refactor
    pull refactored refactoring remove requests revert review run s see small some squash stuff
    style suggestion suggestions temp test tests the things tidy tmp to tweak tweaks typo typos up
    update updated updates version wip work""".split()  # noqa: SIM905
)
# A step of a squashed branch must share this many words with the subject or the code.
_SHARED_WORDS = 2


def topic_words(text: str) -> set[str]:
    """The words that say what a text is about, cut short so that their endings do not matter."""
    found = (word.lower() for word in re.findall(r"[A-Z]?[a-z]{3,}|[^\W\d_]{3,}", text))
    return {word[:5] for word in found if word not in _FILLER}


def without_pasted_output(message: str) -> str:
    """Logs and benchmarks make poor quotes, and their numbers are not issues."""
    return _PASTED.sub(lambda block: "\n".join([*_CLOSING.findall(block[0]), "\n"]), message)


def says_something(text: str) -> bool:
    """False for "wip", "fix tests", "Update app.py" and their like."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<!\S)\S+\.\w{1,4}\b", "", text).lower())
    return any(word not in _FILLER for word in words)


def _is_trailer(line: str) -> bool:
    rest, cited = _REFERENCE.subn("", line)
    only_cites = cited > 0 and not re.search(r"\w", _CITING_WORDS.sub("", rest))
    return only_cites or _TRAILER.fullmatch(line) is not None


def reason_in(body: str, subject: str, code: str = "") -> str:
    """The body as one line, without trailers, and of a squashed branch only the relevant steps."""
    lines = without_pasted_output(_CONFLICT_LIST.sub("", body)).splitlines()
    text = "\n".join(line.rstrip() for line in lines if not _is_trailer(line.strip()))
    paragraphs = [" ".join(part.split()) for part in re.split(r"\n\s*\n|\n(?=[*-] )", text)]
    is_squash = re.search(r"\(#\d+\)", subject) is not None
    prose: list[str] = []
    steps: list[str] = []
    for paragraph in dict.fromkeys(paragraphs):
        bare = paragraph.lstrip("*- ")
        if not says_something(bare) or repeats(bare, subject):
            continue
        if not (is_squash and paragraph.startswith("* ")):
            prose.append(paragraph)
        elif len(topic_words(bare) & topic_words(f"{subject} {code}")) >= _SHARED_WORDS:
            steps.append(bare)
    # In a squashed branch the bullets are its commits' subjects; the prose is where reasons are.
    return " ".join([*prose, "; ".join(step.rstrip(".") for step in steps)]).strip()


def repeats(text: str, subject: str) -> bool:
    """Whether the text has next to no word that the subject lacks."""
    ours, theirs = (set(re.findall(r"[^\W\d_]{3,}", each.lower())) for each in (text, subject))
    return len(ours - theirs - _FILLER) <= len(ours) // 8
