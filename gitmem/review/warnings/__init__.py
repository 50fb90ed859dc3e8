"""Find the evidence that an edit would overwrite: for `why --diff`, and for an agent's hook.

An edit is a file's old and new text, so it need not be saved, complete or in a known language.
`edits` tells which lines it really changes. `finder` then asks what those lines carry:

    memories     a note that is about them, or a turn that wrote them
    reversals    a commit that the edit takes back: a fix, or the undoing of an attempt
    overwritten  a commit that wrote them and says why

The last two start from `past`, a cached digest of what each commit did to the file.
"""
