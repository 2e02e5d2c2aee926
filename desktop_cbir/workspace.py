"""One open folder, by photo id: what the library, the window and the evaluation all work on."""

import os
import threading
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np

from desktop_cbir.base import locations
from desktop_cbir.base.arrays import Bools, Floats, Ints, locate
from desktop_cbir.base.processes import Pool, cores
from desktop_cbir.base.tasks import UNWATCHED, Task
from desktop_cbir.base.text import from_readable, readable
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.descriptors.descriptor import CLASSIC, Descriptor, on_disk
from desktop_cbir.errors import FolderError, InputError, explained, require_choice
from desktop_cbir.learning.feedback.space import Space
from desktop_cbir.media import formats
from desktop_cbir.records import DESCRIPTORS, Filter, Photo

Job = TypeVar("Job")
Result = TypeVar("Result")
AnyPath = str | os.PathLike[str]


@dataclass(frozen=True)
class Snapshot:
    """Photos with vectors at one moment: row r of `space` is photo `ids[r]`.

    Rows are in order of content, so that no result depends on a file's name or folder.
    """

    descriptor: Descriptor
    ids: Ints
    pictures: Ints
    space: Space
    without_vectors: Ints

    @cached_property
    def _order(self) -> Ints:
        return np.argsort(self.ids)

    def rows(self, ids: Sequence[int] | Ints) -> Ints:
        """Return each photo's row, or -1."""
        return locate(np.asarray(ids, np.int64), self.ids, self._order)

    def known_rows(self, ids: Sequence[int] | Ints) -> Ints:
        """Return the rows of those photos that have one, in order of row."""
        rows = self.rows(ids)
        return np.unique(rows[rows >= 0])

    def mask(self, ids: Sequence[int] | Ints) -> Bools:
        """Return, for each row, whether it is one of these photos."""
        return np.isin(self.ids, ids)


class Workspace:
    """Any thread may call it. Naming a neural `descriptor` installs it, if need be."""

    def __init__(self, folder: AnyPath, descriptor: str | None = None) -> None:
        if descriptor is not None:
            require_choice("descriptor", descriptor, DESCRIPTORS)
        self.folder = _existing_folder(folder)
        self.root = os.fsencode(self.folder.as_posix().rstrip("/") + "/")
        self.catalogue = Catalogue(locations.data_folder(), locations.cache_folder())
        self._helper, self._helper_lock = Pool(1), threading.Lock()
        self._snapshot: tuple[object, Snapshot] | None = None
        last = self.catalogue.settings.get(f"descriptor:{self.folder}")
        choices = [last, "siglip", "dinov2"] if last in DESCRIPTORS else ["siglip", "dinov2"]
        self.descriptor = next(filter(None, map(on_disk, choices)), CLASSIC)
        try:
            if descriptor is not None:
                self.use(descriptor)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Release the helper process and the files."""
        self._helper.close()
        self._snapshot = None
        self.catalogue.close()

    def use(self, name: str, source: Path | None = None, task: Task = UNWATCHED) -> None:
        """Switch to a descriptor, and remember it for this folder."""
        from desktop_cbir.descriptors.neural.install import install

        require_choice("descriptor", name, DESCRIPTORS)
        self.descriptor = on_disk(name) or Descriptor(install(name, source, task))
        self.catalogue.settings.set(f"descriptor:{self.folder}", name)

    def relative(self, path: str | bytes) -> str:
        """Return the library's name for an absolute path within the folder."""
        return os.fsdecode(os.fsencode(path)[len(self.root) :])

    def paths(self, ids: Iterable[int] | Ints) -> dict[int, str]:
        """Return the library's names for photos."""
        return {i: self.relative(path) for i, path in self.catalogue.photos.paths(ids).items()}

    def absolute(self, path: AnyPath) -> Path:
        """Return where an argument points. A relative path starts at the folder."""
        inside = self.folder / path
        return Path(
            os.path.abspath(inside if os.path.exists(inside) else self.folder / _home(path))
        )

    def find(self, path: AnyPath) -> int | None:
        """Return the id of the folder's photo at a relative or absolute path."""
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"A photo is named by its path, not by a {type(path).__name__}.")
        for name in dict.fromkeys([os.fspath(path), from_readable(os.fspath(path))]):
            with suppress(OSError, ValueError):  # No file can have such a name.
                for spelling in map(os.fsencode, self._spellings(name)):
                    if spelling.startswith(self.root) and (
                        photo := self.catalogue.photos.find(spelling)
                    ):
                        return photo
        return None

    def checked(self, where: Filter | None) -> Filter | None:
        """Return a filter with its folder in the library's spelling, or refuse it."""
        if where is None:
            return None
        if where.since and where.until and where.since.toordinal() > where.until.toordinal():
            raise InputError(f"The dates are in the wrong order: {where.since} to {where.until}.")
        if not where.folder or self.absolute(where.folder) == self.folder:
            return replace(where, folder="")
        for spelling in self._spellings(from_readable(os.fspath(where.folder)).rstrip("/")):
            inner = os.fsencode(spelling + "/")
            if inner.startswith(self.root) and len(self.catalogue.photos.ids(inner, limit=1)):
                return replace(where, folder=self.relative(spelling))
        name = readable(os.fspath(where.folder))
        raise InputError(f"Unknown subfolder: {name} holds none of the indexed photos.")

    def require(self, paths: Iterable[AnyPath] | AnyPath) -> list[int]:
        """Return the ids of photos, or refuse the first that is unknown."""
        ids = []
        for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
            if (photo := self.find(path)) is None:
                raise InputError(
                    f"Unknown photo: {readable(os.fspath(path))} is not among "
                    f"the indexed photos of {readable(str(self.folder))}."
                )
            ids.append(photo)
        return ids

    def photos(self, ids: Sequence[int] | Ints) -> dict[int, Photo]:
        """Return the public records of photos, in the order given."""
        rows, tags = self.catalogue.photos.rows(ids), self.catalogue.labels.tags(ids)
        return {
            r.id: Photo(self.relative(r.path), r.width, r.height, r.taken, tags[r.id], r.problem)
            for r in map(rows.get, ids)
            if r
        }

    def snapshot(self, descriptor: Descriptor | None = None) -> Snapshot:
        """Return the folder's vectors. They are loaded again only after a change."""
        descriptor = descriptor or self.descriptor
        state = self.state(descriptor)
        if (kept := self._snapshot) is None or kept[0] != state:
            ids, pictures = self.catalogue.photos.pictures(self.root)
            kept = self._snapshot = state, self.snapshot_of(descriptor, ids, pictures)
        return kept[1]

    def state(self, descriptor: Descriptor) -> object:
        """Return a value that changes whenever the photos or their vectors do."""
        vectors = self.catalogue.cache.vectors.state(descriptor.key)
        return descriptor, vectors, self.catalogue.database.revision("photos")

    def snapshot_of(self, descriptor: Descriptor, ids: Ints, pictures: Ints) -> Snapshot:
        """Return the vectors of any photos."""
        order = np.argsort(pictures, kind="stable")
        store, slots = self.catalogue.cache.vectors.open(descriptor.key, pictures[order])
        has = order[slots >= 0]
        space = Space(store, slots[slots >= 0], descriptor.parts)
        return Snapshot(descriptor, ids[has], pictures[has], space, ids[np.sort(order[slots < 0])])

    def disk_use(self) -> dict[str, int]:
        """Return the bytes that the program keeps for all folders, by what they are."""
        work, cache = self.catalogue.database.path, self.catalogue.cache.database.path
        return {
            "Tags and searches": _size(work.parent.glob(f"{work.stem}.*")),
            "Thumbnails and regions": _size(cache.parent.glob(f"{cache.stem}.*")),
            "Search index": _size(cache.parent.glob("*.vectors")),
            "Models": _size(locations.models_folder().rglob("*")),
        }

    def clear_cache(self, everything: bool) -> None:
        """Forget what indexing can rebuild, for all folders or for what only this one holds."""
        self._snapshot = None
        only_here = None if everything else self.catalogue.photos.exclusive_pictures(self.root)
        self.catalogue.cache.clear(only_here)

    def in_helper(self, function: Callable[[Job], Result], job: Job) -> Result:
        """Run a short job that decodes a file or uses a model, in a process that may crash."""
        with self._helper_lock:
            return self._helper.call(function, job)

    def phrase_vectors(
        self, descriptor: Descriptor, phrases: Sequence[str], task: Task = UNWATCHED
    ) -> Floats:
        """Return the phrases' vectors. Each is computed once, and kept."""
        cache, kind = self.catalogue.cache, f"phrase {descriptor.key}"
        keys = {phrase: formats.content_key(phrase.encode()) for phrase in phrases}
        stored = cache.items(kind, keys.values())
        missing = [phrase for phrase, key in keys.items() if key not in stored]
        for phrase in task.track("Learning the words", missing, len(missing)):
            vector = self.in_helper(_describe_phrase, (descriptor, phrase))
            new = {keys[phrase]: vector.astype("<f4").tobytes()}
            cache.add_items(kind, new)
            stored |= new
        return np.stack([np.frombuffer(stored[keys[phrase]], "<f4") for phrase in phrases])

    def _spellings(self, path: AnyPath) -> Iterable[str]:
        yield f"{os.fsdecode(self.root)}{os.fspath(path)}"
        full = self.absolute(path)
        for name in full, full.parent.resolve() / full.name:
            yield name.as_posix()
            if name.is_relative_to(self.folder):
                tail = name.relative_to(self.folder).as_posix()
                yield os.fsdecode(self.root) + unicodedata.normalize("NFC", tail)
                yield os.fsdecode(self.root) + unicodedata.normalize("NFD", tail)


def _describe_phrase(job: tuple[Descriptor, str]) -> Floats:
    return job[0].describe_phrase(job[1], cores())


def _size(paths: Iterable[Path]) -> int:
    total = 0
    for path in paths:
        with suppress(OSError):  # Files come and go while they are counted.
            total += path.stat().st_size if path.is_file() else 0
    return total


def _home(path: AnyPath) -> Path:
    return Path(os.path.expanduser(path))


def _existing_folder(folder: AnyPath) -> Path:
    if not os.fspath(folder):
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
    return path.resolve()
