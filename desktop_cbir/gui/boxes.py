"""Boxes on photos: from fractions to pixels and back, what to zoom to, and how they are painted."""

from PySide6.QtCore import QPointF, QRect, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from desktop_cbir.records import Box

_SEEN, _DRAWN = QColor("#ffd83d"), QColor("#4be38a")
# A zoomed thumbnail shows this much more than its box, and at least this share of the photo.
_MARGIN, _LEAST_SHOWN = 1.5, 0.3


def within(frame: QRectF, box: Box) -> QRectF:
    """Return where a box lies on a photo that fills `frame`."""
    width, height = frame.width(), frame.height()
    corners = (
        QPointF(box.left * width, box.top * height),
        QPointF(box.right * width, box.bottom * height),
    )
    return QRectF(*corners).translated(frame.topLeft())


def as_box(frame: QRectF, area: QRectF) -> Box:
    """Return an area as fractions of a photo that fills `frame`."""
    area, width, height = area.translated(-frame.topLeft()), frame.width(), frame.height()
    return Box(
        area.left() / width, area.top() / height, area.right() / width, area.bottom() / height
    )


def close_up(size: QSizeF, box: Box) -> QRectF:
    """Return the part of a photo to show around a box, in the photo's own shape."""
    thing = within(QRectF(QPointF(), size), box)
    share = max(_MARGIN * max(box.right - box.left, box.bottom - box.top), _LEAST_SHOWN)
    shown = QRectF(QPointF(), size * min(share, 1))
    shown.moveCenter(thing.center())
    shown.moveLeft(min(max(shown.left(), 0), size.width() - shown.width()))
    shown.moveTop(min(max(shown.top(), 0), size.height() - shown.height()))
    return shown


def paint_box(painter: QPainter, area: QRectF, drawn: bool = False) -> None:
    """Outline where the program saw something or, dashed, what the user has `drawn`."""
    painter.setBrush(Qt.BrushStyle.NoBrush)
    line = QPen(_DRAWN, 2, Qt.PenStyle.DashLine) if drawn else QPen(_SEEN, 1.6)
    for pen in QPen(QColor(0, 0, 0, 150), 3.6), line:
        pen.setCosmetic(True)
        painter.setPen(pen)
        painter.drawRect(area)


def paint_name(painter: QPainter, face: QRect, name: str) -> None:
    """Write a name under a face."""
    text = painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, 200)
    area = painter.fontMetrics().boundingRect(text).adjusted(-7, -2, 7, 2)
    area.moveCenter(face.center())
    area.moveTop(min(face.bottom() + 4, painter.viewport().bottom() - area.height()))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(0, 0, 0, 170))
    painter.drawRoundedRect(area, 5, 5)
    painter.setPen(QColor("white"))
    painter.drawText(area, Qt.AlignmentFlag.AlignCenter, text)
