import numpy as np

from desktop_cbir.base.arrays import sigmoid
from desktop_cbir.learning.annotation.correction import Correction, logit, most_surprising

AXES = np.eye(3, dtype=np.float32)


def test_decisions_move_the_photos_like_them_and_hardly_any_other():
    shifts = Correction.fit(AXES[:2], np.array([0.5, 0.5]), np.array([True, False])).shift(AXES)
    assert shifts[0] > 1 and shifts[1] < -1 and abs(shifts[2]) < 0.02


def test_the_shift_is_where_the_prior_balances_the_likelihood():
    shift = Correction.fit(AXES[:1], np.array([0.9]), np.array([False])).shift(AXES[:1])
    np.testing.assert_allclose(shift / 12, -sigmoid(logit(np.array([0.9])) + shift), atol=1e-3)


def test_an_expected_decision_changes_little():
    assert abs(Correction.fit(AXES[:1], np.array([0.99]), np.array([True])).shift(AXES)).max() < 0.2


def test_contradictions_about_copies_cancel():
    correction = Correction.fit(AXES[[0] * 40], np.full(40, 0.5), np.arange(40) % 2 == 0)
    np.testing.assert_allclose(correction.shift(AXES), 0, atol=1e-3)


def test_of_many_decisions_the_least_expected_are_kept():
    confidences, accepted = np.tile(np.linspace(0, 1, 1000), 2), np.arange(2000) < 1000
    kept = most_surprising(confidences, accepted)
    assert confidences[kept][accepted[kept]].max() < 0.2
    assert confidences[kept][~accepted[kept]].min() > 0.8
