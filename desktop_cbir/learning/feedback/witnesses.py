"""Multiple-instance learning: a relevant photo has a relevant vector, an irrelevant one has none.

As in Andrews' MI-SVM, one vector stands for each bag: its witness, which best fits what is wanted.
That is one part of a photo, or one frame of a video. In an irrelevant photo it is the most
misleading one. A mark's witness is chosen by the other marks, just as an unmarked photo's is.
"""

from collections.abc import Sequence
from itertools import compress, pairwise

import numpy as np

from desktop_cbir import tuning
from desktop_cbir.base.arrays import Bools, Floats, best, sampled
from desktop_cbir.learning.feedback.features import Witnesses
from desktop_cbir.learning.feedback.rocchio import rocchio_weights
from desktop_cbir.vectors.channel import Channel


def choose_witnesses(
    channel: Channel, bags: Sequence[Floats], relevant: Bools, phrase: Floats | None, hint: Floats
) -> tuple[Witnesses, Floats]:
    """Return how the library's witnesses are chosen, and the marks' own as (m, d) centred vectors.

    `bags` has the raw vectors of each mark, and `phrase` the direction of any words. With neither
    words nor a second relevant mark to go by, a witness is the vector that is most like `hint`.
    """
    found = np.zeros((len(bags), len(channel.mean)), np.float32)
    filled = np.array([len(bag) > 0 for bag in bags], bool)
    centred, relevant = _centred(channel, list(compress(bags, filled))), relevant[filled]
    direction = np.zeros_like(channel.mean) if phrase is None else phrase / channel.spread(phrase)
    if centred:
        has_choice = phrase is None and relevant.sum() > 1 and max(map(len, centred)) > 1
        start = _shared(channel, centred, relevant) if has_choice else hint
        found[filled] = highest(
            centred, [bag @ (start if phrase is None else direction) for bag in centred]
        )
    if relevant.any() and max(channel.largest_bag, *map(len, centred)) > 1:
        by_words = [bag @ direction for bag in centred]
        found[filled], pull = agree(channel, centred, relevant, found[filled], by_words)
        direction = direction + pull
    return Witnesses(channel, direction), found


def highest(bags: Sequence[Floats], values: Sequence[Floats]) -> Floats:
    """Return the vector of each bag that has its highest value."""
    return np.stack([bag[value.argmax()] for bag, value in zip(bags, values, strict=True)])


def agree(
    channel: Channel,
    bags: Sequence[Floats],
    relevant: Bools,
    witnesses: Floats,
    by_words: Sequence[Floats],
) -> tuple[Floats, Floats]:
    """Let each mark choose again: the vector that best fits the words and the other witnesses.

    Return the new witnesses, and what they add to the direction that chooses in any other photo.
    """
    liked, weights = int(relevant.sum()), rocchio_weights(relevant)
    strength = np.float32(liked / (liked + tuning.FEW_MARKS))
    others = weights @ witnesses - weights[:, None] * witnesses
    others *= strength / channel.spread(others)[:, None]
    values = [bag @ to + fit for bag, to, fit in zip(bags, others, by_words, strict=True)]
    # A lone relevant mark has no other to go by, so it keeps its witness.
    witnesses = np.where((relevant & (liked == 1))[:, None], witnesses, highest(bags, values))
    pull = weights @ witnesses
    return witnesses, pull * (strength / channel.spread(pull))


def densest(liked: Sequence[Floats], others: Sequence[Floats]) -> Floats:
    """Return the few vectors that are near one in every liked bag, and near none in the others.

    This is Maron's diverse density. The vectors are centred ones.
    """
    candidates = np.vstack(liked)
    owners = np.repeat(np.arange(len(liked)), list(map(len, liked)))
    within = _nearest(candidates, liked)
    within[np.arange(len(owners)), owners] = 0
    density = within.sum(1) / (len(liked) - 1) - _nearest(candidates, others).mean(1)
    return candidates[best(density, max(2, len(liked) // 2))]


def _centred(channel: Channel, bags: Sequence[Floats]) -> list[Floats]:
    if not bags:
        return []
    ends = np.cumsum(list(map(len, bags))).tolist()
    together = channel.centre(np.vstack(bags))
    return [together[start:end] for start, end in pairwise([0, *ends])]


def _shared(channel: Channel, bags: Sequence[Floats], relevant: Bools) -> Floats:
    """Return the direction of what the relevant bags share, and other bags lack."""
    most = max(2, tuning.CLASS_SIZE // max(map(len, bags)))
    usual = _centred(
        channel, [bag for bag in channel.bags(sampled(len(channel), most)) if len(bag)]
    )
    others = [*compress(bags, ~relevant)][:most] + usual
    direction: Floats = densest([*compress(bags, relevant)][:most], others).mean(0)
    return direction


def _nearest(vectors: Floats, bags: Sequence[Floats]) -> Floats:
    """Return each vector's cosine to the nearest vector of each bag."""
    starts = np.cumsum([0, *map(len, bags[:-1])])
    return np.maximum.reduceat(vectors @ np.vstack(bags).T, starts, axis=1)
