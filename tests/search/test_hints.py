from tests.memory.support import Heard, gitmem
from tests.support import function


def test_a_missing_line_and_a_filter_that_matches_nothing_are_named(repo):
    repo.commit("Start", {"src/scale.py": function("weigh")})
    heard = Heard()
    for query in ("scale.py:6", "scale.py:99", "it fails at scale.py:98"):
        assert gitmem(repo, heard).search(query, paths=["src"])["results"]
    assert gitmem(repo, heard).search("weigh", paths=["lib"])["results"] == []
    assert heard.messages == [
        "nothing stands at line 99 of src/scale.py; it ends at line 6",
        "no indexed file matches --path lib",
    ]
