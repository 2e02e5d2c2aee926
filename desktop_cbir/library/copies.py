"""Settling duplicates: which copy to keep, and what becomes of the others."""

import os
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np

from desktop_cbir.base.tasks import UNWATCHED, Task
from desktop_cbir.base.text import readable
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.photos import PhotoRow
from desktop_cbir.catalogue.scopes import GONE, Scope
from desktop_cbir.errors import InputError, explained
from desktop_cbir.indexing.walk import current_stamp, sidecar_names
from desktop_cbir.library.browser import Browser
from desktop_cbir.library.editor import Edited, Editor
from desktop_cbir.library.stacks import Stacks
from desktop_cbir.media import formats
from desktop_cbir.media.sidecars import Neighbours


class Group(NamedTuple):
    """Copies of one picture, the best first. `exact` ones have the same pixels."""

    photos: list[PhotoRow]
    exact: bool


class Copies:
    """The files of one shot are no copies of each other, whether or not the library stacks them."""

    def __init__(
        self, catalogue: Catalogue, scope: Scope, browser: Browser, editor: Editor
    ) -> None:
        self._catalogue, self._scope = catalogue, scope
        self._browser, self._editor = browser, editor
        self._stacks = Stacks(catalogue, scope, together=True)

    def groups(self, task: Task = UNWATCHED) -> list[Group]:
        """Return the groups, those that free the most space first."""
        found = self._browser.duplicates(task).among(self._stacks.folded(self._browser.files()))
        rows = self._browser.rows(photo for group in found for photo in group)
        covers = {cover for cover, *_ in self._stacks.groups()}

        def merit(row: PhotoRow) -> tuple[object, ...]:
            known = sum(map(bool, vars(row.facts).values()))
            whole = not row.offline, not row.problem, row.id in covers
            return (
                *whole,
                row.width * row.height,
                known,
                row.size,
                datetime.max - row.modified,
                -len(row.path),
            )

        groups = [sorted(map(rows.__getitem__, ids), key=merit, reverse=True) for ids in found]
        groups.sort(key=lambda group: -sum(row.size for row in group[1:]))
        return [Group(g, len({(r.picture, r.width, r.height) for r in g}) == 1) for g in groups]

    def merge_tags(self, photos: Sequence[int]) -> Edited:
        """Give each photo the tags of all."""
        tags = {tag for some in self._browser.tags(photos).values() for tag in some}
        return self._editor.add(((photo, tag) for photo in photos for tag in tags), "Merge Tags")

    def keep_apart(self, photos: Sequence[int]) -> Edited:
        """Take the user's word that no two of these are duplicates."""
        if len(set(photos)) < 2:
            raise InputError("Name at least two photos that are not duplicates.")
        with self._catalogue.database.transaction():
            step = self._catalogue.journal.begin(self._scope, "Not Duplicates")
            self._catalogue.kept_apart.add(step, photos)
        return Edited(step, len(set(photos)))

    def trash(self, keep: int, others: Sequence[int], task: Task = UNWATCHED) -> Edited:
        """Move copies to the system's trash, once the one to keep has their tags and marks."""
        from send2trash import send2trash

        others = list(dict.fromkeys(others))
        rows = self._browser.rows([keep, *others])
        groups = self._browser.duplicates(task).groups(np.array([keep, *others]))
        shot = self._stacks.with_companions(np.array([keep]))
        self._require_as_scanned([keep, *others])
        for other, group in zip(others, groups[1:], strict=True):
            is_itself = os.path.realpath(rows[keep].path) == os.path.realpath(rows[other].path)
            if other in shot or group != groups[0] or is_itself:
                names = (readable(self._scope.relative(rows[p].path)) for p in (other, keep))
                raise InputError("{} is no spare copy of {}. Nothing was moved.".format(*names))
        tags = {tag for some in self._browser.tags(others).values() for tag in some}
        edited = self._editor.add(((keep, tag) for tag in tags), "Merge Tags")
        for other in others:
            with explained(f"move {readable(path := rows[other].path)} to the trash"):
                files = [path, *self._own_sidecars(other, path)]
                send2trash(os.path.normpath(files[0]))
                with self._catalogue.database.transaction():
                    self._catalogue.files.set_state([other], GONE)
                    self._catalogue.identities.stand_in({other: keep})
                    self._catalogue.identities.close_departures([other])
                send2trash(list(map(os.path.normpath, files[1:])))
        return Edited(edited.step, len(others))

    def _require_as_scanned(self, photos: Sequence[int]) -> None:
        for known in self._catalogue.files.traces(photos):
            if (now := current_stamp(known.path)) is None or now[:3] != known.stamp[:3]:
                raise InputError(
                    f"{readable(self._scope.relative(known.path))} is out of reach, or has changed "
                    "since the last scan. Nothing was moved."
                )

    def _own_sidecars(self, photo: int, path: str) -> list[str]:
        [known], (folder, name) = self._catalogue.files.traces([photo]), os.path.split(path)
        read = {
            n for n in map(os.fsdecode, sidecar_names(known.stamp)) if formats.suffix(n) == ".xmp"
        }
        own = read.intersection(Neighbours(os.listdir(folder)).to_write(name, "long"))
        return [file for name in own if os.path.exists(file := os.path.join(folder, name))]
