import json
import shutil

import pytest

from gitmem.api import Gitmem, GitmemError, Progress
from gitmem.api.browse.destination import MANIFEST, Destination
from gitmem.cli import main
from gitmem.viewer import export as export_module
from gitmem.viewer.export import export
from tests.support import function
from tests.viewer.project import PRIVATE, WITHHELD
from tests.viewer.support import links, text


def contents(folder):
    return {file: file.read_text("utf-8") for file in folder.rglob("*") if file.is_file()}


def dead_links(folder):
    pages = {file: html for file, html in contents(folder).items() if file.suffix == ".html"}
    dead = []
    for file, html in pages.items():
        for link in (each for each in links(html) if not each.startswith("https://")):
            name, _, fragment = link.partition("#")
            target = (file.parent / name).resolve() if name else file
            has_place = not fragment or f'id="{fragment}"' in pages.get(target, "")
            if name.startswith("/") or not (target.is_file() and has_place):
                dead.append((file.name, link))
    return dead


def test_a_whole_copy_has_no_dead_link_and_nothing_private(project, exported):
    assert not any(project.report["left_out"].values())
    assert project.report["included"]["memories"] == 2
    assert dead_links(exported) == []
    everything = " ".join(f"{html} {text(html)}" for html in contents(exported).values())
    assert "Proxies drop a connection" in everything and "Ten connections" in everything
    unwanted = [*PRIVATE, *WITHHELD, project.private, str(project.folder), "Mondays"]
    assert [word for word in unwanted if word in everything] == []


def test_a_copy_with_no_time_says_what_it_left_out(project, exported, tmp_path):
    gitmem, folder = Gitmem(project.repo.path), tmp_path / "site"
    shutil.copytree(exported, folder)
    (folder / "CNAME").write_text("mine")
    report = export(gitmem, str(folder), Progress(), private=True, seconds=0)
    assert report["left_out"]["symbols"] == project.report["included"]["symbols"] > 0
    assert dead_links(folder) == []
    (about,) = folder.glob("pages/about*")
    assert f"Symbols0 of {report['left_out']['symbols']}" in text(about.read_text("utf-8"))
    assert "walrus" in (folder / "memories.html").read_text("utf-8")
    # The earlier copy's pages are gone, and the user's file is not.
    assert len([*folder.rglob("*.html")]) == report["pages"]
    assert (folder / "CNAME").read_text() == "mine"


def test_only_its_own_files_are_replaced(exported, tmp_path):
    folder, outside = tmp_path / "site", tmp_path / "outside.html"
    folder.mkdir()
    (folder / "index.html").write_text("mine")
    with pytest.raises(GitmemError, match=r"index\.html is not as an export wrote it"):
        Destination(str(folder))

    shutil.copytree(exported, folder, dirs_exist_ok=True)
    manifest = (folder / MANIFEST).read_text()
    (line,) = (each for each in manifest.splitlines() if each.endswith(" index.html"))
    shutil.copy(folder / "index.html", outside)
    (folder / MANIFEST).write_text(manifest + line.replace("index.html", "../outside.html\n"))
    (tmp_path / "empty").mkdir()
    destination = Destination(str(folder))
    (folder / "static" / "frame.css").write_text("edited")
    with pytest.raises(GitmemError, match=r"frame\.css is not as"):
        destination.install(tmp_path / "empty")
    assert (folder / "index.html").exists()
    (folder / "static" / "frame.css").unlink()
    destination.install(tmp_path / "empty")
    assert outside.exists() and not (folder / "index.html").exists()

    (folder / MANIFEST).write_text(manifest.replace("format 1", "format 2"))
    with pytest.raises(GitmemError, match="a newer gitmem"):
        Destination(str(folder))
    with pytest.raises(GitmemError, match="not a plain folder"):
        Destination(str(outside))


def test_the_command_writes_a_copy_that_is_not_indexed(repo, capsys):
    repo.commit("Add", {"notes.txt": f"Built in {repo.path}/out\n"})
    repo.write({"draft.txt": "unfinished\n"})
    assert main(["-C", str(repo.path), "view", "--export", "site", "--uncommitted", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["uncommitted"] == ["draft.txt"]
    everything = "".join(contents(repo.path / "site").values())
    assert "Built in ./out" in everything and str(repo.path) not in everything
    gitmem = Gitmem(repo.path)
    gitmem.index()
    assert gitmem.status()["files"] == 2
    with pytest.raises(SystemExit, match="2"):
        main(["-C", str(repo.path), "view", "--private"])


def test_the_readme_and_the_product_get_their_pages_before_tests(repo, tmp_path, monkeypatch):
    files = {".ci/setup.yml": "a: 1\n", "docs/guide.md": "# Guide\n\nRead it.\n"}
    files |= {"a_tests/test_a.py": function("test_a"), "src/lib/a.py": function("total")}
    repo.commit("Add", {**files, "README.md": "# Till\n\nIt adds up.\n"})
    made = []
    write_page = export_module._StaticCopy._write_page

    def note_page(self, url, page):
        if url.startswith("/why/") and ":" not in url:
            made.append(url.removeprefix("/why/"))
        write_page(self, url, page)

    monkeypatch.setattr(export_module._StaticCopy, "_write_page", note_page)
    export(Gitmem(repo.path), str(tmp_path / "site"), Progress(), private=False, seconds=600)
    # The overview names the most changed file, so that may come earlier still.
    assert made.index("src/lib/a.py") < made.index("docs/guide.md")
    assert [path for path in dict.fromkeys(made) if "." in path[1:] and path != "src/lib/a.py"] == [
        *("README.md", "docs/guide.md", ".ci/setup.yml", "a_tests/test_a.py"),
    ]
    assert made.index("README.md") < made.index("src/lib") < made.index("a_tests")
