"""Check requests and replies against GitHub's published description of its API."""

import json
import re
from functools import cache
from pathlib import Path

from jsonschema import Draft7Validator

# `.ci/install-tools` puts it there.
FILE = Path(__file__).parents[2] / ".venv" / "github-api" / "api.github.com.json"
# A list's items are all made alike, and checking one takes milliseconds.
_ITEMS_CHECKED = 3


def _allowing_null(node):
    """Turn OpenAPI 3.0's `nullable` into JSON Schema."""
    if node.get("nullable") is True:
        return {"anyOf": [{"type": "null"}, {**node, "nullable": False}]}
    return node


@cache
def _description():
    return json.loads(FILE.read_text(encoding="utf-8"), object_hook=_allowing_null)


def _resolved(node):
    if "$ref" not in node:
        return node
    _, _, kind, name = node["$ref"].split("/")
    return _description()["components"][kind][name]


def _errors(schema, value):
    validator = Draft7Validator({**schema, "components": _description()["components"]})
    return [f"{error.json_path}: {error.message[-200:]}" for error in validator.iter_errors(value)]


def mismatches(path, query, reply):
    """List what GitHub does not document. `path` follows `/repos/OWNER/NAME`."""
    path = re.sub(r"^/commits/\w+", "/commits/{commit_sha}", path)
    path = re.sub(r"^/(issue|pull)s/\d+", r"/\1s/{\1_number}", path)
    operation = _description()["paths"]["/repos/{owner}/{repo}" + path]["get"]
    parameters = {each["name"]: each for each in map(_resolved, operation["parameters"])}
    found = [f"{name} is no parameter" for name in query if name not in parameters]
    for name in query.keys() & parameters.keys():
        value = query[name]
        found += _errors(parameters[name]["schema"], int(value) if value.isdecimal() else value)
    if reply.status == 200:
        body = reply.body[:_ITEMS_CHECKED] if isinstance(reply.body, list) else reply.body
        found += _errors(
            operation["responses"]["200"]["content"]["application/json"]["schema"], body
        )
    return [f"{path}: {each}" for each in found]
