"""The fuzzy support vector machine (Yap and Wu, section 3A), and scoring a library with it."""

from dataclasses import dataclass

import numpy as np
from sklearn import config_context
from sklearn.svm import SVC

from desktop_cbir.base.arrays import Bools, Floats, best, rbf
from desktop_cbir.learning.feedback.marks import Marks
from desktop_cbir.learning.feedback.space import DENSE_ROWS, View
from desktop_cbir.learning.feedback.words import with_words

_SHORTLIST = 1500
# In a large library it has this many rows, or one in so many if that is more.
_LARGE_SHORTLIST, _ROWS_FOR_A_SHORTLISTED = 700, 700
_USUAL_SAMPLE = 48
_KERNEL_VALUES = 700_000
_TYPICAL_COSINE = 0.3
_BIAS_ROOM = 100.0


@dataclass(frozen=True)
class Machine:
    """A trained SVM on unit vectors. `weights` are the products of alpha and y in equation 4.

    `linear_term`, shape (d,), is a linear score that is added to its own.
    """

    support: Floats
    weights: Floats
    bias: float
    gamma: float
    linear_term: Floats | None = None

    def decision(self, vectors: Floats) -> Floats:
        """Return the directed distance of (n, d) vectors to the boundary (Yap and Wu, eq. 4)."""
        distances: Floats = rbf(vectors, self.support, self.gamma) @ self.weights + self.bias
        return distances if self.linear_term is None else distances + vectors @ self.linear_term

    def score_all(self, space: View, marks: Marks, shortlist: int | None = None) -> Floats:
        """Return every row's directed distance, moved by any words. The best rows' are exact.

        One pass with the kernel's linear term picks the shortlist, so the cost hardly depends on
        the number of support vectors.
        """
        is_large = len(space) > DENSE_ROWS
        large = max(_LARGE_SHORTLIST, len(space) // _ROWS_FOR_A_SHORTLISTED)
        shortlist = shortlist or (large if is_large else _SHORTLIST)
        affordable = max(shortlist, _KERNEL_VALUES // max(1, len(self.support)))
        if space.dense is not None and len(space) <= affordable:
            return with_words(self.decision(space.dense), marks)
        scores = space.project(self._tangent())
        promise = with_words(scores, marks) if is_large else scores
        rows = best(promise, shortlist if space.dense is None else affordable)
        linear, exact = scores[rows], self.decision(space.take(rows))
        # The rest continue from the foot of the shortlist, at its slope.
        foot = slice(-len(rows) // 8, None)
        slope = exact.std() / max(linear.std(), 1e-9)
        if is_large:  # The kernel flattens on the way down to the usual photo. Meet it halfway.
            usual = np.arange(0, len(space), len(space) // _USUAL_SAMPLE)
            rise = exact[foot].mean() - self.decision(space.take(usual)).mean()
            run = linear[foot].mean() - scores[usual].mean()
            slope = (slope + rise / run) / 2 if min(rise, run) > scores[usual].std() else slope
        scores *= slope
        scores += exact[foot].mean() - slope * linear[foot].mean()
        scores[rows] = exact
        return with_words(scores, marks)

    def _tangent(self) -> Floats:
        """Return the direction in which the score grows among photos unlike any support vector."""
        slope = np.float32(2 * self.gamma * np.exp(2 * self.gamma * (_TYPICAL_COSINE - 1)))
        direction: Floats = slope * self.weights @ self.support
        return direction if self.linear_term is None else direction + self.linear_term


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


def left_out_shift(kernel: Floats, weights: Floats, bounds: Floats, count: int) -> Floats:
    """Return how far each of the first `count` samples pulls its own directed distance.

    This is Vapnik and Chapelle's span rule. It is exact if leaving the sample out would move no
    other sample onto or off the margin, and it needs no second training.
    """
    free = np.flatnonzero((weights != 0) & (np.abs(weights) < 0.999 * bounds))
    # A large constant in the kernel stands in for the bias, and the jitter allows for copies.
    lifted = kernel[np.ix_(free, free)].astype(np.float64) + _BIAS_ROOM
    inverse = np.linalg.inv(lifted + 1e-3 * np.eye(len(free)))
    links = kernel[:count, free].astype(np.float64) + _BIAS_ROOM
    spans = 1 + _BIAS_ROOM * bool(len(free)) - ((links @ inverse) * links).sum(1)
    spans[free[free < count]] = 1 / np.diag(inverse)[free < count]
    shifts: Floats = weights[:count] * spans.clip(0, 2)
    return shifts


def train(vectors: Floats, relevant: Bools, bounds: Floats, gamma: float) -> Machine:
    """Return the fuzzy SVM of (m, d) samples. Equal bounds make it an ordinary SVM."""
    weights, bias = fuzzy_dual(rbf(vectors, vectors, gamma), relevant, bounds)
    return Machine(vectors[weights != 0], weights[weights != 0], bias, gamma)
