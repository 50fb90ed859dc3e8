"""Plant 2,000 memories in sympy, among which a match by chance is likely.

There are two halves, with no memory or prompt in common. The threshold is tuned on `tuning` alone.
In each, 40 turns and 60 other prompts are model-written, in this folder. The remaining
memories are sympy's commits, with the subject as the request and the body as the answer.
"""

import random
import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from gitmem.git.repository import Repository
from gitmem.history.target import Place
from gitmem.memory.anchors.anchoring import anchor_at
from gitmem.memory.anchors.code import Code
from gitmem.memory.files import markdown
from gitmem.memory.files.dates import spell
from gitmem.memory.model import CAPTURE, QA, Memory, log_text
from gitmem.workspace import Workspace

REPOSITORY, COMMIT = "sympy/sympy", "e950d313a932bc6cccbc95376b3821cd2f8b5af4"
HALVES = ("tuning", "held-out")
MEMORIES = 2000
SAMPLED = 100


class Row(NamedTuple):
    group: str
    prompt: str
    # The ids of the memories of which it should recall one. With none, it should get nothing.
    wanted: Sequence[str] = ()


def save(scratch, memory):
    folder = ".git/gitmem/private" if memory.source == CAPTURE else ".gitmem"
    path = scratch.path / folder / markdown.file_name(memory)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(markdown.render(memory))


def written(half):
    lines = (Path(__file__).parent / f"{half}.txt").read_text().splitlines()
    rows = [line.split(" | ") for line in lines if not line.startswith("#")]
    return [row for row in rows if len(row) > 1], [row[0] for row in rows if len(row) == 1]


def commits(scratch, half):
    """Those of this half that explain themselves, as subject, body and hash."""
    log = scratch.git("log", "--no-merges", "--format=%x00%H%x01%s%x01%b")
    found = {}
    for oid, subject, body in (each.split("\1") for each in log.split("\0")[1:]):
        body = re.sub(r"(?im)^[\w-]+-by: .*", "", body).strip()
        if len(body.split()) >= 12 and len(subject.split()) >= 4:
            found.setdefault(subject, (int(oid, 16) % 2, body, oid))
    own = [(subject, *row[1:]) for subject, row in found.items() if row[0] == HALVES.index(half)]
    random.Random(half).shuffle(own)
    return own


def changed_places(scratch, code, oid):
    """Up to three symbols that a commit changed and that are still there, by git's hunk headers."""
    patch, found = scratch.git("show", "--format=", "-U0", oid, "--", "*.py"), []
    for part in patch.split("\n+++ b/")[1:4]:
        names = set(re.findall(r"(?m)^@@.*@@ +(?:def|class) (\w+)", part))
        file = code.file(part.partition("\n")[0]) if names else None
        symbols = enumerate(file.facts.symbols if file else ())
        found += {each.name: Place(file, n) for n, each in symbols if each.name in names}.values()
    return found[:3]


def plant(scratch, half):
    """One memory in five is a shared note, and the others are private captured turns."""
    chance, (turns, others), history = random.Random(half), written(half), commits(scratch, half)
    filler, unseen = history[: MEMORIES - len(turns)], history[MEMORIES:][:SAMPLED]
    rows = [Row("unrelated", prompt) for prompt in others]
    rows += [Row("other commits", subject) for subject, _, _ in unseen]
    rows += [Row("other commits, whole", f"{subject}\n\n{body}") for subject, body, _ in unseen]

    def keep(places, question, answer, is_note):
        number = chance.randrange(MEMORIES)
        memory = Memory(
            id=f"a{chance.getrandbits(44):011x}",
            kind=chance.choice(["decision", "lesson"]) if is_note else QA,
            text=f"{question}\n\n{answer}" if is_note else log_text(question, answer),
            created=spell(datetime.now(UTC) - timedelta(hours=2 * number)),
            anchors=tuple(anchor_at(code, place) for place in places),
            conversation=f"talk-{number // 8}",
            source="" if is_note else CAPTURE,
        )
        save(scratch, memory)
        return [memory.id]

    with Workspace(Repository(str(scratch.path))) as workspace:
        code = Code(workspace, workspace.present())
        places = code.finder.namesakes([turn[0] for turn in turns])
        for symbol, question, answer, paraphrased, reworded in turns:
            wanted = keep(places[symbol][:1], question, answer, is_note=False)
            rows += [Row("repeated", question, wanted), Row("reworded", reworded, wanted)]
            rows += [Row("in other words", paraphrased, wanted)]
        (scratch.path / ".git/info/attributes").write_text("*.py diff=python\n")
        for number, (subject, body, oid) in enumerate(filler):
            wanted = keep(
                changed_places(scratch, code, oid), subject, body, is_note=number % 5 == 0
            )
            if number < SAMPLED:
                rows.append(Row("repeated commits", subject, wanted))
    return rows
