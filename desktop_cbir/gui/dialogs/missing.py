"""Tags whose photo has gone: the old picture beside the ones that it may have become."""

import os

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QListWidget, QWidget

from desktop_cbir.base.arrays import Ints
from desktop_cbir.base.tasks import Task
from desktop_cbir.base.text import readable
from desktop_cbir.gui.dialogs.prompts import Dialog
from desktop_cbir.gui.drawing.grid import PhotoGrid
from desktop_cbir.gui.state.session import Session
from desktop_cbir.gui.widgets import button, column, label, named, panel, row
from desktop_cbir.records import MissingPhoto

_MOST_LISTED, _MOST_OFFERED, _SIDE = 2000, 12, 190


class MissingDialog(Dialog):
    """Photos that were `selected` in the window are offered too, for when no candidate is right."""

    def __init__(self, parent: QWidget, session: Session, selected: Ints) -> None:
        super().__init__(parent, "Tags Kept Aside")
        self._session, self._selected = session, selected[:_MOST_OFFERED].tolist()
        self._missing: list[tuple[MissingPhoto, list[int]]] = []
        self.photos = named(QListWidget(), "Missing photos")
        self.photos.setFixedWidth(230)
        self.photos.currentRowChanged.connect(self._show)
        self.picture, self.tags = label(style="quiet"), label(wrap=True)
        self.picture.setFixedSize(_SIDE, _SIDE * 3 // 4)
        self.picture.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.candidates = PhotoGrid(session.pictures, "Photos that it may have become")
        self.candidates.toggles = ()
        self.candidates.set_row_height(_SIDE)
        self.candidates.empty_text = (
            "No photo looks like it. To name one, select it in the window and come back here."
        )
        self.candidates.selection_changed.connect(self._follow_selection)
        self.attach = button("Attach the tags", self._attach, primary=True)
        self.dismiss = button("None of these", lambda: self._decide(None))
        self._details = panel(
            column(
                row(self.picture, self.tags, grow=self.tags),
                label("Is it one of these?", "heading"),
                self.candidates,
                row(None, self.dismiss, self.attach),
                grow=self.candidates,
            )
        )
        self.intro = label("Looking…", wrap=True)
        self._body = panel(row(self.photos, self._details, grow=self._details))
        self._body.hide()
        self.resize(900, 600)
        self.present(self.intro, self._body, grow=self._body)
        self.finished.connect(self._stop)
        self._load()

    def _load(self) -> None:
        library = self._session.library

        def read(_: Task) -> list[tuple[MissingPhoto, list[int]]]:
            found = sorted(library.missing_photos(), key=lambda each: not each.candidates)
            return [(each, library.names.require(each.candidates)) for each in found[:_MOST_LISTED]]

        self._session.editor.submit(read, self._list, "missing")

    def _list(self, missing: list[tuple[MissingPhoto, list[int]]]) -> None:
        self._missing, place = missing, max(self.photos.currentRow(), 0)
        self.intro.setText(
            "These photos are no longer where they were, and it is not certain which files they "
            "have become, if any. Their tags are safe, and come back if the photos do."
            if missing
            else "No tags are waiting: every tagged photo is accounted for."
        )
        self._body.setVisible(bool(missing))
        self.photos.clear()
        self.photos.addItems([readable(each.path) for each, _ in missing])
        self.photos.setCurrentRow(min(place, len(missing) - 1))

    def _show(self, place: int) -> None:
        if place < 0:
            return
        (photo, candidates), browser = self._missing[place], self._session.library.browser
        self.tags.setText(f"{readable(photo.path)} had:\n" + "\n".join(photo.tags[:6]))
        offered = np.array(list(dict.fromkeys([*candidates, *self._selected])), np.int64)
        names = dict(zip(candidates, map(os.path.basename, photo.candidates), strict=True))
        self.candidates.caption_of = lambda each: readable(names.get(each, "Selected"))
        self.candidates.deselect()
        self.candidates.show_photos(offered, from_top=True)
        if len(offered):
            self.candidates.go_to(0)
        self.dismiss.setEnabled(bool(candidates))
        self._follow_selection()
        self._session.thumbnailer.submit(
            lambda _: browser.thumbnail(browser.rows([photo.id])[photo.id].picture),
            self._draw,
            "missing",
        )

    def _draw(self, jpeg: bytes | None) -> None:
        pixmap = QPixmap()
        if jpeg and pixmap.loadFromData(jpeg):
            fit, smooth = (
                Qt.AspectRatioMode.KeepAspectRatio,
                Qt.TransformationMode.SmoothTransformation,
            )
            self.picture.setPixmap(pixmap.scaled(self.picture.size(), fit, smooth))
        else:
            self.picture.setText("No picture was kept")

    def _follow_selection(self) -> None:
        self.attach.setEnabled(len(self.candidates.selection()) == 1)

    def _attach(self) -> None:
        self._decide(int(self.candidates.selection()[0]))

    def _decide(self, photo: int | None) -> None:
        self._session.tagging.attach(self._missing[self.photos.currentRow()][0].id, photo)
        self.attach.setEnabled(False)
        self._load()

    def _stop(self) -> None:
        self._session.editor.cancel("missing")
        self._session.thumbnailer.cancel("missing")
        if not self._session.indexing.paused:
            self._session.indexing.start()  # Its report counts what still waits.
