"""In a pull request and in a CI log, the repository's text stays text."""

import copy
import re

import pytest
from markdown_it import MarkdownIt

from gitmem.cards.why_diff import review_markdown
from tests.review.changes import REWRITTEN, reviewed, screen, with_a_fix

MARKUP = [
    "<img src=x> <b>bold</b> <!-- hidden",
    "![picture](https://example.invalid/a.png) [link](/page) [^1] <https://example.invalid>",
    "https://example.invalid/a www.example.invalid someone@example.invalid",
    "@someone (@org/team), #12 org/project#3 GH-4 !5 ~label %milestone &commat;x &#35;6",
    "a | b |\n---|---\n```\n# heading\n> quote\n/close",
    "`open ``two`` ` `` \\` `@name`x`#1` *stress* __strong__ ~~gone~~ $x$ :tada: end\\",
    "::error::boom\n::add-mask::x ##[error]boom \x1b[31m \u202e",
]
OURS = {"heading", "paragraph", "bullet_list", "list_item", "inline", "strong", "hr"}


@pytest.fixture
def report(repo):
    with_a_fix(repo)
    return reviewed(repo, {"net.py": REWRITTEN})


def quoting(report, text):
    report = copy.deepcopy(report)
    (entry,) = report["overwritten"]
    entry.update(symbol=text, path=text, code=text)
    entry["change"].update(subject=text, reason=f"{text} and some other words")
    place = {"symbol": text, "path": text, "line": 1, "certainty": "possible"}
    report["broken"] = [place | {"problem": text, "uses": [place | {"text": text}]}]
    report["callers"] = [place | {"callers": [place]}]
    report["tests"] = [place | {"distance": 1}]
    report["missing"] = [{"path": text, "changes_with": text, "support": 3, "commits": 3}]
    named = dict.fromkeys(["id", "kind", "title"], text)
    anchor = {"state": "gone", "now": None, "target": text}
    report["memories"] = [named | {"scope": "shared", "stale": anchor}]
    return report


def test_repository_text_is_never_markup_a_mention_or_a_command(report):
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    shape = [token.type for token in parser.parse(review_markdown(quoting(report, "plain")))]
    for text in MARKUP:
        quoted = quoting(report, text)
        markdown = review_markdown(quoted, everything=True)
        blocks = parser.parse(markdown)
        assert [token.type for token in blocks] == shape
        spans = [child for token in blocks for child in token.children or ()]
        kinds = {re.sub("_(open|close)$", "", token.type) for token in [*blocks, *spans]}
        assert kinds - OURS == {"text", "code_inline", "hardbreak"}
        assert sum(span.type == "strong_open" for span in spans) == 6  # the sections' titles
        prose = "\n".join(span.content for span in spans if span.type == "text")
        assert not re.search(r"[@#<>$~|&]|!\d|%\w|GH-|:\w|://|www\.", prose)
        assert text.split()[0] in parser.render(markdown).replace("&lt;", "<")
        for output in (markdown, screen(quoted, everything=True)):
            assert not re.search(r"(?m)^\s*(::|/)|##\[|[\x1b\u202e]", output)


def test_a_long_report_keeps_to_its_budget_and_counts_the_rest(report):
    report = quoting(report, "é_ " * 200)
    for name in ("overwritten", "broken", "callers", "missing", "memories"):
        report[name] *= 300
    assert len(screen(report)) < 3000
    assert re.search(r"29\d more \(--all\)", screen(report))
    assert 20_000 < len(review_markdown(report, everything=True).encode()) < 65_536
