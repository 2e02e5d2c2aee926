"""Tags that go together: what those that a photo has say about the others."""

import numpy as np
from scipy import sparse

from desktop_cbir.base.arrays import Floats

# Added to the count of a tag and to each share, so that one chance pair says little.
_PRIOR_COUNT, _FLOOR = 2, 0.02


class Cooccurrence:
    """Counts the pairs in (photos, tags) sparse `labels`."""

    def __init__(self, labels: sparse.csr_array) -> None:
        counts = labels.sum(0)
        self._shares = counts / np.count_nonzero(np.diff(labels.indptr))
        self._given = (
            sparse.diags_array(1 / (counts + _PRIOR_COUNT)) @ (labels.T @ labels)
        ).tocsr()

    def lift(self, own: sparse.csr_array) -> Floats:
        """Return the logarithm of how much commoner each tag is beside photos' `own`: (m, tags)."""
        counts = own.sum(1)[:, None]
        beside = (own @ self._given).toarray() / counts.clip(1)
        lifts: Floats = np.log((beside + _FLOOR) / (self._shares + _FLOOR)) * (counts > 0)
        return lifts
