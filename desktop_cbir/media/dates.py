"""Dates as cameras, editors and file names spell them."""

import re
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

YEAR, MONTH, DAY, TIME = range(1, 5)

_FIRST_PHOTOGRAPH = 1826
# What a clock that was never set writes into a video.
_EPOCHS = datetime(1904, 1, 1), datetime(1970, 1, 1)
_CLOCK = r"(\d\d?)[:.]\s?(\d\d?)(?:[:.]\s?(\d\d?))?"
_SPELLINGS = [
    re.compile(rf"(\d{{4}})(?:\D\s?(\d\d?)(?:\D\s?(\d\d?)(?:\D+{_CLOCK})?)?)?(?!\d)"),
    re.compile(r"(\d{4})(\d\d)(\d\d)(?:\D?(\d\d):?(\d\d):?(\d\d)?)?"),
]
_IN_A_NAME = re.compile(
    r"""(?:^|[\W_]|IMG|VID)  (19\d\d|20\d\d) ([-_.]?) (\d\d) \2 (\d\d)
        (?: (?:[-_ T]|\ [a-z]{1,5}\ )? (\d\d|\d(?=\.)) [-_.:h]? (\d\d) [-_.:m]? (\d\d) \d{0,3}
            (?:\s?(?P<half>[AP]M))? )?  (?![\da-z])""",
    re.VERBOSE | re.IGNORECASE,
)


class Dated(NamedTuple):
    """The start of the time at which a photo was taken. `precision` is from `YEAR` to `TIME`."""

    start: datetime
    precision: int = TIME

    def isoformat(self) -> str:
        """Return as much of the date as is known."""
        return self.start.isoformat()[: (4, 7, 10, 19)[self.precision - 1]]

    def narrows(self, other: "Dated") -> bool:
        """Return whether this says what another does, and more."""
        known = other.precision
        return self.precision > known and (
            self.start.timetuple()[:known] == other.start.timetuple()[:known]
        )


def parse_date(text: str) -> Dated | None:
    """Return the clock's reading in a field, whatever its time zone. Unknown parts may be zeros."""
    text = text.strip(" \0\r\n")
    if match := next(filter(None, (each.match(text) for each in _SPELLINGS)), None):
        return _dated([int(part) for part in match.groups() if part])
    from email.utils import parsedate  # Slow to import, and seldom needed.

    return _dated(list(worded[:6])) if (worded := parsedate(text)) else None


def date_in_name(name: str) -> Dated | None:
    """Return the date that a phone, a messenger or a screenshot put into a file's name."""
    for match in _IN_A_NAME.finditer(name):
        numbers = [int(part) for part in match.group(1, 3, 4, 5, 6, 7) if part]
        if half := match["half"]:
            numbers[3] = numbers[3] % 12 + 12 * (half.upper() == "PM")
        found = _dated(numbers) or _dated(numbers[:DAY])
        if found and found.precision >= DAY and found.start.year <= datetime.now().year:
            return found
    return None


def _dated(numbers: list[int]) -> Dated | None:
    if 0 in numbers[:DAY]:
        numbers = numbers[: numbers.index(0)]
    year, month, day, hour, minute, second = numbers + [0, 1, 1, 0, 0, 0][len(numbers) :]
    with suppress(ValueError):  # Some cameras call the hour after midnight 24.
        start = datetime(year, month, day, 0 if hour == 24 else hour, minute, second)
        precision = min(len(numbers), TIME)
        if year >= _FIRST_PHOTOGRAPH and not (precision == TIME and start in _EPOCHS):
            return Dated(start, precision)
    return None
