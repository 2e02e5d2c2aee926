"""The fuzzy support vector machine (Yap and Wu, section 3A), and scoring a library with it."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls
from sklearn import config_context
from sklearn.svm import SVC

from desktop_cbir import tuning
from desktop_cbir.base.arrays import NO_ROWS, Bools, Floats, Ints, rbf, without
from desktop_cbir.learning.feedback.candidates import Candidates


@dataclass(frozen=True, eq=False)
class Svm:
    """An SVM that was trained on (m, d) unit `vectors`, whose (m, m) `kernel` it keeps.

    `weights` are the products of alpha and y in equation 4, and `bounds` their limits, mu C.
    """

    vectors: Floats
    kernel: Floats
    gamma: float
    bounds: Floats
    weights: Floats
    bias: float

    @classmethod
    def train(
        cls,
        vectors: Floats,
        relevant: Bools,
        bounds: Floats,
        gamma: float,
        kernel: Floats | None = None,
    ) -> "Svm":
        """Solve equation 6, with `bounds` as mu times C. Equal bounds give an ordinary SVM.

        Both classes must have a sample whose bound is above zero.
        """
        kernel = rbf(vectors, vectors, gamma) if kernel is None else kernel
        used = np.flatnonzero(bounds > 0)
        with config_context(assume_finite=True, skip_parameter_validation=True):
            solved = SVC(C=1, kernel="precomputed").fit(
                kernel[np.ix_(used, used)], relevant[used], sample_weight=bounds[used]
            )
        weights = np.zeros(len(bounds), np.float32)
        weights[used[solved.support_]] = solved.dual_coef_[0]
        return cls(vectors, kernel, gamma, bounds, weights, float(solved.intercept_[0]))

    def decision(self, vectors: Floats) -> Floats:
        """Return the decision values of (n, d) vectors: Yap and Wu's directed distance, eq. 4."""
        support = self.weights != 0
        kernel = rbf(vectors, self.vectors[support], self.gamma)
        return np.asarray(kernel @ self.weights[support] + self.bias)

    def own_decisions(self) -> Floats:
        """Return the decision values of the vectors that it was trained on."""
        return self.kernel @ self.weights + self.bias

    def held_out(self, count: int) -> Floats:
        """Return the distance that each of the first `count` samples would have, if left out.

        This is Vapnik and Chapelle's span rule, which needs no second training. It is exact if
        leaving a sample out would move no other sample onto or off the margin.
        """
        free = np.flatnonzero((self.weights != 0) & ~np.isclose(np.abs(self.weights), self.bounds))
        # The kernel between the free support vectors, with one more row and column for the bias.
        bordered = np.pad(self.kernel[np.ix_(free, free)].astype(float), (0, 1), constant_values=1)
        bordered[-1, -1] = 0
        inverse = np.linalg.inv(bordered + 1e-3 * np.eye(len(bordered)))  # Copies need the jitter.
        links = np.pad(self.kernel[:count, free], [(0, 0), (0, 1)], constant_values=1)
        spans = 1 - ((links @ inverse) * links).sum(1)
        spans[free[free < count]] = 1 / np.diag(inverse)[:-1][free < count].clip(1e-9)
        # No two points lie further apart than this in the kernel's space.
        return np.asarray(self.own_decisions()[:count] - self.weights[:count] * spans.clip(0, 2))

    def gradient(self) -> Floats:
        """Return the direction in which the distance grows, where the kernel is at its average."""
        return np.asarray(2 * self.gamma * self.kernel.mean() * self.weights @ self.vectors)


def score_all(
    svm: Svm, candidates: Candidates, linear_term: Floats | None = None, trained: Ints = NO_ROWS
) -> Floats:
    """Return every row's directed distance, plus its product with any `linear_term`, plus words.

    A linear scan picks a shortlist, which gets the exact kernel. The other rows' distances are
    predicted from the scan, so the cost hardly depends on the number of support vectors.
    The SVM's last samples may be the rows `trained`, whose kernel is known already.
    """
    linear_term = np.zeros_like(svm.vectors[0]) if linear_term is None else linear_term
    linear = candidates.scan(svm.gradient() + linear_term)
    # With fewer support vectors, the same work scores more photos.
    spare = max(1, tuning.CLASS_SIZE // int(np.count_nonzero(svm.weights)))
    shortlist = candidates.shortlist(linear, spare * tuning.SHORTLIST)
    others = without(np.union1d(shortlist, candidates.background[0]), trained)
    vectors, last = candidates.features.take(others), slice(len(svm.vectors) - len(trained), None)
    rows = np.concatenate([others, trained])
    exact = np.concatenate([svm.decision(vectors), svm.own_decisions()[last]])
    exact += np.concatenate([vectors @ linear_term, svm.vectors[last] @ linear_term])
    scores = _regression(linear, linear[rows], exact) if len(rows) else linear
    scores[rows] = exact
    scores += candidates.added_by_words
    return scores


def _regression(linear: Floats, known: Floats, exact: Floats) -> Floats:
    """Predict exact scores from linear ones, by a curve that rises and bends upwards as RBFs do."""
    terms = np.stack([known, np.square(known.clip(0))], 1)
    slope, bend = nnls(terms - terms.mean(0), exact - exact.mean())[0].clip(1e-3).tolist()
    offset = float(exact.mean() - terms.mean(0) @ [slope, bend])
    predicted: Floats = np.maximum(linear * bend, 0)
    predicted += slope
    predicted *= linear
    predicted += offset
    return predicted
