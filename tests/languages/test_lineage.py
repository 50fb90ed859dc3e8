import pytest

from callgraph.languages import LANGUAGES
from fixtures.repos.languages import STORIES
from fixtures.repos.languages.story import build
from gitmem.api import Gitmem
from tests.languages.samples import SAMPLES


def test_every_deep_language_has_a_story_and_a_sample():
    deep = {name for name, row in LANGUAGES.items() if not row.is_light}
    # These hold code in another language, and have test modules of their own.
    assert STORIES.keys() == SAMPLES.keys() == deep - {"vue", "svelte", "astro", "notebook"}


@pytest.mark.parametrize("language", STORIES)
def test_why_follows_a_symbol_and_not_its_namesake(repo, language):
    story = STORIES[language]
    steps = {commit: step for step, commit in build(repo, story).items()}

    def history(target):
        report = Gitmem(repo.path).why(target)
        assert report["complete"]
        return [(steps[c["commit"]], c["changes"], c["cosmetic"]) for c in report["history"]]

    assert history(story.rename[1]) == [
        ("rename the file", ["moved"], False),
        ("move", ["moved"], False),
        ("rename", ["renamed"], False),
        ("reformat", ["format"], True),
        ("edit the doc", ["docs"], True),
        ("edit the body", ["body"], False),
        ("introduce", ["introduced"], False),
    ]
    assert history(story.rename[0]) == [
        ("edit the namesake", ["body"], False),
        ("start", ["introduced"], False),
    ]
