"""`why --diff --annotations` writes GitHub's workflow commands, and nobody's text adds one."""

import re

from gitmem.api import Gitmem
from gitmem.cards.annotations import review_annotations
from tests.review.changes import REWRITTEN, with_a_fix


def annotations(repo, **options):
    return review_annotations(Gitmem(repo.path).why_diff(**options))


def test_a_renamed_file_is_named_as_it_is_now_and_text_stays_text(repo):
    with_a_fix(repo)
    message = repo.git("log", "-1", "--format=%B")
    repo.git("commit", "--quiet", "--amend", "-m", f"100% ##[error] ::error::{message}")
    repo.write({"net.py": None, "new, net.py": REWRITTEN})
    repo.git("add", "--all")
    (line,) = annotations(repo, staged=True).splitlines()
    assert re.match(r"::warning file=new%2C net.py,line=\d+,endLine=\d+,title=gitmem::", line)
    assert "100%25 ## [error]" in line
    assert "%0A" in line


def test_a_use_that_is_left_behind_is_marked_where_it_stands(repo):
    files = {
        "lib.py": "def weigh():\n    return 1\n",
        "app.py": "from lib import weigh\n\nweigh()\n",
    }
    repo.commit("Start", files)
    repo.write({"lib.py": "OTHER = 2\n"})
    command = (
        "::warning file=app.py,line=3,endLine=3,title=gitmem::Still uses weigh, which is removed"
    )
    assert command in annotations(repo).splitlines()


def test_only_shared_memories_are_shown(repo):
    with_a_fix(repo)
    gitmem = Gitmem(repo.path)
    gitmem.remember("Mirrors must never get cookies.", about=["fetch"], kind="decision")
    gitmem.remember("Bob broke this once.", about=["fetch"], kind="lesson", scope="private")
    repo.commit("Note the rule")
    repo.write({"net.py": REWRITTEN})
    assert "Bob broke" in str(gitmem.why_diff()["decisions"])
    assert "Mirrors must never" in annotations(repo)
    assert "Bob broke" not in annotations(repo)
