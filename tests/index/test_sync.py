import hashlib
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from fixtures.repos.builder import GitRepo
from gitmem.api import Gitmem
from gitmem.git.process import command_to_fetch_missing
from gitmem.store.facts import Facts
from tests.support import CRASHING_PYTHON, cache_of, clone, found, function


def work(repo, **options):
    report = Gitmem(repo.path).index(**options)
    return report["parsed"], report["commits"]


@pytest.fixture
def indexed(repo):
    repo.commit("Add three files", {f"{n}.py": function(n) for n in ("alpha", "beta", "gamma")})
    assert Gitmem(repo.path).index() == {"parsed": 3, "reused": 0, "commits": 1, "embedded": 0}
    return repo


def test_a_second_sync_does_nothing(indexed):
    assert Gitmem(indexed.path).index() == {"parsed": 0, "reused": 3, "commits": 0, "embedded": 0}


def test_full_does_everything_again(indexed):
    assert work(indexed, full=True) == (3, 1)
    assert found(indexed, "alpha") == ["alpha.py"]


def test_a_commit_and_its_amend_cost_their_delta(indexed):
    indexed.commit("Teach alpha to juggle", {"alpha.py": function("juggle")})
    assert work(indexed) == (1, 1)
    indexed.git("commit", "--amend", "-m", "Teach alpha to balance")
    assert work(indexed) == (0, 1)
    assert found(indexed, "teach", kinds=["commit"]) == ["Teach alpha to balance"]


def test_returning_to_a_branch_parses_nothing(indexed):
    indexed.git("switch", "-c", "side")
    indexed.commit("Add sideways", {"alpha.py": function("sideways")})
    assert work(indexed) == (1, 1)
    indexed.git("switch", "main")
    assert work(indexed) == (0, 0)
    assert found(indexed, "sideways") == []
    indexed.git("switch", "side")
    assert work(indexed) == (0, 0)
    assert found(indexed, "sideways") == ["alpha.py", "Add sideways"]


def test_a_merge_and_a_rebase_parse_no_known_blob(indexed):
    indexed.git("switch", "-c", "side")
    indexed.commit("Side", {"alpha.py": function("sideways")})
    work(indexed)
    indexed.git("switch", "main")
    indexed.commit("Main", {"beta.py": function("forwards")})
    work(indexed)
    indexed.merge("side", "Merge side")
    assert work(indexed) == (0, 1)
    indexed.git("switch", "side")
    indexed.git("rebase", "main^")
    assert work(indexed) == (0, 1)


def test_a_blob_is_parsed_once_whatever_its_paths(repo):
    repo.commit("Twins", {"a.py": function("twin"), "b/a.py": function("twin")})
    assert work(repo) == (1, 1)
    repo.git("mv", "a.py", "c.py")
    assert work(repo) == (0, 0)
    assert sorted(found(repo, "twin", kinds=["code"])) == ["b/a.py", "c.py"]


def test_uncommitted_edits_new_files_and_deletions_are_seen(indexed):
    edits = {"alpha.py": function("edited"), "new.py": function("fresh"), "beta.py": None}
    indexed.write({**edits, ".gitignore": "hidden.py\n", "hidden.py": function("fresh")})
    assert [found(indexed, word) for word in ("edited", "fresh", "beta")] == [
        ["alpha.py"],
        ["new.py"],
        [],
    ]
    indexed.commit("Keep them")
    assert work(indexed) == (0, 1)


@pytest.mark.parametrize("undo", [("reset", "--hard"), ("stash",)])
def test_a_query_catches_up_with_what_fires_no_hook(indexed, undo):
    indexed.write({"alpha.py": function("fleeting")})
    assert found(indexed, "fleeting") == ["alpha.py"]
    indexed.git(*undo)
    assert found(indexed, "fleeting") == []


def test_a_collected_head_does_not_confuse_the_next_sync(indexed):
    indexed.commit("Doomed")
    work(indexed)
    indexed.git("reset", "--hard", "HEAD^")
    indexed.git("reflog", "expire", "--expire=now", "--all")
    indexed.git("update-ref", "-d", "ORIG_HEAD")
    indexed.git("gc", "--prune=now", "--quiet")
    assert found(indexed, "doomed three") == ["Add three files"]


def test_every_commit_is_indexed_however_long_the_history(repo):
    stream = "".join(
        f"commit refs/heads/main\ncommitter A <a@example.invalid> {1_000_000 + n} +0000\n"
        f"data <<END\nStep number{n}x\nEND\n"
        for n in range(5200)
    )
    repo.git("fast-import", "--quiet", stdin=stream)
    assert work(repo) == (0, 5200)
    assert found(repo, "number0x")[0] == "Step number0x"


def test_worktrees_share_facts_and_answer_for_their_own_code(indexed, tmp_path):
    indexed.git("worktree", "add", "-b", "other", tmp_path / "other")
    other = GitRepo(tmp_path / "other", create=False)
    assert work(other) == (0, 0)
    other.commit("Only there", {"alpha.py": function("elsewhere")})
    assert found(other, "elsewhere") == ["alpha.py"]
    assert found(indexed, "elsewhere there") == []
    folder = cache_of(other).keywords
    indexed.git("worktree", "remove", other.path)
    indexed.commit("Go on")
    work(indexed)
    assert not os.path.exists(folder)


def test_identity_comes_from_git_and_not_from_folder_names(tmp_path):
    first, second = (GitRepo(tmp_path / parent / "app") for parent in ("one", "two"))
    first.commit("First", {"deep/er/a.py": function("primary")})
    second.commit("Second", {"b.py": function("secondary")})
    first.git("-c", "protocol.file.allow=always", "submodule", "add", second.path, "lib")
    first.commit("Add a submodule")
    subfolder, submodule = (GitRepo(first.path / p, create=False) for p in ("deep/er", "lib"))
    assert found(subfolder, "primary secondary") == ["deep/er/a.py"]
    assert found(submodule, "primary secondary") == ["b.py"]
    assert {"path": "lib", "reason": "submodule"} in Gitmem(first.path).status()["skipped"]


def test_a_file_that_crashes_its_grammar_is_indexed_as_text(repo):
    files = {f"m{n}.py": function(f"sound{n}") for n in range(20)}
    repo.commit("Mixed", {**files, "m10_deep.py": CRASHING_PYTHON})
    gitmem = Gitmem(repo.path)
    assert gitmem.index()["parsed"] == 21
    assert gitmem.status()["indexed_as_text"] == ["m10_deep.py"]
    assert set(found(repo, "crashword")) == {"m10_deep.py"}
    assert gitmem.search("sound11")["results"][0]["symbol"] == "sound11"


def test_indexing_and_queries_leave_the_work_tree_and_git_alone(indexed):
    indexed.write({"alpha.py": function("edited")})

    def fingerprint():
        paths = (p for p in indexed.path.rglob("*") if p.is_file() and "gitmem" not in p.parts)
        return {path: hashlib.sha256(path.read_bytes()).digest() for path in paths}

    before, gitmem = fingerprint(), Gitmem(indexed.path)
    gitmem.index(full=True), gitmem.search("alpha"), gitmem.why("beta"), gitmem.doctor()
    assert fingerprint() == before


def test_facts_of_deleted_branches_are_forgotten_and_those_of_kept_ones_stay(indexed):
    indexed.git("switch", "-c", "kept")
    indexed.commit("Kept", {"beta.py": function("kept")})
    work(indexed)
    for number in range(50):
        indexed.git("switch", "-c", f"try{number}", "main")
        indexed.commit(f"Try {number}", {"alpha.py": function(f"attempt{number}")})
        assert work(indexed) == (1, 1)
        indexed.git("switch", "main")
        indexed.git("branch", "-D", f"try{number}")
    facts = Facts(cache_of(indexed).facts)
    counts = facts.counts()
    facts.close()
    assert counts["blobs"] < 30 and counts["commits"] < 30
    indexed.git("switch", "kept")
    assert work(indexed) == (0, 0)


def test_a_shallow_clone_gains_its_commits_when_deepened(indexed, tmp_path):
    indexed.commit("Latest", {"alpha.py": function("latest")})
    shallow = clone(indexed, tmp_path / "shallow", "--depth=1")
    assert found(shallow, "three latest", kinds=["commit"]) == ["Latest"]
    assert found(shallow, "latest", kinds=["commit"], paths=["beta.py"]) == []
    shallow.git("fetch", "--unshallow")
    assert found(shallow, "three") == ["Add three files"]
    assert found(shallow, "latest", kinds=["commit"], paths=["alpha.py"]) == ["Latest"]


@pytest.mark.parametrize("spec", ["blob:none", "tree:0"])
def test_a_partial_clone_is_indexed_without_a_fetch(indexed, tmp_path, spec):
    indexed.commit("Rename and edit", {"alpha.py": None, "delta.py": function("alpha") + "# new\n"})
    indexed.commit("Edit again", {"delta.py": function("delta")})
    partial = clone(indexed, tmp_path / "partial", f"--filter={spec}")
    before = partial.git("count-objects", "-v")
    assert work(partial) == (3, 3)
    assert found(partial, "rename") == ["Rename and edit"]
    assert partial.git("count-objects", "-v") == before
    subprocess.run(command_to_fetch_missing(), shell=True, cwd=partial.path, check=True)
    assert found(partial, "rename", paths=["delta.py"]) == ["Rename and edit"]


def test_a_blob_that_the_clone_lacks_is_reported_and_indexed_once_it_arrives(indexed, tmp_path):
    blob = indexed.git("rev-parse", "HEAD:beta.py")
    loose = indexed.path / ".git/objects" / blob[:2] / blob[2:]
    shutil.move(loose, tmp_path / "aside")
    indexed.git("update-index", "--skip-worktree", "beta.py")
    (indexed.path / "beta.py").unlink()
    gitmem = Gitmem(indexed.path)
    gitmem.index(full=True)
    assert gitmem.status()["skipped"] == [{"path": "beta.py", "reason": "not in this clone"}]
    shutil.move(tmp_path / "aside", loose)
    assert found(indexed, "beta") == ["beta.py"]


def test_threads_may_share_one_api_object(indexed):
    gitmem, names = Gitmem(indexed.path), ["alpha", "beta", "gamma"] * 3

    def ask(name):
        return gitmem.why(name)["symbol"]["path"], gitmem.search(name)["results"][0]["path"]

    with ThreadPoolExecutor(len(names)) as threads:
        assert list(threads.map(ask, names)) == [(f"{name}.py",) * 2 for name in names]


def test_bare_and_sha256_repositories(indexed, tmp_path):
    assert found(clone(indexed, tmp_path / "bare.git", "--bare"), "alpha") == ["alpha.py"]
    modern = GitRepo(tmp_path / "modern", "--object-format=sha256")
    modern.write({"a.py": function("hashed")})
    first = modern.commit("Start")
    modern.write({"b.py": function("loose")})
    assert work(modern) == (2, 1)
    modern.commit("Keep")
    assert work(modern) == (0, 1)
    assert Gitmem(modern.path).why("hashed")["history"][0]["commit"] == first


@pytest.mark.parametrize(
    "name", ["with space.py", "né 日本.py", "bad\udcff.py", "a[1]*.py", "new\nline.py"]
)
def test_any_file_name_works(repo, name):
    first = repo.commit("Odd name", {name: function("oddity")})
    assert found(repo, "oddity") == [name]
    assert Gitmem(repo.path).why("oddity")["history"][0]["commit"] == first


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_sources_keep_their_line_numbers_however_they_were_saved(repo, encoding):
    text = ("# café\n\n" + function("brew")).replace("\n", "\r\n")
    repo.commit("Brew", {"a.py": text.encode(encoding)})
    (result,) = Gitmem(repo.path).search("brew", kinds=["code"])["results"]
    assert (result["symbol"], result["start_line"], result["end_line"]) == ("brew", 3, 8)
    assert found(repo, "café") == ["a.py"]
