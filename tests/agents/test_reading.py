"""What is read from commands, patches and source text, with no shell and no parser."""

import pytest

from agent_hooks.shell import touches_of_command
from agent_hooks.wrappers import strip_wrappers
from gitmem.agents.outline import names_at

PATCH = "*** Begin Patch\n*** Add File: n.py\n+x\n*** Update File: o.py\n*** Move to: p.py\n"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cd src && cat 'a b.py' c.py 2>/dev/null", ["read src/a b.py", "read src/c.py"]),
        ("head -n 20 a.py; git status", ["read a.py"]),
        ("rg -n -g '*.py' -C 3 'def send' src | grep -v test", ["search src def send"]),
        ("git grep send", ["search  send"]),
        ("sed -i 's/a/b/' a.py", ["change a.py"]),
        ("cat > new.py <<'EOF'\ncat secret.txt\nEOF\ntail b.py", ["change new.py", "read b.py"]),
        (f"apply_patch <<'E'\n{PATCH}E", ["change n.py", "change p.py", "change o.py"]),
        ("cat a.py; echo 'never closed", ["read a.py"]),
        ("pytest -q 2>&1", []),
    ],
)
def test_commands(command, expected):
    touches = touches_of_command(command)
    assert [f"{each.action} {each.path} {each.text}".strip() for each in touches] == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("class A:\n    def f(\n        a,\n    ):\n        if g(a):\n            HERE", "A.f"),
        ("def f():\n    pass\n\nHERE = 1", None),
        ("func (c *Client) Do(r Request) error {\n\tif x {\n\t\tHERE", "Do"),
        ("impl<T> Pool {\n    pub(crate) async fn get(&self) {\n        HERE", "Pool.get"),
        ("export const send = async (a) => {\n  for (x of a) {\n    HERE", "send"),
        ("class A {\n  send(a: string): void {\n    HERE", "A.send"),
        ("public class A\n{\n    public List<int> Get(int a)\n    {\n        HERE", "A.Get"),
        ("static int *make(void)\n{\n    HERE", "make"),
    ],
)
def test_the_definition_around_a_line(source, expected):
    lines = source.split("\n")
    assert names_at(lines, len(lines), len(lines)) == [expected] * bool(expected)


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("What is a <system-reminder> tag?", "What is a <system-reminder> tag?"),
        ("<command-name>/review</command-name>\n<command-args>12</command-args>", "/review 12"),
        ("# Context from my IDE setup:\n- a.py\n## My request for Codex:\nFix it", "Fix it"),
        ("[Request interrupted by user for tool use]", ""),
        ("<task-notification>x</task-notification>\nRead the output file to retrieve it: /a", ""),
    ],
)
def test_wrappers(message, expected):
    assert strip_wrappers(message) == expected
