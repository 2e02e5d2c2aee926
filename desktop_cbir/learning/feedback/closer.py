"""A closer look: a window of a photo, described again, counts beside the photo's own vectors."""

from dataclasses import astuple
from typing import NamedTuple

import numpy as np

from desktop_cbir import tuning
from desktop_cbir.base.arrays import Floats, Ints, locate
from desktop_cbir.records import Box
from desktop_cbir.vectors.channel import Channel


class CloserChannel(NamedTuple):
    """The windows of some of a library's `rows`: row `rows[i]` has bag i of `vectors`."""

    rows: Ints
    vectors: Channel

    def places(self, rows: Ints) -> tuple[Ints, Ints]:
        """Return which of some rows have a window, and the numbers of those windows' bags."""
        bags = locate(rows, self.rows)
        return (found := np.flatnonzero(bags >= 0)), bags[found]


def window_at(middle: Floats, sides: Floats | float) -> Box:
    """Return the window around a point whose sides are these shares of the picture's, or more.

    Its edges lie on a coarse grid, so that a photo has few windows to be stored.
    """
    cells = tuning.WINDOW_GRID
    sizes = np.ceil(sides * np.full(2, cells)).clip(max=cells)
    corner = np.rint(middle * cells - sizes / 2).clip(0, cells - sizes)
    return Box(*np.abs(np.r_[corner, corner + sizes] / cells).tolist())


def window_around(box: Box) -> Box:
    """Return the window that shows a drawn box, with a margin."""
    near, far = corners(box)
    return window_at((near + far) / 2, (far - near + 1 / tuning.WINDOW_GRID).clip(tuning.WINDOW))


def corners(box: Box) -> Floats:
    """Return a box's near and far corner, as (2, 2)."""
    return np.reshape(astuple(box), (2, 2))
