"""How a round sees photos: which vector stands for each in a channel, and what a channel counts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from desktop_cbir import tuning
from desktop_cbir.base.arrays import Bools, Floats, unit
from desktop_cbir.catalogue.snapshots import ModelChannel, Snapshot
from desktop_cbir.learning.feedback.features import Features
from desktop_cbir.learning.feedback.training import TrainingSet
from desktop_cbir.learning.feedback.weights import Chosen, Weights, weigh
from desktop_cbir.learning.feedback.witnesses import choose_witnesses, highest
from desktop_cbir.search.closer import CloseUps
from desktop_cbir.search.samples import Sample
from desktop_cbir.search.words import Phrase, WordScores


class Weighed(NamedTuple):
    """The library and the marks as one vector each, and how they were weighed."""

    features: Features
    marks: TrainingSet
    weights: Weights


def share_of_faces(
    snapshot: Snapshot, samples: Sequence[Sample], is_person: bool, has_words: bool
) -> float:
    """Return what faces count at first. Above a half, the search is for a person.

    They lead given a box on a face, or a person's tag. Otherwise they count as far as the relevant
    photos are portraits, and beside words half as much.
    """
    if (at := snapshot.faces_channel) is None or not (liked := [s for s in samples if s.relevant]):
        return 0
    # A model of subjects also sees hair and build, which help with a profile. Colours do not.
    sees_more = any(m.profile.knows_subjects and not m.has_faces for m in snapshot.models)
    most = 1 - (tuning.PART_SHARE_OF_THINGS / 2 if sees_more else tuning.PART_SHARE_OF_SCENES)
    if any(len(sample.bags[at]) and (is_person or sample.has_box) for sample in liked):
        return most
    return most * float(np.mean([sample.portrait for sample in liked])) / (1 + has_words)


def do_faces_lead(snapshot: Snapshot, shares: Sequence[float]) -> bool:
    """Return whether the channels' shares say that a person is sought."""
    return snapshot.faces_channel is not None and shares[snapshot.faces_channel] > 0.5


def chances_by_faces(
    snapshot: Snapshot, samples: Sequence[Sample], weighed: Weighed
) -> Floats | None:
    """Return each row's chance by the recogniser's threshold, if a person is sought."""
    if (at := snapshot.faces_channel) is None or not do_faces_lead(
        snapshot, weighed.weights.shares
    ):
        return None
    channel, witnesses = snapshot.channels[at], weighed.features.witnesses[at]
    # The recogniser's threshold is for raw vectors, and the learner's are centred.
    bags = [s.bags[at] for s in samples if s.relevant and len(s.bags[at])]
    marked = weighed.features.split(weighed.marks.vectors[weighed.marks.relevant].sum(0))[at]
    liked = highest(bags, [channel.vectors.centre(bag) @ marked for bag in bags])
    numbers = witnesses.of(np.arange(len(snapshot.ids)))
    cosines = channel.vectors.raw_products(unit(liked.sum(0)), numbers) * (numbers >= 0)
    return np.asarray(0.5 + 2 * (cosines / channel.model.same_person_above - 1)).clip(0, 1)


def choose_features(
    snapshot: Snapshot,
    samples: Sequence[Sample],
    words: WordScores | None,
    close_ups: CloseUps | None,
    faces: float,
) -> Weighed:
    """Choose the witnesses in each channel, blend in those of any close-ups, and weigh them.

    `faces` is the share that faces have at first.
    """
    relevant = np.array([sample.relevant for sample in samples], bool)
    rows = np.array([sample.row for sample in samples], np.int64)
    parts = tuning.PART_SHARE_OF_THINGS if words else tuning.PART_SHARE_OF_SCENES
    if any(sample.has_box for sample in samples):
        parts = 1 - tuning.PART_SHARE_OF_THINGS

    def choose(phrase: Phrase | None) -> list[Chosen]:
        chosen: list[Chosen] = []
        for at, channel in enumerate(snapshot.channels):
            whole = next(n for n, c in enumerate(snapshot.channels) if c.model == channel.model)
            bags, wholes = [s.bags[at] for s in samples], chosen[whole][1] if whole < at else None
            witnesses, marked = _witnesses(channel, bags, relevant, phrase, wholes)
            if close_ups:
                witnesses.add_close_ups(close_ups.channels[at])
            chosen.append((witnesses, witnesses.with_close_ups(rows, marked)))
        return chosen

    by_words = words and words.z_scores(rows)
    weights = weigh(chosen := choose(words and words.phrase), relevant, by_words, parts, faces)
    if weights.are_words_overruled:  # They would go on pointing at the wrong part of each photo.
        weights = weights._replace(
            shares=weigh(chosen := choose(None), relevant, None, parts, faces).shares
        )
    features = Features([witnesses for witnesses, _ in chosen], weights.shares)
    marks = TrainingSet(
        vectors=features.join(lambda at: chosen[at][1]),
        relevant=relevant,
        rows=rows,
        volunteered=np.array([sample.volunteered for sample in samples], bool),
    )
    return Weighed(features, marks, weights)


def _witnesses(
    channel: ModelChannel,
    bags: Sequence[Floats],
    relevant: Bools,
    phrase: Phrase | None,
    wholes: Floats | None,
) -> Chosen:
    """With nothing else to go by, the witness is the part that is most like the whole example."""
    rotate, hint = channel.vectors.codec.rotate, np.zeros_like(channel.vectors.mean)
    if wholes is not None and wholes.shape[1] == len(hint):
        hint = rotate(wholes[relevant].sum(0))
    reads = phrase and phrase.model == channel.model and channel.profile.text_weight
    direction = rotate(phrase.vector) if phrase and reads else None
    return choose_witnesses(channel.vectors, bags, relevant, direction, hint)
