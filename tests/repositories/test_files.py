"""Sources, paths and messages in any encoding, under any locale."""

import json
import os
import subprocess
import sys

import pytest

from fixtures.repos.builder import GitRepo
from gitmem.api import Gitmem
from tests.repositories.support import sites, subjects
from tests.support import clone, found, function

WAYS = {
    "bom": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "big_endian": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "old_mac": lambda text: text.replace("\n", "\r").encode(),
    "old_mac_edited": lambda text: text.replace("\n", "\r").encode()[:-1] + b"\n",
    "latin_é": lambda text: text.encode("latin-1", "replace"),
}
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="others allow only Unicode names")


def source(way, number):
    # In UTF-16, 上 holds the byte of a line feed.
    text = function(f"brew_{way}", f"return items * {number}  # café 上")
    text += f"\n\nimport os{number}\nimport sys\n\n\n"
    text += function(f"serve_{way}", f"return brew_{way}(items)")
    return text + f"\n\n{function(f'spill_{way}')}" * (number == 1)


def test_every_answer_has_the_right_lines_however_a_source_was_saved(repo):
    first, second = (
        repo.commit(subject, {f"{way}.py": save(source(way, n)) for way, save in WAYS.items()})
        for n, subject in enumerate(["One", "Two"], 1)
    )
    gitmem = Gitmem(repo.path)
    gitmem.index()
    for way in WAYS:
        path, name = f"{way}.py", f"serve_{way}"
        report = gitmem.why(name)
        assert (report["symbol"]["start_line"], report["symbol"]["end_line"]) == (9, 10), way
        assert subjects(report) == ["One"]
        assert sites(gitmem.callers(f"brew_{way}")["callers"]) == [(path, 10)]
        best = gitmem.search(name)["results"][0]
        assert (best["path"], best["start_line"]) == (path, 9)
        credited = [gitmem.why(f"{path}:{line}")["line"]["commits"] for line in (5, 6)]
        assert credited == [[second, first], [first]], way
        assert gitmem.why(f"spill_{way}")["deleted"]["change"]["commit"] == second, way
    assert gitmem.why("utf16.py:spill_utf16")["deleted"]["change"]["commit"] == second
    edited = {f"{way}.py": save(source(way, 2).replace("* 2", "* 3")) for way, save in WAYS.items()}
    repo.write(edited)
    touched = {(each["symbol"], each["line"]) for each in gitmem.why_diff()["symbols"]}
    assert touched == {(f"brew_{way}", 1) for way in WAYS}


def test_what_a_checkout_converts_is_no_edit(repo, tmp_path):
    attributes = "wide.py working-tree-encoding=UTF-16LE\n"
    files = {"wide.py": function("wide").encode("utf-16-le"), "plain.py": function("plain")}
    repo.commit("Start", {".gitattributes": attributes, **files})
    windows = clone(repo, tmp_path / "windows", "--config=core.autocrlf=true")
    windows.write({"plain.py": (windows.path / "plain.py").read_bytes() + b"\r\nLIMIT = 1\r\n"})
    gitmem = Gitmem(windows.path)
    assert [each["symbol"] for each in gitmem.why_diff()["symbols"]] == ["LIMIT"]
    for name in ("wide", "plain"):
        report = gitmem.why(name)
        assert (subjects(report), report["uncommitted"], report["deleted"]) == (
            ["Start"],
            False,
            None,
        )


@pytest.mark.parametrize(
    ("header", "encoding", "words"),
    [
        ("encoding Shift_JIS\n", "shift_jis", "丸め誤差を直す"),
        ("encoding unheard-of\n", "cp1252", "Répare l'arrondi"),
        ("", "cp1252", "Répare l'arrondi"),
    ],
)
def test_a_message_in_another_encoding(repo, header, encoding, words):
    repo.commit("Start", {"a.py": function("weigh")})
    person = f"{words[:3]} <a@example.invalid> 1577880000 +0000"
    text = (
        f"tree {repo.git('write-tree')}\nauthor {person}\ncommitter {person}\n{header}\n{words}\n"
    )
    raw = text.encode(encoding).decode(errors="surrogateescape")
    repo.git("reset", "-q", repo.git("hash-object", "-wt", "commit", "--stdin", stdin=raw))
    (change,) = Gitmem(repo.path).why("weigh")["history"]
    assert (change["subject"], change["author"]) == (words, words[:3])
    assert found(repo, words) == [words]


@linux_only
def test_any_folder_and_path_in_a_c_locale(tmp_path, cli):
    repo = GitRepo(tmp_path / "My Files (x86)" / "é日本\udcff")
    odd = "né 日本\udcfe/称.py"
    calls = function("称量") + "\n\n" + function("bill", "return 称量(items)")
    repo.commit("Naïve → scale", {odd: calls})
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}

    def ask(*arguments):
        result = cli(repo, *arguments, "--json", env=ascii_only)
        assert (result.returncode, result.stderr) == (0, "")
        return json.loads(result.stdout)

    note = ask("remember", "Größe zählt.", "--about", f"{odd}:称量")
    assert "Größe zählt." in (repo.path / note["path"]).read_text("utf-8")
    report = ask("why", "称量")
    assert (subjects(report), sites(report["called_by"])) == (["Naïve → scale"], [(odd, 10)])
    assert [(each["id"], each["state"]) for each in report["memories"]] == [(note["id"], "current")]
    assert {odd, note["path"]} <= {each["path"] for each in ask("search", "称量 Größe")["results"]}

    # The Python API cannot restart its interpreter.
    script = "from gitmem.api import Gitmem; print(Gitmem().why('bill')['complete'])"
    environment = {**os.environ, **ascii_only}
    output = subprocess.check_output([sys.executable, "-c", script], cwd=repo.path, env=environment)
    assert output == b"True\n"
