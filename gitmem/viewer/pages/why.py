"""`/why/TARGET`: find what the target names today, and send each to its own page."""

import re
from collections.abc import Container

from gitmem.api import TargetError
from gitmem.api.browse.project import NotFound
from gitmem.api.reports import WhyReport
from gitmem.viewer.addresses import Address
from gitmem.viewer.context import Page, PageContext, Redirect
from gitmem.viewer.pages import code, folder

_MAX_CANDIDATES = 200
# A line, with a column or the end of a range.
_LINES = re.compile(r"(?P<first>\d{1,18})(?P<rest>[-,:]\+?\d+)?")
_LEAVES_THE_ROOT = re.compile(r"^\s*(?:[/\\]|[A-Za-z]:[/\\])|(?:^\s*|[/\\])\.\.(?:[/\\:]|\s*$)")


def page(context: PageContext, address: Address) -> Page | Redirect:
    target = address.subject
    if path := _leading_path(target, context.source.paths):
        if result := _page_in_file(context, address, path, name=target[len(path) + 1 :]):
            return result
    elif _LEAVES_THE_ROOT.search(target):
        raise NotFound("that path is outside the repository")
    elif listing := folder.page(context, target.rstrip("/")):
        return listing
    return _look_up(context, address, re.sub(r"~\d+$", "", target))


def _leading_path(target: str, paths: Container[str]) -> str | None:
    """Return the file that a target is, or names before a colon. A path may hold colons too."""
    if target in paths:
        return target
    for colon in re.finditer(":", target):
        if target[: colon.start()] in paths:
            return target[: colon.start()]
    return None


def _page_in_file(
    context: PageContext, address: Address, path: str, name: str
) -> Page | Redirect | None:
    """Return the page of a file, or of a symbol or a line in it, or None if it has no such name."""
    file = context.source.file(path)
    if file.skipped:
        raise _not_shown(path, file.skipped)
    if not name:
        return code.file_page(context, address, file)
    if symbol := file.symbol_named(name):
        return code.symbol_page(context, address, file, symbol)
    if lines := _LINES.fullmatch(name):
        first = int(lines["first"])
        if not 1 <= first <= len(file.lines):
            return code.file_page(context, address, file, missing_line=first)
        if not lines["rest"] and (url := context.address_of(path, first)):
            return Redirect(url)
    return None


def _not_shown(path: str, reason: str) -> NotFound:
    return NotFound(f"{path} is left out of the index ({reason}), so it is not shown")


def _look_up(context: PageContext, address: Address, target: str) -> Page | Redirect:
    """Ask `why` for a short name, or for an old bookmark of what has since moved or gone."""
    try:
        report = context.reader.why(target)
    except TargetError as error:
        return _candidates_page(context, target, error)
    if commits := report.get("commits"):
        return Redirect(context.links.show(commits[0]["commit"]))
    path = report["symbol"]["path"]
    if reason := context.source.withheld([path]).get(path):
        raise _not_shown(path, reason)
    deleted = report["deleted"]
    if deleted is None:
        return Redirect(_address_of(context, report))
    if deleted["successor"] and deleted["successor"] != target:
        return Redirect(context.links.target(deleted["successor"]))
    return code.removed_page(context, address, report)


def _address_of(context: PageContext, report: WhyReport) -> str:
    symbol = report["symbol"]
    file = context.source.file(symbol["path"])
    if file.skipped:
        raise _not_shown(file.path, file.skipped)
    asked = report["line"]
    url = None
    if asked and "end_line" in asked:  # the page must hold the whole range
        if symbol["kind"] == "lines":
            return context.links.why(file.path, line=asked["line"])
        first_line = max(asked["line"], symbol["start_line"])
        url = context.address_of(file.path, first_line, symbol["name"])
    elif symbol["kind"] != "file":
        url = context.address_of(file.path, symbol["start_line"], symbol["name"], jump=False)
    return url or context.links.why(file.path)


def _candidates_page(context: PageContext, target: str, error: TargetError) -> Page:
    candidates = []
    for candidate in error.candidates[:_MAX_CANDIDATES]:
        path = str(candidate["path"])
        if context.source.file(path).skipped:
            continue
        line = candidate.get("line")
        url = None
        if isinstance(line, int):
            url = context.address_of(path, line, str(candidate.get("name", "")), jump=False)
        candidates.append(
            {"url": url or context.links.target(str(candidate["target"])), **candidate}
        )
    # Unless several end in the name that was asked for, they only look like it.
    ending = re.split(r":+", target)[-1]
    names = [str(candidate.get("name", candidate["path"])) for candidate in candidates]
    is_choice = sum(name.endswith(ending) for name in names) > 1
    values = {
        "target": target,
        "message": str(error),
        "candidates": candidates,
        "is_choice": is_choice,
    }
    return Page("candidates", values, 200 if is_choice else 404)
