"""Dates as people write them, in any of the search box's languages.

Each word becomes a symbol, such as a month or "last". The order of the symbols in one date does
not count, so one set of rules reads "last summer" and "l'été dernier".
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta
from itertools import islice, product
from typing import Any, NamedTuple

from desktop_cbir.base.text import plain_words
from desktop_cbir.errors import InputError
from desktop_cbir.search.parsing.language import Language, Sense, key_of, user_language
from desktop_cbir.search.periods import LEAP_YEAR, Period, nearest_day

_YEAR = r"(?:18[3-9]\d|19\d\d|20\d\d)"
_ATOM = re.compile(
    rf"""(?P<numbers>(?:{_YEAR}(?:[-/.]\d\d?){{1,2}}|\d\d?[-/.]\d\d?[-/.](?:{_YEAR}|\d\d)
                       |\d\d?[-/.]{_YEAR}|\d\d?\.\d\d?\.(?!\.))(?!\d))
       |(?P<decade>(?:1[89]|20)?\d0)['’]?(?:s|er)\b
       |(?P<year>{_YEAR}(?!\w)|['’]\d\d\b)
       |(?P<number>\d{{1,3}})(?:st|nd|rd|th|er|º)?(?!\w)
       |(?P<dash>\.\.|[-–—])
       |(?P<word>\w+)""",
    re.VERBOSE | re.IGNORECASE,
)
_UNITS = "day", "week", "weekend", "month", "year"
_DAYS_AGO = "today", "yesterday", "day before yesterday"
_SEASONS = "spring", "summer", "autumn", "winter"
# Which of a period's equal parts a word names, and how many there are.
_PARTS = {
    "early": (0, 3),
    "mid": (1, 3),
    "late": (2, 3),
    "first half": (0, 2),
    "second half": (1, 2),
}
_LIMITS = "before", "after", "since", "until", "later", "earlier"
_LONGEST_PHRASE, _MOST_READINGS = 4, 64

Symbol = tuple[str, Any]
Symbols = dict[str, Any]


class TypedDate(NamedTuple):
    """The periods of which any will do. One that `is_ambiguous` may describe a picture instead."""

    periods: tuple[Period, ...]
    is_ambiguous: bool = False


class DateReader:
    """Reads dates in a language, as they are meant `today`."""

    def __init__(self, language: Language, today: date) -> None:
        self._language, self._today = language, today

    def read(self, text: str) -> TypedDate | None:
        """Return what a whole text means, if it is a date. An impossible one is refused."""
        try:
            for symbols in islice(product(*self._symbols(text)), _MOST_READINGS):
                if not symbols or "filler" in (symbols[0][0], symbols[-1][0]):
                    continue
                if len(symbols) == 1 and " " not in key_of(text):
                    return self._alone(*symbols[0], key_of(text))
                if periods := self._range([s for s in symbols if s[0] != "filler"]):
                    return TypedDate(periods)
        except (ValueError, OverflowError):
            raise InputError(f"“{text}” is no date: the calendar has no such day.") from None
        return None

    def _alone(self, kind: str, value: Any, key: str) -> TypedDate | None:
        """One word is no date if it may as well be a name, like "Jan", or a scene."""
        if kind in ("short month", "holiday") or not (
            period := self._one(_as_one([(kind, value)]))
        ):
            return None
        is_plain = kind in ("year", "days ago", "month") and key not in self._language.ambiguous
        return TypedDate((period,), is_ambiguous=not is_plain)

    def _symbols(self, text: str) -> Iterator[list[Symbol]]:
        """Yield, for each word or phrase in a text, the symbols that it may stand for."""
        atoms = list(_ATOM.finditer(text))
        while atoms:
            length, kind, first = 1, atoms[0].lastgroup or "", atoms[0]
            if kind != "word":
                yield [self._of_digits(kind, first[kind])]
            else:
                found: list[Symbol] = []
                for count, last in enumerate(atoms[:_LONGEST_PHRASE], 1):
                    senses = self._language.senses(plain_words(text[first.start() : last.end()]))
                    if last["word"] and (symbols := [*filter(None, map(self._of_word, senses))]):
                        found, length = symbols, count
                yield sorted(found, key=lambda symbol: symbol[0] != "month")
            del atoms[:length]

    def _of_word(self, sense: Sense) -> Symbol | None:
        section, entry = sense
        if section == "holidays":
            first, last = (date.fromisoformat(f"{LEAP_YEAR}-{day}") for day in entry.split())
            return "holiday", Period(first, last, yearly=True)
        if section != "dates":
            kinds = {"months": "month", "short months": "short month", "weekdays": "weekday"}
            kinds |= {"numbers": "count", "ordinals": "number", "decades": "decade"}
            return (kinds[section], int(entry)) if section in kinds else None
        if entry in _SEASONS:
            start = (3 * _SEASONS.index(entry) + 6 * self._language.is_southern + 2) % 12 + 1
            return "season", Period.of_months(LEAP_YEAR, start, 3)._replace(yearly=True)
        if entry in _DAYS_AGO:
            return "days ago", _DAYS_AGO.index(entry)
        return ("unit" if entry in _UNITS else "part" if entry in _PARTS else entry), entry

    def _of_digits(self, kind: str, text: str) -> Symbol:
        if kind == "dash":
            return "to", "to"
        if kind != "numbers":
            digits = text.lstrip("'’")
            return kind, int(digits) if kind == "number" else self._year(digits)
        parts = re.findall(r"\d+", text)
        if len(parts[0]) == 4:
            year, *rest = map(int, parts)
            if len(rest) == 1 and 12 < rest[0] == (year + 1) % 100:  # As in "winter 2023/24".
                return "numbers", {"year": year, "years": 2}
            return "numbers", dict(zip(("year", "month", "number"), [year, *rest], strict=False))
        if len(parts[1]) == 4:
            return "numbers", {"month": int(parts[0]), "year": int(parts[1])}
        day, month = map(int, parts[:2])
        is_month_first = self._language.has_month_first and "." not in text
        if month > 12 or (is_month_first and day <= 12):
            day, month = month, day
        in_year = {"year": self._year(parts[2])} if parts[2:] else {}
        return "numbers", {"number": day, "month": month, **in_year}

    def _year(self, digits: str) -> int:
        """Two digits mean the latest such year that has begun."""
        now = self._today.year
        return int(digits) if len(digits) > 2 else now - (now - int(digits)) % 100

    def _range(self, symbols: Sequence[Symbol]) -> tuple[Period, ...]:
        """Return the periods of one date, of two with a word between them, or of an open end."""
        kinds = [kind for kind, _ in symbols]
        joins = [at for at, kind in enumerate(kinds) if at and kind in ("to", "until", "and")]
        if len(joins) == 1:
            [at], skipped = joins, int(kinds[0] in ("between", "since"))
            ends = _as_one(symbols[skipped:at]), _as_one(symbols[at + 1 :])
            return self._two(*ends, is_list=kinds[at] == "and" and not skipped)
        for at in (0, -1):
            if kinds[at] in _LIMITS and (kinds[at] in _LIMITS[4:]) == bool(at):
                rest = _as_one(symbols[:-1] if at else symbols[1:])
                is_length = "unit" in rest and rest.keys() & {"number", "count"}
                if is_length and kinds[at] in ("since", "before") and "ago" not in rest:
                    rest["last"] = "last"  # As in "since two years" and "older than two years".
                return (self._open(kinds[at], p),) if (p := self._one(rest)) else ()
        return (period,) if (period := self._one(_as_one(symbols))) else ()

    def _two(self, start: Symbols, end: Symbols, is_list: bool) -> tuple[Period, ...]:
        """What only one of two dates says holds for both, as in "3 to 7 June 2019"."""
        own = start.keys() & end.keys()
        for one, other in (start, end), (end, start):
            if one.keys() - {"year"} == {"number"} and "month" in other:
                one["month"] = other["month"]
            if one.keys() & {"month", "season", "holiday"} and not one.keys() & {"last", "this"}:
                one |= {"year": other["year"]} if "year" in other.keys() - one.keys() else {}
        if not ((first := self._one(start)) and (last := self._one(end))):
            return ()
        if is_list:  # Two whole dates are two terms.
            return () if "year" in own or "year" not in start else (first, last)
        if first.yearly and last.yearly:
            is_past_new_year = last.last < first.first
            return (Period(first.first, last.in_year(LEAP_YEAR + is_past_new_year).last, True),)
        first, last = self._latest(first), self._latest(last)
        if last.last < first.first and "year" not in own and "year" in start:
            first = self._one(start | {"year": start["year"] - 1}) or first
        return (Period(min(first.first, last.first), max(first.last, last.last)),)

    def _open(self, limit: str, period: Period) -> Period:
        (first, last, _), day = self._latest(period), timedelta(1)
        if limit in ("before", "until", "earlier"):
            return Period(date.min, first - day if limit == "before" else last)
        return Period(last + day if limit == "after" else first, date.max)

    def _one(self, symbols: Symbols) -> Period | None:
        """Return the period of one date, or None unless all its symbols have a use."""
        left = dict(symbols)
        part, period = left.pop("part", None), None
        if "unit" in left:
            period = self._relative(left)
            if period and left and symbols["unit"] == "year":  # As in "July last year".
                left["year"], period = period.first.year, None
        elif "days ago" in left:
            period = Period(day := self._today - timedelta(left.pop("days ago")), day)
        elif left.keys() - {"last", "this"} == {"weekday"}:
            skipped = "last" in left
            days = (self._today.weekday() - left["weekday"] - skipped) % 7 + skipped
            period, left = Period(day := self._today - timedelta(days), day), {}
        period = period or self._of_calendar(left)
        if left or not period:
            return None
        return _part_of(period, *_PARTS[part]) if part else period

    def _relative(self, left: Symbols) -> Period | None:
        """Take "last week", "two years ago" or "the past ten days" out of some symbols."""
        unit, today = left.pop("unit"), self._today
        way = next((left.pop(way) for way in ("ago", "past", "last", "this") if way in left), None)
        if way is None:  # "The year 2019" is a year, and "week 3" no date.
            left |= {} if unit == "year" and left.keys() & {"year", "decade"} else {"unit": unit}
            return None
        count = left.pop("count", None) or (left.pop("number", None) if len(left) == 1 else None)
        back = (count or 1) * (way != "this")
        months = {"month": back, "year": 12 * back}.get(unit, 0)
        start = Period.of_months(today.year, today.month - months).first
        day = nearest_day(start.year, start.month, today.day)
        day -= timedelta({"day": back, "week": 7 * back, "weekend": 7 * back}.get(unit, 0))
        monday = day - timedelta(day.weekday())
        if unit == "weekend":
            return Period(monday + timedelta(5), monday + timedelta(6))
        if way == "past" or (way == "last" and count):
            return Period(day, today)
        if unit in ("day", "week"):
            return Period(monday, monday + timedelta(6)) if unit == "week" else Period(day, day)
        return Period.of_months(day.year, *((1, 12) if unit == "year" else (day.month, 1)))

    def _of_calendar(self, left: Symbols) -> Period | None:
        """Take a decade, a year, a season, a month or a day out of some symbols."""
        if "decade" in left:
            return Period.of_months(left.pop("decade"), 1, 120)
        year, years = left.pop("year", None), left.pop("years", 1)
        days: Period | None = left.pop("season", None) or left.pop("holiday", None)
        if not days and "month" in left:
            month = date(LEAP_YEAR, left.pop("month"), 1).month  # This refuses a 13th.
            days = Period.of_months(LEAP_YEAR, month)._replace(yearly=True)
            if (number := left.pop("number", None)) is not None:
                day = date(year or LEAP_YEAR, month, number).replace(year=LEAP_YEAR)
                days = Period(day, day, yearly=True)
                left.pop("weekday", None)
        if not days:
            return Period.of_months(year, 1, 12 * years) if year else None
        if year:
            return days.in_year(year)
        if left.pop("last", None):
            return self._latest(days, has_ended=True)
        if left.pop("this", None):
            latest = self._latest(days)
            return (
                latest if latest.last.year >= self._today.year else days.in_year(self._today.year)
            )
        return days

    def _latest(self, period: Period, has_ended: bool = False) -> Period:
        """Return the latest run of a yearly period that has begun, or that `has_ended`."""
        if not period.yearly:
            return period
        runs = (period.in_year(self._today.year - back) for back in range(3))
        return next(
            r for r in runs if (r.last < self._today if has_ended else r.first <= self._today)
        )


def _as_one(symbols: Sequence[Symbol]) -> Symbols:
    """Return the symbols of one date by their kind. One that is repeated makes it no date."""
    pairs = [p for s in symbols for p in (s[1].items() if s[0] == "numbers" else [s])]
    found = {kind.removeprefix("short "): value for kind, value in pairs}
    return found if len(found) == len(pairs) else {"repeated": True}


def _part_of(period: Period, at: int, count: int) -> Period:
    """Return one of a period's equal parts, in whole months where they divide."""
    first, last, yearly = period
    months = 12 * (last.year - first.year) + last.month - first.month + 1
    if first.day == 1 and months % count == 0:
        length = months // count
        return Period.of_months(first.year, first.month + at * length, length)._replace(
            yearly=yearly
        )
    length_in_days = (last - first + timedelta(1)) / count
    return Period(first + at * length_in_days, min(last, first + (at + 1) * length_in_days), yearly)


def first_and_last(text: str) -> tuple[date, date] | None:
    """Return the ends of the days that a text means today, unless it is no single run of them."""
    with suppress(InputError):
        found = DateReader(user_language(), date.today()).read(text)
        if found and len(found.periods) == 1 and not found.periods[0].yearly:
            return found.periods[0][:2]
    return None


def spelled_date(periods: Sequence[Period], language: Language) -> str:
    """Return some periods as a chip shows them, with each month's name."""
    from babel.dates import format_skeleton

    def spelled(period: Period) -> str:
        first, last, yearly = period
        after = min(last, date.max - timedelta(1)) + timedelta(1)
        starts = [day for day in (first, after) if day not in (date.min, date.max)]
        skeleton = "MMMM" if all(day.day == 1 for day in starts) else "MMMMd"
        if not yearly:
            skeleton = "y" if all((d.month, d.day) == (1, 1) for d in starts) else f"y{skeleton}"
        ends = [day for day in (first, last) if day not in (date.min, date.max)]
        texts = dict.fromkeys(format_skeleton(skeleton, d, locale=language.dates) for d in ends)
        limit = "until " if first == date.min else "since " if last == date.max else ""
        return limit + " – ".join(texts) + " of any year" * yearly

    return " or ".join(map(spelled, periods))
