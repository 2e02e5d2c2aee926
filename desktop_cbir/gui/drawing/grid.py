"""A sheet of thumbnails that answers the mouse and the keys."""

import os

import numpy as np
from PySide6.QtCore import QEvent, QPoint, Qt, Signal
from PySide6.QtGui import QCursor, QFocusEvent, QHelpEvent, QKeyEvent, QKeySequence, QMouseEvent
from PySide6.QtWidgets import QApplication, QToolTip

from desktop_cbir.base.arrays import Ints
from desktop_cbir.base.text import counted, readable
from desktop_cbir.gui.drawing.canvas import Canvas
from desktop_cbir.gui.drawing.layout import GAP
from desktop_cbir.gui.widgets import tooltip

Key, Modifier = Qt.Key, Qt.KeyboardModifier
MARK_KEYS: dict[int, bool | None] = {Key.Key_P: True, Key.Key_X: False, Key.Key_U: None}
STAR_KEYS: dict[int, int] = {Key.Key_0 + stars: stars for stars in range(6)}


class PhotoGrid(Canvas):
    """Its signals carry photo ids. `marked` adds True, False or None, and `rated` the stars."""

    marked = Signal(object)
    rated = Signal(object, int)
    selection_changed = Signal(object)
    enlarged = Signal(object)
    dragged = Signal(object)
    confirmed = Signal()
    line_moved = Signal(object)

    _anchor = 0
    _pressed_at: QPoint | None = None

    @property
    def current(self) -> int | None:
        """Return the photo that the keys act on."""
        return int(self.ids[self.place]) if self.place >= 0 else None

    def selection(self) -> Ints:
        """Return the selected photos, in the order shown."""
        return self.ids[self.chosen]

    def show_photos(self, ids: Ints, cut: int | None = None, from_top: bool = False) -> None:
        """Replace the photos. Unless `from_top`, those that remain stay selected."""
        selected, current = self.selection(), self.current
        place, self.pointed_at = self.place, -1 if from_top else self.pointed_at
        self.ids, self.line_target = ids, None
        self.chosen = np.isin(ids, selected[:0] if from_top else selected)
        found = np.flatnonzero(ids == current) if current and not from_top else ids[:0]
        self._anchor = self.place = int(found[0]) if len(found) else -1
        self.lay_out(cut)
        if from_top:
            self.verticalScrollBar().setValue(0)
        elif len(selected) == 1 and self.place < 0 and len(ids):
            self.go_to(place)  # The photo left the list, say by being tagged.
        if self.current != current or len(self.selection()) != len(selected):
            self.selection_changed.emit(self)

    def deselect(self) -> None:
        """Select nothing, without announcing it."""
        self.chosen[:] = False
        self.repaint_cells()

    def select_none(self) -> None:
        """Select nothing."""
        self.chosen[:] = False
        self._announce(-1)

    def select_all(self) -> None:
        """Select every photo."""
        self.chosen[:] = True
        self._announce(max(self.place, 0) if len(self.ids) else -1)

    def go_to(self, place: int, modifiers: Qt.KeyboardModifier = Modifier.NoModifier) -> None:
        """Move to a cell and select it: Shift extends the selection, and Control adds to it."""
        if not len(self.ids):
            return
        place = min(max(place, 0), len(self.ids) - 1)
        if modifiers & Modifier.ControlModifier:
            self.chosen[place] ^= True
        else:
            self._anchor = max(self._anchor, 0) if modifiers & Modifier.ShiftModifier else place
            self.chosen[:] = False
            self.chosen[min(place, self._anchor) : max(place, self._anchor) + 1] = True
        cell, bar = self.cells.cell(place), self.verticalScrollBar()
        lowest = cell.bottom() + GAP - self.viewport().height()
        bar.setValue(
            min(
                max(bar.value(), lowest),
                cell.top() - (self.cells.band_height if self.months else GAP),
            )
        )
        self._announce(place)

    def mark_and_advance(self, relevant: bool | None) -> None:
        """Mark the selection, and move on from a single photo."""
        if not self.chosen.any():
            self.go_to(self.place if self.place >= 0 else self.visible().start)
        if len(photos := self.selection()):
            self.marked.emit((photos.tolist(), relevant))
        if len(photos) == 1:
            self.go_to(self.place + 1)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        if event.matches(QKeySequence.StandardKey.SelectAll):
            self.select_all()
        elif key in (Key.Key_Return, Key.Key_Enter):
            self.confirmed.emit()
        elif key in MARK_KEYS and not event.modifiers() & Modifier.ControlModifier:
            self.mark_and_advance(MARK_KEYS[key])
        elif key in STAR_KEYS and not event.modifiers() & Modifier.ControlModifier:
            if self.chosen.any():
                self.rated.emit(self.selection(), STAR_KEYS[key])
        elif key == Key.Key_Space and len(self.ids):
            self.go_to(max(self.place, 0))
            self.enlarged.emit(self)
        elif key == Key.Key_L and self.cells.cut is not None and self.place >= 0:
            self.line_moved.emit(self.place + 1)
        elif (target := self._target_of(key)) is not None:
            self.go_to(target, event.modifiers() & Modifier.ShiftModifier)
        else:
            event.ignore()

    def focusInEvent(self, event: QFocusEvent) -> None:
        if self.place < 0 and event.reason() == Qt.FocusReason.TabFocusReason:
            self.go_to(self.visible().start)
        if self.place >= 0:
            self.selection_changed.emit(self)
        self.repaint_cells()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = self.on_sheet(event.position().toPoint())
        place, left = self._place_at(point), event.button() == Qt.MouseButton.LeftButton
        if place is None:
            if left and self.cells.line().contains(point):
                self.line_target = self.cells.cut
            elif left:
                self.select_none()
        elif left and (relevant := self._toggle_at(place, point)) is not None:
            photo = int(self.ids[place])
            self.marked.emit(([photo], None if self.mark_of(photo) is relevant else relevant))
        else:
            self._pressed_at = point if left and not event.modifiers() else None
            if not self.chosen[place] or (left and event.modifiers()):
                self.go_to(place, event.modifiers())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        point = self.on_sheet(event.position().toPoint())
        if (place := self._place_at(point)) is not None and self._toggle_at(place, point) is None:
            self.go_to(place)
            self.enlarged.emit(self)
        else:
            self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = self.on_sheet(event.position().toPoint())
        self._point_at(self._place_at(point))
        travelled = (point - (self._pressed_at or point)).manhattanLength()
        on_line = self.line_target is not None or self.cells.line().contains(point)
        self.viewport().setCursor(
            Qt.CursorShape.SizeVerCursor if on_line else Qt.CursorShape.ArrowCursor
        )
        if self.line_target is not None and len(self.ids):
            place, y = self.cells.nearest(point), int(event.position().y())
            self.line_target = place + (point.x() > self.cells.cell(place).center().x())
            bar = self.verticalScrollBar()
            bar.setValue(bar.value() + min(y, 0) + max(y - self.viewport().height(), 0))
            self.repaint_cells()
        elif travelled > QApplication.startDragDistance():
            self._pressed_at = None
            self.dragged.emit(self)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        target, pressed_at = self.line_target, self._pressed_at
        self.line_target = self._pressed_at = None
        if target is not None and target != self.cells.cut:
            self.line_moved.emit(target)
        elif pressed_at is not None and (place := self._place_at(pressed_at)) is not None:
            self.go_to(place)
        self.repaint_cells()

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            point = self.on_sheet(event.pos())
            place = self._place_at(point)
            toggle = None if place is None else self._toggle_at(place, point)
            about = "" if self.toggles else self._describe(place)  # It would cover the buttons.
            text = {True: "Yes (P)", False: "No (X)", None: about}[toggle]
            QToolTip.showText(event.globalPos(), text and tooltip(text), self)
            return True
        if event.type() in (QEvent.Type.Enter, QEvent.Type.Show):
            self.viewport().setMouseTracking(True)
        elif event.type() == QEvent.Type.Leave:
            self._point_at(None)
        return super().viewportEvent(event)

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        if self.pointed_at >= 0:
            self._point_at(
                self._place_at(self.on_sheet(self.viewport().mapFromGlobal(QCursor.pos())))
            )
        super().scrollContentsBy(dx, dy)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.repaint_cells()

    def _point_at(self, place: int | None) -> None:
        before, self.pointed_at = self.pointed_at, -1 if place is None else place
        if self.pointed_at != before and self.toggles:
            self.repaint_cells()

    def _announce(self, place: int) -> None:
        self.place = place
        self.setAccessibleDescription(self._describe(place if place >= 0 else None))
        self.repaint_cells()
        self.selection_changed.emit(self)

    def _describe(self, place: int | None) -> str:
        tile = None if place is None else self.tile(place)
        if tile is None or tile.row is None:
            return ""
        name, tags = readable(os.path.basename(tile.row.path)), ", ".join(tile.tags)
        mark = {True: "Marked yes", False: "Marked no", None: ""}[self.mark_of(tile.row.id)]
        rating = counted(stars, "star") if (stars := tile.row.facts.rating or 0) > 0 else ""
        return "\n".join(filter(None, [name, tags, rating, mark, tile.row.problem]))

    def _place_at(self, point: QPoint) -> int | None:
        place = self.cells.nearest(point) if len(self.ids) else None
        return place if place is not None and self.cells.cell(place).contains(point) else None

    def _toggle_at(self, place: int, point: QPoint) -> bool | None:
        offered = {*self.toggles, self.mark_of(int(self.ids[place]))} - {None}
        return next((t for t in offered if self.toggle_area(place, bool(t)).contains(point)), None)

    def _target_of(self, key: int) -> int | None:
        page = max(2, self.viewport().height() // self.cells.row_height)
        rows: dict[int, int] = {Key.Key_Up: -1, Key.Key_Down: 1}
        rows |= {Key.Key_PageUp: -page, Key.Key_PageDown: page}
        if key in rows and len(self.ids):
            return self.cells.beside(self.place, rows[key]) if self.place >= 0 else 0
        places: dict[int, int] = {Key.Key_Left: self.place - 1, Key.Key_Right: self.place + 1}
        return (places | {Key.Key_Home: 0, Key.Key_End: len(self.ids)}).get(key)
