import numpy as np
import pytest

from desktop_cbir.base.arrays import sigmoid
from desktop_cbir.learning.annotation.calibration import Calibration

PRIOR = np.array([0.0, 1.0])


def fitted(completeness, count=40_000):
    random = np.random.default_rng(0)
    clues = np.column_stack([np.ones(count), 2 * random.standard_normal(count)])
    tagged = random.random(count) < completeness * sigmoid(clues @ [-1, 2])
    return Calibration.fit(clues, tagged.astype(float), np.ones(count), PRIOR)


@pytest.mark.parametrize("completeness", [1, 0.7, 0.4])
def test_it_tells_a_wrong_tag_from_one_that_the_user_left_out(completeness):
    calibration = fitted(completeness)
    np.testing.assert_allclose(calibration.weights, [-1, 2], atol=0.2)
    assert calibration.completeness == pytest.approx(completeness, abs=0.03)


def test_a_few_examples_barely_move_the_prior():
    np.testing.assert_allclose(fitted(1, count=3).weights, PRIOR, atol=0.25)


def test_a_count_stands_for_that_many_rows():
    clues, tagged = np.array([[1.0, 2], [1, -1]]), np.array([1.0, 0])
    counted = Calibration.fit(clues, tagged, np.array([1.0, 50]), PRIOR)
    rows = [0] + [1] * 50
    repeated = Calibration.fit(clues[rows], tagged[rows], np.ones(51), PRIOR)
    np.testing.assert_allclose(counted.weights, repeated.weights)


def test_confidence_is_not_held_down_by_sparse_tagging():
    clues = [np.ones(1), np.array([[0.0, 30]])]
    np.testing.assert_allclose(Calibration(PRIOR, 0.3).confidences(clues), [[0.45, 0.9]], 1e-6)
    np.testing.assert_allclose(Calibration(PRIOR, 1).confidences(clues), [[0.5, 1]], 1e-6)
