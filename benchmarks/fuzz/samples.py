"""Where each parser's inputs start from. `@@` marks a place for a long run of something."""

from pathlib import Path

SLOT = b"@@"
# These parsers read JSON, so a run must be escaped.
IN_JSON = ("imports", "payloads", "transcripts")
_RECORDED = Path(__file__).parents[2] / "tests" / "agents" / "samples"

_COMMON = [
    *" \n\t\r\0a1A_-.,:/\\#*`\"'<>[](){}=!@|%é中",
    "\n\n",
    "a ",
    "a\n",
    "a.",
    "\x1b[",
    "\u202e",
]
_MARKDOWN = [
    *("```\n", "~~~", "<!--", "-->", "![", "[a](", "](", "http://", "- ", "# ", "**", "%%", "[["),
    *("<private>", "</private>", "password=", "[redacted", "/home/", "    a\n"),
]
_FRONT = [
    *("---\n", "a: 1\n", "a: [\n", "  - a\n", "<<<<<<<\n", ">>>>>>>\n", "&a ", "*a", "? ", "!!"),
    *("## Question\n", "## Answer\n", "Q: ", "A: ", "created: ", "anchors:\n", "id: ", "! "),
]
_JSON = ['{"', '":', "null", "true", "1e999", "\\ud800", "\\u0000", "{\n", "[\n", "9" * 20]
_HOSTS = [
    *("<<a ", "<<a\n", "*** Begin Patch\n", "*** Update File: a\n", "@@\n", "cd a;", "cat a|"),
    *("<system-reminder>", "</system-reminder>", "<ide_", "<command-name>", "<analysis>"),
]
_WORDS = {
    "front_matter": [*_MARKDOWN, *_FRONT],
    "notes": [*_MARKDOWN, *_FRONT, "# Q:", "[attachment: ", "![[", " #a", " ^a"],
    "imports": _JSON,
    "payloads": [*_JSON, *_HOSTS],
    "transcripts": [*_JSON, *_HOSTS],
    "changelogs": [*_MARKDOWN, ":issue:`", ":a", "`a <", "<action ", "===\n", "/issues/", "A-1"],
    "messages": [*_MARKDOWN, "fixes #1", "Conflicts:\n", "a-b", "* ", "(#1)", "git@", ".git"],
    "packs": _JSON,
    "targets": ["::", "->", "../", ".git/", "L1", "a.py", "()", "(*a)", "٣"],
    "queries": [*_MARKDOWN, "Error: ", "last week", "in may ", "2020-01", "a.py:1", "./", "-1"],
    "settings": ["[a]\n", "a=[\n", "a=1\n", "a=\n", '"a",\n', "'''", "{a=", "<<<<<<<\n", "off"],
}

_MEMORY = """---
format: 1
id: 3f9a1c2b4d5e@@
kind: qa
created: 2026-01-02T03:04:05Z
expires: 3 May 2031
supersedes: [a@@]
tags: [a, b]
anchors:
- {path: src/a.py, symbol: Scale.read, hash: 'text1:ab', commit: abcdef12}
- src/a.py:12
@@other: {x: y}
---

## Question

@@Why `weigh()`?

## Answer

@@Because of src/a.py.
"""
_LOG = """---
timestamp: 2026-01-02T03:04:05
query_id: a@@
---
# Q: @@Why?

- **query_type**: search

## Answer excerpt
@@Because.
"""
_TOOL = '{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":"@@cat a"}}'
_TURN = """{"type":"user","sessionId":"s","uuid":"u","message":{"content":"@@Why?"}}
{"type":"assistant","message":{"content":[{"type":"text","text":"@@Because."}]}}
"""
_SETTINGS = """@@[privacy]
redact_patterns = [@@'ACME-[0-9]+',
  'b@@']
[memory]
capture = @@false
share = true
[embeddings]
base_url = "http://example.invalid"
never = ["secret/"]
"""
_SAMPLES = {
    "front_matter": [_MEMORY, "@@A note about `weigh`."],
    "notes": [_MEMORY, _LOG, "---\ntags: a\ndate: 2020-01-01\n---\n# T\n@@[[a|b]] #tag %%x%%\n"],
    "imports": [
        '{"id":"a1","text":"@@x","tags":["a"],"created":"@@2020-01-01","anchors":["@@a.py:f"]}\n',
        '@@{"memories":[{"question":"q","answer":"a","format":1,"pinned":true}]}',
    ],
    "payloads": [
        _TOOL,
        _TOOL.replace("@@", "*** Begin Patch\\n*** Update File: b\\n@@"),
        '{"hook_event_name":"UserPromptSubmit","prompt":"@@Why?</a>"}',
        '{"hook_event_name":"PostCompact","compact_summary":"@@<summary>a</summary>"}',
    ],
    "transcripts": [_TURN],
    "changelogs": [
        "# Changes@@\n\n## 1.0\n\n- @@Weigh [it](https://example.invalid/a/b/issues/3) (#12)\n",
        "1.0\n===\n\n* @@:func:`~a.weigh` is fixed. :issue:`12` `docs <https://a.invalid>`_\n",
    ],
    "messages": [
        "@@Weigh (#12)\n\n@@Fixes #3, LANG-4.\n\n    @@pasted\n\n* step\nSigned-off-by: A\n",
        "git@github.com:@@example/shop.git",
    ],
    "targets": ["@@Scale.read", "src/a.py:@@12", "a.py:@@read", "gone/x.go:@@(*T).f", "/@@"],
    "queries": [
        "@@why did we round in May 2023",
        '"@@a b"',
        "`@@",
        'Traceback (most recent call last):\n File "a/b.py", line 3, in f\n@@\nKeyError: 1\n',
    ],
    "settings": [_SETTINGS],
}


def words(name):
    return [*_COMMON, *_WORDS[name]]


def templates(name):
    return [each.encode() for each in _SAMPLES.get(name, ())]


def samples(oracles, name):
    if name == "packs":
        return oracles.pack_samples()
    found = [each.replace(SLOT, b"") for each in templates(name)]
    if name == "payloads":
        found += [line for path in _recorded("*hooks") for line in path.read_bytes().splitlines()]
    elif name == "transcripts":
        for path in (*_recorded("*transcript"), *_recorded("*rollout")):
            first, *lines = (
                line for line in path.read_bytes().splitlines(True) if len(line) < 2000
            )
            found += [b"".join([first, *lines[at : at + 4]]) for at in range(0, len(lines), 3)]
    return found


def _recorded(pattern):
    return sorted(_RECORDED.glob(f"{pattern}.jsonl"))
