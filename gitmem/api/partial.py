"""What can be said at once, while the whole answer is being worked out. It waits for no index."""

import enum
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from callgraph.languages import family_of, language_of
from callgraph.text import split_lines
from gitmem.api import SEARCH_KINDS
from gitmem.asking.reading import Code, read_target
from gitmem.errors import GitmemError
from gitmem.git.commits import list_commits, read_commits
from gitmem.git.repository import Repository
from gitmem.git.snapshot import Snapshot
from gitmem.graph.report import Uses
from gitmem.graph.who_calls import name_asked_about
from gitmem.history.finder import Finder
from gitmem.history.target import Place, parse_target
from gitmem.index import state
from gitmem.index.roles import is_secondary
from gitmem.index.skips import skipped_by_path
from gitmem.privacy.source import redact_source
from gitmem.progress import Progress
from gitmem.runner import Runner
from gitmem.search.partial_index import DEFINING, index_of, sample_for
from gitmem.search.requests import Request, search_here
from gitmem.search.results import SearchReport, Shown
from gitmem.store.keywords import Keywords
from gitmem.store.memo import Memo
from gitmem.store.records import RecordKind
from gitmem.workspace import Workspace

_Answer = TypeVar("_Answer")

_MAX_COMMITS = 8
_MAX_FILES = 20
# The path of a search result, by its id.
_FILE_OF = Memo[str | None]("file of")


class Coverage(enum.Enum):
    """What a quick search rests on."""

    EVERYTHING = enum.auto()
    NO_CALLERS = enum.auto()
    OLDER_INDEX = enum.auto()
    SAMPLE = enum.auto()


class NotYet(Exception):
    """Only the whole answer can tell."""


class Subject(NamedTuple):
    """The file or symbol that a target names. A file has no `name` and no `line`."""

    path: str
    name: str = ""
    line: int = 0


class CommitSummary(NamedTuple):
    oid: str
    date: str
    subject: str


class PartialWhy(NamedTuple):
    subject: Subject
    # The latest commits to its file.
    commits: list[CommitSummary]


class PartialSearch(NamedTuple):
    report: SearchReport
    coverage: Coverage
    sampled_files: int = 0
    sampled_commits: int = 0


class PossibleCalls(NamedTuple):
    """The lines of one file that look like a call: the first of them, and how many there are."""

    path: str
    line: int
    text: str
    total: int


class PartialCallers(NamedTuple):
    """The calls of a symbol or, if none could be resolved, the lines that look like one."""

    subject: Subject
    uses: Uses | None = None
    # Only the leading files. The two counts are of all.
    possible: Sequence[PossibleCalls] = ()
    possible_lines: int = 0
    possible_files: int = 0


class PartialAnswers:
    """Quick forms of `Gitmem`'s queries. Each raises `NotYet` if it has nothing to give."""

    def __init__(self, directory: str | None) -> None:
        self._runner = Runner(Repository(directory), Progress(), for_queries=True)

    def why(self, target: str, at: str | None) -> PartialWhy:
        return self._run(lambda workspace: _why(workspace, target, at))

    def search(
        self,
        query: str,
        kinds: Sequence[RecordKind],
        paths: Sequence[str],
        limit: int,
        progress: Progress,
    ) -> PartialSearch:
        # Their index is built under the lock that the work which is not finished may hold.
        kinds = [kind for kind in kinds or SEARCH_KINDS if kind != "discussion"]
        if not kinds:
            raise NotYet
        request = Request(query, kinds, paths, (), (), limit, by_meaning=False)
        return self._run(lambda workspace: _search(workspace, request, progress))

    def show(self, ids: Sequence[str], *, neighbours: bool, have: Sequence[str]) -> list[Shown]:
        return self._run(lambda workspace: _show(workspace, ids, neighbours, have))

    def callers(self, target: str) -> PartialCallers:
        return self._run(lambda workspace: _callers(workspace, target))

    def _run(self, action: Callable[[Workspace], _Answer]) -> _Answer:
        def run(workspace: Workspace) -> _Answer:
            if workspace.settings.lost_patterns_in:
                raise NotYet
            return action(workspace)

        return self._runner.run(run, needs_cache=False)


def _subject(place: Place) -> Subject:
    if place.number is None:
        return Subject(place.file.path)
    return Subject(place.file.path, place.symbol.qualified, place.symbol.start_line)


def _why(workspace: Workspace, target: str, at: str | None) -> PartialWhy:
    repository = workspace.repository
    reading = read_target(workspace, workspace.at(at), target, at)
    if not isinstance(reading, Code):
        raise NotYet
    snapshot = workspace.at(reading.at)
    finder = Finder(snapshot, workspace.facts, workspace.parsers)
    place = finder.locate(parse_target(snapshot, reading.target))
    if place is None:
        raise NotYet
    options = ["--no-merges", f"-{_MAX_COMMITS}", snapshot.commit]
    oids = list_commits(repository, *options, paths=[place.file.path])
    commits = [
        CommitSummary(commit.oid, commit.date, commit.subject)
        for commit in read_commits(repository, oids, renames=False, blobs=False)
    ]
    return PartialWhy(_subject(place), commits)


def _earlier_index(workspace: Workspace) -> Keywords | None:
    """Return the last index that was built, unless it was redacted by other patterns."""
    keywords = Keywords(workspace.cache.keywords)
    summary = state.load_summary(keywords)
    patterns = state.patterns_digest(workspace.settings.redact_patterns)
    if summary.head and summary.patterns == patterns:
        return keywords
    return None


def _search(workspace: Workspace, request: Request, progress: Progress) -> PartialSearch:
    coverage = Coverage.EVERYTHING
    files = commits = 0
    keywords = _earlier_index(workspace)
    if keywords is None:
        coverage = Coverage.SAMPLE
        keywords, files, commits = sample_for(workspace, request)
    elif not state.is_current(state.load_summary(keywords), workspace.present()):
        coverage = Coverage.OLDER_INDEX
    elif name_asked_about(request.query):
        coverage = Coverage.NO_CALLERS
    report = search_here(workspace, keywords, request, progress)
    # An id does not tell its file, and `show` has no index to ask.
    for result in report["results"]:
        if result["kind"] in ("code", "doc"):
            _FILE_OF.put(workspace.facts, result["id"], value=result["path"])
    return PartialSearch(report, coverage, files, commits)


def _show(
    workspace: Workspace, ids: Sequence[str], neighbours: bool, have: Sequence[str]
) -> list[Shown]:
    from gitmem.search.show import show

    paths = {_FILE_OF.get(workspace.facts, record_id) for record_id in ids}
    if earlier := _earlier_index(workspace):
        paths.update(record.path for record in map(earlier.with_id, ids) if record)

    def index_their_files() -> Keywords:
        return index_of(workspace, sorted(path for path in paths if path))

    try:
        return show(workspace, ids, index_their_files, Progress(), neighbours=neighbours, have=have)
    except GitmemError as error:
        raise NotYet from error


def _callers(workspace: Workspace, target: str) -> PartialCallers:
    """Find calls as `why` does or, for a name in too many files, the lines that look like one."""
    from gitmem.graph.opening import graph_at_hand
    from gitmem.graph.targets import called_as, subject_at
    from gitmem.graph.uses import BRIEF, UseFinder

    snapshot = workspace.present()
    finder = Finder(snapshot, workspace.facts, workspace.parsers)
    place = finder.find(parse_target(snapshot, target))
    if place is None or place.number is None:
        raise NotYet
    subject = _subject(place)
    with graph_at_hand(workspace, snapshot, BRIEF, Progress()) as graph:
        uses = UseFinder(graph).uses(subject_at(place))
    if uses.callers:
        return PartialCallers(subject, uses)

    lines_by_path = _lines_like_calls(snapshot, called_as(subject.name), subject.path)
    paths = sorted(
        lines_by_path, key=lambda path: (is_secondary(path), -len(lines_by_path[path]), path)
    )
    return PartialCallers(
        subject,
        possible=[
            _quote_first(workspace, path, lines_by_path[path]) for path in paths[:_MAX_FILES]
        ],
        possible_lines=sum(map(len, lines_by_path.values())),
        possible_files=len(paths),
    )


def _lines_like_calls(snapshot: Snapshot, name: str, own_path: str) -> dict[str, list[int]]:
    """Find `name(` outside comments and definitions, in languages that can call `own_path`."""
    call = re.compile(rf"(?<!\w){re.escape(name)}\s*\(")
    no_call = re.compile(rf"\s*(?:>>>|#|//|\*)|.*\b(?:{DEFINING}) +{re.escape(name)}\b")
    family = family_of(language_of(own_path) or "")
    matches = snapshot.grep([name])
    related = [path for path in matches if family_of(language_of(path) or "") == family]
    lines_by_path = {}
    for path in set(related) - skipped_by_path(snapshot, related).keys():
        lines = [
            line for line, text in matches[path] if call.search(text) and not no_call.match(text)
        ]
        if lines:
            lines_by_path[path] = lines
    return lines_by_path


def _quote_first(workspace: Workspace, path: str, lines: list[int]) -> PossibleCalls:
    # The whole file is redacted, because a secret may span lines.
    source = workspace.last_seen().text(path).encode()
    texts = split_lines(redact_source(source, workspace.settings.redact_patterns))
    first = lines[0]
    text = texts[first - 1] if first <= len(texts) else ""
    return PossibleCalls(path, first, text, len(lines))
