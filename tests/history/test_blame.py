"""`blame` gives each run of lines the commit that `why` gives each of them, and its reason."""

import json
import random
import shutil

import pytest

from gitmem.api import Gitmem, GitmemError, TargetError
from gitmem.cards.blame import blame_card
from tests.support import clone

CLIENT = """\
import socket

RETRIES = {retries}


def connect(host):
    sock = socket.create_connection(
        (host, 443),
        timeout={timeout},
    )

    return sock


def close(sock):
    sock.shutdown({how})
"""


def client(retries=3, timeout=5, how="socket.SHUT_WR"):
    return CLIENT.format(retries=retries, timeout=timeout, how=how)


def runs(repo, path="client.py", **options):
    return Gitmem(repo.path).blame(path, **options)["runs"]


def spans(found):
    return [(run["start_line"], run["end_line"], run["commit"]) for run in found]


def by_line(found):
    return {
        n: run["commit"] for run in found for n in range(run["start_line"], run["end_line"] + 1)
    }


def assert_agrees_with_why(repo, path):
    credited = by_line(runs(repo, path))
    assert list(credited) == list(range(1, (repo.path / path).read_text().count("\n") + 1))
    shutil.rmtree(repo.path / ".git/gitmem")  # so that `why` follows its lines by itself
    gitmem = Gitmem(repo.path)
    for number, commit in credited.items():
        commits = gitmem.why(f"{path}:{number}")["line"]["commits"]
        assert commits[:1] == ([commit] if commit else []), number


@pytest.fixture
def history(repo):
    added = repo.commit("Add a client", {"client.py": client()})
    waited = repo.commit(
        "Wait longer\n\nSatellite links take 20 seconds to connect, so the timeout is 45.",
        {"client.py": client(timeout=45)},
    )
    repo.commit("Indent with tabs", {"client.py": client(timeout=45).replace("    ", "\t")})
    return added, waited


def test_runs_pass_over_reformatting_and_carry_their_reason(repo, history):
    added, waited = history
    found = runs(repo)
    assert spans(found) == [(1, 8, added), (9, 11, waited), (12, 16, added)]
    assert found[1]["subject"] == "Wait longer"
    assert found[1]["reason"].startswith("Satellite links take 20 seconds")
    assert found[1]["lines"] == ["\t\ttimeout=45,", "\t)", ""]
    assert_agrees_with_why(repo, "client.py")


def test_each_run_of_one_commit_gets_the_sentence_about_its_own_lines(repo, history):
    message = (
        "Tune the client\n\n"
        "- RETRIES is 17 because the proxy drops every other packet.\n"
        "- Use SHUT_RDWR in close, because a half-open peer keeps its slot.\n"
    )
    text = client(retries=17, timeout=45, how="socket.SHUT_RDWR")
    tuned = repo.commit(message, {"client.py": text})
    first, second = [run["reason"] for run in runs(repo) if run["commit"] == tuned]
    assert "proxy" in first and "half-open" not in first
    assert "half-open" in second and "proxy" not in second


def test_a_reason_from_the_changelog_says_where_it_stands(repo, history):
    entry = "# Changes\n\n- RETRIES is now 17, because proxies drop packets.\n"
    repo.commit("Tune", {"client.py": client(retries=17, timeout=45), "CHANGES.md": entry})
    [run] = runs(repo, lines="3")
    assert (run["reason_from"], "proxies drop" in run["reason"]) == ("CHANGES.md:3", True)


@pytest.mark.parametrize(
    ("ranges", "expected"),
    [
        (["9"], [(9, 9)]),
        (["8,10"], [(8, 8), (9, 10)]),
        (["8,+2"], [(8, 8), (9, 9)]),
        (["15,"], [(15, 16)]),
        (["15,900"], [(15, 16)]),
        (["16", "1,2", "2,3"], [(1, 3), (16, 16)]),
        ([":close"], [(15, 16)]),
    ],
)
def test_ranges_are_written_as_for_git(repo, history, ranges, expected):
    found = runs(repo, lines=ranges)
    assert [(first, last) for first, last, _ in spans(found)] == expected
    assert by_line(found).items() <= by_line(runs(repo)).items()


def test_a_range_of_brackets_goes_with_the_code_above_it(repo, history):
    assert spans(runs(repo, lines="10,11")) == [(10, 11, history[1])]


def test_at_a_revision_it_is_the_file_as_it_then_stood(repo, history):
    repo.git("mv", "client.py", "net.py")
    repo.commit("Rename")
    assert spans(runs(repo, at=history[0])) == [(1, 16, history[0])]


def test_uncommitted_lines_are_told_apart(repo, history):
    text = client(timeout=60).replace("    return sock", "    log_handshake(host)\n    return sock")
    repo.write({"client.py": text})
    edited = [run for run in runs(repo) if run["uncommitted"]]
    assert [(run["start_line"], run["commit"] is None) for run in edited] == [
        (9, False),
        (12, True),
    ]
    assert_agrees_with_why(repo, "client.py")


def test_a_shallow_clone_credits_no_commit_with_what_is_older(repo, history, tmp_path):
    shallow = clone(repo, tmp_path / "shallow", "--depth=1")
    report = Gitmem(shallow.path).blame("client.py")
    assert (spans(report["runs"]), report["gaps"]) == ([(1, 16, None)], ["shallow"])
    printed = "\n".join(row.text for row in blame_card(report))
    assert "older than the history" in printed and "git fetch --unshallow" in printed


@pytest.mark.parametrize(
    ("message", "days", "is_followed"),
    [("Add a client", 20, True), ("Add a client", 400, False), ('Revert "Drop it"', 400, True)],
)
def test_a_file_that_soon_comes_back_keeps_its_past(repo, history, message, days, is_followed):
    text = (repo.path / "client.py").read_text()
    repo.commit("Drop it", {"client.py": None})
    repo.day += days
    back = repo.commit(message, {"client.py": text})
    assert by_line(runs(repo))[7] == (history[0] if is_followed else back)
    origin = Gitmem(repo.path).why("connect")["history"][-1]
    assert origin["commit"] == (history[0] if is_followed else back)


def test_a_common_line_is_followed_with_its_block_to_another_file(repo):
    def guarded(name):
        return (
            f"def {name}(request):\n    token = request.read_{name}_header()\n    try:\n"
            f"        return verify_{name}_signature(token)\n    except {name}_errors.Expired:\n"
            f"        return refresh_{name}_session(request)\n\n\n"
        )

    wrote = repo.commit("Verify tokens", {"app.py": guarded("admin") + guarded("guest")})
    repo.commit("Add a module", {"auth.py": "import os\n\n\n"})
    repo.commit(
        "Split", {"app.py": guarded("guest"), "auth.py": "import os\n\n\n" + guarded("admin")}
    )
    assert by_line(runs(repo, "auth.py"))[6] == wrote


def test_secrets_are_redacted_and_credential_files_refused(repo):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    repo.commit(f"Use {secret}", {"ci.py": f'TOKEN = "{secret}"\n', ".env": "KEY=1\n"})
    assert secret not in json.dumps(runs(repo, "ci.py"))
    with pytest.raises(GitmemError, match="credentials"):
        runs(repo, ".env")


def test_bad_input_names_its_cause(repo, history):
    repo.commit("More", {"lib/empty.py": "", "logo.png": b"\x89PNG\0\0"})
    assert runs(repo, "lib/empty.py") == []
    for path, lines, cause in [
        ("lib", [], "is a folder"),
        ("logo.png", [], "does not read logo.png"),
        ("client.py", ["99"], "has no line 99"),
        ("client.py", ["9,3"], "runs backwards"),
        ("client.py", ["/def/"], "is not a range"),
        ("client.py", [":opne"], "has no symbol opne"),
    ]:
        with pytest.raises(GitmemError, match=cause):
            runs(repo, path, lines=lines)
    with pytest.raises(TargetError, match=r"no file cleint\.py") as error:
        runs(repo, "cleint.py")
    assert error.value.candidates[0]["path"] == "client.py"


def test_the_screen_shows_the_lines_under_their_commits(repo, history, cli):
    _, waited = history
    heading, reason, *lines = cli(repo.path, "blame", "-L9,10", "client.py").stdout.splitlines()
    assert heading.startswith(waited[:8]) and heading.endswith("Wait longer  Author")
    assert reason.strip().startswith('"Satellite links')
    assert lines == [" 9 |         timeout=45,", "10 |     )"]


@pytest.mark.parametrize("seed", range(2))
def test_it_agrees_with_why_after_random_edits(repo, seed):
    chance = random.Random(seed)

    def statement():
        return (
            f"    {chance.choice(['size', 'wait'])}_{chance.randrange(99)} = {chance.random():.3f};"
        )

    bodies = [[statement() for _ in range(3)] for _ in range(3)]
    for step in range(12):
        body = chance.choice(bodies)
        line = chance.randrange(len(body))
        action = chance.choice(["add", "edit", "move", "blank", "reorder"])
        if action == "add":
            body.insert(line, statement())
        elif action == "edit" and body[line]:
            body[line] = f"{body[line].partition('=')[0]}= {step + 2};"
        elif action == "move" and len(body) > 1:
            chance.choice(bodies).append(body.pop(line))
        elif action == "blank":
            body.insert(line, "")
        else:
            bodies.reverse()
        functions = [[f"void step{n}() {{", *body, "}", ""] for n, body in enumerate(bodies)]
        text = "".join(f"{line}\n" for function in functions for line in function)
        repo.commit(f"Step {step}", {"steps.c": text, "step": str(step)})
    assert_agrees_with_why(repo, "steps.c")


def test_the_pieces_of_a_wrapped_line_stay_with_the_commit_that_wrote_it(repo):
    flat = 'if rule.is_automatic and method == "OPTIONS":\n    host = name if matching else None\n'
    wrapped = (
        'if (\n    rule.is_automatic\n    and method == "OPTIONS"\n):\n'
        "    host = (\n        name\n        if matching\n        else None\n    )\n"
    )
    wrote = repo.commit("Answer OPTIONS", {"app.py": flat})
    repo.commit("Run black", {"app.py": wrapped})
    assert spans(runs(repo, "app.py")) == [(1, 9, wrote)]
