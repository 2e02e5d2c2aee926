"""The learned tagger: kernel ridge from a text prior, calibrated on held-out scores."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from desktop_cbir.base.arrays import Floats, Ints, locate, sigmoid
from desktop_cbir.base.tasks import Task
from desktop_cbir.learning.annotation import neighbourhoods
from desktop_cbir.learning.annotation.calibration import Calibration
from desktop_cbir.learning.annotation.ridge import Ridge, kernel
from desktop_cbir.learning.annotation.words import Words, blended, text_logits, trust
from desktop_cbir.learning.feedback.weights import held_out_z_scores

_NOISE = 0.2
_TEXT_PRIOR, _LEAST_SHARE = 0.4, 0.02
_MOST_IN_ONE, _NEIGHBOURHOOD, _MARGIN = 5000, 2400, 800
_ROWS_AT_ONCE = 256
_CALIBRATION_ROWS, _CALIBRATION_PAIRS = 3000, 3_000_000
_TYPICAL_SCORE, _TYPICAL_WEIGHT = 0.4, 3
_COHERENT = 3  # Examples with this much coherence need no help from parts.
# The weights of the clues, in the order of `Learner._clues`, before any tag has been seen.
_PRIOR = np.array([-4.5, 1.0, 2.5, 0.2, 0.5, 0.3, -0.5, 0.6])


class Views(NamedTuple):
    """Photos as centred unit `vectors`, and as the `raw` vectors that text is compared with.

    With parts, `standing` gives the (m, tags) z-scores of their best ones, and `sighted` the same
    as far as it is trusted. `by_words` gives their fits to some tags' text. These cost far more, so
    they are worked out only when asked for.
    """

    vectors: Floats
    raw: Floats
    sighted: Callable[[], Floats] | None = None
    by_words: Callable[[Ints], Floats] | None = None
    standing: Callable[[], Floats] | None = None


@dataclass(frozen=True)
class _Expert:
    """One neighbourhood: its `rows` among the examples, and the `columns` of the tags in it."""

    rows: Ints
    columns: Ints
    vectors: Floats
    labels: sparse.csr_array
    ridge: Ridge

    def held_out(self, places: Ints) -> Floats:
        scores: Floats = self.labels[places].toarray() - self.ridge.held_out_errors(places)
        return scores


def coherence(examples: Floats, library: Floats) -> float:
    """Return how well unit vectors find each other: their mean z-score by the others' sum."""
    return float(held_out_z_scores(examples, np.ones(len(examples), np.float32), library).mean())


def votes(likeness: Floats, labels: sparse.csr_array) -> Floats:
    """Return each tag's share among the nearest examples, from an (m, n) kernel: (m, tags)."""
    sharp = np.square(np.square(np.square(likeness)))
    shares: Floats = (sharp @ labels) / sharp.sum(1, keepdims=True).clip(1e-30)
    return shares


class Learner:
    """Learns (n, tags) sparse `labels`. `fetch` returns the views of some of the n examples.

    Up to 5,000 examples are solved exactly. More are split into neighbourhoods of a fixed size,
    so that time and memory grow linearly. `coherences` has each tag's `coherence`.
    """

    def __init__(
        self,
        fetch: Callable[[Ints], Views],
        labels: sparse.csr_array,
        words: Words | None,
        task: Task,
        coherences: Floats | float = 0,
    ) -> None:
        self._labels, self._words = labels, words
        self.counts: Floats = labels.sum(0)
        self.trust = np.zeros(len(self.counts), np.float32)
        vectors = self._survey(fetch, task)
        # Look-alikes share their parts. So unless a tag's name says what to look for, parts count
        # only as far as its examples fail to find each other as wholes.
        self._need_of_parts = np.maximum(self.trust, 1 - coherences / _COHERENT).clip(max=1)
        count = 1 if len(vectors) <= _MOST_IN_ONE else -(-len(vectors) // _NEIGHBOURHOOD)
        self._tree, self._homes = neighbourhoods.divide(vectors, count, task)
        self._own_scores = np.zeros(len(self.counts), np.float32)
        self._experts = [
            self._train(fetch, vectors, np.flatnonzero(self._homes == home), task)
            for home in task.track("Learning your tags", range(count), count)
        ]
        self.calibration = self._calibrate(fetch, task)

    def confidences(self, views: Views, rows: Ints, task: Task) -> Floats:
        """Return (m, tags) confidences. `rows` are the photos' places among the examples, or -1.

        An example is judged by a model that has not seen it.
        """
        learned = self.calibration.confidences(self._clues(views, rows, task))
        if self._words is None:
            return learned
        # A first example or two should refine what a word's text says, not replace it.
        text_share = self.trust * 2 / (2 + self.counts**2)
        chances, few = self._words.read(views.raw)[0], np.flatnonzero(text_share > _LEAST_SHARE)
        if views.by_words and len(few):
            fits = blended(views.raw @ self._words.directions[few].T, views.by_words(few))
            chances[:, few] = sigmoid(text_logits(fits, self._words.curve))
        return learned + text_share * (chances - learned)

    def _survey(self, fetch: Callable[[Ints], Views], task: Task) -> Floats:
        """Return all the examples' vectors, and decide how far to trust each word's text."""
        count, standing = self._labels.shape[0], np.zeros_like(self.trust)
        vectors = np.empty((count, fetch(np.arange(1)).vectors.shape[1]), np.float32)
        for rows in _batches(np.arange(count)):
            task.check()
            vectors[rows] = (views := fetch(rows)).vectors
            if self._words:
                standing += self._labels[rows].multiply(self._words.read(views.raw)[1]).sum(0)
        self.trust = trust(standing / self.counts.clip(1)).astype(np.float32)
        return vectors

    def _text(self, raw: Floats) -> tuple[Floats, Floats]:
        """Return the prior score that the text gives each tag, and the photos' standing for it."""
        if self._words is None:
            nothing = np.zeros((len(raw), len(self.counts)), np.float32)
            return nothing, nothing
        chances, standing = self._words.read(raw)
        return chances * (_TEXT_PRIOR * self.trust), standing * self.trust

    def _train(
        self, fetch: Callable[[Ints], Views], vectors: Floats, members: Ints, task: Task
    ) -> _Expert:
        rows = neighbourhoods.with_margin(vectors, members, _MARGIN)
        columns = np.unique(self._labels[rows].indices)
        labels = self._labels[rows][:, columns]
        targets = labels.toarray()
        for places in _batches(np.arange(len(rows))) if self._words else ():
            task.check()
            targets[places] -= self._text(fetch(rows[places]).raw)[0][:, columns]
        ridge = Ridge.fit(vectors[rows], targets, _NOISE, task)
        expert = _Expert(rows, columns, vectors[rows], labels, ridge)
        for places in _batches(locate(members, rows)):
            self._own_scores[columns] += labels[places].multiply(expert.held_out(places)).sum(0)
        return expert

    def _regress(self, vectors: Floats, rows: Ints, prior: Floats, task: Task) -> list[Floats]:
        """Return the ridge scores and the neighbours' votes, each (m, tags)."""
        scores, shares = np.zeros_like(prior), np.zeros_like(prior)
        homes = np.where(rows >= 0, self._homes[rows], neighbourhoods.route(self._tree, vectors))
        for home, expert in enumerate(self._experts):
            for some in _batches(np.flatnonzero(homes == home)):
                task.check()
                cells, likeness = (
                    np.ix_(some, expert.columns),
                    kernel(vectors[some], expert.vectors),
                )
                found = prior[cells] + likeness @ expert.ridge.weights
                seen = np.flatnonzero(rows[some] >= 0)
                places = expert.rows.searchsorted(rows[some][seen])
                found[seen], likeness[seen, places] = expert.held_out(places), 0
                scores[cells], shares[cells] = found, votes(likeness, expert.labels)
        return [scores, shares]

    def _clues(self, views: Views, rows: Ints, task: Task) -> list[Floats]:
        """Return what confidence is made from, as arrays that broadcast to (m, tags)."""
        prior, standing = self._text(views.raw)
        scores, shares = self._regress(views.vectors, rows, prior, task)
        own = np.zeros_like(scores)
        own[rows >= 0] = self._labels[rows[rows >= 0]].toarray()
        # Some tags score high on their own examples and some never do.
        usual = self._own_scores - own * scores + _TYPICAL_SCORE * _TYPICAL_WEIGHT
        usual /= self.counts - own + _TYPICAL_WEIGHT
        return [
            np.ones(1, np.float32),
            np.arcsinh(20 * scores),
            scores,
            np.log(50 * (self.counts + 0.5) / (len(self._homes) + 50)),
            standing,
            np.log(shares + 1e-3),
            np.log(usual.clip(0.05)),
            views.sighted() * self._need_of_parts if views.sighted else np.zeros(1, np.float32),
        ]

    def _calibrate(self, fetch: Callable[[Ints], Views], task: Task) -> Calibration:
        # With its one example held out, a tag has nothing to go on, and would only teach gloom.
        # A tag on every example would teach that anything is right.
        telling = (self.counts > 1) & (self.counts < len(self._homes))
        if not telling.any():
            return Calibration(_PRIOR)
        most = min(_CALIBRATION_ROWS, _CALIBRATION_PAIRS // len(self.counts) + 1)
        random = np.random.default_rng(0)
        sample = random.permutation(len(self._homes))[:most]
        thinning = max(1.0, len(sample) * telling.sum() / 20_000)
        table, outcomes, counts = [], [], []
        for rows in _batches(sample[np.argsort(self._homes[sample], kind="stable")]):
            clues = np.broadcast_arrays(*self._clues(fetch(rows), rows, task))
            tagged = self._labels[rows].toarray()
            notable = (tagged > 0) | (clues[2] > 0.05)
            kept = telling & (notable | (random.random(tagged.shape) * thinning < 1))
            table.append(np.stack([clue[kept] for clue in clues], 1))
            outcomes.append(tagged[kept])
            counts.append(np.where(notable[kept], 1, thinning))
        return Calibration.fit(
            np.concatenate(table), np.concatenate(outcomes), np.concatenate(counts), _PRIOR
        )


def _batches(rows: Ints) -> list[Ints]:
    return [rows[at : at + _ROWS_AT_ONCE] for at in range(0, len(rows), _ROWS_AT_ONCE)]
