"""All that a file says besides its pixels and keywords, to tell whether another says it too."""

import re
from collections.abc import Iterator, Mapping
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
    Orientation BitsPerSample SamplesPerPixel SampleFormat ExtraSamples ColorMap Compression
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
_CLIPPING_PATH = re.compile(rb"8BIM[\x07-\x0b]")
# What to call a field in a message, by a part of its name.
_IN_WORDS = {
    "rating": "rating",
    "gps": "position",
    "description|caption|comment": "caption",
    "title|objectname": "title",
    "date|time": "date",
    "history|^crs:|^darktable:": "edit history",
    "region|person": "named faces",
    r"\.(make|model|makernote)$": "camera data",
}


def in_words(field: str) -> str:
    """Return what a photographer would call a field."""
    names = (words for part, words in _IN_WORDS.items() if re.search(part, field, re.IGNORECASE))
    return next(names, field)


def significant(fields: Mapping[str, str]) -> dict[str, int]:
    """Return a hash of each value that says something of the photo. No stars is no rating."""
    return {
        name: formats.content_key(text.encode(errors="replace"))
        for name, text in fields.items()
        if re.split("[.:]", name)[-1] not in _ABOUT_THE_FILE
        and text.strip(" \0") not in ("", *["0"] * ("Rating" in name))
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
            yield datum.key(), datum.toString()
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
        plain = (*_PLAIN_SEGMENTS, *[jpeg.EXIF] * has_exif)
        for segment in jpeg.segments(content):
            is_plain = segment.startswith(plain, 4) or (
                segment.startswith(jpeg.PHOTOSHOP, 4) and not _CLIPPING_PATH.search(segment)
            )
            if segment[1:2] >= b"\xe0" and segment[4:] and not is_plain:
                blocks.append(("comment" if segment[1] == 0xFE else "block", segment[4:]))
    elif kind in ("PNG", "WEBP"):
        for name, data in chunks(content, kind):
            if name not in _PLAIN_CHUNKS and not data.startswith(_PLAIN_TEXTS):
                blocks.append(("comment" if name.endswith(b"Xt") else "block", data))
    for what, data in blocks:
        yield f"{what} of metadata {formats.content_key(data):x}", "present"
