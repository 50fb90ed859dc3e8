"""What the user is told about models, once, and when a model that failed is tried again."""

import contextlib
import json
import os
from time import time
from typing import NamedTuple

from gitmem.index.background import UNATTENDED, write_note
from gitmem.progress import Progress
from gitmem.store.cache import Cache
from gitmem.store.digest import digest, to_json
from gitmem.vectors.choice import Choice
from gitmem.vectors.models import announcement
from gitmem.vectors.services import NeedsAgreement
from gitmem.workspace import Workspace

_FIRST_PAUSE_SECONDS = 60
_MAX_PAUSE_SECONDS = 6 * 3600


class Trouble(NamedTuple):
    # A digest of the settings that it happened with. With others it is forgotten.
    circumstances: str
    cause: str = ""
    failed_at: float = 0
    attempts: int = 0
    is_told: bool = False
    is_announced: bool = False
    # Not a failure: a large paid run waits for the user's word.
    needs_agreement: bool = False

    @property
    def retry_at(self) -> float:
        pause = _FIRST_PAUSE_SECONDS * 4.0 ** min(self.attempts - 1, 10)
        return self.failed_at + min(pause, _MAX_PAUSE_SECONDS)

    @property
    def is_recent(self) -> bool:
        return self.attempts > 0 and self.failed_at <= time() < self.retry_at


class Notices:
    def __init__(self, workspace: Workspace, choice: Choice) -> None:
        self._workspace, self._choice, settings = workspace, choice, workspace.settings
        self._path = os.path.join(Cache(workspace.repository).run, f"{choice.table}-trouble")
        variables = (choice.key_variable, f"{choice.provider.upper()}_API_KEY")
        self._circumstances = digest(
            choice,
            [bool(os.environ.get(name)) for name in variables],
            [settings.problems, settings.never_embed],
            [settings.ask_above_tokens, settings.price_per_million],
        )

    @property
    def trouble(self) -> Trouble:
        with contextlib.suppress(OSError, ValueError, TypeError), open(self._path, "rb") as file:
            if (stored := Trouble(*json.load(file))).circumstances == self._circumstances:
                return stored
        return Trouble(self._circumstances)

    def _keep(self, trouble: Trouble) -> bool:
        with contextlib.suppress(OSError):
            write_note(self._path, to_json(trouble))
            return True
        return False

    def failed(self, error: Exception, *, is_told: bool = False) -> None:
        cause = self._workspace.redacted(" ".join(str(error).split()) or type(error).__name__)
        before, is_cost = self.trouble, isinstance(error, NeedsAgreement)
        self._keep(
            before._replace(
                cause=cause,
                failed_at=time(),
                attempts=before.attempts + 1,
                is_told=is_told or (before.is_told and before.needs_agreement == is_cost),
                needs_agreement=is_cost,
            )
        )

    def succeeded(self) -> None:
        with contextlib.suppress(OSError):
            os.remove(self._path)

    def tell(self, progress: Progress) -> None:
        trouble = self.trouble
        if trouble.cause and not trouble.is_told and not UNATTENDED.get():
            effect = "search goes by keywords where it has no vectors"
            if self._choice.is_reranker:
                effect = "results are not reranked"
            if self._keep(trouble._replace(is_told=True)):
                _say(progress, f"{effect}: {trouble.cause}")

    def may_prepare(self, progress: Progress) -> bool:
        """A first download waits until there is someone to announce it to."""
        if (trouble := self.trouble).is_announced or not announcement(self._choice):
            return True
        if UNATTENDED.get():
            return False
        os.makedirs(os.path.dirname(self._path), exist_ok=True)
        announce(self._choice, progress)
        return self._keep(trouble._replace(is_announced=True))


def announce(choice: Choice, progress: Progress) -> None:
    if message := announcement(choice):
        _say(progress, message)


def _say(progress: Progress, message: str) -> None:
    if type(progress) is Progress:  # a program that asked for no progress must hear of this too
        import logging

        logging.getLogger("gitmem").warning("gitmem: %s", message)
    else:
        progress.say(message)
