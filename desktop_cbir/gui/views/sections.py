"""The sidebar's sections, one under another. Each opens and closes by its title."""

from collections.abc import Iterable, Mapping
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QScrollArea, QSizePolicy, QWidget

from desktop_cbir.gui.icons import IconButton
from desktop_cbir.gui.widgets import column, panel

_FILLING_MILLISECONDS = 300


class Sections(QScrollArea):
    """`pages` has each one's icon and content, by title. `opened` carries a title."""

    opened = Signal(str)

    def __init__(
        self, pages: Mapping[str, tuple[str, QWidget]], open_titles: Iterable[str]
    ) -> None:
        super().__init__(widgetResizable=True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.titles: dict[str, IconButton] = {}
        self._pages = {title: page for title, (_, page) in pages.items()}
        self._asked: set[str] = set()
        self.setWidget(panel(stack := column(margin=4, gap=0)))
        for title, (icon, page) in pages.items():
            head = self.titles[title] = IconButton(
                icon, title, partial(self._toggle, title), has_label=True
            )
            head.setObjectName("section")
            head.setToolTip("")
            head.setCheckable(True)
            head.setChecked(title in open_titles)
            head.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            stack.addWidget(head)
            stack.addWidget(page)
            page.setVisible(head.isChecked())
        stack.addStretch(1)

    @property
    def open_titles(self) -> list[str]:
        """Return the titles of the sections that are open, or will be once they have content."""
        return [title for title, head in self.titles.items() if head.isChecked()]

    def choose(self, title: str) -> None:
        """Open a section and bring it into view, even if it is empty."""
        self._asked.add(title)
        self.titles[title].setChecked(True)
        self.offer(title, True)
        self.opened.emit(title)
        self._reveal(title)

    def offer(self, title: str, has_content: bool) -> None:
        """Show a section, or hide one that is empty."""
        head = self.titles[title]
        head.setVisible(shown := has_content or title in self._asked)
        self._pages[title].setVisible(shown and head.isChecked())

    def flag(self, title: str, news: str) -> None:
        """Put a dot beside a title, with the reason as its tooltip, or take it away."""
        self.titles[title].setText(title + " •" * bool(news))
        self.titles[title].setToolTip(news)

    def _toggle(self, title: str) -> None:
        self.offer(title, True)
        if self.titles[title].isChecked():
            self.opened.emit(title)
            self._reveal(title)

    def _reveal(self, title: str) -> None:
        """Scroll to a section now, and again once it has been filled."""
        for milliseconds in 0, _FILLING_MILLISECONDS:
            QTimer.singleShot(
                milliseconds, self, lambda: self.ensureWidgetVisible(self._pages[title])
            )
