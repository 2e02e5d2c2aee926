"""What the two plots share: still axes in the window's colours."""

from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy

import pyqtgraph  # isort: skip  (it must find PySide6 already imported)

from desktop_cbir.gui.theme import colours


def new_plot(name: str, across: str, up: str, legend: tuple[int, int]) -> Any:
    """Return an empty plot that the mouse can neither move nor zoom. `legend` is its offset.

    It runs from 0 to 1 both ways. The axis `across` has its name between its ends, to save a line.
    """
    plot = pyqtgraph.PlotWidget(enableMenu=False)
    plot.setAccessibleName(name)
    plot.setProperty("plot", True)
    plot.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    plot.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
    plot.setMouseEnabled(False, False)
    plot.hideButtons()
    plot.setAntialiasing(True)
    plot.setMinimumHeight(100)
    plot.addLegend(offset=legend, verSpacing=-6)
    plot.setLabel("left", up)
    plot.getAxis("left").setTicks([[(share, f"{share:.0%}") for share in (0, 0.5, 1)]])
    plot.getAxis("bottom").setTicks([[(0, "0%"), (0.5, across), (1, "100%")]])
    plot.plotItem.setContentsMargins(0, 4, plot.fontMetrics().horizontalAdvance("0%"), 0)
    for side in "bottom", "left":
        plot.getAxis(side).enableAutoSIPrefix(False)
        plot.getAxis(side).setStyle(maxTickLevel=0, hideOverlappingLabels=False)
    reset(plot)
    return plot


def reset(plot: Any) -> None:
    """Empty a plot, and give it the present theme."""
    palette = colours()
    plot.clear()
    plot.setBackground(palette.base)
    plot.plotItem.legend.setLabelTextColor(palette.text)
    for side in "left", "bottom":
        plot.getAxis(side).setPen(palette.line)
        plot.getAxis(side).setTextPen(palette.quiet)
