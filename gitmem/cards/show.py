"""What `show` prints: a record or a memory in full, or its neighbours."""

from collections.abc import Iterator, Sequence

from gitmem.cards.card import Row, Span, Style, home_relative, located, tag
from gitmem.cards.memories import (
    describe_lines,
    memory_row,
    source_rows,
    stale_anchor_spans,
    status_spans,
    text_rows,
)
from gitmem.cards.search import MAX_TITLE, heading_spans
from gitmem.history.best_reasons import describe_note
from gitmem.memory.reports import AnchorReport, MemoryDetail
from gitmem.search.results import DiscussionDetail, FileAnchor, Located, Shown
from gitmem.text import clip

# An imported title is shown on its own unless it stands this near the start of the text.
_OPENING_CHARACTERS = 300
_DIFF_STYLES: dict[str, Style] = {"+": "added", "-": "removed", "@": "dim"}


def show_card(records: Sequence[Shown]) -> Iterator[Row]:
    for number, record in enumerate(records):
        if number:
            yield Row()
        yield from record_rows(record)


def record_rows(record: Shown) -> Iterator[Row]:
    """Show one record. The hash comes last, so whoever holds it has seen all that it stands for."""
    memory, text = record["memory"], record["text"]
    if record["unchanged"]:
        yield Row(*heading_spans(record, memory), tag("unchanged", "good"))
        return
    if memory:
        yield from _memory_rows(memory, text or "")
    else:
        yield Row(*heading_spans(record, None))
        if text is None:
            yield from _neighbour_rows(record)
        elif record["discussion"]:
            yield from _discussion_rows(record["id"], record["discussion"])
        else:
            yield from _content_rows(record, text)
    if text is not None:
        yield Row(Span(f"hash {record['hash']}", "dim"))


def _content_rows(record: Shown, text: str) -> Iterator[Row]:
    first_line = record["text_line"]
    for offset, line in enumerate(text.replace("\r\n", "\n").split("\n")):
        margin = f"{first_line + offset:>5}  " if first_line else "    "
        yield Row(Span(margin, "dim"), line, wraps=False)
    for note in record["notes"]:
        yield Row()
        yield Row(Span(describe_note(note), "dim"), indent=2)
        for line in note["text"].split("\n"):
            yield Row(line, indent=4)
    if record["files"]:
        yield Row()
    for file in record["files"]:
        spans = [Span(file["path"], "path")]
        if file["old_path"]:
            spans.append(Span(f" (was {file['old_path']})"))
        if not file["diff"]:
            spans.append(tag(file["left_out"]))
        yield Row(f"{file['status']} ", *spans, indent=4)
    for file in record["files"]:
        if file["diff"]:
            yield from _diff_rows(file)


def _discussion_rows(record_id: str, discussion: DiscussionDetail) -> Iterator[Row]:
    """Every line of a post stands behind a bar, so that none can pass for another's post."""
    facts = [f"{discussion['label']} is {discussion['state']}"]
    if discussion["closes"]:
        facts.append(f"closes {', '.join(discussion['closes'])}")
    if record_id != discussion["id"]:
        facts.append(f"all of it is {discussion['id']}")
    yield Row(Span("; ".join(facts), "dim"))
    for post in discussion["posts"]:
        indent = 4 if post["is_reply"] else 0
        about = f" ({post['role']}) {post['date'][:10]}"
        yield Row()
        yield Row(Span(post["author"], "bold"), Span(about, "dim"), tag(post["url"]), indent=indent)
        if post["path"]:
            yield Row(Span(post["path"], "path"), tag(clip(post["code"] or "", MAX_TITLE)))
        for line in post["text"].splitlines():
            yield Row(Span("| ", "dim"), line, indent=indent)


def _diff_rows(file: FileAnchor) -> Iterator[Row]:
    yield Row()
    yield Row(Span(file["path"], "path"))
    for line in file["diff"].split("\n"):
        yield Row(Span(line, _DIFF_STYLES.get(line[:1], "")), wraps=False)
    if file["left_out"]:
        yield Row(Span(f"[{file['left_out']}; `git show` prints all]", "dim"))


def _neighbour_rows(record: Shown) -> Iterator[Row]:
    last_line = record["end_line"] or 0
    before = record["before"] or []
    after = record["after"] or []
    if not (before or after):
        yield Row("It has no neighbours.")
        return
    inside = [other for other in after if other["path"] and (other["start_line"] or 0) <= last_line]
    sides = {"BEFORE": before[::-1], "INSIDE": inside, "AFTER": after[len(inside) :]}
    for title, others in sides.items():
        if others:
            yield Row(Span(title, "bold"))
            yield from map(_neighbour_row, others)


def _neighbour_row(record: Located) -> Row:
    """Name a neighbour without its file and kind, which are those of the heading above."""
    if record["commit"]:
        place = (record["date"] or "")[:10]
    else:
        place = located("", record["start_line"], record["end_line"]).removeprefix(":")
    title = clip(record["title"], MAX_TITLE)
    if record["title"] == record["path"]:
        title = "(top level)"
    return Row(Span(record["id"], "commit"), Span(f" {place}  ", "dim"), title, indent=2)


def _memory_rows(memory: MemoryDetail, text: str) -> Iterator[Row]:
    created = (memory["created"] or "undated")[:16].replace("T", " ")
    yield Row(
        Span(memory["id"], "commit"),
        f" {created} ",
        Span(memory["kind"], "bold"),
        *status_spans(memory, memory["state"]),
        tag("  ".join(_facts(memory))),
    )
    yield Row(Span(home_relative(memory["path"]), "path"), wraps=False)
    is_imported_note = "origin" in memory and memory["kind"] != "qa"
    if is_imported_note and memory["title"] not in text[:_OPENING_CHARACTERS]:
        yield Row()
        yield Row(Span(memory["title"], "bold"), indent=4)
    yield Row()
    yield from text_rows(text or memory["title"])
    for title, rows in _relations(memory).items():
        if rows:
            yield Row()
            yield Row(Span(title, "bold"))
            yield from rows


def _facts(memory: MemoryDetail) -> Iterator[str]:
    if memory["agent"]:
        yield f"{'with' if memory['author'] else 'by'} {memory['agent']}"
    if memory["conversation"]:
        yield f"in conversation {memory['conversation']}"
    if memory["source"]:
        yield f"from {memory.get('origin') or memory['source']}"
    if memory["confirmed"]:
        yield f"confirmed {memory['confirmed']}"
    if memory["expires"]:
        yield f"expires {memory['expires'][:10]}"
    if memory["pinned"]:
        yield "pinned"
    if memory["tags"]:
        yield " ".join(f"#{name}" for name in memory["tags"])


def _relations(memory: MemoryDetail) -> dict[str, list[Row]]:
    """Return the rows on a memory's code and on the memories around it, by title."""
    predecessor_ids = {older["id"] for older in memory["predecessors"]}
    sources = [
        source for source in memory.get("sources", ()) if source["id"] not in predecessor_ids
    ]
    superseded = [memory_row(older, indent=2) for older in memory["predecessors"]]
    for older_id in memory["supersedes"]:
        if older_id not in predecessor_ids and older_id != memory["id"]:
            superseded.append(Row(f"{older_id}, which is not here", indent=2))
    where = " IN ITS CONVERSATION" if memory["conversation"] else ""
    return {
        "ABOUT": [_anchor_row(anchor) for anchor in memory["anchors"]],
        "SOURCES": list(source_rows(sources)),
        "SUPERSEDED BY": [memory_row(newer, indent=2) for newer in memory["successors"]],
        "SUPERSEDES": superseded,
        f"BEFORE{where}": [memory_row(other, indent=2) for other in reversed(memory["before"])],
        f"AFTER{where}": [memory_row(other, indent=2) for other in memory["after"]],
    }


def _anchor_row(anchor: AnchorReport) -> Row:
    if anchor["state"] == "current":
        spans = [Span(anchor["now"] or anchor["target"], "path"), Span(" current", "good")]
    else:
        spans = stale_anchor_spans(anchor)
    remarks = []
    if lines := anchor.get("lines"):
        remarks.append(describe_lines(lines))
    if anchor["now"] not in (None, anchor["target"]):
        remarks.append(f"was {anchor['target']}")
    if anchor["mentioned"]:
        remarks.append("named in the text")
    if remarks:
        spans.append(tag(f"({'; '.join(remarks)})"))
    return Row(*spans, indent=2)
