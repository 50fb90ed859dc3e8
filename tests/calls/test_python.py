from callgraph.resolve.evaluator import Evaluator


def test_imports_of_every_spelling(check):
    check(
        {
            "src/shop/__init__.py": "from .cart import total as total\nfrom .tax import *\n",
            "src/shop/cart.py": """
                from . import tax
                from .tax import rate as current_rate

                def total():
                    tax.rate()  # => rate
                    current_rate()  # => rate
                """,
            "src/shop/tax.py": "__all__ = ['rate']\ndef rate(): ...\ndef hidden(): ...\n",
            "src/shop/deep/__init__.py": "",
            "src/shop/deep/inner.py": "from ..cart import total\ntotal()  # => total\n",
            "tests/test_shop.py": """
                import shop
                import shop.cart as basket
                from shop import rate, total

                def test_it():
                    total()  # => total
                    rate()  # => rate
                    shop.cart.total()  # => total
                    basket.total()  # => total
                    shop.hidden()  # => ?hidden
                """,
        }
    )


def test_a_script_imports_the_file_beside_it(check):
    check(
        {
            "scripts/util.py": "def f(): ...\n",
            "other/util.py": "def f(): ...\n",
            "scripts/run.py": """
                class Job:
                    def start(self):
                        import util as u
                        u.f()  # => scripts/util.py:f
                """,
            "far/run.py": """
                import sys
                sys.path.append("../scripts")
                from util import f as g
                g()  # => ?other/util.py:f ?scripts/util.py:f
                """,
        }
    )


def test_libraries_and_builtins_are_no_edge(check):
    check(
        {
            "pkg/__init__.py": "",
            "pkg/json.py": "def dumps(): ...\n",
            "pkg/files.py": """
                class Store:
                    def open(self): ...
                    def get(self): ...
                    def join(self): ...
                """,
            "pkg/main.py": """
                import json, os.path, requests
                from pathlib import Path

                def main(path: Path, table: dict, anything):
                    json.dumps(1)  # => none
                    open("x")  # => none
                    os.path.join("a")  # => none
                    requests.get("u")  # => none
                    path.open()  # => none
                    table.get(1)  # => none
                    ", ".join([])  # => none
                    anything.get(1)  # => ?Store.get
                    table.get(1).open()  # => ?Store.open
                """,
        }
    )


def test_a_field_leads_to_its_own_class_and_never_to_a_namesake(check):
    check(
        {
            "m.py": """
                class A:
                    def save(self): ...

                class B:
                    typed: A

                    def __init__(self, given: A, unknown):
                        self.made = A()
                        self.given = given
                        self.unknown = unknown
                        self.later = None

                    def save(self): ...

                    def load(self):
                        self.later = A()

                    def run(self):
                        self.made.save()  # => A.save
                        self.given.save()  # => A.save
                        self.typed.save()  # => A.save
                        self.later.save()  # => A.save
                        self.save()  # => B.save
                        self.unknown.save()  # => ?A.save ?B.save
                """
        }
    )


def test_inheritance_super_and_overrides(check):
    links = check(
        {
            "base.py": """
                class Base:
                    def __init__(self): ...
                    def step(self): ...
                    def run(self):
                        self.step()  # => Base.step ?Right.step ?Both.step
                """,
            "kinds.py": """
                from base import Base

                class Left(Base): ...

                class Right(Base):
                    def step(self):
                        super().step()  # => Base.step

                class Both(Left, Right):
                    def step(self):
                        super().step()  # => Right.step

                class Apart(Base):
                    def go(self):
                        self.step()  # => Base.step

                Left()  # => Base.__init__
                Base().step()  # => Base.__init__ Base.step
                """,
        }
    )
    (step,) = [node for node in links.named("step") if node.qualified == "Base.step"]
    assert [(kind, node.qualified) for kind, node in links.replacements(step)] == [
        ("overrides", "Right.step"),
        ("overrides", "Both.step"),
    ]
    (left,) = links.named("Left")
    assert [(link.line, link.via) for link in links.callers(left)] == [(17, "constructor")]


def test_receivers_follow_from_annotations_results_and_containers(check):
    check(
        {
            "m.py": """
                import contextlib
                import typing as t

                T = t.TypeVar("T")

                class Job:
                    def run(self): ...
                    def copy(self: T) -> T: ...
                    def __enter__(self): return self
                    @classmethod
                    def new(cls): return cls()
                    @property
                    def parent(self) -> "Job | None": ...

                class Other:
                    def run(self): ...

                class Box(t.Generic[T]):
                    def take(self) -> T: ...

                def make(): return Job()
                async def fetch() -> Job: ...
                @contextlib.contextmanager
                def held() -> t.Iterator[Job]: ...

                async def main(jobs: list[Job], by_name: t.Dict[str, Job], box: Box[Job], x):
                    job = make()
                    job.run()  # => Job.run
                    job.parent.parent.run()  # => Job.run
                    job.copy().run()  # => Job.copy Job.run
                    Job.new().run()  # => Job.new Job.run
                    (await fetch()).run()  # => fetch Job.run
                    box.take().run()  # => Box.take Job.run
                    by_name["a"].run()  # => Job.run
                    t.cast(Other, x).run()  # => Other.run
                    [each.run() for each in sorted(jobs)]  # => Job.run
                    for _, (_, each) in enumerate(by_name.items()):
                        each.run()  # => Job.run
                    with held() as one, job as two:
                        one.run()  # => Job.run
                        two.run()  # => Job.run
                """
        }
    )


def test_a_variable_holds_what_was_last_assigned(check):
    check(
        {
            "m.py": """
                class A:
                    def go(self): ...
                class B:
                    def go(self): ...
                class C:
                    def go(self): ...

                def main(flag, unknown):
                    x = A()
                    x.go()  # => A.go
                    x = B()
                    x.go()  # => B.go
                    if flag:
                        x = A()
                        x.go()  # => A.go
                    x.go()  # => ?A.go ?B.go
                    if flag:
                        x = C()
                    else:
                        x = C()
                    x.go()  # => C.go
                    if isinstance(unknown, B):
                        unknown.go()  # => B.go
                    unknown.go()  # => ?A.go ?B.go ?C.go
                    assert isinstance(unknown, A)
                    unknown.go()  # => A.go
                """
        }
    )


def test_scopes_hide_names(check):
    check(
        {
            "m.py": """
                def helper(): ...

                class K:
                    def helper(self): ...
                    def run(self):
                        helper()  # => helper

                def inner_wins():
                    def first():
                        helper()  # => inner_wins.helper
                    def helper(): ...

                def parameter_hides(helper):
                    helper()  # => ?helper ?inner_wins.helper
                """
        }
    )


def test_decorators_and_functions_passed_on(check):
    check(
        {
            "m.py": """
                from typing import overload

                def traced(f): return f
                @overload
                def parse(x: int) -> int: ...
                @overload
                def parse(x: str) -> str: ...
                def parse(x): ...

                @traced  # => traced
                def main():
                    parse(1)  # => parse
                    sorted([], key=parse)  # => &parse
                    f"{parse(2)}"  # => parse
                    "parse(3)"  # => none
                """
        }
    )


def test_pytest_fixtures_give_their_results_to_parameters(check):
    check(
        {
            "app.py": "class App:\n    def get(self): ...\nclass Other:\n    def get(self): ...\n",
            "tests/conftest.py": """
                import pytest
                from app import App

                @pytest.fixture
                def app():
                    yield App()
                """,
            "tests/unit/test_app.py": """
                import pytest

                @pytest.fixture(name="client")
                def make_client(app):
                    return app

                def test_get(client):  # => &make_client
                    client.get()  # => App.get

                @pytest.mark.parametrize("app", [1])
                def test_given(app):  # => none
                    app.get()  # => ?App.get ?Other.get
                """,
        }
    )


def test_what_a_library_may_hand_back_stays_possible(check):
    check(
        {
            "m.py": """
                import enum
                from orm import Model, ForeignKey

                class Colour(enum.Enum):
                    RED = 1
                    def paint(self): ...

                class Author(Model):
                    def notify(self): ...
                    def delete(self): ...

                class Book(Model):
                    author = ForeignKey(Author)
                    def publish(self):
                        self.author.notify()  # => ?Author.notify
                        self.delete()  # => ?Novel.delete
                        Colour.RED.paint()  # => Colour.paint

                class Novel(Book):
                    def delete(self): ...
                """
        }
    )


def test_cycles_and_broken_code_cost_only_themselves(check):
    check(
        {
            "a.py": "from b import x, B\nclass A(B): ...\n",
            "b.py": "from a import x, A\nclass B(A):\n    def f(self): return self.f()\n",
            "c.py": """
                from a import x, A
                def fine(): ...
                def broken(:
                def main():
                    x()  # => none
                    A().f().f()  # => A B.f
                    fine()  # => fine
                """,
            "loop.py": """
                class Cursor:
                    def __iter__(self): return self
                    def __next__(self) -> "Row": ...
                class Row:
                    def read(self): ...
                for row in Cursor(): row.read()  # => Cursor Row.read
                """,
            "deep.py": "from c import fine\nx" + ".y()" * 3000 + "\nfine()  # => fine\n",
        }
    )


def test_a_variable_that_feeds_itself_stops_short_of_the_limit(check, monkeypatch):
    """Each later site would otherwise go all the way down again."""
    evaluators = []
    begin_site = Evaluator.begin_site
    monkeypatch.setattr(Evaluator, "begin_site", lambda ev: evaluators.append(ev) or begin_site(ev))
    check(
        {
            "a.py": """
                class Job:
                    def stop(self): ...
                def helper(): ...
                def main():
                    node = helper
                    while node:
                        node = node.parent
                        node.stop()  # => ?Job.stop
                """
        }
    )
    assert evaluators
    assert not any(ev.met_limit for ev in evaluators)


def test_a_private_function_is_passed_what_its_own_file_passes(check):
    check(
        {
            "m.py": """
                class A:
                    def go(self): ...
                class B:
                    def go(self): ...

                def _one(x): x.go()  # => A.go
                def _either(x): x.go()  # => ?A.go ?B.go
                def _handed_on(x): x.go()  # => ?A.go ?B.go
                def public(x): x.go()  # => ?A.go ?B.go

                _one(A()), _one(x=A()), _either(A()), _either(B()), public(A())
                _handed_on(A()), register(_handed_on)
                """
        }
    )


def test_a_test_of_type_holds_for_the_rest_of_an_expression_or_of_a_round(check):
    check(
        {
            "m.py": """
                class A:
                    def go(self): ...
                class B:
                    def go(self): ...

                def main(x, xs):
                    x.go() if isinstance(x, A) else None  # => A.go
                    isinstance(x, B) and x.go()  # => B.go
                    x.go()  # => ?A.go ?B.go
                    for each in xs:
                        if not isinstance(each, A):
                            continue
                        each.go()  # => A.go
                """
        }
    )


def test_a_class_implements_no_interface_of_another_language(check):
    check(
        {
            "job.py": "class Job:\n    def run(self): ...\n",
            "job.ts": "interface T { run(): void }\nfunction f(t: T) { t.run() } // => T.run",
        }
    )
