"""Read a memory file however it was saved, and write one that reviews well."""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Iterator
from typing import Any

from callgraph.text import to_utf8
from gitmem.git.process import encode, escape_path
from gitmem.memory.files import confirmations, front_matter
from gitmem.memory.files.dates import read_date
from gitmem.memory.files.fields import KNOWN_KEYS, Fields
from gitmem.memory.model import DEFAULT_KIND, FORMAT, QA, Anchor, Memory
from gitmem.memory.text.mentions import loose_anchors

MAX_FILE_BYTES = 1_000_000
MAX_KEYS = 1000
ID_LENGTH = 12
_MAX_STRAY_NULS = 20
_SLUG_LENGTH = 48

Cleaner = Callable[[str], str]


def decode(data: bytes) -> str | None:
    """Decode a file in any usual encoding, with Unix line endings. None if it is binary."""
    text = to_utf8(data)
    # A few stray NULs do not make a file binary, and UTF-16 has far more.
    if not text and data.count(0) < _MAX_STRAY_NULS:
        text = to_utf8(data.replace(b"\0", b""))
    if text is None:
        return None
    return text.decode().replace("\r\n", "\n").replace("\0", "")


def derived_id(text: str) -> str:
    """Make an id from a text, the same in every clone."""
    return "a" + hashlib.sha256(encode(text)).hexdigest()[: ID_LENGTH - 1]


def id_in_name(name: str) -> str:
    """Give a memory that states no id the end of its file's name, or else a hash of that name."""
    if match := re.search(rf"(?i)(?:^|[-/])([0-9a-f]{{{ID_LENGTH}}})\.\w+$", name):
        return match[1].lower()
    return derived_id(name)


def read(data: bytes, name: str, clean: Cleaner) -> tuple[Memory, list[str]]:
    """Read a file as a memory, and list what is wrong with it. It never fails.

    `name` starts at `notes/` or `qa/`.
    """
    problems: list[str] = []
    blocks, body, closed = _split_file(data, problems)
    values, broken = front_matter.load(blocks)
    if not closed:
        problems.append("its front matter has no closing ---")
    if broken:
        problems.append(f"its front matter is not YAML at {clean(broken[0].text).strip()[:40]!r}")
    # What could not be understood is still worth finding.
    written = "\n".join([body.strip()] + [block.text.strip() for block in broken])
    body = clean(written)
    safe_values = clean_values(values, clean)
    if body != written or safe_values != values:
        clean = _also_hiding_secrets_of([written, *strings_in(values)], clean)
        body = clean(written)
        safe_values = clean_values(values, clean)
    body = body.strip()
    fields = Fields(safe_values)
    defaults = Memory(
        id=id_in_name(name),
        kind=QA if name.startswith("qa/") else DEFAULT_KIND,
        text=body,
        created=_date_in_name(name),
        extra=clean_extra([block for block in blocks if block not in broken], clean),
    )
    if not fields.has_anchors:
        defaults = defaults._replace(anchors=loose_anchors(body))
    memory = fields.memory(defaults)
    if not (body or memory.given_title or memory.supersedes or problems):
        problems.append("it has no text")
    return memory, problems + fields.problems


def _split_file(data: bytes, problems: list[str]) -> front_matter.Split:
    """Decode and split a file, within the limits. What is wrong is added to `problems`."""
    text = decode(data[:MAX_FILE_BYTES])
    if text is None:
        problems.append("it is not text")
        text = ""
    elif len(data) > MAX_FILE_BYTES:
        problems.append("it is over 1 MB, so only its start is read")
    if front_matter.has_conflict(text):
        problems.append("it has conflict markers")
        text = front_matter.without_conflict_markers(text)
    split = front_matter.split(text)
    if len(split.blocks) <= MAX_KEYS:
        return split
    problems.append(f"its front matter has over {MAX_KEYS:,} keys, so the rest is read as text")
    rest = "".join(block.text for block in split.blocks[MAX_KEYS:])
    return split._replace(blocks=split.blocks[:MAX_KEYS], body=rest + split.body)


def _also_hiding_secrets_of(texts: list[str], clean: Cleaner) -> Cleaner:
    """Extend a cleaner to repeats of these texts' secrets, as in a title or a tag."""
    from gitmem.privacy.repeats import find_repeats
    from gitmem.privacy.spans import replace
    from gitmem.privacy.storage import secrets_in

    secrets = secrets_in("\n\0\n".join(texts))
    return lambda text: clean(replace(text, find_repeats(text, secrets)))


def _date_in_name(name: str) -> str:
    match = re.search(r"(?<!\d)\d{4}-\d\d-\d\d(?!\d)", name)
    if match is None:
        return ""
    try:
        return read_date(match[0])
    except ValueError:  # it only looks like a date
        return ""


def clean_values(value: Any, clean: Cleaner) -> Any:
    """Clean each string in nested values, before any is cut or lowered and no longer known."""
    # One look at all of them is quicker, and nearly always finds nothing.
    joined = "\n\n".join(strings_in(value))
    if clean(joined) == joined and "\r" not in joined:
        return value
    if isinstance(value, dict):
        return {clean(key): clean_values(item, clean) for key, item in value.items()}
    if isinstance(value, list):
        return [clean_values(item, clean) for item in value]
    return clean(value)


def strings_in(value: Any) -> Iterator[str]:
    """Yield each string in nested values, keys included."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from strings_in([*value, *value.values()])
    elif isinstance(value, list):
        for item in value:
            yield from strings_in(item)


def clean_extra(blocks: list[front_matter.Block], clean: Cleaner) -> str:
    """Join the keys that this version has no use for, as written unless they hold a secret."""
    return "".join(_clean_block(block, clean) for block in blocks if block.key not in KNOWN_KEYS)


def _clean_block(block: front_matter.Block, clean: Cleaner) -> str:
    values, _ = front_matter.load([block])
    safe_values = clean_values(values, clean)
    if safe_values == values and clean(block.text) == block.text:
        return block.text
    # Quoting can hide a secret from the rules, and a marker can break the YAML around it.
    text = "".join(front_matter.dump(key, value) for key, value in safe_values.items())
    if clean(text) != text:
        return ""
    return text


def anchor_values(anchors: tuple[Anchor, ...]) -> list[dict[str, object]]:
    """Convert anchors to the mappings that a file holds. Empty fields are left out."""
    mappings = []
    for anchor in anchors:
        fields = anchor._replace(path=escape_path(anchor.path))._asdict()
        mappings.append({key: value for key, value in fields.items() if value})
    return mappings


def front_values(memory: Memory) -> dict[str, object]:
    """Return the keys and values of a memory's front matter, in their order."""
    always: dict[str, object] = {"format": FORMAT, "id": memory.id, "kind": memory.kind}
    where_they_apply = {
        "created": memory.created,
        "title": memory.given_title,
        "supersedes": list(memory.supersedes),
        "tags": list(memory.tags),
        "agent": memory.agent,
        "conversation": memory.conversation,
        "source": memory.source,
        "expires": memory.expires,
        "pinned": memory.pinned,
        "confirmed": memory.confirmed,
    }
    values = always | {key: value for key, value in where_they_apply.items() if value}
    return values | {"anchors": anchor_values(memory.anchors)}


def render(memory: Memory) -> bytes:
    """Write a memory as a file."""
    front = "".join(front_matter.dump(key, value) for key, value in front_values(memory).items())
    if extra := memory.extra.rstrip():
        front += f"{extra}\n"
    body = front_matter.defuse_conflict_markers(memory.text)
    return f"---\n{front}---\n\n{body}\n".encode()


def file_name(memory: Memory) -> str:
    """Name a memory's file: its date, its first words for a reviewer, and its id to be unique."""
    if confirmed_id := confirmations.confirmed_id(memory):
        return f"{confirmations.FOLDER}/{confirmed_id}-{memory.id}.md"
    stem = "-".join(filter(None, [memory.created[:10], _slug(memory.title), memory.id]))
    if memory.kind != QA:
        return f"notes/{stem}.md"
    if not memory.created:
        return f"qa/{stem}.md"
    year = memory.created[:4]
    month = memory.created[5:7]
    return f"qa/{year}/{month}/{stem}.md"


def _slug(title: str) -> str:
    title = re.sub(r"(?i)\[redacted[^\]]*\]?", " ", title)
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    slug = "-".join(re.findall("[a-z0-9]+", plain.replace("'", "")))
    if len(slug) > _SLUG_LENGTH:
        slug = slug[: _SLUG_LENGTH + 1].rpartition("-")[0]
    return slug
