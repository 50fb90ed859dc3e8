"""The same inputs give the same bytes, and only what is committed and may be shared goes in."""

import contextlib
import sqlite3

import pytest

from fixtures.models import minilm  # noqa: F401
from gitmem.api import Gitmem, GitmemError
from gitmem.packs.parses import UNTOLD
from gitmem.vectors.storage import record_map
from tests.packs.support import (
    APP,
    CORE,
    Words,
    built,
    copied,
    opened,
    packs,
    parts_of,
    text_in,
)
from tests.privacy.secrets import SECRETS
from tests.privacy.stored import leaked, stored_text
from tests.support import cache_of, clone, function


def test_nothing_but_the_commit_decides_the_bytes(repo, pack):
    repo.git("checkout", "--quiet", "-b", "side")
    repo.commit("Try a sidetrack", {"side.py": function("sidetrack")})
    Gitmem(repo.path).index()
    repo.git("checkout", "--quiet", "main")
    Gitmem(repo.path).remember("A private musing", scope="private")
    repo.write({"core.py": function("unsaved"), "new.py": "x = 1\n", ".gitmemignore": "app.py\n"})
    repo.write({".gitattributes": "* -diff\n", ".git/info/attributes": "* binary\n"})
    repo.git("config", "diff.renames", "false")

    assert built(repo, lineage=True).read_bytes() == pack.read_bytes()


def test_committed_attributes_count_and_edited_ones_do_not(repo):
    repo.commit("Mark the app", {".gitattributes": "app.py linguist-generated\n"})
    repo.write({".gitattributes": "core.py linguist-generated\n"})

    assert set(parts_of(built(repo))["parses"].rows) == {
        b".gitattributes",
        b"README.md",
        b"core.py",
    }


def test_a_base_saves_work_and_changes_no_byte(repo, pack, tmp_path):
    # The calls of app.py change though its blob does not.
    repo.commit("Rename a method", {"core.py": CORE.replace("def read", "def show")})

    report = packs(repo).build(tmp_path / "next.pack", base=pack, lineage=True)

    assert (report["parsed"], report["commits"], report["traced"]) == (1, 1, 1)
    assert (tmp_path / "next.pack").read_bytes() == built(repo, lineage=True).read_bytes()
    before, after = (parts_of(each)["calls"].rows for each in (pack, tmp_path / "next.pack"))
    assert before[b"app.py"] != after[b"app.py"]


def test_a_file_that_was_changed_and_changed_back_is_traced_again(repo, pack, tmp_path):
    repo.commit("Subtract", {"app.py": APP.replace("+", "-")})
    repo.commit("Add after all", {"app.py": APP})

    report = packs(repo).build(tmp_path / "next.pack", base=pack, lineage=True)

    assert (report["parsed"], report["traced"]) == (0, 1)


def test_nothing_of_a_base_from_another_branch_is_kept(repo, pack):
    repo.git("checkout", "--quiet", "-b", "side")
    repo.commit("Try a sidetrack", {"side.py": function("sidetrack"), "app.py": None})
    side = built(repo, "side.pack", base=pack, lineage=True)
    repo.git("checkout", "--quiet", "main")

    assert "sidetrack" in text_in(side)
    assert built(repo, base=side, lineage=True).read_bytes() == pack.read_bytes()


def test_shards_split_the_work_and_merge_to_the_same_bytes(repo, pack, tmp_path):
    shards = [tmp_path / f"{number}.pack" for number in (1, 2, 3)]
    reports = [
        packs(repo).build(path, shard=(number, 3), lineage=True)
        for number, path in enumerate(shards, 1)
    ]
    packs(repo).merge(tmp_path / "merged.pack", shards[::-1])

    for work, total in (("parsed", 3), ("commits", 3), ("traced", 2)):
        assert sum(report[work] for report in reports) == total
    assert max(report["parsed"] for report in reports) < 3
    assert (tmp_path / "merged.pack").read_bytes() == pack.read_bytes()

    other = built(repo, shard=(3, 3))
    for given, cause in [
        (shards[:2], "shard 3/3 is missing"),
        ([*shards, shards[0]], "1/3 is given twice"),
        ([*shards[:2], other], "other parts or versions"),
        ([pack], "is no shard"),
    ]:
        with pytest.raises(GitmemError, match=cause):
            packs(repo).merge(tmp_path / "never.pack", given)
    assert not (tmp_path / "never.pack").exists()


def test_no_secret_goes_in(repo, scratch_environment, tmp_path):
    team = "[privacy]\nredact_patterns = ['TEAM-\\d+']\n[embeddings]\nnever = ['closed/']\n"
    personal = repo.path / ".git/gitmem/config.toml"
    repo.write({personal: "[privacy]\nredact_patterns = ['falcon\\w+']\n"})
    samples = "\n".join(text for _, text, _ in SECRETS)
    leaky = f'def leaky():\n    """{samples}"""\n    return load("TEAM-4711", falconcode)\n'
    repo.commit(
        f"Use TEAM-4711 for falconcode\n\n{samples}",
        {
            ".gitmem/config.toml": team,
            ".gitmem/notes/a-shared-musing.md": "A shared musing\n",
            ".env": "HUSHED=1\n",
            "leaky.py": leaky,
            "closed/vault.py": function("vaulted"),
            "named.py": function("falconwing") + "\n\nfalconwing([])\n",
        },
    )
    repo.commit("Drop the keys", {"leaky.py": leaky.replace('"TEAM-4711", falconcode', "1")})
    repo.commit("Add a customer", {"falconcorp/x.py": "x = 1\n"})
    repo.write({".gitmem/config.toml": None})  # an edit takes no pattern away

    text = text_in(built(repo, lineage=True))

    assert "leaky" in text and "[redacted: custom]" in text
    assert not leaked(SECRETS, text.lower())
    for word in ("TEAM-4711", "falcon", "vaulted", "HUSHED", "musing", str(tmp_path)):
        assert word not in text


def test_a_file_with_a_private_key_is_left_to_each_clone(repo):
    key = "-----BEGIN PRIVATE " + "KEY-----\n" + "A" * 64 + "\n"
    repo.commit("Test with a key", {"keyed.py": f'from core import *\nK = """{key}"""\nweigh(K)\n'})
    path = built(repo)
    packs(repo).load(path)

    assert parts_of(path)["parses"].rows[b"keyed.py"][1:3] == (UNTOLD, b"")
    assert "keyed.py" in {call["path"] for call in Gitmem(repo.path).callers("weigh")["callers"]}


def test_the_loaders_own_patterns_apply(repo, pack):
    repo.write({".git/gitmem/config.toml": "[privacy]\nredact_patterns = ['finely', 'Scale\\b']\n"})
    words = Words()

    loaded = packs(repo, words).load(pack)["loaded"]

    assert (loaded["files"], loaded["commits"]) == (1, 2) and "other redaction" in words.said
    stored = stored_text(cache_of(repo).root)
    assert "rename the library" in stored and "finely" not in stored and '"scale' not in stored
    assert Gitmem(repo.path).index()["commits"] == 1


def test_a_shallow_clone_warns_and_records_nothing_false(repo, pack, tmp_path):
    repo.commit("Add notes", {"notes.txt": "Notes\n"})
    repo.commit("Add more notes", {"notes.txt": "More notes\n"})
    shallow, words = clone(repo, tmp_path / "shallow", "--depth=3"), Words()
    whole = parts_of(built(repo, base=pack, lineage=True))

    report = packs(shallow, words).build(tmp_path / "alone.pack", lineage=True)
    based = parts_of(built(shallow, "based.pack", base=pack, lineage=True))

    assert "shallow clone" in words.said and "--unshallow" in words.said and not report["complete"]
    alone = parts_of(tmp_path / "alone.pack")
    assert len(alone["commits"].rows) == 2 and not alone["lineage"].rows
    assert alone["commits"].rows.items() < whole["commits"].rows.items()
    assert based == whole  # the base fills in all that the clone cannot see


def test_a_partial_clone_leaves_out_what_it_cannot_tell(repo, tmp_path):
    repo.commit("Move and edit", {"core.py": None, "heart.py": CORE + "\nLIMIT = 1\n"})
    partial, words = clone(repo, tmp_path / "partial", "--filter=blob:none"), Words()

    packs(partial, words).build(tmp_path / "partial.pack", lineage=True)

    ours, whole = (parts_of(each) for each in (tmp_path / "partial.pack", built(repo)))
    assert ours["commits"].rows.items() < whole["commits"].rows.items()
    assert ours["parses"] == whole["parses"] and not ours["lineage"].rows
    assert "lacks objects" in words.said and "no lineage" in words.said


def test_vectors_are_embedded_once(repo, tmp_path, monkeypatch, minilm):  # noqa: F811
    monkeypatch.setenv("GITMEM_EMBEDDER", minilm)
    first = built(repo, "first.pack")
    repo.commit(
        "Explain what the scales are for",
        {"README.md": "# Scales\n\nThey tell how heavy a thing is.\n"},
    )
    later, sharded = copied(repo, tmp_path / "later"), copied(repo, tmp_path / "sharded")

    # The README's text, and the commit's.
    assert packs(later).build(path := tmp_path / "later.pack", base=first)["embedded"] == 2
    shards = [built(sharded, f"{number}.pack", shard=(number, 2)) for number in (1, 2)]
    packs(sharded).merge(tmp_path / "merged.pack", shards)
    assert (tmp_path / "merged.pack").read_bytes() == path.read_bytes()
    assert "vectors" not in opened(built(repo, base=first, vectors=False)).versions

    fresh = copied(repo, tmp_path / "fresh")
    assert packs(fresh).load(path)["loaded"]["vectors"] > 5
    assert Gitmem(fresh.path).index(embed=True)["embedded"] == 0

    repo.write({".git/gitmem/config.toml": "[embeddings]\ndimensions = 64\n"})
    assert [each["part"] for each in packs(repo).load(path)["skipped"]] == ["vectors"]
    monkeypatch.setenv("GITMEM_EMBEDDER", "none")
    assert packs(repo).load(path)["skipped"][0]["reason"] == "embeddings are off here"


def test_a_pack_of_other_texts_gives_the_vectors_that_fit_and_says_so(
    repo,
    tmp_path,
    monkeypatch,
    minilm,  # noqa: F811
):
    monkeypatch.setenv("GITMEM_EMBEDDER", minilm)
    text_of = record_map.text_of
    with monkeypatch.context() as older:
        older.setattr("gitmem.packs.vectors.TEXT_VERSION", 0)
        older.setattr(record_map, "text_of", lambda r: r.text if r.kind == "doc" else text_of(r))
        pack = built(repo)
    fresh, words = copied(repo, tmp_path / "fresh"), Words()

    packs(fresh, words).load(pack)

    assert "another version of gitmem made the pack's vectors" in words.said
    assert Gitmem(fresh.path).index(embed=True)["embedded"] == 1  # the README's


@pytest.mark.parametrize("commits_later", [0, 1])
def test_the_first_search_works_out_only_the_texts_that_the_pack_lacks(
    repo,
    tmp_path,
    monkeypatch,
    minilm,  # noqa: F811
    commits_later,
):
    def settled(clone):
        gitmem = Gitmem(clone.path)
        gitmem.index(embed=True)
        (path,) = clone.path.glob(".git/gitmem/cache/*/worktrees*/*/vectors/*/ledger.sqlite")
        with contextlib.closing(sqlite3.connect(path)) as db:
            rows = db.execute("SELECT id, kind, owner, key, stage > 1 FROM records").fetchall()
        return rows, gitmem.search("how heavy is a thing")["results"]

    monkeypatch.setenv("GITMEM_EMBEDDER", minilm)
    repo.commit("wip", {"empty.py": "", "logo.png": "\0"})
    pack = built(repo)
    if commits_later:
        repo.commit("Drop the app and say more", {"app.py": None, "README.md": "# Heavy things\n"})
    expected, fresh = settled(copied(repo, tmp_path / "alone")), copied(repo, tmp_path / "fresh")
    packs(fresh).load(pack)
    read, text_of = [], record_map.text_of
    monkeypatch.setattr(
        record_map, "text_of", lambda record: read.append(record) or text_of(record)
    )

    assert settled(fresh) == expected
    assert {record.path for record in read} == ({None, "README.md"} if commits_later else set())


def test_the_clones_cache_saves_work_and_changes_no_byte(repo, pack, tmp_path, monkeypatch):
    indexed = copied(repo, tmp_path / "indexed")
    indexed.write({"draft.py": "from core import weigh\n\nweigh([3])\n"})
    Gitmem(indexed.path).index()
    monkeypatch.setattr("callgraph.update.resolve", None)  # nothing is resolved again
    report = packs(indexed).build(tmp_path / "again.pack", lineage=True)
    assert (report["parsed"], report["commits"]) == (0, 0)
    assert (tmp_path / "again.pack").read_bytes() == pack.read_bytes()
