"""A git-native memory for people and coding agents. The public API is `gitmem.api`."""

__version__ = "0.1.0"
