"""A line is credited to the commit that chose what is distinctive in it."""

import random

import pytest

from gitmem.api import Gitmem
from gitmem.history.lines.tokens import tokens_of
from tests.history.pools import CLOSE, asked, kinds, line_of, pool
from tests.support import screen

PARSER = """\
def find_capture(replacement_text, start_offset):
    closing_brace_offset = replacement_text.index("}", start_offset + 2)
    capture_group_name = replacement_text[start_offset:closing_brace_offset]
    return lookup_capture_group(capture_group_name, limit=4096)
"""


def test_a_number_outlives_edits_of_the_rest_of_its_line_and_a_move(repo):
    line = "wait = {} unless wait.is_a?({})"

    def adapter(name, code):
        return f"class {name}\n  def configure\n    wait = config[:wait]\n    {code}\n  end\nend\n"

    repo.commit("Set a wait", {"one.rb": adapter("One", line.format(2592000, "Fixnum"))})
    chose = repo.commit(
        "The most on Windows is 2147483", {"one.rb": adapter("One", line.format(2147483, "Fixnum"))}
    )
    moved = repo.commit(
        "Share the adapter",
        {"one.rb": "class One\nend\n", "base.rb": adapter("Base", line.format(2147483, "Fixnum"))},
    )
    retyped = repo.commit(
        "Use Integer", {"base.rb": adapter("Base", line.format(2147483, "Integer"))}
    )
    assert asked(repo, "base.rb", "unless")["commits"][:2] == [chose, retyped]
    printed = screen(repo, "base.rb:4")
    assert "2592000 -> 2147483  (in one.rb)" in printed and "Fixnum -> Integer" in printed
    assert [printed.count(commit[:8]) for commit in (chose, moved)] == [1, 1]


def test_naming_a_value_is_not_choosing_it(repo):
    repo.commit("Add a pool", {"pool.py": pool("pool.linger = 0")})
    chose = repo.commit("Linger for slow peers", {"pool.py": pool("pool.linger = 75")})
    named = "LINGER = 75\n\n\n" + pool("pool.linger = LINGER")
    repo.commit("Name the numbers", {"pool.py": named})
    renamed = named.replace("LINGER", "LINGER_SECONDS")
    repo.commit("Say the unit", {"pool.py": renamed})
    line = asked(repo, "pool.py", "= 75")
    assert line["commits"][0] == chose
    assert kinds(line) == ["renamed", "hoisted", "changed", "created"]
    printed = screen(repo, "LINGER_SECONDS")
    assert printed.index("Linger for slow peers") < printed.index("Say the unit")


def test_a_copy_belongs_to_the_commit_that_made_it(repo):
    guard = 'response.vary.add("Cookie", merge=settings.merge_headers)'
    wrote = repo.commit("Vary on the cookie", {"pool.py": pool(guard) + CLOSE})
    copy = CLOSE.replace("    pool.stop()", f"    {guard}\n    pool.stop()")
    copied = repo.commit("Vary when closing too", {"pool.py": pool(guard) + copy})
    assert Gitmem(repo.path).why("pool.py:4")["line"]["commits"] == [wrote]
    assert asked(repo, "pool.py", "vary")["commits"] == [copied]


def test_of_a_line_that_was_moved_and_copied_one_heir_keeps_its_past(repo):
    guard = 'response.vary.add("Cookie", merge=settings.merge_headers)'
    wrote = repo.commit("Vary on the cookie", {"pool.py": pool(guard) + CLOSE})
    twice = CLOSE.replace("    pool.drain()", f"    {guard}\n    pool.drain()\n    {guard}")
    copied = repo.commit("Vary on each path", {"pool.py": pool("pool.check()") + twice})
    leaders = [Gitmem(repo.path).why(f"pool.py:{n}")["line"]["commits"][0] for n in (8, 10)]
    assert sorted(leaders) == sorted([wrote, copied])


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("Makefile", "CFLAGS = -O2 -Wall\nall: app\n", "CFLAGS = -O1 -Wall\nall: app\n"),
        ("needs.txt", "parser>=2.1\nlexer\n", "parser>=2.1,!=2.4.0\nlexer\n"),
        ("ci.yml", "timeout-minutes: 10\nshell: sh\n", "timeout-minutes: 45\nshell: sh\n"),
    ],
)
def test_any_text_file_is_followed_through_a_rename(repo, path, before, after):
    wrote = repo.commit("Start", {path: before})
    chose = repo.commit("Work around a fault", {path: after})
    repo.commit("Tidy", {path: None, f"build/{path}": after})
    assert Gitmem(repo.path).why(f"build/{path}:1")["line"]["commits"] == [chose, wrote]


def test_a_line_that_came_back_keeps_its_first_reason(repo):
    guard = "pool.reject_overlong_headers(settings.header_limit)"
    wrote = repo.commit("Reject long headers", {"pool.py": pool(guard)})
    repo.commit("Trust the proxy", {"pool.py": pool("pass")})
    repo.git("revert", "--no-edit", "HEAD")
    line = asked(repo, "pool.py", "overlong")
    assert (line["commits"][0], kinds(line)) == (wrote, ["restored", "removed", "created"])


@pytest.mark.parametrize("seed", range(4))
def test_each_value_leads_to_its_chooser_whatever_else_happens(repo, seed):
    """Settings are retuned, shuffled, indented and moved between files at random."""
    chance = random.Random(seed)
    words = ["read", "write", "idle", "retry", "queue", "cache", "flush", "dial"]
    values = iter(chance.sample(range(2000, 9000), 60))
    homes = dict.fromkeys(words, "a.conf")
    settings = {word: next(values) for word in words}
    indent = ""

    def commit(subject):
        files = {"a.conf": "", "b.conf": ""}
        for word in words:
            files[homes[word]] += f"{indent}{word}_limit_for_{word}s = {settings[word]}\n"
        return repo.commit(subject, files)

    chooser = dict.fromkeys(words, commit("Start"))
    for _ in range(14):
        word = chance.choice(words)
        step = chance.choice(["retune", "retune", "shuffle", "move", "indent"])
        if step == "retune":
            settings[word] = next(values)
            chooser[word] = commit("Retune")
            continue
        if step == "shuffle":
            chance.shuffle(words)
        elif step == "move":
            homes[word] = chance.choice(["a.conf", "b.conf"])
        else:
            indent += " "
        commit("Rearrange")
    leaders = {word: asked(repo, homes[word], f"{word}_limit")["commits"][0] for word in words}
    assert leaders == chooser


def test_a_value_does_not_inherit_the_past_of_the_line_that_used_it(repo):
    loop = "while chunk := source.read_chunk({}): store(chunk)"
    repo.commit("Read in chunks", {"pool.py": pool(loop.format(""))})
    chose = repo.commit("Read more at once", {"pool.py": pool(loop.format("65536"))})
    repo.commit("Name it", {"pool.py": "SIZE = 65536\n" + pool(loop.format("SIZE"))})
    line = asked(repo, "pool.py", "SIZE = ")
    assert (line["commits"], kinds(line)) == ([chose], ["hoisted", "created"])


def test_joining_a_wrapped_expression_writes_nothing(repo):
    wrapped = ("pool.skip = (pool.cursor.position()", "- pool.marks.start_of(flag)", "+ 17)")
    wrote = repo.commit("Skip the flags", {"pool.py": pool(*wrapped)})
    repo.commit("Join", {"pool.py": pool(" ".join(wrapped))})
    assert asked(repo, "pool.py", "skip")["commits"] == [wrote]


def test_the_digits_of_a_name_are_not_a_number(repo):
    repo.commit("Pick a platform", {"pool.py": pool("return Android24()")})
    checked = repo.commit("Check the level", {"pool.py": pool("if SDK_LEVEL >= 24: return")})
    assert kinds(asked(repo, "pool.py", "SDK")) == ["created"]
    assert asked(repo, "pool.py", "SDK")["commits"] == [checked]


def test_a_line_is_not_said_to_have_moved_when_its_neighbours_were_sorted(repo):
    repo.commit("Start", {"needs.txt": "zlib_ng>=1.2\nmiddle_ware>=4.0\nacme_client>=2.5\n"})
    repo.commit("Sort", {"needs.txt": "acme_client>=2.5\nmiddle_ware>=4.0\nzlib_ng>=1.2\n"})
    for name in ("acme", "middle", "zlib"):
        assert kinds(asked(repo, "needs.txt", name)) == ["created"]


def test_a_value_is_followed_into_a_variable_of_a_makefile(repo):
    repo.commit("Test", {"Makefile": "test:\n\tgo test -timeout 10m\n"})
    chose = repo.commit("Wait for slow disks", {"Makefile": "test:\n\tgo test -timeout 30m\n"})
    repo.commit("Let it be set", {"Makefile": "WAIT=30m\n\ntest:\n\tgo test -timeout ${WAIT}\n"})
    assert asked(repo, "Makefile", "WAIT=")["commits"][0] == chose


def test_a_dependency_that_became_optional_belongs_to_the_commit_that_made_it_so(repo):
    text = "[needs]\nparser = 2\n{}lexer = 3\nwriter = 4\nreader = 5\nzip = 6\n\n[optional]\n{}"
    repo.commit("Start", {"app.toml": text.format("brotli_codec = 7\n", "")})
    moved = repo.commit("Do without it", {"app.toml": text.format("", "brotli_codec = 7\n")})
    assert asked(repo, "app.toml", "brotli")["commits"][0] == moved
    assert "moved it here" in screen(repo, line_of(repo, "app.toml", "brotli"))


def test_a_librarys_name_for_a_number_leaves_the_choice_with_the_number(repo):
    chose = repo.commit("Keep the method", {"pool.py": pool("pool.redirect_code = 307")})
    named = repo.commit("Use names", {"pool.py": pool("pool.redirect_code = http.TEMPORARY")})
    assert asked(repo, "pool.py", "redirect")["commits"] == [chose, named]


def test_the_signs_in_a_string_are_not_layout(repo):
    repo.commit("Wrap", {"pool.py": pool("pool.prefix = 'typeof '")})
    repo.commit("Guard against Flash", {"pool.py": pool("pool.prefix = '/**/ typeof '")})
    assert kinds(asked(repo, "pool.py", "prefix")) == ["changed", "created"]


def test_a_whole_file_is_credited_as_its_lines_are(repo):
    first = repo.commit("Start", {"a.conf": "read_limit = 4096\nname = pool\n"})
    second = repo.commit("Rename", {"a.conf": "READ_LIMIT = 4096\nname = pool\n"})
    repo.write({"a.conf": "# new\nREAD_LIMIT = 4096\nname = pool\n"})
    explained = {c["commit"]: c["explains"] for c in Gitmem(repo.path).why("a.conf")["history"]}
    assert explained == {second: [], first: [[2, 3]]}
    assert Gitmem(repo.path).why("a.conf:2")["line"]["commits"] == [first]


@pytest.mark.parametrize(("days", "is_port"), [(20, True), (200, False)])
def test_a_copy_is_a_move_if_its_original_is_soon_deleted(repo, days, is_port):
    wrote = repo.commit("Expand captures", {"expand.py": PARSER})
    copied = repo.commit("Add the new engine", {"engine/fill.py": PARSER.replace("find_", "next_")})
    assert asked(repo, "engine/fill.py", "4096")["commits"] == [copied]
    for number in range(5):
        repo.commit("Tune", {"notes.txt": f"{number}\n"})
    repo.day += days
    repo.commit("Drop the old engine", {"expand.py": None})
    assert asked(repo, "engine/fill.py", "4096")["commits"] == [wrote if is_port else copied]
    assert ("made from older code" in screen(repo, "next_capture")) == is_port


def test_a_value_that_goes_to_a_line_nearby_keeps_its_past(repo):
    chose = repo.commit("Keep it", {"pool.py": pool("pool.stale = Math.max(given, 1000)")})
    helper = ("clamp = lambda age: age if age is STATIC else Math.max(age, 1000)", "pool.check()")
    repo.commit("Allow static", {"pool.py": pool(*helper, "pool.stale = clamp(given)")})
    assert chose in asked(repo, "pool.py", "1000")["commits"]


def test_a_value_is_not_traced_into_a_tests_copy_of_it(repo):
    use = "form = parse_multipart_form({})"
    repo.commit("Mock it", {"tests/test_pool.py": pool(use.format(33554432))})
    files = {"tests/test_pool.py": pool("pass"), "pool.py": pool(use.format(33554432))}
    wrote = repo.commit("Parse forms", files)
    assert asked(repo, "pool.py", "33554432")["commits"] == [wrote]


def test_a_line_of_a_long_function_is_answered_without_following_all_the_others(repo):
    steps = [f"pool.step_{number}({number + 100})" for number in range(60)]
    first = repo.commit("Add a pool", {"pool.py": pool(*steps)})
    gitmem = Gitmem(repo.path)
    near = gitmem.why("pool.py:30")
    assert (near["line"]["commits"], near["history"][0]["lines"]) == ([first], [[22, 38]])
    assert gitmem.why("pool.py:30", everything=True)["history"][0]["lines"] == [[1, 65]]


def test_a_pin_is_followed_out_of_a_list_of_requirements_among_the_docs(repo):
    pinned = repo.commit("Pin it", {"docs/needs.txt": "release_notes_builder < 24\n"})
    group = '[groups]\ndocs = [\n  "release_notes_builder < 24",\n]\n'
    repo.commit("Use a group", {"docs/needs.txt": None, "app.toml": group})
    assert asked(repo, "app.toml", "24")["commits"] == [pinned]


def test_a_number_is_the_same_in_any_base(repo):
    chose = repo.commit("Let others in", {"pool.py": pool("pool.folder_mode = 0755")})
    repo.commit("Suit both versions", {"pool.py": pool("pool.folder_mode = 0x1ED")})
    assert asked(repo, "pool.py", "mode")["commits"] == [chose]


@pytest.mark.parametrize(
    ("line", "texts"),
    [
        ("size = total // 4 // 3", "size total // 4 // 3"),
        ("half = n // 2 if even else n", "half n // 2 if even else n"),
        ("size = 8192; //8k", "size 8192"),
        ("size = 8192 // two pages", "size 8192"),
        ("gem 'rack', '~> 1.0'", "gem rack ~> 1"),
    ],
)
def test_what_is_code_in_a_line_of_any_language(line, texts):
    assert " ".join(token.text for token in tokens_of(line)) == texts


def test_folding_two_branches_into_one_line_writes_nothing_new(repo):
    branches = ("if path.file_name().is_some():", "    return True", "return path.is_real_folder()")
    wrote = repo.commit("Allow dots", {"pool.py": pool(*branches)})
    folded = "return path.file_name().is_some() or path.is_real_folder()"
    repo.commit("Shorten", {"pool.py": pool(folded)})
    assert asked(repo, "pool.py", "is_some")["commits"][0] == wrote


def test_a_long_name_that_moves_with_a_rewrite_keeps_its_origin(repo):
    old = "def is_capture_event(name, mode):\n    if not name.endswith('capture'):\n"
    old += "        return False\n    return mode == 'exclude' and name not in POINTER_EVENTS\n"
    origin = repo.commit("Tell captures", {"a.py": old + CLOSE, "b.py": "b = 1\n"})
    new = "def is_capture_event(name):\n    return name.endswith('capture') and name != 'got'\n"
    repo.commit("Tidy", {"a.py": CLOSE, "b.py": "b = 1\n" + new})
    assert Gitmem(repo.path).why("is_capture_event")["history"][-1]["commit"] == origin


def test_a_line_that_kept_nothing_telling_is_not_called_new(repo):
    repo.commit("Add a pool", {"pool.py": pool("if not self.is_open: return self")})
    edited = "if not self.is_open and drain_timeout: return self"
    repo.commit("Wait for the drain", {"pool.py": pool(edited)})
    repo.commit("Drop the flag", {"pool.py": pool("if not drain_timeout: return self")})
    printed = screen(repo, line_of(repo, "pool.py", "drain_timeout"))
    assert "Wait for the drain" in printed and "wrote it in place of older code" in printed
