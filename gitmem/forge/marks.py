"""Read which pull request a commit's message says that it merged or squashed."""

import re
import textwrap
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from gitmem.forge.home import Forge
from gitmem.forge.kinds import KINDS, Kind
from gitmem.git.commits import split_message

# The last number in brackets, unless it is inside the quoted subject of a revert.
_SQUASH = re.compile(r'.*\(([#!])(\d{1,9})\)[^"]*$')
_MERGED_BRANCH = re.compile(r"Merge (?:remote(?:-tracking)? )?branch(?:es)? '([^']+)'")
# A merge script may list the branch's commits, and then indent the description above the votes.
_LISTED_COMMIT = re.compile(r"^[0-9a-f]{7,64} .*\)$\n?", re.MULTILINE)
_COPIED_DESCRIPTION = re.compile(r"^Pull request description:$((?:\n(?: .*)?)*)", re.MULTILINE)
# An address from a message is shown as a link, so it may hold no login and nothing that ends one.
_PLAIN_URL = re.compile(r"https?://[\w.:-]+/[\w.~%+/#-]{1,300}", re.ASCII)


class Mark(NamedTuple):
    """What a forge wrote into a message when it merged. It may leave out all but the number."""

    kind: Kind
    number: str
    title: str = ""
    branch: str = ""
    # The owner of that branch.
    fork: str = ""
    project: str = ""
    url: str = ""


class Pull(NamedTuple):
    """The pull request that a commit says it is."""

    sign: str
    number: str
    # False if it is written as another kind of forge does, or is said to be another project's.
    is_ours: bool
    # All that says so is a "(#12)" in the subject, which may also cite an issue.
    is_squash: bool = False
    # Its address, if the message says whose it is.
    url: str | None = None
    # Whether an issue of its project may have the same number.
    is_numbered_apart: bool = False

    @property
    def label(self) -> str:
        return self.sign + self.number


@cache
def _patterns() -> list[tuple[Kind, re.Pattern[str]]]:
    return [
        (kind, re.compile(pattern, re.MULTILINE))
        for kind in KINDS.values()
        for pattern in kind.merges
    ]


@lru_cache(maxsize=32)  # several questions are asked of each message in turn
def marks_in(message: str) -> Sequence[Mark]:
    """List the marks of every forge. Of a trailer that is repeated, the last one counts."""
    message = message.replace("\r\n", "\n").lstrip()
    marks = []
    for kind, pattern in _patterns():
        if pattern.pattern.startswith(r"\A"):
            match = pattern.match(message)
        else:  # the earlier ones came with a cherry-pick
            *_, match = None, *pattern.finditer(message)
        if match:
            mark = Mark(kind, **match.groupdict(default=""))
            if not mark.url or _PLAIN_URL.fullmatch(mark.url):
                marks.append(mark)
    return marks


def pull_in(message: str, forge: Forge) -> Pull | None:
    """Return the pull request that a merge or a squashed commit says it is."""
    pulls = [pull_of(mark, forge) for mark in marks_in(message)]
    if squash := _squash_in(split_message(message)[0], forge):
        pulls.append(squash)
    # An address settles whose a number is. After that, this project's own comes first.
    with_address = {pull.number for pull in pulls if pull.url}
    pulls = [pull for pull in pulls if pull.url or pull.number not in with_address]
    return min(pulls, key=lambda pull: not pull.is_ours, default=None)


def pull_of(mark: Mark, forge: Forge) -> Pull:
    """Tell whose pull request a mark stands for."""
    kind = mark.kind
    is_ours = kind is forge.shapes
    url = None
    if mark.url:
        is_ours, url = forge.has_pull_at(mark.url), mark.url
    elif mark.project and is_ours and forge.site:
        named = forge.neighbour(mark.project)
        is_ours = named.url.lower() == forge.url.lower()
        url = named.link(kind.sign + mark.number, is_pull=True)
    return Pull(kind.sign, mark.number, is_ours, url=url, is_numbered_apart=not kind.shares_numbers)


def _squash_in(subject: str, forge: Forge) -> Pull | None:
    match = _SQUASH.match(subject)
    if match is None:
        return None
    sign, number = match.groups()
    if sign == "!":
        return Pull(sign, number, is_ours=forge.shapes.sign == sign, is_numbered_apart=True)
    if forge.shapes.shares_numbers:
        return Pull(sign, number, is_ours=True, is_squash=True)
    return None


def merged_branch(message: str) -> str | None:
    """Return the branch that a merge's message names."""
    for mark in marks_in(message):
        if mark.branch:
            return mark.branch
    if match := _MERGED_BRANCH.match(message):
        return match[1]
    return None


def is_from_own_branch(message: str, forge: Forge) -> bool:
    """Tell whether a pull request came from a branch of the project itself, and not of a fork."""
    owner = forge.project.partition("/")[0].lower()
    return any(mark.branch and mark.fork.lower() in ("", owner) for mark in marks_in(message))


def merge_description(message: str) -> str:
    """Return what people wrote in a merge's message. Some forges put the title in the subject."""
    titles = [mark.title for mark in marks_in(message) if mark.title]
    body = split_message(message)[1]
    if copied := _COPIED_DESCRIPTION.search(body):
        body = textwrap.dedent(copied[1]).strip()
    return "\n\n".join([*titles, _LISTED_COMMIT.sub("", body)])
