"""Ranked search over every kind of record."""
