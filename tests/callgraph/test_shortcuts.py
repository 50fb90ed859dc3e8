"""The ways of not parsing a whole file must give what parsing the whole file gives."""

import random

import pytest

from callgraph.document import Reader
from callgraph.focus import Focus
from callgraph.parser import Parser


def python(classes):
    def method(name, lines):
        return (
            f"    def {name}(self, value):\n"
            + "".join(f"        {line}\n" for line in lines)
            + "\n"
        )

    return "".join(
        f"class {name}:\n" + "".join(method(*m) for m in methods.items())
        for name, methods in classes.items()
    )


def java(classes):
    def method(name, lines):
        body = "".join(f"        {line};\n" for line in lines)
        return f"    /** Does {name}. */\n    int {name}(int value) {{\n{body}    }}\n\n"

    return "".join(
        f"class {name} {{\n" + "".join(method(*m) for m in methods.items()) + "}\n"
        for name, methods in classes.items()
    )


def mutate(classes, chance, serial):
    name = chance.choice(list(classes))
    methods = list(classes[name].items())
    at = chance.randrange(len(methods))
    match chance.choice(
        ["append", "append", "insert", "remove", "swap", "rename class", "migrate"]
    ):
        case "append":
            methods[at] = (methods[at][0], [*methods[at][1], f"extra_call({serial})"])
        case "insert":
            methods.insert(at, (f"added_method_{serial}", [f"added_call({serial})"]))
        case "remove" if len(methods) > 3:
            del methods[at]
        case "swap":
            methods[at], methods[0] = methods[0], methods[at]
        case "rename class":
            return {(f"Renamed{serial}" if key == name else key): v for key, v in classes.items()}
        case "migrate" if len(methods) > 3:
            other = chance.choice([key for key in classes if key != name])
            classes = {**classes, other: {**classes[other], methods[at][0]: methods.pop(at)[1]}}
    return {**classes, name: dict(methods)}


@pytest.mark.parametrize("layout", [python, java])
@pytest.mark.parametrize("seed", range(3))
def test_shortcuts_agree_with_a_full_parse(layout, seed):
    chance = random.Random(seed)
    # Every class has the same methods, so text alone cannot tell them apart.
    shared = {f"shared_method_{n}": [f"work_on_step({n}, {k})" for k in range(6)] for n in range(4)}
    classes = {
        name: {
            **shared,
            **{
                f"{name.lower()}_method_{n}": [f"own_step({n}, {k})" for k in range(6)]
                for n in range(12)
            },
        }
        for name in ("First", "Second", "Third")
    }
    elided = found = 0
    with Parser() as quick, Parser() as thorough:
        reader = Reader(quick)
        document = reader.read(layout.__name__, layout(classes).encode())
        for serial in range(25):
            for _ in range(chance.randint(1, 3)):
                classes = mutate(classes, chance, serial)
            source = layout(classes).encode()
            truth = Reader(thorough).read(layout.__name__, source)
            by_name = {version.symbol.qualified: version for version in truth.versions()}
            for version in chance.sample(document.versions(), 12):
                if focus := Focus(version, document.source).find_in(source):
                    expected = by_name[version.symbol.qualified]
                    assert (focus.version.text, focus.version.digests) == (
                        expected.text,
                        expected.digests,
                    )
                    found += 1
            document = document.reread(source)
            assert document.symbols == truth.symbols
            elided += bool(document._remainder)
    assert elided > 15 and found > 100
