import numpy as np
from numpy.testing import assert_allclose

from desktop_cbir.descriptors import segmentation

# A chain of four nodes whose middle link is weak. Their degrees are 4, 5, 3 and 2.
CHAIN = np.array([[0, 4, 0, 0], [4, 0, 1, 0], [0, 1, 0, 2], [0, 0, 2, 0]], float)


def test_a_normalised_cut_weighs_the_links_cut_against_both_sides():
    assert_allclose(segmentation.cut_costs(CHAIN), [4 / 4 + 4 / 10, 1 / 9 + 1 / 5, 2 / 12 + 2 / 2])


def test_the_cheapest_cut_is_found_in_any_order_of_nodes():
    order = [2, 0, 3, 1]
    cost, side = segmentation.cheapest_cut(CHAIN[np.ix_(order, order)])
    assert_allclose(cost, 1 / 9 + 1 / 5)
    assert side[0] == side[2] != side[1] == side[3]


def test_cutting_stops_when_every_cut_is_dear():
    groups = segmentation.partition(np.kron(np.eye(3), np.ones((4, 4))) - np.eye(12) + 1e-3)
    assert sorted(groups.reshape(3, 4).tolist()) == [[0] * 4, [1] * 4, [2] * 4]


def test_there_are_at_most_ten_regions():
    assert len(set(segmentation.partition(np.kron(np.eye(15), np.ones((2, 2))) + 1e-3))) == 10


def test_small_regions_are_dropped_and_the_rest_numbered_by_size():
    labels = segmentation.drop_small(np.repeat([0, 1, 2], [30, 3, 67]))
    assert labels.tolist() == [1] * 30 + [-1] * 3 + [0] * 67


def test_no_region_crosses_the_outline_of_a_shape():
    disc = ((np.indices((64, 64)) - 30) ** 2).sum(0) < 15**2
    labels = segmentation.segment(np.stack([0.3 + 0.4 * disc, 0.5 * disc, 0 * disc]))
    assert labels.min() == 0
    assert not set(labels[disc]) & set(labels[~disc])


def test_a_blank_picture_is_one_region():
    assert not segmentation.segment(np.full((3, 64, 64), 0.5)).any()
