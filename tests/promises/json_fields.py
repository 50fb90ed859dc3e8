"""The fields of each command's JSON, from the types that the API declares.

A field's facts are the types that its reader must be ready for, and `!absent` if it may be missing.
"""

import types
import typing

from gitmem.graph.report import Caller, CallersReport, NamedIn
from gitmem.memory.reports import RelevantMemory, Saved
from gitmem.viewer.export import ExportReport
from tests.promises.surface import hints, methods

ABSENT, ANYTHING = "!absent", "!any"
JSON_TYPES = {
    str: "!text",
    int: "!integer",
    float: "!number",
    bool: "!boolean",
    list: "!list",
    dict: "!object",
    type(None): "!null",
}
# A lower layer cannot name the type of a higher one, so it declares Any.
_DECLARED_ANY = {
    ("why", ".called_by[]"): Caller,
    ("why", ".references[]"): Caller,
    ("why", ".named_in[]"): NamedIn,
    ("why", ".memories[]"): RelevantMemory,
    ("why", ".saved"): Saved | None,
    ("search", ".results[].callers"): CallersReport | None,
}
_WITH_NO_METHOD = {
    "view": typing.TypedDict("Serving", {"url": str}),
    "view --export": ExportReport,
    "a bad target": typing.TypedDict(
        "Failure", {"error": str, "candidates": list[typing.TypedDict("Other", {"target": str})]}
    ),
}


def json_fields():
    reports = {name: hints(method)["return"] for name, method in methods()} | _WITH_NO_METHOD
    found = {}
    for owner, report in reports.items():
        _add(found, owner, "", report)
    return found


def _add(found, owner, path, hint):
    if hint is typing.Any:
        hint = _DECLARED_ANY.get((owner, path), hint)
    facts = found.setdefault((owner, path), set())
    origin, inner = typing.get_origin(hint), typing.get_args(hint)
    if origin in (types.UnionType, typing.Union, typing.NotRequired):
        facts |= {ABSENT} if origin is typing.NotRequired else set()
        for each in inner:
            _add(found, owner, path, each)
    elif typing.is_typeddict(hint):
        facts.add(JSON_TYPES[dict])
        for name, each in hints(hint).items():
            is_optional = name in hint.__optional_keys__
            _add(found, owner, f"{path}.{name}", typing.NotRequired[each] if is_optional else each)
    elif origin is typing.Literal:  # values may be added, so they are not listed
        facts.add(JSON_TYPES[type(inner[0])])
    elif origin in (list, dict):
        facts.add(JSON_TYPES[origin])
        _add(found, owner, path + ("[]" if origin is list else "{}"), inner[-1])
    else:
        facts.add(ANYTHING if hint in (typing.Any, object) else JSON_TYPES[hint])


def mismatches(fields, value, path=""):
    """Where a real answer is not what `fields`, a mapping of paths to facts, says."""
    facts, kind = fields[path], JSON_TYPES[type(value)]
    if not ({kind, ANYTHING} & facts or (kind == "!integer" and "!number" in facts)):
        yield f"{path} is {kind}"
    elif isinstance(value, list) and f"{path}[]" in fields:
        for item in value:
            yield from mismatches(fields, item, f"{path}[]")
    elif isinstance(value, dict) and f"{path}{{}}" in fields:
        for item in value.values():
            yield from mismatches(fields, item, f"{path}{{}}")
    elif isinstance(value, dict) and ANYTHING not in facts:
        names = (each.removeprefix(f"{path}.") for each in fields if each.startswith(f"{path}."))
        for name in filter(str.isidentifier, names):
            if name in value:
                yield from mismatches(fields, value[name], f"{path}.{name}")
            elif ABSENT not in fields[f"{path}.{name}"]:
                yield f"{path}.{name} is missing"
