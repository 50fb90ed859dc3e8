"""Source bytes in, facts out: symbols, their syntax, and which symbol became which.

This package knows nothing of git. Its modules are internal to gitmem and may change.
"""
