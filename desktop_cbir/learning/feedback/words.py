"""How well each photo fits the user's words, which keep counting beside the marks."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from desktop_cbir import tuning
from desktop_cbir.base.arrays import Bools, Floats, Ints, best, sampled, without
from desktop_cbir.learning.feedback.features import Witnesses
from desktop_cbir.vectors.channel import Channel
from desktop_cbir.vectors.index import Index


class TextChannel(NamedTuple):
    """A channel that can be compared with words, and what a cosine in it counts."""

    channel: Channel
    approximate: Index
    weight: float


class Fits(NamedTuple):
    """Each photo's fit to a phrase. Where it `is_estimate`, `exact` can still compute it.

    The estimates are all alike, so the true fits have `hidden_variance` more than the values.
    """

    values: Floats
    is_estimate: Bools
    exact: Callable[[Ints], Floats]
    hidden_variance: float

    def exact_at(self, rows: Ints) -> "Fits":
        """Return the same, with no estimate among some rows."""
        if not len(rows := rows[self.is_estimate[rows]]):
            return self
        values, is_estimate = self.values.copy(), self.is_estimate.copy()
        values[rows], is_estimate[rows] = self.exact(rows), False
        return self._replace(values=values, is_estimate=is_estimate)


def fit_words(
    channels: Sequence[TextChannel], phrase: Floats, count: int, rivals: Floats | None = None
) -> Fits:
    """Return each photo's fit to a phrase: the weighted sum of its best cosine in each channel.

    This is done once for a search, so in a large library it can read far more than a round does.
    Beyond the `count` that promise most, photos get the average fit of their kind.

    Any bus fits "red bus". Its `rivals` are "bus", which says how small a thing it is, and then
    "blue bus" and the like. A photo loses as far as one of those fits it better.
    """
    size, thing = len(channels[0].channel), phrase if rivals is None else rivals[0]
    bonus = tuning.SMALL_THING_BONUS * _lead_of_parts(channels, thing)

    def exact(rows: Ints) -> Floats:
        return np.asarray(
            bonus + sum(c.weight * best_fits(c.channel, phrase, rows) for c in channels)
        )

    rows = np.arange(size) if count >= size else _most_promising(channels, phrase, count)
    fits, hidden = np.zeros(size, np.float32), 0.0
    if len(unread := without(sampled(size, tuning.SAMPLE), rows)):
        usual = exact(unread)
        fits[:], hidden = usual.mean(), float(usual.var()) * (1 - len(rows) / size)
    is_estimate = np.ones(size, bool)
    fits[rows], is_estimate[rows] = exact(rows), False
    if rivals is not None:
        rows = best(fits, tuning.SAMPLE)
        fits[rows] -= tuning.RIVAL_WEIGHT * _lead_of_rivals(channels, phrase, rivals, rows)
    return Fits(fits, is_estimate, exact, hidden)


def _most_promising(channels: Sequence[TextChannel], phrase: Floats, count: int) -> Ints:
    """Short codes say little of a phrase, so whole pictures decide among twice as many."""

    def estimate(each: TextChannel) -> Floats:
        direction = each.channel.codec.rotate(phrase)
        estimator = Witnesses(each.channel, direction).estimator(each.approximate, count)
        return each.weight * estimator(direction, None)

    (wholes, *parts), first = map(estimate, channels), channels[0]
    others = sum(parts, np.zeros_like(wholes))
    rows = np.sort(best(wholes + others, 2 * count))
    fits = first.weight * best_fits(first.channel, phrase, rows) + others[rows]
    return np.sort(rows[best(fits, count)])


def at_own_prevalence(chances: Floats, weights: Floats) -> Floats:
    """Return a word's chances, raised if it is commoner here than the words of its curve were.

    This is the prior adjustment of Saerens, Latinne and Decaestecker (2002). Without it, "people"
    would leave out only those who fill the frame. The word may also be commoner among the photos
    with much of the `weights`, as cups are among those with a cake.
    """

    def adjusted(some: Floats, prevalence: float) -> Floats:
        gain = prevalence / (1 - prevalence) * (1 / tuning.PREVALENCE - 1)
        return np.asarray(gain * some / (1 + (gain - 1) * some))

    totals, prevalence = np.cumsum(weights + 1e-12), tuning.PREVALENCE
    drawn = totals.searchsorted(totals[-1] * (np.arange(tuning.SAMPLE) + 0.5) / tuning.SAMPLE)
    for sample in chances[sampled(len(chances), tuning.SAMPLE)], chances[drawn]:
        while (found := min(float(adjusted(sample, prevalence).mean()), 0.5)) > prevalence + 1e-3:
            prevalence = found
    return adjusted(chances, prevalence)


def best_fits(channel: Channel, phrase: Floats, rows: Ints) -> Floats:
    """Return each bag's best cosine to a phrase. A part that stands out in its photo adds to it."""
    numbers, fits = channel.best(rows, partial(channel.raw_products, channel.codec.rotate(phrase)))
    if channel.has_parts:
        fits += tuning.PROMINENCE_WEIGHT * channel.locations(numbers).prominence * (numbers >= 0)
    return fits


def _lead_of_rivals(
    channels: Sequence[TextChannel], phrase: Floats, rivals: Floats, rows: Ints
) -> Floats:
    """Return how much better another colour fits each photo, at the part that shows the thing."""
    fits = np.zeros((len(rows), len(rivals)), np.float32)
    for channel, _, weight in channels:
        thing, *colours = channel.codec.rotate(np.vstack([rivals, phrase]))
        numbers = channel.best(rows, partial(channel.raw_products, thing))[0]
        fits += weight * channel.raw(numbers) @ np.transpose(colours)
    return np.asarray(fits.max(1) - fits[:, -1])


def _lead_of_parts(channels: Sequence[TextChannel], phrase: Floats) -> float:
    """Return how much better a phrase fits the usual photo's best part than its whole.

    Where that is much, it names a small thing, which fits less well even where it is present.
    """
    rows = sampled(len(channels[0].channel), tuning.CLASS_SIZE)
    usual = [float(best_fits(each.channel, phrase, rows).mean()) for each in channels]
    return max(usual) - usual[0]


def describes(channel: Channel, phrase: Floats, liked: Sequence[Floats]) -> bool:
    """Return whether a tag's name fits its photos' raw bags a deviation better than it fits most.

    A pet's name does not, and would point at whatever the model takes that word to mean.
    """
    direction, rows = channel.codec.rotate(phrase), sampled(len(channel), tuning.CLASS_SIZE)
    usual = channel.best(rows, partial(channel.raw_products, direction))[1]
    own = [(bag @ direction).max() for bag in liked]
    return bool(not own or np.mean(own) > usual.mean() + usual.std())


def implied_phrase(channel: Channel, things: Floats, words: Floats, temperature: float) -> Floats:
    """Return the blend of (k, d) everyday words that names what (m, d) raw parts show.

    A word finds a thing in other colours and from other sides, which one view of it does not.
    """
    fits = channel.codec.rotate(words) @ (things.mean(0) - channel.mean)
    blend: Floats = softmax(temperature * fits).astype(np.float32) @ words
    return blend
