"""How a round sees photos: which vector stands for each in a channel, and what a channel counts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from desktop_cbir.base.arrays import Bools, Floats
from desktop_cbir.catalogue.snapshots import ModelChannel, Snapshot
from desktop_cbir.learning.feedback.features import Features
from desktop_cbir.learning.feedback.training import TrainingSet
from desktop_cbir.learning.feedback.weights import Chosen, weigh
from desktop_cbir.learning.feedback.witnesses import choose_witnesses
from desktop_cbir.search.closer import Closer
from desktop_cbir.search.samples import Sample
from desktop_cbir.search.words import Phrase, WordScores


class Seen(NamedTuple):
    """The library and the marks as one vector each, and how far the marks bear out the words."""

    features: Features
    marks: TrainingSet
    word_trust: float


def choose_features(
    snapshot: Snapshot, samples: Sequence[Sample], words: WordScores | None, closer: Closer | None
) -> Seen:
    """Choose the witnesses in each channel, blend in those of any windows, and weigh them."""
    relevant, phrase = np.array([each.relevant for each in samples], bool), words and words.phrase
    rows = np.array([sample.row for sample in samples], np.int64)
    chosen: list[Chosen] = []
    for at, channel in enumerate(snapshot.channels):
        whole = next(n for n, each in enumerate(snapshot.channels) if each.model == channel.model)
        bags, wholes = [each.bags[at] for each in samples], chosen[whole][1] if whole < at else None
        witnesses, marked = _witnesses(channel, bags, relevant, phrase, wholes)
        if closer:
            witnesses.look_through(closer.channels[at])
        chosen.append((witnesses, witnesses.with_windows(rows, marked)))
    is_about_things = phrase is not None or any(sample.boxed for sample in samples)
    weights = weigh(chosen, relevant, words and words.z_scores(rows), is_about_things)
    features = Features([witnesses for witnesses, _ in chosen], weights.shares)
    marks = TrainingSet(
        vectors=features.join([marked for _, marked in chosen]),
        relevant=relevant,
        rows=rows,
        volunteered=np.array([sample.volunteered for sample in samples], bool),
    )
    return Seen(features, marks, weights.word_trust)


def _witnesses(
    channel: ModelChannel,
    bags: Sequence[Floats],
    relevant: Bools,
    phrase: Phrase | None,
    wholes: Floats | None,
) -> Chosen:
    """With nothing else to go by, the witness is the part that is most like the whole example."""
    rotate, hint = channel.vectors.codec.rotate, np.zeros(channel.profile.width, np.float32)
    if wholes is not None and wholes.shape[1] == len(hint):
        hint = rotate(wholes[relevant].sum(0))
    reads = phrase and phrase.model == channel.model and channel.profile.text_weight
    direction = rotate(phrase.vector) if phrase and reads else None
    return choose_witnesses(channel.vectors, bags, relevant, direction, hint)
