import pytest

from fixtures.repos.builder import GitRepo

NET = """import errno
import os

from dataclasses import dataclass


@dataclass
class Options:
    verbose: bool = {verbose}


class Reader:
    def __init__(self):
        self.patience = 4

    def read_all(self, descriptor):
        while True:
            try:
                return os.read(descriptor, 64 * 1024)
            except OSError as error:
{guard}                raise
"""
GUARD = "                if error.errno == errno.EINTR:\n                    continue\n"
DIAL = """package dial

type Dialer struct {{
	// How long to wait.
	Timeout, Grace time.Duration
	Address string
}}

func (d *Dialer) Prepare() {{
	d.Address = strings.TrimSpace(d.Address)
	d.Grace = 20 * time.Second
	d.Timeout = {timeout} * time.Second
}}
"""
OTHERS = {
    "web/lib/cart.js": "function total(items) {\n  return items.length * 7;\n}\n",
    "web/lib/types.ts": "interface Cart {\n  readonly coupon?: string;\n  Address: string;\n}\n",
    "web/cart.test.js": 'test("is free when empty", () => {\n  expect(total([])).toBe(0);\n});\n',
    "core/src/lib.rs": "pub struct Pool {\n  pub(crate) idle: u8,\n}\n\nfn grow() {\n  go();\n}\n",
    "core/conn.h": "struct conn {\n  int fd; /* idle */\n  char *host_name;\n  BIT(reused);\n};\n",
    "jvm/src/main/java/com/shop/Till.java": (
        "package com.shop;\nclass Till {\n  private int drawer = 1;\n"
        "  void open() {\n    go();\n  }\n}\n"
    ),
    "lib/shop/order.rb": "class Order\n  def ship\n    go\n  end\nend\n",
    "decoder.py": "def decode(text):\n    return text\n",
    "Dockerfile": "FROM alpine\nENV SOURCE_DATE_EPOCH=1\n",
}


def build_shop(repo):
    """Returns the commits by a short name."""
    repo.git("remote", "add", "origin", "https://github.com/acme/shop.git")
    net, dial = "src/shop/net.py", "dial/dial.go"
    start = {net: NET.format(verbose=False, guard=""), dial: DIAL.format(timeout=10), **OTHERS}
    commits = {"start": repo.commit("Open the shop", start)}
    repo.git("branch", "release/1.x")
    commits["retry"] = repo.commit(
        "Retry reads that a signal cut short (#12)\n\nA resized terminal killed the download.",
        {net: NET.format(verbose=False, guard=GUARD)},
    )
    repo.git("checkout", "-q", "-b", "31-slow-failover")
    commits["timeout"] = repo.commit(
        "Give up on a dead peer sooner\n\nFailover took too long.", {dial: DIAL.format(timeout=3)}
    )
    repo.git("checkout", "-q", "-")
    commits["merge"] = repo.merge(
        "31-slow-failover", "Merge pull request #40 from ann/31-slow-failover"
    )
    commits["loud"] = repo.commit(
        "Be chatty from the outset (#120)", {net: NET.format(verbose=True, guard=GUARD)}
    )
    commits["quiet"] = repo.commit(
        f"Back out the noise\n\nThis reverts commit {commits['loud']}.\nIt filled the disks.",
        {net: NET.format(verbose=False, guard=GUARD)},
    )
    repo.commit(
        "Note the changes", {"CHANGELOG.md": "# 1.1\n\n- Downloads survive signals. (#12)\n"}
    )
    repo.git("tag", "v1.1")
    return commits


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    repo = GitRepo(tmp_path_factory.mktemp("asking") / "shop")
    repo.commits = build_shop(repo)
    return repo
