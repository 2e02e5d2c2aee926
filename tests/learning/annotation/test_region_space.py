import numpy as np
from numpy.testing import assert_allclose

from desktop_cbir.base.tasks import UNWATCHED
from desktop_cbir.learning.annotation import region_space
from desktop_cbir.learning.annotation.region_space import Bags, RegionSpace

BAGS = Bags.of([np.array([[1], [2]]), np.array([[3]]), np.array([[4], [5], [6]])])


def test_taking_photos_takes_all_their_regions():
    taken = BAGS.take(np.array([2, 0]))
    assert (taken.rows.ravel().tolist(), taken.counts.tolist()) == ([4, 5, 6, 1, 2], [3, 2])


def test_each_region_is_joined_with_its_own_whole_picture():
    assert region_space.in_context(BAGS).T.tolist() == [[1, 2, 3, 4, 5, 6], [1, 1, 3, 4, 4, 4]]


def test_the_covariance_of_batches_is_that_of_all_their_rows():
    batches = [np.array([[0.0, 0], [2, 0]]), np.array([[4.0, 4], [6, 4]])]
    mean, covariances = region_space.covariance(iter(batches))
    assert_allclose(mean, [3, 2])
    assert_allclose(covariances, [[5, 4], [4, 4]])


def test_whitening_puts_the_widest_axis_first_and_adds_the_floor():
    axes = region_space.whitening(np.diag([1.0, 0.5, 7.0]), 2, floor=0.5)
    assert_allclose(np.abs(axes), [[0, 3**-0.5], [0, 0], [1 / 3, 0]], atol=1e-6)


def test_a_photos_sum_is_that_of_its_regions():
    bags = Bags(np.random.default_rng(0).normal(size=(60, 5)), np.tile([1, 2, 3], 10))
    space = RegionSpace(bags, len(bags), UNWATCHED)
    assert_allclose(space.sums(bags), np.add.reduceat(space(bags), bags.starts), atol=1e-3)
