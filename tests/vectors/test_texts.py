"""What is embedded for each kind of record."""

import pytest

from gitmem.store.records import Record
from gitmem.vectors.texts import text_of

TEST_BODY = "def test_it(tmp_path):\n    assert upload(tmp_path).attempts == 3\n"


@pytest.mark.parametrize(
    ("message", "gist"),
    [
        ("fix: retry the upload on HTTPError (#12)\n\nIt timed out.", "retry upload http error"),
        ("Fix #12\n\nThe lock leaked.\n\nSigned-off-by: Ann <a@example.com>", "lock leaked"),
        ("Revert 0a1b2c3d4e, see https://example.com/12", "revert see"),
        ("上传失败时重试 三次 即可", "上传失败时重试 三次 即可"),
        ("Fix typo", None),
        ("Fix issue 12", None),
        ("Merge branch 'retry' into main", None),
    ],
)
def test_a_commit_is_the_words_of_its_subject_or_else_of_its_message(message, gist):
    assert text_of(Record("id", "commit", message.partition("\n")[0], message)) == gist


@pytest.mark.parametrize(
    ("path", "symbol", "gist"),
    [
        ("tests/test_a.py", "TestUpload.test_retries_after_a_timeout", "upload retries timeout"),
        ("tests/test_a.py", None, "tmp path assert upload attempts"),
        ("examples/a.py", "check", "check:  test it tmp path assert upload attempts"),
    ],
)
def test_a_test_is_its_name_and_other_code_is_its_words_too(path, symbol, gist):
    assert text_of(Record("id", "code", symbol or path, TEST_BODY, path, symbol=symbol)) == gist


def test_a_doc_is_cut_between_words_unless_it_has_no_spaces():
    def gist(text):
        return text_of(Record("id", "doc", "Guide > Limits", text, "guide.md"))

    long_words = [letter * 20 for letter in "ghijklmnopqr"]
    assert gist(f"## Limits\n\n{' '.join(long_words)}").split()[:2] == ["guide", "limits"]
    assert gist(" ".join(long_words)).split() == ["guide", *long_words[:10]]
    assert gist("重试" * 200) == "guide " + "重试" * 107
