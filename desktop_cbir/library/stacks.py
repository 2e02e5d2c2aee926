"""The files of one shot: a RAW file, and the ordinary picture of the same name beside it."""

from collections import Counter

import numpy as np

from desktop_cbir.base.arrays import NO_ROWS, Ints, locate
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.folders import Scope


class Stacks:
    """Unless `together`, each file is a photo of its own, and these calls change nothing."""

    def __init__(self, catalogue: Catalogue, scope: Scope, together: bool) -> None:
        self._catalogue, self._scope, self._together = catalogue, scope, together

    def groups(self) -> list[list[int]]:
        """Return the files of each shot that has several, the one that is shown first."""
        groups: dict[int, list[int]] = {}
        for raw, cover in np.transpose(self._catalogue.photos.stacks(self._scope.root)).tolist():
            groups.setdefault(cover, [cover]).append(raw)
        return list(groups.values())

    def with_companions(self, ids: Ints) -> Ints:
        """Return the photos, and the other files of each shot among them."""
        raws, covers = self._pairs()
        touched = np.isin(covers, covers[np.isin(raws, ids) | np.isin(covers, ids)])
        return np.concatenate([ids, np.setdiff1d(np.r_[raws[touched], covers[touched]], ids)])

    def folded(self, ids: Ints) -> Ints:
        """Return the photos, less each RAW file whose JPEG is among them too."""
        raws, covers = self._pairs()
        return ids[locate(ids, raws[np.isin(covers, ids)]) < 0]

    def tag_counts(self, ids: Ints) -> dict[str, int]:
        """Return how many of the photos have each tag, on their own file or on its RAW file."""
        labels, (raws, covers) = self._catalogue.labels, self._pairs()
        counts, behind = Counter(labels.counts(ids)), np.isin(covers, ids) & ~np.isin(raws, ids)
        tags = labels.tags(np.r_[raws[behind], covers[behind]])
        pairs = zip(raws[behind].tolist(), covers[behind].tolist(), strict=True)
        extra = {(cover, t) for raw, cover in pairs for t in tags[raw] if t not in tags[cover]}
        return dict(sorted((counts + Counter(tag for _, tag in extra)).items()))

    def _pairs(self) -> list[Ints]:
        return self._catalogue.photos.stacks(self._scope.root) if self._together else [NO_ROWS] * 2
