"""Packs: the facts of one commit in one file, built once and loaded by every clone."""
