"""`gitmem view`: read-only pages over the API, served on loopback or written as a static copy."""
