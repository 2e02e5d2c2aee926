"""The two-stage clustering of one class of marks (Yap and Wu, section 3B)."""

import numpy as np

from desktop_cbir import tuning
from desktop_cbir.base.arrays import Floats, Ints, k_means, squared_distances

# Chiu's values.
_SQUASH, _ACCEPT, _REJECT = 1.5, 0.5, 0.15


def potentials(distances: Floats, radius: float) -> Floats:
    """Return how crowded each point's surroundings are, from (m, m) squared distances."""
    crowding: Floats = np.exp(-4 * distances / radius**2).sum(1)
    return crowding


def subtractive_clustering(points: Floats, radius: float) -> Ints:
    """Return which of (m, d) points are cluster centres, by Chiu's method."""
    distances = squared_distances(points, points)
    potential = potentials(distances, radius)
    first = potential.max()
    centres: list[int] = []
    while (share := potential.max() / first) >= _REJECT:
        point = int(potential.argmax())
        if share > _ACCEPT or np.sqrt(distances[point, centres].min()) / radius + share >= 1:
            centres.append(point)
            potential -= potential[point] * np.exp(-4 * distances[point] / (_SQUASH * radius) ** 2)
        potential[point] = 0
    return np.array(centres)


def cluster_centres(points: Floats) -> Floats:
    """Return the centres that K-means reaches from those of subtractive clustering."""
    return k_means(points, points[subtractive_clustering(points, tuning.RADIUS)])
