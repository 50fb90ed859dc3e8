import contextlib
from pathlib import Path

from gitmem.api import Gitmem, Progress
from gitmem.forge.store import Discussions
from gitmem.git.repository import Repository
from gitmem.store.folders import SETTINGS_FILE, user_config_folder
from gitmem.workspace import Workspace


class Notices(Progress):
    def __init__(self):
        self.said = ""

    def say(self, message):
        self.said += f"{message}\n"


def sync(repo, **options):
    return Gitmem(repo.path).forge.sync(**options)


@contextlib.contextmanager
def stored(repo):
    with Workspace(Repository(str(repo.path))) as workspace:
        yield Discussions(workspace.facts)


def get(repo, label):
    with stored(repo) as discussions:
        return discussions.get(label)


def comments(repo, label):
    with stored(repo) as discussions:
        return discussions.comments(label)


def texts(repo, label):
    return [comment.body for comment in comments(repo, label)]


def labels_of(repo, commit):
    with stored(repo) as discussions:
        return [pull.label for pull in discussions.of_commit(commit)]


def is_on_disk(repo, text):
    """Tell whether any of gitmem's files in the clone holds a text."""
    files = (path for path in (repo.path / ".git" / "gitmem").rglob("*") if path.is_file())
    return any(text.encode() in path.read_bytes() for path in files)


def set_own_settings(text):
    path = Path(user_config_folder(), SETTINGS_FILE)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def squashed_fix(repo, github):
    """Make issue #1 and the pull request #2 that fixes it, each with comments."""
    repo.commit("Start", {"pay.py": "TRIES = 1\n"})
    issue = github.add_issue("Payments fail", "One in ten fails.", author="carl")
    github.add_comment(issue, "The bank drops calls.")
    pull = github.add_pull("Retry thrice", "Fixes #1")
    github.add_comment(pull, "Thanks.", author="helper[bot]", association="NONE")
    github.add_review(pull, "Three is what the bank advises.")
    github.add_line_comment(pull, "Why three?", "pay.py", "-TRIES = 1\n+TRIES = 3")
    commit = repo.commit("Retry thrice (#2)", {"pay.py": "TRIES = 3\n"})
    github.merge(pull, commit)
    return commit


def add_many(github, count):
    """Add issues, each with one comment, and return their numbers."""
    numbers = [github.add_issue(f"Issue {each}") for each in range(count)]
    for number in numbers:
        github.add_comment(number, f"Said on {number}.")
    return numbers
