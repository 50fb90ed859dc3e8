"""What an editor asks. It is no part of the public API.

`worktree` is all that the language server itself loads. `open_file` has the answers, which its
workers give, and `addresses` the links in them.
"""
