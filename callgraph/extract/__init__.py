"""Walk a syntax tree and write down its `Program`. Each language has a module here."""

import importlib

from callgraph.languages import LANGUAGES
from callgraph.parse import Syntax
from callgraph.program import Program


def extract(syntax: Syntax) -> Program:
    module = importlib.import_module(f"{__name__}.{LANGUAGES[syntax.language.name].calls}")
    extractor = module.Extractor(syntax)
    program: Program = extractor.run()
    vars(extractor).clear()  # its helpers point back at it, which would leave all to the collector
    return program
