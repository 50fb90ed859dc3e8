"""For each parser, a function that takes any bytes and raises only if gitmem is at fault."""

import contextlib
import hashlib
import math
import re
from functools import cached_property
from pathlib import Path

from agent_hooks import claude, codex, protocol, transcripts
from agent_hooks.events import PayloadError
from agent_hooks.hosts import SUBSCRIPTIONS
from callgraph.text import split_lines
from fixtures.repos.builder import GitRepo
from gitmem.api import Gitmem, GitmemError
from gitmem.forge.home import forge_at
from gitmem.forge.pages import read_page
from gitmem.git.repository import Repository
from gitmem.git.snapshot import Snapshot
from gitmem.history import citations, entries, quotes, references
from gitmem.history.target import name_parts, parse_target
from gitmem.history.topic import Topic
from gitmem.index.sections import split_sections
from gitmem.memory import capture
from gitmem.memory.files import front_matter, markdown
from gitmem.memory.files.cleaning import Cleaning
from gitmem.memory.files.fields import Fields, inside_path, loose_anchor
from gitmem.memory.lifecycle import transfer
from gitmem.memory.model import FORMAT, Memory
from gitmem.packs import container, loading
from gitmem.search.query import analyse
from gitmem.settings import Settings, load_settings
from gitmem.text import clip, for_model
from gitmem.views.importers import memory_layer, notes

NAMES = (
    *("front_matter", "notes", "imports", "payloads", "transcripts", "changelogs", "messages"),
    *("packs", "targets", "queries", "settings"),
)
# All that a repository's own settings may change.
_TEAMS = {
    *("redact_patterns", "never_embed", "capture", "index_memories"),
    *("problems", "lost_patterns_in", "lost_embeddings_in"),
}
_FORGE = forge_at("https://github.com/example/shop")
_SOURCE = "import b\n\n\nclass Scale:\n    def read(self, n=1):\n        return b.weigh([n])\n"


def _text(data):
    """As a command line has it."""
    return data.decode(errors="surrogateescape")


class Oracles:
    def __init__(self, folder):
        self._folder = Path(folder)
        self._repo = repo = GitRepo(self._folder / "repo")
        repo.commit("Start", {"src/a.py": _SOURCE, "b.py": "def weigh(items):\n    return 1\n"})
        repo.commit("Weigh (#12)", {"b.py": "def weigh(items):\n    return 2\n", "x/a.py": ""})
        (repo.path / ".gitmem").mkdir()
        self._repository = Repository(str(repo.path))
        self._snapshot = Snapshot(self._repository, repo.head())
        self._cleaning = Cleaning(str(repo.path), ())
        self._citations = citations.CitationFinder(self._snapshot, _FORGE)

    def close(self):
        self._repository.close()

    def front_matter(self, data):
        """Any file is a memory, and what is written of it reads back as the same one."""
        memory, _ = markdown.read(data, "qa/x.md", self._cleaning.clean)
        assert all(inside_path(each.path) == each.path for each in memory.anchors)
        assert re.fullmatch(r"(?:notes|qa)/(?:\d+/)*[\w.-]+\.md", markdown.file_name(memory))
        assert memory.title and memory.wording
        written = markdown.render(memory)
        if memory.format <= FORMAT and not memory.extra and len(written) < markdown.MAX_FILE_BYTES:
            again, _ = markdown.read(written, "qa/x.md", str)
            assert (again.id, again.created) == (memory.id, memory.created)
        front_matter.with_values(markdown.decode(data) or "", {"pinned": True})

    def notes(self, data):
        text = markdown.decode(data) or ""
        assert memory_layer.read(text, "x.md", {}) or notes.read(text, "x.md", __file__)

    def imports(self, data):
        with contextlib.suppress(GitmemError):
            for number, value in list(transfer._parse_lines(data, "input")):
                assert number >= 1
                if isinstance(value, dict):
                    with contextlib.suppress(RecursionError):  # the import skips such a line
                        cleaned = markdown.clean_values(value, self._cleaning.clean)
                        markdown.render(Fields(cleaned).memory(Memory("a", "qa", "text")))

    def payloads(self, data):
        with contextlib.suppress(PayloadError):
            payload = protocol.read_payload(data)
            for event in filter(None, (protocol.read_event(h, payload) for h in SUBSCRIPTIONS)):
                assert all(isinstance(each, str) for each in (event.text, event.folder))
                assert all(isinstance(touch.path, str) for touch in event.touches)
                assert for_model(clip(capture.own_words(event.text), 600)).isprintable()

    def transcripts(self, data):
        path = str(self._folder / "transcript.jsonl")
        Path(path).write_bytes(data)
        assert transcripts.host_of(path) in ("", "claude", "codex")
        for turn in (*claude.turns(path), *codex.turns(path)):
            work = capture.work_of(turn.touches[:20], self._cleaning.root, self._cleaning)
            assert markdown.render(capture.memory_of(turn._replace(time=""), work, self._cleaning))

    def changelogs(self, data):
        text = data.decode(errors="replace")
        lines = entries.prose_lines("CHANGES.md", text)
        for at in range(0, len(lines), 1 + len(lines) // 20):
            entry = entries.entry_at(lines, at)
            assert entry.line <= at + 1 and "\n" not in "".join(entry.paragraphs)
            self._citations._labels_in(lines[at])
        for name in ("CHANGES.md", "CHANGES.rst"):
            sections = split_sections(name, split_lines(text))
            assert all(1 <= each.start_line <= each.end_line <= len(lines) for each in sections)

    def messages(self, data):
        subject, _, body = (message := data.decode(errors="replace")).partition("\n")
        assert "\n" not in quotes.reason_in(body, subject, Topic(subject, "read"))
        for label, _, _ in references.cited_in(message, _FORGE):
            assert re.fullmatch(r"[#!]?[\w-]+", label)
        forge_at(subject)
        read_page(subject)

    @cached_property
    def _pack(self):
        path = self._folder / "built.pack"
        Gitmem(self._repo.path).pack.build(path, lineage=True)
        return container.Pack(path.read_bytes(), "pack")

    @cached_property
    def _parts(self):
        versions = self._pack.versions.items()
        return {name: container.Part(v, dict(self._pack.rows(name))) for name, v in versions}

    @cached_property
    def _cells(self):
        rows = ((name, *row) for name, part in self._parts.items() for row in part.rows.items())
        return [(name, key, at) for name, key, fields in rows for at in range(len(fields) + 1)]

    def pack_samples(self):
        cells = ((key, *self._parts[name].rows[key])[at] for name, key, at in self._cells)
        whole = self._pack.data[container._START.size :]
        return [b"\xff" + whole, *(bytes([number]) + cell for number, cell in enumerate(cells))]

    def packs(self, data):
        """The first byte picks a cell of a real pack, or its whole body. The rest replaces that.

        The checksum is made true, or nearly every input would stop there.
        """
        choice, rest = data[0] if data else 0, data[1:]
        if choice < len(self._cells):
            name, key, at = self._cells[choice]
            version, rows = self._parts[name]
            row = [key, *rows[key]]
            row[at] = rest
            rows = {k: fields for k, fields in rows.items() if k != key} | {row[0]: tuple(row[1:])}
            parts = self._parts | {name: container.Part(version, rows)}
            forged = container.assemble(self._pack.heading, parts, self._pack.compressed)
        else:
            size, checksum = container._START.size + len(rest), hashlib.sha256(rest).digest()
            forged = container._START.pack(b"gitmempk", 1, size, checksum) + rest
        with contextlib.suppress(container.Refused):
            loading.check_rows(container.Pack(forged, "pack"))

    def targets(self, data):
        with contextlib.suppress(GitmemError):
            question = parse_target(self._snapshot, _text(data))
            assert question.path or name_parts(question.name)
        path = inside_path(loose_anchor(_text(data)).path) or ""
        assert not path.startswith("/") and {"..", ".git"}.isdisjoint(path.split("/"))

    def queries(self, data):
        query = analyse(_text(data))
        assert all(term.stem and 0 < term.weight < math.inf for term in query.terms)
        assert query.period is None or query.period.start < query.period.end

    def settings(self, data):
        (self._repo.path / ".gitmem" / "config.toml").write_bytes(data)
        settings, usual = load_settings(self._repository), Settings()
        assert {f for f in Settings._fields if getattr(settings, f) != getattr(usual, f)} <= _TEAMS
