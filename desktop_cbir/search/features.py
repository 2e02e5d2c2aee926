"""How a round sees photos: which vector stands for each in a channel, and what a channel counts."""

from collections.abc import Sequence

import numpy as np

from desktop_cbir import tuning
from desktop_cbir.base.arrays import Bools, Floats
from desktop_cbir.catalogue.snapshots import ModelChannel, Snapshot
from desktop_cbir.learning.feedback.features import Features, Witnesses
from desktop_cbir.learning.feedback.training import TrainingSet
from desktop_cbir.learning.feedback.witnesses import choose_witnesses, part_share
from desktop_cbir.search.samples import Sample
from desktop_cbir.search.words import Phrase

# A channel's witnesses in the library, and those of the marks.
Chosen = tuple[Witnesses, Floats]


def choose_features(
    snapshot: Snapshot, samples: Sequence[Sample], phrase: Phrase | None
) -> tuple[Features, TrainingSet]:
    """Return the library and the marks as one vector each."""
    relevant = np.array([sample.relevant for sample in samples], bool)
    chosen: list[Chosen] = []
    for at, channel in enumerate(snapshot.channels):
        whole = next(n for n, each in enumerate(snapshot.channels) if each.model == channel.model)
        bags = [sample.bags[at] for sample in samples]
        chosen.append(
            _witnesses(channel, bags, relevant, phrase, chosen[whole][1] if whole < at else None)
        )
    is_about_things = phrase is not None or any(sample.boxed for sample in samples)
    features = Features([each for each, _ in chosen], _shares(chosen, relevant, is_about_things))
    return features, TrainingSet(
        vectors=features.join([marked for _, marked in chosen]),
        relevant=relevant,
        rows=np.array([sample.row for sample in samples], np.int64),
        volunteered=np.array([sample.volunteered for sample in samples], bool),
    )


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


def _shares(chosen: Sequence[Chosen], relevant: Bools, is_about_things: bool) -> list[float]:
    """The channels of parts divide one share evenly, and those of whole pictures the rest."""
    is_parts = [witnesses.channel.has_parts for witnesses, _ in chosen]
    # Words or a box found the marked photos by their parts, so those marks cannot tell us whether
    # parts beat whole pictures.
    share = tuning.PART_SHARE_OF_THINGS * any(is_parts)
    if share and not is_about_things:
        at = is_parts.index(True)  # A model's whole pictures come just before its parts.
        share = part_share(chosen[at - 1 : at + 1], relevant)
    return [(share if each else 1 - share) / is_parts.count(each) for each in is_parts]
