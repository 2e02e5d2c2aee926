"""Yap and Wu's Figures 1 and 2."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from desktop_cbir.evaluation.retrieval import RECALLS, Trial
from desktop_cbir.gui.figures.sheet import INK, add_panel, pg, saved_sheet

_PANEL = 520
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
    with saved_sheet(destination, _PANEL * (len(first_rounds) + 1), _PANEL) as sheet:
        for count, group in first_rounds.items():
            title = f"Figure 1: after one round of {count} marks"
            plot = _panel(sheet, title, "Recall", "Average precision", (-10, 10))
            for trial in group:
                _line(plot, trial.method, RECALLS, trial.values("precision_by_recall", 1).mean(0))
        title = "Figure 2: retrieval accuracy"
        plot = _panel(sheet, title, "Round", "Precision in top 10", (-10, -10))
        rounds = list(range(trials[0].user.rounds + 1))
        plot.getAxis("bottom").setTickSpacing(1, 1)
        for trial in trials:
            _line(plot, trial.method, rounds, [trial.summary(round).p_at_10 for round in rounds])


def _panel(sheet: Any, title: str, across: str, up: str, legend_at: tuple[int, int]) -> Any:
    plot = add_panel(sheet, title, across, up)
    plot.setYRange(0, 1)
    plot.showGrid(x=True, y=True, alpha=0.12)
    plot.addLegend(offset=legend_at, labelTextColor=INK, brush="#ffffffd0")
    return plot


def _line(plot: Any, method: str, across: Any, up: Any) -> None:
    colour, symbol = _STYLES[method]
    marker = {"symbol": symbol, "symbolSize": 7, "symbolBrush": colour, "symbolPen": None}
    plot.plot(across, up, name=method, pen=pg.mkPen(colour, width=2), **marker)
