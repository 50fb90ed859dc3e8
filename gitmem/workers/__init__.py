"""The processes of a server that lives as long as its client: `gitmem mcp` and `gitmem lsp`.

The server only speaks its protocol. Workers do the work, so it can end one that is no longer
wanted. `launch` is the server's side, `serving` the worker's, and `client` watches the client.
"""
