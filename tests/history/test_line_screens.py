"""What a screen says of a line is true, and is about that line."""

from gitmem.api import Gitmem
from tests.history.pools import CLOSE, asked, pool
from tests.support import screen


def test_a_later_change_of_behaviour_is_on_the_screen(repo):
    chose = repo.commit("Cap the backlog", {"pool.py": pool("if pool.backlog > 4096: shed()")})
    repo.commit("Spare busy pools", {"pool.py": pool("if pool.backlog > 4096 and idle: shed()")})
    printed = screen(repo, "pool.py:4")
    assert printed.index(chose[:8]) < printed.index("later: Spare busy pools")
    assert "added and idle" in printed


def test_the_screen_shows_the_comment_and_nothing_from_elsewhere_in_the_function(repo):
    lines = ["# Peers drop us after a minute.", "pool.ping_every = 55"]
    padding = [f"pool.step_{name}()" for name in "abcdef"]
    repo.commit("Add a pool", {"pool.py": pool(*lines, *padding)})
    repo.commit("Try compression", {"pool.py": pool(*lines, *padding, "pool.compress(9)")})
    repo.git("revert", "--no-edit", "HEAD")
    printed = screen(repo, "pool.py:5")
    assert '"Peers drop us after a minute."' in printed
    assert "compression" not in printed and "not looked up" not in printed
    assert "compression" in screen(repo, "pool.py:5", everything=True)


def test_a_reason_that_was_replaced_says_so(repo):
    repo.commit("Add a pool", {"pool.py": pool("pass")})
    old = repo.commit(
        "Compare digests\n\nHashing first hides the length.",
        {"pool.py": pool("same = equal(sha256(given), sha256(wanted))")},
    )
    new = repo.commit(
        "Compare lengths first\n\nA digest costs too much.",
        {"pool.py": pool("same = len(given) == 32 and equal(given, wanted)")},
    )
    changes = {change["commit"]: change for change in Gitmem(repo.path).why("open_pool")["history"]}
    assert (changes[old]["replaced_by"], changes[new]["replaced_by"]) == (new, None)
    assert "hides the length" not in screen(repo, "open_pool")


def test_a_new_way_to_declare_a_constant_is_no_reason_for_it(repo):
    repo.commit("Close idle links", {"a.go": "package a\n\nconst idleTimeout = 5 * time.Minute\n"})
    grouped = "package a\n\nconst (\n\tidleTimeout = 5 * time.Minute\n\treadLimit = 9\n)\n"
    repo.commit("Limit reads", {"a.go": grouped})
    printed = screen(repo, "idleTimeout")
    assert "Close idle links" in printed and "Limit reads" not in printed
    assert "older code" not in printed


def test_a_symbols_screen_gives_each_sample_its_own_line_number(repo):
    repo.commit("Add a pool", {"pool.py": pool("pool.check()")})
    repo.commit("Shed load", {"pool.py": pool("pool.check()", "pool.shed_above(4096)")})
    assert "line 5: pool.shed_above(4096)" in screen(repo, "open_pool")


def test_a_common_line_does_not_bring_a_strangers_commit_to_a_symbols_screen(repo):
    other = "def contains(a, b):\n    found = scan(a, b)\n    jv_free(a)\n    return found\n"
    repo.commit("Add contains", {"ops.py": other})
    modulo = "def modulo(a, b):\n    rest = divide(a, b)\n    jv_free(a)\n    return rest\n"
    repo.commit("Add modulo", {"ops.py": other.replace("    jv_free(a)\n", "") + "\n" + modulo})
    assert "Add contains" not in screen(repo, "modulo")


def test_a_difference_is_shown_as_the_text_that_changed(repo):
    repo.commit("Pin", {"needs.txt": "command_line_parser>=7.0,<8.0\n"})
    repo.commit("Relax", {"needs.txt": "command_line_parser>=8.0,<9.0\n"})
    assert "7.0,<8.0 -> 8.0,<9.0" in screen(repo, "needs.txt:1")


def test_a_version_is_shown_whole(repo):
    for version in ("2.0.0-rc.6", "2.0.0-rc.8"):
        repo.commit("Update", {"package.json": f'{{\n"state-store": "{version}"\n}}\n'})
    assert "2.0.0-rc.6 -> 2.0.0-rc.8" in screen(repo, "package.json:2")


def test_a_line_added_to_the_end_of_a_list_replaces_nothing(repo):
    repo.commit("Start", {"a.json": '{\n"customLevels": false\n}\n'})
    repo.commit("Limit", {"a.json": '{\n"customLevels": false,\n"edge": 100\n}\n'})
    assert "wrote the line" in screen(repo, "a.json:3")


def test_a_large_first_commit_imported_its_code(repo):
    files = {f"part{number}.py": "" for number in range(25)}
    repo.commit("Start", {"pool.py": CLOSE, **files})
    assert "imported" in screen(repo, "close_pool")


def test_a_comment_may_run_over_unmarked_lines_and_a_types_doc_is_not_its_fields(repo):
    pom = "<rule>\n  <!-- Newer ones\n    break plugins. -->\n  <version>22</version>\n</rule>\n"
    shape = "// A shape.\ninterface Shape {\n  sides: number\n}\n"
    repo.commit("Start", {"pom.xml": pom, "shape.ts": shape})
    assert asked(repo, "pom.xml", "22")["comment"]["text"] == "Newer ones break plugins."
    assert asked(repo, "shape.ts", "sides")["comment"] is None


def test_a_line_that_gathers_older_ones_does_not_claim_to_be_new(repo):
    names = ["fast_mode", "shared_cache", "strict_checks"]
    repo.commit(
        "Add a pool", {"pool.py": pool(*(f"pool.options.enable({name})" for name in names))}
    )
    repo.commit("Gather", {"pool.py": f"ALL = [{', '.join(names)}]\n" + pool("pass")})
    assert "reworked older code into this line" in screen(repo, "pool.py:1")


def test_a_removal_is_shown_only_while_the_code_stays_gone(repo):
    kept, line = "pool.check()", "pool.reserve_header('user-agent')"
    repo.commit("Add a pool", {"pool.py": pool(kept, line)})
    repo.commit("Free it\n\nClients set it because proxies ask.", {"pool.py": pool(kept)})
    assert f"took out: {line}" in screen(repo, "open_pool")
    repo.commit("Tune", {"pool.py": pool(kept, "pool.tune()")})
    repo.commit("Reserve more", {"pool.py": pool(kept, "pool.tune()", line + " or None")})
    assert "took out" not in screen(repo, "open_pool")


def test_a_later_condition_around_a_line_is_named_and_an_earlier_one_is_not(repo):
    def version(condition, delay):
        return {"pool.py": pool(f"if {condition}:", f"    delay = {delay}")}

    repo.commit("Add a pool", version("slow", 100))
    repo.commit("Spare new pools", version("slow and old", 100))
    repo.commit("Wait longer", version("slow and old", 250))
    guarded = repo.commit("Spare idle pools", version("slow and old and busy", 250))
    assert asked(repo, "pool.py", "delay")["nearby"] == [guarded]


def test_a_comment_inside_a_statement_is_not_about_the_lines_further_down(repo):
    lines = ("known = a or", "  # Desugared.", "  name == 'j' or", "  name == 'scala'")
    repo.commit("Start", {"pool.py": pool(*lines)})
    assert asked(repo, "pool.py", "'j'")["comment"]["text"] == "Desugared."
    assert asked(repo, "pool.py", "scala")["comment"] is None


def test_what_was_tried_beside_a_line_and_reverted_is_not_on_its_screen(repo):
    repo.commit("Add a pool", {"pool.py": pool("pool.delay = 250", "pool.power = 2")})
    repo.commit("Reduce the power", {"pool.py": pool("pool.delay = 250", "pool.power = 7")})
    repo.git("revert", "--no-edit", "HEAD")
    assert "Reduce" not in screen(repo, "pool.py:4")


def test_a_rewritten_line_is_not_called_new(repo):
    repo.commit("Add a pool", {"pool.py": pool("pool.check()", "attempt(remove_descriptor)")})
    repo.commit("Lint", {"pool.py": pool("pool.check()", "with suppress(Missing): drop()")})
    assert "put it in place of: attempt(remove_descriptor)" in screen(repo, "pool.py:5")
    assert "wrote the line" in screen(repo, "pool.py:4")


def test_a_ruby_field_is_no_decorator_of_the_line_below(repo):
    repo.commit("Start", {"a.rb": "# By verb.\n@stack = {}\n@mutex = Monitor.new\n"})
    assert asked(repo, "a.rb", "mutex")["comment"] is None


def test_a_reverted_line_that_is_back_is_said_to_be(repo):
    line = "pool.deadline = time.until(deadline)"
    repo.commit("Add a pool", {"pool.py": pool("pool.check()")})
    repo.commit("Use until", {"pool.py": pool("pool.check()", line)})
    repo.git("revert", "--no-edit", "HEAD")
    assert "again today" not in screen(repo, "open_pool")
    repo.commit("Tidy up", {"pool.py": pool("pool.check(1)", line)})
    assert "those lines are in the code again today" in screen(repo, "open_pool")


def test_a_folders_name_that_was_reverted_is_no_lesson_about_its_code(repo):
    repo.commit("Start", {"lib/pool.py": CLOSE})
    repo.commit("Use src", {"lib/pool.py": None, "src/pool.py": CLOSE})
    repo.commit("Rename the folder", {"src/pool.py": None, "app/pool.py": CLOSE})
    repo.git("revert", "--no-edit", "HEAD")
    printed = screen(repo, "close_pool")
    assert "TRIED AND REVERTED" not in printed
    assert "app/pool.py (2020) > src/pool.py (2020)\n" in printed
