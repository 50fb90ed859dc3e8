"""What every word passes through on its way into a file or an index."""

from collections.abc import Sequence
from typing import NamedTuple

MAX_TEXT = 64_000
MAX_QUESTION = 16_000
CUT_MARK = "\n\n[cut: "
# Read this far past the limit, so that a secret which straddles it is seen whole.
_MARGIN = 20_000


class Cleaning(NamedTuple):
    root: str
    patterns: Sequence[str]

    def clean(self, text: str) -> str:
        from gitmem.privacy.redact import clean_for_storage

        text = text.encode(errors="replace").decode().replace("\r\n", "\n").replace("\0", "")
        return clean_for_storage(text, root=self.root, patterns=self.patterns)

    def fit(self, text: str, limit: int = MAX_TEXT) -> str:
        """Cleaned, and cut to the limit with a mark."""
        from gitmem.privacy.private import strip_private

        text = strip_private(text)
        cut = max(len(text) - limit - _MARGIN, 0)
        kept = self.clean(text[: len(text) - cut]).strip()
        if cut or len(kept) > limit:
            end = max(min(limit, len(kept) - _MARGIN * bool(cut)), 0)
            kept = f"{kept[:end].rstrip()}{CUT_MARK}{cut + len(kept) - end:,} more characters]"
        return kept
