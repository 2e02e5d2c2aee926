"""Precision against recall for one round: measured against a truth, or expected from chances."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from desktop_cbir.base.arrays import Floats, Ints
from desktop_cbir.learning.feedback.precision import precision_along, precision_at_recall
from desktop_cbir.records import Curve, Remaining
from desktop_cbir.search.rounds import Round

_MOST_POINTS, _EXPECTED_POINTS = 100, 50
_FEWEST_EXPECTED, _MOST_RECALL = 0.5, 0.99


class Tally(NamedTuple):
    """`right[k]` is how many matches to expect among the k results after the `examples`."""

    examples: int
    right: Floats
    mistaken: Callable[[int], Remaining]

    @classmethod
    def of(cls, round: Round) -> "Tally":
        """Return a round's tally."""
        ids = round.results()[0]
        listed = ids[~np.isin(ids, round.query.examples)]
        right = np.cumsum(np.append(0, round.chances(listed)))
        return cls(len(ids) - len(listed), right, round.mistaken)

    def at(self, cut: int) -> tuple[float, float] | None:
        """Return the expected recall and precision of the first `cut` results, if any matches."""
        if self.right[-1] < _FEWEST_EXPECTED:
            return None
        taken = min(max(cut - self.examples, 0), len(self.right) - 1)
        precision = self.right[max(taken, 1)] / max(taken, 1)
        return float(self.right[taken] / self.right[-1]), float(precision)

    def precision_range(self, cut: int) -> tuple[float, float]:
        """Return the lowest and the highest likely precision of the first `cut` results."""
        wrong, taken = self.mistaken(cut), max(cut - self.examples, 1)
        return 1 - wrong.high / taken, 1 - wrong.low / taken

    def cut_for(self, recall: float) -> int:
        """Return how many results to take for an expected recall."""
        wanted = min(max(recall, 0), _MOST_RECALL) * self.right[-1]
        return self.examples + int(np.abs(self.right - wanted).argmin())


def precision_recall(round: Round, truth: Ints | None = None) -> Curve | None:
    """Return the curve of a round's results, less its examples, or None if nothing matches.

    `truth` holds the ids of the relevant photos. Without it, each photo counts by its chance.
    """
    ids = round.results()[0]
    listed, marks = ids[~np.isin(ids, round.query.examples)], len(round.query.marks)
    if truth is not None:
        if not (hits := np.isin(listed, truth)).any():
            return None
        recall = _steps(min(int(hits.sum()), _MOST_POINTS))
        return Curve(_listed(recall), _listed(precision_at_recall(hits, recall)), False, marks)
    right, recall = Tally.of(round).right, _steps(_EXPECTED_POINTS)
    band = round.band(int(np.isin(listed, round.leading).sum()), recall)
    if band is None or right[-1] < _FEWEST_EXPECTED:
        return None
    precision = precision_along(np.arange(len(right), dtype=float), right, recall)
    low, high = np.minimum(band[0], precision), np.maximum(band[1], precision)
    return Curve(_listed(recall), _listed(precision), True, marks, _listed(low), _listed(high))


def _steps(count: int) -> Floats:
    return np.arange(1, count + 1) / count


def _listed(values: Floats) -> tuple[float, ...]:
    return tuple(values.tolist())
