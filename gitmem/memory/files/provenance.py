"""Read and write the keys that say where a memory came from: its author, sources or origin.

They stay in `Memory.extra`, so every reader of format 1 keeps them without knowing them.
"""

import re
from typing import NamedTuple

from gitmem.memory.model import Memory

RULES = "rules"
_MAX_SOURCES = 100


class Origin(NamedTuple):
    """Where an imported memory was read."""

    # As a person would name it: `vault/Ideas/Caching.md`.
    label: str = ""
    # Hashes: of where it was read, and of what was made of it.
    place: str = ""
    version: str = ""


class OriginHashes(NamedTuple):
    """The hashes of an `Origin`. They are empty for a memory that has none."""

    place: str = ""
    version: str = ""


def _dump_key(key: str, value: object) -> str:
    from gitmem.memory.files import front_matter

    return front_matter.dump(key, value)


def _read_key(memory: Memory, key: str) -> object:
    if key not in memory.extra:  # most memories have none, and YAML is slow to load
        return None
    from gitmem.memory.files import front_matter

    blocks = [block for block in front_matter.blocks_of(memory.extra) if block.key == key]
    if not blocks:
        return None
    values, _ = front_matter.load(blocks)
    return values.get(key)


def author_of(memory: Memory) -> str:
    # With no YAML parsed for a plain name, since hooks ask this too.
    if plain := re.search(r"(?m)^author: (\w[\w .'-]*)$", memory.extra):
        return plain[1]
    author = _read_key(memory, "author")
    return author if isinstance(author, str) else ""


def with_author(memory: Memory, author: str) -> Memory:
    """Name a memory's author, unless it names one already."""
    if not author or _read_key(memory, "author") is not None:
        return memory
    return memory._replace(extra=_dump_key("author", author) + memory.extra)


def dump_sources(sources: list[str], curator: str) -> str:
    """Write the keys that name a curated memory's sources and its curator."""
    return _dump_key("sources", sources) + _dump_key("curated_by", curator)


def sources_of(memory: Memory) -> list[str]:
    """List the ids of the memories that a curated one was made from."""
    sources = _read_key(memory, "sources")
    if not isinstance(sources, list):
        return []
    texts = [source for source in sources[:_MAX_SOURCES] if isinstance(source, str)]
    return [text for text in texts if re.fullmatch(r"[\w.-]{1,64}", text)]


def curator_of(memory: Memory) -> str:
    return str(_read_key(memory, "curated_by") or RULES)


def dump_origin(origin: Origin) -> str:
    """Write the keys that say where an imported memory was read."""
    hashes = f"origin_hash: place:{origin.place} text:{origin.version}\n"
    return _dump_key("origin", origin.label) + hashes


def origin_hashes(memory: Memory) -> OriginHashes:
    """Read the hashes of its origin, with no YAML parsed: an import asks this of thousands."""
    if match := re.search(r"(?m)^origin_hash: place:(\w+) text:(\w+)", memory.extra):
        return OriginHashes(*match.groups())
    return OriginHashes()


def origin_label(memory: Memory) -> str:
    label = _read_key(memory, "origin")
    return label if isinstance(label, str) else ""


def without_source_ids(text: str) -> str:
    """Strip the ids of its sources from a curated text. What a model wrote keeps its label."""
    citation = r"(\s*)(?:Quoted|Merged) from [0-9a-f]{12}(?:, [0-9a-f]{12})*"
    text = re.sub(f"{citation}, in answer to", r"\1In answer to", text)
    return re.sub(rf"{citation}\.\s*$", "", text)
