"""What the pack commands print."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from gitmem.cards.card import Row, Span, counted
from gitmem.cards.setup import index_card

if TYPE_CHECKING:
    from gitmem.packs.reports import BuildReport, LoadReport, PackReport, PullReport, PushReport


def _size(size: int) -> str:
    if size >= 1e6:
        return f"{size / 1e6:,.1f} MB"
    return f"{max(size / 1e3, 1):.0f} kB"


def _name_spans(pack: PackReport) -> list[Span | str]:
    what = "the pack"
    if pack["shard"]:
        number, total = pack["shard"]
        what = f"shard {number}/{total}"
    return [f"{what} of ", Span(pack["commit"][:10], "commit"), f" ({_size(pack['bytes'])})"]


def info_card(pack: PackReport) -> Iterator[Row]:
    gaps = "" if pack["complete"] else ", built in a clone that lacked history or objects"
    yield Row("This is ", *_name_spans(pack), f"{gaps}.")
    width = max([8, *(len(part["name"]) for part in pack["parts"])])
    for part in pack["parts"]:
        figures = f"{part['name']:<{width}} {part['rows']:>9,} rows {_size(part['bytes']):>9}  "
        yield Row(figures, Span(part["version"], "dim"), indent=2, wraps=False)


def build_card(report: BuildReport) -> Iterator[Row]:
    parts = ", ".join(part["name"] for part in report["parts"])
    path = Span(report["path"] or "", "path")
    yield Row("Wrote ", *_name_spans(report), " to ", path, f", with {parts}.")
    steps = []
    if report["base"]:
        steps.append(f"built on the pack of {report['base'][:10]}")
    for verb, count, noun in (
        ("parsed", report["parsed"], "file"),
        ("read", report["commits"], "commit"),
        ("traced", report["traced"], "file"),
        ("embedded", report["embedded"], "text"),
    ):
        if count:
            steps.append(f"{verb} {counted(count, noun)}")
    if steps:
        yield Row(Span(f"It {', '.join(steps)}.", "dim"))


def load_card(report: LoadReport) -> Iterator[Row]:
    loaded = report["loaded"]
    counts = {
        counted(loaded["files"], "file"): loaded["files"],
        counted(loaded["commits"], "commit"): loaded["commits"],
        "the call graph": loaded["calls"],
        counted(loaded["lineages"], "lineage"): loaded["lineages"],
        counted(loaded["vectors"], "vector"): loaded["vectors"],
        counted(loaded["discussions"], "discussion"): loaded["discussions"],
    }
    contents = ", ".join(label for label, count in counts.items() if count)
    yield Row("Loaded ", *_name_spans(report), f": {contents or 'nothing'}.")
    if report["index"]:
        yield from index_card(report["index"])


def pull_card(report: PullReport) -> Iterator[Row]:
    if report["pack"]:
        yield from load_card(report["pack"])
    else:
        yield Row(f"{report['remote']} has no pack.")


def push_card(report: PushReport) -> Iterator[Row]:
    remote, pack = report["remote"], _name_spans(report["pack"])
    if report["outcome"] == "unchanged":
        yield Row(f"{remote} already has ", *pack, ".")
    elif report["outcome"] == "superseded":
        yield Row(f"{remote} has the pack of a later commit, so ", *pack, " was not pushed.")
    elif report["outcome"] == "incomplete":
        yield Row(f"{remote} has a pack with more history, so ", *pack, " was not pushed.")
    else:
        sent = f"{report['sent_pieces']:,} of {counted(report['pieces'], 'piece')}"
        where = f" to {report['ref']} on {remote}"
        yield Row("Pushed ", *pack, f"{where}, sending {sent} ({_size(report['sent_bytes'])}).")
