"""Precision against recall: what to expect of each place for the line, and the line as a point."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QWidget

import pyqtgraph  # isort: skip  (it must find PySide6 already imported)

from desktop_cbir.gui.theme import colours
from desktop_cbir.gui.views.charts import PERCENTS, new_plot, reset
from desktop_cbir.gui.widgets import column, label
from desktop_cbir.records import Curve
from desktop_cbir.search.curves import Tally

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
        self.caption = label(style="quiet", wrap=True)
        self.plot = new_plot(
            "Precision against recall", "Share found (recall)", "Right (precision)"
        )
        self.plot.setRange(xRange=(0, 1.5), yRange=(0, 1.08), padding=0.03)
        for side in "left", "bottom":
            self.plot.getAxis(side).setTicks(PERCENTS)
        self.point = pyqtgraph.TargetItem(size=13, symbol="o")
        self.point.setToolTip("The line. Drag it to take more photos, or fewer")
        self.point.sigPositionChanged.connect(self._follow_drag)
        self.point.sigPositionChangeFinished.connect(lambda: self.cut_moved.emit(self._cut))
        self._tally: Tally | None = None
        self.setLayout(column(self.caption, self.plot, gap=2, grow=self.plot))

    def show_curves(
        self, earlier: Mapping[str, Curve], latest: Mapping[str, Curve], measured: Curve | None
    ) -> None:
        """Draw the latest curve in its band, over the others, and under any measured one."""
        reset(self.plot)
        accent = QColor(colours().accent)
        for colour, (name, curve) in zip(_EARLIER, earlier.items(), strict=False):
            self.plot.plot(*_points(curve), pen=pyqtgraph.mkPen(colour), name=name)
        for name, curve in latest.items():
            edges = (pyqtgraph.PlotDataItem(*_points(curve, e)) for e in (curve.low, curve.high))
            shade = QColor(accent.red(), accent.green(), accent.blue(), 45)
            self.plot.addItem(pyqtgraph.FillBetweenItem(*edges, brush=shade))
            self.plot.plot(*_points(curve), pen=pyqtgraph.mkPen(accent, width=3), name=name)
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
            self.caption.setText("Mark a photo yes, and this shows what to expect of the rest.")
            return
        self.point.blockSignals(True)
        self.point.setPos(*place)
        self.point.blockSignals(False)
        right = " to ".join(dict.fromkeys(f"{end:.0%}" for end in tally.precision_range(cut)))
        self.caption.setText(
            f"At the dot, {right} of the matches are right and about "
            f"{min(place[0], 0.99):.0%} of what you want is found. Drag it to move the line."
        )

    def _follow_drag(self) -> None:
        if self._tally:
            self.show_line(self._tally, self._tally.cut_for(self.point.pos().x()))
