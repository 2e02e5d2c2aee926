"""How far a pseudo-label can be trusted (Yap and Wu, section 3C)."""

import numpy as np

from desktop_cbir import tuning
from desktop_cbir.base.arrays import Bools, Floats, Ints, sigmoid, squared_distances
from desktop_cbir.learning.feedback.training import PseudoLabels


def cluster_agreement(same: Floats, opposite: Floats, scale: float) -> Floats:
    """Return how well the clusters support each pseudo-label (Yap and Wu, eq. 7).

    `same` and `opposite`, shape (n,), are squared distances to the nearest centre of each class.
    """
    ratio = same / np.maximum(opposite, 1e-12)
    return np.where(same < opposite, np.exp(-scale * ratio), 0)


def svm_agreement(distance: Floats, relevant: Bools, scale: float) -> Floats:
    """Return how well the SVM's directed distances support each pseudo-label (eq. 8)."""
    return sigmoid(scale * np.where(relevant, distance, -distance))


def pseudo_labels(
    rows: Ints, relevant: Bools, vectors: Floats, centres: tuple[Floats, Floats], distances: Floats
) -> PseudoLabels:
    """Return pseudo-labels with their memberships, the product of both agreements (eq. 9).

    `centres` are those of the relevant clusters and of the irrelevant ones. `distances` are the
    directed distances that an SVM gives the `vectors`.
    """
    to_relevant, to_irrelevant = (squared_distances(vectors, each).min(1) for each in centres)
    same = np.where(relevant, to_relevant, to_irrelevant)
    by_clusters = cluster_agreement(same, np.where(relevant, to_irrelevant, to_relevant), tuning.A1)
    by_svm = svm_agreement(distances, relevant, tuning.A2)
    return PseudoLabels(rows, relevant, by_clusters * by_svm, by_clusters, by_svm)
