"""Facts as fields of XMP and Exif, for a copy that must say what its original's sidecars did."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from desktop_cbir.media import facts
from desktop_cbir.media.facts import Facts

_PLACE_FIELDS = [facts.TABLE[level][facts.XMP] for level in ("country", "region", "town", "spot")]


@dataclass(frozen=True)
class FactFields:
    """Values by XMP property, and by exiv2's key for the programs that read only Exif."""

    xmp: dict[str, list[str]] = field(default_factory=dict)
    exif: dict[str, str] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.xmp)


def missing_facts(
    shown: Facts, own: Mapping[str, facts.Fields], sidecar: facts.Fields
) -> FactFields:
    """Return the fields that a file with its `own` sources needs, to have the facts `shown`."""
    inside = facts.resolve(own, lambda latitude, longitude: facts.Surroundings())
    xmp, exif = {name: sidecar[name] for name in _PLACE_FIELDS if sidecar.get(name)}, {}
    if shown.taken and shown.taken != inside.taken:
        xmp["exif:DateTimeOriginal"] = xmp["photoshop:DateCreated"] = [shown.taken.isoformat()]
        exif["Exif.Photo.DateTimeOriginal"] = f"{shown.taken.start:%Y:%m:%d %H:%M:%S}"
    if shown.position and shown.position != inside.position:
        for axis, signs, value in zip(
            ("Latitude", "Longitude"), ("NS", "EW"), shown.position, strict=True
        ):
            degrees, minutes = divmod(abs(value) * 60, 60)
            xmp[f"exif:GPS{axis}"] = [f"{degrees:.0f},{minutes:.8f}{signs[value < 0]}"]
            exif[f"Exif.GPSInfo.GPS{axis}"] = f"{degrees:.0f}/1 {minutes * 10**6:.0f}/{10**6} 0/1"
            exif[f"Exif.GPSInfo.GPS{axis}Ref"] = signs[value < 0]
    for fact, name in (
        ("title", "dc:title"),
        ("caption", "dc:description"),
        ("rating", "xmp:Rating"),
        ("lens", "exifEX:LensModel"),
    ):
        if (value := getattr(shown, fact)) not in (None, getattr(inside, fact)):
            xmp[name] = [str(value)]
    if shown.camera != inside.camera:
        xmp |= {name: sidecar.get(name, []) for name in ("tiff:Make", "tiff:Model")}
    if shown.people != inside.people:
        xmp["Iptc4xmpExt:PersonInImage"] = list(shown.people)
    stored, wanted = facts.orientations({**own, facts.SIDECAR: sidecar})
    if wanted != stored:
        xmp["tiff:Orientation"], exif["Exif.Image.Orientation"] = [str(wanted)], str(wanted)
    return FactFields(xmp, exif)
