"""Named faces as files hold them. A region there lies on the stored picture, before any turning."""

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from desktop_cbir.base.boxes import is_same_thing, turned, turned_back
from desktop_cbir.base.text import folded, tidy_text
from desktop_cbir.media import facts, formats
from desktop_cbir.records import Box

# Programs differ by about this share on the size of one picture.
_TOLERANCE = 0.02


class Region(NamedTuple):
    """A name, and the box of its face."""

    name: str
    box: Box


@dataclass(frozen=True)
class FaceNames:
    """What a file is to say of the faces in a picture of some `size`. Often that is nothing.

    `others` are names without a box, and the folded names in `removed` are to leave the file.
    """

    regions: tuple[Region, ...] = ()
    others: tuple[str, ...] = ()
    removed: frozenset[str] = frozenset()
    size: tuple[int, int] = (0, 0)

    def __bool__(self) -> bool:
        return bool(self.regions or self.removed)

    def before_turning(self, orientation: int) -> Self:
        """Return the same for the picture as it was before an Exif orientation was applied."""
        regions = tuple(Region(name, turned_back(box, orientation)) for name, box in self.regions)
        size = self.size[::-1] if orientation >= 5 else self.size
        return replace(self, regions=regions, size=size)

    def is_said_by(self, regions: Iterable[Region], names: Iterable[str]) -> bool:
        """Return whether a file with these regions and these names in all needs no change."""
        there = list(regions)
        is_complete = all(any(is_same(own, each) for each in there) for own in self.regions)
        return is_complete and self.removed.isdisjoint(map(folded, names))


def is_same(one: Region, other: Region) -> bool:
    """Return whether two regions give one face one name."""
    return folded(one.name) == folded(other.name) and is_same_thing(one.box, other.box)


def tidy_name(name: str) -> str:
    """Return a face's name in its stored form."""
    return tidy_text(" ".join(name.split()))[: facts.MAX_FACT_LENGTH]


def read_regions(
    sources: Mapping[str, facts.Fields], turn: int, path: str, size: tuple[int, int]
) -> list[Region]:
    """Return the named faces on the picture as it is shown. `size` is the file's upright one.

    They come from the source that names the people. One that was made for another size of picture
    is left out, since after a crop it could lie on another face.
    """
    source, orientation = facts.source_of(sources, "people"), facts.orientations(sources)[0]
    stored = size[::-1] if orientation >= 5 else size
    # A RAW file is never cropped, and some programs give the size of a turned picture as shown.
    is_checked = all(size) and formats.suffix(path) not in formats.RAW
    regions = []
    for text in sources[source].get(facts.REGIONS, []) if source else ():
        name, edges, applied = json.loads(text)
        fits = (_fits(applied, each, source == facts.SIDECAR) for each in (stored, size))
        if is_checked and all(applied) and not any(fits):
            continue
        left, top, right, bottom = (min(max(edge, 0), 1) for edge in edges)
        if left < right and top < bottom and (name := tidy_name(name)):
            box = turned(turned(Box(left, top, right, bottom), orientation), turn)
            regions.append(Region(name, box))
    return regions


def _fits(applied: list[float], size: tuple[int, int], is_beside: bool) -> bool:
    """A smaller copy often keeps the old size in its own metadata, so only its shape counts."""
    across, down = applied[0] / size[0], applied[1] / size[1]
    is_alike = math.isclose(across, down, rel_tol=_TOLERANCE)
    return is_alike and (math.isclose(across, 1, rel_tol=_TOLERANCE) or not is_beside)
