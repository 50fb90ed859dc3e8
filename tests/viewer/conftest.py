import os

import pytest
from playwright.sync_api import sync_playwright

from gitmem.api import Gitmem, Progress
from gitmem.viewer.export import export
from tests.viewer.browser import CHROMIUM, QUIET
from tests.viewer.project import build
from tests.viewer.support import serving


def _use_home(patch, home):
    for name in [name for name in os.environ if name.startswith(("GIT_", "GITMEM_", "XDG_"))]:
        patch.delenv(name)
    for name in ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"):
        patch.setenv(name, str(home))
    patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    patch.setenv("GITMEM_EMBEDDER", "none")


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("viewer")
    with pytest.MonkeyPatch.context() as patch:
        _use_home(patch, folder / "home")
        project = build(folder)
    project.folder = folder
    return project


@pytest.fixture
def project(built, scratch_environment, monkeypatch):
    """It is shared, so no test may change it."""
    _use_home(monkeypatch, built.folder / "home")
    return built


@pytest.fixture
def server(project):
    with serving(project.repo) as started:
        yield started


@pytest.fixture
def exported(project):
    """A static copy of the project, made once."""
    folder = project.folder / "site" / "under" / "prefix"
    if not hasattr(project, "report"):
        gitmem = Gitmem(project.repo.path)
        project.report = export(gitmem, str(folder), Progress(), private=False, seconds=600)
    return folder


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if CHROMIUM is None:
        reason = "no Chromium on PATH; install one, or name it in GITMEM_TEST_CHROMIUM"
        (pytest.fail if os.environ.get("REQUIRE_BROWSER") else pytest.skip)(reason)
    environment = {name: value for name, value in os.environ.items() if "XDG_" not in name}
    environment["HOME"] = str(tmp_path_factory.mktemp("browser"))
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET, env=environment)


@pytest.fixture
def page(browser, server):
    """It has opened the printed address. An outside request or a console error fails the test.

    It is closed before the server, so no request is late.
    """
    problems = []

    def check(request):
        if not request.url.startswith(("http://127.0.0.1:", "file://")):
            problems.append(request.url)

    with browser.new_context(color_scheme="light") as context:
        page = context.new_page()
        page.set_default_timeout(60_000)
        page.on("request", check)
        page.on(
            "console", lambda message: message.type == "error" and problems.append(message.text)
        )
        page.on("pageerror", problems.append)
        page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
        context.request.get(server.url_with_token("/search"))
        yield page
    assert problems == []
