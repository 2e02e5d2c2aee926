"""Editing a JPEG's keywords where they lie, so that every other byte stays as it was.

exiv2's writer encodes all metadata anew: it moves maker notes and invents time zones.
"""

import hashlib
import re
from collections.abc import Callable, Iterator
from typing import Literal

from desktop_cbir.errors import InputError

EXIF, XMP, PHOTOSHOP = b"Exif\0", b"http://ns.adobe.com/xap/1.0/\0", b"Photoshop 3.0\0"
EXTENDED_XMP = b"http://ns.adobe.com/xmp/extension/\0"

_LONGEST_SEGMENT = 65_533
_IPTC_RESOURCE, _IPTC_DIGEST_RESOURCE = b"8BIM\x04\x04", b"8BIM\x04\x25"
_IPTC_KEYWORD = b"\x1c\x02\x19"
_PREVIEW = re.compile(rb".\xd8\xff[\xc4\xdb\xe0\xe1]", re.S)  # Some makers blank the first byte.
_SONY_PREVIEW_HEADER = 32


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


def with_xmp(jpeg: bytes, packet: bytes) -> bytes:
    """Replace the XMP segment, or add one."""
    if len(XMP + packet) > _LONGEST_SEGMENT:
        raise InputError("The keywords do not fit in a JPEG's 64 kB of XMP.")
    parts = list(segments(jpeg))
    at = next((i for i, part in enumerate(parts) if part.startswith(XMP, 4)), None)
    if at is None:
        at = next(i for i, part in enumerate(parts) if part[1:2] not in (b"\xe0", b"\xe1"))
        parts.insert(at, b"")
    parts[at] = _segment(b"\xff\xe1", XMP + packet)
    return jpeg[:2] + b"".join(parts)


def extended_xmp(jpeg: bytes, digest: str) -> bytes:
    """Return the part of the XMP that did not fit in one segment. Its MD5 `digest` names it."""
    head = EXTENDED_XMP + digest.encode()
    # After the head come the whole length and this piece's offset, in four bytes each.
    pieces = sorted(part[8 + len(head) :] for part in segments(jpeg) if part.startswith(head, 4))
    return b"".join(piece[4:] for piece in pieces)


def with_extended_xmp(jpeg: bytes, old_digest: str, packet: bytes) -> tuple[bytes, str]:
    """Replace the extended XMP. Return its new digest too."""
    digest, parts = _md5(packet).hex().upper(), list(segments(jpeg))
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


def without_iptc_keywords(jpeg: bytes, unwanted: Callable[[bytes], bool]) -> bytes:
    """Leave some keywords out of the IPTC block."""
    return jpeg[:2] + b"".join(
        _without_keywords(part, unwanted) if part.startswith(PHOTOSHOP, 4) else part
        for part in segments(jpeg)
    )


def exif_points_past_picture(jpeg: bytes) -> bool:
    """Return whether Exif holds the position of something appended, which any growth would move.

    Each maker has its own field for that, so the positions are sought as plain numbers.
    """
    *header, scans = segments(jpeg)
    exif = next((part for part in header if part.startswith(EXIF, 4)), None)
    end = jpeg.find(b"\xff\xd9", len(jpeg) - len(scans)) + 2
    if exif is None or end in (1, len(jpeg)):
        return False
    previews = [found.start() for found in _PREVIEW.finditer(jpeg, end)]
    targets = {end, *previews, *(start - _SONY_PREVIEW_HEADER for start in previews)}
    order: Literal["little", "big"] = "little" if exif[10:12] == b"II" else "big"
    positions = (target - origin for target in targets for origin in (0, jpeg.index(exif) + 10))
    return any(position.to_bytes(4, order) in exif for position in positions if position > 0)


def _segment(marker: bytes, body: bytes) -> bytes:
    return marker + (len(body) + 2).to_bytes(2) + body


def _without_keywords(segment: bytes, unwanted: Callable[[bytes], bool]) -> bytes:
    """Rebuild a Photoshop segment: resources of a type, a padded name, a size and padded data."""
    resources, at = [], 4 + len(PHOTOSHOP)
    while segment.startswith(b"8BIM", at):
        start = at + 6 + (segment[at + 6] + 2) // 2 * 2 + 4
        size = int.from_bytes(segment[start - 4 : start])
        if start + size > len(segment):
            raise InputError("Its IPTC block is too large to be edited safely.")
        resources.append((segment[at : start - 4], segment[start : start + size]))
        at = start + size + size % 2
    old = next((data for head, data in resources if head.startswith(_IPTC_RESOURCE)), b"")
    new = b"".join(
        d for d in _datasets(old) if not (d.startswith(_IPTC_KEYWORD) and unwanted(d[5:]))
    )
    if new == old:
        return segment
    # A stale digest tells other programs that the IPTC is newer than the XMP, and should win.
    changes = {(_IPTC_RESOURCE, old): new, (_IPTC_DIGEST_RESOURCE, _md5(old)): _md5(new)}
    body = PHOTOSHOP
    for head, stored in resources:
        data = changes.get((head[:6], stored), stored)
        body += head + len(data).to_bytes(4) + data + bytes(len(data) % 2)
    return _segment(segment[:2], body + segment[at:])


def _datasets(iptc: bytes) -> Iterator[bytes]:
    """Yield each short dataset, then whatever follows them."""
    at = 0
    while iptc.startswith(b"\x1c", at) and (size := int.from_bytes(iptc[at + 3 : at + 5])) < 0x8000:
        yield iptc[at : at + 5 + size]
        at += 5 + size
    yield iptc[at:]


def _md5(content: bytes) -> bytes:
    return hashlib.md5(content, usedforsecurity=False).digest()
