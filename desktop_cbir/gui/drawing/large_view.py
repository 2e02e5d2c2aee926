"""One photo, large: its thumbnail at once, then its own pixels, and all of them once zoomed."""

import math
from collections.abc import Callable, Sequence

from PySide6.QtCore import Signal
from PySide6.QtGui import QImage

from desktop_cbir.base.tasks import Task
from desktop_cbir.gui.drawing.zoomer import Zoomer
from desktop_cbir.gui.state.large import LargePictures, Wish
from desktop_cbir.gui.state.session import Session
from desktop_cbir.library.browser import PhotoRow
from desktop_cbir.search.locating import Moment

_MOST_PIXELS = 100_000_000


class LargeView(Zoomer):
    """`described` follows each reading of the `photo`'s facts. Call `stop` before it is closed."""

    described = Signal()

    def __init__(self, session: Session, moment_of: Callable[[int], Moment | None]) -> None:
        super().__init__()
        self._session, self._moment_of, self._key = session, moment_of, f"large {id(self)}"
        self._large = LargePictures(session, self, self._key)
        self.photo_id: int | None = None
        self.photo: PhotoRow | None = None
        self._width = 0  # Of the decoded picture on show.
        self._ahead: Sequence[int] = ()
        self.zoomed.connect(self._want)
        self._large.loaded.connect(self._sharpen)
        session.tags_changed.connect(self._read)
        session.photos_changed.connect(self._read)

    def show_photo(self, photo: int, ahead: Sequence[int] = ()) -> None:
        """Show a photo, and have those ready that may come next."""
        self.photo_id, self.photo, self._width, self._ahead = photo, None, 0, ahead
        self._read()
        self._want()
        self._sharpen()

    def stop(self) -> None:
        """Load no more."""
        self.photo_id = None
        self._session.thumbnailer.cancel(self._key)
        self._large.stop()

    def _read(self) -> None:
        if (photo := self.photo_id) is None:
            return
        browser, moment = self._session.library.browser, self._moment_of(photo)

        def read(_: Task) -> tuple[PhotoRow | None, QImage]:
            found = browser.rows([photo]).get(photo)
            jpeg = found and browser.thumbnail(moment.picture if moment else found.picture)
            return found, QImage.fromData(jpeg or b"")

        self._session.thumbnailer.submit(read, self._show, self._key)

    def _show(self, found: tuple[PhotoRow | None, QImage]) -> None:
        self.photo, thumbnail = found
        self.full_width = self.photo.width if self.photo else 0
        if not self._width:
            self.show_image(thumbnail)
        self.described.emit()

    def _wish(self, photo: int, side: int = 0) -> Wish:
        fitting = round(self.screen().size().height() * self.devicePixelRatioF())
        return Wish(photo, self._moment_of(photo), max(side, fitting))

    def _want(self) -> None:
        if self.photo_id is None:
            return
        wishes, photo = list(map(self._wish, [self.photo_id, *self._ahead])), self.photo
        if photo and photo.width and self.zoom > 1:
            scale = min(1, math.sqrt(_MOST_PIXELS / (photo.width * photo.height)))
            wishes.insert(1, self._wish(photo.id, round(scale * min(photo.width, photo.height))))
        self._large.want(wishes)

    def _sharpen(self) -> None:
        for wish, image in list(self._large.images.items()):
            if wish.photo == self.photo_id and image.width() > self._width:
                self._width = image.width()
                self.show_image(image)
