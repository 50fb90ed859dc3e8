"""`gitmem lsp`: a language server that runs beside the user's own.

start      runs the server, and ends it with its client
server     has a handler for each message
session    keeps the open documents' hovers and diagnostics up to date
commands   has the code actions, and `drafts` the notes that are being written
lanes      hands the work to `worker`, a process that runs `answers` and `actions`
"""
