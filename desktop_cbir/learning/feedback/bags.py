"""Multiple-instance learning: a relevant photo has a relevant part, an irrelevant one has none.

As in Andrews' MI-SVM, each bag is stood for by a witness: the part that best fits what is wanted.
For an irrelevant photo that is its most misleading part. Marks and unmarked photos get their
witnesses by one rule, and no mark has a say in its own, so the learners train as they score.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from desktop_cbir.base.arrays import Bools, Floats, best, sigmoid, unit
from desktop_cbir.learning.feedback.baselines import rocchio_shares
from desktop_cbir.learning.feedback.marks import Marks
from desktop_cbir.learning.feedback.packed_parts import rotated
from desktop_cbir.learning.feedback.parts import Parts
from desktop_cbir.learning.feedback.space import Space
from desktop_cbir.learning.feedback.witnessed import Witnessed, Witnesses


@dataclass(frozen=True)
class Pooling:
    """How parts count. The benchmarks switch its stages off one at a time."""

    share_for_things: float = 0.7  # The witnesses' share of a cosine, given words or a box.
    share_for_scenes: float = 0.1  # The same, given whole photos alone.
    persuasion: float = 0.8  # How far the marks then move that share.
    repulsion: float = 0.1  # An irrelevant witness's push, against a relevant one's pull.
    steps: int = 2  # How often the marks choose their witnesses again.
    say_of_marks: float = 1.6  # What many relevant marks count, against the words, in that choice.


POOLING = Pooling()
_MARKS_FOR_HALF_A_SAY = 10
_MOST_COMPARED, _BACKGROUND = 24, 24
_RIVALS, _MOST_PERSUADING, _FIRST_PLACES = 2048, 16, 10
_SHARES = 0.05, 0.9


@dataclass(frozen=True)
class Bags:
    """The parts of a library, and for each mark the (k, d) raw parts that it may be about.

    A mark on a box has one, and a picture that was kept without its parts has none.
    `phrase` is the rotated direction of the user's words.
    """

    parts: Parts
    marked: Sequence[Floats]
    phrase: Floats | None = None


def witnessed(
    space: Space, marks: Marks, bags: Bags, pooling: Pooling = POOLING
) -> tuple[Witnessed, Marks] | None:
    """Return the library and the marks with their witnesses, or None if nothing names any."""
    parts, has = bags.parts, np.array([len(bag) > 0 for bag in bags.marked], bool)
    relevant, raw = marks.relevant[has], list(compress(bags.marked, has))
    if bags.phrase is None and not relevant.any():
        return None
    placed, witnesses = [parts.place(bag) for bag in raw], np.zeros_like(marks.vectors)
    spread, pull, by_words = 1.0, None, None
    if bags.phrase is not None:
        spread = max(float(parts.fits(bags.phrase, parts.of_bags(parts.typical)).std()), 1e-9)
        by_words = [bag @ bags.phrase / spread for bag in raw]
    if raw:
        first = by_words or _shared(parts, placed, relevant, marks.vectors[has])
        witnesses[has] = highest(placed, first)
    if relevant.any():
        witnesses[has], pull = agreed(parts, placed, relevant, witnesses[has], by_words, pooling)
    others = Witnesses(parts, bags.phrase, spread, pull)
    share = pooling.share_for_scenes if bags.phrase is None else pooling.share_for_things
    # Marks on what words have found always speak for the parts that those words chose.
    if bags.phrase is None and relevant.sum() > 1:
        evidence = _for_parts(space, others, marks, witnesses, pooling.repulsion)
        odds = math.log(share / (1 - share)) + pooling.persuasion * evidence
        share = float(sigmoid(np.array(odds)).clip(min(share, _SHARES[0]), _SHARES[1]))
    view = Witnessed(space, others, share)
    return view, replace(marks, vectors=unit(view.joined(marks.vectors, witnesses)))


def highest(bags: Sequence[Floats], values: Sequence[Floats]) -> Floats:
    """Return the part of each bag that has its highest value."""
    return np.stack([bag[fit.argmax()] for bag, fit in zip(bags, values, strict=True)])


def agreed(
    parts: Parts,
    bags: Sequence[Floats],
    relevant: Bools,
    witnesses: Floats,
    by_words: Sequence[Floats] | None,
    pooling: Pooling = POOLING,
) -> tuple[Floats, Floats]:
    """Let each mark choose the part that fits the words and the other marks' witnesses.

    Return the witnesses, and the direction in which they move the choice in any other photo.
    """
    liked, shares = int(relevant.sum()), rocchio_shares(relevant, pooling.repulsion)
    say = np.float32(pooling.say_of_marks * liked / (liked + _MARKS_FOR_HALF_A_SAY))
    # A lone relevant mark has no other to go by.
    free = ~relevant | (liked > 1)
    for _ in range(pooling.steps):
        others = shares @ witnesses - shares[:, None] * witnesses
        others *= say / parts.spread(others)[:, None]
        fits = [bag @ direction for bag, direction in zip(bags, others, strict=True)]
        if by_words:
            fits = [fit + by_word for fit, by_word in zip(fits, by_words, strict=True)]
        witnesses = np.where(free[:, None], highest(bags, fits), witnesses)
    direction = shares @ witnesses
    return witnesses, direction * (say / parts.spread(direction[None])[0])


def _shared(parts: Parts, bags: Sequence[Floats], relevant: Bools, wholes: Floats) -> list[Floats]:
    """Return each part's fit to what the relevant bags share and others lack (diverse density).

    A lone relevant photo shares nothing. Its witness is the part most like the whole of it.
    """
    liked = list(compress(bags, relevant))[:_MOST_COMPARED]
    direction = rotated(wholes[relevant][0])
    if len(liked) > 1:
        others = [*compress(bags, ~relevant)][:_MOST_COMPARED] + parts.some_bags(_BACKGROUND)
        direction = densest(liked, others).mean(0)
    return [bag @ direction for bag in bags]


def densest(liked: Sequence[Floats], others: Sequence[Floats]) -> Floats:
    """Return the few parts that are nearest to a part of every other liked bag, and of no other."""
    candidates = np.vstack(liked)
    owners = np.repeat(np.arange(len(liked)), list(map(len, liked)))
    within = _nearest(candidates, liked)
    within[np.arange(len(owners)), owners] = 0
    density = within.sum(1) / (len(liked) - 1) - _nearest(candidates, others).mean(1)
    return candidates[best(density, max(2, len(liked) // 2))]


def _nearest(vectors: Floats, bags: Sequence[Floats]) -> Floats:
    """Return each vector's cosine to the nearest part of each bag."""
    starts = np.cumsum([0, *map(len, bags[:-1])])
    return np.maximum.reduceat(vectors @ np.vstack(bags).T, starts, axis=1)


def _for_parts(
    space: Space, unmarked: Witnesses, marks: Marks, witnesses: Floats, repulsion: float
) -> float:
    """Return how much better witnesses than wholes find each relevant mark from the others."""
    liked = np.flatnonzero(marks.relevant & witnesses.any(1))
    if len(typical := unmarked.parts.typical) < len(space):
        rows = typical[marks.unmarked[typical]]
        first_places = _FIRST_PLACES * len(typical) / _RIVALS
    else:
        rows = np.flatnonzero(marks.unmarked)[:: len(space) // _RIVALS + 1]
        first_places = _FIRST_PLACES
    rivals = space.take(rows), unmarked.parts.take(unmarked.of(rows))
    shares, places = rocchio_shares(marks.relevant, repulsion), []
    for vectors, library in zip((marks.vectors, witnesses), rivals, strict=True):
        others = shares @ vectors - shares[liked, None] * vectors[liked]
        own = np.einsum("ij,ij->i", others, vectors[liked])
        ahead = (np.vstack([library, vectors[~marks.relevant]]) @ others.T > own).sum(0)
        places.append(np.log(ahead + first_places).mean())
    return float(places[0] - places[1]) * math.sqrt(min(len(liked), _MOST_PERSUADING))
