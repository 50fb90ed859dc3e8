"""Symbols and history in components and pages. `tests/calls` has their calls."""

import re

import pytest

from fixtures.repos.languages import STORIES
from fixtures.repos.languages.story import build
from gitmem.api import Gitmem
from gitmem.errors import TargetError
from tests.memory.support import file_of, remember, verdict
from tests.support import history

# Each puts a script on its fourth line.
AROUND = {
    "vue": '<template>\n<p>Größe {{ a < b }}</p></template>\n<script lang="ts">\n%s</script>\n',
    "svelte": '{#if a < b}\n<p title="{"<script>"}">it\'s</p>{/if}\n<script>\n%s</script>\n',
    "astro": "---\nimport A from './A.astro'\n\n%s---\n<A>{a.map(b => <i>it's</i>)}</A>\n",
    "html": "<!-- <script>function old() {}</script> -->\n<p></p>\n<SCRIPT>\n%s</SCRIPT>\n",
}
FEE = "// Per kilo.\nfunction fee(grams) {\n  return grams > 1000 ? 5 : 4\n}\nconst zone = 1\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("language", AROUND)
def test_a_script_has_the_lines_of_its_file(read, language, line_end):
    document = read(language, (AROUND[language] % FEE).replace("\n", line_end))
    fee, zone = document.symbols
    assert (fee.first_line, fee.start_line, fee.end_line, zone.end_line) == (4, 5, 7, 8)
    assert (fee.signature, fee.doc) == ("function fee(grams)", "Per kilo.")
    assert document.version(1).text == b"const zone = 1"
    assert not document.has_errors


@pytest.mark.parametrize("language", AROUND)
def test_broken_markup_yields_spans_inside_it(read, language):
    source = AROUND[language] % FEE
    cut_off = [source[:length] for length in range(0, len(source), 7)]
    for text in [*cut_off, "{`${" * 2000, "{<a>" * 2000, "<a b='{{" * 2000]:
        for symbol in read(language, text).symbols:
            assert 0 <= symbol.start < symbol.end <= len(text.encode())


def test_why_follows_a_function_from_component_to_component(repo):
    story = STORIES["javascript"]
    story = story._replace(
        paths=("Cart.vue", "Rates.svelte", "Tariffs.svelte"),
        first_file=AROUND["vue"] % story.first_file,
        second_file=AROUND["svelte"] % story.second_file,
    )
    commits = build(repo, story)
    assert history(repo, "shippingFee") == [
        (commits["rename the file"], ["moved"]),
        (commits["move"], ["moved"]),
        (commits["rename"], ["renamed"]),
        (commits["reformat"], ["format"]),
        (commits["edit the doc"], ["docs"]),
        (commits["edit the body"], ["body"]),
        (commits["introduce"], ["introduced"]),
    ]


def test_a_component_is_asked_for_by_its_name(repo):
    page = "<script setup>import Tag from './price-tag.vue'</script>\n<template><Tag /></template>"
    added = repo.commit("Add", {"price-tag.vue": "<template>1</template>\n", "Page.vue": page})
    assert history(repo, "PriceTag") == [(added, ["introduced"])]
    (caller,) = Gitmem(repo.path).callers("PriceTag")["callers"]
    assert (caller["path"], caller["line"], caller["certainty"]) == ("Page.vue", 2, "resolved")
    repo.commit("Add another", {"old/PriceTag.vue": "<template>2</template>\n"})
    with pytest.raises(TargetError, match="2 components are named PriceTag"):
        history(repo, "PriceTag")


@pytest.mark.parametrize(
    ("path", "target", "fingerprint"),
    [
        ("a.vue", "a.vue", "464db8b744f0"),
        ("a.html", "a.html", "15f91c79b1fb"),
        ("b.html", "b.html:page", "f7366e19a6a9"),
    ],
)
def test_fingerprints_are_those_from_before_scripts_were_read(repo, path, target, fingerprint):
    text = AROUND[path.partition(".")[2]] % FEE
    if path == "b.html":
        text = f'<body id="page">{text}</body>\n'
    repo.commit("Add", {path: text})
    note = remember(repo, about=target)
    assert re.search(r"code1:(\w+)", file_of(repo, note).read_text())[1] == fingerprint
    edited = repo.commit("Edit", {path: text.replace("1000", "2000")})
    assert verdict(repo, note) == ("changed", edited)
