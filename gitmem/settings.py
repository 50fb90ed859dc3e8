"""Settings: the team's, then the user's, then this clone's. A later file wins."""

import os
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from callgraph.text import split_lines, to_utf8
from gitmem.git.repository import Repository
from gitmem.store.places import SETTINGS_FILE, SHARED_FOLDER, clone_folder, user_config_folder

_MAX_BYTES = 100_000
_SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_STATEMENT = r"""\s*(?:\[[\w\s.-]+\]\s*(?:#|$)|[\w.-]+\s*=)"""
_CONFLICT_MARKER = r"(?:<{7}|\|{7}|={7}|>{7})(?: |$)"


class Settings(NamedTuple):
    redact_patterns: tuple[str, ...] = ()
    capture: bool = True
    index_memories: bool = True
    share_captured: bool = False
    hooks_everywhere: bool = True
    prune_automatically: bool = True
    max_age_days: int = 180
    max_turns: int = 10_000
    language_model: str = "none"
    language_model_name: str = ""
    language_model_url: str = ""
    language_model_key_variable: str = ""
    accept_proposals: bool = False
    next_at_session_start: bool = True
    next_cooldown_hours: int = 20
    # What was wrong with the files, each naming its own.
    problems: tuple[str, ...] = ()
    # A file whose patterns could not all be read. Nothing may be stored until it is mended.
    lost_patterns_in: str = ""


def _switch(value: object) -> bool:
    if (word := str(value).strip().lower()) not in _SWITCHES:
        raise ValueError("must be true or false")
    return _SWITCHES[word]


def _count(value: object) -> int:
    if not (digits := str(value).strip()).isdecimal() or int(digits) < 1:
        raise ValueError("must be a whole number above 0")
    return int(digits)


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("must be text in quotes")
    return value.strip()


def _one_of(*choices: str) -> Callable[[object], str]:
    def read(value: object) -> str:
        if (word := str(value).strip().lower()) not in choices:
            raise ValueError(f"must be one of {', '.join(choices)}")
        return word

    return read


def _pattern(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("must be a list of regular expressions, each in quotes")
    try:
        re.compile(value)
    except (re.error, RecursionError, OverflowError) as error:
        raise ValueError(f"holds an invalid regular expression ({error})") from None
    return value


class _Key(NamedTuple):
    field: str
    read: Callable[[object], Any]
    # Whoever wrote the repository may ask for more privacy, and for nothing else.
    team_may_set: bool = False


_KEYS = {
    "privacy.redact_patterns": _Key("redact_patterns", _pattern, team_may_set=True),
    "memory.capture": _Key("capture", _switch, team_may_set=True),
    "memory.index": _Key("index_memories", _switch, team_may_set=True),
    "memory.share": _Key("share_captured", _switch),
    "hooks.everywhere": _Key("hooks_everywhere", _switch),
    "prune.automatic": _Key("prune_automatically", _switch),
    "prune.max_age_days": _Key("max_age_days", _count),
    "prune.max_turns": _Key("max_turns", _count),
    "language_model.provider": _Key(
        "language_model", _one_of("none", "claude", "codex", "gemini", "openai")
    ),
    "language_model.model": _Key("language_model_name", _text),
    "language_model.base_url": _Key("language_model_url", _text),
    "language_model.api_key_env": _Key("language_model_key_variable", _text),
    "curate.auto_accept": _Key("accept_proposals", _switch),
    "next.at_session_start": _Key("next_at_session_start", _switch),
    "next.cooldown_hours": _Key("next_cooldown_hours", _count),
}


def init_settings_file(repository: Repository) -> str:
    """What `init` was asked for. It has a file of its own, so `uninstall` can simply delete it."""
    return os.path.join(clone_folder(repository), "init.toml")


def load_settings(repository: Repository) -> Settings:
    """It never fails: what cannot be read is left out, and told in `problems`."""
    loader = _Loader()
    team = os.path.join(repository.root, SHARED_FOLDER, SETTINGS_FILE)
    if repository.has_worktree and os.path.lexists(team):
        label = f"{SHARED_FOLDER}/{SETTINGS_FILE}"
        if os.path.islink(team) or os.path.islink(os.path.dirname(team)):
            loader.complain(label, "is behind a symbolic link, so it is not read")
        else:
            loader.read(team, label, is_team=True)
    folders = user_config_folder(), clone_folder(repository)
    personal = [os.path.join(folder, SETTINGS_FILE) for folder in folders]
    for path in [*personal, init_settings_file(repository)]:
        if os.path.exists(path):
            loader.read(path, path, is_team=False)
    return loader.settings


class _Loader:
    def __init__(self) -> None:
        self.settings = Settings()

    def complain(self, label: str, problem: str, *, about_patterns: bool = False) -> None:
        self._set("problems", (*self.settings.problems, f"{label}: {problem}"))
        if about_patterns:
            self._set("lost_patterns_in", label)

    def _set(self, field: str, value: Any) -> None:
        self.settings = self.settings._replace(**{field: value})

    def read(self, path: str, label: str, *, is_team: bool) -> None:
        try:
            with open(path, "rb") as file:
                data = file.read(_MAX_BYTES + 1)
        except OSError as error:
            self.complain(label, f"cannot be read ({error.strerror})", about_patterns=True)
            return
        text = to_utf8(data)
        if text is None or len(data) > _MAX_BYTES:
            self.complain(label, "is not a settings file of text", about_patterns=True)
            return
        for name, value in self._values(text.decode(), label):
            self._apply(name, value, label, is_team)

    def _values(self, text: str, label: str) -> Iterator[tuple[str, object]]:
        import tomllib

        try:
            yield from _flattened(tomllib.loads(text))
            return
        except (tomllib.TOMLDecodeError, RecursionError):
            pass
        # One bad line must not cost the others: an off switch may be among them.
        lines = split_lines(text)
        if any(re.match(_CONFLICT_MARKER, line) for line in lines):
            self.complain(label, "has conflict markers, so both sides apply")
        table = ""
        for number, statement in _statements(lines):
            quoted = re.sub(r"(?m)=\s*([A-Za-z]+)\s*(#.*)?$", r'= "\1"', statement)  # False, off
            try:
                parsed = tomllib.loads(quoted)
            except (tomllib.TOMLDecodeError, RecursionError):
                is_pattern = "redact" in statement.lower()
                self.complain(label, f"line {number} is not TOML", about_patterns=is_pattern)
                continue
            if heading := re.match(r"\s*\[\s*([^\]]+?)\s*\]", statement):
                table = f"{heading[1]}."
            else:
                yield from _flattened(parsed, table)

    def _apply(self, name: str, value: object, label: str, is_team: bool) -> None:
        name = name.lower().replace("-", "_")
        key = _KEYS.get(name)
        if key is None:
            meant = [known for known in _KEYS if known.endswith(f".{name.rpartition('.')[2]}")]
            hint = f"; did you mean {meant[0]}?" if meant else ""
            self.complain(label, f"{name} is no setting{hint}", about_patterns="redact" in name)
            return
        if is_team and not key.team_may_set:
            self.complain(label, f"{name} is ignored: only your own settings can choose it")
            return
        is_list = key.field == "redact_patterns"
        for each in value if is_list and isinstance(value, list) else [value]:
            try:
                chosen = key.read(each)
            except ValueError as error:
                self.complain(label, f"{name} {error}", about_patterns=is_list)
                continue
            if is_list:  # every file's patterns apply
                self._set(key.field, tuple(dict.fromkeys([*self.settings.redact_patterns, chosen])))
            elif not (is_team and chosen):
                self._set(key.field, chosen)


def _flattened(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _statements(lines: list[str]) -> list[tuple[int, str]]:
    """Each heading or assignment, with its first line's number. Only a list spans lines."""
    found: list[tuple[int, str]] = []
    for number, line in enumerate(lines, 1):
        if re.match(_CONFLICT_MARKER, line) or not line.strip():
            continue
        last = found[-1][1] if found else ""
        in_list = re.match(r"[^=\n]*=\s*\[", last) and not re.search(r"\]\s*(?:#.*)?\Z", last)
        if in_list and not re.match(_STATEMENT, line):
            found[-1] = found[-1][0], f"{found[-1][1]}\n{line}"
        else:
            found.append((number, line))
    return found
