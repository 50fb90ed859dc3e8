"""Choose the sentences of a commit's notes and prompts that are about one piece of code."""

import re
from collections.abc import Sequence

from agent_hooks.wrappers import split_plan
from gitmem.git.commits import Commit
from gitmem.history.messages import mentions_fix, topic_words
from gitmem.history.notes.reading import USUAL_NOTES, Note
from gitmem.history.passages import Passage, passages_of
from gitmem.history.quotes import gives_reason, quote, reason_in
from gitmem.history.topic import ABOUT_SCORE, NAME_WORTH, Breadth, Topic

# A prompt is about what a commit did if it has so many of the words of its subject.
_SUBJECT_WORDS = 2
# It asks the agent to find something out, and not to change anything.
_INQUIRY = re.compile(
    r"(?i)(?:\w+,? ){0,2}?(?:can you (?:\w+ )?(?:check|review|look|explain|show|tell|read)"
    r"|(?:what|how|where|which|does|do we|is|are)\b.*\?)"
)
# A pasted log has times of day, or rules, or runs on with no full stop.
_LOG = re.compile(r"\d\d:\d\d:\d\d|[-=]{3} |^.{600}")


def quote_notes(notes: Sequence[Note], commit: Commit, path: str, topic: Topic) -> list[Note]:
    """Cut each note to what it says of the code, and add the one prompt that fits best."""
    quotes = []
    prompts = []
    for note in notes:
        if note.kind == "note":
            # The usual note continues the message. A tool's must all but name the code.
            breadth = Breadth.of(commit.files) if note.source == USUAL_NOTES else Breadth.SWEEPING
            quotes.append(note._replace(text=reason_in(note.text, commit.subject, topic, breadth)))
        elif path in note.paths or not (path and note.paths):
            prompts.append(note._replace(text=_quote_prompt(note, commit, topic)))

    def worth(prompt: Note) -> float:
        fit = min(topic.score(prompt.text), 2 * NAME_WORTH)
        return fit + _subject_words_in(prompt.text, commit) + gives_reason(prompt.text)

    quotes += sorted((prompt for prompt in prompts if prompt.text), key=worth)[-1:]
    return [each for each in quotes if each.text]


def _quote_prompt(prompt: Note, commit: Commit, topic: Topic) -> str:
    """A conversation wanders, so a quote must be about both the commit and the code."""
    if _subject_words_in(prompt.text, commit) < _SUBJECT_WORDS:
        return ""
    _, plan = split_plan(prompt.text)
    passages = [_without_asides(passage) for passage in passages_of(plan or prompt.text)]
    # A request that led to this commit alone is read as its message would be.
    breadth = Breadth.SWEEPING if plan or prompt.is_earlier else Breadth.of(commit.files)
    text = quote(passages, topic, breadth)
    is_about_code = topic.score(text) >= ABOUT_SCORE or not topic.is_known
    if is_about_code and _subject_words_in(text, commit) >= _SUBJECT_WORDS:
        return text
    return ""


def _subject_words_in(text: str, commit: Commit) -> int:
    return len(topic_words(text) & topic_words(commit.subject))


def _without_asides(passage: Passage) -> Passage:
    def is_aside(sentence: str) -> bool:
        has_cause = gives_reason(sentence) or mentions_fix(sentence)
        return bool(_LOG.search(sentence) or (_INQUIRY.match(sentence) and not has_cause))

    return passage._replace(sentences=[each for each in passage.sentences if not is_aside(each)])
