"""Memories: markdown files, the anchors that tie them to code, and their lifecycle.

model               what a memory is
store, reader       all memories of a worktree: up to date, or at once for a hook
query, selection    how to ask for some of them
catalog, refresh    the SQLite cache behind those answers
writing, capture    new memories, and the turns of conversations that become them
decisions           what a turn or a note decided, and which turns are chores
sequels             the turn that a "yes, do it" answers
files/              the folders and the file format
anchors/            the ties to code, and whether that code has changed
lifecycle/          sharing, forgetting, pruning and restoring
text/               sentences, mentions of code, and whether two texts say the same
"""
