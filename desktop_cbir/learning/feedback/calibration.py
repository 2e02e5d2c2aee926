"""From scores to chances: where the matches end, and how many lie beyond.

Scores are first standardised: 0 is the median photo's, and 1 that of the best few. So nothing here
depends on the method or the model that made them. The chance of a match is a probit curve over the
standard score. Its middle and slope are unknown, so each curve on a grid has a posterior weight.
"""

import math
from dataclasses import astuple, dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtr, ndtri, softmax
from scipy.stats import norm

from desktop_cbir import tuning
from desktop_cbir.base.arrays import Bools, Floats, Ints, best, best_values
from desktop_cbir.learning.feedback.precision import precision_along
from desktop_cbir.learning.feedback.training import Ranking, TrainingSet
from desktop_cbir.records import Remaining

# Photos are counted in bins of the standard score, the best first, so that the library's size costs
# nothing. The bins and the curves reach further, and are finer, than any result can show.
_BINS = np.linspace(3, -1, 241)
_MIDDLES, _SLOPES = map(np.ravel, np.meshgrid(np.linspace(-1, 4, 161), np.geomspace(0.5, 32, 13)))
# Each curve's chance in each bin. A logistic curve has such heavy tails that a large library would
# always seem to hide more matches.
_CURVES = ndtr(_SLOPES[:, None] * (_BINS - _MIDDLES[:, None])).astype(np.float32)
_CURVES[_CURVES < 1e-12] = 0  # Products with subnormal numbers are very slow.
_LOG_YES, _LOG_NO = np.log(_CURVES + 1e-4), np.log(1 - _CURVES + 1e-4)


@dataclass(frozen=True, eq=False)
class Calibration:
    """The standard `scores` of all rows and the `held_out` ones of the marks, and what they mean.

    `weights` has each curve's posterior probability. `found` matches are known already.
    `disorder` is the share of the pairs of a yes and a no that the scores put in the wrong order.
    `counts` has the number of unmarked rows in each bin.
    """

    scores: Floats
    counts: Floats
    held_out: Floats
    weights: Floats
    found: int
    disorder: float = 0.0

    @property
    def even_odds(self) -> float:
        """Return the standard score at which a photo is as likely to match as not."""
        return float(np.quantile(_MIDDLES, 0.5, weights=self.weights, method="inverted_cdf"))

    def chances(self, rows: Ints) -> Floats:
        """Return the chance that each of some rows matches."""
        return self.chances_at(self.scores[rows])

    def chances_at(self, scores: Floats) -> Floats:
        """Return the chance of a match at each of some standard scores."""
        return np.asarray(np.interp(scores, _BINS[::-1], self._chances[::-1]))

    @cached_property
    def bins(self) -> Ints:
        """Return each row's bin."""
        return _bins(self.scores)

    @property
    def likely_bins(self) -> int:
        """Return how many bins count as matches: as many as give the highest expected F1."""
        cut = best_f1_cut(self.counts, self._chances, self.found)
        return min(cut, int(np.sum(self._chances >= tuning.LEAST_CHANCE)))

    @cached_property
    def likely(self) -> Bools:
        """Return which rows count as matches."""
        return self.bins < self.likely_bins

    def matches_among(self, rows: Bools) -> Remaining:
        """Return how many of some rows match.

        The curves take the order on trust. Where the marks belie it, matches may hide anywhere,
        and the more so the fewer have been found.
        """
        count, total = self._count(rows, self._chances, _CURVES), int(np.count_nonzero(rows))
        hidden = total * self.disorder / max(self.found, 1)
        return replace(count, high=max(count.high, round(hidden)))

    def mistakes_among(self, rows: Bools) -> Remaining:
        """Return how many of some rows do not match."""
        return self._count(rows, 1 - self._chances, 1 - _CURVES)

    def is_sure_of(self, rows: Bools) -> bool:
        """Return whether each of some rows is near certain, and few matches hide among them all."""
        counts, doubt = _histogram(self.bins[rows]), 1 - tuning.CONFIDENCE
        errors = np.minimum(self._chances, 1 - self._chances)
        allowed = max(1, doubt * (self.found + float(self._chances @ counts)))
        return bool((errors[counts > 0] <= doubt).all() and errors @ counts <= allowed)

    def band(self, rows: Bools, found: int, recall: Floats) -> Floats:
        """Return the (2, k) low and high precision at each recall, for `found` and some rows."""
        counts, precisions = _histogram(self.bins[rows]), np.zeros((len(_CURVES), len(recall)))
        for curve in np.flatnonzero(self.weights > 1e-4):
            taken, right = (
                np.cumsum([0, found, *each]) for each in (counts, counts * _CURVES[curve])
            )
            precisions[curve] = precision_along(taken, right, recall)
        return self._interval(precisions)

    def doubted(self, relevant: Bools) -> Ints:
        """Return the marks that the others confidently contradict, the oddest first."""
        chances = self._chances[_bins(self.held_out)]
        agreement = np.where(relevant, chances, 1 - chances)
        return best(-agreement, int(np.count_nonzero(agreement < 1 - tuning.CONFIDENCE)))

    @cached_property
    def _chances(self) -> Floats:
        """Each bin's chance. The few curves that make most photos match would swamp the mean."""
        totals = _CURVES @ self.counts
        weights = (self.weights * (totals <= self._interval(totals)[1])).astype(np.float32)
        return np.asarray(weights @ _CURVES / weights.sum(), float)

    def _count(self, rows: Bools, chances: Floats, by_curve: Floats) -> Remaining:
        """Add up some rows' chances. The range spans the likely curves, and Poisson noise."""
        counts = _histogram(self.bins[rows])
        expected, (low, high) = float(chances @ counts), self._interval(by_curve @ counts)
        low, high = max(0, min(low, expected)), max(0, high, expected)
        return Remaining(
            expected=round(expected),
            low=max(0, math.floor(low - math.sqrt(low))),
            high=min(int(counts.sum()), round(high + math.sqrt(high))),
        )

    def _interval(self, by_curve: Floats) -> Floats:
        ends = (1 - tuning.CONFIDENCE) / 2, (1 + tuning.CONFIDENCE) / 2
        return np.asarray(
            np.quantile(by_curve, ends, 0, weights=self.weights, method="inverted_cdf")
        )


def calibrate(
    ranking: Ranking, marks: TrainingSet, unmarked: Bools, by_words: Floats | None
) -> Calibration | None:
    """Weigh the curves, or return None if nothing says what a match is like.

    `by_words` has each row's chance by the user's words alone, or by a recogniser of faces.
    """
    if not (unmarked.any() and (marks.relevant.any() or by_words is not None)):
        return None
    usual, rows, stand_for = _stratified(ranking.scores, unmarked)
    zero, leaders = np.median(usual), best_values(ranking.scores[rows], tuning.NEIGHBOURS)
    leaders = best_values(np.concatenate([leaders, ranking.held_out]), tuning.NEIGHBOURS)
    unit = np.float32(max(leaders.mean() - zero, usual.std(), 1e-6))
    scores, held_out = (ranking.scores - zero) / unit, (ranking.held_out - zero) / unit
    counts = _histogram(bins := _bins(scores[rows]), stand_for)
    yes = None if by_words is None else _histogram(bins, stand_for * by_words[rows])
    log_weights = _log_prior((usual - zero) / unit, counts, yes)
    # Beside words, yeses without a no say nothing about where the matches end.
    if by_words is None or not marks.relevant.all():
        log_weights += _log_likelihood(held_out, marks, counts)
    weights = softmax(log_weights.clip(log_weights.max() + math.log(1e-12)))
    is_wrong = held_out[marks.relevant][:, None] < held_out[~marks.relevant]
    # Words say how common a thing is, whatever the order.
    disorder = float(is_wrong.mean()) if is_wrong.size and by_words is None else 0
    return Calibration(scores, counts, held_out, weights, int(marks.relevant.sum()), disorder)


def _stratified(scores: Floats, mask: Bools) -> tuple[Floats, Ints, Floats]:
    """Return a fair sample of the scores in a mask, some rows, and how many each row stands for.

    The best rows stand for themselves. Of a large library's others every so many will do, since
    rows are in order of content.
    """
    step = max(1, int(np.count_nonzero(mask)) // tuning.LARGE_LIBRARY)
    sample = step * np.flatnonzero(mask[::step])
    floor = np.quantile(usual := scores[sample], 1 - 1 / step, method="lower")
    leading, others = np.flatnonzero(mask & (scores >= floor)), sample[usual < floor]
    return usual, np.r_[leading, others], np.repeat([1.0, step], [len(leading), len(others)])


def calibrate_chances(
    chances: Floats, marks: TrainingSet, unmarked: Bools, unheeded: Bools
) -> Calibration:
    """Weigh the curves for scores that are chances already, as those of an expression are.

    One of the curves gives those chances back, and the prior lies around it. Only the marks that
    the chances have left `unheeded` move it.
    """
    middle, slope = 1, 4
    scores = (middle + probit(chances) / slope).astype(np.float32)
    log_weights = norm.logpdf(slope * (_MIDDLES - middle), 0, tuning.MIDDLE_SPREAD)
    log_weights += norm.logpdf(np.log(_SLOPES / slope), 0, tuning.SLOPE_SPREAD)
    left = TrainingSet(*(each[unheeded] for each in astuple(marks)))
    counts = _histogram(_bins(scores)[unmarked])
    log_weights += _log_likelihood(scores[left.rows], left, counts)
    weights = softmax(log_weights.clip(log_weights.max() + math.log(1e-12)))
    return Calibration(scores, counts, scores[marks.rows], weights, int(marks.relevant.sum()))


def probit(chances: Floats) -> Floats:
    """Return chances on the scale of the normal distribution. Certainty gives a finite number."""
    return np.asarray(ndtri(chances.astype(float).clip(1e-15, 1 - 1e-15)))


def _log_prior(scores: Floats, counts: Floats, yes: Floats | None) -> Floats:
    """Expect a curve that rises over one standard deviation of the library's scores.

    Its middle is expected where the words' chances would put it. Without words it lies part of the
    way to the best photos, and further up the more photos could score well by chance. It may also
    lie anywhere above that, because the user may want this one dog rather than any dog.

    `scores` are a sample. Of the `counts` of all the photos in each bin, the words expect `yes`.
    """
    # Many matches would inflate the deviation, so it is also taken from the lower half alone.
    lower, whole = np.sqrt(np.mean(scores[scores <= 0] ** 2)), scores.std()
    widths = np.clip([min(lower, whole), whole], 1 / _SLOPES[-1], None)
    middle = tuning.MIDDLE + tuning.MIDDLE_DEVIATIONS * widths.prod() ** 0.5 * math.log(
        counts.sum()
    )
    beyond = np.log(_SLOPES * (1 / _SLOPES).clip(*widths))
    log_prior = -0.5 * (beyond / tuning.SLOPE_SPREAD) ** 2
    if yes is None:
        broad = norm.logpdf(_MIDDLES, middle, tuning.MIDDLE_SPREAD * widths[1])
        narrow = np.where(middle < _MIDDLES, math.log(tuning.NARROW_TARGET), -np.inf)
        return np.asarray(log_prior + np.logaddexp(broad, narrow))
    credit = tuning.WORD_CREDIT / (yes.sum() + 1)
    return np.asarray(log_prior + credit * (_LOG_YES @ yes + _LOG_NO @ (counts - yes)))


def _log_likelihood(held_out: Floats, marks: TrainingSet, counts: Floats) -> Floats:
    """Return how well each curve explains the marks, of which a few may be slips of the hand."""
    says_yes = tuning.SLIPS + (1 - 2 * tuning.SLIPS) * _CURVES[:, _bins(held_out)]
    logs = np.log(np.where(marks.relevant, says_yes, 1 - says_yes))
    drawn = marks.volunteered & marks.relevant
    answers: Floats = logs[:, ~drawn].sum(1)
    if (count := int(drawn.sum())) < 2:  # A lone example has no other to be scored by.
        return answers
    # Examples are drawn from the matches, so each is likelier the fewer matches there are. They
    # are no fair sample, so however many they are, they count as a few.
    matches = _CURVES @ counts + marks.relevant.sum()
    examples = logs[:, drawn].sum(1) - count * np.log(matches)
    return np.asarray(answers + examples / (1 + count / tuning.FEW_MARKS))


def best_f1_cut(counts: Floats, chances: Floats, found: int) -> int:
    """Return how many groups of photos, best first, to take for the highest expected F1."""
    right = found + np.cumsum(np.append(0, counts * chances))
    taken = found + np.cumsum(np.append(0, counts))
    return int((right / np.maximum(taken + right[-1], 1e-9)).argmax())


def _bins(scores: Floats) -> Ints:
    places = scores - np.float32(_BINS[0])
    places /= np.float32(_BINS[1] - _BINS[0])
    return np.asarray(np.rint(places, out=places).clip(0, len(_BINS) - 1, out=places), np.uint8)


def _histogram(bins: Ints, weights: Floats | None = None) -> Floats:
    return np.bincount(bins, weights, len(_BINS)).astype(np.float32)
