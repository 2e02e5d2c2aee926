"""From parts to boxes and back: where a photo matched, and what it holds in a box."""

from dataclasses import astuple

import numpy as np

from desktop_cbir.base.arrays import Floats, Ints, unit
from desktop_cbir.learning.feedback.parts import Parts
from desktop_cbir.records import Box

# How steeply a part's vote falls from the best part's value to its photo's average.
_STEEPNESS = 3.5
# Votes within about this share of the picture's side count together.
_REACH = 0.06
_CONTENDERS = 8
# A part belongs with the chosen one if its value is this far from the average towards the best.
_NEARLY = 0.7
# The shares of a photo up to which a box is centred on its focus, and from which it stays put.
_CENTRED = 0.08, 0.25
_LEAST_REACH = 0.05
# A box that covers more of a photo than this says that the whole of it matched.
_MOST_COVERED = 0.6


def matched(parts: Parts, rows: Ints, values: Floats) -> list[Box | None]:
    """Return a box around the spot in each row for which the best and most prominent parts vote.

    `values` holds one for each of `parts.of_bags(rows)`.
    """
    if len(rows) == 0:
        return []
    sizes = parts.sizes[rows]
    starts = np.cumsum(sizes) - sizes
    boxes, foci, prominence = parts.places(parts.of_bags(rows))
    top, mean = np.maximum.reduceat(values, starts), np.add.reduceat(values, starts) / sizes
    standing = (values - mean.repeat(sizes)) / (top - mean).clip(1e-9).repeat(sizes)
    votes = np.exp(_STEEPNESS * standing) * (prominence + 0.002)
    chosen, centres = _elected(votes, foci, starts, sizes)

    best = boxes[chosen].repeat(sizes, 0)
    touching = ((boxes[:, :2] <= best[:, 2:]) & (boxes[:, 2:] >= best[:, :2])).all(1)
    boxes = np.where((touching & (standing >= _NEARLY))[:, None], boxes, best)
    near, far = np.minimum.reduceat(boxes[:, :2], starts), np.maximum.reduceat(boxes[:, 2:], starts)
    covered = (far - near).prod(1)
    # A small part's focus says better than its patches where the thing is. A large one's does not.
    pull = np.interp(covered, _CENTRED, [1, 0])[:, None]
    middles = pull * centres + (1 - pull) * (near + far) / 2
    reach = np.minimum(((far - near) / 2).clip(_LEAST_REACH), np.minimum(middles, 1 - middles))
    edges = np.hstack([middles - reach, middles + reach]).clip(0, 1)
    found = zip(edges.round(4).tolist(), covered <= _MOST_COVERED, strict=True)
    return [Box(*box) if is_part else None for box, is_part in found]


def _elected(votes: Floats, foci: Floats, starts: Ints, sizes: Ints) -> tuple[Ints, Floats]:
    """Return each bag's part with the most votes around its focus, and the middle of those."""
    columns = np.arange(sizes.max())
    table = starts[:, None] + np.minimum(columns, sizes[:, None] - 1)
    weights = np.where(columns < sizes[:, None], votes[table], 0)
    order = np.argsort(-weights, axis=1, kind="stable")[:, :_CONTENDERS]
    table, weights = np.take_along_axis(table, order, 1), np.take_along_axis(weights, order, 1)
    spots = foci[table]
    apart = np.square(spots[:, :, None] - spots[:, None]).sum(3)
    support = np.exp(apart / (-2 * _REACH**2)) * weights[:, None]
    winners = np.arange(len(sizes)), support.sum(2).argmax(1)
    shares = support[winners] / support[winners].sum(1, keepdims=True)
    return table[winners], np.einsum("bc,bcx->bx", shares, spots)


def inside(parts: Parts, row: int, box: Box) -> Floats:
    """Return a raw vector for what lies in a box: its photo's parts, each by how well it fits."""
    bag = parts.of_bags(np.array([row]))
    boxes, drawn = parts.places(bag).boxes, np.array(astuple(box))
    common = _areas(
        np.hstack([np.maximum(boxes[:, :2], drawn[:2]), np.minimum(boxes[:, 2:], drawn[2:])])
    )
    overlaps = common / (_areas(boxes) + _areas(drawn) - common)
    if not overlaps.any():  # A part's box shows only its largest piece, so boxes leave gaps.
        overlaps[np.abs(boxes - drawn).sum(1).argmin()] = 1
    weights = (overlaps / overlaps.max()) ** 2
    return unit(weights.astype(np.float32) @ parts.raw(bag))


def _areas(boxes: Floats) -> Floats:
    areas: Floats = (boxes[..., 2:] - boxes[..., :2]).clip(0).prod(-1)
    return areas
