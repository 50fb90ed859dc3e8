"""Rust items inside a macro's block."""

import pytest

from gitmem.api import Gitmem

BLOCKS = {
    "cfg_rt! { pub fn a() {} const B: u8 = 1; }": "a B",
    "cfg_rt! { cfg_net! { impl A { cfg_unix! { fn b(&self) {} } } } }": "A A.b",
    "trait A { cfg_io! { fn b(); type C; } }": "A A.b A.C",
    "mod a { feature! { #![unix] fn b() {} } }": "a a.b",
    "cfg_if::cfg_if! { if #[cfg(unix)] { fn a() {} } else if #[cfg(b)] { fn b() {} } "
    "else { fn c() {} } }": "a b c",
    "variant! { stable: { fn a() {} }, unstable: { fn b() {} } }": "a b",
    "pin_project! { #[project = P] struct A<T> { #[pin] b: T } }": "A",
    "lazy_static! { pub static ref A: u8 = one(); }": "A",
    "thread_local!(static A: u8 = 1); fn b() {}": "A b",
    "bitflags! { pub struct A: u8 { const B = 1; const C = Self::B.bits() | 2; } }": "A A.B A.C",
    "mock! { pub A { fn b(&self); } }": "A A.b",
    "doc! { macro_rules! a { () => { fn made() {} } } }": "a",
    "proptest! { #[test] fn a(b in 0..9) { c(b) } }": "a",
    "cfg_rt! { fn a(first: u8) { one() } slip fn b(second: u8) { two() } }": "a b",
    # These hold no items.
    "routes! { GET / => fn index, POST / => fn save } fn a() {}": "a",
    "fn a() { quote! { fn made() {} } }": "a",
    'text! { "fn a() {}" } // cfg! { fn b() {} }': "",
}


@pytest.mark.parametrize("source", BLOCKS)
def test_items_in_a_block_are_symbols(read, source):
    symbols = read("rust", f"{source}\n").symbols
    assert [symbol.qualified for symbol in symbols] == BLOCKS[source].split()


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_an_item_has_its_own_lines_and_doc(read, line_end):
    source = "// Of the block.\ncfg_rt! {\n    /// Größe.\n    fn a() {\n    }\n}\n"
    document = read("rust", source.replace("\n", line_end))
    (symbol,) = document.symbols
    assert (symbol.first_line, symbol.start_line, symbol.end_line) == (3, 4, 5)
    assert (symbol.doc, symbol.signature, document.has_errors) == ("Größe.", "fn a()", False)


def test_a_method_that_moves_into_a_block_keeps_its_history(repo):
    method = "fn read(&self) -> u8 { self.fill(%d) }"
    added = repo.commit("Read", {"io.rs": f"impl Port {{\n{method % 1}\n}}\n"})
    repo.commit("Gate it", {"io.rs": f"impl Port {{\ncfg_net! {{\n{method % 1}\n}}\n}}\n"})
    edited = repo.commit("Fill", {"io.rs": f"impl Port {{\ncfg_net! {{\n{method % 2}\n}}\n}}\n"})
    report = Gitmem(repo.path).why("Port::read")
    assert [change["commit"] for change in report["history"]] == [edited, added]
