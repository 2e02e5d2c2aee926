"""Some photos, one after another, on the whole screen."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDialog, QWidget

from desktop_cbir.base.arrays import Ints
from desktop_cbir.gui import facts
from desktop_cbir.gui.drawing.grid import STAR_KEYS, Key
from desktop_cbir.gui.drawing.large_view import LargeView
from desktop_cbir.gui.state.session import Session
from desktop_cbir.gui.widgets import ShortLabel, column
from desktop_cbir.search.locating import Moment

_MILLISECONDS = 4000
_HINT = "Space pauses or plays    ← → move    0 to 5 rate    Esc ends"


class SlideShow(QDialog):
    """It starts at one `place`, and goes round until it is ended."""

    def __init__(
        self,
        parent: QWidget,
        session: Session,
        photos: Ints,
        place: int,
        moment_of: Callable[[int], Moment | None],
    ) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Slide Show")
        self.setObjectName("slides")
        self._session, self._photos, self._place = session, photos, place
        self.picture, self.caption = LargeView(session, moment_of), ShortLabel()
        self.picture.setEnabled(False)
        self.caption.setMargin(6)
        self.setLayout(column(self.picture, self.caption, gap=0, grow=self.picture))
        self.timer = QTimer(self, interval=_MILLISECONDS)
        self.timer.timeout.connect(self._step)
        self.picture.described.connect(self._describe)
        self.finished.connect(self.picture.stop)
        session.history.offer_keys(self)
        self.setWindowState(Qt.WindowState.WindowFullScreen)
        self.open()
        self.timer.start()
        self._step(0)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        if key in (Key.Key_Left, Key.Key_Right):
            self._step(1 if key == Key.Key_Right else -1)
        elif key == Key.Key_Space:
            self.timer.stop() if self.timer.isActive() else self.timer.start()
            self._describe()
        elif key in STAR_KEYS:
            self._shows_all = True
            self._session.tagging.rate(self._photos[[self._place]], STAR_KEYS[key])
        else:
            super().keyPressEvent(event)

    def _step(self, step: int = 1) -> None:
        self._shows_all = not step
        self._place = (self._place + step) % len(self._photos)
        shown, following = self._photos.take(self._place + np.arange(2), mode="wrap").tolist()
        self.picture.show_photo(shown, [following])
        if self.timer.isActive():
            self.timer.start()

    def _describe(self) -> None:
        if photo := self.picture.photo:
            told = [facts.when(photo), facts.place_name(photo.facts.place or "")]
            if self._shows_all or not self.timer.isActive():  # An audience needs no more.
                place = f"{self._place + 1:,} of {len(self._photos):,}"
                told = [place, *told, facts.stars(photo), _HINT]
            self.caption.setText(facts.joined(*told))
