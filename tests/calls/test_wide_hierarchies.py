"""Types with many mixins, whose ancestry all files share."""

import contextlib

import pytest

from benchmarks.hierarchies import DIALECTS, application
from callgraph.resolve.evaluator import Evaluator
from callgraph.sources import Sources
from tests.calls.support import contents

MIXINS = 20


@pytest.mark.parametrize("language", DIALECTS)
def test_the_work_grows_as_the_classes_do(sources, monkeypatch, language):
    evaluations = []
    evaluate = Evaluator.value

    def counted(*arguments):
        evaluations[-1] += 1
        return evaluate(*arguments)

    monkeypatch.setattr(Evaluator, "value", counted)
    for size in (6, 24):
        evaluations.append(0)
        sources.update({})
        sources.update(application(DIALECTS[language], size, mixins_of_a_base=size))
        assert sources.store.count_resolved() >= 6 * size
    assert evaluations[1] < 4.5 * evaluations[0]


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("src/mix19.rb", b"m19x5", b"m3x1"),  # it now hides a method that others call
        ("src/mix3.rb", b"m3x1;", b"gone;"),
        ("src/base0.rb", b"include Mix3\n", b"\n"),
        ("src/mix3.rb", b"module Mix3", b"module Other"),
    ],
)
def test_an_update_equals_a_fresh_build(sources, parser, path, old, new):
    files = application(DIALECTS["Ruby"], MIXINS, mixins_of_a_base=MIXINS)
    sources.update(files)
    before = contents(sources.store)["calls"]
    files[path] = files[path].replace(old, new)
    sources.update(files)
    with contextlib.closing(Sources(parser)) as fresh:
        fresh.update(files)
        assert contents(sources.store) == contents(fresh.store)
    assert contents(sources.store)["calls"] != before


def test_one_mixin_overrides_another(check):
    mixins = "".join(f"module M{number}; end\n" for number in range(MIXINS))
    includes = "".join(f"  include M{number}\n" for number in range(MIXINS))
    check(
        {
            "mixins.rb": mixins,
            "base.rb": f"class Base\n  include Saving\n{includes}end\n",
            "app.rb": """
                module Saving
                  def save; end
                  def update = save  # => Saving.save ?Auditing.save
                end
                module Auditing
                  def save; end
                end
                class Order < Base
                  include Auditing
                end
                Order.new.save  # => Order Auditing.save
                """,
        }
    )
