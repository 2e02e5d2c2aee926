"""Normalised cuts (Shi and Malik) of a graph of superpixels, into 1 to 10 regions."""

import numpy as np
from scipy.linalg import eigh
from skimage.segmentation import slic

from desktop_cbir.base.arrays import Bools, Floats, Ints, best, squared_distances

MOST_REGIONS = 10
SMALLEST_SHARE = 0.04
DROPPED = -1

_FAINTEST = 0.02
_SUPERPIXELS = 80
_DEAREST_CUT = 0.45
_COLOUR_WIDTH = 0.12
_REACH = 0.2


def segment(lab: Floats) -> Ints:
    """Return each pixel's region, largest first, or `DROPPED`. `lab` is (3, side, side)."""
    if np.ptp(lab, axis=(1, 2)).max() < _FAINTEST:  # Nearness alone would cut it into quarters.
        return np.zeros(lab.shape[1:], np.int64)
    pieces = slic(
        np.moveaxis(lab, 0, -1),
        _SUPERPIXELS,
        compactness=0.2,
        max_num_iter=4,
        convert2lab=False,
        start_label=0,
    )
    sizes = np.bincount(pieces.ravel())
    planes = np.concatenate([lab, np.indices(pieces.shape) / len(pieces)])
    means = np.stack([np.bincount(pieces.ravel(), plane.ravel()) / sizes for plane in planes], 1)
    groups = partition(affinity(means[:, :3], means[:, 3:]))
    return drop_small(groups[pieces])


def affinity(colours: Floats, places: Floats) -> Floats:
    """Return how alike and how near each pair of superpixels is: (n, n)."""
    unlike = np.sqrt(squared_distances(colours, colours)) / _COLOUR_WIDTH
    weights: Floats = np.exp(-unlike - squared_distances(places, places) / _REACH**2)
    np.fill_diagonal(weights, 0)
    return weights + 1e-9  # No node is ever isolated.


def cut_costs(weights: Floats) -> Floats:
    """Return the normalised cut between the first k nodes and the rest, for k = 1 to n - 1.

    That is cut(A, B) / assoc(A, V) + cut(A, B) / assoc(B, V).
    """
    association = weights.sum(1).cumsum()
    first, total = association[:-1], association[-1]
    cut = first - weights.cumsum(0).cumsum(1).diagonal()[:-1]
    costs: Floats = cut / first + cut / (total - first)
    return costs


def cheapest_cut(weights: Floats) -> tuple[float, Bools]:
    """Return the cost and one side of the best cut along the second generalised eigenvector."""
    count = len(weights)
    side = np.zeros(count, bool)
    if count < 2:
        return np.inf, side
    scale = weights.sum(1) ** -0.5
    _, vector = eigh(weights * scale * scale[:, None], subset_by_index=[count - 2] * 2)
    order = np.argsort(vector[:, 0] * scale)
    costs = cut_costs(weights[np.ix_(order, order)])
    side[order[: costs.argmin() + 1]] = True
    return float(costs.min()), side


def partition(weights: Floats) -> Ints:
    """Return each node's group, after making the cheapest cut until none is cheap enough."""
    groups = np.zeros(len(weights), np.int64)
    cuts = {0: cheapest_cut(weights)}
    for new in range(1, MOST_REGIONS):
        old = min(cuts, key=lambda group: cuts[group][0])
        cost, side = cuts[old]
        if cost > _DEAREST_CUT:
            break
        groups[np.flatnonzero(groups == old)[side]] = new
        for group in old, new:
            cuts[group] = cheapest_cut(weights[np.ix_(groups == group, groups == group)])
    return groups


def drop_small(groups: Ints) -> Ints:
    """Number the groups from the largest down, and drop those under `SMALLEST_SHARE`."""
    shares = np.bincount(groups.ravel()) / groups.size
    kept = best(shares, int((shares >= SMALLEST_SHARE).sum()))
    numbers = np.full(len(shares), DROPPED)
    numbers[kept] = np.arange(len(kept))
    return numbers[groups]
