"""Find what was said of a change on the forge.

A commit leads to its pull request, and that to its review threads (`reviews`), to its description
and comments and to those of the issues that it closes (`conversations`), and to any post that
spells out a piece of the line (`mentions`). `prose` and `stance` read each text, and `quotes`
chooses its sentences as it does a commit message's.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache

from callgraph.text import split_lines
from gitmem.forge.home import Forge
from gitmem.forge.model import Comment, Discussion
from gitmem.forge.store import Discussions
from gitmem.git.commits import Commit
from gitmem.git.objects import Objects
from gitmem.history.discussions.conversations import Conversations
from gitmem.history.discussions.extent import Extent
from gitmem.history.discussions.focus import Focus
from gitmem.history.discussions.hunks import (
    FileVersion,
    commented_line,
    is_like,
    loses_value,
    shown_lines,
)
from gitmem.history.discussions.mentions import Mentions
from gitmem.history.discussions.remarks import Remark
from gitmem.history.discussions.reviews import (
    REACH,
    Thread,
    remarks_in_passing,
    remarks_on_lines,
    remarks_on_lost_line,
    threads_of,
)
from gitmem.history.discussions.stance import tells_why
from gitmem.history.evidence import Evidence
from gitmem.history.line_credit import Line
from gitmem.history.pull_requests import IssueReference, MergedBy
from gitmem.history.quotes import is_paraphrase
from gitmem.history.references import cited_in
from gitmem.history.topic import Topic

_MAX_REMARKS = 3
# A remark that is worth so much less than the best would only fill space.
_MAX_GAP = 3.5
# A change that closes more issues than this is a batch, and none of them is its reason.
_MAX_ISSUES = 3
_MAX_CITED = 20
_MAX_LINKS = 3
# What a remark on a renaming must score to be about the line.
_NAMES_LINE = 5.0
# A line that so many of the discussions around one have too is part of a form.
_NEIGHBOURS = 12
_MIN_REPEATS = 2
_COMMENT_ADDRESS = re.compile(
    r"/(pull|issues|merge_requests)/(\d{1,9})[\w/]*#(?:issuecomment-|discussion_r|r|note_"
    r"|pullrequestreview-)(\d{1,19})\b"
)

# By path and by line in some commit: today's number of that line, or 0 if it is unknown.
_Places = dict[str, dict[int, int]]


class RemarkFinder:
    """Reads the fetched discussions for the changes of one answer."""

    def __init__(self, discussions: Discussions, objects: Objects, forge: Forge) -> None:
        self._forge = forge
        self._discussions = discussions
        self._objects = objects
        # If the remote has come to name another project, a number in a message means another item.
        self._shares_numbers = forge.url.lower() in ("", discussions.project().lower())
        self._get = cache(self._read)
        self._comments = cache(discussions.comments)
        self._comments_on_file = cache(discussions.comments_on_file)
        self._template = cache(self._read_template)
        self._extents: dict[str, Extent] = {}
        self._file = cache(self._read_file)

    def _read(self, label: str) -> Discussion | None:
        """Nothing of a confidential discussion is used, since an answer may be published."""
        discussion = self._discussions.get(label)
        if discussion is None or discussion.is_confidential:
            return None
        return discussion

    def recorded_merge(
        self, commit: Commit, merge: MergedBy | None
    ) -> tuple[MergedBy | None, list[IssueReference]]:
        """Return a commit's pull request as the forge has it, and the issues that it closes.

        `merge` is what the commits' messages say, which stands if the forge has no record.
        """
        labels = self._discussions.labels_of_commits([commit.oid]).get(commit.oid, [])
        pulls = [pull for pull in map(self._get, labels) if pull]
        if not pulls or (merge and merge.label in labels and not merge.is_ambiguous):
            pull = self._pull_of(merge)
        else:
            pull = min(pulls, key=lambda pull: pull.closed)
            if not (merge and merge.commit in pull.merge_commits):
                merge = MergedBy(None, None, None, None, "")
            merge = merge._replace(label=pull.label, url=pull.url, is_ambiguous=False)
        issues = [issue for issue in map(self._get, pull.closes if pull else ()) if issue]
        return merge, [IssueReference(issue.label, issue.url, "forge") for issue in issues]

    def on_change(self, evidence: Evidence, lines: Sequence[Line]) -> list[Remark]:
        """Return the few remarks that explain a change's code, the best first.

        Its review is searched for threads on `lines`, which are some of today's.
        """
        return self._best(evidence, self._places(evidence.commit.oid, lines))

    def on_overwritten(self, evidence: Evidence) -> list[Remark]:
        """Do as `on_change` for the lines of a change's excerpt, or else all of a small change."""
        change = evidence.change
        if not change.path:
            return self._best(evidence, {})
        texts = [text.removeprefix("+") for text in change.excerpt]
        if not texts and (extent := self._extent(evidence)).is_small:
            texts = extent.added
        return self._best(
            evidence, {change.path: self._find_texts(change.commit, change.path, texts)}
        )

    def _best(
        self, evidence: Evidence, places: _Places, *, in_any_pull: bool = False
    ) -> list[Remark]:
        pull = self._pull_of(evidence.merge)
        found = list(self._in_conversations(evidence, pull))
        for path, numbers in places.items():
            if pull:
                found += self._in_own_review(evidence.commit.oid, path, numbers, pull)
            if in_any_pull:
                found += self._in_other_reviews(evidence.commit.oid, path, numbers, pull)
        said = f"{evidence.subject} {evidence.reason}"
        chosen: list[Remark] = []
        for remark in sorted(found, key=lambda remark: -remark.worth):
            if chosen and remark.worth < chosen[0].worth - _MAX_GAP:
                break
            is_repeated = any(remark.post == other.post for other in chosen)
            if not (is_repeated or is_paraphrase(remark.text, said)):
                chosen.append(remark)
                said += f" {remark.text}"
        return chosen[:_MAX_REMARKS]

    def on_lines(self, evidence: Evidence, lines: Sequence[Line]) -> list[Remark]:
        """Do as `on_change` for the lines that were asked for, and not for the symbol around them.

        Of a change that only moved or reworded them, a remark must be on a line or name it.
        """
        oid = evidence.commit.oid
        touched = [line for line in lines if any(touch.commit == oid for touch in line.touches)]
        if not touched:
            return []
        topic = Topic("\n".join(line.text for line in touched))
        places = self._places(oid, touched)
        remarks = self._best(replace(evidence, topic=topic), places, in_any_pull=True)
        if any(oid in line.commits for line in touched):
            return remarks
        kinds = {touch.kind for line in touched for touch in line.touches if touch.commit == oid}
        return [
            remark
            for remark in remarks
            if remark.line or ("renamed" in kinds and topic.score(remark.text) >= _NAMES_LINE)
        ]

    def explains_in_review(self, oid: str, path: str, texts: Sequence[str]) -> bool:
        """Tell whether the review of a commit gives a reason for one of these lines of it."""
        for pull in self._discussions.of_commit(oid):
            lines = self._find_texts(oid, path, texts)
            remarks = self._in_own_review(oid, path, lines, pull)
            if any(remark.question or tells_why(remark.text) for remark in remarks):
                return True
        return False

    def _pull_of(self, merge: MergedBy | None) -> Discussion | None:
        if merge is None or merge.label is None or merge.is_ambiguous:
            return None
        pull = self._get(merge.label)
        if pull is None or pull.kind != "pull" or pull.state == "open":
            return None
        if not (self._shares_numbers or merge.url == pull.url):
            return None
        return pull

    def _in_conversations(self, evidence: Evidence, pull: Discussion | None) -> Iterator[Remark]:
        discussions = self._issues(evidence, pull)
        if pull:
            discussions.insert(0, pull)
        texts = [evidence.commit.message, *(discussion.body for discussion in discussions)]
        linked = list(self._linked_comments("\n".join(texts)))
        if not (discussions or linked):
            return
        focus = Focus(evidence, pull, self._extent(evidence))
        conversations = Conversations(focus, has_reason=bool(evidence.reason))
        remarks = [conversations.linked(comment) for comment in linked]
        for discussion in discussions:
            if discussion is pull or focus.dealt_with(discussion):
                comments = self._comments(discussion.label)
                remarks.append(conversations.opening(discussion, self._template(discussion)))
                remarks += conversations.best_comments(discussion, comments)
                if not focus.has_many_lines:
                    file = self._file(evidence.commit.oid, evidence.change.path)
                    remarks += Mentions(focus, discussion, file).best(comments)
        yield from filter(None, remarks)

    def _extent(self, evidence: Evidence) -> Extent:
        commit = evidence.commit
        if commit.oid not in self._extents:
            self._extents[commit.oid] = Extent(self._objects, commit, evidence.change.path)
        return self._extents[commit.oid]

    def _issues(self, evidence: Evidence, pull: Discussion | None) -> list[Discussion]:
        """List the issues that a change closes or cites. Of many, only those that it closes."""
        closed = list(pull.closes) if pull else []
        cited = [each.label for each in evidence.references if each.url and not each.is_ambiguous]
        if pull:
            in_body = cited_in(f"{pull.title}\n{pull.body}", self._forge)[:_MAX_CITED]
            cited += [each.label for each in in_body if each.tracker != "other"]
        if not self._shares_numbers:
            cited = []
        for labels in (closed + cited, closed):
            found = [self._get(label) for label in dict.fromkeys(labels)]
            issues = [each for each in found if each and each.kind == "issue"]
            if len(issues) <= _MAX_ISSUES:
                return issues
        return []

    def _linked_comments(self, text: str) -> Iterator[Comment]:
        project = self._discussions.project().lower()
        for address in list(_COMMENT_ADDRESS.finditer(text))[:_MAX_LINKS]:
            kind, number, comment_id = address.groups()
            label = f"!{number}" if kind == "merge_requests" else f"#{number}"
            is_own = text[: address.start()].lower().removesuffix("/-").endswith(project)
            if is_own and self._get(label):
                yield from (each for each in self._comments(label) if each.id == int(comment_id))

    def _read_template(self, discussion: Discussion) -> frozenset[str]:
        """Return the lines of the form that a description was written into.

        A project's forms change, so they are told by what others posted around that time.
        """
        counts: Counter[str] = Counter()
        by_author: dict[str, set[str]] = {}
        for other in self._discussions.around(discussion, _NEIGHBOURS):
            if other.author != discussion.author:
                lines = by_author.setdefault(other.author, set())
                lines.update(line.strip() for line in other.body.splitlines())
        for lines in by_author.values():
            counts.update(lines)
        return frozenset(line for line, count in counts.items() if count >= _MIN_REPEATS)

    def _read_file(self, oid: str, path: str) -> FileVersion:
        return FileVersion(split_lines((self._objects.text(f"{oid}:{path}") or b"").decode()))

    def _places(self, oid: str, lines: Sequence[Line]) -> _Places:
        """Tell where a commit left some of today's lines."""
        places: _Places = {}
        for line in lines:
            for touch in line.touches:
                if touch.commit != oid:
                    continue
                if _still_holds(self._file(oid, touch.path).text(touch.line), line, oid):
                    places.setdefault(touch.path, {})[touch.line] = line.number
        return places

    def _find_texts(self, oid: str, path: str, texts: Sequence[str]) -> dict[int, int]:
        """Map the line of each text that a commit's file has just once to 0."""
        found = [self._file(oid, path).numbers_of(text) for text in texts]
        return {numbers[0]: 0 for numbers in found if len(numbers) == 1}

    def _in_own_review(
        self, oid: str, path: str, lines: Mapping[int, int], pull: Discussion
    ) -> Iterator[Remark]:
        threads = [each for each in threads_of(self._comments(pull.label)) if each[0].path == path]
        if not (threads and lines):
            return
        file = self._file(oid, path)
        near = file.around(lines, REACH)
        for comments in threads:
            thread = Thread(pull, comments)
            remarks = []
            if not near.isdisjoint(shown_lines(comments[0].hunk)):
                remarks = remarks_on_lines(thread, file, lines)
            yield from remarks or remarks_on_lost_line(thread, file, lines)

    def _in_other_reviews(
        self, oid: str, path: str, lines: Mapping[int, int], own: Discussion | None
    ) -> Iterator[Remark]:
        """Look where else these very lines were reviewed: in an earlier attempt, or in passing."""
        threads = threads_of(self._comments_on_file(path))
        if not threads:
            return
        file = self._file(oid, path)
        texts = {file.text(number) for number in lines}
        for comments in threads:
            opening = comments[0]
            if commented_line(opening.hunk) not in texts or (own and opening.label == own.label):
                continue
            if pull := self._get(opening.label):
                yield from remarks_in_passing(Thread(pull, comments), file, lines)


def _still_holds(old_text: str, line: Line, oid: str) -> bool:
    """Tell whether what was said of a line, as a commit left it, can be said of it today."""
    if loses_value(old_text, line.text):
        return False
    return oid in dict(line.credits) or is_like(old_text, line.text)
