"""The stretch of time that a query names, such as "last week" or "in May 2023"."""

import re
import time
from typing import NamedTuple

DAY = 86_400
_MONTHS = """january february march april may june july august september october november
    december""".split()  # noqa: SIM905
_DAYS_BACK = {"today": 1, "yesterday": 2, "week": 14, "month": 60}
_RELATIVE = r"\b(?:(today|yesterday)|(?:last|this|past) (week|month))\b"
_ISO = r"\b((?:19|20)\d\d)-(\d\d)(?:-(\d\d))?\b"
_DAY_NUMBER = r"(\d\d?)(?:st|nd|rd|th)?\b"
_WRITTEN = (
    rf"\b(?:(in|of|during) |{_DAY_NUMBER} (?:of )?)?({'|'.join(_MONTHS)})\b"
    rf"(?: {_DAY_NUMBER})?(?:,? ?((?:19|20)\d\d))?"
)
# People tell of a day's events in the days after it.
_DAYS_LATER = 7


class Period(NamedTuple):
    start: float
    end: float
    # As the query has it, in lower case.
    phrase: str

    def holds(self, moment: float) -> bool:
        return self.start <= moment < self.end


def period_in(text: str, now: float) -> Period | None:
    text = text.lower()
    if any(word in text for word in _DAYS_BACK) and (found := re.search(_RELATIVE, text)):
        return Period(now - DAY * _DAYS_BACK[found[1] or found[2]], now + DAY, found[0])
    if "-" in text and (found := re.search(_ISO, text)):
        return _period(int(found[1]), int(found[2]), int(found[3] or 0), found[0])
    for found in re.finditer(_WRITTEN, text) if any(name in text for name in _MONTHS) else ():
        preposition, day_before, name, day_after, year = found.groups()
        if preposition or day_before or day_after or year:  # else it may be the verb "may"
            month, today = _MONTHS.index(name) + 1, time.gmtime(now)
            latest = today.tm_year - (month > today.tm_mon)
            return _period(int(year or latest), month, int(day_before or day_after or 0), found[0])
    return None


def _period(year: int, month: int, day: int, phrase: str) -> Period | None:
    from calendar import timegm

    if not 1 <= month <= len(_MONTHS):
        return None
    start = timegm((year, month, day or 1, 0, 0, 0))
    return Period(start - DAY, start + DAY * (_DAYS_LATER if day else 31), phrase)
