"""Thumbnails and previews, loaded off the window's thread and only while they are wanted."""

from collections import OrderedDict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, QSize, Qt, Signal
from PySide6.QtGui import QImage, QPixmap

from desktop_cbir.base.tasks import Task
from desktop_cbir.gui import boxes
from desktop_cbir.gui.state.folder import OpenFolder
from desktop_cbir.library.browser import Browser, PhotoRow
from desktop_cbir.records import Box
from desktop_cbir.search.locating import Moment

_CACHE_BYTES = 96_000_000
_BATCH = 16


@dataclass(frozen=True)
class Tile:
    """What a cell of the grid shows. It was loaded in one `age` of the catalogue."""

    row: PhotoRow | None
    tags: list[str]
    pixmap: QPixmap
    age: int
    box: Box | None = None  # Where the box that it is zoomed to lies in `pixmap`.


class Aspect(NamedTuple):
    """What to show of a photo: a place in it, and a video's frame."""

    box: Box | None = None
    moment: Moment | None = None


class _Key(NamedTuple):
    photo: int
    side: int
    zoomed_to: Box | None
    frame: int | None


class _Read(NamedTuple):
    row: PhotoRow | None
    tags: list[str]
    image: QImage | None
    box: Box | None = None


def decoded(
    browser: Browser, row: PhotoRow, moment: Moment | None, side: int, task: Task
) -> QImage:
    """Return a file's own pixels, reduced to a shorter side."""
    file = row.original(moment.seconds if moment else None)
    width, height, pixels = browser.pixels(file, side, task)
    image = QImage(pixels, width, height, 3 * width, QImage.Format.Format_RGB888)
    return image.convertToFormat(QImage.Format.Format_RGB32)


class Pictures(QObject):
    """Thumbnails are scaled to their cell once, so that painting one is a plain copy."""

    loaded = Signal()
    zoom_changed = Signal(bool)

    def __init__(self, folder: OpenFolder) -> None:
        super().__init__(folder)
        self._folder, self._browser = folder, folder.library.browser
        self._tiles: OrderedDict[_Key, Tile] = OrderedDict()
        self._wanted: dict[str, list[_Key]] = {}
        self._bytes = self._age = 0
        self.zoomed: bool = folder.preferences["zoom_to_boxes"]
        folder.photos_changed.connect(self.expire)
        folder.tags_changed.connect(self.expire)

    def expire(self) -> None:
        """Load again what is on screen, and show the old tiles until then."""
        self._age += 1
        self._load_next()

    def zoom(self, zoomed: bool) -> None:
        """Choose whether a thumbnail with a box shows only that place."""
        if zoomed != self.zoomed:
            self.zoomed = self._folder.preferences["zoom_to_boxes"] = zoomed
            self.zoom_changed.emit(zoomed)
            self.loaded.emit()

    def tile(self, photo: int, side: int, aspect: Aspect) -> Tile | None:
        """Return a tile that fits a square of `side` device pixels, if it is loaded."""
        return self._tiles.get(self._key(photo, side, aspect))

    def want(self, viewer: str, photos: Mapping[int, Aspect], side: int) -> None:
        """Say what one grid shows now, in place of what it showed before."""
        self._wanted[viewer] = [self._key(photo, side, aspect) for photo, aspect in photos.items()]
        for key in self._wanted[viewer]:
            if key in self._tiles:
                self._tiles.move_to_end(key)
        self._load_next()

    def preview(
        self,
        row: PhotoRow,
        side: int,
        show: Callable[[QImage], object],
        key: str,
        moment: Moment | None = None,
    ) -> None:
        """Show the stored thumbnail at once, then the file itself, if it can be reached."""

        def refine(small: QImage) -> None:
            show(small)
            if max(small.width(), small.height()) < max(row.width, row.height) and not row.offline:
                decode = partial(decoded, self._browser, row, moment, side)
                self._folder.previewer.submit(decode, show, key, failed=lambda _: None)

        self.forget_preview(key)
        picture = moment.picture if moment else row.picture
        self._folder.thumbnailer.submit(lambda _: self._thumbnail(picture), refine, key)

    def forget_preview(self, key: str) -> None:
        """Drop a preview that has not arrived yet."""
        self._folder.thumbnailer.cancel(key)
        self._folder.previewer.cancel(key)

    def _key(self, photo: int, side: int, aspect: Aspect) -> _Key:
        box, moment = aspect
        return _Key(photo, side, box if self.zoomed else None, moment.picture if moment else None)

    def _thumbnail(self, picture: int | None) -> QImage:
        jpeg = self._browser.thumbnail(picture)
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

    def _read(self, keys: list[_Key], drawn: dict[_Key, int | None]) -> dict[_Key, _Read]:
        """Return each tile's facts, and its image unless that is `drawn` already."""
        photos = [key.photo for key in keys]
        rows, tags = self._browser.rows(photos), self._browser.tags(photos)
        tiles = {}
        for key in keys:
            row = rows.get(key.photo)
            same = row is not None and drawn.get(key, -1) == row.picture
            picture = key.frame or (row.picture if row else None)
            image, box = (None, None) if same else _fitted(self._thumbnail(picture), key)
            tiles[key] = _Read(row, tags[key.photo], image, box)
        return tiles

    def _keep(self, got: dict[_Key, _Read], age: int) -> None:
        for key, (row, tags, image, box) in got.items():
            old = self._tiles.get(key)
            if image is not None:
                self._tiles[key] = Tile(row, tags, QPixmap.fromImage(image), age, box)
                self._bytes += 0 if old else 4 * key.side**2
            elif old:
                self._tiles[key] = replace(old, row=row, tags=tags, age=age)
        on_screen = sum(map(len, self._wanted.values()))
        while self._bytes > _CACHE_BYTES and len(self._tiles) > 2 * on_screen:
            self._bytes -= 4 * self._tiles.popitem(last=False)[0].side ** 2
        self.loaded.emit()
        self._load_next()


def _fitted(image: QImage, key: _Key) -> tuple[QImage, Box | None]:
    """Return a thumbnail at the size of its cell and, if it is zoomed, where its box then lies."""
    if image.isNull():
        return image, None
    box = None
    if key.zoomed_to:
        shown = boxes.close_up(image.size().toSizeF(), key.zoomed_to).toRect()
        box = boxes.as_box(shown.toRectF(), boxes.within(image.rect().toRectF(), key.zoomed_to))
        image = image.copy(shown)
    fit, smooth = Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
    return image.scaled(QSize(key.side, key.side), fit, smooth), box
