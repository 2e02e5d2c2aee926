"""The phrase that a search goes by, and what it adds to each photo's score."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from desktop_cbir import tuning
from desktop_cbir.base.arrays import NO_ROWS, Floats, Ints, best_values
from desktop_cbir.base.tasks import Task
from desktop_cbir.base.text import leaf
from desktop_cbir.catalogue.snapshots import Snapshot
from desktop_cbir.descriptors.descriptor import Descriptor
from desktop_cbir.descriptors.encoder import Encoder
from desktop_cbir.learning.feedback.words import (
    Fits,
    TextChannel,
    at_own_prevalence,
    best_fits,
    describes,
    fit_words,
    implied_phrase,
)
from desktop_cbir.search.carried import Carried
from desktop_cbir.search.closer import CloseUps
from desktop_cbir.search.constraints import Target
from desktop_cbir.search.samples import Sample


class Phrase(NamedTuple):
    """Words as a `model` reads them.

    They `define` the search if they were typed, or name a tag that has no photos yet to say what
    it means. `rivals` has the vectors of a term's rivals.
    """

    model: Descriptor
    vector: Floats
    define: bool = False
    rivals: Floats | None = None


class WordScores(NamedTuple):
    """Each row's fit to a phrase, what that adds to its score, and its chance by that alone.

    A score rises by `gain` for each step of the fit.
    """

    phrase: Phrase
    fits: Fits
    scores: Floats
    chances: Floats | None
    gain: float

    def z_scores(self, rows: Ints) -> Floats:
        """Return some rows' z-scores. An outside picture has no row, and is taken to fit well."""
        missed = self.fits.exact_at(rows).values[rows] - self.fits.values[rows]
        scores = np.where(rows >= 0, self.scores[rows] + self.gain * missed, tuning.WORD_WEIGHT / 2)
        variance = self.scores.var() + self.gain**2 * self.fits.hidden_variance
        return np.asarray((scores - self.scores.mean()) / max(np.sqrt(variance), 1e-6))


class WordFits:
    """Each row's fit to the phrases of one round. Each is `carried` to the next.

    In a large library, the `terms` of a search divide the reading between them. The rows that are
    then found to be `needed` are read for all.
    """

    def __init__(self, snapshot: Snapshot, terms: int, carried: Carried) -> None:
        self.snapshot, self.needed = snapshot, NO_ROWS
        self._count = tuning.REFINE_FACTOR * tuning.LARGE_LIBRARY // terms
        self.carried = carried

    def of(self, phrase: Phrase) -> Fits:
        """Return the fits to a phrase."""
        key = phrase.vector.tobytes(), self._count
        own = (
            c for c in self.snapshot.channels if c.model == phrase.model and c.profile.text_weight
        )
        channels = [TextChannel(c.vectors, c.index, c.profile.text_weight) for c in own]
        fit = partial(fit_words, channels, phrase.vector, self._count, phrase.rivals)
        fits = self.carried.get(key, fit)
        return fits.exact_at(self.needed)


def choose_phrase(
    encoder: Encoder,
    snapshot: Snapshot,
    samples: Sequence[Sample],
    target: Target,
    task: Task,
) -> Phrase | None:
    """Return the typed words, or else the tag's name, or else the words that fit the boxes."""
    if (model := snapshot.text_model) is None:
        return None
    liked, phrase = [sample for sample in samples if sample.relevant], None
    # Some parts suit every word, so their fit is counted from that of the average word.
    average = model.lexicon.ordinary if model.has_parts else np.float32(0)
    if text := target.phrase or leaf(target.tag):
        vector, *rivals = encoder.phrases(model, [text, *target.term.rivals], task) - average
        define = bool(target.phrase or not liked)
        phrase = Phrase(model, vector, define, np.array(rivals) if rivals else None)
    channels = enumerate(snapshot.channels)
    at = next((at for at, c in channels if c.model == model and c.profile.has_parts), None)
    if at is None or (phrase and phrase.define):
        return phrase
    parts, liked = snapshot.channels[at].vectors, [s for s in liked if len(s.bags[at])]
    if phrase and describes(parts, phrase.vector, [sample.bags[at] for sample in liked]):
        # A few tagged photos cannot say how common a thing is, but the word that was typed can.
        return phrase._replace(define=bool(target.term.tags) or target.importance is not None)
    if not (things := [sample.bags[at] for sample in liked if sample.boxed]):
        return None
    words = model.lexicon.vectors - average
    return Phrase(model, implied_phrase(parts, np.vstack(things), words, model.text.temperature))


def score_words(
    known: WordFits, phrase: Phrase, target: Target, close_ups: CloseUps | None
) -> WordScores:
    """Score every photo by a phrase."""
    fits, snapshot = known.of(phrase), known.snapshot
    score = partial(_scores, fits, snapshot, phrase, target, close_ups)
    if close_ups or target.importance is not None or target.written.any():
        return score()
    return known.carried.get(("scores", phrase.vector.tobytes(), phrase.define), score)


def _scores(
    fits: Fits, snapshot: Snapshot, phrase: Phrase, target: Target, close_ups: CloseUps | None
) -> WordScores:
    slope, middle = phrase.model.text.search_chance
    seen = _with_close_ups(fits.values, snapshot, phrase, close_ups) if close_ups else fits.values
    probits = slope * (seen - middle) + tuning.WRITTEN_WEIGHT * target.written
    # On this scale the average photo has -0.5, and the best few have 0.5.
    leading = best_values(probits, min(tuning.NEIGHBOURS, len(probits) // 2 + 1))
    unit = max(float(leading.mean() - probits.mean()), 1e-3)
    scores = (probits - probits.mean()) / unit - 0.5
    chances = ndtr(probits) if phrase.define else None
    if chances is not None and target.importance is not None:
        chances = at_own_prevalence(chances, target.importance)
    return WordScores(
        phrase, fits, tuning.WORD_WEIGHT * scores, chances, tuning.WORD_WEIGHT * slope / unit
    )


def _with_close_ups(
    fits: Floats, snapshot: Snapshot, phrase: Phrase, close_ups: CloseUps
) -> Floats:
    """Return the photos' fits, each averaged with that of any close-up on it."""
    fits = fits.copy()
    for channel, pieces in zip(snapshot.channels, close_ups.channels, strict=True):
        if channel.model == phrase.model and channel.profile.text_weight:
            own = best_fits(channel.vectors, phrase.vector, pieces.rows)
            near = best_fits(pieces.vectors, phrase.vector, np.arange(len(own)))
            fits[pieces.rows] += channel.profile.text_weight * (near - own) / 2
    return fits
