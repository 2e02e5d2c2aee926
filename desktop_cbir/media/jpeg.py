"""Editing a JPEG's keywords where they lie, so that every other byte stays as it was.

exiv2's writer encodes all metadata anew: it moves maker notes and invents time zones.
"""

import mmap
import re
import struct
from collections.abc import Callable, Iterator, Mapping
from typing import Literal

from desktop_cbir.errors import InputError
from desktop_cbir.media import iptc
from desktop_cbir.media.exif import with_fields

EXIF, XMP, PHOTOSHOP = b"Exif\0", b"http://ns.adobe.com/xap/1.0/\0", b"Photoshop 3.0\0"
EXTENDED_XMP, MPF = b"http://ns.adobe.com/xmp/extension/\0", b"MPF\0"

_LONGEST_SEGMENT = 65_533
_PREVIEW = re.compile(rb".\xd8\xff[\xc4\xdb\xe0\xe1]", re.S)  # Some makers blank the first byte.
_ORIENTATION = "Exif.Image.Orientation"
_SONY_PREVIEW_HEADER, _MPF_ENTRIES = 32, 0xB002


def segments(jpeg: bytes) -> Iterator[bytes]:
    """Yield the header's segments, then everything from the first scan to the end of the file."""
    at = 2
    while jpeg[at : at + 2] != b"\xff\xda":
        if jpeg[at : at + 1] != b"\xff" or at + 4 > len(jpeg):
            raise InputError("Its JPEG structure is damaged.")
        size = 1 if jpeg[at + 1] == 0xFF else 2 + int.from_bytes(jpeg[at + 2 : at + 4])
        yield jpeg[at : at + size]
        at += size
    yield jpeg[at:]


def end_of_picture(jpeg: bytes | mmap.mmap) -> int:
    """Return where the first picture ends. Exif holds a small JPEG too, so headers are skipped."""
    at = 2
    while (marker := jpeg[at : at + 2]) not in (b"\xff\xda", b"") and marker[0] == 0xFF:
        at += 1 if marker == b"\xff\xff" else 2 + int.from_bytes(jpeg[at + 2 : at + 4])
    end = jpeg.find(b"\xff\xd9", at)
    return end + 2 if end >= 0 else len(jpeg)


def with_xmp(jpeg: bytes, packet: bytes) -> bytes:
    """Replace the XMP segment, or add one."""
    if len(XMP + packet) > _LONGEST_SEGMENT:
        raise InputError("The keywords do not fit in a JPEG's 64 kB of XMP.")
    return _with_segment(jpeg, XMP, _segment(b"\xff\xe1", XMP + packet), after=b"\xe0\xe1")


def with_exif_fields(jpeg: bytes, fields: Mapping[str, str]) -> bytes:
    """Set some fields in the Exif segment, which is added if there is none.

    Some cameras fill the whole segment. It then gets only the orientation, for which no
    other field can stand in.
    """
    block = next((part[10:] for part in segments(jpeg) if part.startswith(EXIF, 4)), b"")
    room = _LONGEST_SEGMENT - len(EXIF) - 1
    if len(changed := with_fields(block, fields)) > room:
        changed = with_fields(block, {key: fields[key] for key in fields if key == _ORIENTATION})
    if len(changed) > room:
        raise InputError("Its Exif has no room for an orientation.")
    return _with_segment(jpeg, EXIF, _segment(b"\xff\xe1", EXIF + b"\0" + changed), after=b"\xe0")


def _with_segment(jpeg: bytes, kind: bytes, segment: bytes, after: bytes) -> bytes:
    parts = list(segments(jpeg))
    at = next((i for i, part in enumerate(parts) if part.startswith(kind, 4)), None)
    if at is None:
        at = next(i for i, part in enumerate(parts) if part[1:2] not in after)
        parts.insert(at, b"")
    parts[at] = segment
    return jpeg[:2] + b"".join(parts)


def further_pictures(jpeg: bytes) -> list[bytes]:
    """Return the pictures that the MPF index lists after the first, such as a gain map."""
    origin, layout, entries = _mpf_entries(jpeg)
    places = (struct.unpack_from(layout, jpeg, entry) for entry in entries[1:])
    return [jpeg[origin + offset : origin + offset + size] for size, offset in places]


def with_mpf_updated(edited: bytes, original: bytes) -> bytes:
    """Correct the sizes and offsets in the MPF index, after the first picture's header changed."""
    origin, layout, entries = _mpf_entries(edited)
    growth, content = len(edited) - len(original), bytearray(edited)
    for entry in entries:
        size, offset = struct.unpack_from(layout, edited, entry)
        if entry == entries[0]:
            size = max(size, end_of_picture(original)) + growth
        elif offset:
            offset += growth - (origin - _mpf_entries(original)[0])
        struct.pack_into(layout, content, entry, size, offset)
    return bytes(content)


def _mpf_entries(jpeg: bytes) -> tuple[int, str, range]:
    """Return where MPF's offsets start, and the layout and place of each size and offset."""
    at = 2
    for part in segments(jpeg):
        if part.startswith(MPF, 4):
            origin, order = at + 8, "<" if part[8:10] == b"II" else ">"
            directory = origin + struct.unpack_from(f"{order}I", jpeg, origin + 4)[0]
            for number in range(struct.unpack_from(f"{order}H", jpeg, directory)[0]):
                field = directory + 2 + 12 * number
                tag, _, length, start = struct.unpack_from(f"{order}HHII", jpeg, field)
                if tag == _MPF_ENTRIES:
                    return (
                        origin,
                        f"{order}II",
                        range(origin + start + 4, origin + start + length, 16),
                    )
        at += len(part)
    return 0, "", range(0)


def extended_xmp(jpeg: bytes, digest: str) -> bytes:
    """Return the part of the XMP that did not fit in one segment. Its MD5 `digest` names it."""
    head = EXTENDED_XMP + digest.encode()
    # After the head come the whole length and this piece's offset, in four bytes each.
    pieces = sorted(part[8 + len(head) :] for part in segments(jpeg) if part.startswith(head, 4))
    return b"".join(piece[4:] for piece in pieces)


def with_extended_xmp(jpeg: bytes, old_digest: str, packet: bytes) -> tuple[bytes, str]:
    """Replace the extended XMP. Return its new digest too."""
    digest, parts = iptc.md5(packet).hex().upper(), list(segments(jpeg))
    head = EXTENDED_XMP + digest.encode() + len(packet).to_bytes(4)
    step = _LONGEST_SEGMENT - len(head) - 4
    old = [at for at, s in enumerate(parts) if s.startswith(EXTENDED_XMP + old_digest.encode(), 4)]
    for at in old:
        parts[at] = b""
    for start in range(0, len(packet), step):
        piece = head + start.to_bytes(4) + packet[start : start + step]
        parts[old[0]] += _segment(b"\xff\xe1", piece)
    return jpeg[:2] + b"".join(parts), digest


def with_exif_value(jpeg: bytes, old: bytes, new: bytes) -> bytes:
    """Overwrite a text in the Exif segment with a shorter one, padded so that nothing moves."""
    exif = next(part for part in segments(jpeg) if part.startswith(EXIF, 4))
    if exif.count(old) != 1:
        raise InputError("A removed keyword cannot be taken out of its Exif safely.")
    return jpeg.replace(exif, exif.replace(old, new.ljust(len(old), b"\0")), 1)


def with_iptc_keywords(jpeg: bytes, unwanted: Callable[[bytes], bool], added: list[bytes]) -> bytes:
    """Take some keywords out of the IPTC block, and add others."""

    def edited(segment: bytes) -> bytes:
        body = PHOTOSHOP + iptc.with_keywords(segment[4 + len(PHOTOSHOP) :], unwanted, added)
        if len(body) > _LONGEST_SEGMENT:
            raise InputError("The keywords do not fit in a JPEG's 64 kB of IPTC.")
        return _segment(segment[:2], body)

    parts = (edited(part) if part.startswith(PHOTOSHOP, 4) else part for part in segments(jpeg))
    return jpeg[:2] + b"".join(parts)


def exif_points_past_picture(jpeg: bytes) -> bool:
    """Return whether Exif holds the position of something appended, which any growth would move.

    Each maker has its own field for that, so the positions are sought as plain numbers.
    """
    exif = next((part for part in segments(jpeg) if part.startswith(EXIF, 4)), None)
    if exif is None or (end := end_of_picture(jpeg)) == len(jpeg):
        return False
    previews = [found.start() for found in _PREVIEW.finditer(jpeg, end)]
    targets = {end, *previews, *(start - _SONY_PREVIEW_HEADER for start in previews)}
    order: Literal["little", "big"] = "little" if exif[10:12] == b"II" else "big"
    positions = (target - origin for target in targets for origin in (0, jpeg.index(exif) + 10))
    return any(position.to_bytes(4, order) in exif for position in positions if position > 0)


def _segment(marker: bytes, body: bytes) -> bytes:
    return marker + (len(body) + 2).to_bytes(2) + body
