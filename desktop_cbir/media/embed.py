"""Keywords into a photo's own bytes, with proof that nothing else changed. For workers only."""

import hashlib
import io
from collections.abc import Collection, Iterator
from typing import Any

import exiv2
import rawpy
from PIL import Image, ImageSequence

from desktop_cbir.errors import InputError, reason
from desktop_cbir.media import formats, metadata
from desktop_cbir.media.keywords import Keywords, levels
from desktop_cbir.media.xmp import Packet
from desktop_cbir.text import tidy_tag

_KEYWORD_FIELDS = (
    *(metadata.IPTC_KEYWORDS, metadata.XP_KEYWORDS),
    *("Xmp.dc.subject", "Xmp.lr.hierarchicalSubject", "Xmp.digiKam.TagsList"),
)
# Positions within the file, and blocks whose contents are compared field by field.
_LAYOUT_FIELDS = {
    *("StripOffsets", "TileOffsets", "JPEGInterchangeFormat", "SubIFDs", "Offset"),
    *("ExifTag", "GPSTag", "InteroperabilityTag", "XMLPacket", "IPTCNAA", "ImageResources"),
}
_XMP_SEGMENT = b"http://ns.adobe.com/xap/1.0/\0"


def with_keywords(path: str, tags: Collection[str], removed: Collection[str]) -> bytes | None:
    """Return the file's bytes with the tags embedded, or None if it already has them.

    Raises `InputError` if the format takes no keywords, or if anything else would change.
    """
    kind = formats.container(path)
    if formats.suffix(path) in formats.PROPRIETARY_RAW:
        raise InputError("Keywords are never embedded in a proprietary RAW file.")
    if kind not in ("JPEG", "PNG", "WEBP", "TIFF"):
        raise InputError("Keywords can be embedded in JPEG, PNG, WebP, TIFF and DNG files only.")
    with open(path, "rb") as file:
        before = file.read()
    Image.MAX_IMAGE_PIXELS = None
    try:
        after = _rewrite(before, kind, tags, removed)
        if after is not None:
            _verify(before, after, kind, tags, removed)
    except (exiv2.Exiv2Error, rawpy.LibRawError, OSError, IndexError, OverflowError) as error:
        cause = getattr(error, "message", None) or reason(error)
        raise InputError(f"Its metadata cannot be rewritten safely: {cause}.") from error
    return after


def _rewrite(
    content: bytes, kind: str, tags: Collection[str], removed: Collection[str]
) -> bytes | None:
    image = metadata.open_exiv2(bytearray(content))
    if image.mimeType() not in ("image/jpeg", "image/png", "image/webp", "image/tiff"):
        raise InputError("Keywords are never embedded in a proprietary RAW file.")
    try:
        packet = Packet(old) if (old := metadata.xmp_bytes(image)) else Packet()
    except InputError as error:
        raise InputError(f"Its own XMP cannot be read: {error}.") from None
    changed = packet.merge(tags, removed)
    dropped = _drop_old_style(image, {*removed, *levels(removed)} - levels(tags).keys())
    if not (changed or dropped):
        return None
    if kind == "JPEG" and not dropped:
        return _splice_jpeg(content, bytes(packet))
    image.setXmpPacket(bytes(packet).decode())
    image.writeXmpFromPacket(kind != "TIFF")  # exiv2's TIFF writer would use the old packet.
    image.writeMetadata()
    return bytes(image.data())


def _drop_old_style(image: Any, words: set[str]) -> bool:
    """Take removed words out of IPTC and XPKeywords, from where other programs would read them."""
    iptc, exif, dropped = image.iptcData(), image.exifData(), False
    datum = iptc.begin()
    while datum != iptc.end():
        if datum.key() == metadata.IPTC_KEYWORDS and tidy_tag(metadata.iptc_text(datum)) in words:
            datum, dropped = iptc.erase(datum), True
        else:
            next(datum)
    if metadata.XP_KEYWORDS in exif:
        old = metadata.xp_words(exif[metadata.XP_KEYWORDS])
        kept = [word for word in old if words.isdisjoint([word, *map(tidy_tag, word.split(","))])]
        if kept != old:
            encoded = (";".join(kept) + "\0").encode("utf-16-le")
            exif[metadata.XP_KEYWORDS], dropped = " ".join(map(str, encoded)), True
    return dropped


def _segments(jpeg: bytes) -> Iterator[bytes]:
    """Yield the header's segments, then everything from the first scan to the end of the file."""
    at = 2
    while jpeg[at + 1] != 0xDA:
        if jpeg[at] != 0xFF:
            raise InputError("Its JPEG structure is damaged.")
        size = 1 if jpeg[at + 1] == 0xFF else 2 + int.from_bytes(jpeg[at + 2 : at + 4])
        yield jpeg[at : at + size]
        at += size
    yield jpeg[at:]


def _splice_jpeg(content: bytes, packet: bytes) -> bytes:
    """Replace the XMP segment alone, so that even unknown segments keep their bytes."""
    body = _XMP_SEGMENT + packet
    if len(body) > 65_533:
        raise InputError("The keywords do not fit in a JPEG's 64 kB of XMP.")
    segments = list(_segments(content))
    at = next((i for i, s in enumerate(segments) if s.startswith(_XMP_SEGMENT, 4)), None)
    if at is None:
        at = next(i for i, s in enumerate(segments) if s[1] not in (0xE0, 0xE1))
        segments.insert(at, b"")
    segments[at] = b"\xff\xe1" + (len(body) + 2).to_bytes(2) + body
    return content[:2] + b"".join(segments)


def _verify(
    before: bytes, after: bytes, kind: str, tags: Collection[str], removed: Collection[str]
) -> None:
    old, new = (metadata.open_exiv2(bytearray(content)) for content in (before, after))
    if lost := _fields(old) - _fields(new):
        raise InputError(f"Embedding would change its {min(lost)[0]}.")
    if _payload(before, kind) != _payload(after, kind):
        raise InputError("Embedding would disturb its pixels, or the media attached to it.")
    stored = (metadata.from_exiv2(new).keywords or Keywords()).tags()
    if not stored >= Keywords.of(paths=tags).tags() or stored.intersection(removed):
        raise InputError("The keywords did not read back as they were written.")


def _fields(image: Any) -> set[tuple[str, str]]:
    """Return every field but the keywords, maker notes and the colour profile included."""
    data = [*image.exifData(), *image.iptcData(), *image.xmpData()]
    profile = bytes(image.iccProfile()).hex() if image.iccProfileDefined() else ""
    return {("colour profile", profile)} | {
        (datum.key(), datum.toString())
        for datum in data
        if datum.key() not in _KEYWORD_FIELDS and datum.tagName() not in _LAYOUT_FIELDS
    }


def _payload(content: bytes, kind: str) -> object:
    """Return all that the file holds besides the metadata that `_fields` compares."""
    if kind == "JPEG":
        segments = list(_segments(content))
        compared = (b"Exif\0", _XMP_SEGMENT, b"Photoshop 3.0\0", b"ICC_PROFILE\0")
        # Gain maps and further frames are found by their distance from the MPF segment.
        distances = [
            sum(map(len, segments[at:])) for at, s in enumerate(segments) if s[4:8] == b"MPF\0"
        ]
        return sorted(s for s in segments if not s.startswith(compared, 4)), distances
    with Image.open(io.BytesIO(content)) as image:
        is_dng = 50706 in image.getexif()
        frames = [image] if is_dng else ImageSequence.Iterator(image)
        digests = [hashlib.sha256(frame.tobytes()).digest() for frame in frames]
    if is_dng:
        with rawpy.imread(io.BytesIO(content)) as raw:
            digests.append(hashlib.sha256(raw.raw_image.tobytes()).digest())
    return digests, _trailer(content, kind)


def _trailer(content: bytes, kind: str) -> bytes:
    """Return what was appended after the picture's own end."""
    if kind == "PNG":
        return content.partition(b"\0\0\0\0IEND")[2]
    return content[8 + int.from_bytes(content[4:8], "little") :] if kind == "WEBP" else b""
