"""The types of the API's answers, for surfaces, which import nothing from below the API."""

from gitmem.asking.report import AskedReport
from gitmem.graph.report import Callee, CalleesReport, CallersReport, CallSite
from gitmem.history.best_reasons import Reason, describe_note, reasons_of
from gitmem.history.report import BlameReport, BlameRun, ChangeReport, NoteReport, WhyReport
from gitmem.memory.reports import MemoryReport
from gitmem.search.results import Result, SearchReport, Shown

__all__ = [
    "AskedReport",
    "BlameReport",
    "BlameRun",
    "CallSite",
    "Callee",
    "CalleesReport",
    "CallersReport",
    "ChangeReport",
    "MemoryReport",
    "NoteReport",
    "Reason",
    "Result",
    "SearchReport",
    "Shown",
    "WhyReport",
    "describe_note",
    "reasons_of",
]
