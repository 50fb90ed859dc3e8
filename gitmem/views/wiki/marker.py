"""The comment that ends a page: whose it is, what it covers, and whether it was edited."""

import re
from typing import NamedTuple

from gitmem.index.roles import WIKI_MARK
from gitmem.store.digest import digest
from gitmem.store.formats import require_known_format

FORMAT = 1
_MARKER = re.compile(
    rf"^{WIKI_MARK}(?P<format>\d{{1,9}})\b(?P<fields>.*?)-->[ \t]*(?:\n|\Z)", re.MULTILINE
)
_DIGITS = 8


def tag(text: str) -> str:
    """Hash a text for a marker, where it then needs no escaping and matches no search."""
    return digest(text)[:_DIGITS]


class Claim(NamedTuple):
    """The tags of a module's key and files. The index and the list of decisions have no files."""

    key: str
    files: tuple[str, ...] = ()


class StoredPage(NamedTuple):
    """A page as it was read from the folder."""

    body: str
    claim: Claim
    is_edited: bool
    # What someone wrote below the marker.
    notes: str


def with_marker(name: str, body: str, claim: Claim) -> str:
    fields = f"page={tag(name)} sum={tag(body)} key={claim.key} files={','.join(claim.files)}"
    return f"{body}{WIKI_MARK}{FORMAT} {fields} -->\n"


def read_page(name: str, content: str) -> StoredPage | None:
    """Split a page at its marker. A copy under another name is its maker's, and gives None."""
    for marker in _MARKER.finditer(content):
        require_known_format(f"the wiki page {name}", int(marker["format"]), FORMAT)
        fields = dict(re.findall(r"\b(\w++)=(\S*)", marker["fields"]))
        if fields.get("page") != tag(name):
            continue
        body = content[: marker.start()]
        notes = content[marker.end() :]
        files = tuple(filter(None, fields.get("files", "").split(",")))
        claim = Claim(fields.get("key", ""), files)
        # A second marker is what a merge conflict leaves.
        marker_start = marker[0].partition(" sum=")[0]
        if marker_start in notes:
            return StoredPage(content, claim, is_edited=True, notes="")
        return StoredPage(body, claim, is_edited=fields.get("sum") != tag(body), notes=notes)
    return None
