"""Find the code that a prompt is about, from the index as it stands."""

import re
from collections.abc import Iterator, Sequence

from gitmem.agents.context import HookContext
from gitmem.agents.outline import last_part, lines_of, read_file
from gitmem.agents.recalling import Recaller
from gitmem.agents.render import Item
from gitmem.errors import CacheDamaged
from gitmem.log import tolerate
from gitmem.memory.model import StoredMemory
from gitmem.search.corpus import Corpus
from gitmem.search.evidence import is_side_code
from gitmem.search.matching import Matcher, rarity_of
from gitmem.search.query import Query
from gitmem.store.keywords import Keywords, Scope
from gitmem.store.records import Record
from gitmem.store.terms import stems, whole

_QUESTION = r"(?i)(?:how (?:do|does|is|are) (?!i |you )|why |where |which \w+ |explain |what does )"
_MAX_POINTERS = 3
_CANDIDATES = 10
_MAX_TERMS = 60
# Of a question with no name in it, what a symbol's name and place must cover.
_DESCRIBED = 0.8
# `a.name` or `name()` in backticks, or any name, with the bracket that may follow it.
_NAME = r"`([A-Za-z_][\w.:]*)(?:\(\))?`|\b([A-Za-z_]\w*(?:(?:\.|::)\w+)*)(\()?"
# os.path, a::b, snake_case, _private, camelCase, HTTPServer
_SPELLED_AS_CODE = r"\w\.\w\w|::|[A-Za-z\d]_\w|^_\w|[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}"


def names_in(prompt: str) -> list[str]:
    """List the words that can only be code, each with the scopes that were typed."""
    names = []
    for quoted, bare, bracket in re.findall(_NAME, prompt):
        if quoted:
            names.append(quoted)
        elif bracket or re.search(_SPELLED_AS_CODE, bare):
            names.append(bare)
    return [name.replace("::", ".") for name in dict.fromkeys(names) if whole(name)]


def find_pointers(
    hook: HookContext, recaller: Recaller, query: Query, prompt: str, beside: Sequence[StoredMemory]
) -> Iterator[Item]:
    """Point to symbols, for a question about the code or beside memories, which name their own."""
    code = recaller.code
    if not code or not (beside or re.match(_QUESTION, prompt)):
        return
    anchored = {anchor.target for stored in beside for anchor in stored.memory.anchors}
    # The memories are still injected, and the next query rebuilds the index.
    with tolerate("finding the code that a prompt is about", CacheDamaged):
        records = _symbols_named(names_in(prompt), code)
        if not records and not beside:
            records = _symbols_described(query, recaller.corpus, code)
        for record in records[:_MAX_POINTERS]:
            target = f"{record.path}:{record.symbol}"
            if target in anchored or str(record.path) in prompt:
                continue
            if line := _current_line(hook, record):
                yield Item(target, f"{record.symbol_kind} {record.symbol}, at {record.path}:{line}")


def _search_symbols(
    code: Keywords, terms: Sequence[str], defining: Sequence[str] = ()
) -> list[Record]:
    query = [(field, stem, 1.0) for stem in terms for field in ("name", "path")]
    records = []
    for _, record in code.search(query, Scope("code"), _CANDIDATES, defining):
        if record.symbol and record.defines and not is_side_code(record):
            records.append(record)
    return records


def _symbols_named(names: list[str], code: Keywords) -> list[Record]:
    records = []
    for name in names[:5]:
        candidates = _search_symbols(code, stems(name), defining=[last_part(name)])
        namesakes = [record for record in candidates if f".{record.symbol}".endswith(f".{name}")]
        if len(namesakes) <= 2:  # more would be a guess
            records += namesakes
    return records


def _symbols_described(query: Query, corpus: Corpus, code: Keywords) -> list[Record]:
    terms = [term.stem for term in query.terms[:_MAX_TERMS]]
    matcher = Matcher(
        query, {stem: rarity_of(corpus.frequency(stem), corpus.size) for stem in terms}
    )
    return [
        record
        for record in _search_symbols(code, terms)
        if matcher.measure(record._replace(text="")).coverage >= _DESCRIBED
    ]


def _current_line(hook: HookContext, record: Record) -> int | None:
    """Find a symbol's first line in the file itself, which the index may be behind."""
    name = re.compile(rf"(?<![\w$]){re.escape(record.defines[0])}(?![\w$])")
    header = next(filter(name.search, record.text.split("\n")), None)
    lines = lines_of(read_file(hook.repository.root, record.path or ""))
    numbers = [number for number, line in enumerate(lines, 1) if line == header]
    indexed_line = record.start_line or 0
    return min(numbers, key=lambda number: abs(number - indexed_line), default=None)
