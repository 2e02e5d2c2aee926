"""What a word's own text says about a photo, with a model that compares text with pictures."""

from dataclasses import dataclass

import numpy as np

from desktop_cbir.base.arrays import Floats, sigmoid

# The slope of the log-odds, and the fit of even odds, for a word's fit to a whole photo.
_BY_WHOLE = 0.5, 12.8
_PART_SHARE = 0.35
_LEAST_SPREAD = 1.5
_LEAD = 1.3


def directions(words: Floats, ordinary: Floats, temperature: float) -> Floats:
    """Return (words, d) directions along which a photo shows how well each word fits it.

    Some photos suit every phrase, so a fit is counted from that of the `ordinary` words, (k, d).
    """
    scaled: Floats = temperature * (words - ordinary.mean(0))
    return scaled


def blended(fits: Floats, of_best_parts: Floats | None) -> Floats:
    """Return the words' fits to photos, given those to the wholes and to any parts."""
    if of_best_parts is None:
        return fits
    return fits + np.float32(_PART_SHARE) * (of_best_parts - fits)


def text_logits(fits: Floats, curve: tuple[float, float] = _BY_WHOLE) -> Floats:
    """Return the log-odds that words are right, from their fits alone."""
    slope, even_odds = curve
    return slope * (fits - even_odds)


def lead(fits: Floats) -> Floats:
    """Return what to add to the log-odds of the (n, words) fits of a whole keyword list.

    The best word of a long list is right far more often than its fit alone would say.
    """
    bonus: Floats = _LEAD * np.exp(fits - fits.max(1, keepdims=True))
    return bonus


def trust(standing: Floats) -> Floats:
    """Return how far, from 0 to 1, to believe a word whose examples have this mean standing.

    The examples of a private word, such as a dog's name, fit its text no better than other photos.
    """
    return np.clip((standing - 0.3) / 1.2, 0, 1)


@dataclass(frozen=True)
class Words:
    """The words' directions, (tags, d), and the mean and spread of their fits over the library.

    `curve` is the model's own for `text_logits`, which counts its parts if it has any.
    """

    directions: Floats
    mean: Floats
    spread: Floats
    curve: tuple[float, float]

    @classmethod
    def among(
        cls, directions: Floats, sample: Floats, curve: tuple[float, float] = _BY_WHOLE
    ) -> "Words":
        """Measure the directions on (n, d) raw vectors that stand for the library."""
        fits = sample @ directions.T
        return cls(directions, fits.mean(0), fits.std(0).clip(_LEAST_SPREAD), curve)

    def read(self, raw: Floats) -> tuple[Floats, Floats]:
        """Return each word's chance in (n, d) photos, and their standing in the library for it."""
        fits = raw @ self.directions.T
        return sigmoid(text_logits(fits)), (fits - self.mean) / self.spread
