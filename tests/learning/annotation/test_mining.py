import numpy as np
import pytest
from numpy.testing import assert_allclose

from desktop_cbir import Cancelled
from desktop_cbir.base.tasks import Task
from desktop_cbir.learning.annotation import mining

RELEVANT, IRRELEVANT = np.array([[1.0, 0.0]]), np.array([[-1.0, 0.0]])


def mined(unlabelled, available=None, **options):
    available = np.ones(len(unlabelled), bool) if available is None else np.array(available)
    return mining.mine(RELEVANT, IRRELEVANT, np.array(unlabelled), available, **options).tolist()


def test_the_svm_of_two_regions_lies_halfway_between_them():
    values = mining.decisions(RELEVANT, IRRELEVANT, np.array([[2.0, 5], [0, 1], [-0.5, 0]]))
    assert_allclose(values, [2, 0, -0.5], atol=1e-6)


def test_the_most_confident_are_available_and_on_the_right_side():
    values, available = np.array([3.0, 9, -1, 4, 2]), np.array([1, 0, 1, 1, 1], bool)
    assert mining.most_confident(values, available, 2).tolist() == [3, 0]
    assert mining.most_confident(values, available, 9).tolist() == [3, 0, 4]


def test_each_round_takes_m_regions_that_no_earlier_round_took():
    count = mining.ROUNDS * mining.RELEVANT_PER_ROUND
    unlabelled = [[3 - row / 100, 0] for row in range(count + 5)] + [[-2.0, 0]]
    assert mined(unlabelled) == list(range(count))


def test_a_later_round_reaches_what_the_first_svm_rejected(monkeypatch):
    monkeypatch.setattr(mining, "IRRELEVANT_PER_ROUND", 1)
    unlabelled = [[0.7, 1.5], [-0.1, 3.0], [-1.0, -2.0]]
    assert mined(unlabelled) == [0, 1]
    monkeypatch.setattr(mining, "ROUNDS", 1)
    assert mined(unlabelled) == [0]


def test_unavailable_regions_are_never_mined():
    assert mined([[2.0, 0], [3.0, 0]], available=[True, False]) == [0]


def test_nothing_is_mined_without_an_irrelevant_region():
    assert len(mining.mine(RELEVANT, IRRELEVANT[:0], RELEVANT, np.array([True]))) == 0


def test_mining_can_be_cancelled():
    with pytest.raises(Cancelled):
        mined([[2.0, 0]], task=Task(cancel=lambda: True))
