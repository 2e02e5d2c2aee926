import numpy as np

from desktop_cbir.learning.annotation.mislabelled import mislabelled
from desktop_cbir.learning.annotation.ranking import in_tiers, priorities, rarity_bonus, reach_bonus


def test_a_telling_tag_passes_a_slightly_likelier_common_one():
    order = priorities(np.array([0.7, 0.6, 0.3]), rarity_bonus(np.array([999, 9, 9]), 999))
    assert np.argsort(-order).tolist() == [1, 0, 2]


def test_reach_is_the_confidence_where_a_tag_is_right_however_rare_that_is():
    confidences = np.array([[0.98, 0.98, 0.08, 0], [0.98, 0, 0, 0]])
    expected = -0.9 * np.log([1, 1, 0.1, 0.02])
    np.testing.assert_allclose(reach_bonus(confidences), expected, atol=1e-9)


def test_no_bonus_puts_an_unlikely_tag_before_a_likely_one():
    confidences = np.array([0.49, 0.5])
    assert in_tiers(priorities(confidences, np.array([5.0, 0])), confidences, [0.5]).argmax() == 1


def test_doubt_falls_on_outliers_of_a_well_learned_tag_only():
    assert np.flatnonzero(mislabelled(np.array([0.9, 0.92, 0.02, 0.88, 0.91, 0.9]))).tolist() == [2]
    assert not mislabelled(np.array([0.9, 0.1, 0.02, 0.5, 0.99, 0.7])).any()
    assert not mislabelled(np.array([0.2, 0.2, 0.001, 0.2, 0.2, 0.2])).any()
    assert not mislabelled(np.array([0.9, 0.001, 0.9])).any()
