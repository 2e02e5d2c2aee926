"""Keywords into a photo's own bytes, with proof that nothing else changed. For workers only."""

import hashlib
import io
import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from itertools import chain
from typing import Any

import exiv2
import rawpy
from PIL import Image, ImageSequence, IptcImagePlugin

from desktop_cbir.base.text import tidy_tag
from desktop_cbir.errors import InputError, reason
from desktop_cbir.media import formats, iptc, jpeg, metadata, xmp_faces
from desktop_cbir.media.extras import chunks, trailer
from desktop_cbir.media.face_regions import FaceNames
from desktop_cbir.media.fact_fields import FactFields
from desktop_cbir.media.keyword_fields import IPTC_KEYWORDS, XMP_FIELDS, XP_KEYWORDS
from desktop_cbir.media.keywords import Keywords, levels, with_slashes
from desktop_cbir.media.xmp import EXTENSION, PEOPLE_SHOWN, Packet

_EXIV2_PREFIXES = {"Iptc4xmpExt": "iptcExt", "Iptc4xmpCore": "iptc"}


def _exiv2_key(field: str) -> str:
    prefix, name = field.split(":")
    return f"Xmp.{_EXIV2_PREFIXES.get(prefix, prefix)}.{name}"


_KEYWORD_FIELDS = IPTC_KEYWORDS, XP_KEYWORDS, *map(_exiv2_key, (*XMP_FIELDS, EXTENSION))
# Positions within the file, and blocks whose contents are compared field by field.
_LAYOUT_FIELDS = {
    *("StripOffsets", "TileOffsets", "JPEGInterchangeFormat", "SubIFDs", "Offset"),
    *("ExifTag", "GPSTag", "InteroperabilityTag", "XMLPacket", "IPTCNAA", "ImageResources"),
}
_IPTC_KEYWORDS_NUMBER, _UTF_8 = (2, 25), "\x1b%G"
_METADATA_CHUNKS = b"eXIf", b"iCCP", b"VP8X", b"EXIF", b"XMP ", b"ICCP"
_TEXT_CHUNKS, _METADATA_TEXTS = (b"tEXt", b"zTXt", b"iTXt"), (b"XML:com.adobe.xmp", b"Raw profile")
_C2PA_CHUNKS, _C2PA_TIFF_TAG = (b"caBX", b"C2PA"), 0xCD41
_NO_FACTS, _NO_FACES = FactFields(), FaceNames()
_FACE_FIELDS = tuple(map(_exiv2_key, (xmp_faces.MWG, xmp_faces.MICROSOFT, PEOPLE_SHOWN)))


def with_keywords(
    path: str,
    tags: Collection[str],
    removed: Collection[str],
    fields: Collection[str] = (),
    facts: FactFields = _NO_FACTS,
    faces: FaceNames = _NO_FACES,
) -> bytes | None:
    """Return the file's bytes with the tags, `facts` and `faces` inside, or None if it has them.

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
        if _is_signed(before, kind, path):
            raise InputError("Embedding would make its Content Credentials invalid. Use a sidecar.")
        after = _rewrite(before, kind, tags, removed, fields, facts, faces)
        if after is not None:
            _verify(before, after, kind, tags, removed, facts, faces)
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
    facts: FactFields,
    faces: FaceNames,
) -> bytes | None:
    # exiv2 lets go of its buffer on writing, yet rewrites a TIFF in place if it can: hold it here.
    original, buffer = content, bytearray(content)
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
    changed = packet.merge(tags, removed, fields) | packet.merge_faces(faces)
    # Other programs would read removed words back from IPTC and XPKeywords.
    words = {*removed, *levels(removed), *with_slashes(removed)} - levels(tags).keys()
    dropped, windows = _drop_iptc(image.iptcData(), words), _drop_windows(image.exifData(), words)
    # They prefer IPTC if its digest does not fit, and exiv2 updates no digest.
    is_preferred = metadata.is_iptc_newer(image) or (dropped and kind != "JPEG")
    added = _add_iptc(image.iptcData(), levels(tags) if is_preferred else ())
    if not (changed or dropped or added or windows or facts):
        return None
    for name, values in facts.xmp.items():
        packet.replace(name, values)
    if kind == "JPEG":
        if dropped or added:
            content = jpeg.with_iptc_keywords(content, dropped.__contains__, added)
        content = jpeg.with_exif_value(content, *windows) if windows else content
        content = jpeg.with_exif_fields(content, facts.exif) if facts.exif else content
        return jpeg.with_mpf_updated(jpeg.with_xmp(content, bytes(packet)), original)
    for key, text in facts.exif.items():
        image.exifData()[key] = text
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


def _drop_iptc(data: Any, words: set[str]) -> set[bytes]:
    """Take words out of the IPTC keywords, and return them as they were stored."""
    datum, dropped = data.begin(), set()
    while datum != data.end():
        if datum.key() == IPTC_KEYWORDS and tidy_tag(metadata.iptc_text(datum)) in words:
            dropped.add(datum.toString().encode("utf-8", "surrogateescape"))
            datum = data.erase(datum)
        else:
            next(datum)
    return dropped


def _add_iptc(data: Any, words: Iterable[str]) -> list[bytes]:
    """Add the words that the IPTC keywords lack, and return them as they are stored."""
    there = {tidy_tag(metadata.iptc_text(each)) for each in data if each.key() == IPTC_KEYWORDS}
    is_utf_8 = any(each.toString() == _UTF_8 for each in data if each.tagName() == "CharacterSet")
    added = iptc.encoded(sorted({*map(iptc.shortened, words)} - there), is_utf_8)
    for word in added:
        value = exiv2.DataValue(word, exiv2.ByteOrder.bigEndian, exiv2.TypeId.string)
        data.add(exiv2.IptcKey(IPTC_KEYWORDS), value)
    return added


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
    before: bytes,
    after: bytes,
    kind: str,
    tags: Collection[str],
    removed: Collection[str],
    facts: FactFields,
    faces: FaceNames,
) -> None:
    old, new = (metadata.open_exiv2(bytearray(content)) for content in (before, after))
    replaced = {*facts.exif, *map(_exiv2_key, facts.xmp)}
    lost = {each for each in _fields(old) - _fields(new) if each[0] not in replaced}
    if lost := {each for each in lost if not (faces and each[0].startswith(_FACE_FIELDS))}:
        raise InputError(f"Embedding would change its {min(lost)[0]}.")
    is_turned = "tiff:Orientation" in facts.xmp
    if _payload(before, kind, is_turned) != _payload(after, kind, is_turned):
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


def _payload(content: bytes, kind: str, is_turned: bool) -> object:
    """Return all that the file holds besides the metadata that `_fields` compares."""
    if kind == "JPEG":
        segments = list(jpeg.segments(content))
        compared = [jpeg.EXIF, jpeg.XMP, jpeg.PHOTOSHOP, jpeg.MPF]
        extension, main = b"", _stored_xmp(metadata.open_exiv2(bytearray(content)))
        if main and (found := metadata.extension_of(Packet(main), content)):
            Packet().take_keywords(found[1])
            extension = bytes(found[1])
            compared.append(jpeg.EXTENDED_XMP + found[0].encode())
        rest = [s for s in segments if not s.startswith((*compared,), 4)]
        return rest, jpeg.further_pictures(content), extension
    if "Exif.Image.DNGVersion" in metadata.open_exiv2(bytearray(content)).exifData():
        with rawpy.imread(io.BytesIO(content)) as raw:
            preview = b""
            with suppress(rawpy.LibRawNoThumbnailError, rawpy.LibRawUnsupportedThumbnailError):
                preview = bytes(raw.extract_thumb().data)
            return hashlib.sha256(raw.raw_image.tobytes()).digest(), preview
    with Image.open(io.BytesIO(content)) as image:
        # exiv2 would not notice the changes that it makes to IPTC itself.
        datasets = (IptcImagePlugin.getiptcinfo(image) or {}) | {_IPTC_KEYWORDS_NUMBER: None}
        digests = [_pixel_hashes(frame, is_turned) for frame in ImageSequence.Iterator(image)]
    others = [] if kind == "TIFF" else [c for c in chunks(content, kind) if not _is_metadata(*c)]
    return digests, datasets, sorted(others), trailer(content, kind)


def _pixel_hashes(image: Image.Image, any_way_up: bool) -> set[bytes]:
    """Pillow turns a TIFF as it decodes it, so a new orientation would look like new pixels."""
    ways = chain([image], map(image.transpose, Image.Transpose) if any_way_up else ())
    return {hashlib.sha256(way.tobytes()).digest() for way in ways}


def _is_metadata(name: bytes, data: bytes) -> bool:
    """Return whether a chunk of a PNG or a WebP file is one that `_fields` compares."""
    return name in _METADATA_CHUNKS or (name in _TEXT_CHUNKS and data.startswith(_METADATA_TEXTS))


def _is_signed(content: bytes, kind: str, path: str) -> bool:
    """Return whether a file has Content Credentials (C2PA): inside it, beside it or online."""
    image = metadata.open_exiv2(bytearray(content))
    if b"provenance" in _stored_xmp(image) and "Xmp.dcterms.provenance" in image.xmpData():
        return True
    if any(os.path.exists(f"{name}.c2pa") for name in (path, os.path.splitext(path)[0])):
        return True
    if kind == "JPEG":
        return any(s.startswith(b"\xff\xeb") and b"c2pa" in s for s in jpeg.segments(content))
    if kind == "TIFF":
        return any(datum.tag() == _C2PA_TIFF_TAG for datum in image.exifData())
    return any(name in _C2PA_CHUNKS for name, _ in chunks(content, kind))
