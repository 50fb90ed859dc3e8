"""gitmem and its peers, as the commands that build, update and search an index."""

import contextlib
import json
import random
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from benchmarks.harness import GITMEM

PEERS = ("semble", "code-review-graph", "repowise", "memory-layer-mcp")
# On sympy these two take many minutes.
SLOW_PEERS = PEERS[2:]
_DIMENSIONS = 1536


class Tool(NamedTuple):
    build: list
    update: list
    # The query follows it.
    search: list
    variables: dict


OURS = Tool([*GITMEM, "index"], [*GITMEM, "index"], [*GITMEM, "search"], {})


def installed(options, embedder_url):
    """Each peer that has an environment of its name in the folder `--peers`."""
    semble, graph, repowise, layer = (options.peers.absolute() / n / "bin" / n for n in PEERS)
    # semble has no index command: its first search builds the index, and later ones update it.
    first_search = [semble, "search", "index"]
    model = {"SEMBLE_MODEL_NAME": str(options.semble_model.absolute())}
    mocked = {"HYBRID_SEARCH_EMBED_BASE_URL": embedder_url, "OPENAI_API_KEY": "unused"}
    tools = (
        Tool(first_search, first_search, [semble, "search"], model),
        Tool([graph, "build"], [graph, "update"], [graph, "search"], {}),
        Tool(
            [repowise, "init", "--yes", "--no-prose"],
            [repowise, "update"],
            [repowise, "search"],
            {"REPOWISE_TELEMETRY_DISABLED": "1"},
        ),
        Tool([layer, "index", "--yes"], [layer, "index", "--yes"], [layer, "search"], mocked),
    )
    return {name: tool for name, tool in zip(PEERS, tools, strict=True) if tool.build[0].exists()}


class _Embeddings(BaseHTTPRequestHandler):
    def do_POST(self):
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        rows = (
            f'{{"index":{at},"embedding":{random.choice(self.server.vectors)}}}'
            for at in range(1 if isinstance(texts, str) else len(texts))
        )
        body = f'{{"data":[{",".join(rows)}],"usage":{{"total_tokens":1}}}}'.encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def mock_embedder():
    """For the peer that needs a hosted model. It answers at once, with random vectors."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Embeddings) as server:
        server.vectors = [
            json.dumps([round(random.gauss(0, 1), 3) for _ in range(_DIMENSIONS)])
            for _ in range(500)
        ]
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()
