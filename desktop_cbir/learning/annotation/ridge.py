"""Kernel ridge regression for many tags at once, with exact leave-one-out scores."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular

from desktop_cbir.base.arrays import Floats, Ints, rbf
from desktop_cbir.base.tasks import Task

GAMMA = 1.0
_PANEL = 192


def kernel(left: Floats, right: Floats) -> Floats:
    """Return how alike the unit rows of (n, d) and (m, d) are, from 0 to 1: (n, m)."""
    return rbf(left, right, GAMMA)


def inverse_factor(vectors: Floats, noise: float, task: Task) -> list[Floats]:
    """Return the inverse of the Cholesky factor of `kernel + noise * I`, as panels of rows.

    Each panel stops at the diagonal. It costs the same as LAPACK's routines, 2/3 n^3 operations,
    but can be cancelled between panels and never holds the whole kernel.
    """
    panels: list[Floats] = []
    for start in range(0, len(vectors), _PANEL):
        task.check()
        rows = kernel(vectors[start : start + _PANEL], vectors[: start + _PANEL])
        identity = np.eye(len(rows), dtype=np.float32)
        corner = rows[:, start:] + noise * identity
        panel = np.zeros_like(rows)
        panel[:, start:] = identity
        for earlier in panels:
            task.check()
            below = rows[:, : earlier.shape[1]] @ earlier.T
            corner -= below @ below.T
            panel[:, : earlier.shape[1]] -= below @ earlier
        panels.append(solve_triangular(np.linalg.cholesky(corner), identity, lower=True) @ panel)
    return panels


@dataclass(frozen=True)
class Ridge:
    """`weights`, (n, tags), multiply the kernel. `precision`, (n,), is its inverse's diagonal."""

    weights: Floats
    precision: Floats

    @classmethod
    def fit(cls, vectors: Floats, targets: Floats, noise: float, task: Task) -> "Ridge":
        """Learn (n, tags) targets of (n, d) unit vectors."""
        weights = np.zeros(targets.shape, np.float32)
        precision = np.zeros(len(vectors), np.float32)
        for panel in inverse_factor(vectors, noise, task):
            task.check()
            reach = panel.shape[1]
            weights[:reach] += panel.T @ (panel @ targets[:reach])
            precision[:reach] += np.einsum("ij,ij->j", panel, panel)
        return cls(weights, precision)

    def held_out_errors(self, rows: Ints) -> Floats:
        """Return each row's targets less what a model that never saw the row would predict."""
        errors: Floats = self.weights[rows] / self.precision[rows, None]
        return errors
