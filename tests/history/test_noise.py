"""What would be listed twice, or quoted back from gitmem's own pages."""

import pytest

from gitmem.api import Gitmem, TargetError
from gitmem.index.roles import WIKI_MARK
from tests.support import function


def test_a_generated_page_is_no_decision_record(repo):
    words = "We keep three digits because pharmacies need them.\n"
    pages = {"docs/decisions/0001.md": words, "site/decisions.md": f"{words}\n{WIKI_MARK}1 -->\n"}
    repo.commit("Start", {"README.md": "Scales\n"})
    repo.commit("Weigh", {"scale.py": function("weigh"), **pages})
    (change,) = Gitmem(repo.path).why("weigh", everything=True)["history"]
    assert [quote["path"] for quote in change["citations"]] == ["docs/decisions/0001.md"]


def test_overload_stubs_are_suggested_as_one_function(repo):
    stubs = "".join(f"@overload\ndef weigh(items: {t}): ...\n" for t in ("list", "set"))
    repo.commit("Start", {"scale.py": stubs + function("weigh")})
    with pytest.raises(TargetError) as failure:
        Gitmem(repo.path).why("weigj")
    assert [each["target"] for each in failure.value.candidates] == ["scale.py:5"]
