"""From what a caller says to photo ids and checked values, and from ids back to paths."""

import os
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import astuple, replace
from datetime import date
from numbers import Real
from pathlib import Path
from typing import Any

from desktop_cbir.base.arrays import Ints
from desktop_cbir.base.boxes import Place
from desktop_cbir.base.text import folded, from_readable, readable, tidy_tag
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.errors import (
    FolderError,
    InputError,
    checked_limit,
    checked_text,
    explained,
    require_choice,
)
from desktop_cbir.export.listing import photo_records
from desktop_cbir.library.recogniser import FoundFace
from desktop_cbir.media.formats import is_video
from desktop_cbir.records import KINDS, AnyPath, Area, Box, Crop, Face, Filter, Photo
from desktop_cbir.search.parsing.tokens import checked_length

Paths = Iterable[AnyPath] | AnyPath
FacesOrCrops = Face | Crop | Iterable[Face | Crop]
Parts = Iterable[AnyPath | Crop] | AnyPath | Crop


class Names:
    """A path is relative to the folder, with "/". Arguments may also be absolute."""

    def __init__(self, catalogue: Catalogue, scope: Scope) -> None:
        self._catalogue, self._scope, self.folder = catalogue, scope, scope.path
        self.is_whole = scope.is_whole
        self.title = "the library" if scope.is_whole else readable(str(self.folder))

    def paths(self, ids: Iterable[int] | Ints) -> dict[int, str]:
        """Return the library's names for photos."""
        found = self._catalogue.photos.paths(ids)
        return {photo: self._scope.relative(path) for photo, path in found.items()}

    def in_order(self, ids: Sequence[int] | Ints) -> list[str]:
        """Return the library's names for photos, in the order given."""
        paths = self.paths(ids)
        return [paths[photo] for photo in ids if photo in paths]

    def photos(self, ids: Sequence[int] | Ints) -> dict[int, Photo]:
        """Return the public records of photos, in the order given."""
        return photo_records(self._catalogue, self._scope, ids)

    def faces(self, faces: Sequence[FoundFace]) -> list[Face]:
        """Return the public records of faces."""
        paths = self.paths({face.photo for face in faces})
        return [
            Face(paths[photo], box, name, seconds, suggested, picture)
            for photo, (box, seconds), picture, name, suggested in faces
        ]

    def places(self, faces: FacesOrCrops) -> list[tuple[int, Place]]:
        """Return the photo and the place of each face or crop, or refuse an outdated one."""
        given, places = as_list(faces), []
        if not all(isinstance(each, Face | Crop) for each in given):
            raise InputError("Give faces as faces() returned them, or as a Crop.")
        ids = self.require(each.path for each in given)
        rows = self._catalogue.photos.rows(ids)
        for photo, each in zip(ids, given, strict=True):
            face = each if isinstance(each, Face) else Face("", each.box)
            if face.picture and face.seconds is None and face.picture != rows[photo].picture:
                raise InputError(f"{readable(face.path)} has changed since its faces were listed.")
            places.append((photo, Place(checked_box(face.box), face.seconds)))
        return places

    def absolute(self, path: AnyPath) -> Path:
        """Return where an argument points. A relative path starts at the folder."""
        inside = self.folder / checked_path(path)
        return Path(
            os.path.abspath(inside if os.path.exists(inside) else self.folder / _home(path))
        )

    def find(self, path: AnyPath) -> int | None:
        """Return the id of the folder's photo at a relative or absolute path."""
        given = checked_path(path)
        for name in dict.fromkeys([given, from_readable(given)]):
            with suppress(OSError, ValueError):  # No file can have such a name.
                for spelling in map(os.fsencode, self._spellings(name)):
                    if self._holds(spelling) and (photo := self._catalogue.photos.find(spelling)):
                        return photo
        return None

    def find_in_table(self, cell: str) -> int | None:
        """Return the id of the photo that a table names, which may come from Windows."""
        return self.find(cell) or self.find(cell.replace("\\", "/"))

    def require(self, paths: Paths | None) -> list[int]:
        """Return the ids of photos, or refuse the first that is unknown."""
        ids = []
        for path in as_list(paths):
            if (photo := self.find(path)) is None:
                is_left_out = not self._scope.videos and is_video(os.fspath(path))
                raise InputError(
                    f"Unknown photo: {readable(os.fspath(path))} is not among "
                    f"the indexed photos of {self.title}."
                    + " Videos count only with --videos, or videos=True."
                    * is_left_out
                )
            ids.append(photo)
        return ids

    def checked(self, where: Filter | None) -> Filter | None:
        """Return a filter in its stored form, or refuse it."""
        if where is None:
            return None
        if not isinstance(where, Filter):
            raise InputError(f"where must be a Filter, not {type(where).__name__}.")
        since, until, tags = _day(where.since), _day(where.until), as_list(where.tags)
        if since and until and since > until:
            raise InputError(f"The dates are in the wrong order: {since} to {until}.")
        if not all(isinstance(text, str) for text in (*tags, where.name or "")):
            raise InputError("A filter's tags and name must be text.")
        if where.kind:
            require_choice("kind", where.kind, KINDS)
        if (rating := checked_limit("The rating", where.rating)) and rating > 5:
            raise InputError(f"A rating is at most 5 stars, not {rating}.")
        place, person, camera, text = (
            checked_text(f"A filter's {name}", getattr(where, name))
            for name in ("place", "person", "camera", "text")
        )
        return Filter(
            *(self._subfolder(where.folder), tuple(map(tidy_tag, tags)), since, until),
            *(bool(where.untagged), where.name or ""),
            place=place,
            person=person,
            camera=camera,
            rating=rating or None,
            text=checked_length(text),
            kind=where.kind or "",
            area=_area(where.area),
        )

    def _holds(self, path: bytes) -> bool:
        scope = self._scope
        if scope.is_whole:
            return self._catalogue.scopes.extent(scope).root_of(path) is not None
        return path.startswith(scope.root) and (scope.videos or not is_video(os.fsdecode(path)))

    def _subfolder(self, folder: AnyPath | None) -> str:
        if not folder or (self.absolute(folder) == self.folder and not self.is_whole):
            return ""
        for spelling in self._spellings(from_readable(os.fspath(folder)).rstrip("/")):
            inner = os.fsencode(spelling + "/")
            if inner.startswith(self._scope.root) and len(
                self._catalogue.photos.ids(replace(self._scope, root=inner), limit=1)
            ):
                return self._scope.relative(spelling)
        name = readable(os.fspath(folder))
        raise InputError(f"Unknown subfolder: {name} holds none of the indexed photos.")

    def _spellings(self, path: str) -> Iterator[str]:
        root = os.fsdecode(self._scope.root)
        yield root + path
        full = self.absolute(path)
        for name in full, full.parent.resolve() / full.name:
            yield name.as_posix()
            if self.is_whole or name.is_relative_to(self.folder):
                tail = (name if self.is_whole else name.relative_to(self.folder)).as_posix()
                yield root + unicodedata.normalize("NFC", tail)
                yield root + unicodedata.normalize("NFD", tail)
        if os.path.exists(full):
            yield _as_on_disk(full).as_posix()


def as_list(values: Any) -> list[Any]:
    """Take a lone value as a list of one, where iterating would give its letters or fail."""
    if values is None:
        return []
    lone = isinstance(values, str | bytes) or not isinstance(values, Iterable)
    return [values] if lone else list(values)


def checked_path(path: object) -> str:
    """Return a path as text, or refuse what is none."""
    if not isinstance(path, str | os.PathLike) or not isinstance(text := os.fspath(path), str):
        raise InputError(f"A file is named by its path, not by a {type(path).__name__}.")
    return text


def checked_box(box: object) -> Box:
    """Return the part of a rectangle that lies within the picture, or refuse it."""
    edges = astuple(box) if isinstance(box, Box) else as_list(box)
    if len(edges) != 4 or not all(isinstance(edge, Real) for edge in edges):
        raise InputError(f"A box is four numbers: left, top, right and bottom. {box!r} is not.")
    left, top, right, bottom = (min(max(float(edge), 0.0), 1.0) for edge in edges)
    if not (left < right and top < bottom):
        raise InputError(
            "The rectangle holds no part of the picture. Its edges are fractions from 0 to 1."
        )
    return Box(left, top, right, bottom)


def root_of(folder: AnyPath) -> bytes:
    """Return a folder in the catalogue's spelling, or say why it cannot be opened."""
    if not checked_path(folder):
        raise FolderError("The folder's name is empty.")
    path = _home(folder)
    name = readable(str(path))
    with explained(f"read the folder {name}"):
        if not path.exists():
            raise FolderError(
                f"The folder {name} does not exist. If its drive is unplugged, its tags are safe."
            )
        if not path.is_dir():
            raise FolderError(f"{name} is a file, not a folder.")
        os.scandir(path).close()
    return spelled_root(path)


def spelled_root(folder: AnyPath) -> bytes:
    """Return a folder in the catalogue's spelling, whether or not it is there."""
    return os.fsencode(_home(checked_path(folder)).resolve().as_posix().rstrip("/") + "/")


def _as_on_disk(path: Path) -> Path:
    """Return a path in its own letter case, on a drive that takes any."""
    if path.parent == path:
        return path.resolve()
    names = os.listdir(parent := _as_on_disk(path.parent))
    same = (name for name in names if folded(name) == folded(path.name))
    return parent / (path.name if path.name in names else next(same, path.name))


def _area(area: object) -> Area | None:
    if area is None:
        return None
    edges = astuple(area) if isinstance(area, Area) else ()
    if not (
        edges
        and all(isinstance(e, Real) and abs(float(e)) <= 180 for e in edges)
        and edges[0] <= edges[2]
    ):
        raise InputError(f"{area!r} is no Area: south, west, north and east, in degrees.")
    return Area(*map(float, edges))


def _day(value: object) -> date | None:
    if not value:
        return None
    with suppress(ValueError):
        if isinstance(value, date | str):
            return date.fromisoformat(str(value).strip()[:10])
    raise InputError(f"{value!r} is not a date. Write it as 2024-03-31.")


def _home(path: AnyPath) -> Path:
    return Path(os.path.expanduser(path))
