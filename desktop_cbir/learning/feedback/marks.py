"""What a learner is given, and what it gives back."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from desktop_cbir.base.arrays import NO_ROWS, Bools, Floats, Ints

_NO_VALUES = np.empty(0, np.float32)


class SCurve(NamedTuple):
    """A chance that is even at the score `middle`, and rises as a normal distribution does."""

    middle: float
    slope: float


@dataclass(frozen=True)
class Marks:
    """All that the user has said. Example pictures count as relevant marks.

    `vectors` (m, d) are of unit length, and `rows` (m,) holds -1 for a picture from outside.
    `unmarked` (n,) says which rows of the space are open. `words` (n,) is each row's fit to the
    user's words, scaled by `words.word_scores`. `volunteered` (m,) marks the examples and a tag's
    photos, which no ranking put before the user. `word_curve` is what the words say by
    themselves of a row's chance, given its fit.
    """

    vectors: Floats
    relevant: Bools
    rows: Ints
    unmarked: Bools
    words: Floats | None = None
    volunteered: Bools | None = None
    word_curve: SCurve | None = None

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def has_both_classes(self) -> bool:
        """Return whether an SVM can be trained on the marks alone."""
        return bool(self.relevant.any() and not self.relevant.all())


@dataclass(frozen=True)
class PseudoLabels:
    """Unmarked rows that a learner labelled itself, with equations 7, 8 and 9 for each."""

    rows: Ints
    relevant: Bools
    cluster_agreement: Floats
    svm_agreement: Floats
    membership: Floats


NO_PSEUDO_LABELS = PseudoLabels(NO_ROWS, np.empty(0, bool), _NO_VALUES, _NO_VALUES, _NO_VALUES)


@dataclass(frozen=True)
class Ranking:
    """A score for each row. `boundary` is the score at which the learner is least sure, if any.

    `calibration` says how scores turn into chances; see `cutoff.curve_weights`. `held_out` are the
    scores that the marks would have had unmarked.
    """

    scores: Floats
    boundary: float | None = None
    pseudo_labels: PseudoLabels = NO_PSEUDO_LABELS
    calibration: Floats | None = None
    held_out: Floats | None = None
