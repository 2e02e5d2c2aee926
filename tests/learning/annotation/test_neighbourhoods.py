import numpy as np
import pytest

from desktop_cbir.base.tasks import UNWATCHED
from desktop_cbir.learning.annotation.neighbourhoods import (
    divide,
    route,
    widest_direction,
    with_margin,
)

POINTS = np.random.default_rng(0).standard_normal((210, 3)) * [1, 5, 1]


@pytest.mark.parametrize("count", [1, 2, 3, 7])
def test_neighbourhoods_are_equal_and_their_members_are_routed_home(count):
    tree, homes = divide(POINTS, count, UNWATCHED)
    assert np.bincount(homes).tolist() == [210 // count] * count
    assert route(tree, POINTS).tolist() == homes.tolist()


def test_identical_photos_are_still_shared_out():
    assert np.bincount(divide(np.ones((30, 3)), 3, UNWATCHED)[1]).tolist() == [10, 10, 10]


def test_the_cut_goes_across_the_widest_direction():
    assert abs(widest_direction(POINTS)[1]) > 0.99


def test_the_margin_is_the_nearest_outsiders():
    angles = np.radians([0, 10, 90, 20, 180])
    vectors = np.column_stack([np.cos(angles), np.sin(angles)])
    assert with_margin(vectors, np.array([0, 1]), 1).tolist() == [0, 1, 3]
