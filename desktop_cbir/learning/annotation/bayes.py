"""Tian's Bayesian model, equations 1 to 6. Densities underflow, so everything is a logarithm.

The regions of several photos lie end to end, and `counts` says how many belong to each photo.
"""

import numpy as np
from scipy.special import log_softmax

from desktop_cbir.base.arrays import Floats, Ints

LARGEST_REGIONS = 5


def log_priors(photos_with_word: Floats | Ints, photos: int) -> Floats:
    """Return the share of the tagged photos that carry each word (Tian, eq. 5)."""
    return np.log(photos_with_word / photos)


def log_densities(regions: Floats, means: Floats, variances: Floats) -> Floats:
    """Return each word's diagonal Gaussian at each of (n, k) regions: (n, words) (Tian, eq. 6).

    `means` is (words, k). So is `variances`, or (1, k) if the words share them.
    """
    scaled = means / variances
    distances = regions**2 @ (1 / variances).T - 2 * regions @ scaled.T + (means * scaled).sum(1)
    densities: Floats = -(distances + np.log(2 * np.pi * variances).sum(1)) / 2
    return densities


def log_posteriors(likelihoods: Floats, priors: Floats) -> Floats:
    """Return Bayes' rule for each row of (n, words), normalised over the words (Tian, eq. 1)."""
    posteriors: Floats = log_softmax(likelihoods + priors, axis=1)
    return posteriors


def sum_over_regions(values: Floats, counts: Ints) -> Floats:
    """Add up each photo's rows of (regions, words): (photos, words) (Tian, eq. 2 and 3)."""
    starts = np.cumsum(counts) - counts
    peaks = np.maximum.reduceat(values, starts)
    totals = np.add.reduceat(np.exp(values - peaks.repeat(counts, 0)), starts)
    sums: Floats = peaks + np.log(totals)
    return sums


def likeliest_words(posteriors: Floats) -> Ints:
    """Return the word of highest posterior in each row (Tian, eq. 4)."""
    words: Ints = posteriors.argmax(1)
    return words


def words_of_largest_regions(posteriors: Floats) -> Ints:
    """Give a word to each of the first five of (regions, words), largest first (Tian, section 4).

    A region whose best word is taken gives its next, so that five regions give five words.
    """
    open_words, words = posteriors.copy(), []
    for region in range(min(LARGEST_REGIONS, *posteriors.shape)):
        words.append(open_words[region].argmax())
        open_words[:, words[-1]] = -np.inf
    return np.array(words, np.int64)
