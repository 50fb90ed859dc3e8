"""`why --diff`: what history, memories and the call graph have to say about a change."""
