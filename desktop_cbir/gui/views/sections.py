"""Pages under two rows of titles, since one row would not fit a narrow sidebar."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSizePolicy, QStackedWidget, QToolButton, QWidget

from desktop_cbir.gui.widgets import column, row

_FIRST_ROW = 4


class Sections(QWidget):
    """A page whose title is hidden cannot be chosen."""

    changed = Signal()

    def __init__(self, pages: Mapping[str, QWidget]) -> None:
        super().__init__()
        self.titles, self._stack = list(pages), QStackedWidget()
        self._buttons: dict[str, QToolButton] = {}
        rows = row(), row()
        for place, (title, page) in enumerate(pages.items()):
            self._stack.addWidget(page)
            tab = self._buttons[title] = QToolButton()
            tab.setText(title)
            tab.setObjectName("section")
            tab.setCheckable(True)
            tab.setAutoExclusive(True)
            tab.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
            tab.toggled.connect(partial(self._turn, place))
            rows[place >= _FIRST_ROW].addWidget(tab)
        for each in rows:
            each.setSpacing(0)
        self.setLayout(column(*rows, self._stack, grow=self._stack, gap=0))
        self.choose(self.titles[0])

    @property
    def current(self) -> str:
        """Return the title of the page on show."""
        return self.titles[self._stack.currentIndex()]

    def choose(self, title: str) -> None:
        """Show a page."""
        self._buttons[title].setChecked(True)

    def offer(self, title: str, offered: bool) -> None:
        """Show a page's title, or hide it unless that page is on show."""
        self._buttons[title].setVisible(offered or title == self.current)

    def flag(self, title: str, news: str) -> None:
        """Put a dot beside a title, with the reason as its tooltip, or take it away."""
        self._buttons[title].setText(title + "•" * bool(news))
        self._buttons[title].setToolTip(news)

    def _turn(self, place: int, chosen: bool) -> None:
        if chosen:
            self._stack.setCurrentIndex(place)
            self.changed.emit()
