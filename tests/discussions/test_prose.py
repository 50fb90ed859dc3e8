"""Of a comment, only its author's own reasons are quoted."""

import pytest

from gitmem.history.discussions.prose import passages_in, searchable_text
from gitmem.history.discussions.stance import quote_reason
from gitmem.history.topic import Topic

REASON = "The proxy drops idle calls, so we stop first."


def quoted(body, **options):
    return quote_reason(passages_in(body), Topic(), **options).strip("… ")


@pytest.mark.parametrize(
    "body",
    [
        f"> Somebody else said this because of that.\n\n{REASON}",
        f"<!-- Say why, because we want to know. -->\n## Motivation\n{REASON}",
        f"**What it does**\n\n{REASON}\n\n- [x] I ran the linter\n- [ ] Docs are up to date",
        f"ACK 1a2b3c4d. {REASON}",
        f"LGTM! Good catch, {REASON}",
        f"nit: {REASON} :)",
        f"@bob {REASON}",
        f"~~It fails because of the moon.~~ {REASON}",
        f"{REASON}\n\n```\nINFO one\nINFO two\n```\n\n![graph](https://example.com/a.png)",
        f"```suggestion\ntimeout = 37\n```\n{REASON}",
        f"{REASON}\n<details><summary>Log</summary>It broke because of X.</details>",
        f"{REASON}\n\nOn Mon, 3 Feb 2025, Bob <bob@example.com> wrote:\nIt must go away now.",
        f"{REASON}\r\n\r\n/lgtm\r\n",
        f"Rebased on main. {REASON} I'll fix the rest tomorrow.",
        f"Is that because of the proxy? \n\n{REASON}",
        f"Maybe use a pool instead. It avoids the handshake.\n\n{REASON}",
        f"We could drop it:\n\n- it is slower\n- it breaks on Mondays\n\n{REASON}",
    ],
)
def test_all_but_the_reason_is_left_out(body):
    assert quoted(body) == REASON


@pytest.mark.parametrize(
    "body",
    [
        "utACK 1a2b3c4d",
        "Concept ACK, thanks!",
        "What's the reason for this check",
        "I wonder whether it fails because of the proxy.",
        "Could this fail? That would break every caller.",
        "It would be cleaner to retry, because that avoids the special case.",
        "I don't think this is a good idea. It breaks old clients.",
    ],
)
def test_a_verdict_a_question_or_a_proposal_is_no_reason(body):
    assert quoted(body) == ""


def test_a_proposal_that_was_taken_is_quoted_with_its_argument():
    body = "Maybe wait 37 seconds. That avoids the proxy's limit."
    assert quoted(body, was_taken=lambda sentence: "37" in sentence) == body


def test_a_log_is_cut_to_its_complaint():
    log = "cc -c pay.c\npay.c:3: error: total is unset\n1 error"
    body = f"Without it the build stops:\n```\n{log}\n```"
    assert quoted(body) == "Without it the build stops: error: total is unset"


def test_names_keep_their_underscores_and_stars():
    body = "It **must** stay, since `__init__` and max_idle_time read `*args*`."
    assert quoted(body) == "It must stay, since `__init__` and max_idle_time read `*args*`."


def test_search_keeps_logs_and_drops_quoted_replies_and_verdicts():
    assert searchable_text("> old words\nIt says:\n```\nE42 no route\n```").count("E42") == 1
    assert "old words" not in searchable_text("> old words\nIt says something else")
    assert searchable_text("tested ACK 1a2b3c4d, thanks!") == ""


@pytest.mark.parametrize(
    "piece", ["`", "*", "~a", "<!--", "```\n", "> ", "@a ", "I ", "a", "nit: "]
)
def test_a_text_of_one_endless_piece_is_read(piece):
    assert len(quoted(piece * 60_000)) < 500
