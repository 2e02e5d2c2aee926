"""The pseudo-label fuzzy SVM as Yap and Wu published it."""

from dataclasses import dataclass

import numpy as np

from desktop_cbir.base.arrays import Floats, Ints
from desktop_cbir.learning.feedback import baselines
from desktop_cbir.learning.feedback.clustering import cluster_centres
from desktop_cbir.learning.feedback.marks import Marks, PseudoLabels, Ranking
from desktop_cbir.learning.feedback.membership import (
    cluster_agreement,
    membership,
    nearest_centres,
    svm_agreement,
)
from desktop_cbir.learning.feedback.space import View
from desktop_cbir.learning.feedback.svm import train


@dataclass(frozen=True)
class OpenChoices:
    """The values that the paper does not give."""

    penalty: float = baselines.PENALTY
    radius: float = 1.5
    a1: float = 3.0
    a2: float = 3.0


CHOSEN = OpenChoices()


def nearest_unmarked(space: View, marks: Marks, centres: Floats) -> Ints:
    """Return the unmarked row nearest to each centre (section 3B)."""
    # Rows are of unit length, so the nearest is the one with the largest product.
    if space.dense is not None:
        products = iter(centres @ space.dense.T)
    else:
        products = map(space.project, centres)
    return np.array([np.where(marks.unmarked, row, -np.inf).argmax() for row in products])


def published_plfsvm(space: View, marks: Marks, choices: OpenChoices = CHOSEN) -> Ranking:
    """Rank by the fuzzy SVM on the marks and on one pseudo-label for each of their clusters."""
    if not marks.has_both_classes or not marks.unmarked.any():
        return baselines.active_svm(space, marks)
    liked = cluster_centres(marks.vectors[marks.relevant], choices.radius)
    disliked = cluster_centres(marks.vectors[~marks.relevant], choices.radius)
    rows = nearest_unmarked(space, marks, np.vstack([liked, disliked]))
    relevant, vectors = np.arange(len(rows)) < len(liked), space.take(rows)

    gamma = baselines.kernel_gamma(marks)
    sure = np.full(len(marks), choices.penalty)
    first = train(marks.vectors, marks.relevant, sure, gamma)
    w1 = cluster_agreement(*nearest_centres(vectors, relevant, liked, disliked), choices.a1)
    w2 = svm_agreement(first.decision(vectors), relevant, choices.a2)
    trust = membership(w1, w2)
    # A photo nearest to several centres is used once, with its best supported label.
    order = np.argsort(-trust, kind="stable")
    kept = order[np.unique(rows[order], return_index=True)[1]]

    machine = train(
        np.vstack([marks.vectors, vectors[kept]]),
        np.concatenate([marks.relevant, relevant[kept]]),
        np.concatenate([sure, choices.penalty * trust[kept]]),
        gamma,
    )
    labels = PseudoLabels(rows[kept], relevant[kept], w1[kept], w2[kept], trust[kept])
    return Ranking(machine.score_all(space, marks), 0, labels)
