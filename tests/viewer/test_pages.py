import html
import re
from urllib.parse import quote

import pytest

from gitmem.api import Gitmem, Progress
from gitmem.api.browse import folders
from gitmem.api.browse.memories import split_title
from gitmem.viewer.export import export
from gitmem.viewer.pages import memories, search
from gitmem.viewer.server import open_server
from tests.support import function
from tests.viewer.project import MARKUP, ODD_PATH, WITHHELD
from tests.viewer.support import link_to, links, request, running, serving, text


def test_a_symbol_has_its_reasons_diffs_memories_and_calls(project, server):
    page = request(server, "/why/shop/client.py:send")
    notes = re.findall(r'(?s)<div class="note .*?>(.*?)<div class="lines.*?id="L(\d+)"', page.html)
    assert [(text(note)[:16], int(line)) for note, line in notes] == [
        ("Start the client", 4),
        ("Wait before writ", 7),
        ("Start the client", 9),
    ]
    assert "Proxies drop a connection that is used at once." in text(notes[1][0])
    assert text(notes[0][0]) == "Start the client1 Jan"
    added = [text(line) for line in re.findall(r"</i><ins>(.*?)</ins>", page.html)]
    assert added[:2] == ["for attempt in range(3):", "connection.wait(attempt)"]
    assert "https://github.com/example/shop/pull/12" in links(page.html)
    assert "Pools are" in page.text and "The walrus proxy" in page.text
    assert re.findall(r'<a class="node (\w+)" href="(.*?)"', page.html) == [
        ("resolved", "/why/shop/client.py:fetch"),
        ("resolved", "/why/shop/pool.py:acquire"),
        ("possible", "/why/shop/pool.py:Hooks.flush"),
    ]


def test_a_doc_that_names_a_symbol_is_quoted(repo):
    doc = "# Guide\n\nCall `weigh_parcel()` before you print a label.\n"
    repo.commit("Add", {"a.py": function("weigh_parcel")})
    repo.commit("Explain", {"docs/guide.md": doc})
    with serving(repo) as server:
        page, overview = request(server, "/why/a.py:weigh_parcel"), request(server, "/")
    assert "Named in Call weigh_parcel() before you print a label. docs/guide.md:3" in page.text
    # With no memories, the overview starts with what there is.
    assert re.findall(r"<h2>(\w+)", overview.html)[0] == "Hubs"


def test_the_overview(project, server):
    page = request(server, "/")
    sections = {
        text(h): text(body) for h, body in re.findall(r"(?s)<h2>(\w+).*?</h2>(.*?)</sec", page.html)
    }
    assert "Ten connections" in sections["Stale"] and "Raise the limit" in sections["Stale"]
    assert "Pools" not in sections["Stale"]
    assert "acquire" in sections["Hubs"] and "fetch" not in sections["Hubs"]
    assert re.findall(r"(\w+)\.py(\d)", sections["Most"])[:2] == [("pool", "2"), ("client", "2")]
    assert f"up to date at {project.hostile[:8]}" in sections["Index"]


def test_tests_do_not_crowd_the_call_graph(repo):
    tests = "".join(function(f"test_{n}", "total(1)", parameters="") for n in range(5))
    code = function("total") + function("bill", "return total(2)")
    repo.commit("Add", {"a.py": code, "tests/test_a.py": f"from a import total\n\n\n{tests}"})
    with serving(repo) as server:
        page, found = request(server, "/why/a.py:total"), request(server, "/search?q=test_3")
    drawn = re.findall(r'<a class="node [^>]*href="[^"]*:(\w+)"', page.html)
    assert drawn == ["bill", "test_0", "test_1"]
    assert "and 3 more, listed below" in page.text and "test_4" in page.text
    assert re.findall(r'class="kind">(.*?)<', found.html)[0] == "test"


def test_a_folder_names_each_last_change(repo, monkeypatch, tmp_path):
    monkeypatch.setattr(folders, "_AT_ONCE", 1)
    repo.commit("Lay the base", {"lib/base.py": "A = 1\n", "lib/deep/top.py": "B = 1\n"})
    repo.commit("Raise the top", {"lib/deep/top.py": "B = 2\n"})
    repo.write({"lib/new.py": "C = 1\n"})
    with serving(repo) as server:
        listing = request(server, "/why/lib").text
    export(Gitmem(repo.path), str(tmp_path / "site"), Progress(), private=False, seconds=600)
    (copy,) = tmp_path.glob("site/pages/why-lib-????????.html")
    for page in (listing, text(copy.read_text("utf-8"))):
        assert "deep/ 1 Raise the top2 Jan 2020 base.py Lay the base1 Jan 2020" in page
    assert "new.py Not committed yet" in listing


@pytest.mark.parametrize(
    ("title", "said", "expected"),
    [
        ("Keep it.", "Keep it. It is small.", ("Keep it.", "It is small.")),
        ("Keep it as…", "Keep it as `a.b` is. Or not.", ("Keep it as `a.b` is.", "Or not.")),
        ("Keep it as…", "Keep it as it is. Quoted from 0123456789ab.", ("Keep it as it is.", "")),
        ("Keep it as…", "Keep it as it wa…", ("Keep it as…", "…it wa…")),
        ("Why?", "Because.", ("Why?", "Because.")),
    ],
)
def test_a_title_is_whole_and_is_read_once(title, said, expected):
    assert split_title(title, said) == expected


def test_short_and_ambiguous_targets(server):
    assert request(server, "/why/send").headers["Location"] == "/why/shop/client.py:send"
    assert request(server, "/why/shop/client.py:8").headers["Location"].endswith(":send#L8")
    choice = request(server, "/why/close")
    assert choice.status == 200
    assert {"/why/shop/files.py:close", "/why/shop/pool.py:close"} <= {*links(choice.html)}
    typo = request(server, "/why/shop/pool.py:aquire")
    assert typo.status == 404 and "/why/shop/pool.py:acquire" in links(typo.html)


def test_a_bookmark_outlasts_edits_moves_and_removal(repo):
    java = "class A {\n  int f(int a) { return a; }\n  int f(String s) { return 7; }\n}\n"
    repo.commit("Add", {"a.py": function("total") + function("spare", "return 1"), "A.java": java})
    repo.commit("Move it", {"a.py": "", "b.py": function("total")})
    repo.write({"A.java": "// A new first line.\n" + java.replace("7", "8")})
    with serving(repo) as server:
        assert request(server, "/why/a.py:total").headers["Location"] == "/why/b.py:total"
        assert "Removed on 2 Jan 2020 by Move it" in request(server, "/why/a.py:spare").text
        overload = request(server, "/why/A.java:A.f~2")
    assert "Addedited since1 Jan int f(String s) { return 8; }" in overload.text
    assert "/why/A.java:A.f" in links(overload.html)


def test_search_filters_and_pages(server, monkeypatch):
    monkeypatch.setattr(search, "_RESULTS_A_PAGE", 2)

    def results(page):
        return re.findall(r'data-item href="(.*?)"', page.html)

    first = request(server, "/search?q=connection")
    second = request(server, link_to(first, "Next"))
    assert "strong match" in first.text
    assert len({*results(first), *results(second)}) == 4
    section = request(server, *results(request(server, link_to(first, "Docs"))))
    assert "Connections are pooled." in section.text
    assert link_to(section, "the pool") == "/why/shop/pool.py"
    assert "<a>nothing</a>" in section.html
    assert "Nothing matches" in request(server, "/search?q=zzzzzz").text
    assert "Unknown kind" in request(server, "/search?q=x&kind=y").text


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("kind=lesson", ["Pools"]),
        ("tag=network&agent=claude", ["Pools"]),
        ("tag=network&kind=decision", []),
        ("state=stale", ["Ten"]),
        ("scope=user", ["I"]),
        ("repo=all", ["I", "Pools", "Posts", "Ten", "The"]),
    ],
)
def test_memories_are_filtered(server, query, expected):
    titles = re.findall(r'class="title"[^>]*>(\w+)', request(server, f"/memories?{query}").html)
    assert sorted(titles) == expected


def test_every_count_is_the_length_of_the_list_behind_it(repo):
    repo.commit("Add", {"a.py": function("total") + function("spare")})
    gitmem = Gitmem(repo.path)
    old = gitmem.remember("Round down.", about=["total"], kind="context", tags=["sums"])["id"]
    gitmem.remember("Round up.", supersedes=[old], kind="decision", agent="Claude")
    gitmem.remember(
        "Keep it small.", about=["spare"], kind="context", tags=["sums"], scope="private"
    )
    gitmem.remember("Ship on Mondays.", kind="lesson")
    repo.commit("Rework", {"a.py": function("total", "return 7")})
    totals = {}
    with serving(repo) as server:
        for state in ("", "current", "stale", "changed", "gone", "all"):
            page = request(server, f"/memories?state={state}").html
            totals[state] = page.count('class="memory ')
            chips = re.findall(r'"chip" href="(.*?)">[^<]*<span class="count">(\d+)', page)
            assert chips
            for url, count in chips:
                listed = request(server, html.unescape(url)).html.count('class="memory ')
                assert listed == int(count), url
        assert request(server, "/memories?state=odd").status == 400
    assert totals == {"": 3, "current": 1, "stale": 2, "changed": 1, "gone": 1, "all": 4}


@pytest.mark.parametrize("lines", ["0", "12", "12-20", "12:3"])
def test_a_line_that_the_file_lacks_is_named(server, lines):
    page = request(server, f"/why/shop/pool.py:{lines}")
    assert page.status == 404 and "def acquire" in page.text
    assert f"There is no line {lines[:2]} here. The file has 11 lines." in page.text
    assert not re.search('id="no-line"[^>]* hidden', page.html)


def test_pages_are_the_same_wherever_the_viewer_was_started(repo):
    repo.commit("Add the outer one", {"a.py": function("total")})
    repo.commit("Add the inner one", {"lib/a.py": function("total", "return 7")})
    with running(open_server(Gitmem(repo.path / "lib"), 0, Progress())) as server:
        for url in ("/why/a.py", "/why/a.py:total"):
            page = request(server, url).text
            assert "Add the outer one" in page and "Add the inner one" not in page


def test_memories_are_paged_across_repositories(server, monkeypatch):
    monkeypatch.setattr(memories, "_MEMORIES_A_PAGE", 3)
    first = request(server, "/memories?repo=all")
    second = request(server, link_to(first, "Older"))
    assert len(set(re.findall(r'class="title".*?href="(.*?)"', first.html + second.html))) == 5
    blog = request(server, link_to(first, "blog"))
    memory = request(server, link_to(blog, "Posts go out"))
    assert "def publish" in request(server, link_to(memory, "blog.py:publish")).text
    assert request(server, "/memories?repo=0badc0de").status == 404


def test_repository_text_stays_text(project, server):
    urls = [f"/show/{project.hostile}", f"/show/{project.lesson}", f"/why/{quote(ODD_PATH)}"]
    for url in [*urls, f"/search?q={quote(MARKUP)}"]:
        page = request(server, url)
        assert page.status == 200 and MARKUP in page.text
        assert not re.search("<img|<script>|<b>", page.html)
    outside = [url for url in links(request(server, urls[1]).html) if not re.match("/(?!/)|#", url)]
    assert outside == ["https://outside.invalid/page"]
    assert link_to(request(server, "/why/odd"), "<b>") == urls[2]


def test_only_what_is_indexed_is_served(project, server):
    refused = [
        ".env",
        ".env:1",
        "other.cfg",
        "local.cfg",
        "internal/plan.py",
        "internal/plan.py:plan",
    ]
    refused += [".git/config", "../blog/blog.py", "%2e%2e%2fblog/blog.py", f"{project.folder}/blog"]
    pages = [request(server, f"/why/{target}") for target in refused]
    pages += [request(server, url) for url in ("/static/../server.py", "/show/", "/elsewhere")]
    assert [page.status for page in pages] == [404] * len(pages)
    commit = request(server, f"/show/{project.first}")
    assert "Not shown: credential." in commit.text and "def acquire" in commit.text
    pages += [commit, request(server, f"/show/{project.hostile}")]
    pages += [request(server, "/why/shop/files.py")]
    assert [secret for page in pages for secret in WITHHELD if secret in page.text] == []


def test_a_stash_is_not_shown_and_own_patterns_apply(repo):
    settings = "[privacy]\nredact_patterns = ['ACME-\\d+']\n"
    first = repo.commit("Use ACME-111", {"a.txt": "ACME-222\n", ".gitmem/config.toml": settings})
    repo.write({"a.txt": "unfinished\n"})
    repo.git("stash")
    with serving(repo) as server:
        assert request(server, f"/show/{repo.git('rev-parse', 'stash')}").status == 404
        pages = [request(server, url) for url in (f"/show/{first}", "/why/a.txt", "/")]
        assert "Nothing is remembered yet" in request(server, "/memories").text
        Gitmem(repo.path).remember("It shows without a restart.")
        assert "without a restart" in request(server, "/memories").text
    assert all(page.status == 200 and not re.search(r"ACME-\d", page.text) for page in pages)


def test_a_range_leads_to_a_page_that_holds_all_of_it(repo):
    repo.commit("Add", {"a.py": function("total") + function("spare", "return 1")})
    with serving(repo) as server:
        assert request(server, "/why/a.py:3-5").headers["Location"] == "/why/a.py:total#L3"
        assert request(server, "/why/a.py:5-8").headers["Location"] == "/why/a.py#L5"
        page = request(server, "/why/a.py").html
    assert 'id="L5"' in page and 'id="L8"' in page
