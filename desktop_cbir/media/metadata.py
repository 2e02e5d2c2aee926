"""The keywords and other fields that are stored inside a photo or a video.

exiv2 loses data when threads share it, so only worker processes may call this module.
"""

import mmap
import re
import struct
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

import exiv2
import pillow_heif
from PIL import ExifTags, Image, ImageFile, IptcImagePlugin

from desktop_cbir.base.text import tidy_tag
from desktop_cbir.errors import InputError
from desktop_cbir.media import facts, formats, iptc, jpeg
from desktop_cbir.media.keyword_fields import IPTC_KEYWORDS, XP_KEYWORDS
from desktop_cbir.media.keywords import Keywords, tidy
from desktop_cbir.media.xmp import EXTENSION, Packet

_ORIENTATION, _TIFFS_IPTC = "Exif.Image.Orientation", "Exif.Image.IPTCNAA"
_DATES = (
    "Exif.Photo.DateTimeOriginal",
    "Exif.Image.DateTimeOriginal",
    "exif:DateTimeOriginal",
    "photoshop:DateCreated",
    "Exif.Photo.DateTimeDigitized",
    "xmp:CreateDate",
)
_SUBSECOND, _CAMERA = "Exif.Photo.SubSecTimeOriginal", ("Exif.Image.Make", "Exif.Image.Model")
_MAKER_NOTE = "Exif.Photo.MakerNote"
# By the start of a maker note: where its six numbers lie, and their order from the year on.
_RECONYX_DATES = {
    b"\x01\xf1": ("<22x6H", (5, 3, 4, 2, 1, 0)),
    b"RECONYXH2": ("<62x6H", (5, 4, 3, 2, 1, 0)),
    b"RECONYXUF": ("<59x5BH", (5, 4, 3, 2, 1, 0)),
}
_DOCUMENT_IDS = "xmpMM:OriginalDocumentID", "xmpMM:DocumentID"
_DATE = re.compile(r"(\d{4})\D(\d\d)\D(\d\d)(?:\D(\d\d):(\d\d)(?::(\d\d))?)?")
# What the two readers raise on damaged metadata, which must never cost the picture.
BROKEN = (
    *(exiv2.Exiv2Error, OSError, ValueError, SyntaxError, TypeError, LookupError),
    *(ArithmeticError, RuntimeError, EOFError, struct.error),
)

exiv2.LogMsg.setLevel(exiv2.LogMsg.Level.mute)
pillow_heif.register_heif_opener()


@dataclass(frozen=True)
class Metadata:
    """`keywords` is None if the file has no place for any.

    `taken` and `camera` are as the camera wrote them, and serve to recognise the shot.

    `size` is the upright one that the file declares, for when its pixels cannot be read.
    `subsecond` tells the shots of a burst apart, and `document` is XMP's id for a photo and all
    its edits. `sources` are the fields from which `facts` come, and the rest is as in
    `VideoFields`.
    """

    taken: datetime | None = None
    keywords: Keywords | None = None
    size: tuple[int, int] = (0, 0)
    subsecond: str | None = None
    camera: str | None = None
    document: str | None = None
    sources: Mapping[str, facts.Fields] = field(default_factory=dict)
    duration: float | None = None
    is_unusual: bool = False


def read_metadata(path: str) -> Metadata:
    """Return what can be read. Broken metadata counts as none."""
    if formats.is_video(path):
        return _from_video(path)
    found = Metadata()
    # A mapped file costs only the pages that are read, and spares exiv2 the file's name.
    with suppress(*BROKEN), open(path, "rb") as file:
        found = from_exiv2(open_exiv2(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)))
        if (kind := formats.container(path)) == "PNG":
            return replace(found, sources={**found.sources, facts.OWN: _png_fields(path)})
        if (found.taken and found.keywords) or kind != "HEIF":
            return found
    # exiv2 refuses some sound photos, over a colour profile say, and misses some HEIF items.
    formats.prepare_pillow()
    with suppress(*BROKEN), Image.open(path) as image:
        other = _from_pillow(image)
        keywords = other.keywords if found.keywords is None else found.keywords
        sources = {**other.sources, **{s: f for s, f in found.sources.items() if any(f.values())}}
        return replace(found, taken=found.taken or other.taken, keywords=keywords, sources=sources)
    return found


def open_exiv2(content: mmap.mmap | bytearray) -> Any:
    """Return exiv2's view of a file's bytes, with the metadata read."""
    image = exiv2.ImageFactory.open(content)
    image.readMetadata()
    return image


def xmp_bytes(image: Any) -> bytes:
    """Return the embedded packet, which is empty if there is none."""
    return bytes(image.xmpPacket().encode("utf-8", "surrogateescape").strip(b"\0 \r\n"))


def extension_of(packet: Packet, content: bytes) -> tuple[str, Packet] | None:
    """Return the digest and the packet of a JPEG's extended XMP, if it has any that is sound."""
    with suppress(InputError):
        for digest in packet.values(EXTENSION):
            return digest, Packet(jpeg.extended_xmp(content, digest))
    return None


def _with_all_keywords(image: Any) -> bytes:
    if b"HasExtendedXMP" in (stored := xmp_bytes(image)):
        with suppress(InputError):
            packet = Packet(stored)
            if (found := extension_of(packet, bytes(image.data()))) and packet.take_keywords(
                found[1]
            ):
                return bytes(packet)
    return stored


def is_iptc_newer(image: Any) -> bool:
    """Return whether a file's IPTC was changed after its XMP."""
    exif, block = image.exifData(), b""
    if _TIFFS_IPTC in exif:  # It is often stored as numbers of four bytes.
        size, is_little = (
            exif[_TIFFS_IPTC].typeSize(),
            image.byteOrder() == exiv2.ByteOrder.littleEndian,
        )
        numbers = map(int, exif[_TIFFS_IPTC].toString().split())
        block = b"".join(n.to_bytes(size, "little" if is_little else "big") for n in numbers)
    return iptc.is_newer_than_xmp(image.data(), block)


def iptc_text(datum: Any) -> str:
    """Return an IPTC value. The standard's character set marker is often missing or wrong."""
    return _repaired(datum.toString())


def _repaired(text: str) -> str:
    if re.search("[\udc80-\udcff]", text):
        return text.encode("utf-8", "surrogateescape").decode("cp1252", "replace")
    return text


def xp_bytes(datum: Any) -> bytes:
    """Return the UTF-16 text of Windows' XPKeywords."""
    return bytes(int(number) & 255 for number in datum.toString().split())


def from_exiv2(image: Any) -> Metadata:
    """Return the metadata of a file that exiv2 has read."""
    exif = image.exifData()
    found = {key: exif[key] for key in (*_DATES, XP_KEYWORDS) if "." in key and key in exif}
    windows = _split_xp(xp_bytes(found.pop(XP_KEYWORDS))) if XP_KEYWORDS in found else []
    words = [iptc_text(datum) for datum in image.iptcData() if datum.key() == IPTC_KEYWORDS]
    dates = {key: datum.toString() for key, datum in found.items()}
    width, height = image.pixelWidth(), image.pixelHeight()
    turned = _ORIENTATION in exif and exif[_ORIENTATION].toString() in ("5", "6", "7", "8")
    size = (height, width) if turned else (width, height)
    subsecond, *camera = (
        tidy_tag(exif[key].toString()) if key in exif else "" for key in (_SUBSECOND, *_CAMERA)
    )
    sources = {facts.EXIF: _exif_fields(exif), facts.IPTC: _iptc_fields(image)}
    xmp = _with_all_keywords(image)
    is_newer = bool(xmp and sources[facts.IPTC]) and is_iptc_newer(image)
    return replace(
        _combine(xmp, dates, words, windows, sources, is_newer),
        size=size,
        subsecond=subsecond or None,
        camera=" ".join(camera).strip() or None,
    )


def _exif_fields(exif: Any) -> facts.Fields:
    fields = {}
    for name in facts.field_names(facts.EXIF) - {"MakerNote.Lens", "MakerNote.Date"}:
        if (key := f"Exif.{name}") in exif:
            is_wide = name.startswith("Image.XP")
            text = _wide_text(xp_bytes(exif[key])) if is_wide else exif[key].toString()
            fields[name] = [_repaired(text)]
    with suppress(*BROKEN):  # Older cameras note only a number, which exiv2 looks up.
        if "Photo.LensModel" not in fields and (lens := exiv2.lensName(exif)):
            fields["MakerNote.Lens"] = [_repaired(lens.print(exif))]
    if "Photo.DateTimeOriginal" not in fields and _MAKER_NOTE in exif:
        fields["MakerNote.Date"] = _trail_cameras_date(xp_bytes(exif[_MAKER_NOTE]))
    return fields


def _trail_cameras_date(note: bytes) -> list[str]:
    """Return the date that Reconyx's cameras keep in their maker notes alone."""
    for sign, (layout, order) in _RECONYX_DATES.items():
        if note.startswith(sign) and len(note) >= struct.calcsize(layout):
            numbers = struct.unpack_from(layout, note)
            return ["{}-{}-{} {}:{}:{}".format(*(numbers[at] for at in order))]
    return []


def _iptc_fields(image: Any) -> facts.Fields:
    return {datum.tagName(): [iptc_text(datum)] for datum in image.iptcData()}


def _png_fields(path: str) -> facts.Fields:
    formats.prepare_pillow()
    with suppress(*BROKEN), Image.open(path) as image:
        return {
            str(name).lower().replace(" ", "_"): [text]
            for name, text in image.info.items()
            if isinstance(text, str)
        }
    return {}


def _from_video(path: str) -> Metadata:
    from desktop_cbir.media import video_fields  # FFmpeg is slow to load.

    own, duration, flat, paths, is_unusual = video_fields.read_fields(path)
    dates = {_DATES[0]: "".join(own.get("creation_time", []))}
    found = _combine("".join(own.pop("xmp", [])).encode(), dates, [], [], {facts.OWN: own})
    if words := Keywords.of(flat, paths):
        found = replace(found, keywords=(found.keywords or Keywords()) | words)
    return replace(found, duration=duration, is_unusual=is_unusual)


def _from_pillow(image: ImageFile.ImageFile) -> Metadata:
    exif = image.getexif()
    taken = exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal, "")
    windows = _split_xp(bytes(exif.get(ExifTags.Base.XPKeywords, b"")))
    stored = (IptcImagePlugin.getiptcinfo(image) or {}).get((2, 25)) or []
    listed = stored if isinstance(stored, list) else [stored]
    words = [_repaired(word.decode("utf-8", "surrogateescape")) for word in listed if word]
    groups = [
        ("Image", exif, ExifTags.TAGS),
        ("Photo", exif.get_ifd(ExifTags.IFD.Exif), ExifTags.TAGS),
        ("GPSInfo", exif.get_ifd(ExifTags.IFD.GPSInfo), ExifTags.GPSTAGS),
    ]
    fields = {
        f"{group}.{names.get(tag)}": [" ".join(map(str, v)) if isinstance(v, tuple) else str(v)]
        for group, values, names in groups
        for tag, v in values.items()
        if not isinstance(v, bytes)
    }
    xmp, dates = image.info.get("xmp") or b"", {_DATES[0]: str(taken)}
    return _combine(xmp, dates, words, windows, {facts.EXIF: fields})


def _wide_text(content: bytes) -> str:
    return content.decode("utf-16-le", "ignore")


def _split_xp(content: bytes) -> list[str]:
    return list(filter(None, map(tidy_tag, _wide_text(content).split(";"))))


def _combine(
    xmp: bytes,
    dates: dict[str, str],
    from_iptc: list[str],
    windows: list[str],
    sources: dict[str, facts.Fields],
    prefers_iptc: bool = False,
) -> Metadata:
    keywords = document = None
    with suppress(InputError):
        packet = Packet(xmp.rstrip(b"\0"))
        keywords = packet.keywords()
        fields = packet.fields(facts.field_names(facts.XMP))
        fields |= facts.changed_in_iptc(fields, sources[facts.IPTC]) if prefers_iptc else {}
        sources = sources | {facts.XMP: fields}
        document = next((id_ for key in _DOCUMENT_IDS for id_ in packet.values(key)), None)
        dates = dates | {key: "".join(packet.values(key)) for key in _DATES if ":" in key}
    if from_iptc and not keywords:
        keywords = Keywords.of(from_iptc)
    elif from_iptc and keywords and prefers_iptc:
        whole = {iptc.shortened(word): word for word in keywords.flat}
        keywords = replace(keywords, flat=tidy(whole.get(word, word) for word in from_iptc))
    if windows:
        keywords = keywords or Keywords()
        # Some programs join the words with commas, which would read as one more keyword.
        new = [w for w in windows if not {*map(tidy_tag, w.split(","))} <= {*keywords.flat}]
        keywords |= Keywords.of(new)
    taken = next(filter(None, (_parse(dates.get(key, "")) for key in _DATES)), None)
    return Metadata(taken, keywords, document=document, sources=sources)


def _parse(text: str) -> datetime | None:
    if match := _DATE.match(text.strip()):
        year, month, day, hour, minute, second = map(int, match.groups("0"))
        with suppress(ValueError):
            return datetime(year, month, day, hour, minute, second)
    return None
