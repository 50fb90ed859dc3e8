"""Make a memory of a finding or of a cluster, with its sources cited and their anchors."""

import posixpath
import re
from collections.abc import Sequence

from gitmem.memory.describing import Describer
from gitmem.memory.files import markdown
from gitmem.memory.files.fields import MAX_ANCHORS
from gitmem.memory.files.provenance import RULES, dump_sources
from gitmem.memory.model import CURATE, QA, Anchor, Memory, StoredMemory, log_text
from gitmem.memory.store import MemoryStore
from gitmem.memory.text.mentions import is_ordinary_word, mentions
from gitmem.memory.writing import fit_to_store
from gitmem.views.curate.conversations import Finding

# A finding that names no code takes over at most this many of its turns' anchors.
_MAX_CARRIED = 4
_MAX_TOPIC = 100
_DIAGNOSIS = re.compile(
    r"(?:This|It|The (?:\w+ )?(?:bug|cause|crash|error|failure|issue|problem))\b"
)


class Composer:
    """Builds proposals. `curator` is the name of the model that wrote the texts, or RULES."""

    def __init__(self, store: MemoryStore, describer: Describer, curator: str) -> None:
        self._store = store
        self._describer = describer
        self._curator = " ".join(store.clean(curator).split())

    def from_finding(self, finding: Finding, sources: Sequence[StoredMemory]) -> Memory:
        first_turn = sources[0].memory
        ids = ", ".join(finding.sources)
        if self._curator == RULES:
            footer = f"Quoted from {ids}"
            if _needs_its_question(finding.text, first_turn):
                footer += f", in answer to “{first_turn.topic[:_MAX_TOPIC]}”"
        else:
            footer = f"Written by {self._curator} from {ids}"
        anchors = _relevant_anchors(finding, self._anchors_of(sources))
        memory = self._compose(finding.kind, finding.text, footer, sources, anchors)
        return memory._replace(agent=first_turn.agent, conversation=first_turn.conversation)

    def from_cluster(self, text: str, members: Sequence[StoredMemory]) -> Memory:
        """Build the memory that supersedes `members`, which come newest first."""
        newest = members[0].memory
        ids = [stored.memory.id for stored in members]
        if self._curator == RULES:
            footer = f"Merged from {', '.join(ids)}"
        else:
            footer = f"Merged by {self._curator} from {', '.join(ids)}"
        if newest.kind == QA and newest.exchange:
            question, _ = newest.exchange
            text = log_text(question, text)
        memory = self._compose(newest.kind, text, footer, members, self._anchors_of(members))
        tags = dict.fromkeys(tag for stored in members for tag in stored.memory.tags)
        return memory._replace(supersedes=tuple(ids), tags=tuple(tags))

    def _compose(
        self,
        kind: str,
        text: str,
        footer: str,
        sources: Sequence[StoredMemory],
        anchors: list[Anchor],
    ) -> Memory:
        ids = [stored.memory.id for stored in sources]
        text = fit_to_store(self._store, text)
        return Memory(
            id=markdown.derived_id("\n".join([kind, text, *ids])),
            kind=kind,
            text=f"{text}\n\n{self._store.clean(footer)}.",
            # It is as old as what it repeats.
            created=max(stored.memory.created for stored in sources),
            anchors=tuple(anchors[:MAX_ANCHORS]),
            source=CURATE,
            extra=dump_sources(ids, self._curator),
        )

    def _anchors_of(self, sources: Sequence[StoredMemory]) -> list[Anchor]:
        """Return one anchor for each target, preferring one that is more than a mention."""
        anchors = []
        for stored in sources:
            for anchor in self._with_fingerprints(stored):
                if anchor.path and self._store.clean(anchor.target) == anchor.target:
                    anchors.append(anchor)
        by_target: dict[str, Anchor] = {}
        for anchor in sorted(anchors, key=lambda anchor: anchor.mentioned):
            by_target.setdefault(anchor.target, anchor)
        return list(by_target.values())

    def _with_fingerprints(self, stored: StoredMemory) -> Sequence[Anchor]:
        """Return the anchors with their fingerprints of that time, so that stale stays stale."""
        anchors = stored.memory.anchors
        is_complete = all(anchor.hash or anchor.path.endswith("/") for anchor in anchors)
        if is_complete or not self._store.workspace.repository.find_commit("HEAD"):
            return anchors
        return [verdict.anchor for verdict in self._describer.verdicts(stored)]


def _needs_its_question(quote: str, turn: Memory) -> bool:
    """Tell whether a quote from an answer leaves open what it is about."""
    question, _ = turn.exchange or ("", "")
    # Quoting may have put the first letter in upper case.
    if quote[1:30] in question:
        return False
    # A sentence that names no code seldom says what it is about, nor a cause what it caused.
    return not mentions(quote) or bool(_DIAGNOSIS.match(quote))


def _relevant_anchors(finding: Finding, anchors: list[Anchor]) -> list[Anchor]:
    """Pick what a finding names; else what its turns changed; else the code that they spoke of."""
    names = {name.removesuffix("()") for name in (*finding.about, *mentions(finding.text))}
    names.update(word for word in re.findall(r"\w+", finding.text) if not is_ordinary_word(word))
    changed = [anchor for anchor in anchors if not anchor.mentioned]
    changed_paths = {anchor.path for anchor in changed}

    named = []
    for anchor in anchors:
        # `Response` may be the platform's, though a file that was left alone defines one.
        is_elsewhere = changed_paths and anchor.path not in changed_paths
        is_doubtful = is_elsewhere and anchor.symbol and is_ordinary_word(anchor.symbol)
        if names & _spellings(anchor) and not is_doubtful:
            named.append(anchor._replace(mentioned=False))
    if named:
        return named
    if changed:
        return changed[:_MAX_CARRIED]
    return [anchor for anchor in anchors if anchor.symbol][:_MAX_CARRIED]


def _spellings(anchor: Anchor) -> set[str]:
    """Return the names by which a text may refer to an anchor's target."""
    name = anchor.symbol or anchor.path
    spellings = {anchor.target, name, re.split(r"[./]", name)[-1]}
    if not anchor.symbol:
        spellings.add(posixpath.basename(anchor.path))
    return spellings
