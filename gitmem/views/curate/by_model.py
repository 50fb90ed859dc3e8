"""Have the user's language model write what the rules can only quote. Its reply is not trusted."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gitmem.language_model import LanguageModel
from gitmem.memory.decisions import MAX_QUOTE
from gitmem.memory.model import Memory
from gitmem.memory.text.mentions import is_ordinary_word, mentions
from gitmem.views.curate.conversations import KINDS, Finding

# Lengths are in characters.
_MIN_TEXT = 20
_MAX_MERGED = 1500
_MAX_EVIDENCE = 60_000
_MIN_MESSAGE = 400
_MAX_TURNS = _MAX_EVIDENCE // (2 * _MIN_MESSAGE)
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2060-\u2069\U000e0000-\U000e007f]"
)

_DISTIL = """
The evidence is a conversation between a programmer and a coding agent. Write down at most {room}
things from it that someone who works on this code in a year would need, the most useful first:
- a "decision": what was chosen, with its reason;
- a "lesson": a root cause, a trap, or a correction by the programmer that will apply again.
Leave out small talk, progress reports, descriptions of what the code does, suggestions that nobody
took up, whatever was later dropped or proved wrong, and all that is in "already_recorded".
Most conversations hold nothing to keep, and an empty list is a good answer.

Reply as {{"proposals": [{{"kind": "", "text": "", "sources": [], "about": []}}], "withdraw": []}}
- text: one to three plain sentences, under {limit} characters, that make sense alone and say only
  what the turns say. Spell names as the turns do.
- sources: the ids of the turns that say it. At least one must be marked "new".
- about: those of the turns' "code" entries that it is about, if any.
- withdraw: the ids of any in "already_recorded" that a new turn drops or proves wrong.
"""
_MERGE = """
The evidence is a list of old notes on one subject. If they all agree, write one note that keeps
every fact, name, number and reason in them and adds none, in under {limit} characters, and reply
{{"agree": true, "text": ""}}. If any two contradict each other, or are about different things, or
a later one drops a condition or requirement of an earlier one, reply {{"agree": false}}.
"""


class Advice(NamedTuple):
    findings: list[Finding]
    # The ids of earlier proposals that no longer hold.
    withdrawn: Sequence[str] = ()


def distil(
    model: LanguageModel,
    turns: Sequence[Memory],
    new_turns: set[str],
    recorded: dict[str, str],
    room: int,
) -> Advice:
    """Ask for at most `room` findings in the turns whose ids are in `new_turns`.

    `recorded` has the text of each earlier result of this conversation, by id.
    """
    given = {turn.id: turn for turn in turns[-_MAX_TURNS:]}
    evidence = {
        "already_recorded": [{"id": key, "text": text} for key, text in recorded.items()],
        "turns": _turns_as_evidence(list(given.values()), new_turns),
    }

    def validate(reply: object) -> Advice:
        if not isinstance(reply, dict) or not isinstance(reply.get("proposals"), list):
            raise ValueError('it must be an object with a list under "proposals"')
        findings = []
        for proposal in reply["proposals"][:room]:
            finding = _validate_finding(proposal, given)
            if new_turns.intersection(finding.sources):
                findings.append(finding)
        withdrawn = [key for key in _validate_strings(reply, "withdraw") if key in recorded]
        return Advice(findings, withdrawn)

    instructions = _DISTIL.format(room=room, limit=MAX_QUOTE)
    return model.ask_json(instructions, _to_json(evidence), validate)


def merged_text(model: LanguageModel, members: Sequence[Memory]) -> str:
    """Ask for one text in place of several. It is empty if the model finds that they disagree."""
    evidence = [{"date": memory.created[:10], "text": memory.prose} for memory in members]

    def validate(reply: object) -> str:
        if not isinstance(reply, dict) or not isinstance(reply.get("agree"), bool):
            raise ValueError('it must be an object with true or false under "agree"')
        if not reply["agree"]:
            return ""
        return _validate_text(reply.get("text"), _MAX_MERGED, members)

    return model.ask_json(_MERGE.format(limit=_MAX_MERGED), _to_json(evidence), validate)


def _to_json(evidence: object) -> str:
    return json.dumps(evidence, ensure_ascii=False, indent=1)


def _turns_as_evidence(turns: list[Memory], new_turns: set[str]) -> list[dict[str, object]]:
    exchanges = [turn.spoken for turn in turns]
    limit = _message_limit([len(message) for exchange in exchanges for message in exchange])
    return [
        {
            "id": turn.id,
            "new": turn.id in new_turns,
            "programmer": _cut_middle(exchange.question, limit),
            "agent": _cut_middle(exchange.answer, limit),
            "code": [anchor.target for anchor in turn.anchors[:12]],
        }
        for turn, exchange in zip(turns, exchanges, strict=True)
    ]


def _message_limit(lengths: list[int]) -> int:
    """Return a length to cut messages to, so that all of them fit. Short ones stay whole."""
    limit = max(lengths)
    while limit > _MIN_MESSAGE and sum(min(length, limit) for length in lengths) > _MAX_EVIDENCE:
        limit = limit * 4 // 5
    return limit


def _cut_middle(text: str, limit: int) -> str:
    """Shorten a text in its middle, since an answer's conclusion is at its start or its end."""
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]} […] {text[-limit // 2 :]}"


def _validate_strings(reply: dict[str, object], key: str) -> list[str]:
    values = reply.get(key) or []
    if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
        raise ValueError(f'"{key}" must be a list of strings')
    return list(dict.fromkeys(values))


def _validate_finding(proposal: object, turns: dict[str, Memory]) -> Finding:
    if not isinstance(proposal, dict) or proposal.get("kind") not in KINDS:
        raise ValueError('each proposal must be an object whose "kind" is decision or lesson')
    sources = _validate_strings(proposal, "sources")
    if not sources or any(source not in turns for source in sources):
        raise ValueError('"sources" must hold ids of the turns given, and nothing else')
    text = _validate_text(proposal.get("text"), MAX_QUOTE, list(turns.values()))
    about = _validate_strings(proposal, "about")
    return Finding(proposal["kind"], text, tuple(sources), tuple(about))


def _validate_text(value: object, limit: int, evidence: Sequence[Memory]) -> str:
    """Return a text on one line, if it names no code or address that the evidence lacks."""
    text = ""
    if isinstance(value, str):
        text = " ".join(_INVISIBLE.sub("", value).split())
    if not _MIN_TEXT <= len(text) <= limit:
        raise ValueError(f'"text" must have {_MIN_TEXT} to {limit} characters')

    known = []
    for memory in evidence:
        known.append(memory.text)
        known += [anchor.target for anchor in memory.anchors]
    known_text = "\n".join(known).lower()
    for name in _names_and_links(text):
        if name.lower() not in known_text:
            raise ValueError(f'"text" names {name[:60]}, which the evidence does not')
    return text


def _names_and_links(text: str) -> Iterator[str]:
    for mention in mentions(text):
        name = mention.removesuffix("()")
        if not is_ordinary_word(name):
            yield from re.findall(r"\w+", name)
    for link in re.findall(r"\b\w++://\S+", text):
        yield link.rstrip(".,;:)")
