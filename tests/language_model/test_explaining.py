import json

import pytest

from gitmem.api import Gitmem, Progress
from gitmem.cards.terminal import render
from gitmem.cards.why import why_card
from tests.support import function

REASON = "Invoices are in cents"


class Warnings(Progress):
    def __init__(self):
        self.said = []

    def say(self, message):
        self.said.append(message)


@pytest.fixture
def commit(repo):
    repo.commit("wip", {"scale.py": function("weigh").replace(", 2)", ", 3)")})
    return repo.commit(f"Round to two places (#12)\n\n{REASON}.", {"scale.py": function("weigh")})


def explain(repo, target="weigh"):
    warnings = Warnings()
    return Gitmem(repo.path, progress=warnings).why(target, explain=True), warnings.said


def claims(*pairs):
    return {"claims": [{"text": text, "cites": cites} for text, cites in pairs]}


def test_only_claims_with_a_source_in_the_evidence_are_shown(repo, commit, server):
    lesson = Gitmem(repo.path).remember("Totals drifted.", kind="lesson", about=["weigh"])["id"]
    server.replies.append(
        claims(
            ("It rounds to cents since #12.\x1b[31m", [commit[:8], lesson]),
            ("Nobody said this.", []),
            ("One source is made up.", [commit[:12], "0123abc4567d"]),
            ("The auditors asked for it in #99.", [commit[:12]]),
            ("See https://example.invalid/fix.", [commit[:12]]),
        )
    )
    report, said = explain(repo)
    assert REASON in server.prompts[0] and "Totals drifted" in server.prompts[0]
    (claim,) = report["explanation"]["claims"]
    assert (claim["commits"], claim["memories"], said) == ([commit], [lesson], [])
    screen, usual = render(why_card(report)), render(why_card(Gitmem(repo.path).why("weigh")))
    above = screen.removesuffix(usual).splitlines()
    assert "written by a language model, mock-model" in above[0]
    assert above[1].startswith("  It rounds to cents") and above[1].endswith(f", {lesson}]")
    assert above[2:] == ["  Left out: 4 sentences with no source in the evidence.", ""]
    assert "\x1b" not in screen


def test_the_same_evidence_is_paid_for_once(repo, commit, server):
    server.default = claims(("It rounds to cents.", [commit[:12]]))
    first, _ = explain(repo)
    repo.commit("Add an import", {"scale.py": "import os\n\n\n" + function("weigh")})
    assert explain(repo)[0]["explanation"] == first["explanation"]
    assert len(server.requests) == 1
    Gitmem(repo.path).remember("Totals drifted.", about=["weigh"])
    explain(repo), explain(repo)
    assert len(server.requests) == 2


def test_a_purge_erases_what_retold_the_memory(repo, commit, server):
    gitmem = Gitmem(repo.path)
    note = gitmem.remember("Zanzibar pays in cents.", about=["weigh"], scope="private")["id"]
    server.default = claims(("It is for Zanzibar.", [note]))

    def holders():
        files = (path for path in (repo.path / ".git/gitmem").rglob("*") if path.is_file())
        return [path for path in files if b"It is for Zanzibar" in path.read_bytes()]

    explain(repo)
    assert [path.stat().st_mode & 0o077 for path in holders()] == [0]
    gitmem.memory.forget(note, purge=True)
    assert holders() == []


def test_with_no_recorded_reason_the_model_is_not_asked(repo, server):
    repo.commit("wip", {"scale.py": function("weigh")})
    report, said = explain(repo)
    assert (report["explanation"], server.requests) == (None, [])
    assert said == [
        "no explanation: no commit or memory gives a reason, so the model was not asked"
    ]


def test_a_failure_costs_only_the_explanation_and_is_not_kept(repo, commit, server):
    server.replies.extend([claims(("Made up.", ["0123abc4567d"]))] * 2)
    report, (said,) = explain(repo)
    assert report == {**Gitmem(repo.path).why("weigh"), "explanation": None}
    assert "gave no usable answer" in said
    server.replies.append(claims(("It rounds to cents.", [commit])))
    assert explain(repo, "scale.py:weigh")[0]["explanation"]["claims"]


def test_with_no_model_the_command_answers_and_says_how_to_choose(repo, commit, cli):
    result = cli(repo, "why", "weigh", "--explain", "--json")
    assert (result.returncode, json.loads(result.stdout)["history"][0]["commit"]) == (0, commit)
    (line,) = result.stderr.splitlines()
    assert "language_model.provider" in line and "config.toml" in line
