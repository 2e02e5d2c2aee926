"""One photo, large, with zoom. The arrow keys move through the grid that it came from."""

import os

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import (
    QKeyEvent,
)
from PySide6.QtWidgets import QDialog

from desktop_cbir.base.text import readable
from desktop_cbir.gui.facts import clock
from desktop_cbir.gui.state.session import Session
from desktop_cbir.gui.views.grid import MARK_KEYS, Key, PhotoGrid
from desktop_cbir.gui.views.zoomer import Zoomer
from desktop_cbir.gui.widgets import ShortLabel, button, column, label, row
from desktop_cbir.library.values import Moment, PhotoRow
from desktop_cbir.records import Box

_SIDE = 3000


class Viewer(QDialog):
    """The large view. A box that is drawn on it marks the photo yes."""

    box_wanted = Signal(object, object, object)
    play_wanted = Signal()

    def __init__(self, session: Session, grid: PhotoGrid) -> None:
        super().__init__(grid.window())
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._session, self._grid = session, grid
        self.picture, self.caption = Zoomer(), ShortLabel(style="heading")
        self._photo: PhotoRow | None = None
        hint = "Drag a box around a thing    ← → move    + − Z zoom    P yes    X no    Esc close"
        self.similar = button("Search for the box", self._search, "Start a new search for it (S)")
        self.similar.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.play = button("Play", self._play, "Open it in your video player (Enter)")
        self.play.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        foot = row(
            self.caption, label(hint, "quiet"), self.play, self.similar, margin=8, grow=self.caption
        )
        self.setLayout(column(self.picture, foot, gap=0))
        self.picture.drawn.connect(self._point)
        session.finder.query_changed.connect(self._describe)
        self.resize(grid.window().size().expandedTo(self.sizeHint()))
        self.finished.connect(self._forget)
        self._load()
        self.open()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, zoom = event.key(), self.picture.zoom
        zooms: dict[int, float] = {Key.Key_Plus: zoom * 1.5, Key.Key_Equal: zoom * 1.5}
        zooms |= {Key.Key_Minus: zoom / 1.5, Key.Key_0: 1}
        steps: dict[int, int] = {
            Key.Key_Left: -1,
            Key.Key_Up: -1,
            Key.Key_Right: 1,
            Key.Key_Down: 1,
        }
        if key in zooms:
            self.picture.zoom_to(zooms[key])
        elif key == Key.Key_Z:
            self.picture.zoom_to_box()
        elif key in (Key.Key_Return, Key.Key_Enter):
            self._play()
        elif key == Key.Key_S:
            self._search()
        elif key in (Key.Key_Space, Key.Key_Escape):
            self.reject()
        elif key in steps and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.picture.keyPressEvent(event)
        elif key in steps:
            self._grid.go_to(self._grid.place + steps[key])
            self._load()
        elif key in MARK_KEYS:
            self._grid.mark_and_advance(MARK_KEYS[key])
            self._load()

    def _load(self) -> None:
        photo, photos = self._grid.current or 0, self._session.library.browser
        self._session.thumbnailer.submit(
            lambda _: photos.rows([photo]).get(photo), self._show, "large"
        )

    def _show(self, photo: PhotoRow | None) -> None:
        if photo:
            self._photo, self.picture.zoom = photo, 1
            self._describe()
            self.play.setVisible(photo.is_video)
            show = self.picture.show_image
            self._session.pictures.preview(photo, _SIDE, show, "large", self._moment)

    @property
    def _moment(self) -> Moment | None:
        photo = self._photo.id if self._photo else 0
        return self._grid.moments_of([photo]).get(photo)

    def _play(self) -> None:
        if self._photo and self._photo.is_video:
            self.play_wanted.emit()

    def _describe(self) -> None:
        if photo := self._photo:
            name = readable(os.path.basename(photo.path))
            mark = {True: "marked yes", False: "marked no", None: ""}[self._grid.mark_of(photo.id)]
            place = f"{self._grid.place + 1:,} of {len(self._grid.ids):,}"
            at = f"at {clock(self._moment.seconds)}" if self._moment else ""
            self.setWindowTitle(name)
            self.caption.setText("  ·  ".join(filter(None, [name, at, place, mark, photo.problem])))
            drawn = self._session.finder.drawn_box(photo.id)
            self.picture.show_box(drawn or self._grid.boxes_of([photo.id])[photo.id], bool(drawn))
            self.similar.setEnabled(self.picture.box is not None)

    def _point(self, box: Box) -> None:
        if self._photo:
            self._session.finder.point_at(self._photo.id, box)

    def _search(self) -> None:
        if self._photo and self.picture.box:
            self.box_wanted.emit(
                self._photo.path, self.picture.box, self._moment and self._moment.seconds
            )
            self.reject()

    def _forget(self) -> None:
        self._session.pictures.forget_preview("large")
