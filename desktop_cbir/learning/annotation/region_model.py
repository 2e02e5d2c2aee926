"""Tian's annotator, trained: a Gaussian for each word over regions, and calibrated confidences."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array

from desktop_cbir.base.arrays import Bools, Floats, Ints, sigmoid
from desktop_cbir.base.tasks import UNWATCHED, Task
from desktop_cbir.learning.annotation import bayes
from desktop_cbir.learning.annotation.mining import mine
from desktop_cbir.learning.annotation.region_space import Bags, RegionSpace

TEMPERATURE = 1.5
PRIOR_POWER = 0.25
SHRINKAGE = 20.0

_MINED_WEIGHT = 0.05
_MINING_AXES = 256
_SEED_PHOTOS = 16
_RANDOM_REGIONS = 200
_CALIBRATION_PAIRS = 400_000


@dataclass(frozen=True)
class Examples:
    """Reduced regions, and sparse (photos, words) tables of the tags given and denied."""

    bags: Bags
    given: csr_array
    denied: csr_array


def spread(count: int, most: int) -> Ints:
    """Return at most `most` evenly spaced positions below `count`."""
    return np.arange(min(count, most)) * count // max(min(count, most), 1)


def shrunken_means(sums: Floats, regions: Floats) -> Floats:
    """Return each word's mean, as if it also had `SHRINKAGE` regions at the library's mean."""
    return sums / (regions + SHRINKAGE).astype(sums.dtype)[..., None]


def calibrate(odds: Floats, priors: Floats, right: Bools) -> Floats:
    """Fit the chance of being right: weights for the log odds, the log prior and a constant.

    With little to go on, the weights stay near those that leave the posterior as it is.
    """
    terms, start = np.stack([odds, priors, np.ones_like(odds)], 1, dtype=float), np.eye(3)[0]

    def loss(weights: Floats) -> tuple[float, Floats]:
        logits, shift = terms @ weights, weights - start
        value = np.logaddexp(0, logits).sum() - logits[right].sum() + shift @ shift
        return float(value), (sigmoid(logits) - right) @ terms + 2 * shift

    bounds = [(0.1, None), (None, None), (None, None)]
    weights: Floats = minimize(loss, start, jac=True, bounds=bounds).x
    return weights


class RegionModel:
    """Time and memory are linear in the tagged photos. Every word needs one at least.

    Beside the words stands a class for the library at large, so that even a lone word has a rival.
    """

    def __init__(
        self, space: RegionSpace, examples: Examples, task: Task = UNWATCHED, mining: bool = True
    ) -> None:
        self._space = space
        bags, given = examples.bags, examples.given
        tagged = np.flatnonzero(given.sum(1))
        self.priors = bayes.log_priors(given.sum(0), len(tagged)).astype(np.float32)
        self._sums = np.zeros((given.shape[1], space.dimensions), np.float32)
        for photos, some in bags.take(tagged).batches(task):
            self._sums += given[tagged[photos]].T @ space.sums(some)
        self._regions = (given.T @ bags.counts).astype(np.float32)
        if mining and len(tagged) < len(bags):
            self._mine(examples, tagged, task)
        means = shrunken_means(self._sums, self._regions)
        self._means = np.concatenate([means, np.zeros_like(means[:1])])
        self._calibration = self._calibrate(examples, tagged, task)

    def region_posteriors(self, bags: Bags) -> Floats:
        """Return the log posterior of each word in each region: (regions, words)."""
        return self._posteriors(self._densities(self._space(bags), self._means))[:, :-1]

    def scores(self, bags: Bags) -> tuple[Floats, Floats]:
        """Return the log odds of each word in each photo, and the chance that it is right."""
        densities = self._densities(self._space(bags), self._means)
        odds = self._odds(densities, bags.counts)
        slope, commonness, offset = self._calibration
        return odds, sigmoid(slope * odds + commonness * self.priors + offset)

    def _densities(self, regions: Floats, means: Floats) -> Floats:
        variances = np.full((1, regions.shape[1]), TEMPERATURE, np.float32)
        return bayes.log_densities(regions, means, variances)

    def _posteriors(self, densities: Floats) -> Floats:
        return bayes.log_posteriors(densities.astype(float), PRIOR_POWER * np.r_[self.priors, 0])

    def _odds(self, densities: Floats, counts: Ints) -> Floats:
        summed = bayes.sum_over_regions(self._posteriors(densities), counts)[:, :-1]
        mean = np.minimum(summed - np.log(counts)[:, None], -1e-12)
        odds: Floats = mean - np.log(-np.expm1(mean))
        return odds

    def _coordinates(self, bags: Bags, task: Task) -> Floats:
        return np.concatenate([self._space(some) for _, some in bags.batches(task)])

    def _mine(self, examples: Examples, tagged: Ints, task: Task) -> None:
        """Add to each word the regions that Algorithm 1 finds in the untagged photos."""
        bags, given, denied = examples.bags, examples.given.tocsc(), examples.denied.tocsc()
        untagged = np.setdiff1d(np.arange(len(bags)), tagged)
        pool = self._coordinates(bags.take(untagged), task)
        leading = np.ascontiguousarray(pool[:, :_MINING_AXES])
        owners = untagged.repeat(bags.counts[untagged])
        others = spread(len(bags), _RANDOM_REGIONS)
        random = np.random.default_rng(0)
        drawn = bags.take(others)
        rivals = self._coordinates(drawn, task)[drawn.starts + random.integers(drawn.counts)]
        for word in task.track("Mining regions", range(len(self.priors)), len(self.priors)):
            having, refused = (
                t.indices[slice(*t.indptr[word : word + 2])] for t in (given, denied)
            )
            seeds, against = (
                self._space(bags.take(photos[spread(len(photos), _SEED_PHOTOS)]))[:, :_MINING_AXES]
                for photos in (having, refused)
            )
            against = np.concatenate([against, rivals[~np.isin(others, having), :_MINING_AXES]])
            found = mine(seeds, against, leading, ~np.isin(owners, refused), task)
            self._sums[word] += _MINED_WEIGHT * pool[found].sum(0)
            self._regions[word] += _MINED_WEIGHT * len(found)

    def _calibrate(self, examples: Examples, tagged: Ints, task: Task) -> Floats:
        """Score a sample of the tagged photos, each by a model that leaves it out."""
        chosen = tagged[spread(len(tagged), _CALIBRATION_PAIRS // max(len(self.priors), 200) + 1)]
        right, odds = examples.given[chosen].toarray() > 0, []
        for photos, bags in examples.bags.take(chosen).batches(task):
            regions = self._space(bags)
            densities = self._densities(regions, self._means)
            for truth, start, count in zip(right[photos], bags.starts, bags.counts, strict=True):
                own, words = slice(start, start + count), np.flatnonzero(truth)
                sums = self._sums[words] - regions[own].sum(0)
                means = shrunken_means(sums, self._regions[words] - count)
                densities[own, words] = self._densities(regions[own], means)
            odds.append(self._odds(densities, bags.counts))
        # Nothing is left of a word when its only example is left out.
        tested = np.broadcast_to(examples.given.sum(0) > 1, right.shape)
        if right.all() and len(tagged) < len(examples.bags):
            tested = np.zeros_like(right)  # Without one wrong answer, any fit would say yes to all.
        priors = np.broadcast_to(self.priors, right.shape)
        return calibrate(np.concatenate(odds)[tested], priors[tested], right[tested])
