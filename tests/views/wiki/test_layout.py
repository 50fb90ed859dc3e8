import random

from gitmem.views.wiki.grouping import Grouping
from gitmem.views.wiki.layout import modules_of


def layout(sizes, calls=None, after=()):
    return modules_of(Grouping(sizes, calls or {}), [module.claim for module in after])


def held(modules):
    return {module.key: sorted(module.files) for module in modules}


def team(name, count=6):
    files = [f"src/app/{name}{number or ''}.py" for number in range(count)]
    sizes = dict.fromkeys(files, 400) | {files[0]: 900}
    return sizes, {(a, b): 3 for a in files for b in files if a < b}


def flat():
    (parse, parsing), (draw, drawing) = team("parse"), team("draw")
    calls = parsing | drawing | {("src/app/draw.py", "src/app/parse.py"): 1}
    return parse | draw | {"src/app/version.py": 5}, calls


def test_a_large_folder_is_split_by_its_calls_and_a_tiny_one_is_merged():
    sizes, calls = flat()
    sizes |= {"src/app/net/http.py": 300, "src/app/net/tiny/flags.py": 4}
    assert held(layout(sizes, calls)) == {
        "src/app/": ["src/app/version.py"],
        "src/app/draw.py": sorted(team("draw")[0]),
        "src/app/parse.py": sorted(team("parse")[0]),
        "src/app/net/": ["src/app/net/http.py", "src/app/net/tiny/flags.py"],
    }


def test_a_helper_goes_with_its_only_users_and_a_shared_one_with_none():
    sizes, calls = flat()
    sizes |= {"src/app/errors.py": 300, "src/app/tokens.py": 300}
    calls |= {(path, "src/app/errors.py"): 4 for path in team("parse")[0]}
    calls |= {
        ("src/app/draw.py", "src/app/errors.py"): 1,
        ("src/app/parse.py", "src/app/tokens.py"): 1,
    }
    modules = held(layout(sizes, calls))
    assert modules["src/app/"] == ["src/app/errors.py", "src/app/version.py"]
    assert "src/app/tokens.py" in modules["src/app/parse.py"]


def test_files_stay_on_their_pages_where_a_fresh_grouping_would_move_them():
    sizes, calls = flat()
    before = layout(sizes, calls)
    calls["src/app/parse5.py", "src/app/draw.py"] = 60
    sizes["src/app/draw4.py"] = 2000
    assert held(layout(sizes, calls)) != held(before)
    assert layout(sizes, calls, before) == before


def test_a_new_file_joins_those_that_it_works_with():
    sizes, calls = flat()
    before = layout(sizes, calls)
    sizes["src/app/lexer.py"], calls["src/app/parse.py", "src/app/lexer.py"] = 3000, 9
    expected = held(before)
    expected["src/app/parse.py"].insert(0, "src/app/lexer.py")
    assert held(layout(sizes, calls, before)) == expected


def test_what_has_clearly_outgrown_its_page_gets_its_own():
    sizes = {"app/main.py": 6000, "app/net/http.py": 10}
    small = layout(sizes)
    assert list(held(layout(sizes | {"app/net/http.py": 60}))) == ["app/", "app/net/"]
    assert list(held(layout(sizes | {"app/net/http.py": 60}, after=small))) == ["app/"]
    assert list(held(layout(sizes | {"app/net/http.py": 600}, after=small))) == ["app/", "app/net/"]

    (parse, parsing), (draw, drawing) = team("parse", 12), team("draw", 12)
    young = layout({"src/app/parse.py": 50, "src/app/draw.py": 50})
    assert len(young) == 1
    assert len(layout(parse | draw, parsing | drawing, young)) >= 2


def test_any_layout_holds_every_file_once_and_is_kept_by_the_next_run():
    dice, sizes, calls, modules = random.Random(1), {}, {}, []
    for step in range(60):
        for number in range(dice.randint(1, 8)):
            folder = dice.choice(["", "a/", "a/", "a/", "a/b/", "a/b/c/", "d/e/"])
            sizes[f"{folder}f{step}_{number}.py"] = dice.choice([3, 40, 900])
        for _ in range(8):
            calls[dice.choice(list(sizes)), dice.choice(list(sizes))] = dice.randint(1, 6)
        if step % 3 == 2:
            del sizes[dice.choice(list(sizes))]
        calls = {(a, b): n for (a, b), n in calls.items() if a != b and sizes.keys() >= {a, b}}
        modules = layout(sizes, calls, modules)
        assert sorted(path for module in modules for path in module.files) == sorted(sizes)
        assert layout(sizes, calls, modules) == modules
