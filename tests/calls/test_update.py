"""An update, a lazy graph and a fresh build agree, and an update redoes only what it must."""

import contextlib
import random

import pytest

from callgraph.sources import Sources
from tests.calls.support import assert_lazy_equals_whole, contents

# For each path, the texts that it may have. They refer to each other in many ways.
VERSIONS = {
    "pkg/__init__.py": ["", "from .a import *", "from .b import f, A", "from . import a as b"],
    "pkg/a.py": [
        "class A:\n def m(self): ...\ndef f(): return A()",
        "\n\nclass A:\n def m(self): ...\n def n(self): ...\ndef f(): return None",
        "from pkg.b import B as A\n__all__ = ['f']\ndef f() -> A: ...",
        "from . import b\nclass A(b.B): ...\nf = b.f",
    ],
    "pkg/b.py": [
        "class B:\n def m(self): ...\ndef f(): return B()",
        "from .a import A, f\nclass B(A):\n def m(self): super().m()",
        "def f(:\n",
    ],
    "pkg/b/__init__.py": ["def f(): ..."],
    "src/pkg/a.py": ["def f(): ..."],
    "use.py": ["import pkg\nfrom pkg import a, b\npkg.f().m()\na.f().n()\nb.B().m()\na.A().m()"],
    "pkg/c.py": [
        "from .a import f as g, A as K\nclass C(K):\n def __init__(self): ...",
        "from . import a\ndef pick(): return a.f\ng = pick()\nK = a.A\nclass C(K): ...",
        "from .b import f, B\nsteps = [f]\ng = steps[0]\nclass C:\n def m(self): ...\nK = B",
    ],
    "far.py": [
        "from pkg.c import g, C, K\ng().m()\nC().m()\nK()",
        "from pkg.c import C, K\nclass D(C, K):\n def n(self): self.m()\nD()",
    ],
    "conftest.py": ["from pkg.a import f\n@fixture\ndef x(): return f()", "@fixture\ndef y(): ..."],
    "t/conftest.py": ["import pkg.b\n@fixture\ndef x(): yield pkg.b.B()"],
    "t/test_x.py": ["def test(x): x.m()"],
    "tsconfig.json": [
        '{"compilerOptions": {"paths": {"@/*": ["web/*"]}}}',
        '{"compilerOptions": {"paths": {"@/*": ["web/lib/*"]}}}',
    ],
    "web/lib.ts": ["export function f() {}", "export * from './lib/lib'", "function f() {}"],
    "web/lib/index.ts": ["export const f = (g: (c: C) => void) => {}\nclass C { m() {} }"],
    "web/lib/lib.ts": ["export function f(g: (c: D) => void) {}\ninterface D { m(): void }"],
    "web/use.ts": ["import { f } from '@/lib'\nf((c) => c.m())"],
    "go.mod": ["module x", "module y"],
    "g/t.go": ["package g\ntype T struct{}", "package g\ntype T struct{ U }\ntype U struct{}"],
    "g/m.go": ["package g\nfunc (T) M() {}", "package g\nfunc (U) M() {}", "package h"],
    "g/i.go": ["package g\ntype I interface{ M() }", "package g\ntype I interface{ M(); N() }"],
    "use.go": ['package main\nimport "x/g"\nfunc f(t g.T, i g.I) { t.M(); i.M() }'],
    "j/A.java": [
        "package j; class A { void m(int n) {} }",
        "package j; class A { void m(String s) {} void m(int n) {} }",
        "package j; class A extends B {}",
        "package k; class A { void m(int n) {} }",
    ],
    "j/B.java": ["package j; class B { void m(long n) {} }", "package j; interface B {}"],
    "j/U.java": ["package j; class U extends A { void m(int n) { new A().m(1); } }"],
    "r/lib.rs": ["mod a; mod b; pub struct S;", "mod b; pub use b::S;", "mod a;"],
    "r/a.rs": ["impl crate::S { fn m(&self) {} }", "impl super::S { fn n(&self) {} }"],
    "r/b.rs": ["fn f(s: crate::S) { s.m() }", "pub struct S; fn f(s: S) { s.m(); s.n() }"],
}


@pytest.mark.parametrize("seed", range(4))
def test_an_update_equals_a_fresh_build(sources, parser, seed):
    chance = random.Random(seed)
    files = {path: texts[0].encode() for path, texts in VERSIONS.items()}
    states = set()
    for _ in range(150):
        for path in chance.sample(sorted(VERSIONS), chance.choice([1, 1, 1, 4])):
            files[path] = chance.choice(VERSIONS[path]).encode()
            if chance.random() < 0.2:
                del files[path]
        sources.update(files)
        with contextlib.closing(Sources(parser)) as fresh:
            fresh.update(files)
            assert contents(sources.store) == contents(fresh.store), files
        states.add(repr(contents(sources.store)))
    assert len(states) > 50


@pytest.mark.parametrize("seed", range(2))
def test_a_lazy_graph_answers_as_the_whole_one_does(sources, seed):
    chance = random.Random(seed)
    for _ in range(15):
        files = {path: chance.choice(texts).encode() for path, texts in VERSIONS.items()}
        for path in chance.sample(sorted(files), 3):
            del files[path]
        sources.update(files)
        assert_lazy_equals_whole(sources)


LIBRARY = "class A:\n    def m(self): ...\n\ndef make():\n    return A()\n\ndef other(): ...\n"
FILES = {
    "lib.py": LIBRARY,
    "uses_result.py": "from lib import make\nmake().m()\n",
    "only_calls.py": "from lib import make\nmake()\n",
    "uses_other.py": "from lib import other\nother()\n",
    "guesses.py": "def f(x): x.m()\n",
    "notes.txt": "",
}


@pytest.mark.parametrize(
    ("change", "redone"),
    [
        ({"lib.py": "# moved down\n\n" + LIBRARY + "def new(): other()\n"}, []),
        ({"lib.py": LIBRARY.replace("return A()", "return None")}, ["uses_result.py"]),
        ({"lib.py": LIBRARY.replace("def m(", "def renamed(")}, ["uses_result.py"]),
        ({"lib.py": LIBRARY.replace("def other(): ...", "from x import other")}, ["uses_other.py"]),
        ({"new.py": "class B:\n    def m(self): ...\n"}, []),
    ],
)
def test_only_the_files_that_relied_on_a_change_are_resolved_again(sources, change, redone):
    sources.update({path: text.encode() for path, text in FILES.items()})
    resolved = sources.update({path: text.encode() for path, text in (FILES | change).items()})
    assert resolved == sorted([*change, *redone])
