"""Reading code, diffs, memories and a static copy in Chromium, in a wide and a narrow window."""

import contextlib
import json
import re

import pytest
from playwright.sync_api import expect

from gitmem.api import Gitmem, Progress
from gitmem.viewer import diffs
from gitmem.viewer.export import export
from tests.support import function
from tests.viewer.browser import FAINT_TEXT
from tests.viewer.support import serving

# Each line's number, the commit of its run, and the heading that a reader would take for its own:
# the last visible one that starts at or above it.
CREDITS = """() => {
  const top = (e) => e.getBoundingClientRect().top;
  const headings = [...document.querySelectorAll(".note .what")].filter((e) => e.checkVisibility());
  return [...document.querySelectorAll(".run .lines > div")].map((line) => [
    Number(line.id.slice(1)),
    line.closest(".run").dataset.commit,
    headings.findLast((heading) => top(heading) <= top(line) + 1)?.firstChild.textContent,
  ]);
}"""
REASON = "Proxies drop a connection"


@pytest.fixture(params=[1280, 400], ids=["wide", "narrow"])
def page(page, request):
    page.set_viewport_size({"width": request.param, "height": 700})
    return page


@contextlib.contextmanager
def visiting(page, repo):
    """Serve another repository than the usual one, and yield its address."""
    with serving(repo) as server, contextlib.closing(page):
        page.request.get(server.url_with_token("/search"))
        yield server.url


def settings(values):
    return "".join(f"    config.{name} = {value}\n" for name, value in values.items())


@pytest.fixture
def tuned(repo):
    """A function of twelve commits. One wrote two runs, and it was reformatted and moved since."""
    values = {"host": "lookup(name)"}
    for name in ("port", "ttl", "depth", "retries", "width", "limit", "pool", "queue", "lag"):
        values[name] = f"default_{name}({len(name)})"
        body = f"def tune(config, name):\n{settings(values)}"
        repo.commit(
            f"Set the {name}\n\nWithout a {name}, big installations stall.", {"old.py": body}
        )
    values |= {"ttl": "idle_seconds * 60", "queue": "min(backlog, 60)"}
    body = f"def tune(config, name):\n{settings(values)}"
    repo.commit(f"Stay under a minute\n\n{REASON} that idles for longer.", {"old.py": body})
    repo.commit("Use tabs", {"old.py": body.replace("    ", "\t")})
    moved = function("first") + body + "\n\n" + function("last")
    repo.commit("Gather the settings", {"old.py": "", "lib/a.py": moved})
    return repo


def test_both_pages_show_blame_and_agree_with_why(page, tuned, cli):
    expected = {}
    for run in json.loads(cli(tuned, "blame", "lib/a.py", "--json").stdout)["runs"]:
        for line in range(run["start_line"], run["end_line"] + 1):
            expected[line] = [line, run["commit"][:12], run["subject"]]
    with visiting(page, tuned) as url:
        page.goto(f"{url}/why/lib/a.py")
        assert page.evaluate(CREDITS) == list(expected.values())
        page.goto(f"{url}/why/lib/a.py:tune")
        in_function = page.evaluate(CREDITS)
    assert len({commit for _, commit, _ in in_function}) == 8
    gitmem = Gitmem(tuned.path)
    for line, commit, heading in in_function:
        assert [line, commit, heading] == expected[line]
        assert gitmem.why(f"lib/a.py:{line}")["line"]["commits"][0].startswith(commit)


def test_the_keyboard_opens_every_reason(page, tuned):
    with visiting(page, tuned) as url:
        page.goto(f"{url}/why/lib/a.py:tune")
        notes = page.locator("#source .note").all()
        assert len(notes) == 9
        notes[0].get_by_role("link").focus()
        page.keyboard.press("Shift+Tab")
        for note in notes:
            page.keyboard.press("Tab")
            expect(note.get_by_role("link")).to_be_focused()
            reason = note.locator(".because")
            expect(reason).to_be_visible()
            assert reason.evaluate("e => e.scrollHeight <= e.clientHeight")
        assert page.evaluate(FAINT_TEXT) == []
        if page.viewport_size["width"] < 860:
            # With no margin to point at, each is spelled out once, and a tap opens a repeat.
            page.locator("h1").click()
            assert page.locator(".because:visible").count() == 8
            page.locator(".note:not(.described) time").click()
            assert page.locator(".because:visible", has_text=REASON).count() == 2


def test_going_back_finds_the_search_as_it_was_left(page, server):
    page.goto(f"{server.url}/memories")
    box, glance = page.get_by_role("searchbox"), page.get_by_label("First results")
    box.fill("close")
    second = glance.get_by_role("link").nth(1)
    address = second.get_attribute("href")
    second.click()
    expect(page).to_have_url(server.url + address)
    expect(box).to_have_value("")

    page.go_back()
    expect(box).to_have_value("close")
    expect(glance.locator(f'[href="{address}"]')).to_be_focused()
    page.keyboard.press("Escape")
    page.reload()
    expect(page.locator("h1")).to_have_text("Memories")
    expect(box).to_have_value("")


def test_a_filter_leads_to_as_many_memories_as_it_counts(page, project, server):
    page.goto(f"{server.url}/memories")
    filters = page.get_by_label("Filters")
    expect(filters.get_by_role("link", name="lesson 1")).to_be_visible()
    filters.get_by_role("link", name="stale").click()
    expect(filters.locator(".chip:has(.count)")).to_have_text(["decision 1", "shared 1"])
    filters.get_by_role("link", name="decision 1").click()
    expect(page.locator(".memory")).to_have_count(1)
    changed_by = page.locator(".memory").get_by_role("link", name="Raise the limit")
    expect(changed_by).to_have_attribute("href", f"/show/{project.hostile}")


def test_a_long_diff_can_be_read_to_its_end(page, repo, monkeypatch, tmp_path):
    monkeypatch.setattr(diffs, "_LATER_ROWS", 30)
    repo.commit("Start", {"a.txt": "first\n"})
    numbers = [f"row {number}" for number in range(450)]
    commit = repo.commit("List them", {"a.txt": "", "b.txt": "\n".join(numbers) + "\n"})
    options = {"private": False, "seconds": 600, "removed_code": True}
    export(Gitmem(repo.path), str(tmp_path / "site"), Progress(), **options)
    read_on, added = page.get_by_role("link", name="Read on"), page.locator(".diff .added")

    with visiting(page, repo) as url:
        for address in (f"/show/{commit}", "/why/b.txt"):
            page.goto(url + address)
            page.locator("summary").last.click()
            for left, shown in ((50, 430), (20, 450)):
                expect(read_on).to_have_text(f"Read on: {left} more rows")
                read_on.press("Enter")
                expect(added).to_have_count(shown)
            assert added.all_text_contents() == numbers and read_on.count() == 0

        page.goto(f"{(tmp_path / 'site').as_uri()}/search.html?q={commit[:7]}")
        page.get_by_role("link", name="List them").click()
        page.locator("summary", has_text="b.txt").click()
        read_on.click()
        expect(added).to_have_text(numbers[400:430])
        read_on.click()
        expect(added).to_have_text(numbers[430:])


def test_a_line_that_is_not_there_gets_a_word(page, server):
    notice = page.get_by_role("status")
    page.goto(f"{server.url}/why/shop/pool.py#L99")
    expect(notice).to_have_text("There is no line 99 here. The file has 11 lines.")
    expect(notice).to_be_in_viewport()
    page.goto(f"{server.url}/why/shop/pool.py#L11")
    expect(notice).to_be_hidden()

    page.goto(f"{server.url}/why/shop/pool.py:acquire#L10")
    expect(notice).to_contain_text("This is lines 1\u20132.")
    notice.get_by_role("link").click()
    expect(page.locator(":target")).to_have_text("def close():")


def test_a_partial_copy_shows_what_it_lacks_and_finds_every_commit(page, project, tmp_path):
    export(Gitmem(project.repo.path), str(tmp_path), Progress(), private=False, seconds=0)
    look = "e => ['color', 'cursor'].map((name) => getComputedStyle(e)[name])"
    page.goto((tmp_path / "index.html").as_uri())
    plain = page.locator("footer").evaluate(look)
    for name in ("Overview", "Code", "Memories"):
        page.get_by_label("Main").get_by_role("link", name=name).click()
        page.wait_for_load_state()
        left_out = page.locator("main a:not([href])").all()
        assert left_out and all(each.evaluate(look) == plain for each in left_out)
        assert {each.get_attribute("title") for each in left_out} == {"Not in this copy"}
        assert page.evaluate(FAINT_TEXT) == []

    for typed in (project.retry, project.retry[:7].upper()):
        page.get_by_role("searchbox").fill(typed)
        page.keyboard.press("Enter")
        expect(page.locator("h1")).to_have_text(typed)
        assert page.locator("[data-left-out][href]").count() == 0
        expect(page.locator(".results li")).to_have_text(
            [re.compile(f"its page is not in this copy.*Wait before writing.*{REASON}")]
        )
