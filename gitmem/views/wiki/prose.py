"""A page's overview, written by the user's language model and held to what the page says."""

import re

from gitmem.language_model import LanguageModel
from gitmem.text import markdown_code, markdown_text, one_line
from gitmem.views.wiki.marker import tag
from gitmem.views.wiki.markup import section

_MIN_LENGTH = 40
_MAX_LENGTH = 900
_INSTRUCTIONS = f"""
The evidence is a page of a code wiki. Write an overview of it for a programmer who is new to this
code: what it is for, how its main parts work together, and any decision or turning point that they
should know before changing it. Write two to five sentences, in at most {_MAX_LENGTH} characters.
Say only what the evidence shows, and leave out what it does not. Name only symbols, paths and
commits that stand in it, spelled exactly as there and put in backticks. Use no other markup, no
links and no lists. Reply as {{"overview": "..."}}.
"""
_OVERVIEW = re.compile(r"^## Overview\n\n.*\n\n.*\n\n<!-- evidence=(?P<tag>\w+) -->$", re.MULTILINE)
_WORD = re.compile(r"[\w$#]+(?:(?:[./-]|::)[\w$#]+)*")
# What only a name in the code, a path, a commit, a version or an issue looks like.
_NAME_LIKE = re.compile(r"_|[a-z][A-Z]|\w\w[./]\w|[./]\w\w|::|#\d|\d\.\d|^(?=.*\d)[0-9a-f]{7,}$")
_ORDINARY = re.compile(r"and/or|[a-zA-Z]+/[a-zA-Z]+|(?:Java|Type)Script|Git(?:Hub|Lab)")
_MARKUP = re.compile(r"[<>*\[\]|`]|://|\bwww\.|^\s*(?:#+|[-+]|\d+\.) ", re.MULTILINE)


def evidence_of(heading: str, sections: list[str]) -> str:
    """Return the page without its links' targets and escapes, which mean nothing to a model."""
    title, _notice, *introduction = heading.split("\n\n")
    page = "\n\n".join([title, *introduction, *sections])
    without_links = re.sub(r"(?<!\\)\[(.*?)(?<!\\)\]\([^()\s]*\)", r"\1", page)
    return re.sub(r"\\(\W|_)", r"\1", without_links)


def has_overview(body: str) -> bool:
    return _OVERVIEW.search(body) is not None


def overview_to_keep(body: str, evidence: str) -> str:
    """Return the overview of an earlier run, if it was written from the same evidence."""
    overview = _OVERVIEW.search(body)
    if overview and overview["tag"] == tag(evidence):
        return overview[0]
    return ""


def new_overview(model: LanguageModel, evidence: str) -> str:
    text = model.ask_json(_INSTRUCTIONS, evidence, lambda reply: _validate_reply(reply, evidence))
    credit = (
        f"*Written by the language model {markdown_code(model.name)} from the rest of this page.*"
    )
    return section("Overview", markdown_text(text), credit, f"<!-- evidence={tag(evidence)} -->")


def _validate_reply(reply: object, evidence: str) -> str:
    """Return the overview as one line, or raise a ValueError that tells the model what is wrong."""
    if not isinstance(reply, dict) or not isinstance(reply.get("overview"), str):
        raise ValueError('it must be {"overview": "..."}')
    overview = reply["overview"]
    line = one_line(overview)
    if not _MIN_LENGTH <= len(line) <= _MAX_LENGTH:
        raise ValueError(f"the overview must have {_MIN_LENGTH} to {_MAX_LENGTH} characters")
    prose = re.sub(r"`[^`]+`", "code", overview)
    if _MARKUP.search(prose) or "://" in line:
        raise ValueError("the overview must be plain text, with no markup or links")

    names = [name.removesuffix("()") for name in re.findall(r"`([^`]+)`", line)]
    for word in _WORD.findall(prose):
        if _NAME_LIKE.search(word) and not _ORDINARY.fullmatch(word):
            names.append(word)
    unknown = [name for name in dict.fromkeys(names) if not _is_named_in(evidence, name)]
    if unknown:
        raise ValueError(f"the evidence does not name {', '.join(unknown[:5])}")
    return line


def _is_named_in(evidence: str, name: str) -> bool:
    if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", evidence):
        return True
    # A page gives a file apart from its folder, and a method in its class's row.
    folder, _, file = name.rpartition("/")
    if f"`{folder}/`" in evidence and f"`{file}`" in evidence:
        return True
    owner, _, member = name.rpartition(".")
    rows = evidence.split("\n")
    return any(row.startswith(f"| `{owner}` |") and f"`{member}`" in row for row in rows)
