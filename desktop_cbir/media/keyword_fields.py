"""Where other programs keep keywords. Reading, adding and removing all go by these two tables."""

from dataclasses import dataclass
from typing import NamedTuple

FLAT, PATHS = "dc:subject", "lr:hierarchicalSubject"
DIGIKAM, ACDSEE = "digiKam:TagsList", "acdsee:keywords"
CATEGORIES, MWG = "acdsee:categories", "mwg-kw:Keywords"
IPTC_KEYWORDS, XP_KEYWORDS = "Iptc.Application2.Keywords", "Exif.Image.XPKeywords"
SHORT, LONG = "short", "long"

# The XMP fields that hold a hierarchy, and what stands between two levels. None is nested XML.
SEPARATORS = {
    PATHS: "|",
    "mediapro:CatalogSets": "|",
    ACDSEE: "|",
    CATEGORIES: None,
    MWG: None,
    DIGIKAM: "/",
    "MicrosoftPhoto:LastKeywordXMP": "/",
    "MicrosoftPhoto_1_:LastKeywordXMP": "/",
}
XMP_FIELDS = FLAT, *SEPARATORS


class Program(NamedTuple):
    """`style` is the sidecar that it reads for a RAW file: photo.xmp is short, photo.ext.xmp long.

    It prefers `field` to the two that are always written. A sidecar with a property that starts
    with its `sign` shows that it is in use.
    """

    title: str
    style: str | None
    field: str | None
    sign: str | None
    advice: str


PROGRAMS = {
    "lightroom": Program(
        *("Lightroom", SHORT, None, "crs:"),
        "It reads sidecars for RAW files only, so embed the keywords in JPEG, TIFF and DNG. "
        "Then choose Metadata › Read Metadata from Files.",
    ),
    "digikam": Program(
        *("digiKam", LONG, DIGIKAM, "digiKam:"),
        "As installed it reads no sidecars. Tick “Read from sidecar files” in Settings › "
        "Configure digiKam › Metadata › Sidecars, then choose Album › Reread Metadata From Files.",
    ),
    "darktable": Program(
        *("darktable", LONG, None, "darktable:"),
        "Tick “look for updated XMP files on startup” in Preferences › Storage, and keep the "
        "XMP edit when it asks. Otherwise it writes over sidecars that it has not read.",
    ),
    "immich": Program(
        *("Immich", LONG, DIGIKAM, None),
        "Run Discover and Sync under Administration › Jobs › Sidecar metadata.",
    ),
    "acdsee": Program(
        *("ACDSee", SHORT, ACDSEE, "acdsee:keywords"),
        "It uses sidecars for RAW files, so embed the keywords in the others. Then catalog the "
        "files again.",
    ),
    "windows": Program(
        *("Windows Explorer", None, None, None),
        "It reads no sidecars, so embed the keywords.",
    ),
}


@dataclass(frozen=True)
class Audience:
    """The programs that an export is for. They were `chosen`, or else their sidecars were seen."""

    programs: tuple[str, ...] = ()
    chosen: bool = False

    @property
    def fields(self) -> frozenset[str]:
        """Return the further fields that they prefer."""
        return frozenset(filter(None, (PROGRAMS[name].field for name in self.programs)))

    @property
    def styles(self) -> list[str]:
        """Return the sidecars that they read for a RAW file."""
        return sorted({style for name in self.programs if (style := PROGRAMS[name].style)})
