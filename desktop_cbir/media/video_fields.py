"""What a video says of itself: FFmpeg's fields, and the makers' own. It is for workers only."""

import mmap
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from desktop_cbir.errors import InputError
from desktop_cbir.media import formats, video
from desktop_cbir.media.clocks import MAKERS_CLOCK, MAKERS_OFFSET, MAKERS_SIGNS

_MOST_HEADER_BYTES = 2**24
# Canon, Fujifilm, Nikon and Panasonic put Exif's spelling of the time into their boxes.
_EXIF_TIME = re.compile(rb"(?<=\0)(?:19|20)\d\d:\d\d:\d\d \d\d:\d\d:\d\d(?=\0)")
_SONYS_TIME = re.compile(rb'<CreationDate value="([^"]+)"')
_GOPROS_ZONE = re.compile(rb"TZONs\x02\x00\x01(..)", re.DOTALL)
_AVCHDS_SIGN = bytes.fromhex("17ee8c60f84d11d98cd60800200c9a66") + b"MDPM"
_AVCHDS_DATE, _AVCHDS_TIME, _AVCHDS_ENTRY = 0x18, 0x19, 5
_WINDOWS_KEYWORDS = b"\0\0\0\x0bWM/Category"
_SIGN_FIELDS = "make", "manu", "handler_name", "comment", "encoder", "compatible_brands"


class VideoFields(NamedTuple):
    """`own` are by their names in lower case. `duration` is in seconds.

    `paths` are keywords with levels. Release 2 showed a video wrongly if it `is_unusual`.
    """

    own: dict[str, list[str]]
    duration: float | None = None
    flat: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    is_unusual: bool = False


def read_fields(path: str) -> VideoFields:
    """Return what can be read. Apple puts commas between keywords, and Windows semicolons."""
    with suppress(InputError), video.opened(path) as (container, stream):
        fields = {key.lower(): text for key, text in (stream.metadata | container.metadata).items()}
        headers = _headers(path) if "mov" in container.format.name else b""
        first_packet, is_mirrored = video.beginning(container, stream)
        own = {name: [text] for name, text in fields.items()} | {
            MAKERS_CLOCK: [*_avchd_time(first_packet), *_times_in(headers)],
            MAKERS_OFFSET: [*_offsets_in(headers)],
            MAKERS_SIGNS: [*fields, *(fields.get(name, "") for name in _SIGN_FIELDS)],
        }
        words = (fields.get(name, "") for name in ("com.apple.quicktime.keywords", "keywords"))
        windows = ";".join([fields.get("wm/category", ""), *_windows_keywords(headers)])
        return VideoFields(
            own=own,
            duration=video.duration(container, stream) or None,
            flat=tuple(word for text in words for word in re.split("[,;]", text)),
            paths=tuple(windows.replace("/", "|").split(";")),
            is_unusual=is_mirrored or stream.index != container.streams.video[0].index,
        )
    return VideoFields({})


def _headers(path: str) -> bytes:
    """Return an MP4 or MOV file without its sound and pictures."""
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return b"".join(
            content[span.start : min(span.stop, span.start + _MOST_HEADER_BYTES)]
            for name, span in formats.boxes(content)
            if name in (b"moov", b"meta", b"uuid")
        )


def _times_in(headers: bytes) -> list[str]:
    found = _SONYS_TIME.findall(headers) + _EXIF_TIME.findall(headers)
    return [text.decode("latin-1") for text in found]


def _offsets_in(headers: bytes) -> Iterator[str]:
    for stored in _GOPROS_ZONE.findall(headers):
        hours, minutes = divmod(abs(offset := int.from_bytes(stored, signed=True)), 60)
        yield f"{'-' if offset < 0 else '+'}{hours:02}{minutes:02}"


def _avchd_time(packet: bytes) -> Iterator[str]:
    """Yield the time in a camcorder's stream: entries of a tag and four bytes of decimal digits."""
    # H.264 puts a 3 after every two zeros.
    listed = packet.replace(b"\0\0\3", b"\0\0").partition(_AVCHDS_SIGN)[2]
    places = range(1, min(len(listed), 1 + _AVCHDS_ENTRY * sum(listed[:1])), _AVCHDS_ENTRY)
    entries = {listed[at]: listed[at + 1 : at + _AVCHDS_ENTRY] for at in places}
    if _AVCHDS_DATE in entries and _AVCHDS_TIME in entries:
        yield (entries[_AVCHDS_DATE][1:] + entries[_AVCHDS_TIME]).hex()


def _windows_keywords(headers: bytes) -> Iterator[str]:
    """Yield the values in the Xtra box: a count, then a size, a type and UTF-16 text for each."""
    listed, at = headers.partition(_WINDOWS_KEYWORDS)[2], 4
    with suppress(struct.error):
        for _ in range(*struct.unpack_from(">I", listed)):
            size = max(6, *struct.unpack_from(">I", listed, at))
            yield listed[at + 6 : at + size].decode("utf-16-le", "ignore").rstrip("\0")
            at += size
