"""Kotlin: `symbols.scm` finds definitions, `extract` calls, and `rules` resolves names."""

OPERATOR_METHODS = {
    "+": "plus",
    "-": "minus",
    "*": "times",
    "/": "div",
    "%": "rem",
    "..": "rangeTo",
    "..<": "rangeUntil",
}
