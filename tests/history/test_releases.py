import itertools
import json

import pytest

from gitmem.api import Gitmem
from gitmem.git.commit_graph import next_tagged
from gitmem.git.repository import Tag
from gitmem.history.versions import project_series, versions_in_order
from tests.support import function


def code(rate):
    return function("postage", f"price = weigh(items) * {rate}", "return round_up(price, step=5)")


def release(repo, *tags, files=None):
    repo.commit(f"Release {tags[0]}", files)
    for tag in tags:
        repo.git("tag", tag)


def released(repo, target="postage"):
    return [change["release"] for change in Gitmem(repo.path).why(target)["history"]]


def npm(name, version="0.0.0"):
    return json.dumps({"name": name, "version": version})


def crate(name):
    return f'[package]\nname = "{name}"\n\n[dependencies.log]\nversion = "0.4.1"\n'


@pytest.mark.parametrize(
    ("folder", "manifests", "own", "other"),
    [
        ("packages/post", {}, "@shop/post@", "@shop/theme@"),
        ("libs/a", {"libs/a/package.json": npm("@shop/post")}, "@shop/post@", "@shop/theme@"),
        ("packages/post", {"packages/post/package.json": npm("@shop/post")}, "post-v", "theme-v"),
        ("post", {"post/go.mod": "module shop/post", "go.mod": "module shop"}, "post/v", "v"),
        ("post", {"post/Cargo.toml": crate("post")}, "post-", "post-macros-"),
        ("macros", {"macros/Cargo.toml": crate("post_macros")}, "post-macros-", "post-"),
        ("src", {"Cargo.toml": crate("shop")}, "v", "post-v"),
    ],
)
def test_a_change_ships_in_its_own_packages_release(repo, folder, manifests, own, other):
    path = f"{folder}/post.py"
    release(repo, f"{own}1.0.0", f"{other}3.0.0", files={path: code(5), **manifests})
    repo.commit("Charge more", {path: code(8)})
    release(repo, f"{other}3.1.0")
    assert released(repo) == [None, f"{own}1.0.0"]
    release(repo, f"{own}1.1.0")
    assert released(repo) == [f"{own}1.1.0", f"{own}1.0.0"]


def test_files_outside_any_package_and_packages_without_tags(repo):
    repo.git("remote", "add", "origin", "https://github.com/acme/shop.git")
    files = {
        "Cargo.toml": "[workspace]\n",
        "scripts/post.py": code(5),
        "shop/Cargo.toml": crate("shop"),
        "benches/Cargo.toml": '[package]\nname = "benches"\nversion = "0.2.0"\n',
        "benches/run.py": function("measure", "return 1"),
        "parts/Cargo.toml": '[package]\nname = "parts"\nversion = "1.0.0"\n',
        "parts/all.py": function("assemble", "return 2"),
    }
    release(repo, "shop-macros-2.0.0", files=files)
    release(repo, "shop-1.0.0")
    assert released(repo) == released(repo, "assemble") == ["shop-1.0.0"]
    assert released(repo, "measure") == [None]


def test_code_that_moves_before_a_release_ships_with_the_package_that_it_went_to(repo):
    manifests = {"old/Cargo.toml": crate("old"), "new/Cargo.toml": crate("new")}
    release(repo, "old-1.0.0", "new-1.0.0", files={"old/post.py": code(5), **manifests})
    repo.commit("Charge more", {"old/post.py": code(8)})
    repo.commit("Move postage", {"old/post.py": None, "new/post.py": code(8)})
    release(repo, "old-1.1.0")
    release(repo, "new-1.1.0")
    assert released(repo) == ["new-1.1.0", "new-1.1.0", "old-1.0.0"]


def test_a_package_that_got_its_own_tags_was_in_the_projects_before(repo):
    manifest = "packages/post/package.json"
    files = {"packages/post/post.py": code(5), manifest: npm("post", "4.2.0")}
    release(repo, "v4.2.0", files=files)
    repo.commit("Charge more", {"packages/post/post.py": code(8)})
    release(repo, "post@4.3.0", "theme@1.0.0", files={manifest: npm("post", "4.3.0")})
    assert released(repo) == ["post@4.3.0", "v4.2.0"]


def test_a_first_tag_that_came_years_later_is_not_the_release_of_old_commits(repo):
    repo.commit("Add postage", {"post.py": code(5)})
    repo.day += 1000
    repo.commit("Charge more", {"post.py": code(8)})
    release(repo, "v5.2.0")
    assert released(repo) == ["v5.2.0", None]


def test_nor_is_it_when_the_older_tags_have_a_history_of_their_own(repo):
    repo.commit("Add postage", {"post.py": code(5)})
    repo.git("switch", "--orphan", "converted")
    release(repo, "v1.0.0")
    repo.git("switch", "main")
    repo.day += 1000
    release(repo, "v5.2.0")
    assert released(repo) == [None]


def test_the_release_of_a_maintenance_branch_counts_once_that_is_merged(repo):
    release(repo, "v1.0.0", files={"post.py": code(5)})
    repo.git("switch", "-c", "stable")
    repo.commit("Charge more", {"post.py": code(8)})
    repo.git("switch", "main")
    release(repo, "v2.0.0")
    repo.merge("stable", "Merge branch 'stable'")
    repo.git("switch", "stable")
    release(repo, "v1.0.1")
    repo.git("switch", "main")
    release(repo, "v2.1.0")
    assert released(repo) == ["v1.0.1", "v1.0.0"]


def versions(*names):
    return versions_in_order([Tag(name, name, time) for time, name in enumerate(names)])


def test_tags_that_are_not_releases():
    names = ("1.0", "1.0.x", "1.1-branchpoint", "1.1rc1", "1.1", "1.1.post1", "nightly")
    assert [each.tag.name for each in versions(*names)] == ["1.0", "1.1", "1.1.post1", "1.1rc1"]
    assert len(versions("v1.0-ce", "v1.1-ce", "v1.2-ce")) == 3
    moving = versions_in_order([Tag("v1", "a", 5), Tag("v1.4.0", "a", 5)])
    assert moving[0].tag.name == "v1.4.0"


def test_a_series_that_is_all_but_alone_is_the_projects():
    names = [f"curl-7_{minor}_0" for minor in range(8)]
    names.insert(4, "tiny-curl-7_3_0")
    assert project_series(versions(*names), {"checkout"}) == {"curl"}
    assert project_series(versions("v1.0", "v1.1", "helper-0.4.1"), {"shop"}) == {""}


def test_a_series_that_counts_on_between_the_projects_own_tags_is_the_projects():
    def tags(*numbers):
        return versions("0.4", "0.5", *(f"parent-{number}" for number in numbers), "2.8", "2.9")

    assert project_series(tags("1.0", "1.1", "2.0", "2.7"), {"shop"}) == {"", "parent"}
    assert project_series(tags("0.1", "0.2", "0.3", "0.4"), {"shop"}) == {""}


def test_a_stray_spelling_of_a_release_is_none():
    names = [each.tag.name for each in versions("v1.0", "1.1", "v1.1", "v1.2", "1.3")]
    assert names == ["v1.0", "v1.1", "v1.2", "1.3"]


def test_a_package_may_have_shipped_before_it_had_tags_of_its_own(repo):
    files = {"post/Cargo.toml": crate("post"), "Cargo.toml": crate("shop"), "post/post.py": code(5)}
    release(repo, "v0.7.0", files=files)
    release(repo, "post-v1.1.0", "v0.8.0")
    assert released(repo) == [None]


def test_the_nearest_tags_do_not_depend_on_the_order_of_commits():
    """Git lists commits by their dates, and a wrong clock puts a parent before its child."""
    parents = {"v2": ["b"], "v1.1": ["fix"], "fix": ["a"], "b": ["a"], "a": ["v1"], "v1": ["root"]}
    expected = {"b": {"v2"}, "fix": {"v1.1"}, "root": {"v1"}, "v2": set(), "v1.1": set()}
    expected |= {"a": {"v2", "v1.1"}, "v1": {"v2", "v1.1"}}
    for order in itertools.permutations(parents):
        shuffled = {commit: parents[commit] for commit in order}
        assert next_tagged(shuffled, {"v1", "v1.1", "v2"}) == expected
