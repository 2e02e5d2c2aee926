"""A row of small rounded labels, each of which can be taken away."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QWidget

from desktop_cbir.base.text import readable
from desktop_cbir.gui.widgets import literal, row, sign_button

_WIDEST = 170


class ChipLook(NamedTuple):
    """A chip's text, and what a click on it or on its × does."""

    text: str
    remove: Callable[[], object]


class Chips(QWidget):
    """It takes no room while it is empty."""

    def __init__(self) -> None:
        super().__init__()
        self._layout = row()
        self._layout.setSpacing(4)
        self.setLayout(self._layout)
        self._frames: list[QFrame] = []
        self.texts: list[str] = []
        self.hide()

    def show_chips(self, chips: Sequence[ChipLook]) -> None:
        """Show these in place of the last ones."""
        while self._frames:
            self._frames[-1].hide()
            self._frames.pop().deleteLater()
        self.texts = [readable(chip.text) for chip in chips]
        for text, (_, remove) in zip(self.texts, chips, strict=True):
            short = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, _WIDEST)
            name = sign_button(literal(short), f"Remove {text}", remove)
            line = row(name, sign_button("×", f"Remove {text}", remove))
            line.setSpacing(0)
            self._frames.append(frame := QFrame())
            frame.setObjectName("chip")
            frame.setLayout(line)
            self._layout.addWidget(frame)
        self.setVisible(bool(chips))
