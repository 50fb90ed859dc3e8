"""Read a comment or a description as prose, without what a forge's users put around that."""

import re
from collections.abc import Container, Iterator
from functools import lru_cache

from gitmem.forge.model import Discussion
from gitmem.history.passages import Passage, passages_of
from gitmem.text import clip

# Whatever follows is a log, and not worth the time.
_MAX_BODY = 20_000
_MAX_COMPLAINT = 95
_MIN_WORDS = 3

_HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)|<details\b.*?(?:</details>|\Z)", re.DOTALL)
_FENCE = re.compile(r"[ \t]*+(```+|~~~+)[^`]*")
# Where the mail that a reply was sent by turns to the message that it answers, or to a signature.
_END_OF_MAIL = re.compile(r"^(?:On .{10,200}\s?.{0,100}wrote:|-- |Sent from my .*)$", re.MULTILINE)
# A quoted reply, a rule, a picture, a command to a bot, a heading in bold, a credit, a list of
# addressees, a line of a compiler, or a row of a table.
_NO_PROSE = re.compile(
    r" {0,3}>.*|\s*+(?:[-*_] ?){3,}|\s*+(?:\[?!\[|<img\b|<video\b).*|/[a-z-]+(?: \S+){0,4}"
    r"|\*\*[^*]{1,80}\*\*:?|_?Originally posted by @.*|(?:@[\w-]++ ?)++|\S+:\d+:.*"
    r"|[^|`]*+(?:\| [^|`]*+){2,}|<h\d>.*"
)
# Its author has taken it back.
_STRUCK_OUT = re.compile(r"(~~?)(?=[^\W\d])[^~\n]{1,1000}(?<=\S)\1|<(s|del|strike)>.{0,1000}?</\2>")
_EMPHASIS = re.compile(r"(`[^`\n]*+`)|(?<![\w*])(\*\*?|__?)(?=[^\W_])([^*_\n]{1,200})\2(?![\w*])")
_TAG = re.compile(r"</?(?:p|br|b|i|em|strong|code|sup|sub|[uo]l|li) ?/?>")
_EMOTICON = re.compile(r"(?<!\S)(?:[:;]-?[()PpD/]|:[a-z_+1]{2,20}:)(?!\S)")
_LONG_ADDRESS = re.compile(r"(?<!\]\()(https?://\S{50})\S{9,}(?<![.,;:)?])")
_ANNOUNCED_ADDRESS = re.compile(r": *+\n\s*+https?://\S++ *+$", re.MULTILINE)
_COMPLAINT = re.compile(r"(?i)\b\w*(?:error|warning|exception|panic)(?: \w{1,8})?: \S.*")
_ADDRESSEES = re.compile(r"^(?:@[\w-]++[,:]? ++)+(?=[A-Z`]|i\b|[a-z]++[,.])")
_COMMIT_ID = r"(?:\b(?=[a-f]*\d)[0-9a-f]{7,64}\b|https?://\S+/commits?/[0-9a-f]{7,64})"
# These open a remark and say nothing of the code: "ACK 1a2b3c4", "In 1a2b3c4:", "nit:", "Oh, …".
_VERDICT = rf"(?:(?:[\w-]++ ){{0,2}}[a-z-]{{0,5}}N?ACK|[LS]GTM|\+1)\b(?: {_COMMIT_ID})?[\s.,:;!-]*+"
_IN_COMMIT = rf"""(?:[Ii]n )?(?:commit )?{_COMMIT_ID}(?: ["(][^")]*+[")])?:\s*+"""
_LABEL = r"(?i:(?:[\w-]{1,10} )?nit(?:pick)?s?|edit|update|nb|note|fwiw|btw) ?[:,]\s*+"
_INTERJECTION = (
    r"(?i:hi|hello|ah|oh|hm+|ok(?:ay)?|well|indeed|right|true|sure|agreed|done|fixed|sorry|I see"
    r"|thanks|thank you|(?:good|nice|great) (?:catch|point|idea|find|question)|makes sense)"
    r"[.,!]++(?:\s++|$)"
)
_OPENING = re.compile(f"(?:{_VERDICT}|{_IN_COMMIT}|{_LABEL}|{_INTERJECTION})++")


@lru_cache(maxsize=512)
def passages_in(body: str, template: frozenset[str] = frozenset()) -> list[Passage]:
    """Return what the author of a comment says in their own words.

    `template` holds the lines of the form that they filled in, if they did.
    """
    passages = []
    for passage in passages_of(_own_text(body, template)):
        sentences = [_without_opening(sentence) for sentence in passage.sentences]
        if sentences := list(filter(None, sentences)):
            passages.append(passage._replace(sentences=sentences, step=""))
    return passages


def without_self_quotation(discussion: Discussion) -> str:
    """Return a description. In an issue that was made of its author's comment, that is no quote."""
    if re.search(rf"Originally posted by @{re.escape(discussion.author)} ", discussion.body):
        return re.sub(r"(?m)^(?:> ?| {4,})", "", discussion.body)
    return discussion.body


def searchable_text(body: str) -> str:
    """Return a text without the replies that it quotes. Its logs stay, as errors are searched for.

    It is empty if it is no more than a verdict, such as "LGTM, thanks".
    """
    lines = _HIDDEN.sub("", body[:_MAX_BODY]).splitlines()
    own = [_without_opening(line) for line in lines if not _NO_PROSE.fullmatch(line)]
    text = "\n".join(line for line in own if line.strip())
    if text.isascii() and len(text.split(maxsplit=_MIN_WORDS)) < _MIN_WORDS:
        return ""
    return text


def quoted_in(body: str) -> list[Passage]:
    """Return what a comment quotes at its start, and so replies to."""
    quotation = re.match(r"(?:\s*+>.*)++", body[:_MAX_BODY])
    if quotation is None:
        return []
    return passages_in(re.sub(r"(?m)^\s*+> ?", "", quotation[0]))


def code_in(body: str) -> list[str]:
    """Return the lines of a comment's blocks of code."""
    return [line for part in _parts(body) if isinstance(part, list) for line in part]


def _parts(body: str) -> Iterator[str | list[str]]:
    """Yield each line of text, and each block of code as a list of its lines."""
    lines = iter(body[:_MAX_BODY].splitlines())
    for line in lines:
        opening = _FENCE.fullmatch(line)
        if opening is None:
            yield line
            continue
        block = []
        for inner in map(str.strip, lines):
            if inner.startswith(opening[1]):
                break
            if inner:
                block.append(inner)
        yield block


def _own_text(body: str, template: Container[str]) -> str:
    """Leave out what others wrote, and the markup that a commit message would not have."""
    body = _ANNOUNCED_ADDRESS.sub(".\n", _HIDDEN.sub("", body[:_MAX_BODY]))
    kept = []
    for part in _parts(_END_OF_MAIL.split(body, maxsplit=1)[0]):
        if isinstance(part, list):
            kept += _gist(part)
        elif part.strip() in template or _NO_PROSE.fullmatch(part):
            kept.append("")
        else:
            kept.append(_without_opening(_without_markup(part)))
    return "\n".join(kept)


def _gist(block: list[str]) -> list[str]:
    """Cut a log to its first complaint, which may end the sentence that leads up to it."""
    for line in block:
        if complaint := _COMPLAINT.search(line):
            return ["```", clip(complaint[0], _MAX_COMPLAINT), "```"]
    return ["```", *block, "```"]


def _without_markup(line: str) -> str:
    line = _EMOTICON.sub("", _TAG.sub("", _STRUCK_OUT.sub("", line)))
    line = _LONG_ADDRESS.sub(r"\1…", line)
    return _EMPHASIS.sub(lambda match: match[1] or match[3], line)


def _without_opening(sentence: str) -> str:
    sentence = _ADDRESSEES.sub("", sentence)
    if opening := _OPENING.match(sentence):
        return sentence[opening.end() :]
    return sentence
