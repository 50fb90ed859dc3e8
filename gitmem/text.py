"""Make text from a repository safe for whoever reads it, and clip it.

Commit messages, code and memories may hold anything. Each reader has a function here: a terminal,
a model, a markdown page, a comment on a forge, and Mermaid.

Hooks import this module, so its patterns are strings, which `re` compiles at their first use.
"""

import re

REPLACEMENT_CHARACTER = "\ufffd"

# These variation selectors count as printable, yet can spell words that nobody sees.
_SELECTORS = "\U000e0100-\U000e01ef"
# Marks of direction and variation selectors also occur in honest prose, so they leave no trace.
_DROPPED = f"[\u061c\u200e\u200f{_SELECTORS}]"
# Controls other than the tab, line separators, overrides of direction, surrogates and tags.
_REPLACED = (
    "[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e00ff]"
)
_TERMINAL_ESCAPE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]{0,200}(?:\x07|\x1b\\))"

_ROLE = "(?:system|user|human|assistant|developer)"
_GAP = r"[\s\u200b-\u200f\u2060\ufeff]"
# The `<` of our own tags, and of those by which a host speaks to its model.
_HOST_TAG = rf"""(?xi)
    <(?=(?:{_GAP}|/)*+ (?:
        gitmem | system[-_] | task-notification | function_ | tool_(?:use|result|call|response)
        | user_instructions | environment_context | \|
    ))
    # A role is a tag, unless it is a type's argument, as in `List<User>`.
    | (?: (?<!\w)< | <(?={_GAP}*+(?-i:[/a-z])) )
      (?=(?:{_GAP}|/)*+ {_ROLE} (?:{_GAP}*+/?> | \s++[\w-]++=))
"""
# The `<` of anything else that might be a host's tag. Code is full of these.
_POSSIBLE_TAG = rf"(?i)<(?=\s*/|\s*(?:{_ROLE}|\w+[-_:][\w-]+[ >]))"
# The `[` of our block for a host that takes square brackets. `items[0]` is no such thing.
_SQUARE_TAG = r"(?i)\[(?=\s*(?:/\s*)?gitmem[-_ ]?memory)"

# A name in backticks, or an address, which would otherwise become a link.
_MARKDOWN_LITERAL = r"`([^`]+)`|((?:\b[a-z][a-z\d+]{1,15}://|\bwww\.)[^\s`]*[^\s`.,;:)\]>'\"])"
# Besides CommonMark's own: Obsidian's tags, maths, highlights, comments and block ids, and the
# braces of a site generator's templates.
_MARKDOWN_SPECIAL = (
    r"[\\`*\[\]<|~$^]|(?<![^\W_])_|_(?![^\W_])|#(?!\d+\b)|&(?=#?\w+;)|=(?==)|%(?=%)|(?<=\{)[{%]"
)
_MARKDOWN_BLOCK_START = r"^(\d+(?=[.)](?: |$))|(?=[-+>=#]))"

_PLAIN_WORD = (
    r"""["'(]*(?:[^\W_]+(?:['\u2019/-][^\W\d_]+)*|\d+(?:[-.,]\d+)+%?|\d+%|[-→←…])"""
    r"""["')]*+[.,;:?!…]*+["')]*+"""
)
_CODE_SPAN_OR_WORD = (
    r"""(?<!\S)(?P<before>[("']?)`(?P<code>[^`]+)`(?P<after>["').,;:?]*)(?!\S)|\S+"""
)
_WORD_IN_PUNCTUATION = r"""(?P<before>["(]*)(?P<code>.+?\(.*\)|.+?)(?P<after>[".,;:?…)]*)"""

SENTENCE_END = r"(?<!\b[a-z]\.[a-z])(?<!\betc)(?<!\bvs)[.!?](?= [^a-z])|。"


def for_terminal(text: str) -> str:
    """Replace what could steer a terminal, reorder or hide text, or start a line of its own.

    Spaces and tabs stay as they are, so it suits a line of code.
    """
    if text.isascii() and text.isprintable():
        return text
    return re.sub(_REPLACED, REPLACEMENT_CHARACTER, re.sub(_DROPPED, "", text))


def one_line(text: str) -> str:
    """Put prose on one line, drop its invisible characters and replace its controls."""
    line = " ".join(text.split())
    if not line.isprintable():
        import unicodedata

        # Not by `isprintable`: which characters are assigned depends on Python's version.
        line = "".join(char for char in line if unicodedata.category(char) != "Cf")
    return for_terminal(line)


def escape_host_tags(text: str, replacement: str) -> str:
    """Replace the `<` of each tag that could close our block or pass for the host's own.

    Other markup stays as it is, so it suits code that a model has asked to see.
    """
    if "<" not in text:
        return text
    return re.sub(_HOST_TAG, replacement, text)


def for_model(text: str) -> str:
    """Put prose on one line for a model, with nothing invisible and nothing like a delimiter.

    Such text arrives unasked, so whatever merely looks like a host's tag is escaped too.
    """
    if "\x1b" in text:
        text = re.sub(_TERMINAL_ESCAPE, "", text)
    text = " ".join(text.split())
    if not text.isprintable():
        text = "".join(filter(str.isprintable, text))
    if not text.isascii():
        text = re.sub(f"[{_SELECTORS}]", "", text)
    if "[" in text:
        text = re.sub(_SQUARE_TAG, "&#91;", text)
    if "<" in text:
        text = escape_host_tags(re.sub(_POSSIBLE_TAG, "&lt;", text), "&lt;")
    return text


def markdown_text(text: str) -> str:
    """Write one line of markdown that stays text, on GitHub and in Obsidian alike.

    What stood in backticks is shown as code, and so is an address.
    """
    line = one_line(text)
    parts: list[str] = []
    position = 0
    for literal in re.finditer(_MARKDOWN_LITERAL, line):
        between = _escape_markdown(line[position : literal.start()])
        if parts and not between:
            between = " "  # two spans that touch would read as one fence
        parts += [between, markdown_code(literal[1] or literal[2])]
        position = literal.end()
    parts.append(_escape_markdown(line[position:]))
    return re.sub(_MARKDOWN_BLOCK_START, r"\1\\", "".join(parts))


def markdown_code(text: str) -> str:
    """Write one line as a code span, or as escaped text where a span would not be safe."""
    line = one_line(text).strip()
    # Obsidian's Dataview runs a span that starts so, and a site generator would read the braces.
    if not line or line.startswith(("=", "$=")) or re.search(r"`|\{[{%]|%%", line):
        return _escape_markdown(line)
    return f"`{line}`"


def _escape_markdown(text: str) -> str:
    return re.sub(_MARKDOWN_SPECIAL, r"\\\g<0>", text)


def forge_text(text: str) -> str:
    """Write markdown for a comment on a forge, with all but plain words set as code.

    Backslashes would not do: a forge looks for mentions, numbers and addresses in the rendered
    text, and spares only code.
    """
    words = []
    for piece in re.finditer(_CODE_SPAN_OR_WORD, text):
        if re.fullmatch(_PLAIN_WORD, piece[0]):
            words.append(piece[0])
            continue
        parts = piece if piece["code"] else re.fullmatch(_WORD_IN_PUNCTUATION, piece[0])
        if parts:
            words.append(parts["before"] + forge_code(parts["code"]) + parts["after"])
    return " ".join(words)


def forge_code(text: str) -> str:
    """Write a code span, with a fence longer than any run of backticks inside it."""
    backtick_runs = re.findall("`+", text)
    if not backtick_runs:
        return f"`{text}`"
    fence = max(backtick_runs, key=len) + "`"
    return f"{fence} {text} {fence}"


def mermaid_label(text: str) -> str:
    """Escape text for use between double quotes in a Mermaid diagram."""
    return re.sub(r'["#<>&`%\\]', lambda match: f"#{ord(match[0])};", text)


def clip(text: str, limit: int | None) -> str:
    """Put text on one line of at most about `limit` characters, cut at a sentence or a word."""
    if limit is None:
        return " ".join(text.split())
    # No more words than that can fit, and a pasted log need not be split to its end.
    line = " ".join(text.split(maxsplit=limit))
    if len(line) <= limit:
        return line
    shortest = limit * 2 // 3
    sentence_end = line.rfind(". ", shortest, limit)
    if sentence_end > 0:
        return f"{line[: sentence_end + 1]} …"
    word_end = max(line.rfind(" ", 0, limit), shortest)
    return line[:word_end].rstrip(",;:") + "…"


def clip_sentences(text: str, limit: int) -> str:
    """Keep as many whole sentences as fit, or else the start of the first.

    It never cuts inside backticks, so the result can go to `markdown_text`.
    """
    line = one_line(text)
    if len(line) <= limit:
        return line
    ends = [match.end() for match in re.finditer(SENTENCE_END, line[: limit + 2])]
    for end in reversed(ends):
        if end > limit // 8 and not _ends_inside_backticks(line[:end]):
            return line[:end]
    start = line[: max(line.rfind(" ", 0, limit), limit // 2)]
    if _ends_inside_backticks(start):
        start = start.rpartition("`")[0]
    return start.rstrip(" ,;:") + "…"


def _ends_inside_backticks(text: str) -> bool:
    return text.count("`") % 2 == 1
