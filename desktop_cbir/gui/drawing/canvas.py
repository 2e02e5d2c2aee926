"""A scrolling sheet of thumbnails that paints only what is on screen."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QPoint, QRect, Qt, Signal
from PySide6.QtGui import QColor, QHideEvent, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame

from desktop_cbir.base.arrays import NO_ROWS, Bools, Ints
from desktop_cbir.gui.drawing.cell import FOOT, PADDING, Look, paint_cell, toggle_area
from desktop_cbir.gui.drawing.layout import BAND, GAP, GridLayout
from desktop_cbir.gui.state.pictures import Aspect, Pictures, Tile
from desktop_cbir.gui.theme import colours
from desktop_cbir.library.browser import PhotoRow
from desktop_cbir.library.listing import Month
from desktop_cbir.records import Box
from desktop_cbir.search.locating import Moment

_LARGEST_STRIP_CELL = 120


class Canvas(QAbstractScrollArea):
    """With `strip`, it is one row of that many cells, as large as its width allows."""

    shown = Signal(object)
    drawn = Signal()

    def __init__(self, pictures: Pictures, name: str, strip: int = 0) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setFrameShape(QFrame.Shape.NoFrame)
        policy = Qt.ScrollBarPolicy
        self.setHorizontalScrollBarPolicy(policy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(
            policy.ScrollBarAlwaysOff if strip else policy.ScrollBarAlwaysOn
        )
        self._pictures, self._strip, self._wished_side = pictures, strip, 140
        self.ids: Ints = NO_ROWS
        self.chosen: Bools = np.zeros(0, bool)
        self.place = -1
        self.cells = GridLayout(0, 1, self._wished_side)
        self.line_target: int | None = None
        self.empty_text = ""
        self.toggles: tuple[bool, ...] = (True, False)
        self.buttons_below, self.fades, self.takes_boxes = False, True, False
        self.months: list[Month] = []
        self.subtitle_of: Callable[[PhotoRow], str] | None = None
        self.mark_of: Callable[[int], bool | None] = lambda _: None
        self.caption_of: Callable[[int], str] = lambda _: ""
        self.boxes_of: Callable[[list[int]], dict[int, Box | None]] = dict.fromkeys
        self.moments_of: Callable[[list[int]], dict[int, Moment]] = lambda _: {}
        self.is_drawn: Callable[[int], bool] = lambda _: False
        pictures.loaded.connect(self.repaint_cells)

    def repaint_cells(self) -> None:
        """Paint again, after a change of marks or captions."""
        self.viewport().update()

    def set_side(self, side: int) -> None:
        """Ask for cells of about this size. They grow a little to fill the width."""
        self._wished_side = side
        self.lay_out(self.cells.cut)

    def lay_out(self, cut: int | None) -> None:
        """Fit the cells to the width."""
        width, bar = self.viewport().width() - GAP, self.verticalScrollBar()
        columns = self._strip or max(1, width // (self._wished_side + GAP))
        side, foot = (
            max(40, width // columns - GAP),
            FOOT * bool(self.buttons_below or self.subtitle_of),
        )
        if self._strip:
            side = min(side, _LARGEST_STRIP_CELL)
            self.setFixedHeight(side + foot + 2 * GAP)
        old, top = self.cells, self.visible().start
        headed = [month.first for month in self.months]
        self.cells = GridLayout(len(self.ids), columns, side, cut, headed, foot)
        bar.setRange(0, max(0, self.cells.height - self.viewport().height()))
        bar.setPageStep(self.viewport().height())
        bar.setSingleStep(side // 3)
        if (old.columns, old.step) != (columns, self.cells.step) and top:
            bar.setValue(self.cells.cell(top).top() - GAP)
        self.repaint_cells()

    def set_strip(self, cells: int) -> None:
        """Change how many cells a strip has room for."""
        self._strip = cells
        self.lay_out(None)

    def scroll_to(self, place: int) -> None:
        """Bring a cell to the top, with its heading if it has one."""
        above = BAND if place in self.cells.headed else GAP
        self.verticalScrollBar().setValue(self.cells.cell(place).top() - above)

    def toggle_area(self, place: int, relevant: bool) -> QRect:
        """Return where a cell's yes or no button lies on the sheet."""
        return toggle_area(self.cells.cell(place), relevant, self.buttons_below)

    def visible(self) -> range:
        """Return the places of the cells on screen."""
        top = self.verticalScrollBar().value()
        return self.cells.between(top, top + self.viewport().height())

    def on_screen(self, area: QRect) -> QRect:
        """Return where an area of the sheet lies in the viewport."""
        return area.translated(0, -self.verticalScrollBar().value())

    def on_sheet(self, point: QPoint) -> QPoint:
        """Return where a point of the viewport lies on the sheet."""
        return point + QPoint(0, self.verticalScrollBar().value())

    def tile(self, place: int) -> Tile | None:
        """Return what is loaded for a cell."""
        photo = int(self.ids[place])
        return self._pictures.tile(photo, self._tile_side(), self.aspects([photo])[photo])

    def aspects(self, photos: list[int]) -> dict[int, Aspect]:
        """Return what to show of each photo."""
        boxes, moments = self.boxes_of(photos), self.moments_of(photos)
        return {photo: Aspect(boxes[photo], moments.get(photo)) for photo in photos}

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.lay_out(self.cells.cut)

    def hideEvent(self, event: QHideEvent) -> None:
        self._pictures.want(self.accessibleName(), {}, 0)

    def paintEvent(self, event: QPaintEvent) -> None:
        places, palette = self.visible(), colours()
        photos = self.ids[places.start : places.stop].tolist()
        side, complete = self._tile_side(), True
        self._pictures.want(self.accessibleName(), aspects := self.aspects(photos), side)
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(event.rect(), QColor(palette.base))
            if not photos:
                painter.setPen(QColor(palette.quiet))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(
                    self.viewport().rect().adjusted(40, 0, -40, 0), flags, self.empty_text
                )
            for place, photo in zip(places, photos, strict=True):
                current = place == self.place and self.hasFocus()
                selected, caption = bool(self.chosen[place]), self.caption_of(photo)
                box = aspects[photo], self.is_drawn(photo)
                tile, name = self._pictures.tile(photo, side, aspects[photo]), self.subtitle_of
                foot = name(tile.row) if name and tile and tile.row else "", self.buttons_below
                state = self.mark_of(photo), self.toggles, selected, current
                look = Look(*state, caption, *box, *foot, self.fades)
                complete &= tile is not None
                paint_cell(painter, self.on_screen(self.cells.cell(place)), tile, look, palette)
            self._paint_headings(painter, places)
            if self.cells.cut is not None and photos:
                self._paint_line(painter)
        self.shown.emit(photos)
        if complete:
            self.drawn.emit()

    def _tile_side(self) -> int:
        return round((self.cells.side - 2 * PADDING) * self.devicePixelRatioF())

    def _paint_headings(self, painter: QPainter, places: range) -> None:
        plain, bold = painter.font(), painter.font()
        bold.setBold(True)
        for month in self.months:
            if places.start <= month.first <= places.stop:
                band = self.on_screen(self.cells.band(month.first)).adjusted(2, 4, 0, 0)
                painter.setFont(bold)
                painter.setPen(QColor(colours().text))
                painter.drawText(band, Qt.AlignmentFlag.AlignVCenter, month.name)
                band.setLeft(band.left() + painter.fontMetrics().horizontalAdvance(month.name) + 10)
                painter.setFont(plain)
                painter.setPen(QColor(colours().quiet))
                painter.drawText(band, Qt.AlignmentFlag.AlignVCenter, f"{month.photos:,}")

    def _paint_line(self, painter: QPainter) -> None:
        band, accent = self.on_screen(self.cells.line()), QColor(colours().accent)
        text = "less likely from here" if self.cells.cut else "closest, but unlikely"
        text += "  ·  drag to move"
        reach, middle = painter.fontMetrics().horizontalAdvance(text) // 2 + 12, band.center()
        painter.setPen(QPen(accent, 1.5))
        painter.drawText(band, Qt.AlignmentFlag.AlignCenter, text)
        painter.drawLine(band.left(), middle.y(), middle.x() - reach, middle.y())
        painter.drawLine(middle.x() + reach, middle.y(), band.right(), middle.y())
        if self.line_target is not None:
            cell = self.on_screen(self.cells.cell(max(self.line_target - 1, 0)))
            left = cell.right() + 1 if self.line_target else cell.left() - GAP
            painter.fillRect(left, cell.top(), GAP, cell.height(), accent)
