"""The classes that every command and group is built with: shared options, parsing and help.

A command is a typed function. Its docstring is its help: one sentence, then "Examples:" and one
command on each line. It returns its exit code, or None for 0.
"""

import functools
import os
from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, cast

import typer
from typer._click import Command as AnyCommand
from typer._click import Context, HelpFormatter
from typer._click.exceptions import MissingParameter, UsageError
from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption

from gitmem import __version__
from gitmem.cli.invocation import Invocation
from gitmem.cli.values import Parameter, choices_of, convert_without_pydantic
from gitmem.cli.words import SortedWords, sort_words
from gitmem.log import DEBUG_VARIABLE

_NAME_COLUMN = 24
_COMMAND_COLUMN = 10


def new_app() -> typer.Typer:
    """Return the app on which a module registers its top-level commands."""
    return typer.Typer(rich_markup_mode=None)


def add_group(app: typer.Typer, name: str, help: str) -> typer.Typer:
    """Add a command that only holds others, as `memory` does."""
    group = typer.Typer(cls=Group, help=help)
    app.add_typer(group, name=name)
    return group


def _print_version(is_wanted: bool, ctx: typer.Context) -> None:
    if is_wanted and not ctx.resilient_parsing:
        print(f"gitmem {__version__}")
        raise typer.Exit


def _declare_shared_options(
    directories: Annotated[
        tuple[str, ...], typer.Option("-C", metavar="DIR", help="run as if in DIR")
    ] = (),
    as_json: Annotated[bool, typer.Option("--json", help="print JSON")] = False,
    debug: Annotated[
        bool,
        typer.Option(
            "--debug", help="show each git command and each failure's traceback on stderr"
        ),
    ] = False,
    version: Annotated[
        bool,
        typer.Option(
            "--version", help="print the version", callback=_print_version, expose_value=False
        ),
    ] = False,
) -> None:
    """Declare the options that many commands take. Only the signature is used."""


@functools.cache
def _shared_options() -> dict[str, Any]:
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    app.command()(_declare_shared_options)
    return {option.opts[0]: option for option in typer.main.get_command(app).params}


class Base(AnyCommand):
    """What a command and a group have in common."""

    context_class = Invocation
    allow_extra_args = True  # so that they are reported together with unknown options
    shared_options: ClassVar[tuple[str, ...]]

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.params += [_shared_options()[name] for name in self.shared_options]

    @property
    def parameters(self) -> list[Parameter]:
        """The arguments and options, less `--help`."""
        return [param for param in self.params if isinstance(param, Parameter)]

    @property
    def summary(self) -> str:
        summary, _, _ = (self.help or "").partition("\n")
        return summary.removesuffix(".")

    @property
    def examples(self) -> list[str]:
        _, _, examples = (self.help or "").partition("Examples:")
        return [line.strip() for line in examples.strip().splitlines()]

    def sort_words(self, ctx: Context, args: list[str]) -> SortedWords:
        options = [param for param in self.get_params(ctx) if isinstance(param, TyperOption)]
        return sort_words(args, options, stop_at_positional=not self.allow_interspersed_args)

    def parse_args(self, ctx: Context, args: list[str]) -> list[str]:
        assert isinstance(ctx, Invocation)
        for parameter in self.get_params(ctx):
            convert_without_pydantic(cast(Parameter, parameter))
        words = self.sort_words(ctx, args)
        if words.lacking_value and not ctx.resilient_parsing:
            ctx.fail(f"argument {words.lacking_value}: expected one argument")
        try:
            rest = super().parse_args(ctx, [*words.options, "--", *words.positional])
        except MissingParameter as error:
            missing = spell(cast(Parameter, error.param))
            ctx.fail(f"the following arguments are required: {missing}")
        except UsageError as error:
            ctx.fail(error.format_message())

        unrecognized = words.unknown
        if not isinstance(self, Group):
            unrecognized += rest
        if unrecognized and not ctx.resilient_parsing:
            ctx.fail(f"unrecognized arguments: {' '.join(unrecognized)}")

        ctx.directories = ctx.params.pop("directories", None) or ()
        ctx.as_json = ctx.params.pop("as_json", False)
        if ctx.params.pop("debug", False) and not ctx.resilient_parsing:
            os.environ[DEBUG_VARIABLE] = "1"  # for the processes that this one starts, too
        return rest

    def get_short_help_str(self, limit: int = 0) -> str:
        return self.summary

    def collect_usage_pieces(self, ctx: Context) -> list[str]:
        if isinstance(self, Group):
            return ["[OPTIONS]", "COMMAND"]
        return ["[OPTIONS]", *self.usage_words()]

    def usage_words(self) -> list[str]:
        """Return the arguments and the required options, as they are typed."""
        arguments = [param for param in self.parameters if isinstance(param, TyperArgument)]
        options = [param for param in self.parameters if isinstance(param, TyperOption)]
        required = [option for option in options if option.required]
        return [*map(spell, arguments), *map(spell, required)]

    def format_help(self, ctx: Context, formatter: HelpFormatter) -> None:
        self.format_usage(ctx, formatter)
        formatter.write_paragraph()
        formatter.write_text(f"{self.summary}.")
        if self.examples:
            with formatter.section("Examples"):
                for example in self.examples:
                    formatter.write(f"  {example}\n")  # not wrapped, so that it can be pasted
        if isinstance(self, Group):
            self.format_commands(ctx, formatter)
        arguments = []
        options = []
        for parameter in self.parameters:
            if isinstance(parameter, TyperArgument):
                arguments.append(_help_row(parameter))
            else:
                options.append(_help_row(parameter))
        options.append(("-h, --help", "show this help"))
        for heading, rows in (("Arguments", arguments), ("Options", options)):
            if rows:
                with formatter.section(heading):
                    formatter.write_dl(rows, col_max=_NAME_COLUMN)


class Command(Base, TyperCommand):
    """A command that takes `-C`, `--json` and `--debug`, and reports a failure in one line."""

    shared_options: ClassVar[tuple[str, ...]] = ("-C", "--json", "--debug")

    def invoke(self, ctx: Context) -> int:
        from gitmem.cli.failures import run_reporting_failure

        assert isinstance(ctx, Invocation)
        code = run_reporting_failure(ctx, functools.partial(super().invoke, ctx))
        ctx.remind()
        return code


class ProtocolCommand(Base, TyperCommand):
    """A command whose output is for another program, so that `--json` has no meaning."""

    shared_options = ("-C",)


class Group(Base, TyperGroup):
    """A command that only holds others. Alone, it prints its help and exits with 2."""

    shared_options: ClassVar[tuple[str, ...]] = ("-C",)

    def parse_args(self, ctx: Context, args: list[str]) -> list[str]:
        rest = super().parse_args(ctx, args)
        if not ctx._protected_args and not ctx.resilient_parsing:
            typer.echo(ctx.get_help())
            raise typer.Exit(2)
        return rest

    def resolve_command(
        self, ctx: Context, args: list[str]
    ) -> tuple[str | None, AnyCommand | None, list[str]]:
        name, *rest = args
        command = self.get_command(ctx, name)
        if command is None and not ctx.resilient_parsing:
            names = ", ".join(self.list_commands(ctx))
            ctx.fail(f"argument COMMAND: invalid choice: {name!r} (choose from {names})")
        return name, command, rest

    def format_commands(self, ctx: Context, formatter: HelpFormatter) -> None:
        self.write_commands(ctx, formatter, "Commands", self.list_commands(ctx))

    def write_commands(
        self, ctx: Context, formatter: HelpFormatter, heading: str, names: Sequence[str]
    ) -> None:
        rows = []
        for name in names:
            command = self.get_command(ctx, name)
            assert isinstance(command, Base)
            rows.append((name.ljust(_COMMAND_COLUMN), command.summary))
        with formatter.section(heading):
            formatter.write_dl(rows)


def spell(parameter: Parameter) -> str:
    """Return a parameter as it is typed, such as `--at REV` or `[ID...]`."""
    word = parameter.metavar or parameter.name.upper()
    if isinstance(parameter, TyperOption):
        name = parameter.opts[-1]
        if parameter.is_flag:
            return name
        return f"{name} {word}"
    if parameter.nargs != 1:
        word += "..."
    if parameter.required:
        return word
    return f"[{word}]"


def spellings(parameter: Parameter) -> list[str]:
    """Return all of a parameter's names, such as `-o` and `--output FILE`."""
    return [*parameter.opts[:-1], spell(parameter), *parameter.secondary_opts]


def describe(parameter: Parameter) -> str:
    """Return a parameter's help, less its choices."""
    if parameter.multiple:
        return f"{parameter.help}; repeatable"
    return parameter.help or ""


def _help_row(parameter: Parameter) -> tuple[str, str]:
    meaning = describe(parameter)
    if choices := choices_of(parameter):
        meaning += f" [{', '.join(choices)}]"
    return ", ".join(spellings(parameter)), meaning
