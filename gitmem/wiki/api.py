"""`Gitmem.wiki`."""

from gitmem.errors import GitmemError
from gitmem.runner import Runner
from gitmem.wiki.report import WikiOptions, WikiReport

__all__ = ["WikiOptions", "WikiReport", "wiki"]


def wiki(runner: Runner, options: WikiOptions) -> WikiReport:
    raise GitmemError("this version cannot write a wiki yet")
