"""What init, uninstall, index, status and doctor print."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from gitmem.cards.card import (
    LABEL_WIDTH,
    Row,
    Span,
    counted,
    labelled_row,
    short_id,
    tag,
)
from gitmem.cards.forge import status_row

if TYPE_CHECKING:
    from gitmem.index.report import IndexReport
    from gitmem.memory.reports import Named
    from gitmem.setup.git_hooks import SetupReport
    from gitmem.setup.health import DoctorReport, StatusReport
    from gitmem.vectors.status import VectorStatus

_EXAMPLES = 3
_FRESHNESS: dict[str, Span] = {
    "current": Span("up to date", "good"),
    "behind": Span("behind; the next search catches up", "warning"),
    "absent": Span("not built; `gitmem init` or the first search builds it", "warning"),
}
_VECTOR_STATES: dict[str, Span] = {
    "complete": Span("complete", "good"),
    "filling": Span("filling in the background", "warning"),
    "behind": Span("behind; the next search starts on them", "warning"),
    "waiting": Span("waiting for your word", "warning"),
    "failed": Span("stopped", "bad"),
}
_KIND_NAMES = {"doc": "docs", "commit": "commits", "qa": "Q&A", "note": "notes"}


def index_card(report: IndexReport) -> Iterator[Row]:
    work = [
        f"{counted(report['parsed'], 'file')} parsed",
        f"{report['reused']:,} reused",
        f"{counted(report['commits'], 'commit')} read",
    ]
    if report["embedded"]:
        work.append(f"{counted(report['embedded'], 'text')} embedded")
    yield Row(f"The index is up to date: {', '.join(work)}.")


def setup_card(report: SetupReport) -> Iterator[Row]:
    for step in report["steps"]:
        if report["dry_run"]:
            action = f"would {step['action']}"
        else:
            action = step["action"].rstrip("e") + "ed"
        yield Row(f"{action} ", Span(step["path"], "path"), tag(step["detail"]), wraps=False)
    if not (report["steps"] or report["problems"]):
        yield Row("No file needs changing.")
    for note in report["notes"]:
        yield from (Row(line, wraps=False) for line in note.split("\n"))
    if report["index"]:
        yield from index_card(report["index"])
        yield Row(Span("Try `gitmem why NAME` or `gitmem search WORDS`.", "dim"))


def _vector_rows(vectors: VectorStatus) -> Iterator[Row]:
    if vectors["state"] == "off":
        yield labelled_row("vectors", "off")
    else:
        model = f"{vectors['model']} ({vectors['provider']}): "
        yield labelled_row("vectors", model, _VECTOR_STATES[vectors["state"]])
    shares = [
        f"{_KIND_NAMES.get(kind, kind)} {100 * share['embedded'] // share['total']}% "
        f"of {share['total']:,}"
        for kind, share in vectors["coverage"].items()
    ]
    if shares:
        yield Row(", ".join(shares), indent=LABEL_WIDTH)
    if vectors["problem"]:
        yield Row(Span(vectors["problem"], "warning"), indent=LABEL_WIDTH)
    if vectors["reranker"]:
        yield labelled_row("reranker", vectors["reranker"])
    if used := [f"{tokens:,} with {model}" for model, tokens in vectors["tokens"].items()]:
        yield labelled_row("tokens", ", ".join(used))


def _vanished_rows(vanished: list[Named], everything: bool) -> Iterator[Row]:
    if not vanished:
        return
    what = counted(len(vanished), "shared memory", "shared memories")
    yield labelled_row("vanished", Span(f"{what} that no commit holds", "bad"))
    shown = vanished if everything else vanished[:_EXAMPLES]
    for memory in shown:
        yield Row(Span(memory["id"], "commit"), f" {memory['title']}", indent=LABEL_WIDTH)
    if len(shown) < len(vanished):
        yield Row(f"and {len(vanished) - len(shown):,} more (--all)", indent=LABEL_WIDTH)
    yield Row(
        "`gitmem memory restore ID` brings one back, and `gitmem memory forget ID` lets it go; "
        "both take --vanished for all",
        indent=LABEL_WIDTH,
    )


def status_card(report: StatusReport, *, everything: bool) -> Iterator[Row]:
    yield from _index_rows(report)
    if memories := [f"{count:,} {scope}" for scope, count in report["memories"].items() if count]:
        yield labelled_row("memories", ", ".join(memories))
    yield from _vanished_rows(report["vanished"], everything)
    for unshared in report["unshared"]:
        command = f"gitmem share {' '.join(unshared['memories'])}"
        commit = Span(short_id(unshared["commit"]), "commit")
        yield labelled_row("private", "the reason for ", commit, f"; `{command}` shares it")
    graph = report["graph"]
    if graph["state"] != "absent":
        calls = f"{graph['resolved']:,} resolved"
        if graph["state"] == "behind":
            calls += "; behind, so questions work out what they need"
        yield labelled_row("calls", calls)
    yield from _vector_rows(report["vectors"])
    if report["discussions"]["project"]:
        yield status_row(report["discussions"])
    yield from _hook_rows(report)
    if report["last_error"]:
        yield labelled_row("error", Span(report["last_error"], "bad"))
    yield from _left_out_rows(report, everything)


def _index_rows(report: StatusReport) -> Iterator[Row]:
    yield labelled_row("index", _FRESHNESS[report["state"]])
    if not report["indexed_head"]:
        return
    records = report["records"]
    files = counted(report["files"], "file")
    pieces = (
        f"{counted(records['code'], 'piece')} of code, {counted(records['doc'], 'doc section')}"
    )
    commits = counted(records["commit"], "commit")
    head = short_id(report["indexed_head"])
    yield labelled_row("holds", f"{files} ({pieces}) and {commits}, at {head}")
    yield labelled_row("cache", f"{report['cache_bytes'] / 1e6:.1f} MB in {report['cache_path']}")


def _hook_rows(report: StatusReport) -> Iterator[Row]:
    states = Counter(hook["state"] for hook in report["hooks"])
    text = ", ".join(f"{count} {state}" for state, count in states.items())
    if states.keys() == {"absent"}:
        text += "; `gitmem init` installs them"
    elif states.keys() != {"active"}:
        text += "; `gitmem doctor` says more"
    yield labelled_row("hooks", text)
    for hook in report["agent_hooks"]:
        summary = f"{hook['agent']} hooks: {hook['state']}"
        if hook["detail"]:
            yield labelled_row("agent", Span(summary, "warning"), f"; {hook['detail']}")
        else:
            yield labelled_row("agent", summary)


def _left_out_rows(report: StatusReport, everything: bool) -> Iterator[Row]:
    """List the files that the index skipped or could not read in full, by reason."""

    def path_rows(label: str, reason: str, paths: list[str]) -> Iterator[Row]:
        if not paths:
            return
        shown = paths if everything else paths[:_EXAMPLES]
        spans = [Span(f"{len(paths)} {reason}: "), Span(", ".join(shown), "path")]
        if len(shown) < len(paths):
            spans.append(Span(f" and {len(paths) - len(shown)} more (--all)"))
        yield labelled_row(label, *spans)

    paths_by_reason: dict[str, list[str]] = {}
    for file in report["skipped"]:
        paths_by_reason.setdefault(file["reason"], []).append(file["path"])
    for reason in sorted(paths_by_reason):
        yield from path_rows("skipped", reason, paths_by_reason[reason])
    yield from path_rows("as text", "crashed the parser", report["indexed_as_text"])
    yield from path_rows("unread", "whose calls could not be read", report["graph"]["unread"])


def doctor_card(report: DoctorReport) -> Iterator[Row]:
    for check in report["checks"]:
        verdict = Span("ok      ", "good") if check["ok"] else Span("problem ", "bad")
        if check.get("optional"):
            verdict = Span("missing ", "warning")
        first, *rest = check["detail"].split("\n")
        yield Row(verdict, Span(f"{check['name']:<11} ", "bold"), first)
        yield from (Row(line, indent=20, wraps=False) for line in rest)
