"""Find the package that a file belonged to at some commit, from the manifest nearest to it."""

import posixpath
import re
from functools import cache, lru_cache
from typing import NamedTuple

from gitmem.git.objects import Objects
from gitmem.git.process import decode
from gitmem.history.versions import series_name, version_numbers

# An entry of a tree object is its mode, a space, its name and a zero.
_MANIFEST_ENTRY = re.compile(
    rb"100(?:644|755) (Cargo\.toml|go\.mod|pyproject\.toml|setup\.py|package\.json|composer\.json"
    rb"|pubspec\.yaml|Chart\.yaml|mix\.exs|pom\.xml|build\.gradle(?:\.kts)?"
    rb"|[\w.-]{1,100}\.(?:gemspec|csproj))\0"
)
# A field as JSON, TOML, YAML, Python or Ruby writes it. The first is the package's own.
_FIELD = r"""(?m)(?:^|[{{,(])[ \t]*+(?:\w+\.)?["']?{}["']?[ \t]*+[:=][ \t]*+["']?({})"""
_NAME = re.compile(_FIELD.format("name", r"[\w@./-]+"))
_VERSION = re.compile(_FIELD.format("version", r"\d+(?:\.\d+)+"))
# The versions below such a heading of Cargo.toml are those of other packages.
_DEPENDENCIES = re.compile(r"(?m)^\[[^]\n]*dependencies")


class Package(NamedTuple):
    # Empty at the top of the repository.
    folder: str
    # The manifest's path.
    manifest: str

    @property
    def is_go_module(self) -> bool:
        return posixpath.basename(self.manifest) == "go.mod"


class _Manifest(NamedTuple):
    """What a manifest states. A field that it lacks is empty."""

    name: str
    version: str


@lru_cache(maxsize=256)  # most commits leave a manifest as it was
def _parse_manifest(text: str) -> _Manifest:
    text = _DEPENDENCIES.split(text, maxsplit=1)[0]
    name, version = _NAME.search(text), _VERSION.search(text)
    return _Manifest(name[1] if name else "", version[1] if version else "")


class Packages:
    """Reads manifests as they stood, since packages are added, renamed and merged over time."""

    def __init__(self, objects: Objects) -> None:
        self._objects = objects
        # A commit's files share their folders, and many commits share a release.
        self._package_in = cache(self._find_package_in)
        self._stated = cache(self._read_manifest)

    def around(self, commit: str, path: str) -> Package | None:
        for folder in folders_above(path):
            if package := self._package_in(commit, folder):
                return package
        return None

    def _find_package_in(self, commit: str, folder: str) -> Package | None:
        tree = self._objects.read(f"{commit}:{folder}")
        if tree and (entry := _MANIFEST_ENTRY.search(tree.data)):
            return Package(folder, posixpath.join(folder, decode(entry[1])))
        return None

    def series_names(self, commit: str, package: Package) -> list[str]:
        """List what a package's tags may start with, the surest first."""
        if package.is_go_module:
            # Go prescribes the folder, without that of a major version.
            return [series_name(re.sub(r"(?:^|/)v\d+$", "", package.folder))]
        names = []
        if name := self._stated(commit, package).name:
            names += [name, name.removeprefix("@"), posixpath.basename(name)]
        names += [package.folder, posixpath.basename(package.folder)]
        return [series_name(name) for name in names if name]

    def version(self, commit: str, package: Package) -> tuple[int, ...]:
        """Return the version that the manifest states. A placeholder such as 0.0.0 is none."""
        version = self._stated(commit, package).version
        if version and any(numbers := version_numbers(version)):
            return numbers
        return ()

    def _read_manifest(self, commit: str, package: Package) -> _Manifest:
        text = (self._objects.text(f"{commit}:{package.manifest}") or b"").decode()
        return _parse_manifest(text)


def folders_above(path: str) -> list[str]:
    """List a file's folders from the innermost to the top, which is the empty string."""
    folders = []
    while path:
        path = path.rpartition("/")[0]
        folders.append(path)
    return folders
