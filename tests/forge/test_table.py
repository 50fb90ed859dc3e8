"""Each forge's remotes, merges and links."""

import shutil
from pathlib import Path

import pytest

from gitmem.api import Gitmem
from gitmem.forge.finding import find_forge
from gitmem.forge.home import forge_at
from gitmem.forge.kinds import KINDS
from gitmem.forge.marks import pull_in
from gitmem.forge.pages import CommitPage, FilePage, NumberPage, read_page
from gitmem.git.repository import Repository
from gitmem.settings import FORGE_KINDS, load_settings
from gitmem.store.folders import user_config_folder
from tests.support import function

needs_ssh = pytest.mark.skipif(not shutil.which("ssh"), reason="ssh is not installed")
AZURE = "https://dev.azure.com/acme/Web%20Shop/_git/shop"
SERVER = "https://git.acme.test/projects/WEB/repos/shop"
GITHUB = "https://github.com/acme/shop"
OID = "0123456789abcdef0123456789abcdef01234567"


def code(rate):
    return {"a.py": function("postage", f"price = weigh(items) * {rate}", "return price")}


def found(repo, url):
    repo.git("config", "remote.origin.url", url)
    with_fresh_settings = Repository(str(repo.path))
    try:
        return find_forge(with_fresh_settings)
    finally:
        with_fresh_settings.close()


def newest(repo):
    return Gitmem(repo.path).why("postage")["history"][0]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def set_hosts(hosts):
    write(Path(user_config_folder(), "config.toml"), f"[forge]\nhosts = [{hosts}]\n")


PULLS_BY_REMOTE = {
    GITHUB: f"{GITHUB}/pull/7",
    "ssh://git@ssh.github.com:443/acme/shop.git": f"{GITHUB}/pull/7",
    "git@github.com-work:acme/shop.git": f"{GITHUB}/pull/7",
    "https://me:p@ss@github.com/acme/shop.git/": f"{GITHUB}/pull/7",
    "acme@acme.ghe.com:web/shop.git": "https://acme.ghe.com/web/shop/pull/7",
    "https://github.acme.test:8443/web/shop": "https://github.acme.test:8443/web/shop/pull/7",
    "https://github.com.acme.test/web/shop": "https://github.com.acme.test/web/shop/pull/7",
    "ssh://git@altssh.gitlab.com:443/a/b/c.git": "https://gitlab.com/a/b/c/-/merge_requests/7",
    "ssh://gitlab.acme.test:2222/a/b.git": "https://gitlab.acme.test/a/b/-/merge_requests/7",
    "git@bitbucket.org:acme/shop.git": "https://bitbucket.org/acme/shop/pull-requests/7",
    "https://me@git.acme.test/scm/WEB/shop.git": f"{SERVER}/pull-requests/7",
    "ssh://git@git.acme.test:7999/WEB/shop.git": f"{SERVER}/pull-requests/7",
    "http://ci:7990/bb/scm/~me/shop.git": "http://ci:7990/bb/users/me/repos/shop/pull-requests/7",
    "https://acme@dev.azure.com/acme/Web%20Shop/_git/shop": f"{AZURE}/pullrequest/7",
    "git@ssh.dev.azure.com:v3/acme/Web Shop/shop": f"{AZURE}/pullrequest/7",
    "a@vs-ssh.visualstudio.com:v3/a/b/c": "https://a.visualstudio.com/b/_git/c/pullrequest/7",
    "http://tfs:8080/tfs/All/Web/_git/shop": "http://tfs:8080/tfs/All/Web/_git/shop/pullrequest/7",
    "git@codeberg.org:acme/shop.git": "https://codeberg.org/acme/shop/pulls/7",
    "http://forgejo.acme.test:3000/a/b.git": "http://forgejo.acme.test:3000/a/b/pulls/7",
    "https://go.googlesource.com/sync": "https://go-review.googlesource.com/c/7",
    "ssh://me@review.acme.test:29418/web/shop": "https://review.acme.test/c/7",
    "https://gerrit.acme.test/r/a/web/shop": "https://gerrit.acme.test/r/c/7",
    "git@example.test:acme/shop.git": None,
    "https://git.kernel.org/pub/scm/git/git.git": None,
    "github-work:acme/shop": None,
    "/srv/github/shop": None,
    "https://github.com/acme/../../shop": None,
    "https://github.a)b.test/acme/shop": None,
}


def test_a_remote_shows_its_forge(repo):
    links = {url: found(repo, url).link("#7", is_pull=True) for url in PULLS_BY_REMOTE}
    assert links == PULLS_BY_REMOTE


def test_the_setting_knows_every_kind():
    assert tuple(KINDS) == FORGE_KINDS


def test_only_the_users_own_settings_name_a_companys_forge(repo):
    hosts = '{host = "git.acme.test", kind = "forgejo", url = "https://code.acme.test:3000/git"}'
    repo.commit("Add postage (#4)", {**code(5), ".gitmem/config.toml": f"forge.hosts = [{hosts}]"})
    assert not found(repo, "git@git.acme.test:web/shop.git").url
    assert newest(repo)["merge"]["url"] is None
    set_hosts(hosts)
    assert newest(repo)["merge"]["url"] == "https://code.acme.test:3000/git/web/shop/pulls/4"
    forge = found(repo, "https://git.acme.test/git/web/shop.git")
    assert (forge.host, forge.project) == ("code.acme.test", "web/shop")


@pytest.mark.parametrize(
    ("hosts", "problem"),
    [
        ('"git.acme.test"', "must be a list of the likes of"),
        ('{host = "a.test", kind = "cgit"}', "has a kind that is none of github,"),
        ('{host = "https://a.test", kind = "gitlab"}', "has a host that is more than a name"),
        ('{host = "a.test", kind = "gitlab", url = "a.test"}', "has a url that is not like"),
    ],
)
def test_a_bad_host_is_explained(repo, hosts, problem):
    set_hosts(hosts)
    (said,) = load_settings(Repository(str(repo.path))).problems
    assert f"forge.hosts {problem}" in said


def test_a_remote_is_read_as_git_rewrites_it(repo):
    repo.git("config", "url.git@github.com:.insteadOf", "gh:")
    assert found(repo, "gh:acme/shop").url == GITHUB
    repo.git("config", "url.https://mirror.test/.insteadOf", "https://github.com/")
    assert found(repo, GITHUB).url == GITHUB


@needs_ssh
def test_ssh_says_what_an_alias_stands_for(repo):
    repo.commit("Add postage (#4)", code(5))
    assert not found(repo, "work:acme/shop.git").url
    assert newest(repo)["merge"]["url"] is None
    hosts = {
        "work github.work": "github.com",
        "gitlab.acme.test": "10.0.0.5",
        "gitlab.other.test": "gitlab-ssh.other.test",
        "gitea.acme.test-work gitea.work": "gitea.acme.test",
    }
    aliases = "".join(f"Host {names}\n HostName {host}\n" for names, host in hosts.items())
    write(Path.home() / ".ssh/config", aliases)
    assert newest(repo)["merge"]["url"] == f"{GITHUB}/pull/4"
    webs = {
        "github.work": "github.com",
        "gitlab.acme.test": "gitlab.acme.test",
        "gitlab.other.test": "gitlab.other.test",
        "gitea.acme.test-work": "gitea.acme.test",
        "gitea.work": "gitea.acme.test",
    }
    assert {alias: found(repo, f"git@{alias}:a/b").host for alias in webs} == webs


@needs_ssh
def test_ssh_is_given_only_plain_names_that_are_not_known(repo, tmp_path):
    asked = tmp_path / "asked"
    write(Path.home() / ".ssh/config", f'Match exec "echo %h >> {asked}"\n Port 22\n')
    for host in ("github.com", "-V", "a;b", "a$b", "work"):
        found(repo, f"ssh://{host}/acme/shop")
    assert asked.read_text() == "work\n"


@pytest.mark.parametrize(
    ("message", "home"),
    [
        ("M\n\nSee merge request web/shop!3", "https://git.acme.test/web/shop"),
        ("M\n\nSee merge request other/shop!3", ""),
        ("Merge pull request #3 in WEB/shop from a to main", SERVER.replace("WEB", "web")),
        (
            "M (#3)\n\nReviewed-on: http://git.acme.test:3000/web/shop/pulls/3",
            "http://git.acme.test:3000/web/shop",
        ),
        ("M (#3)\n\nReviewed-on: https://codeberg.org/web/shop/pulls/3", ""),
        ("Merge pull request #3 from web/topic", ""),
        ("Merge web/shop#3: Title", ""),
    ],
)
def test_the_history_shows_a_forge_only_by_naming_this_project(repo, message, home):
    repo.commit(message)
    assert found(repo, "git@git.acme.test:web/shop.git").url == home


@pytest.mark.parametrize(("domain", "kind"), [("acme.test", "github"), ("github.com", "")])
def test_an_enterprise_server_is_known_by_its_committer(repo, domain, kind):
    by_forge = {"GIT_COMMITTER_EMAIL": f"noreply@{domain}"}
    repo.git("commit", "--allow-empty", "-m", "Tidy (#3)", env=by_forge)
    assert found(repo, "https://git.acme.test/web/shop").kind == kind


@pytest.mark.parametrize(
    ("home", "message", "label", "page", "branch", "title"),
    [
        (GITHUB, "Merge acme/shop#41: Up", "#41", "/pull/41", None, ""),
        (
            "https://gitlab.com/a/b",
            "Merge branch 'up' into 'main'\n\nParcels grew heavier\n\n"
            "See merge request https://gitlab.com/a/b/-/merge_requests/41",
            *("!41", "/-/merge_requests/41", "up", "Parcels grew heavier"),
        ),
        (
            "https://bitbucket.org/a/b",
            "Merged in up (pull request #41)\n\nParcels grew heavier\n\nApproved-by: Dev",
            *("#41", "/pull-requests/41", "up", "Parcels grew heavier"),
        ),
        (
            SERVER,
            "Pull request #41: Parcels grew heavier\n\nMerge in WEB/shop from up to main",
            *("#41", "/pull-requests/41", "up", "Parcels grew heavier"),
        ),
        (
            AZURE,
            "Merged PR 41: Parcels grew heavier",
            *("!41", "/pullrequest/41", None, "Parcels grew heavier"),
        ),
        (
            "https://codeberg.org/a/b",
            "Merge pull request 'Parcels grew heavier' (#41) from me/b:up into main",
            *("#41", "/pulls/41", "up", "Parcels grew heavier"),
        ),
    ],
)
def test_a_merge_is_read_as_its_forge_writes_it(repo, home, message, label, page, branch, title):
    repo.git("remote", "add", "origin", home.replace("projects/WEB/repos", "scm/WEB"))
    repo.commit("Add postage", code(5))
    repo.git("switch", "-c", "up")
    repo.commit("Charge more", code(8))
    repo.git("switch", "main")
    repo.merge("up", message)
    change = newest(repo)
    merge = [change["merge"][field] for field in ("label", "url", "branch", "title")]
    assert (merge, change["references"]) == ([label, home + page, branch, title], [])
    for asked in (label, home + page):
        assert "Charge more" in str(Gitmem(repo.path).why(asked))


def test_azures_work_items_are_not_its_pull_requests(repo):
    repo.git("remote", "add", "origin", AZURE)
    repo.commit("Merged PR 41: Add postage\n\nRelated work items: #7, #41", code(5))
    change = newest(repo)
    items = "https://dev.azure.com/acme/Web%20Shop/_workitems/edit"
    assert {each["url"] for each in change["references"]} == {f"{items}/7", f"{items}/41"}
    assert (change["merge"]["url"], change["reason"]) == (f"{AZURE}/pullrequest/41", "")


def test_a_changelogs_number_is_not_bitbuckets_pull_request(repo):
    repo.git("remote", "add", "origin", "https://bitbucket.org/a/b")
    repo.commit("Merged in up (pull request #41)", code(5))
    repo.commit("Release", {"CHANGES.md": "- The shell starts faster. (#41)\n"})
    assert newest(repo)["citations"] == []


def test_a_gerrit_change_without_an_address_is_linked_by_its_id(repo):
    repo.git("remote", "add", "origin", "ssh://review.acme.test:29418/shop")
    repo.commit(f"Add postage\n\nChange-Id: I{OID}", code(5))
    (change,) = newest(repo)["references"]
    assert (change["label"], change["url"]) == ("I01234567", f"https://review.acme.test/q/I{OID}")


@pytest.mark.parametrize(
    ("message", "label", "url"),
    [
        ("Merge acme/gui#12: Title", "#12", "https://github.com/acme/gui/pull/12"),
        (
            "T (#12)\n\nReviewed-on: https://g.test/a/b/pulls/12",
            "#12",
            "https://g.test/a/b/pulls/12",
        ),
        ("T\n\nReviewed-on: https://r.test/c/shop/+/12", "!12", "https://r.test/c/shop/+/12"),
        ("Merge pull request #12 in WEB/shop from a to main", "#12", None),
        ("Merged PR 12: Title", "!12", None),
    ],
)
def test_a_pull_request_from_elsewhere_is_never_linked_to_this_project(message, label, url):
    pull = pull_in(message, forge_at(GITHUB))
    assert (pull.label, pull.is_ours, pull.url) == (label, False, url)


def test_a_fork_finds_the_pull_requests_of_the_project_that_it_follows(repo):
    repo.git("remote", "add", "origin", "https://gitlab.com/me/shop")
    repo.commit("Add postage\n\nSee merge request acme/shop!41", code(5))
    assert newest(repo)["merge"]["url"] == "https://gitlab.com/acme/shop/-/merge_requests/41"
    assert "Add postage" in str(Gitmem(repo.path).why("!41"))


@pytest.mark.parametrize("url", ["https://me:secret@r.test/12", "https://r.test/a)(b/12"])
def test_an_odd_address_in_a_message_is_no_link(url):
    assert pull_in(f"Title\n\nReviewed-on: {url}", forge_at(GITHUB)) is None


@pytest.mark.parametrize(
    ("url", "page"),
    [
        (f"{AZURE}/pullrequest/41?_a=files", NumberPage("shop", "!41")),
        ("https://dev.azure.com/acme/web/_workitems/edit/7", NumberPage("", "#7")),
        (f"{AZURE}/commit/{OID}", CommitPage("shop", OID)),
        (
            f"{AZURE}?path=%2Fsrc%2Fa.py&version=GBfix/x&line=3&lineEnd=6&lineEndColumn=1",
            FilePage("shop", "fix/x", "src/a.py", "3-5"),
        ),
        ("https://r.test/c/web/shop/+/41/2/src/a.py", NumberPage("web/shop", "!41")),
        (f"https://go.googlesource.com/sync/+/{OID}^!", CommitPage("sync", OID)),
        ("https://r.test/shop/+/main/src/a.py#3", FilePage("shop", "", "main/src/a.py", "3")),
        (
            "https://g.test/a/b/src/tag/v1/blob/c",
            FilePage("a/b", "", "tag/v1/blob/c", ""),
        ),
    ],
)
def test_a_link_is_read_by_its_shape(url, page):
    assert read_page(url) == page
