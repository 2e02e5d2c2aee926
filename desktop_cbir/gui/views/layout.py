"""Where each cell of a grid lies. It is arithmetic, so a million photos cost no more than ten."""

from dataclasses import dataclass

from PySide6.QtCore import QPoint, QRect

GAP, LINE_HEIGHT = 6, 30


@dataclass(frozen=True)
class GridLayout:
    """`count` square cells in rows. If there is a `cut`, a line comes before that cell."""

    count: int
    columns: int
    side: int
    cut: int | None = None

    @property
    def step(self) -> int:
        """Return the distance from one cell to the next."""
        return self.side + GAP

    @property
    def height(self) -> int:
        """Return the height of everything."""
        last = self.cell(self.count - 1).bottom() + GAP if self.count else 0
        return max(last, self.line().bottom())

    def line(self) -> QRect:
        """Return the band that holds the line, which is empty if there is none."""
        if self.cut is None:
            return QRect()
        rows = -(-self.cut // self.columns)
        return QRect(GAP, rows * self.step + GAP // 2, self.columns * self.step - GAP, LINE_HEIGHT)

    def cell(self, place: int) -> QRect:
        """Return a cell's square."""
        top = GAP
        if self.cut is not None and place >= self.cut:
            place, top = place - self.cut, self.line().bottom() + 1
        row, column = divmod(place, self.columns)
        return QRect(GAP + column * self.step, top + row * self.step, self.side, self.side)

    def nearest(self, point: QPoint) -> int:
        """Return the cell nearest to a point. There must be at least one."""
        first, last, top = 0, self.count - 1, GAP
        if self.cut is not None and self.cut < self.count and point.y() > self.line().center().y():
            first, top = self.cut, self.line().bottom() + 1
        elif self.cut:
            last = self.cut - 1
        column = min(max((point.x() - GAP) // self.step, 0), self.columns - 1)
        return min(first + max((point.y() - top) // self.step, 0) * self.columns + column, last)

    def between(self, top: int, bottom: int) -> range:
        """Return the cells that may show between two heights."""
        if not self.count:
            return range(0)
        right = self.columns * self.step
        first = self.nearest(QPoint(0, top))
        return range(
            first - self.cell(first).x() // self.step, self.nearest(QPoint(right, bottom)) + 1
        )

    def beside(self, place: int, rows: int) -> int:
        """Return the cell some rows below one, or above it."""
        square = self.cell(place)
        reach = self.side // 2 + GAP + LINE_HEIGHT if abs(rows) == 1 else abs(rows) * self.step
        return self.nearest(square.center() + QPoint(0, reach if rows > 0 else -reach))
