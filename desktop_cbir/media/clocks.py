"""From a time in UTC to what a clock read where the photo or the video was taken.

Some cameras put their own clock's reading into a video's field for UTC. The file's evidence
decides, so that it has the same day on every computer. Only without any does this one's zone count.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo

from desktop_cbir.media.dates import TIME, Dated, parse_date

# Fields that `video_fields` adds to a video's own.
MAKERS_CLOCK, MAKERS_OFFSET, MAKERS_SIGNS = "maker.clock", "maker.offset", "maker.signs"
FARTHEST_ZONE = timedelta(hours=14, minutes=5)

_SAMSUNGS_OFFSET = "com.samsung.android.utc_offset"
_KEEPS_NO_UTC = re.compile(
    r"gopro|nikon|niko\b|canon|caep|panasonic|pana\b|olympus|om digital|fujifilm|pentax|ricoh"
    r"|kodak|casio|leica|sanyo|ambarella|\b(gpmf|ncdt|cnth|mvtg)\b",  # The last are their boxes.
    re.IGNORECASE,
)
_ZONE_STEP, _SLACK = timedelta(minutes=15), timedelta(seconds=90)


@dataclass(frozen=True)
class Evidence:
    """A video's `own` fields and its `length`, its position's `zone`, and the date in its name."""

    own: Mapping[str, list[str]]
    length: timedelta
    zone: tzinfo | None
    named: Dated | None

    def of_video(self, stored: datetime) -> Dated:
        """Return the clock's reading, given a video's field for UTC."""
        for found in filter(None, map(parse_date, self.own.get(MAKERS_CLOCK, []))):
            if found.precision == TIME and abs(found.start - stored) <= FARTHEST_ZONE + self.length:
                return found
        signs = " ".join(self.own.get(MAKERS_SIGNS, []))
        is_clock = self._offset() is None and _KEEPS_NO_UTC.search(signs)
        return Dated(stored) if is_clock else self.of_utc(stored)

    def of_utc(self, utc: datetime) -> Dated:
        """Return the clock's reading at a moment."""
        zone, named = self._offset() or self.zone, self.named
        if zone is None and named and self._is_same_moment(named, utc):
            return named
        local = utc
        with suppress(OverflowError, OSError, ValueError):
            local = utc.replace(tzinfo=UTC).astimezone(zone).replace(tzinfo=None)
        if zone is None and named and named.precision < TIME and not Dated(local).narrows(named):
            noon = named.start + timedelta(hours=12)
            if abs(utc - noon) <= FARTHEST_ZONE + timedelta(hours=12):
                return named
        return Dated(local)

    def _offset(self) -> tzinfo | None:
        for text in *self.own.get(MAKERS_OFFSET, []), *self.own.get(_SAMSUNGS_OFFSET, []):
            with suppress(ValueError):
                return datetime.strptime(text.strip(), "%z").tzinfo
        return None

    def _is_same_moment(self, named: Dated, utc: datetime) -> bool:
        """A name has the time at which a video began, and its field that or the one of its end."""
        gaps = named.start - utc, named.start + self.length - utc
        return named.precision == TIME and any(
            abs(gap) <= FARTHEST_ZONE and (gap + _SLACK) % _ZONE_STEP <= 2 * _SLACK for gap in gaps
        )
