"""List what today's code leads to on the forge, so that this can be fetched first.

Blaming every file would take longer than fetching. The files that changed last stand for all,
since they are the ones that people ask about.
"""

import re
from collections import Counter
from itertools import chain, zip_longest

from gitmem.forge.home import Forge
from gitmem.forge.kinds import PULL_PAGES
from gitmem.forge.marks import pull_in
from gitmem.git.commits import read_messages
from gitmem.git.process import GitFailed, decode
from gitmem.git.repository import Repository
from gitmem.history.references import cited_in
from gitmem.log import tolerate

_FILES_BLAMED = 40
_RECENT_COMMITS = 200
# A number after a word that cites it, or in an address. Alone it may be a colour or a count.
_CITATION = (
    r"(issue|bug|PR|see|fix|fixes|request) [#!][0-9]|gh-[0-9]"
    f"|/(issues|{'|'.join(PULL_PAGES)})/[0-9]"
)
# These cite everything.
_NOT_CODE = [f":(exclude,icase)*.{ending}" for ending in ("md", "rst", "txt", "json", "lock")]


def most_cited(repository: Repository, forge: Forge) -> list[str]:
    """Return labels, and the commits whose messages give none, the most cited first."""
    head = repository.find_commit("HEAD")
    if not head:
        return []
    by_turns = zip_longest(_from_blame(repository, head, forge), _in_code(repository, head, forge))
    return list(dict.fromkeys(filter(None, chain.from_iterable(by_turns))))


def _from_blame(repository: Repository, head: str, forge: Forge) -> list[str]:
    """List what brought today's lines to the main line, by how many lines each brought."""
    lines: Counter[str] = Counter()
    for path in _recent_files(repository, head):
        options = ["--incremental", "--first-parent", "--no-textconv", "--no-ignore-revs-file"]
        with tolerate("blaming a file", GitFailed):  # a partial clone lacks its old versions
            output = decode(repository.git.run("blame", *options, head, "--", path))
            for commit, count in re.findall(r"(?m)^([0-9a-f]{40,64}) \d+ \d+ (\d+)$", output):
                lines[commit] += int(count)
    cited = []
    for message in read_messages(repository, [commit for commit, _ in lines.most_common()]):
        pull = pull_in(message.text, forge)
        if pull and pull.is_ours:
            cited.append(pull.label)
        else:
            cited.append(message.oid)
    return cited


def _recent_files(repository: Repository, head: str) -> list[str]:
    options = ["-z", "--first-parent", "-m", "--name-only", "--no-renames", "--format="]
    git = repository.git
    changed = git.fields(
        "log", *options, f"--max-count={_RECENT_COMMITS}", head, "--", accept=(0, 128)
    )
    present = set(git.fields("ls-tree", "-r", "-z", "--name-only", head, accept=(0, 128)))
    return [path for path in dict.fromkeys(changed) if path in present][:_FILES_BLAMED]


def _in_code(repository: Repository, head: str, forge: Forge) -> list[str]:
    """List the numbers that the code itself cites, by how often it does."""
    options = ["-h", "-I", "-i", "-E", "--no-textconv", "-e", _CITATION]
    output = repository.git.run("grep", *options, head, "--", *_NOT_CODE, accept=(0, 1, 128))
    labels: Counter[str] = Counter()
    for line in decode(output).split("\n"):
        labels.update(
            each.label for each in cited_in(line[:1000], forge) if each.tracker != "other"
        )
    return [label for label, _ in labels.most_common()]
