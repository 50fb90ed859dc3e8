"""A lazy graph finds calls that do not spell their callee, and reads no more than it must."""

import contextlib

import pytest

from callgraph.lazy.links import LazyLinks
from callgraph.links import TooWide
from tests.calls.support import assert_lazy_equals_whole

PAY = "def charge(): ...\nclass Cart:\n    def __init__(self): ...\n    def total(self): ...\n"


def callers(sources, files, path, name):
    """The files that call a symbol, and those whose programs were read to find out."""
    sources.update({path: text.encode() for path, text in files.items()})
    read = set()
    sources.prepare = read.update
    with contextlib.closing(LazyLinks(sources)) as links:
        (node,) = [node for node in links.in_file(path) if node.qualified == name]
        return {link.caller.path for link in links.callers(node)}, read


@pytest.mark.parametrize(
    ("name", "between", "use"),
    [
        ("charge", "from pay import charge as bill", "bill()"),
        ("charge", "import pay\ndef pick(): return pay.charge", "chosen = pick()\nchosen()"),
        ("charge", "from pay import charge\nsteps = [charge]", "for step in steps: step()"),
        ("charge", "import pay\nclass Till:\n    run = pay.charge", "Till.run()"),
        ("Cart", "from pay import Cart as Basket", "Basket()"),
        ("Cart.__init__", "import pay\nclass A(pay.Cart): ...\nclass B(A): ...", "B()"),
    ],
)
def test_a_call_under_another_name_is_found(sources, name, between, use):
    files = {"pay.py": PAY, "between.py": between, "use.py": f"from between import *\n{use}"}
    files["other.py"] = "from between import *\ndef unrelated(): unrelated()"
    calling, read = callers(sources, files, "pay.py", name)
    whole = sources.links()
    (node,) = [node for node in whole.in_file("pay.py") if node.qualified == name]
    assert calling == {link.caller.path for link in whole.callers(node)}
    assert "use.py" in calling
    assert read == {"pay.py", "between.py", "use.py"}


def test_a_default_export_is_found_by_its_module(sources):
    files = {
        "pay/index.js": "export default function charge() {}",
        "shop.js": "import bill from './pay'\nbill()",
        "pay/test/all.js": "import run from '..'\nrun()",
        "other.js": "import run from './shop'\nrun()",
    }
    calling, read = callers(sources, files, "pay/index.js", "charge")
    assert calling == {"shop.js", "pay/test/all.js"}
    assert "other.js" not in read


def test_a_subclass_far_away_makes_a_method_an_override(sources):
    files = {
        "base.py": "class Base:\n    def save(self): ...\n",
        "mixin.py": "class Logged:\n    def save(self): ...\n",
        "both.py": "import base, mixin\nclass Order(mixin.Logged, base.Base): ...\n",
        "use.py": "from base import Base\ndef store(record: Base): record.save()\n",
    }
    assert callers(sources, files, "mixin.py", "Logged.save")[0] == {"use.py"}


def test_what_an_object_runs_when_called_is_sought_everywhere(sources):
    files = {
        "shop.py": "class Till:\n    def __call__(self): ...\ndef make(): return Till()\n",
        "use.py": "from shop import make\ntill = make()\ntill()\n",
    }
    assert callers(sources, files, "shop.py", "Till.__call__")[0] == {"use.py"}


def test_a_graph_that_met_its_limit_still_answers_rightly(sources):
    files = {"pay.py": PAY, "use.py": "import pay\npay.charge()\n"}
    sources.update({path: text.encode() for path, text in files.items()})

    def refuse_others(paths):
        if "use.py" in paths:
            raise TooWide

    with contextlib.closing(LazyLinks(sources)) as links:
        sources.prepare = refuse_others
        _, charge, *_ = links.in_file("pay.py")
        with pytest.raises(TooWide):
            links.callers(charge)
        del sources.prepare
        assert [link.caller.path for link in links.callers(charge)] == ["use.py"]


def test_only_an_interface_is_read_for_the_methods_that_it_requires(sources):
    files = {
        "till.ts": "export class Till {\n  pay() {}\n}\n",
        "payer.ts": "interface Payer {\n  pay(): void\n}\n",
        "flat.ts": "interface Flat {\nsum: {\n}\npay(): void\n}\n",
        "prose.ts": "// The interface of the shop.\npay()\n",
        "after.ts": "interface Sum {\n  cents: number\n}\npay()\n",
        "native.c": "void pay(void) {}\n",
    }
    sources.update({path: text.encode() for path, text in files.items()})
    read = set()
    sources.prepare = read.update
    with contextlib.closing(LazyLinks(sources)) as links:
        _, till, _ = links.in_file("till.ts")
        assert read == {"till.ts"}, "no relation has been asked for yet"
        links.bases(till)
    assert read == {"till.ts", "payer.ts", "flat.ts"}


def test_a_namespace_is_not_read_for_one_of_its_types(sources):
    files = {
        "Cart.cs": "namespace Shop.Sales;\nclass Cart { public void Pay() {} }",
        "Use.cs": "using Shop.Sales;\nnamespace Shop.Web;\nclass U { void F(Cart c) { c.Pay(); } }",
        **{f"Other{n}.cs": f"namespace Shop.Sales;\nclass O{n} {{ Cart cart; }}" for n in range(3)},
    }
    calling, read = callers(sources, files, "Cart.cs", "Cart.Pay")
    assert calling == {"Use.cs"}
    assert read == {"Cart.cs", "Use.cs"}


@pytest.mark.parametrize(
    ("extension", "declaration", "use"),
    [
        ("java", "class\n\n  Till { void pay() {} }", "class A { void f(Till t) { t.pay(); } }"),
        (
            "cs",
            "class\r\n  Till { public void Pay() {} }",
            "class A { void F(Till t) { t.Pay(); } }",
        ),
        ("kt", "class\n  Till {\n  fun pay() {}\n}", "fun f(t: Till) { t.pay() }"),
        ("php", "<?php class\nTill extends B { function pay() {} }", "<?php (new Till)->pay();"),
    ],
)
def test_a_name_on_the_line_after_its_keyword_is_found(sources, extension, declaration, use):
    sources.update({f"b.{extension}": declaration.encode(), f"a.{extension}": use.encode()})
    links = sources.links()
    (method,) = links.named("pay") + links.named("Pay")
    assert [link.certainty for link in links.callers(method)] == ["resolved"]
    assert_lazy_equals_whole(sources)


def test_a_method_overrides_a_function_that_was_assigned_to_its_base(sources):
    base = "export class Till {}\nTill.prototype.pay = function pay() {}\n"
    heir = "import { Till } from './till'\nexport class Kiosk extends Till { pay() {} }\n"
    sources.update({"till.js": base.encode(), "kiosk.js": heir.encode()})
    links = sources.links()
    (method,) = [node for node in links.named("pay") if node.path == "kiosk.js"]
    assert [base.node.path for base in links.bases(method)] == ["till.js"]
    assert_lazy_equals_whole(sources)
