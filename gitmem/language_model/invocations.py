"""How each agent is made a plain model. tests/real_clients holds each to that."""

import contextlib
import os
from collections.abc import Iterator
from typing import NamedTuple


class Invocation(NamedTuple):
    arguments: list[str]
    environment: dict[str, str]


def _beside(folder: str, name: str, text: str) -> str:
    path = os.path.join(os.path.dirname(folder), name)
    with open(path, "w", encoding="utf-8") as file:
        file.write(text)
    return path


@contextlib.contextmanager
def _claude(folder: str, system: str, model: str) -> Iterator[Invocation]:
    arguments = ["--print", "--tools", "", "--strict-mcp-config", "--no-session-persistence"]
    arguments += ["--system-prompt-file", _beside(folder, "system.md", system)]
    yield Invocation(arguments + [f"--model={model}"] * bool(model), {})


INVOCATIONS = {"claude": _claude}
