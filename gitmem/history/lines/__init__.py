"""Follow lines back through history, in any text file, and credit each to the commit that chose it.

`walk` goes back through a file's commits. Where `diff` shows that a line is new, `sources` looks
for it among the lines that the commit removed, and `edits` tells which of its `tokens` were there
already. `ports` finds the lines that another commit removed. The result is a `trail`, from which
the credit is read.

A line's trail does not depend on which other lines are followed with it.
"""
