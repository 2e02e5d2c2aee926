import numpy as np
import pytest
from sklearn.metrics import average_precision_score

from desktop_cbir.evaluation.annotation_measures import average_precisions, calibration, measure


def test_a_case_worked_by_hand():
    truth = np.array([[1, 0, 0], [1, 1, 0], [0, 0, 1], [0, 0, 0]], bool)
    chosen = np.array([[1, 1, 0], [0, 1, 0], [0, 1, 0], [0, 1, 0]], bool)
    confidences = np.array([[0.4, 0.3, 0.4], [0.2, 0.2, 0.3], [0.3, 0.1, 0.1], [0.1, 0, 0.2]])
    m = measure(chosen, confidences, truth)
    assert (m.precision, m.recall, m.recalled) == pytest.approx((5 / 12, 1 / 2, 2))
    assert m.f1 == pytest.approx(5 / 11)
    assert m.mean_average_precision == pytest.approx((5 / 6 + 1 / 2 + 1 / 4) / 3)
    assert m.recalled_average_precision == pytest.approx((5 / 6 + 1 / 2) / 2)
    assert m.calibration is None


def test_the_best_words_are_the_best_49():
    truth = np.eye(100, dtype=bool)
    m = measure(truth & (np.arange(100) >= 60), truth.astype(float), truth)
    assert (m.best_precision, m.best_recall, m.recall) == pytest.approx((40 / 49, 40 / 49, 0.4))


@pytest.mark.parametrize("seed", range(3))
def test_average_precision_is_scikit_learns_even_with_ties(seed):
    random = np.random.default_rng(seed)
    confidences, truth = random.random((50, 4)).round(1), random.random((50, 4)) < 0.3
    expected = average_precision_score(truth, confidences, average=None)
    np.testing.assert_allclose(average_precisions(confidences, truth), expected)


def test_gaps_in_different_bins_do_not_cancel():
    confidences = np.array([[0.55, 0.55, 1.0, 0.9, 0.49]])
    truth = np.array([[True, True, True, False, True]])
    assert calibration(confidences, truth) == pytest.approx(1 - (0.9 + 0.9) / 4)
