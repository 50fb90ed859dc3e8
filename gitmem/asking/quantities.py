"""Match the numbers in a question with those in code: "3s" is `3 * time.Second`, or `3000`."""

import math
import re
from typing import NamedTuple

_SECONDS = (1, 1e3, 1e6, 1e9)
# What a unit may be multiplied by in code, which counts in a smaller one, or in a larger.
_UNITS = {
    r"ns|nanoseconds?": (1e-3, 1e-6, 1e-9),
    r"us|µs|microseconds?": (1e3, 1e-3, 1e-6),
    r"ms|msecs?|millis|milliseconds?": (1e3, 1e6, 1e-3),
    r"s|secs?|seconds?": _SECONDS,
    r"mins?|minutes?": tuple(60 * factor for factor in _SECONDS),
    r"h|hrs?|hours?": (60, *(3600 * factor for factor in _SECONDS)),
    r"d|days?": (24, *(86400 * factor for factor in _SECONDS)),
    r"k|ki?b|kilobytes?": (1e3, 2**10),
    r"m|mi?b|megabytes?": (1e6, 2**10, 2**20),
    r"gi?b|gigabytes?": (1e9, 2**10, 2**20, 2**30),
    r"thousand": (1e3,),
    r"million": (1e6,),
    r"%|percent": (0.01,),
    r"x|bytes?|times": (),
}
_SPELLED = {
    "zero": 0, "two": 2, "twice": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7,
    "eight": 8, "nine": 9, "ten": 10, "hundred": 100, "thousand": 1000, "million": 1_000_000,
}  # fmt: skip
_DIGITS = r"0x[0-9a-f_]{1,20}|\d{1,3}(?:,\d{3})+|\d[\d_]{0,20}(?:\.\d{1,9})?"
_ASKED = re.compile(
    rf"(?i)(?<![\w.#])(?<!\w-)(?<![a-z]/)(?P<number>-?(?:{_DIGITS})|{'|'.join(_SPELLED)})(?!\.\d)"
    rf"(?:[ -]?(?P<unit>{'|'.join(_UNITS)}))?(?!\w)"
)
_LITERAL = r"(?:0x[0-9a-f_]{1,20}|(?:\d[\d_]{0,20}(?:\.\d{1,9})?|\.\d{1,9})(?:e-?\d{1,2})?)"
_IN_CODE = re.compile(rf"(?i)(?<![\w.#])-?{_LITERAL}(?:[ul]*\s*(?:\*|<<)[\s(]*{_LITERAL}){{0,4}}")
_VERSION = re.compile(r"(?<![\d.])\d{1,9}(?:\.\d{1,9}){2,3}")
_MAX_SHIFT = 64


class Quantity(NamedTuple):
    # Its digits, as a word of the index.
    digits: str
    # The numbers that it may be written as. A version, such as 1.0.1, is text.
    values: frozenset[float | str]


def take_quantities(question: str) -> tuple[str, list[Quantity]]:
    """Return the question without its quantities, and those."""
    quantities = [Quantity(version, frozenset([version])) for version in _VERSION.findall(question)]
    question = _VERSION.sub(" ", question)
    for match in _ASKED.finditer(question):
        typed = match["number"].lower().replace(",", "")
        value = _SPELLED[typed] if typed in _SPELLED else _value_of(typed)
        values = {value}
        for unit, factors in _UNITS.items():
            if re.fullmatch(unit, match["unit"] or "", re.IGNORECASE):
                values.update(round(value * factor, 9) for factor in factors)
        digits = str(_SPELLED.get(typed, typed)).lstrip("-")
        quantities.append(Quantity(digits, frozenset(values)))
    return _ASKED.sub(" ", question), quantities


def numbers_in(text: str) -> set[float | str]:
    """Return a text's numbers and versions, and the value of each product such as `64 * 1024`."""
    numbers: set[float | str] = set(_VERSION.findall(text))
    # In a shell's `${NAME:-1}`, the dash is no sign.
    for expression in _IN_CODE.findall(re.sub(r"(\$\{\w+):-", r"\1 ", text)):
        factors = []
        for shift, literal in re.findall(rf"(?i)(<<[\s(]*)?(-?{_LITERAL})", expression):
            value = _value_of(literal.lower())
            numbers.add(value)
            factors.append(2 ** min(value, _MAX_SHIFT) if shift else value)
        numbers.add(math.prod(factors))
    return numbers


def _value_of(literal: str) -> float:
    plain = literal.replace("_", "")
    if "x" in plain:
        return int(f"{plain}0", 16) // 16  # the 0 makes a bare `0x_` a number
    return float(plain)
