import contextlib
import os
import sys
from urllib.parse import quote

import pytest
from markdown_it import MarkdownIt

from fixtures.repos.builder import GitRepo
from gitmem.api import Gitmem
from gitmem.forge.model import Discussion
from gitmem.forge.writing import DiscussionWriter
from gitmem.store.facts import Facts
from tests.lsp.support import (
    ASK_AGAIN,
    NET,
    SETTLED,
    WHY_37,
    WHY_NO_RETRY,
    editing,
    first_commit,
)
from tests.support import cache_of

TIMEOUT = 5
RAISE = 8


def test_every_line_leads_with_the_commit_that_why_leads_with(project, editor):
    note = Gitmem(project.path).remember("Slow reports are normal.", about=["net.py:fetch"])
    buffer = editor.open(project.path / "net.py")
    buffer.wait_for_gists()
    for line in (4, TIMEOUT, RAISE, 13):
        report = Gitmem(project.path).why(f"net.py:{line}")
        short, whole = buffer.hover(line), buffer.story(line)
        assert ASK_AGAIN in short
        for hover in (short, whole):
            assert first_commit(hover) == report["line"]["commits"][0][:8]
            assert (note["id"] in hover) == bool(report["memories"]) == (line != 13)
            assert (WHY_37 in hover) == (line == TIMEOUT)


def test_a_hover_has_the_reason_the_revert_and_the_memories_with_links(project, buffer):
    note = Gitmem(project.path).remember("Keep it under 40.", kind="decision", about=["net.py:5"])
    timeout = buffer.story(TIMEOUT)
    assert f"[{project.fix[:8]}](https://github.com/acme/reports/commit/{project.fix})" in timeout
    assert "<https://github.com/acme/reports/pull/12>" in timeout
    assert f"[{note['id']}]({(project.path / note['path']).as_uri()})" in timeout
    assert "**Keep it under 40.**" in timeout
    assert WHY_NO_RETRY in buffer.story(RAISE)
    heading = buffer.story(4)
    assert "TRIED AND REVERTED" in heading
    assert "reverted 1 day later:" in heading
    assert WHY_NO_RETRY in heading
    assert [buffer.hover(line) for line in (2, 16, 900)] == ["", "", ""]


def test_unsaved_text_is_followed_and_never_stored(project, buffer):
    buffer.type("unsaved_marker = 1\n\n\ndef unsaved_function():\n    pass\n\n\n" + SETTLED)
    assert WHY_37 in buffer.story(TIMEOUT + 7)
    assert buffer.story(1) == ""
    buffer.diagnostics(), buffer.lenses()
    stored = [path for path in (project.path / ".git/gitmem").rglob("*") if path.is_file()]
    assert stored
    assert not [path for path in stored if b"unsaved_" in path.read_bytes()]

    buffer.type(SETTLED.replace("= 37", "= 38"))
    assert "edited, and not yet committed" in buffer.story(TIMEOUT)
    assert (project.path / "net.py").read_text() == SETTLED


def test_what_happens_outside_the_editor_shows_in_the_next_hover(project, buffer):
    assert first_commit(buffer.story(TIMEOUT)) == project.fix[:8]
    project.git("commit", "--quiet", "--amend", "-m", "Take the retry out again")
    assert "Take the retry out again" in buffer.story(RAISE)
    # It was not pushed, so the forge has no page for it.
    assert f"/commit/{project.head()}" not in buffer.story(RAISE)
    project.git("update-ref", "refs/remotes/origin/main", "HEAD")
    assert f"/commit/{project.head()}" in buffer.story(RAISE)

    buffer.story(TIMEOUT)
    Gitmem(project.path).remember("The gateway is not ours.", about=["net.py:fetch"])
    assert "The gateway is not ours." in buffer.hover(TIMEOUT)
    project.git("reset", "--quiet", "--soft", f"{project.fix}~")
    assert project.fix[:8] not in buffer.hover(TIMEOUT)


def test_a_discussion_shows_once_it_has_been_fetched(project, buffer):
    said = "We chose a timeout of 37 because the load balancer adds 2 seconds to each report."
    assert said not in buffer.story(TIMEOUT)
    home = "https://github.com/acme/reports"
    pull = Discussion(
        "#12", "pull", "Fix timeouts", said, "ann", "member", 1, 2, f"{home}/pull/12", "merged"
    )
    with contextlib.closing(Facts(cache_of(project).facts)) as facts:
        DiscussionWriter(facts, home).save([pull._replace(merge_commits=(project.fix,))], [])
    assert said in buffer.story(TIMEOUT)


def test_each_file_is_answered_from_its_own_repository_or_worktree(project, editor, tmp_path):
    project.git("worktree", "add", "--quiet", "-b", "quick", tmp_path / "quick")
    worktree = GitRepo(tmp_path / "quick", create=False)
    quicker = worktree.commit("Give up sooner", {"net.py": SETTLED.replace("37", "2")})
    nested = GitRepo(project.path / "vendor")
    vendored = nested.commit("Vendor the fetcher", {"net.py": NET})
    for repo, commit in ((project, project.fix), (worktree, quicker), (nested, vendored)):
        assert first_commit(editor.open(repo.path / "net.py").story(TIMEOUT)) == commit[:8]


def test_what_gitmem_does_not_read_gets_no_answer_and_no_complaint(project, editor, tmp_path):
    project.commit("Add settings", {".env": "PASSWORD=hunter2hunter2\n", "logo.png": b"\0PNG"})
    project.write({"build/out.py": NET, "new.py": "fresh = 1\n"})
    unborn = GitRepo(tmp_path / "unborn")
    unborn.write({"net.py": NET})
    (tmp_path / "loose.py").write_text(NET)
    paths = [
        ".env",
        "logo.png",
        "build/out.py",
        "new.py",
        "unsaved.py",
        "no/folder.py",
        ".git/HEAD",
    ]
    uris = [(project.path / path).as_uri() for path in paths]
    uris += [(tmp_path / path).as_uri() for path in ("loose.py", "unborn/net.py")]
    uris += ["untitled:Untitled-1", f"git:{project.path}/net.py?ref", "file:///a%00b/c"]
    for uri in uris:
        buffer = editor.open(None, "word = 1\n", uri=uri)
        assert (buffer.hover(1), buffer.lenses()) == ("", []), uri
    assert editor.messages == []


@pytest.mark.skipif(sys.platform != "linux", reason="needs names that other systems refuse")
def test_odd_names_line_ends_and_encodings(project, editor, tmp_path):
    name = os.fsdecode(b"a b#1?%41;\xff:3/[x] \xc3\xa9.py")
    old = "# caf\u00e9\r\n\x0c\r\nlimit = 1\r\nother = 2\r\n"
    project.commit("Add the limits", {name: old.encode("latin-1")})
    text = old.replace("= 1", "= 9")
    raised = project.commit("Raise the limit", {name: text.encode("latin-1")})
    (tmp_path / "link").symlink_to(project.path)
    uri = "file://localhost" + quote(os.fsencode(tmp_path / "link" / name))
    # An editor has decoded the file, and may send other line ends than it has.
    for sent in (text, text.replace("\r\n", "\n")):
        buffer = editor.open(None, sent, uri=uri)
        assert first_commit(buffer.story(3)) == raised[:8]
        assert "not yet committed" not in buffer.story(1)
        buffer.close()


def test_users_text_stays_text(repo):
    attack = "![x](http://e.invalid/p) <img src=x> [run](command:evil) *a* `b $(bug) # c!"
    repo.commit("Add a limit", {"a.py": "def limit():\n    return 1\n"})
    body = f"It broke because {attack}\n\nSee #77 at https://e.invalid/a*b*`c/77"
    repo.commit(attack, {"a.py": "def limit():\n    return '</b>[a](b)'\n"}, "Au*th*or")
    repo.git("commit", "--quiet", "--amend", "-m", f"{attack}\n\n{body}")
    note = Gitmem(repo.path).remember(f"{attack}\n\n# Heading\n{attack}", about=["a.py:limit"])
    with editing(repo) as editor:
        buffer = editor.open(repo.path / "a.py")
        buffer.wait_for_gists()
        hovers = buffer.hover(2), buffer.story(2)
    markdown = MarkdownIt()
    markdown.validateLink = lambda url: True
    for hover in hovers:
        blocks = markdown.parse(hover)
        assert {block.tag for block in blocks} == {"p", ""}
        tokens = [token for block in blocks for token in block.children or []]
        assert not {token.type for token in tokens} & {"image", "html_inline", "em_open"}
        links = {token.attrs["href"] for token in tokens if token.type == "link_open"}
        assert links - {"https://e.invalid/a%2Ab%2A%60c/77"} == {
            (repo.path / note["path"]).as_uri()
        }
        assert "<img src=x> [run](command:evil) *a*" in "".join(token.content for token in tokens)


def test_a_secret_is_not_shown_and_a_plain_client_gets_plain_text(project):
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0" + "k1L2m3N4o5P6q7R8"
    message = f"Fix a *slow* login\n\nIt failed because the token {token} had expired."
    project.commit(message, {"net.py": SETTLED.replace("37", "39")})
    with editing(project, formats=["plaintext"]) as editor:
        buffer = editor.open(project.path / "net.py")
        buffer.wait_for_gists()
        shown = [buffer.hover(TIMEOUT), buffer.story(TIMEOUT)]
        buffer.type(NET)
        shown.append("".join(diagnostic.message for diagnostic in buffer.diagnostics()))
    for text in shown:
        assert "Fix a *slow* login" in text
        assert "had expired" in text
        assert token not in text
