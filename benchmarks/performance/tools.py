"""gitmem and its peers, as the commands that build, update and search an index."""

from typing import NamedTuple

from benchmarks.harness import GITMEM

PEERS = ("semble", "code-review-graph", "repowise")
# On sympy this one takes many minutes.
SLOW_PEERS = PEERS[2:]


class Tool(NamedTuple):
    build: list
    update: list
    # The query follows it.
    search: list
    variables: dict


# With --embed the build waits for the call graph too. The embedder is off.
OURS = Tool([*GITMEM, "index", "--embed"], [*GITMEM, "index"], [*GITMEM, "search"], {})


def installed(options):
    """Each peer that has an environment of its name in the folder `--peers`."""
    semble, graph, repowise = (options.peers.absolute() / n / "bin" / n for n in PEERS)
    # semble has no index command: its first search builds the index, and later ones update it.
    first_search = [semble, "search", "index"]
    model = {"SEMBLE_MODEL_NAME": str(options.semble_model.absolute())}
    tools = (
        Tool(first_search, first_search, [semble, "search"], model),
        Tool([graph, "build"], [graph, "update"], [graph, "search"], {}),
        Tool(
            [repowise, "init", "--yes", "--no-prose"],
            [repowise, "update"],
            [repowise, "search"],
            {"REPOWISE_TELEMETRY_DISABLED": "1"},
        ),
    )
    return {name: tool for name, tool in zip(PEERS, tools, strict=True) if tool.build[0].exists()}
