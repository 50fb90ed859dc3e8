"""The viewer in a real Chromium: getting in, the keyboard, themes and a static copy."""

import contextlib
import functools
import http.server
import threading

import pytest
from playwright.sync_api import expect

from gitmem.viewer.listener import Listener
from gitmem.viewer.pages import why
from tests.viewer.browser import FAINT_TEXT
from tests.viewer.support import running, serving

SEND = "/why/shop/client.py:send"


def search_by_keyboard(page, query):
    page.keyboard.press("/")
    page.keyboard.type(query)
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(query)
    page.wait_for_load_state()
    results = page.locator("[data-results] [data-item]")
    for key, focused in (("ArrowDown", 0), ("ArrowDown", 1), ("ArrowUp", 0)):
        page.keyboard.press(key)
        expect(results.nth(focused)).to_be_focused()
    page.keyboard.press("Enter")


def test_bookmarks_work_once_the_browser_has_had_the_token(browser, project, repo):
    repo.commit("Add", {"a.txt": "Another repository\n"})
    with browser.new_context() as context:
        page = context.new_page()
        with serving(project.repo) as first, serving(repo) as second:
            bookmark, old_link = f"{first.url}/memories", first.url_with_token("/memories")
            assert page.goto(bookmark).status == 401
            expect(page.locator("h1")).to_have_text("A token is needed")
            assert page.evaluate(FAINT_TEXT) == []

            page.goto(first.url_for_browser("/why/send"))
            expect(page).to_have_url(first.url + SEND)
            page.goto(second.url_with_token("/why/a.txt#L1"))
            expect(page).to_have_url(f"{second.url}/why/a.txt#L1")
            assert page.evaluate("document.cookie") == ""

        with serving(project.repo, port=first.server_address[1]):
            for url in (bookmark, old_link):
                page.goto(url)
                expect(page).to_have_url(bookmark)
                expect(page.locator("main")).to_contain_text("The walrus proxy")
            # A link on another site, such as an issue tracker.
            page.goto(f"data:text/html,<a href='{bookmark}'>link</a>")
            page.get_by_role("link").click()
            expect(page.locator("main")).to_contain_text("The walrus proxy")


def test_from_search_to_callee_by_keyboard(page, server):
    page.goto(f"{server.url}/why/")
    page.keyboard.press("Tab")
    expect(page.get_by_text("Skip to the content")).to_be_in_viewport()
    assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_be_focused()

    search_by_keyboard(page, "send")
    expect(page).to_have_url(server.url + SEND)
    dashes = "node => getComputedStyle(node.querySelector('path')).strokeDasharray"
    assert page.locator(".node.resolved").first.evaluate(dashes) == "none"
    assert page.locator(".node.possible").evaluate(dashes) != "none"
    page.locator(".node", has_text="acquire").press("Enter")
    expect(page.locator("h1")).to_have_text("acquire")


def test_results_appear_while_typing(page, server):
    page.goto(f"{server.url}/memories")
    box, glance = page.get_by_role("searchbox"), page.get_by_label("First results")
    box.fill("onerror alert")
    expect(glance).to_contain_text("Raise the limit <img src=x")
    assert page.evaluate(FAINT_TEXT) == []
    page.keyboard.press("ArrowDown")
    expect(glance.get_by_role("link").first).to_be_focused()
    page.keyboard.press("Escape")
    expect(glance).to_be_hidden()
    expect(box).to_be_focused()

    box.fill("acquire")
    expect(glance.get_by_role("link").first).to_have_text("acquire")
    glance.get_by_role("listitem").first.click()
    expect(page.locator("h1")).to_have_text("acquire")


def test_a_diff_loads_when_it_is_opened(page, server):
    page.goto(f"{server.url}/why/shop/pool.py")
    page.locator("#history summary").first.press("Enter")
    expect(page.locator("#history .added mark")).to_have_text("2")
    expect(page.locator("#history .removed")).to_contain_text('"limit": 10')


def test_the_theme_follows_the_system_until_it_is_chosen(page, server):
    def background():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    page.goto(f"{server.url}/search")
    light = background()
    page.emulate_media(color_scheme="dark")
    assert background() != light
    page.get_by_role("button", name="Dark theme", pressed=True).click()
    page.reload()
    assert background() == light


def test_pages_are_legible_in_both_themes_and_on_a_phone(page, project, server):
    for url in ("/", SEND, "/memories", f"/show/{project.lesson}", f"/show/{project.hostile}"):
        page.set_viewport_size({"width": 1280, "height": 800})
        page.goto(server.url + url)
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            assert page.evaluate(FAINT_TEXT) == [], (url, scheme)
        page.set_viewport_size({"width": 360, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") == 360, url


def test_a_slow_page_says_so_and_then_appears(page, project, monkeypatch):
    may_finish, finish = threading.Event(), why.page

    def held_up(visit, address):
        for done in visit.reader.progress.track("files", range(9), 9):
            if done == 4:
                may_finish.wait(60)
        return finish(visit, address)

    monkeypatch.setattr(why, "page", held_up)
    page.set_viewport_size({"width": 1280, "height": 400})
    with serving(project.repo, patience=0.3) as server, contextlib.closing(page):
        page.goto(f"{server.url}/why/shop/client.py#history", wait_until="commit")
        expect(page.get_by_role("status")).to_contain_text("Files: 4 of 9")
        may_finish.set()
        expect(page.locator("h1")).to_have_text("client.py")
        expect(page.locator("#history")).to_be_in_viewport()
        expect(page.locator("h1")).not_to_be_in_viewport()


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.mark.parametrize("is_hosted", [False, True])
def test_a_static_copy_is_searched(page, exported, is_hosted):
    handler = functools.partial(QuietHandler, directory=exported.parent.parent)
    with running(Listener(0, handler)) as host, contextlib.closing(page):
        hosted = f"http://127.0.0.1:{host.server_address[1]}/under/prefix"
        page.goto(f"{hosted if is_hosted else exported.as_uri()}/index.html")
        search_by_keyboard(page, "send")
        expect(page.locator("#source")).to_contain_text("Proxies drop a connection")
        page.wait_for_load_state()
        page.get_by_role("searchbox").fill("onerror alert")
        page.keyboard.press("Enter")
        page.get_by_role("link", name="Commits").click()
        expect(page.locator(".results .title")).to_contain_text(["Raise the limit <img src=x"])
        expect(page.locator(".results li")).to_have_count(1)
