"""`why --explain`: the user's model sums the evidence up, and only what it can cite is kept."""

import contextlib
import json
import os
import re
from typing import Any, cast

from gitmem.history.messages import says_something
from gitmem.history.report import ChangeReport, Claim, Explanation, WhyReport
from gitmem.log import tolerate
from gitmem.progress import Progress
from gitmem.store.digest import digest, to_json
from gitmem.store.memo import Memo
from gitmem.workspace import Workspace

_MAX_COMMITS = 16
_MAX_MEMORIES = 8
_MAX_CLAIMS = 5
# In characters.
_MAX_QUOTE = 900
_MAX_CLAIM = 500
# The model is shown so many digits of an id, and must cite at least so many.
_ID_LENGTH = 12
_MIN_CITED_LENGTH = 7
# A saved answer of `why` or `search` only quotes the repository.
_QUOTING_SOURCES = ("why", "search")
# What a sentence can make up and have pass for a source.
_REFERENCE = r"\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,64}\b|#\d+|\b\w++://[^\s)>\]]*[\w/]"
_INSTRUCTIONS = """\
Explain to a programmer why some code is the way it is. The evidence names the code, then lists
memories (notes and saved conversations) and commits, one JSON object a line, most telling first.

Write two to four plain sentences, the most important reason first. Give reasons rather than a list
of changes. If a line is named, explain that line first. Say if something was tried and reverted. A
memory whose state is not "current" describes older code: say so if you use it. State only what the
evidence says, and never guess at a motive. Keep ids out of the sentences, and use no markdown.

Reply as {"claims": [{"text": "One sentence.", "cites": ["id", "id"]}]}. Each sentence cites the ids
of the commits or memories that say it. If none gives a reason, reply {"claims": []}."""
_EXPLANATION = Memo[Explanation]("explained")


def has_reason(change: ChangeReport) -> bool:
    """Tell whether anything worth quoting was recorded about a real change."""
    if change["cosmetic"]:
        return False
    if change["reason"] or change["citations"] or change["related"] or change["notes"]:
        return True
    if change["merge"] and change["merge"]["title"]:
        return True
    return says_something(change["subject"])


def own_memories(report: WhyReport) -> list[Any]:
    """Return the memories that say something which the repository does not."""
    return [memory for memory in report["memories"] if memory["source"] not in _QUOTING_SOURCES]


def add_explanation(workspace: Workspace, report: WhyReport, progress: Progress) -> WhyReport:
    """Add the model's summary. It never fails: without one, the evidence is still the answer."""
    from gitmem.language_model import ModelFailed

    try:
        explanation = _explain(workspace, _Prompt(report))
    except ModelFailed as error:
        progress.say(f"no explanation: {error}")
        explanation = None
    return {**report, "explanation": explanation}


def _explain(workspace: Workspace, prompt: "_Prompt") -> Explanation:
    from gitmem.language_model import ModelFailed, chosen_model, how_to_choose

    model = chosen_model(workspace.settings)
    if not model:
        raise ModelFailed(f"no language model is chosen; {how_to_choose()}")
    if not (prompt.memories or any(map(has_reason, prompt.commits))):
        raise ModelFailed("no commit or memory gives a reason, so the model was not asked")
    key = digest(model.name, _INSTRUCTIONS, prompt.text)
    cache = _ExplanationCache(workspace, key, quotes_memories=bool(prompt.memories))
    explanation = cache.read()
    if explanation is None:
        claims, dropped = model.ask_json(_INSTRUCTIONS, prompt.text, prompt.supported_claims)
        explanation = Explanation(model=model.name, claims=claims, dropped=dropped)
        cache.write(explanation)
    if not explanation["claims"]:
        raise ModelFailed(f"{model.name} found no reason in the evidence")
    return explanation


class _Prompt:
    """The evidence as the model is shown it, and the check of its reply against that evidence.

    It holds no line number and not HEAD, so that unrelated commits leave it the same.
    """

    def __init__(self, report: WhyReport) -> None:
        self._report = report
        self.commits = _commits_by_importance(report)[:_MAX_COMMITS]
        self.memories = own_memories(report)[:_MAX_MEMORIES]
        entries = [self._describe_subject()]
        entries += map(_describe_memory, self.memories)
        entries += map(self._describe_commit, self.commits)
        self.text = "\n".join(map(_json_line, entries))

    def _describe_subject(self) -> dict[str, object]:
        symbol = self._report["symbol"]
        line = self._report["line"]
        return {
            "code": symbol["name"],
            "path": symbol["path"],
            "signature": symbol["signature"][:_MAX_QUOTE],
            "doc": symbol["doc"][:_MAX_QUOTE],
            "line": line and line["text"][:_MAX_QUOTE],
            "deleted": bool(self._report["deleted"]),
        }

    def _describe_commit(self, change: ChangeReport) -> dict[str, object]:
        oid = change["commit"]
        line = self._report["line"]
        pull_request = ""
        if merge := change["merge"]:
            pull_request = f"{merge['label'] or ''} {merge['title']}"
        reverted = [pair["attempt"] for pair in self._report["reverts"] if pair["revert"] == oid]
        return {
            "id": oid[:_ID_LENGTH],
            "date": change["date"][:10],
            "subject": change["subject"][:_MAX_QUOTE],
            "message": change["reason"][:_MAX_QUOTE],
            "said in its pull request": change["related"] and change["related"]["text"],
            "pull request": pull_request[:_MAX_QUOTE],
            "references": [reference["label"] for reference in change["references"][:5]],
            "documented as": [quote["text"][:_MAX_QUOTE] for quote in change["citations"][:3]],
            "notes and prompts": [note["text"] for note in change["notes"]],
            "changes": change["changes"],
            "diff": [text[:200] for text in change["excerpt"][:12]],
            "wrote the line": line is not None and oid in line["commits"],
            "wrote some of today's code": bool(change["lines"]),
            "reverts": [attempt[:_ID_LENGTH] for attempt in reverted],
        }

    def supported_claims(self, reply: object) -> tuple[list[Claim], int]:
        """Return the claims that stand on this evidence, and how many do not.

        Raises `ValueError`, with words for the model, if the reply is of no use.
        """
        if not isinstance(reply, dict) or not isinstance(reply.get("claims"), list):
            raise ValueError('it is not an object with a list named "claims"')
        given = reply["claims"]
        claims = [claim for claim in map(self._check_claim, given) if claim]
        if given and not claims:
            raise ValueError('no claim is one sentence whose "cites" are all ids in the evidence')
        return claims[:_MAX_CLAIMS], len(given) - len(claims)

    def _check_claim(self, given: object) -> Claim | None:
        if not isinstance(given, dict):
            return None
        text = given.get("text")
        cites = given.get("cites")
        if isinstance(cites, str):
            cites = [cites]
        if not (isinstance(text, str) and isinstance(cites, list) and cites):
            return None
        text = " ".join(text.split())
        sources = [self._full_id(str(cited)) for cited in cites]
        if not 0 < len(text) <= _MAX_CLAIM or not all(sources) or self._invents_source(text):
            return None
        return Claim(
            text=text,
            commits=[change["commit"] for change in self.commits if change["commit"] in sources],
            memories=[memory["id"] for memory in self.memories if memory["id"] in sources],
        )

    def _full_id(self, cited: str) -> str | None:
        """Return the id of the memory or commit that is cited, if the evidence holds it."""
        cited = cited.strip().lower()
        ids: list[str] = [memory["id"] for memory in self.memories]
        ids += [change["commit"] for change in self.commits]
        if cited in ids:
            return cited
        if len(cited) >= _MIN_CITED_LENGTH:
            for full_id in ids:
                if full_id.startswith(cited):
                    return full_id
        return None

    def _invents_source(self, text: str) -> bool:
        """Tell whether a sentence has an id, a number or a link that the evidence lacks."""
        unknown = set(re.findall(_REFERENCE, text)) - set(re.findall(_REFERENCE, self.text))
        return any(self._full_id(reference) is None for reference in unknown)


def _json_line(entry: dict[str, object]) -> str:
    filled = {name: value for name, value in entry.items() if value}
    return json.dumps(filled, ensure_ascii=False)


def _commits_by_importance(report: WhyReport) -> list[ChangeReport]:
    changes = {change["commit"]: change for change in report["history"] + report["inherited"]}
    order = []
    if report["deleted"] and (removal := report["deleted"]["change"]):
        changes[removal["commit"]] = removal
        order.append(removal["commit"])
    if report["line"]:
        order += report["line"]["commits"]
    ranked = [oid for oid, change in changes.items() if change["rank"]]
    ranked.sort(key=lambda oid: changes[oid]["rank"] or 0)
    order += ranked[:3]
    for pair in report["reverts"][:3]:
        order += [pair["revert"], pair["attempt"]]
    order += [change["commit"] for change in report["history"] if "introduced" in change["changes"]]
    order += [oid for oid in ranked if has_reason(changes[oid])]
    return [changes[oid] for oid in dict.fromkeys(order) if oid in changes]


def _describe_memory(memory: Any) -> dict[str, object]:
    return {
        "id": memory["id"],
        "memory": memory["kind"],
        "date": (memory["created"] or "")[:10],
        "state": memory["state"],
        "title": memory["title"],
        "text": memory["excerpt"][: 2 * _MAX_QUOTE],
        "led to commit": (memory["produced"] or "")[:_ID_LENGTH],
    }


class _ExplanationCache:
    """Keeps one explanation. If it retells a memory, it goes where a purge will erase it."""

    def __init__(self, workspace: Workspace, key: str, *, quotes_memories: bool) -> None:
        self._workspace = workspace
        self._key = key
        # A file beside the memories' index. Without one, the explanation is a memo.
        self._path = None
        if quotes_memories:
            self._path = os.path.join(workspace.cache.keywords, "memories", f"explanation-{key}")

    def read(self) -> Explanation | None:
        with tolerate("reading a kept explanation", OSError, ValueError):
            if not self._path:
                return _EXPLANATION.get(self._workspace.facts, self._key)
            with contextlib.suppress(FileNotFoundError), open(self._path, "rb") as file:
                return cast(Explanation, json.load(file))
        return None

    def write(self, explanation: Explanation) -> None:
        from gitmem.store.files import write_durably

        with tolerate("keeping an explanation", OSError):
            if not self._path:
                _EXPLANATION.put(self._workspace.facts, self._key, value=explanation)
            elif os.path.isdir(os.path.dirname(self._path)):
                write_durably(self._path, to_json(explanation).encode(), private=True)
