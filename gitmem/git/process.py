"""Start git in a known state, whatever the user's settings and environment."""

import contextlib
import copy
import os
import re
import subprocess
from collections.abc import Iterable, Sequence
from functools import cached_property

from gitmem.errors import GitmemError
from gitmem.log import log_debug

TIMEOUT_SECONDS = 600

if os.name == "nt":
    # Or Windows would run a git.exe that lies in the repository, in preference to PATH's.
    os.environ.setdefault("NODEFAULTCURRENTDIRECTORYINEXEPATH", "1")

# A hook exports these, and they would point git at another repository or index.
LOCATION_VARIABLES = frozenset(
    {
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_COMMON_DIR",
        "GIT_CONFIG",
        "GIT_DIR",
        "GIT_GRAFT_FILE",
        "GIT_IMPLICIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_OBJECT_DIRECTORY",
        "GIT_PREFIX",
        "GIT_SHALLOW_FILE",
        "GIT_WORK_TREE",
    }
)
_FIXED_VARIABLES = {
    # A partial clone would fetch what it lacks. The second line stops gits too old for the first.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",
    # `git status` would otherwise take the index lock from under the user's own commands.
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_LITERAL_PATHSPECS": "0",
    "GIT_GLOB_PATHSPECS": "0",
    "GIT_NOGLOB_PATHSPECS": "0",
    "GIT_ICASE_PATHSPECS": "0",
    "GIT_DIFF_OPTS": "",
    "LC_ALL": "C",
}
_FIXED_SETTINGS = (
    "color.ui=never",
    "core.fsmonitor=",  # before 2.36, git would run a program named `false`
    "diff.orderFile=/dev/null",  # git for Windows knows this name too
    "grep.column=false",
    "i18n.logOutputEncoding=UTF-8",
    "log.follow=false",
    "log.showRoot=true",
    "log.showSignature=false",
    "submodule.recurse=false",
)
# These pass the work tree's files through whatever program the attributes name.
_FILTERING_COMMANDS = frozenset({"status", "diff", "diff-files", "diff-index"})
# These write an index or a ref, which is when git runs hooks. `diff` may refresh the index.
_WRITING_COMMANDS = frozenset({"diff", "fast-import", "fetch", "init", "push", "read-tree"})
_SIGNS_OF_A_PARTIAL_CLONE = (
    "promisor remote",
    "not a tree object",
    "unable to read tree",
    "' not allowed",  # an old git tried to fetch, and GIT_ALLOW_PROTOCOL stopped it
)
_FIRST_WITH_REFETCH = (2, 36)


class GitFailed(GitmemError):
    """Git ended with an error. `stdout` holds what it had written by then."""

    def __init__(self, arguments: Sequence[str], stderr: bytes, stdout: bytes = b"") -> None:
        self.reason = _reason_in(stderr)
        self.stdout = stdout
        message = f"git {arguments[0]} failed: {self.reason}"
        if any(sign in self.reason for sign in _SIGNS_OF_A_PARTIAL_CLONE):
            message = (
                "this clone lacks files that the answer needs, and gitmem never fetches; "
                f"`{command_to_fetch_missing()}` brings them ({message})"
            )
        super().__init__(message)


def _reason_in(stderr: bytes) -> str:
    lines = stderr.decode(errors="replace").strip().splitlines() or ["no message"]
    for line in lines:
        if line.startswith("fatal: "):
            return line.removeprefix("fatal: ")
    return lines[-1]


class GitInterrupted(GitmemError):
    """Git gave no answer at all. Callers may take a `GitFailed` for an answer, but never this."""

    def __init__(self, command: str, cause: str = "it did not finish in time") -> None:
        super().__init__(f"git {command} failed: {cause}")


def command_to_fetch_missing() -> str:
    """Return the command with which the user's git fetches all that a partial clone lacks."""
    major, minor, *_ = re.findall(rb"\d+", Git(os.sep, {}).run("version"))
    if (int(major), int(minor)) >= _FIRST_WITH_REFETCH:
        return "git fetch --refetch --no-filter"
    return (
        "git rev-list --objects --all --missing=print | sed -n 's/^?//p' | "
        "git -c fetch.negotiationAlgorithm=noop fetch --no-filter --stdin origin"
    )


def decode(raw: bytes) -> str:
    """Decode git's output. A path need not be UTF-8: `encode` gives its bytes back."""
    return raw.decode(errors="surrogateescape")


def encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def escape_path(path: str) -> str:
    """Write each byte of a path that is not UTF-8 as `\\xfe`, for a file that must be UTF-8."""
    return encode(path).decode(errors="backslashreplace")


def unescape_path(path: str) -> str:
    return re.sub(r"\\x([89a-f][0-9a-f])", lambda byte: decode(bytes.fromhex(byte[1])), path)


def as_input(lines: Iterable[str]) -> bytes:
    """Join ids or revisions for a command that reads them from its input, one a line."""
    return "".join(f"{line}\n" for line in lines).encode()


def literal(path: str) -> str:
    """Make a pathspec that matches this very path, whatever characters it holds."""
    return f":(literal){path}"


def escape_pattern(text: bytes) -> bytes:
    """Escape text for an extended regular expression."""
    return re.sub(rb"[][\\.*+?^$(){}|]", rb"\\\g<0>", text)


class Git:
    """Runs git in a folder. `location` holds the variables that name the repository.

    The `with_…` methods return a changed copy.
    """

    def __init__(self, directory: str, location: dict[str, str]) -> None:
        self._directory = directory
        inherited = {
            name: value for name, value in os.environ.items() if name not in LOCATION_VARIABLES
        }
        self._environment = {**inherited, **_FIXED_VARIABLES, **location}
        self._follows_replace_refs = False

    def with_replace_refs(self, is_on: bool) -> "Git":
        """Return a git that does or does not heed them. Without them, an id has one content."""
        changed = self.with_variables({})
        changed._follows_replace_refs = is_on
        return changed

    def with_variables(self, variables: dict[str, str]) -> "Git":
        changed = copy.copy(self)
        changed._environment = self._environment | variables
        vars(changed).pop("filters", None)  # the variables may define others
        return changed

    def with_settings(self, settings: Sequence[tuple[str, str]]) -> "Git":
        """Add settings as variables. Unlike `-c`, that takes any key and hides tokens."""
        given = self._environment.get("GIT_CONFIG_COUNT", "")
        first = int(given) if given.isdecimal() else 0
        variables = {"GIT_CONFIG_COUNT": str(first + len(settings))}
        for number, (key, value) in enumerate(settings, first):
            variables[f"GIT_CONFIG_KEY_{number}"] = _argument(key)
            variables[f"GIT_CONFIG_VALUE_{number}"] = _argument(value)
        return self.with_variables(variables)

    @cached_property
    def filters(self) -> frozenset[str]:
        """The names of the filters that any settings file defines."""
        return self._names_in("filter", "clean|process")

    def _names_in(self, section: str, keys: str) -> frozenset[str]:
        """Return each NAME for which `section.NAME.KEY` is set. `keys` is a pattern."""
        pattern = rf"^{section}\..*\.({keys})$"
        names = self.fields("config", "-z", "--name-only", "--get-regexp", pattern, accept=(0, 1))
        return frozenset(name.removeprefix(f"{section}.").rpartition(".")[0] for name in names)

    def _without_hooks(self) -> "Git":
        """Turn off hook files, and the hooks that settings define since git 2.54."""
        settings = [(f"hook.{name}.enabled", "false") for name in self._names_in("hook", "event")]
        return self.with_settings([("core.hooksPath", os.devnull), *settings])

    def _without_filters(self) -> "Git":
        """Turn off each filter by name, as git has no one switch for them."""
        settings = []
        for name in self.filters:
            settings.append((f"filter.{name}.clean", ""))
            settings.append((f"filter.{name}.process", ""))
            settings.append((f"filter.{name}.required", "false"))
        return self.with_settings(settings)

    def reaching_remotes(self) -> "Git":
        """Return a git that may use the protocols that the user's own git may."""
        changed = self.with_variables({})
        del changed._environment["GIT_ALLOW_PROTOCOL"]
        if (allowed := os.environ.get("GIT_ALLOW_PROTOCOL")) is not None:
            changed._environment["GIT_ALLOW_PROTOCOL"] = allowed
        return changed

    def start(
        self,
        *arguments: str,
        stdin: int = subprocess.DEVNULL,
        stdout: int = subprocess.PIPE,
        stderr: int = subprocess.DEVNULL,
        streaming: bool = True,
        detached: bool = False,
    ) -> subprocess.Popen[bytes]:
        """Start a command. Whoever does must `stop` it.

        With `streaming`, git writes each result as it has it. One that is `detached` has no
        terminal to ask anything on.
        """
        log_debug(" ".join(["git", *arguments]))
        settings = []
        for setting in _FIXED_SETTINGS:
            settings += ["-c", setting]
        # Before git 2.42 the setting, if it is true, overrides the option.
        if not self._follows_replace_refs:
            settings += ["--no-replace-objects", "-c", "core.useReplaceRefs=false"]
        git = self
        if arguments[0] in _FILTERING_COMMANDS:
            git = git._without_filters()
        if arguments[0] in _WRITING_COMMANDS:
            git = git._without_hooks()
        try:
            return subprocess.Popen(
                ["git", "--no-pager", *settings, *map(_argument, arguments)],
                cwd=self._directory,
                # Unless told otherwise, git writes to a pipe once for each commit.
                env={**git._environment, "GIT_FLUSH": str(int(streaming))},
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                start_new_session=detached,
            )
        except FileNotFoundError as error:
            if not os.path.isdir(self._directory):
                raise GitmemError(f"the folder {self._directory} is gone") from error
            raise GitmemError("git is not on PATH; install git 2.31 or later") from error

    def run(self, *arguments: str, stdin: bytes = b"", accept: Sequence[int] = (0,)) -> bytes:
        """Return a command's output. Raises `GitFailed` for an exit code not in `accept`."""
        with self.start(
            *arguments, stdin=subprocess.PIPE, stderr=subprocess.PIPE, streaming=False
        ) as process:
            try:
                stdout, stderr = process.communicate(stdin, TIMEOUT_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
                raise GitInterrupted(arguments[0]) from None
            except BaseException:  # such as a hook's deadline, which must not wait for git
                process.kill()
                raise
        if process.returncode < 0:
            raise GitInterrupted(arguments[0], f"signal {-process.returncode} ended it")
        if process.returncode not in accept:
            raise GitFailed(arguments, stderr, stdout)
        return stdout

    def fields(
        self, *arguments: str, stdin: bytes = b"", accept: Sequence[int] = (0,)
    ) -> list[str]:
        """Run a command that is given `-z`, and split its output."""
        return decode(self.run(*arguments, stdin=stdin, accept=accept)).split("\0")[:-1]


def _argument(text: str) -> str:
    # Under a locale that is not UTF-8, this still hands git the bytes that it gave us.
    return os.fsdecode(encode(text))


def stop(process: subprocess.Popen[bytes]) -> None:
    """End a git that may still be running, and close its pipes."""
    # Closing its input fails if it has ended with a request unread.
    with contextlib.suppress(OSError), process:
        process.kill()
