"""Thumbnails and previews, loaded off the window's thread and only while they are wanted."""

from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QObject, QSize, Qt, Signal
from PySide6.QtGui import QImage, QPixmap

from desktop_cbir.base.tasks import Task
from desktop_cbir.gui.state.folder import OpenFolder
from desktop_cbir.library.values import PhotoRow

_CACHE_BYTES = 96_000_000
_BATCH = 16


@dataclass(frozen=True)
class Tile:
    """What a cell of the grid shows. It was loaded in one `age` of the catalogue."""

    row: PhotoRow | None
    tags: list[str]
    pixmap: QPixmap
    age: int


class Pictures(QObject):
    """Thumbnails are scaled to their cell once, so that painting one is a plain copy."""

    loaded = Signal()

    def __init__(self, folder: OpenFolder) -> None:
        super().__init__(folder)
        self._folder, self._browser = folder, folder.library.browser
        self._tiles: OrderedDict[tuple[int, int], Tile] = OrderedDict()
        self._wanted: dict[str, list[tuple[int, int]]] = {}
        self._bytes = self._age = 0
        folder.photos_changed.connect(self.expire)
        folder.tags_changed.connect(self.expire)

    def expire(self) -> None:
        """Load again what is on screen, and show the old tiles until then."""
        self._age += 1
        self._load_next()

    def tile(self, photo: int, side: int) -> Tile | None:
        """Return a tile that fits a square of `side` device pixels, if it is loaded."""
        return self._tiles.get((photo, side))

    def want(self, viewer: str, photos: list[int], side: int) -> None:
        """Say what one grid shows now, in place of what it showed before."""
        self._wanted[viewer] = [(photo, side) for photo in photos]
        for key in self._wanted[viewer]:
            if key in self._tiles:
                self._tiles.move_to_end(key)
        self._load_next()

    def preview(self, row: PhotoRow, side: int, show: Callable[[QImage], object], key: str) -> None:
        """Show the stored thumbnail at once, then the file itself, if it can be reached."""

        def decode(task: Task) -> QImage:
            width, height, pixels = self._browser.pixels(row, side, task)
            return QImage(pixels, width, height, 3 * width, QImage.Format.Format_RGB888).copy()

        def refine(small: QImage) -> None:
            show(small)
            if max(small.width(), small.height()) < max(row.width, row.height):
                self._folder.previewer.submit(decode, show, key, failed=lambda _: None)

        self.forget_preview(key)
        self._folder.thumbnailer.submit(lambda _: self._thumbnail(row), refine, key)

    def forget_preview(self, key: str) -> None:
        """Drop a preview that has not arrived yet."""
        self._folder.thumbnailer.cancel(key)
        self._folder.previewer.cancel(key)

    def _thumbnail(self, row: PhotoRow | None) -> QImage:
        jpeg = row and self._browser.thumbnail(row)
        return QImage.fromData(jpeg) if jpeg else QImage()

    def _load_next(self) -> None:
        if self._folder.thumbnailer.is_busy("tiles"):
            return
        keys = [key for wanted in self._wanted.values() for key in wanted]
        missing = [key for key in keys if key not in self._tiles]
        stale = [key for key in keys if key in self._tiles and self._tiles[key].age != self._age]
        if batch := {key: self._tiles.get(key) for key in (missing + stale)[:_BATCH]}:
            drawn = {key: t.row.picture for key, t in batch.items() if t and t.row and t.pixmap}
            age = self._age
            self._folder.thumbnailer.submit(
                lambda _: self._read(list(batch), drawn), lambda got: self._keep(got, age), "tiles"
            )

    def _read(
        self, keys: list[tuple[int, int]], drawn: dict[tuple[int, int], int | None]
    ) -> dict[tuple[int, int], tuple[PhotoRow | None, list[str], QImage | None]]:
        """Return each tile's facts, and its image unless that is `drawn` already."""
        photos = [photo for photo, _ in keys]
        rows, tags = self._browser.rows(photos), self._browser.tags(photos)
        tiles = {}
        for photo, side in keys:
            row = rows.get(photo)
            same = row is not None and drawn.get((photo, side), -1) == row.picture
            image = None if same else self._thumbnail(row)
            if image and not image.isNull():
                fit = Qt.AspectRatioMode.KeepAspectRatio
                image = image.scaled(
                    QSize(side, side), fit, Qt.TransformationMode.SmoothTransformation
                )
            tiles[photo, side] = row, tags[photo], image
        return tiles

    def _keep(
        self, got: dict[tuple[int, int], tuple[PhotoRow | None, list[str], QImage | None]], age: int
    ) -> None:
        for key, (row, tags, image) in got.items():
            old = self._tiles.get(key)
            if image is not None or old:
                pixmap = (
                    old.pixmap if old and image is None else QPixmap.fromImage(image or QImage())
                )
                self._tiles[key] = Tile(row, tags, pixmap, age)
                self._bytes += 0 if old else 4 * key[1] ** 2
        on_screen = sum(map(len, self._wanted.values()))
        while self._bytes > _CACHE_BYTES and len(self._tiles) > 2 * on_screen:
            self._bytes -= 4 * self._tiles.popitem(last=False)[0][1] ** 2
        self.loaded.emit()
        self._load_next()
