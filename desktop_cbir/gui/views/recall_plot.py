"""Precision against recall: what to expect of each place for the line, and the line as a point."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QWidget

import pyqtgraph  # isort: skip  (it must find PySide6 already imported)

from desktop_cbir.gui.theme import colours
from desktop_cbir.gui.views.charts import new_plot, reset
from desktop_cbir.gui.widgets import ShortLabel, column, row
from desktop_cbir.records import Curve
from desktop_cbir.search.curves import Tally

_STEPS: dict[int, int] = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}
_EARLIER = ["#e08a1e", "#9b6bd3", "#19a3a3", "#c4508f"]


def _points(curve: Curve, precision: tuple[float, ...] = ()) -> tuple[Any, Any]:
    precision = precision or curve.precision
    return np.r_[0, curve.recall], np.r_[precision[0], precision]


class RecallPlot(QWidget):
    """`cut_moved` carries the number of results above the point that the user has dragged."""

    cut_moved = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self._cut: int = 0
        self.caption = ShortLabel(style="quiet")
        self.plot = new_plot("Precision against recall", "Recall", "Precision", (2, -2))
        self.plot.setRange(xRange=(0, 1), yRange=(0, 1.05), padding=0.02)
        self.point = pyqtgraph.TargetItem(size=13, symbol="o", movable=False)
        self.plot.setToolTip(
            "How many matches are right (up) as more are found (right). Grey: earlier rounds"
        )
        self.plot.viewport().setCursor(Qt.CursorShape.SizeHorCursor)
        for each in self.plot, self.plot.viewport():
            each.installEventFilter(self)
        self._tally: Tally | None = None
        self.header = row(hint := ShortLabel("Drag the dot to move the line"), grow=hint)
        self.setLayout(column(self.header, self.caption, self.plot, gap=0, grow=self.plot))

    def show_curves(
        self, earlier: Mapping[str, Curve], latest: Mapping[str, Curve], measured: Curve | None
    ) -> None:
        """Draw the latest curve in its band, over the others, and under any measured one.

        Earlier rounds are grey, and only other curves need a legend.
        """
        reset(self.plot)
        accent = QColor(colours().accent)
        for colour, (name, curve) in zip(_EARLIER, earlier.items(), strict=False):
            is_round = name.startswith("Round")
            pen = pyqtgraph.mkPen(colours().quiet if is_round else colour)
            self.plot.plot(*_points(curve), pen=pen, name=None if is_round else name)
        for name, curve in latest.items():
            edges = (pyqtgraph.PlotDataItem(*_points(curve, e)) for e in (curve.low, curve.high))
            shade = QColor(accent.red(), accent.green(), accent.blue(), 45)
            self.plot.addItem(pyqtgraph.FillBetweenItem(*edges, brush=shade))
            self.plot.plot(
                *_points(curve),
                pen=pyqtgraph.mkPen(accent, width=3),
                name=None if name.startswith("Round") else name,
            )
        if measured:
            pen = pyqtgraph.mkPen(colours().text, width=2, style=Qt.PenStyle.DashLine)
            self.plot.plot(*_points(measured), pen=pen, name="Measured")
        self.point.setPen(pyqtgraph.mkPen(colours().base, width=2))
        self.point.setBrush(accent)
        self.plot.addItem(self.point)

    def show_line(self, tally: Tally | None, cut: int) -> None:
        """Put the point where the matches end, and say what that means."""
        self._tally, self._cut = tally, cut
        place = tally and tally.at(cut)
        self.point.setVisible(bool(place))
        if not (tally and place):
            self.caption.setText("It appears once you mark a photo yes")
            return
        self.point.setPos(*place)
        right = "–".join(dict.fromkeys(f"{100 * end:.0f}" for end in tally.precision_range(cut)))
        known = f"{right}% right, about {min(place[0], 0.99):.0%} found"
        self.caption.setText("Mark a few, to see how many are right" if right == "0–100" else known)
        self.plot.setAccessibleDescription(self.caption.text())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """A drag anywhere on the plot moves the dot, and so do the left and right arrows."""
        if self._tally is None:
            return False
        if (
            isinstance(event, QMouseEvent)
            and Qt.MouseButton.LeftButton in event.buttons() | event.button()
        ):
            at = self.plot.plotItem.vb.mapSceneToView(
                self.plot.mapToScene(event.position().toPoint())
            )
            self.show_line(self._tally, self._tally.cut_for(at.x()))
            if event.type() == QEvent.Type.MouseButtonRelease:
                self.cut_moved.emit(self._cut)
            return True
        if (
            isinstance(event, QKeyEvent)
            and event.type() == QEvent.Type.KeyPress
            and event.key() in _STEPS
        ):
            self.cut_moved.emit(max(0, self._cut + _STEPS[event.key()] * max(1, self._cut // 20)))
            return True
        return False
