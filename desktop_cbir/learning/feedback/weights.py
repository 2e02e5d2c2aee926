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
    chosen: Sequence[Chosen], relevant: Bools, by_words: Floats | None, parts: float
) -> Weights:
    """Weigh the channels, and the words against them. `by_words` has each mark's z-score by those.

    Until there are two relevant marks, the channels of parts divide the share `parts` evenly, and
    those of whole pictures the rest.
    """
    is_parts = [witnesses.channel.has_parts for witnesses, _ in chosen]
    prior = np.log([(parts if each else 1 - parts) / is_parts.count(each) for each in is_parts])
    if (liked := int(relevant.sum())) < 2 or (len(chosen) == 1 and by_words is None):
        return Weights(softmax(prior).tolist())
    weights = rocchio_weights(relevant)
    gain = tuning.EVIDENCE_GAIN * liked / (liked + tuning.FEW_MARKS)
    margins = np.array([weights @ _held_out(*each, weights) for each in chosen])
    shares = softmax(prior + gain * margins)
    words_lead = 0 if by_words is None else weights @ by_words - shares @ margins
    return Weights(shares.tolist(), float(np.exp(gain * min(words_lead, 0))))


def _held_out(witnesses: Witnesses, marked: Floats, weights: Floats) -> Floats:
    """Return each mark's z-score among random photos, by Rocchio's method on the other marks."""
    others = weights @ marked - weights[:, None] * marked
    usual = witnesses.sample[1] @ others.T
    own = np.einsum("ij,ij->i", others, marked)
    return np.asarray((own - usual.mean(0)) / usual.std(0).clip(1e-6))
