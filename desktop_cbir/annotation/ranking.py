"""The order in which a photo's possible tags are offered."""

import numpy as np

from desktop_cbir.arrays import Floats

# A word from a list counts half, so that a likely tag of the user's own always comes first.
KEYWORD_BONUS = float(np.log(0.5))
_RARITY_POWER = 0.2


def rarity_bonus(counts: Floats, most: float) -> Floats:
    """Return a logarithm that lets a telling tag pass a common one. The commonest gets 0."""
    bonus: Floats = _RARITY_POWER * np.log((most + 1) / (counts + 1))
    return bonus


def priorities(confidences: Floats, bonus: Floats | float) -> Floats:
    """Return (photos, tags) logarithms that order each photo's tags."""
    ordered: Floats = np.log(confidences.clip(1e-30)) + bonus
    return ordered
