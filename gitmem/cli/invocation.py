"""One run of a command: its shared options, its repository and where its answer goes."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, TypeVar

import typer

from gitmem.errors import GitmemError
from gitmem.log import tolerate

if TYPE_CHECKING:
    from gitmem.api import Gitmem
    from gitmem.cards.card import Row

Report = TypeVar("Report")


class Invocation(typer.Context):
    """The first parameter of every command. `fail` ends the command as wrong usage."""

    # The values of -C at this level. The group above has its own.
    directories: tuple[str, ...] = ()
    as_json = False
    # What `open` last returned.
    opened: Gitmem | None = None

    @property
    def directory(self) -> str | None:
        """Where all the `-C` options lead, each starting from the one before."""
        outer = None
        if isinstance(self.parent, Invocation):
            outer = self.parent.directory
        if not self.directories:
            return outer
        return os.path.join(outer or "", *self.directories)

    def resolve_path(self, typed: str) -> str:
        """Return the path that the user means. As in git, it starts where `-C` leads."""
        return os.path.join(self.directory or "", typed)

    def open(self) -> Gitmem:
        from gitmem.api import Gitmem
        from gitmem.cli.output import TerminalProgress

        self.opened = Gitmem(self.directory, progress=TerminalProgress())
        return self.opened

    def remind(self) -> None:
        """End a command for a person by saying, once, that a commit's reason is still private."""
        if self.as_json or not self.opened:
            return
        from gitmem.api.command_line import take_reminder
        from gitmem.cli.output import print_notice

        with tolerate("telling of a private reason", GitmemError, OSError):
            for line in take_reminder(self.opened).splitlines():
                print_notice(line)

    def emit(self, report: Report, card: Callable[[Report], Iterable[Row]]) -> None:
        """Print the report as JSON, or else the card that is made of it."""
        from gitmem.cli.output import print_json, print_rows

        if self.as_json:
            print_json(report)
        else:
            print_rows(card(report))

    def allow_only_one(self, is_given: Mapping[str, bool]) -> None:
        """Fail if more than one of these parameters was given."""
        names = [name for name in is_given if is_given[name]]
        if len(names) > 1:
            self.fail(f"argument {names[1]}: not allowed with argument {names[0]}")
