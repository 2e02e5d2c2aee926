"""The files that lie beside a photo on disk now, whatever the catalogue knows of them."""

import glob
import os
import re
from collections import defaultdict
from contextlib import suppress
from functools import cache

from desktop_cbir.base.text import folded, readable
from desktop_cbir.catalogue.folders import folder_of
from desktop_cbir.media import formats, shots, takeout
from desktop_cbir.media.sidecars import Neighbours

# Where Capture One and Nikon's programs keep a photo's edits, below its folder.
_SETTINGS_FOLDERS = {"CaptureOne": "CaptureOne/Settings*/*", "NKSC_PARAM": "NKSC_PARAM/*"}


def _start(name: str) -> str:
    """Return a name up to its first ending, less the number of one of darktable's versions."""
    return re.sub(r"_\d\d$", "", re.split(r"\.(?=\d?[a-z])", folded(name))[0])


class _Folder:
    """A folder's names, by shot and by their start. Listing it again parses only the new ones."""

    def __init__(self, path: str) -> None:
        self._path, self._names = path, set[str]()
        self.jsons: dict[str, str] = {}
        self.by_shot: defaultdict[int, set[str]] = defaultdict(set)
        self.by_start: defaultdict[str, set[str]] = defaultdict(set)

    def update(self) -> None:
        names = set(os.listdir(self._path))
        for top, pattern in _SETTINGS_FOLDERS.items():
            names.update(glob.glob(pattern, root_dir=self._path) if top in names else ())
        for name in names ^ self._names:
            if not name.startswith("."):
                self.by_start[_start(os.path.basename(name))] ^= {name}
                if formats.is_shown(name):
                    self.by_shot[_shot(self._path + name)] ^= {self._path + name}
                if formats.suffix(name) == ".json" and not self.jsons.pop(folded(name), None):
                    self.jsons[folded(name)] = name
        self._names = names


def _shot(path: str) -> int:
    name = folded(readable(os.path.basename(path)))
    return shots.shot_of(folder_of(os.fsencode(path)), name)[0]


class Neighbourhood:
    """Paths are absolute, and the methods may raise `OSError`."""

    def __init__(self) -> None:
        self._folders, self._shot_folders = cache(_Folder), cache(_shot_folders)
        self._listed: set[str] = set()

    def expire(self) -> None:
        """Have each folder listed again when it is next needed."""
        self._listed.clear()

    def named_alike(self, path: str) -> list[str]:
        """Return the photos and videos whose names would put them in one stack with a file."""
        folders, shot = self._shot_folders(_split(path)[0]), _shot(path)
        return [other for folder in folders for other in self._folder(folder).by_shot[shot]]

    def sidecars(self, path: str) -> list[str]:
        """Return the XMP sidecars that are named for a file."""
        folder, name = _split(path)
        neighbours = Neighbours(self._folder(folder).by_start[_start(name)])
        return [folder + each for each in neighbours.to_read(name)]

    def readers(self, sidecar: str) -> list[str]:
        """Return the photos and videos that a sidecar is named for."""
        folder, name = _split(sidecar)
        others = (folder + each for each in self._folder(folder).by_start[_start(name)])
        return [
            other for other in filter(formats.is_shown, others) if sidecar in self.sidecars(other)
        ]

    def companions(self, path: str) -> list[str]:
        """Return the other files that are named for one: editors' settings, a voice memo, JSON."""
        folder, name = _split(path)
        listing, (stem, _, ending) = self._folder(folder), folded(name).rpartition(".")
        beside = listing.by_start[_start(name)]
        others = tuple(
            f"{folded(each)}." for each in beside if formats.is_shown(each) and each != name
        )
        own = re.compile(rf"{re.escape(stem)}(\.(?!xmp$)|_\d\d\.{re.escape(ending)}\.)")
        found = {
            folder + each
            for each in beside
            if own.match(plain := folded(os.path.basename(each)))
            and not (
                formats.is_shown(each) or plain.startswith(others) or os.path.isdir(folder + each)
            )
        }
        if json := takeout.json_name(folder, name, listing.jsons):
            found.add(folder + json)
        return sorted(found.difference(self.sidecars(path)))

    def _folder(self, path: str) -> _Folder:
        if path not in self._listed:
            self._folders(path).update()
            self._listed.add(path)
        return self._folders(path)


def _split(path: str) -> tuple[str, str]:
    folder, _, name = path.rpartition("/")
    return f"{folder}/", name


def _shot_folders(folder: str) -> list[str]:
    """Return a folder, with those named RAW or JPG whose files stack with its own."""
    home = shots.home_of(os.fsencode(folder))
    folders = {folder}
    with suppress(OSError), os.scandir(home) as entries:
        inner = (home + entry.name + b"/" for entry in entries if entry.is_dir())
        folders.update(os.fsdecode(each) for each in (home, *inner) if shots.home_of(each) == home)
    return sorted(folders)
