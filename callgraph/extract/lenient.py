"""A walk for grammars that often misread, and languages whose variables have no declaration."""

from tree_sitter import Node

from callgraph.extract.nodes import MissingPart
from callgraph.extract.variables import Frame
from callgraph.extract.walker import Walker
from callgraph.program import UNKNOWN


class LenientWalker(Walker):
    """A walker that loses only the node that a syntax error is in, not the rest of the function."""

    def visit(self, node: Node | None) -> int:
        """Visit a node, or its children if it is broken. Nodes without a handler use no stack."""
        if node is None:
            return UNKNOWN
        frame = self.frame
        pending = [node]
        while pending:
            current = pending.pop()
            if handler := self.handlers.get(current.type):
                try:
                    value = handler(self, current)
                except (MissingPart, RecursionError):
                    self.frame = frame
                else:
                    if current is node:
                        return value
                    continue
            pending += reversed(current.named_children)
        return UNKNOWN

    def frame_with(self, name: str) -> Frame | None:
        """Return the innermost frame that has a variable."""
        frame: Frame | None = self.frame
        while frame and name not in frame.names:
            frame = frame.parent
        return frame

    def add_possible_value(self, name: str, value: int) -> None:
        """Add to what a variable may be. Any branch may have run, so its old values stay."""
        frame = self.frame_with(name) or self.frame
        earlier = frame.names.get(name, value)
        self.set_local(frame, name, self.union([earlier, value]))

    def hide_outer_variables(self) -> None:
        self.frame.parent = None
