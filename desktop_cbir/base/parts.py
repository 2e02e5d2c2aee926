"""A picture's vectors in one channel. Descriptors make them, and the stores keep them."""

from typing import NamedTuple

from desktop_cbir.base.arrays import Floats


class PartLocations(NamedTuple):
    """Where k parts lie, as fractions of the picture: (k, 4) `boxes` and (k, 2) `foci`, x then y.

    `prominence`, (k,), is 1 for the part that stands out most, and near 0 for plain background.
    """

    boxes: Floats
    foci: Floats
    prominence: Floats


class Bag(NamedTuple):
    """A picture's (k, d) vectors in one channel, where k may be 0.

    Parts have `locations`, and faces have (k, 4) `boxes`.
    """

    vectors: Floats
    locations: PartLocations | None = None
    boxes: Floats | None = None
