"""Splitting many examples into overlapping neighbourhoods, so that learning takes linear time."""

from dataclasses import dataclass

import numpy as np

from desktop_cbir.base.arrays import Floats, Ints, best, unit
from desktop_cbir.base.tasks import Task

_SAMPLE = 1024


@dataclass(frozen=True)
class Split:
    """A plane, and what lies on each side of it: another split, or a neighbourhood's number."""

    normal: Floats
    offset: float
    below: "Split | int"
    above: "Split | int"


def route(tree: Split | int, vectors: Floats) -> Ints:
    """Return the neighbourhood of each of (n, d) vectors."""
    if isinstance(tree, int):
        return np.full(len(vectors), tree)
    above = vectors @ tree.normal > tree.offset
    homes = np.empty(len(vectors), np.int64)
    homes[above] = route(tree.above, vectors[above])
    homes[~above] = route(tree.below, vectors[~above])
    return homes


def divide(vectors: Floats, count: int, task: Task) -> tuple[Split | int, Ints]:
    """Cut (n, d) vectors into `count` equal neighbourhoods. Return the cuts and each row's home."""
    homes = np.empty(len(vectors), np.int64)

    def cut(rows: Ints, first: int, parts: int) -> Split | int:
        task.check()
        if parts == 1:
            homes[rows] = first
            return first
        normal = widest_direction(vectors[rows[:: len(rows) // _SAMPLE + 1]])
        projections = (vectors @ normal)[rows]
        order, lower = np.argsort(projections, kind="stable"), parts // 2
        middle = len(rows) * lower // parts
        return Split(
            normal,
            float(projections[order[middle - 1 : middle + 1]].mean()),
            cut(np.sort(rows[order[:middle]]), first, lower),
            cut(np.sort(rows[order[middle:]]), first + lower, parts - lower),
        )

    return cut(np.arange(len(vectors)), 0, count), homes


def widest_direction(vectors: Floats) -> Floats:
    """Return the first principal axis of (n, d) vectors, by power iteration."""
    centred = vectors - vectors.mean(0)
    direction: Floats = centred[0]
    for _ in range(20):
        direction = unit(centred.T @ (centred @ direction))
    return direction


def with_margin(vectors: Floats, members: Ints, margin: int) -> Ints:
    """Return the members and the `margin` other rows nearest to their centre, in order."""
    nearness = vectors @ vectors[members].mean(0)
    nearness[members] = np.inf
    return np.sort(best(nearness, len(members) + margin))
