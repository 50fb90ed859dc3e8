"""`why` prints the history before it looks for callers, and looks only if it will show them."""

import pytest

from gitmem.api import Gitmem
from gitmem.cards.terminal import render
from gitmem.cards.why_asked import answer_card
from gitmem.cli import main
from gitmem.graph.called_by import find_uses
from tests.support import function


@pytest.fixture
def printed_before_callers(repo, monkeypatch, capsys):
    code = function("total", "return sum(items)") + function("pay", "return total(items)")
    repo.commit("Add a total", {"cart.py": code})
    seen = []

    def spy(*arguments):
        seen.append(capsys.readouterr().out)
        return find_uses(*arguments)

    monkeypatch.setattr("gitmem.api.why.find_uses", spy)
    return seen


@pytest.mark.parametrize("options", [[], ["--all"]])
def test_the_history_comes_first(repo, printed_before_callers, capsys, options):
    assert main(["-C", str(repo.path), "why", "total", *options]) == 0
    [start] = printed_before_callers
    rest = capsys.readouterr().out
    assert "Add a total" in start and "CALLED BY (1 function)" in rest
    report = Gitmem(repo.path).why("total", everything=bool(options))
    assert start + rest == render(answer_card(report, everything=bool(options)))


def test_a_line_waits_for_no_callers_unless_json_is_asked_for(repo, printed_before_callers, capsys):
    main(["-C", str(repo.path), "why", "cart.py:2"])
    assert printed_before_callers == [] and "Add a total" in capsys.readouterr().out
    main(["-C", str(repo.path), "why", "cart.py:2", "--json"])
    assert '"symbol": "pay"' in capsys.readouterr().out
