"""The learned tagger."""

import numpy as np
from scipy import sparse

from desktop_cbir.annotation.ridge import Ridge, kernel
from desktop_cbir.arrays import Floats, Ints, sigmoid
from desktop_cbir.tasks import Task


class Learner:
    """Learns (n, tags) sparse labels of (n, d) unit vectors."""

    def __init__(self, vectors: Floats, labels: sparse.csr_array, task: Task) -> None:
        self._vectors, self._labels = vectors, labels
        self._ridge = Ridge.fit(vectors, labels.toarray(), 0.5, task)

    def confidences(self, vectors: Floats, rows: Ints) -> Floats:
        """Return (m, tags) confidences. `rows` gives each vector's place among the examples, or -1."""
        scores = kernel(vectors, self._vectors) @ self._ridge.weights
        own = rows[rows >= 0]
        scores[rows >= 0] = self._labels[own].toarray() - self._ridge.held_out_errors(own)
        return sigmoid(np.float32(9) * scores - 4)
