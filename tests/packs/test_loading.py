"""A pack saves the work that it covers, and a bad one changes nothing."""

import copy
import json
import random
import subprocess
import sys
import zlib
from pathlib import Path

import pytest

from fixtures.repos.builder import GitRepo
from gitmem.api import Gitmem, GitmemError
from gitmem.history import walk
from gitmem.index import commits, graph
from gitmem.packs import container, source_commit
from gitmem.packs.container import Part, Refused
from gitmem.packs.loading import check_rows
from gitmem.store.facts import Facts
from tests.packs.support import (
    APP,
    CORE,
    Words,
    built,
    copied,
    files_under,
    forged,
    opened,
    packs,
    parts_of,
    project,
    text_in,
)
from tests.privacy.stored import stored_text
from tests.support import cache_of, clone, function, index_contents

SAMPLE = Path(__file__).with_name("format-1.pack")


def answers(repo):
    gitmem = Gitmem(repo.path)
    gitmem.index()
    return index_contents(repo), gitmem.callers("weigh"), gitmem.why("weigh", everything=True)


@pytest.fixture
def resolved(monkeypatch):
    """The paths whose calls get resolved."""
    paths, resolve = [], graph._Update.resolve

    def watched(update, **options):
        paths.extend(update.unresolved)
        resolve(update, **options)

    monkeypatch.setattr(graph._Update, "resolve", watched)
    return paths


def test_a_loaded_clone_does_no_work_and_answers_alike(repo, pack, tmp_path, resolved):
    plain = copied(repo, tmp_path / "plain")

    report = packs(repo).load(pack, index=True)

    assert report["loaded"] == {
        "files": 3,
        "commits": 3,
        "calls": 2,
        "lineages": 4,
        "vectors": 0,
        "discussions": 0,
    }
    assert (report["index"]["parsed"], report["index"]["commits"], resolved) == (0, 0, [])
    assert answers(repo) == answers(plain)


def test_an_older_pack_leaves_only_the_rest_to_do(repo, pack, tmp_path, resolved):
    repo.commit("Weigh twice", {"app.py": APP + "\n\ndef again():\n    return weigh([2])\n"})
    repo.write({"draft.py": "from core import weigh\n\nweigh([3])\n"})
    plain = copied(repo, tmp_path / "plain")

    work = packs(repo).load(pack, index=True)["index"]

    assert (work["parsed"], work["commits"], resolved) == (2, 1, ["app.py", "draft.py"])
    assert answers(repo) == answers(plain)
    # The graph that is here is now the nearer one.
    assert packs(repo).load(pack)["loaded"]["calls"] == 0


def test_why_stops_at_a_packed_lineage(repo, pack, monkeypatch):
    visited, visit = [], walk.Walk._visit
    monkeypatch.setattr(walk.Walk, "_visit", lambda *a: visited.append(a[1].commit) or visit(*a))
    repo.commit("Add notes", {"notes.txt": "Notes\n"})
    packs(repo).load(pack)

    assert len(Gitmem(repo.path).why("main")["history"]) == 1 and not visited
    edit = repo.commit("Round coarsely", {"core.py": CORE.replace(", 2)", ", 1)")})
    assert len(Gitmem(repo.path).why("weigh")["history"]) == 4 and visited == [edit]


def test_a_shallow_clone_is_told_nothing_beyond_its_boundary(repo, pack, tmp_path):
    for number in range(3):
        repo.commit("Take notes", {"notes.txt": f"{number}\n"})
    shallow, plain = (clone(repo, tmp_path / name, "--depth=1") for name in ("shallow", "plain"))

    assert packs(shallow).load(pack, index=True)["index"]["parsed"] == 1
    assert answers(shallow) == answers(plain)


def test_loaded_facts_outlast_the_teams_patterns(repo):
    repo.commit("Hide tickets", {".gitmem/config.toml": "privacy.redact_patterns = ['T-\\d+']\n"})

    packs(repo).load(built(repo))

    assert Gitmem(repo.path).index()["parsed"] == 0


def test_parts_of_another_version_are_skipped_with_a_word(repo, pack, tmp_path):
    parts, words = parts_of(pack), Words()
    parts["parses"] = Part("rows 1, parser 999", {b"a": (b"in a form unknown",)})
    parts["novelty"] = Part("1", {b"a": (b"b",)})

    report = packs(repo, words).load(forged(tmp_path / "other.pack", pack, parts))

    assert [each["part"] for each in report["skipped"]] == ["novelty", "parses", "calls"]
    assert "skipped the pack's parses: made with rows 1, parser 999" in words.said
    work = Gitmem(repo.path).index()
    assert (work["parsed"], work["commits"]) == (3, 0)


def test_a_pack_of_format_1_still_opens(repo):
    """Never build the sample again: it stands for the packs that lie on users' remotes."""
    report = packs(repo).load(SAMPLE)

    assert report["commit"] == repo.head()
    rows = {part["name"]: part["rows"] for part in report["parts"]}
    assert rows == {"calls": 3, "commits": 3, "lineage": 2, "parses": 3}
    assert report["loaded"]["commits"] == 3 and Gitmem(repo.path).index()["commits"] == 0
    assert len(Gitmem(repo.path).callers("weigh")["callers"]) == 2


def test_an_older_packs_commits_are_redacted_again(repo, tmp_path, monkeypatch):
    token = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
    repo.commit(f"Log in with {token} as ACME-12", {"a.txt": "a\n"})
    repo.commit("Say that it is harmless", {"a.txt": "b\n"})
    with monkeypatch.context() as older:
        older.setattr(source_commit, "CACHE_VERSION", source_commit.CACHE_VERSION - 1)
        # Its rules missed a secret, and took a word for one.
        older.setattr(
            commits,
            "redactions",
            lambda texts, _: {x: x.replace("harmless", "[redacted: password]") for x in texts},
        )
        old = built(repo, lineage=True)
    assert token in text_in(old) and "harmless" not in text_in(old)
    plain, words = copied(repo, tmp_path / "plain"), Words()
    for each in (repo, plain):
        each.write({".git/gitmem/config.toml": "privacy.redact_patterns = ['ACME-\\d+']\n"})

    report = packs(repo, words).load(old)

    assert report["loaded"] == {
        "files": 0,
        "commits": 4,
        "calls": 0,
        "lineages": 0,
        "vectors": 0,
        "discussions": 0,
    }
    assert [each["part"] for each in report["skipped"]] == ["parses", "calls", "lineage"]
    assert "an older gitmem made this pack" in words.said
    stored = stored_text(cache_of(repo).root)
    assert "log in with" in stored and token.lower() not in stored and "acme-12" not in stored
    assert Gitmem(repo.path).index()["commits"] == 1 and answers(repo) == answers(plain)

    # Nothing of it is kept for the next build, or reaches one that names it.
    repo.write({".git/gitmem/config.toml": None})
    packs(repo).load(old)
    assert packs(repo).build(tmp_path / "next.pack")["base"] is None
    based = built(repo, "based.pack", base=old)
    assert based.read_bytes() == (tmp_path / "next.pack").read_bytes()


def test_a_lineage_quotes_no_code_and_yet_gives_the_same_excerpts(repo, tmp_path, monkeypatch):
    def version(argument):
        return f"# Maße\r\ndef login(db):\r\n    db.open('é')\r\n    db.use({argument})\r\n"

    repo.commit("Log in", {"db.py": version("'zqgone'")})
    repo.commit("Use a ticket", {"db.py": None, "auth.py": version("'ACME-12'")})
    repo.commit("Ask the environment", {"auth.py": version("env()")})
    pack, plain = built(repo, lineage=True), copied(repo, tmp_path / "plain")
    for each in (repo, plain):
        each.write({".git/gitmem/config.toml": "privacy.redact_patterns = ['ACME-\\d+']\n"})
    expected = Gitmem(plain.path).why("login")

    assert "zqgone" not in text_in(pack) and "ACME" not in text_in(pack)
    packs(repo).load(pack)
    monkeypatch.delattr(walk.Walk, "_visit")
    assert Gitmem(repo.path).why("login") == expected
    assert expected["history"][1]["excerpt"] == [
        "- db.use('zqgone')",
        "+ db.use('[redacted: custom]')",
    ]


def test_bad_packs_are_refused_with_the_cause_and_change_nothing(repo, pack, tmp_path, monkeypatch):
    data, parts = pack.read_bytes(), parts_of(pack)
    stranger = GitRepo(tmp_path / "stranger")
    stranger.commit("Start another", {"README.md": "# Scales\n\nThey weigh things.\n"})
    last = max(parts["lineage"].rows)
    parts["lineage"].rows[last] = (*parts["lineage"].rows[last][:2], b"[1,2,3,4,5]")
    bomb = Part("1", {b"%d" % number: (bytes(20_000_000),) for number in range(3)})
    cases = [
        (b"", "not a gitmem pack"),
        (b"<html>Sign in</html>", "not a gitmem pack"),
        (data[:20], "cut short"),
        (data[:-1], "cut short"),
        (data + b"\n", "corrupt"),
        (data[:-9] + bytes([data[-9] ^ 1]) + data[-8:], "checksum"),
        (data[:11] + b"\2" + data[12:], "has format 2.*upgrade gitmem"),
        (forged(tmp_path / "x", pack, parts).read_bytes(), "a row of its lineage is malformed"),
        (forged(tmp_path / "x", pack, {"bomb": bomb}).read_bytes(), "oversized"),
        (forged(tmp_path / "x", pack, {}, commit="HEAD").read_bytes(), "heading is malformed"),
        (forged(tmp_path / "x", pack, {}, commit="a" * 64).read_bytes(), "sha256 ids"),
        (built(stranger).read_bytes(), "another repository"),
    ]
    for is_indexed in (False, True):
        if is_indexed:
            Gitmem(repo.path).index()
        before = files_under(repo.path / ".git")
        for content, cause in cases:
            (tmp_path / "bad.pack").write_bytes(content)
            with pytest.raises(Refused, match=cause):
                packs(repo).load(tmp_path / "bad.pack")
        assert files_under(repo.path / ".git") == before
    with pytest.raises(GitmemError, match="cannot read"):
        packs(repo).load(tmp_path / "absent.pack")
    monkeypatch.setattr(container, "MAX_BYTES", len(data) - 1)
    with pytest.raises(Refused, match="oversized"):
        packs(repo).load(pack)


def test_a_block_unpacks_no_further_than_its_heading_says(pack, tmp_path, monkeypatch):
    compress = zlib.compress
    monkeypatch.setattr(zlib, "compress", lambda raw: compress(raw + bytes(1_000_000)))

    with pytest.raises(Refused, match="not what the heading says"):
        check_rows(opened(forged(tmp_path / "x", pack, parts_of(pack))))


def test_a_fork_and_a_sha256_repository_can_use_packs(repo, pack, tmp_path):
    fork = GitRepo(tmp_path / "fork")
    fork.git("fetch", "--quiet", repo.path, repo.git("rev-parse", "HEAD~2"))
    fork.git("reset", "--quiet", "--hard", "FETCH_HEAD")
    fork.commit("Go another way", {"other.py": function("other")})
    assert packs(fork).load(pack, index=True)["index"]["commits"] == 1

    modern = project(tmp_path / "modern", "--object-format=sha256")
    assert packs(modern).load(built(modern), index=True)["index"]["parsed"] == 0


def test_a_load_that_is_killed_stores_no_half(repo, pack):
    dying = (
        "import os, sys; from gitmem.api import Gitmem; from gitmem.store import facts\n"
        "def rows(): os.kill(os.getpid(), 9); yield\n"
        "take = facts.Facts.take\n"
        "facts.Facts.take = lambda s, d, **k: (setattr(d, 'renames', rows()), take(s, d, **k))\n"
        "Gitmem(sys.argv[1]).pack.load(sys.argv[2])"
    )
    assert subprocess.run([sys.executable, "-c", dying, repo.path, pack]).returncode in (9, -9)

    facts = Facts(cache_of(repo).facts)
    assert set(facts.counts().values()) == {0}
    facts.close()
    assert packs(repo).load(pack, index=True)["index"]["parsed"] == 0


def test_symbols_that_lie_outside_their_file_are_parsed_again(repo, pack, tmp_path):
    parts = parts_of(pack)
    blob, language, facts, *program = parts["parses"].rows[b"app.py"]
    value = json.loads(facts)
    value[0][0][6:9] = [900, 900, 901]
    parts["parses"].rows[b"app.py"] = blob, language, json.dumps(value).encode(), *program

    assert packs(repo).load(forged(tmp_path / "x", pack, parts), index=True)["index"]["parsed"] == 1


def _places(value):
    for at in value if isinstance(value, dict) else range(len(value)):
        yield value, at
        if isinstance(value[at], (list, dict)):
            yield from _places(value[at])


def mutations(pack, values):
    """Each value of each JSON field, replaced in turn by each of these."""
    parts = parts_of(pack)
    fields = {"parses": (2, 3, 4), "calls": (3,), "commits": (0,), "lineage": (2,)}
    for name, numbers in fields.items():
        for key, row in list(parts[name].rows.items()):
            for number in (number for number in numbers if row[number]):
                whole = json.loads(row[number])
                for holder, at in _places(whole):
                    old = holder[at]
                    for holder[at] in values:
                        changed = (*row[:number], json.dumps(whole).encode(), *row[number + 1 :])
                        yield name, key, changed
                    holder[at] = old


def test_no_value_of_the_wrong_kind_gets_in(pack, tmp_path):
    wrong = list(mutations(pack, [{"a": {}}, [[{}]], "\ud800", 1 << 70, -5.5]))
    parts = parts_of(pack)
    for name, key, row in random.Random(0).sample(wrong, 400):
        changed = copy.deepcopy(parts)
        changed[name].rows[key] = row
        with pytest.raises(Refused, match="malformed"):
            check_rows(opened(forged(tmp_path / "x", pack, changed)))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux allows such a name")
def test_a_path_that_is_not_utf8_travels_in_every_part(repo):
    repo.commit("Add an odd name", {"bad\udcff.py": "def odd():\n    return 1\n"})
    pack = built(repo, lineage=True)

    loaded = packs(repo).load(pack)["loaded"]

    assert (loaded["files"], loaded["commits"], loaded["calls"]) == (4, 4, 3)
    assert b"bad\xff.py" in parts_of(pack)["lineage"].rows
