"""Find the node of the call graph that a TARGET names, and describe nodes."""

from collections.abc import Collection
from typing import NamedTuple

from callgraph import program as op
from callgraph.languages import LANGUAGES
from callgraph.links import Links, Node
from callgraph.resolution import RESOLVED
from gitmem.errors import GitmemError, TargetError
from gitmem.git.snapshot import Snapshot
from gitmem.graph.report import Place, Subject
from gitmem.graph.unread import describe_unread
from gitmem.history.definitions import Definitions, UnreadDefinition
from gitmem.history.fields import locate_or_field
from gitmem.history.finder import Finder, refuse_other_repositories, refuse_skipped
from gitmem.history.target import Place as FoundPlace
from gitmem.history.target import Question, folder_error, parse_target
from gitmem.index.outlines import Outlined
from gitmem.index.roles import is_test
from gitmem.workspace import Workspace

TOP_LEVEL = "<top level>"
_TEST_PREFIXES = ("test", "Test", "Benchmark", "Example", "Fuzz")
_CONSTRUCTORS = ("__init__", "__new__", "constructor", "__construct", "initialize", "init")


class Target(NamedTuple):
    """The node that a TARGET names."""

    node: Node
    # Other symbols with this name, in tests or vendored code.
    see_also: list[str]


class NotInGraph(GitmemError):
    """A target is defined in the repository, but the graph has no node for it."""

    def __init__(self, cause: str, subject: Subject) -> None:
        message = cause
        if subject["kind"] != "file":
            message += "; `gitmem callers` lists the lines that name it"
        super().__init__(message)
        self.cause = cause
        self.subject = subject


def find_target(
    workspace: Workspace, snapshot: Snapshot, links: Links, target: str, unread: Collection[str]
) -> Target:
    """Find the node that a TARGET names, or raise an error that says why there is none.

    `unread` lists the files whose calls could not be read.
    """
    question = parse_target(snapshot, target)
    finder = Finder(snapshot, workspace.facts, workspace.parsers)
    try:
        place = finder.find(question)
    except TargetError as ambiguity:
        if base := _overridden_by_the_rest(links, ambiguity.candidates):
            return Target(base, [])
        raise
    if place is None:
        refuse_other_repositories(snapshot, question.path or "")
        _refuse_folder(snapshot, target)
        place = _find_without_symbol(snapshot, finder, question)
    path = place.file.path
    if place.number is None:
        node = node_at(links, path, "", 1)
    else:
        node = node_at(links, path, place.symbol.qualified, place.symbol.start_line)
    if node is None:
        raise NotInGraph(_why_not_in_graph(place.file, unread), subject_at(place))
    return Target(node, list(place.see_also))


def _find_without_symbol(snapshot: Snapshot, finder: Finder, question: Question) -> FoundPlace:
    """Find a symbol in generated code. For any other name, raise an error that says what it is."""
    if question.name is None or (question.path and question.path not in snapshot.files):
        suggestions = finder.suggestions(Question(question.path))
        offer = "; did you mean one of these?" if suggestions else ""
        raise TargetError(f"no file {question.path}{offer}", suggestions)
    name = question.name

    def only_a_line(path: str, line: int, cause: str) -> NotInGraph:
        subject = Subject(name=name, path=path, start_line=line, end_line=line, kind="lines")
        return NotInGraph(cause, subject)

    definitions = Definitions(snapshot, finder, question)
    try:
        place = locate_or_field(snapshot, finder, question)
        place = place or definitions.declared() or definitions.bound()
    except UnreadDefinition as unread:
        cause = f"gitmem does not read {unread.path}: {unread.cause}"
        raise only_a_line(unread.path, unread.line, cause) from None
    if place is None:
        refuse_skipped(snapshot, finder, question)
        raise definitions.not_found_error(finder.suggestions(question))
    if place.lines:
        cause = f"{name} is defined in a form whose uses gitmem does not follow"
        raise only_a_line(place.file.path, place.lines.first, cause)
    return place


def _refuse_folder(snapshot: Snapshot, target: str) -> None:
    folder = snapshot.repository.from_root(target.strip())
    inside = [path for path in snapshot.files if path.startswith(f"{folder}/")]
    if inside:
        raise folder_error(folder, inside)


def _why_not_in_graph(file: Outlined, unread: Collection[str]) -> str:
    if file.path in unread:
        return f"{describe_unread([file.path])}; `gitmem doctor` says why"
    has_calls = file.language and LANGUAGES[file.language].calls
    if not (file.skipped or has_calls):
        return f"{file.path} is in no language whose calls gitmem follows"
    cause = file.skipped or "`gitmem status --all` says why"
    return f"{file.path} is left out of the index: {cause}"


def _overridden_by_the_rest(links: Links, candidates: list[dict[str, object]]) -> Node | None:
    """Find the method that all other candidates override, if no call is surely of an override."""
    nodes = []
    for candidate in candidates:
        line = int(str(candidate["line"]))
        nodes.append(node_at(links, str(candidate["path"]), str(candidate["name"]), line))
    for base in nodes:
        if base is None or base.kind != "method":
            continue
        overrides = {node for _, node in links.replacements(base)}
        if all(node == base or node in overrides for node in nodes):
            calls = (link for node in overrides for link in links.callers(node))
            if all(link.certainty != RESOLVED or link.via == "super" for link in calls):
                return base
    return None


def node_at(links: Links, path: str, qualified: str, line: int) -> Node | None:
    """Find the node of this name that is nearest to a line. "" names the file's top level."""

    def holds_line(node: Node) -> bool:
        return node.first_line <= line <= node.end_line

    def distance(node: Node) -> tuple[bool, int]:
        return not holds_line(node), abs(node.start_line - line)

    named = [node for node in links.in_file(path) if node.qualified == qualified]
    # An `impl` block has the name of its type, and a line in it means that type.
    definitions = [node for node in named if node.kind != "impl"]
    if definitions and not any(map(holds_line, definitions)):
        named = definitions
    return min(named, key=distance, default=None)


def name_of(node: Node) -> str:
    return node.qualified or TOP_LEVEL


def called_as(qualified: str) -> str:
    """Return the name that callers write: for a constructor, that of its class."""
    *scopes, name = qualified.split(".")
    if scopes and name in _CONSTRUCTORS:
        return scopes[-1]
    return name


def in_tests(node: Node) -> bool:
    return bool(node.flags & (op.TEST_CASE | op.TEST_CODE)) or is_test(node.path)


def is_test_case(node: Node) -> bool:
    """Tell whether a test runner would run this node, unlike a helper or a fixture."""
    if node.flags & op.TEST_CASE:
        return True
    is_runnable = node.kind in ("function", "method") and not node.flags & op.LOCAL
    return is_runnable and node.name.startswith(_TEST_PREFIXES) and is_test(node.path)


def subject_of(node: Node) -> Subject:
    return Subject(
        name=node.qualified or node.path,
        path=node.path,
        start_line=node.start_line,
        end_line=node.end_line,
        kind="property" if node.flags & op.PROPERTY else node.kind,
    )


def subject_at(place: FoundPlace) -> Subject:
    path = place.file.path
    if place.number is None:
        return Subject(name=path, path=path, start_line=1, end_line=1, kind="file")
    symbol = place.symbol
    return Subject(
        name=symbol.qualified,
        path=path,
        start_line=symbol.start_line,
        end_line=symbol.end_line,
        kind=symbol.kind,
    )


def place_of(node: Node) -> Place:
    return Place(symbol=name_of(node), path=node.path, line=node.start_line)
