"""How well each photo fits the user's words, which keep counting beside the marks."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from desktop_cbir import tuning
from desktop_cbir.base.arrays import Floats, Ints, sampled, without
from desktop_cbir.learning.feedback.candidates import worth_reading
from desktop_cbir.vectors.channel import Channel
from desktop_cbir.vectors.index import Index


class TextChannel(NamedTuple):
    """A channel that can be compared with words, and what a cosine in it counts."""

    channel: Channel
    approximate: Index
    weight: float


def fit_words(channels: Sequence[TextChannel], phrase: Floats) -> Floats:
    """Return each photo's fit to a phrase: the weighted sum of its best cosine in each channel.

    This is done once for a search, so in a large library it can read far more than a round does.
    The photos that promise least get the average fit of their kind.
    """
    size, count = len(channels[0].channel), tuning.REFINE_FACTOR * tuning.LARGE_LIBRARY

    def estimate() -> Floats:
        terms = ((each, each.channel.codec.rotate(phrase)) for each in channels)
        return np.asarray(sum(c.weight * c.approximate.estimator(d, count)(d) for c, d in terms))

    def exact(rows: Ints) -> Floats:
        return np.asarray(sum(c.weight * best_fits(c.channel, phrase, rows) for c in channels))

    rows, fits = worth_reading([np.ones(size, bool)], count, estimate)
    if len(unread := without(sampled(size, tuning.CLASS_SIZE), rows)):
        fits[:] = exact(unread).mean()
    fits[rows] = exact(rows)
    return fits + tuning.SMALL_THING_BONUS * _lead_of_parts(channels, phrase)


def best_fits(channel: Channel, phrase: Floats, rows: Ints) -> Floats:
    """Return each bag's best cosine to a phrase. A part that stands out in its photo adds to it."""
    numbers, fits = channel.best(rows, partial(channel.raw_products, channel.codec.rotate(phrase)))
    if channel.has_parts:
        fits += tuning.PROMINENCE_WEIGHT * channel.locations(numbers).prominence * (numbers >= 0)
    return fits


def _lead_of_parts(channels: Sequence[TextChannel], phrase: Floats) -> float:
    """Return how much better a phrase fits the usual photo's best part than its whole.

    Where that is much, it names a small thing, which fits less well even where it is present.
    """
    rows = sampled(len(channels[0].channel), tuning.CLASS_SIZE)
    usual = [float(best_fits(each.channel, phrase, rows).mean()) for each in channels]
    return max(usual) - usual[0]


def describes(channel: Channel, phrase: Floats, liked: Sequence[Floats]) -> bool:
    """Return whether a tag's name fits its photos' raw bags clearly better than it fits most.

    A pet's name does not, and would point at whatever the model takes that word to mean.
    """
    direction, rows = channel.codec.rotate(phrase), sampled(len(channel), tuning.CLASS_SIZE)
    usual = channel.best(rows, partial(channel.raw_products, direction))[1]
    own = [(bag @ direction).max() for bag in liked]
    return bool(not own or np.mean(own) > usual.mean() + tuning.TAG_NAME_DEVIATIONS * usual.std())


def implied_phrase(channel: Channel, things: Floats, words: Floats, temperature: float) -> Floats:
    """Return the blend of (k, d) everyday words that names what (m, d) raw parts show.

    A word finds a thing in other colours and from other sides, which one view of it does not.
    """
    fits = channel.codec.rotate(words) @ (things.mean(0) - channel.mean)
    blend: Floats = softmax(temperature * fits).astype(np.float32) @ words
    return blend
