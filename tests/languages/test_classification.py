import pytest

from callgraph.classify import Difference, classify
from tests.languages import cosmetic_pairs, near_misses


def each_pair(table):
    return pytest.mark.parametrize(
        ("language", "before", "after"),
        [
            pytest.param(language, before, after, id=f"{language}: {label}")
            for language, pairs in table.items()
            for label, before, after in pairs
        ],
    )


@pytest.fixture
def difference(read, language, before, after):
    old, new = read(language, f"{before}\n"), read(language, f"{after}\n")
    assert not old.has_errors
    assert not new.has_errors
    return classify(old.version(0), new.version(0), other_file=False)


@each_pair(cosmetic_pairs.LAYOUT)
def test_layout_is_only_format(difference):
    assert difference == Difference(["format"])


@each_pair(cosmetic_pairs.ANNOTATIONS)
def test_annotations_are_told_from_layout(difference):
    assert difference == Difference(["format"], annotations_only=True)


@each_pair(cosmetic_pairs.DOCS)
def test_comments_are_only_docs(difference):
    assert difference == Difference(["docs"])


@each_pair(near_misses.BODY)
def test_near_miss_changes_the_body(difference):
    assert difference == Difference(["body"])


@each_pair(near_misses.SIGNATURE)
def test_near_miss_changes_the_signature(difference):
    assert difference == Difference(["signature"])
