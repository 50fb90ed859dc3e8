"""Answer from a graph that is not built yet, by reading only what bears on the question.

`links.LazyLinks` has the methods of `Links`, and gives the same answers. Before each one it
resolves what that answer rests on:

    words.py     which files hold a word, and so may define, provide or call it
    aliases.py   under which other names they pass a symbol on, and which sites use one
    partial.py   the graph of just those files and sites
"""
