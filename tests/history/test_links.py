import pytest

from gitmem.api import Gitmem
from gitmem.forge.home import forge_at
from gitmem.forge.marks import pull_in
from gitmem.git.commits import Message
from gitmem.history.numbering import Numbering
from gitmem.history.references import cited_in
from tests.support import function

GITHUB = forge_at("https://github.com/owner/project")
GITLAB = forge_at("https://gitlab.com/owner/project")
BY_GITHUB = {"GIT_COMMITTER_EMAIL": "noreply@github.com"}
START = 1_300_000_000
WEEK = 7 * 86_400


def code(rate):
    return {"a.py": function("postage", f"price = weigh(items) * {rate}", "return price")}


def newest(repo):
    return Gitmem(repo.path).why("postage")["history"][0]


@pytest.fixture
def project(repo):
    repo.git("remote", "add", "origin", f"{GITHUB.url}.git")
    repo.commit("Add postage", code(5))
    return repo


def merged(*numbers):
    return [f"Merge pull request #{number} from someone/topic" for number in numbers]


def fixed(*numbers):
    return [f"Fixed #{number}" for number in numbers]


def linked(messages):
    """List the numbers of the "Fixed" messages that count as the forge's. One comes each week."""
    sample = [Message("", START + WEEK * at, "a", "a", text) for at, text in enumerate(messages)]
    numbering = Numbering.of(sample, GITHUB)
    cited = [(int(each.text[7:]), each.time) for each in sample if each.text.startswith("Fixed")]
    return [number for number, time in cited if numbering.is_forges(number, time)]


def test_numbers_from_before_a_move_to_the_forge_are_not_its_own():
    later = [*merged(*range(2, 400, 8)), *fixed(*range(300, 320)), *merged(401)]
    assert linked([*fixed(20, 150, 280, 319), *later])[-1] == 319
    assert len(linked([*fixed(20, 150, 280, 319), *later])) == 20


def test_issues_from_before_the_first_pull_request_are():
    assert linked([*fixed(3, 40, 106), *merged(237, 240)]) == [3, 40, 106]


def test_a_tracker_may_stay_in_use_beside_the_forge():
    beside = [text for n in range(10) for text in (*merged(100 + n), *fixed(18_000 + n))]
    assert linked([*beside, *fixed(70, 36_000)]) == []


def test_a_project_may_leave_off_pull_requests_and_keep_its_issues():
    assert linked([*merged(4), *fixed(5), *merged(9), *fixed(900)]) == [5, 900]


def test_numbers_begin_again_in_a_new_repository():
    old = [*merged(*range(200, 212)), *fixed(7)]
    assert linked([*old, *merged(*range(1, 13)), *fixed(8)]) == [8]


def test_a_long_history_without_a_sign_of_the_forge_is_a_mirror():
    assert linked(fixed(12)) == [12]
    assert linked([*fixed(12), *["Work"] * 1000]) == []


@pytest.mark.parametrize(
    ("message", "tracker", "url"),
    [
        ("Bug #1792 (http://x.org/view.cgi?id=1792).", "other", "http://x.org/view.cgi?id=1792"),
        (f"Fix #12, see {GITHUB.url}/issues/12", "forge", None),
        ("Closes gh-12", "forge", None),
        ("Work around Debian bug #45", "other", None),
        ("Merged in topic (pull request #12)", "other", None),
        ("Fixes #12\n\ngit-svn-id: svn://x.org/trunk@3 0", "other", None),
        ("Fixes #12", "unsaid", None),
    ],
)
def test_a_message_may_say_whose_a_number_is(message, tracker, url):
    assert [cited[1:] for cited in cited_in(message, GITHUB)] == [(tracker, url)]


def test_another_forges_pull_request_is_not_ours():
    assert pull_in("Skip blanks (#12)", GITLAB) is None
    assert not pull_in("Merge pull request #12 from a/b", GITLAB).is_ours
    assert not pull_in("Merge branch 'a'\n\nSee merge request a/b!12", GITHUB).is_ours
    elsewhere = "https://github.com/before/project/pull/12"
    assert pull_in(f"Skip blanks\n\nPR-URL: {elsewhere}", GITHUB).url == elsewhere


def test_an_old_trackers_number_has_no_link_and_ties_no_entry(project):
    project.commit("Charge more. Closes #319", code(8))
    for message in merged(2, 5, 9, 14, 120, 240, 318, 321, 330, 340):
        project.commit(message)
    project.commit("Release", {"CHANGES.md": "- The shell starts faster. (#319)\n"})
    change = newest(project)
    assert change["references"] == [{"label": "#319", "url": None, "source": "message"}]
    assert change["citations"] == []


def test_a_number_in_brackets_is_an_issue_where_squashes_look_different(project):
    project.git("commit", "--allow-empty", "-m", "Tidy (#20)", env=BY_GITHUB)
    project.commit("Charge more (#12)", code(8))
    change = newest(project)
    assert (change["merge"], change["references"][0]["url"]) == (None, f"{GITHUB.url}/issues/12")
    project.git("commit", "--amend", "--no-edit", env=BY_GITHUB)
    assert newest(project)["merge"]["url"] == f"{GITHUB.url}/pull/12"


def test_a_pull_request_within_a_fork_is_not_the_projects(project):
    project.git("switch", "-c", "topic")
    project.git("switch", "-c", "help")
    project.commit("Charge more", code(8))
    project.git("switch", "topic")
    project.merge("help", "Merge pull request #1 from friend/help")
    project.git("switch", "main")
    project.merge("topic", "Merge pull request #740 from someone/topic")
    assert newest(project)["merge"]["label"] == "#740"


def test_a_pull_request_from_the_projects_stable_branch_only_passes_commits_on(project):
    project.git("switch", "-c", "stable")
    project.commit("Charge more", code(8))
    project.git("switch", "main")
    project.merge("stable", "Merge pull request #11 from owner/stable")
    assert newest(project)["merge"] is None


def test_a_trunk_that_was_merged_the_other_way_round_is_no_pull_request(project):
    project.git("branch", "late")
    project.git("switch", "-c", "topic")
    project.commit("Other work", {"b.txt": "b"})
    project.git("switch", "main")
    project.commit("Charge more", code(8))
    project.merge("topic", "Merge pull request #370 from someone/topic")
    project.git("switch", "late")
    project.merge("main", "Merge pull request #330 from someone/late")
    assert newest(project)["merge"] is None


def test_the_numbers_of_a_history_that_was_merged_in_are_not_linked(repo):
    repo.git("remote", "add", "origin", f"{GITHUB.url}.git")
    for number in range(11):
        repo.commit(f"Work {number}", {"b.txt": str(number)})
    repo.git("switch", "--orphan", "other")
    repo.commit("Add postage (#4)\n\nFixes #3", code(5))
    repo.git("switch", "main")
    repo.git("merge", "--allow-unrelated-histories", "-m", "Merge pull request #90", "other")
    change = newest(repo)
    assert (change["merge"]["url"], change["references"][0]["url"]) == (None, None)
