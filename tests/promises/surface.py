"""Today's commands, Python API, MCP tools and settings, in the form of snapshots.py."""

import argparse
import ast
import functools
import inspect
import sys
import typing

from gitmem import api, settings
from gitmem.cli.arguments import build_parser
from gitmem.mcp.tools import listing
from tests.promises.snapshots import REQUIRED


def parsers(parser=None, name=""):
    """Each command's name and parser, groups included."""
    parser = parser or build_parser()
    yield name, parser
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for word, child in action.choices.items():
                yield from parsers(child, f"{name} {word}".strip())


def arguments(parser):
    hidden = (argparse._HelpAction, argparse._SubParsersAction)
    return [action for action in parser._actions if not isinstance(action, hidden)]


def commands():
    found = {}
    for name, parser in parsers():
        owner = f"gitmem {name}".strip()
        found[owner, ""] = set()
        positional = [action for action in arguments(parser) if not action.option_strings]
        for action in arguments(parser):
            for part in action.option_strings or [f"argument {positional.index(action) + 1}"]:
                found[owner, part] = _of_argument(action)
    return found


def _of_argument(action):
    holds = {
        "alone": bool(action.option_strings) and action.nargs in (0, "?"),
        "value": action.nargs != 0,
        "many": action.nargs in ("*", "+") or isinstance(action, argparse._AppendAction),
        f"default={action.default}": bool(action.default) and action.default != argparse.SUPPRESS,
        "!one-of": bool(action.choices),
        # Before 3.13, argparse calls an argument of any number of words required.
        REQUIRED: action.required and action.nargs != "*",
    }
    choices = {f"={choice}" for choice in action.choices or ()}
    return _that_hold(holds) | choices


def _that_hold(facts):
    return {fact for fact, holds in facts.items() if holds}


@functools.cache
def _names_in(module_name):
    """A module's names, with those that it imports only for the type checker."""
    module = sys.modules[module_name]
    names = dict(vars(module))
    for node in ast.parse(inspect.getsource(module)).body:
        if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
            exec(compile(ast.Module(node.body, []), module_name, "exec"), names)
    return names


def hints(thing):
    return typing.get_type_hints(thing, _names_in(thing.__module__), include_extras=True)


def methods(cls=api.Gitmem, prefix=""):
    """Each public method by the name that it is called by, such as `memory.list`."""
    for name, member in vars(cls).items():
        if name.startswith("_"):
            continue
        if isinstance(member, property):
            yield from methods(hints(member.fget)["return"], f"{name}.")
        elif callable(member):
            yield prefix + name, member


def python():
    found = {}
    for name in api.__all__:
        bases = getattr(api, name).__mro__[1:-1]
        found[name, ""] = {f"is-a-{base.__name__}" for base in bases}
    found["TargetError", ""] |= {f".{name}" for name in vars(api.TargetError(""))}
    functions = [("Gitmem", api.Gitmem.__init__)]
    for cls in (api.Gitmem, api.Progress):
        functions += [(f"{cls.__name__}.{name}", method) for name, method in methods(cls)]
    for owner, function in functions:
        found.setdefault((owner, ""), set())
        found |= {(owner, name): facts for name, facts in _parameters(function)}
    return found


def _parameters(function):
    parameters = list(inspect.signature(function).parameters.values())[1:]
    for position, each in enumerate(parameters, 1):
        if each.kind is each.VAR_KEYWORD:
            (keywords,) = typing.get_args(hints(function)[each.name])
            for name in keywords.__annotations__:
                required = name in keywords.__required_keys__
                yield name, _that_hold({"keyword": True, REQUIRED: required})
        elif each.kind is each.VAR_POSITIONAL:
            yield "*", {f"position={position}"}
        else:
            holds = {
                "keyword": each.kind is not each.POSITIONAL_ONLY,
                f"position={position}": each.kind is not each.KEYWORD_ONLY,
                REQUIRED if each.default is each.empty else f"default={each.default!r}": True,
            }
            yield each.name, _that_hold(holds)


def mcp():
    found = {}
    for tool in listing():
        owner, schema = tool["name"], tool["inputSchema"]
        found[owner, ""] = {f"{hint}={value}" for hint, value in tool["annotations"].items()}
        for name, each in schema["properties"].items():
            inner = each.get("items", each)
            holds = {
                f"{inner['type']}{'[]' * (inner is not each)}": True,
                "!one-of": "enum" in inner,
                REQUIRED: name in schema.get("required", ()),
            }
            bounds = {f"{key}={each[key]}" for key in ("minimum", "maximum") if key in each}
            choices = {f"={choice}" for choice in inner.get("enum", ())}
            found[owner, name] = _that_hold(holds) | bounds | choices
    return found


def setting_keys():
    return {
        tuple(name.split(".")): _that_hold({"team": key.team_may_set, "list": key.is_list})
        for name, key in settings._KEYS.items()
    }
