"""Answers laid out for reading: rows of styled text, fitted to a budget."""
