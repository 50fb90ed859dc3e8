import pytest

from gitmem.api import Gitmem, GitmemError
from tests.support import found, function

CLIENT = '''\
import retrying_library

MAX_REDIRECTS = 20


class HTTPClient:
    """Talks to servers."""

    verify = True

    def sendRequest(self, request):
        # Browsers upgrade the scheme here.
        return self.transport.handle(request)


register_plugin("outside_any_symbol")
'''
GUIDE = """\
Opening words.

# Guide

## Timeouts

Connections are abandoned after five seconds.

```sh
# not a heading
```

Proxies
-------

Tunnelling works.
"""
MANUAL = "======\nManual\n======\n\nIntro.\n\nCaching\n-------\n\nResponses are memoised.\n"


@pytest.fixture
def project(repo):
    uses = "".join(function(f"test_{n}", "client.sendRequest(sendRequest)") for n in range(150))
    repo.commit(
        "Add the client\n\nIt replaces the old socket wrapper.",
        {
            "src/client.py": CLIENT,
            "tests/test_client.py": uses,
            "docs/guide.md": GUIDE,
            "docs/manual.rst": MANUAL,
            "docs/zh.md": "# 说明\n\n支持数据库连接池。\n\n接続をタイムアウトする。\n\n"
            "데이터베이스를 연결합니다\n",
            "settings.toml": "colour = 'vermilion'\n",
        },
        author="Maintainer",
    )
    return repo


def top(repo, query, **options):
    return Gitmem(repo.path).search(query, **options)["results"][0]


@pytest.mark.parametrize(
    "query", ["sendRequest", "send_request", "send request", "HTTPClient.sendRequest"]
)
def test_a_definition_comes_before_its_many_uses(project, query):
    result = top(project, query)
    assert (result["symbol"], result["start_line"], result["end_line"]) == (
        "HTTPClient.sendRequest",
        11,
        13,
    )


@pytest.mark.parametrize(
    ("query", "title", "line"),
    [
        ("http client", "HTTPClient", 6),
        ("max redirect", "MAX_REDIRECTS", 3),
        ("verify", "HTTPClient", 9),
        ("upgrading browser", "HTTPClient.sendRequest", 12),
        ("outside_any_symbol", "src/client.py", 16),
        ("retrying_library", "src/client.py", 1),
        ("vermilion", "settings.toml", 1),
        ("abandon connection", "Guide > Timeouts", 7),
        ("not a heading", "Guide > Timeouts", 10),
        ("tunnelling", "Guide > Proxies", 16),
        ("opening", "docs/guide.md", 1),
        ("memoised", "Manual > Caching", 10),
        ("数据库", "说明", 3),
        ("池", "说明", 3),
        ("タイムアウト", "说明", 5),
        ("데이터베이스", "说明", 7),
        ("socket wrapper", "Add the client", None),
        ("maintainer", "Add the client", None),
    ],
)
def test_each_kind_of_text_is_found_with_its_line(project, query, title, line):
    result = top(project, query)
    assert (result["title"], result["line"]) == (title, line)


def test_results_have_the_contracted_fields_with_null_where_none_applies(project):
    fields = ("kind", "path", "start_line", "end_line", "symbol", "commit")
    code, commit = top(project, "MAX_REDIRECTS"), top(project, "socket")
    assert [code[field] for field in fields] == [
        "code",
        "src/client.py",
        3,
        3,
        "MAX_REDIRECTS",
        None,
    ]
    assert [commit[field] for field in fields] == ["commit", None, None, None, None, project.head()]
    assert commit["snippet"] == "It replaces the old socket wrapper."
    assert top(project, project.head()[:8])["commit"] == project.head()


@pytest.mark.parametrize(
    "query",
    [
        "",
        "   ",
        "foo::bar",
        "foo(",
        "don't",
        "a[0]",
        '"',
        "AND OR NOT",
        "*",
        "\0",
        "\udcff",
        "🙂",
        "x" * 9000,
        "./" * 9000,
        "nothing " * 5000,
        "title:^~",
        "_",
    ],
    ids=lambda query: ascii(query[:12]),
)
def test_any_text_is_a_query(project, query):
    assert "settings.toml" in found(project, f"vermilion {query}", limit=200)
    assert "settings.toml" not in found(project, query)


def test_confidence_follows_how_much_of_the_query_was_found(project):
    def confidence(query):
        return Gitmem(project.path).search(query)["confidence"]

    assert confidence("how are connections abandoned") == "strong"
    assert confidence("abandoned connections, memoised by tunnelling") == "mixed"
    assert confidence("kubernetes helm chart connections") == "weak"


def test_filters_by_kind_and_path(project):
    assert found(project, "client", kinds=["commit"]) == ["Add the client"]
    assert set(found(project, "client timeouts", kinds=["doc", "commit"])) == {
        "docs/guide.md",
        "Add the client",
    }
    assert set(found(project, "client", kinds=["code"], paths=["src"])) == {"src/client.py"}
    assert set(found(project, "client", kinds=["code"], exclude=["src/**"])) == {
        "tests/test_client.py"
    }
    assert found(project, "client", paths=["*.rs"]) == []
    for path in (str(project.path / "src"), "/src"):
        assert set(found(project, "client", kinds=["code"], paths=[path])) == {"src/client.py"}
    assert len(found(project, "client", limit=120)) == 120
    local = Gitmem(project.path / "src").search("client", kinds=["code"], paths=["."])["results"]
    assert {result["path"] for result in local} == {"src/client.py"}


def test_brackets_in_a_path_filter_are_a_pattern_and_also_themselves(repo):
    paths = ["app/[id]/page.py", "app/d/page.py", "app/x/page.py"]
    repo.commit("Start", dict.fromkeys(paths, function("render")))
    assert sorted(found(repo, "render", paths=["app/[id]/page.py"])) == paths[:2]
    assert found(repo, "render", exclude=["[id]"]) == paths[2:]


def test_a_path_filter_follows_renames_but_not_a_later_file_of_the_old_name(repo):
    repo.commit("Note one", {"old.py": function("moved"), "other.py": "x = 1\n"})
    repo.commit("Note two", {"other.py": "x = 2\n"})
    repo.commit("Note three", {"old.py": None, "new.py": function("moved")})
    repo.commit("Note four", {"old.py": "unrelated = True\n"})
    assert sorted(found(repo, "note", paths=["new.py"])) == ["Note one", "Note three"]


def test_a_title_drops_its_pictures_and_a_snippet_keeps_its_words_whole(repo):
    line = f"{'introductory ' * 30}vermilion {'concluding ' * 30}"
    heading = '# <img src="logo.svg"> Paint [![build](b.svg)](ci) `Vec<T>`'
    repo.commit("Start", {"README.md": f"{heading}\n\n{line}\n"})
    result = top(repo, "vermilion")
    assert result["title"] == "Paint `Vec<T>`"
    assert set(result["snippet"].strip("…").split()) == {"introductory", "vermilion", "concluding"}


def test_bad_options_name_their_cause(project):
    with pytest.raises(GitmemError, match="unknown kind 'cod'"):
        found(project, "x", kinds=["cod"])
    with pytest.raises(GitmemError, match="at least 1"):
        found(project, "x", limit=0)


def test_show_prints_a_whole_class_a_section_and_a_commit(project):
    ids = [top(project, query)["id"] for query in ("HTTPClient", "tunnelling", "socket")]
    project.write({"src/client.py": "# one more line\n" + CLIENT})  # an id outlasts an edit
    code, doc, commit = Gitmem(project.path).show(*ids)
    assert code["text"].split("\n") == CLIENT.split("\n")[5:13]
    assert code["text_line"] == 7
    assert doc["text"] == "Proxies\n-------\n\nTunnelling works."
    assert commit["text"] == "Add the client\n\nIt replaces the old socket wrapper."
    assert ("A", "settings.toml") in [(file["status"], file["path"]) for file in commit["files"]]
    assert Gitmem(project.path).show(project.head()[:8]) == [commit]
    with pytest.raises(GitmemError, match="no result or commit has the id 'abc123abc123'"):
        Gitmem(project.path).show("abc123abc123")
