import numpy as np
from scipy.sparse import csr_array

from desktop_cbir.learning.annotation.cooccurrence import Cooccurrence


def test_a_tag_lifts_its_companions_and_an_untagged_photo_learns_nothing():
    cooccurrence = Cooccurrence(
        csr_array(np.array([[1.0, 1, 0]] * 8 + [[0, 0, 1]] * 24 + [[0, 0, 0]] * 5))
    )
    lifts = cooccurrence.lift(csr_array(np.array([[1.0, 0, 0], [0, 0, 0]])))
    np.testing.assert_allclose(np.exp(lifts[:, 1:]), [[0.82 / 0.27, 0.02 / 0.77], [1, 1]])
