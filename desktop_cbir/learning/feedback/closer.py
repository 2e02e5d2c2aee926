"""A close-up is a piece of a photo that is described again, and counts beside the whole of it."""

from dataclasses import astuple
from typing import NamedTuple

import numpy as np

from desktop_cbir import tuning
from desktop_cbir.base.arrays import Floats, Ints, locate
from desktop_cbir.records import Box
from desktop_cbir.vectors.channel import Channel


class CloseUpChannel(NamedTuple):
    """The close-ups of some of a library's `rows`: row `rows[i]` has bag i of `vectors`."""

    rows: Ints
    vectors: Channel

    def find(self, rows: Ints) -> tuple[Ints, Ints]:
        """Return the indices of those of some rows that have a close-up, and of their bags."""
        bags = locate(rows, self.rows)
        return (found := np.flatnonzero(bags >= 0)), bags[found]


def close_up_at(middle: Floats, sides: Floats | float) -> Box:
    """Return the box around a point whose sides are these shares of the picture's, or more.

    Its edges lie on a coarse grid, so that a photo has few close-ups to be stored.
    """
    cells = tuning.CLOSE_UP_GRID
    sizes = np.ceil(sides * np.full(2, cells)).clip(max=cells)
    corner = np.rint(middle * cells - sizes / 2).clip(0, cells - sizes)
    return Box(*np.abs(np.r_[corner, corner + sizes] / cells).tolist())


def close_up_around(box: Box) -> Box:
    """Return the close-up that shows a drawn box, with a margin."""
    top_left, bottom_right = corners(box)
    sides = bottom_right - top_left + 1 / tuning.CLOSE_UP_GRID
    return close_up_at((top_left + bottom_right) / 2, sides.clip(tuning.CLOSE_UP_SIDE))


def corners(box: Box) -> Floats:
    """Return a box's top left and bottom right corner, as (2, 2)."""
    return np.reshape(astuple(box), (2, 2))


def holds(box: Box, point: Floats) -> bool:
    """Return whether a point lies in a box."""
    return bool(np.array_equal(point.clip(*corners(box)), point))
