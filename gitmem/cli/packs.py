"""`gitmem pack …`."""

import re
from typing import Annotated, NamedTuple

from typer import Argument, Option

from gitmem.cards import pack as cards
from gitmem.cli.command import Command, add_group, new_app
from gitmem.cli.invocation import Invocation
from gitmem.cli.options import AgreeToCost

Output = Annotated[str, Option("-o", "--output", metavar="FILE", help="the file to write")]
Source = Annotated[str, Argument(metavar="FILE_OR_URL", help="a path or an HTTPS URL")]
Lineage = Annotated[bool, Option("--lineage", help="also trace the history of every symbol")]
NoVectors = Annotated[bool, Option("--no-vectors", help="leave the vectors out")]
Discussions = Annotated[
    bool, Option("--discussions", help="also hold what `forge sync` fetched, unless confidential")
]
Index = Annotated[
    bool, Option("--index", help="then bring the index up to date, as the first query would")
]
Remote = Annotated[str | None, Option(metavar="NAME", help="by default origin, or the only one")]

app = new_app()
group = add_group(app, "pack", "Build the index once, and give it to every clone.")


class Shard(NamedTuple):
    number: int
    total: int


def _parse_shard(word: str) -> Shard:
    if match := re.fullmatch(r"(?P<number>[0-9]{1,6})/(?P<total>[0-9]{1,6})", word):
        shard = Shard(int(match["number"]), int(match["total"]))
        if 1 <= shard.number <= shard.total:
            return shard
    raise ValueError(f"{word!r} is not I/N with I from 1 to N, such as 2/4")


def _resolve_path_or_url(call: Invocation, typed: str) -> str:
    if "://" in typed:
        return typed
    return call.resolve_path(typed)


@group.command(cls=Command)
def build(
    call: Invocation,
    output: Output,
    base: Annotated[
        str | None,
        Option(metavar="FILE", help="an earlier pack to build on; by default the one last loaded"),
    ] = None,
    shard: Annotated[
        Shard | None,
        Option(metavar="I/N", parser=_parse_shard, help="do only part I of N, counting from 1"),
    ] = None,
    lineage: Lineage = False,
    no_vectors: NoVectors = False,
    discussions: Discussions = False,
    yes: AgreeToCost = False,
) -> None:
    """Write the pack of HEAD.

    Examples:
        gitmem pack build -o shop.pack
        gitmem pack build -o part2.pack --shard 2/4
    """
    if base:
        base = _resolve_path_or_url(call, base)
    output = _resolve_path_or_url(call, output)
    report = call.open().pack.build(
        output,
        base=base,
        lineage=lineage,
        vectors=not no_vectors,
        discussions=discussions,
        shard=shard,
        yes=yes,
    )
    call.emit(report, cards.build_card)


@group.command(cls=Command)
def load(call: Invocation, source: Source, index: Index = False) -> None:
    """Add a pack's facts to the cache.

    Examples:
        gitmem pack load shop.pack --index
    """
    report = call.open().pack.load(_resolve_path_or_url(call, source), index=index)
    call.emit(report, cards.load_card)


@group.command(cls=Command)
def merge(
    call: Invocation,
    output: Output,
    shards: Annotated[tuple[str, ...], Argument(metavar="FILE", help="every shard")],
) -> None:
    """Join shards into one pack.

    Examples:
        gitmem pack merge -o shop.pack part1.pack part2.pack
    """
    sources = [_resolve_path_or_url(call, shard) for shard in shards]
    report = call.open().pack.merge(_resolve_path_or_url(call, output), sources)
    call.emit(report, cards.build_card)


@group.command(cls=Command)
def push(
    call: Invocation,
    source: Annotated[str | None, Argument(metavar="FILE", help="by default, one is built")] = None,
    allow_unpushed: Annotated[
        bool, Option("--allow-unpushed", help="push it even if the remote lacks its commit")
    ] = False,
    lineage: Lineage = False,
    no_vectors: NoVectors = False,
    discussions: Discussions = False,
    yes: AgreeToCost = False,
    remote: Remote = None,
) -> None:
    """Put a pack on a git remote, in place of the last.

    Examples:
        gitmem pack push
        gitmem pack push shop.pack --remote upstream
    """
    if source is not None and (lineage or no_vectors or discussions):
        call.fail("--lineage, --no-vectors and --discussions are for building; omit them or FILE")
    if source:
        source = _resolve_path_or_url(call, source)
    report = call.open().pack.push(
        source,
        remote=remote,
        lineage=lineage,
        vectors=not no_vectors,
        discussions=discussions,
        yes=yes,
        allow_unpushed=allow_unpushed,
    )
    call.emit(report, cards.push_card)


@group.command(cls=Command)
def pull(
    call: Invocation,
    if_present: Annotated[
        bool, Option("--if-present", help="succeed if the remote has none")
    ] = False,
    index: Index = False,
    remote: Remote = None,
) -> None:
    """Fetch and load a git remote's pack.

    Examples:
        gitmem pack pull --if-present --index
    """
    call.emit(call.open().pack.pull(remote, if_present=if_present, index=index), cards.pull_card)


@group.command(cls=Command)
def info(call: Invocation, source: Source) -> None:
    """Show what a pack holds.

    Examples:
        gitmem pack info shop.pack
    """
    call.emit(call.open().pack.info(_resolve_path_or_url(call, source)), cards.info_card)
