import numpy as np
from scipy.sparse import csr_array

from desktop_cbir.base.tasks import UNWATCHED
from desktop_cbir.learning.annotation.near_copies import representatives


def standing(degrees, tags):
    angles = np.radians(degrees)
    vectors = np.column_stack([np.cos(angles), np.sin(angles)])
    labels = csr_array(np.eye(2)[tags])
    return representatives(vectors.__getitem__, labels, angles, UNWATCHED).tolist()


def test_near_copies_look_alike_and_have_the_same_tags():
    assert standing([0, 2, 90, 1], [0, 0, 0, 1]) == [0, 0, 2, 3]


def test_a_slow_pan_does_not_collapse_into_one_frame():
    assert standing([0, 15, 30, 45], [0] * 4) == [0, 0, 2, 2]
