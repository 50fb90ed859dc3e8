import pytest

from gitmem.views.wiki.layout import Module
from gitmem.views.wiki.titles import Vocabulary, choose_titles

DOCS = [
    "Parses a URL, as `url` is. The URL may name a reverse proxy, which the CLI starts.",
    "Handling of errors. An error ends the reverse proxy. See cli.py and http.server. A CLI.",
]
VOCABULARY = Vocabulary(DOCS, ["HTTPTransport", "transport", "new_transport"])


def titles(files_by_key, manifests=(), project=""):
    modules = [Module(key, list(files)) for key, files in files_by_key.items()]
    sizes = {path: size for files in files_by_key.values() for path, size in files.items()}
    return choose_titles(modules, sizes, VOCABULARY, manifests, project)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("_urls", "URLs"),
        ("cli", "CLI"),
        ("reverseproxy", "reverse proxy"),
        ("error_handling", "error handling"),
        ("ErrorHandling", "error handling"),
        ("selectorEngine", "selector engine"),
        ("jv_dtoa", "jv_dtoa"),
        ("sansio", "sansio"),
        ("___", "___"),
        ("数据", "数据"),
    ],
)
def test_a_name_is_spelled_as_the_docs_spell_it(name, expected):
    assert VOCABULARY.in_words(name) == expected


def test_the_parts_of_one_package_are_named_by_their_subjects():
    assert titles(
        {
            "src/shop/": {"src/shop/_version.py": 10},
            "src/shop/_client.py": {"src/shop/_client.py": 900, "src/shop/_urls.py": 100},
            "src/shop/utils.py": {"src/shop/utils.py": 900, "src/shop/cli.py": 500},
            "src/shop/shop.py": {"src/shop/shop.py": 500, "src/shop/_urls2.py": 1},
            "src/shop/carts.py": {"src/shop/carts.py": 500, "src/shop/orders.py": 400},
            "src/shop/_transports/": {"src/shop/_transports/a.py": 500},
        }
    ) == ["shop", "Client", "CLI", "Core", "Carts and orders", "Transports"]


def test_among_packages_a_title_says_which_it_is_in():
    keys = ["/", "packages/web/src/", "packages/web/src/reverseproxy/", "packages/db-core/src/cli/"]
    files = {key: {f"{key}a.ts".lstrip("/"): 100} for key in keys}
    assert titles(files, ["packages/web/package.json"], "mall") == [
        "mall",
        "web",
        "Reverse proxy (web)",
        "CLI (db-core)",
    ]


def test_no_two_pages_have_one_title():
    files = {key: {f"{key}a.py": 100} for key in ("io/", "_io/", "net/")}
    assert titles(files) == ["io", "_io", "Net"]
