"""The names under which the files of a light language find each other's definitions."""

from callgraph.languages import Language


def label_of_symbol(language: Language, full_name: str) -> str:
    if language.caseless_names:
        full_name = full_name.lower()
    return f"{language.name} {full_name}"


def label_of_module(language: Language, module: str) -> str:
    """Label a module by its last part, which is all that a caller need write."""
    return f"{language.name} module {module.rpartition('.')[2]}"
