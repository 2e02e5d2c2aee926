"""Spreading marks along the links between near neighbours of a shortlist."""

from typing import Any

import numpy as np
from scipy import sparse

from desktop_cbir.base.arrays import Floats
from desktop_cbir.base.threads import in_chunks

Graph = Any  # A SciPy sparse array, which has no type stubs.

_ONE_WAY = 0.1
_STEPS = 20


def neighbour_graph(vectors: Floats, neighbours: int) -> Graph:
    """Return the symmetrically normalised links of (n, d) unit vectors. It costs n * n * d.

    A link that only one end asks for counts a tenth, which keeps hubs from joining everything.
    """
    count = len(vectors)
    cosines = vectors @ vectors.T
    np.fill_diagonal(cosines, -2)
    nearest = in_chunks(lambda some: some.argpartition(-neighbours)[:, -neighbours:], cosines, 128)
    strengths = np.take_along_axis(cosines, nearest, 1).clip(0.01) ** 3
    starts = np.arange(count + 1) * neighbours
    asked = sparse.csr_array((strengths.ravel(), nearest.ravel(), starts), (count, count))
    links = ((1 - _ONE_WAY) * asked.minimum(asked.T) + _ONE_WAY * asked.maximum(asked.T)).tocsr()
    scales = links.sum(1) ** -0.5
    links.data *= scales[links.indices] * np.repeat(scales, np.diff(links.indptr))
    return links


def diffuse(graph: Graph, seeds: Floats, kept: float) -> Floats:
    """Return how much of the seeds reaches each node when `kept` survives each step."""
    reached = seeds
    for _ in range(_STEPS):
        reached = kept * (graph @ reached) + seeds
    return reached
