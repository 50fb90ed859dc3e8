"""Open a worktree's collections of vectors, or start one from a pack."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Mapping
from typing import Any

from gitmem.errors import CacheDamaged
from gitmem.index.state import SUMMARY
from gitmem.log import tolerate
from gitmem.memory.catalog import INDEXED_STATE
from gitmem.memory.files import scopes
from gitmem.store.cache import Cache
from gitmem.store.keywords import Keywords
from gitmem.store.memo import Memo
from gitmem.vectors.models.choice import Choice
from gitmem.vectors.models.embedders import identity_of, is_local_identity
from gitmem.vectors.storage.collection import Collection
from gitmem.vectors.storage.record_map import (
    Listing,
)
from gitmem.vectors.storage.sources import CodeSource, MemorySource
from gitmem.vectors.storage.store import folder_for
from gitmem.workspace import Workspace


def open_collections(
    workspace: Workspace,
    identity: str,
    code: Keywords | None,
    memories: Keywords | None,
    *,
    can_write: bool = True,
) -> list[Collection]:
    """Open one model's collection for each of these keyword indexes, the memories' first.

    They are always the clone's own, even where a stand-in cache is in use.
    """
    cache = Cache(workspace.repository)
    can_write = can_write and cache.is_writable()
    collections = []
    source: CodeSource | MemorySource
    if memories and os.path.isdir(memory_cache := scopes.cache_folder(cache)):
        source = MemorySource(memories, memory_cache)
        # Beside their keyword index, so that whatever wipes that wipes these.
        folder = folder_for(memory_cache, identity)
        store_folder = os.path.join(folder, "store")
        # A hosted model would charge for each memory twice.
        by_sentence = is_local_identity(identity)
        collections.append(
            Collection(
                workspace,
                source,
                folder,
                store_folder,
                can_write=can_write,
                by_sentence=by_sentence,
            )
        )
    if code:
        source = CodeSource(code, workspace.repository)
        folder = folder_for(cache.keywords, identity)
        store_folder = folder_for(cache.current, identity)
        collections.append(Collection(workspace, source, folder, store_folder, can_write=can_write))
    return collections


def seed_worktree(
    workspace: Workspace,
    identity: str,
    commit: str,
    listing: Listing,
    vectors: Mapping[bytes, bytes],
) -> None:
    """Seed this worktree's record map from a pack, unless it has one already."""
    cache = workspace.cache
    folder = folder_for(cache.keywords, identity)
    if os.path.exists(folder):
        return
    os.makedirs(folder)
    source = CodeSource(Keywords(cache.keywords), workspace.repository)
    store_folder = folder_for(cache.current, identity)
    collection = Collection(workspace, source, folder, store_folder, can_write=True)
    with contextlib.closing(collection):
        collection.seed(commit, listing, vectors)


@contextlib.contextmanager
def existing_collections(
    workspace: Workspace, choice: Choice, *, can_write: bool = True
) -> Iterator[list[Collection]]:
    """Open the collections of the keyword indexes that exist, without updating those indexes."""
    folder = scopes.index_folder(scopes.cache_folder(workspace.cache))
    collections = []
    if identity := identity_of(choice):
        code = _open_if_built(workspace.cache.keywords, SUMMARY)
        memories = None
        if workspace.settings.index_memories:
            memories = _open_if_built(folder, INDEXED_STATE)
        collections = open_collections(workspace, identity, code, memories, can_write=can_write)
    try:
        yield collections
    finally:
        for collection in collections:
            collection.close()


def _open_if_built(folder: str, memo: Memo[Any]) -> Keywords | None:
    """Open a keyword index, if it holds the memo that marks it as built."""
    # Whoever next needs its keywords rebuilds it.
    with tolerate("opening a keyword index for its vectors", CacheDamaged):
        keywords = Keywords(folder)
        if memo.get(keywords):
            return keywords
    return None
