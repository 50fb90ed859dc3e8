"""How many of the rules' proposals are worth keeping, and how many such things they find.

    python -m benchmarks.curation --repos DIR [--half tuning|held-out] [--show]
    python -m benchmarks.curation --repos DIR --key KEY.json [--show]

The conversations in conversations/ are model-written and model-labelled. A proposal is right if it
holds a phrase of one of its conversation's KEEP lines that no earlier proposal has matched.

In a key for recall, a decision is a turn that some probe wants, with any "yes" that settles it. It
is found if a proposal cites it.
"""

import json
import re
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import GITMEM, arguments, scratch_clone
from gitmem.memory.capture import question_for
from gitmem.memory.model import FOLLOW_UP

FOLDER = Path(__file__).with_name("conversations")


class Talk(NamedTuple):
    repository: str
    name: str
    keep: list
    # Each a prompt, the files that were changed, and the answer.
    turns: list


def read_talks(half):
    for part in (FOLDER / f"{half}.txt").read_text(encoding="utf-8").split("\n=== ")[1:]:
        head, *turns = part.split("\nUSER: ")
        keep = [line.lower().split(" | ") for line in re.findall("KEEP: (.*)", head)]
        pairs = (turn.split("\nAGENT: ") for turn in turns)
        spoken = [(*asked.split("\nEDIT: "), answer.strip()) for asked, answer in pairs]
        yield Talk(*head.split()[:2], keep, [(t[0], t[1:-1], t[-1]) for t in spoken])


def captured(talk):
    """As the lines of an export, so that one import plants them all."""
    question = ""
    for minute, (prompt, changed, answer) in enumerate(talk.turns):
        question = question_for(prompt, question)
        line = {"question": question, "answer": answer, "conversation": talk.name}
        line |= {"source": "capture", "scope": "private", "agent": "claude"}
        yield line | {"created": f"2026-09-01T10:{minute:02}:00Z", "anchors": list(changed)}


def captured_from_key(key):
    questions = {}
    for minute, turn in enumerate(key["turns"]):
        session = turn["session"]
        questions[session] = question_for(turn["prompt"], questions.get(session, ""))
        line = {"id": turn["id"], "question": questions[session], "answer": turn["answer"]}
        line |= {"conversation": session, "source": "capture", "scope": "private"}
        changed = [edit["path"] for edit in turn.get("edits", [])]
        yield line | {"created": f"2026-09-01T10:{minute:02}:00Z", "anchors": changed}


def proposals_for(repos, repository, turns, commit="HEAD"):
    with scratch_clone(repos, repository, commit) as scratch:
        lines = scratch.home / "turns.jsonl"
        lines.write_text("\n".join(map(json.dumps, turns)))
        scratch.run([*GITMEM, "memory", "import", str(lines)])
        return json.loads(scratch.run([*GITMEM, "memory", "curate", "--json"]).output)["proposals"]


def score_key(options):
    key = json.loads(options.key.read_text(encoding="utf-8"))
    turns = list(captured_from_key(key))
    # By each turn's id, that of the turn which raised its matter.
    matters = {}
    opening = None
    for turn in turns:
        if FOLLOW_UP not in turn["question"]:
            opening = turn["id"]
        matters[turn["id"]] = opening
    probes = key["prompts"] + key["edits"]
    wanted = {matters[name] for probe in probes for name in probe["want"]}
    undone = {matters[name] for probe in probes for name in probe.get("undone", [])}
    cited = []
    for proposal in proposals_for(options.repos, key["repo"], turns, key["commit"]):
        cited.append(matters[proposal["sources"][0]["id"]])
        if options.show:
            print(f"{cited[-1]} {'right' if cited[-1] in wanted else 'OTHER'}: {proposal['text']}")
    if options.show:
        print("MISSED", *sorted(wanted.difference(cited)))
    print(
        f"{len(cited)} proposals: {len(wanted.intersection(cited))} of {len(wanted)} decisions, "
        f"{len(undone.intersection(cited))} of {len(undone)} that were undone"
    )


def score_talks(options):
    talks = list(read_talks(options.half))
    made = []
    for repository in sorted({talk.repository for talk in talks}):
        own = [line for talk in talks if talk.repository == repository for line in captured(talk)]
        made += proposals_for(options.repos, repository, own)
    right = quiet = 0
    for talk in talks:
        wanted = list(talk.keep)
        texts = [each["statement"] for each in made if each["conversation"] == talk.name]
        quiet += not (wanted or texts)
        for text in texts:
            found = next((k for k in wanted if any(phrase in text.lower() for phrase in k)), None)
            wanted = [each for each in wanted if each is not found]
            right += found is not None
            if options.show:
                print(f"{'right' if found else 'WRONG'} {talk.name}: {text}")
        if options.show:
            print("".join(f"MISSED {talk.name}: {each[0]}\n" for each in wanted), end="")
    worth, empty = sum(len(talk.keep) for talk in talks), sum(not talk.keep for talk in talks)
    print(f"{len(talks)} conversations, {len(made)} proposals, {right} right, of {worth} to find")
    print(f"nothing proposed for {quiet} of the {empty} conversations with nothing to keep")


def main():
    parser = arguments(__doc__)
    parser.add_argument("--half", choices=("tuning", "held-out"), default="held-out")
    parser.add_argument("--key", type=Path, help="a key for recall, in place of the conversations")
    parser.add_argument("--show", action="store_true", help="print each proposal and each miss")
    options = parser.parse_args()
    if options.key:
        score_key(options)
    else:
        score_talks(options)


if __name__ == "__main__":
    main()
