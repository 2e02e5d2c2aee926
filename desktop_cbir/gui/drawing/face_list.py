"""A list whose entries show faces. Their pictures are loaded only while they are on screen."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QImage, QKeyEvent, QPaintEvent, QPixmap
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from desktop_cbir.base.tasks import Task
from desktop_cbir.gui.state.folder import OpenFolder
from desktop_cbir.gui.theme import colours
from desktop_cbir.library.recogniser import FoundFace

_BATCH, _MOST_KEPT = 6, 3000


class FaceList(QListWidget):
    """`typed` carries a letter that the user typed here, or no text for Enter and F2."""

    typed = Signal(str)

    def __init__(self, folder: OpenFolder, name: str, side: int) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setIconSize(QSize(side, side))
        self.setUniformItemSizes(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._folder = folder
        self._icons: dict[object, QIcon] = {}
        self.faces: Sequence[FoundFace] = ()
        self._drawn: set[int] = set()
        self._blank = QPixmap(self.iconSize())
        self._blank.fill(QColor(colours().cell))

    def show_faces(self, faces: Sequence[FoundFace], texts: Sequence[str]) -> None:
        """Show these faces, each with a text."""
        self.stop()
        self.clear()
        self.faces, self._drawn, blank = faces, set(), QIcon(self._blank)
        for face, text in zip(faces, texts, strict=True):
            QListWidgetItem(self._icons.get(face[:3], blank), text, self)

    def chosen(self) -> list[FoundFace]:
        """Return the selected faces."""
        return [self.faces[row] for row in sorted(each.row() for each in self.selectedIndexes())]

    def stop(self) -> None:
        """Load no more pictures."""
        self._folder.previewer.cancel(self.accessibleName())

    def event(self, event: QEvent) -> bool:
        """Take Enter here, where a dialog would take it for its default button."""
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            is_plain = not event.modifiers() & ~Qt.KeyboardModifier.ShiftModifier
            is_letter = is_plain and event.text().isalpha()
            if is_letter or event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_F2):
                self.typed.emit(event.text() * is_letter)
                return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        worker, name = self._folder.previewer, self.accessibleName()
        if not worker.is_busy(name) and (rows := self._waiting()[:_BATCH]):
            faces = [self.faces[row] for row in rows]
            worker.submit(partial(self._read, faces), partial(self._show, rows), name)

    def _waiting(self) -> list[int]:
        """Return the rows on screen that lack their picture."""
        area, rows = self.viewport().rect(), range(self.count())

        def place(row: int) -> int:
            seen = self.visualItemRect(self.item(row))
            return (seen.top() > area.bottom()) - (seen.bottom() < area.top())

        shown = rows[bisect_left(rows, 0, key=place) : bisect_right(rows, 0, key=place)]
        return [r for r in shown if r not in self._drawn and self.faces[r][:3] not in self._icons]

    def _read(self, faces: list[FoundFace], task: Task) -> list[QImage]:
        crop = self._folder.library.recogniser.crop
        return [QImage.fromData(crop(face) or b"") for face in faces]

    def _show(self, rows: list[int], images: list[QImage]) -> None:
        self._drawn.update(rows)
        self._icons = {} if len(self._icons) > _MOST_KEPT else self._icons
        size, ratio = self.iconSize(), self.devicePixelRatioF()
        for row, image in zip(rows, images, strict=True):
            if not image.isNull():
                fit, smooth = (
                    Qt.AspectRatioMode.KeepAspectRatio,
                    Qt.TransformationMode.SmoothTransformation,
                )
                (
                    pixmap := QPixmap.fromImage(image.scaled(size * ratio, fit, smooth))
                ).setDevicePixelRatio(ratio)
                self.item(row).setIcon(icon := QIcon(pixmap))
                self._icons[self.faces[row][:3]] = icon
        self.viewport().update()
