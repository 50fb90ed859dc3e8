"""Issue and pull request numbers in messages and branch names, and links to them."""

import re
from typing import NamedTuple

from gitmem.git.commits import Commit
from gitmem.history.messages import without_pasted_output

_MAX_URL = 1000
_REMOTE = re.compile(
    r"(?:[a-z+]+://)?(?:[^@/]+@)?(?P<host>[\w.-]+)(?::\d+(?=/))?[:/]++"
    r"(?P<project>[\w.~%+/-]+?)(?:\.git)?/*+$"
)
_NUMBER = re.compile(r"(?<![\w&/#])(?:#|\bgh-|\bGH-|(?i:\bissue|\bPR|\bbug) #?)(\d{1,7})\b(?!\.\d)")
_CITING = re.compile(
    r"(?i)(?:\b(?:fix|clos|resolv|ref|see|issue|pr\b|request|bug|gh)\w*|[(,])\W*$|^\W*$"
)
_MERGE_REQUEST = re.compile(r"(?<![\w!])!(\d{1,7})\b")
_TRACKER_KEY = re.compile(
    r"(?<![\w-])(CVE-\d{4}-\d{4,}|[A-Z]{2}[A-Z0-9]{0,10}-\d{1,7})\b(?![-.]\d)"
)
_NOT_A_TRACKER = re.compile(
    r"(?:GH|UTF|UCS|SHA|ISO|RFC|PEP|JSR|JEP|AES|RSA|IEEE|CP|ECMA|ES|HTTP|TLS|MD|CRC|GPL|LGPL|BSD|X|"
    r"JDK|LATIN|WINDOWS|KOI8|UTC|GMT|PKCS|PR)-"
)
_BRANCH_NUMBER = re.compile(
    r"(?:^|/)#?(\d{2,6})(?=[-_][A-Za-z]|$)|(?:issues?|bug|fix|bugfix|gh|ticket)[-_/#]?(\d{2,6})(?![\d.])",
    re.IGNORECASE,
)
_PULL_MERGE = re.compile(r"Merge(?:d)? (?:pull request|PR) #(\d+)(?: from [^/\s]+[/:](\S+))?")
_PULL_TRAILER = re.compile(
    r"^(?:See merge request \S*!|PR-URL: \S+/pull/|Pull[- ]Request(?: resolved)?: \S*[#/])(\d+)",
    re.MULTILINE | re.IGNORECASE,
)
_BOT_MERGE = re.compile(r"(?:Auto merge of|Rollup merge of|Merge) #(\d+)")
# The last number in brackets, unless it is inside the quoted subject of a revert.
_SQUASH = re.compile(r'.*\([#!](\d+)\)[^"]*$')
_MERGED_BRANCH = re.compile(r"Merge (?:remote(?:-tracking)? )?branch(?:es)? '([^']+)'")


class Forge(NamedTuple):
    """The web home of the repository, where its remote is GitHub or GitLab."""

    url: str = ""
    is_gitlab: bool = False

    def link(self, label: str, *, is_pull: bool = False) -> str | None:
        if not self.url or label[0] not in "#!":
            return None
        if self.is_gitlab:
            return f"{self.url}/-/{'merge_requests' if label[0] == '!' else 'issues'}/{label[1:]}"
        return f"{self.url}/{'pull' if is_pull else 'issues'}/{label[1:]}"

    def pull_label(self, number: str) -> str:
        return f"{'!' if self.is_gitlab else '#'}{number}"


def forge_of(remotes: dict[str, str]) -> Forge:
    # A fork's numbers are those of the project that it follows.
    for name in sorted(remotes, key=lambda name: (name != "upstream", name != "origin")):
        found = _REMOTE.match(remotes[name][:_MAX_URL])
        if found and re.search(r"(?:^|\.)git(?:hub|lab)\b", found["host"]):
            # Any password in the remote is left behind here.
            host = re.sub(r"^(?:ssh\.|altssh\.)?(git(?:hub|lab)\.com).*", r"\1", found["host"])
            return Forge(f"https://{host}/{found['project']}", "gitlab" in host)
    return Forge()


def pull_number(commit: Commit) -> str | None:
    """The pull request that this merge or squashed commit says it is."""
    found = (
        _PULL_MERGE.match(commit.subject)
        or _BOT_MERGE.match(commit.subject)
        or _SQUASH.match(commit.subject)
        or _PULL_TRAILER.search(commit.message)
    )
    return found[1] if found else None


def merged_branch(merge: Commit) -> str | None:
    if pull := _PULL_MERGE.match(merge.subject):
        return pull[2]
    found = _MERGED_BRANCH.match(merge.subject)
    return found[1] if found else None


def in_message(message: str, forge: Forge) -> list[str]:
    """Labels such as #12, !3 and LANG-45. Another project's numbers are left out."""
    message = without_pasted_output(message)
    labels = [f"#{found[1]}" for found in _NUMBER.finditer(message) if _is_citation(found)]
    if forge.is_gitlab:
        labels += [f"!{number}" for number in _MERGE_REQUEST.findall(message)]
    if forge.url:
        own = (
            re.escape(forge.url.partition("://")[2]) + r"/(?:-/)?(issues|pull|merge_requests)/(\d+)"
        )
        for kind, number in re.findall(own, message, re.IGNORECASE):
            labels.append(f"{'!' if kind == 'merge_requests' else '#'}{number}")
    return labels + _tracker_keys(message)


def _is_citation(found: re.Match[str]) -> bool:
    """One digit may count something and six may be a colour, so those need a word that cites."""
    before = found.string[max(0, found.start() - 20) : found.start(1)]
    return found[1][0] != "0" and (
        len(found[1]) not in (1, 6) or _CITING.search(before) is not None
    )


def in_branch(branch: str, pull: str | None) -> list[str]:
    numbers = (first or second for first, second in _BRANCH_NUMBER.findall(branch))
    # An issue is opened before the pull request that answers it; a larger number is a date.
    plausible = [n for n in numbers if n[0] != "0" and (pull is None or int(n) < int(pull))]
    return [f"#{number}" for number in plausible] + _tracker_keys(branch)


def _tracker_keys(text: str) -> list[str]:
    return [key for key in _TRACKER_KEY.findall(text) if not _NOT_A_TRACKER.match(key)]
