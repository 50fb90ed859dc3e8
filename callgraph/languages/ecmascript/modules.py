"""Find the file that a JavaScript or TypeScript import names."""

import json
import posixpath
import re
from collections.abc import Iterator
from typing import Any

from callgraph.languages import component
from callgraph.resolve.project import Project, closest, folders_above, joined

# In place of a path: the module was not found but may be ours, or it is a library's.
MAY_BE_OURS = "?"
OUTSIDE = "!"

_EXTENSIONS = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".d.ts", ".vue")
# Aliases that Vue CLI, Nuxt and SvelteKit set in no committed file, and where they may lead.
_USUAL_ALIASES = {"@/*": ["src/*", "app/*", "*"], "~/*": ["src/*", "app/*", "*"]}
_USUAL_ALIASES |= {"$lib": ["src/lib"], "$lib/*": ["src/lib/*"]}
_ALIASED_ENDINGS = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", "/index.ts", "/index.js")
_ALIAS_PREFIXES = ("@/", "~", "#", "$", "/", "src/")
_CONFIG_FILES = ("tsconfig.json", "tsconfig.app.json", "jsconfig.json")
# Strings are matched, as group 1, only to keep them.
_COMMENT_OR_TRAILING_COMMA = re.compile(
    r'("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/|,(?=(?:\s|//[^\n]*\n|/\*.*?\*/)*+[\]}])', re.DOTALL
)
_BUILD_FOLDER = re.compile(r"^(?:\./)?(?:dist|build|lib|out|esm|cjs)(?:/(?:esm|cjs|types))?/")
_MAX_EXTENDS = 8


def locate(project: Project, folder: str, name: str) -> str:
    """Return the path of a module that a file in `folder` imports, `MAY_BE_OURS` or `OUTSIDE`."""
    name = name.partition("?")[0]
    if name.startswith("."):
        return _file_at(project, joined(folder, name)) or MAY_BE_OURS
    for base in _candidates(project, folder, name):
        if path := _file_at(project, base):
            return path
    # A bundler's alias, or a package of this repository whose source was not found.
    if name.startswith(_ALIAS_PREFIXES) or _is_end_of_a_path(project, name):
        return MAY_BE_OURS
    package, _ = _split_package(name)
    if package in _own_packages(project):
        return MAY_BE_OURS
    return OUTSIDE


def _is_end_of_a_path(project: Project, name: str) -> bool:
    """Return True for `@components/Button` if there is a `src/components/Button.tsx`."""
    if "/" not in name:
        return False
    tail = "/" + name.lstrip("@")
    stem = posixpath.basename(tail)
    if name.endswith(component.EXTENSIONS):
        return any(f"/{path}".endswith(tail) for path in project.named(stem))
    for ending in _ALIASED_ENDINGS:
        for path in project.named(stem + ending):
            if re.search(rf"{re.escape(tail)}(?:/index)?\.\w+$", f"/{path}"):
                return True
    return False


def _file_at(project: Project, base: str) -> str | None:
    """Return the file that a path means: itself, with another extension, or a folder's entry."""
    # TypeScript has an import of `x.js` mean `x.ts`.
    stem = re.sub(r"(?:\.d)?\.[cm]?[jt]sx?$", "", base)
    paths = []
    if base != stem or base.endswith(component.EXTENSIONS):
        paths.append(base)
    paths += [stem + extension for extension in _EXTENSIONS]
    paths += [posixpath.join(base, f"index{extension}") for extension in _EXTENSIONS]
    for path in paths:
        if project.exists(path):
            return path
    manifest = _read_json(project, posixpath.join(base, "package.json"))
    for main in _strings_in(manifest.get("main")):
        path = joined(base, main)
        if project.exists(path):
            return path
    return None


def _candidates(project: Project, folder: str, name: str) -> Iterator[str]:
    """Yield the paths that the settings around a folder give to a name, the likeliest first."""
    for parent in folders_above(posixpath.join(folder, "_")):
        for config_name in _CONFIG_FILES:
            config = posixpath.join(parent, config_name)
            if project.exists(config):
                yield from _candidates_by_config(project, config, name)
    importer = f"{folder}/_"
    if name.startswith("#") and (manifest := project.nearest(importer, "package.json")):
        imports = _as_table(_read_json(project, manifest).get("imports"))
        for target in _apply_patterns(imports, name):
            yield from _source_and_built(posixpath.dirname(manifest), target)
    usual = list(_apply_patterns(_USUAL_ALIASES, name))
    if usual and (manifest := project.nearest(importer, "package.json")):
        yield from (joined(posixpath.dirname(manifest), target) for target in usual)
    package, subpath = _split_package(name)
    manifests = closest(_own_packages(project).get(package, []), importer)
    if manifests:
        yield from _candidates_in_package(project, manifests[0], subpath)


def _candidates_by_config(project: Project, config: str, name: str) -> Iterator[str]:
    """Yield what `paths` and `baseUrl` make of a name, in a config or those that it extends."""
    base_url = None
    patterns = None
    patterns_folder = ""
    pending = [config]
    for _ in range(_MAX_EXTENDS):
        if not pending:
            break
        path = pending.pop()
        folder = posixpath.dirname(path)
        settings = _read_json(project, path)
        options = _as_table(settings.get("compilerOptions"))
        if base_url is None and isinstance(options.get("baseUrl"), str):
            base_url = joined(folder, options["baseUrl"])
        if patterns is None and "paths" in options:
            patterns = _as_table(options["paths"])
            patterns_folder = folder
        for parent in _strings_in(settings.get("extends")):
            pending.append(joined(folder, parent).removesuffix(".json") + ".json")
    if base_url is not None:
        patterns_folder = base_url
    for target in _apply_patterns(patterns or {}, name):
        yield joined(patterns_folder, target)
    if base_url is not None:
        yield joined(base_url, name)


def _candidates_in_package(project: Project, manifest: str, subpath: str) -> Iterator[str]:
    settings = _read_json(project, manifest)
    exports = _as_table(settings.get("exports"))
    if not any(key.startswith(".") for key in exports):
        exports = {".": settings.get("exports")}
    if subpath:
        targets = list(_apply_patterns(exports, f"./{subpath}"))
    else:
        targets = list(_apply_patterns(exports, "."))
        for key in ("source", "module", "main", "types"):
            targets += _strings_in(settings.get(key))
    targets += [f"src/{subpath}", subpath]
    for target in targets:
        yield from _source_and_built(posixpath.dirname(manifest), target)


def _source_and_built(folder: str, target: str) -> Iterator[str]:
    """Yield the likely source of a built file that a manifest names, and then that file."""
    yield joined(folder, _BUILD_FOLDER.sub("src/", target))
    yield joined(folder, target)


def _apply_patterns(patterns: dict[str, Any], name: str) -> Iterator[str]:
    """Yield what a table of patterns with one `*` makes of a name, the longest prefix first."""
    yield from _strings_in(patterns.get(name))
    for pattern in sorted(patterns, key=lambda pattern: -pattern.find("*")):
        prefix, star, suffix = pattern.partition("*")
        rest = name.removeprefix(prefix)
        if star and name.startswith(prefix) and rest.endswith(suffix):
            for target in _strings_in(patterns[pattern]):
                yield target.replace("*", rest.removesuffix(suffix))


def _split_package(name: str) -> tuple[str, str]:
    """Split `@scope/package/sub/path` into the package and the path inside it."""
    parts = name.split("/")
    length = 2 if name.startswith("@") else 1
    return "/".join(parts[:length]), "/".join(parts[length:])


def _own_packages(project: Project) -> dict[str, list[str]]:
    """Return the manifests of this repository's own packages, by name."""

    def read() -> dict[str, list[str]]:
        manifests: dict[str, list[str]] = {}
        for path in project.named("package.json"):
            name = _read_json(project, path).get("name")
            if isinstance(name, str):
                manifests.setdefault(name, []).append(path)
        return manifests

    return project.remember("packages", read)


def _read_json(project: Project, path: str) -> dict[str, Any]:
    """Read a JSON file that may have comments. A broken one gives no settings."""

    def read() -> dict[str, Any]:
        plain_json = _COMMENT_OR_TRAILING_COMMA.sub(r"\1", project.text(path))
        try:
            return _as_table(json.loads(plain_json or "{}"))
        except (ValueError, RecursionError):
            return {}

    return project.remember(("json", path), read)


def _as_table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _strings_in(value: object) -> Iterator[str]:
    """Yield the strings in a JSON value, however deep they lie."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _strings_in(list(value.values()))
    elif isinstance(value, list):
        for element in value:
            yield from _strings_in(element)
