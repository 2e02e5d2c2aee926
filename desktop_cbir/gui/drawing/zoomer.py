"""A large picture that can be zoomed, moved and drawn on."""

from PySide6.QtCore import QPointF, QRect, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import (
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPixmap,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QFrame, QGraphicsScene, QGraphicsView

from desktop_cbir.gui.boxes import as_box, close_up, paint_box, paint_name, within
from desktop_cbir.records import Box

_MOST_ZOOM, _SHORTEST_DRAG = 16.0, 6


class Zoomer(QGraphicsView):
    """A picture that fits the view at `zoom` 1, and can be dragged when larger.

    A drag draws a box while the whole picture is in view, or with Shift. `drawn` carries it, and
    `clicked` carries a point as fractions of the picture. `moved` follows each zoom and pan.
    """

    drawn = Signal(object)
    clicked = Signal(float, float)
    zoomed = Signal()
    moved = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Photo")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setScene(QGraphicsScene(self))
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setBackgroundBrush(Qt.GlobalColor.black)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._item = self.scene().addPixmap(QPixmap())
        self._item.setTransformationMode(Qt.TransformationMode.SmoothTransformation)
        self.zoom, self.full_width, self.draws_boxes = 1.0, 0, True
        self.box: Box | None = None
        self._box_is_drawn = False
        self.names: dict[Box, str] = {}
        self._corners: tuple[QPointF, QPointF] | None = None
        for signal in (
            self.zoomed,
            self.horizontalScrollBar().valueChanged,
            self.verticalScrollBar().valueChanged,
        ):
            signal.connect(self._announce_move)

    def takes(self, event: QKeyEvent) -> bool:
        """Zoom or pan if a key says so, and return whether it did."""
        key, keys, held = event.key(), Qt.Key, event.modifiers()
        if key in (keys.Key_Plus, keys.Key_Equal, keys.Key_Minus):
            self.zoom_to(self.zoom * (2 / 3 if key == keys.Key_Minus else 1.5))
        elif key in (keys.Key_0, keys.Key_1) and held & Qt.KeyboardModifier.ControlModifier:
            self.zoom_to(1) if key == keys.Key_0 else self.zoom_to_pixels()
        elif keys.Key_Left <= key <= keys.Key_Down and held & Qt.KeyboardModifier.ShiftModifier:
            self.keyPressEvent(event)
        else:
            return False
        return True

    @property
    def middle(self) -> QPointF:
        """Return the point in the middle of the view, as fractions of the picture."""
        point, area = self.mapToScene(self.viewport().rect().center()), self.sceneRect()
        return QPointF(point.x() / max(area.width(), 1), point.y() / max(area.height(), 1))

    def follow(self, other: "Zoomer") -> None:
        """Show the same part of the picture as another view does of its own."""
        self.zoom_to(other.zoom)
        area, middle = self.sceneRect(), other.middle
        self.centerOn(middle.x() * area.width(), middle.y() * area.height())

    def _announce_move(self) -> None:
        self.moved.emit()

    def show_box(self, box: Box | None, drawn: bool) -> None:
        """Outline where the photo matched, or what the user has drawn."""
        self.box, self._box_is_drawn = box, drawn
        self.viewport().update()

    def show_names(self, names: dict[Box, str]) -> None:
        """Write a name under each of some faces."""
        self.names = names
        self.viewport().update()

    def show_image(self, image: QImage) -> None:
        """Show a picture."""
        self._item.setPixmap(QPixmap.fromImage(image))
        self._item.setScale(1000 / max(image.width(), 1))  # A sharper version keeps the view.
        self.setSceneRect(self._item.sceneBoundingRect())
        self.zoom_to(self.zoom)

    @property
    def pixmap(self) -> QPixmap:
        """Return the picture on show."""
        return self._item.pixmap()

    def zoom_to(self, zoom: float) -> None:
        """Enlarge the picture by this much."""
        self.zoom, area = min(max(zoom, 1), max(_MOST_ZOOM, 2 * self._to_pixels)), self.sceneRect()
        if not self._item.pixmap().isNull():
            fit = min(self.width() / area.width(), self.height() / area.height())
            factor = fit * self.zoom / self.transform().m11()
            self.scale(factor, factor)
        modes = QGraphicsView.DragMode
        self.setDragMode(modes.NoDrag if self.zoom == 1 else modes.ScrollHandDrag)
        if self.zoom == 1 and self.draws_boxes:
            self.viewport().setCursor(Qt.CursorShape.CrossCursor)
        self.zoomed.emit()

    def zoom_to_pixels(self) -> None:
        """Give each of the photo's pixels one of the screen's or, if that is so, show all again."""
        self.zoom_to(1 if self.zoom == self._to_pixels else self._to_pixels)

    @property
    def _to_pixels(self) -> float:
        area = self.sceneRect()
        fitted = min(self.width(), self.height() * area.width() / max(area.height(), 1))
        return self.full_width / max(fitted * self.devicePixelRatioF(), 1)

    def zoom_to_box(self) -> None:
        """Fill the view with the box and its surroundings or, if zoomed, show all again."""
        if self.zoom > 1 or self.box is None:
            self.zoom_to(1)
        else:
            shown = close_up(self.sceneRect().size(), self.box)
            fit = min(self.width() / shown.width(), self.height() / shown.height())
            self.zoom_to(fit / self.transform().m11())
            self.centerOn(shown.center())

    def drawForeground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        if self._corners and self.draws_boxes:
            paint_box(painter, self._dragged(), drawn=True)
        elif self.box:
            paint_box(painter, within(self.sceneRect(), self.box), self._box_is_drawn)
        painter.resetTransform()
        for box, name in self.names.items():
            paint_name(
                painter, self.mapFromScene(within(self.sceneRect(), box)).boundingRect(), name
            )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        draws = self.zoom == 1 or event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        if draws and event.button() == Qt.MouseButton.LeftButton:
            self._corners = (self.mapToScene(event.position().toPoint()),) * 2
        else:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        if self._corners:
            self._corners = self._corners[0], self.mapToScene(event.position().toPoint())
            self.viewport().update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._corners is None:
            return super().mouseReleaseEvent(event)
        self.mouseMoveEvent(event)
        area, self._corners = self._dragged(), None
        if max(area.width(), area.height()) * self.transform().m11() >= _SHORTEST_DRAG:
            self.drawn.emit(as_box(self.sceneRect(), area))
        else:
            point = as_box(
                self.sceneRect(), QRectF(self.mapToScene(event.position().toPoint()), QSizeF())
            )
            self.clicked.emit(point.left, point.top)
        return None

    def _dragged(self) -> QRectF:
        return QRectF(*self._corners).normalized() & self.sceneRect() if self._corners else QRectF()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._zoom_at(event.position(), self.zoom * 1.002 ** event.angleDelta().y())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._zoom_at(event.position(), max(self._to_pixels, 2) if self.zoom == 1 else 1)

    def _zoom_at(self, pointer: QPointF, zoom: float) -> None:
        """Zoom, and keep what is under the pointer there. The keys zoom on the middle."""
        before = self.mapToScene(pointer.toPoint())
        self.zoom_to(zoom)
        middle = self.mapToScene(self.viewport().rect().center())
        self.centerOn(middle + before - self.mapToScene(pointer.toPoint()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.zoom_to(self.zoom)
