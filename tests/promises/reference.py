"""docs/reference/commands.md, from the typer app."""

import re
from pathlib import Path

from typer.core import TyperOption

from gitmem.cli.app import JOBS
from gitmem.cli.command import Group, describe, spellings
from gitmem.cli.values import choices_of
from tests.promises.snapshots import REFRESH
from tests.promises.surface import all_commands

PAGE = Path(__file__).parents[2] / "docs/reference/commands.md"
_EVERYWHERE = {"-C", "--json", "--debug"}
_OPENING = f"""# Commands

<!-- Generated from gitmem/cli/ by `{REFRESH}`. -->

```sh
gitmem why src/cart.py:42    # ask
gitmem help why              # what this page says of one command
```

Most commands also take these options:

| Option | Meaning | Except |
|---|---|---|
| `-C DIR` | Run as if in DIR, as git does; before or after the command, and repeatable. | `repos` |
| `--json` | Print [JSON](api.md). | `mcp`, `lsp`, `completion`, `repos` |
| `--debug` | Show git commands and failures' tracebacks on stderr. | `mcp`, `lsp`, `completion` |

[Scripting](api.md) has the exit codes. `gitmem hook …` is not for typing:
[git](git-hooks.md) and [agents](agent-hooks.md) call it."""


def reference():
    leaves = {name: command for name, command in all_commands() if not isinstance(command, Group)}
    lines = [_OPENING]
    for job, top_level in JOBS.items():
        lines += ["", f"| {job} | |", "|---|---|"]
        for name, command in leaves.items():
            if name.split()[0] in top_level:
                link = f"[`{name}`](#{name.replace(' ', '-')})"
                lines.append(f"| {link} | {_prose(command.summary)} |")
    for name, command in leaves.items():
        lines += _section(name, command)
    return "\n".join(lines) + "\n"


def _section(name, command):
    usage = " ".join(["gitmem", name, *command.usage_words()])
    lines = ["", f"## {name}", "", "```sh", *command.examples, "```"]
    lines += ["", f"`{usage}`: {command.summary[0].lower()}{command.summary[1:]}."]
    own = [each for each in command.parameters if _EVERYWHERE.isdisjoint(each.opts)]
    own.sort(key=lambda parameter: isinstance(parameter, TyperOption))
    if own:
        lines += ["", "| Argument | Meaning |", "|---|---|", *map(_row, own)]
    return lines


def _row(parameter):
    meaning = _prose(describe(parameter))
    if choices := choices_of(parameter):
        meaning += f". One of {_as_code(choices)}"
    return f"| {_as_code(spellings(parameter))} | {meaning} |"


def _as_code(words):
    return ", ".join(f"`{word}`" for word in words)


def _prose(text):
    text = re.sub(r"(?<![\w`-])(?<!`init )--[a-z-]+", r"`\g<0>`", text).replace("|", r"\|")
    return text if text.startswith("name, ") else text[:1].upper() + text[1:]
