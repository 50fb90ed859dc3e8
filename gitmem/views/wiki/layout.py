"""Give each module its files and its page.

Communities can flip on one new call, and any threshold on one new line. So a file stays on the page
that has it, and only new files and outgrown pages are grouped afresh.
"""

import posixpath
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import count, groupby
from typing import NamedTuple

from gitmem.views.wiki.code import folder_of
from gitmem.views.wiki.grouping import Group, Grouping
from gitmem.views.wiki.marker import Claim, tag

# The keys of the two pages that are no module's.
INDEX = "index"
DECISIONS = "decisions"
# How far past a threshold a page or a folder must be before its files move.
_SLACK = 2
_SOURCE_ROOT = re.compile(
    r"(?:^|(?<=/))(?:src/(?:main/(?:java|kotlin)/(?:(?:com|org|net|io|dev)/[^/]+/(?=.))?)?|Sources/)"
)
_RESERVED_NAMES = re.compile(
    r"con|prn|aux|nul|com\d|lpt\d|readme|index|decisions|claude|agents|gemini"
)
_NAME_LENGTH = 60
_MAX_ROUNDS = 5


class Module(NamedTuple):
    """The files of one page. Its key is a folder with a slash at its end, or its lead file."""

    key: str
    # Those that give a part its title come first, and keep their places from run to run.
    files: list[str]
    # Given once all modules are known.
    title: str = ""

    @property
    def folder(self) -> str:
        return folder_of(self.key)

    @property
    def lead(self) -> str | None:
        """The file that it is named after, if it is a part of a folder."""
        if self.key.endswith("/"):
            return None
        return self.key

    @property
    def claim(self) -> Claim:
        return Claim(tag(self.key), tuple(map(tag, self.files)))


def modules_of(grouping: Grouping, claims: Collection[Claim]) -> list[Module]:
    """Divide the files into modules, given the claims of the pages that exist."""
    groups = grouping.groups()
    modules: list[Module] = []
    # New files can make a page outgrow itself, and that must not be left to the next run.
    for _ in range(_MAX_ROUNDS):
        previous = modules
        modules = _lay_out(grouping, groups, claims)
        if modules == previous:
            break
        claims = [module.claim for module in modules]
    return modules


def _lay_out(grouping: Grouping, groups: list[Group], claims: Collection[Claim]) -> list[Module]:
    # The key of each file's module.
    homes = _claimed_homes(groups, claims)
    keys_with_page = set(homes.values())
    for group in groups:
        if group.key not in keys_with_page and _deserves_page(grouping, group, homes):
            homes.update(dict.fromkeys(group.files, group.key))
    for group in groups:
        _place_new_files(group, homes)

    old_positions = {}
    for claim in claims:
        for position, file_tag in enumerate(claim.files):
            old_positions[file_tag] = position

    def order(path: str) -> tuple[bool, int, int, str]:
        """Put the lead file first, then files as they stood before, then new ones by size."""
        is_lead = path == homes[path]
        position = old_positions.get(tag(path), len(homes))
        return not is_lead, position, -grouping.size([path]), path

    files_by_key: dict[str, list[str]] = defaultdict(list)
    for path in sorted(homes, key=order):
        files_by_key[homes[path]].append(path)
    modules = [Module(key, files) for key, files in files_by_key.items()]
    return sorted(modules, key=lambda module: (module.folder, module.lead or ""))


def _claimed_homes(groups: list[Group], claims: Collection[Claim]) -> dict[str, str]:
    """Return, for each file that a page has already, that page's key."""
    paths_by_tag = {tag(path): path for group in groups for path in group.files}
    keys_by_tag = dict(paths_by_tag)
    for path in paths_by_tag.values():
        for folder in _folders_above(path):
            keys_by_tag[tag(folder)] = folder

    homes: dict[str, str] = {}
    for claim in claims:
        key = keys_by_tag.get(claim.key)
        files = [paths_by_tag[file_tag] for file_tag in claim.files if file_tag in paths_by_tag]
        if key and (key.endswith("/") or key in files):
            for path in files:
                homes.setdefault(path, key)
    return homes


def _deserves_page(grouping: Grouping, group: Group, homes: Mapping[str, str]) -> bool:
    """Tell whether a group that has no page has clearly outgrown those that hold its files."""
    hosts = {homes[path] for path in group.files if path in homes}
    if all(folder_of(host) != folder_of(group.key) for host in hosts):
        return grouping.size(group.files) >= _SLACK * grouping.tiny
    if hosts.intersection(group.files):
        return False
    host = homes.get(group.key, "")
    files_of_host = [path for path, home in homes.items() if home == host]
    return grouping.is_large(files_of_host, _SLACK)


def _place_new_files(group: Group, homes: dict[str, str]) -> None:
    """Give a home to each file of a group that has none."""
    placed = [path for path in group.files if path in homes]
    default = group.key
    if placed and not group.key.endswith("/") and group.key not in homes.values():
        [(default, _)] = Counter(homes[path] for path in placed).most_common(1)

    homes_by_folder: dict[str, set[str]] = defaultdict(set)
    for path in placed:
        homes_by_folder[folder_of(path)].add(homes[path])
    for path in group.files:
        # A new file goes with its folder's others, if they are all on one page.
        sibling_homes = homes_by_folder[folder_of(path)]
        if len(sibling_homes) == 1:
            homes.setdefault(path, min(sibling_homes))
        else:
            homes.setdefault(path, default)


def _folders_above(path: str) -> Iterator[str]:
    while path:
        path = folder_of(path)
        yield f"{path}/"


def short_folder(folder: str) -> str:
    """Drop the roots of source trees from a path, and repeats: `src/shop/shop/a` is `shop/a`."""
    names = _SOURCE_ROOT.sub("", f"{folder}/").split("/")
    return "/".join(name for name, _ in groupby(filter(None, names)))


def name_pages(
    modules: list[Module],
    claims: Mapping[str, Claim],
    names_in_folder: Collection[str],
    redact: Callable[[str], str],
) -> tuple[dict[str, str], dict[str, str]]:
    """Return each key's file name, and for each key that had to yield, the user's file in its way.

    `claims` are those of the pages that exist, by file name. Such a page keeps its name.
    """
    stems = {INDEX: "README", DECISIONS: DECISIONS}
    for module in modules:
        stems[module.key] = _file_stem(redact(module.key))
    old_names = {claim.key: name for name, claim in sorted(claims.items(), reverse=True)}
    names = {key: old_names[tag(key)] for key in stems if tag(key) in old_names}
    users_files = {name.lower(): name for name in names_in_folder if name not in claims}
    taken = set(users_files) | {name.lower() for name in names.values()}

    in_the_way = {}
    for key, stem in stems.items():
        if key not in names:
            names[key] = next(
                name for name in _names_to_try(key, stem) if name.lower() not in taken
            )
            taken.add(names[key].lower())
        if users_file := users_files.get(f"{stem}.md".lower()):
            in_the_way[key] = users_file
    return names, in_the_way


def _names_to_try(key: str, stem: str) -> Iterator[str]:
    yield f"{stem}.md"
    if key == INDEX:
        yield "index.md"
    for number in count(2):
        yield f"{stem}-{number}.md"


def _file_stem(key: str) -> str:
    """Spell a module's path in lower-case ASCII, which is the same on every disk and in a link."""
    folder = folder_of(key)
    path = f"{short_folder(folder)} {posixpath.splitext(posixpath.basename(key))[0]}".strip()
    path = path or folder or "top level"
    plain = unicodedata.normalize("NFKD", path).encode("ascii", "ignore").decode().lower()
    words = re.findall(r"[a-z\d]+", plain)
    stem = "-".join(words)[-_NAME_LENGTH:].strip("-")
    if not stem:
        return f"module-{tag(path)}"
    if _RESERVED_NAMES.fullmatch(stem):
        return f"{stem}-module"
    return stem
