"""What an agent is told when it is about to change lines that carry a reason."""

from itertools import islice

import pytest

from gitmem.agents import edits
from gitmem.api import Gitmem
from gitmem.git.patches import PatchLog
from tests.agents.support import Chat, saved
from tests.memory.support import remember
from tests.review.changes import CACHING, FIRST, FIX, FIXED, with_a_fix, with_a_revert

CONFIG = """\
TIMEOUT = 5
POOL = 20


def describe(name):
    label = name.title()
    return f"{label} waits {TIMEOUT}"
"""
SERVER = """\
package server

var level = 5

var (
\tidle  = 300
\tgrace = 10
)

const (
\tmaxTries = 4
\tport     = 80
)
"""
WHY_POOL = "I set `POOL` to 8, because the gateway bans a client with more sockets than that."
GUARD = "cookies=None, timeout=30"


@pytest.fixture
def config(repo):
    repo.commit("Start", {"config.py": CONFIG, "server.go": SERVER})
    return repo


def proposing(repo, path, old, new, chat=None):
    """Return what is said before an edit, which is then not made."""
    assert old in (repo.path / path).read_text()
    return (chat or Chat(repo)).before("Edit", file_path=path, old_string=old, new_string=new)


def turn(repo, prompt, answer, *changes, chat=None):
    chat = chat or Chat(repo)
    chat.ask(prompt)
    for change in changes:
        chat.edit(*change)
    chat.answer(answer)
    return chat


def shrink_pool(repo):
    return turn(repo, "The gateway keeps banning us", WHY_POOL, ("config.py", "= 20", "= 8"))


@pytest.mark.parametrize(
    ("target", "path", "line", "beside"),
    [
        ("TIMEOUT", "config.py", "TIMEOUT = 5", "POOL = 20"),
        ("level", "server.go", "level = 5", "idle  = 300"),
        ("idle", "server.go", "idle  = 300", "grace = 10"),
        ("maxTries", "server.go", "maxTries = 4", "port     = 80"),
    ],
)
def test_a_note_on_a_value_warns_of_that_value_alone(config, target, path, line, beside):
    remember(config, "The balancer gives up if this is any higher.", about=[target])
    assert "balancer gives up" in proposing(config, path, line, f"{line}0")
    assert proposing(config, path, beside, f"{beside}0") == ""
    assert proposing(config, path, line, f"{line}  {'#' if 'py' in path else '//'} tuned") == ""


@pytest.mark.parametrize(
    ("path", "line", "changed"),
    [
        ("a.py", "LIMIT = size // 2", "LIMIT = size // 3"),
        ("a.py", 'LIMIT = ","', 'LIMIT = ";"'),
        ("a.py", 'LIMIT = "a # b"', 'LIMIT = "a # c"'),
        ("a.c", "#  define LIMIT 5", "#  define LIMIT 6"),
        ("a.rs", "const LIMIT: bool = A<B;", "const LIMIT: bool = A>B;"),
        ("a.ts", "export const LIMIT = [1, 2];", "export const LIMIT = [1, 2, 3];"),
        ("a.sh", "LIMIT=5", "LIMIT=6"),
    ],
)
def test_a_value_is_never_mistaken_for_a_comment_or_for_layout(repo, path, line, changed):
    repo.commit("Start", {path: f"{line}\n"})
    remember(repo, "The parser downstream expects this.", about=["LIMIT"])
    assert "downstream" in proposing(repo, path, line, changed)


def test_a_note_on_a_function_warns_of_its_code_and_not_of_its_form(config):
    remember(config, "Never translate the label.", kind="lesson", about=["describe"])
    label = "    label = name.title()\n"
    for old, new in [("title()", "upper()"), (label, f"{label}    label = _(label)\n")]:
        assert "Never translate" in proposing(config, "config.py", old, new)
    body = CONFIG[CONFIG.index(label) :]
    for old, new in [
        ("(name):", "(name: str) -> str:"),
        (label, f'    """Say how long."""\n{label}'),
        ("name.title()", "(\n        name.title()\n    )"),
        (body, body.replace("label", "title_case")),
        (body, f"{body}\n\ndef other():\n    return 1\n"),
    ]:
        assert proposing(config, "config.py", old, new) == "", new


def test_a_note_follows_its_code_to_another_name_and_file(config):
    remember(config, "Never translate the label.", about=["describe"])
    remember(config, "The balancer gives up after this.", about=["TIMEOUT"])
    config.commit("Rename", {"config.py": CONFIG.replace("describe", "caption")})
    assert "Never translate" in proposing(config, "config.py", "title()", "upper()")
    config.git("mv", "config.py", "settings.py")
    config.commit("Move")
    assert "balancer" in proposing(config, "settings.py", "= 5", "= 50")


def test_a_note_on_a_large_file_warns_only_of_edits_that_it_speaks_of(repo):
    steps = "".join(
        f"def step_{n}(request):\n    return send(request, {n})\n\n\n" for n in range(20)
    )
    repo.commit("Start", {"transport.py": steps})
    remember(repo, "Never retry on status codes in the transport.", about=["transport.py"])
    line = "    return send(request, 7)"
    retrying = f"    if send(request).status_code == 503:\n        retry(request)\n{line}"
    assert "Never retry" in proposing(repo, "transport.py", line, retrying)
    assert proposing(repo, "transport.py", line, line.replace("7", "70")) == ""


def test_a_note_on_a_folder_warns_of_any_edit_in_it(repo):
    repo.commit("Start", {"gen/api.py": CONFIG, "app.py": CONFIG})
    remember(repo, "Run make, and never edit these by hand.", about=["gen"])
    assert "Run make" in proposing(repo, "gen/api.py", "= 5", "= 6")
    assert proposing(repo, "app.py", "= 5", "= 6") == ""


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_turn_warns_of_the_lines_that_it_wrote(config, is_committed):
    shrink_pool(config)
    if is_committed:
        config.commit("Tune")
    told = proposing(config, "config.py", "POOL = 8", "POOL = 64")
    assert WHY_POOL in told and "; wrote config.py:2\n" in told
    assert proposing(config, "config.py", "TIMEOUT = 5", "TIMEOUT = 6") == ""


def test_a_shared_turn_warns_in_another_clone(config, tmp_path):
    shrink_pool(config)
    Gitmem(config.path).share(saved(config)[0].id)
    config.commit("Tune")
    config.git("clone", "--quiet", ".", clone := tmp_path / "teammate")
    assert WHY_POOL in Chat(config, folder=clone).edit("config.py", "POOL = 8", "POOL = 64")


def test_a_turn_is_not_credited_with_what_was_edited_before_it(config):
    config.write({"config.py": CONFIG.replace("TIMEOUT = 5", "TIMEOUT = 7")})
    shrink_pool(config)
    assert [anchor.symbol for anchor in saved(config)[0].anchors] == ["POOL"]
    assert proposing(config, "config.py", "TIMEOUT = 7", "TIMEOUT = 6") == ""


def test_a_turn_still_warns_when_a_line_beside_its_own_has_changed(repo):
    repo.commit("Start", {"net.py": FIRST})
    guard = "    if url.is_local:\n        raise Refused(url, 1)\n    session ="
    reason = "I refuse local addresses, because a crafted link could reach the admin port."
    turn(repo, "Close the hole in fetch", reason, ("net.py", "    session =", guard))
    repo.commit("Work")
    repo.commit("More", {"net.py": (repo.path / "net.py").read_text().replace("url, 1", "url")})
    assert reason in proposing(repo, "net.py", "url.is_local", "url.is_file")


def test_a_turn_warns_when_what_it_removed_comes_back(repo):
    repo.commit("Start", {"net.py": CACHING})
    reason = "I removed the cache, because users saw old prices."
    turn(repo, "Prices are out of date", reason, ("net.py", CACHING, FIXED))
    assert reason in proposing(repo, "net.py", FIXED, CACHING)
    assert proposing(repo, "net.py", "(url, retries)", "(url, retries=2)") == ""
    assert proposing(repo, "net.py", "    session =", "    log.info(url)\n    session =") == ""


def test_a_yes_is_quoted_by_the_turn_that_it_answered(config):
    advice = "The gateway bans a client with over eight sockets. I recommend eight. Shall I?"
    chat = turn(config, "Why does the gateway keep banning us?", advice)
    turn(config, "yes", "`POOL` is now 8.", ("config.py", "= 20", "= 8"), chat=chat)
    assert advice in proposing(config, "config.py", "POOL = 8", "POOL = 64")


def test_a_decision_to_leave_a_value_alone_warns(config):
    refusal = "I'd keep `POOL` as it is, because the gateway bans a client with more sockets."
    turn(config, "Should we raise the pool size?", refusal)
    turn(config, "What is the timeout?", "`TIMEOUT` is 5 seconds.")
    assert refusal in proposing(config, "config.py", "= 20", "= 64")
    assert proposing(config, "config.py", "= 5", "= 6") == ""


def test_a_turn_that_gave_no_reason_says_nothing(config):
    turn(config, "Shout the label", "Done, it is upper case.", ("config.py", "title()", "upper()"))
    assert proposing(config, "config.py", "upper()", "lower()") == ""


def test_a_large_turn_warns_only_of_the_lines_that_it_explained(config):
    steps = "".join(
        f"def step_{n}(job):\n    return run(job.part_{n}, job.size)\n\n\n" for n in range(7)
    )
    pause = "def pause(job):\n    sleep(job.backoff_seconds + jitter())\n\n\n"
    reason = "`pause` adds jitter to `backoff_seconds`, because all workers would wake at once."
    answer = f"I wrote the pipeline, with one function for each stage.\n\n{reason}"
    change = ("config.py", "def describe", f"{steps}{pause}def describe")
    turn(config, "Write the pipeline", answer, change)
    assert reason in proposing(config, "config.py", " + jitter()", "")
    assert proposing(config, "config.py", "job.part_3", "job.piece") == ""


def test_a_conversation_is_not_told_what_it_said_until_it_is_compacted(config):
    chat = shrink_pool(config)
    assert proposing(config, "config.py", "POOL = 8", "POOL = 9", chat) == ""
    chat.start("compact")
    assert saved(config)[0].id in proposing(config, "config.py", "POOL = 8", "POOL = 10", chat)


def test_it_is_told_once_and_what_was_quoted_earlier_gets_one_line(config):
    note = remember(config, "The balancer gives up.", kind="lesson", about=["TIMEOUT"])
    chat, reader = Chat(config), Chat(config)
    assert "balancer" in chat.edit("config.py", "= 5", "= 6")
    assert chat.edit("config.py", "= 6", "= 7") == ""
    assert "balancer" in reader.before("Read", file_path="config.py")
    reminder = reader.edit("config.py", "= 7", "= 8")
    assert note in reminder and "quoted earlier" in reminder and "balancer" not in reminder
    assert reader.edit("config.py", "= 8", "= 9") == ""


def test_a_fix_warns_of_its_guard_even_in_a_file_that_is_edited_and_renamed(repo):
    fix = with_a_fix(repo)
    repo.git("mv", "net.py", "client.py")
    repo.commit("Rename the client")
    repo.write({"client.py": f"import os\n\n\n{FIXED}"})
    told = proposing(repo, "client.py", GUARD, "cookies=jar_for(url)")
    assert f"- commit {fix[:12]}; 2020-01-02; wrote client.py:7\n" in told
    assert "because it logs headers" in told
    assert proposing(repo, "client.py", "Unreachable", "Offline") == ""


def test_a_fix_warns_after_its_code_was_moved_to_another_file(repo):
    repo.commit("Add the client", {"net.py": f"{CONFIG}\n\n{FIRST}", "web.py": "PORT = 80\n"})
    fix = repo.commit(FIX, {"net.py": f"{CONFIG}\n\n{FIXED}"})
    repo.commit("Move fetch", {"net.py": CONFIG, "web.py": f"PORT = 80\n\n\n{FIXED}"})
    assert fix[:12] in proposing(repo, "web.py", GUARD, "cookies=jar_for(url)")


@pytest.mark.parametrize(
    ("message", "is_told"),
    [
        ("Wait less\n\nThe balancer hangs up at 31 seconds.", True),
        ("Fix a hang when a mirror stops answering", True),
        ("Fix the client", False),
        ("Add a timeout", False),
    ],
)
def test_a_commit_warns_only_if_it_explains(repo, message, is_told):
    repo.commit("Start", {"net.py": FIXED.replace("30", "300")})
    repo.commit(message, {"net.py": FIXED})
    assert bool(proposing(repo, "net.py", "timeout=30", "timeout=90")) == is_told


@pytest.mark.parametrize("message", ['Revert "Cache replies"', "Show fresh prices"])
def test_an_attempt_that_was_undone_warns_when_it_returns(repo, message):
    with_a_fix(repo)
    attempt = repo.commit("Cache replies", {"net.py": CACHING})
    undoing = repo.commit(message, {"net.py": FIXED})
    told = proposing(repo, "net.py", FIXED, CACHING)
    assert f"commit {undoing[:12]}" in told and f"the attempt was {attempt[:12]}" in told
    assert proposing(repo, "net.py", "    session =", "    log.info(url)\n    session =") == ""
    repo.git("reset", "--hard", "HEAD~2")
    assert proposing(repo, "net.py", FIXED, CACHING) == ""


def test_a_value_that_was_put_back_warns_of_any_other(config):
    config.commit("Wait longer", {"config.py": CONFIG.replace("= 5", "= 30")})
    undoing = config.commit("Back to 5s", {"config.py": CONFIG})
    assert undoing[:12] in proposing(config, "config.py", "= 5", "= 20")
    assert proposing(config, "config.py", "= 20", "= 30") == ""


def test_moving_a_guard_in_two_edits_loses_nothing(repo):
    with_a_fix(repo)
    chat = Chat(repo)
    helper = (
        f"def get(session, url):\n    reply = session.get(url, {GUARD})\n    return reply\n\n\n"
    )
    assert chat.edit("net.py", "def fetch", f"{helper}def fetch") == ""
    call = f"        reply = session.get(url, {GUARD})"
    assert chat.edit("net.py", call, "        reply = get(session, url)") == ""


def test_every_way_of_editing_is_warned(repo):
    with_a_fix(repo)
    reason = FIX.rpartition("\n")[2]
    line = f"        reply = session.get(url, {GUARD})"
    hunk = f"@@ def fetch(url, retries):\n-{line}\n+        reply = session.get(url)\n"
    patch = f"*** Begin Patch\n*** Update File: net.py\n{hunk}*** End Patch\n"
    steps = [{"old_string": "=30", "new_string": "=9"}, {"old_string": "=None", "new_string": "=j"}]
    assert reason in Chat(repo, "codex").before("apply_patch", command=patch)
    assert reason in Chat(repo).before("Write", file_path="net.py", content=FIRST)
    assert reason in Chat(repo).before("MultiEdit", file_path="net.py", edits=steps)
    assert Chat(repo).before("Edit", file_path="net.py", old_string="absent", new_string="") == ""

    # These can be seen only afterwards.
    chat, command = Chat(repo), "sed -i 's/, cookies=None, timeout=30//' net.py"
    assert chat.before("Bash", command=command) == ""
    repo.write({"net.py": FIRST})
    assert reason in chat.after("Bash", command=command)
    given = {"file_path": "net.py", "old_string": f"get(url, {GUARD})", "new_string": "get(url)"}
    assert reason in Chat(repo, "gemini").send("AfterTool", tool_name="replace", tool_input=given)


def test_a_file_with_windows_line_ends_is_warned_of(repo):
    repo.commit("Add the client", {"net.py": FIRST.replace("\n", "\r\n")})
    repo.commit(FIX, {"net.py": FIXED.replace("\n", "\r\n")})
    assert "logs headers" in proposing(repo, "net.py", f"{GUARD})\n        if", ")\n        if")


def test_history_that_takes_too_long_is_told_with_a_later_tool(repo, monkeypatch):
    _, revert = with_a_revert(repo)
    note = remember(repo, "Fetch is on the hot path.", about=["fetch"])
    chat = Chat(repo)
    with monkeypatch.context() as patch:
        patch.setattr(edits, "HISTORY_SECONDS", 1e-6)
        told = chat.edit("net.py", FIXED, CACHING)
    assert note in told and revert[:12] not in told
    told = chat.before("Read", file_path="other.py")
    assert "An earlier edit" in told and revert[:12] in told
    assert chat.before("Read", file_path="another.py") == ""


def test_what_was_read_in_time_is_told_and_is_not_cached_as_all(repo, monkeypatch, no_worker):
    _, revert = with_a_revert(repo)
    read = PatchLog.read

    def read_two(log, *arguments):
        yield from islice(read(log, *arguments), 2)
        log.is_cut_short = True

    with monkeypatch.context() as patch:
        patch.setattr(PatchLog, "read", read_two)
        assert revert[:12] in proposing(repo, "net.py", FIXED, CACHING)
    assert "logs headers" in proposing(repo, "net.py", GUARD, "cookies=jar_for(url)")


def test_no_secret_of_a_message_or_an_old_line_is_told_or_cached(repo):
    token = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
    repo.commit("Add the client", {"net.py": FIXED.replace("None", f'"{token}"')})
    repo.commit(f"Fix leaking {token}\n\nMirrors saw {token}, because of this.", {"net.py": FIXED})
    told = proposing(repo, "net.py", "cookies=None", "cookies=jar")
    assert "Fix leaking" in told and token[4:20] not in told
    files = [path for path in (repo.path / ".git/gitmem").rglob("*") if path.is_file()]
    assert not [path for path in files if token[4:20].encode() in path.read_bytes()]


def test_a_setting_warns_of_its_value_and_a_list_of_patterns_does_not(repo):
    repo.commit("Start", {"pool.toml": "size = 50\n", ".gitignore": "dist\n"})
    repo.commit("Shrink the pool\n\nThe database takes ten clients.", {"pool.toml": "size = 8\n"})
    repo.commit("Ignore the cache\n\nIt could be handy.", {".gitignore": "dist\n.cache\n"})
    assert "ten clients" in proposing(repo, "pool.toml", "8", "20")
    assert proposing(repo, ".gitignore", ".cache", ".ruff_cache") == ""


def test_a_shallow_clone_credits_its_oldest_commit_with_nothing(repo, tmp_path):
    with_a_fix(repo)
    repo.git("clone", "--quiet", "--depth=1", repo.path.as_uri(), clone := tmp_path / "shallow")
    assert Chat(repo, folder=clone).before("Write", file_path="net.py", content="") == ""


def test_the_history_of_an_ignored_file_is_not_read(repo):
    with_a_fix(repo)
    repo.commit("Ignore the client", {".gitmemignore": "net.py\n"})
    assert proposing(repo, "net.py", GUARD, "cookies=jar") == ""


def test_an_edit_before_the_first_commit_or_of_a_binary_file_is_silent(repo):
    repo.write({"net.py": FIRST})
    (repo.path / "logo.png").write_bytes(b"\x89PNG\0\xff" * 50)
    assert proposing(repo, "net.py", "200", "204") == ""
    assert Chat(repo).before("Write", file_path="logo.png", content="text") == ""
    assert Chat(repo).before("Write", file_path="new/file.py", content="") == ""
