"""Keywords into a photo's own bytes, with proof that nothing else changed. For workers only."""

import hashlib
import io
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import rawpy
from PIL import Image, ImageSequence, IptcImagePlugin

from desktop_cbir.base.text import tidy_tag
from desktop_cbir.errors import InputError, reason
from desktop_cbir.media import formats, jpeg, metadata
from desktop_cbir.media.keyword_fields import IPTC_KEYWORDS, XMP_FIELDS, XP_KEYWORDS
from desktop_cbir.media.keywords import Keywords, levels
from desktop_cbir.media.xmp import EXTENSION, Packet

_KEYWORD_FIELDS = (
    *(IPTC_KEYWORDS, XP_KEYWORDS),
    *(f"Xmp.{field.replace(':', '.')}" for field in (*XMP_FIELDS, EXTENSION)),
)
# Positions within the file, and blocks whose contents are compared field by field.
_LAYOUT_FIELDS = {
    *("StripOffsets", "TileOffsets", "JPEGInterchangeFormat", "SubIFDs", "Offset"),
    *("ExifTag", "GPSTag", "InteroperabilityTag", "XMLPacket", "IPTCNAA", "ImageResources"),
}
_IPTC_KEYWORDS_NUMBER = (2, 25)


def with_keywords(
    path: str, tags: Collection[str], removed: Collection[str], fields: Collection[str] = ()
) -> bytes | None:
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
    formats.prepare_pillow()
    try:
        after = _rewrite(before, kind, tags, removed, fields)
        if after is not None:
            _verify(before, after, kind, tags, removed)
    except InputError:
        raise
    except (*metadata.BROKEN, rawpy.LibRawError) as error:
        cause = getattr(error, "message", None) or reason(error)
        raise InputError(f"Its metadata cannot be rewritten safely: {cause}.") from error
    return after


def _rewrite(
    content: bytes,
    kind: str,
    tags: Collection[str],
    removed: Collection[str],
    fields: Collection[str],
) -> bytes | None:
    # exiv2 lets go of its buffer on writing, yet rewrites a TIFF in place if it can: hold it here.
    buffer = bytearray(content)
    image = metadata.open_exiv2(buffer)
    if image.mimeType() not in ("image/jpeg", "image/png", "image/webp", "image/tiff"):
        raise InputError("Keywords are never embedded in a proprietary RAW file.")
    try:
        packet = Packet(old) if (old := _stored_xmp(image)) else Packet()
    except InputError as error:
        raise InputError(f"Its own XMP cannot be read: {error}.") from None
    if (found := metadata.extension_of(packet, content)) and packet.take_keywords(found[1]):
        content, digest = jpeg.with_extended_xmp(content, found[0], bytes(found[1]))
        packet.replace(EXTENSION, [digest])
    changed = packet.merge(tags, removed, fields)
    # Other programs would read removed words back from IPTC and XPKeywords.
    words = {*removed, *levels(removed)} - levels(tags).keys()
    iptc, windows = _drop_iptc(image.iptcData(), words), _drop_windows(image.exifData(), words)
    if not (changed or iptc or windows):
        return None
    if kind == "JPEG":
        content = jpeg.without_iptc_keywords(content, iptc.__contains__) if iptc else content
        content = jpeg.with_exif_value(content, *windows) if windows else content
        return jpeg.with_xmp(content, bytes(packet))
    image.setXmpPacket(bytes(packet).decode())
    image.writeXmpFromPacket(kind != "TIFF")  # exiv2's TIFF writer would use the old packet.
    image.writeMetadata()
    return bytes(image.data())


def _stored_xmp(image: Any) -> bytes:
    """Return the packet as the file has it or, for a TIFF, as exiv2 writes it anew."""
    image.writeXmpFromPacket(True)
    stored = metadata.xmp_bytes(image)
    image.writeXmpFromPacket(False)
    return stored or metadata.xmp_bytes(image)


def _drop_iptc(iptc: Any, words: set[str]) -> set[bytes]:
    """Take words out of the IPTC keywords, and return them as they were stored."""
    datum, dropped = iptc.begin(), set()
    while datum != iptc.end():
        if datum.key() == IPTC_KEYWORDS and tidy_tag(metadata.iptc_text(datum)) in words:
            dropped.add(datum.toString().encode("utf-8", "surrogateescape"))
            datum = iptc.erase(datum)
        else:
            next(datum)
    return dropped


def _drop_windows(exif: Any, words: set[str]) -> tuple[bytes, bytes] | None:
    """Take words out of XPKeywords, and return its bytes before and after, if they differ."""
    if XP_KEYWORDS not in exif:
        return None
    stored = metadata.xp_bytes(exif[XP_KEYWORDS])
    old = [word for word in stored.decode("utf-16-le", "ignore").split(";") if tidy_tag(word)]
    kept = [word for word in old if words.isdisjoint(map(tidy_tag, [word, *word.split(",")]))]
    if kept == old:
        return None
    encoded = (";".join(kept).rstrip("\0") + "\0").encode("utf-16-le")
    exif[XP_KEYWORDS] = " ".join(map(str, encoded))
    return stored, encoded


def _verify(
    before: bytes, after: bytes, kind: str, tags: Collection[str], removed: Collection[str]
) -> None:
    old, new = (metadata.open_exiv2(bytearray(content)) for content in (before, after))
    if lost := _fields(old) - _fields(new):
        raise InputError(f"Embedding would change its {min(lost)[0]}.")
    if _payload(before, kind) != _payload(after, kind):
        raise InputError(
            "Embedding would disturb its pixels, its IPTC or the media attached to it."
        )
    if kind == "JPEG" and len(before) != len(after) and jpeg.exif_points_past_picture(before):
        raise InputError("Embedding would cut its maker notes off from the preview at its end.")
    stored = (metadata.from_exiv2(new).keywords or Keywords()).tags(known=tags)
    if not stored >= Keywords.of(paths=tags).tags() or stored.intersection(removed):
        raise InputError("The keywords did not read back as they were written.")


def _fields(image: Any) -> set[tuple[str, str]]:
    """Return every field but the keywords, maker notes and the colour profile included."""
    data = [*image.exifData(), *image.iptcData(), *image.xmpData()]
    profile = bytes(image.iccProfile()).hex() if image.iccProfileDefined() else ""
    return {("colour profile", profile)} | {
        (datum.key(), datum.toString())
        for datum in data
        if datum.key().partition("/")[0] not in _KEYWORD_FIELDS
        and datum.tagName() not in _LAYOUT_FIELDS
    }


def _payload(content: bytes, kind: str) -> object:
    """Return all that the file holds besides the metadata that `_fields` compares."""
    if kind == "JPEG":
        segments = list(jpeg.segments(content))
        compared = [jpeg.EXIF, jpeg.XMP, jpeg.PHOTOSHOP]
        extension, main = b"", _stored_xmp(metadata.open_exiv2(bytearray(content)))
        if main and (found := metadata.extension_of(Packet(main), content)):
            Packet().take_keywords(found[1])
            extension = bytes(found[1])
            compared.append(jpeg.EXTENDED_XMP + found[0].encode())
        # Gain maps and further frames are found by their distance from the MPF segment.
        distances = [
            sum(map(len, segments[at:])) for at, s in enumerate(segments) if s[4:8] == b"MPF\0"
        ]
        return [s for s in segments if not s.startswith((*compared,), 4)], distances, extension
    if "Exif.Image.DNGVersion" in metadata.open_exiv2(bytearray(content)).exifData():
        with rawpy.imread(io.BytesIO(content)) as raw:
            preview = b""
            with suppress(rawpy.LibRawNoThumbnailError, rawpy.LibRawUnsupportedThumbnailError):
                preview = bytes(raw.extract_thumb().data)
            return hashlib.sha256(raw.raw_image.tobytes()).digest(), preview
    with Image.open(io.BytesIO(content)) as image:
        # exiv2 would not notice the changes that it makes to IPTC itself.
        iptc = (IptcImagePlugin.getiptcinfo(image) or {}) | {_IPTC_KEYWORDS_NUMBER: None}
        digests = [hashlib.sha256(f.tobytes()).digest() for f in ImageSequence.Iterator(image)]
    return digests, iptc, _trailer(content, kind)


def _trailer(content: bytes, kind: str) -> bytes:
    """Return what was appended after the picture's own end."""
    if kind == "PNG":
        return content.partition(b"\0\0\0\0IEND")[2]
    return content[8 + int.from_bytes(content[4:8], "little") :] if kind == "WEBP" else b""
