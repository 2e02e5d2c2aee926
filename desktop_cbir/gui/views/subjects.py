"""What is in the library: the everyday words that it holds, each with a few of its photos."""

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from desktop_cbir.base.text import counted, leaf
from desktop_cbir.gui.drawing.canvas import Canvas
from desktop_cbir.gui.state.folder import Urgency
from desktop_cbir.gui.state.session import Session
from desktop_cbir.gui.widgets import ShortLabel, button, column, label, panel, row, tooltip
from desktop_cbir.library.suggestions import Suggestions
from desktop_cbir.records import Subject

_PHOTOS, _STRIP_HEIGHT, _ROWS_AT_ONCE = 6, 120, 30


class Subjects(QWidget):
    """`review_wanted` carries a word. Nothing is tagged from here."""

    review_wanted = Signal(object)
    finished = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._waiting: list[tuple[str, Subject]] = []
        self.rows: dict[str, QWidget] = {}
        self.note, self._list = ShortLabel(style="quiet"), column(gap=0)
        self._more = button("Show more words", self._add_rows)
        self._scroll = QScrollArea(widgetResizable=True)
        self._scroll.setFrameShape(QFrame.Shape.NoFrame)
        self._scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._scroll.setWidget(panel(column(self._list, self._more, None, margin=6)))
        title, done = label("What is in my library?", "heading"), button("Done", self.finished.emit)
        top = row(title, self.note, done, margin=6, grow=self.note)
        self.setLayout(column(top, self._scroll, grow=self._scroll, gap=0))

    def look(self) -> None:
        """Find the words again."""
        self._show({})
        self.note.setText("Looking…")
        self._session.tagging.ask(
            lambda suggestions, _, task: Suggestions.subjects(suggestions, task),
            *(self._show, self.note.setText, "subjects", Urgency.REVIEW),
        )

    def _show(self, found: dict[str, Subject]) -> None:
        for old in self.rows.values():
            old.hide()
            old.deleteLater()
        self.rows, self._waiting = {}, list(found.items())
        self.note.setText(
            f"{counted(len(found), 'word')} not yet in use. Review one to tag its photos."
            if found
            else "It is not sure of any word of its list."
        )
        self._add_rows()

    def _add_rows(self) -> None:
        for word, subject in self._waiting[:_ROWS_AT_ONCE]:
            self._list.addWidget(self.rows.setdefault(word, self._row(word, subject)))
        del self._waiting[:_ROWS_AT_ONCE]
        self._more.setVisible(bool(self._waiting))

    def _row(self, word: str, subject: Subject) -> QWidget:
        strip = Canvas(self._session.pictures, f"Photos of {word}", strip=_STRIP_HEIGHT)
        strip.ids, strip.toggles = np.array(subject.photos[:_PHOTOS]), ()
        strip.chosen = strip.ids < 0
        strip.lay_out(None)
        strip.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        name = ShortLabel(leaf(word), "heading")
        name.setToolTip(tooltip(word))
        review = button("Review…", lambda: self.review_wanted.emit(word))
        review.setAccessibleName(f"Review {leaf(word)}")
        count = label(f"About {counted(subject.about, 'photo')}", "quiet")
        about = panel(column(None, name, count, review, None, gap=3))
        about.setFixedWidth(9 * self.fontMetrics().height())
        return panel(row(about, strip, grow=strip))
