"""The fuzzy support vector machine (Yap and Wu, section 3A), and scoring a library with it."""

from dataclasses import dataclass

import numpy as np
from sklearn import config_context
from sklearn.svm import SVC

from desktop_cbir.arrays import Bools, Floats, best, rbf
from desktop_cbir.feedback.space import Space

SHORTLIST = 1500
_KERNEL_VALUES = 700_000


@dataclass(frozen=True)
class Machine:
    """A trained SVM on unit vectors. `weights` are the products of alpha and y in equation 4."""

    support: Floats
    weights: Floats
    bias: float
    gamma: float

    def decision(self, vectors: Floats) -> Floats:
        """Return the directed distance of (n, d) vectors to the boundary (Yap and Wu, eq. 4)."""
        distances: Floats = rbf(vectors, self.support, self.gamma) @ self.weights + self.bias
        return distances

    def score_all(self, space: Space, shortlist: int = SHORTLIST) -> Floats:
        """Return every row's directed distance: exact for the best rows, linear for the rest.

        One pass with the kernel's linear term picks the shortlist, so the cost hardly depends on
        the number of support vectors.
        """
        affordable = max(shortlist, _KERNEL_VALUES // max(1, len(self.support)))
        if space.dense is not None and len(space) <= affordable:
            return self.decision(space.dense)
        scores = space.project(self.weights @ self.support)
        rows = best(scores, shortlist)
        linear, exact = scores[rows], self.decision(space.take(rows))
        # The rest continue from the foot of the shortlist, at its slope.
        foot = slice(-len(rows) // 8, None)
        slope = exact.std() / max(linear.std(), 1e-9)
        scores *= slope
        scores += exact[foot].mean() - slope * linear[foot].mean()
        scores[rows] = exact
        return scores


def fuzzy_dual(kernel: Floats, relevant: Bools, bounds: Floats) -> tuple[Floats, float]:
    """Solve Yap and Wu's equation 6, with `bounds` as mu times C. Return alpha times y, and b.

    Both classes must have a sample whose bound is above zero.
    """
    used = np.flatnonzero(bounds > 0)
    with config_context(assume_finite=True, skip_parameter_validation=True):
        solved = SVC(C=1, kernel="precomputed").fit(
            kernel[np.ix_(used, used)], relevant[used], sample_weight=bounds[used]
        )
    weights = np.zeros(len(bounds), np.float32)
    weights[used[solved.support_]] = solved.dual_coef_[0]
    return weights, float(solved.intercept_[0])


def train(vectors: Floats, relevant: Bools, bounds: Floats, gamma: float) -> Machine:
    """Return the fuzzy SVM of (m, d) samples. Equal bounds make it an ordinary SVM."""
    weights, bias = fuzzy_dual(rbf(vectors, vectors, gamma), relevant, bounds)
    return Machine(vectors[weights != 0], weights[weights != 0], bias, gamma)
