"""Save a new memory, or find that it is there already."""

import os
from collections.abc import Sequence
from typing import NamedTuple, TypedDict

from gitmem.errors import CacheDamaged, GitmemError
from gitmem.git.process import escape_path
from gitmem.git.staging import is_ignored
from gitmem.log import log_failure, tolerate
from gitmem.memory.capture import conversation_label
from gitmem.memory.confidential import Confided, confided_lately
from gitmem.memory.describing import Describer, brief_report
from gitmem.memory.files import dates, markdown
from gitmem.memory.files.cleaning import MAX_QUESTION, MAX_TEXT, Cleaning, describe_changes
from gitmem.memory.files.fields import MAX_ANCHORS, MAX_LABEL, tidy_tags
from gitmem.memory.files.front_matter import defuse_conflict_markers
from gitmem.memory.files.provenance import with_author
from gitmem.memory.model import (
    CAPTURE,
    DEFAULT_KIND,
    LIVE,
    NOTE_KINDS,
    PRIVATE,
    QA,
    RETRACTION,
    SAVED_SOURCES,
    SHARED,
    USER,
    Anchor,
    Memory,
    MemoryScope,
    Status,
    StoredMemory,
    log_text,
    require_scope,
)
from gitmem.memory.query import Order, Query
from gitmem.memory.reports import Saved
from gitmem.memory.store import MemoryStore
from gitmem.memory.text.mentions import mentions, words_in_capitals
from gitmem.runner import as_sequence
from gitmem.store.digest import digest
from gitmem.store.repositories import enlist

# The rest of a memory's anchors are left for what its text mentions.
_MAX_TARGETS = MAX_ANCHORS - 10


class Details(TypedDict, total=False):
    """What a caller may say of a new memory. docs/reference/memory.md describes each."""

    scope: str
    about: Sequence[str]
    supersedes: Sequence[str]
    tags: Sequence[str]
    agent: str | None
    conversation: str | None
    date: str | None
    expires: str | None
    pinned: bool


class Draft(NamedTuple):
    """A new memory as it was asked for: not yet cleaned, dated or anchored."""

    # If empty, the kind of the note that it supersedes.
    kind: str
    text: str
    question: str = ""
    # If empty, shared; but a correction must not publish what it corrects.
    scope: str = ""
    about: Sequence[str] = ()
    supersedes: Sequence[str] = ()
    tags: Sequence[str] = ()
    agent: str | None = None
    conversation: str | None = None
    date: str | None = None
    expires: str | None = None
    pinned: bool = False
    source: str = ""


def draft_note(text: str, kind: str | None, details: Details) -> Draft:
    if kind not in (None, *NOTE_KINDS):
        raise GitmemError(f"unknown kind {kind!r}; choose from {', '.join(NOTE_KINDS)}")
    return _with_lists(Draft(kind or "", text, question="", source="", **details))


def draft_log(question: str, answer: str, details: Details, *, captured: bool) -> Draft:
    source = CAPTURE if captured else ""
    return _with_lists(Draft(QA, answer, question, source=source, **details))


def _with_lists(draft: Draft) -> Draft:
    """Accept a single string where a list of them is meant."""
    return draft._replace(
        about=as_sequence(draft.about),
        supersedes=as_sequence(draft.supersedes),
        tags=as_sequence(draft.tags),
    )


def fit_to_store(store: MemoryStore, text: str, limit: int = MAX_TEXT) -> str:
    return storable(store.cleaning, text, limit)


def storable(cleaning: Cleaning, text: str, limit: int = MAX_TEXT) -> str:
    """Clean and cut a text, so that it can be the body of a file."""
    fitted = cleaning.fit(text, limit)
    defused = defuse_conflict_markers(fitted)
    if defused != fitted:
        cleaning.changes.add("conflict")
    return defused


def body_of(cleaning: Cleaning, kind: str, text: str, question: str) -> str:
    """Make the text of a note, or of a log if `kind` is `qa`. No part of it may be empty."""
    if kind != QA:
        return _required_part(cleaning, "text", text, MAX_TEXT)
    answer = _required_part(cleaning, "answer", text, MAX_TEXT)
    question = _required_part(cleaning, "question", question, MAX_QUESTION)
    return log_text(question, answer)


def _required_part(cleaning: Cleaning, part: str, given: str, limit: int) -> str:
    if kept := storable(cleaning, given, limit):
        return kept
    cause = "all <private>" if given.strip() else "empty"
    raise GitmemError(f"the {part} is {cause}, so there is nothing to remember")


def save(store: MemoryStore, draft: Draft) -> Saved:
    """Write a draft as a memory, unless the same one is there already."""
    if not draft.scope:
        draft = draft._replace(scope=_default_scope(store, draft))
    require_scope(draft.scope)
    if draft.source == CAPTURE:
        return _capture(store, draft)
    return _save(store, draft)


def _default_scope(store: MemoryStore, draft: Draft) -> MemoryScope:
    """Choose the shared scope, unless the draft corrects a memory that is not shared."""
    corrected = {store.find(typed).scope for typed in draft.supersedes}
    for scope in (PRIVATE, USER):
        if scope in corrected:
            return scope
    return SHARED


def _default_kind(older: list[StoredMemory]) -> str:
    for stored in older:
        if stored.memory.kind in NOTE_KINDS:
            return stored.memory.kind
    return DEFAULT_KIND


def _save(store: MemoryStore, draft: Draft) -> Saved:
    store.require_patterns()
    older = [store.find(typed) for typed in draft.supersedes]
    if not draft.kind:
        draft = draft._replace(kind=_default_kind(older))
    conversations = _read_confided(store, draft)
    cleaning = _cleaning_for(store, draft, conversations)
    memory = _compose(store, cleaning, draft, older)
    _report_cleaning(store, cleaning)
    if _repeats_private_words(draft, memory, conversations):
        draft = draft._replace(scope=PRIVATE)
        store.progress.say(
            "it is kept private, since it has a word that a recent prompt had only inside "
            "<private>; if that does no harm, `gitmem share ID` shares it"
        )
    scope = require_scope(draft.scope)
    if existing := _find_repeated(store, memory, scope):
        _report_unapplied(store, existing.memory, memory)
        existing = _share_if_asked(store, existing, draft)
        return _saved_report(store, existing, cleaning, existing=True)
    if scope == SHARED:
        memory = with_author(memory, store.author)
    stored = StoredMemory(memory, scope, markdown.file_name(memory))
    _warn(store, stored, older)
    store.write(stored.scope, stored.name, markdown.render(memory))
    store.catch_up((stored.scope, stored.name))
    enlist(store.workspace.repository)
    return _saved_report(store, stored, cleaning, existing=False)


def _read_confided(store: MemoryStore, draft: Draft) -> list[Confided]:
    """Read what was confided to the agents that may be writing this."""
    try:
        return confided_lately(store.workspace.cache, conversation_label(draft.conversation or ""))
    except (CacheDamaged, OSError) as error:
        log_failure("reading the hooks' journal", error)
        store.progress.say(
            f"it was not checked for secrets from recent prompts: the hooks' journal says {error}"
        )
        return []


def _cleaning_for(store: MemoryStore, draft: Draft, conversations: list[Confided]) -> Cleaning:
    """Start a cleaning that knows the secrets in the draft, and those of recent conversations."""

    def recognise(text: str) -> dict[str, str]:
        secrets = {}
        for confided in conversations:
            secrets.update(confided.secrets_in(text))
        return secrets

    labels = [*draft.tags, draft.agent or "", draft.conversation or ""]
    return store.cleaning.for_memory(draft.text, draft.question, *labels, recognise=recognise)


def _repeats_private_words(draft: Draft, memory: Memory, conversations: list[Confided]) -> bool:
    # A saved answer of `why` or `search` only quotes the repository.
    if draft.scope != SHARED or draft.source in SAVED_SOURCES:
        return False
    words = " ".join([memory.prose, *memory.tags])
    return any(confided.is_in(words) for confided in conversations)


def _report_cleaning(store: MemoryStore, cleaning: Cleaning) -> None:
    for notice in describe_changes(cleaning.changes):
        store.progress.say(notice)
    if cleaning.has_cut:
        limits = f"{MAX_TEXT:,} characters, and a question {MAX_QUESTION:,}"
        store.progress.say(
            f"only its start was saved: a memory holds {limits}; save the rest as another"
        )


def _capture(store: MemoryStore, draft: Draft) -> Saved:
    """Save a turn that nobody chose to save. The user's settings decide whether it is shared."""
    from gitmem.memory.lifecycle.pruning import prune_automatically

    settings = store.workspace.settings
    if not settings.capture:
        raise GitmemError("capture is off; set memory.capture in the settings to turn it on")
    if not settings.share_captured or draft.scope != SHARED:
        draft = draft._replace(scope=PRIVATE)
    saved = _save(store, draft)
    with tolerate("pruning", OSError):  # the turn is safe, and tomorrow will do
        prune_automatically(store)
    return saved


def retract(store: MemoryStore, typed: str, reason: str | None) -> Saved:
    """Withdraw a memory, by saving a retraction that supersedes it."""
    stored = store.find(typed)
    text = reason or f"Retracted {stored.memory.id}."
    return save(store, Draft(RETRACTION, text, scope=stored.scope, supersedes=[typed]))


def _saved_report(
    store: MemoryStore, stored: StoredMemory, cleaning: Cleaning, *, existing: bool
) -> Saved:
    about = [anchor.target for anchor in stored.memory.anchors]
    cleaned = sorted(cleaning.changes)
    return Saved(**brief_report(store, stored), existing=existing, about=about, cleaned=cleaned)


def _compose(
    store: MemoryStore, cleaning: Cleaning, draft: Draft, older: list[StoredMemory]
) -> Memory:
    """Make the memory that a draft asks for: cleaned, dated and anchored."""

    def label(text: str | None) -> str:
        return " ".join(cleaning.clean(text or "").split())[:MAX_LABEL]

    memory = Memory(
        id=new_id(store),
        kind=draft.kind,
        text=body_of(cleaning, draft.kind, draft.text, draft.question),
        created=dates.read_moment(draft.date, "date") if draft.date else dates.now(),
        supersedes=tuple(dict.fromkeys(stored.memory.id for stored in older)),
        tags=tidy_tags([cleaning.clean(tag) for tag in draft.tags]),
        agent=label(draft.agent),
        conversation=label(draft.conversation),
        source=draft.source,
        pinned=draft.pinned,
    )
    if draft.expires:
        memory = memory._replace(expires=dates.read_moment(draft.expires, "expires", future=True))
    if draft.kind == RETRACTION:
        return memory
    anchors = _make_anchors(store, draft, memory, older)
    # The user's patterns may match a path or a name.
    clean = [anchor for anchor in anchors if cleaning.leaves(escape_path(anchor.target))]
    return memory._replace(anchors=tuple(clean))


def new_id(store: MemoryStore) -> str:
    """Make a random id. It starts with a letter, so that no YAML reader takes it for a number."""
    while True:
        memory_id = os.urandom(markdown.ID_LENGTH // 2).hex()
        if memory_id[0].isalpha() and not store.with_id(memory_id):
            return memory_id


def _make_anchors(
    store: MemoryStore, draft: Draft, memory: Memory, older: list[StoredMemory]
) -> tuple[Anchor, ...]:
    """Anchor to what the draft is about, or what it corrects was about, and to what it names."""
    if draft.scope == USER:
        if draft.about:
            raise GitmemError("a memory for all repositories cannot be about this one's code")
        return ()
    if len(draft.about) > _MAX_TARGETS:
        raise GitmemError(f"a memory can be about at most {_MAX_TARGETS} targets")
    is_saved = draft.source in SAVED_SOURCES
    inherited = [stored for stored in older if stored.memory.anchors and not draft.about]
    has_mentions = not is_saved and (mentions(memory.prose) or words_in_capitals(memory.prose))
    repository = store.workspace.repository
    if not (draft.about or inherited or (has_mentions and repository.find_commit("HEAD"))):
        return ()
    from gitmem.memory.anchors import anchoring
    from gitmem.memory.anchors.states import deciding_verdicts

    with Describer(store) as describer:
        code = describer.judge.code
        # A saved answer speaks of all its target, whichever words it happens to have.
        text = "" if is_saved else memory.prose
        at_work = not is_saved and not draft.date
        anchors = anchoring.anchors_about(code, draft.about, text, at_work=at_work)
        # A correction is about what the corrected memory was about.
        for stored in inherited:
            for verdict in deciding_verdicts(describer.verdicts(stored)):
                if verdict.place:
                    old, place = verdict.anchor, verdict.place
                    anchors.append(anchoring.renewed(code, old, place, text, at_work=at_work))
        if has_mentions:
            anchors += anchoring.anchors_in(code, memory.prose, anchors, at_work=at_work)
    return tuple(dict.fromkeys(anchors))[:MAX_ANCHORS]


def _find_repeated(store: MemoryStore, memory: Memory, scope: MemoryScope) -> StoredMemory | None:
    """Find a memory with the same words. One on other code, or correcting another, differs."""
    about = {anchor.target for anchor in memory.anchors if not anchor.mentioned}
    status: Status = RETRACTION if memory.kind == RETRACTION else LIVE
    same_words = Query(status=status, wording=digest(memory.wording))
    for stored in store.select(same_words, Order.SHARED_FIRST):
        if (stored.scope == USER) != (scope == USER):
            continue
        targets = {anchor.target for anchor in stored.memory.anchors}
        if about <= targets and set(memory.supersedes) <= set(stored.memory.supersedes):
            return stored
    return None


def _report_unapplied(store: MemoryStore, kept: Memory, repeat: Memory) -> None:
    """Say which details of a repeat were not applied to the memory that is there already."""
    names = []
    if not set(repeat.tags) <= set(kept.tags):
        names.append("tags")
    if repeat.pinned and not kept.pinned:
        names.append("pin")
    if repeat.expires and repeat.expires != kept.expires:
        names.append("expiry")
    if names:
        store.progress.say(
            f"{kept.id} stays as it is, without the new {' and '.join(names)}; "
            "to change it, add --supersedes with its id"
        )


def _share_if_asked(store: MemoryStore, existing: StoredMemory, draft: Draft) -> StoredMemory:
    """Share a private memory that was repeated in public, since that is what is wanted."""
    if (existing.scope, draft.scope) != (PRIVATE, SHARED) or draft.source == CAPTURE:
        return existing
    from gitmem.memory.lifecycle.sharing import move_to_shared

    existing = move_to_shared(store, existing)
    store.progress.say(f"{existing.memory.id} was private, and is now shared")
    store.catch_up()
    return existing


def _warn(store: MemoryStore, stored: StoredMemory, older: list[StoredMemory]) -> None:
    """Tell the user of anything that keeps a new memory from having its effect."""
    memory = stored.memory
    say = store.progress.say
    if memory.expires and dates.seconds(memory.expires) <= dates.seconds(dates.now()):
        say("it has expired already, so it will not be recalled")
    if stored.scope == SHARED and is_ignored(store.workspace.repository, store.path_of(stored)):
        say("git ignores this file, so it will not be committed; see `git check-ignore -v`")
    if not older:
        return
    links = store.catalog.links()
    for old in older:
        old_id = old.memory.id
        if rivals := links.successors(old_id):
            say(f"{old_id} is already superseded by {rivals[0]}, which stays as it is")
        if stored.scope == SHARED and old.scope != SHARED:
            say(f"{old_id} is not shared, so other clones will not see what this supersedes")
