"""What a feedback method is given, and what it gives back."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from desktop_cbir.base.arrays import NO_ROWS, Bools, Floats, Ints

_NO_VALUES = np.empty(0, np.float32)


@dataclass(frozen=True)
class TrainingSet:
    """The marked photos, as (m, d) unit `vectors`. An example counts as a relevant mark.

    `rows` has each one's row in the library, or -1 for a picture from outside. `volunteered` is
    true for the examples and a tag's photos, which no ranking put before the user.
    """

    vectors: Floats
    relevant: Bools
    rows: Ints
    volunteered: Bools

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def has_both_classes(self) -> bool:
        """Return whether an SVM can be trained on the marks alone."""
        return bool(self.relevant.any() and not self.relevant.all())


class PseudoLabels(NamedTuple):
    """Unmarked rows that a method labelled itself, with Yap and Wu's equations 9, 7 and 8."""

    rows: Ints = NO_ROWS
    relevant: Bools = _NO_VALUES > 0
    membership: Floats = _NO_VALUES
    cluster_agreement: Floats = _NO_VALUES
    svm_agreement: Floats = _NO_VALUES


@dataclass(frozen=True)
class Ranking:
    """A score for each row of the library.

    `held_out` has the score that each mark would have got, had it been left out of the training.
    `boundary` is the score at which a plain SVM is least sure.
    """

    scores: Floats
    held_out: Floats
    pseudo_labels: PseudoLabels = field(default_factory=PseudoLabels)
    boundary: float | None = None
