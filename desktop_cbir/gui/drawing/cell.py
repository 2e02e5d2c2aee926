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
from desktop_cbir.library.browser import PhotoRow

PADDING, FOOT = 3, 22
_WHITE, _SHADE = QColor("white"), QColor(20, 22, 26, 150)
_TICK = [(0.27, 0.52), (0.44, 0.68), (0.74, 0.34)]
_CROSS = [[(0.32, 0.32), (0.68, 0.68)], [(0.68, 0.32), (0.32, 0.68)]]


@dataclass(frozen=True)
class Look:
    """A cell's state. `toggles` are the marks on offer, True for yes, which may lie `in_foot`.

    The `aspect` is where and when it matched, or what the user has `drawn` on it. A photo
    that is marked no `fades`, unless the user must still judge it.
    """

    mark: bool | None
    toggles: tuple[bool, ...]
    selected: bool
    current: bool
    caption: str
    aspect: Aspect
    drawn: bool
    subtitle: str
    in_foot: bool
    fades: bool


def toggle_area(cell: QRect, relevant: bool, in_foot: bool) -> QRect:
    """Return where a cell's yes or no button lies: below the picture, or on its lower edge."""
    if in_foot:
        half = cell.width() // 2
        left = cell.left() if relevant else cell.right() + 2 - half
        return QRect(left, cell.top() + cell.width() + 2, half - 1, FOOT - 2)
    width = min(40, cell.width() // 2 - 6)
    left = cell.left() + 5 if relevant else cell.right() - 4 - width
    return QRect(left, cell.top() + cell.width() - 25, width, 20)


def paint_cell(painter: QPainter, whole: QRect, tile: Tile | None, look: Look, c: Colours) -> None:
    """Paint a thumbnail with its marks and its caption."""
    cell = QRect(whole.x(), whole.y(), whole.width(), whole.width())
    painter.fillRect(cell, QColor(c.tint if look.selected else c.cell))
    if tile and tile.pixmap:
        target = QRectF(tile.pixmap.rect())
        target.setSize(target.size() / painter.device().devicePixelRatioF())
        target.moveCenter(QRectF(cell).center())
        painter.setOpacity(0.45 if look.mark is False and look.fades else 1)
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
    if look.subtitle:
        foot = QRect(cell.x(), cell.bottom(), cell.width(), FOOT)
        text = painter.fontMetrics().elidedText(
            look.subtitle, Qt.TextElideMode.ElideMiddle, foot.width()
        )
        painter.setPen(QColor(c.quiet))
        painter.drawText(foot, Qt.AlignmentFlag.AlignCenter, text)
    for relevant in True, False:
        area = QRectF(toggle_area(cell, relevant, look.in_foot))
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
    if row and row.is_video:
        moment = look.aspect.moment
        time = clock(moment.seconds if moment else (row.duration or 0) + 0.5)
        badges.append((f"▶ {'at ' * bool(moment and cell.width() > 100)}{time}", _SHADE))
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


def _paint_button(painter: QPainter, box: QRectF, text: str, c: Colours) -> None:
    """An offer is a plain word, so that only a mark ever shows a tick."""
    painter.setPen(QColor(c.line))
    painter.setBrush(QColor(c.base))
    painter.setOpacity(0.88)
    painter.drawRoundedRect(box.adjusted(0.5, 0.5, -0.5, -0.5), 4, 4)
    painter.setOpacity(1)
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
