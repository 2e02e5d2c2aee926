"""One photo, large, beside its facts and tags. The arrow keys move through the grid behind it."""

import os
from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QDialog

from desktop_cbir.base.text import readable
from desktop_cbir.gui.drawing.grid import MARK_KEYS, STAR_KEYS, Key, PhotoGrid
from desktop_cbir.gui.drawing.large_view import LargeView
from desktop_cbir.gui.facts import clock
from desktop_cbir.gui.state.session import Session
from desktop_cbir.gui.views.inspector import Inspector
from desktop_cbir.gui.views.status import Banner
from desktop_cbir.gui.views.viewer_faces import ViewerFaces
from desktop_cbir.gui.widgets import ShortLabel, button, column, row
from desktop_cbir.library.browser import PhotoRow
from desktop_cbir.records import Box

_AHEAD = 1, -1, 2
_STEPS: dict[int, int] = {Key.Key_Left: -1, Key.Key_Up: -1, Key.Key_Right: 1, Key.Key_Down: 1}
_HINT = (
    "← → move    + − zoom    Ctrl+1 full size    0 to 5 rate    T tag    P yes    X no    F face"
)


class Viewer(QDialog):
    """It borrows the window's inspector while it is open. `box_wanted` carries a search."""

    box_wanted = Signal(object, object, object)
    play_wanted = Signal()
    export_wanted = Signal()

    def __init__(self, session: Session, grid: PhotoGrid, inspector: Inspector) -> None:
        super().__init__(grid.window())
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._session, self._grid, self._inspector = session, grid, inspector
        self.picture, self.caption = LargeView(session, grid.moment_of), ShortLabel(style="heading")
        self.banner = Banner()
        self._chosen: Box | None = None  # A face, or a box that marks nothing.
        self.similar = button("Search for the box", self._search, "Start a new search for it (S)")
        self.play = button("Play", self._play, "Open it in your video player (Enter)")
        self.faces = ViewerFaces(self, session, self.picture)
        self.name = button("Name it…", self.faces.ask_for_name, "A person, a pet or a thing (N)")
        for each in self.similar, self.name, self.play:
            each.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            each.hide()
        texts = column(self.caption, ShortLabel(_HINT, "quiet"), gap=2)
        (done := button("Done", self.reject, "Esc")).setFocusPolicy(Qt.FocusPolicy.NoFocus)
        foot = row(texts, self.play, self.name, self.similar, done, margin=8, grow=texts)
        left = column(self.banner, self.picture, foot, gap=0, grow=self.picture)
        self.setLayout(both := row(left, inspector, grow=left))
        both.setSpacing(0)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.picture.drawn.connect(self._point)
        self.faces.chosen.connect(self._choose)
        self.picture.described.connect(self._follow_photo)
        session.failed.connect(self.banner.say)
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
            **dict.fromkeys([Key.Key_Space, Key.Key_Escape], self.reject),
            **dict.fromkeys([Key.Key_T, Key.Key_K], self._inspector.entry.setFocus),
            **dict.fromkeys([Key.Key_Return, Key.Key_Enter], self._play),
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
        elif key == Key.Key_E and event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.export_wanted.emit()
        elif self.focusWidget() is self._inspector.entry:
            if key == Key.Key_Escape:
                self._take_keys()
        elif picture.takes(event):
            return
        elif key in acts:
            acts[key]()
        elif key in _STEPS:
            self._grid.go_to(self._grid.place + _STEPS[key])
        elif key in STAR_KEYS:
            self._session.tagging.rate(self._grid.selection(), STAR_KEYS[key])
        elif key in MARK_KEYS:
            self._grid.mark_and_advance(MARK_KEYS[key])
            self._describe()

    def _take_keys(self) -> None:
        self.setFocus()

    @property
    def _photo(self) -> PhotoRow | None:
        return self.picture.photo

    def _load(self) -> None:
        photo, ids, place = self._grid.current, self._grid.ids, self._grid.place
        if photo is None:
            self.reject()
        elif photo != self.picture.photo_id:
            self.picture.zoom = 1
            self.picture.show_photo(
                photo, [int(ids[place + s]) for s in _AHEAD if 0 <= place + s < len(ids)]
            )
            self._choose(None)
            self.faces.follow(None)
            self.banner.hide()

    def _follow_photo(self) -> None:
        if photo := self._photo:
            seconds, picture = self._grid.moment_of(photo.id) or (None, photo.picture)
            self.faces.follow((photo.id, picture, seconds))
        self._describe()

    def _describe(self) -> None:
        if photo := self._photo:
            name, moment = readable(os.path.basename(photo.path)), self._grid.moment_of(photo.id)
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
            moment = self._grid.moment_of(self._photo.id)
            self.box_wanted.emit(self._photo.path, self.picture.box, moment and moment.seconds)
            self.reject()

    def _play(self) -> None:
        if self._photo and self._photo.is_video:
            self.play_wanted.emit()

    def _forget(self) -> None:
        self._grid.selection_changed.disconnect(self._load)
        self.picture.stop()
        self.faces.follow(None)
