"""Precision against recall, for the plots and for the benchmarks.

`hits` says, for each place in a ranking, whether that photo is relevant.
"""

import numpy as np

from desktop_cbir.base.arrays import Bools, Floats


def precisions_at_hits(hits: Bools) -> Floats:
    """Return the precision of the ranking down to each relevant photo."""
    places = np.flatnonzero(hits) + 1
    return np.arange(1, len(places) + 1) / places


def precision_at_recall(hits: Bools, recall: Floats) -> Floats:
    """Return the precision where the ranking first reaches each recall. It needs one hit."""
    precisions = precisions_at_hits(hits)
    needed = np.ceil(recall * len(precisions) - 1e-9).astype(int)
    reached: Floats = precisions[needed.clip(1, len(precisions)) - 1]
    return reached


def precision_along(taken: Floats, right: Floats, recall: Floats) -> Floats:
    """Return the precision at each recall, given how many are `right` of so many photos `taken`.

    Both rise from 0, and may be fractions. The last match comes half a match before the end.
    """
    wanted = np.minimum(recall * right[-1], max(right[-1] - 0.5, right[-1] / 2)).clip(1e-9)
    places = np.interp(wanted, right + 1e-12 * np.arange(len(right)), taken)
    precisions: Floats = (wanted / places.clip(1e-9)).clip(0, 1)
    return precisions
