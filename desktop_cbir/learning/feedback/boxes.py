"""From parts to boxes and back: where a photo matched, and what it holds in a box."""

from dataclasses import astuple
from typing import NamedTuple

import numpy as np

from desktop_cbir import tuning
from desktop_cbir.base.arrays import Floats, Ints, runs, unit
from desktop_cbir.records import Box
from desktop_cbir.vectors.channel import Channel


class Spots(NamedTuple):
    """Where n pictures matched: (n, 2) `points`, and the corners of the best parts around them."""

    points: Floats
    top_left: Floats
    bottom_right: Floats

    def boxes(self) -> list[Box | None]:
        """Return a box for each, or None where it would cover most of the picture."""
        points, near, far = self
        covered = (far - near).prod(1)
        # The point says where a small thing is. The larger a part, the better its own box says it.
        middles = points + (covered / tuning.LARGEST_BOX)[:, None] * ((near + far) / 2 - points)
        room = np.minimum(middles, 1 - middles)
        reach = np.minimum(((far - near) / 2).clip(tuning.VOTE_REACH), room)
        edges = np.hstack([middles - reach, middles + reach]).clip(0, 1).round(4).tolist()
        small = covered <= tuning.LARGEST_BOX
        return [Box(*box) if is_small else None for box, is_small in zip(edges, small, strict=True)]


NO_SPOTS = Spots(np.empty((0, 2)), np.empty((0, 2)), np.empty((0, 2)))


def matched_spots(channel: Channel, starts: Ints, sizes: Ints, values: Floats) -> Spots:
    """Return the spot in each picture for which its best parts vote.

    Picture i has `sizes[i]` parts from the number `starts[i]`, and `values` has one for each part.
    """
    firsts = np.cumsum(sizes) - sizes
    boxes, foci, prominence = channel.locations(runs(starts, sizes))

    def each(of_pictures: Floats | Ints) -> Floats:
        return np.asarray(of_pictures.repeat(sizes, 0))

    # A part's vote grows with its z-score within its picture, and with its prominence.
    merit = values - each(np.add.reduceat(values, firsts) / sizes)
    merit /= each(np.sqrt(np.add.reduceat(merit**2, firsts) / sizes)).clip(1e-9)
    votes = np.exp(merit) * (prominence + 1e-3)
    leading = np.flatnonzero(votes == each(np.maximum.reduceat(votes, firsts)))
    chosen = leading[np.searchsorted(leading, firsts)]
    # One step of mean shift: the votes near the chosen part's focus move the spot to their middle.
    votes *= np.exp(-0.5 * np.square((foci - each(foci[chosen])) / tuning.VOTE_REACH).sum(1))
    points = np.add.reduceat(foci * votes[:, None], firsts)
    points /= np.add.reduceat(votes, firsts)[:, None]

    own = each(boxes[chosen])
    touching = ((boxes[:, :2] <= own[:, 2:]) & (boxes[:, 2:] >= own[:, :2])).all(1)
    boxes = np.where((touching & (merit >= each(merit[chosen])))[:, None], boxes, own)
    near, far = np.minimum.reduceat(boxes[:, :2], firsts), np.maximum.reduceat(boxes[:, 2:], firsts)
    return Spots(points, near, far)


def inside(channel: Channel, numbers: Ints, box: Box) -> Floats:
    """Return a raw vector for what is in a box: its picture's parts, each by how well it fits."""
    boxes, drawn = channel.locations(numbers).boxes, np.array(astuple(box))
    corners = np.maximum(boxes[:, :2], drawn[:2]), np.minimum(boxes[:, 2:], drawn[2:])
    common = _areas(np.hstack(corners))
    overlaps = common / (_areas(boxes) + _areas(drawn) - common)
    if not overlaps.any():  # A part's box shows only its largest piece, so boxes leave gaps.
        overlaps[np.abs(boxes - drawn).sum(1).argmin()] = 1
    return unit(np.square(overlaps / overlaps.max()).astype(np.float32) @ channel.raw(numbers))


def _areas(boxes: Floats) -> Floats:
    areas: Floats = (boxes[..., 2:] - boxes[..., :2]).clip(0).prod(-1)
    return areas
