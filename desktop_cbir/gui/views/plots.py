"""How the search is doing: precision against recall, and the pseudo-labels' memberships."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QWidget

from desktop_cbir.base.tasks import Task
from desktop_cbir.base.text import readable
from desktop_cbir.gui.dialogs.prompts import choose_path
from desktop_cbir.gui.icons import IconButton
from desktop_cbir.gui.state.folder import Urgency
from desktop_cbir.gui.state.session import Session
from desktop_cbir.gui.views.membership_plot import MembershipPlot
from desktop_cbir.gui.views.recall_plot import RecallPlot
from desktop_cbir.gui.widgets import column, label, link, named, panel, row
from desktop_cbir.query import Query
from desktop_cbir.records import METHODS, Curve, Filter
from desktop_cbir.search.curves import Tally, precision_recall
from desktop_cbir.search.rounds import Round

_MOST_ROUNDS = 5
_NO_TRUTH = "Nothing"


class _Drawing(NamedTuple):
    """The `latest` round, its expected curve, and the others: measured if there is a truth."""

    round: Round
    tally: Tally
    latest: dict[str, Curve]
    others: dict[str, Curve]
    measured: Curve | None


class Plots(QWidget):
    """Both plots. They are computed after each round, and only while they are on show."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._rounds: dict[int, Round] = {}
        self._subject: object = None
        self._truths = [Filter()]
        self.drawing: _Drawing | None = None
        self._rebuilt: dict[object, Round] = {}
        self._expected: dict[Round, Curve | None] = {}
        self.recall, self.memberships = RecallPlot(), MembershipPlot(session)
        self.recall.cut_moved.connect(session.finder.search.move_line)
        self.truth = named(QComboBox(minimumContentsLength=9), "Truth")
        self.truth.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.truth.addItem(_NO_TRUTH)
        self.truth.setToolTip("A tag or a folder that holds the right answers")
        self.others = QCheckBox("Other methods")
        self.truth.activated.connect(self.refresh)
        self.others.toggled.connect(self.refresh)
        guesses = self.memberships
        self._all = link("All guesses…", lambda: guesses.list_guesses(guesses.guesses))
        against = row(label("Measure against"), self.truth, grow=self.truth)
        options = panel(column(against, row(self.others, self._all), gap=4))
        options.hide()
        more = IconButton(
            "adjustments-horizontal",
            "Options of the plots",
            lambda: options.setVisible(options.isHidden()),
        )
        self.recall.header.addWidget(more)
        self.setObjectName("plots")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.setLayout(both := column(options, margin=4, gap=4))
        for plot in self.recall, self.memberships:
            both.addWidget(plot, 1)
        session.finder.round_changed.connect(self.refresh)
        session.finder.round_refreshed.connect(self.refresh)
        session.finder.query_changed.connect(self._show_line)
        session.tags_changed.connect(self._list_truths)

    @property
    def curves(self) -> dict[str, Curve]:
        """Return the curves of the rounds or of the methods, by name, the present one last."""
        return self.drawing.others | self.drawing.latest if self.drawing else {}

    def showEvent(self, event: QEvent) -> None:
        self._list_truths()
        self.refresh()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self.isVisible():
            self._draw_memberships()
            self._draw_curves(self.drawing)

    def refresh(self) -> None:
        """Take in the latest round."""
        finder = self._session.finder
        about = finder.round and (finder.stored.id, finder.round.query.text)
        if about != self._subject:
            self._subject, self._rounds = about, {}
        if finder.round:
            earlier = range(finder.round_number - _MOST_ROUNDS + 1, finder.round_number)
            self._rounds = {n: r for n, r in self._rounds.items() if n in earlier}
            self._rounds[finder.round_number] = finder.round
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

    def _list_truths(self) -> None:
        photos = self._session.library.browser

        def read(_: Task) -> dict[Filter, str]:
            tags = {Filter(tags=(tag,)): f"Tag: {tag}" for tag in photos.tag_counts()}
            folders = {Filter(name): f"Folder: {readable(name)}" for name in photos.subfolders()}
            return folders | tags | {Filter(): _NO_TRUTH}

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
    ) -> _Drawing:
        searching, latest = self._session.library.searching, rounds[last := max(rounds)]
        right = None if truth == Filter() else self._session.library.browser.files(truth)
        rebuilt = {}

        def learned(key: object, query: Query) -> Round:
            """Return a round that the window has not shown: an earlier one, or another method's."""
            old = self._rebuilt.get(key)
            fits = old and old.query == query and old.snapshot is latest.snapshot
            rebuilt[key] = old if old and fits else searching.rank(query, task, latest)
            return rebuilt[key]

        if others:
            rivals = (method for method in METHODS if method != latest.query.method)
            named = {m: learned(m, replace(latest.query, method=m)) for m in rivals}
            named[latest.query.method] = latest
        else:
            named = {
                f"Round {n}": rounds.get(n) or learned(n, latest.query.as_of(n))
                for n in range(max(0, last - _MOST_ROUNDS + 1), last + 1)
                if n in rounds or not latest.query.as_of(n).is_blank
            }
        self._rebuilt = rebuilt
        before, shown = self._expected, named.pop(name := next(reversed(named)))
        expected = self._expected = {
            each: before[each] if each in before else precision_recall(each, None)
            for each in (shown, *(named.values() if right is None else ()))
        }
        rest = {
            n: expected[r] if right is None else precision_recall(r, right)
            for n, r in named.items()
        }
        return _Drawing(
            shown,
            Tally.of(shown),
            {name: curve} if (curve := expected[shown]) else {},
            {name: curve for name, curve in rest.items() if curve},
            None if right is None else precision_recall(shown, right),
        )

    def _draw_curves(self, drawing: _Drawing | None) -> None:
        self.drawing = drawing
        if drawing:
            self.recall.show_curves(drawing.others, drawing.latest, drawing.measured)
            self._show_line()

    def _show_line(self) -> None:
        finder = self._session.finder
        if self.drawing and self.drawing.round is finder.round:
            self.recall.show_line(self.drawing.tally, finder.search.match_count())

    def _draw_memberships(self) -> None:
        result = self._session.finder.round
        self.memberships.draw(result.pseudo_labels if result else [])
        self._all.setEnabled(bool(self.memberships.guesses))
