"""How the user's words keep counting beside their marks."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from desktop_cbir.base.arrays import Floats, best
from desktop_cbir.learning.feedback.marks import Marks
from desktop_cbir.learning.feedback.packed_parts import rotated
from desktop_cbir.learning.feedback.parts import Parts
from desktop_cbir.learning.feedback.space import Space

_LEADERS = 10
_WEIGHT = 1.5
_NEUTRAL_FIT = 0.6
# What the whole photo's fit, and its best part's prominence, count beside that part's fit.
_WHOLE_WEIGHT, _PROMINENCE_WEIGHT = 0.5, 0.25
_LEAST_STANDING = 0.7
_SHARPNESS, _IMPLIED_STRENGTH, _MARKS_THAT_HALVE_IMPLIED = 150, 0.7, 10


def word_scores(space: Space, phrase: Floats, parts: Parts | None = None) -> Floats:
    """Return each row's fit to a phrase's vector: 0 for the average, 1 for the best few."""
    fits = space.project_raw(phrase)
    if parts is not None:
        chosen = parts.best(of_parts := parts.fits(rotated(phrase)))
        fits = np.float32(_WHOLE_WEIGHT) * _standardised(fits) + _standardised(of_parts[chosen])
        fits += np.float32(_PROMINENCE_WEIGHT) * _standardised(parts.places(chosen).prominence)
    fits -= fits.mean()
    fits /= max(fits[best(fits, _LEADERS)].mean(), 1e-9)
    return fits


def _standardised(values: Floats) -> Floats:
    standard: Floats = (values - values.mean()) / max(values.std(), np.float32(1e-9))
    return standard


def is_private(parts: Parts, phrase: Floats, liked: Sequence[Floats]) -> bool:
    """Return whether a tag's name fits its photos' parts hardly better than those of others.

    A pet's name would otherwise point at whatever the model takes that word to mean.
    """
    fits = parts.fits(direction := rotated(phrase))
    usual = fits[parts.best(fits)]
    own = [(bag @ direction).max() for bag in liked]
    return bool(own and np.mean(own) < usual.mean() + _LEAST_STANDING * usual.std())


def implied_phrase(words: Floats, parts: Parts, things: Floats) -> Floats:
    """Return the blend of everyday (k, d) words that names what (m, d) raw parts show.

    A word finds a thing in other colours and from other sides, which one view of it does not.
    """
    fits = rotated(words) @ (things.mean(0) - parts.mean)
    blend: Floats = softmax(_SHARPNESS * fits).astype(np.float32) @ words
    return blend


def implied_scores(fit: Floats, marks: int) -> Floats:
    """Return the scores of words that the user never said: weaker, and fading as marks come in."""
    strength = _IMPLIED_STRENGTH / (1 + (marks - 1) / _MARKS_THAT_HALVE_IMPLIED)
    return np.float32(_NEUTRAL_FIT) + np.float32(strength) * (fit - np.float32(_NEUTRAL_FIT))


def word_shift(fit: Floats) -> Floats:
    """Return what the words add to a learner's score. It does not fade as marks come in."""
    return np.float32(_WEIGHT) * (fit - np.float32(_NEUTRAL_FIT))


def with_words(scores: Floats, marks: Marks) -> Floats:
    """Return a learner's scores for every row, moved by the words if there are any."""
    return scores if marks.words is None else scores + word_shift(marks.words)
