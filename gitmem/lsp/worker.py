"""The process that answers the server's calls, one at a time."""

from collections.abc import Callable
from typing import Any

from gitmem.api import GitmemError, Progress
from gitmem.api.editor.open_file import OpenFile
from gitmem.log import log_failure
from gitmem.lsp import actions, answers
from gitmem.lsp.messages import Call, Reply
from gitmem.workers.serving import Send, take_calls

_FUNCTIONS: dict[str, Callable[..., object]] = {
    "hover": answers.hover,
    "gists": answers.gists,
    "findings": answers.findings,
    "lenses": answers.lenses,
    "remember": actions.remember,
    "confirm": actions.confirm,
    "view": actions.view,
}


class _Notes(Progress):
    def __init__(self) -> None:
        self.said: list[str] = []

    def say(self, message: str) -> None:
        self.said.append(message)


def _serve(fields: list[Any], send: Send) -> bool:
    call = Call(*fields)
    notes = _Notes()
    try:
        file = OpenFile(call.root, call.path, call.texts, notes)
        send(Reply(_FUNCTIONS[call.function](file, *call.arguments), "", notes.said))
    except GitmemError as error:
        send(Reply(None, str(error), notes.said))
    except Exception as error:  # the server tells the client that this worker has ended
        log_failure(f"answering an editor's {call.function}", error)
        raise
    return True


if __name__ == "__main__":
    take_calls(_serve)
