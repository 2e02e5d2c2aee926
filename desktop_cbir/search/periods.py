"""Years, months and days as people type them into the search box."""

import calendar
import re
from contextlib import suppress
from datetime import date

_MONTHS = "january february march april may june july august september october november december"
_NUMBERS = {
    spelling: number
    for number, name in enumerate(_MONTHS.split(), 1)
    for spelling in (name, name[:3], name[:4])
}
_YEAR, _DAY = r"(?P<year>18[3-9]\d|19\d\d|20\d\d)", r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_SPELLINGS = [
    re.compile(rf"{_YEAR}(?:[-/.](?P<month>\d\d?)(?:[-/.](?P<day>\d\d?))?)?"),
    re.compile(rf"(?:{_DAY} )?(?P<month>[a-z]+)\.?,? {_YEAR}"),
    re.compile(rf"(?P<month>[a-z]+)\.? {_DAY},? {_YEAR}"),
]
_RANGE = re.compile(r"\.\.| to | ?– ?|(?<=\d{4})-(?=\d{4})")


def period(text: str) -> tuple[date, date] | None:
    """Return the first and last day of "2019", "June 2019", "2019-06-15" or "2018-2020"."""
    ends = [_single(part) for part in _RANGE.split(text.lower())]
    days = [day for end in ends if end for day in end]
    return (min(days), max(days)) if len(ends) <= 2 and all(ends) else None


def _single(text: str) -> tuple[date, date] | None:
    if (match := next(filter(None, (each.fullmatch(text) for each in _SPELLINGS)), None)) is None:
        return None
    year, name, day = int(match["year"]), match["month"], match["day"]
    if name is None:
        return date(year, 1, 1), date(year, 12, 31)
    with suppress(ValueError):
        month = _NUMBERS.get(name) or int(name)
        days = [int(day)] * 2 if day else [1, calendar.monthrange(year, month)[1]]
        return date(year, month, days[0]), date(year, month, days[1])
    return None
