"""Where each fact about a photo may be stored, and which source wins."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta, tzinfo
from typing import TypeVar

from desktop_cbir.base.text import tidy_text
from desktop_cbir.media.clocks import FARTHEST_ZONE, MAKERS_CLOCK, Evidence
from desktop_cbir.media.dates import DAY, TIME, Dated, date_in_name, parse_date

Value = TypeVar("Value")
# What one source holds: each field's values, as text.
Fields = Mapping[str, list[str]]

# In order of precedence. `OWN` is a video's or a PNG's own fields.
SIDECAR, XMP, EXIF, IPTC, OWN, TAKEOUT, NAME = SOURCES = (
    *("sidecar", "XMP", "Exif", "IPTC", "own", "Takeout", "name"),
)
# No property of its own: an XMP packet answers it with the boxes of its named faces.
REGIONS = "regions"
# The program that saved a packet last, which this one notes when it starts a list of regions.
WRITER, THIS_PROGRAM = "x:xmptk", "Desktop CBIR"
RATING = "xmp:Rating"
_APPLE = "com.apple.quicktime"

# For each fact, its fields in each source, the best first. A sidecar has those of XMP.
# Fields that are joined by "+" make one value together.
TABLE: dict[str, dict[str, str]] = {
    "taken": {
        XMP: "exif:DateTimeOriginal",
        EXIF: "Photo.DateTimeOriginal Image.DateTimeOriginal MakerNote.Date",
    },
    # The next two count only where no source has the one above, but see `_taken`.
    "given": {
        XMP: "photoshop:DateCreated",
        IPTC: "DateCreated+TimeCreated",
        OWN: f"{_APPLE}.creationdate date",
    },
    "created": {
        XMP: "exif:DateTimeDigitized xmp:CreateDate",
        EXIF: "Photo.DateTimeDigitized",
        IPTC: "DigitizationDate+DigitizationTime",
        OWN: f"creation_time {MAKERS_CLOCK}",
        TAKEOUT: "photoTakenTime",
        NAME: "date",
    },
    "position": {
        XMP: "exif:GPSLatitude+exif:GPSLatitudeRef+exif:GPSLongitude+exif:GPSLongitudeRef",
        EXIF: "GPSInfo.GPSLatitude+GPSInfo.GPSLatitudeRef"
        "+GPSInfo.GPSLongitude+GPSInfo.GPSLongitudeRef",
        OWN: f"{_APPLE}.location.iso6709 location",
        TAKEOUT: "geoData.latitude+geoData.longitude geoDataExif.latitude+geoDataExif.longitude",
    },
    "country": {XMP: "photoshop:Country", IPTC: "CountryName"},
    "region": {XMP: "photoshop:State", IPTC: "ProvinceState"},
    "town": {XMP: "photoshop:City", IPTC: "City"},
    "spot": {XMP: "Iptc4xmpCore:Location", IPTC: "SubLocation"},
    "camera": {
        XMP: "tiff:Make+tiff:Model",
        EXIF: "Image.Make+Image.Model",
        OWN: f"{_APPLE}.make+{_APPLE}.model com.android.manufacturer+com.android.model make+model",
    },
    "lens": {
        XMP: "exifEX:LensModel aux:Lens",
        EXIF: "Photo.LensModel MakerNote.Lens",
        OWN: f"{_APPLE}.camera.lens_model",
    },
    "rating": {XMP: RATING, EXIF: "Image.Rating"},
    "title": {
        XMP: "dc:title",
        EXIF: "Image.XPTitle",
        IPTC: "ObjectName",
        OWN: f"{_APPLE}.title title",
    },
    "caption": {
        XMP: "dc:description tiff:ImageDescription",
        EXIF: "Image.ImageDescription",
        IPTC: "Caption",
        OWN: f"{_APPLE}.description description",
        TAKEOUT: "description",
    },
    "people": {XMP: "mwg-rs:Regions+MP:RegionInfo+Iptc4xmpExt:PersonInImage", TAKEOUT: "people"},
    "regions": {XMP: f"{REGIONS} {WRITER}"},
    "orientation": {XMP: "tiff:Orientation", EXIF: "Image.Orientation"},
}
MAX_FACT_LENGTH = 10_000
_DATES, _DIGITAL_SINCE = ("taken", "given", "created"), 1990
_NUMBER = r"\d+(?:\.\d*)?(?:e-?\d+)?"
_ISO_6709 = re.compile(r"([+-]\d+\.?\d*)([+-]\d+\.?\d*)")
_NO_LENS = re.compile(r"unknown|n/a|none|\(|[-0. m]+(?:f[/0.]*)?$|\d+$", re.IGNORECASE)
_PLACEHOLDER = re.compile(
    r"""( ([A-Z]+\ ){0,2} D(?i:igital\ (still\ )?)C(?i:amera) (\ [A-Z0-9][-\w]*){0,2}
        | SONY\ DSC | SAMSUNG(\ CSC|\ CAMERA\ PICTURES)? | (TOSHIBA\ )?Exif.JPEG\w* | DCIM[\\/]\S+
        | <.*(?i:digimax|kenox|samsung).*> | My\ beautiful\ picture | LEAD\ Technologies\ Inc.*
        | default | oplus_\d+ | cof | dav | sdr | mde | oznor | edf | rbt | ptr | btr | bty | fbt
        )$""",
    re.VERBOSE,
)
_TAKEOUT_TIMES = "photoTakenTime", "creationTime"


@dataclass(frozen=True)
class Facts:
    """What the sources say of a photo. `place` is "Country|Region|Town", less what is unknown.

    `also_at` are other names by which that place is found.
    """

    taken: Dated | None = None
    position: tuple[float, float] | None = None
    place: str | None = None
    also_at: tuple[str, ...] = ()
    camera: str | None = None
    lens: str | None = None
    rating: int | None = None
    title: str | None = None
    caption: str | None = None
    people: tuple[str, ...] = ()
    is_rated_beside: bool = field(default=False, compare=False)


@dataclass(frozen=True)
class Surroundings:
    """What a gazetteer knows of a position. A name is empty if it is unknown."""

    country: str = ""
    region: str = ""
    town: str = ""
    other_names: tuple[str, ...] = ()
    zone: tzinfo | None = None


def field_names(source: str) -> set[str]:
    """Return every field of a source that holds a fact."""
    return {name for row in TABLE.values() for name in re.findall("[^ +]+", row.get(source, ""))}


def changed_in_iptc(xmp: Fields, iptc: Fields) -> dict[str, list[str]]:
    """Return the XMP fields that say something else than IPTC, which cuts long values off."""
    changed = {}
    for row in (row for row in TABLE.values() if IPTC in row):
        name = row[XMP].split()[0]
        text = " ".join(value for part in row[IPTC].split("+") for value in iptc.get(part, []))
        if text.strip() and not any(value.startswith(text.strip()) for value in xmp[name]):
            changed[name] = [text]
    return changed


def resolve(
    sources: Mapping[str, Fields],
    locate: Callable[[float, float], Surroundings],
    name: str = "",
    seconds: float | None = None,
) -> Facts:
    """Return each fact from the first source that has a sound value for it.

    `name` is the file's, and a video lasts so many `seconds`.
    """

    def first(fact: str, read: Callable[[list[list[str]]], Value | None]) -> Value | None:
        found = (read(values) for _, values in _entries(sources, fact))
        return next((value for value in found if value is not None), None)

    position = first("position", _position)
    around = locate(*position) if position else Surroundings()
    known = around.country, around.region, around.town
    written = [first(level, _text) or "" for level in ("country", "region", "town")]
    levels = [(own or other).replace("|", " ") for own, other in zip(written, known, strict=True)]
    others = [first("spot", _text) or "", *known, *around.other_names]
    camera, named = first("camera", _camera), date_in_name(name)
    # A Pixel names its files in UTC.
    clock = None if name.upper().startswith("PXL_") else named
    evidence = Evidence(sources.get(OWN, {}), timedelta(seconds=seconds or 0), around.zone, clock)
    return Facts(
        taken=_taken({**sources, NAME: {"date": [named.isoformat()] if named else []}}, evidence),
        position=position,
        place="|".join(filter(None, levels)) or others[0].replace("|", " ") or None,
        also_at=tuple(name for name in dict.fromkeys(others) if name and name not in levels),
        camera=camera,
        lens=first("lens", lambda values: _unless(_NO_LENS, _text(values))),
        rating=first("rating", _rating),
        title=first("title", lambda values: _told(values, camera)),
        caption=first("caption", lambda values: _told(values, camera)),
        people=_people(sources),
        is_rated_beside=rating_in(sources.get(SIDECAR, {})) is not None,
    )


def rating_in(packet: Fields) -> int | None:
    """Return the stars in the fields of some XMP."""
    return _rating([values]) if (values := packet.get(RATING)) else None


def orientations(sources: Mapping[str, Fields]) -> tuple[int, int]:
    """Return the Exif code by which the file is decoded, and the one that its sidecar asks for."""
    codes = {
        source: int(text)
        for source, values in _entries(sources, "orientation")
        if (text := _text(values)) and re.fullmatch("[1-8]", text)
    }
    own = codes.get(EXIF) or codes.get(XMP) or 1
    return own, codes.get(SIDECAR, own)


def sources_of_people(sources: Mapping[str, Fields]) -> list[str]:
    """Return the first source that names people. A list that this program made hides no other."""
    naming = [source for source, _ in _entries(sources, "people")]
    is_ours = naming[:1] == [SIDECAR] and sources[SIDECAR].get(WRITER) == [THIS_PROGRAM]
    return naming[: 1 + is_ours]


def _entries(sources: Mapping[str, Fields], fact: str) -> Iterator[tuple[str, list[list[str]]]]:
    for source in filter(sources.__contains__, SOURCES):
        for entry in TABLE[fact].get(XMP if source == SIDECAR else source, "").split():
            if any(values := [sources[source].get(name, []) for name in entry.split("+")]):
                yield source, values


def _taken(sources: Mapping[str, Fields], evidence: Evidence) -> Dated | None:
    """A sidecar is the user's own word. Other dates may only make the first more exact.

    But an earlier date that is given as a year or a month, or from the days of film, is that of
    a print, and the camera's is then the scanner's.
    """
    entries = [(fact, *entry) for fact in _DATES for entry in _entries(sources, fact)]
    dates = [
        (fact, source, found)
        for fact, source, values in sorted(entries, key=lambda entry: entry[1] != SIDECAR)
        if (found := _reading(source, " ".join(each[0] for each in values if each), evidence))
    ]
    if _is_corrected(sources.get(TAKEOUT, {}), dates):
        return next(found for _, source, found in dates if source == TAKEOUT)
    taken, is_final = None, False
    for fact, source, found in dates:
        is_print = fact == "given" and (found.precision < DAY or found.start.year < _DIGITAL_SINCE)
        if taken is None or found.narrows(taken):
            taken, is_final = found, is_final or source == SIDECAR or fact != "taken"
        elif is_print and not is_final and found.start < taken.start and not taken.narrows(found):
            taken, is_final = found, True
    return taken


def _reading(source: str, text: str, evidence: Evidence) -> Dated | None:
    found = parse_date(text)
    if found and found.precision == TIME and source in (OWN, TAKEOUT) and text.endswith("Z"):
        return (evidence.of_video if source == OWN else evidence.of_utc)(found.start)
    return found


def _is_corrected(takeout: Fields, dates: list[tuple[str, str, Dated]]) -> bool:
    """Return whether the user gave a photo another date in Google Photos, and none in a sidecar.

    Where Google found no date, it gives that of the upload.
    """
    said, uploaded = (parse_date("".join(takeout.get(name, []))) for name in _TAKEOUT_TIMES)
    if not said or (uploaded and abs(said.start - uploaded.start) <= FARTHEST_ZONE):
        return False
    return all(
        source != SIDECAR and not Dated(said.start).narrows(found) and gap > FARTHEST_ZONE
        for _, source, found in dates
        if source not in (TAKEOUT, NAME)
        for gap in [abs(found.start - said.start) - timedelta(days=found.precision < TIME)]
    )


def _told(values: list[list[str]], camera: str | None) -> str | None:
    """Return a title or a caption, unless it is only what the camera puts into every photo."""
    text = _unless(_PLACEHOLDER, _text(values))
    return None if text and {*text.lower().split()} <= {*(camera or "").lower().split()} else text


def _text(values: list[list[str]]) -> str | None:
    return next(filter(None, (tidy_text(text)[:MAX_FACT_LENGTH] for text in values[0])), None)


def _unless(pattern: re.Pattern[str], text: str | None) -> str | None:
    return None if text is None or pattern.match(text) else text


def _camera(values: list[list[str]]) -> str | None:
    """Many models repeat their maker, in a shorter form: NIKON CORPORATION's "NIKON D70"."""
    make, model = (" ".join((_text([each]) or "").split()) for each in values)
    if set(make.lower().split()) & set(model.lower().split()[:1]):
        return model
    return f"{make} {model}".strip() or None


def _rating(values: list[list[str]]) -> int | None:
    with suppress(ValueError, OverflowError):
        if -1 <= (stars := round(float(values[0][0]))) <= 5:
            return stars
    return None


def _people(sources: Mapping[str, Fields]) -> tuple[str, ...]:
    wanted = sources_of_people(sources)
    lists = (
        some
        for source, values in _entries(sources, "people")
        if source in wanted
        for some in values
    )
    names = (_text([[" ".join(name.split())]]) for some in lists for name in some)
    return tuple(dict.fromkeys(filter(None, names)))


def _position(values: list[list[str]]) -> tuple[float, float] | None:
    texts = [" ".join(each[:1]) for each in values]
    if len(texts) == 1:
        texts = list(match.groups()) if (match := _ISO_6709.match(texts[0])) else ["", ""]
    elif len(texts) == 4:
        texts = [" ".join(texts[:2]), " ".join(texts[2:])]
    with suppress(ValueError, ZeroDivisionError):
        latitude, longitude = map(_degrees, texts)
        if abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude or longitude):
            return latitude, longitude
    return None


def _degrees(text: str) -> float:
    """Read "38/1 42/1 30/1 N", "38,42.5N" or "-9.14". Some cameras write unused seconds as 0/0."""
    parts = re.findall(f"({_NUMBER})(?:/(\\d+))?", text.replace(" 0/0", ""))
    if not parts or text.startswith("0/0"):
        raise ValueError(text)
    size = sum(float(top) / float(under or 1) / 60**at for at, (top, under) in enumerate(parts))
    return -size if re.search(r"^\s*-|(?<![a-z])[SW]", text, re.IGNORECASE) else size
