"""What each channel counts, and what the words count. The marks decide both.

Each mark is left out in turn and scored by the others. The further the relevant marks then lie
above the rest, the more that way of seeing counts.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from desktop_cbir import tuning
from desktop_cbir.base.arrays import Bools, Floats
from desktop_cbir.learning.feedback.features import Witnesses
from desktop_cbir.learning.feedback.rocchio import rocchio_weights

# A channel's witnesses in the library, and those of the marks.
Chosen = tuple[Witnesses, Floats]


class Weights(NamedTuple):
    """Each channel's share of a cosine, and the share of their full weight that the words keep."""

    shares: list[float]
    word_trust: float = 1.0

    @property
    def are_words_overruled(self) -> bool:
        """Return whether the words are too little trusted to say where things or matches are."""
        return self.word_trust < 0.5


def weigh(
    chosen: Sequence[Chosen],
    relevant: Bools,
    by_words: Floats | None,
    parts: float,
    faces: float = 0,
) -> Weights:
    """Weigh the channels, and the words against them. `by_words` has each mark's z-score by those.

    Until there are two relevant marks, faces have the share `faces`. Of what is left, the channels
    of parts divide the share `parts` evenly, and those of whole pictures the rest.
    """
    kinds = [(each.channel.has_parts, each.channel.has_faces) for each, _ in chosen]
    first = {(True, False): parts, (False, False): 1 - parts}
    first = {kind: share * (1 - faces) for kind, share in first.items()} | {(False, True): faces}
    prior = np.log([max(first[kind] / kinds.count(kind), 1e-9) for kind in kinds])
    if (liked := int(relevant.sum())) < 2 or (len(chosen) == 1 and by_words is None):
        return Weights(softmax(prior).tolist())
    weights = rocchio_weights(relevant)
    gain = tuning.EVIDENCE_GAIN * liked / (liked + tuning.FEW_MARKS)
    z_scores = (held_out_z_scores(marked, weights, each.sample[1]) for each, marked in chosen)
    margins = np.array([weights @ _saturated(each) for each in z_scores])
    shares = softmax(prior + gain * margins)
    words_lead = 0 if by_words is None else weights @ _saturated(by_words) - shares @ margins
    return Weights(shares.tolist(), float(np.exp(gain * min(words_lead, 0))))


def _saturated(z_scores: Floats) -> Floats:
    """Once a mark is ahead of all the random photos, being further ahead says little more."""
    highest = np.sqrt(2 * np.log(tuning.CLASS_SIZE))
    return np.asarray(highest * np.tanh(z_scores / highest))


def held_out_z_scores(marked: Floats, weights: Floats, library: Floats) -> Floats:
    """Return each mark's z-score among a library's photos, by the weighted sum of the others."""
    others = weights @ marked - weights[:, None] * marked
    usual = library @ others.T
    own = np.einsum("ij,ij->i", others, marked)
    return np.asarray((own - usual.mean(0)) / usual.std(0).clip(1e-6))
