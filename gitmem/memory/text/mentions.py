"""Find the words of a text that can only be meant as code."""

import re

from gitmem.memory.files.fields import inside_path, loose_anchor
from gitmem.memory.model import Anchor

_MAX_MENTIONS = 30
_FENCED_CODE = re.compile(r"(?ms)^[ \t]*+(```|~~~).*?(?:^[ \t]*+\1|\Z)")
_URL = re.compile(r"\b\w+://\S+|\[redacted[^][]*\]")
_MENTION = re.compile(r"`([^`\n]{1,200})`|(?<![\w$@./-])([\w$./][\w$./:#-]{0,200})(\()?")
_NAME = re.compile(r"[A-Za-z_$][\w$]*(?:(?:\.|::|#)[A-Za-z_$][\w$]*)*")
_PATH = re.compile(r"[\w$./-]*\w\.[A-Za-z]\w*(?::[\w$.:-]+)?|[\w.-]+(?:/[\w.-]+)+")
_SPELLED_LIKE_CODE = re.compile(
    r"[A-Za-z\d]_+[A-Za-z\d]|^_+[a-z]+[^_]$|[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}"
)
# Names that are spelled like code, and are nearly always meant as themselves.
_BRANDS = frozenset(
    """github gitlab javascript typescript postgresql mysql sqlite mongodb graphql macos ios oauth
    openssl openapi pypi websocket websockets powershell youtube numpy
    json html http https yaml toml uuid ascii post head null true false todo note""".split()  # noqa: SIM905
)


def is_ordinary_word(name: str) -> bool:
    """Return whether a name could be a word of prose: it has no underscore, hump or dot."""
    return not (_SPELLED_LIKE_CODE.search(name) or re.search(r"\.|::|#", name))


def mentions(text: str) -> list[str]:
    """List the names and paths in a text. An ordinary word counts in backticks or as `word()`."""
    targets: dict[str, None] = {}
    for match in _MENTION.finditer(_prose(text)):
        if target := _target_in(match):
            targets[target] = None
        if len(targets) >= _MAX_MENTIONS:
            break
    return list(targets)


def words_in_capitals(text: str) -> list[str]:
    """List the words such as TIMEOUT, which are code only if a constant has that name."""
    words = re.findall(r"(?<![\w./-])[A-Z][A-Z\d]{3,}(?![\w/-])", _prose(text))
    names = [word for word in words if word.lower() not in _BRANDS]
    return list(dict.fromkeys(names))[:_MAX_MENTIONS]


def _prose(text: str) -> str:
    return _URL.sub(" ", _FENCED_CODE.sub(" ", text))


def _target_in(match: re.Match[str]) -> str | None:
    quoted, bare, bracket = match.groups("")
    if quoted:
        word = re.sub(r"\(.*\)$", "", quoted.strip())
        is_call = quoted.endswith(")")
    else:
        word = bare.rstrip(".:#-")
        is_call = bool(bracket) and match.string.startswith(")", match.end())
    word = re.sub(r"^(?:self|this|cls)\.(?=[\w$]+$)", "", word)
    is_name = _NAME.fullmatch(word)
    if is_name and is_ordinary_word(word):
        if len(word) < 2 or not (quoted or is_call):
            return None
        return f"{word}()" if is_call else word
    if not is_name and not _PATH.fullmatch(word):
        return None
    is_abbreviation = re.fullmatch(r"\w(?:\.\w)+", word)
    if not quoted and (word.lower() in _BRANDS or is_abbreviation):
        return None
    return word


def loose_anchors(text: str) -> tuple[Anchor, ...]:
    """Guess anchors for a file that lists none. Wrong guesses are dropped when it is judged."""
    anchors = []
    for anchor in map(loose_anchor, mentions(text)):
        path = inside_path(anchor.path)
        if path is not None:
            anchors.append(anchor._replace(path=path, mentioned=True))
    return tuple(anchors)
