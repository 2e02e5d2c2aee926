"""A scrolling sheet of thumbnails that paints only what is on screen."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QPoint, QRect, Qt, Signal
from PySide6.QtGui import QColor, QHideEvent, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame

from desktop_cbir.base.arrays import NO_ROWS, Bools, Ints
from desktop_cbir.base.text import counted
from desktop_cbir.gui.drawing.cell import Look, paint_cell, toggle_area
from desktop_cbir.gui.drawing.layout import GAP, GridLayout
from desktop_cbir.gui.state.pictures import Aspect, Pictures, Size, Tile
from desktop_cbir.gui.theme import colours
from desktop_cbir.library.browser import PhotoRow
from desktop_cbir.library.listing import Month
from desktop_cbir.records import Box
from desktop_cbir.search.locating import Moment


class Canvas(QAbstractScrollArea):
    """A strip is a single row, no higher than `strip` pixels. `pointed_at` is the hovered cell."""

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
        self._pictures, self._strip, self._row_height = pictures, strip, strip or 140
        self.ids: Ints = NO_ROWS
        self.chosen: Bools = np.zeros(0, bool)
        self.place = self.pointed_at = -1
        self.cells = GridLayout(np.empty(0), 1, self._row_height)
        self.line_target: int | None = None
        self.empty_text = ""
        self.toggles: tuple[bool, ...] = (True, False)
        self.fades, self.takes_boxes = True, False
        self.months: list[Month] = []
        self.subtitle_of: Callable[[PhotoRow], str] | None = None
        self.mark_of: Callable[[int], bool | None] = lambda _: None
        self.caption_of: Callable[[int], str] = lambda _: ""
        self.boxes_of: Callable[[list[int]], dict[int, Box | None]] = dict.fromkeys
        self.moments_of: Callable[[list[int]], dict[int, Moment]] = lambda _: {}
        self.is_drawn: Callable[[int], bool] = lambda _: False
        pictures.loaded.connect(self.repaint_cells)
        pictures.reshaped.connect(self._lay_out_again)

    def repaint_cells(self) -> None:
        """Paint again, after a change of marks or captions."""
        self.viewport().update()

    def set_row_height(self, height: int) -> None:
        """Ask for rows of about this height. Each grows or shrinks a little to fill the width."""
        self._row_height = height
        self._lay_out_again()

    def layout_of(self, photos: Ints, cut: int | None = None) -> GridLayout:
        """Return how some photos would lie here."""
        line = self.fontMetrics().height()
        return GridLayout(
            shapes=self._pictures.shapes_of(photos),
            width=self.viewport().width(),
            row_height=self._row_height,
            cut=cut,
            headed=[month.first for month in self.months],
            foot=(line + GAP) * bool(self.subtitle_of),
            band=line + 3 * GAP,
            is_strip=bool(self._strip),
        )

    def lay_out(self, cut: int | None) -> None:
        """Fit the rows to the width. The top one, or the selected photo, stays where it is."""
        bar, shown = self.verticalScrollBar(), self.visible()
        anchor = self.place if self.place in shown else shown.start
        offset = bar.value() - self.cells.cell(anchor).top() if shown and bar.value() else None
        self.cells = self.layout_of(self.ids, cut)
        if self._strip:
            self.setFixedHeight(self.cells.height)
        bar.setRange(0, max(0, self.cells.height - self.viewport().height()))
        bar.setPageStep(self.viewport().height())
        bar.setSingleStep(self._row_height // 3)
        if offset is not None and anchor < len(self.ids):
            bar.setValue(self.cells.cell(anchor).top() + offset)
        self.repaint_cells()

    def scroll_to(self, place: int) -> None:
        """Bring a cell to the top, with its heading if it has one."""
        above = self.cells.band_height if place in self.cells.headed else GAP
        self.verticalScrollBar().setValue(self.cells.cell(place).top() - above)

    def picture_area(self, place: int) -> QRect:
        """Return a cell on the sheet, without its foot."""
        return self.cells.cell(place).adjusted(0, 0, 0, -self.cells.foot)

    def toggle_area(self, place: int, relevant: bool) -> QRect:
        """Return where a cell's yes or no button lies on the sheet."""
        return toggle_area(self.picture_area(place), relevant, self.fontMetrics())

    def toggles_at(self, place: int) -> tuple[bool, ...]:
        """Return the marks that a cell offers now: only under the pointer, or with the focus."""
        is_focused = place == self.place and self.hasFocus()
        return self.toggles if is_focused or place == self.pointed_at else ()

    def moment_of(self, photo: int) -> Moment | None:
        """Return the frame that stands for a video."""
        return self.moments_of([photo]).get(photo)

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
        return self._pictures.tile(photo, self.aspects([photo])[photo])

    def aspects(self, photos: list[int]) -> dict[int, Aspect]:
        """Return what to show of each photo."""
        boxes, moments = self.boxes_of(photos), self.moments_of(photos)
        return {photo: Aspect(boxes[photo], moments.get(photo)) for photo in photos}

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out_again()

    def hideEvent(self, event: QHideEvent) -> None:
        self._pictures.want(self.accessibleName(), ())

    def paintEvent(self, event: QPaintEvent) -> None:
        places, palette = self.visible(), colours()
        photos = self.ids[places.start : places.stop].tolist()
        areas = [self.on_screen(self.picture_area(place)) for place in places]
        aspects, complete = self.aspects(photos), True
        sizes = map(self._in_device_pixels, areas)
        self._pictures.want(
            self.accessibleName(), zip(photos, aspects.values(), sizes, strict=False)
        )
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(event.rect(), QColor(palette.base))
            if not photos:
                painter.setPen(QColor(palette.quiet))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(
                    self.viewport().rect().adjusted(40, 0, -40, 0), flags, self.empty_text
                )
            for place, photo, area in zip(places, photos, areas, strict=True):
                look = Look(
                    mark=self.mark_of(photo),
                    toggles=self.toggles_at(place),
                    selected=bool(self.chosen[place]),
                    focused=place == self.place and self.hasFocus(),
                    caption=self.caption_of(photo),
                    aspect=aspects[photo],
                    drawn=self.is_drawn(photo),
                    fades=self.fades,
                )
                paint_cell(
                    painter, area, tile := self._pictures.tile(photo, look.aspect), look, palette
                )
                complete &= tile is not None
                if self.subtitle_of and tile and tile.row:
                    self._paint_subtitle(painter, area, self.subtitle_of(tile.row))
            self._paint_headings(painter, places)
            if self.cells.cut is not None and photos:
                self._paint_line(painter)
        self.shown.emit(photos)
        if complete:
            self.drawn.emit()

    def _lay_out_again(self) -> None:
        self.lay_out(self.cells.cut)

    def _in_device_pixels(self, area: QRect) -> Size:
        size = area.size() * self.devicePixelRatioF()
        return size.width(), size.height()

    def _paint_subtitle(self, painter: QPainter, picture: QRect, text: str) -> None:
        foot = QRect(picture.x(), picture.bottom(), picture.width(), self.cells.foot)
        painter.setPen(QColor(colours().quiet))
        short = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, foot.width())
        painter.drawText(foot, Qt.AlignmentFlag.AlignCenter, short)

    def _paint_headings(self, painter: QPainter, places: range) -> None:
        plain, bold = painter.font(), painter.font()
        bold.setBold(True)
        for month in self.months:
            if places.start <= month.first <= places.stop:
                band = self.on_screen(self.cells.band(month.first)).adjusted(4, 0, 0, 0)
                painter.setFont(bold)
                painter.setPen(QColor(colours().text))
                painter.drawText(band, Qt.AlignmentFlag.AlignVCenter, month.name)
                band.setLeft(band.left() + painter.fontMetrics().horizontalAdvance(month.name) + 10)
                painter.setFont(plain)
                painter.setPen(QColor(colours().quiet))
                painter.drawText(
                    band, Qt.AlignmentFlag.AlignVCenter, counted(month.photos, "photo")
                )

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
