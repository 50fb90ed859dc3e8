"""`why PATH:A-B` answers for every line of the range."""

import pytest

from fixtures.repos.builder import GitRepo
from gitmem.api import Gitmem, GitmemError, TargetError
from tests.support import function, screen

PAY = """import os


def charge(amount):
    cents = amount * {scale}
    if cents > {limit}:
        raise ValueError("too much")
    return round(cents)


# Refunds are rare.
def refund(amount):
    return -charge(amount) - {fee}


class Till:
    def open(self):
        return os.getpid()

    def close(self):
        return {code}
"""


def build_till(repo):
    """Returns the commits by subject."""
    values, commits = {"scale": 100, "limit": 500, "fee": 0, "code": 0}, {}
    notes = ["one", "two", "three", "four"]
    for subject, change, note in (
        ("Start", {}, None),
        ("Use mills", {"scale": 1000}, 0),
        ("Raise the limit", {"limit": 9000}, 1),
        ("Take a fee", {"fee": 25}, 2),
        ("Close with an error", {"code": 1}, 3),
    ):
        values |= change
        if note is not None:
            notes[note] = subject
        files = {"pay.py": PAY.format(**values), "notes.txt": "\n".join(notes) + "\n"}
        commits[subject] = repo.commit(subject, files)
    return commits


@pytest.fixture(scope="module")
def till(tmp_path_factory):
    repo = GitRepo(tmp_path_factory.mktemp("till") / "repo")
    repo.commits = build_till(repo)
    return repo


def blamed(repo, path, first, last, *revision):
    """Git's answer for each line that is not blank."""
    rows = repo.git("blame", "-ls", "--root", f"-L{first},{last}", *revision, "--", path)
    rows = [row.split(None, 2) for row in rows.split("\n")]
    return {int(row[1][:-1]): row[0] for row in rows if len(row) == 3}


def newest(report):
    return {each["line"]: each["commits"][0] for each in report["line"]["lines"] if each["commits"]}


@pytest.mark.parametrize(
    ("path", "first", "last", "name"),
    [
        ("pay.py", 5, 7, "charge"),
        ("pay.py", 3, 10, "charge"),
        ("pay.py", 6, 13, "pay.py:6-13"),
        ("pay.py", 18, 21, "pay.py:18-21"),
        ("pay.py", 1, 2, "pay.py:1-2"),
        ("notes.txt", 2, 3, "notes.txt:2-3"),
    ],
)
def test_each_line_is_credited_as_git_does(till, path, first, last, name):
    report = Gitmem(till.path).why(f"{path}:{first}-{last}")
    line, owners = report["line"], blamed(till, path, first, last)
    assert (report["symbol"]["name"], line["line"], line["end_line"]) == (name, first, last)
    assert newest(report) == owners
    log = till.git("log", "--no-patch", "--format=%H", f"-L{first},{last}:{path}").split()
    assert set(owners.values()) <= set(line["commits"]) <= set(log)
    if report["symbol"]["kind"] == "lines":
        assert [each["commit"] for each in report["history"]] == [
            commit for commit in log if commit in line["commits"]
        ]


@pytest.mark.parametrize(
    "lines", ["5-6", "L5-L6", "5,6", "5,+2", "5..6", "5:9-6:4", "L5C9-L6C4", "5-6:"]
)
def test_each_way_to_write_a_range(till, lines):
    assert list(newest(Gitmem(till.path).why(f"pay.py:{lines}"))) == [5, 6]


def test_columns_and_the_end_of_the_file(till):
    gitmem = Gitmem(till.path)
    for lines in ("5:9", "5:9-14", "5:9:", "5-5"):
        assert gitmem.why(f"pay.py:{lines}")["line"] == gitmem.why("pay.py:5")["line"]
    for lines in ("20-999", "20-"):
        assert gitmem.why(f"pay.py:{lines}")["line"]["end_line"] == 21


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("7-5", "runs backwards; write 5-7"),
        ("30-40", "no line 30; it has 21"),
        ("0-4", "no line 0"),
        ("5-6,12-13", "not one line or one range"),
        ("5,6,13", "not one line or one range"),
    ],
)
def test_a_range_that_makes_no_sense_is_refused(till, lines, cause):
    with pytest.raises(GitmemError, match=cause):
        Gitmem(till.path).why(f"pay.py:{lines}")


def test_the_screen_tells_who_wrote_which_lines(till):
    section = screen(till, "pay.py:6-13")
    for text in ("Raise the limit", "line 6: if cents > 9000:", "Take a fee", "line 13: return"):
        assert text in section
    assert "Use mills" not in section


def test_a_range_at_an_earlier_revision(till):
    at = till.commits["Raise the limit"]
    assert newest(Gitmem(till.path).why("pay.py:5-13", at=at)) == blamed(till, "pay.py", 5, 13, at)


def test_uncommitted_edits_shift_and_own_their_lines(repo):
    commits = build_till(repo)
    for name, old, new in (
        ("pay.py", "    if cents", "    assert amount is not None\n    if cents"),
        ("notes.txt", "Raise", "A new note\nRaise"),
    ):
        repo.write({name: (repo.path / name).read_text().replace(old, new)})
    for target, edited in (("pay.py:5-7", 6), ("pay.py:5-14", 6), ("notes.txt:1-3", 2)):
        report = Gitmem(repo.path).why(target)
        assert [x["line"] for x in report["line"]["lines"] if x["uncommitted"]] == [edited]
        assert newest(report)[edited + 1] == commits["Raise the limit"]
        assert f"line {edited}: edited, and not yet committed" in screen(repo, target)


def test_lines_that_came_from_another_file_keep_their_commits(repo):
    written = repo.commit("Weigh", {"old.py": function("weigh") + "\n\nOTHER = 1\n"})
    tare = function("tare", "return min(items)")
    tared = repo.commit("Tare", {"new.py": tare})
    repo.commit("Gather", {"old.py": "OTHER = 1\n", "new.py": f"{tare}\n\n{function('weigh')}"})
    report = Gitmem(repo.path).why("new.py:2-7")
    assert newest(report) == {2: tared, 5: written, 6: written, 7: written}
    assert (report["history"][-1]["commit"], report["complete"]) == (written, True)


def test_lines_of_a_deleted_file_are_not_silently_dropped(repo):
    repo.commit("Weigh", {"old.py": function("weigh")})
    removal = repo.commit("Drop it", {"old.py": None})
    assert f"For its lines, add --at {removal[:8]}~" in screen(repo, "old.py:2-4")
    assert "For its lines" not in screen(repo, "old.py")


def test_what_takes_one_symbol_never_picks_the_first_of_several(till):
    gitmem = Gitmem(till.path)
    for lines, name in (("9-13", "refund"), ("16-21", "Till"), ("19-21", "Till.close")):
        assert gitmem.callers(f"pay.py:{lines}")["symbol"]["name"] == name
    for lines, names in (("6-13", ["charge", "refund"]), ("18-21", ["Till.open", "Till.close"])):
        with pytest.raises(TargetError, match="spans 2 symbols") as error:
            gitmem.callers(f"pay.py:{lines}")
        assert [each["name"] for each in error.value.candidates] == names
