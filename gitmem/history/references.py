"""Read issue and pull request numbers from messages and branch names."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from gitmem.forge.home import Forge
from gitmem.forge.kinds import GERRIT, GITHUB, KINDS, PULL_PAGES
from gitmem.forge.marks import pull_in
from gitmem.history.messages import without_pasted_output

_NUMBER = re.compile(r"(?<![\w&/#])(?:#|\bgh-|\bGH-|(?i:\bissue|\bPR|\bbug) #?)(\d{1,7})\b(?!\.\d)")
_CITING = re.compile(
    r"(?i)(?:\b(?:fix|clos|resolv|ref|see|issue|pr\b|request|bug|gh)\w*|[(,])\W*$|^\W*$"
)
# Words just before a number that give it to another tracker.
_OTHER_TRACKER = re.compile(
    r"(?i)\b(?:trac|bugzilla|bz|rhbz|redmine|lighthouse|lh|sourceforge|sf|bpo|launchpad|lp|"
    r"debian|ubuntu|gentoo|coverity|cid|oss-fuzz|bitbucket|codeplex|google ?code|rubyforge)"
    r"(?:'s)?(?: (?:bug|issue|ticket|patch|report))*[ :#]*$"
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
_CHANGE_ID = re.compile(r"^Change-Id: (I[0-9a-f]{40})$", re.MULTILINE)
_SHORT_CHANGE_ID = 9
# The end of a link to an issue or a pull request, on any forge.
NUMBERED_PAGE = rf"/(?:-/)?(?P<page>issues|{'|'.join(PULL_PAGES)})/(?P<number>\d{{1,9}})\b"


class Cited(NamedTuple):
    """A number or a key in a message."""

    label: str
    # Whose it is, as far as the message says.
    tracker: Literal["forge", "other", "unsaid"]
    # Its address, unless that is the forge's page for an issue of this number.
    url: str | None = None


def label_of_page(link: re.Match[str]) -> str:
    """Return the label of what a match of `NUMBERED_PAGE` leads to."""
    return PULL_PAGES.get(link["page"].lower(), "#") + link["number"]


def cited_in(message: str, forge: Forge) -> list[Cited]:
    """List the likes of #12, !3 and LANG-45, each once. Another project's numbers are left out."""
    message = _SIGNATURE.sub("", without_pasted_output(message))
    addresses = {match[1]: match[0] for match in _ADDRESS.finditer(message)}
    is_converted = _CONVERTED.search(message) is not None
    cited: dict[str, Cited] = {}
    for match in filter(_is_citation, _NUMBER.finditer(message)):
        label = f"#{match[1]}"
        before = message[max(0, match.start() - 40) : match.start(1)]
        if match[0].lower().startswith("gh-") and forge.shapes is GITHUB:
            cited[label] = Cited(label, "forge")
        elif is_converted or match[1] in addresses or _OTHER_TRACKER.search(before):
            cited[label] = Cited(label, "other", addresses.get(match[1]))
        else:
            cited.setdefault(label, Cited(label, "unsaid"))

    pull = pull_in(message, forge)
    if pull and (pull.url or pull.is_numbered_apart):
        # Its number is no issue of this project's, however it is written.
        cited.pop(f"#{pull.number}", None)
        if pull.is_ours:
            cited[pull.label] = Cited(pull.label, "forge", forge.link(pull.label, is_pull=True))
        else:
            cited[pull.label] = Cited(pull.label, "other", pull.url)
    elif forge.shapes is GERRIT:
        for change_id in _CHANGE_ID.findall(message):
            label = change_id[:_SHORT_CHANGE_ID]
            # Gerrit's page for a commit is a search, which finds a change's id too.
            cited[label] = Cited(label, "forge", forge.commit_link(change_id))
    cited.update((each.label, each) for each in _surely_cited(message, forge))
    cited.update((key, Cited(key, "other")) for key in _tracker_keys(message))
    return list(cited.values())


def _surely_cited(message: str, forge: Forge) -> Iterator[Cited]:
    """Yield the numbers that are written in a way that only one forge has."""
    if forge.shapes.sign == "!":
        for number in _MERGE_REQUEST.findall(message):
            yield Cited(f"!{number}", "forge")
    for kind in KINDS.values():
        if listed := kind.issue_list and re.search(kind.issue_list, message):
            for label in re.findall(r"#\d{1,9}\b", listed[0]):
                yield Cited(label, "forge" if kind is forge.shapes else "other")
    if forge.url:
        project = re.escape(forge.url.partition("://")[2])
        for link in re.finditer(project + NUMBERED_PAGE, message, re.IGNORECASE):
            label = label_of_page(link)
            is_pull = link["page"].lower() in PULL_PAGES and not forge.shapes.shares_numbers
            yield Cited(label, "forge", forge.link(label, is_pull=True) if is_pull else None)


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
