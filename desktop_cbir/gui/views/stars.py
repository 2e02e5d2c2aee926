"""Five stars that show a rating, and set it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from desktop_cbir.base.text import counted
from desktop_cbir.gui.icons import IconButton
from desktop_cbir.gui.widgets import row


class Stars(QWidget):
    """A click on the last lit star takes them all away."""

    def __init__(self, rate: Callable[[int], object]) -> None:
        super().__init__()
        self._rate, self.stars = rate, 0
        self._buttons = [
            IconButton("star", counted(count, "star"), partial(self._click, count), str(count))
            for count in range(1, 6)
        ]
        for each in self._buttons:
            each.setFixedWidth(each.iconSize().width() + 4)
        self.setLayout(line := row(*self._buttons))
        line.setSpacing(0)
        line.addStretch()

    def show_stars(self, rating: int | None) -> None:
        """Light so many."""
        self.stars = rating or 0
        for count, each in enumerate(self._buttons, 1):
            each.show_icon("solid/star" if count <= self.stars else "star")

    def _click(self, count: int) -> None:
        self._rate(0 if count == self.stars else count)
