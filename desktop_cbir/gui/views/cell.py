"""Painting one cell of a grid."""

import os
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from desktop_cbir.base.text import readable
from desktop_cbir.gui.boxes import paint_box, within
from desktop_cbir.gui.facts import clock
from desktop_cbir.gui.state.pictures import Aspect, Tile
from desktop_cbir.gui.theme import Colours
from desktop_cbir.library.values import PhotoRow

PADDING = 3
_WHITE, _SHADE = QColor("white"), QColor(20, 22, 26, 150)
_TICK = [(0.27, 0.52), (0.44, 0.68), (0.74, 0.34)]
_CROSS = [[(0.32, 0.32), (0.68, 0.68)], [(0.68, 0.32), (0.32, 0.68)]]


@dataclass(frozen=True)
class Look:
    """A cell's state. `toggles` names the marks on offer: True for yes, False for no.

    The `aspect` is where and when it matched, or what the user has `drawn` on it.
    """

    mark: bool | None
    toggles: tuple[bool, ...]
    selected: bool
    current: bool
    caption: str
    aspect: Aspect
    drawn: bool


def toggle_square(cell: QRect, relevant: bool) -> QRect:
    """Return where a cell's yes or no button lies."""
    size = 26 if cell.width() >= 100 else 20
    left = cell.left() + 5 if relevant else cell.right() - 4 - size
    return QRect(left, cell.bottom() - 4 - size, size, size)


def paint_cell(painter: QPainter, cell: QRect, tile: Tile | None, look: Look, c: Colours) -> None:
    """Paint a thumbnail with its marks."""
    painter.fillRect(cell, QColor(c.tint if look.selected else c.cell))
    if tile and tile.pixmap:
        target = QRectF(tile.pixmap.rect())
        target.setSize(target.size() / painter.device().devicePixelRatioF())
        target.moveCenter(QRectF(cell).center())
        painter.setOpacity(0.35 if look.mark is False else 1)
        painter.drawPixmap(target.toRect(), tile.pixmap)
        if box := tile.box or look.aspect.box:
            paint_box(painter, within(target, box), look.drawn)
        painter.setOpacity(1)
    elif tile and tile.row:
        name = readable(os.path.basename(tile.row.path))
        painter.setPen(QColor(c.quiet))
        flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWrapAnywhere
        painter.drawText(cell.adjusted(6, 22, -6, -30), flags, name)
    _paint_badges(painter, cell, tile.row if tile else None, look, c)
    if tile and tile.tags:
        _paint_tag(painter, cell)
    if look.selected or look.mark is not None:
        colour = c.accent if look.selected else c.yes if look.mark else c.no
        _paint_frame(painter, cell, colour, 3 if look.selected else 2)
    if look.current and not look.selected:
        _paint_frame(painter, cell, c.text, 1)
    for relevant in look.toggles:
        fill = QColor(c.yes if relevant else c.no) if look.mark is relevant else _SHADE
        _paint_toggle(painter, QRectF(toggle_square(cell, relevant)), relevant, fill)


def _paint_frame(painter: QPainter, cell: QRect, colour: str, width: int) -> None:
    painter.setPen(QPen(QColor(colour), width, j=Qt.PenJoinStyle.MiterJoin))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(QRectF(cell).adjusted(width / 2, width / 2, -width / 2, -width / 2))


def _paint_badges(
    painter: QPainter, cell: QRect, row: PhotoRow | None, look: Look, c: Colours
) -> None:
    badges = [(look.caption, _SHADE)] * bool(look.caption)
    if row and row.is_video:
        moment = look.aspect.moment
        time = f"at {clock(moment.seconds)}" if moment else clock((row.duration or 0) + 0.5)
        badges.append((f"▶ {time}", _SHADE))
    if row and (row.offline or row.problem):
        badges.append(("Offline", _SHADE) if row.offline else ("Problem", QColor(c.no)))
    for line, badge in enumerate(badges):
        _paint_badge(
            painter, cell.translated(0, line * (painter.fontMetrics().height() + 4)), *badge
        )


def _paint_badge(painter: QPainter, cell: QRect, text: str, fill: QColor) -> None:
    metrics = painter.fontMetrics()
    text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, cell.width() - 20)
    box = QRect(
        cell.x() + 5, cell.y() + 5, metrics.horizontalAdvance(text) + 10, metrics.height() + 2
    )
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(fill)
    painter.drawRoundedRect(box, 4, 4)
    painter.setPen(_WHITE)
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)


def _paint_tag(painter: QPainter, cell: QRect) -> None:
    """Paint a luggage label, which says that the photo has tags."""
    x, y = cell.right() - 20, cell.top() + 7
    corners = [(0, 5), (5, 0), (15, 0), (15, 10), (5, 10)]
    painter.setPen(QPen(_SHADE, 1.2))
    painter.setBrush(_WHITE)
    painter.drawPolygon([QPointF(x + across, y + down) for across, down in corners])
    painter.drawEllipse(QPointF(x + 5.5, y + 5), 1, 1)


def _paint_toggle(painter: QPainter, box: QRectF, relevant: bool, fill: QColor) -> None:
    """Yes is a tick in a circle and no a cross in a square, so colour is never the only sign."""
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(fill)
    radius = box.width() / 2 if relevant else 4
    painter.drawRoundedRect(box, radius, radius)
    painter.setPen(QPen(_WHITE, 2, c=Qt.PenCapStyle.RoundCap))
    for stroke in [_TICK] if relevant else _CROSS:
        painter.drawPolyline([box.topLeft() + QPointF(x, y) * box.width() for x, y in stroke])
