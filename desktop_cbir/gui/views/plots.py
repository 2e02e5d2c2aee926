"""How the search is doing: precision against recall, and the pseudo-labels' memberships."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QWidget

import pyqtgraph  # isort: skip  (it must find PySide6 already imported)

from desktop_cbir.base.tasks import Task
from desktop_cbir.base.text import counted, readable
from desktop_cbir.gui.dialogs.prompts import Dialog, choose_path
from desktop_cbir.gui.state.folder import Urgency
from desktop_cbir.gui.state.session import Session
from desktop_cbir.gui.theme import colours
from desktop_cbir.gui.views.grid import PhotoGrid
from desktop_cbir.gui.widgets import ShortLabel, button, column, label, named, pretty, row
from desktop_cbir.library.values import Guess, Query, Round
from desktop_cbir.records import METHODS, Curve, Filter

_BINS, _MOST_ROUNDS = 10, 5
_EARLIER = ["#e08a1e", "#9b6bd3", "#19a3a3", "#c4508f"]


def _new_plot(name: str, across: str, up: str) -> Any:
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
    _reset(plot)
    return plot


def _reset(plot: Any) -> None:
    palette = colours()
    plot.clear()
    plot.setBackground(palette.base)
    plot.plotItem.legend.setLabelTextColor(palette.text)
    for side in "left", "bottom":
        plot.getAxis(side).setPen(palette.line)
        plot.getAxis(side).setTextPen(palette.quiet)


class Plots(QWidget):
    """Both plots. They are computed after each round, and only while they are on show."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._rounds: dict[int, Round] = {}
        self._subject: object = None
        self._truths = [Filter()]
        self.curves: dict[str, Curve] = {}
        self._rebuilt: dict[object, Round] = {}
        self._known: dict[tuple[Round, Filter], Curve | None] = {}
        self.recall_plot = _new_plot("Precision against recall", "Recall", "Precision")
        self.recall_plot.setRange(xRange=(0, 1.45), yRange=(0, 1.08), padding=0.03)
        self.recall_plot.getAxis("bottom").setTicks([[(n / 5, f"{n / 5:g}") for n in range(6)]])
        self.membership_plot = _new_plot("Memberships", "Membership (click a bar)", "Photos")
        self.recall_plot.getAxis("left").setTicks([[(0, "0"), (0.5, "0.5"), (1, "1")]])
        self.membership_plot.scene().sigMouseClicked.connect(self._bar_clicked)
        self.basis = ShortLabel(style="quiet")
        self.truth = named(QComboBox(minimumContentsLength=9), "Truth")
        self.truth.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.truth.addItem("No truth")
        self.truth.setToolTip("Measure against a tag or a folder that holds the right answers")
        self.others = QCheckBox("Other methods")
        self.truth.activated.connect(self.refresh)
        self.others.toggled.connect(self.refresh)
        self._all = button("Pseudo-labels…", lambda: self.show_guesses(self._guesses()))
        header = row(self.basis, self.truth, self.others, self._all, margin=4, grow=self.basis)
        both = row(self.recall_plot, self.membership_plot)
        both.setSpacing(0)
        self.setLayout(column(header, both, gap=0))
        session.finder.round_changed.connect(self.refresh)
        session.tags_changed.connect(self._list_truths)

    def showEvent(self, event: QEvent) -> None:
        self._list_truths()
        self.refresh()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self.isVisible():
            self._draw_memberships()
            self._draw_curves(self.curves)

    def refresh(self) -> None:
        """Take in the latest round."""
        finder = self._session.finder
        about = finder.round and (finder.stored.id, finder.round.query.text)
        if about != self._subject:
            self._subject, self._rounds, self._known = about, {}, {}
        if finder.round:
            earlier = range(finder.number - _MOST_ROUNDS + 1, finder.number)
            self._rounds = {n: r for n, r in self._rounds.items() if n in earlier}
            self._rounds[finder.number] = finder.round
        if self.isVisible() and self._rounds:
            self._draw_memberships()
            rounds, others = dict(self._rounds), self.others.isChecked()
            truth = self._truths[self.truth.currentIndex()]
            measure = partial(self._measure, rounds, truth, others)
            self._session.learner.submit(measure, self._draw_curves, "curves", Urgency.CURVES)

    def ask_to_save(self) -> None:
        """Save both plots as one picture."""

        def save(path: Path) -> None:
            if self.grab().save(str(path), "PNG"):
                self._session.noticed.emit(f"Saved the plots as {path.name}.")
            else:
                self._session.failed.emit(f"Cannot write {path}. Choose another folder.")

        choose_path(self, "Save Plots", "save", save, "Picture (*.png)")

    def show_guesses(self, guesses: list[Guess]) -> None:
        """List pseudo-labelled photos with their two factors, to be confirmed or corrected."""
        finder, by_photo = self._session.finder, {guess.photo: guess for guess in guesses}
        grid = PhotoGrid(self._session.pictures, "Pseudo-labelled photos")
        grid.mark_of = finder.mark_of
        grid.caption_of = lambda photo: _factors(by_photo[photo])
        grid.marked.connect(lambda mark: finder.mark(*mark))
        finder.query_changed.connect(grid.repaint_cells)
        grid.show_photos(np.array(list(by_photo), np.int64))
        text = (
            "The program guessed these by itself. Each shows the guess, then how well the clusters "
            "and the SVM agree with it. One click confirms or corrects a guess for the next round."
        )
        dialog = Dialog(self, "Pseudo-labels")
        dialog.resize(860, 560)
        dialog.present(label(text, wrap=True), grid, grow=grid)

    def _guesses(self) -> list[Guess]:
        result = self._session.finder.round
        return result.pseudo_labels if result else []

    def _list_truths(self) -> None:
        photos = self._session.library.browser

        def read(_: Task) -> dict[Filter, str]:
            tags = {Filter(tags=(tag,)): f"Tag: {pretty(tag)}" for tag in photos.tag_counts()}
            folders = {Filter(name): f"Folder: {readable(name)}" for name in photos.subfolders()}
            return folders | tags | {Filter(): "No truth"}

        def show(options: dict[Filter, str]) -> None:
            chosen = self._truths[self.truth.currentIndex()]
            self._truths = sorted(options, key=lambda truth: truth != Filter())
            self.truth.clear()
            self.truth.addItems([options[truth] for truth in self._truths])
            self.truth.setCurrentIndex(self._truths.index(chosen) if chosen in options else 0)

        if self.isVisible():
            self._session.editor.submit(read, show, "truths", priority=-1)

    def _measure(
        self, rounds: dict[int, Round], truth: Filter, others: bool, task: Task
    ) -> dict[str, Curve]:
        ranker, latest = self._session.library.ranker, rounds[last := max(rounds)]
        right = None if truth == Filter() else self._session.library.browser.files(truth)
        rebuilt = {}

        def learned(key: object, query: Query) -> Round:
            """Return a round that the window has not shown: an earlier one, or another method's."""
            old = self._rebuilt.get(key)
            fits = old and old.query == query and old.snapshot is latest.snapshot
            rebuilt[key] = old if old and fits else ranker.rerank(latest, query, task)
            return rebuilt[key]

        if others:
            rivals = (method for method in METHODS if method != latest.query.method)
            named = {m: learned(m, replace(latest.query, method=m)) for m in rivals}
            named[latest.query.method] = latest
        else:
            named = {
                f"Round {n}": rounds.get(n) or learned(n, latest.query.as_of(n))
                for n in range(max(0, last - _MOST_ROUNDS + 1), last + 1)
                if n or n in rounds
            }
        self._rebuilt = rebuilt
        before = self._known if right is None else {}  # A truth may have changed since.
        known = self._known = {
            (r, truth): before[r, truth] if (r, truth) in before else ranker.curve(r, right, task)
            for r in named.values()
        }
        return {name: curve for name, result in named.items() if (curve := known[result, truth])}

    def _draw_curves(self, curves: dict[str, Curve]) -> None:
        self.curves = curves
        _reset(self.recall_plot)
        for age, (name, curve) in enumerate(reversed(curves.items())):
            pen = pyqtgraph.mkPen(
                _EARLIER[age - 1] if age else colours().accent, width=1.5 if age else 3
            )
            self.recall_plot.plot(
                np.r_[0, curve.recall],
                np.r_[curve.precision[0], curve.precision],
                pen=pen,
                name=name,
            )
        last = next(reversed(curves.values()), None)
        if last is None:
            self.basis.setText("A curve needs marks of both kinds")
        elif last.estimated:
            self.basis.setText(f"An estimate from {counted(last.marks, 'mark')}")
        else:
            self.basis.setText("Measured against the truth")

    def _bin_width(self) -> float:
        return max((guess.membership for guess in self._guesses()), default=1) * 1.001 / _BINS or 1

    def _in_bar(self, relevant: bool, bar: int) -> list[Guess]:
        width = self._bin_width()
        return [
            g for g in self._guesses() if g.relevant == relevant and g.membership // width == bar
        ]

    def _draw_memberships(self) -> None:
        plot, width, tallest = self.membership_plot, self._bin_width(), 1
        _reset(plot)
        for relevant, offset, colour in (True, 0.28, colours().yes), (False, 0.72, colours().no):
            heights = [len(self._in_bar(relevant, bar)) for bar in range(_BINS)]
            tallest, name = max(tallest, *heights), "relevant" if relevant else "irrelevant"
            middles = (np.arange(_BINS) + offset) * width
            bars = {
                "height": heights,
                "width": 0.42 * width,
                "brush": colour,
                "pen": pyqtgraph.mkPen(None),
            }
            plot.addItem(pyqtgraph.BarGraphItem(x=middles, name=name, **bars))
        plot.setRange(xRange=(0, 1.6 * _BINS * width), yRange=(0, 1.1 * tallest), padding=0.03)
        self._all.setEnabled(bool(self._guesses()))

    def _bar_clicked(self, click: Any) -> None:
        at = (
            self.membership_plot.plotItem.vb.mapSceneToView(click.scenePos()).x()
            / self._bin_width()
        )
        if guesses := self._in_bar(at % 1 < 0.5, int(at // 1)):
            self.show_guesses(guesses)


def _factors(guess: Guess) -> str:
    word = "Yes" if guess.relevant else "No"
    return f"{word} {guess.cluster_agreement:.2f} × {guess.svm_agreement:.2f}"
