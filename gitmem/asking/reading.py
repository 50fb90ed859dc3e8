"""Tell what `why` was handed: code by its name or place, commits, or a question in words."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING, NamedTuple

from gitmem.asking.report import Chosen
from gitmem.errors import GitmemError, TargetError
from gitmem.git.snapshot import Snapshot
from gitmem.workspace import Workspace

if TYPE_CHECKING:
    from gitmem.history.finder import Finder

# Of a pasted trace. A name or a question has a far lower limit.
MAX_PASTED = 100_000
_NUMBER = r"(?i)(?:#|gh-|(?:pr|pull request|issue|bug) ?#?)(\d{1,7})|(?:!|mr !?)(\d{1,7})"
_TRACKER_KEY = r"[A-Z]{2}[A-Z0-9]*(?:-\d+)+"
_REVISION = r"[0-9a-fA-F]{4,64}|HEAD|\S+(?:[~^]\d*|@\{[^}]+\})"
_INTERROGATIVE = (
    r"(?i)(?:why|how|what|when|where|who|which|do|does|did|is|are|was|were|can|could|must|would"
    r"|has|have|we|not|no)(?:n?['\u2019]?t)?\s|.*\s.*\?$"
)
_QUOTED = r"\"([^\"]+)\"|'([^']+)'|`([^`]+)`|\u201c([^\u201d]+)\u201d|<(https?://[^>]+)>"
# Chinese and Japanese put no spaces between words.
_CJK_INTERROGATIVE = "为什么|為什麼|なぜ|どうして|\uff1f"


class Code(NamedTuple):
    """A target that `history` takes, as of a revision."""

    target: str
    at: str | None
    chosen: Chosen | None = None


class Commit(NamedTuple):
    oid: str
    chosen: Chosen | None = None


class Number(NamedTuple):
    # As in "#12", "!3" or "LANG-45".
    label: str


class Words(NamedTuple):
    question: str


Reading = Code | Commit | Number | Words


def read_target(workspace: Workspace, snapshot: Snapshot, text: str, at: str | None) -> Reading:
    """Tell what a text asks about. A file or symbol of that very name always comes first.

    Most targets are a name or a path. Those cost no look-up here, and load no other module.
    """
    text = _unquoted(text.strip())
    if len(text) > MAX_PASTED:
        raise GitmemError(f"why reads at most {MAX_PASTED:,} characters; paste the inner frames")
    if "\0" in text:
        return Code(text, at)  # `history` refuses it
    if re.fullmatch(r"https?://\S+", text):
        return _read_url(workspace, snapshot, text, at)
    is_phrase = len(text.split()) > 1 or bool(re.search(_CJK_INTERROGATIVE, text))

    other = _read_reference(workspace, text)
    may_be_frame = re.search(r":\d|, line \d", text) and (is_phrase or re.search(r"[/\\]", text))
    if not (other or is_phrase or may_be_frame) or _names_code(workspace, snapshot, text):
        return Code(text, at)
    if other:
        return other
    if may_be_frame and (frame := _read_frames(workspace, snapshot, text, at)):
        return frame
    if not is_phrase or _may_be_gone(workspace, snapshot, text):
        return Code(text, at)
    if link := re.search(r"https?://\S+#(?:L|lines-)\d(?:\S*\d)?", text):
        return _read_url(workspace, snapshot, link[0], at)
    return Words(text)


def _unquoted(text: str) -> str:
    """Drop the quotes that came along with a paste, or the brackets around a link."""
    match = re.fullmatch(_QUOTED, text)
    if match is None:
        return text
    return match[match.lastindex or 0].strip()


def _read_reference(workspace: Workspace, text: str) -> Commit | Number | None:
    if number := re.fullmatch(_NUMBER, text):
        return Number(f"#{number[1]}" if number[1] else f"!{number[2]}")
    if re.fullmatch(_TRACKER_KEY, text):
        return Number(text)
    revision = text.removeprefix("commit ")
    # A short run of digits is likelier a pull request's number than the start of a hash.
    if re.fullmatch(r"[1-9]\d{0,5}", text):
        return Number(f"#{text}")
    if re.fullmatch(_REVISION, revision) and (oid := workspace.repository.find_commit(revision)):
        return Commit(oid)
    return None


def _finder(workspace: Workspace, snapshot: Snapshot) -> Finder:
    from gitmem.history.finder import Finder

    return Finder(snapshot, workspace.facts, workspace.parsers)


def _names_code(workspace: Workspace, snapshot: Snapshot, text: str) -> bool:
    """Tell whether the text is the path of a file, or the name of a symbol or a test."""
    path = workspace.repository.from_root(text.partition(":")[0])
    if len(text.split()) == 1 and path in snapshot.files:
        return True
    from gitmem.history.target import parse_target

    try:
        question = parse_target(snapshot, text)
        if question.path and not question.name:
            return question.path in snapshot.files
        return _finder(workspace, snapshot).locate(question) is not None
    except TargetError:  # several things have that name
        return True
    except GitmemError:  # it cannot be a target
        return False


def _read_url(workspace: Workspace, snapshot: Snapshot, url: str, at: str | None) -> Reading:
    from gitmem.asking.links import CommitLink, FileLink, NumberLink, read_link

    # A browser's frame ends in a line and a column.
    if re.search(r":\d+:\d+$", url) and (frame := _read_frames(workspace, snapshot, url, at)):
        return frame
    match read_link(workspace.repository, url):
        case CommitLink(oid):
            return Commit(oid)
        case NumberLink(label):
            return Number(label)
        case FileLink(oid, path, lines) if path:
            if at is not None and snapshot.commit != oid:
                raise GitmemError(f"that link is to the commit {oid[:8]}; leave out --at")
            target = f"{path}:{lines}" if lines else path
            return exactly(
                target, oid, Chosen(form="link", target=target, note=None, alternatives=[])
            )
    raise GitmemError("that link is not to a file, a commit, a pull request or an issue")


def exactly(target: str, at: str | None, chosen: Chosen) -> Code:
    """Name code by its path from the root, whichever folder the user stands in."""
    return Code(f":/{target}", at, chosen)


def _read_frames(
    workspace: Workspace, snapshot: Snapshot, text: str, at: str | None
) -> Code | None:
    from callgraph.languages import language_of
    from gitmem.asking.frames import frames_in, locate
    from gitmem.git.commits import list_commits

    frames = frames_in(text)
    is_lone_place = len(text.split()) == 1 and "://" not in text
    if frames and is_lone_place:
        path = workspace.repository.from_root(frames[0].path)
        is_inside = not path.startswith("..")
        if is_inside and list_commits(workspace.repository, "-1", snapshot.commit, paths=[path]):
            return None  # it is one of our own files, since deleted
        folder = os.path.join(workspace.repository.root, os.path.dirname(path))
        if is_inside and "/" in path and os.path.isdir(folder):
            return None  # it is in a folder of this machine, such as a nested checkout
    if found := locate(snapshot, _finder(workspace, snapshot), frames):
        target = f"{found.path}:{found.line_or_name}"
        return exactly(
            target, at, Chosen(form="frame", target=target, note=found.note, alternatives=[])
        )
    # A question may hold what only looks like a frame, such as `example.com:8080`.
    of_code = [frame for frame in frames if language_of(frame.path)]
    if of_code and not is_lone_place:
        raise TargetError(
            f"no frame is in a file of this repository; the innermost is in {of_code[0].path}"
        )
    return None


def _may_be_gone(workspace: Workspace, snapshot: Snapshot, text: str) -> bool:
    """Tell whether words that are no question may name a folder, or a file or test that is gone."""
    if re.match(_INTERROGATIVE, text) or re.search(_CJK_INTERROGATIVE, text) or "\n" in text:
        return False
    from gitmem.history.missing_target import is_worth_looking_for

    return is_worth_looking_for(workspace, snapshot, text)
