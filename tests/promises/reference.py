"""docs/commands.md, from the real parser."""

import re
from pathlib import Path

from tests.promises.snapshots import REFRESH
from tests.promises.surface import arguments, parsers

PAGE = Path(__file__).parents[2] / "docs/commands.md"
_EVERYWHERE = ("-C", "--json")
_OPENING = f"""# Commands

<!-- Generated from gitmem/cli/ by `{REFRESH}`. -->

Every command takes `-C DIR` as git does, and all but `mcp` and `completion` take `--json`.
[Scripting](api.md) has the JSON and the exit codes. `gitmem hook …` is not for typing:
[git](hooks.md) and [agents](agent-hooks.md) call it.

| Command | Does |
|---|---|"""


def reference():
    leaves = [(name, parser) for name, parser in parsers() if parser.get_default("run")]
    lines = [_OPENING]
    for name, parser in leaves:
        lines.append(f"| [`{name}`](#{name.replace(' ', '-')}) | {_prose(parser.description)} |")
    for name, parser in leaves:
        own = [each for each in arguments(parser) if not {*each.option_strings} & {*_EVERYWHERE}]
        own.sort(key=lambda action: bool(action.option_strings))
        usage = [_typed(each) for each in own if each.required or not each.option_strings]
        lines += ["", f"## {name}", "", f"`{' '.join(['gitmem', name, *usage])}`"]
        if own:
            lines += ["", "| Argument | Meaning |", "|---|---|", *map(_row, own)]
    return "\n".join(lines) + "\n"


def _typed(action):
    word = action.metavar or action.dest.upper()
    value = {0: "", "?": f"[{word}]", "*": f"[{word}...]", "+": f"{word}..."}.get(
        action.nargs, word
    )
    return f"{action.option_strings[-1]} {value}".strip() if action.option_strings else value


def _row(action):
    names = [*action.option_strings[:-1], _typed(action)]
    meaning = _prose(action.help or "")
    if action.choices:
        choices = ", ".join(f"`{choice}`" for choice in action.choices)
        meaning = f"{meaning}. One of {choices}".removeprefix(". ")
    return f"| {', '.join(f'`{name}`' for name in names)} | {meaning} |"


def _prose(text):
    text = re.sub(r"(?<![\w`-])(?<!`init )--[a-z-]+", r"`\g<0>`", text).replace("|", r"\|")
    return text if text.startswith("name, ") else text[:1].upper() + text[1:]
