"""JavaScript inside markup: Vue, Svelte and Astro components, and the scripts of an HTML page.

`scanner` finds the scripts, and what the template calls. All else is `ecmascript`'s.
"""

import posixpath
import re

EXTENSIONS = (".vue", ".svelte", ".astro")


def component_name(path: str) -> str:
    """Return `PriceTag` for `price-tag.vue` or `PriceTag/index.vue`, and "" for no component."""
    if not path.endswith(EXTENSIONS):
        return ""
    stem, _ = posixpath.splitext(path)
    return pascal_case(posixpath.basename(stem.removesuffix("/index")))


def pascal_case(name: str) -> str:
    return re.sub(r"(?:^|-)(\w)", lambda letter: letter[1].upper(), name)
