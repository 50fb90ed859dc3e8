"""Read a commit message: what kind of change it announces, and whether its words say anything.

`classify` is the one place that tells a revert, a fix or a chore by its words.
"""

import re

from gitmem.forge.kinds import PULL_PAGES

# The patterns of `classify` are compiled on first use, as most callers ask one question.

# Before the verb there may be `fix(core): `, `[api] ` or `LANG-12 `.
_TAGS = r"\W*+(?:(?:\S+:|[\w./ -]+\]|[a-z]+-\d+)\s++\W*+){0,3}"
# "Undo" and "roll back" are also things that programs do.
_PROGRAM_UNDOES = r"[/:]|.*\b(?:redo|support|stack|transactions?|on|when|if)\b"
_REVERT_VERB = (
    r"(?:partial(?:ly)? |temporarily )?(?:revert(?:s|ed|ing)?\b|back(?:s|ed|ing)?[ -]?out\b"
    rf"|(?:undo|roll(?:ed)? ?back)\b(?!{_PROGRAM_UNDOES}))"
)
_REVERT_SUBJECT = rf"(?i)(?:^{_TAGS}|[,;.] |\(|\b(?:and|by) ){_REVERT_VERB}"
# Further down a message, this belongs to one step of a squashed branch.
_REVERT_BODY = r"(?i)this reverts commit|(?:this )?reverts (?:PR |pull request )?\S{0,140}#\d"
_REVERTED_SUBJECT = rf'(?i){_TAGS}{_REVERT_VERB}:? "(.+)"'
_REVERTED_COMMIT = (
    r"(?i)\b(?:revert(?:s|ed|ing)?|back(?:s|ed|ing)? out)(?:\s+(?:commit|changeset|of))?:?"
    r"\s+([0-9a-f]{7,64})\b"
)
_REVERTED_PULL = (
    rf"(?i)\b{_REVERT_VERB}:?\s+(?:(?:part of|the|changes?|from|in|PR|pull request)\s+){{0,4}}"
    rf"(?:[\w./-]{{0,140}}[#!]|gh-|https://\S{{1,200}}/(?:{'|'.join(PULL_PAGES)})/"
    r'|"[^\n]{1,300}?\(#)(\d{1,9})\b'
)
_UNDOING = r"(?i)\b(?:revert|undo|undid|roll(?:ed|ing)? ?back|back(?:s|ed|ing)?[ -]?out|restor)"
# Options that make `git rev-list` list every revert, among other commits.
MAYBE_REVERTS = (
    "--no-merges",
    "-i",
    "-E",
    "--grep=revert|undo|roll(ed)? ?back|back(s|ed|ing)?[ -]?out",
)

_FIX = (
    r"(?i)\b(?:fix|bug|regress|crash|leak|races?\b|deadlock|secur|vulnerab|CVE|work ?around"
    r"|prevent|avoid|handle[sd]?\b|ensure|don't|do not|never|restore)"
)
_OPENS_WITH_FIX = r"(?i)\W*(?:bug ?)?fix"
_FEATURE = r"(?i)\W*(?:feat|add|introduce|implement)"
_CLOSES_ISSUE = r"(?i)\bfix(?:es|ed)?:? (?:issue )?#\d+"

_REFACTORING = (
    r"(?i)\b(?:refactor|clean[- ]?up|tidy|renam|moderni[sz]e|convert\b.*\bto\b|style|whitespace"
    r"|unused|unnecessary|redundant|warnings|'?final\b)"
)
_STYLE = (
    r"(?i)^\W*style(?:\(.*?\))?:|\b(?:chore|re-?format|lint|typo|spell|cosmetic|typing"
    r"|type[- ](?:hint|annot)|f-strings?|__future__|pep ?-?8|flake8|pyupgrade|clippy|mypy"
    r"|autoupdate|gofmt"
    r"|(?:black|ruff|isort|pyright|prettier|eslint|pylint|rustfmt|denoify|pre-commit)\b)"
)
_SUPPORT = (
    r"(?i)^\W*(?:(?:docs?|ci|tests)\b|(?:test|build|deps)(?:\(.*?\))?:)"
    r"|\b(?:docstring|coverage|annotat|review\b)"
)
_RELEASE = (
    r"(?i)^\W*(?:(?:release|version|bump|prepar\w+ (?:for )?(?:release|version)|start version)\b"
    r"|v?\d+\.\d+)|dependabot"
)
# Each of these may also be what the program itself deals in, as in "Allow comments in JSON".
_UPKEEP_WORDS = (
    r"(?i)^(?:style|test|build|deps|prepar\w+|merge (?:branch|pull|remote|main|master))\b"
    r"|\b(?:grammar|docs?|document\w*|(?:js|go|java)doc\w*|comments?|format(?:ting|ted)?"
    r"|whitespace|indent\w*|type[- ]check\w*|licen[sc]e|copyright|bump\w*|wip)\b"
)
# The patterns would take too long over an endless subject.
_MAX_SUBJECT = 500

_EXPLAINS = (
    r"(?i)\b(?:because|otherwise|since|so that|in order to|to avoid|to prevent|caus(?:e[sd]?|ing)|"
    r"must|breaks?|broken?|fail(?:s|ed|ing)?|needs? to|requires)\b"
)
# An indented block follows a blank line; a wrapped list item does not.
_PASTED = re.compile(r"^```(?s:.*?)^```|(?<=\n\n)(?:(?: {4}|\t).*\n*)+", re.MULTILINE)
_CLOSING = re.compile(r"^[ \t]*+(?i:fix|close|resolve)\w*:? #\d+.*", re.MULTILINE)
_FILLER = frozenset(
    """a add added address addressed again all amend an and apply bit bug bugs build change changed
    changes changelog checkpoint chore ci clean cleanup code comment comments commit correct doc
    docs done edit edits error errors feat feedback few file files fix fixed fixes fixing fixup
    flake8 for format formatting from import improve improvements in init initial issue issues lint
    linter linting little make merge minor misc more mypy nit nits of oops pep8 pr progress refactor
    pull refactored refactoring remove requests revert review run s see small some squash stuff
    style suggestion suggestions temp test tests the things tidy tmp to tweak tweaks typo typos up
    update updated updates version wip work""".split()  # noqa: SIM905
)


class MessageKind:
    """What a commit says that it is. Several kinds can hold at once, or none.

    Each `is_…` can be shown to a user. Each `mentions_…` is only a hint, for a caller that has
    other evidence or that loses little by a mistake.
    """

    def __init__(self, subject: str, body: str) -> None:
        self._subject = subject[:_MAX_SUBJECT]
        self._body = body
        self._message = f"{subject}\n\n{body}"

    @property
    def is_revert(self) -> bool:
        """It says that it takes an earlier change back."""
        return self._subject_has(_REVERT_SUBJECT) or bool(re.match(_REVERT_BODY, self._body))

    @property
    def mentions_undoing(self) -> bool:
        """A word such as "revert" or "restore" stands anywhere in the message."""
        return bool(re.search(_UNDOING, self._message))

    @property
    def reverted_subject(self) -> str:
        """The X of `Revert "X"`, or an empty string."""
        match = re.match(_REVERTED_SUBJECT, self._subject)
        return match[1] if match else ""

    @property
    def reverted_commits(self) -> list[str]:
        """The ids, whole or abbreviated, of the commits that it says it reverts."""
        return [oid.lower() for oid in re.findall(_REVERTED_COMMIT, self._message)]

    @property
    def reverted_pulls(self) -> list[str]:
        """The numbers of the pull requests that it says it reverts."""
        return re.findall(_REVERTED_PULL, self._message)

    @property
    def is_feature(self) -> bool:
        return bool(re.match(_FEATURE, self._subject))

    @property
    def is_fix(self) -> bool:
        """It mends or guards against a fault in the program, rather than in its docs or style."""
        subject = self._subject
        if self.is_feature:
            # "Fixes #12" is also how a feature closes the issue that asked for it.
            subject = re.sub(_CLOSES_ISSUE, "", subject)
        return mentions_fix(subject) and not self.is_routine

    @property
    def opens_with_fix(self) -> bool:
        """Fixing is its main purpose, unlike that of "Rewrite the parser to avoid recursion"."""
        return bool(re.match(_OPENS_WITH_FIX, self._subject))

    @property
    def is_chore(self) -> bool:
        """It refactors or restyles code, so it seldom tells why the code does what it does."""
        return self._subject_has(_REFACTORING) or self._subject_has(_STYLE)

    @property
    def is_release(self) -> bool:
        """It raises the version of the project or of a dependency."""
        return self._subject_has(_RELEASE)

    @property
    def is_routine(self) -> bool:
        """It is about style, docs, tests, the build or a release. A refactoring is not routine."""
        return self._subject_has(_STYLE) or self._subject_has(_SUPPORT) or self.is_release

    @property
    def mentions_upkeep(self) -> bool:
        """It is routine, or has a word such as "comments" or "format" that suggests so."""
        return self.is_routine or self._subject_has(_UPKEEP_WORDS)

    @property
    def is_vague(self) -> bool:
        """Its subject is like "wip" or "fix tests"."""
        return not says_something(self._subject)

    def _subject_has(self, pattern: str) -> bool:
        return bool(re.search(pattern, self._subject))


def classify(message: str) -> MessageKind:
    """Tell what kind of change a commit message, or a subject alone, announces."""
    subject, _, body = message.strip().partition("\n")
    return MessageKind(subject.strip(), body.strip())


def mentions_fix(text: str) -> bool:
    """Tell whether any text has a word for a fault, or for guarding against one."""
    return bool(re.search(_FIX, text))


def explains(text: str) -> bool:
    """Tell whether a text has a word that gives a cause."""
    return bool(re.search(_EXPLAINS, text))


def topic_words(text: str) -> set[str]:
    """Return the words that say what a text is about, cut short so that endings do not matter."""
    words = map(str.lower, re.findall(r"[A-Z]?[a-z]{3,}|[^\W\d_]{3,}", text))
    return {word[:5] for word in words if word not in _FILLER}


def says_something(text: str) -> bool:
    """Return False for "wip", "fix tests", "Update app.py" and their like."""
    without_file_names = re.sub(r"(?<!\S)\S+\.\w{1,4}\b", "", text)
    words = re.findall(r"[^\W\d_]+", without_file_names.lower())
    return any(word not in _FILLER for word in words)


def repeats(text: str, subject: str) -> bool:
    """Tell whether the text has next to no word that the subject lacks."""
    words = _long_words(text)
    new_words = words - _long_words(subject) - _FILLER
    return len(new_words) <= len(words) // 8


def _long_words(text: str) -> set[str]:
    without_ids = re.sub(r"\b[0-9a-f]{7,}\b", "", text.lower())
    return set(re.findall(r"[^\W\d_]{3,}", without_ids))


def without_pasted_output(message: str) -> str:
    """Remove logs and benchmarks: they make poor quotes, and their numbers are not issues."""

    def closing_lines(block: re.Match[str]) -> str:
        return "\n".join([*_CLOSING.findall(block[0]), "\n"])

    return _PASTED.sub(closing_lines, message)
