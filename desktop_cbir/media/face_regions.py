"""Named faces as files hold them. A region there lies on the stored picture, before any turning."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from desktop_cbir.base.boxes import is_same_thing, same_thing, turned, turned_back
from desktop_cbir.base.text import folded, tidy_text
from desktop_cbir.media import facts, formats
from desktop_cbir.records import Box

# Programs differ by about this share on the size of one picture.
_TOLERANCE = 0.02


class Region(NamedTuple):
    """A name, and the box of its face."""

    name: str
    box: Box


class FileRegion(NamedTuple):
    """A region as it was read. It `fits` if it was made for a picture of this size."""

    region: Region
    fits: bool
    is_beside: bool


@dataclass(frozen=True)
class FaceNames:
    """What a file is to say of the faces in a picture of some `size`. Often that is nothing.

    The user's `own` regions go in. The `obsolete` ones go out, and so do all those of the folded
    names in `removed`. A new list of regions would hide what other programs wrote, so it also takes
    their `kept` regions and their `unplaced` names.
    """

    own: tuple[Region, ...] = ()
    obsolete: tuple[Region, ...] = ()
    removed: frozenset[str] = frozenset()
    kept: tuple[Region, ...] = ()
    unplaced: tuple[str, ...] = ()
    size: tuple[int, int] = (0, 0)

    def __bool__(self) -> bool:
        return bool(self.own or self.obsolete or self.removed)

    def before_turning(self, orientation: int) -> Self:
        """Return the same for the picture as it was before an Exif orientation was applied."""

        def back(regions: Iterable[Region]) -> tuple[Region, ...]:
            return tuple(Region(name, turned_back(box, orientation)) for name, box in regions)

        size = self.size[::-1] if orientation >= 5 else self.size
        return replace(
            self, own=back(self.own), obsolete=back(self.obsolete), kept=back(self.kept), size=size
        )

    def lacking(self, there: Sequence[Region]) -> list[Region]:
        """Return the own regions that are not among some."""
        return [own for own in self.own if not any(is_same(own, each) for each in there)]

    def drops(self, region: Region) -> bool:
        """Return whether a region is to leave the file."""
        return folded(region.name) in self.removed or any(is_same(region, e) for e in self.obsolete)


def is_same(one: Region, other: Region) -> bool:
    """Return whether two regions give one face one name."""
    return one.name == other.name and is_same_thing(one.box, other.box)


def tidy_name(name: str) -> str:
    """Return a face's name in its stored form."""
    return tidy_text(" ".join(name.replace("|", " ").split()))[: facts.MAX_FACT_LENGTH]


def read_regions(
    sources: Mapping[str, facts.Fields], turn: int, path: str, size: tuple[int, int]
) -> list[FileRegion]:
    """Return the named faces on the picture as it is shown. `size` is the file's upright one."""
    orientation = facts.orientations(sources)[0]
    stored = size[::-1] if orientation >= 5 else size
    # A RAW file is never cropped, and some programs give the size of a turned picture as shown.
    is_checked = all(size) and formats.suffix(path) not in formats.RAW
    found: list[FileRegion] = []
    for source in facts.sources_of_people(sources):
        earlier = [each.region.box for each in found]
        for text in sources[source].get(facts.REGIONS, []):
            name, edges, applied = json.loads(text)
            fits = (
                not (is_checked and all(applied))
                or _is_size(applied, stored)
                or _is_size(applied, size)
            )
            left, top, right, bottom = (min(max(edge, 0), 1) for edge in edges)
            box = turned(turned(Box(left, top, right, bottom), orientation), turn)
            if left < right and top < bottom and same_thing(box, earlier) is None:
                found.append(FileRegion(Region(name, box), fits, source == facts.SIDECAR))
    return found


def _is_size(applied: list[float], size: tuple[int, int]) -> bool:
    return all(math.isclose(*pair, rel_tol=_TOLERANCE) for pair in zip(applied, size, strict=True))
