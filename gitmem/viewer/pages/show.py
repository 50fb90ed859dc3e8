"""`/show/ID`: a commit, a doc section, a discussion or a memory."""

import posixpath
import re
from functools import partial
from urllib.parse import unquote

from gitmem.api import GitmemError
from gitmem.api.browse.commits import changed_file, commit_details
from gitmem.api.browse.memories import open_memory
from gitmem.api.browse.project import NotFound
from gitmem.api.browse.words import split_lines
from gitmem.api.reports import NoteReport, Reason, Shown, describe_note
from gitmem.viewer.addresses import Address
from gitmem.viewer.context import Page, PageContext, Redirect
from gitmem.viewer.diffs import render_diff
from gitmem.viewer.highlight import as_html, colour_lines
from gitmem.viewer.margin import Run
from gitmem.viewer.pages.paging import make_pager, page_slice
from gitmem.viewer.prose import gist, markdown

_FILES_A_PAGE = 20
_POSTS_A_PAGE = 100
_MARKDOWN = (".md", ".markdown", ".mdx")


def page(context: PageContext, address: Address) -> Page | Redirect:
    try:
        (shown,) = context.api.show(address.subject)
    except GitmemError as error:
        raise NotFound(str(error)) from None
    if shown["memory"]:
        return _memory_page(shown)
    if shown["discussion"]:
        return _discussion_page(context, address, shown)
    if shown["commit"] and address.file:
        return _changed_file_page(context, address, shown["commit"])
    if shown["commit"]:
        return _commit_page(context, address, shown["commit"], shown["notes"])
    path = shown["path"] or ""
    if shown["kind"] == "doc":
        return _section_page(context, shown, path)
    url = context.address_of(path, shown["start_line"] or 1, shown["symbol"])
    return Redirect(url or context.links.why(path))


def _memory_page(shown: Shown) -> Page:
    memory = open_memory(shown)
    title, text = memory["title"], memory["text"]
    # The title of a note is its own opening, which need not be read twice.
    if gist(title) == title:
        opening = r"\s+".join(map(re.escape, title.split()))
        text = re.sub(rf"\A(?:## Question\s+|#+\s+)?{opening}(?:\s+|\Z)", "", text.strip())
    return Page("memory", {"memory": memory, "body": markdown(text)})


def _discussion_page(context: PageContext, address: Address, shown: Shown) -> Page:
    assert shown["discussion"] is not None
    posts = shown["discussion"]["posts"]
    on_page = posts[page_slice(address.page, _POSTS_A_PAGE)]
    pager = make_pager(
        address.page,
        _POSTS_A_PAGE,
        len(posts),
        lambda number: context.links.show(shown["id"], page=number),
    )
    bodies = [(post, markdown(post["text"])) for post in on_page]
    return Page("discussion", {"shown": shown, "posts": bodies, "pager": pager})


def _section_page(context: PageContext, shown: Shown, path: str) -> Page:
    def resolve(link: str) -> str | None:
        relative = unquote(link.partition("#")[0])
        other = posixpath.normpath(posixpath.join(posixpath.dirname(path), relative))
        if not relative or context.source.file(other).skipped:
            return None
        return context.links.why(other)

    text = shown["text"] or ""
    first_line = shown["text_line"] or 1
    sections = context.source.file(path).sections
    positions = {section.id: position for position, section in enumerate(sections)}
    position = positions.get(shown["id"], 0)
    values: dict[str, object] = {
        "section": shown,
        # Each holds one section, or none.
        "before": sections[:position][-1:],
        "after": sections[position + 1 : position + 2],
        "body": None,
    }
    if path.lower().endswith(_MARKDOWN):
        without_heading = re.sub(r"\A#+ .*", "", text)
        values["body"] = markdown(without_heading, resolve, first_line)
    else:
        lines = [as_html(line) for line in colour_lines(split_lines(text), path)]
        values["runs"] = [Run(list(enumerate(lines, first_line)))]
    return Page("section", values)


def _commit_page(context: PageContext, address: Address, oid: str, notes: list[NoteReport]) -> Page:
    wanted = page_slice(address.page, _FILES_A_PAGE)
    details = commit_details(context.reader, oid, wanted)
    files = []
    for number, file in enumerate(details.files, wanted.start + 1):
        diff = render_diff(file.comparison, partial(context.links.show, oid, file=number))
        files.append({**file._asdict(), "diff": diff})
    values = {
        "commit": details.commit,
        "notes": [Reason(note["text"], label=describe_note(note)) for note in notes],
        "release": details.release,
        "merges": details.merges,
        "files": files,
        "total": details.total_files,
        "references": details.references,
        "pager": make_pager(
            address.page,
            _FILES_A_PAGE,
            details.total_files,
            lambda number: context.links.show(oid, page=number),
        ),
    }
    return Page("commit", values)


def _changed_file_page(context: PageContext, address: Address, oid: str) -> Page:
    commit, file = changed_file(context.reader, oid, address.file)
    address_of_row = partial(context.links.show, oid, file=address.file)
    values = {
        "name": file.path,
        "back": context.links.show(oid),
        "oid": oid,
        "commit": commit,
        "diff": render_diff(file.comparison, address_of_row, address.row),
    }
    return Page("change", values)
