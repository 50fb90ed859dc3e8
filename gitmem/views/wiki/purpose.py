"""What the code's own docs say that a folder, a file or a symbol is for."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from callgraph.text import without_comment_marks
from gitmem.git.snapshot import Snapshot
from gitmem.history.entries import strip_markup
from gitmem.index.outlines import Outlined
from gitmem.index.sections import is_doc
from gitmem.index.skips import Skipped, indexable_text, skipped_by_path
from gitmem.privacy.private import strip_private
from gitmem.privacy.source import redact_source
from gitmem.text import one_line
from gitmem.views.wiki.code import Code, folder_of

_README = re.compile(r"readme(?:\.(?:md|markdown|rst|txt))?", re.IGNORECASE)
_ENTRY_FILE = re.compile(r"__init__\.py|doc\.go|(?:mod|lib|main)\.rs|index\.\w+|package-info\.java")
_INCLUDED = re.compile(r'^#!\[doc *= *include_str!\("([^"]+)"\)\]', re.MULTILINE)
_HEAD_LENGTH = 20_000
_DOCSTRING = re.compile(r"(?:[ \t]*(?:#.*)?\n)*[rRuU]?(\"\"\"|'''|\"|')(?P<text>(?s:.*?))(?<!\\)\1")
_COMMENT = re.compile(
    r"\s*(?:<\?php\b|#!\[.*\]|#!/.*|#pragma once|(['\"])use \w+\1;?"
    r"|(?P<comment>/\*(?s:.*?)\*/|(?://.*\n)+|(?:#(?:[ \t#].*)?\n)+|(?:--.*\n)+))"
)
_NOT_PURPOSE = re.compile(
    r"(?i)copyright|\(c\) |©|licen[sc]ed? (?:under|to)|\blicense\b.*\bfile\b|spdx-|all rights"
    r"|^(?:eslint|prettier|biome|deno-|@ts-|mypy:|pyright:|ruff:|pylint:|flake8:|noqa|type:|fmt:"
    r"|shellcheck|go:|\+build|-\*-|vim?:|coding[:=]|frozen_string|<reference|todo\b|fixme\b"
    r"|(?:the )?mit license|permission is hereby|the software is provided|https?://\S+$)"
)
_FILE_TAG = re.compile(
    r"[@\\](?:module|file(?:overview)?|packageDocumentation)\b(?: [\w./-]+$)?", re.M
)
# Where the prose of a doc comment ends.
_TAG_LINE = re.compile(r"^[ \t]*(?:@\w+|:\w[^:\n`]*:(?:\s|$)|>>> |<(?:param|returns)\b)", re.M)
_NOT_PROSE = re.compile(r"#|\.\. |[|>]|[-*+] |\d+\. |\[[^\]]*\]:|:\w|(?:Args|Returns|Examples?):")
_HIDDEN = re.compile(r"(?ms)<!--.*?-->|^[ \t]*(```|~~~).*?^[ \t]*\1|\A---\n.*?\n---\n")
_PICTURE = re.compile(r"\[?!\[[^\]]*\](?:\([^)]*\)|\[[^\]]*\])(?:\](?:\([^)]*\)|\[[^\]]*\]))?")
_HTML = re.compile(
    r"(`[^`]*`)|<(h\d)\b.*?</\2>|</?(?:a|b|br|code|div|em|hr|i|img|p|picture|source|span|strong|sub"
    r"|summary|sup)\b[^<>]*>",
    re.DOTALL,
)
_UNDERLINED = re.compile(r"(?m)^(?:[=~^-]{3,}\n)?.+\n[ \t]*(?:={3,}|-{3,}|~{3,}|\^{3,})[ \t]*$")
_DEFINES = re.compile(r"(?!This is\b|It\b|Here\b|There\b)(?:\S+ ){1,8}is (?:an?|the) ")
# A short reference to a link, emphasis, and the mark of a link in reStructuredText.
_DECORATED = re.compile(
    r"(`[^`]+`)_*|(?<![\w\]])\[(`[^`]+`|[A-Z][\w .-]*)\](?![(\[])|(?<!\S)([_*])(\w[^_*]*)\3(?!\w)"
)
# A purpose takes in further paragraphs until it has this many characters.
_ENOUGH = 160
# A README says what the thing is within this many paragraphs, if it does at all.
_EARLY_PARAGRAPHS = 4


class Purpose(NamedTuple):
    text: str
    # The file that says it.
    path: str


def summary(doc: str, *, enough: int = 0) -> str:
    """Return a doc comment's first paragraph, and further ones until it has `enough` characters."""
    doc = re.sub(r"[@\\](?:description|brief|summary)\b", "", doc)
    before_tags = _TAG_LINE.split(doc, maxsplit=1)[0]
    return _join_paragraphs(_paragraphs(before_tags), enough)


def _introduction(readme: str) -> str:
    """Return the paragraph that says what the thing is. News and slogans may come before it."""
    # Two words are a label, and not prose.
    paragraphs = [text if text.count(" ") > 1 else "" for text in _paragraphs(readme)]
    prose_positions = [position for position, text in enumerate(paragraphs) if text]
    for position in prose_positions[:_EARLY_PARAGRAPHS]:
        if _DEFINES.match(paragraphs[position]):
            return _join_paragraphs(paragraphs[position:], _ENOUGH)
    return _join_paragraphs(paragraphs, _ENOUGH)


def _join_paragraphs(paragraphs: Iterable[str], enough: int) -> str:
    """Join the first run of prose, until it has `enough` characters."""
    text = ""
    for paragraph in paragraphs:
        # What a colon introduces is left out, so its paragraph is too.
        if text and (not paragraph or paragraph.endswith(":")):
            break
        if not paragraph:
            continue
        if text[-1:].isalnum():
            text += "."
        text += f" {paragraph}"
        if len(text) >= enough:
            break
    # A last sentence that only introduces an example is no use without it.
    text = re.sub(r"(?<=\.) [^.]*:$", "", text.strip())
    return re.sub(r":+$", ".", text)


def _paragraphs(doc: str) -> Iterator[str]:
    """Yield each paragraph as plain text, and an empty string for anything that is not prose."""
    text = strip_private(doc[:_HEAD_LENGTH]).replace("\r\n", "\n")
    # A `#` makes what it replaces look like a heading, which is not prose.
    text = _HIDDEN.sub("\n\n#\n\n", text)
    text = _UNDERLINED.sub("#\n", text)
    text = re.sub(r"(?m)^#+ .*$|^[ \t]*(?=<p>)", "\\g<0>\n", text)
    for block in re.split(r"\n[ \t]*\n", text):
        if _NOT_PROSE.match(block.strip()):
            yield ""
        elif block.strip():
            line = _plain_text(block)
            is_placeholder = re.fullmatch(r"[A-Z]+(?:_[A-Z]+)+", line)
            if re.search(r"\w", line) and not is_placeholder:
                yield line


def _plain_text(paragraph: str) -> str:
    """Put a paragraph on one line, without its markup or a list that follows it."""
    before_list = re.split(r"\n[ \t]*(?:[-*+] |\.\. |\[[^\]]*\]:)", paragraph)[0]
    line = _PICTURE.sub("", one_line(before_list))
    line = _HTML.sub(r"\1", line)  # a tag in backticks stays
    line = re.sub(r"\{@(?:code|link\w*|literal) #?([^{}]*)\}", r"`\1`", line)
    return _DECORATED.sub(r"\1\2\4", strip_markup(line))  # only one of the groups has matched


class Docs:
    """Finds the purposes of files and folders, with secrets and the user's `patterns` redacted."""

    def __init__(self, snapshot: Snapshot, code: Code, patterns: Sequence[str]) -> None:
        self._snapshot = snapshot
        self._code = code
        self._patterns = patterns
        self._readmes: dict[str, str] = {}
        for path in sorted(snapshot.files):
            if _README.fullmatch(posixpath.basename(path)):
                self._readmes.setdefault(folder_of(path), path)

    def of_file(self, path: str, *, enough: int = _ENOUGH) -> Purpose | None:
        """Quote the doc comment at the top of a file."""
        file = self._code.outlines[path]
        head = redact_source(file.source, self._patterns)[:_HEAD_LENGTH]
        headers = list(_header_comments(file, head))
        if file.language == "rust" and (included := _INCLUDED.search(head)):
            headers.append(self._read_doc(_path_beside(path, included[1])))
        for header in headers:
            text = summary(header, enough=enough)
            if text and not _NOT_PURPOSE.search(text):
                return Purpose(text, path)
        return None

    def of_folder(self, folder: str, *, enough: int = _ENOUGH) -> Purpose | None:
        """Quote a folder's package doc, or else its README."""
        files = [path for path in self._code.sizes if folder_of(path) == folder]
        entry_files = [path for path in files if _ENTRY_FILE.fullmatch(posixpath.basename(path))]
        entry_files += [path for path in files if self._has_go_package_doc(path)]
        for path in entry_files:
            if purpose := self.of_file(path, enough=enough):
                return purpose
        # A package's README stands beside its `src`.
        package = re.sub(r"(?:^|/)(?:src|lib)$", "", folder) or folder
        return self.readme(folder) or self.readme(package)

    def _has_go_package_doc(self, path: str) -> bool:
        if not path.endswith(".go"):
            return False
        return bool(re.search(rb"(?m)^(?://|/\*)? ?Package \w", self._code.outlines[path].source))

    def readme(self, folder: str) -> Purpose | None:
        path = self._readmes.get(folder)
        if not path:
            return None
        entry = self._snapshot.files[path]
        if entry.unreadable == "symlink":
            link_target = self._snapshot.repository.objects.text(entry.blob) or b""
            path = _path_beside(path, link_target.decode())
        if text := _introduction(self._read_doc(path)):
            return Purpose(text, path)
        return None

    def main_readme(self) -> str:
        """Return the whole text of the project's README."""
        return self._read_doc(self._readmes.get("", ""))

    def _read_doc(self, path: str) -> str:
        """Return the text of a committed doc that the index would take, or an empty string."""
        snapshot = self._snapshot
        if path not in snapshot.files or not is_doc(path) or skipped_by_path(snapshot, [path]):
            return ""
        try:
            data = indexable_text(snapshot, path, snapshot.read(path), lenient=True)
        except Skipped:
            return ""
        return redact_source(data, self._patterns)


def _path_beside(path: str, relative: str) -> str:
    return posixpath.normpath(posixpath.join(folder_of(path), relative))


def _header_comments(file: Outlined, text: str) -> Iterator[str]:
    """Yield the docstring, or the comments above the first code that are not about that code."""
    text = text.replace("\r\n", "\n")
    if file.language == "python":
        if docstring := _DOCSTRING.match(text):
            yield docstring["text"]
        return
    first_symbol_line = min((symbol.first_line for symbol in file.facts.symbols), default=0)
    position = 0
    while match := _COMMENT.match(text, position):
        position = match.end()
        comment = match["comment"]
        if not comment:
            continue
        words = _FILE_TAG.sub("", without_comment_marks(comment))
        line = text.count("\n", 0, match.start("comment")) + 1
        is_about_symbol = 0 < first_symbol_line <= line
        is_marked_as_file_doc = _FILE_TAG.search(comment) or comment.startswith(("//!", "/*!"))
        may_be_file_doc = file.language != "rust" and not is_about_symbol
        if is_marked_as_file_doc or (may_be_file_doc and not _NOT_PURPOSE.search(words[:400])):
            yield words
