"""Examples that say the same thing twice: copies, a RAW file and its JPEG, a burst."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from desktop_cbir.base.arrays import Floats, Ints
from desktop_cbir.base.tasks import Task

_NEAR_COPY_COSINE = 0.92
_BLOCK = 1024


def representatives(
    fetch: Callable[[Ints], Floats], labels: sparse.csr_array, projections: Floats, task: Task
) -> Ints:
    """Return, for each of n examples, the one that stands for it: itself, or an earlier copy.

    Near copies look alike and have the same (n, tags) `labels`. Holding one out while the other
    stays would make every tag seem easy. `projections`, (n,), are places along any one direction:
    only examples that are close in that order are compared, which keeps the cost linear.
    """
    kinds = labels @ np.random.default_rng(0).random(labels.shape[1])
    order, standing = np.lexsort((projections, kinds)), np.arange(len(kinds))
    for start in range(0, len(order), _BLOCK):
        task.check()
        rows = order[start : start + _BLOCK]
        vectors = fetch(rows)
        alike = np.triu(
            (vectors @ vectors.T > _NEAR_COPY_COSINE) & (kinds[rows] == kinds[rows, None]), 1
        )
        for first in np.flatnonzero(alike.any(1)):
            if standing[rows[first]] == rows[first]:
                standing[rows[alike[first]]] = rows[first]
    return standing
