"""Years and months beside the grid: one click on each reaches any month."""

from datetime import date

from PySide6.QtCore import QPoint, QRect, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from desktop_cbir.gui.theme import colours
from desktop_cbir.library.listing import Month

_TALLEST_ROW = 26


class Scrubber(QWidget):
    """The years that have photos, then the current one's months. `chosen` carries a `Month`."""

    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Years and months")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFixedWidth(self.fontMetrics().horizontalAdvance("0000May") + 22)
        self._months: list[Month] = []
        self._years: list[int] = []
        self.current: Month | None = None
        self.hide()

    def show_months(self, months: list[Month]) -> None:
        """Offer these months, in the grid's order."""
        self._months = [month for month in months if month.year]
        self._years = list(dict.fromkeys(month.year for month in self._months))
        self.setVisible(len(self._months) > 1)
        self.update()

    def point_at(self, month: Month | None) -> None:
        """Show which month is on screen."""
        if month != self.current:
            self.current = month
            self.setAccessibleDescription(month.name if month else "")
            self.update()

    def step(self, months: int) -> None:
        """Go some months further down the grid, or up."""
        if self.current in self._months:
            at = self._months.index(self.current) + months
            self._choose(self._months[min(max(at, 0), len(self._months) - 1)])

    def targets(self) -> list[tuple[QRect, str, Month]]:
        """Return each label's place, its text, and the month to which it leads."""
        year, middle = self.current.year if self.current else 0, self.width() // 2 + 2
        firsts = {month.year: month for month in reversed(self._months)}
        years = [(str(each), firsts[each]) for each in self._years]
        months = [(f"{date(2000, m.month, 1):%b}", m) for m in self._months if m.year == year]
        found = []
        for entries, left, width in (years, 0, middle), (months, middle, self.width() - middle):
            pitch = min(_TALLEST_ROW, (self.height() - 8) / max(len(entries), 1))
            for at, entry in enumerate(entries):
                top, bottom = 4 + round(at * pitch), 4 + round((at + 1) * pitch)
                found.append((QRect(left, top, width, bottom - top), *entry))
        return found

    def paintEvent(self, event: QPaintEvent) -> None:
        palette, current, line = colours(), self.current, self.fontMetrics().height() - 3
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            labels = [
                (
                    not current
                    or (month != current if area.left() else month.year != current.year),
                    area,
                    text,
                )
                for area, text, month in self.targets()
            ]
            taken: list[QRect] = []
            for is_other, area, text in sorted(labels, key=lambda label: label[0]):
                room = QRect(0, 0, area.width() - 2, max(line, area.height() - 2))
                room.moveCenter(area.center())
                if any(map(room.intersects, taken)):  # Too many years to name them all.
                    continue
                taken.append(room)
                if not is_other:
                    painter.setPen(QColor(palette.accent if self.hasFocus() else palette.tint))
                    painter.setBrush(QColor(palette.tint))
                    painter.drawRoundedRect(room, 5, 5)
                painter.setPen(QColor(palette.quiet if is_other else palette.text))
                painter.drawText(room, Qt.AlignmentFlag.AlignCenter, text)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._choose_at(event.position().toPoint())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._choose_at(event.position().toPoint())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key
        steps: dict[int, int] = {key.Key_Up: -1, key.Key_Down: 1}
        steps |= {key.Key_PageUp: -12, key.Key_PageDown: 12}
        self.step(steps[event.key()]) if event.key() in steps else event.ignore()

    def _choose_at(self, point: QPoint) -> None:
        for area, _, month in self.targets():
            if area.contains(point):
                self._choose(month)

    def _choose(self, month: Month) -> None:
        self.point_at(month)
        self.chosen.emit(month)
