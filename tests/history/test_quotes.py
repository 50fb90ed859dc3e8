"""What is quoted for a change is about the code that was asked for."""

import pytest

from gitmem.api import Gitmem
from gitmem.git.commits import split_message
from gitmem.history.quotes import MAX_QUOTE, reason_in
from gitmem.history.topic import Breadth, Topic
from tests.support import screen

WHY = "Heavy parcels now cost double, because the carrier bills by the started kilo."
POSTAGE = Topic("if grams > 1000: return heavy_parcel_rate", "postage_for", "post")
LOGGED = "commit {}\nAuthor: Dev <dev@example.com>\nDate:   Mon Feb 3 10:00:00 2025 +0000\n\n"
OTHER_FILES = {f"part{number}.py": f"part = {number}\n" for number in range(12)}


def post(rate=8):
    return {
        "post.py": "def postage_for(grams):\n"
        "    if grams > 1000:\n"
        f"        return heavy_parcel_rate({rate})\n"
        "    return letter_rate(4)\n"
    }


@pytest.fixture
def shop(repo):
    repo.git("remote", "add", "origin", "https://github.com/example/shop.git")
    repo.commit("Add postage", {**post(5), "CHANGELOG.md": "# Changelog\n"})
    return repo


def newest(repo, target="postage_for"):
    return Gitmem(repo.path).why(target)["history"][0]


def cited(repo):
    return [(quote["path"], quote["text"]) for quote in newest(repo)["citations"]]


def test_each_line_gets_its_own_paragraph_of_a_long_message(repo):
    body = (
        "Several defaults had not been looked at for years.\n\n"
        "- Rewrote the manual's chapter on invoices, which nobody could follow.\n\n"
        "- The letter rate is 4 again. Customers left when it was higher.\n\n"
        "- Parcels over 1000 grams are weighed twice. This is because the old scales drift."
    )
    repo.commit(f"Adjust defaults\n\n{body}", {**post(), **OTHER_FILES})
    assert newest(repo, "post.py:2")["reason"] == (
        "… Parcels over 1000 grams are weighed twice. This is because the old scales drift."
    )
    assert newest(repo, "post.py:4")["reason"].startswith("… The letter rate is 4 again.")
    assert "invoices" not in screen(repo, "postage_for")
    assert "invoices" in screen(repo, "postage_for", everything=True)


def test_a_message_that_shares_no_word_counts_only_if_its_commit_did_little_else():
    body = "The carrier changed its terms."
    assert reason_in(body, "Charge double", POSTAGE, Breadth.FOCUSED) == body
    assert reason_in(body, "Charge double", POSTAGE, Breadth.SWEEPING) == ""


def test_the_telling_sentence_of_a_long_message_is_within_the_limit():
    filler = " ".join(f"Shop number {number} opened that year." for number in range(20, 60))
    quote = reason_in(f"{filler}\n\n{WHY}\n\n{filler}", "Reprice", POSTAGE)
    assert WHY in quote and len(quote) <= MAX_QUOTE + 10


@pytest.mark.parametrize(
    "body",
    [
        "Also remove InvoiceError for now",
        "Bug fixes\nclose #10\nclose #11\n\nPRs made stale by this one\nclose #12\nclose #13",
        "* Charge double\n\n* Flip the order of the invoice's columns\n\nThey broke the printer.",
        "* Charge double\n\n* Rename heavy_rate to heavy_parcel_rate",
        "Follow-up to a55731050e8c #22386",
        "Added a test for `postage_for`.",
        "## Summary\n\n<!-- Say why. -->\n\n- [x] I have read the guide",
        "* heavy-parcels:\n  postage_for: weigh twice\n  invoice: flip columns\n",
    ],
)
def test_what_is_no_reason_for_this_code_is_not_quoted(body):
    assert reason_in(body, "Charge double (#13)", POSTAGE) == ""


@pytest.mark.parametrize(
    "opening",
    [
        "Postage for heavy parcels\n\n",
        "Pull request #418: Postage for heavy parcels\n\nMerge in SHOP/shop from heavy to main\n\n",
    ],
)
def test_the_log_that_a_squash_leaves_is_read_as_its_steps(shop, opening):
    steps = (
        f"{LOGGED.format('1' * 40)}    Charge double postage for heavy parcels\n    \n"
        "    The carrier bills by the started kilo.\n\n"
        f"{LOGGED.format('2' * 40)}    Widen the invoice\n    \n    Long names were cut off.\n"
    )
    shop.commit(f"{opening}Squashed commit of the following:\n\n{steps}", post())
    assert newest(shop)["reason"].strip("… ") == "The carrier bills by the started kilo."


def test_an_example_stays_in_the_sentence_that_announces_it():
    body = "The longest name is:\n\n    255 - len(suffix)\n\nThe rule says:\n\n> Never round down."
    assert reason_in(body, "Reprice") == (
        "The longest name is: 255 - len(suffix) The rule says: Never round down."
    )


LONG = "Do not fire the watcher while waiting for its"


@pytest.mark.parametrize(
    ("rest", "subject", "body"),
    [
        ("\nowner to unmount\n\nIt leaked.", f"{LONG} owner to unmount", "It leaked."),
        ("\nowner. It leaked.", f"{LONG} owner.", "It leaked."),
        (" API\nMotivation:\n- It leaked.", f"{LONG} API", "Motivation:\n- It leaked."),
        (" owner\nfixes #12", f"{LONG} owner", "fixes #12"),
        (" owner\r\n\r\nit leaked", f"{LONG} owner", "it leaked"),
    ],
)
def test_a_wrapped_subject_is_one_subject(rest, subject, body):
    assert split_message(LONG + rest) == (subject, body)


def test_another_commit_of_a_small_pull_request_may_hold_the_reason_and_the_test(shop):
    shop.git("switch", "-c", "heavy")
    shop.commit("Reprice", post())
    test = "def test_heavy_parcel():\n    assert postage_for(2000) == 8\n"
    why = "The heavy_parcel_rate doubled because the carrier bills by the started kilo."
    sibling = shop.commit(f"Pin the price\n\n{why}", {"tests/test_post.py": test})
    shop.commit("Widen it\n\nThe invoice broke because names were long.", {"invoice.py": "w = 9\n"})
    shop.git("switch", "main")
    shop.merge("heavy", "Merge pull request #7 from someone/heavy")
    change = newest(shop)
    assert change["related"] == {"commit": sibling, "text": why}
    assert [(test["name"], test["commit"]) for test in change["tests"]] == [
        ("test_heavy_parcel", sibling)
    ]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("src/shop/newsfragments/40.bugfix", f"{WHY}\n"),
        ("releasenotes/notes/heavy-1a2b3c4d.yaml", f"---\nfixes:\n  - |\n    {WHY}\n"),
        (
            ".changes/unreleased/Fixed-20250301.yaml",
            f"kind: Fixed\nbody: {WHY}\ntime: 2025-03-01\n",
        ),
        (".changeset/quiet-owls-sing.md", f'---\n"@shop/post": patch\n---\n\n{WHY}\n'),
    ],
)
def test_a_note_is_found_in_its_own_file_and_after_its_release(shop, path, text):
    shop.commit("fix postage (#41)", {**post(), path: text})
    assert cited(shop) == [(path, WHY)]
    changelogs = {f"packages/{name}/CHANGELOG.md": "- First release.\n" for name in "abcd"}
    changelogs["packages/post/CHANGELOG.md"] = f"## 1.0.1\n\n- {WHY}\n"
    shop.commit("Release", {path: None, **changelogs})
    assert cited(shop) == [("packages/post/CHANGELOG.md", WHY)]


def test_an_entry_belongs_to_the_commit_that_it_names(shop):
    oid = shop.commit("fix postage\n\nCloses #30", post())
    changelog = (
        f"* {WHY} ([{oid[:7]}](https://github.com/example/shop/commit/{oid}))\n"
        "* Round the heavy parcel rate up (a0e34ce), closes #30\n"
        "* Free the heavy parcel rate, which leaked since #30 (#55)\n"
    )
    shop.commit("Release", {"CHANGELOG.md": changelog})
    assert cited(shop) == [("CHANGELOG.md", f"{WHY} ({oid[:7]})")]


def test_of_a_large_changes_entries_only_those_about_this_code_are_kept(shop):
    entries = [
        "Invoices are wider.",
        "Receipts are sent at once.",
        "Parcels over 1000 grams pay the heavy rate.",
        "The till opens sooner.",
    ]
    news = "".join(f"-   {entry}\n\n" for entry in entries)
    shop.commit("Merge 2.11.2 changes (#63)", {**post(), **OTHER_FILES, "docs/news.rst": news})
    assert cited(shop) == [("docs/news.rst", entries[2])]
    shop.commit("Number them", {"docs/news.rst": news.replace(".\n", ". (#63)\n")})
    assert cited(shop) == [("docs/news.rst", f"{entries[2]} (#63)")]


def test_a_long_entry_is_cut_to_its_sentences_about_the_code(shop):
    filler = " ".join(f"Shop number {number} has new shelves." for number in range(20, 40))
    shop.commit("Reprice (#9)", post())
    shop.commit("Release", {"CHANGES.rst": f"-   {filler} (#9)\n\n    {WHY}\n"})
    ((_, text),) = cited(shop)
    assert text.endswith(f"… {WHY}") and len(text) <= MAX_QUOTE + 10


def test_a_doc_that_only_mentions_the_number_or_a_common_name_is_left_out(repo):
    method = "class {}:\n    def process_order(self):\n        return {}\n"
    files = {"post.py": method.format("Post", 1), "till.py": method.format("Till", 2)}
    repo.commit("Limit orders\n\nCVE-2022-32206", files)
    docs = (
        "A medium problem is less hard to exploit than a low one. See CVE-2022-32206.\n\n"
        "Write a `process_order` of your own.\n\n"
        "`Post` weighs each parcel in `process_order`.\n"
    )
    repo.commit("Document", {"docs/guide.md": docs})
    report = Gitmem(repo.path).why("Post.process_order")
    assert report["history"][0]["citations"] == []
    assert [quote["line"] for quote in report["mentions"]] == [5]


def test_a_test_that_only_changed_or_is_of_other_code_is_not_listed(shop):
    old = "runTest('heavy parcel rate', () => postage_for(2000))\n"
    shop.commit("Test", {"post.spec.js": old})
    new = (
        old.replace("runTest", "test")
        + "test('wide invoice', () => invoice())\n"
        + "test('one kilo', () => postage_for(1000))\n"
    )
    shop.commit("Reprice", {**post(), "post.spec.js": new})
    assert [test["name"] for test in newest(shop)["tests"]] == ["one kilo"]


def test_only_a_message_with_nothing_in_it_is_said_to_give_no_reason(shop):
    shop.commit("Update\n\nThe invoices are wider now.", {**post(), **OTHER_FILES})
    assert "no reason" not in screen(shop, "postage_for")
    shop.commit("wip", post(9))
    assert "its message gives no reason" in screen(shop, "postage_for")


def test_an_entry_is_not_taken_for_a_later_one_that_is_worded_like_it(shop):
    first = "- Heavy parcels now pay the double rate when they are sent abroad.\n"
    later = "- Heavy parcels now pay the double rate when they are sent by air.\n"
    shop.commit("Reprice", {**post(), "CHANGELOG.md": first})
    shop.commit("Release", {"CHANGELOG.md": later + first})
    assert [quote["line"] for quote in newest(shop)["citations"]] == [2]


def test_the_words_inside_another_name_count_for_little():
    assert POSTAGE.score("`ParcelRateTable` is gone.") < 1 < POSTAGE.score("A parcel's rate rose.")


def test_the_entry_of_a_pull_request_is_not_given_to_its_unrelated_commit(shop):
    shop.git("switch", "-c", "till")
    shop.commit("Charge double for freight", post())
    shop.commit("Open the till sooner", {"till.py": "hour = 8\n"})
    shop.git("switch", "main")
    shop.merge("till", "Merge pull request #7 from someone/till")
    shop.commit("Release", {"CHANGELOG.md": "- The till opens an hour sooner. (#7)\n"})
    assert cited(shop) == []


def test_a_test_that_was_split_or_given_a_longer_name_is_not_new(shop):
    light = "    assert postage_for(10) == letter_rate(4)\n"
    heavy = "    assert postage_for(2000) == heavy_parcel_rate(5)\n"
    zero = "def test_zero_grams():\n    assert postage_for(0)\n"
    shop.commit("Test", {"tests/test_post.py": f"def test_all():\n{light}{heavy}{zero}"})
    split = f"def test_letter():\n{light}def test_heavy_parcel():\n{heavy}"
    longer = "def test_zero_grams_fail():\n    with raises(Error, match='x'): postage_for(0)\n"
    shop.commit("Reprice", {**post(), "tests/test_post.py": split + longer})
    assert newest(shop)["tests"] == []


def test_a_pull_requests_title_and_tests_may_be_those_of_its_other_commit(shop):
    shop.git("switch", "-c", "heavy")
    shop.commit("Reprice", post())
    test = "def test_heavy_parcel_invoice():\n    assert invoice(postage_for(2000))\n"
    shop.commit("Widen the invoice", {"invoice.py": "w = 9\n", "tests/test_post.py": test})
    shop.git("switch", "main")
    shop.merge("heavy", "Merge pull request #7 from someone/heavy\n\nMake room for long names")
    assert (newest(shop)["merge"]["title"], newest(shop)["tests"]) == ("", [])


def test_an_entry_that_the_commit_wrote_can_outweigh_one_that_cites_it(shop):
    own = "Double the `heavy_parcel_rate` in `postage_for`."
    entries = f"# Changelog\n\n- {own}\n\n- Parcel labels print in one pass. (#9)\n"
    shop.commit("Reprice parcels (#9)", {**post(), "CHANGELOG.md": entries})
    assert cited(shop) == [("CHANGELOG.md", own)]


def test_an_entry_of_a_later_release_for_the_same_issue_is_another_changes(shop):
    shop.commit("Reprice\n\nCloses #43", post())
    shop.git("tag", "v1.0")
    own = "Heavy parcels cost more (issue #43)."
    entries = f"## 2.0\n\n- Heavy parcels are weighed twice (issue #43).\n\n## 1.0\n\n- {own}\n"
    shop.commit("Release", {"CHANGELOG.md": entries})
    shop.git("tag", "v2.0")
    assert cited(shop) == [("CHANGELOG.md", own)]


def test_the_numbers_of_a_squashs_other_steps_are_not_on_the_screen(shop):
    steps = "\n\n".join(f"* Tidy part {number} (#{number})" for number in range(21, 26))
    shop.commit(f"Release two\n\n{steps}", post())
    assert "#21" not in screen(shop, "post.py:3")
    assert "21" in screen(shop, "post.py:3", everything=True).partition("cites")[2]


def test_a_test_with_a_new_title_is_not_new_though_its_old_title_is_still_in_use(shop):
    body = "{\n  const price = postage_for(2000)\n  assert(price)\n  done()\n})\n"
    other = "test('heavy', () => {\n  skip()\n})\n"
    shop.commit("Test", {"post.spec.js": f"test('heavy', () => {body}{other}"})
    shop.commit("Reprice", {**post(), "post.spec.js": f"test('parcel rate', () => {body}{other}"})
    assert newest(shop)["tests"] == []


def test_a_list_whose_dashes_have_no_space_is_a_list():
    body = "-Added wide invoices\n-Fixed the heavy parcel rate for big grams"
    assert reason_in(body, "Various", POSTAGE) == "… Fixed the heavy parcel rate for big grams"


def test_a_checklist_and_a_bots_details_are_not_quoted():
    body = (
        "- [x] I have rebased so that the heavy parcel rate\ncan be reviewed.\n\n"
        f"<details>\n<p>The heavy parcel rate of another project.</p>\n</details>\n\n{WHY}"
    )
    assert reason_in(body, "Reprice", POSTAGE) == WHY


def test_a_test_whose_title_is_used_twice_is_not_pointed_to(shop):
    test = "test('heavy parcel rate', () => postage_for({}))\n"
    shop.commit("Reprice", {**post(), "post.spec.js": test.format(2000)})
    shop.commit("Test more", {"post.spec.js": test.format(2000) + test.format(9000)})
    assert newest(shop)["tests"] == []


def test_a_signers_name_is_no_ticket(shop):
    shop.commit("Reprice\n\nFor SHOP-12.\n\nSigned-off-by: SAY-5 <say@example.com>", post())
    assert [each["label"] for each in newest(shop)["references"]] == ["SHOP-12"]
