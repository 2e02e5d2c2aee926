"""The folders of the whole library, and those that are left out of it."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache

from desktop_cbir.base.mounts import is_away, is_mount, is_only_in_cloud, same_on_other_drives
from desktop_cbir.base.text import counted, readable
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.folders import folder_of
from desktop_cbir.catalogue.scopes import EVERYWHERE, Scope
from desktop_cbir.errors import InputError
from desktop_cbir.indexing.folder_choices import choose
from desktop_cbir.indexing.walk import current_stamp
from desktop_cbir.library.names import Names, root_of, spelled_root
from desktop_cbir.records import AnyPath, Folder

_WITNESSES = 9
_UNPLUGGED = "is not attached."
_IN_CLOUD = "It is only in the cloud, and is not downloaded."


class LibraryFolders:
    """Nothing here touches a file or a tag: a folder that comes back has all that it had."""

    def __init__(self, catalogue: Catalogue, scope: Scope, names: Names) -> None:
        self._catalogue, self._scope, self._names = catalogue, scope, names
        self._scopes = catalogue.scopes

    def folders(self) -> list[Folder]:
        """Return the added folders."""
        found = []
        for root in self._scopes.added():
            count = self._catalogue.photos.count(Scope(0, root, offline=True))
            offline = is_away(root) if count else not os.path.isdir(root)
            found.append(Folder(_text(root), count, offline, self.drive_of(root)))
        return found

    def drive_of(self, path: str | bytes) -> str:
        """Return the name of a path's drive or, on the system's own drive, of its folder."""
        path = os.fsencode(path)
        mounts = self._catalogue.folders.mounts()
        known = max(filter(path.startswith, mounts), key=len, default=None)
        mount = mounts[known].rstrip(b"/\\") if known else b""
        root = self._scopes.extent(Scope(0, EVERYWHERE)).root_of(path) or self._scope.root
        name = os.path.basename(mount) or mount or os.path.basename(root[:-1])
        return readable(os.fsdecode(name))

    def out_of_reach(self, photos: Sequence[int]) -> dict[int, str]:
        """Return why each photo on an unplugged drive, or only in the cloud, cannot be read."""
        extent, mounts = self._scopes.extent(self._scope), self._catalogue.folders.mounts()

        @cache
        def why_missing(folder: bytes) -> str | None:
            is_detached = folder in mounts and not is_mount(mounts[folder])
            if is_detached or is_away(extent.root_of(folder) or folder):
                return f"The drive “{self.drive_of(folder)}” {_UNPLUGGED}"
            return None

        found: dict[int, str] = {}
        for photo, path in self._catalogue.photos.paths(photos).items():
            try:
                why = _IN_CLOUD if is_only_in_cloud(os.stat(path)) else None
            except OSError:
                why = why_missing(folder_of(path))
            found |= {photo: why} if why else {}
        return found

    def notice_absences(self) -> None:
        """Mark the photos of unplugged folders as offline, without waiting for a scan."""
        for part in self._scopes.parts(self._scope):
            if is_away(part.root):
                self._catalogue.files.set_offline(part)
                if self._scope.is_whole:
                    self._follow_drive(part.root)

    def _follow_drive(self, root: bytes) -> None:
        """Look for an added folder under another drive letter. The next scan brings its tags."""
        catalogue = self._catalogue
        mounts = (m for path, m in catalogue.folders.mounts().items() if path.startswith(root))
        ids = catalogue.photos.ids(Scope(0, root, offline=True), limit=_WITNESSES).tolist()
        known = catalogue.files.traces(ids)
        for other in same_on_other_drives(root, min(mounts, key=len, default=root)):
            same = (
                (now := current_stamp(other + old.path[len(root) :])) and now[:2] == old.stamp[:2]
                for old in known
            )
            if 2 * sum(map(bool, same)) > len(known):
                self.add(os.fsdecode(other))
                self._scopes.set_added(root, False)
                for path, excluded in self._scopes.choices(root).items():
                    self._scopes.set_excluded(other + path[len(root) :], excluded)
                return

    def add(self, folder: AnyPath) -> None:
        """Make a folder part of the whole library, even one that was excluded."""
        root = self._catalogue.folders.open(root_of(folder)).root
        with self._catalogue.database.transaction():
            self._scopes.set_added(root, True)
            if root in self._scopes.excluded(EVERYWHERE):
                self._scopes.set_excluded(root, False)

    def adopt(self) -> None:
        """Add this library's own folder, unless the whole library reaches it already."""
        root = self._scope.root
        if root and self._scopes.extent(Scope(0, EVERYWHERE)).root_of(root) is None:
            self._scopes.set_added(root, True)

    def remove(self, folder: AnyPath) -> None:
        """Take an added folder out of the whole library."""
        if (root := spelled_root(folder)) not in (added := self._scopes.added()):
            known = ", ".join(readable(_text(each)) for each in added) or "none"
            raise InputError(f"{readable(_text(root))} was never added. The folders are: {known}.")
        self._scopes.set_added(root, False)

    def excluded(self) -> dict[str, str]:
        """Return the subfolders that are left out, each with the reason."""
        roots = self._scopes.extent(self._scope).roots
        return {
            self._scope.relative(path)[:-1]: why
            for path, why in sorted(self._scopes.excluded(self._scope.root).items())
            if path.startswith(roots) and path not in roots
        }

    def exclude(self, folder: AnyPath, excluded: bool) -> None:
        """Leave a subfolder out, or bring it back."""
        named = self._names.absolute(folder)
        roots = self._scopes.extent(self._scope).roots
        path = os.fsencode(named.as_posix() + "/")
        path = path if path.startswith(roots) else spelled_root(named)
        is_known = path in self._scopes.excluded(EVERYWHERE) or len(
            self._catalogue.photos.ids(Scope(0, path), limit=1)
        )
        if path in roots or not path.startswith(roots) or not (is_known or os.path.isdir(path)):
            raise InputError(f"{readable(str(named))} is no subfolder of this library.")
        choose(self._catalogue, path, excluded)


def skipped_rows(skipped: Mapping[str, str]) -> list[tuple[str, str]]:
    """Return skipped photos with their reasons, and one row for all those of an unplugged drive."""
    drives = Counter(why for why in skipped.values() if why.endswith(_UNPLUGGED))
    rows = [(counted(count, "photo"), why) for why, count in drives.items()]
    return rows + [(readable(path), why) for path, why in skipped.items() if why not in drives]


def _text(root: bytes) -> str:
    return os.fsdecode(root[:-1] or root)
