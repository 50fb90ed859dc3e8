"""Pages as HTML, and the files that they load."""

import re
import shlex
from datetime import date
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from gitmem import __version__
from gitmem.api.browse.memories import split_title
from gitmem.api.browse.project import Edition
from gitmem.api.reports import reasons_of
from gitmem.cards.card import counted
from gitmem.cards.why_change import describe
from gitmem.text import clip, for_terminal
from gitmem.viewer import drawing, prose
from gitmem.viewer.addresses import Links
from gitmem.viewer.context import Page, PageContext

_MAX_HANGING = 6
_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


class Asset(NamedTuple):
    data: bytes
    content_type: str


def render(page: Page, context: PageContext) -> str:
    frame = {
        "to": context.links,
        "edition": context.edition,
        "project": context.reader.name,
        "at": context.address_of,
    }
    return _render(page, frame)


def render_alone(page: Page, links: Links, project: str) -> str:
    """Render a page that needs nothing from the repository, such as an error's."""
    return _render(page, {"to": links, "edition": Edition(), "project": project})


def render_locked() -> str:
    """Render the page for a request without the token."""
    return _environment().get_template("locked.html").render()


def _render(page: Page, frame: dict[str, Any]) -> str:
    template = _environment().get_template(f"{page.template}.html")
    html = template.render({"query": "", **frame, **page.values})
    # Text must not reorder what stands around it, or hide words.
    return "\n".join(map(for_terminal, re.split(r"\r?\n", html)))


@cache
def assets() -> dict[str, Asset]:
    """Return the static files by their names."""
    by_name = {}
    for file in (files("gitmem.viewer") / "static").iterdir():
        if content_type := _TYPES.get(file.name.rpartition(".")[2]):
            by_name[file.name] = Asset(file.read_bytes(), f"{content_type}; charset=utf-8")
    return by_name


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("gitmem.viewer"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(
        inline=prose.inline,
        split_title=split_title,
        gist=prose.gist,
        hanging=_hanging,
        marks=prose.with_marks,
        counted=counted,
        clip=clip,
        day=_day,
        number="{:,}".format,
        sentence=_sentence,
        shell=shlex.quote,
    )
    environment.globals.update(
        version=__version__, describe=describe, reasons_of=reasons_of, sizes=drawing
    )
    return environment


def _hanging(html: str) -> int:
    """Return by how many steps of four columns the rest of a wrapped line is indented."""
    text = re.sub(r"<[^>]*>", "", html[:200]).expandtabs(4)
    return min((len(text) - len(text.lstrip())) // 4 + 1, _MAX_HANGING)


def _day(moment: str | None) -> str:
    try:
        day = date.fromisoformat((moment or "")[:10])
    except ValueError:  # a memory may have no date, and git accepts any
        return "undated"
    return f"{day.day} {day:%b %Y}"


def _sentence(message: str) -> str:
    """Write an error's one line as a sentence. A path or a name at its start keeps its case."""
    if re.match(r"[a-z]+ ", message):
        message = message[0].upper() + message[1:]
    if not message.endswith(("?", ".")):
        message += "."
    return message
