import pytest

from gitmem.git.repository import Repository
from gitmem.history import cochange
from gitmem.workspace import Workspace


@pytest.mark.parametrize(
    "days", [range(10), [*range(10, 18), 0, 19]], ids=["in order", "one wrong"]
)
def test_the_window_holds_the_latest_commits_whatever_their_dates(repo, monkeypatch, days):
    monkeypatch.setattr(cochange, "_WINDOW", 3)
    commits = []
    for day in days:
        repo.day = day
        commits.insert(0, repo.commit("Count", {"a.py": f"x = {day}\n"}))
    with Workspace(Repository(str(repo.path))) as workspace:
        change_sets = cochange.CoChanges(workspace, repo.head()).latest(lambda _: True)
    assert [change_set.commit for change_set in change_sets] == commits[:3]
