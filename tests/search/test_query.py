from calendar import timegm

import pytest

from gitmem.search.pasted import cited_files, places_in
from gitmem.search.periods import period_in
from gitmem.search.query import analyse

TRACEBACK = """\
Traceback (most recent call last):
  File "/home/someone/app/run.py", line 3, in <module>
  File "/usr/lib/python3/site-packages/shop/cart.py", line 9, in total
  File "C:\\venv\\Lib\\site-packages\\shop\\tax\\rates.py", line 4, in rate_for
KeyError: 'XX'"""
PATHS = ["src/shop/cart.py", "src/shop/tax/rates.py", "src/shop/tax/__init__.py", "other/rates.py"]


@pytest.mark.parametrize(
    ("text", "form", "intent"),
    [
        ("Client.send", "name", ""),
        ("std::io::Read", "name", ""),
        ("src/shop/cart.py:12", "path", ""),
        ("cart.py", "path", ""),
        ("ValueError: no such rate", "error", ""),
        ('"connection reset by peer"', "error", ""),
        (TRACEBACK, "report", ""),
        ("the total is wrong " * 12, "report", ""),
        ("how are taxes rounded", "prose", ""),
        ("why are taxes rounded down", "prose", "history"),
        ("how was the cache built", "prose", "history"),
        ("what did we decide about rounding", "prose", "recall"),
        ("税の計算", "prose", ""),
    ],
    ids=lambda value: ascii(value[:24]),
)
def test_a_query_is_recognised(text, form, intent):
    query = analyse(text)
    assert (query.form, query.intent) == (form, intent)


def test_a_reports_title_counts_most_and_its_noise_not_at_all():
    query = analyse(
        "Discounts vanish\n<!-- please describe -->\nThe basket forgets.\n\nleftpad==1.2.3\n"
        "at 0x7f3a9c001122, see https://example.invalid/tracker\n```\nsnippet()\n```"
    )
    weights = dict(query.terms)
    assert weights["discount"] > weights["basket"] == weights["snippet"]
    assert weights.keys().isdisjoint({"pleas", "leftpad", "tracker", "0x7f3a9c001122"})
    assert query.gist.startswith("Discounts vanish The basket")
    assert "snippet" not in query.gist


def test_frames_from_another_machine_cite_files_innermost_first():
    cited = cited_files(places_in(TRACEBACK), PATHS)
    assert list(cited) == ["src/shop/tax/rates.py", "src/shop/cart.py"]
    inner, outer = cited.values()
    assert (inner.lines, outer.lines) == ((4,), (9,))
    assert inner.weight > outer.weight


@pytest.mark.parametrize(
    ("text", "paths"),
    [
        ("shop.tax.rates.rate_for fails", ["src/shop/tax/rates.py"]),
        ("import shop.tax", ["src/shop/tax/__init__.py"]),
        ("rates.py", ["src/shop/tax/rates.py", "other/rates.py"]),
        ("at total (dist/shop/cart.py:9:3)", ["src/shop/cart.py"]),
        ("../cart.py:4", ["src/shop/cart.py"]),
        ("numpy/rates.py, or self.cart", []),
    ],
)
def test_other_ways_to_cite_a_file(text, paths):
    assert list(cited_files(places_in(text), PATHS)) == paths


@pytest.mark.parametrize(
    ("text", "inside", "outside"),
    [
        ("what broke yesterday", (2024, 3, 9), (2024, 3, 1)),
        ("changes last week", (2024, 3, 1), (2024, 2, 1)),
        ("in May", (2023, 5, 20), (2023, 7, 1)),
        ("on 3 June, 2021", (2021, 6, 3), (2021, 6, 20)),
        ("released 2022-11", (2022, 11, 30), (2022, 10, 1)),
    ],
)
def test_a_period_is_read(text, inside, outside):
    period = period_in(text, timegm((2024, 3, 10, 12, 0, 0)))
    assert period.holds(timegm((*inside, 12, 0, 0)))
    assert not period.holds(timegm((*outside, 12, 0, 0)))


@pytest.mark.parametrize("text", ["it may fail", "ticket 2022-45"])
def test_not_every_month_or_number_is_a_period(text):
    assert period_in(text, 0) is None
