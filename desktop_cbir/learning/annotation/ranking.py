"""The order in which a photo's possible tags are offered."""

from collections.abc import Sequence

import numpy as np

from desktop_cbir.base.arrays import Floats

# A word from a list counts half as much as a tag of the user's own.
KEYWORD_BONUS = float(np.log(0.5))
_RARITY_POWER, _REACH_POWER, _LEAST_REACH = 0.1, 0.9, 0.02
_TIER = 20


def rarity_bonus(counts: Floats, most: float) -> Floats:
    """Return a logarithm that lets a telling tag pass a common one. The commonest gets 0."""
    bonus: Floats = _RARITY_POWER * np.log((most + 1) / (counts + 1))
    return bonus


def reach_bonus(confidences: Floats) -> Floats:
    """Return a logarithm for each tag, from its (n, tags) confidences over the library.

    A tag's reach is the confidence that it has, on average, where it is right. A confidence of 0.3
    is a poor guess for a tag that reaches 0.9, and the best there is for one that reaches 0.3.
    """
    reach = np.square(confidences).sum(0) / confidences.sum(0).clip(1e-9)
    bonus: Floats = -_REACH_POWER * np.log(reach + _LEAST_REACH)
    return bonus


def priorities(confidences: Floats, bonus: Floats | float) -> Floats:
    """Return (photos, tags) logarithms that order each photo's tags."""
    ordered: Floats = np.log(confidences.clip(1e-30)) + bonus
    return ordered


def in_tiers(order: Floats, confidences: Floats, levels: Sequence[float]) -> Floats:
    """Return `order`, with each tag ahead of all that reach fewer of the confidence `levels`."""
    for level in levels:
        order = order + np.float32(_TIER) * (confidences >= level)
    return order
