"""Make a memory of loose values, from front matter or an import. Nothing in them is trusted."""

import posixpath
import re
from typing import Any

from gitmem.git.process import unescape_path
from gitmem.memory.anchors.lines import MAX_RUNS
from gitmem.memory.files.dates import AmbiguousDate, read_date
from gitmem.memory.files.front_matter import plain_key
from gitmem.memory.model import DEFAULT_KIND, FORMAT, QA, Anchor, Memory

KNOWN_KEYS = frozenset(
    """format id kind created date title anchors about supersedes tags agent conversation source
    expires pinned confirmed""".split()  # noqa: SIM905
)
MAX_ANCHORS = 50
MAX_LABEL = 200
_MAX_LISTED = 100
_ID = re.compile(r"[a-z0-9][a-z0-9_.-]{0,63}")
_TRUE_WORDS = ("true", "yes", "y", "on", "1")
_FALSE_WORDS = ("false", "no", "n", "off", "0")
# `path:symbol`. The colon of `Class::method`, of `C:\` or of a URL does not split it.
_PATH_AND_SYMBOL = r"(?s)(.*?)(?<!:):(?![:\\/])(.*)"
_LINE_NUMBERS = r"L?\d+(?:[-:,]L?\d*)*"
_LINES_PRINT = r"\b[1-9]\d{0,4}:[0-9a-f]{8}\b"
_KIND_SPELLINGS = {"note": DEFAULT_KIND, "q&a": QA, "q_and_a": QA, "qna": QA}


def tidy_tags(tags: list[str]) -> tuple[str, ...]:
    """Split tags at commas, and drop their case, any leading `#`, and repeats."""
    tidy = []
    for part in ",".join(tags).split(","):
        if tag := " ".join(part.split()).lstrip("#").lower():
            tidy.append(tag[:MAX_LABEL])
    return tuple(dict.fromkeys(tidy))[:_MAX_LISTED]


class Fields:
    """Reads typed values from loose ones. What it cannot understand is listed in `problems`."""

    def __init__(self, values: dict[str, Any]) -> None:
        self._values = {plain_key(key): value for key, value in values.items()}
        self.problems: list[str] = []

    def memory(self, defaults: Memory) -> Memory:
        """Make a memory of the values, with those of `defaults` for what they lack."""
        version = self._format()
        kind = plain_key(self.text("kind"))[:40]
        ids = self._ids("id")
        created = self._date("created", defaults.created) or self._date("date", defaults.created)
        memory = defaults._replace(
            format=version,
            id=ids[0] if ids else defaults.id,
            kind=_KIND_SPELLINGS.get(kind, kind) or defaults.kind,
            created=created or defaults.created,
            supersedes=self._ids("supersedes"),
        )
        if version > FORMAT:  # only the keys above are promised to keep their meaning
            self.problems.clear()
            return memory
        if self.has_anchors:
            memory = memory._replace(anchors=self._anchors())
        return memory._replace(
            tags=tidy_tags(self._texts("tags")),
            agent=self.text("agent")[:MAX_LABEL],
            conversation=self.text("conversation")[:MAX_LABEL],
            source=self.text("source")[:MAX_LABEL],
            expires=self._date("expires"),
            pinned=self._boolean("pinned", self._values.get("pinned")),
            confirmed=self._date("confirmed")[:10],
            given_title=self.text("title")[:1000],
        )

    @property
    def has_anchors(self) -> bool:
        return "anchors" in self._values or "about" in self._values

    def text(self, key: str) -> str:
        """Read a single value as text. Returns "" if there is none."""
        value = self._values.get(key)
        if value is None:
            return ""
        if isinstance(value, (dict, list)):
            self.problems.append(f"{key} must be one value")
            return ""
        return str(value).strip()

    def _format(self) -> int:
        number = self.text("format")
        if re.fullmatch(r"\d{1,6}(?:\.\d+)?", number):
            return int(float(number))
        if number:
            self.problems.append(f"format {number[:20]!r} is not a number")
        return FORMAT

    def _list(self, key: str) -> list[Any]:
        """Read a list. A single value counts as a list of one."""
        value = self._values.get(key)
        if isinstance(value, list):
            return value
        if value in (None, ""):
            return []
        return [value]

    def _texts(self, key: str) -> list[str]:
        items = self._list(key)
        if any(isinstance(item, (dict, list)) for item in items):
            self.problems.append(f"{key} must be a list of words")
        return [str(item) for item in items if isinstance(item, (str, int, float))]

    def _ids(self, key: str) -> tuple[str, ...]:
        words = " ".join(self._texts(key)).lower().replace(",", " ").split()
        if bad := [word for word in words if not _ID.fullmatch(word)]:
            self.problems.append(f"{key} {bad[0][:40]!r} is not an id")
        return tuple(dict.fromkeys(filter(_ID.fullmatch, words)))[:_MAX_LISTED]

    def _date(self, key: str, hint: str = "") -> str:
        """Read a date. `hint`, the date in the file's name, settles an ambiguous one."""
        text = self.text(key)
        if not text or (key == "expires" and text.lower() == "never"):
            return ""
        try:
            return read_date(text)
        except ValueError as error:
            if isinstance(error, AmbiguousDate):
                for reading in error.readings:
                    if reading[:10] == hint[:10]:
                        return reading
            self.problems.append(f"{key} {error}; write it as YYYY-MM-DD")
        return ""

    def _boolean(self, key: str, value: object) -> bool:
        word = str(value or "false").strip().lower()
        if word not in _TRUE_WORDS and word not in _FALSE_WORDS:
            self.problems.append(f"{key} must be true or false")
        return word in _TRUE_WORDS

    def _anchors(self) -> tuple[Anchor, ...]:
        items = self._list("anchors") + self._list("about")
        anchors = filter(None, map(self._anchor, items[:MAX_ANCHORS]))
        return tuple(dict.fromkeys(anchors))

    def _anchor(self, item: object) -> Anchor | None:
        anchor = Anchor()
        if isinstance(item, str):
            anchor = loose_anchor(item)
        elif isinstance(item, dict):
            anchor = self._anchor_from_mapping(Fields(item))
        if not anchor.target or len(anchor.target) > 2000 or re.search("[\0\r\n]", anchor.target):
            self.problems.append("an anchor names no path or symbol")
            return None
        path = inside_path(anchor.path)
        if path is None:
            self.problems.append(f"the anchor {anchor.path[:60]!r} leads outside the repository")
            return None
        return anchor._replace(path=path)

    def _anchor_from_mapping(self, fields: "Fields") -> Anchor:
        path = fields.text("path")
        hashes = fields.text("hash").lower()[:1000]
        if hashes:  # with no hash a person wrote it, and a backslash is Windows's
            path = unescape_path(path)
        commit = fields.text("commit").lower()
        if not re.fullmatch("[0-9a-f]{7,64}", commit):
            commit = ""
        return Anchor(
            path=path,
            symbol=fields.text("symbol"),
            hash=" ".join(re.findall(r"\b\w++:\w+", hashes)),
            commit=commit,
            mentioned=self._boolean("mentioned", fields.text("mentioned")),
            edited=self._boolean("edited", fields.text("edited")),
            lines=" ".join(re.findall(_LINES_PRINT, fields.text("lines"))[:MAX_RUNS]),
        )


def loose_anchor(target: str) -> Anchor:
    """Take apart a target as a person types it, with no look at the repository."""
    head = target.strip()
    if match := re.fullmatch(_PATH_AND_SYMBOL, head):
        head, symbol = match.groups()
        if re.fullmatch(_LINE_NUMBERS, symbol):
            return Anchor(head)
        if symbol:
            return Anchor(head, symbol)
    from callgraph.languages import deep_language_of

    is_text_file = re.search(r"\.(?:md|rst|txt|toml|ya?ml|ini|cfg|json|xml|lock)$", head)
    if "/" in head or "\\" in head or is_text_file or deep_language_of(head):
        return Anchor(head)
    return Anchor(symbol=head.removesuffix("()"))


def inside_path(path: str) -> str | None:
    """Write a path as git would list it. Returns None if it leads outside the work tree."""
    if not path:
        return ""
    path = path.replace("\\", "/")
    plain = posixpath.normpath(path)
    if re.match(r"/|~/|[A-Za-z]:/|\.\.?(?:/|$)", plain) or ".git" in plain.lower().split("/"):
        return None
    if path.endswith("/"):
        return f"{plain}/"
    return plain
