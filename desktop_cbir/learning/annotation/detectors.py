"""For each tag, the direction in which a part of a photo shows it, from its text and examples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from desktop_cbir.base.arrays import Floats, Ints, sigmoid
from desktop_cbir.base.tasks import Task
from desktop_cbir.base.threads import in_chunks
from desktop_cbir.learning.annotation.words import trust
from desktop_cbir.learning.feedback.boxes import inside, matched_spots
from desktop_cbir.learning.feedback.witnesses import agree, densest, highest
from desktop_cbir.records import Box
from desktop_cbir.vectors.channel import Channel

# A tag's examples, by row, each with the box where the user's search saw it, if any.
Examples = Mapping[int, Box | None]

MOST_EXAMPLES = 24
_MOST_COMPARED, _LIBRARY_SAMPLE = 12, 256
# With only a few boxes to go by, a part must stand out this far for even odds.
_FEW_BOXES, _EVEN_ODDS, _SLOPE = 4, 3, 2
_BOXES_AT_ONCE, _ROWS_AT_ONCE, _FEW_DIRECTIONS = 512, 16, 6


def best_fits(parts: Channel, rows: Ints, directions: Floats) -> Floats:
    """Return the product of each row's best raw part with each of (k, d) rotated directions."""
    if 0 < len(directions) <= _FEW_DIRECTIONS:  # Unpacking the parts pays only for more.
        each = (parts.best(rows, partial(parts.raw_products, one))[1] for one in directions)
        return np.column_stack(list(each))

    def of(some: Ints) -> Floats:
        products, sizes = parts.raw(parts.members(some)) @ directions.T, parts.sizes[some]
        bags = np.split(products, np.cumsum(sizes))[:-1]
        return np.reshape([bag.max(0) for bag in bags], (-1, len(directions))).astype(np.float32)

    return in_chunks(of, rows, _ROWS_AT_ONCE)


def _spread(parts: Channel, count: int) -> Ints:
    return np.linspace(0, len(parts) - 1, min(count, len(parts))).astype(np.int64)


@dataclass(frozen=True)
class Detectors:
    """`directions`, (tags, d), are rotated. A photo's fit to one is that of its best part."""

    parts: Channel
    directions: Floats

    def fits(self, rows: Ints) -> Floats:
        """Return (rows, tags) fits."""
        return best_fits(self.parts, rows, self.directions)

    def boxes(self, rows: Ints, tags: Ints) -> list[Box | None]:
        """Return where each row shows the tag beside it. Rows may repeat."""
        found: list[Box | None] = []
        for start in range(0, len(rows), _BOXES_AT_ONCE):
            some = slice(start, start + _BOXES_AT_ONCE)
            distinct, which = np.unique(rows[some], return_inverse=True)
            bags = self.parts.bags(distinct)
            pairs = zip(which.tolist(), tags[some].tolist(), strict=True)
            values = np.concatenate([bags[bag] @ self.directions[tag] for bag, tag in pairs])
            found += matched_spots(
                self.parts, self.parts.starts[rows[some]], self.parts.sizes[rows[some]], values
            ).boxes()
        return found


@dataclass(frozen=True)
class LearnedDetectors(Detectors):
    """`own_pull`, sparse (rows, tags), is how far each example raised its own fit.

    A tag's fits have this `mean` and `spread` over the library, and count as far as their `trust`.
    `box_share` is how much of its confidence they decide alone.
    """

    own_pull: sparse.csr_array
    mean: Floats
    spread: Floats
    trust: Floats
    box_share: Floats

    @classmethod
    def learn(
        cls, parts: Channel, words: Floats, examples: Sequence[Examples], task: Task
    ) -> "LearnedDetectors":
        """Learn from the tags' rotated (tags, d) `words`, and from each one's examples."""
        sample, background = (_spread(parts, n) for n in (_LIBRARY_SAMPLE, _MOST_COMPARED))
        usual_bags = list(map(parts.centre, parts.bags(background)))
        words = words / parts.spread(words)[:, None]
        by_words = best_fits(parts, sample, words)
        usual, spread = by_words.mean(0), by_words.std(0).clip(1e-6)
        directions, held_out = np.empty_like(words), np.empty(len(words), np.float32)
        pulls: list[Floats] = []
        for tag, known in enumerate(examples):
            task.check()
            bags = parts.bags(np.array(list(known)))
            standing = (np.mean([(bag @ words[tag]).max() for bag in bags]) - usual[tag]) / spread[
                tag
            ]
            text = words[tag] * np.float32(trust(standing))
            directions[tag], without = _learn_one(parts, known, bags, text, usual_bags)
            unseen = np.array([(bag @ to).max() for bag, to in zip(bags, without, strict=True)])
            pulls.append([(bag @ directions[tag]).max() for bag in bags] - unseen)
            held_out[tag] = unseen.mean()
        fits = best_fits(parts, sample, directions)
        mean, spread = fits.mean(0), fits.std(0).clip(1e-6)
        # A few examples cannot show whether the thing or its scene is meant, but their boxes can.
        counts = np.array(list(map(len, examples)))
        boxed = np.array(
            [np.mean([box is not None for box in known.values()]) for known in examples]
        )
        box_share = boxed / (1 + (counts / _FEW_BOXES) ** 2)
        cells = (
            np.concatenate([list(known) for known in examples]),
            np.arange(len(words)).repeat(counts),
        )
        return cls(
            parts,
            directions,
            sparse.csr_array((np.concatenate(pulls), cells), (len(parts), len(words)), np.float32),
            mean,
            spread,
            trust((held_out - mean) / spread),
            box_share,
        )

    def standing(self, rows: Ints, originals: Ints) -> Floats:
        """Return the z-score of each row's fit to each tag. No example sees itself.

        `originals` are the rows themselves, or the examples of which they are near copies, or -1.
        """
        pull = self.own_pull[originals].toarray() * (originals >= 0)[:, None]
        unseen: Floats = self.fits(rows) - pull
        return (unseen - self.mean) / self.spread

    def with_boxes(self, confidences: Floats, standing: Floats) -> Floats:
        """Return (rows, tags) confidences in which the `standing` has its `box_share`."""
        by_parts = sigmoid(_SLOPE * (standing - _EVEN_ODDS))
        return np.asarray(confidences + self.box_share * (by_parts - confidences), np.float32)


def _learn_one(
    parts: Channel, known: Examples, bags: list[Floats], text: Floats, background: list[Floats]
) -> tuple[Floats, Floats]:
    """Return a tag's direction, and for each example the one that the others alone would give."""
    bags = [
        inside(parts, parts.members(np.array([row])), box)[None] if box else bag
        for (row, box), bag in zip(known.items(), bags, strict=True)
    ]
    placed, by_words = list(map(parts.centre, bags)), [bag @ text for bag in bags]
    if len(bags) == 1:  # With no other photo to compare, what stands out is the best guess.
        prominence = parts.locations(parts.members(np.array(list(known)))).prominence
        first = [by_words[0] + prominence[: len(bags[0])]]
    else:
        shared = densest(placed[:_MOST_COMPARED], background).mean(0)
        shared *= (1 - parts.spread(text[None])[0]) / parts.spread(shared[None])[0]
        first = [fit + bag @ shared for fit, bag in zip(by_words, placed, strict=True)]
    liked = np.ones(len(bags), bool)
    witnesses, direction = agree(parts, placed, liked, highest(placed, first), by_words)
    others = witnesses.sum(0) - witnesses
    others *= parts.spread(direction[None]) / parts.spread(others)[:, None]
    return text + direction, text + others
