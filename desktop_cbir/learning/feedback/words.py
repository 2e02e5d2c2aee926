"""How the user's words keep counting beside their marks."""

from collections.abc import Sequence
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np
from scipy.special import softmax

from desktop_cbir.base.arrays import Floats, Ints, best
from desktop_cbir.learning.feedback.marks import Marks, SCurve
from desktop_cbir.learning.feedback.packed_parts import rotated
from desktop_cbir.learning.feedback.parts import Parts
from desktop_cbir.learning.feedback.space import Space

_LEADERS = 10
_WEIGHT = 1.5
_NEUTRAL_FIT = 0.6
# What the whole photo's fit, and its best part's prominence, count beside that part's fit.
_WHOLE_WEIGHT, _PROMINENCE_WEIGHT = 0.65, 0.022
# The slope of a word's chance and the cosine of even odds: for SigLIP, and for SigLIP 2 with parts.
_BY_WHOLE, _WITH_PARTS = (34.5, 0.0757), (26.8, 0.2331)
# Some words fit every photo a little. Those that fit parts better than wholes name small things,
# which need less of a fit. Neither counts beyond its usual range.
_BY_LIBRARY, _USUAL_MEANS = 0.58, (-0.04, 0.0)
_BY_THINGNESS, _USUAL_THINGNESS = 2.48, (0.022, 0.039)
_LEAST_STANDING = 0.7
_SHARPNESS, _IMPLIED_STRENGTH, _MARKS_THAT_HALVE_IMPLIED = 150, 0.7, 10
# Words are fitted once for a search, so they can afford to read many more photos than a round.
_MOST_READ, _OPENED_FOR_ONE_READ, _UNREAD_SAMPLE = 120_000, 8, 512
_LAST: WeakKeyDictionary[Space, tuple[object, tuple[Floats, SCurve]]] = WeakKeyDictionary()


def word_scores(space: Space, phrase: Floats, parts: Parts | None = None) -> tuple[Floats, SCurve]:
    """Return each row's fit to a phrase (0 on average, 1 for the best few), and its curve."""
    kept = _LAST.get(space)
    if kept is None or kept[0] != (phrase.tobytes(), parts):
        kept = _LAST[space] = (phrase.tobytes(), parts), _word_scores(space, phrase, parts)
    return kept[1][0].copy(), kept[1][1]


def _word_scores(space: Space, phrase: Floats, parts: Parts | None) -> tuple[Floats, SCurve]:
    fits = space.project_raw(phrase)
    if parts is None:
        slope, even_odds = _BY_WHOLE
        even_odds += _BY_LIBRARY * np.clip(fits.mean(), *_USUAL_MEANS)
    else:
        of_parts, prominence = _best_parts(parts, rotated(phrase), fits)
        slope, even_odds = _WITH_PARTS
        even_odds -= _BY_THINGNESS * np.clip((of_parts - fits).mean(), *_USUAL_THINGNESS)
        fits = of_parts + np.float32(_WHOLE_WEIGHT) * fits
        fits += np.float32(_PROMINENCE_WEIGHT) * prominence
    mean = fits.mean()
    lead = max(fits[best(fits, min(_LEADERS, len(fits) // 4 + 1))].mean() - mean, np.float32(1e-3))
    return (fits - mean) / lead, SCurve(float((even_odds - mean) / lead), float(slope * lead))


def _best_parts(parts: Parts, direction: Floats, wholes: Floats) -> tuple[Floats, Floats]:
    """Return the fit and the prominence of each row's best part, given the fit of its whole.

    In a very large library, the rows that promise least are given their average instead.
    """

    def read(rows: Ints) -> Floats:
        chosen, fits = parts.best(rows, partial(parts.fits, direction))
        return np.stack([fits, parts.places(chosen).prominence], dtype=np.float32)

    found = np.empty((2, len(parts)), np.float32)
    rows = np.arange(len(parts))
    if parts.is_indexed and len(parts) > _MOST_READ:
        worth = parts.cell_fits(direction)
        guesses = parts.guesses(worth, _OPENED_FOR_ONE_READ * _MOST_READ)
        promise = np.full(len(parts), worth[guesses.cells].min())
        promise[guesses.rows] = worth[guesses.cells]
        rows = np.sort(best(promise + np.float32(_WHOLE_WEIGHT) * wholes, _MOST_READ))
        unread = np.delete(np.arange(len(parts)), rows)
        found[:] = read(unread[:: len(unread) // _UNREAD_SAMPLE + 1]).mean(1, keepdims=True)
    found[:, rows] = read(rows)
    return found[0], found[1]


def is_private(parts: Parts, phrase: Floats, liked: Sequence[Floats]) -> bool:
    """Return whether a tag's name fits its photos' parts hardly better than those of others.

    A pet's name would otherwise point at whatever the model takes that word to mean.
    """
    usual = parts.best(parts.typical, partial(parts.fits, direction := rotated(phrase)))[1]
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
    shift = fit - np.float32(_NEUTRAL_FIT)
    shift *= np.float32(_WEIGHT)
    return shift


def with_words(scores: Floats, marks: Marks) -> Floats:
    """Return a learner's scores for every row, moved by the words if there are any."""
    if marks.words is None:
        return scores
    moved = word_shift(marks.words)
    moved += scores
    return moved
