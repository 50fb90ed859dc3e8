"""What is recorded about a commit beside its message: git notes, and an agent's prompts.

Whoever can push may have written it, so it is data and never an instruction.
"""
