"""Read issue and pull request numbers from messages and branch names, and link to them."""

import re
from typing import Literal, NamedTuple

from gitmem.git.commits import Commit, split_message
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
# Words just before a number that give it to another tracker, or to Bitbucket's or Azure's pulls.
_OTHER_TRACKER = re.compile(
    r"(?i)(?:\b(?:trac|bugzilla|bz|rhbz|redmine|lighthouse|lh|sourceforge|sf|bpo|launchpad|lp|"
    r"debian|ubuntu|gentoo|coverity|cid|oss-fuzz|bitbucket|codeplex|google ?code|rubyforge)"
    r"(?:'s)?(?: (?:bug|issue|ticket|patch|report))*|\(pull request|^Merged PR)[ :#]*$"
)
# What conversion from Subversion or Mercurial leaves in a message, which was written elsewhere.
_CONVERTED = re.compile(r"^(?:git-svn-id: |--HG--$)", re.MULTILINE)
_ADDRESS = re.compile(r"https?://[^\s<>()\[\]\"']{1,300}?[/=](\d{1,9})(?=[.,;]?(?:[\s>)\]]|$))")
_MERGE_REQUEST = re.compile(r"(?<![\w!])!(\d{1,7})\b")
_TRACKER_KEY = re.compile(
    r"(?<![\w-])(CVE-\d{4}-\d{4,}|[A-Z]{2}[A-Z0-9]{0,10}-\d{1,7})\b(?![-.]\d)"
)
_NOT_A_TRACKER = re.compile(
    r"(?:GH|UTF|UCS|SHA|ISO|RFC|PEP|JSR|JEP|AES|RSA|IEEE|CP|ECMA|ES|HTTP|TLS|MD|CRC|GPL|LGPL|BSD|X|"
    r"JDK|LATIN|WINDOWS|KOI8|UTC|GMT|PKCS|PR|PSR|SSL|IPV|FIPS|ASN|BASE|EUC)-"
)
# A name may look like a ticket.
_SIGNATURE = re.compile(r"(?im)^[a-z-]{1,30}-by: .*")
_BRANCH_NUMBER = re.compile(
    r"(?:^|/)#?(\d{2,6})(?=[-_][A-Za-z]|$)|(?:issues?|bug|fix|bugfix|gh|ticket)[-_/#]?(\d{2,6})(?![\d.])",
    re.IGNORECASE,
)
_PULL_MERGE = re.compile(r"Merge(?:d)? (?:pull request|PR) #(\d{1,9})(?: from [^/\s]+[/:](\S+))?")
_REQUEST_TRAILER = re.compile(r"^See merge request \S*!(\d{1,9})", re.MULTILINE | re.IGNORECASE)
_PULL_TRAILER = re.compile(
    r"^(?:PR-URL|Pull[- ]Request(?: resolved)?): (\S*[#/](\d{1,9}))", re.MULTILINE | re.IGNORECASE
)
_BOT_MERGE = re.compile(r"(?:Auto merge of|Rollup merge of|Merge) #(\d{1,9})")
# The last number in brackets, unless it is inside the quoted subject of a revert.
_SQUASH = re.compile(r'.*\(([#!])(\d{1,9})\)[^"]*$')
_MERGED_BRANCH = re.compile(r"Merge (?:remote(?:-tracking)? )?branch(?:es)? '([^']+)'")


class Forge(NamedTuple):
    """The web home of the repository, where its remote is GitHub or GitLab."""

    url: str = ""
    is_gitlab: bool = False

    def link(self, label: str, *, is_pull: bool = False) -> str | None:
        """Return the address of a label such as "#12" or "!3". A tracker's key has none."""
        sign, number = label[0], label[1:]
        if not self.url or sign not in "#!":
            return None
        if self.is_gitlab and sign == "!":
            return f"{self.url}/-/merge_requests/{number}"
        if self.is_gitlab:
            return f"{self.url}/-/issues/{number}"
        if is_pull:
            return f"{self.url}/pull/{number}"
        return f"{self.url}/issues/{number}"

    def commit_link(self, oid: str) -> str:
        if self.is_gitlab:
            return f"{self.url}/-/commit/{oid}"
        return f"{self.url}/commit/{oid}"


class Cited(NamedTuple):
    """A number or a key in a message."""

    label: str
    # Whose it is, as far as the message says.
    tracker: Literal["forge", "other", "unsaid"]
    # Where the message says that another tracker has it.
    url: str | None = None


class Pull(NamedTuple):
    """The pull request that a commit says it is."""

    sign: str
    number: str
    # False if it is written as another kind of forge does, or with another project's address.
    is_ours: bool
    # All that says so is a "(#12)" in the subject, which may also cite an issue.
    is_squash: bool = False
    url: str | None = None

    @property
    def label(self) -> str:
        return self.sign + self.number


def forge_of(remotes: dict[str, str]) -> Forge:
    """Find the repository's web home from its remotes' URLs, by name."""
    # A fork's numbers are those of the project that it follows.
    for name in sorted(remotes, key=lambda name: (name != "upstream", name != "origin")):
        remote = _REMOTE.match(remotes[name][:_MAX_URL])
        if remote and re.search(r"(?:^|\.)git(?:hub|lab)\b", remote["host"]):
            # Any password in the remote is left behind here.
            host = re.sub(r"^(?:ssh\.|altssh\.)?(git(?:hub|lab)\.com).*", r"\1", remote["host"])
            return Forge(f"https://{host}/{remote['project']}", is_gitlab="gitlab" in host)
    return Forge()


def pull_in(message: str, forge: Forge) -> Pull | None:
    """Return the pull request that a merge or a squashed commit says it is."""
    subject = split_message(message)[0]
    if match := _PULL_MERGE.match(subject) or _BOT_MERGE.match(subject):
        return Pull("#", match[1], is_ours=not forge.is_gitlab)
    if match := _REQUEST_TRAILER.search(message):
        return Pull("!", match[1], is_ours=forge.is_gitlab)
    if match := _PULL_TRAILER.search(message):
        address, number = match.groups()
        if "://" in address and not address.lower().startswith(f"{forge.url.lower()}/"):
            return Pull("#", number, is_ours=False, url=address)
        return Pull("#", number, is_ours=not forge.is_gitlab)
    if match := _SQUASH.match(subject):
        sign, number = match.groups()
        if sign == "!":
            return Pull(sign, number, is_ours=forge.is_gitlab)
        if not forge.is_gitlab:
            return Pull(sign, number, is_ours=True, is_squash=True)
    return None


def is_from_own_branch(merge: Commit, forge: Forge) -> bool:
    """Tell whether a pull request came from a branch of the project itself, and not of a fork."""
    owner = forge.url.split("/")[3:4]
    return bool(owner) and f" from {owner[0]}/".lower() in merge.subject.lower()


def merged_branch(merge: Commit) -> str | None:
    """Return the branch that a merge's subject names."""
    if match := _PULL_MERGE.match(merge.subject):
        return match[2]
    if match := _MERGED_BRANCH.match(merge.subject):
        return match[1]
    return None


def cited_in(message: str, forge: Forge) -> list[Cited]:
    """List the likes of #12, !3 and LANG-45, each once. Another project's numbers are left out."""
    message = _SIGNATURE.sub("", without_pasted_output(message))
    addresses = {match[1]: match[0] for match in _ADDRESS.finditer(message)}
    is_converted = _CONVERTED.search(message) is not None
    cited: dict[str, Cited] = {}
    for match in filter(_is_citation, _NUMBER.finditer(message)):
        label = f"#{match[1]}"
        before = message[max(0, match.start() - 40) : match.start(1)]
        if match[0].lower().startswith("gh-") and not forge.is_gitlab:
            cited[label] = Cited(label, "forge")
        elif is_converted or match[1] in addresses or _OTHER_TRACKER.search(before):
            cited[label] = Cited(label, "other", addresses.get(match[1]))
        else:
            cited.setdefault(label, Cited(label, "unsaid"))

    own = []
    if forge.is_gitlab:
        own += [f"!{number}" for number in _MERGE_REQUEST.findall(message)]
    if forge.url:
        project = re.escape(forge.url.partition("://")[2])
        link = project + r"/(?:-/)?(issues|pull|merge_requests)/(\d{1,9})"
        for kind, number in re.findall(link, message, re.IGNORECASE):
            sign = "!" if kind == "merge_requests" else "#"
            own.append(sign + number)
    cited.update((label, Cited(label, "forge")) for label in own)
    cited.update((key, Cited(key, "other")) for key in _tracker_keys(message))
    return list(cited.values())


def _is_citation(match: re.Match[str]) -> bool:
    number = match[1]
    if number.startswith("0"):
        return False
    if len(number) not in (1, 6):
        return True
    # One digit may count something and six may be a colour, so those need a word that cites.
    before = match.string[max(0, match.start() - 20) : match.start(1)]
    return _CITING.search(before) is not None


def in_branch(branch: str, pull: str | None) -> list[str]:
    """List the labels in a branch's name. `pull` is the number of its pull request."""
    labels = []
    for leading, after_word in _BRANCH_NUMBER.findall(branch):
        number = leading or after_word
        # An issue is opened before the pull request that answers it; a larger number is a date.
        if not number.startswith("0") and (pull is None or int(number) < int(pull)):
            labels.append(f"#{number}")
    return labels + _tracker_keys(branch)


def _tracker_keys(text: str) -> list[str]:
    return [key for key in _TRACKER_KEY.findall(text) if not _NOT_A_TRACKER.match(key)]
