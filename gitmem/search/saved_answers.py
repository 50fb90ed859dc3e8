"""Write the leading results of `search --save` as a memory that reads well on its own."""

from gitmem.errors import GitmemError
from gitmem.memory.model import QA, SAVED_SOURCES
from gitmem.memory.writing import Draft
from gitmem.search.confidence import WEAK
from gitmem.search.results import Result, SearchReport
from gitmem.store.records import DISCUSSION, MEMORY_KINDS

_MAX_RESULTS = 5
_MAX_ANCHORS = 3


def draft_of_search(query: str, report: SearchReport, root: str, scope: str) -> Draft:
    """Draft the memory that saves a search.

    Other memories are cited by their ids alone, so that forgetting one leaves none of its words.
    """
    results = [result for result in report["results"] if not _is_saved(result)][:_MAX_RESULTS]
    if not results:
        raise GitmemError("nothing matches, so there is nothing to save")
    answer = "\n".join(map(_format_result, results))
    about = []
    if report["confidence"] == WEAK:  # whoever reads the file did not see the screen
        answer = f"These are weak matches: most of the query was not found.\n\n{answer}"
    else:
        for result in results:
            if result["kind"] == "code" and result["symbol"]:
                about.append(f"{root}/{result['path']}:{result['start_line']}")
    return Draft(QA, answer, query, scope, about=about[:_MAX_ANCHORS], source="search")


def _is_saved(result: Result) -> bool:
    return bool(result["memory"] and result["memory"]["source"] in SAVED_SOURCES)


def _format_result(result: Result) -> str:
    if result["kind"] in MEMORY_KINDS:
        return f"- memory {result['id']}"
    if result["kind"] == DISCUSSION:  # its text may be deleted, or confidential
        return f"- discussion {result['url']}"
    title = result["title"]
    if result["commit"]:
        day = (result["date"] or "")[:10]
        heading = f"- {result['commit'][:12]} ({day}) {title}"
    elif title == result["path"]:
        heading = f"- {title}"
    else:
        heading = f"- `{title}` in {result['path']}"
    if result["snippet"] == title:
        return heading
    return f"{heading}\n  > {result['snippet']}"
