"""Tian's Algorithm 1: a transductive SVM that finds more regions for a word."""

import numpy as np
from sklearn.svm import SVC

from desktop_cbir.base.arrays import Bools, Floats, Ints, best
from desktop_cbir.base.tasks import UNWATCHED, Task

ROUNDS = 3  # K
RELEVANT_PER_ROUND = 20  # m
IRRELEVANT_PER_ROUND = 20  # n


def decisions(relevant: Floats, irrelevant: Floats, unlabelled: Floats) -> Floats:
    """Learn a linear SVM, and return its value for each unlabelled region (steps 2 and 3)."""
    regions = np.concatenate([relevant, irrelevant])
    sides = np.repeat([1, -1], [len(relevant), len(irrelevant)])
    gram = regions @ regions.T
    softness = 1 / max(float(gram.diagonal().mean()), 1e-6)
    svm = SVC(C=softness, kernel="precomputed", class_weight="balanced").fit(gram, sides)
    normal = svm.dual_coef_[0].astype(regions.dtype) @ regions[svm.support_]
    values: Floats = unlabelled @ normal + float(svm.intercept_[0])
    return values


def most_confident(values: Floats, available: Bools, count: int) -> Ints:
    """Return at most `count` available regions of the highest values above 0 (steps 4 and 5)."""
    candidates = np.flatnonzero(available & (values > 0))
    return candidates[best(values[candidates], count)]


def mine(
    relevant: Floats,
    irrelevant: Floats,
    unlabelled: Floats,
    available: Bools,
    task: Task = UNWATCHED,
) -> Ints:
    """Return the rows of `unlabelled` that Algorithm 1 adds to a word's relevant regions."""
    available, found = available.copy(), np.zeros(len(unlabelled), bool)
    for _ in range(ROUNDS if len(irrelevant) and available.any() else 0):
        task.check()
        values = decisions(relevant, irrelevant, unlabelled)
        near = most_confident(values, available, RELEVANT_PER_ROUND)
        far = most_confident(-values, available, IRRELEVANT_PER_ROUND)
        relevant = np.concatenate([relevant, unlabelled[near]])
        irrelevant = np.concatenate([irrelevant, unlabelled[far]])
        found[near] = True
        available[near] = available[far] = False
    return np.flatnonzero(found)
