"""The order in which a photo's possible tags are offered."""

import numpy as np

from desktop_cbir.arrays import Floats


def priorities(confidences: Floats, shares: Floats) -> Floats:
    """Return (n, tags) scores that order each photo's tags. `shares` is how common each tag is."""
    ordered: Floats = confidences * np.maximum(shares, 1e-3) ** -0.3
    return ordered
