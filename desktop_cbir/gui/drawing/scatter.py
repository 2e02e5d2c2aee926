"""A plain map: the photos' positions, over the world's towns as faint dots."""

import math

import numpy as np
from PySide6.QtCore import QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from desktop_cbir.base.arrays import Floats
from desktop_cbir.gui.boxes import paint_box
from desktop_cbir.gui.theme import colours
from desktop_cbir.library.browser import Atlas
from desktop_cbir.records import Area

_CLUSTER, _MOST_NAMES, _SHORTEST_DRAG = 28, 40, 6
_NARROWEST, _WIDEST = 0.002, 400


class Scatter(QWidget):
    """The `area` is what the user dragged a box around, or else all that is in view."""

    area_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Map")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setMinimumSize(480, 300)
        self._atlas = Atlas(np.empty((0, 2)), np.empty((0, 2)), {})
        self._middle, self._span = np.zeros(2), 360.0
        self._box: tuple[QPointF, QPointF] | None = None
        self._grip: QPointF | None = None

    def show_atlas(self, atlas: Atlas) -> None:
        """Show these positions, all in view."""
        self._atlas = atlas
        if len(atlas.photos):
            low, high = atlas.photos.min(0), atlas.photos.max(0)
            tall, wide = high - low
            across = tall * self.width() / self.height() / self._squeeze((low[0] + high[0]) / 2)
            self._look((low + high) / 2, max(1.3 * max(wide, across), 0.2))

    @property
    def area(self) -> Area:
        """Return the picked part of the world."""
        box = QRectF(*self._box).normalized() if self._box else QRectF(self.rect())
        (north, west), (south, east) = map(self._position, (box.topLeft(), box.bottomRight()))
        south, north = np.clip([south, north], -90, 90).tolist()
        west, east = np.clip([west, east], -180, 180).tolist()
        return Area(south, west, north, east)

    def count(self) -> int:
        """Return the number of photos in the area."""
        area, photos = self.area, self._atlas.photos
        inside = (photos >= [area.south, area.west]) & (photos <= [area.north, area.east])
        return int(inside.all(1).sum())

    def paintEvent(self, event: QPaintEvent) -> None:
        palette, width, height = colours(), self.width(), self.height()
        pixels = np.full((height + 2, width + 2), QColor(palette.base).rgb(), np.uint32)
        x, y = self._visible(self._atlas.towns).astype(int).T
        for across, down in ((0, 0), (0, 1), (1, 0), (1, 1))[: 1 if self._span > 20 else 4]:
            pixels[y + down, x + across] = QColor(palette.line).rgb()
        points = self._visible(self._atlas.photos)
        _, cluster, counts = np.unique(
            (points // _CLUSTER) @ [1, width], return_inverse=True, return_counts=True
        )
        centres = np.stack([np.bincount(cluster, each) / counts for each in points.T], 1)
        with QPainter(self) as painter:
            land = QImage(pixels.data, width + 2, height + 2, QImage.Format.Format_RGB32)
            painter.drawImage(0, 0, land)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(palette.base))
            painter.setBrush(QColor(palette.accent))
            for centre, count in zip(centres.tolist(), counts.tolist(), strict=True):
                radius = 4 + math.log2(count) * 0.8
                painter.drawEllipse(QPointF(*centre), radius, radius)
            painter.setPen(QColor(palette.text))
            self._paint_names(painter)
            if self._box:
                paint_box(painter, QRectF(*self._box).normalized(), drawn=True)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and not event.modifiers():
            self._box = event.position(), event.position()
        else:
            self._grip = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._grip is not None:
            moved = self._position(self._grip) - self._position(event.position())
            self._grip = event.position()
            self._look(self._middle + moved, self._span)
        elif self._box:
            self._box = self._box[0], event.position()
            self._announce()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)
        if self._box and (self._box[1] - self._box[0]).manhattanLength() < _SHORTEST_DRAG:
            self._box = None
        self._grip = None
        self._announce()

    def wheelEvent(self, event: QWheelEvent) -> None:
        under, factor = self._position(event.position()), 0.997 ** event.angleDelta().y()
        self._look(self._middle, self._span * factor)
        self._look(self._middle + under - self._position(event.position()), self._span)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, centre = Qt.Key, QRectF(self.rect()).center()
        zooms: dict[int, float] = {key.Key_Plus: 0.5, key.Key_Equal: 0.5, key.Key_Minus: 2}
        moves: dict[int, QPointF] = {key.Key_Left: QPointF(-1, 0), key.Key_Right: QPointF(1, 0)}
        moves |= {key.Key_Up: QPointF(0, -1), key.Key_Down: QPointF(0, 1)}
        if event.key() in zooms or event.key() in moves:
            to = centre + moves.get(event.key(), QPointF()) * (self.height() / 5)
            self._look(self._position(to), self._span * zooms.get(event.key(), 1))
        else:
            event.ignore()

    def _paint_names(self, painter: QPainter) -> None:
        taken: list[QRect] = []
        spots = np.array([*self._atlas.names.values()]).reshape(-1, 2)
        for name, (x, y) in zip(self._atlas.names, self._on_screen(spots).tolist(), strict=True):
            if 0 <= x < self.width() and 0 <= y < self.height() and len(taken) < _MOST_NAMES:
                room = self.fontMetrics().boundingRect(name).translated(round(x) + 13, round(y) + 4)
                if not any(map(room.intersects, taken)):
                    painter.drawText(round(x) + 13, round(y) + 4, name)
                    taken.append(room.adjusted(-26, 0, 0, 0))

    def _look(self, middle: Floats, span: float) -> None:
        self._middle = np.clip(middle, [-85, -180], [85, 180])
        self._span, self._box = min(max(span, _NARROWEST), _WIDEST), None
        self._announce()

    def _announce(self) -> None:
        self.update()
        self.area_changed.emit()

    def _squeeze(self, latitude: float) -> float:
        return max(math.cos(math.radians(latitude)), 0.3)

    @property
    def _pixels_per_degree(self) -> Floats:
        across = self.width() / self._span
        return np.array([-across / self._squeeze(self._middle[0]), across])

    def _on_screen(self, positions: Floats) -> Floats:
        down_across: Floats = (positions - self._middle) * self._pixels_per_degree
        points: Floats = down_across[:, ::-1] + np.array([self.width() / 2, self.height() / 2])
        return points

    def _visible(self, positions: Floats) -> Floats:
        points = self._on_screen(positions)
        return np.compress(((points >= 0) & (points < self.size().toTuple())).all(1), points, 0)

    def _position(self, point: QPointF) -> Floats:
        offset = np.array([point.y() - self.height() / 2, point.x() - self.width() / 2])
        position: Floats = self._middle + offset / self._pixels_per_degree
        return position
