"""The program's own guesses, by how far it trusts them, and the photos behind each bar."""

from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QCheckBox, QWidget

import pyqtgraph  # isort: skip  (it must find PySide6 already imported)

from desktop_cbir.gui.dialogs.prompts import Dialog
from desktop_cbir.gui.drawing.grid import PhotoGrid
from desktop_cbir.gui.state.session import Session
from desktop_cbir.gui.theme import colours
from desktop_cbir.gui.views.charts import new_plot, reset
from desktop_cbir.gui.widgets import ShortLabel, column, label
from desktop_cbir.search.rounds import PhotoPseudoLabel

_BINS = 10


class MembershipPlot(QWidget):
    """For each of the two answers, the share of its guesses in each tenth of membership."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.guesses: list[PhotoPseudoLabel] = []
        self.caption = ShortLabel()
        self.plot = new_plot("Memberships", "Trust (membership)", "Share", (2, 1))
        enter = QShortcut(Qt.Key.Key_Return, self.plot, lambda: self.list_guesses(self.guesses))
        enter.setContext(Qt.ShortcutContext.WidgetShortcut)
        self.plot.scene().sigMouseClicked.connect(self._bar_clicked)
        self.setLayout(column(self.caption, self.plot, gap=0, grow=self.plot))

    def draw(self, guesses: list[PhotoPseudoLabel]) -> None:
        """Show a round's guesses."""
        self.guesses = guesses
        reset(self.plot)
        for relevant, offset, colour in (True, 0.28, colours().yes), (False, 0.72, colours().no):
            counts = np.array([len(self._in_bar(relevant, bar)) for bar in range(_BINS)])
            heights, name = (
                counts / max(counts.sum(), 1),
                f"{counts.sum()} {'yes' if relevant else 'no'}",
            )
            middles, pen = (np.arange(_BINS) + offset) / _BINS, pyqtgraph.mkPen(None)
            bars = {"height": heights, "width": 0.42 / _BINS, "brush": colour, "pen": pen}
            self.plot.addItem(pyqtgraph.BarGraphItem(x=middles, name=name, **bars))
        self.plot.setRange(xRange=(0, 1), yRange=(0, 1.05), padding=0.02)
        self.caption.setText(
            "Click a bar to check its guesses"
            if guesses
            else "Its guesses show from the next round"
        )

    def list_guesses(self, guesses: list[PhotoPseudoLabel]) -> None:
        """List guessed photos, the yeses and the most trusted first, to confirm or correct."""
        guesses = sorted(guesses, key=lambda guess: (not guess.relevant, -guess.membership))
        finder, by_photo = self._session.finder, {guess.photo: guess for guess in guesses}
        grid = PhotoGrid(self._session.pictures, "Guessed photos")
        factors = QCheckBox("Show the paper’s two factors: agreement of the clusters × of the SVM")
        grid.mark_of, grid.boxes_of = finder.mark_of, finder.boxes_of
        grid.caption_of = lambda photo: _caption(by_photo[photo], factors.isChecked())
        grid.marked.connect(lambda mark: finder.mark(*mark))
        for signal in finder.query_changed, factors.toggled:
            signal.connect(grid.repaint_cells)
        grid.show_photos(np.array(list(by_photo), np.int64))
        text = (
            "The program guessed these by itself, and trusts each guess as far as it says. "
            "One click confirms or corrects a guess for the next round."
        )
        dialog = Dialog(self, "The Program’s Guesses")
        dialog.resize(860, 560)
        dialog.present(label(text, wrap=True), grid, factors, grow=grid)

    def _in_bar(self, relevant: bool, bar: int) -> list[PhotoPseudoLabel]:
        alike = (guess for guess in self.guesses if guess.relevant == relevant)
        return [guess for guess in alike if min(int(guess.membership * _BINS), _BINS - 1) == bar]

    def _bar_clicked(self, click: Any) -> None:
        at = self.plot.plotItem.vb.mapSceneToView(click.scenePos()).x() * _BINS
        if guesses := self._in_bar(at % 1 < 0.5, int(at // 1)):
            self.list_guesses(guesses)


def _caption(guess: PhotoPseudoLabel, factors: bool) -> str:
    word = "Yes" if guess.relevant else "No"
    if factors:
        return f"{word} {guess.cluster_agreement:.2f} × {guess.svm_agreement:.2f}"
    return f"{word}, trust {guess.membership:.0%}"
