"""Boxes on pictures: which of them mark the same thing, and how they follow a turned picture."""

from collections.abc import Iterable
from typing import NamedTuple

from desktop_cbir.base.arrays import Floats
from desktop_cbir.records import Box

# Exif's orientations undo themselves, except for the two quarter turns.
_REVERSE = {6: 8, 8: 6}


class Place(NamedTuple):
    """A box on a photo, or on a video's frame at a moment."""

    box: Box
    seconds: float | None = None

    def is_at(self, other: "Place") -> bool:
        """Return whether two places mark the same thing."""
        return self.seconds == other.seconds and is_same_thing(self.box, other.box)


def as_boxes(edges: Floats) -> list[Box]:
    """Return (k, 4) edges as records."""
    return [Box(*each) for each in edges.astype(float).round(4).tolist()]


def is_same_thing(one: Box, other: Box) -> bool:
    """Return whether each of two boxes holds the other's middle, as two around one face do."""
    return all(
        outer.left <= (inner.left + inner.right) / 2 <= outer.right
        and outer.top <= (inner.top + inner.bottom) / 2 <= outer.bottom
        for outer, inner in ((one, other), (other, one))
    )


def same_thing(box: Box, boxes: Iterable[Box]) -> int | None:
    """Return the position of the first of some boxes that marks the same thing as `box`."""
    return next((at for at, each in enumerate(boxes) if is_same_thing(box, each)), None)


def turned(box: Box, orientation: int) -> Box:
    """Return where a box on a stored picture lies once an Exif orientation is applied."""
    across, down = (box.left, box.right), (box.top, box.bottom)
    if orientation >= 5:
        across, down = down, across
    if orientation in (2, 3, 6, 7):
        across = 1 - across[1], 1 - across[0]
    if orientation in (3, 4, 7, 8):
        down = 1 - down[1], 1 - down[0]
    return Box(across[0], down[0], across[1], down[1])


def turned_back(box: Box, orientation: int) -> Box:
    """Undo `turned`."""
    return turned(box, _REVERSE.get(orientation, orientation))
