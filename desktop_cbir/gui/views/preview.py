"""The preview of the current photo, on which the user can draw a box."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QWidget

from desktop_cbir.base.arrays import Bools, Ints
from desktop_cbir.base.text import leaf
from desktop_cbir.gui.boxes import as_box, paint_box, within
from desktop_cbir.gui.theme import colours
from desktop_cbir.records import Box

_HEIGHT, _SMALLEST_CROP = 170, 6
_BLUE, _WORD_HEIGHT = 205, 17


def _tinted(labels: Ints, words: list[str]) -> QImage:
    hues = [(_BLUE + 137 * words.index(word)) % 360 for word in words]
    tints = np.array([*(QColor.fromHsv(hue, 230, 255, 60).rgba() for hue in hues), 0], np.uint32)
    fine = labels.repeat(3, 0).repeat(3, 1)
    pixels = tints[fine]
    pixels[1:][fine[1:] != fine[:-1]] = pixels[:, 1:][fine[:, 1:] != fine[:, :-1]] = 0xFFFFFFFF
    height, width = fine.shape
    return QImage(pixels.tobytes(), width, height, QImage.Format.Format_ARGB32).copy()


def _middle(region: Bools) -> QPointF:
    """Return the region's most central cell, as fractions of the photo."""
    inside = np.argwhere(region)
    y, x = (inside[np.abs(inside - inside.mean(0)).sum(1).argmin()] + 0.5) / region.shape
    return QPointF(x, y)


class Preview(QWidget):
    """`cropped` carries the `Box` that the user drew."""

    cropped = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Preview")
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setFixedHeight(_HEIGHT)
        self.pixmap, self._overlay = QPixmap(), QImage()
        self.words: list[tuple[QPointF, str]] = []
        self.box: Box | None = None
        self._box_name, self._box_is_drawn = "", False
        self._corners: tuple[QPointF, QPointF] | None = None

    def sizeHint(self) -> QSize:
        return QSize(240, _HEIGHT)

    def show_image(self, image: QImage) -> None:
        """Show a picture."""
        side = QSize(2 * self.width(), self.height()) * self.devicePixelRatioF()
        fit, smooth = Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
        self.pixmap = QPixmap.fromImage(image.scaled(side, fit, smooth) if image.width() else image)
        self.update()

    def show_box(self, box: Box | None, name: str = "", drawn: bool = False) -> None:
        """Outline a place, with the name of what was seen there."""
        self.box, self._box_name, self._box_is_drawn = box, name, drawn
        self.update()

    def show_regions(self, labels: Ints | None, words: list[str]) -> None:
        """Outline the regions, tint each by the word that it supports, and name each word once."""
        self._overlay, self.words = QImage(), []
        if labels is not None:
            self._overlay = _tinted(labels, words)
            sizes = np.bincount(labels[labels >= 0], minlength=len(words))
            largest = {words[r]: r for r in np.argsort(sizes) if words[r] and sizes[r]}
            self.words = [(_middle(labels == r), leaf(word)) for word, r in largest.items()]
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        frame = self._frame()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.fillRect(self.rect(), QColor(colours().cell))
            painter.drawPixmap(frame.toRect(), self.pixmap)
            painter.drawImage(frame, self._overlay)
            words = list(self.words)
            if (seen := self.box) and self.pixmap:
                paint_box(painter, within(frame, seen), self._box_is_drawn)
                gap = _WORD_HEIGHT * 0.7 / frame.height()
                y = seen.top - gap if seen.top > 2 * gap else seen.bottom + gap
                words += [(QPointF((seen.left + seen.right) / 2, y), self._box_name)]
            painter.setPen(QColor("white"))
            for at, word in filter(lambda pair: pair[1], words):
                box = QRectF(0, 0, painter.fontMetrics().horizontalAdvance(word) + 8, _WORD_HEIGHT)
                box.moveCenter(
                    frame.topLeft() + QPointF(at.x() * frame.width(), at.y() * frame.height())
                )
                box.moveLeft(max(0, min(box.left(), self.width() - box.width())))
                painter.fillRect(box, QColor(0, 0, 0, 160))
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, word)
            if self._corners:
                paint_box(painter, self._crop(), drawn=True)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self.pixmap:
            self._corners = event.position(), event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._corners:
            self._corners = self._corners[0], event.position()
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)
        crop, self._corners = self._crop(), None
        self.update()
        if min(crop.width(), crop.height()) >= _SMALLEST_CROP:
            self.cropped.emit(as_box(self._frame(), crop))

    def _frame(self) -> QRectF:
        size = self.pixmap.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio)
        frame = QRectF(QPointF(), size.toSizeF())
        frame.moveCenter(QRectF(self.rect()).center())
        return frame

    def _crop(self) -> QRectF:
        return QRectF(*self._corners).normalized() & self._frame() if self._corners else QRectF()
