"""The asker's own words, which code seldom holds as they were typed.

Rarity alone misjudges them: "again" and "swallow" are rare in code, yet name no part of it.
"""

from gitmem.search.query import STOP_WORDS
from gitmem.store.terms import stems

# They shape an English sentence, whatever it is about.
_FILLER = """
    about above actually after again against all allow also always another any anymore anyway around
    back bad because become before behave being below between big both bother care case cannot
    choose chose come consider decide different doesn don done down during each either else
    enough even ever every exactly exist explain explicitly fine first get give go goes going good
    got happen hard here instead isn just keep kept know last left less let like little long look
    lot low made make many matter may mean might more much must necessary need never no not nothing
    now off often once one only other out over own pick point purpose put quite rather really
    reason s same see seem set simply since small some something sometimes soon special still such
    sure t take tell than them they thing those though through too treat try turn under unless
    until up upon use very via want wasn way well whenever whether while whole without won work yet
"""
# What people say that code does, and how it may be spelled there. Each row's words stand for one
# another.
_SYNONYMS = """
    drop delete del remove strip pop discard erase unset omit exclude
    limit cap clamp max maximum most bound
    min minimum least newer
    catch swallow except rescue suppress ignore
    skip ignore bypass continue
    refuse reject forbid deny disallow fail raise throw
    copy clone duplicate dup slice
    sleep wait delay pause
    check verify validate ensure
    hide hidden mask redact obfuscate
    force always
    start begin prefix startswith
    end suffix endswith
    length len size
    build built compile
    default fallback
"""

FILLER = frozenset(stems(" ".join([_FILLER, *STOP_WORDS])))


def _by_stem(rows: str) -> dict[str, frozenset[str]]:
    synonyms: dict[str, frozenset[str]] = {}
    for row in map(stems, rows.splitlines()):
        for stem in row:
            synonyms[stem] = synonyms.get(stem, frozenset()).union(row)
    return synonyms


SYNONYMS = _by_stem(_SYNONYMS)
