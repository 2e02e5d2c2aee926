"""How well each word is learned."""

from pathlib import Path
from typing import Any

import numpy as np

from desktop_cbir.base.text import leaf
from desktop_cbir.evaluation.annotation import AnnotationReport, WordResult
from desktop_cbir.gui.figures.sheet import add_panel, pg, saved_sheet

_BLUE = "#0072b2"
_MOST_BARS, _LONGEST_NAME = 30, 20


def draw_word_figure(report: AnnotationReport, destination: Path) -> None:
    """Write a PNG: the commonest words by name, and every word against its number of examples."""
    with saved_sheet(destination, 1200, 720) as sheet:
        _bars(add_panel(sheet, "The commonest words", "Average precision", ""), report.words)
        _dots(add_panel(sheet, "Every word", "Tagged examples", "Average precision"), report.words)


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
