"""One photo, large, beside its facts and tags. The arrow keys move through the grid behind it."""

import math
import os
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QImage, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QDialog

from desktop_cbir.base.tasks import Task
from desktop_cbir.base.text import readable
from desktop_cbir.gui.drawing.grid import MARK_KEYS, Key, PhotoGrid
from desktop_cbir.gui.drawing.zoomer import Zoomer
from desktop_cbir.gui.facts import clock
from desktop_cbir.gui.state.large import LargePictures, Wish
from desktop_cbir.gui.state.session import Session
from desktop_cbir.gui.views.inspector import Inspector
from desktop_cbir.gui.views.viewer_faces import ViewerFaces
from desktop_cbir.gui.widgets import ShortLabel, button, column, row
from desktop_cbir.library.browser import PhotoRow
from desktop_cbir.records import Box
from desktop_cbir.search.locating import Moment

_MOST_PIXELS = 100_000_000
_AHEAD = 1, -1, 2
_STEPS: dict[int, int] = {Key.Key_Left: -1, Key.Key_Up: -1, Key.Key_Right: 1, Key.Key_Down: 1}
_HINT = "← → move    + − zoom    1 full size    T tag    P yes    X no    Drag a box    F next face"


class Viewer(QDialog):
    """It borrows the window's inspector while it is open. `box_wanted` carries a search."""

    box_wanted = Signal(object, object, object)
    play_wanted = Signal()

    def __init__(self, session: Session, grid: PhotoGrid, inspector: Inspector) -> None:
        super().__init__(grid.window())
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._session, self._grid, self._inspector = session, grid, inspector
        self.picture, self.caption = Zoomer(), ShortLabel(style="heading")
        self._large = LargePictures(session, self)
        self._photo: PhotoRow | None = None
        self._chosen: Box | None = None  # A face, or a box that marks nothing.
        self._shown: tuple[int | None, int] = None, 0
        self.similar = button("Search for the box", self._search, "Start a new search for it (S)")
        self.play = button("Play", self._play, "Open it in your video player (Enter)")
        self.faces = ViewerFaces(self, session, self.picture)
        self.name = button("Name it…", self.faces.ask_for_name, "A person, a pet or a thing (N)")
        for each in self.similar, self.name, self.play:
            each.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            each.hide()
        texts = column(self.caption, ShortLabel(_HINT, "quiet"), gap=2)
        foot = row(texts, self.play, self.name, self.similar, margin=8, grow=texts)
        left = column(self.picture, foot, gap=0, grow=self.picture)
        self.setLayout(both := row(left, inspector, grow=left))
        both.setSpacing(0)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.picture.drawn.connect(self._point)
        self.faces.chosen.connect(self._choose)
        self.picture.zoomed.connect(self._want)
        self._large.loaded.connect(self._sharpen)
        session.finder.query_changed.connect(self._describe)
        grid.selection_changed.connect(self._load)
        inspector.tagged.connect(self._take_keys)
        self.resize(grid.window().size())
        self.finished.connect(self._forget)
        self.open()
        self._take_keys()
        self._load()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, picture, history = event.key(), self.picture, self._session.history
        acts: dict[int, Callable[[], object]] = {
            **dict.fromkeys(
                [Key.Key_Plus, Key.Key_Equal], partial(picture.zoom_to, picture.zoom * 1.5)
            ),
            **dict.fromkeys([Key.Key_Space, Key.Key_Escape], self.reject),
            **dict.fromkeys([Key.Key_T, Key.Key_K], self._inspector.entry.setFocus),
            **dict.fromkeys([Key.Key_Return, Key.Key_Enter], self._play),
            Key.Key_Minus: partial(picture.zoom_to, picture.zoom / 1.5),
            Key.Key_0: partial(picture.zoom_to, 1),
            Key.Key_1: picture.zoom_to_pixels,
            Key.Key_Z: picture.zoom_to_box,
            Key.Key_S: self._search,
            Key.Key_F: self.faces.choose_next,
            Key.Key_N: self.faces.ask_for_name,
            Key.Key_Delete: self.faces.deny,
        }
        if event.matches(QKeySequence.StandardKey.Undo):
            history.undo()
        elif event.matches(QKeySequence.StandardKey.Redo):
            history.redo()
        elif self.focusWidget() is self._inspector.entry:
            if key == Key.Key_Escape:
                self._take_keys()
        elif key in acts:
            acts[key]()
        elif key in _STEPS and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            picture.keyPressEvent(event)
        elif key in _STEPS:
            self._grid.go_to(self._grid.place + _STEPS[key])
        elif key in MARK_KEYS:
            self._grid.mark_and_advance(MARK_KEYS[key])
            self._describe()

    def _take_keys(self) -> None:
        self.setFocus()

    def _moment(self, photo: int) -> Moment | None:
        return self._grid.moments_of([photo]).get(photo)

    def _wish(self, photo: int, side: int = 0) -> Wish:
        fitting = round(self.screen().size().height() * self.devicePixelRatioF())
        return Wish(photo, self._moment(photo), max(side, fitting))

    def _load(self) -> None:
        photo, browser = self._grid.current, self._session.library.browser
        if photo is None:
            self.reject()
        elif photo != self._shown[0]:
            self._photo, self._shown, self.picture.zoom = None, (photo, 0), 1
            moment = self._moment(photo)

            def read(_: Task) -> tuple[PhotoRow | None, QImage]:
                found = browser.rows([photo]).get(photo)
                jpeg = found and browser.thumbnail(moment.picture if moment else found.picture)
                return found, QImage.fromData(jpeg or b"")

            self._session.thumbnailer.submit(read, self._show, "large")
            self._choose(None)
            self.faces.follow(None)
            self._want()
            self._sharpen()

    def _want(self) -> None:
        """Ask for this photo, at full size once it is zoomed, and for its neighbours."""
        ids, place, photo = self._grid.ids, self._grid.place, self._photo
        near = [place + step for step in (0, *_AHEAD) if 0 <= place + step < len(ids)]
        wishes = [self._wish(int(ids[at])) for at in near]
        if photo and photo.width and self.picture.zoom > 1:
            scale = min(1, math.sqrt(_MOST_PIXELS / (photo.width * photo.height)))
            wishes.insert(1, self._wish(photo.id, round(scale * min(photo.width, photo.height))))
        self._large.want(wishes)

    def _show(self, found: tuple[PhotoRow | None, QImage]) -> None:
        self._photo, thumbnail = found
        self.picture.full_width = self._photo.width if self._photo else 0
        if photo := self._photo:
            seconds, picture = self._moment(photo.id) or (None, photo.picture)
            self.faces.follow((photo.id, picture, seconds))
        if not self._shown[1]:
            self.picture.show_image(thumbnail)
        self._describe()

    def _sharpen(self) -> None:
        for wish, image in self._large.images.items():
            if wish.photo == self._shown[0] and image.width() > self._shown[1]:
                self._shown = wish.photo, image.width()
                self.picture.show_image(image)

    def _describe(self) -> None:
        if photo := self._photo:
            name, moment = readable(os.path.basename(photo.path)), self._moment(photo.id)
            mark = {True: "marked yes", False: "marked no", None: ""}[self._grid.mark_of(photo.id)]
            place = f"{self._grid.place + 1:,} of {len(self._grid.ids):,}"
            at = f"at {clock(moment.seconds)}" if moment else ""
            away = "offline, so only its thumbnail shows" * photo.offline
            self.setWindowTitle(name)
            self.caption.setText("  ·  ".join(filter(None, [name, at, place, mark, away])))
            box = self._chosen or self._grid.boxes_of([photo.id])[photo.id]
            self._show_box(box, bool(self._chosen) or self._grid.is_drawn(photo.id))
            self.play.setVisible(photo.is_video)

    def _point(self, box: Box) -> None:
        if self._photo and self._grid.takes_boxes:
            self._chosen = None
            self._session.finder.point_at(self._photo.id, box)
        elif self._photo:
            self._choose(box)

    def _choose(self, box: Box | None) -> None:
        self._chosen = box
        self._show_box(box, is_drawn=True)

    def _show_box(self, box: Box | None, is_drawn: bool) -> None:
        self.picture.show_box(box, is_drawn)
        for each in self.similar, self.name:
            each.setVisible(box is not None)

    def _search(self) -> None:
        if self._photo and self.picture.box:
            moment = self._moment(self._photo.id)
            self.box_wanted.emit(self._photo.path, self.picture.box, moment and moment.seconds)
            self.reject()

    def _play(self) -> None:
        if self._photo and self._photo.is_video:
            self.play_wanted.emit()

    def _forget(self) -> None:
        self._grid.selection_changed.disconnect(self._load)
        self._session.thumbnailer.cancel("large")
        self._large.stop()
        self.faces.follow(None)
