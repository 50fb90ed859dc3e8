"""One small project that all the viewer's tests read, and a second that its user also has."""

from types import SimpleNamespace

from fixtures.repos.builder import GitRepo
from gitmem.api import Gitmem

TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"
ODD_PATH = 'odd/<b>&"#?%41 é.py'
# None of these may appear on any page.
WITHHELD = (TOKEN, "dotenvvalue", "ignoredvalue", "excludedvalue", "mistakevalue")
PRIVATE = ("walrus", "narwhal", "privatetag", "privateagent")

SEND = """\
from shop.pool import acquire


def send(request, hooks):
    connection = acquire(request.host)
    hooks.flush()
    reply = connection.write(request.body)
    return reply.decode("utf-8")


def fetch(request):
    return send(request, None)
"""
RETRYING = SEND.replace(
    "    reply = connection",
    "    for attempt in range(3):\n        connection.wait(attempt)\n    reply = connection",
)
POOL = """\
def acquire(host):
    return {"host": host, "limit": LIMIT}


class Hooks:
    def flush(self):
        return None


def close():
    return 1
"""
GUIDE = """\
# Guide

## Pooling

Connections are pooled. See [the pool](../shop/pool.py) and [nothing](missing.md).

![badge](https://outside.invalid/badge.png)
"""
MARKDOWN = f"""\
Pools are **bounded** on purpose.

{MARKUP} [bad](javascript:alert(3)) [worse](data:text/html,x) [far](//outside.invalid/)
[fine](https://outside.invalid/page) ![pixel](https://outside.invalid/pixel.png)

| Limit | Hosts |
|---|--:|
| 10 | all |
"""


def build(folder):
    repo = GitRepo(folder / "shop")
    repo.git("remote", "add", "origin", "https://github.com/example/shop.git")
    files = {
        "shop/client.py": SEND,
        "shop/pool.py": POOL.replace("LIMIT", "10"),
        "shop/files.py": f'TOKEN = "{TOKEN}"\n\n\ndef close():\n    return 2\n',
        "docs/guide.md": GUIDE,
        ODD_PATH: f"def odd():\n    return {MARKUP!r}\n",
        ".env": "PASSWORD=dotenvvalue\n",
        ".gitmemignore": "internal/\n",
        "internal/plan.py": "def plan():\n    return 'excludedvalue'\n",
        "local.cfg": "mistakevalue\n",
    }
    first = repo.commit("Start the client", files)
    retry = repo.commit(
        "Wait before writing (#12)\n\nProxies drop a connection that is used at once.",
        {"shop/client.py": RETRYING},
    )
    gitmem = Gitmem(repo.path)

    def remember(text, **details):
        return gitmem.remember(text, **details)["id"]

    stale = remember("Ten connections are enough.", kind="decision", about=["acquire"])
    hostile = repo.commit(
        f"Raise the limit {MARKUP}\n\nThe key was {TOKEN}",
        {"shop/pool.py": POOL.replace("LIMIT", "20"), "local.cfg": None, ".gitignore": "*.cfg\n"},
    )
    repo.write({"other.cfg": "ignoredvalue\n"})
    lesson = remember(MARKDOWN, kind="lesson", about=["send"], tags=["network"], agent="claude")
    private = remember(
        "The walrus proxy needs this.",
        about=["send"],
        scope="private",
        tags=["privatetag"],
        agent="privateagent",
    )
    remember("I call every server narwhal.", kind="preference", scope="user")
    gitmem.index()

    other = GitRepo(folder / "blog")
    other.commit("Start", {"blog.py": "def publish():\n    return 1\n"})
    Gitmem(other.path).remember("Posts go out on Mondays.", about=["publish"])
    return SimpleNamespace(
        repo=repo,
        first=first,
        retry=retry,
        hostile=hostile,
        stale=stale,
        lesson=lesson,
        private=private,
    )
