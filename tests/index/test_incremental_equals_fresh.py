"""After any run of git operations, the index that followed along equals one built from nothing."""

import random
import shutil

import pytest

from fixtures.repos.builder import GitRepo
from gitmem.api import Gitmem
from gitmem.index import state, sync
from gitmem.store.keywords import Keywords
from tests.calls.support import graph_contents
from tests.support import cache_of, function, index_contents

WORDS = ["amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "heron"]
STEPS = 36


class Developer:
    """Does random things, which git may refuse or leave in conflict."""

    def __init__(self, repo, seed):
        self.repo = repo
        self.random = random.Random(seed)
        self.count = 0

    def word(self):
        self.count += 1
        return f"{self.random.choice(WORDS)}_{self.count}"

    def some_file(self):
        files = sorted(p for p in self.repo.path.glob("src/*") if p.is_file())
        return str(self.random.choice(files).relative_to(self.repo.path)) if files else "src/none"

    def some_branch(self):
        return self.random.choice(
            self.repo.git("for-each-ref", "--format=%(refname:short)", "refs/heads").split()
        )

    def calling_module(self):
        """It imports from, inherits from and calls modules that come and go."""
        other, parent = self.random.sample(WORDS[:3], 2)
        lines = [f"from {other} import *", f"import {parent}", "make().run()"]
        lines += self.random.sample(
            [
                f"class Job({parent}.Job):\n    def run(self): super().run()",
                "class Job:\n    def run(self): make()",
                "def make(): return Job()",
            ],
            self.random.randint(1, 2),
        )
        return "\n".join(lines) + "\n"

    def edit(self):
        word = self.word()
        new = {
            f"src/{word}.py": function(word),
            f"src/{word}.md": f"# {word}\n\nAbout {word}.\n",
            f"src/{word}.go": f"package p\n\nfunc {word}() {{}}\n",
            f"src/{word}.bin": f"\0{word}",
            self.some_file(): function(word) + function(self.random.choice(WORDS)),
            f"src/{self.random.choice(WORDS)}.py": self.calling_module(),
            f"src/{self.random.choice(WORDS[:3])}.py": self.calling_module(),
            ".gitmemignore": f"{self.random.choice(WORDS)}*\n",
        }
        self.repo.write(dict([self.random.choice(list(new.items()))]))

    def commit(self):
        self.edit()
        self.repo.commit(f"Work on {self.word()}")

    def amend(self):
        self.edit()
        self.repo.run("commit", "--all", "--amend", "--allow-empty", "-m", f"Amended {self.word()}")

    def branch(self):
        self.repo.run("switch", "-c", self.word(), self.random.choice(["HEAD", "HEAD^"]))
        self.commit()

    def checkout(self):
        self.repo.run("checkout", "--merge", self.some_branch())

    def merge(self):
        self.repo.run("merge", "--autostash", "--no-edit", self.some_branch())

    def rebase(self):
        if self.repo.run("rebase", "--autostash", self.some_branch()).returncode:
            Gitmem(self.repo.path).index()  # caught in the middle of the conflict
            self.repo.run("rebase", "--abort")

    def reset(self):
        self.repo.run("reset", self.random.choice(["--hard", "--soft", "--mixed"]), "HEAD^")

    def stash(self):
        self.edit()
        self.repo.run("stash", *self.random.choice([["push", "-u"], ["push"], ["pop"]]))

    def rename(self):
        old = self.some_file()
        self.repo.run("mv", old, f"src/{self.word()}.{old.rpartition('.')[2]}")
        if self.random.random() < 0.6:
            self.repo.commit(f"Rename {old}")

    def delete(self):
        (self.repo.path / self.some_file()).unlink(missing_ok=True)

    def actions(self):
        """Each kind of operation, several times, in a random order."""
        kinds = [self.edit, self.commit, self.amend, self.branch, self.checkout, self.merge]
        kinds += [self.rebase, self.reset, self.stash, self.rename, self.delete, self.commit]
        actions = kinds * (STEPS // len(kinds))
        self.random.shuffle(actions)
        return actions


def counts(repo):
    summary = state.load_summary(Keywords(cache_of(repo).keywords))
    return summary.files, summary.records, summary.unindexed


@pytest.mark.parametrize("seed", range(6))
def test_incremental_equals_fresh(repo, tmp_path, monkeypatch, seed):
    if seed % 3:  # in so small a repository, churn would otherwise force a rebuild at most steps
        monkeypatch.setattr(sync, "_MAX_CHURN", 1e9)
    developer = Developer(repo, seed)
    repo.write({f"src/{word}.py": developer.calling_module() for word in WORDS[:3]})
    for _ in range(5):
        developer.commit()
    done, graphs = [], set()
    for action in developer.actions():
        action()
        done.append(action.__name__)
        if developer.random.random() < 0.25:
            continue  # let changes pile up between syncs
        Gitmem(repo.path).index()
        fresh = GitRepo(tmp_path / "fresh", create=False)
        shutil.copytree(repo.path, fresh.path, ignore=shutil.ignore_patterns("gitmem"))
        Gitmem(fresh.path).index()
        assert index_contents(repo) == index_contents(fresh), done
        assert counts(repo) == counts(fresh), done
        assert graph_contents(repo) == graph_contents(fresh), done
        graphs.add(repr([call for call in graph_contents(repo)["calls"] if "resolved" in call]))
        for paths in (["*.py"], [developer.some_file()]):
            ids = [
                {
                    hit["id"]
                    for hit in Gitmem(each.path).search("work rename", paths=paths, limit=99)[
                        "results"
                    ]
                }
                for each in (repo, fresh)
            ]
            assert ids[0] == ids[1], done
        shutil.rmtree(fresh.path)
    assert len(graphs) > 1, "the edges never changed"
