"""What libraries and frameworks do by convention, which the code that uses them does not show.

This is the one table of such names. Each kind of row feeds a general rule, so a new framework is a
new row. A row holds for its language's whole family: Java's are also Kotlin's.
"""

import re
from functools import cache
from typing import NamedTuple

from callgraph.languages import family_of

# The kinds of row. Each says what `pattern` must match as a whole, and what `means` is.

# A function that returns its first argument, or something that passes for it.
RETURNS_ARGUMENT = "returns argument"
# The same, but only if that argument is a function.
WRAPS_FUNCTION = "wraps function"
# A method of a task that has it run. It means the task's method; without one, the task itself.
QUEUES = "queues"
# A method that returns the task that it is called on, with other options.
CONFIGURES_TASK = "configures task"
# An annotation that generates methods for a field. It means their names: see `renamed`.
GENERATES_GETTER = "generates getter"
GENERATES_SETTER = "generates setter"
# A method that is called by other names than its own. Both are templates: see `renamed`.
IS_CALLED_AS = "is called as"
# The name of what runs around each test of its class or file, and a decorator that says so.
SETS_UP = "sets up"
MARKS_SET_UP = "marks set-up"
# A function whose arguments are the names of the fixtures that a test needs.
NAMES_FIXTURES = "names fixtures"
# The name of a file, or of a function, whose set-up is for all the tests in its folder.
SETS_UP_FOLDER = "sets up folder"


class Convention(NamedTuple):
    language: str
    kind: str
    pattern: str
    means: str = ""


# fmt: off
CONVENTIONS = (
    Convention("javascript", RETURNS_ARGUMENT, r"Object\.(create|freeze|seal)|structuredClone"),
    Convention("javascript", RETURNS_ARGUMENT, r"Promise\.resolve|(React\.)?(memo|forwardRef)"),
    Convention("javascript", WRAPS_FUNCTION, r"(\w+\.)?(memo|forwardRef|observer|useCallback)"),
    Convention("javascript", WRAPS_FUNCTION, r"(\w+\.)?(debounce|throttle|memoize|once)"),

    # Celery; Dramatiq; Django's tasks and RQ; Procrastinate; Huey; Ray
    Convention("python", QUEUES, r"(delay|apply_async)(_on_commit)?|apply|s|si|signature"),
    Convention("python", QUEUES, r"send|send_with_options|a?enqueue|defer|defer_async"),
    Convention("python", QUEUES, r"schedule|remote"),
    Convention("python", CONFIGURES_TASK, r"using|configure|options"),
    # Active Job and Sidekiq
    Convention("ruby", QUEUES, r"perform_(later|now|async|in|at|inline|sync|bulk)", "perform"),
    Convention("ruby", CONFIGURES_TASK, r"set"),
    # Laravel
    Convention("php", QUEUES, r"dispatch(Sync|Now|If|Unless|AfterResponse)?", "handle"),

    # Lombok
    Convention("java", GENERATES_GETTER, r"Data|Value|Getter", "get{Name} is{Name}"),
    Convention("java", GENERATES_SETTER, r"Data|Setter", "set{Name}"),
    Convention("java", GENERATES_SETTER, r"With", "with{Name}"),
    # Eloquent
    Convention("php", IS_CALLED_AS, "scope{Name}", "{name}"),

    Convention("python", SETS_UP, r"(setUp|tearDown)(Class|Module|TestData)?|pytestmark"),
    Convention("python", SETS_UP, r"async(SetUp|TearDown)"),
    Convention("python", SETS_UP, r"(setup|teardown)(_method|_class|_function|_module)?"),
    Convention("python", MARKS_SET_UP, r"autouse\s*=\s*True"),
    Convention("python", NAMES_FIXTURES, r"usefixtures|getfixturevalue"),
    Convention("python", SETS_UP_FOLDER, r"conftest\.py"),
    Convention("ruby", SETS_UP, r"(before_|after_)?(setup|teardown)"),
    Convention("php", SETS_UP, r"setUp(BeforeClass)?|tearDown(AfterClass)?"),
    Convention("java", SETS_UP, r"setUp|tearDown"),
    Convention("java", MARKS_SET_UP, r"@(Before|After)(Each|All|Class|Method|Test)?\b"),
    Convention("csharp", SETS_UP, r"InitializeAsync|Dispose(Async)?"),
    Convention("csharp", MARKS_SET_UP, r"\[(OneTime)?(SetUp|TearDown)\b"),
    Convention("csharp", MARKS_SET_UP, r"\[(Test|Class)(Initialize|Cleanup)\b"),
    Convention("swift", SETS_UP, r"(setUp|tearDown)(WithError)?"),
    Convention("cpp", SETS_UP, r"(SetUp|TearDown)(TestSuite)?"),
    Convention("go", SETS_UP, r"(Setup|TearDown)(Test|Suite)|(Before|After)Test|TestMain"),
    Convention("go", SETS_UP_FOLDER, r"TestMain"),
)
# fmt: on


@cache
def rows(language: str, kind: str) -> tuple[Convention, ...]:
    """List the conventions of one kind that hold for a language."""
    family = family_of(language)
    return tuple(
        row for row in CONVENTIONS if row.kind == kind and family_of(row.language) == family
    )


@cache
def pattern(language: str, kind: str) -> re.Pattern[str]:
    """Join the patterns of a kind into one. Where there is none, it matches nothing."""
    return re.compile("|".join(row.pattern for row in rows(language, kind)) or r"(?!)")


def applies(language: str, kind: str, text: str) -> bool:
    """Tell whether a convention of this kind is about this text."""
    return pattern(language, kind).fullmatch(text) is not None


def meanings(language: str, kind: str, text: str) -> list[str]:
    """List what each convention of this kind makes of a text."""
    if not applies(language, kind, text):
        return []
    return [row.means for row in rows(language, kind) if re.fullmatch(row.pattern, text)]


def renamed(name: str, old: str, new: str) -> str | None:
    """Take a name from one template to another: `isOpen`, from `is{Name}` to `{name}`, is `open`.

    Returns None if it does not fit the first.
    """
    prefix, _, _ = old.partition("{")
    stem = name.removeprefix(prefix)
    if not stem or not name.startswith(prefix) or (prefix and stem[0].islower()):
        return None
    return new.format(name=stem[0].lower() + stem[1:], Name=stem[0].upper() + stem[1:])


def called_names(language: str, defined: str) -> list[str]:
    """List the other names by which a definition that has `GENERATED_NAMES` may be called."""
    names = (renamed(defined, own, called) for own, called in _renamings(language))
    return [name for name in names if name]


def defined_names(language: str, called: str) -> list[str]:
    """List the names of the definitions that a call of this name may mean by convention."""
    names = (renamed(called, template, own) for own, template in _renamings(language))
    return [name for name in names if name]


def is_run_by_queue(language: str, method: str) -> bool:
    """Tell whether queueing a task runs its method of this name."""
    return any(row.means == method for row in rows(language, QUEUES))


@cache
def _renamings(language: str) -> list[tuple[str, str]]:
    """List the templates of a definition's name, each with that of a name it is called by."""
    pairs = [(row.pattern, row.means) for row in rows(language, IS_CALLED_AS)]
    for row in rows(language, GENERATES_GETTER) + rows(language, GENERATES_SETTER):
        pairs += [("{name}", template) for template in row.means.split()]
    return pairs
