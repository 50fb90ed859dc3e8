"""What `search` prints, and the candidates for an unclear target."""

from collections.abc import Iterator, Sequence

from gitmem.cards import search_explain
from gitmem.cards.card import HintRow, Row, Span, counted, home_relative, located, tag
from gitmem.cards.memories import status_spans
from gitmem.cards.remember import saved_card
from gitmem.memory.reports import MemoryReport
from gitmem.search.results import Located, Result, SearchReport
from gitmem.text import clip

MAX_TITLE = 110
_MAX_CANDIDATES = 15
_CAUTIONS = {
    "mixed": "No leading result holds all of the query.",
    "weak": "Weak matches: most of the query was not found.",
}


def heading_spans(record: Located, memory: MemoryReport | None) -> list[Span]:
    """Name a record: its id, kind and title, and where or when it is from."""
    spans = [Span(record["id"], "commit"), Span(f" {record['kind']:<6} ", "dim")]
    if memory:
        facts = [(memory["created"] or "")[:10]]
        if record["kind"] != "qa":
            facts.append(memory["kind"])
        facts.append(memory["agent"] or "")
        spans.append(Span(f"{record['title']}  ", "bold"))
        spans.append(Span(" ".join(fact for fact in facts if fact), "dim"))
        return spans + status_spans(memory, memory["state"])
    if record["title"] != record["path"]:
        spans.append(Span(f"{clip(record['title'], MAX_TITLE)}  ", "bold"))
    if record["commit"] or record["kind"] == "discussion":
        spans.append(Span(f"{(record['date'] or '')[:10]} {record['author']}", "dim"))
    else:
        spans.append(
            Span(located(record["path"], record["start_line"], record["end_line"]), "path")
        )
    return spans


def search_card(report: SearchReport) -> Iterator[Row]:
    if report["reading"]:
        yield from search_explain.reading_rows(report["reading"], report["mode"])
    if report["lacks_phrase"] and report["results"]:
        yield Row(Span("Nothing holds the quoted phrase. These only share its words.", "warning"))
    root = None
    for result in report["results"]:
        if result["root"] is not None and result["root"] != root:
            root = result["root"]
            yield _repository_row(root, result["project"])
        yield from _result_rows(result)
    if not report["results"]:
        yield Row("Nothing matches.")
    elif not report["lacks_phrase"] and (caution := _CAUTIONS.get(report["confidence"])):
        yield Row(Span(caution, "warning"))
    if report["saved"]:
        yield Row()
        yield from saved_card(report["saved"])


def _repository_row(root: str, project: str | None) -> Row:
    lead = "in " if project == root else f"in {project}  "
    return Row(Span(lead, "dim"), Span(home_relative(root), "path"))


def _result_rows(result: Result) -> Iterator[Row]:
    heading = heading_spans(result, result["memory"])
    if result["matched_by"][:1] == ["meaning"]:
        # Such a result holds no word of the query, and would look like a mistake.
        heading.append(tag("by meaning"))
    yield Row(*heading)
    if result["callers"]:
        from gitmem.cards.callers import callers_card

        _, *below_its_heading = callers_card(result["callers"])
        yield from below_its_heading
        yield Row()
        return
    snippet = result["snippet"]
    if result["memory"]:  # a note's title is its own opening
        snippet = snippet.lstrip("# ").removeprefix(result["title"]).strip()
    repeats_title = snippet.lstrip("# ").split() == result["title"].split()
    if snippet and not repeats_title:
        line = f"{result['line']}: " if result["line"] else ""
        yield Row(Span(line, "dim"), snippet, indent=4)
    if result["url"]:
        yield Row(Span(result["url"], "dim", result["url"]), indent=4)
    if result["explanation"]:
        yield from search_explain.result_rows(result, result["explanation"])


def candidates_card(candidates: Sequence[dict[str, object]]) -> Iterator[Row]:
    for candidate in candidates[:_MAX_CANDIDATES]:
        signature = clip(str(candidate.get("signature", "")), 100)
        yield Row(Span(str(candidate["target"]), "path"), tag(signature), indent=2)
    if len(candidates) > _MAX_CANDIDATES:
        others = counted(len(candidates) - _MAX_CANDIDATES, "other")
        yield HintRow(f"and {others}", "list candidates", style="", indent=2)
