"""When a turn ends or is compacted: write its file at once, and leave its anchors to the worker."""

import os
import time
from typing import NamedTuple

from agent_hooks import protocol
from agent_hooks.events import CHANGE, FAILURE, Turn
from agent_hooks.wrappers import split_plan
from gitmem.agents.context import ANCHOR, DROP, HookContext
from gitmem.agents.journal import WRAPPER_TURN, Prompt
from gitmem.agents.states import SAVED, Saved
from gitmem.errors import CacheDamaged
from gitmem.log import log_failure, tolerate
from gitmem.memory.capture import (
    Work,
    as_spoken,
    as_successor,
    commands_in,
    is_chore,
    is_junk,
    is_small_talk,
    memory_of,
    noting_changes,
    own_words,
    question_for,
    turn_id,
    with_asides,
    with_plan,
    without_confided,
    work_of,
)
from gitmem.memory.files import dates, markdown, scopes
from gitmem.memory.files.cleaning import MAX_QUESTION, Cleaning
from gitmem.memory.lifecycle.forgotten import forgotten_ids, record_forgotten
from gitmem.memory.model import APPROVED_PLAN, PRIVATE, QA, SHARED, Memory
from gitmem.memory.query import Query
from gitmem.store.digest import digest
from gitmem.store.files import write_durably
from gitmem.store.memo import Memo


class _LastTurn(NamedTuple):
    """The conversation's last saved turn. Its words are only in its file, which a purge erases."""

    turn: str = ""
    handle: str = ""


# These are kept by conversation.
_LAST_TURN = Memo("last", _LastTurn._make)
_LAST_STOP = Memo[str]("stop")
_SUMMARY_HANDLE = Memo[str]("summary")
# And this by the id of a rewound turn.
_IS_DROPPED = Memo[bool]("dropped")


def on_stop(hook: HookContext) -> None:
    if not hook.settings.capture or hook.event.subagent:
        return
    if error := hook.event.transcript_error:
        log_failure("a turn is saved without its failed commands: its rollout is unreadable", error)
    turns: list[Turn] = []
    with tolerate("reading the transcript for what the user said in mid-turn", OSError):
        turns = protocol.latest_turns(hook.event)
    with hook.journal.transaction():
        _end_turn(hook, _own_turn(hook, turns))
        _drop_rewound(hook, turns)


def _own_turn(hook: HookContext, turns: list[Turn]) -> Turn:
    """Find the turn that has ended. It has all that the user said, of which hooks see only part."""
    own = [as_spoken(turn) for turn in turns if turn.key == hook.event.turn]
    if not own:
        return _turn(hook, own_words(hook.event.question), "")
    asides = dict.fromkeys(aside for part in own for aside in part.asides)
    return own[0]._replace(asides=tuple(asides), plan=own[-1].plan or own[0].plan)


def _drop_rewound(hook: HookContext, turns: list[Turn]) -> None:
    """Have the worker archive the turns that were saved, and that the user has since rewound."""
    # A notice of the host's has the key of the turn that it follows, and may be rewound alone.
    standing = {turn.key for turn in turns if not turn.is_rewound}
    for memory_id in {turn_id(turn) for turn in turns if turn.key not in standing}:
        if not _IS_DROPPED.get(hook.journal, memory_id):
            _IS_DROPPED.put(hook.journal, memory_id, value=True)
            hook.queue_job(DROP, memory_id)


def _end_turn(hook: HookContext, heard: Turn) -> None:
    event = hook.event
    journal = hook.journal
    conversation = hook.conversation
    raw_answer = own_words(event.text)
    waiting = journal.prompts(conversation)
    prompts = _prompts_of_turn(waiting, event.turn)
    stop = digest(event.turn, event.question, raw_answer)
    if not prompts and _LAST_STOP.get(journal, conversation) == stop:
        return  # a second hook for the same event
    _LAST_STOP.put(journal, conversation, value=stop)

    last = _LAST_TURN.get(journal, conversation) or _LastTurn()
    is_continuation = not prompts and _continues_last_turn(hook, last)
    if is_continuation and waiting and not last.turn:  # a chore that ran in the background
        prompts = waiting[-1:]
        is_continuation = False
    earlier = _read_memory(hook, last.handle)
    if is_continuation and earlier and APPROVED_PLAN in earlier.text:
        heard = heard._replace(plan="")
    # No hook saw the prompt if hooks were installed in mid-turn, or were cut short.
    unseen_prompt = "" if prompts or is_continuation else heard.question
    texts = [raw_answer, heard.plan, *commands_in(event.touches)]
    cleaning = hook.learn_secrets(*texts, prompt="\n\n".join([unseen_prompt, *heard.asides]))
    cleaning.changes.update(journal.changes(conversation))
    answer = cleaning.fit(with_plan(raw_answer, heard.plan))
    confided = journal.confided(conversation)
    work = journal.work(conversation) + work_of(event.touches, event.folder, cleaning)
    work = without_confided(work, confided)
    began = time.time()
    last_prompt_time = 0.0
    if prompts:
        began = prompts[0].time
        last_prompt_time = prompts[-1].time
    journal.end_turn(conversation, last_prompt_time)

    if is_continuation:
        if earlier and last.turn and not confided.is_in(answer):
            _extend_turn(hook, earlier, heard._replace(answer=answer), work, cleaning)
        return

    typed = "\n\n".join(prompt.text for prompt in prompts)
    if heard.plan:  # the transcript has it whole, where the journal's prompt may be cut
        typed, _ = split_plan(typed)
    typed = typed or cleaning.fit(unseen_prompt, MAX_QUESTION)
    subject = _earlier_subject(waiting, began, earlier)
    question = with_asides(question_for(typed, subject), heard.asides, cleaning)
    said = with_asides(typed, heard.asides, cleaning)
    # A value in the prompt may have been recognised only since, in a command.
    cleaning.secrets.update(confided.secrets_in(question))
    turn = _turn(hook, question, answer)
    if prompts and event.turn:  # as on import, a late answer belongs to its prompt's turn
        turn = turn._replace(key=prompts[0].turn)
    memory = memory_of(turn, work, cleaning)
    if (
        is_junk(said, answer, work, subject)
        or confided.is_in(answer)
        or _is_repeat(hook, memory, answer, work)
    ):
        _LAST_TURN.put(journal, conversation, value=last._replace(turn=""))
        if is_chore(said, answer, work):  # it waits, since "yes" or a second answer may follow
            journal.keep_waiting(conversation, event.turn, typed)
    else:
        _save_turn(hook, memory, work, began)


def _prompts_of_turn(waiting: list[Prompt], turn: str) -> list[Prompt]:
    """Pick the prompts that an answer is to. Where the host has no key for turns, the last."""
    if not turn:
        return waiting[-1:]
    return [prompt for prompt in waiting if prompt.turn == turn]


def _continues_last_turn(hook: HookContext, last: _LastTurn) -> bool:
    """Return whether the agent answers again with no new words from the user."""
    turn = hook.event.turn
    if turn and turn == last.turn:
        return True
    return WRAPPER_TURN.get(hook.journal, hook.conversation) == turn


def _earlier_subject(waiting: list[Prompt], began: float, earlier: Memory | None) -> str:
    """Find what "go on" would mean: a prompt that was interrupted, or else the last answered."""
    for prompt in reversed(waiting):
        if prompt.time < began and not is_small_talk(prompt.text):
            return prompt.text
    if earlier and earlier.exchange:
        question, _ = earlier.exchange
        return question
    return ""


def _turn(hook: HookContext, question: str, answer: str) -> Turn:
    return Turn(
        host=hook.event.host,
        conversation=hook.event.conversation,
        key=hook.event.turn,
        folder="",
        time=dates.now(),
        question=question,
        answer=answer,
    )


def _read_memory(hook: HookContext, handle: str) -> Memory | None:
    """Read a memory from its file. Returns None once it has been forgotten."""
    folders = scopes.scope_folders(hook.repository)
    for folder in (folders[PRIVATE], folders[SHARED]):
        if name := folder.name_of(handle):
            data = scopes.read_file(folder.path(name), markdown.MAX_FILE_BYTES + 1)
            memory, problems = markdown.read(data, name, hook.cleaning.clean)
            if problems:
                return None
            return memory
    return None


def _locate(hook: HookContext, memory: Memory) -> tuple[str, str]:
    """Return a memory's handle, and the path of its private file."""
    folder = scopes.scope_folders(hook.repository)[PRIVATE]
    name = markdown.file_name(memory)
    handle = scopes.handle_of(name, memory.id)
    return handle, folder.path(folder.name_of(handle) or name)


def _extend_turn(
    hook: HookContext, earlier: Memory, heard: Turn, work: list[Work], cleaning: Cleaning
) -> None:
    """Add a further answer to a saved turn, after a background task or another hook's objection."""
    answer = heard.answer
    if not (answer and earlier.exchange):
        return
    question, earlier_answer = earlier.exchange
    if answer in earlier_answer:
        return
    question = with_asides(question, heard.asides, cleaning)
    longer = memory_of(_turn(hook, question, f"{earlier_answer}\n\n{answer}"), work, cleaning)
    extra = noting_changes(earlier.extra, cleaning.changes)
    memory = earlier._replace(text=longer.text, extra=extra)
    handle, path = _locate(hook, earlier)
    if not os.path.exists(path):  # once shared, a file is not rewritten
        memory = as_successor(memory, earlier)
    _save_turn(hook, memory, _unanchored_work(hook, handle) + work, dates.seconds(earlier.created))


def _unanchored_work(hook: HookContext, handle: str) -> list[Work]:
    """Return what a saved turn did, if the worker has yet to anchor it."""
    work = []
    for job in hook.queue.jobs():
        if job.kind == ANCHOR and job.key == handle:
            work += [Work(*fields) for fields in job.details["work"]]
    return work


def _is_repeat(hook: HookContext, memory: Memory, answer: str, work: list[Work]) -> bool:
    """Return whether a turn is known. If the catalog fails, it is rather kept twice than lost."""
    with tolerate("looking for an earlier turn like this one", CacheDamaged, OSError):
        if memory.id in forgotten_ids(hook.repository) or hook.memories.with_ids([memory.id]):
            return True
        if any(step.action == CHANGE for step in work):
            return False
        return _repeats_earlier_answer(hook, memory, answer)
    return False


def _repeats_earlier_answer(hook: HookContext, memory: Memory, answer: str) -> bool:
    from gitmem.agents import echoes

    injected_ids = sorted(hook.journal.injected(hook.listener))
    injected = [stored.memory for stored in hook.memories.with_ids(injected_ids)]
    own_turns = _own_turns(hook, limit=30)
    # Only the latest answer counts, so that going back to an earlier one is news.
    if latest := echoes.latest_answer(memory, injected + own_turns):
        is_echo = echoes.is_paraphrase(answer, latest)
    elif hook.memories.select(Query(wording=digest(memory.wording)), limit=1):
        return True
    else:
        is_echo = any(echoes.is_quotation(answer, source) for source in injected)
    if is_echo:
        record_forgotten(hook.repository, memory)  # an import could not tell that it is an echo
    return is_echo


def _own_turns(hook: HookContext, limit: int) -> list[Memory]:
    """List this conversation's saved turns, newest first."""
    query = Query(kinds=[QA], conversation=hook.conversation)
    return [stored.memory for stored in hook.memories.select(query, limit=limit)]


def _save_turn(hook: HookContext, memory: Memory, work: list[Work], began: float) -> None:
    handle = _save(hook, memory, work, began)
    last = _LastTurn(hook.event.turn or memory.id, handle)
    _LAST_TURN.put(hook.journal, hook.conversation, value=last)


def _save(hook: HookContext, memory: Memory, work: list[Work], began: float) -> str:
    """Write a memory's file, and queue its anchoring. Returns its handle."""
    handle, path = _locate(hook, memory)
    write_durably(path, markdown.render(memory), private=True)
    SAVED.put(hook.journal, memory.id, value=Saved(hook.repository.root, time.time()))
    # A command's words are in the memory, and nowhere else.
    touched = [step for step in work if step.action != FAILURE]
    hook.queue_job(ANCHOR, handle, {"work": touched, "began": began})
    return handle


def after_compaction(hook: HookContext) -> None:
    """Save the summary. It takes in all earlier ones, so it supersedes the last."""
    if not hook.settings.capture or hook.event.subagent:
        return
    raw_summary = own_words(hook.event.text)
    journal = hook.journal
    with journal.transaction():
        cleaning = hook.learn_secrets(raw_summary)
        summary = cleaning.fit(raw_summary)
        if not summary or journal.confided(hook.conversation).is_in(summary):
            return
        earlier = _read_memory(hook, _SUMMARY_HANDLE.get(journal, hook.conversation) or "")
        if earlier and earlier.text == summary:
            return
        turn = _turn(hook, _opening_question(hook), summary)._replace(is_summary=True)
        memory = memory_of(turn, [], cleaning)
        if earlier:
            memory = as_successor(memory, earlier)
        handle = _save(hook, memory, [], time.time())
        _SUMMARY_HANDLE.put(journal, hook.conversation, value=handle)


def _opening_question(hook: HookContext) -> str:
    with tolerate("finding a title for the summary", CacheDamaged, OSError):
        if turns := _own_turns(hook, limit=200):
            return turns[-1].topic
    return ""
