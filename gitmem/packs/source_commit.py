"""The commit that is packed, seen without the clone's edits, and what must stay out of its pack."""

import contextlib
import hashlib
import json
import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from callgraph.symbols import PARSER_VERSION
from gitmem.errors import GitmemError
from gitmem.forge.store import FORM_VERSION
from gitmem.git.process import encode
from gitmem.git.repository import Repository
from gitmem.git.scratch_repo import is_partial, missing_objects, scratch_repository
from gitmem.git.snapshot import Snapshot
from gitmem.history.changes import LINEAGE_VERSION
from gitmem.index.skips import glob_matcher, skipped_by_path
from gitmem.index.state import load_summary
from gitmem.privacy.redact import find_custom
from gitmem.settings import Settings, load_settings
from gitmem.store.cache import CACHE_VERSION
from gitmem.store.facts import Facts
from gitmem.store.folders import SETTINGS_FILE, SHARED_FOLDER
from gitmem.store.keywords import Keywords
from gitmem.workspace import Workspace

# The parts of a pack.
PARSES = "parses"
CALLS = "calls"
COMMITS = "commits"
LINEAGE = "lineage"
VECTORS = "vectors"
DISCUSSIONS = "discussions"

# Raise this when a row is laid out or made in another way.
ROWS_VERSION = 2
# The `ROWS_VERSION` at which a commit's row last changed. Commits since then are still taken.
_COMMIT_ROWS_SINCE = 1
QUOTES_NO_CODE = "no excerpts"
# What a user's own redaction pattern leaves in a row.
CUSTOM_MARKER = b"[redacted: custom]"
_STAMP_ROUNDS = 100_000
_SHARED_SETTINGS = f"{SHARED_FOLDER}/{SETTINGS_FILE}"


def part_version(part: str) -> str:
    """Return the version of a part as we write it. A part of another version is not used."""
    if part == DISCUSSIONS:  # they are redacted again as they are loaded
        return f"form {FORM_VERSION}"
    version = f"rows {ROWS_VERSION}, cache {CACHE_VERSION}"
    if part != COMMITS:
        version += f", parser {PARSER_VERSION}"
    if part == LINEAGE:
        version += f", lineage {LINEAGE_VERSION}, {QUOTES_NO_CODE}"
    return version


def are_older_commits(version: str) -> bool:
    """Tell whether commits of this version have our layout, but may have had other redaction."""
    match = re.fullmatch(r"rows ([0-9]{1,9}), cache ([0-9]{1,9})", version)
    if match is None or version == part_version(COMMITS):
        return False
    rows, cache = map(int, match.groups())
    return _COMMIT_ROWS_SINCE <= rows <= ROWS_VERSION and cache <= CACHE_VERSION


def patterns_stamp(patterns: Sequence[str]) -> str:
    """Digest the redaction patterns. One may itself be a secret, so guessing is made slow."""
    if not patterns:
        return ""
    text = json.dumps(sorted(patterns)).encode()
    return hashlib.pbkdf2_hmac("sha256", text, b"gitmem pack", _STAMP_ROUNDS).hex()[:24]


def refuse_lost_patterns(settings: Settings) -> None:
    if broken := settings.lost_patterns_in:
        raise GitmemError(f"no pack is used until the redaction patterns in {broken} are mended")


def matches_any(patterns: Sequence[str], *texts: str) -> bool:
    return any(find_custom(text, pattern) for pattern in patterns for text in texts)


class SourceCommit:
    """The commit that is packed. `repository` is a scratch one with the clone's objects."""

    def __init__(
        self, clone: Workspace, repository: Repository, commit: str, shard: tuple[int, int] | None
    ) -> None:
        self.repository = repository
        self.commit = commit
        self.shard = shard
        self.parsers = clone.parsers
        self.snapshot = Snapshot(repository, commit)
        self.is_shallow = bool(repository.shallow_commits())
        self.is_partial = is_partial(clone.repository)
        # An uncommitted edit can add to what is hidden, but take nothing away.
        patterns: set[str] = set()
        never_embedded = set()
        for settings in (self._committed_settings(), clone.settings):
            refuse_lost_patterns(settings)
            if broken := settings.lost_embeddings_in:
                raise GitmemError(f"no pack is built until [embeddings] in {broken} is mended")
            patterns.update(settings.redact_patterns)
            if settings.never_embed:
                never_embedded.add(settings.never_embed)
        self.patterns = sorted(patterns)
        self.stamp = patterns_stamp(self.patterns)
        self.never_embedded = sorted(never_embedded)
        self._never_matchers = [glob_matcher(globs) for globs in self.never_embedded]
        self.cached = self._reusable_facts(clone)

    def _reusable_facts(self, clone: Workspace) -> Facts | None:
        """Return the clone's facts, if they are just what reading the commit would give.

        Any worktree may have stored them, so nothing shows that they obey the user's own patterns.
        """
        if self.patterns or self.is_partial or clone.repository.is_history_replaced():
            return None
        if load_summary(Keywords(clone.cache.keywords)).patterns:  # they may hide more than is due
            return None
        return clone.facts

    def _committed_settings(self) -> Settings:
        """Load the settings as the commit has them, by putting its file in the scratch folder."""
        if data := self.snapshot.read(_SHARED_SETTINGS):
            folder = os.path.join(self.repository.root, SHARED_FOLDER)
            os.mkdir(folder)
            with open(os.path.join(folder, SETTINGS_FILE), "wb") as file:
                file.write(data)
        else:
            entry = self.snapshot.files.get(_SHARED_SETTINGS)
            if entry and missing_objects(self.repository, [entry.blob]):
                raise GitmemError(f"this clone lacks {_SHARED_SETTINGS}; check it out")
        return load_settings(self.repository)

    def is_withheld(self, path: str) -> bool:
        """Tell whether a path is to be never embedded, or is itself a secret."""
        if any(matches(path) for matches in self._never_matchers):
            return True
        return matches_any(self.patterns, path)

    def is_mine(self, key: bytes) -> bool:
        """Tell whether this shard does the work for a path or a commit."""
        if self.shard is None:
            return True
        number, count = self.shard
        return int.from_bytes(hashlib.sha256(key).digest()[:8]) % count == number - 1

    @cached_property
    def blobs(self) -> dict[str, str]:
        """The id of each file's blob, by path. A withheld file is not there at all."""
        files = self.snapshot.files
        return {path: files[path].blob for path in files if not self.is_withheld(path)}

    @cached_property
    def skipped(self) -> dict[str, str]:
        return skipped_by_path(self.snapshot, self.blobs)

    @cached_property
    def missing(self) -> set[str]:
        """The paths whose blobs the clone lacks."""
        wanted = {path: blob for path, blob in self.blobs.items() if path not in self.skipped}
        lacking = missing_objects(self.repository, wanted.values())
        return {path for path, blob in wanted.items() if blob in lacking}

    @cached_property
    def own_files(self) -> dict[bytes, str]:
        """The paths that this shard reads, by their rows' keys."""
        files = {}
        for path in self.blobs:
            key = encode(path)
            if path not in self.skipped and path not in self.missing and self.is_mine(key):
                files[key] = path
        return files


@contextlib.contextmanager
def open_source_commit(
    clone: Workspace, commit: str, shard: tuple[int, int] | None = None
) -> Iterator[SourceCommit]:
    with scratch_repository(clone.repository, commit) as repository:
        yield SourceCommit(clone, repository, commit, shard)
