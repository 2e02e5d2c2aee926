"""How good suggested tags are: Tian's measures, and calibration. Arrays are (photos, words)."""

from dataclasses import dataclass

import numpy as np

from desktop_cbir.base.arrays import Bools, Floats

WORDS_PER_PHOTO = 5
BEST_WORDS = 49


@dataclass(frozen=True, slots=True)
class Measures:
    """Means over the words. `recalled` is N+, the number of words with a recall above zero."""

    precision: float
    recall: float
    f1: float
    recalled: int
    best_precision: float
    best_recall: float
    mean_average_precision: float
    recalled_average_precision: float
    calibration: float | None


def precision_and_recall(chosen: Bools, truth: Bools) -> tuple[Floats, Floats]:
    """Return each word's precision and recall. A word that was never chosen scores 0."""
    right = (chosen & truth).sum(0)
    return right / chosen.sum(0).clip(1), right / truth.sum(0).clip(1)


def average_precisions(confidences: Floats, truth: Bools) -> Floats:
    """Return each word's average precision. Photos that tie all take the last of their ranks."""
    averages = np.zeros(truth.shape[1])
    for word in np.flatnonzero(truth.any(0)):
        everyone, wanted = (
            np.sort(-confidences[:, word]),
            np.sort(-confidences[truth[:, word], word]),
        )
        ranks = everyone.searchsorted(wanted, "right")
        averages[word] = np.mean(wanted.searchsorted(wanted, "right") / ranks)
    return averages


def calibration(confidences: Floats, truth: Bools) -> float | None:
    """Return one minus the gap between confidence and being right, in five bins from 0.5 up.

    None means that there is less than one such suggestion for every two photos.
    """
    sure = confidences >= 0.5
    if 2 * sure.sum() < len(truth):
        return None
    bins = np.digitize(confidences[sure], [0.6, 0.7, 0.8, 0.9])
    gaps = np.bincount(bins, truth[sure] - confidences[sure])
    return float(1 - np.abs(gaps).sum() / sure.sum())


def harmonic_mean(left: float, right: float) -> float:
    """Return the F1 of a precision and a recall."""
    return 2 * left * right / (left + right) if left + right else 0.0


def measure(chosen: Bools, confidences: Floats, truth: Bools) -> Measures:
    """Score each photo's `chosen` words, and the confidences of all its words."""
    precision, recall = precision_and_recall(chosen, truth)
    averages = average_precisions(confidences, truth)
    leading = np.argsort(-(precision + recall), kind="stable")[:BEST_WORDS]
    return Measures(
        precision=float(precision.mean()),
        recall=float(recall.mean()),
        f1=harmonic_mean(float(precision.mean()), float(recall.mean())),
        recalled=int(np.count_nonzero(recall)),
        best_precision=float(precision[leading].mean()),
        best_recall=float(recall[leading].mean()),
        mean_average_precision=float(averages.mean()),
        recalled_average_precision=float(averages[recall > 0].mean()) if recall.any() else 0.0,
        calibration=calibration(confidences, truth),
    )
