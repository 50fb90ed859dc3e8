"""`/search`: the API's results, a page at a time."""

from gitmem.api.reports import Result
from gitmem.viewer.addresses import Address
from gitmem.viewer.context import Page, PageContext
from gitmem.viewer.pages.paging import Pager, page_slice

_KINDS = {
    "": "Everything",
    "code": "Code",
    "doc": "Docs",
    "commit": "Commits",
    "discussion": "Discussions",
    "note": "Notes",
    "qa": "Q&A",
}
_RESULTS_A_PAGE = 20
_LAST_PAGE = 25


def page(context: PageContext, address: Address) -> Page:
    query = address.query.get("q", "").strip()
    kind = address.query.get("kind", "")
    values: dict[str, object] = {"query": query, "kind": kind, "kinds": _KINDS}
    if not query:
        return Page("search", values)

    number = min(address.page, _LAST_PAGE)
    wanted = page_slice(number, _RESULTS_A_PAGE)
    # One result more than the page needs tells whether there is a next page.
    report = context.api.search(query, kinds=[kind] if kind else [], limit=wanted.stop + 1)
    results = report["results"]
    pager = Pager(number, last=None)
    if number > 1:
        pager = pager._replace(previous=context.links.search(q=query, kind=kind, page=number - 1))
    if len(results) > wanted.stop and number < _LAST_PAGE:
        pager = pager._replace(next=context.links.search(q=query, kind=kind, page=number + 1))
    values |= {
        "confidence": report["confidence"],
        "mode": report["mode"],
        "total": len(results) + report["more"],
        "results": [(result, _address_of(context, result)) for result in results[wanted]],
        "pager": pager,
    }
    return Page("search", values)


def _address_of(context: PageContext, result: Result) -> str | None:
    if result["kind"] != "code":
        return context.links.show(result["commit"] or result["id"])
    path = result["path"] or ""
    line = result["start_line"] or 1
    if result["symbol"]:
        return context.address_of(path, line, result["symbol"], jump=False)
    return context.links.why(path, line=result["line"] or line)
