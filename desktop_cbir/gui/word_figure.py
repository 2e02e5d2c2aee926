"""How well each word is learned, as a picture file, drawn without a window."""

from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QBuffer, QIODevice, Qt
from PySide6.QtWidgets import QApplication

# isort: split
# pyqtgraph binds to whichever Qt is already imported.
import pyqtgraph as pg

from desktop_cbir.errors import explained
from desktop_cbir.evaluation.annotation import AnnotationReport, WordResult
from desktop_cbir.files import write_whole
from desktop_cbir.text import leaf, readable

_SIZE = 1200, 720
_INK, _BLUE = "#202020", "#0072b2"
_MOST_BARS, _LONGEST_NAME = 30, 20


def draw_word_figure(report: AnnotationReport, destination: Path) -> None:
    """Write a PNG: the commonest words by name, and every word against its number of examples."""
    application = QApplication.instance() or QApplication(["figures", "-platform", "offscreen"])
    sheet = pg.GraphicsLayoutWidget()
    sheet.setBackground("white")
    sheet.setAntialiasing(True)
    _bars(_panel(sheet, "The commonest words", "Average precision", ""), report.words)
    _dots(_panel(sheet, "Every word", "Tagged examples", "Average precision"), report.words)

    sheet.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    sheet.resize(*_SIZE)
    sheet.show()
    application.processEvents()  # The panels take their sizes only here.
    png = QBuffer()
    png.open(QIODevice.OpenModeFlag.WriteOnly)
    sheet.grab().save(png, "PNG")
    sheet.close()
    with explained(f"write {readable(str(destination))}"):
        write_whole(destination, bytes(png.data().data()))


def _panel(sheet: Any, title: str, across: str, up: str) -> Any:
    plot = sheet.addPlot()
    plot.setTitle(title, color=_INK)
    for side, label in ("bottom", across), ("left", up):
        axis = plot.getAxis(side)
        axis.enableAutoSIPrefix(False)
        axis.setPen(_INK)
        axis.setTextPen(_INK)
        axis.setLabel(label, color=_INK)
    plot.hideButtons()
    return plot


def _bars(plot: Any, words: list[WordResult]) -> None:
    commonest = sorted(words, key=lambda word: -word.examples - word.tested)[:_MOST_BARS]
    shown = sorted(commonest, key=lambda word: word.average_precision)
    widths = [word.average_precision for word in shown]
    plot.addItem(
        pg.BarGraphItem(x0=0, y=np.arange(len(shown)), height=0.7, width=widths, brush=_BLUE)
    )
    plot.getAxis("left").setTicks([list(enumerate(leaf(w.word)[:_LONGEST_NAME] for w in shown))])
    plot.getAxis("left").setWidth(150)
    plot.setXRange(0, 1)


def _dots(plot: Any, words: list[WordResult]) -> None:
    across = np.log10([1 + word.examples for word in words])
    up = [word.average_precision for word in words]
    plot.plot(
        across, up, pen=None, symbol="o", symbolSize=7, symbolBrush=_BLUE + "a0", symbolPen=None
    )
    counts = 0, 3, 10, 30, 100, 300, 1000, 3000, 10_000, 30_000
    plot.getAxis("bottom").setTicks([[(np.log10(1 + count), f"{count:,}") for count in counts]])
    plot.setXRange(0, max(1, across.max()))
    plot.setYRange(0, 1)
    plot.showGrid(x=True, y=True, alpha=0.12)
