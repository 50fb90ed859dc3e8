"""Fetch a clone's discussions. `gitmem/forge/` does the asking, and this tells it what for."""
