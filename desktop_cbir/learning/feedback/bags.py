"""Multiple-instance learning: a relevant photo has a relevant part, an irrelevant one has none.

As in Andrews' MI-SVM, each bag is stood for by a witness: the part that best fits what is wanted.
For an irrelevant photo that is its most misleading part. Marks and unmarked photos get their
witnesses by one rule, and no mark has a say in its own, so the learners train as they score.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import numpy as np

from desktop_cbir.base.arrays import Bools, Floats, best, sigmoid, unit
from desktop_cbir.learning.feedback.baselines import rocchio_shares
from desktop_cbir.learning.feedback.marks import Marks
from desktop_cbir.learning.feedback.packed_parts import rotated
from desktop_cbir.learning.feedback.parts import Parts
from desktop_cbir.learning.feedback.space import Space
from desktop_cbir.learning.feedback.witnessed import Witnessed


@dataclass(frozen=True)
class Pooling:
    """How parts count. The benchmarks switch its stages off one at a time."""

    share_for_things: float = 0.7  # The witnesses' share of a cosine, given words or a box.
    share_for_scenes: float = 0.2  # The same, given whole photos alone.
    persuasion: float = 1.0  # How far the marks move that share.
    repulsion: float = 0.1  # An irrelevant witness's push, against a relevant one's pull.
    steps: int = 2  # How often the marks choose their witnesses again.
    cap: float = 10
    lift: float = 0.0
    half: float = 10.0
    most: float = 1.6
    ownw: float = 1.0


POOLING = Pooling()
_MOST_COMPARED, _BACKGROUND = 24, 24
_MOST_PERSUADING = 16


@dataclass(frozen=True)
class Bags:
    """The parts of a library, and for each mark the (k, d) raw parts that it may be about.

    A mark on a box has one, and a picture that was kept without its parts has none.
    `phrase` is the rotated direction of the user's words.
    """

    parts: Parts
    marked: Sequence[Floats]
    phrase: Floats | None = None

    def without(self, hidden: Bools) -> Self:
        """Return the bags as they would be had the user never made the hidden marks."""
        return replace(self, marked=list(compress(self.marked, ~hidden)))


def witnessed(
    space: Space, marks: Marks, bags: Bags, pooling: Pooling = POOLING
) -> tuple[Witnessed, Marks] | None:
    """Return the library and the marks with their witnesses, or None if nothing names any."""
    parts, sizes = bags.parts, np.array([len(bag) for bag in bags.marked], np.int64)
    has = sizes > 0
    relevant, raw = marks.relevant[has], list(compress(bags.marked, has))
    if bags.phrase is None and not relevant.any():
        return None
    placed = [parts.place(bag) for bag in raw]
    values = np.zeros(parts.count, np.float32)
    by_words = [np.zeros(len(bag), np.float32) for bag in raw]
    if bags.phrase is not None:
        fits = parts.fits(bags.phrase)
        values += fits / (spread := max(fits.std(), 1e-9))
        by_words = [bag @ bags.phrase / spread for bag in raw]
    pointed = bags.phrase is not None or (sizes[marks.relevant] == 1).any()
    share = pooling.share_for_things if pointed else pooling.share_for_scenes
    witnesses = np.zeros_like(marks.vectors)
    if relevant.any():
        first = (
            by_words
            if bags.phrase is not None
            else _shared(parts, placed, relevant, marks.vectors[has])
        )
        chosen = _highest(placed, first)
        trust = np.float32(pooling.most * relevant.sum() / (relevant.sum() + pooling.half))
        shares = rocchio_shares(relevant, pooling.repulsion)
        for _ in range(pooling.steps if bags.phrase is not None or relevant.sum() > 1 else 0):
            others = shares @ chosen - shares[:, None] * chosen
            # A lone relevant mark has only the words to go by.
            others[relevant] *= relevant.sum() > 1
            others /= parts.spread(others)[:, None] / (trust * pooling.ownw)
            fits_of_marks = [
                fit + bag @ to for fit, bag, to in zip(by_words, placed, others, strict=True)
            ]
            chosen = _highest(placed, fits_of_marks)
        direction = shares @ chosen
        if bags.phrase is None and relevant.sum() == 1:
            chosen[~relevant] = _highest(placed, [bag @ chosen[relevant][0] for bag in placed])[
                ~relevant
            ]
        values += trust * parts.project(direction / parts.spread(direction[None])[0])
        witnesses[has] = chosen
        share = _persuaded(space, parts, values, marks, witnesses, share, pooling)
    elif raw:
        witnesses[has] = _highest(placed, by_words)
    view = Witnessed(space, parts, values, share)
    return view, replace(marks, vectors=unit(view.joined(marks.vectors, witnesses)))


def _highest(bags: Sequence[Floats], values: Sequence[Floats]) -> Floats:
    return np.stack([bag[fit.argmax()] for bag, fit in zip(bags, values, strict=True)])


def _shared(parts: Parts, bags: Sequence[Floats], relevant: Bools, wholes: Floats) -> list[Floats]:
    """Return how typical each part is of the relevant bags and of no others: its diverse density.

    A lone relevant photo shares nothing. Its witness is the part most like the whole of it.
    """
    liked = list(compress(bags, relevant))
    if len(liked) == 1:
        return [bag @ rotated(wholes[relevant][0]) for bag in bags]
    liked.sort(key=len)  # Those with a box come first.
    liked = liked[:_MOST_COMPARED]
    rows = np.linspace(0, len(parts) - 1, min(_BACKGROUND, len(parts))).astype(np.int64)
    others = list(compress(bags, ~relevant))[:_MOST_COMPARED]
    others += np.split(parts.take(parts.of_bags(rows)), np.cumsum(parts.sizes[rows])[:-1])
    candidates = np.vstack(liked)
    owners = np.repeat(np.arange(len(liked)), list(map(len, liked)))
    within = _nearest(candidates, liked)
    within[np.arange(len(owners)), owners] = 0
    against = _nearest(candidates, others)
    density = within.sum(1) / (len(liked) - 1) - against.mean(1) - POOLING.lift * against.std(1)
    boxed = [bag[0] for bag in liked if len(bag) == 1]
    direction = np.mean(boxed or candidates[best(density, max(2, len(liked) // 2))], 0)
    return [bag @ direction for bag in bags]


def _nearest(vectors: Floats, bags: Sequence[Floats]) -> Floats:
    """Return each vector's cosine to the nearest part of each bag."""
    starts = np.cumsum([0, *map(len, bags[:-1])])
    return np.maximum.reduceat(vectors @ np.vstack(bags).T, starts, axis=1)


def _persuaded(
    space: Space,
    parts: Parts,
    values: Floats,
    marks: Marks,
    witnesses: Floats,
    share: float,
    pooling: Pooling,
) -> float:
    """Move the witnesses' share towards whichever, wholes or parts, finds hidden marks better."""
    liked = np.flatnonzero(marks.relevant & witnesses.any(1))
    if len(liked) < 2 or not pooling.persuasion:
        return share
    rows = np.arange(0, len(space), len(space) // 2048 + 1)
    rows = rows[marks.unmarked[rows]]
    rivals = space.take(rows), parts.take(parts.best(values)[rows])
    shares = rocchio_shares(marks.relevant, pooling.repulsion)
    places = []
    for vectors, library in zip((marks.vectors, witnesses), rivals, strict=True):
        others = shares @ vectors - shares[liked, None] * vectors[liked]
        own = np.einsum("ij,ij->i", others, vectors[liked])
        ahead = (np.vstack([library, vectors[~marks.relevant]]) @ others.T > own).sum(0)
        places.append(np.log(ahead + pooling.cap).mean())
    evidence = (places[0] - places[1]) * math.sqrt(min(len(liked), _MOST_PERSUADING))
    odds = math.log(share / (1 - share)) + pooling.persuasion * evidence
    return float(sigmoid(np.array(odds)).clip(0.05, 0.9))
