"""A change leads to its pull request, and that to its issues."""

import pytest

from gitmem.forge.writing import DiscussionWriter
from gitmem.git.repository import Repository
from gitmem.workspace import Workspace
from tests.discussions.support import AFTER, BEFORE, LINE, WHY_37, source

PROBLEM = "A charge hangs for ever when the bank is slow, because no timeout is set."


def test_a_rebased_commit_gets_its_pull_request_and_the_issue_that_it_closes(shop):
    issue = shop.github.add_issue("Charges hang", PROBLEM, author="eve")
    why = "The timeout must stay under 40, since the bank's proxy drops longer requests."
    shop.github.add_comment(issue, "Same here, it has been happening since Tuesday.")
    shop.github.add_comment(issue, why)
    commit = shop.merge(shop.open(f"Fixes #{issue}"))
    assert set(shop.quotes()) == {PROBLEM, why}
    change = shop.api.why(LINE)["history"][0]
    assert change["merge"]["url"] == "https://github.com/acme/shop/pull/2"
    assert [(each["label"], each["source"]) for each in change["references"]] == [("#1", "forge")]
    for number, tie in (("#1", "cites"), ("#2", "merged")):
        fates = shop.api.why(number)["commits"]
        assert [(fate["commit"], fate["tie"]) for fate in fates] == [(commit, tie)]
    assert PROBLEM in shop.screen("#2")


def test_an_issue_that_is_only_mentioned_is_not_quoted(shop):
    issue = shop.github.add_issue("Refunds hang", PROBLEM)
    shop.merge(shop.open(f"Found while looking at #{issue}"))
    assert shop.quotes() == []


def test_the_lines_of_a_form_are_not_quoted(shop):
    form = "Every change needs a reason, because we have to maintain it."
    for author in ("carl", "dora"):
        shop.github.add_pull("Other work", f"{form}\n\nBy {author}.", author=author)
    shop.merge(shop.open(f"{form}\n\n{WHY_37}"))
    assert shop.quotes() == [WHY_37]


def test_what_the_message_already_says_is_not_quoted_again(shop):
    shop.merge(shop.open(WHY_37), subject=f"Set a timeout\n\n{WHY_37}")
    assert shop.quotes() == []


def test_a_large_change_is_quoted_only_where_it_names_the_line(shop):
    own = "`timeout_seconds` is 37 because the proxy drops longer calls."
    pull = shop.open(f"We need reports, because the auditors ask for them.\n\n{own}")
    shop.github.add_comment(pull, "Each request is logged twice, since both layers do it.")
    report = [f"column_{number} = request.read({number})" for number in range(120)]
    shop.repo.write({"report.py": "\n".join(report)})
    shop.merge(pull)
    assert shop.quotes() == [f"… {own}"]
    assert shop.quotes("report.py:7") == []


def test_a_proposal_counts_only_if_the_author_took_it(shop):
    pull = shop.open()
    taken = "Maybe make the timeout 37, because the proxy drops longer calls."
    shop.github.add_comment(pull, taken)
    shop.github.add_comment(pull, "Sounds good.", author="ann")
    shop.github.add_comment(pull, "Maybe drop the request timeout, because it hides faults.")
    shop.github.add_comment(pull, "No.", author="ann")
    shop.merge(pull)
    shop.github.add_comment(pull, "The 37 seconds timeout breaks my requests, because I am slow.")
    assert shop.quotes() == [taken]


def test_a_comment_whose_address_the_commit_gives_is_quoted(shop):
    issue = shop.github.add_issue("Plans for the year")
    why = "Our timeout must stay under 40 seconds, or the proxy drops the call."
    address = shop.github.add_comment(issue, why)["html_url"]
    shop.repo.commit(f"Give up sooner\n\nSee {address}", source(AFTER))
    assert shop.quotes() == [why]


def test_the_answer_to_a_question_needs_no_word_of_the_code(shop):
    pull = shop.open()
    shop.github.add_comment(pull, "Why is this needed at all?")
    shop.github.add_comment(pull, WHY_37, author="ann")
    shop.merge(pull)
    shop.sync()
    assert f'asked "Why is this needed at all?" and answered "{WHY_37}"' in shop.screen()


def test_a_merge_scripts_list_and_votes_are_no_reason(shop):
    repo = shop.repo
    repo.git("switch", "--quiet", "-c", "timeout")
    commit = repo.commit("Set a timeout", source(AFTER))
    repo.git("switch", "--quiet", "main")
    repo.merge(
        "timeout",
        f"Merge acme/shop#1: Set a timeout\n\n{commit} Set a timeout on the request (Ann Lee)\n\n"
        f"Pull request description:\n\n  {WHY_37}\n\nVotes:\n  bob:\n    I like the timeout.",
    )
    assert shop.api.why(LINE)["history"][0]["merge"]["title"] == WHY_37


def test_a_number_is_not_looked_up_in_another_projects_discussions(shop):
    shop.merge(shop.open(WHY_37), [*BEFORE, "# other work"])
    shop.sync()
    shop.repo.commit("Set a timeout (#1)", source(AFTER))
    assert WHY_37 in shop.screen()
    shop.repo.git("remote", "set-url", "origin", "https://github.com/acme/other.git")
    assert WHY_37 not in shop.screen()


@pytest.mark.parametrize("is_confidential", [False, True])
def test_nothing_of_a_confidential_issue_is_quoted(shop, is_confidential):
    issue = shop.github.add_issue("Charges hang", PROBLEM)
    address = shop.github.add_comment(issue, f"The request's timeout: {WHY_37}")["html_url"]
    shop.merge(shop.open(f"Fixes #{issue}, see {address}"))
    shop.sync()
    with Workspace(Repository(str(shop.repo.path))) as workspace:
        writer = DiscussionWriter(workspace.facts, "https://github.com/acme/shop")
        writer.save([writer.get("#1")._replace(is_confidential=is_confidential)])
    screen = shop.screen()
    assert [text in screen for text in (PROBLEM, WHY_37)] == [not is_confidential] * 2


def test_a_small_pull_request_explains_its_commit_that_gives_no_reason(shop):
    why = "Each request gets a timeout, because hung calls use up all our workers."
    pull = shop.open(why, title="Stop waiting for ever")
    first = shop.repo.commit("Add a log", {"log.py": "SLOW = 5\n"})
    shop.github.add_commit(pull, shop.repo, first)
    shop.merge(pull, subject="Limit the wait")
    assert shop.quotes() == [why]
    assert shop.quotes("log.py:1") == []


def test_a_post_that_spells_out_a_rare_piece_of_the_line_is_quoted_wherever_it_stands(shop):
    why = "We should pass `--no-keepalive`, because the proxy mixes up reused connections."
    pull = shop.open(title="Add the gateway")
    shop.review(pull, ("bob", why), path="docs/gateway.md")
    shop.github.add_comment(pull, "We should log `request_id`, because support asks for it.")
    options = ['options = ["--no-keepalive"]']
    logging = [f"log_{number}(request_id)" for number in range(120)]
    shop.merge(pull, options + logging, subject="Add the gateway")
    assert shop.quotes("pay.py:1") == [why]
    assert shop.quotes("pay.py:9") == []
