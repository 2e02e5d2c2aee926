import numpy as np
import pytest

from desktop_cbir import Cancelled
from desktop_cbir.base.arrays import unit
from desktop_cbir.base.tasks import UNWATCHED, Task
from desktop_cbir.learning.annotation.ridge import Ridge, kernel


def problem(count):
    random = np.random.default_rng(count)
    vectors = unit(random.standard_normal((count, 16), np.float32))
    return vectors, (random.random((count, 3)) < 0.3).astype(np.float32)


def test_the_kernel_is_one_for_the_same_photo_and_falls_with_the_angle():
    vectors = np.array([[1.0, 0], [0, 1], [-1, 0]])
    np.testing.assert_allclose(kernel(vectors[:1], vectors)[0], np.exp([0, -2, -4]))


@pytest.mark.parametrize("count", [1, 7, 192, 450])
def test_panels_give_the_same_answer_as_one_inverse(count):
    vectors, targets = problem(count)
    inverse = np.linalg.inv(kernel(vectors, vectors).astype(float) + 0.2 * np.eye(count))
    ridge = Ridge.fit(vectors, targets, 0.2, UNWATCHED)
    np.testing.assert_allclose(ridge.weights, inverse @ targets, atol=1e-3)
    np.testing.assert_allclose(ridge.precision, np.diag(inverse), rtol=1e-3)


def test_held_out_errors_are_those_of_a_model_fitted_without_the_row():
    vectors, targets = problem(40)
    without = Ridge.fit(vectors[1:], targets[1:], 0.2, UNWATCHED)
    expected = targets[:1] - kernel(vectors[:1], vectors[1:]) @ without.weights
    errors = Ridge.fit(vectors, targets, 0.2, UNWATCHED).held_out_errors(np.array([0]))
    np.testing.assert_allclose(errors, expected, atol=1e-4)


def test_copies_of_one_photo_share_its_weight():
    vectors = np.tile(problem(1)[0], (300, 1))
    ridge = Ridge.fit(vectors, np.ones((300, 1), np.float32), 0.2, UNWATCHED)
    assert ridge.weights.sum() == pytest.approx(300 / 300.2, abs=1e-3)


def test_fitting_can_be_cancelled():
    with pytest.raises(Cancelled):
        Ridge.fit(*problem(10), 0.2, Task(cancel=lambda: True))
