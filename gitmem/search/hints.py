"""What a search could not do as it was asked, though it still answers."""

from collections.abc import Collection, Iterator, Sequence

from gitmem.search.corpus import Corpus
from gitmem.search.pasted import cited_files, places_in


def hints(
    corpus: Corpus, query: str, patterns: Sequence[str], allowed: Collection[str] | None
) -> Iterator[str]:
    if patterns and not allowed:
        yield f"no indexed file matches --path {' '.join(patterns)[:200]}"
    # A pasted traceback may be of another version, so only a lone `path:line` is taken at its word.
    if len(query.split()) == 1 and query.strip().rpartition(":")[2].isdecimal():
        for path, cited in cited_files(places_in(query), corpus.anchors()).items():
            last = max((record.end_line or 0 for record in corpus.in_file(path)), default=0)
            if last and cited.lines and cited.lines[0] > last:
                yield f"nothing stands at line {cited.lines[0]} of {path}; it ends at line {last}"
