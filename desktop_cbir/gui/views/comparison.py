"""Two photos side by side with one zoom, for choosing between them."""

import os
from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDialog, QFrame, QWidget

from desktop_cbir.base.arrays import Ints
from desktop_cbir.base.text import readable
from desktop_cbir.gui import facts
from desktop_cbir.gui.drawing.grid import STAR_KEYS, Key
from desktop_cbir.gui.drawing.large_view import LargeView
from desktop_cbir.gui.state.session import Session
from desktop_cbir.gui.views.stars import Stars
from desktop_cbir.gui.widgets import ShortLabel, button, column, row
from desktop_cbir.search.locating import Moment

_HINT = (
    "← → choose a side    0 to 5 rate it    + − zoom    Ctrl+1 full size    Shift and arrows pan"
)
_MORE = "    ↑ ↓ another photo there"


class Comparison(QDialog):
    """The first two of the `photos` show at first. The keys act on the `chosen` side."""

    def __init__(
        self,
        parent: QWidget,
        session: Session,
        photos: Ints,
        moment_of: Callable[[int], Moment | None],
    ) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Compare")
        self._session, self._photos, self._places = session, photos, [0, 1]
        self.chosen, self._is_following = 0, False
        self.pictures = [LargeView(session, moment_of) for _ in self._places]
        self._names = [ShortLabel(style="heading") for _ in self._places]
        self._stars = [Stars(partial(self._rate, side)) for side in self._places]
        self._frames, both = [QFrame() for _ in self._places], row(margin=4)
        for side, picture in enumerate(self.pictures):
            foot = row(self._names[side], self._stars[side], margin=4, grow=self._names[side])
            self._frames[side].setLayout(column(picture, foot, grow=picture, gap=0))
            self._frames[side].setObjectName("side")
            both.addWidget(self._frames[side], 1)
            picture.moved.connect(partial(self._follow, side))
            picture.clicked.connect(partial(self._choose, side))
            picture.described.connect(partial(self._describe, side))
            picture.draws_boxes = False
            picture.show_photo(int(photos[side]))
            self.finished.connect(picture.stop)
        hint = ShortLabel(_HINT + _MORE * (len(photos) > 2), "quiet")
        self.setLayout(
            column(
                both, row(hint, button("Done", self.reject), margin=8, grow=hint), grow=both, gap=0
            )
        )
        for control in self.findChildren(QWidget):
            control.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        session.history.offer_keys(self)
        self.resize(parent.window().size())
        self._choose(0)
        self.open()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        if self.pictures[self.chosen].takes(event):
            return
        if key in (Key.Key_Left, Key.Key_Right):
            self._choose(int(key == Key.Key_Right))
        elif key in (Key.Key_Up, Key.Key_Down):
            self._replace(1 if key == Key.Key_Down else -1)
        elif key in STAR_KEYS:
            self._rate(self.chosen, STAR_KEYS[key])
        else:
            super().keyPressEvent(event)

    def _choose(self, side: int, *_: float) -> None:
        self.chosen = side
        for at, frame in enumerate(self._frames):
            frame.setProperty("chosen", at == side)
            frame.style().unpolish(frame)
            frame.style().polish(frame)
            frame.update()

    def _replace(self, step: int) -> None:
        places, count = self._places, len(self._photos)
        place = (places[self.chosen] + step) % count
        places[self.chosen] = (place + step) % count if place == places[1 - self.chosen] else place
        self.pictures[self.chosen].show_photo(int(self._photos[places[self.chosen]]))

    def _rate(self, side: int, stars: int) -> None:
        self._session.tagging.rate(np.array([self._photos[self._places[side]]]), stars)

    def _follow(self, side: int) -> None:
        if not self._is_following:
            self._is_following = True
            self.pictures[1 - side].follow(self.pictures[side])
            self._is_following = False

    def _describe(self, side: int) -> None:
        if photo := self.pictures[side].photo:
            name = readable(os.path.basename(photo.path))
            self._names[side].setText(
                facts.joined(name, facts.when(photo), f"{photo.width} × {photo.height}")
            )
            self._stars[side].show_stars(photo.facts.rating)
