"""A folder that the user excluded or brought back stays so when it is renamed or moved."""

import os
from functools import cached_property
from itertools import islice

from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.folder_samples import FolderSample
from desktop_cbir.catalogue.scopes import EVERYWHERE, PRESENT, Scope
from desktop_cbir.indexing.walk import current_stamp

_FILES_SAMPLED = 9


def choose(catalogue: Catalogue, folder: bytes, excluded: bool) -> None:
    """Exclude a folder or bring it back, and note what it can be recognised by."""
    with catalogue.database.transaction():
        catalogue.scopes.set_excluded(folder, excluded)
        if sample := _sample(folder):
            catalogue.folder_samples.set(folder, sample)


class FolderChoices:
    """The user's word on each folder during one walk. Call `save` when the walk has ended."""

    def __init__(self, catalogue: Catalogue, root: bytes) -> None:
        self._catalogue, self._root = catalogue, root
        self._choices = catalogue.scopes.choices(EVERYWHERE)
        self._samples = catalogue.folder_samples.all()
        self._moves: list[tuple[bytes, bytes]] = []

    def is_excluded(self, folder: bytes) -> bool | None:
        """Return what the user said of a folder, here or at an earlier path, or else None."""
        if folder in self._choices:
            return self._choices[folder]
        for old, sample in self._missing.items():
            if self._is_moved(folder, old, sample):
                self._moves.append((old, folder))
                return self._choices[old]
        return None

    def save(self) -> None:
        """Store the new paths, and fresh samples of the folders that have stayed."""
        for old, new in self._moves:
            with self._catalogue.database.transaction():
                choose(self._catalogue, new, self._choices[old])
                # Any other folder may be a copy of one whose drive is away, and which comes back.
                if self._samples[old].inode == _inode(new) and not os.path.lexists(old):
                    self._catalogue.scopes.set_excluded(old, None)
                    if self._choices[old]:
                        self._move_photos(old, new)
        moved = {old for old, _ in self._moves}
        for folder, known in self._samples.items():
            # A folder that is still missing keeps its sample, even if another has its name by now.
            is_due = folder.startswith(self._root) and (
                folder in moved or folder not in self._missing
            )
            if is_due and (sample := _sample(folder)) and sample != known:
                self._catalogue.folder_samples.set(folder, sample)

    @cached_property
    def _missing(self) -> dict[bytes, FolderSample]:
        """Return the samples of the folders that are no longer at their paths."""
        return {
            folder: sample
            for folder, sample in self._samples.items()
            if (inode := _inode(folder)) is None
            or (inode != sample.inode and sample.sizes and not _most(folder, sample))
        }

    @cached_property
    def _scanned(self) -> set[bytes]:
        return set(self._catalogue.folders.mounts())

    def _is_moved(self, folder: bytes, old: bytes, sample: FolderSample) -> bool:
        """A deleted folder's inode is soon used again, so that alone says nothing."""
        if sample.inode and sample.inode == _inode(folder):
            if not sample.sizes:
                return _name(folder) == _name(old)
            now = _sample(folder) or FolderSample(None, {})
            names, sizes = now.sizes.keys() & sample.sizes.keys(), set(now.sizes.values())
            return bool(
                names or sizes.intersection(sample.sizes.values()) or _found(folder, sample)
            )
        return folder not in self._scanned and _most(folder, sample)

    def _move_photos(self, old: bytes, new: bytes) -> None:
        """No scan enters an excluded folder, so its photos and their tags are taken along here."""
        files, photos = self._catalogue.files, self._catalogue.photos
        if not photos.count(Scope(0, new, offline=True)):
            paths = {photo: new + path[len(old) :] for photo, path in files.remaining(old).items()}
            there = photos.not_gone(paths).tolist()
            files.move(paths)
            files.set_state(there, PRESENT)


def _name(folder: bytes) -> bytes:
    return os.path.basename(folder[:-1])


def _inode(folder: bytes) -> int | None:
    stamp = current_stamp(folder)
    return stamp and stamp.inode


def _found(folder: bytes, sample: FolderSample) -> int:
    """Return how many of a sample's files are in a folder."""
    stamps = ((current_stamp(folder + name), size) for name, size in sample.sizes.items())
    return sum(stamp is not None and stamp.size == size for stamp, size in stamps)


def _most(folder: bytes, sample: FolderSample) -> bool:
    return 2 * _found(folder, sample) > len(sample.sizes)


def _sample(folder: bytes) -> FolderSample | None:
    """Return a folder's sample, or None while it is out of reach."""
    if (inode := _inode(folder)) is None:
        return None
    paths = (
        os.path.join(parent, name)
        for parent, _, names in os.walk(folder)
        for name in sorted(names)
        if not name.startswith(b".")
    )
    stamps = {path[len(folder) :]: current_stamp(path) for path in islice(paths, _FILES_SAMPLED)}
    return FolderSample(inode, {name: stamp.size for name, stamp in stamps.items() if stamp})
