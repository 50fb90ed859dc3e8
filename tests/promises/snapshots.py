"""What was promised, a line for each `owner | part | facts`, and the rule for breaking a promise.

A plain fact is something offered: more may come, and none may go. A fact that starts with `!` is a
demand on the user, such as an argument that is required or a field that can be null: it may go, and
none may come.
"""

from pathlib import Path

FOLDER = Path(__file__).with_name("snapshots")
REFRESH = "python -m tests.promises"
REQUIRED = "!required"


def read(name):
    lines = (FOLDER / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    rows = ([cell.strip() for cell in line.split("|", 2)] for line in lines)
    return {(owner, part): set(facts.split()) for owner, part, facts in rows}


def write(name, surface):
    rows = sorted(surface.items())
    lines = (f"{owner} | {part} | {' '.join(sorted(facts))}" for (owner, part), facts in rows)
    text = "".join(f"{line.rstrip()}\n" for line in lines)
    (FOLDER / f"{name}.txt").write_text(text, encoding="utf-8", newline="\n")


def broken(promised, present):
    """A sentence for each change that would break what someone has written."""
    problems = [f"{' '.join(subject)} is gone" for subject in promised if subject not in present]
    owners = {owner for owner, _ in promised}
    for subject, facts in present.items():
        if subject in promised:
            lost = [f"lost {fact}" for fact in promised[subject] - facts if fact[0] != "!"]
            demanded = [f"is now {fact}" for fact in facts - promised[subject] if fact[0] == "!"]
            problems += [f"{' '.join(subject)} {change}" for change in lost + demanded]
        elif subject[0] in owners and REQUIRED in facts:
            problems.append(f"{' '.join(subject)} is new and required")
    return sorted(problems)
