"""What the two plots share: still axes in the window's colours."""

from typing import Any

from PySide6.QtCore import Qt

import pyqtgraph  # isort: skip  (it must find PySide6 already imported)

from desktop_cbir.gui.theme import colours

PERCENTS = [[(share, f"{share:.0%}") for share in (0, 0.5, 1)]]


def new_plot(name: str, across: str, up: str) -> Any:
    """Return an empty plot that the mouse can neither move nor zoom."""
    plot = pyqtgraph.PlotWidget(enableMenu=False)
    plot.setAccessibleName(name)
    plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    plot.setMouseEnabled(False, False)
    plot.hideButtons()
    plot.setAntialiasing(True)
    plot.setMinimumHeight(110)
    plot.addLegend(offset=(-2, 1), verSpacing=-8)
    for side, text in ("bottom", across), ("left", up):
        plot.setLabel(side, text)
        plot.getAxis(side).enableAutoSIPrefix(False)
        plot.getAxis(side).setStyle(maxTickLevel=0)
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
