"""Thumbnails and previews, loaded off the window's thread and only while they are wanted."""

import math
from collections import OrderedDict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QObject, QSize, Qt, Signal
from PySide6.QtGui import QImage, QPixmap

from desktop_cbir.base.arrays import Floats, Ints
from desktop_cbir.base.tasks import Task
from desktop_cbir.gui import boxes
from desktop_cbir.gui.state.folder import OpenFolder
from desktop_cbir.library.browser import Browser, PhotoRow
from desktop_cbir.records import Box
from desktop_cbir.search.locating import Moment

_CACHE_BYTES = 64_000_000
_BATCH = 16
# A thumbnail that must be enlarged by more than this is replaced by the file's own pixels.
_MOST_ENLARGED = 1.15

Size = tuple[int, int]


@dataclass(frozen=True)
class Tile:
    """What a cell of the grid shows, fitted to a `size` in device pixels.

    It was loaded in one `age` of the catalogue. If it is zoomed, `box` is where that lies in it.
    One that is not sharp has the shorter side of the file that it `needs`.
    """

    row: PhotoRow | None
    tags: list[str]
    pixmap: QPixmap
    size: Size
    age: int
    box: Box | None = None
    needs: int = 0


class Aspect(NamedTuple):
    """What to show of a photo: a place in it, and a video's frame."""

    box: Box | None = None
    moment: Moment | None = None


class _Key(NamedTuple):
    photo: int
    zoomed_to: Box | None
    moment: Moment | None


class _Fitted(NamedTuple):
    image: QImage
    box: Box | None = None
    needs: int = 0


_Read = tuple[PhotoRow | None, list[str], Size, _Fitted | None]


def decoded(
    browser: Browser, row: PhotoRow, moment: Moment | None, side: int, task: Task
) -> QImage:
    """Return a file's own pixels, reduced to a shorter side."""
    file = row.original(moment.seconds if moment else None)
    width, height, pixels = browser.pixels(file, side, task)
    image = QImage(pixels, width, height, 3 * width, QImage.Format.Format_RGB888)
    return image.convertToFormat(QImage.Format.Format_RGB32)


class Pictures(QObject):
    """Thumbnails are scaled to their cell once. While a cell changes size, it shows the old one."""

    loaded = Signal()
    reshaped = Signal()
    zoom_changed = Signal(bool)

    def __init__(self, folder: OpenFolder) -> None:
        super().__init__(folder)
        self._folder, self._browser = folder, folder.library.browser
        self._tiles: OrderedDict[_Key, Tile] = OrderedDict()
        self._wanted: dict[str, dict[_Key, Size]] = {}
        self._shapes: Floats = np.zeros(1)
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

    def shapes_of(self, photos: Ints) -> Floats:
        """Return each photo's width over its height, or 0 if that is unknown."""
        return self._shapes.take(photos, mode="clip")

    def use_shapes(self, by_id: Floats) -> None:
        """Take in the photos' shapes."""
        if by_id is not self._shapes:
            self._shapes = by_id
            self.reshaped.emit()

    def tile(self, photo: int, aspect: Aspect) -> Tile | None:
        """Return a photo's tile, if it is loaded."""
        return self._tiles.get(self._key(photo, aspect))

    def want(self, viewer: str, cells: Iterable[tuple[int, Aspect, Size]]) -> None:
        """Say what one grid shows now, in place of what it showed before."""
        self._wanted[viewer] = {self._key(photo, aspect): size for photo, aspect, size in cells}
        for key in self._wanted[viewer].keys() & self._tiles.keys():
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

        self._folder.previewer.cancel(key)
        self._folder.thumbnailer.submit(lambda _: self._thumbnail(row, moment), refine, key)

    def _key(self, photo: int, aspect: Aspect) -> _Key:
        return _Key(photo, aspect.box if self.zoomed else None, aspect.moment)

    def _thumbnail(self, row: PhotoRow | None, moment: Moment | None) -> QImage:
        shown = moment or row
        jpeg = self._browser.thumbnail(shown.picture if shown else None)
        return QImage.fromData(jpeg) if jpeg else QImage()

    def _sizes(self) -> dict[_Key, Size]:
        """Return the tiles on screen. A photo that shows twice gets the larger size."""
        sizes: dict[_Key, Size] = {}
        for wanted in self._wanted.values():
            sizes |= {key: max(size, sizes.get(key, size)) for key, size in wanted.items()}
        return sizes

    def _load_next(self) -> None:
        if self._folder.thumbnailer.is_busy("tiles"):
            return
        sizes, tiles, age = self._sizes(), self._tiles, self._age
        due = [
            k for k in sizes if k not in tiles or (tiles[k].size, tiles[k].age) != (sizes[k], age)
        ]
        if batch := sorted(due, key=tiles.__contains__)[:_BATCH]:
            fitting = (key for key in batch if key in tiles and tiles[key].size == sizes[key])
            drawn = {key: tiles[key].row for key in fitting if tiles[key].pixmap}
            read = partial(self._read, {key: sizes[key] for key in batch}, drawn)
            self._folder.thumbnailer.submit(read, partial(self._keep, age), "tiles")
        elif not self._folder.previewer.is_busy("tiles"):
            for key in [key for key in sizes if tiles[key].needs][:1]:
                self._sharpen(key, tiles[key])

    def _read(
        self, sizes: dict[_Key, Size], drawn: dict[_Key, PhotoRow | None], _: Task
    ) -> dict[_Key, _Read]:
        """Return each tile's facts, and its image unless that is `drawn` already."""
        photos = [key.photo for key in sizes]
        rows, tags, read = self._browser.rows(photos), self._browser.tags(photos), {}
        for key, size in sizes.items():
            row, old = rows.get(key.photo), drawn.get(key)
            is_same = row and old and (row.picture, row.offline) == (old.picture, old.offline)
            fitted = None if is_same else _fitted(self._thumbnail(row, key.moment), row, key, size)
            read[key] = row, tags[key.photo], size, fitted
        return read

    def _sharpen(self, key: _Key, tile: Tile) -> None:
        def decode(task: Task) -> _Fitted:
            assert tile.row
            image = decoded(self._browser, tile.row, key.moment, tile.needs, task)
            return _fitted(image, None, key, tile.size)

        def keep(fitted: _Fitted | None) -> None:
            if (now := self._tiles.get(key)) and now.pixmap is tile.pixmap:
                self._tiles[key] = replace(now, needs=0)
                self._keep(now.age, {key: (now.row, now.tags, now.size, fitted)})
            self._load_next()

        self._folder.previewer.submit(decode, keep, "tiles", failed=lambda _: keep(None))

    def _keep(self, age: int, got: dict[_Key, _Read]) -> None:
        for key, (row, tags, size, fitted) in got.items():
            old = self._tiles.get(key)
            if fitted is not None:
                image, box, needs = fitted
                self._tiles[key] = Tile(row, tags, QPixmap.fromImage(image), size, age, box, needs)
                self._bytes += 4 * (math.prod(size) - (math.prod(old.size) if old else 0))
            elif old:
                self._tiles[key] = replace(old, row=row, tags=tags, age=age)
        on_screen = sum(map(len, self._wanted.values()))
        while self._bytes > _CACHE_BYTES and len(self._tiles) > 2 * on_screen:
            self._bytes -= 4 * math.prod(self._tiles.popitem(last=False)[1].size)
        self.loaded.emit()
        self._load_next()


def _fitted(image: QImage, row: PhotoRow | None, key: _Key, size: Size) -> _Fitted:
    """Return an image at the size of its cell. Its `row` says whether the file has more pixels."""
    if image.isNull():
        return _Fitted(image)
    box, side = None, min(image.width(), image.height())
    if key.zoomed_to:
        shown = boxes.close_up(image.size().toSizeF(), key.zoomed_to).toAlignedRect()
        box = boxes.as_box(shown.toRectF(), boxes.within(image.rect().toRectF(), key.zoomed_to))
        image = image.copy(shown)
    fitted = image.size().scaled(QSize(*size), Qt.AspectRatioMode.KeepAspectRatio)
    if (QSize(*size) - fitted).width() < 3 > (QSize(*size) - fitted).height():
        fitted = QSize(*size)  # A cell's shape is rounded.
    wanted = round(side * fitted.width() / image.width())
    needs = min(wanted, row.width, row.height) if row and not row.offline else 0
    stretch, smooth = (
        Qt.AspectRatioMode.IgnoreAspectRatio,
        Qt.TransformationMode.SmoothTransformation,
    )
    scaled = image.scaled(fitted.expandedTo(QSize(1, 1)), stretch, smooth)
    return _Fitted(scaled, box, needs * (needs > _MOST_ENLARGED * side))
