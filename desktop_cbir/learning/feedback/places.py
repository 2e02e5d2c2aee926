"""From parts to boxes and back: where a photo matched, and what it holds in a box."""

from dataclasses import astuple

import numpy as np

from desktop_cbir.base.arrays import Floats, Ints, unit
from desktop_cbir.learning.feedback import packed_parts
from desktop_cbir.learning.feedback.parts import Parts
from desktop_cbir.records import Box

# A part belongs with the best one if it gets this far from its photo's average towards it.
_NEARLY = 0.75
# A box that covers more of a photo than this says that the whole of it matched.
_MOST_COVERED = 0.6


def matched(parts: Parts, rows: Ints, values: Floats) -> list[Box | None]:
    """Return the box around each row's best part and the nearly as good ones that touch it.

    `values` holds one for each of `parts.of_bags(rows)`.
    """
    if len(rows) == 0:
        return []
    sizes = parts.sizes[rows]
    starts = np.cumsum(sizes) - sizes
    boxes = packed_parts.boxes(parts.packed(parts.of_bags(rows)))
    top, mean = np.maximum.reduceat(values, starts), np.add.reduceat(values, starts) / sizes
    leading = np.flatnonzero(values == np.repeat(top, sizes))
    best = np.repeat(boxes[leading[np.searchsorted(leading, starts)]], sizes, axis=0)
    touching = ((boxes[:, :2] <= best[:, 2:]) & (boxes[:, 2:] >= best[:, :2])).all(1)
    joining = touching & (values >= np.repeat(mean + _NEARLY * (top - mean), sizes))
    boxes = np.where(joining[:, None], boxes, best)
    near, far = np.minimum.reduceat(boxes[:, :2], starts), np.maximum.reduceat(boxes[:, 2:], starts)
    edges = np.hstack([near, far])
    small = _areas(edges) <= _MOST_COVERED
    return [Box(*box) if kept else None for box, kept in zip(edges.tolist(), small, strict=True)]


def inside(parts: Parts, row: int, box: Box) -> Floats:
    """Return a raw vector for what lies in a box: its photo's parts, each by how well it fits."""
    packed = parts.packed(parts.of_bags(np.array([row])))
    boxes, drawn = packed_parts.boxes(packed), np.array(astuple(box))
    common = _areas(
        np.hstack([np.maximum(boxes[:, :2], drawn[:2]), np.minimum(boxes[:, 2:], drawn[2:])])
    )
    overlaps = common / (_areas(boxes) + _areas(drawn) - common)
    if not overlaps.any():  # A part's box shows only its largest piece, so boxes leave gaps.
        overlaps[np.abs(boxes - drawn).sum(1).argmin()] = 1
    weights = (overlaps / overlaps.max()) ** 2
    return unit(weights.astype(np.float32) @ packed_parts.unpack(packed))


def _areas(boxes: Floats) -> Floats:
    areas: Floats = (boxes[..., 2:] - boxes[..., :2]).clip(0).prod(-1)
    return areas
