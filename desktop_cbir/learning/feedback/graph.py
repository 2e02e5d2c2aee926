"""Spreading marks along the links between near neighbours (Zhou and others, 2004)."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg

from desktop_cbir import tuning
from desktop_cbir.base.arrays import Floats

Graph = Any  # A SciPy sparse array, which has no type stubs.


def neighbour_graph(vectors: Floats, neighbours: int) -> Graph:
    """Return the symmetrically normalised links of (n, d) unit vectors. It costs n * n * d.

    A link that only one end asks for counts less, which keeps hubs from joining everything.
    """
    count, cosines = len(vectors), vectors @ vectors.T
    np.fill_diagonal(cosines, -2)
    nearest = cosines.argpartition(-neighbours)[:, -neighbours:]
    strengths = np.take_along_axis(cosines, nearest, 1).clip(1e-3)
    starts = np.arange(count + 1) * neighbours
    asked = sparse.csr_array((strengths.ravel(), nearest.ravel(), starts), (count, count))
    mutual = asked.minimum(asked.T)
    links = (mutual + tuning.ONE_WAY * (asked.maximum(asked.T) - mutual)).tocsr()
    scales = links.sum(1) ** -0.5
    links.data *= scales[links.indices] * np.repeat(scales, np.diff(links.indptr))
    return links


def diffuse(graph: Graph, seeds: Floats, kept: float) -> Floats:
    """Return how much of the seeds reaches each node, when the share `kept` survives each step."""
    return np.asarray(cg(sparse.eye_array(len(seeds)) - kept * graph, seeds)[0])
