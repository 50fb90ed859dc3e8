"""A small project with a forge on loopback."""

from gitmem.api import Gitmem
from tests.support import screen

BEFORE = [
    "def charge(card, cents):",
    "    request = build_request(card, cents)",
    "    request.sign(merchant_key())",
    "    return gateway.send(request)",
]
WAIT = "    request.timeout_seconds = 37"
AFTER = [*BEFORE[:3], WAIT, BEFORE[3]]
LINE = "pay.py:4"
WHY_37 = "The bank's proxy drops a call after 40 seconds, so we give up just before that."


def source(lines):
    return {"pay.py": "".join(f"{line}\n" for line in lines)}


def hunk(last=WAIT, above=BEFORE[:3], sign="+"):
    return "\n".join([*(f" {line}" for line in above), sign + last])


class Shop:
    """Its pull requests are opened by ann, and reviewed by bob."""

    def __init__(self, repo, github):
        self.repo, self.github = repo, github
        self.api = Gitmem(repo.path)
        repo.git("remote", "add", "origin", "https://github.com/acme/shop.git")
        repo.day = 400  # after the forge's clock, as when a branch is amended during its review
        repo.commit("Charge cards", source(BEFORE))

    def open(self, body="", title="Set a timeout"):
        return self.github.add_pull(title, body)

    def review(self, pull, *posts, on=None, path="pay.py"):
        """Add a thread. Each post is an author and a text. Returns the comments."""
        comments = []
        for author, text in posts:
            reply = {"in_reply_to_id": comments[0]["id"]} if comments else {}
            comments.append(
                self.github.add_line_comment(pull, text, path, on or hunk(), author, **reply)
            )
        return comments

    def merge(self, pull, lines=AFTER, subject="Set a timeout"):
        """Merge by rebasing, so that no message has the number."""
        commit = self.repo.commit(subject, source(lines))
        self.github.add_commit(pull, self.repo, commit)
        self.github.merge(pull, commit)
        return commit

    def explained_in_review(self):
        """Merge a line that an answer in its review explains, and sync. Returns the answer."""
        pull = self.open()
        _, answer = self.review(pull, ("bob", "Why 37?"), ("ann", WHY_37))
        self.merge(pull)
        self.sync()
        return answer

    def sync(self):
        self.api.forge.sync()

    def quotes(self, target=LINE):
        """Fetch, and return the text of every quote from a discussion."""
        self.sync()
        report = self.api.why(target)
        return [quote["text"] for change in report["history"] for quote in change["discussions"]]

    def screen(self, target=LINE):
        return " ".join(screen(self.repo, target).split())
