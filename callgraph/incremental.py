"""Let tree-sitter reuse the tree of a similar text."""

from itertools import accumulate

from rapidfuzz.distance import Indel
from tree_sitter import Parser, Tree


def parse_like(parser: Parser, source: bytes, other_source: bytes, other_tree: Tree) -> Tree:
    old, new = other_source.split(b"\n"), source.split(b"\n")
    # Edits are whole lines, so the last line of each must end as the others do.
    if old.pop() or new.pop() or other_tree.root_node.has_error:
        return parser.parse(source)
    old_starts, new_starts = (
        [0, *accumulate(len(line) + 1 for line in each)] for each in (old, new)
    )
    tree = other_tree.copy()
    # From the end, so that each edit leaves the offsets of those before it as they were.
    for edit in reversed(Indel.opcodes(old, new)):
        if edit.tag != "equal":
            start = old_starts[edit.src_start]
            tree.edit(
                start,
                old_starts[edit.src_end],
                start + new_starts[edit.dest_end] - new_starts[edit.dest_start],
                (edit.src_start, 0),
                (edit.src_end, 0),
                (edit.src_start + edit.dest_end - edit.dest_start, 0),
            )
    parsed = parser.parse(source, tree)
    # Recovery from an error depends on the way there; a fresh parse always recovers alike.
    return parser.parse(source) if parsed.root_node.has_error else parsed
