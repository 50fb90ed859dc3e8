"""Settings: the team's, then the user's, then this clone's. A later file wins."""

import os
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from callgraph.text import split_lines, to_utf8
from gitmem.git.repository import Repository
from gitmem.store.folders import SETTINGS_FILE, SHARED_FOLDER, clone_folder, user_config_folder

# A file need not state it. It rises only if an existing key changes its meaning.
_FORMAT = 1
MAX_SETTINGS_BYTES = 100_000
_MAX_PROBLEMS = 20
FORGE_KINDS = ("github", "gitlab", "bitbucket", "bitbucket-server", "azure", "gitea", "gerrit")
# tomllib takes time and memory by the square of a key's parts.
_DEEP_KEY = r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){100}"""
_SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_STATEMENT = r"""\s*(?:\[[\w\s.-]+\]\s*(?:#|$)|[\w.-]+\s*=)"""
_CONFLICT_MARKER = r"(?:<{7}|\|{7}|={7}|>{7})(?: |$)"


class ForgeHost(NamedTuple):
    """Which kind of forge a company's host is."""

    # As remotes name it.
    host: str
    kind: str
    # Its web address, where the remotes do not show that.
    url: str = ""


class Settings(NamedTuple):
    redact_patterns: tuple[str, ...] = ()
    capture: bool = True
    index_memories: bool = True
    share_captured: bool = False
    remind_to_share: bool = True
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
    embedder: str = "local"
    embedder_model: str = ""
    embedder_url: str = ""
    embedder_key_variable: str = ""
    embedder_dimensions: int = 0
    # None leaves these to the model.
    query_prefix: str | None = None
    passage_prefix: str | None = None
    price_per_million: float | None = None
    ask_above_tokens: int = 200_000
    never_embed: tuple[str, ...] = ()
    reranker: str = "none"
    reranker_model: str = ""
    reranker_url: str = ""
    reranker_key_variable: str = ""
    forge_hosts: tuple[ForgeHost, ...] = ()
    fetch_for_why: bool = False
    fetch_seconds: int = 3
    # What was wrong with the files, each naming its own.
    problems: tuple[str, ...] = ()
    # A file whose patterns could not all be read. Nothing may be stored until it is mended.
    lost_patterns_in: str = ""
    # A file whose choice of model or never-embed list is in doubt. Until then nothing is embedded.
    lost_embeddings_in: str = ""


def _switch(value: object) -> bool:
    word = str(value).strip().lower()
    if word not in _SWITCHES:
        raise ValueError("must be true or false")
    return _SWITCHES[word]


def _count(value: object) -> int:
    digits = str(value).strip()
    if not digits.isdecimal() or int(digits) < 1:
        raise ValueError("must be a whole number above 0")
    return int(digits)


def _hours(value: object) -> int:
    digits = str(value).strip()
    if not digits.isdecimal():
        raise ValueError("must be a whole number, 0 or more")
    return int(digits)


def _price(value: object) -> float:
    digits = str(value).strip()
    if not re.fullmatch(r"\d+(?:\.\d+)?", digits):
        raise ValueError("must be a number, 0 or more")
    return float(digits)


def _exact_text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("must be text in quotes")
    return value


def _text(value: object) -> str:
    return _exact_text(value).strip()


def _glob(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("must be a list of patterns as in .gitignore, each in quotes")
    return value


def _one_of(*choices: str) -> Callable[[object], str]:
    def read(value: object) -> str:
        word = str(value).strip().lower()
        if word not in choices:
            raise ValueError(f"must be one of {', '.join(choices)}")
        return word

    return read


def _pattern(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("must be a list of regular expressions, each in quotes")
    import warnings

    try:
        with warnings.catch_warnings(action="ignore"):  # of what a later Python may change
            re.compile(value)
    except (re.error, RecursionError, OverflowError) as error:
        raise ValueError(f"holds an invalid regular expression ({error})") from None
    return value


def _forge_host(value: object) -> ForgeHost:
    if not isinstance(value, dict) or not {"host", "kind"} <= set(value) <= set(ForgeHost._fields):
        raise ValueError('must be a list of the likes of {host = "git.acme.com", kind = "gitlab"}')
    kind = _text(value["kind"]).lower().replace("forgejo", "gitea")
    if kind not in FORGE_KINDS:
        raise ValueError(f"has a kind that is none of {', '.join(FORGE_KINDS)}, forgejo")
    host = _text(value["host"]).lower()
    if not re.fullmatch(r"[\w.-]+", host):
        raise ValueError("has a host that is more than a name; a scheme or a port goes in its url")
    url = _text(value.get("url", "")).rstrip("/")
    if url and not re.fullmatch(r"https?://[\w.-]+(?::\d+)?(?:/[\w.~%-]+)*", url):
        raise ValueError("has a url that is not like https://git.acme.com:8443")
    return ForgeHost(host, kind, url)


class _Key(NamedTuple):
    """How one key of a settings file is read, and which field of `Settings` it sets."""

    field: str
    read: Callable[[object], Any]
    # Whoever wrote the repository may ask for more privacy, and for nothing else.
    team_may_set: bool = False
    # Every file's entries apply.
    is_list: bool = False


_KEYS = {
    "privacy.redact_patterns": _Key("redact_patterns", _pattern, team_may_set=True, is_list=True),
    "memory.capture": _Key("capture", _switch, team_may_set=True),
    "memory.index": _Key("index_memories", _switch, team_may_set=True),
    "memory.share": _Key("share_captured", _switch),
    "memory.remind": _Key("remind_to_share", _switch),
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
    "next.cooldown_hours": _Key("next_cooldown_hours", _hours),
    "embeddings.provider": _Key("embedder", _one_of("local", "openai", "voyage", "none")),
    "embeddings.model": _Key("embedder_model", _text),
    "embeddings.base_url": _Key("embedder_url", _text),
    "embeddings.api_key_env": _Key("embedder_key_variable", _text),
    "embeddings.dimensions": _Key("embedder_dimensions", _count),
    "embeddings.query_prefix": _Key("query_prefix", _exact_text),
    "embeddings.passage_prefix": _Key("passage_prefix", _exact_text),
    "embeddings.price_per_million": _Key("price_per_million", _price),
    "embeddings.ask_above_tokens": _Key("ask_above_tokens", _count),
    "embeddings.never": _Key("never_embed", _glob, team_may_set=True, is_list=True),
    "forge.hosts": _Key("forge_hosts", _forge_host, is_list=True),
    "rerank.provider": _Key("reranker", _one_of("none", "local", "voyage")),
    "rerank.model": _Key("reranker_model", _text),
    "rerank.base_url": _Key("reranker_url", _text),
    "rerank.api_key_env": _Key("reranker_key_variable", _text),
    "forge.fetch_for_why": _Key("fetch_for_why", _switch),
    "forge.fetch_seconds": _Key("fetch_seconds", _count),
}


def init_settings_file(repository: Repository) -> str:
    """Name the file of what `init` was asked for. It is apart, so `uninstall` can delete it."""
    return os.path.join(clone_folder(repository), "init.toml")


def settings_files(repository: Repository) -> list[str]:
    """Name the team's file and then the personal ones. Each overrides those before it."""
    return [
        os.path.join(repository.root, SHARED_FOLDER, SETTINGS_FILE),
        os.path.join(user_config_folder(), SETTINGS_FILE),
        os.path.join(clone_folder(repository), SETTINGS_FILE),
        init_settings_file(repository),
    ]


def load_settings(repository: Repository) -> Settings:
    """Read all settings. It never fails: what cannot be read is left out and in `problems`."""
    loader = _Loader()
    team, *personal = settings_files(repository)
    label = f"{SHARED_FOLDER}/{SETTINGS_FILE}"
    if repository.has_worktree and os.path.lexists(team):
        if os.path.islink(team) or os.path.islink(os.path.dirname(team)):
            loader.complain(label, "is behind a symbolic link, so it is not read")
        else:
            loader.read(team, label, is_team=True)
    elif repository.is_sparse or not repository.has_worktree:
        loader.read_from_git(repository, label)
    for path in personal:
        if os.path.exists(path):
            loader.read(path, path, is_team=False)
    return loader.settings


def load_user_settings() -> Settings:
    """Read the user's own settings alone, for a command that runs outside any repository."""
    loader = _Loader()
    path = os.path.join(user_config_folder(), SETTINGS_FILE)
    if os.path.exists(path):
        loader.read(path, path, is_team=False)
    return loader.settings


class _Loader:
    """Applies one file after another to `settings`. A `label` names a file in messages."""

    def __init__(self) -> None:
        self.settings = Settings()

    def complain(self, label: str, problem: str, *, about_patterns: bool = False) -> None:
        """Note a problem. With `about_patterns`, it may have cost a redaction pattern."""
        problems = self.settings.problems
        if len(problems) < _MAX_PROBLEMS:
            self._set("problems", (*problems, f"{label}: {problem[:300]}"))
        elif len(problems) == _MAX_PROBLEMS:
            self._set("problems", (*problems, f"{label}: has more problems"))
        if about_patterns:
            self._set("lost_patterns_in", label)

    def _doubt_embeddings(self, label: str, text: str, *, is_team: bool) -> None:
        """Stop embedding if a lost line may have withheld a folder, or have chosen the server."""
        signs = r"\bnever"
        if not is_team:  # the team's file cannot choose a server
            signs += "|embeddings|rerank"
        if re.search(signs, text, re.IGNORECASE):
            self._set("lost_embeddings_in", label)

    def _set(self, field: str, value: Any) -> None:
        self.settings = self.settings._replace(**{field: value})

    def read(self, path: str, label: str, *, is_team: bool) -> None:
        try:
            with open(path, "rb") as file:
                data = file.read(MAX_SETTINGS_BYTES + 1)
        except OSError as error:
            self.complain(label, f"cannot be read ({error.strerror})", about_patterns=True)
            return
        self._load(data, label, is_team)

    def read_from_git(self, repository: Repository, path: str) -> None:
        """Read the team's file from HEAD: its wish for privacy holds without a checkout."""
        entry = repository.git.run("ls-tree", "HEAD", "--", path, accept=(0, 128)).split()
        if not entry:
            return
        mode, _, oid, *_ = entry
        if not mode.startswith(b"100"):  # it is no regular file
            return
        if blob := repository.objects.read(oid.decode()):
            self._load(blob.data, path, is_team=True)
        else:
            problem = f"is not in this clone; `git sparse-checkout add {SHARED_FOLDER}` fetches it"
            self.complain(path, problem, about_patterns=True)
            self._set("lost_embeddings_in", path)
        repository.objects.close()

    def _load(self, data: bytes, label: str, is_team: bool) -> None:
        text = to_utf8(data)
        if text is None or len(data) > MAX_SETTINGS_BYTES:
            problem = f"is not a settings file of text, of at most {MAX_SETTINGS_BYTES // 1000} KB"
            self.complain(label, problem, about_patterns=True)
            return
        if text.count(b".") >= 100 and re.search(_DEEP_KEY, text.decode()):
            self.complain(label, "has a key that is nested too deeply", about_patterns=True)
            return
        values = list(self._values(text.decode(), label, is_team))
        for name, value in values:
            if name == "format" and str(value) not in ("", str(_FORMAT)):
                # What it keeps private is unknown, so nothing may be stored.
                problem = f"has format {str(value)[:20]}, so it is not read; upgrade gitmem"
                self.complain(label, problem, about_patterns=True)
                return
        for name, value in values:
            if name != "format":
                self._apply(name, value, label, is_team)

    def _values(self, text: str, label: str, is_team: bool) -> Iterator[tuple[str, object]]:
        """Yield each key of a file, by its dotted name, with its value."""
        import tomllib

        try:
            yield from _flatten(tomllib.loads(text))
        except (ValueError, RecursionError):
            yield from self._salvage(text, label, is_team)

    def _salvage(self, text: str, label: str, is_team: bool) -> Iterator[tuple[str, object]]:
        """Read a file that is not TOML a statement at a time: an off switch may be among them."""
        import tomllib

        lines = split_lines(text)
        if any(re.match(_CONFLICT_MARKER, line) for line in lines):
            self.complain(label, "has conflict markers, so both sides apply")
        table = ""
        for number, statement in _statements(lines):
            quoted = re.sub(r"(?m)=\s*([A-Za-z]+)\s*(#.*)?$", r'= "\1"', statement)  # False, off
            try:
                values = list(_flatten(tomllib.loads(quoted), table))
            except (ValueError, RecursionError):
                is_pattern = "redact" in statement.lower()
                self.complain(label, f"line {number} is not TOML", about_patterns=is_pattern)
                self._doubt_embeddings(label, table + statement, is_team=is_team)
                continue
            if heading := re.match(r"\s*\[([^\]]+)\]", statement):
                table = f"{heading[1].strip()[:200]}."
            else:
                yield from values

    def _apply(self, name: str, value: object, label: str, is_team: bool) -> None:
        name = name.lower().replace("-", "_")
        key = _KEYS.get(name)
        if key is None:
            problem = f"{name} is no setting{_spelling_hint(name)}"
            self.complain(label, problem, about_patterns="redact" in name)
            self._doubt_embeddings(label, name, is_team=is_team)
            return
        if is_team and not key.team_may_set:
            self.complain(label, f"{name} is ignored: only your own settings can choose it")
            return
        entries = [value]
        if key.is_list and isinstance(value, list):
            entries = value
        valid = []
        for entry in entries:
            try:
                valid.append(key.read(entry))
            except ValueError as error:
                is_pattern = key.field == "redact_patterns"
                self.complain(label, f"{name} {error}", about_patterns=is_pattern)
                self._doubt_embeddings(label, name, is_team=is_team)
        if key.is_list:
            self._extend(key.field, valid)
        elif valid:
            (chosen,) = valid
            if not (is_team and chosen):  # the team may only switch things off
                self._set(key.field, chosen)

    def _extend(self, field: str, entries: list[str]) -> None:
        joined = (*getattr(self.settings, field), *entries)
        # Among globs a repeat stays, since it may overrule a `!` before it.
        if field == "redact_patterns":
            joined = tuple(dict.fromkeys(joined))
        self._set(field, joined)


def _spelling_hint(name: str) -> str:
    """Suggest the setting that has the same name in another table, if there is one."""
    _, _, last_part = name.rpartition(".")
    for known in _KEYS:
        if known.endswith(f".{last_part}"):
            return f"; did you mean {known}?"
    return ""


def _flatten(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    """Yield each value in nested tables with its dotted name."""
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _statements(lines: list[str]) -> list[tuple[int, str]]:
    """Return each heading or assignment with its first line's number. Only a list spans lines."""
    statements: dict[int, list[str]] = {}
    start = 0
    in_list = False
    for number, line in enumerate(lines, 1):
        if re.match(_CONFLICT_MARKER, line) or not line.strip():
            continue
        if in_list and not re.match(_STATEMENT, line):
            statements[start].append(line)
        else:
            start = number
            statements[start] = [line]
            in_list = bool(re.match(r"[^=]*=\s*\[", line))
        if in_list and re.search(r"\]\s*+(?:#|\Z)", line):
            in_list = False
    return [(number, "\n".join(statement)) for number, statement in statements.items()]
