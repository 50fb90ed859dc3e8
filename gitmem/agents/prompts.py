"""On a prompt: keep it for its answer, and recall what bears on it."""

import re

from gitmem.agents.context import AWAITS_NEXT, HookContext, Recall
from gitmem.agents.journal import WRAPPER_TURN
from gitmem.agents.render import Injector, Section
from gitmem.errors import CacheDamaged
from gitmem.log import log_failure
from gitmem.memory.capture import is_command, is_small_talk, own_words
from gitmem.memory.decisions import asks_for_chore
from gitmem.memory.files.cleaning import MAX_QUESTION
from gitmem.memory.recall_stats import HIT, MISS, SKIPPED
from gitmem.store.terms import is_cjk, words

BUDGET = 4000
# "rg foo", "list all callers of foo", "search for foo in src", "where is foo defined?"
_GREP_SHAPED = (
    r"(?i)\A(?:please )?(?:!|(?:e?grep|rg|ls|cat)\b|git (?:grep|log|diff|status|show)\b|find [./~]"
    r"|(?:find|list|show|count)(?: me)?(?: all| every)?(?: the)? (?:us(?:ag)?es?|references?"
    r"|occurrences?|instances?|callers?|call sites|imports|matches|files|todos?|definition)\b"
    r"|(?:search|look)(?: \w+ \w+)? for \S+(?: in \S+)?\Z|(?:find|open|read|show|view) \S+\Z"
    r"|where(?:'s| is| are) \S+(?: (?:defined|declared|used|called|imported))?\??\Z)"
)


def on_prompt(hook: HookContext) -> str:
    event = hook.event
    if event.subagent:
        return ""
    typed = own_words(event.text)
    # Even with capture off: the agent may still repeat a secret in a note.
    with hook.journal.transaction():
        cleaning = hook.learn_secrets(prompt=typed)
    prompt = cleaning.fit(typed, MAX_QUESTION)
    hook.journal.add_changes(hook.conversation, cleaning.changes)
    kept = prompt if hook.settings.capture else ""
    hook.journal.add_prompt(hook.conversation, event.turn, kept)
    # With no words of the user's, the next answer goes on with the last turn.
    WRAPPER_TURN.put(hook.journal, hook.conversation, value=None if typed else event.turn)
    if not event.listens:
        return ""
    if not AWAITS_NEXT.get(hook.journal, hook.conversation):
        return Injector(hook).inject(recall(hook, prompt), BUDGET)
    from gitmem.agents import next_steps

    steps = next_steps.with_first_prompt(hook)
    text = Injector(hook).inject([*recall(hook, prompt), steps], BUDGET)
    next_steps.start_cooldown(hook, steps)
    return text


def recall(hook: HookContext, prompt: str) -> list[Section]:
    """Find the memories and the code that bear on a prompt."""
    hook.recalled = Recall(prompt, SKIPPED)
    if is_command(prompt) or is_small_talk(prompt) or _is_grep_shaped(prompt):
        return []
    if asks_for_chore(prompt):
        return []
    try:
        return _search(hook, prompt)
    except CacheDamaged as error:
        log_failure("searching a keyword index, which will be rebuilt", error)
        hook.memories.is_behind = True
        return []


def _search(hook: HookContext, prompt: str) -> list[Section]:
    from gitmem.agents.pointers import find_pointers, names_in
    from gitmem.agents.recalling import Recaller
    from gitmem.search.prompts import is_filler, read_prompt, shorten

    recaller = Recaller(hook)
    text = shorten(prompt)
    query = read_prompt(text, recaller.corpus)
    if all(is_filler(term.stem) for term in query.terms):
        return []
    found = recaller.memories_for(text, query) + recaller.notes_on(names_in(text))
    chosen = list(dict.fromkeys(found))
    hook.recalled = Recall(prompt, HIT if chosen else MISS)
    sections = []
    if chosen:
        from gitmem.agents.recalled import memory_section

        sections.append(memory_section(hook, recaller, query, chosen))
    pointers = list(find_pointers(hook, recaller, query, text, beside=chosen))
    return [*sections, Section("Code that may bear on this:", pointers)]


def _is_grep_shaped(prompt: str) -> bool:
    """Return whether it asks where some text stands, which the agent's own tools answer better."""
    has_no_space = len(prompt.split(maxsplit=1)) == 1
    if has_no_space and not any(is_cjk(word) for word in words(prompt[:50])):
        return True
    return len(prompt) < 200 and re.match(_GREP_SHAPED, prompt) is not None
