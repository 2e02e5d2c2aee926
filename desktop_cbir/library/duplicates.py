"""Files that show one picture, whatever else each of them holds."""

import numpy as np

from desktop_cbir.base.arrays import Ints, locate
from desktop_cbir.base.tasks import UNWATCHED, Task
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.files import KnownFile
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.library.candidates import Candidates
from desktop_cbir.library.comparisons import Comparisons
from desktop_cbir.media.dates import TIME


class Duplicates:
    """The groups of a library's files in which each is a copy of the best one."""

    def __init__(self, catalogue: Catalogue, scope: Scope, task: Task = UNWATCHED) -> None:
        candidates = Candidates.of_pictures(catalogue, scope, {}, task)
        files = {file.photo: file for file in catalogue.files.known_files(list(candidates.rows))}

        def joins(photo: int, group: list[int]) -> bool:
            copy, original = files[photo], files[group[0]]
            dates = {candidates.rows[each].facts.taken for each in (photo, group[0])}
            if (
                copy.digest != original.digest
                and sum(bool(d and d.precision == TIME) for d in dates) > 1
            ):
                return False
            match = comparisons.match(copy, original)
            return _content(copy) == _content(original) if match is None else bool(match)

        with Comparisons(catalogue, task) as comparisons:
            groups = candidates.gather(joins, task)
        self._apart = catalogue.kept_apart.steps
        self._ids = np.array([photo for group in groups for photo in group], np.int64)
        self._leaders = np.array([*(group[0] for group in groups for _ in group), 0], np.int64)

    def groups(self, ids: Ints) -> Ints:
        """Return a number for each photo that it shares with its duplicates alone."""
        places = locate(ids, self._ids)
        groups, apart = np.where(places >= 0, self._leaders[places], -ids), self._apart()
        # A photo that is kept apart from another of its group leaves it, unless it is the first.
        said: dict[int, set[int]] = {}
        for at in sorted(np.flatnonzero(np.isin(ids, list(apart))), key=ids.__getitem__):
            steps, own = said.setdefault(int(groups[at]), set()), apart[int(ids[at])]
            groups[at] = -ids[at] if steps & own else groups[at]
            steps |= own
        return groups

    def among(self, ids: Ints) -> list[list[int]]:
        """Return the groups of two or more among these photos, in their order."""
        found: dict[int, list[int]] = {}
        for photo, group in zip(ids.tolist(), self.groups(ids).tolist(), strict=True):
            found.setdefault(group, []).append(photo)
        return [group for group in found.values() if group[1:]]


def _content(file: KnownFile) -> object:
    """Return what two files must share where they cannot be compared, as when one is offline."""
    return file.picture, file.size, file.stamp.size if file.extras is None else file.extras
