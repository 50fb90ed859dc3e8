import re

import pytest

from callgraph.languages import LANGUAGES
from fixtures.repos.languages import STORIES
from fixtures.repos.languages.story import HERE
from tests.languages.samples import SAMPLES

# Of the symbol that each language's story introduces.
STORY_SIGNATURES = {
    "python": "def postage(parcel, zone='home')",
    "javascript": "export function postage(parcels, zone)",
    "typescript": "export const postage = (parcel: Parcel, zone: 'home' | 'abroad'): number",
    "tsx": "export const Postage = memo(({ parcel }: Props)",
    "go": "func (p *Parcel) Postage(zone Zone) int",
    "rust": "pub fn postage(parcels: &[Parcel], zone: Zone) -> u32",
    "java": "int postage(Parcel parcel, Zone zone)",
    "kotlin": "fun Parcel.postage(zone: Zone, rates: Rates): Int",
    "swift": "func postage(for parcel: Parcel, zone: Zone) -> Int",
    "ruby": "def postage parcels, zone",
    "c": "int postage(const struct parcel* parcel, int zone)",
    "cpp": "int Cart::Postage(const Parcel &parcel, Zone zone) const",
    "csharp": "int Postage(Parcel parcel, Zone zone)",
    "php": "function postage($parcel, $zone = NULL)",
    "bash": "function postage",
    "sql": "create procedure postage(in parcel int, out fee int)",
    "css": ".postage",
    "html": "<section id='postage' class=fee>",
}


@pytest.mark.parametrize("language", SAMPLES)
def test_definitions_are_found_and_nothing_else(read, language):
    source, expected = SAMPLES[language]
    found = [f"{symbol.kind} {symbol.qualified}" for symbol in read(language, source).symbols]
    assert found == re.split(r",\s+", expected)


@pytest.mark.parametrize("language", SAMPLES)
def test_definition_line_matches_every_definition(read, language):
    source, _ = SAMPLES[language]
    lines = source.splitlines()

    def is_matched(symbol):
        name = rf"{re.escape(symbol.name)}(?!\w)"
        pattern = LANGUAGES[language].definition_line.replace("NAME", name)
        return any(re.search(pattern, x) for x in lines[symbol.start_line - 1 : symbol.end_line])

    # A name that was respelled, as `operator ==` is, cannot be found by its text.
    spelled = [symbol for symbol in read(language, source).symbols if symbol.name in source]
    assert spelled
    assert [symbol.name for symbol in spelled if not is_matched(symbol)] == []


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("language", SAMPLES)
def test_span_signature_and_doc(read, language, line_end):
    story = STORIES[language]
    source = story.first_file.replace(HERE, story.symbol).replace("\n", line_end)
    (version,) = (each for each in read(language, source).versions() if each.symbol.doc)
    symbol = version.symbol
    lines_above = story.first_file.partition(HERE)[0].count("\n")
    assert version.text.decode() == story.symbol.strip().replace("\n", line_end)
    assert symbol.first_line == lines_above + 1
    assert symbol.start_line == lines_above + (1 if language == "python" else 2)
    assert symbol.end_line == lines_above + story.symbol.count("\n")
    assert symbol.signature == STORY_SIGNATURES[language]
    assert re.fullmatch(r"(<summary>)?Heavy parcels [\w ]+\.(</summary>)?", symbol.doc)


@pytest.mark.parametrize(
    ("language", "source", "signature"),
    [
        ("python", "@a\ndef f(\n  b,  # c\n  d='x # y',\n): pass", "def f(b, d='x # y')"),
        ("c", "#  define A 1 /* b */", "# define A 1"),
        ("c", "typedef struct {\n  int a;\n} b;", "typedef struct b"),
        ("java", "@A(\n  b = 1)\n/** C. */\npublic class D {}", "public class D"),
        ("swift", "@_spi(A) open func f(b: B) {}", "open func f(b: B)"),
        ("typescript", "type A =\n  | B\n  | C", "type A"),
    ],
)
def test_signature_leaves_out_attributes_and_comments(read, language, source, signature):
    assert read(language, f"{source}\n").symbols[0].signature == signature


@pytest.mark.parametrize(
    ("language", "source"),
    [
        ("go", "// A heading.\n\nfunc f() {}"),
        ("python", "import a  # For b.\ndef f(): pass"),
        ("bash", "#!/bin/sh\nf() { a; }"),
        ("rust", "//! The crate.\nfn f() {}"),
        ("java", "/** A licence. */\n\nclass A {}"),
    ],
)
def test_comment_about_something_else_is_no_doc(read, language, source):
    (symbol,) = read(language, f"{source}\n").symbols
    assert (symbol.doc, symbol.first_line) == ("", symbol.start_line)


def test_a_further_name_in_a_list_leaves_the_others_unchanged(read):
    old, new = (read("ruby", f"attr_reader {names}\n") for names in (":a", ":a, :b"))
    assert old.version(0).digests == new.version(0).digests


@pytest.mark.parametrize("language", SAMPLES)
def test_cut_off_source_yields_spans_inside_it(read, language):
    source, _ = SAMPLES[language]
    for length in range(1, len(source), 11):
        for version in read(language, source[:length]).versions():
            assert 0 <= version.symbol.start < version.symbol.end <= length
            assert version.digests.header


def test_deep_nesting_stays_within_the_stack(read):
    def digests(innermost):
        source = "const a = " + "`${" * 300 + innermost + "}`" * 300
        return read("javascript", source).version(0).digests

    assert digests("b") != digests("c")
