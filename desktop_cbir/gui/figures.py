"""Yap and Wu's Figures 1 and 2 as a picture file, drawn without a window."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import QBuffer, QIODevice, Qt
from PySide6.QtWidgets import QApplication

# isort: split
# pyqtgraph binds to whichever Qt is already imported.
import pyqtgraph as pg

from desktop_cbir.errors import explained
from desktop_cbir.evaluation.retrieval import RECALLS, Trial
from desktop_cbir.files import write_whole
from desktop_cbir.text import readable

_PANEL = 520
_INK = "#202020"
# Lines differ in symbol as well as in colour, which is from Okabe and Ito's palette.
_STYLES = {
    "plfsvm": ("#0072b2", "o"),
    "plfsvm-paper": ("#d55e00", "s"),
    "svm": ("#009e73", "t1"),
    "rocchio": ("#cc79a7", "d"),
}


def draw_paper_figures(
    first_rounds: Mapping[int, Sequence[Trial]], trials: Sequence[Trial], destination: Path
) -> None:
    """Write a PNG: Figure 1 for each number of first marks, then Figure 2 from `trials`."""
    application = QApplication.instance() or QApplication(["figures", "-platform", "offscreen"])
    sheet = pg.GraphicsLayoutWidget()
    sheet.setBackground("white")
    sheet.setAntialiasing(True)
    for count, group in first_rounds.items():
        title = f"Figure 1: after one round of {count} marks"
        plot = _panel(sheet, title, "Recall", "Average precision", (-10, 10))
        for trial in group:
            _line(plot, trial.method, RECALLS, trial.values("precision_by_recall", 1).mean(0))
    plot = _panel(sheet, "Figure 2: retrieval accuracy", "Round", "Precision in top 10", (-10, -10))
    rounds = list(range(trials[0].user.rounds + 1))
    plot.getAxis("bottom").setTickSpacing(1, 1)
    for trial in trials:
        _line(plot, trial.method, rounds, [trial.summary(round).p_at_10 for round in rounds])

    sheet.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    sheet.resize(_PANEL * (len(first_rounds) + 1), _PANEL)
    sheet.show()
    application.processEvents()  # The panels take their sizes only here.
    png = QBuffer()
    png.open(QIODevice.OpenModeFlag.WriteOnly)
    sheet.grab().save(png, "PNG")
    sheet.close()
    with explained(f"write {readable(str(destination))}"):
        write_whole(destination, bytes(png.data().data()))


def _panel(sheet: Any, title: str, across: str, up: str, legend_at: tuple[int, int]) -> Any:
    plot = sheet.addPlot()
    plot.setTitle(title, color=_INK)
    for side, label in ("bottom", across), ("left", up):
        axis = plot.getAxis(side)
        axis.enableAutoSIPrefix(False)
        axis.setPen(_INK)
        axis.setTextPen(_INK)
        axis.setLabel(label, color=_INK)
    plot.setYRange(0, 1)
    plot.showGrid(x=True, y=True, alpha=0.12)
    plot.hideButtons()
    plot.addLegend(offset=legend_at, labelTextColor=_INK, brush="#ffffffd0")
    return plot


def _line(plot: Any, method: str, across: Any, up: Any) -> None:
    colour, symbol = _STYLES[method]
    marker = {"symbol": symbol, "symbolSize": 7, "symbolBrush": colour, "symbolPen": None}
    plot.plot(across, up, name=method, pen=pg.mkPen(colour, width=2), **marker)
