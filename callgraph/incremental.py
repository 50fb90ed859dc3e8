"""Let tree-sitter reuse the tree of a similar text."""

from itertools import accumulate

from rapidfuzz.distance import Indel
from tree_sitter import Parser, Tree


def parse_like(parser: Parser, source: bytes, other_source: bytes, other_tree: Tree) -> Tree:
    old, new = other_source.split(b"\n"), source.split(b"\n")
    # Edits are whole lines, so the last line of each must end as the others do.
    if old.pop() or new.pop() or other_tree.root_node.has_error:
        return parser.parse(source)
    old_lengths, new_lengths = ([0, *accumulate(map(len, lines))] for lines in (old, new))
    tree = other_tree.copy()
    # From the end, so that each edit leaves the offsets of those before it as they were.
    for edit in reversed(Indel.opcodes(old, new)):
        if edit.tag != "equal":
            # A line starts after the text, and the one line break, of each line before it.
            start = old_lengths[edit.src_start] + edit.src_start
            new_size = new_lengths[edit.dest_end] - new_lengths[edit.dest_start]
            tree.edit(
                start,
                old_lengths[edit.src_end] + edit.src_end,
                start + new_size + edit.dest_end - edit.dest_start,
                (edit.src_start, 0),
                (edit.src_end, 0),
                (edit.src_start + edit.dest_end - edit.dest_start, 0),
            )
    parsed = parser.parse(source, tree)
    # Recovery from an error depends on the way there; a fresh parse always recovers alike.
    return parser.parse(source) if parsed.root_node.has_error else parsed
