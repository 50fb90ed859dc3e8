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
from gitmem.store.records import MEMORY_KINDS
from gitmem.store.terms import is_cjk, words

BUDGET = 4000
# A chore has few words of its own, and the patterns that tell one are slow to compile.
_MAX_CHORE_TERMS = 2
# By first word, since compiling them all would take a tenth of a hook's time.
_USES = (
    r"(?: me)?(?: all| every)?(?: the)? (?:us(?:ag)?es?|references?|occurrences?|instances?"
    r"|callers?|call sites|imports|matches|files|todos?|definition)\b"
)
_ONE_NAME = r" \S+\Z"
_FOR_NAME = r"(?: \w+ \w+)? for \S+(?: in \S+)?\Z"
# "rg foo", "list all callers of foo", "search for foo in src", "where is foo defined?"
_GREP_SHAPED = {
    **dict.fromkeys(["!", "grep", "egrep", "rg", "ls", "cat"], ""),
    **dict.fromkeys(["list", "count"], _USES),
    **dict.fromkeys(["open", "read", "view"], _ONE_NAME),
    **dict.fromkeys(["search", "look"], _FOR_NAME),
    "git": r" (?:grep|log|diff|status|show)\b",
    "find": rf" [./~]|{_USES}|{_ONE_NAME}",
    "show": rf"{_USES}|{_ONE_NAME}",
    "where": r"(?:'s| is| are) \S+(?: (?:defined|declared|used|called|imported))?\??\Z",
}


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
    if not query.terms:
        return []
    # How the tests went last time is no news, but a note on how to run them is.
    own_terms = sum(not is_filler(term.stem) for term in query.terms)
    is_routine = not own_terms or (own_terms <= _MAX_CHORE_TERMS and asks_for_chore(prompt))
    found = recaller.memories_for(text, query, ["note"] if is_routine else MEMORY_KINDS)
    chosen = list(dict.fromkeys(found + recaller.notes_on(names_in(text))))
    if is_routine and not chosen:
        return []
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
    request = re.fullmatch(r"(?s)(?:please )?(!|\w+)(.{0,200})", prompt.lower())
    if request is None or request[1] not in _GREP_SHAPED:
        return False
    return re.match(_GREP_SHAPED[request[1]], request[2]) is not None
