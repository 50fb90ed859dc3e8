"""What a file is for, as far as its path tells."""

import re
from functools import lru_cache

WIKI_FOLDER = "docs/wiki"
# It starts the last line that `gitmem wiki` writes on a page.
WIKI_MARK = "<!-- gitmem-wiki format="
_TEST = (
    r"(?:^|/)(?:tests?|__tests__|specs?|testdata|e2e|[\w.]+[-_.][Tt]ests?|[A-Z]\w*Tests)/"
    r"|(?:^|/)(?:test_[^/]*|tests?\.\w+|conftest\.py)$|[._-](?:tests?|spec)\.\w+$"
    r"|[a-z\d](?:Tests?|Spec|IT)\.\w+$|(?:^|/)testing/(?!__init__)"
)
_SIDE = (
    r"(?i)(?:^|/)_?(?:examples?|samples?|demos?|bench(?:es|marks?)?|fixtures|vendor(?:ed)?|third[-_]party|"
    r"node_modules)/|\.d\.ts$|\.pyi$"
)


@lru_cache(maxsize=1 << 15)
def is_test(path: str) -> bool:
    return re.search(_TEST, path) is not None


@lru_cache(maxsize=1 << 15)
def is_secondary(path: str) -> bool:
    """Tell a test, example, type stub or vendored file: rarely what was asked for."""
    return is_test(path) or re.search(_SIDE, path) is not None


def is_wiki_page(path: str, text: str = "") -> bool:
    """Tell a generated wiki page, which is indexed. Outside the usual folder it takes the text."""
    return path.endswith(".md") and (path.startswith(f"{WIKI_FOLDER}/") or f"\n{WIKI_MARK}" in text)
