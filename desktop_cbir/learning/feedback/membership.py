"""How far a pseudo-label can be trusted (Yap and Wu, section 3C)."""

import numpy as np

from desktop_cbir.base.arrays import Bools, Floats, sigmoid, squared_distances


def cluster_agreement(same: Floats, opposite: Floats, scale: float) -> Floats:
    """Return how well the clusters support each pseudo-label (Yap and Wu, eq. 7).

    `same` and `opposite`, shape (n,), are squared distances to the nearest centre of each class.
    """
    ratio = same / np.maximum(opposite, 1e-12)
    return np.where(same < opposite, np.exp(-scale * ratio), 0)


def svm_agreement(distance: Floats, relevant: Bools, scale: float) -> Floats:
    """Return how well the SVM's directed distances support each pseudo-label (eq. 8)."""
    return sigmoid(scale * np.where(relevant, distance, -distance))


def membership(by_clusters: Floats, by_svm: Floats) -> Floats:
    """Return the soft relevance of each pseudo-label (eq. 9)."""
    return by_clusters * by_svm


def nearest_centres(
    vectors: Floats, relevant: Bools, relevant_centres: Floats, irrelevant_centres: Floats
) -> tuple[Floats, Floats]:
    """Return the squared distances that equation 7 calls same and opposite."""
    to_relevant = squared_distances(vectors, relevant_centres).min(1)
    to_irrelevant = squared_distances(vectors, irrelevant_centres).min(1)
    return (
        np.where(relevant, to_relevant, to_irrelevant),
        np.where(relevant, to_irrelevant, to_relevant),
    )
