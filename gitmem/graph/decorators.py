"""Read a definition's decorators, since a framework calls what it finds by one of them."""

import re
from collections.abc import Iterable

from gitmem.history.alignment import is_comment

# As Python, TypeScript and Java write them; as Rust and PHP do; and as C# does.
_DECORATOR = re.compile(r"\s*(?:@|#\[|\[(?=[A-Z]))((?:\w+(?:\.|::))*(\w+))")
# These only speak to the language or a linter, and hand the code to nobody.
_INERT = re.compile(
    r"staticmethod|classmethod|(?:cached_)?property|[gs]etter|abstractmethod|overload|dataclass"
    r"|(?:lru_)?cache|(?:async)?contextmanager|wraps|final|[Dd]eprecated|Obsolete|Suppress\w*"
    r"|Nullable|No[nt]Null|SafeVarargs|inline|cold|derive|cfg\w*|allow|expect|deny|doc|must_use"
    r"|track_caller|repr|non_exhaustive|interface"
)


def find_decorators(lines: Iterable[str], name: str) -> list[str]:
    """Name the decorators in a definition's lines, up to the line that holds its `name`."""
    own_name = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
    decorators = []
    for line in lines:
        if match := _DECORATOR.match(line):
            if not _INERT.fullmatch(match[2]):
                decorators.append(match[1])
            line = re.sub(r"\([^()]*\)", "", line[match.end() :])
        if own_name.search(line) and not is_comment(line):
            break
    return decorators
