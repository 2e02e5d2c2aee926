"""From scores to a set: where the matches end, and how many lie beyond.

The chance of a match is an S-shaped curve over the default method's score. Its middle and slope
are unknown, so a grid of curves is weighed by how well each explains the held-out marks.
"""

import math

import numpy as np
from scipy.special import ndtr, softmax

from desktop_cbir.base.arrays import Bools, Floats, best_values
from desktop_cbir.learning.feedback.marks import SCurve
from desktop_cbir.learning.feedback.precision import precision_along
from desktop_cbir.records import Remaining

# The grid of curves. A middle is the score of even odds, where the SVM's margins lie at -1 and 1.
_MIDDLES, _SLOPES = (
    grid.ravel()
    for grid in np.meshgrid(np.linspace(-1.8, 4.2, 121), np.geomspace(0.9 / 10**0.2, 9, 19))
)
# Scores are counted in bins from the top down, so that no cost depends on the library's size.
_TOP, _BINS, _BIN_WIDTH = 4.0, 350, 0.02
_EDGES = _TOP - _BIN_WIDTH * np.arange(_BINS + 1)
# The share of marks that are taken to be slips of the hand.
_SLIPS = 0.02
# A held-out mark scores a little lower than an unmarked photo like it.
_HELD_OUT_BIAS = 0.07
# The quantiles behind `Remaining`. They are lopsided: a kind of match that no mark has reached can
# only add to the count.
_RANGE = 0.07, 0.5, 0.96
# An example and ten results. More yeses than this, and never a no, were not a ranking's questions.
_FIRST_SCREEN = 11
# However many examples a user volunteers, they tell as much as this many drawn from the matches.
_MOST_DRAWN = 6
# The yeses that count in full: this many without words and with, and so many more for each no.
_FREE_YESES, _FREE_WORDED_YESES, _YESES_FOR_A_NO = 10, 0.5, 3

# The prior. Its middle lies a little below the SVM's boundary, and further while marks are few.
_MIDDLE, _FEW_MARKS_DROP, _DROP_FADING = -0.15, 0.25, 0.7
# It rises with the logarithm of the unopposed examples, and less where they are clear.
_UNOPPOSED_RISE, _CLEAR_RELIEF = 0.36, 0.2
# This many noes halve what the examples count as unopposed.
_NOES_THAT_HALVE = 4
# Its slope, and how the logarithm of that grows with the marks' clarity.
_SLOPE, _CLEAR_STEEPENING = 2.5, 0.6
# How far the marks may move the middle, the power of its tails, and the same for the slope's log.
_MIDDLE_SPREAD, _MIDDLE_TAILS, _SLOPE_SPREAD = 0.34, 2.5, 0.25
_HIGHEST_UNWORDED, _FLATTEST_UNWORDED = 1.81, 0.89
# With words, the prior starts from their curve. It is halfway to the SVM's at this much contrast.
_WORDS_FADING = 8.0
_WORDED_SLOPE = 0.75
# How far the marks may move that curve: its middle, times its slope, and its slope's logarithm.
_WORDS_SPREAD, _WORDS_SLOPE_SPREAD = 0.45, 0.17
# No photo matches below this chance, even if it is the best there is.
_LEAST_CHANCE = 0.27
# A mark is doubted where the others give the user's answer less than this chance.
_DOUBTED = 0.06
# The range widens below this slope, or below twice this many matches. It at most doubles, and
# takes in this share of the library.
_SHARP, _FEW_MATCHES, _UNREACHED_SHARE = 3.6, 30, 0.01
_FEWEST_COMPARED = 30
_BAND = 0.1, 0.9


def chance(scores: Floats, middles: Floats, slopes: Floats) -> Floats:
    """Return the chance of a match for (c,) curves and (n,) scores: (c, n).

    The curve is a normal distribution's. A logistic one has tails so heavy that a large library
    would always seem to hide more matches.
    """
    chances: Floats = ndtr(slopes[:, None] * (scores - middles[:, None]))
    return chances


_BIN_CHANCES = chance(_EDGES[1:] + _BIN_WIDTH / 2, _MIDDLES, _SLOPES)


def _log_prior(held_out: Floats, relevant: Bools, untested: int, by_words: SCurve | None) -> Floats:
    """Expect a middle near the SVM's boundary, and a steep curve where the marks are clear."""
    clarity = float(held_out[relevant].clip(-1, 1).mean()) if relevant.any() else 0.5
    middle = _MIDDLE - _FEW_MARKS_DROP * (1 + clarity) / max(1, len(relevant)) ** _DROP_FADING
    # Relevant marks that no irrelevant one holds back push the SVM's boundary too far out.
    unopposed = max(1, untested / (1 + (~relevant).sum() / _NOES_THAT_HALVE))
    middle += (_UNOPPOSED_RISE - _CLEAR_RELIEF * clarity) * math.log(unopposed)
    slope = _SLOPE * math.exp(_CLEAR_STEEPENING * clarity)
    spread, slope_spread = _MIDDLE_SPREAD, _SLOPE_SPREAD
    possible = (_MIDDLES < _HIGHEST_UNWORDED) & (_SLOPES > _FLATTEST_UNWORDED)
    if by_words:
        # Only yeses and noes together give the SVM a boundary that means something.
        contrast = relevant.sum() * (~relevant).sum() / max(1, len(relevant))
        say = _WORDS_FADING / (_WORDS_FADING + contrast)
        middle = say * by_words.middle + (1 - say) * middle
        slope = by_words.slope**say * (slope * _WORDED_SLOPE) ** (1 - say)
        spread, slope_spread, possible = (
            _WORDS_SPREAD / slope,
            _WORDS_SLOPE_SPREAD,
            np.inf > _MIDDLES,
        )
    # Student's tails let the marks move the middle far, as a very large target needs.
    by_middle = -_MIDDLE_TAILS * np.log1p(((_MIDDLES - middle) / spread) ** 2)
    prior: Floats = by_middle - 0.5 * (np.log(_SLOPES / slope) / slope_spread) ** 2
    return np.where(possible, prior, -np.inf)


def curve_weights(
    held_out: Floats,
    relevant: Bools,
    volunteered: Bools | None = None,
    scores: Floats | None = None,
    by_words: SCurve | None = None,
) -> Floats:
    """Return the posterior probability of each curve of the grid.

    `volunteered` marks are judged against the whole library's `scores`. `by_words` is the curve
    that the user's words would give these scores.
    """
    said_yes = _SLIPS + (1 - 2 * _SLIPS) * chance(held_out + _HELD_OUT_BIAS, _MIDDLES, _SLOPES)
    # From a user who seldom says no, a yes says little about where the matches end.
    liked = int(relevant.sum())
    believed = (_FREE_WORDED_YESES if by_words else _FREE_YESES) + _YESES_FOR_A_NO * (
        len(relevant) - liked
    )
    credit = np.full(len(relevant), min(1.0, believed / max(liked, 1)))
    if relevant.all() and liked > _FIRST_SCREEN:
        volunteered = relevant
    untested = np.zeros_like(relevant) if volunteered is None else volunteered & relevant
    drawn = min(int(untested.sum()), _MOST_DRAWN)
    credit[untested] *= drawn / max(1, credit[untested].sum()) if drawn > 1 else 1
    fit = np.where(relevant, credit * np.log(said_yes), np.log1p(-said_yes)).sum(1)
    log = fit + _log_prior(held_out, relevant, int(untested.sum()), by_words)
    if drawn > 1 and scores is not None:
        # A tag's photos are a sample of the matches, and likelier so the fewer matches there are.
        log -= drawn * np.log(_BIN_CHANCES @ _histogram(scores) + liked)
    weights: Floats = softmax(log)
    return weights


def even_odds(weights: Floats) -> float:
    """Return the score at which a photo is as likely to match as not."""
    return float(weights @ _MIDDLES)


def best_f1_cut(counts: Floats, chances: Floats, found: int) -> int:
    """Return how many groups of photos, best first, to take for the highest expected F1."""
    right = found + np.cumsum(np.append(0, counts * chances))
    taken = found + np.cumsum(np.append(0, counts))
    return int((right / np.maximum(taken + right[-1], 1e-9)).argmax())


def _likely(counts: Floats, weights: Floats) -> Floats:
    """Return each bin's chance, less the few curves that would make most of the library match."""
    totals = _BIN_CHANCES @ counts
    likely = weights * (totals <= _quantiles(totals, weights)[-1])
    chances: Floats = likely @ _BIN_CHANCES / likely.sum()
    return chances


class Outlook:
    """What follows from the weighed curves and the `scores` of all the unmarked rows.

    `found` matches are known already. Matches are `clustered` if a neural descriptor is taught by
    examples alone: those of another look then score no better than any photo.
    """

    def __init__(
        self, scores: Floats, weights: Floats, found: int, clustered: bool = False
    ) -> None:
        self._weights, self._counts, self._found = weights, _histogram(scores), found
        self._chances = _likely(self._counts, weights)
        # Where the line is not sharp, or the matches are few, other looks may be unreached.
        flatness = 2 * (_SHARP - weights @ _SLOPES)
        fewness = 2 - (found + self._chances @ self._counts) / _FEW_MATCHES
        self._vagueness = clustered * float(np.clip(max(flatness, fewness), 0, 1))

    def chances(self, scores: Floats) -> Floats:
        """Return the chance of a match for each score."""
        middles = _EDGES[1:] + _BIN_WIDTH / 2
        return np.asarray(np.interp(scores, middles[::-1], self._chances[::-1]))

    def threshold(self) -> float:
        """Return the score above which unmarked rows count as matches."""
        cut = best_f1_cut(self._counts, self._chances, self._found)
        cut = min(cut, int(np.count_nonzero(self._chances >= _LEAST_CHANCE)))
        return float(_EDGES[cut]) if cut else math.inf

    def matches_among(self, scores: Floats) -> Remaining:
        """Return how many of the rows with these scores match, with a range."""
        counts = _histogram(scores)
        low, _, high = _quantiles(_BIN_CHANCES @ counts, self._weights)
        expected = float(self._chances @ counts)
        low, high = min(low, expected), max(high, expected)
        high += self._vagueness * (high + _UNREACHED_SHARE * len(scores))
        return Remaining(
            expected=round(expected),
            low=max(0, math.floor(low - math.sqrt(low))),
            high=min(len(scores), round(high + math.sqrt(high))),
        )

    def band(self, scores: Floats, found: int, recall: Floats) -> Floats:
        """Return the (2, k) low and high precision at each recall, among rows with these scores."""
        counts, curves = _histogram(scores), np.flatnonzero(self._weights > 1e-4)
        taken = np.append(0, found + np.cumsum(np.append(0, counts)))
        precisions = [
            precision_along(
                taken, np.append(0, found + np.cumsum(np.append(0, counts * chances))), recall
            )
            for chances in _BIN_CHANCES[curves]
        ]
        band: Floats = np.quantile(
            precisions, _BAND, 0, weights=self._weights[curves], method="inverted_cdf"
        )
        return band

    def doubts(self, held_out: Floats, relevant: Bools) -> Floats:
        """Return how far each mark is less likely than is believable: above 0 if it is doubted."""
        chances = self.chances(held_out + _HELD_OUT_BIAS)
        return _DOUBTED - np.where(relevant, chances, 1 - chances)


def carried_over(curve: SCurve, fits: Floats, scores: Floats) -> SCurve:
    """Return the curve that gives the best `scores` the chances of the equally placed `fits`."""
    count = max(_FEWEST_COMPARED, 2 * int(np.count_nonzero(fits > curve.middle)))
    old, new = best_values(fits, count), best_values(scores, count)
    stretch = float(np.clip(new.std() / max(old.std(), 1e-6), 0.5, 5))
    middle = new.mean() + stretch * (curve.middle - old.mean())
    return SCurve(float(middle), curve.slope / stretch)


def _histogram(scores: Floats) -> Floats:
    bins = ((_TOP - scores) / _BIN_WIDTH).clip(0, _BINS - 1).astype(np.int64)
    return np.bincount(bins, minlength=_BINS).astype(float)


def _quantiles(totals: Floats, weights: Floats) -> list[float]:
    return list(map(float, np.quantile(totals, _RANGE, weights=weights, method="inverted_cdf")))
