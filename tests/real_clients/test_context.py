"""`doctor --context` counts the files that a client really sends, and no others."""

import json
import re
from pathlib import Path

import pytest

SKILL = "---\nname: {name}\ndescription: MARK.\n{more}---\nBODY\n"
FILES = {
    "~/.claude/CLAUDE.md": "MARK",
    "~/.claude/rules/own.md": "MARK",
    "~/.codex/AGENTS.md": "MARK",
    "~/.gemini/GEMINI.md": "MARK",
    "../CLAUDE.md": "MARK",
    "../AGENTS.md": "MARK",
    "../GEMINI.md": "MARK",
    "CLAUDE.md": "MARK\n\nSee @./docs/one.md but not `@./docs/quoted.md`.",
    "CLAUDE.local.md": "MARK",
    ".claude/CLAUDE.md": "MARK",
    ".claude/rules/deep/all.md": "MARK",
    ".claude/rules/some.md": "---\npaths:\n  - '*.py'\n---\nMARK",
    ".claude/commands/ship.md": "---\ndescription: MARK.\n---\nBODY",
    ".claude/agents/critic.md": SKILL.format(name="critic", more=""),
    ".claude/skills/manual/SKILL.md": SKILL.format(
        name="manual", more="disable-model-invocation: true\n"
    ),
    "AGENTS.md": "MARK\n\nSee @./docs/one.md",
    "GEMINI.md": "MARK\n\nSee @./docs/one.md",
    "docs/one.md": "MARK\n\n@./two.md",
    "docs/two.md": "MARK",
    "docs/quoted.md": "MARK",
    "billing/CLAUDE.md": "MARK",
    "billing/AGENTS.md": "MARK",
    "billing/AGENTS.override.md": "MARK",
    "billing/GEMINI.md": "MARK",
}
for top, scope in (("~/", "own"), ("", "team")):
    for folder in ("claude", "agents", "codex", "gemini"):
        name = f"{scope}-{folder}-skill"
        FILES[f"{top}.{folder}/skills/{name}/SKILL.md"] = SKILL.format(name=name, more="")


def lay_out(project, home, files):
    paths = []
    for name, text in files.items():
        path = home / name[2:] if name.startswith("~/") else (project.path / name).resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text.replace("MARK", f"marker{len(paths)}x").replace("BODY", "skillbody"))
        paths.append(path)
    return paths


@pytest.mark.parametrize(
    ("name", "folder", "without"),
    [
        *((name, at, "^$") for name in ("claude", "codex", "gemini") for at in (".", "billing")),
        ("claude", "billing", "^[^~]*CLAUDE"),
    ],
)
def test_the_files_counted_are_those_sent(request, project, cli, name, folder, without):
    client = request.getfixturevalue(name)
    files = {path: text for path, text in FILES.items() if not re.search(without, path)}
    paths = lay_out(project, client.home, files)
    if name != "claude":
        client.trust(project.path)
    (sent,) = client.ask(project.path / folder, "Hello.", "Hello.")
    loaded = {paths[int(number)] for number in re.findall(r"marker(\d+)x", sent.text)}
    if name == "codex":  # it lists a skill by its name alone
        assert not any(path.name == "SKILL.md" for path in loaded)
        loaded |= {path for path in paths if f"{path.parent.name}/{path.name})" in sent.text}
    report = json.loads(cli(project.path / folder, "doctor", "--context", "--json").stdout)
    (agent,) = (each for each in report["agents"] if each["agent"] == name)
    counted = {Path(project.path, item["path"]) for item in agent["items"] if item["tokens"]}
    assert not (counted - loaded or loaded - counted), f"{counted - loaded} but {loaded - counted}"
    assert "skillbody" not in sent.text
