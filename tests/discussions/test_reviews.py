"""A review thread is tied to a line by its hunk, and the code tells whose reason holds."""

from tests.discussions.support import AFTER, BEFORE, WAIT, WHY_37, hunk, source

OBJECTION = "This should be a setting, because every bank is different."


def test_the_answer_is_quoted_with_its_question_author_date_and_link(shop):
    answer = shop.explained_in_review()
    assert (
        f'asked "Why 37?" and answered "{WHY_37}" ann, 2020-09-13, in review of line 4: '
        f"{answer['html_url']} PR https://github.com/acme/shop/pull/1"
    ) in shop.screen()
    assert shop.quotes("charge") == [WHY_37]


def test_a_rejected_suggestion_gives_way_to_the_defence(shop):
    pull = shop.open()
    shop.review(pull, ("bob", OBJECTION), ("ann", WHY_37), ("bob", "It still fails for others."))
    shop.merge(pull)
    assert shop.quotes() == [WHY_37]


def test_an_objection_that_nobody_answered_is_no_reason(shop):
    pull = shop.open()
    shop.review(pull, ("bob", "This timeout is wrong, because the bank answers much later."))
    shop.merge(pull)
    assert shop.quotes() == []


def test_where_the_line_was_changed_the_objection_is_the_reason(shop):
    pull = shop.open()
    objection = "A call of 60 seconds never ends well, because the proxy drops it after 40."
    defence = "I chose it since the bank is slow on Mondays."
    draft = hunk(WAIT.replace("37", "60"))
    shop.review(pull, ("bob", objection), ("ann", defence), ("ann", "Good point, done."), on=draft)
    shop.merge(pull)
    assert shop.quotes() == [objection]
    assert "on a draft of line 4" in shop.screen()


def test_a_line_that_a_reviewer_wrote_out_gets_their_reason(shop):
    pull = shop.open()
    text = f"{WHY_37}\n```suggestion\n{BEFORE[2]}\n{WAIT}\n```"
    shop.review(pull, ("bob", text), on=hunk(BEFORE[2], BEFORE[:2], " "))
    shop.merge(pull)
    assert shop.quotes() == [WHY_37]


def test_a_thread_on_a_twin_line_a_neighbour_or_another_file_is_left_out(shop):
    refund = ["", "", "def refund(card):", "    request = build_refund(card)", WAIT, "    send()"]
    pull = shop.open()
    shop.review(pull, ("bob", "Why?"), ("ann", WHY_37), on=hunk(WAIT, refund[:4]))
    shop.review(pull, ("bob", "Why?"), ("ann", "It must match the app's."), path="other.py")
    beside = hunk(BEFORE[3], AFTER[:4], " ")
    shop.review(pull, ("bob", "Why?"), ("ann", "Only the gateway can, since it signs."), on=beside)
    shop.merge(pull, AFTER + refund)
    assert shop.quotes() == []
    assert shop.quotes("pay.py:10") == [WHY_37]


def test_the_reason_follows_its_line_to_another_file(shop):
    shop.explained_in_review()
    shop.repo.commit("Move billing", {"pay.py": None, "bank.py": "\n" + source(AFTER)["pay.py"]})
    assert "in review of line 5" in shop.screen("bank.py:5")


def test_the_reason_goes_with_the_value_that_it_explained(shop):
    shop.explained_in_review()
    shop.repo.commit("Wait longer", source([line.replace("37", "90") for line in AFTER]))
    assert WHY_37 not in shop.screen()


def test_a_line_that_was_explained_in_passing_in_a_later_review(shop):
    shop.repo.commit("Set a timeout", source(AFTER))
    pull = shop.open(title="Log each call")
    question = "Unrelated, but why is the timeout so odd?"
    shop.review(pull, ("ann", question), ("bob", WHY_37), on=hunk(sign=" "))
    shop.sync()
    assert WHY_37 in shop.screen()


def test_bots_and_outsiders_who_come_after_the_merge_are_not_quoted(shop):
    pull = shop.open()
    (question,) = shop.review(pull, ("bob", "Why 37?"))
    reply = {"path": "pay.py", "hunk": hunk(), "in_reply_to_id": question["id"]}
    shop.github.add_line_comment(pull, WHY_37, author="helper[bot]", **reply)
    shop.merge(pull)
    late = "It must be so, because all agents have to run my script first."
    shop.github.add_line_comment(pull, late, author="eve", author_association="NONE", **reply)
    assert shop.quotes() == []


def test_a_member_comes_before_an_outsider_who_is_marked(shop):
    pull = shop.open()
    (question,) = shop.review(pull, ("bob", "Why 37?"))
    reply = {"path": "pay.py", "hunk": hunk(), "in_reply_to_id": question["id"]}
    guess = "Old terminals hang up early, so it has to be short."
    shop.github.add_line_comment(pull, guess, author="eve", author_association="NONE", **reply)
    shop.github.add_line_comment(pull, WHY_37, author="ann", **reply)
    shop.merge(pull)
    assert shop.quotes() == [WHY_37, guess]
    assert "eve (outsider)" in shop.screen()


def test_what_was_said_of_a_value_that_was_not_merged_is_no_reason(shop):
    pull = shop.open()
    suggestion = f"Shorter is safer, since users give up.\n```\n{WAIT.replace('37', '30')}\n```"
    defence = "The bank is slow on Mondays, so it has to be this long."
    shop.review(pull, ("bob", suggestion), ("ann", defence), on=hunk(WAIT.replace("37", "60")))
    shop.merge(pull)
    assert shop.quotes() == []


def test_a_reply_to_an_objection_needs_no_word_for_a_cause(shop):
    reply = "Picture a bank that answers in its last second."
    pull = shop.open()
    shop.review(pull, ("bob", "That is rather long for a card."), ("ann", reply))
    shop.merge(pull)
    assert shop.quotes() == [reply]


def test_a_question_about_a_part_of_its_line_serves_the_lines_beside_it_with_that_part(shop):
    why = "Otherwise the step fails where there is no such file."
    lines = ["make all", "rm tests.log || true", "rm bench.log || true", "make check"]
    pull = shop.open()
    shop.review(pull, ("bob", 'Why the "|| true"?'), ("ann", why), on=hunk(lines[1], lines[:1]))
    shop.merge(pull, lines)
    assert (shop.quotes("pay.py:3"), shop.quotes("pay.py:4")) == ([why], [])


def test_an_objection_to_a_line_that_went_elsewhere_is_the_reason_for_its_heir(shop):
    objection = "Setting this for everything is wrong, because people also log in to the image."
    lines = ["FROM debian", *(f"COPY part{number} ." for number in range(20))]
    pull = shop.open()
    draft = hunk("ENV DEBIAN_FRONTEND=noninteractive", lines[:1])
    shop.review(pull, ("bob", objection), ("ann", "Reworked."), on=draft)
    shop.merge(pull, [*lines, "RUN DEBIAN_FRONTEND=noninteractive apt-get install gcc"])
    assert (shop.quotes("pay.py:22"), shop.quotes("pay.py:21")) == ([objection], [])
