"""Painting one cell of a grid. All its sizes follow the height of a line of text."""

import os
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPen

from desktop_cbir.base.text import readable
from desktop_cbir.gui.boxes import paint_box, within
from desktop_cbir.gui.facts import clock
from desktop_cbir.gui.state.pictures import Aspect, Tile
from desktop_cbir.gui.theme import Colours
from desktop_cbir.library.browser import PhotoRow

_INSET = 6
_WHITE, _SHADE = QColor("white"), QColor(20, 22, 26, 190)
_TICK = [(0.27, 0.52), (0.44, 0.68), (0.74, 0.34)]
_CROSS = [[(0.32, 0.32), (0.68, 0.68)], [(0.68, 0.32), (0.32, 0.68)]]


@dataclass(frozen=True)
class Look:
    """A cell's state. `toggles` are the marks on offer, True for yes.

    The `aspect` is where and when it matched, or what the user has `drawn` on it. A photo
    that is marked no `fades`, unless the user must still judge it.
    """

    mark: bool | None
    toggles: tuple[bool, ...]
    selected: bool
    focused: bool
    caption: str
    aspect: Aspect
    drawn: bool
    fades: bool


def toggle_area(picture: QRect, relevant: bool, metrics: QFontMetrics) -> QRect:
    """Return where a picture's yes or no button lies, in a lower corner."""
    width = min(metrics.horizontalAdvance("Yes") + 24, picture.width() // 2 - _INSET - 1)
    left = picture.left() + _INSET if relevant else picture.right() + 1 - _INSET - width
    height = metrics.height() + 10
    return QRect(left, picture.bottom() + 1 - _INSET - height, max(width, 4), height)


def paint_cell(painter: QPainter, cell: QRect, tile: Tile | None, look: Look, c: Colours) -> None:
    """Paint a thumbnail, uncropped, with its marks and its badges."""
    painter.fillRect(cell, QColor(c.cell))
    if tile and tile.pixmap:
        fitted = (
            tile.pixmap.size()
            .toSizeF()
            .scaled(cell.size().toSizeF(), Qt.AspectRatioMode.KeepAspectRatio)
        )
        target = QRectF(QPointF(), fitted)
        target.moveCenter(QRectF(cell).center())
        if max(cell.width() - fitted.width(), cell.height() - fitted.height()) < 3:
            target = QRectF(cell)
        painter.setOpacity(0.45 if look.mark is False and look.fades else 1)
        painter.drawPixmap(target.toRect(), tile.pixmap)
        if box := tile.box or look.aspect.box:
            paint_box(painter, within(target, box), look.drawn)
        painter.setOpacity(1)
    elif tile and tile.row:
        painter.setPen(QColor(c.quiet))
        flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWrapAnywhere
        painter.drawText(
            cell.adjusted(6, 22, -6, -6), flags, readable(os.path.basename(tile.row.path))
        )
    _paint_badges(painter, cell, tile.row if tile else None, look, c)
    if tile and tile.tags:
        _paint_tag(painter, cell)
    if look.selected or look.mark is not None:
        _paint_frame(painter, cell, c.accent if look.selected else c.yes if look.mark else c.no, 3)
    if look.focused:  # Two rings show on any photo.
        _paint_frame(painter, cell.adjusted(3, 3, -3, -3), c.base, 2)
        _paint_frame(painter, cell, c.accent if look.selected else c.text, 3)
    for relevant in True, False:
        area = QRectF(toggle_area(cell, relevant, painter.fontMetrics()))
        if look.mark is relevant:
            _paint_mark(painter, area, relevant, QColor(c.yes if relevant else c.no))
        elif relevant in look.toggles:
            _paint_button(painter, area, "Yes" if relevant else "No", c)


def _paint_frame(painter: QPainter, cell: QRect, colour: str, width: int) -> None:
    painter.setPen(QPen(QColor(colour), width, j=Qt.PenJoinStyle.MiterJoin))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(QRectF(cell).adjusted(width / 2, width / 2, -width / 2, -width / 2))


def _paint_badges(
    painter: QPainter, cell: QRect, row: PhotoRow | None, look: Look, c: Colours
) -> None:
    badges = [(look.caption, _SHADE)] * bool(look.caption)
    if row and (stars := row.facts.rating or 0) > 0:
        badges.append(("★" * stars, _SHADE))
    if row and row.is_video:
        moment = look.aspect.moment
        time = clock(moment.seconds if moment else (row.duration or 0) + 0.5)
        badges.append((f"▶ {'at ' * bool(moment and cell.width() > 100)}{time}", _SHADE))
    if row and (row.offline or row.problem):
        badges.append(("Offline", _SHADE) if row.offline else ("Problem", QColor(c.no)))
    metrics = painter.fontMetrics()
    for line, (text, fill) in enumerate(badges):
        text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, cell.width() - 3 * _INSET)
        box = QRect(_INSET, _INSET, metrics.horizontalAdvance(text) + 10, metrics.height() + 2)
        box.translate(cell.x(), cell.y() + line * (box.height() + 2))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(fill)
        painter.drawRoundedRect(box, 4, 4)
        painter.setPen(_WHITE)
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)


def _paint_tag(painter: QPainter, cell: QRect) -> None:
    """Paint a luggage label, which says that the photo has tags."""
    x, y = cell.right() - 21, cell.top() + 8
    corners = [(0, 5), (5, 0), (15, 0), (15, 10), (5, 10)]
    painter.setPen(QPen(_SHADE, 1.2))
    painter.setBrush(_WHITE)
    painter.drawPolygon([QPointF(x + across, y + down) for across, down in corners])
    painter.drawEllipse(QPointF(x + 5.5, y + 5), 1, 1)


def _paint_button(painter: QPainter, box: QRectF, text: str, c: Colours) -> None:
    """An offer is a plain word, so that only a mark ever shows a tick."""
    painter.setPen(QColor(c.quiet))
    painter.setBrush(QColor(c.base))
    painter.drawRoundedRect(box.adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
    painter.setPen(QColor(c.text))
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)


def _paint_mark(painter: QPainter, box: QRectF, relevant: bool, fill: QColor) -> None:
    """Yes is a tick on a round button and no a cross on a square one: colour is not all."""
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(fill)
    radius = box.height() / 2 if relevant else 3
    painter.drawRoundedRect(box, radius, radius)
    painter.setPen(QPen(_WHITE, 2, c=Qt.PenCapStyle.RoundCap))
    corner = box.center() - QPointF(1, 1) * (box.height() / 2)
    for stroke in [_TICK] if relevant else _CROSS:
        painter.drawPolyline([corner + QPointF(x, y) * box.height() for x, y in stroke])
