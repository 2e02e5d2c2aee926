"""Pictures for the large view, decoded ahead of the user."""

from typing import NamedTuple

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from desktop_cbir.base.tasks import Task
from desktop_cbir.gui.state.folder import OpenFolder
from desktop_cbir.gui.state.pictures import decoded
from desktop_cbir.search.locating import Moment


class Wish(NamedTuple):
    """A photo or a video's frame, with its shorter side at most `side` pixels."""

    photo: int
    moment: Moment | None
    side: int


class LargePictures(QObject):
    """One decoding runs at a time. None is interrupted, since that would restart the decoder."""

    loaded = Signal()

    def __init__(self, folder: OpenFolder, parent: QObject, key: str) -> None:
        super().__init__(parent)
        self._folder, self._key, self._wishes = folder, key, list[Wish]()
        self.images: dict[Wish, QImage] = {}

    def want(self, wishes: list[Wish]) -> None:
        """Say what is needed, the most urgent first, and let go of all else."""
        self._wishes = wishes
        self.images = {wish: image for wish, image in self.images.items() if wish in wishes}
        self._load_next()

    def stop(self) -> None:
        """Decode no more."""
        self._folder.previewer.cancel(self._key)

    def _load_next(self) -> None:
        wish = next((wish for wish in self._wishes if wish not in self.images), None)
        if wish is None or self._folder.previewer.is_busy(self._key):
            return
        browser = self._folder.library.browser

        def read(task: Task) -> QImage:
            row = browser.rows([wish.photo]).get(wish.photo)
            return decoded(browser, row, wish.moment, wish.side, task) if row else QImage()

        def keep(image: QImage) -> None:
            if wish in self._wishes:
                self.images[wish] = image
                self.loaded.emit()
            self._load_next()

        self._folder.previewer.submit(read, keep, self._key, failed=lambda _: keep(QImage()))
