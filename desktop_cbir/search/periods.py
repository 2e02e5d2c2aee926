"""Runs of days: one in the calendar, or one that comes round each year."""

import calendar
from datetime import date
from typing import NamedTuple

import numpy as np

from desktop_cbir.base.arrays import Bools, Ints

LEAP_YEAR = 2000


class Period(NamedTuple):
    """Both ends count, and an open one is `date.min` or `date.max`.

    One that is `yearly` starts in `LEAP_YEAR`, and stands for the same days of any year.
    """

    first: date
    last: date
    yearly: bool = False

    @classmethod
    def of_months(cls, year: int, month: int, count: int = 1) -> "Period":
        """Return some whole months. A `month` outside 1 to 12 lies in another year."""
        (first_year, first), (last_year, last) = (
            divmod(12 * year + month - 1 + later, 12) for later in (0, count - 1)
        )
        return cls(date(first_year, first + 1, 1), nearest_day(last_year, last + 1, 31))

    @property
    def is_open(self) -> bool:
        """Return whether it lacks a start or an end."""
        return self.first == date.min or self.last == date.max

    def in_year(self, year: int) -> "Period":
        """Return the days of a yearly period that start in one year."""
        first = nearest_day(year, self.first.month, self.first.day)
        last = nearest_day(year + self.last.year - LEAP_YEAR, self.last.month, self._last_day)
        return Period(first, last)

    def holds(self, days: Ints) -> Bools:
        """Return which of some days, written as YYYYMMDD, lie in it."""
        first = 10_000 * self.first.year + 100 * self.first.month + self.first.day
        last = 10_000 * self.last.year + 100 * self.last.month + self._last_day
        if not self.yearly:
            return (first <= days) & (days <= last)
        return np.asarray((days - first) % 10_000 <= last - first)

    @property
    def _last_day(self) -> int:
        """The end of a month counts as the 31st, so that a winter has all of any February."""
        return (
            31 if self.last == nearest_day(self.last.year, self.last.month, 31) else self.last.day
        )


def nearest_day(year: int, month: int, day: int) -> date:
    """Return a day, or the last of its month if that is shorter."""
    return date(year, month, min(day, calendar.monthrange(year, month)[1]))
