"""Each commit leads to the pull request that brought it, however that was merged."""

import pytest

from tests.forge.support import get, labels_of, sync


@pytest.fixture
def branch(repo):
    """Two commits on a branch, while the main line has moved on and is checked out."""
    repo.commit("Start", {"a.py": "a\n"})
    repo.git("switch", "--quiet", "-c", "topic")
    commits = [repo.commit("Prepare", {"b.py": "b\n"}), repo.commit("Retry", {"c.py": "c\n"})]
    repo.git("switch", "--quiet", "main")
    repo.commit("Pushed straight to main", {"a.py": "aa\n"})
    return commits


def add_pull(repo, github, branch):
    pull = github.add_pull("Retry", head=branch[-1])
    for commit in branch:
        github.add_commit(pull, repo, commit)
    return pull


def tied(repo):
    """Return the subjects of the commits that lead to pull request #1."""
    log = (line.split(" ", 1) for line in repo.git("log", "--format=%H %s").splitlines())
    return {subject for commit, subject in log if labels_of(repo, commit) == ["#1"]}


@pytest.mark.parametrize("named", ["the merge", "a trial merge", "the head"])
def test_a_merge_ties_its_branch_without_a_request(repo, github, branch, named):
    merge = repo.merge("topic", "Bring it in")
    commit = {"the merge": merge, "a trial merge": "d" * 40, "the head": branch[-1]}[named]
    github.merge(add_pull(repo, github, branch), commit)
    sync(repo)
    assert tied(repo) == {"Bring it in", "Prepare", "Retry"}
    assert not any(request.path.endswith("/commits") for request in github.requests)


def test_a_branch_that_caught_up_does_not_claim_the_main_line(repo, github, branch):
    repo.git("switch", "--quiet", "topic")
    branch.append(repo.merge("main", "Catch up"))
    repo.git("switch", "--quiet", "main")
    github.merge(add_pull(repo, github, branch), repo.merge("topic", "Bring it in"))
    sync(repo)
    assert tied(repo) == {"Bring it in", "Catch up", "Prepare", "Retry"}


def test_a_rebase_ties_every_copy_and_nothing_before_them(repo, github, branch):
    repo.git("cherry-pick", *branch)
    github.merge(add_pull(repo, github, branch), repo.head())
    sync(repo)
    assert tied(repo) == {"Prepare", "Retry"}


def test_a_squash_with_no_number_ties_one_commit(repo, github, branch):
    repo.commit("Prepare")  # a namesake of the branch's, by somebody else
    repo.git("merge", "--quiet", "--squash", "topic")
    github.merge(add_pull(repo, github, branch), repo.commit("Retry"))
    sync(repo)
    assert tied(repo) == {"Retry"}
    assert sync(repo)["requests"] == 3


def test_a_merge_long_after_a_fast_forward_is_not_the_pull_requests(repo, github, branch):
    github.merge(add_pull(repo, github, branch), branch[-1])
    repo.day += 1000
    repo.merge("topic", "Somebody ran git pull")
    sync(repo)
    assert tied(repo) == {"Prepare", "Retry"}


def test_commits_that_the_clone_gets_later_are_tied_by_the_next_sync(repo, github, branch):
    before = repo.head()
    repo.git("cherry-pick", *branch)
    last = repo.head()
    github.merge(add_pull(repo, github, branch), last)
    repo.git("reset", "--quiet", "--hard", before)
    sync(repo)
    assert get(repo, "#1").commits == ()
    repo.git("reset", "--quiet", "--hard", last)
    sync(repo)
    assert tied(repo) == {"Prepare", "Retry"}


def test_a_pull_request_of_a_fork_is_not_taken_for_the_projects_own(repo, github):
    commit = repo.commit("No number", {"a.py": "a\n"})
    own = github.add_pull("Ours")
    theirs = github.pulls[own] | {"html_url": "https://github.com/fork/shop/pull/1"}
    github.pulls["theirs"] = theirs | {"merged_at": theirs["created_at"], "title": "Theirs"}
    github.pulls_of_commit[commit] = ["theirs"]
    sync(repo)
    assert (labels_of(repo, commit), get(repo, "#1").state) == ([], "open")
