"""Where each cell of a grid lies. It is arithmetic, so a million photos cost no more than ten."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

from PySide6.QtCore import QPoint, QRect

GAP, BAND = 6, 30


@dataclass(frozen=True)
class GridLayout:
    """`count` cells in rows: each a square, with a `foot` below it.

    A band comes before each of the `headed` cells, and before the `cut`, where it holds the line.
    """

    count: int
    columns: int
    side: int
    cut: int | None = None
    headed: Sequence[int] = ()
    foot: int = 0

    @property
    def step(self) -> int:
        """Return the distance from one row to the next."""
        return self.side + self.foot + GAP

    @property
    def height(self) -> int:
        """Return the height of everything."""
        return self._tops[-1]

    def line(self) -> QRect:
        """Return the band that holds the line, which is empty if there is none."""
        return QRect() if self.cut is None else self.band(self.cut)

    def band(self, place: int) -> QRect:
        """Return the band before a headed cell, or before the cut."""
        top = self._tops[bisect_right(self._starts, place) - 1] - BAND
        return QRect(GAP, top, self.columns * (self.side + GAP) - GAP, BAND - GAP // 2)

    def cell(self, place: int) -> QRect:
        """Return a cell, with its foot."""
        section = max(bisect_right(self._starts, place) - 1, 0)
        row, column = divmod(place - self._starts[section], self.columns)
        left, top = GAP + column * (self.side + GAP), self._tops[section] + row * self.step
        return QRect(left, top, self.side, self.side + self.foot)

    def nearest(self, point: QPoint) -> int:
        """Return the cell nearest to a point. There must be at least one."""
        section = bisect_right(self._tops, point.y() + BAND) - 1
        section = min(max(section, 0), bisect_right(self._starts, self.count - 1) - 1)
        first, end = [*self._starts, self.count][section : section + 2]
        column = min(max((point.x() - GAP) // (self.side + GAP), 0), self.columns - 1)
        row = min(
            max(point.y() - self._tops[section], 0) // self.step, (end - first - 1) // self.columns
        )
        return min(first + row * self.columns + column, end - 1)

    def between(self, top: int, bottom: int) -> range:
        """Return the cells that may show between two heights."""
        if not self.count:
            return range(0)
        right = self.columns * (self.side + GAP)
        return range(self.nearest(QPoint(0, top)), self.nearest(QPoint(right, bottom)) + 1)

    def beside(self, place: int, rows: int) -> int:
        """Return the cell some rows below one, or above it."""
        cell = self.cell(place)
        reach = cell.height() // 2 + GAP + BAND if abs(rows) == 1 else abs(rows) * self.step
        return self.nearest(cell.center() + QPoint(0, reach if rows > 0 else -reach))

    @cached_property
    def _banded(self) -> set[int]:
        return {*self.headed, *([] if self.cut is None else [self.cut])}

    @cached_property
    def _starts(self) -> list[int]:
        return sorted({0, *self._banded})

    @cached_property
    def _tops(self) -> list[int]:
        """The top of each section's first row, and then the end of all."""
        sizes = (end - start for start, end in pairwise([*self._starts, self.count]))
        heights = [-(-size // self.columns) * self.step + BAND for size in sizes]
        heights[-1] -= BAND
        return list(accumulate(heights, initial=BAND if 0 in self._banded else GAP))
