"""Justified rows: where each photo lies, in its own shape. Arrays keep a million quick."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QPoint, QRect

from desktop_cbir.base.arrays import Floats, Ints

GAP = 4
# A cell's width over its height: the least, that of a photo of unknown size, and the most.
_NARROWEST, USUAL_SHAPE, _WIDEST = 0.4, 1.5, 6
# A row is stretched to fill the width only up to this many times the wished height.
_TALLEST, _TALLEST_LAST = 1.6, 1.2


class GridLayout:
    """Cells of some `shapes`, in rows of about a `row_height` that each fill the `width`.

    Each cell has a `foot` below it. A `band` of that height comes before each of the `headed`
    cells, and before the `cut`, where it holds the line. A strip is one row, however many.
    """

    def __init__(
        self,
        shapes: Floats,
        width: int,
        row_height: int,
        cut: int | None = None,
        headed: Sequence[int] = (),
        foot: int = 0,
        band: int = 28,
        is_strip: bool = False,
    ) -> None:
        self.count, self.cut, self.headed = len(shapes), cut, headed
        self.row_height, self.foot, self.band_height = row_height, foot, band
        self._width = max(width - 2 * GAP, 1)
        widest = max(1, min(_WIDEST, self._width / row_height))
        known = np.where(shapes > 0, shapes, USUAL_SHAPE).astype(np.float32)
        self._edges = np.append(0, np.cumsum(known.clip(_NARROWEST, widest), dtype=float))
        banded = sorted({*headed, *([] if cut is None else [cut])})
        sections = sorted({0, *banded, self.count})
        # Row r has the cells from `_starts[r]` to `_starts[r + 1]`.
        self._starts = np.array(sections) if is_strip else self._broken(sections)
        room = (self._width - GAP * (np.diff(self._starts) - 1)).clip(1)
        stretch = np.where(np.isin(self._starts[1:], sections), _TALLEST_LAST, _TALLEST)
        filling = room / np.diff(self._edges[self._starts])
        self._scales = np.minimum(filling, row_height * (1 if is_strip else stretch))
        self._heights = np.rint(self._scales).astype(int).clip(1)
        steps = np.append(GAP, self._heights + foot + GAP) + band * np.isin(self._starts, banded)
        self._tops = np.cumsum(steps)

    @property
    def height(self) -> int:
        """Return the height of everything."""
        return int(self._tops[-1])

    @property
    def columns(self) -> int:
        """Return about how many cells a row has."""
        return max(1, round(self._width / (USUAL_SHAPE * self.row_height)))

    def line(self) -> QRect:
        """Return the band that holds the line, which is empty if there is none."""
        return QRect() if self.cut is None else self.band(self.cut)

    def band(self, place: int) -> QRect:
        """Return the band before a headed cell, or before the cut."""
        top = int(self._tops[self._row_of(place)]) - self.band_height
        return QRect(GAP, top, self._width, self.band_height - GAP)

    def cell(self, place: int) -> QRect:
        """Return a cell, with its foot."""
        row = self._row_of(place)
        first, scale = int(self._starts[row]), float(self._scales[row])
        left, right = (
            round((self._edges[at] - self._edges[first]) * scale) for at in (place, place + 1)
        )
        height = int(self._heights[row]) + self.foot
        return QRect(
            GAP * (1 + place - first) + left, int(self._tops[row]), max(right - left, 1), height
        )

    def nearest(self, point: QPoint) -> int:
        """Return the cell nearest to a point. There must be at least one."""
        return self._in_row(self._row_at(point.y()), point.x())

    def between(self, top: int, bottom: int) -> range:
        """Return the cells that may show between two heights."""
        if not self.count:
            return range(0)
        first = self._row_at(top)
        first += top >= self._tops[first] + self._heights[first] + self.foot
        return range(self._starts[first], self._starts[self._row_at(bottom) + 1])

    def fitting(self, height: int) -> int:
        """Return how many cells the whole rows above a height have, or else the first row."""
        rows = max(1, int(self._tops[1:].searchsorted(height + GAP, "right")))
        return int(self._starts[min(rows, len(self._starts) - 1)])

    def beside(self, place: int, rows: int) -> int:
        """Return the cell some rows below one, or above it."""
        row = min(max(self._row_of(place) + rows, 0), len(self._heights) - 1)
        return self._in_row(row, self.cell(place).center().x())

    def _broken(self, sections: list[int]) -> Ints:
        """Return each row's first cell, and the count. A cell joins a row if half of it fits."""
        edges = self._edges * self.row_height + GAP * np.arange(self.count + 1)
        middles, starts = (edges[:-1] + edges[1:]) / 2, []
        following = memoryview(middles.searchsorted(edges[:-1] + self._width))
        for place, end in pairwise(sections):
            while place < end:
                starts.append(place)
                place = following[place] if following[place] > place else place + 1
        return np.array([*starts, self.count])

    def _row_of(self, place: int) -> int:
        return int(self._starts.searchsorted(place, "right")) - 1

    def _row_at(self, y: int) -> int:
        return min(max(int(self._tops.searchsorted(y, "right")) - 1, 0), len(self._heights) - 1)

    def _in_row(self, row: int, x: int) -> int:
        places = range(self._starts[row], self._starts[row + 1])
        return next(
            (place for place in places if x <= self.cell(place).right() + GAP // 2), places[-1]
        )
