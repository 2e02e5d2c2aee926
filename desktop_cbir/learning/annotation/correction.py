"""Learning at once from a few decisions about one tag, on top of a model that took longer."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve

from desktop_cbir.base.arrays import Bools, Floats, Ints, best, rbf, sigmoid

_GAMMA = 1.5
_VARIANCE = 12.0
_MOST_OF_A_KIND = 96
_STEPS = 6


def logit(chances: Floats) -> Floats:
    """Return the log-odds, which stay finite at 0 and 1."""
    inside = np.clip(chances, 1e-12, 1 - 1e-6)
    odds: Floats = np.log(inside / (1 - inside))
    return odds


def most_surprising(confidences: Floats, accepted: Bools) -> Ints:
    """Return the positions of the acceptances and the refusals that the model expected least."""
    yes, no = np.flatnonzero(accepted), np.flatnonzero(~accepted)
    return np.concatenate(
        [yes[best(-confidences[yes], _MOST_OF_A_KIND)], no[best(confidences[no], _MOST_OF_A_KIND)]]
    )


@dataclass(frozen=True)
class Correction:
    """A Gaussian process over the error in the model's log-odds, at its most probable value."""

    vectors: Floats
    weights: Floats

    @classmethod
    def fit(cls, vectors: Floats, confidences: Floats, accepted: Bools) -> "Correction":
        """Learn from (n, d) photos, the confidence that each had, and the user's decision."""
        covariance = _VARIANCE * rbf(vectors, vectors, _GAMMA)
        before, weights = logit(confidences), np.zeros(len(vectors), np.float32)
        for _ in range(_STEPS):
            shift = covariance @ weights
            chances = sigmoid(before + shift)
            # A floor under the curvature keeps Newton's steps short where the model is sure.
            noise = 1 / (chances * (1 - chances)).clip(0.1)
            targets = shift + noise * (accepted - chances)
            weights = solve(covariance + np.diag(noise), targets, assume_a="pos")
        return cls(vectors, (_VARIANCE * weights).astype(np.float32))

    def shift(self, vectors: Floats) -> Floats:
        """Return what to add to the log-odds of (m, d) photos."""
        shifts: Floats = rbf(vectors, self.vectors, _GAMMA) @ self.weights
        return shifts
