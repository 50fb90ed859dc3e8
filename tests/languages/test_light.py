"""The light tier. Every language goes through the same tests, with its sample."""

import contextlib
import re

import pytest

from callgraph.languages import LANGUAGES, language_of
from callgraph.parser import ParserPool
from callgraph.sources import Sources
from gitmem.api import Gitmem
from gitmem.memory.anchors.fingerprints import file_prints
from tests.languages.light_samples import LIGHT_SAMPLES

DOC = "Heavy parcels cost double."
each_language = pytest.mark.parametrize("language", LIGHT_SAMPLES)


@pytest.fixture(scope="module")
def links():
    """The call graph of all samples together."""
    with ParserPool() as parsers, contextlib.closing(Sources(parsers)) as sources:
        sources.update({each.file_name: each.text.encode() for each in LIGHT_SAMPLES.values()})
        yield sources.links()


def test_every_light_language_has_a_sample_that_its_name_tells():
    light = {name for name, row in LANGUAGES.items() if row.is_light and row.extensions}
    assert LIGHT_SAMPLES.keys() == light
    for language, sample in LIGHT_SAMPLES.items():
        assert language_of(sample.file_name, sample.text.encode()) == language


@each_language
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_symbols_their_lines_and_their_doc(read, language, line_end):
    sample = LIGHT_SAMPLES[language]
    symbols = read(language, sample.text.replace("\n", line_end)).symbols
    found = [f"{s.kind} {s.qualified} {s.start_line}-{s.end_line}" for s in symbols]
    assert found == sample.symbols.split(", ")
    assert {symbol.doc for symbol in symbols} - {""} == {DOC}


@each_language
def test_calls(links, language):
    sample = LIGHT_SAMPLES[language]
    found = []
    for link in links.callees(links.in_file(sample.file_name)[0], with_inner=True):
        mark = "" if link.certainty == "resolved" else "?"
        found.append(f"{link.line} {mark}{link.callee.qualified}")
    assert sorted(found) == sorted(sample.calls.split(", "))


@each_language
def test_a_comment_is_no_part_of_the_code(read, language):
    text = LIGHT_SAMPLES[language].text
    old = read(language, text).versions()
    new = read(language, text.replace(DOC, "Weight matters.")).versions()
    for before, after in zip(old, new, strict=True):
        assert before.digests[:2] == after.digests[:2], before.symbol.qualified
    assert any(a.digests.docs != b.digests.docs for a, b in zip(old, new, strict=True))


@each_language
def test_cut_off_source_yields_spans_inside_it(read, language):
    text = LIGHT_SAMPLES[language].text
    for length in range(1, len(text), 37):
        for version in read(language, text[:length]).versions():
            symbol = version.symbol
            assert 0 <= symbol.start < symbol.end <= length
            assert symbol.first_line <= symbol.start_line <= symbol.end_line
            assert version.digests.header


@pytest.mark.parametrize("language", ["dart", "elixir", "erlang", "haskell", "perl", "clojure"])
def test_why_follows_a_function_whose_extent_the_grammar_does_not_give(repo, language):
    sample = LIGHT_SAMPLES[language]
    text = sample.text
    steps = [
        ("introduce", text),
        ("edit the body", text := re.sub(r"\b1000\b|heavy = 2", r"\g<0>5", text)),
        ("edit a neighbour", text := text.replace("4", "5", 1)),
        ("edit the doc", text := text.replace(DOC, "Weight matters.")),
        ("rename", re.sub(r"\bfee\b", "charge", text)),
    ]
    commits = {repo.commit(step, {sample.file_name: text}): step for step, text in steps}
    history = Gitmem(repo.path).why("charge")["history"]
    assert [commits[change["commit"]] for change in history] == [
        "rename",
        "edit the doc",
        "edit the body",
        "introduce",
    ]
    assert [change["changes"] for change in history[:2]] == [["renamed"], ["docs"]]


@pytest.mark.parametrize(
    ("language", "source", "name"),
    [
        (
            "groovy",
            "class A {\n  @B(c = 1)\n  Map<K, List<V>> f(a = [:]) throws E { a ?: '}' }\n}",
            "A.f",
        ),
        ("make", "@HEAD@\nif A\nB += c\nendif", "B"),
        ("objc", "@interface A ()\n@property B *b MY_API_AVAILABLE(ios(10));\n@end", "A.b"),
        ("powershell", "[A.B('c', '')]\nparam()\nfunction script:f { g }", "f"),
        ("julia", "function A{K}(b) where K where V\nend", "A"),
    ],
)
def test_what_would_derail_a_grammar_is_hidden(read, language, source, name):
    document = read(language, f"{source}\n")
    assert (document.symbols[-1].qualified, document.has_errors) == (name, False)


@pytest.mark.parametrize(("old", "new"), [("a > 1", "a < 1"), ("a 'b'", "a 'c'")])
def test_what_is_hidden_from_a_grammar_still_counts(read, old, new):
    before, after = (read("groovy", f"def f(a) {{\n  {code}\n}}\n") for code in (old, new))
    assert before.version(0).digests.body != after.version(0).digests.body


@each_language
def test_a_file_s_fingerprint_does_not_depend_on_its_symbols(read, language):
    sample = LIGHT_SAMPLES[language]
    file = sample.file_name, "0" * 40, sample.text.encode()
    assert file_prints(*file, read(language, sample.text)) == file_prints(*file, None)


def test_a_memory_follows_its_symbol(repo):
    text = LIGHT_SAMPLES["lua"].text
    repo.commit("Add", {"a.lua": text})
    gitmem = Gitmem(repo.path)
    gitmem.remember("The carrier bills by the kilo.", about=["M.fee"])

    def is_stale_after(new_text):
        repo.commit("Edit", {"a.lua": new_text})
        return bool(gitmem.memory.check()["stale"])

    assert not is_stale_after(text.replace("return n", "return n + 1").replace("> 1000", ">1000"))
    assert is_stale_after(text.replace("1000", "2000"))


@pytest.mark.parametrize(
    ("path", "text", "language"),
    [
        ("a.m", '#import "a.h"\n', "objc"),
        ("a.m", "% Fee.\nfunction y = fee(x)\n  y = x;\nend\n", None),
        ("a.pl", "use strict;\nsub fee { 1 }\n", "perl"),
        ("a.pl", "fee(X, Y) :- Y is X.\n", None),
        ("a.pm", "unit module A;\n", None),
        ("a.R", "fee <- 1\n", "r"),
        ("a.r", 'REBOL [Title: "Fee"]\n', None),
        ("bin/fee", "#!/usr/bin/env perl\n", "perl"),
        ("src/Makefile", "a:\n", "make"),
        ("Makefile.am", "a:\n", "make"),
        ("Makefile.PL", "use strict;\n", "perl"),
        ("Dockerfile.dev", "FROM a\n", "dockerfile"),
        ("web.Dockerfile", "FROM a\n", "dockerfile"),
        ("Dockerfile.md", "# A\n", None),
        ("Dockerfile.dockerignore", "a\n", None),
        ("Dockerfile.go", "package a\n", "go"),
        ("CMakeLists.txt", "project(a)\n", "cmake"),
        ("notes.txt", "project(a)\n", None),
        ("BUILD", 'cc_library(name = "a")\n', "starlark"),
        ("BUILD", "Run make, and then wait.\n", None),
        ("BUILD", "#!/bin/sh\n", "bash"),
        ("package.json", "{}", None),
    ],
)
def test_language_of_an_ambiguous_name(path, text, language):
    assert language_of(path, text.encode()) == language
