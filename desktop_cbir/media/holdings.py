"""All that a file says besides its pixels and keywords, to tell whether another says it too."""

import ctypes
import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from desktop_cbir.errors import InputError
from desktop_cbir.media import formats, jpeg
from desktop_cbir.media.keyword_fields import IPTC_KEYWORDS

# Fields that say how, when or by what a file was saved, and nothing of the photo. Any field that
# is not listed here counts, so an unknown one keeps its file out of the trash.
_ABOUT_THE_FILE = frozenset(
    """
    ImageWidth ImageLength PixelXDimension PixelYDimension XResolution YResolution ResolutionUnit
    BitsPerSample SamplesPerPixel SampleFormat ExtraSamples ColorMap Compression
    CompressedBitsPerPixel Predictor PhotometricInterpretation PlanarConfiguration NewSubfileType
    YCbCrPositioning YCbCrSubSampling ComponentsConfiguration ColorSpace ColorMode ICCProfile
    InterColorProfile RowsPerStrip StripOffsets StripByteCounts TileWidth TileLength TileOffsets
    TileByteCounts ExifTag GPSTag InteroperabilityTag XMLPacket IPTCNAA Padding OffsetSchema
    ExifVersion FlashpixVersion GPSVersionID RecordVersion ModelVersion CharacterSet XPKeywords
    Software ProcessingSoftware CreatorTool DateTime SubSecTime OffsetTime ModifyDate MetadataDate
    InstanceID DocumentID NativeDigest LegacyIPTCDigest format about xmptk
    """.split()  # noqa: SIM905
)
# The other groups are the thumbnail's and those that exiv2 decodes from the maker's notes.
_EXIF_GROUPS = "Image", "Photo", "GPSInfo"
_PLAIN_SEGMENTS = (
    *(b"JFIF\0", b"JFXX\0", b"Adobe", b"ICC_PROFILE\0", b"Ducky", b"Lavc", b"CREATOR: gd-jpeg"),
    *(jpeg.XMP, jpeg.MPF),
)
_PLAIN_CHUNKS = (
    *(b"IHDR", b"PLTE", b"IDAT", b"IEND", b"tRNS", b"pHYs", b"sRGB", b"gAMA", b"cHRM", b"iCCP"),
    *(b"sBIT", b"bKGD", b"tIME", b"eXIf", b"VP8 ", b"VP8L", b"VP8X", b"ALPH", b"ICCP", b"EXIF"),
    b"XMP ",
)
_PLAIN_TEXTS = b"Software\0", b"date:", b"XML:com.adobe.xmp", b"Raw profile"
# Photoshop's resources for a caption, a copyright flag that is set, an address, and paths.
_PHOTOSHOP_WORK = re.compile(rb"8BIM(\x03\xf0|\x04\x0a\0{5}\x01\x01|\x04\x0b|[\x07-\x0b])")
_EMPTY_EXIF_BYTES = 24
_FRACTION = re.compile(r"(-?\d+)/(\d+)")
# Values that mean the same as no field, by a part of the field's name.
_DEFAULTS = {
    "Rating": "0",
    "Orientation": "1",
    "UserComment": r"(charset=\w+|binary comment|[0 \0])*",
}
_BY_A_USER = re.compile(r"user\..*(tag|rating|comment|label)", re.IGNORECASE)
_FINDER_ATTRIBUTES = [
    f"com.apple.metadata:{name}" for name in ("_kMDItemUserTags", "kMDItemFinderComment")
]
_LONGEST_ATTRIBUTE = 65_536
# What to call a field in a message, by a part of its name.
_IN_WORDS = {
    "rating": "rating",
    "gps": "position",
    "description|caption|comment": "caption",
    "title|objectname": "title",
    "date|time": "date",
    "history|^crs:|^darktable:": "edit history",
    "region|person": "named faces",
    "orientation": "way up",
    "rights|copyright|artist|creator": "copyright or author",
    r"^exif\.": "camera data",
    "^block": "unknown metadata",
}


def in_words(field: str) -> str:
    """Return what a photographer would call a field."""
    names = (words for part, words in _IN_WORDS.items() if re.search(part, field, re.IGNORECASE))
    return next(names, field)


def significant(fields: Mapping[str, str]) -> dict[str, int]:
    """Return a hash of each value that says something of the photo."""

    def says_nothing(name: str, text: str) -> bool:
        defaults = (pattern for part, pattern in _DEFAULTS.items() if part in name)
        is_default = not text or any(re.fullmatch(pattern, text) for pattern in defaults)
        return is_default or re.split("[.:]", name)[-1] in _ABOUT_THE_FILE

    return {
        name: formats.content_key(text.encode(errors="replace"))
        for name, text in fields.items()
        if not says_nothing(name, text.strip(" \0"))
    }


def read_holdings(path: str) -> dict[str, int]:
    """Return a hash of each field inside a still that is not RAW. For workers only."""
    from desktop_cbir.media import metadata

    content, kind = Path(path).read_bytes(), formats.container(path)
    fields = dict(_of_the_picture(path))
    try:
        image = metadata.open_exiv2(bytearray(content))
        fields |= dict(_of_exiv2(image))
        fields |= dict(_of_the_container(content, kind, has_exif=not image.exifData().empty()))
    except (InputError, *metadata.BROKEN):
        fields["metadata that cannot be read"] = str(formats.content_key(content))
    return significant(fields)


def read_attributes(path: str) -> dict[str, int]:
    """Return a hash of each tag list, rating and comment that a file manager keeps with a file."""
    values: dict[str, bytes] = {}
    with suppress(OSError):
        if sys.platform == "linux":
            values = {
                name: os.getxattr(path, name)
                for name in os.listxattr(path)
                if _BY_A_USER.match(name)
            }
        elif sys.platform == "darwin":
            for name in _FINDER_ATTRIBUTES:
                value = ctypes.create_string_buffer(_LONGEST_ATTRIBUTE)
                size = ctypes.CDLL(None).getxattr(
                    os.fsencode(path), name.encode(), value, ctypes.c_size_t(len(value)), 0, 0
                )
                values |= {name: value.raw[:size]} if size > 0 else {}
    return {name: formats.content_key(value) for name, value in values.items()}


def _as_number(fraction: re.Match[str]) -> str:
    """Programs write one number as different fractions."""
    top, bottom = map(int, fraction.groups())
    return f"{top / bottom if bottom else 0:.7g}"


def _of_the_picture(path: str) -> Iterator[tuple[str, str]]:
    from desktop_cbir.media import colour
    from desktop_cbir.media.decode import open_picture

    with open_picture(path) as image:
        if (profile := image.info.get("icc_profile")) and not colour.is_srgb(profile):
            yield "colour profile", profile.hex()
        if image.has_transparency_data:
            alpha = image.convert("RGBA").getchannel("A")
            if alpha.getextrema()[0] != 255:
                yield "transparency", str(formats.content_key(alpha.tobytes()))


def _of_exiv2(image: Any) -> Iterator[tuple[str, str]]:
    from desktop_cbir.media import metadata
    from desktop_cbir.media.keywords import Keywords, levels
    from desktop_cbir.media.xmp import Packet

    for datum in image.exifData():
        if datum.groupName() in _EXIF_GROUPS:
            yield datum.key(), _FRACTION.sub(_as_number, datum.toString())
    keywords = metadata.from_exiv2(image).keywords or Keywords()
    tags = levels(keywords.tags())
    for datum in image.iptcData():
        text = metadata.iptc_text(datum)
        if datum.key() != IPTC_KEYWORDS or text.strip() not in tags:
            # A field of IPTC may be repeated, so its value is part of its name.
            yield f"{text!r:.40} in {datum.key()}", text
    if keywords.problem:
        yield "overlong keyword", repr(keywords)
    if packet := metadata.xmp_bytes(image):
        yield from Packet(packet).properties().items()


def _of_the_container(
    content: bytes, kind: str | None, has_exif: bool
) -> Iterator[tuple[str, str]]:
    """Yield the comments, and the blocks that exiv2 does not read."""
    from desktop_cbir.media.extras import chunks

    blocks = []
    if kind == "JPEG":
        for segment in jpeg.segments(content):
            is_plain = segment.startswith(_PLAIN_SEGMENTS, 4) or (
                segment.startswith(jpeg.PHOTOSHOP, 4) and not _PHOTOSHOP_WORK.search(segment)
            )
            if segment.startswith(jpeg.EXIF, 4):
                is_plain = has_exif or len(segment) <= _EMPTY_EXIF_BYTES
            if segment[1:2] >= b"\xe0" and segment[4:] and not is_plain:
                blocks.append(("comment" if segment[1] == 0xFE else "block", segment[4:]))
    elif kind in ("PNG", "WEBP"):
        for name, data in chunks(content, kind):
            if name not in _PLAIN_CHUNKS and not data.startswith(_PLAIN_TEXTS):
                blocks.append(("comment" if name.endswith(b"Xt") else "block", data))
    for what, data in blocks:
        yield f"{what} of metadata {formats.content_key(data):x}", "present"
