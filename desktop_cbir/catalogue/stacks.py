"""The files of one shot: a picture with its RAW file, its edits and its Live Photo clip."""

from collections import Counter

import numpy as np

from desktop_cbir.base.arrays import NO_ROWS, Ints, locate, without
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.records import Filter


class Stacks:
    """Unless `together`, each file is a photo of its own, and these calls change nothing."""

    def __init__(self, catalogue: Catalogue, scope: Scope, together: bool) -> None:
        self._catalogue, self._scope, self._together = catalogue, scope, together
        self._found: tuple[int, list[Ints]] | None = None

    def groups(self) -> list[list[int]]:
        """Return the files of each shot that has several, the one that is shown first."""
        groups: dict[int, list[int]] = {}
        for other, cover in np.transpose(self._all_pairs()).tolist():
            groups.setdefault(cover, [cover]).append(other)
        return list(groups.values())

    def by_member(self) -> dict[int, list[int]]:
        """Return the same, by each of their files."""
        return {photo: group for group in self.groups() for photo in group}

    def with_companions(self, ids: Ints) -> Ints:
        """Return the photos, and the other files of each shot among them."""
        others, covers = self._pairs()
        touched = np.isin(covers, covers[np.isin(others, ids) | np.isin(covers, ids)])
        return np.concatenate([ids, np.setdiff1d(np.r_[others[touched], covers[touched]], ids)])

    def shown(self, ids: Ints, where: Filter | None) -> Ints:
        """Return the files that passed a filter, less each whose cover is among them too."""
        if where and where.untagged:  # A tag on any of a shot's files is the shot's.
            ids = without(ids, self.with_companions(self._catalogue.photos.labelled(self._scope)))
        others, covers = self._pairs()
        return ids[locate(ids, others[np.isin(covers, ids)]) < 0]

    def covers(self, ids: Ints) -> Ints:
        """Return, for each file, the one that is shown for its shot. That may be itself."""
        others, covers = self._pairs()
        return np.where((at := locate(ids, others)) < 0, ids, np.append(covers, 0)[at])

    def behind(self) -> Ints:
        """Return the files that another stands for."""
        return self._pairs()[0]

    def tag_counts(self, ids: Ints) -> dict[str, int]:
        """Return how many of the photos have each tag, on their own file or on one behind it."""
        labels, (others, covers) = self._catalogue.labels, self._pairs()
        counts, behind = Counter(labels.counts(ids)), np.isin(covers, ids) & ~np.isin(others, ids)
        tags = labels.tags(np.r_[others[behind], covers[behind]])
        pairs = zip(others[behind].tolist(), covers[behind].tolist(), strict=True)
        extra = {(cover, t) for other, cover in pairs for t in tags[other] if t not in tags[cover]}
        return dict(sorted((counts + Counter(tag for _, tag in extra)).items()))

    def _pairs(self) -> list[Ints]:
        return self._all_pairs() if self._together else [NO_ROWS] * 2

    def _all_pairs(self) -> list[Ints]:
        """Return the files that stand behind another, and for each the one that is shown."""
        revision, kept = self._catalogue.folders.revisions(self._scope).photos, self._found
        if kept is None or kept[0] != revision:
            behind, covers = self._catalogue.photos.stacks(self._scope)
            while ((hidden := locate(covers, behind)) >= 0).any():
                covers = np.where(hidden >= 0, covers[hidden], covers)
            kept = self._found = revision, [behind, covers]
        return kept[1]
