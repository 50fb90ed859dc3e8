"""Git notes, and the prompts of Entire and git-ai, as evidence."""

import json

import pytest

from gitmem.api import Gitmem, Progress
from gitmem.cards.why_diff import review_card, review_markdown
from gitmem.git.objects import MAX_FILE_BYTES
from gitmem.viewer.export import export
from tests.support import clone, function, screen

NOTE = "The carrier doubled its rate, so the old price lost money."
PROMPT = "Charge heavy parcels double in postage, because the price by weight loses money."
SECRET = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
OLD_ID = "a3b2c4d5e6f7"
NEW_ID = "01JX3K9W5ZQ8M2N4P6R7S9T0VW"


def code(rate):
    return {"a.py": function("postage", f"price = weigh(parcels) * {rate}", "return price")}


@pytest.fixture
def project(repo):
    repo.commit("Add postage", code(5))
    return repo


def charge_double(repo, checkpoint=""):
    trailer = f"\n\nEntire-Checkpoint: {checkpoint}" if checkpoint else ""
    return repo.commit(f"Charge heavy parcels double{trailer}", code(10))


def add_note(repo, text, ref="commits"):
    repo.git("notes", f"--ref={ref}", "add", "-f", "-F", "-", stdin=text)


def store(repo, ref, files):
    """Commit files to a ref beside the history, as the tools do."""
    script = f"commit {ref}\ncommitter T <t@example.com> 1 +0000\ndata 0\n"
    if repo.git("for-each-ref", ref):
        script += f"from {ref}^0\n"
    for path, text in files.items():
        script += f"M 100644 inline {path}\ndata {len(text.encode())}\n{text}\n"
    repo.git("fast-import", "--quiet", stdin=script)


def store_checkpoint(repo, checkpoint, prompts, paths=("a.py",)):
    ref, folder = f"refs/entire/checkpoints/{checkpoint[-2:]}/{checkpoint}", ""
    if checkpoint != NEW_ID:
        ref, folder = "refs/heads/entire/checkpoints/v1", f"{checkpoint[:2]}/{checkpoint[2:]}/"
    files = {
        "0/prompt.txt": "\n\n---\n\n".join(prompts),
        "0/metadata.json": json.dumps({"files_touched": paths}),
        "0/full.jsonl": json.dumps({"text": f"The transcript says: {PROMPT}"}),
    }
    store(repo, ref, {folder + name: text for name, text in files.items()})


def quoted(repo):
    return [note["text"] for note in Gitmem(repo.path).why("postage")["history"][0]["notes"]]


def shown(repo):
    (commit,) = Gitmem(repo.path).show("HEAD")
    return [note["text"] for note in commit["notes"]]


def test_a_note_is_quoted_for_as_long_as_it_is_there(project):
    charge_double(project)
    assert quoted(project) == []
    (before,) = Gitmem(project.path).show("HEAD")
    add_note(project, NOTE)
    assert f'"{NOTE}" git note, refs/notes/commits' in " ".join(screen(project, "a.py:2").split())
    assert quoted(project) == shown(project) == [NOTE]
    assert NOTE in [run["reason"] for run in Gitmem(project.path).blame("a.py")["runs"]]
    assert Gitmem(project.path).show("HEAD")[0]["hash"] != before["hash"]
    project.git("notes", "remove")
    assert quoted(project) == []


def test_a_note_is_found_in_the_folders_that_git_makes_of_many(project):
    oid = charge_double(project)
    store(project, "refs/notes/commits", {f"{oid[:2]}/{oid[2:4]}/{oid[4:]}": NOTE})
    assert project.git("notes", "show").strip() == NOTE
    assert quoted(project) == [NOTE]


def test_a_tools_note_is_quoted_only_if_it_names_the_code(project):
    charge_double(project)
    add_note(project, '{"channels": ["postage()"]}', "semantic-release")
    add_note(project, "cc640559a29eb6172181f336600d599045701e70", "hg")
    add_note(project, "The nightly pipeline passed on every platform.", "ci")
    add_note(project, "`postage()` became slower on large orders.", "timings")
    assert quoted(project) == ["`postage()` became slower on large orders."]
    assert len(shown(project)) == 2


def test_gerrits_note_links_the_change(project):
    charge_double(project)
    url = "https://review.acme.test/c/shop/+/4711"
    add_note(project, f"Code-Review+2: Dev <dev@example.com>\nReviewed-on: {url}\n", "review")
    change = Gitmem(project.path).why("postage")["history"][0]
    assert (change["merge"]["label"], change["merge"]["url"], change["notes"]) == ("!4711", url, [])
    assert "Charge heavy parcels" in str(Gitmem(project.path).why("!4711"))


@pytest.mark.parametrize("checkpoint", [OLD_ID, NEW_ID])
def test_entires_prompt_about_the_code_is_quoted(project, checkpoint):
    charge_double(project, checkpoint)
    assert quoted(project) == []
    others = [
        "can you check where the price of heavy parcels is used?",
        "Rewrite the readme in a friendlier tone.",
    ]
    by_host = f"This session is being continued from a previous conversation. {PROMPT} In short."
    store_checkpoint(project, checkpoint, [by_host, PROMPT, *others])
    assert quoted(project) == [PROMPT]
    assert shown(project) == [PROMPT, *others]
    assert f"Entire checkpoint {checkpoint}" in " ".join(screen(project, "postage").split())


def test_a_clone_has_entires_branch_from_its_remote(project, tmp_path):
    charge_double(project, OLD_ID)
    store_checkpoint(project, OLD_ID, [PROMPT])
    assert quoted(clone(project, tmp_path / "clone")) == [PROMPT]


def test_a_conversation_that_left_the_file_alone_is_not_quoted(project):
    charge_double(project, OLD_ID)
    store_checkpoint(project, OLD_ID, [PROMPT], paths=["README.md"])
    assert quoted(project) == []


def test_an_earlier_commits_prompt_is_not_this_ones(project):
    earlier = "Give heavy parcels a label with the price."
    project.commit("Print labels\n\nEntire-Checkpoint: 0123456789ab", {"b.txt": "label"})
    charge_double(project, OLD_ID)
    store_checkpoint(project, OLD_ID, [earlier, "go on"])
    assert quoted(project) == [earlier]
    store_checkpoint(project, "0123456789ab", [earlier])
    assert (quoted(project), shown(project)) == ([], ["go on"])


def git_ai_note(path, **more):
    messages = [{"type": "user", "text": PROMPT}, {"type": "assistant", "text": f"Done: {PROMPT}"}]
    return f"{path}\n  abcd123 2\n---\n" + json.dumps(
        {"prompts": {"abcd123": {"messages": messages}}, **more}
    )


def test_git_ais_prompt_is_quoted_for_the_files_that_it_wrote(project):
    charge_double(project)
    add_note(project, git_ai_note("a.py"), "ai")
    assert quoted(project) == shown(project) == [PROMPT]
    add_note(project, git_ai_note("b.py"), "ai")
    assert quoted(project) == []
    add_note(project, git_ai_note("a.py", padding="x" * MAX_FILE_BYTES), "ai")
    assert quoted(project) == []


def test_records_of_another_form_cost_no_answer(project):
    charge_double(project, NEW_ID)
    add_note(project, 'a.py\n  a 1\n---\n{"prompts": {"a": {"messages": [7, {"type": []}]}}}', "ai")
    files = {"0/prompt.txt": PROMPT, "0/metadata.json": "[" * 5000, "1/prompt.txt/x": "x"}
    store(project, f"refs/entire/checkpoints/VW/{NEW_ID}", files)
    blob = project.git("rev-parse", "HEAD:a.py").strip()
    project.git("update-ref", "refs/notes/commits", blob)
    assert quoted(project) == [PROMPT]


def test_secrets_and_private_text_stay_out(project):
    charge_double(project, OLD_ID)
    add_note(project, f"The carrier took {SECRET} for the price. <private>Ann erred</private>")
    store_checkpoint(project, OLD_ID, [f"{PROMPT[:-1]} with {SECRET}."])
    for texts in (quoted(project), shown(project)):
        assert ["[redacted" in text for text in texts] == [True, True]
        assert SECRET not in str(texts) and "Ann" not in str(texts)


def test_what_is_published_holds_no_note(project, tmp_path):
    project.commit("Fix the price of heavy parcels", code(10))
    add_note(project, NOTE)
    gitmem = Gitmem(project.path)
    for private in (True, False):
        folder = tmp_path / str(private)
        export(gitmem, str(folder), Progress(), private=private, seconds=60)
        pages = [page.read_text("utf-8") for page in folder.rglob("*.html")]
        commit_pages = [page for page in pages if "1 file changed" in page]
        assert any(NOTE in page for page in commit_pages) == private
        assert any(NOTE in page for page in pages) == private

    project.write(code(5))
    report = gitmem.why_diff()
    assert "Fix the price" in review_markdown(report) and "carrier" not in review_markdown(report)
    assert any(NOTE in row.text for row in review_card(report))
